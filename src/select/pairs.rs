//! Finishes a module in llc, with a stop on the way to make more dual-issue pairs in eggsel's code.

use rayon::prelude::*;

use super::Job;
use crate::dual::Changed;
use crate::function::Effort;
use crate::llvm::{Error, Unit};
use crate::report::BUG;

/// Tells eggsel's functions from LLVM's, by name.
pub type IsOwn<'a> = &'a (dyn Fn(&str) -> bool + Sync);

impl Job<'_> {
    /// `output` is llc's argument for what to make.
    pub(super) fn run_to_end(&self, unit: &Unit, is_own: IsOwn, output: &str) -> Result<Vec<u8>, Error> {
        match self.with_pairs(unit, is_own, output) {
            Ok(Some(code)) => Ok(code),
            // llc cannot read back all that it prints. If the fault is not that, this run finds it again.
            Ok(None) | Err(Error::Failed { .. } | Error::Unreadable(_)) => {
                self.loaded.llc.finish(unit, output)
            }
            Err(error) => Err(error),
        }
    }

    fn with_pairs(&self, unit: &Unit, is_own: IsOwn, output: &str) -> Result<Option<Vec<u8>>, Error> {
        let llc = &self.loaded.llc;
        let gains = |name: &str| is_own(name) && self.tools(name).target.dual_issues();
        if self.options.effort == Effort::Fast || !unit.module.functions.iter().any(|it| gains(&it.name)) {
            return Ok(None);
        }
        let Some(mut module) = llc.allocate(unit)? else { return Ok(None) };
        module.functions.par_iter_mut().filter(|function| gains(&function.name)).for_each(|function| {
            if let Err(Changed(start)) = self.tools(&function.name).pairer.pair(function) {
                llc.warn(format!("{BUG} keeps it from making all pairs in '{}', at: {start}", function.name));
            }
        });
        llc.finish_allocated(module, output).map(Some)
    }
}
