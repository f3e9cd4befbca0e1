//! Arithmetic on `bfloat`, which the translator rejects. As in SelectionDAG, it is done in `float`.

use std::borrow::Cow;

use super::builder::Builder;
use super::text::{Type, Value, items};
use super::tokens::{replace_tokens, split_tokens};
use super::{Instruction, IntrinsicCall};

const SIGN_MASK: u32 = 0x8000;
const MAGNITUDE_MASK: u32 = 0x7fff;

/// Intrinsics whose result is that of the same intrinsic on `float`, rounded if it is a `bfloat`.
const PROMOTED_INTRINSICS: &str = "sqrt floor ceil trunc rint nearbyint round roundeven canonicalize \
    arithmetic.fence sin cos sincos exp exp2 exp10 log log2 log10 pow powi ldexp frexp fma minnum maxnum \
    minimum maximum minimumnum maximumnum is.fpclass fptosi.sat fptoui.sat vector.reduce.fmin \
    vector.reduce.fmax vector.reduce.fminimum vector.reduce.fmaximum";

/// Instructions that move a value without interpreting its bits.
const MOVING_OPCODES: &str = "load store alloca getelementptr bitcast phi select freeze ret extractelement \
    insertelement shufflevector extractvalue insertvalue va_arg";

/// Overloaded intrinsics that move a value without interpreting its bits.
const MOVING_INTRINSICS: &str = "fake.use amdgcn.readfirstlane amdgcn.readlane amdgcn.writelane \
    amdgcn.update.dpp amdgcn.mov.dpp8 amdgcn.permlane16 amdgcn.permlanex16 amdgcn.permlane64 \
    amdgcn.set.inactive amdgcn.wqm amdgcn.softwqm amdgcn.wwm amdgcn.strict amdgcn.dead \
    amdgcn.ds.read.tr16.b64 amdgcn.global.load.tr.b128";

/// Families of intrinsics in which the name, and not the operand type, gives the number format.
const EXPLICIT_FORMAT_INTRINSICS: &str = "amdgcn.mfma amdgcn.smfmac amdgcn.wmma amdgcn.swmmac amdgcn.fdot2 \
    amdgcn.fdot2c amdgcn.cvt";

pub fn is_mentioned(line: &str) -> bool {
    line.contains("bfloat") && split_tokens(line).any(|token| token == "bfloat")
}

/// Whether `instruction` translates to the right MIR with `half` in place of `bfloat`.
pub(super) fn is_independent_of_format(instruction: &Instruction) -> bool {
    let Some(call) = instruction.parse_intrinsic_call() else {
        return instruction.opcode == "call"
            || instruction.opcode.starts_with("#dbg_")
            || MOVING_OPCODES.split(' ').any(|opcode| opcode == instruction.opcode)
            || instruction.opcode == "atomicrmw"
                && split_tokens(instruction.operands).any(|it| it == "xchg");
    };
    let is_buffer_access = [".buffer.load.", ".buffer.store."].iter().any(|part| call.name.contains(part));
    is_buffer_access && !call.name.contains(".format.")
        || MOVING_INTRINSICS.split(' ').any(|name| call.is_operation(name))
        || EXPLICIT_FORMAT_INTRINSICS.split(' ').any(|name| call.is_operation(name))
}

/// Returns `text` with `half` in place of `bfloat`. Constants keep their bits.
pub fn rename_to_half(text: &str) -> Cow<'_, str> {
    if !text.contains("bfloat") && !text.contains("0xR") {
        return text.into();
    }
    let rename = |token: &str| match token {
        "bfloat" => Some("half".to_owned()),
        _ => token.strip_prefix("0xR").filter(|_| !token.ends_with(':')).map(|bits| format!("0xH{bits}")),
    };
    replace_tokens(text, rename).into()
}

pub(super) fn rewrite_operator<'a>(
    builder: &mut Builder,
    instruction: &Instruction<'a>,
) -> Option<Value<'a>> {
    let &Instruction { opcode, flags, operands, .. } = instruction;
    match opcode {
        "fpext" | "fptrunc" | "fptosi" | "fptoui" | "sitofp" | "uitofp" => {
            let (source, destination) = operands.rsplit_once(" to ")?;
            let source = Value::parse(source.trim_start_matches("nneg "))?;
            build_conversion(builder, opcode, &source, Type::take(destination)?.0)
        }
        "fneg" => {
            let value = Value::parse(operands).filter(|value| value.ty.is_brain())?;
            let bits = build_masked_bits(builder, "xor", &value, SIGN_MASK);
            Some(builder.build_cast("bitcast", &bits, value.ty))
        }
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
            let [left, right] = parse_operand_pair(operands)?;
            Some(build_arithmetic(builder, opcode, flags, &left, &right))
        }
        "fcmp" => {
            let (predicate, operands) = operands.split_once(' ')?;
            let [left, right] = parse_operand_pair(operands)?.map(|value| build_extension(builder, &value));
            Some(builder.build_compare(&format!("fcmp {flags}{predicate}"), &left, &right))
        }
        _ => None,
    }
}

pub(super) fn rewrite_call(builder: &mut Builder, call: &IntrinsicCall) -> Option<()> {
    let first = call.get_argument(0).filter(|value| value.ty.is_brain())?;
    if call.is_operation("fabs") || call.is_operation("copysign") {
        let mut bits = build_masked_bits(builder, "and", &first, MAGNITUDE_MASK);
        if let Some(sign_source) = call.get_argument(1) {
            let sign = build_masked_bits(builder, "and", &sign_source, SIGN_MASK);
            bits = builder.build_binary("or", &bits, &sign);
        }
        builder.build_cast("bitcast", &bits, first.ty);
    } else if call.is_operation("fmuladd") {
        let product = build_arithmetic(builder, "fmul", call.flags, &first, &call.get_argument(1)?);
        build_arithmetic(builder, "fadd", call.flags, &product, &call.get_argument(2)?);
    } else if call.is_operation("experimental.constrained.fpext") {
        build_conversion(builder, "fpext", &first, call.get_result_type()?)?;
    } else {
        let operation = PROMOTED_INTRINSICS.split(' ').find(|name| call.is_operation(name))?;
        build_promoted_call(builder, operation, call)?;
    }
    Some(())
}

fn build_promoted_call(builder: &mut Builder, operation: &str, call: &IntrinsicCall) -> Option<()> {
    let mut arguments = Vec::new();
    for index in 0..call.arguments.len() {
        let value = call.get_argument(index)?;
        arguments
            .push(if value.ty.is_brain() { build_extension(builder, &value) } else { value }.to_string());
    }
    let wide_type = call.result_type.replace("bfloat", "float");
    let code = format!("call {}{wide_type} @llvm.{operation}({})", call.flags, arguments.join(", "));
    let Some(fields) = call.result_type.strip_prefix("{ ").and_then(|rest| rest.strip_suffix(" }")) else {
        let result = builder.build(Type::take(&wide_type)?.0, code);
        if call.get_result_type()?.is_brain() {
            build_rounding(builder, &result);
        }
        return Some(());
    };
    let wide = builder.build(Type { lanes: None, lane: &wide_type }, code);
    let mut result = Value { ty: Type { lanes: None, lane: call.result_type }, text: "poison".into() };
    for (index, field) in items(fields).into_iter().enumerate() {
        let (ty, code) = (Type::take(field)?.0, format!("extractvalue {wide}, {index}"));
        let mut value = builder.build(if ty.is_brain() { ty.of("float") } else { ty }, code);
        if ty.is_brain() {
            value = build_rounding(builder, &value);
        }
        result = builder.build(result.ty, format!("insertvalue {result}, {value}, {index}"));
    }
    Some(())
}

fn parse_operand_pair(operands: &str) -> Option<[Value<'_>; 2]> {
    let [left, right] = items(operands)[..] else { return None };
    let left = Value::parse(left).filter(|left| left.ty.is_brain())?;
    let right = Value { ty: left.ty, text: right.to_owned() };
    Some([left, right])
}

/// `float` has more than twice the precision of `bfloat`, so rounding twice equals rounding once.
fn build_arithmetic<'a>(
    builder: &mut Builder,
    opcode: &str,
    flags: &str,
    left: &Value<'a>,
    right: &Value<'a>,
) -> Value<'a> {
    let [left, right] = [left, right].map(|value| build_extension(builder, value));
    let wide = builder.build(left.ty, format!("{opcode} {flags}{left}, {}", right.text));
    build_rounding(builder, &wide)
}

pub fn build_conversion<'a>(
    builder: &mut Builder,
    opcode: &str,
    source: &Value<'a>,
    destination: Type<'a>,
) -> Option<Value<'a>> {
    Some(match (source.ty.lane, destination.lane) {
        ("bfloat", "float") => build_extension(builder, source),
        ("bfloat", _) => {
            let wide = build_extension(builder, source);
            builder.build_cast(opcode, &wide, destination)
        }
        ("float", "bfloat") => build_rounding(builder, source),
        ("double", "bfloat") => {
            let narrow = build_round_to_odd(builder, source);
            build_rounding(builder, &narrow)
        }
        // The IR workarounds have already replaced the conversions that `float` would round.
        (_, "bfloat") if opcode != "fptrunc" => {
            let wide = builder.build_cast(opcode, source, destination.of("float"));
            build_rounding(builder, &wide)
        }
        _ => return None,
    })
}

fn build_masked_bits<'a>(builder: &mut Builder, opcode: &str, value: &Value<'a>, mask: u32) -> Value<'a> {
    let bits = builder.build_cast("bitcast", value, value.ty.plain());
    builder.build_with_constant(opcode, &bits, mask)
}

/// A `bfloat` is the high half of the `float` with the same value.
pub fn build_extension<'a>(builder: &mut Builder, value: &Value<'a>) -> Value<'a> {
    let bits = builder.build_cast("bitcast", value, value.ty.plain());
    let low = builder.build_cast("zext", &bits, value.ty.of("i32"));
    let high = builder.build_with_constant("shl", &low, 16);
    builder.build_cast("bitcast", &high, value.ty.of("float"))
}

/// Returns the high half of the 32-bit integer `bits` as a `bfloat`.
pub fn build_high_half<'a>(builder: &mut Builder, bits: &Value<'a>) -> Value<'a> {
    let shifted = builder.build_with_constant("lshr", bits, 16);
    let half = builder.build_cast("trunc", &shifted, bits.ty.of("i16"));
    builder.build_cast("bitcast", &half, bits.ty.of("bfloat"))
}

/// Rounds the `float` `value` to nearest even. A NaN is quieted instead, because the increment could carry.
fn build_rounding<'a>(builder: &mut Builder, value: &Value<'a>) -> Value<'a> {
    let bits = builder.build_cast("bitcast", value, value.ty.of("i32"));
    let high = builder.build_with_constant("lshr", &bits, 16);
    let parity = builder.build_with_constant("and", &high, 1);
    let biased = builder.build_binary("add", &parity, &bits);
    let rounded = builder.build_with_constant("add", &biased, 0x7fff);
    let quiet = builder.build_with_constant("or", &bits, 0x40_0000);
    let is_nan = builder.build_compare("fcmp uno", value, value);
    let result = builder.build_select(&is_nan, &quiet, &rounded);
    build_high_half(builder, &result)
}

/// Narrows the `double` `value` to `float`, choosing the odd neighbor if that is inexact, so that a second
/// rounding sees no false tie.
fn build_round_to_odd<'a>(builder: &mut Builder, value: &Value<'a>) -> Value<'a> {
    let nearest = builder.build_cast("fptrunc", value, value.ty.of("float"));
    let extended = builder.build_cast("fpext", &nearest, value.ty);
    let [magnitude, nearest_magnitude] =
        [value, &extended].map(|it| builder.build(it.ty, format!("call {} @llvm.fabs({it})", it.ty)));
    let bits = builder.build_cast("bitcast", &nearest, value.ty.of("i32"));
    let [is_rounded_up, is_inexact] = ["fcmp ogt", "fcmp one"].map(|comparison| {
        let condition = builder.build_compare(comparison, &nearest_magnitude, &magnitude);
        builder.build_cast("zext", &condition, bits.ty)
    });
    let truncated = builder.build_binary("sub", &bits, &is_rounded_up);
    let odd = builder.build_binary("or", &truncated, &is_inexact);
    builder.build_cast("bitcast", &odd, nearest.ty)
}
