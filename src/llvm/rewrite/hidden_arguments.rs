//! Preloaded hidden kernel arguments, which the translator rejects.
//!
//! llc's preloading pass turns loads of implicit arguments into parameters. Here they become loads again,
//! which `preload` replaces by the SGPRs that SelectionDAG has assigned.

use std::borrow::Cow;

use super::Signature;
use super::builder::Builder;
use super::text::Type;
use super::tokens::replace_tokens;

pub const ATTRIBUTE: &str = "\"amdgpu-hidden-argument\"";
const POINTER: Type = Type { lanes: None, lane: "ptr addrspace(4)" };

/// Rewrites the definition that `lines` span. Its hidden parameters are the first implicit arguments, in order.
pub(super) fn replace_with_loads(lines: &mut [Cow<str>], builder: &mut Builder) -> Option<()> {
    let [head, body @ ..] = lines else { return None };
    let signature = Signature::parse(head)?;
    let first_index = signature.parameters.iter().position(|parameter| parameter.contains(ATTRIBUTE))?;
    let (explicit, hidden) = signature.parameters.split_at(first_index);
    builder.clear();
    let base = builder.build(POINTER, format!("call {POINTER} @llvm.amdgcn.implicitarg.ptr()"));
    let (mut offset, mut loads) = (0_u32, String::new());
    for parameter in hidden {
        let value = super::parse_argument(parameter)?;
        let address = builder.build(POINTER, format!("getelementptr inbounds i8, {base}, i64 {offset}"));
        let alignment = 1 << (offset | 8).trailing_zeros();
        loads += &format!("\n  {} = load {}, {address}, align {alignment}", value.text, value.ty);
        offset += value.ty.lane.strip_prefix('i')?.parse::<u32>().ok()? / 8;
    }
    let first = body.iter_mut().find(|line| line.starts_with("  "))?;
    *first = format!("{}{loads}\n{first}", builder.take_lines()).into();
    let explicit: Vec<_> = explicit.iter().map(|&parameter| parameter.to_owned()).collect();
    *head = signature.print_with(signature.result_type, &explicit).into();
    Some(())
}

/// Returns the memory operand `text` without the address of such a load, which the original IR lacks.
pub fn remove_address(text: &str) -> String {
    let is_new =
        |token: &str| token.strip_prefix("%ir.").is_some_and(|it| it.starts_with(Builder::NAME_PREFIX));
    replace_tokens(text, |token| is_new(token).then(|| "unknown-address".to_owned()))
}
