use eggsel_verify::Primitive::{self, *};
use eggsel_verify::{Width, mask};
use fastrand::Rng;

use super::dag::{Dag, Id, Kind};
use super::sweep::simulate;
use crate::mir::Mode;
use crate::rules::RuleSet;
use crate::target::Target;
use crate::validate::semantics::{Meaning, Semantics};

const SAMPLES: usize = 12;
const WIDTHS: [Width; 6] = [1, 8, 16, 24, 32, 64];

/// Builds random terms in normal form, and computes what they must be without it.
struct Generator<'a> {
    random: Rng,
    dag: Dag,
    meaning: &'a Meaning<'a>,
    /// Each node's value in each sample.
    simulated: Vec<[u128; SAMPLES]>,
    made: Vec<Id>,
}

impl Generator<'_> {
    fn values(&mut self, id: Id) -> [u128; SAMPLES] {
        for next in self.simulated.len() as u32..=id.0 {
            let operand = |sample: usize| {
                let simulated = &self.simulated;
                move |x: Id| simulated[x.0 as usize][sample]
            };
            let values = std::array::from_fn(|sample| {
                simulate(&self.dag, self.meaning, Id(next), sample, operand(sample))
            });
            self.simulated.push(values);
        }
        self.simulated[id.0 as usize]
    }

    fn operand(&mut self, width: Width) -> Id {
        let earlier: Vec<_> = self.made.iter().copied().filter(|&id| self.dag[id].width == width).collect();
        let shift = self.random.u8(..width);
        match self.random.u8(..10) {
            0 => self.dag.constant(shift.into(), width),
            1 => self.dag.constant([1, 0xff, u128::MAX, 0][self.random.usize(..4)] << shift, width),
            2 => self.dag.constant(mask(width) >> shift, width),
            3.. if !earlier.is_empty() => {
                earlier[self.random.usize(earlier.len().saturating_sub(5)..earlier.len())]
            }
            _ => self.dag.node(Kind::Unknown(self.random.u64(..3)), width, &[]),
        }
    }

    fn step(&mut self) {
        const PRIMITIVES: [Primitive; 20] = [
            Add, Add, Sub, Mul, And, Or, Xor, Not, Shl, Lshr, Ashr, Eq, Ult, Slt, Select, Trunc, Zext, Sext,
            Hi, Concat,
        ];
        let primitive = PRIMITIVES[self.random.usize(..PRIMITIVES.len())];
        let [a, b] = [(); 2].map(|()| WIDTHS[self.random.usize(..WIDTHS.len())]);
        let (widths, width) = match primitive {
            Not => (vec![a], a),
            Eq | Ult | Slt => (vec![a, a], 1),
            Select => (vec![1, a, a], a),
            Trunc => (vec![a.max(b)], a.min(b)),
            Zext | Sext => (vec![a.min(b)], a.max(b)),
            Hi => (vec![2 * a], a),
            Concat => (vec![a, a], 2 * a),
            _ => (vec![a, a], a),
        };
        let operands: Vec<_> = widths.iter().map(|&width| self.operand(width)).collect();
        let result = self.dag.primitive(primitive, width, &operands);
        let inputs: Vec<_> = operands.iter().map(|&operand| self.values(operand)).collect();
        let expected = std::array::from_fn(|sample| {
            let values = std::array::from_fn(|index| inputs.get(index).map_or(0, |input| input[sample]));
            primitive.evaluate(width, widths[widths.len() - 1], values).unwrap()
        });
        assert_eq!(
            (self.dag[result].width, self.values(result)),
            (width, expected),
            "{primitive:?} at {widths:?}"
        );
        let other = self.operand(width);
        if self.dag.cancel(result, other) {
            assert_eq!(self.values(other), expected, "two sums cancel");
        }
        self.made.push(result);
    }
}

#[test]
fn the_normal_form_keeps_values() {
    let (rules, target) = (RuleSet::builtin().unwrap(), Target::new("gfx942", "").unwrap());
    let semantics = Semantics::new(&rules, &target);
    let mode = Mode {
        ieee: true,
        dx10_clamp: true,
        fp32_input_denormals: true,
        fp32_output_denormals: true,
        fp64_fp16_input_denormals: true,
        fp64_fp16_output_denormals: true,
    };
    let meaning = &Meaning::new(&semantics, mode).unwrap();
    for seed in 0..1500 {
        let (simulated, made) = Default::default();
        let mut generator =
            Generator { random: Rng::with_seed(seed), dag: Dag::default(), meaning, simulated, made };
        (0..80).for_each(|_| generator.step());
    }
}
