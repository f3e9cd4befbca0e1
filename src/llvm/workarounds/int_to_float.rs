//! Integer-to-float conversions that overflow or round twice.
//!
//! ExpandIRInsts lets the exponent of a value beyond the destination's range carry into the sign bit. And
//! every lowering to `bfloat` rounds to `float` first, which can create a tie.

use super::editor::{Editor, edit_module, make_constant, make_value};
use super::range::compute_range;
use super::syntax::{Function, Instruction, parse_integer_width, split_words};
use crate::llvm::rewrite::text::{Type, Value};

const INFINITY: &str = "0x7FF0000000000000";

/// The precision of `float`, in bits.
const FLOAT_PRECISION: u32 = 24;

/// Integers with more bits than this can exceed the range of `float`.
const MAX_FLOAT_WIDTH: u32 = 128;
const MAX_DOUBLE_WIDTH: u32 = 1024;

/// Whether `text`, in any layout, may have a conversion that [`rewrite`] replaces.
pub fn may_apply(text: &str) -> bool {
    text.match_indices("itofp").any(|(start, _)| {
        let mut tokens = split_words(&text[start..]);
        let width = tokens.by_ref().take(5).find_map(parse_integer_width).unwrap_or(0);
        width > MAX_FLOAT_WIDTH
            || width > FLOAT_PRECISION && tokens.skip_while(|&it| it != "to").take(4).any(|it| it == "bfloat")
    })
}

pub fn rewrite(text: &str) -> Option<String> {
    edit_module(text, |editor, function, conversion| {
        let (width, ty) = parse_conversion(conversion)?;
        let value = make_value(conversion.get_operand_type(0)?, conversion.get_operand(0));
        let is_signed = conversion.opcode == "sitofp";
        if rounds_twice(function, conversion) {
            let odd = build_round_to_odd(editor, &value, width, is_signed);
            let exact = build_conversion(editor, &odd, width, is_signed, ty.of("float"));
            editor.build_cast("fptrunc", &exact, ty);
        } else if width > get_max_width(ty)? {
            build_conversion(editor, &value, width, is_signed, ty);
        }
        editor.replace(conversion)
    })
}

/// Returns the source width and the destination type of an integer-to-float conversion.
fn parse_conversion<'a>(instruction: &Instruction<'a>) -> Option<(u32, Type<'a>)> {
    instruction.is_any(&["sitofp", "uitofp"]).then_some(())?;
    Some((parse_integer_width(instruction.get_operand_type(0)?.lane)?, Type::take(instruction.qualifier)?.0))
}

/// Returns the widest source for which ExpandIRInsts computes the exponent of `ty` without overflow.
fn get_max_width(ty: Type) -> Option<u32> {
    match ty.lane {
        "half" | "bfloat" | "float" => Some(MAX_FLOAT_WIDTH),
        "double" => Some(MAX_DOUBLE_WIDTH),
        _ => None,
    }
}

/// Whether `instruction` converts to `bfloat` an integer that `float` may not hold exactly.
pub fn rounds_twice(function: &Function, instruction: &Instruction) -> bool {
    parse_conversion(instruction).is_some_and(|(width, ty)| {
        let is_exact = compute_range(function, instruction.get_operand(0), width).is_some_and(|range| {
            (instruction.opcode == "sitofp" || range.min >= 0)
                && range.get_max_magnitude() <= 1 << FLOAT_PRECISION
        });
        ty.lane == "bfloat" && width > FLOAT_PRECISION && !is_exact
    })
}

/// Whether `instruction` is the carry test of an expansion by ExpandIRInsts whose exponent can overflow.
/// The test masks the bit that is three above the destination's significand.
pub fn is_overflowing_expansion(instruction: &Instruction) -> bool {
    let width = || parse_integer_width(instruction.get_operand_type(0)?.lane);
    let max_width = || match instruction.get_operand(1).parse::<u64>() {
        Ok(0x400_0000) => Some(MAX_FLOAT_WIDTH),
        Ok(0x80_0000_0000_0000) => Some(MAX_DOUBLE_WIDTH),
        _ => None,
    };
    instruction.opcode == "and"
        && instruction.block.starts_with("itofp-")
        && max_width().is_some_and(|max_width| width() > Some(max_width))
}

/// Keeps the leading 24 significant bits of `value`, and sets the last of them if any bit below was set.
/// The result is exact in `float` and is a tie in `bfloat` only if `value` is. Rounding to odd is symmetric,
/// so it applies to two's complement as it is.
fn build_round_to_odd<'a>(editor: &mut Editor, value: &Value<'a>, width: u32, is_signed: bool) -> Value<'a> {
    let mut magnitude = value.clone();
    if is_signed {
        let sign = editor.build_immediate("ashr", value, width - 1);
        magnitude = editor.build_binary("xor", value, &sign);
    }
    let non_zero = editor.build_immediate("or", &magnitude, 1);
    let leading_zeros = editor.build(value.ty, format!("call {} @llvm.ctlz({non_zero}, i1 true)", value.ty));
    let widest_mask = editor.build_immediate("lshr", &make_constant(value.ty, -1), FLOAT_PRECISION);
    let mask = editor.build_binary("lshr", &widest_mask, &leading_zeros);
    let low_bits = editor.build_binary("and", value, &mask);
    let carry = editor.build_binary("add", &low_bits, &mask);
    let sticky = editor.build_binary("or", value, &carry);
    let high_mask = editor.build_immediate("xor", &mask, -1);
    editor.build_binary("and", &sticky, &high_mask)
}

/// Converts `value` to `ty`. If the source is too wide, converts its low bits and selects infinity on overflow.
fn build_conversion<'a>(
    editor: &mut Editor,
    value: &Value,
    width: u32,
    is_signed: bool,
    ty: Type<'a>,
) -> Value<'a> {
    let Some(max_width) = get_max_width(ty).filter(|&max_width| width > max_width) else {
        return editor.build_cast(if is_signed { "sitofp" } else { "uitofp" }, value, ty);
    };
    let mut magnitude = value.clone();
    if is_signed {
        magnitude = editor.build(value.ty, format!("call {} @llvm.abs({value}, i1 false)", value.ty));
    }
    let narrow_type = format!("i{max_width}");
    let low_bits = editor.build_cast("trunc", &magnitude, value.ty.of(&narrow_type));
    let finite = editor.build_cast("uitofp", &low_bits, ty);
    let high_bits = editor.build_immediate("lshr", &magnitude, max_width);
    let zero = make_constant(value.ty, 0);
    let fits = editor.build_compare("icmp eq", &high_bits, &zero);
    let result = editor.build_select(&fits, &finite, &make_constant(ty, INFINITY));
    if !is_signed {
        return result;
    }
    let is_negative = editor.build_compare("icmp slt", value, &zero);
    let negated = editor.build(ty, format!("fneg {result}"));
    editor.build_select(&is_negative, &negated, &result)
}
