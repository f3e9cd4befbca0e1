//! `llvm.pow` and `llvm.powi` of a negative base.
//!
//! Both selectors compute `exp2(y * log2(x))`, which is NaN for a negative `x`. The workaround raises `|x|`
//! and then restores the sign. llc folds the tests of a constant exponent.

use super::editor::{Editor, edit_module, is_generated, make_constant, make_value};
use super::fract::NEGATIVE_INFINITY;
use super::range::is_non_negative;
use super::syntax::{Function, Instruction};
use crate::llvm::rewrite::text::Value;

const NAN: &str = "0x7FF8000000000000";

/// Whether `text`, in any layout, may have an operation that [`rewrite`] replaces.
pub fn may_apply(text: &str) -> bool {
    text.contains("llvm.pow")
}

pub fn rewrite(text: &str) -> Option<String> {
    edit_module(text, |editor, function, call| {
        is_affected(function, call).then_some(())?;
        let base = make_value(call.get_operand_type(0)?, call.get_operand(0));
        let exponent = make_value(call.get_operand_type(1)?, call.get_operand(1));
        if call.is_any(&["@llvm.pow"]) {
            build_pow(editor, call, &base, &exponent);
        } else if let Ok(exponent) = exponent.text.parse() {
            build_multiplications(editor, call.flags, base, exponent);
        } else {
            build_powi(editor, call.flags, &base, &exponent);
        }
        editor.replace(call)
    })
}

pub fn is_affected(function: &Function, call: &Instruction) -> bool {
    call.is_any(&["@llvm.pow", "@llvm.powi"])
        && !is_generated(call.result)
        && !is_non_negative(function, call.get_operand(0))
}

fn build_pow(editor: &mut Editor, call: &Instruction, base: &Value, exponent: &Value) {
    let ty = base.ty;
    if ty.lane == "bfloat" {
        let [base, exponent] =
            [base, exponent].map(|value| editor.build_cast("fpext", value, ty.of("float")));
        let power = build_legal_pow(editor, call, &base, &exponent);
        editor.build_cast("fptrunc", &power, ty);
    } else {
        build_legal_pow(editor, call, base, exponent);
    }
}

fn build_legal_pow<'a>(
    editor: &mut Editor,
    call: &Instruction,
    base: &Value<'a>,
    exponent: &Value<'a>,
) -> Value<'a> {
    let ty = base.ty;
    let truncated = editor.build_call("", "trunc", &[exponent]);
    let is_integer = editor.build_compare("fcmp oeq", &truncated, exponent);
    let half = editor.build_immediate("fmul", exponent, "0.5");
    let truncated_half = editor.build_call("", "trunc", &[&half]);
    let has_fraction = editor.build_compare("fcmp one", &truncated_half, &half);
    let is_odd = editor.build_binary("and", &is_integer, &has_fraction);

    // A finite negative base to a fractional power is NaN, so that base becomes NaN.
    let mut magnitude = editor.build_call("", "fabs", &[base]);
    if !call.has_flag("nnan") {
        let is_non_negative = editor.build_compare("fcmp uge", base, &make_constant(ty, "0.0"));
        let mut is_defined = editor.build_binary("or", &is_integer, &is_non_negative);
        if !call.has_flag("ninf") {
            let test = format!("call {} @llvm.is.fpclass({base}, i32 {NEGATIVE_INFINITY})", is_defined.ty);
            let is_infinite = editor.build(is_defined.ty, test);
            is_defined = editor.build_binary("or", &is_defined, &is_infinite);
        }
        magnitude = editor.build_select(&is_defined, &magnitude, &make_constant(ty, NAN));
    }
    let power = editor.build_call(call.flags, "pow", &[&magnitude, exponent]);
    build_sign(editor, &is_odd, &power, base)
}

fn build_powi(editor: &mut Editor, flags: &str, base: &Value, exponent: &Value) {
    let magnitude = editor.build_call("", "fabs", &[base]);
    let power = editor.build_call(flags, "powi", &[&magnitude, exponent]);
    let is_odd = editor.build_cast("trunc", exponent, exponent.ty.of("i1"));
    build_sign(editor, &is_odd, &power, base);
}

fn build_sign<'a>(editor: &mut Editor, is_odd: &Value, power: &Value<'a>, base: &Value<'a>) -> Value<'a> {
    let signed = editor.build_call("", "copysign", &[power, base]);
    editor.build_select(is_odd, &signed, power)
}

/// Expands a constant exponent by repeated squaring, as SelectionDAG does and GlobalISel's legalizer does not.
fn build_multiplications(editor: &mut Editor, flags: &str, base: Value, exponent: i64) {
    let one = make_constant(base.ty, "1.0");
    let multiply = format!("fmul {flags}");
    let (mut square, mut product, mut remaining) = (base, None, exponent.unsigned_abs());
    while remaining > 0 {
        if remaining % 2 == 1 {
            product = Some(product.map_or(square.clone(), |it| editor.build_binary(&multiply, &it, &square)));
        }
        remaining /= 2;
        if remaining > 0 {
            square = editor.build_binary(&multiply, &square, &square);
        }
    }
    let product = product.unwrap_or(one.clone());
    match exponent {
        ..0 => editor.build_binary(&format!("fdiv {flags}"), &one, &product),
        _ => editor.build_cast("bitcast", &product, one.ty),
    };
}
