//! `v_mad_mix_f32`, `v_mad_mixlo_f16` and `v_mad_mixhi_f16` flush f16 denormals in every mode. Where the mode keeps
//! them, each becomes `v_mad_f32` between separate conversions.

use super::editor::{Editor, Moves, replace_instructions};
use super::report_unsound;
use crate::function::Failure;
use crate::mir::{Function, Instruction, Operand};
use crate::target::Target;

/// The source modifiers `neg` and `abs`.
const SIGN_MODIFIERS: i64 = 0b11;
/// The source modifier that reads the high half.
const HIGH_HALF: i64 = 0b100;
/// The source modifier that converts from f16.
const FROM_F16: i64 = 0b1000;

const CLAMP_INDEX: usize = 6;
/// The index of the register whose other half `v_mad_mixlo_f16` and `v_mad_mixhi_f16` preserve.
const PRESERVED_INDEX: usize = 7;

const FLOAT_USES: &[&str] = &["mode", "exec"];
const ZERO: Operand = Operand::Immediate(0);

/// The modifiers and the value of each of the three sources.
fn list_sources(instruction: &Instruction) -> impl Iterator<Item = (i64, &Operand)> {
    instruction.operands.chunks(2).take(3).filter_map(|pair| match pair {
        [Operand::Immediate(modifiers), source] => Some((*modifiers, source)),
        _ => None,
    })
}

pub fn expand_flushing_instructions(function: &mut Function, target: &Target) -> Result<bool, Failure> {
    let (mode, body) = (function.frame.mode, &mut function.body);
    let is_affected = |instruction: &Instruction| {
        let reads_f16 = || list_sources(instruction).any(|(modifiers, _)| modifiers & FROM_F16 != 0);
        instruction.opcode.starts_with("V_MAD_MIX")
            && (mode.fp64_fp16_input_denormals && reads_f16()
                || mode.fp64_fp16_output_denormals && instruction.opcode.ends_with("_F16"))
    };
    // A constant is in f16 in MIR, and has no defined value as an f32 source or in its high half.
    let is_expandable = |(modifiers, source): &(i64, &Operand)| {
        source.as_register().is_some() || **source == ZERO || modifiers & (FROM_F16 | HIGH_HALF) == FROM_F16
    };
    for instruction in body.instructions().filter(|instruction| is_affected(instruction)) {
        if !target.has("mad32")
            || instruction.defs.len() != 1
            || instruction.operands.len() <= PRESERVED_INDEX
            || list_sources(instruction).filter(is_expandable).count() != 3
        {
            let reason = format!(
                "this instruction flushes f16 denormals on {}, and the function keeps them",
                target.name
            );
            return Err(report_unsound(instruction, reason));
        }
    }
    if !body.instructions().any(is_affected) {
        return Ok(false);
    }
    let moves = Moves::new(body);
    Ok(replace_instructions(body, is_affected, |editor, instruction| {
        let single = compute_single(editor, instruction);
        let result = match &*instruction.opcode {
            "V_MAD_MIX_F32" => single,
            opcode => {
                let half =
                    editor.compute("vgpr_32", "V_CVT_F16_F32_e64", &[ZERO, single, ZERO, ZERO], FLOAT_USES);
                let preserved = Some(&instruction.operands[PRESERVED_INDEX]);
                insert_half(
                    editor,
                    half,
                    opcode == "V_MAD_MIXHI_F16",
                    preserved.filter(|it| moves.find_origin(it).is_some()),
                )
            }
        };
        editor.define(instruction.defs[0].clone(), "COPY", &[result], &[]);
    }))
}

/// `operand` without `killed`, because a use that is repeated or moved is not the last.
fn clear_kill_flag(operand: &Operand) -> Operand {
    let mut operand = operand.clone();
    if let Operand::Register(register) = &mut operand {
        register.flags.retain(|flag| flag != "killed");
    }
    operand
}

/// The f32 result of `instruction`.
fn compute_single(editor: &mut Editor, instruction: &Instruction) -> Operand {
    let mut operands = Vec::new();
    for (modifiers, source) in list_sources(instruction) {
        let mut value = clear_kill_flag(source);
        if modifiers & FROM_F16 != 0 {
            if modifiers & HIGH_HALF != 0 {
                value = editor.compute("vgpr_32", "V_LSHRREV_B32_e64", &[16.into(), value], &["exec"]);
            }
            value = editor.compute("vgpr_32", "V_CVT_F32_F16_e64", &[ZERO, value, ZERO, ZERO], FLOAT_USES);
        }
        operands.extend([(modifiers & SIGN_MODIFIERS).into(), value]);
    }
    // LLVM's pattern for a rounded multiply has an immediate zero addend, which must not change a -0.0.
    let is_multiply = operands[5] == ZERO;
    operands.truncate(if is_multiply { 4 } else { 6 });
    operands.extend([instruction.operands[CLAMP_INDEX].clone(), ZERO]);
    editor.compute(
        "vgpr_32",
        if is_multiply { "V_MUL_F32_e64" } else { "V_MAD_F32_e64" },
        &operands,
        FLOAT_USES,
    )
}

/// A register with `half` in its high or low 16 bits, and with the other bits of `preserved`, if that is defined.
fn insert_half(
    editor: &mut Editor,
    mut half: Operand,
    is_high: bool,
    preserved: Option<&Operand>,
) -> Operand {
    if is_high {
        half = editor.compute("vgpr_32", "V_LSHLREV_B32_e64", &[16.into(), half], &["exec"]);
    }
    let Some(preserved) = preserved else { return half };
    let mask = editor.compute("sreg_32", "S_MOV_B32", &[if is_high { -0x10000 } else { 0xffff }.into()], &[]);
    editor.compute("vgpr_32", "V_BFI_B32_e64", &[mask, half, clear_kill_flag(preserved)], &["exec"])
}
