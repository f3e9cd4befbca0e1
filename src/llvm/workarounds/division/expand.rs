//! Correct expansions of division and remainder, by the number of significant bits of the operands.
//!
//! The error bounds assume that `v_rcp_f32` is exact for a power of two and otherwise within 1 ulp.

use std::cmp::Ordering;

use super::super::editor::{Editor, FLOAT, I32, I64, make_constant, make_value};
use super::super::syntax::parse_integer_width;
use super::recognize::{BARRIER, Operation};
use crate::llvm::rewrite::text::{Type, Value};

/// Builds `operation` on scalar or vector `operands`. For the index of an element, `get_fault` returns
/// `None` if LLVM compiles that element correctly, and otherwise its number of significant bits if known.
pub fn build_division(
    editor: &mut Editor,
    operation: Operation,
    operands: &[Value; 2],
    get_fault: impl Fn(u32) -> Option<Option<u32>>,
) {
    let ty = operands[0].ty;
    let Some(element_count) = ty.lanes else {
        build_scalar(editor, operation, operands, get_fault(0).flatten());
        return;
    };
    let mut vector = make_value(ty, "poison");
    for index in 0..element_count {
        let extract = |operand| {
            editor.build(Type { lanes: None, ..ty }, format!("extractelement {operand}, i32 {index}"))
        };
        let elements = operands.each_ref().map(extract);
        let result = match get_fault(index) {
            Some(bits) => build_scalar(editor, operation, &elements, bits),
            None => editor.build_binary(operation.get_opcode(), &elements[0], &elements[1]),
        };
        vector = editor.build(ty, format!("insertelement {vector}, {result}, i32 {index}"));
    }
}

fn build_scalar<'a>(
    editor: &mut Editor,
    operation: Operation,
    operands: &[Value<'a>; 2],
    bits: Option<u32>,
) -> Value<'a> {
    let ty = operands[0].ty;
    let Operation { is_signed, is_remainder } = operation;
    let bits = bits.or(parse_integer_width(ty.lane)).unwrap_or(64);
    let mut resize = |ty| operands.each_ref().map(|operand| build_resize(editor, operand, ty, is_signed));
    let operands = resize(if bits <= 32 { I32 } else { I64 });
    let result = match bits - u32::from(is_signed) {
        ..=21 if !is_remainder => build_biased_quotient(editor, is_signed, &operands),
        ..=24 => build_corrected_estimate(editor, operation, &operands),
        ..=31 if is_signed && !is_remainder && parse_integer_width(ty.lane) > Some(32) => {
            build_33_bit_quotient(editor, &operands)
        }
        _ => {
            let divisor = build_barrier(editor, &operands[1]);
            editor.build_binary(operation.get_opcode(), &operands[0], &divisor)
        }
    };
    build_resize(editor, &result, ty, is_signed)
}

fn build_resize<'a>(editor: &mut Editor, value: &Value, ty: Type<'a>, is_signed: bool) -> Value<'a> {
    let opcode = match parse_integer_width(ty.lane).cmp(&parse_integer_width(value.ty.lane)) {
        Ordering::Less => "trunc",
        Ordering::Equal => "bitcast",
        Ordering::Greater if is_signed => "sext",
        Ordering::Greater => "zext",
    };
    editor.build_cast(opcode, value, ty)
}

fn build_floats(editor: &mut Editor, is_signed: bool, operands: &[Value; 2]) -> [Value<'static>; 2] {
    operands
        .each_ref()
        .map(|operand| editor.build_cast(if is_signed { "sitofp" } else { "uitofp" }, operand, FLOAT))
}

/// Truncates `(a + 2 ulp) * rcp(b)`, for |a| <= 2^21.
///
/// The bias is more than 2^-23 of `a`, so it outweighs the error of the reciprocal and the product is at
/// least |a / b|. The bias and both errors total at most 3.5 * 2^-23 * |a| < 1, so the product is below
/// (|a| + 1) / |b|.
fn build_biased_quotient(editor: &mut Editor, is_signed: bool, operands: &[Value; 2]) -> Value<'static> {
    let [dividend, divisor] = build_floats(editor, is_signed, operands);
    let reciprocal = editor.build_call("", "amdgcn.rcp", &[&divisor]);
    let bits = editor.build_cast("bitcast", &dividend, I32);
    let biased_bits = editor.build_immediate("add", &bits, 2);
    let biased = editor.build_cast("bitcast", &biased_bits, FLOAT);
    let product = editor.build_binary("fmul", &biased, &reciprocal);
    editor.build_cast("fptosi", &product, I32)
}

/// Truncates `|a| * rcp(|b|) + 0.5` and corrects the result downwards, for magnitudes up to 2^24.
///
/// The product is within 0.5 of |a / b|, so the estimate is the quotient or one more. The remainder of the
/// estimate is an integer of at most |b|, which `fma` computes exactly, and is negative in the second case.
fn build_corrected_estimate(
    editor: &mut Editor,
    operation: Operation,
    operands: &[Value<'static>; 2],
) -> Value<'static> {
    let mut floats = build_floats(editor, operation.is_signed, operands);
    if operation.is_signed {
        floats = floats.map(|float| editor.build_call("", "fabs", &[&float]));
    }
    let [dividend, divisor] = &floats;
    let reciprocal = editor.build_call("", "amdgcn.rcp", &[divisor]);
    let product = editor.build_call("", "fma", &[dividend, &reciprocal, &make_constant(FLOAT, "0.5")]);
    let estimate = editor.build_call("", "trunc", &[&product]);
    let negated = editor.build(FLOAT, format!("fneg {estimate}"));
    let remainder = editor.build_call("", "fma", &[&negated, divisor, dividend]);

    let magnitude = if operation.is_remainder {
        let corrected = editor.build_binary("fadd", &remainder, divisor);
        let [remainder, corrected] =
            [remainder, corrected].map(|float| editor.build_cast("fptosi", &float, I32));
        editor.build_call("", "umin", &[&remainder, &corrected])
    } else {
        let quotient = editor.build_cast("fptosi", &estimate, I32);
        let bits = editor.build_cast("bitcast", &remainder, I32);
        let correction = editor.build_immediate("ashr", &bits, 31);
        editor.build_binary("add", &quotient, &correction)
    };
    match operation {
        Operation { is_signed: false, .. } => magnitude,
        Operation { is_remainder: true, .. } => build_signed(editor, &magnitude, &operands[0]),
        Operation { .. } => {
            let sign = editor.build_binary("xor", &operands[0], &operands[1]);
            build_signed(editor, &magnitude, &sign)
        }
    }
}

/// Divides the magnitudes of two `i32` operands, and applies the sign in 64 bits.
fn build_33_bit_quotient(editor: &mut Editor, operands: &[Value<'static>; 2]) -> Value<'static> {
    let [dividend, divisor] = operands
        .each_ref()
        .map(|operand| editor.build(I32, format!("call i32 @llvm.abs({operand}, i1 false)")));
    let quotient = editor.build_binary("udiv", &dividend, &divisor);
    let magnitude = editor.build_cast("zext", &quotient, I64);
    let sign = editor.build_binary("xor", &operands[0], &operands[1]);
    build_signed(editor, &magnitude, &sign)
}

/// Negates `magnitude` if the `i32` value `sign` is negative.
fn build_signed<'a>(editor: &mut Editor, magnitude: &Value<'a>, sign: &Value) -> Value<'a> {
    let mask = editor.build_immediate("ashr", sign, 31);
    let mask = build_resize(editor, &mask, magnitude.ty, true);
    let inverted = editor.build_binary("xor", magnitude, &mask);
    editor.build_binary("sub", &inverted, &mask)
}

/// Passes the most significant dword of `value` through `|0 - 0| + dword`, which no pass folds.
fn build_barrier<'a>(editor: &mut Editor, value: &Value<'a>) -> Value<'a> {
    if value.ty == I32 {
        return editor.build(I32, format!("call i32 {BARRIER}(i32 0, i32 0, {value})"));
    }
    let dwords = editor.build_cast("bitcast", value, Type { lanes: Some(2), ..I32 });
    let high = editor.build(I32, format!("extractelement {dwords}, i32 1"));
    let opaque = build_barrier(editor, &high);
    let dwords = editor.build(dwords.ty, format!("insertelement {dwords}, {opaque}, i32 1"));
    editor.build_cast("bitcast", &dwords, value.ty)
}
