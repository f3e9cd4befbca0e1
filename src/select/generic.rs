//! The functions of an input as the selector gets them, for a caller that runs it by itself.

use super::{Error, Options, functions, input, targets};
use crate::mir::Function;
use crate::target::Target;

/// Each function that LLVM could translate and legalize, with what it is compiled for.
pub fn generic_functions(
    name: &str,
    input: &[u8],
    options: &Options,
) -> Result<Vec<(Function, Target)>, Error> {
    let input::Loaded { unit, llc, .. } = input::load(name, input, options)?;
    let targets = targets::Targets::of(&unit, &llc.machine, &options.costs)?;
    let is_wanted = |name: &String| {
        !unit.failures.contains_key(name) && options.function.as_ref().is_none_or(|wanted| wanted == name)
    };
    let all = unit.module.functions.iter().zip(targets.of_function);
    let wanted = all.filter(|(function, _)| is_wanted(&function.name) && !function.body.blocks.is_empty());
    Ok(wanted.map(|(function, target)| (function.clone(), targets.distinct[target].clone())).collect())
}

/// Runs `work` on threads that have the stack that selection needs.
pub fn on_large_stack<T: Send>(options: &Options, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(functions::pool(options)?.install(work))
}
