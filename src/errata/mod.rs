//! Keeps hardware errata out of the code of any selector. docs/processors.md lists them with their sources.
//!
//! The processor table marks each erratum with a feature, and eggsel's own tables avoid it. llc 22 does not know
//! all of them, so its selectors and later passes can produce affected code. [`repair_selected`] removes what is
//! visible in SSA form, and [`patch_assembly`] what appears only after operand folding and register allocation.

mod assembly;
mod delay_alu;
mod dot2;
mod editor;
mod mad_mix;
mod memory;
mod shift64;
mod store_hazard;
mod vopd;

pub use assembly::patch_assembly;

use crate::function::Failure;
use crate::mir::{Function, Instruction};
use crate::target::Target;

/// Rewrites the instructions of `function` that an erratum of `target` affects, and returns whether there were any.
///
/// `function` is selected SSA MIR, in which passed-through instructions may still be generic. `ir_body` holds the
/// lines of its IR definition, and is empty if there is none. After an error the function is unsound on `target`:
/// it must be neither emitted nor selected again.
pub fn repair_selected(function: &mut Function, target: &Target, ir_body: &[&str]) -> Result<bool, Failure> {
    dot2::check_contraction(function, target, ir_body)?;
    memory::check_flat_alignment(&function.body, target)?;
    let widened = memory::widen_gather4_results(&mut function.body, target)?;
    let expanded = mad_mix::expand_flushing_instructions(function, target)?;
    Ok(dot2::materialize_inline_constants(&mut function.body, target) || widened || expanded)
}

fn report_unsound(instruction: &Instruction, reason: String) -> Failure {
    Failure::new("errata", Some(instruction), reason)
}
