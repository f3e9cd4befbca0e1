//! Functions whose MIR says less than their IR, so that they must be compiled from the IR.

use super::Ir;
use crate::mir::Function;
use crate::report::Failure;

const ADDRESS_SPACES: &str = "mmra";

/// Why a function is not for eggsel to select.
pub fn why(function: &Function, ir: &Ir) -> Option<Failure> {
    // Once it is selected, an operation that must heed the rounding mode looks like one that may be folded.
    let is_strict = ir.definition(&function.name).is_some_and(|it| it.has("strictfp"));
    find_unreadable(function).or_else(|| {
        (is_strict && function.header.is("selected"))
            .then(|| Failure::general("raise", "its floating point is strict"))
    })
}

/// Why llc cannot read the MIR that it printed for `function`.
pub fn find_unreadable(function: &Function) -> Option<Failure> {
    has_narrow_fence(function)
        .then(|| Failure::general("read", "llc cannot read back the address spaces (mmra) of a fence"))
}

/// Whether it has a fence for some address spaces only. llc prints that and cannot read it.
pub fn has_narrow_fence(function: &Function) -> bool {
    function.body.instructions().flat_map(|it| &it.attachments).any(|text| text.starts_with(ADDRESS_SPACES))
}

/// The function with fences for all address spaces, which may flush caches for nothing.
pub fn with_wide_fences(mut function: Function) -> Function {
    let instructions = function.body.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    instructions.for_each(|it| it.attachments.retain(|text| !text.starts_with(ADDRESS_SPACES)));
    function
}
