//! What a run did with each function. `--report` writes these types as JSON.

use std::fmt;

use serde::Serialize;

use crate::function::{Effort, Saturation};
use crate::trace::Trace;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// In the order of the output.
    pub functions: Vec<FunctionReport>,
}

/// Where a function's code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// eggsel selected it from generic MIR.
    Generic,
    /// eggsel selected it again, from SelectionDAG's MIR or from input that was selected.
    Selected,
    /// One of LLVM's selectors compiled it.
    Llvm,
}

/// One of the ways to compile a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// eggsel, from generic MIR.
    Generic,
    /// eggsel, from selected MIR.
    Selected,
    /// SelectionDAG, or the input if that is selected.
    Sdag,
    Gisel,
}

impl Origin {
    pub fn is_eggsel(self) -> bool {
        matches!(self, Self::Generic | Self::Selected)
    }
}

/// A function's code from one origin. Its figures are those of final code, if there was a choice.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub origin: Origin,
    /// For eggsel's code. What a lower effort would give is a candidate too, if it is other code.
    pub effort: Option<Effort>,
    pub chosen: bool,
    pub cycles: Option<f64>,
    pub instructions: Option<f64>,
    pub vgprs: Option<f64>,
    pub occupancy: Option<f64>,
    /// Why there is no such code, or why it was dropped. Code that loses on cost is not examined.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FunctionReport {
    pub name: String,
    pub source: Source,
    /// How many input instructions eggsel selected.
    pub selected: usize,
    /// How many input instructions it left to LLVM's selector.
    pub passed_through: usize,
    /// In the units of the cost model. `None` for LLVM's code.
    pub cost: Option<f64>,
    /// No selection from the same graph costs less.
    pub lower_bound: Option<f64>,
    /// The cost is known to be the least, for these rules, this cost model and this graph.
    pub optimal: bool,
    /// Whether the rules added all that they could to the graph. `None` for LLVM's code.
    pub saturation: Option<Saturation>,
    /// The time of selection, without llc's.
    pub seconds: f64,
    /// Whether eggsel's code was shown to compute what its input does.
    pub validation: Validation,
    /// Why that is unknown, if eggsel's code is the output.
    pub doubt: Option<String>,
    /// Why eggsel has no code of its own for it.
    pub failure: Option<Failure>,
    pub candidates: Vec<Candidate>,
    /// Why each instruction was chosen, if the options ask for that.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

/// The validator's verdict on the code that eggsel selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Validation {
    Proved,
    /// It is also what SelectionDAG's code gets, which only has to escape refutation.
    Unknown,
    /// The output has LLVM's code instead, and the failure has the counterexample.
    Refuted,
}

/// Why a function could not be selected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    pub stage: &'static str,
    /// The instruction at fault, as MIR or IR, if one is.
    pub instruction: Option<String>,
    pub reason: String,
}

/// How the reason for a failure starts if eggsel is to blame.
pub(crate) const BUG: &str = "a bug in eggsel";

impl Failure {
    pub fn is_a_bug(&self) -> bool {
        self.reason.starts_with(BUG)
    }

    /// Whether the cause is a bug in eggsel, or that llc failed on code that eggsel gave it.
    pub fn is_internal(&self) -> bool {
        self.is_a_bug() || matches!(self.stage, "pass-through" | "finish")
    }

    /// A failure that no one instruction is to blame for.
    pub(crate) fn general(stage: &'static str, reason: impl Into<String>) -> Self {
        Self { stage, instruction: None, reason: reason.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (stage: {})", self.reason, self.stage)?;
        self.instruction.iter().try_for_each(|instruction| write!(f, "\n    {instruction}"))
    }
}
