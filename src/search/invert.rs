//! Runs a circuit backwards: given its result and all inputs but one, what must that one be?
//!
//! This is how the search solves for selectors, masks and truth tables, and how it learns what an
//! earlier instruction has to compute. It works on the primitives, so it knows no instruction. The
//! answer is a necessary condition only: where a gate cannot be inverted, it says nothing.

use eggsel_verify::Primitive::{self, *};

use super::circuit::{Circuit, Gate, Kind, ones};

/// A gate is tried with every value of an operand that has at most this many open bits.
const ENUMERATED_BITS: u32 = 6;

/// The bits of `mask` are those of `value`, which has no others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    pub mask: u64,
    pub value: u64,
}

impl Bits {
    pub const ANY: Self = Self { mask: 0, value: 0 };

    pub fn new(mask: u64, value: u64) -> Self {
        Self { mask, value: value & mask }
    }

    fn exactly(value: u64) -> Self {
        Self { mask: u64::MAX, value }
    }

    fn from_parts(zeros: u64, ones: u64) -> Self {
        Self { mask: zeros | ones, value: ones }
    }

    fn zeros(self) -> u64 {
        self.mask & !self.value
    }

    pub fn admits(self, value: u64) -> bool {
        value & self.mask == self.value
    }

    pub fn conflicts(self, other: Self) -> bool {
        (self.value ^ other.value) & self.mask & other.mask != 0
    }

    /// Both hold.
    pub fn and(self, other: Self) -> Option<Self> {
        (!self.conflicts(other))
            .then_some(Self { mask: self.mask | other.mask, value: self.value | other.value })
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { mask: change(self.mask), value: change(self.value) }
    }

    fn inverted(self) -> Self {
        Self::new(self.mask, !self.value)
    }

    /// What is known of the bits below the first open one.
    fn low_run(self) -> u64 {
        self.mask & !self.mask.wrapping_add(1)
    }

    /// For a value whose bits from `sign` up are all the same.
    fn before_extension(self, sign: u32) -> Option<Self> {
        let top = Self::from_parts(u64::from(self.zeros() >> sign != 0), u64::from(self.value >> sign != 0));
        let is_mixed = self.zeros() >> sign != 0 && self.value >> sign != 0;
        self.map(|bits| bits & !(u64::MAX << sign)).and(top.map(|bit| bit << sign)).filter(|_| !is_mixed)
    }
}

/// One of them holds.
fn either(a: Option<Bits>, b: Option<Bits>) -> Option<Bits> {
    match (a, b) {
        (Some(a), Some(b)) => Some(Bits::new(a.mask & b.mask & !(a.value ^ b.value), a.value)),
        _ => a.or(b),
    }
}

/// Scratch space, and a count of the gates that were visited.
#[derive(Default)]
pub struct Inverter {
    known: Vec<Bits>,
    upper: Option<Kind>,
    pub work: u64,
    /// Where only the higher bits of a sum are wanted, ask for an operand that makes no carry below them.
    /// That is enough, but not necessary.
    pub without_carries: bool,
}

impl Inverter {
    /// What input `hole` must be for the result to be `wanted`, or `None` if nothing will do.
    pub fn solve(&mut self, circuit: &Circuit, inputs: &[u64], hole: usize, wanted: Bits) -> Option<Bits> {
        self.solve_at(circuit, circuit.gates.len() - 1, inputs, hole, wanted)
    }

    /// The same for any gate.
    pub fn solve_at(
        &mut self,
        circuit: &Circuit,
        at: usize,
        inputs: &[u64],
        hole: usize,
        wanted: Bits,
    ) -> Option<Bits> {
        self.prepare(circuit, inputs, 1 << hole);
        self.require(circuit, at, wanted)
    }

    /// The same for two inputs of at most 32 bits at once. The second is the upper half of the answer.
    pub fn solve_pair(
        &mut self,
        circuit: &Circuit,
        inputs: &[u64],
        holes: [usize; 2],
        wanted: Bits,
    ) -> Option<Bits> {
        self.prepare(circuit, inputs, 1 << holes[0] | 1 << holes[1]);
        self.upper = Some(Kind::Input(holes[1] as u8));
        self.require(circuit, circuit.gates.len() - 1, wanted)
    }

    /// Finds what is known of each gate without the inputs that have a bit in `holes`.
    fn prepare(&mut self, circuit: &Circuit, inputs: &[u64], holes: u32) {
        self.upper = None;
        self.known.clear();
        self.known.extend(circuit.constants.iter().map(|&value| Bits::exactly(value)));
        let known = self.known.as_mut_slice();
        for &index in &circuit.active {
            let gate = &circuit.gates[index];
            let [a, b, c] = gate.operands;
            let operands = [known[a], known[b], known[c]];
            known[index] = match gate.kind {
                Kind::Input(number) if gate.support & holes == 0 => {
                    Bits::exactly(inputs[usize::from(number)] & ones(gate.width))
                }
                Kind::Primitive(primitive) if gate.support & holes == 0 => Bits::exactly(
                    gate.apply(primitive, [operands[0].value, operands[1].value, operands[2].value]),
                ),
                Kind::Primitive(primitive) => {
                    let bits = forward(primitive, gate, operands);
                    Bits { mask: bits.mask | !ones(gate.width), value: bits.value & ones(gate.width) }
                }
                _ => Bits::new(!ones(gate.width), 0),
            };
        }
        self.work += circuit.active.len() as u64;
    }

    fn require(&mut self, circuit: &Circuit, index: usize, wanted: Bits) -> Option<Bits> {
        let (gate, known) = (&circuit.gates[index], self.known[index]);
        if known.conflicts(wanted) {
            return None;
        } else if wanted.mask & !known.mask == 0 {
            return Some(Bits::ANY);
        }
        self.work += 1;
        let wanted = wanted.map(|bits| bits & ones(gate.width));
        let Kind::Primitive(primitive) = gate.kind else {
            return Some(if self.upper == Some(gate.kind) { wanted.map(|bits| bits << 32) } else { wanted });
        };
        let [a, b, c] = gate.operands;
        let (x, y) = (self.known[a], self.known[b]);
        let (width, from) = (u32::from(gate.width), u32::from(gate.from));
        let mut need = |index, wanted| self.require(circuit, index, wanted);
        match primitive {
            Not => need(a, wanted.inverted()),
            Trunc | Zext => need(a, wanted),
            Sext => need(a, wanted.before_extension(from - 1)?),
            Hi => need(a, wanted.map(|bits| bits << (from - width))),
            Bitreverse => need(a, wanted.map(|bits| bits.reverse_bits() >> (64 - width))),
            Concat => need(b, wanted.map(|bits| bits & ones(gate.from)))?
                .and(need(a, wanted.map(|bits| bits >> from))?),
            And => {
                let beside = |other: Bits| Bits::from_parts(wanted.zeros() & other.value, wanted.value);
                need(a, beside(y))?.and(need(b, beside(x))?)
            }
            Or => {
                let beside = |other: Bits| Bits::from_parts(wanted.zeros(), wanted.value & other.zeros());
                need(a, beside(y))?.and(need(b, beside(x))?)
            }
            Select => {
                let mut arm = |arm, bit| need(arm, wanted)?.and(need(a, Bits::exactly(bit))?);
                let yes = x.admits(1).then(|| arm(b, 1)).flatten();
                either(yes, x.admits(0).then(|| arm(c, 0)).flatten())
            }
            _ if primitive.floats() != (false, false) => Some(Bits::ANY),
            _ if y.mask == u64::MAX => self.one_open(circuit, primitive, gate, (0, y.value), wanted),
            _ if x.mask == u64::MAX => self.one_open(circuit, primitive, gate, (1, x.value), wanted),
            _ => Some(Bits::ANY),
        }
    }

    /// A gate of two operands, of which `side` is open and the other is `fixed`.
    fn one_open(
        &mut self,
        circuit: &Circuit,
        primitive: Primitive,
        gate: &Gate,
        (side, fixed): (usize, u64),
        wanted: Bits,
    ) -> Option<Bits> {
        let (open, all) = (gate.operands[side], ones(gate.from));
        let mut known = self.known[open];
        if side == 1 && matches!(primitive, Shl | Lshr | Ashr) {
            // The instructions take their amounts modulo the width.
            known.mask |= !u64::from(gate.width.next_power_of_two() - 1);
        }
        if known.mask.count_zeros() <= ENUMERATED_BITS && primitive != Xor {
            let (mut found, mut bits) = (None, 0_u64);
            loop {
                let value = known.value | bits;
                let operands = if side == 0 { [value, fixed, fixed] } else { [fixed, value, value] };
                self.work += 1;
                if wanted.admits(gate.apply(primitive, operands)) {
                    found = either(found, self.require(circuit, open, Bits::exactly(value)));
                }
                bits = (bits | known.mask).wrapping_add(1) & !known.mask;
                if bits == 0 || found == Some(Bits::ANY) {
                    return found;
                }
            }
        }
        let below = wanted.mask.wrapping_sub(1) & !wanted.mask;
        let is_sum = matches!((primitive, side), (Add, _) | (Sub, 1));
        let passed = Bits::new(if self.without_carries && is_sum { below } else { 0 }, fixed);
        let wanted = wanted.and(passed)?;
        let (run, holds) = (wanted.low_run(), wanted.value == 1);
        let amount = fixed.min(u64::from(gate.width) - 1) as u32;
        let above = |bound: u64| all & !u64::MAX.unbounded_shr(bound.leading_zeros());
        let needed = match (primitive, side) {
            (Xor, _) => Bits::new(wanted.mask, wanted.value ^ fixed),
            (Add, _) => Bits::new(run, wanted.value.wrapping_sub(fixed)),
            (Sub, 0) => Bits::new(run, wanted.value.wrapping_add(fixed)),
            (Sub, _) => Bits::new(run, fixed.wrapping_sub(wanted.value)),
            (Mul, _) if fixed != 0 => {
                let twos = fixed.trailing_zeros();
                Bits::new(run >> twos, (wanted.value >> twos).wrapping_mul(reciprocal(fixed >> twos)))
            }
            (Shl, 0) => wanted.map(|bits| bits >> amount),
            (Lshr, 0) => wanted.map(|bits| bits << amount & all),
            (Ashr, 0) => {
                wanted.before_extension(u32::from(gate.width) - 1 - amount)?.map(|bits| bits << amount)
            }
            (Eq, _) if holds => Bits::exactly(fixed),
            (Ult, 0) if holds => Bits::new(above(fixed.checked_sub(1)?), 0),
            (Ult, 1) if !holds => Bits::new(above(fixed), 0),
            (Ult, 0) => Bits::new(above(!fixed & all), all),
            (Ult, 1) => Bits::new(above(!fixed.checked_add(1)? & all), all),
            (Slt, 0) if fixed == 0 => Bits::new(!(all >> 1) & all, if holds { all } else { 0 }),
            _ => Bits::ANY,
        };
        self.require(circuit, open, needed)
    }
}

/// The inverse of an odd number modulo 2^64. Each of Newton's steps doubles the bits that are right.
fn reciprocal(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// What is known of a gate whose operands are only partly known. Bits above a width are known zeros.
fn forward(primitive: Primitive, gate: &Gate, [a, b, c]: [Bits; 3]) -> Bits {
    let amount = (b.mask == u64::MAX).then_some(b.value.min(64) as u32);
    match (primitive, amount) {
        (Trunc | Zext, _) => a,
        (Not, _) => a.inverted(),
        (And, _) => Bits::from_parts(a.zeros() | b.zeros(), a.value & b.value),
        (Or, _) => Bits::from_parts(a.zeros() & b.zeros(), a.value | b.value),
        (Hi, _) => a.map(|bits| bits >> (gate.from - gate.width)),
        (Concat, _) => Bits {
            mask: a.mask << gate.from | b.mask & ones(gate.from),
            value: a.value << gate.from | b.value,
        },
        (Shl, Some(n)) => Bits { mask: !(!a.mask).unbounded_shl(n), value: a.value.unbounded_shl(n) },
        (Lshr, Some(n)) => Bits { mask: !(!a.mask).unbounded_shr(n), value: a.value.unbounded_shr(n) },
        (Mul, _) => {
            let twos = a.zeros().trailing_ones() + b.zeros().trailing_ones();
            Bits::new(!u64::MAX.unbounded_shl(twos), 0)
        }
        (Select, _) if a.mask == u64::MAX => [c, b][a.value as usize],
        (Select, _) => either(Some(b), Some(c)).unwrap_or_default(),
        (Ctpop | Ctlz | Cttz, _) => Bits::new(u64::MAX << (gate.width.ilog2() + 1), 0),
        _ => Bits::ANY,
    }
}
