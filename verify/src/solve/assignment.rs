//! Values for everything that a term leaves open.

use hashbrown::HashMap;

use crate::{Format, Op, Program, Width, mask};

/// A variable, a parameter or an opaque call, with its width and its operands' widths and values.
pub(super) type Leaf = (Op, Width, Vec<(Width, u128)>);

/// A value for every variable and parameter, and a meaning for every opaque function.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub(super) chosen: HashMap<Leaf, u128>,
    /// What is not chosen is drawn from this.
    seed: u64,
}

impl Assignment {
    /// Values drawn mostly from the edges, where wrong rules go wrong.
    pub fn sample(seed: u64) -> Assignment {
        Assignment { chosen: HashMap::new(), seed }
    }

    pub fn evaluate(&self, program: &Program) -> u128 {
        let value = program.interpret(|step, values| {
            let widths = step.operands.iter().map(|operand| program.steps()[operand.index()].width);
            let leaf = (step.op, step.width, widths.zip(values.iter().copied()).collect());
            Some(self.chosen.get(&leaf).copied().unwrap_or_else(|| self.draw(&leaf)))
        });
        value.expect("every leaf has a value, and instances have valid widths")
    }

    fn draw(&self, (op, width, operands): &Leaf) -> u128 {
        let name = match *op {
            Op::Variable(number) => [0, number],
            Op::Parameter(number) => [1, number],
            Op::Opaque(function) => [2, function.0],
            Op::Constant(_) | Op::Primitive(_) => [3, 0],
        };
        let words = name.map(u64::from).into_iter().chain(operands.iter().map(|&(_, value)| value as u64));
        let stir = |mut random: fastrand::Rng, word: u64| fastrand::Rng::with_seed(random.u64(..) ^ word);
        special_value(&mut words.fold(fastrand::Rng::with_seed(self.seed), stir), *width)
    }
}

fn special_value(random: &mut fastrand::Rng, width: Width) -> u128 {
    let sign = 1 << (width - 1);
    let bit = 1 << random.u8(..width);
    let value = match (random.u8(..10), Format::of(width)) {
        (0 | 1, _) => 0,
        (2, _) => random.u128(..=u128::from(width) + 1),
        (3, _) => [1, u128::MAX, sign, sign - 1][random.usize(..4)],
        (4, _) => [bit, bit - 1, !bit, !(bit - 1)][random.usize(..4)],
        (5..=7, Some(format)) => {
            let (infinity, least_normal) = (format.infinity(), 1 << (format.precision() - 1));
            let one = (infinity >> 1) & infinity;
            let near_one = one + random.u128(..4 * least_normal);
            let edges = [0, 1, least_normal, one, one + least_normal, near_one];
            let large = [infinity - 1, infinity, infinity + 1, format.nan()];
            random.choice([&edges[..], &large].concat()).unwrap_or(0) | (sign * u128::from(random.bool()))
        }
        _ => random.u128(..),
    };
    value & mask(width)
}
