//! Checks what only some processors and opcodes have: SDWA, op_sel and packed operands.
//!
//! In these encodings each source follows an immediate that holds its modifiers.

use super::opcode::Encoding;
use super::{Findings, Kind, Subject};
use crate::mir::Operand;

const NEG_LOW_OR_HIGH: i64 = 3;
const OP_SEL: i64 = 4;
const OP_SEL_HIGH: i64 = 8;

const SDWA_DWORD: i64 = 6;
const SDWA_PRESERVE: i64 = 2;

/// Parts of the names of VOP3 float instructions that have op_sel. Those that also have a short form
/// have none, unless they are true16.
const WITH_OP_SEL: &[&str] = &[
    "_gfx9",
    "_t16",
    "3_F16",
    "MINMAX",
    "MAXMIN",
    "IMUM",
    "V_PACK_",
    "NORM_",
    "V_DOT2",
    "V_FMAC_F16",
    "V_WMMA_",
    "FP8",
    "BF8",
];

pub fn check(subject: &Subject, findings: &mut Findings) {
    let Subject { opcode, chip, .. } = subject;
    match opcode.encoding {
        Encoding::Sdwa => check_sdwa(subject, findings),
        Encoding::Vop3p => check_packed(subject, findings),
        // Sources of a float type always have modifiers. At least clamp follows the last of them.
        Encoding::Vop3 if !opcode.format().is_integer() => {
            let sources = subject.explicit().len().saturating_sub(1) / 2;
            let allowed = chip.has_op_sel() && opcode.has_any(WITH_OP_SEL);
            if !allowed && modifiers(subject, sources).any(|modifiers| modifiers & OP_SEL != 0) {
                findings.push((Kind::OpSel, "this instruction has no op_sel here".to_owned()));
            }
        }
        Encoding::ScalarAlu if !opcode.format().is_integer() && !chip.has_scalar_floats() => {
            findings.push((Kind::Unavailable, "the scalar unit of this processor has no floats".to_owned()));
        }
        _ => {}
    }
}

fn immediate(operand: &Operand) -> Option<i64> {
    match operand {
        Operand::Immediate(value) => Some(*value),
        _ => None,
    }
}

fn modifiers(subject: &Subject, sources: usize) -> impl Iterator<Item = i64> {
    subject.explicit().iter().step_by(2).take(sources).filter_map(immediate)
}

fn check_packed(subject: &Subject, findings: &mut Findings) {
    let Subject { opcode, chip, .. } = subject;
    let format = opcode.format();
    let is_dot = opcode.name.starts_with("V_DOT");
    if !chip.has_op_sel()
        || (opcode.name.starts_with("V_PK_") && format.bits == 32 && !chip.has_paired_vgprs())
    {
        findings.push((Kind::Unavailable, "this processor has no such packed instructions".to_owned()));
    }
    if !format.packed {
        return;
    }
    // clamp, op_sel, op_sel_hi, neg_lo and neg_hi follow the sources. A dot's third source is not packed.
    let sources = if is_dot { 2 } else { subject.explicit().len().saturating_sub(5) / 2 };
    if format.is_integer() && modifiers(subject, sources).any(|modifiers| modifiers & NEG_LOW_OR_HIGH != 0) {
        findings.push((
            Kind::PackedIntegerNegation,
            "neg flips a bit, and does not negate an integer".to_owned(),
        ));
    }
    let swizzles = |modifiers| modifiers & (OP_SEL | OP_SEL_HIGH) != OP_SEL_HIGH;
    if is_dot && !chip.has_dot_op_sel() && modifiers(subject, sources).any(swizzles) {
        findings.push((Kind::OpSel, "a dot instruction has no working op_sel on this processor".to_owned()));
    }
}

/// The operands are the sources, clamp, omod for floats, dst_sel and dst_unused unless it is a compare,
/// and a select for each source.
fn check_sdwa(subject: &Subject, findings: &mut Findings) {
    const SHORTEST_WITH_TWO_SOURCES: usize = 9;
    let Subject { instruction, opcode, chip, .. } = subject;
    let mut require =
        |holds: bool, message: &str| findings.extend((!holds).then(|| (Kind::Sdwa, message.to_owned())));
    require(chip.has_sdwa(), "this processor has no SDWA");
    require(!opcode.name.contains("64"), "SDWA has no 64-bit operands");
    let accumulates = opcode.starts_with_any(&["V_MAC_", "V_FMAC_"]);
    require(!accumulates || chip.generation() == 8, "only gfx8 has SDWA for an instruction that accumulates");

    let explicit = subject.explicit();
    let sources = if opcode.is_compare() || explicit.len() >= SHORTEST_WITH_TWO_SOURCES { 2 } else { 1 };
    let fields: Vec<_> = explicit.iter().skip(2 * sources).filter_map(immediate).collect();
    let (result, source_selects) = fields.split_at(fields.len().saturating_sub(sources));
    let is_select = |select: &i64| (0..=SDWA_DWORD).contains(select);
    require(source_selects.iter().all(is_select), "a source select is out of range");
    if let [.., select, unused] = result {
        require(
            is_select(select) && (0..=SDWA_PRESERVE).contains(unused),
            "dst_sel or dst_unused is out of range",
        );
        let is_tied = instruction.read().any(|register| register.tied_def.is_some());
        require(*unused != SDWA_PRESERVE || is_tied, "the bits to preserve must come from a tied operand");
    }
    if chip.generation() == 8 {
        let mut values = explicit.iter().skip(1).step_by(2).take(sources);
        require(values.all(|value| subject.may_be_vector(value)), "SDWA on gfx8 reads only vector registers");
        require(!matches!(result, [_, omod, _, _] if *omod != 0), "SDWA on gfx8 has no omod");
    }
}
