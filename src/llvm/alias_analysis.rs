//! Keeps llc's alias analyses when it resumes from selected MIR.
//!
//! llc adds its address-space, type-based and scoped alias analyses among the IR passes, so a run that starts
//! after them has none. Without them the scheduler cannot reorder accesses, and an LDS read waits for every
//! LDS DMA. A run therefore starts at the first of these analyses, and SelectionDAG skips each function
//! because it is marked `selected`.
//!
//! MIR points to IR values and blocks, so the IR passes in that range must not delete any. The optional ones
//! are disabled by [`ARGUMENTS`]. [`make_inert`] takes away the work of the others.

use std::fmt::Write;

pub const ARGUMENTS: [&str; 13] = [
    "-start-before=amdgpu-aa",
    // Loop passes are disabled by their description, and function passes by their name.
    "-opt-disable=amdgpu-codegenprepare,Loop Invariant Code Motion,expand-memcmp,\
     amdgpu-late-codegenprepare,amdgpu-annotate-uniform",
    "-disable-verify",
    "-disable-lsr",
    "-disable-mergeicmps",
    "-disable-constant-hoisting",
    "-disable-partial-libcall-inlining",
    "-disable-cgp",
    "-amdgpu-scalar-ir-passes=0",
    "-amdgpu-kernarg-preload=0",
    "-amdgpu-ir-lower-kernel-arguments=0",
    "-amdgpu-load-store-vectorizer=0",
    "-structurizecfg-skip-uniform-regions",
];

/// Rewrites `ir`, as LLVM prints it, without changing what alias analysis concludes or how values are numbered.
///
/// - Every branch gets a constant condition, so FlattenCFG, StructurizeCFG and the annotation of divergent
///   control flow leave the blocks alone.
/// - The name of every phi moves to a copy of it, because LoopSimplify deletes redundant phis.
pub fn make_inert(ir: &str) -> String {
    let (mut output, mut copies, mut phi_count) = (String::with_capacity(ir.len()), String::new(), 0);
    for line in ir.lines() {
        if let Some(Phi { name, flags, ty, rest }) = Phi::parse(line) {
            phi_count += 1;
            let phi = format!("%eggsel.phi.{phi_count}");
            _ = writeln!(output, "  {phi} = phi {flags}{ty} [ {rest}");
            // BasicAA looks through a bitcast of a pointer. An aggregate has no bitcast.
            _ = match ty.starts_with("ptr") {
                true => writeln!(copies, "  {name} = bitcast {ty} {phi} to {ty}"),
                false => writeln!(copies, "  {name} = freeze {ty} {phi}"),
            };
            continue;
        }
        output.extend(copies.drain(..));
        _ = match line.strip_prefix("  br i1 ").and_then(|rest| split_unquoted(rest, ", label ")) {
            Some((_, targets)) => writeln!(output, "  br i1 true, label {targets}"),
            None => writeln!(output, "{line}"),
        };
    }
    output
}

struct Phi<'a> {
    name: &'a str,
    flags: &'a str,
    ty: &'a str,
    /// The text after the bracket that opens the first incoming value.
    rest: &'a str,
}

impl<'a> Phi<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, instruction) = split_unquoted(line.strip_prefix("  ")?, " = ")?;
        let (flags, typed) = super::rewrite::text::take_flags(instruction.strip_prefix("phi ")?);
        let (ty, rest) = split_unquoted(typed, " [ ")?;
        Some(Self { name, flags, ty, rest })
    }
}

/// Splits at the first `separator` that is not inside a quoted name.
fn split_unquoted<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let is_unquoted = |&index: &usize| text[..index].matches('"').count().is_multiple_of(2);
    let index = text.match_indices(separator).map(|(index, _)| index).find(is_unquoted)?;
    Some((&text[..index], &text[index + separator.len()..]))
}
