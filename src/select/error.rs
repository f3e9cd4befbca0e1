//! Why a module has no output.

use std::fmt;

use super::text::MOST_NESTING;
use crate::llvm;
use crate::report::Failure;
use crate::target::UnknownProcessor;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} is neither LLVM bitcode nor UTF-8 text")]
    NotText(String),
    #[error("{file}:{line}: brackets may nest at most {MOST_NESTING} deep")]
    TooDeep { file: String, line: usize },
    /// `errors` has each error with its line, column and source line.
    #[error("{file} is not valid MIR\n{errors}")]
    Syntax { file: String, errors: String },
    #[error("{file} is for the target '{triple}'; compile it for amdgcn-amd-amdhsa or another amdgcn triple")]
    Triple { file: String, triple: String },
    #[error("{file} comes from a newer LLVM, as its triple '{triple}' shows; {}", llvm::use_older_compiler())]
    NewerTriple { file: String, triple: String },
    #[error("no function in {0} has a target-cpu; name the processor with --mcpu")]
    NoProcessor(String),
    #[error(
        "'{0}' is not a target ID; the processor may be followed by :sramecc+, :sramecc-, :xnack+ or :xnack-"
    )]
    TargetId(String),
    #[error("MIR cannot refer to its unnamed external function, and a name would change the symbol")]
    UnnamedFunction,
    #[error("{0} applies to a single run of llc, and eggsel makes several")]
    SingleRunOption(String),
    #[error(transparent)]
    UnknownProcessor(#[from] UnknownProcessor),
    #[error("there is no function '{name}'; the module defines: {}", defined.join(", "))]
    NoSuchFunction { name: String, defined: Vec<String> },
    #[error("{}", .0.iter().map(Unselected::to_string).collect::<Vec<_>>().join("\nand "))]
    Unselected(Vec<Unselected>),
    /// What was given to be checked cannot be.
    #[error("{0}")]
    Unchecked(String),
    #[error(transparent)]
    Llvm(#[from] llvm::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// A function that failed, and that may not or cannot fall back.
#[derive(Clone, Debug)]
pub struct Unselected {
    pub function: String,
    pub failure: Failure,
    /// Why the other ways to compile it failed.
    pub others: Vec<Failure>,
    /// Whether there is IR for SelectionDAG to compile.
    pub has_ir: bool,
}

impl fmt::Display for Unselected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot select '{}': {}", self.function, self.failure)?;
        self.others.iter().try_for_each(|other| write!(f, "\n  and in another way: {other}"))?;
        if !self.has_ir {
            f.write_str("\n  the MIR holds no IR for this function, so there is nothing to fall back to")?;
        }
        Ok(())
    }
}
