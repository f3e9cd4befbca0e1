//! `fptrunc` to `bfloat` on a processor without 16-bit instructions.
//!
//! There SelectionDAG drops the low half of a `float` instead of rounding it. The workaround rounds in
//! integer arithmetic, as SelectionDAG does for later processors.

use super::editor::{edit_module, make_value};
use super::syntax::{Function, Instruction};
use super::{Compilation, Error};
use crate::llvm::rewrite::bfloat::build_conversion;
use crate::llvm::rewrite::text::Type;
use crate::target::Target;

pub fn apply(compilation: &Compilation) -> Result<Option<String>, Error> {
    let default_cpu = &compilation.llc.machine.cpu;
    let has_truncation =
        |function: &Function| function.instructions.iter().any(|it| is_affected(function, it, default_cpu));
    if !compilation.lowered.iter().any(has_truncation) {
        return Ok(None);
    }
    Ok(edit_module(compilation.normalize()?, |editor, function, truncation| {
        is_affected(function, truncation, default_cpu).then_some(())?;
        let value = make_value(truncation.get_operand_type(0)?, truncation.get_operand(0));
        build_conversion(editor, truncation.opcode, &value, Type::take(truncation.qualifier)?.0)?;
        editor.replace(truncation)
    }))
}

fn is_affected(function: &Function, instruction: &Instruction, default_cpu: &str) -> bool {
    let lacks_16_bit_instructions = || match function.definition.cpu().unwrap_or(default_cpu) {
        "" | "generic" | "generic-hsa" => true,
        cpu => Target::new(cpu, "").is_ok_and(|target| !target.has("gfx8-alu")),
    };
    instruction.opcode == "fptrunc" && instruction.qualifier.contains("bfloat") && lacks_16_bit_instructions()
}
