//! Compiles a module with one of LLVM's own selectors, as `llc -O3` does.

use super::input::llc_for;
use super::{Error, Options};
use crate::llvm::Ir;

/// One of LLVM's instruction selectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Baseline {
    /// SelectionDAG
    #[default]
    Sdag,
    /// GlobalISel
    Gisel,
}

impl Baseline {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sdag => "sdag",
            Self::Gisel => "gisel",
        }
    }

    /// What llc is told beside the target.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Sdag => &[],
            Self::Gisel => &["-global-isel"],
        }
    }

    /// The assembly for LLVM IR. Of the options, those for the target, for llc and `function` count.
    pub fn compile(self, name: &str, text: &str, options: &Options) -> Result<String, Error> {
        let ir = Ir::new(text);
        let llc = llc_for(name, &ir, options)?;
        let alone = options.function.as_ref().map(|function| ir.keeping_only(&ir.reachable_from(function)));
        let assembly = llc.run_plain(self.arguments(), alone.as_deref().unwrap_or(text).as_bytes())?;
        Ok(String::from_utf8_lossy(&assembly).into_owned())
    }
}
