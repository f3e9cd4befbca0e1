//! Guards, computed constants and facts' values, compiled for the matcher's inner loop.

use eggsel_verify::Program;

use super::{FactId, Hint, Known, RuleSet, Slot};

/// Something that a [`Formula`] asks of a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Constant(Slot),
    Fact(FactId, Slot),
    Hint(Hint, Slot),
    Modifiers,
}

/// An expression over what is known when a rule has matched.
#[derive(Clone, Debug)]
pub struct Formula {
    /// Its variables are numbers in `inputs`.
    pub(crate) program: Program,
    pub(crate) inputs: Box<[Input]>,
}

impl Formula {
    /// The value, unless it depends on an opaque function, as that of a new NaN does.
    #[inline]
    pub fn eval(&self, _rules: &RuleSet, known: &impl Known) -> Option<u64> {
        let input = |number: u32| {
            Some(match self.inputs[number as usize] {
                Input::Constant(slot) => known.constant(slot),
                Input::Fact(fact, slot) => known.fact(fact, slot),
                Input::Hint(hint, slot) => known.hint(hint, slot).into(),
                Input::Modifiers => known.modifiers(),
            })
        };
        self.program.evaluate(input, known.parameters()).map(|value| value as u64)
    }
}
