//! The errata of the dot products of two pairs of 16-bit floats.

use hashbrown::HashSet;

use super::assembly::Statement;
use super::editor::{Moves, replace_instructions};
use super::report_unsound;
use crate::function::Failure;
use crate::mir::{Body, Function, Instruction, Operand};
use crate::target::{Format, Target};

/// The MIR indices of src0 and src1, which each follow their modifiers.
const PAIR_OPERAND_INDICES: [usize; 2] = [1, 3];

/// The format of src0 and src1, if `name` is the opcode or mnemonic of an instruction with `dot2-inline-bug`.
fn get_pair_format(name: &str) -> Option<Format> {
    const FORMATS: [(&str, Format); 3] = [
        ("V_DOT2_F16_F16", Format::PackedF16),
        ("V_DOT2_BF16_BF16", Format::PackedBF16),
        ("V_DOT2_F32_BF16", Format::PackedBF16),
    ];
    let has_prefix =
        |prefix: &str| name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
    FORMATS.into_iter().find_map(|(prefix, format)| has_prefix(prefix).then_some(format))
}

/// Whether llc encodes `bits` as an inline constant, and the hardware then reads another value. Zero is safe.
fn is_misread(bits: u32, format: Format, target: &Target) -> bool {
    bits != 0 && format.inline(bits.into(), 32, target).is_some()
}

/// Puts each pair that would become a misread inline constant in a register. llc folds a move of a constant into
/// its uses, so the register is defined by a bit reversal.
pub fn materialize_inline_constants(body: &mut Body, target: &Target) -> bool {
    let is_dot2 = |instruction: &Instruction| get_pair_format(&instruction.opcode).is_some();
    if !target.has("dot2-inline-bug") || !body.instructions().any(is_dot2) {
        return false;
    }
    let moves = Moves::new(body);
    let find_misread_constant = |instruction: &Instruction, index: usize| {
        let format = get_pair_format(&instruction.opcode)?;
        let &Operand::Immediate(value) = moves.find_origin(instruction.operands.get(index)?)? else {
            return None;
        };
        is_misread(value as u32, format, target).then_some(value as i32)
    };
    let is_affected = |instruction: &Instruction| {
        PAIR_OPERAND_INDICES.iter().any(|&index| find_misread_constant(instruction, index).is_some())
    };
    replace_instructions(body, is_affected, |editor, instruction| {
        let mut repaired = instruction.clone();
        for index in PAIR_OPERAND_INDICES {
            if let Some(bits) = find_misread_constant(instruction, index) {
                let reversed = Operand::Immediate(bits.reverse_bits().into());
                repaired.operands[index] =
                    editor.compute("vgpr_32", "V_BFREV_B32_e32", &[reversed], &["exec"]);
            }
        }
        editor.push(repaired);
    })
}

/// Respells a misread inline constant as a literal, where the constant bus and the literal slot allow that.
///
/// This serves code that never was MIR, and constants that llc's own folding computes.
pub fn force_literals(statement: &Statement, target: &Target) -> Option<String> {
    let format = get_pair_format(statement.mnemonic).filter(|_| target.has("dot2-inline-bug"))?;
    let [result, sources @ ..] = &statement.operands[..] else { return None };
    let mut sources: Vec<_> = sources.iter().map(|&source| source.to_owned()).collect();
    let mut changed = false;
    for source in sources.iter_mut().take(2) {
        if let Some(bits) = parse_inline_constant(source, format).filter(|&bits| bits != 0) {
            (*source, changed) = (format!("lit({bits:#x})"), true);
        }
    }
    let mut bus_reads: Vec<_> = sources
        .iter()
        .map(|source| source.trim_start_matches(['-', '|']))
        .filter(|it| uses_bus(it))
        .collect();
    bus_reads.sort_unstable();
    bus_reads.dedup();
    let literal_count = bus_reads.iter().filter(|source| source.contains("0x")).count();
    (changed && literal_count == 1 && bus_reads.len() <= target.constant_bus())
        .then(|| format!("\t{} {result}, {}", statement.mnemonic, sources.join(", ")))
}

fn uses_bus(source: &str) -> bool {
    let is_vgpr = source.starts_with('v') && !source.starts_with("vcc");
    source.starts_with("0x") || !is_vgpr && !source.starts_with(|first: char| first.is_ascii_digit())
}

/// The 32 bits that llc means by the inline constant `text`.
fn parse_inline_constant(text: &str, format: Format) -> Option<u32> {
    if let Ok(integer) = text.parse::<i32>() {
        return Some(integer.cast_unsigned());
    }
    let single = text.parse::<f32>().ok()?.to_bits();
    Some(match format {
        Format::PackedBF16 => single >> 16,
        // Every inline constant is a normal f16. Only 1/(2*pi) needs rounding.
        _ => {
            (single >> 16 & 0x8000) | ((single >> 13 & 0x3_ffff).checked_sub(112 << 10)? + (single >> 12 & 1))
        }
    })
}

/// Fails if SelectionDAG has contracted two `fma`s into a dot product that flushes denormals which the mode keeps.
///
/// The MIR is the same as for `llvm.amdgcn.fdot2`, which may flush, so the calls in `ir_body` are counted.
pub fn check_contraction(function: &Function, target: &Target, ir_body: &[&str]) -> Result<(), Failure> {
    let mode = function.frame.mode;
    let keeps_denormals =
        mode.fp32_input_denormals || mode.fp32_output_denormals || mode.fp64_fp16_input_denormals;
    let count_lines = |pattern: &str| ir_body.iter().filter(|line| line.contains(pattern)).count();
    if !(target.has("dot2-flush-bug") && keeps_denormals) || count_lines(" fpext ") == 0 {
        return Ok(());
    }
    let is_dot2 = |instruction: &&Instruction| {
        ["V_DOT2_F32_F16", "V_DOT2C_F32_F16"].iter().any(|name| instruction.opcode.starts_with(name))
    };
    // eggsel may compute one call in several branches.
    let mut seen = HashSet::new();
    let is_distinct =
        |instruction: &&Instruction| seen.insert(instruction.virtual_uses().collect::<Vec<_>>());
    let mut dot_products = function.body.instructions().filter(is_dot2).filter(is_distinct);
    dot_products.nth(count_lines("@llvm.amdgcn.fdot2(")).map_or(Ok(()), |instruction| {
        let reason =
            format!("this dot product flushes denormals on {}, and the function keeps them", target.name);
        Err(report_unsound(instruction, reason))
    })
}
