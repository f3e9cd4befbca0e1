//! Intrinsics that the translator rejects, or leaves as calls that cannot be legalized or selected.

use super::IntrinsicCall;
use super::builder::Builder;
use super::text::{Type, Value};

const CONSTRAINED: &str = "experimental.constrained.";

/// Whether `text` may have a call that [`rewrite_call`] replaces.
pub fn is_mentioned(text: &str) -> bool {
    [
        "@llvm.vector.",
        "@llvm.experimental.constrained.",
        "@llvm.get.active.lane.mask.",
        "load.format.v3",
        "tbuffer.load.v3",
    ]
    .iter()
    .any(|prefix| text.contains(prefix))
}

pub fn rewrite_call(builder: &mut Builder, call: &IntrinsicCall) -> Option<()> {
    let (first, ty) = (call.get_argument(0)?, call.get_result_type()?);
    let element_count = ty.lanes.unwrap_or(1);
    let parse_index = |index| call.get_argument(index)?.text.parse::<u32>().ok();
    let words: Vec<_> = call.name.split('.').collect();
    match words[..] {
        ["vector", "extract", ..] => {
            let start = parse_index(1)?;
            builder.build_shuffle(&first, "poison", (start..start + element_count).map(Some))
        }
        ["vector", "insert", ..] => build_insert(builder, &first, &call.get_argument(1)?, parse_index(2)?)?,
        ["vector", "reverse", ..] => {
            builder.build_shuffle(&first, "poison", (0..element_count).rev().map(Some))
        }
        ["vector", "splice", direction, ..] => {
            let offset = parse_index(2)?;
            let start = if direction == "left" { offset } else { element_count.checked_sub(offset)? };
            let mask = (start..start + element_count).map(Some);
            builder.build_shuffle(&first, &call.get_argument(1)?.text, mask)
        }
        ["vector", "interleave2", ..] => {
            let mask = (0..element_count).map(|index| Some(index / 2 + index % 2 * (element_count / 2)));
            builder.build_shuffle(&first, &call.get_argument(1)?.text, mask)
        }
        ["get", "active", "lane", "mask", ..] => build_lane_mask(builder, &first, &call.get_argument(1)?, ty),
        _ if first.ty.is_brain() || ty.is_brain() => return None,
        // The legalizer cannot split three 16-bit components. A fourth is read and ignored.
        ["amdgcn", .., "load", "format", "v3f16" | "v3i16"]
        | ["amdgcn", .., "tbuffer", "load", "v3f16" | "v3i16"] => {
            let (padded_type, arguments) = (Type { lanes: Some(4), ..ty }, call.arguments.join(", "));
            let name = call.name.rsplit_once('.')?.0;
            let padded = builder.build(padded_type, format!("call {padded_type} @llvm.{name}({arguments})"));
            builder.build_shuffle(&padded, "poison", (0..3).map(Some))
        }
        ["experimental", "constrained", opcode @ ("fpext" | "fptrunc"), ..] => {
            builder.build_cast(opcode, &first, ty)
        }
        ["experimental", "constrained", "fmuladd", ..] => {
            let (flags, arguments) = (call.flags, call.arguments.join(", "));
            builder.build(ty, format!("call {flags}{ty} @llvm.{CONSTRAINED}fma({arguments}) strictfp"))
        }
        _ => return None,
    };
    Some(())
}

fn build_insert<'a>(builder: &mut Builder, whole: &Value<'a>, part: &Value, start: u32) -> Option<Value<'a>> {
    let (element_count, inserted) = (whole.ty.lanes?, start..start + part.ty.lanes?);
    let mask = (0..element_count).map(|index| inserted.contains(&index).then(|| index - start));
    let widened = builder.build_shuffle(part, "poison", mask);
    let mask =
        (0..element_count).map(|index| index + if inserted.contains(&index) { element_count } else { 0 });
    Some(builder.build_shuffle(whole, &widened.text, mask.map(Some)))
}

/// Element `index` is `base + index < limit` without overflow, which is `index < usub.sat(limit, base)`.
fn build_lane_mask<'a>(builder: &mut Builder, base: &Value<'a>, limit: &Value, ty: Type<'a>) -> Value<'a> {
    let remaining = builder.build(base.ty, format!("call {} @llvm.usub.sat({limit}, {base})", base.ty));
    let mut mask = Value { ty, text: "poison".into() };
    for index in 0..ty.lanes.unwrap_or(1) {
        let is_active = builder.build_compare("icmp ugt", &remaining, &Value { ty, text: index.to_string() });
        mask = builder.build(ty, format!("insertelement {mask}, {is_active}, i32 {index}"));
    }
    mask
}
