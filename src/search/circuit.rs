//! A term of at most 64 bits, laid out to be run millions of times.
//!
//! It only steers the search. An opaque function gets an arbitrary meaning, and no answer rests on a run.

use eggsel_verify::{Op, Primitive, Program, Width};

/// The low `width` bits.
pub fn ones(width: Width) -> u64 {
    u64::MAX >> (64 - width)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Constant,
    Input(u8),
    Primitive(Primitive),
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub kind: Kind,
    pub width: Width,
    /// The width of its last operand.
    pub from: Width,
    /// Earlier gates. The last real operand is repeated to fill the three.
    pub operands: [usize; 3],
    /// A bit for each input that it depends on.
    pub support: u32,
}

impl Gate {
    #[inline]
    pub fn apply(&self, primitive: Primitive, [a, b, c]: [u64; 3]) -> u64 {
        primitive.evaluate(self.width, self.from, [a.into(), b.into(), c.into()]).unwrap_or(0) as u64
    }
}

/// Its gates are the steps of its program, in their order.
#[derive(Clone, Debug)]
pub struct Circuit {
    pub gates: Vec<Gate>,
    /// The value of each gate that is a constant.
    pub constants: Vec<u64>,
    /// The other gates.
    pub active: Vec<usize>,
}

impl Circuit {
    /// `None` if the program has a parameter, or a value of over 64 bits.
    pub fn new(program: &Program) -> Option<Self> {
        let mut this = Self { gates: Vec::new(), constants: Vec::new(), active: Vec::new() };
        for (index, step) in program.steps().iter().enumerate() {
            let (kind, value, own) = match step.op {
                _ if step.width > 64 => return None,
                Op::Constant(value) => (Kind::Constant, value as u64, 0),
                Op::Variable(number) => (Kind::Input(number as u8), 0, 1_u32.checked_shl(number)?),
                Op::Primitive(primitive) => (Kind::Primitive(primitive), 0, 0),
                Op::Opaque(_) => (Kind::Opaque, 0, 0),
                Op::Parameter(_) => return None,
            };
            let last = step.operands.last().map(|id| id.index());
            let operands =
                [0, 1, 2].map(|at| step.operands.get(at).map_or(last.unwrap_or(0), |id| id.index()));
            let support = step.operands.iter().fold(own, |all, id| all | this.gates[id.index()].support);
            let from = last.map_or(step.width, |last| this.gates[last].width);
            this.gates.push(Gate { kind, width: step.width, from, operands, support });
            this.constants.push(value);
            this.active.extend((kind != Kind::Constant).then_some(index));
        }
        Some(this)
    }

    pub fn width(&self) -> Width {
        self.gates[self.gates.len() - 1].width
    }

    pub fn has(&self, wanted: impl Fn(Kind) -> bool) -> bool {
        self.gates.iter().any(|gate| wanted(gate.kind))
    }

    pub fn has_floats(&self) -> bool {
        self.has(|kind| matches!(kind, Kind::Primitive(primitive) if primitive.floats() != (false, false)))
    }

    /// The result. `values` is left with the value of every gate.
    pub fn run(&self, inputs: &[u64], values: &mut Vec<u64>) -> u64 {
        values.clone_from(&self.constants);
        let values = values.as_mut_slice();
        for &index in &self.active {
            let gate = &self.gates[index];
            let [a, b, c] = gate.operands;
            values[index] = match gate.kind {
                Kind::Primitive(primitive) => gate.apply(primitive, [values[a], values[b], values[c]]),
                Kind::Input(number) => inputs[usize::from(number)] & ones(gate.width),
                _ => (values[a] ^ values[b].rotate_left(7)).wrapping_mul(0x9e37_79b9) & ones(gate.width),
            };
        }
        values[values.len() - 1]
    }
}
