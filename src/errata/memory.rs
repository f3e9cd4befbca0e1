//! The errata of memory instructions that SelectionDAG avoids and GlobalISel does not.

use super::editor::replace_instructions;
use super::report_unsound;
use crate::function::Failure;
use crate::mir::{Body, Instruction, Operand, Register};
use crate::target::{Place, Target};

/// Fails if a flat access is wider than `lds-misaligned-bug` allows at its alignment.
pub fn check_flat_alignment(body: &Body, target: &Target) -> Result<(), Failure> {
    for instruction in body.instructions() {
        let Some(access) = instruction.memory.first().filter(|access| access.address_space == 0) else {
            continue;
        };
        let dword_count = match &*instruction.opcode {
            "G_LOAD" | "G_STORE" => access.bits.map(|bits| bits / 32),
            opcode => ["FLAT_LOAD_DWORDX", "FLAT_STORE_DWORDX"]
                .iter()
                .find_map(|prefix| opcode.strip_prefix(prefix)?.parse().ok()),
        };
        if let Some((count, limit)) = dword_count.zip(target.max_flat_dwords(access.align))
            && count > limit
        {
            let reason = format!(
                "a flat access of {count} dwords with alignment {} is wrong on {} if it addresses LDS",
                access.align, target.name
            );
            return Err(report_unsound(instruction, reason));
        }
    }
    Ok(())
}

/// Gives each packed d16 gather four result registers, which is the range that the hardware checks.
pub fn widen_gather4_results(body: &mut Body, target: &Target) -> Result<bool, Failure> {
    if !target.has("gather4-d16-bug") {
        return Ok(false);
    }
    // The first `_V` gives the number of result registers. The form with three has a status dword.
    let has_results = |instruction: &Instruction, count: char| {
        let suffix = instruction.opcode.strip_prefix("IMAGE_GATHER4").and_then(|rest| rest.split_once("_V"));
        suffix.is_some_and(|(_, counts)| counts.starts_with(count))
    };
    let is_unselected = |instruction: &Instruction| {
        instruction.opcode == "G_AMDGPU_INTRIN_IMAGE_LOAD_D16" && instruction.name().contains(".gather4")
    };
    if let Some(instruction) = body.instructions().find(|it| is_unselected(it) || has_results(it, '3')) {
        let reason =
            format!("GlobalISel gives a d16 gather fewer result registers than {} checks", target.name);
        return Err(report_unsound(instruction, reason));
    }
    let is_affected =
        |instruction: &Instruction| has_results(instruction, '2') && instruction.defs.len() == 1;
    Ok(replace_instructions(body, is_affected, |editor, instruction| {
        let wide = Register::virt(editor.declare_register(&target.register_class(Place::Vgpr, 4)));
        let opcode = instruction.opcode.replacen("_V2", "_V4", 1);
        editor.push(Instruction { defs: vec![wide.clone()], opcode, ..instruction.clone() });
        let low_half = Operand::Register(Register { subreg: Some("sub0_sub1".into()), ..wide });
        editor.define(instruction.defs[0].clone(), "COPY", &[low_half], &[]);
    }))
}
