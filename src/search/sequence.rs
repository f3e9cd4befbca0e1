//! What the search gives: instructions in the order in which they run, over the inputs of a window.

use smallvec::SmallVec;

use super::samples::Inputs;
use crate::rules::{FunctionId, MAX_ARITY};

/// Their order is the one in which operands that commute are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    Input(usize),
    /// The high half of an input.
    High(usize),
    Constant(u64),
    /// The result of the instruction at this position. Only the one that joins two parts reads such.
    Earlier(usize),
    Previous,
}

impl Operand {
    pub fn input(self) -> Option<usize> {
        match self {
            Self::Input(index) | Self::High(index) => Some(index),
            _ => None,
        }
    }

    #[inline]
    pub fn value(self, inputs: &Inputs, previous: u64) -> u64 {
        match self {
            Self::Input(index) => inputs[index],
            Self::High(index) => inputs[index] >> 16,
            Self::Constant(value) => value,
            Self::Earlier(_) | Self::Previous => previous,
        }
    }
}

pub type Operands = SmallVec<Operand, MAX_ARITY>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: FunctionId,
    pub operands: Operands,
}

/// Another way to compute a window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    /// It is an input or a constant, and needs no instruction.
    Same(Operand),
    /// In the order in which they run.
    Chain(Vec<Call>),
}
