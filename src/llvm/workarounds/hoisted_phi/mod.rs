//! A phi input that StructurizeCFG hoists and then loses.
//!
//! The pass moves a zero-cost phi input out of an else block, stores it in the poison input of an earlier
//! phi, and reads that phi in its place. That is wrong if control can reach the else block through another
//! input of the earlier phi. The workaround runs the pass on the IR that llc gives it, checks every such
//! path, and passes the inputs of a miscompiled phi through a select, which has a cost and so is not hoisted.
//! The select's condition is a constant that only the selectors fold.

mod paths;

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use self::paths::find_lost_inputs;
use super::editor::{Editor, I32, edit_module, is_generated, make_constant, make_value};
use super::syntax::{Function, Instruction, parse_functions};
use super::{Compilation, Error};
use crate::llvm::Ir;
use crate::llvm::rewrite::text::Type;

/// The pass depends on the order of a block's predecessors, which is that of its use list.
const BEFORE_PASS: [&str; 2] = ["-stop-before=structurizecfg", "-preserve-ll-uselistorder"];

/// Opcodes that never have a latency of 0 in LLVM's cost model, unless their only user absorbs them.
const NEVER_HOISTED: [&str; 28] = [
    "phi",
    "load",
    "atomicrmw",
    "cmpxchg",
    "select",
    "icmp",
    "fcmp",
    "add",
    "sub",
    "mul",
    "udiv",
    "sdiv",
    "urem",
    "srem",
    "shl",
    "lshr",
    "ashr",
    "and",
    "or",
    "xor",
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "sitofp",
    "uitofp",
    "fptosi",
    "fptoui",
];

/// The labels of the blocks that have a miscompiled phi, by function name.
type FaultyBlocks = BTreeMap<String, BTreeSet<String>>;

pub fn apply(compilation: &Compilation) -> Result<Option<String>, Error> {
    if !compilation.lowered.iter().any(may_have_hoisted_input) {
        return Ok(None);
    }
    let faulty = find_faulty_blocks(compilation, compilation.text)?;
    let Some(first_function) = faulty.keys().next() else { return Ok(None) };
    let text = compilation.normalize()?;

    // Numbered blocks cannot be traced through llc's passes, so the search is repeated with names.
    let (named_text, _) = compilation.run_opt(&["-passes=instnamer"], text)?;
    let named_faulty = find_faulty_blocks(compilation, &named_text)?;
    let named_ir = Ir::new(&named_text);
    let named: HashMap<_, _> = parse_functions(&named_ir).into_iter().map(|it| (it.name, it)).collect();
    let is_faulty_phi = |function: &Function, instruction: &Instruction| {
        let index = function.instructions.element_offset(instruction)?;
        let block = named.get(function.name)?.instructions.get(index)?.block;
        (instruction.opcode == "phi" && named_faulty.get(function.name)?.contains(block)).then_some(())
    };
    // llc's passes also create phis: from returns, from stores and from the phis of inlined functions.
    let may_feed_phi = |function: &Function, _: &Instruction| {
        (faulty.contains_key(function.name) || function.definition.has("alwaysinline")).then_some(())
    };
    let protected = protect_operands(text, is_faulty_phi).or_else(|| protect_operands(text, may_feed_phi));
    protected.map(Some).ok_or_else(|| {
        Error::Miscompiled(format!("StructurizeCFG loses an input of a phi in function '{first_function}'"))
    })
}

/// Whether a phi of the structurized `function` has an input that the pass may have hoisted.
fn may_have_hoisted_input(function: &Function) -> bool {
    let terminators: HashMap<_, _> = function.instructions.iter().map(|it| (it.block, it)).collect();
    function.instructions.iter().any(|phi| {
        let incoming = phi.get_incoming();
        let mut inputs = incoming.iter().filter_map(|&(value, _)| function.get_definition(value));
        // The pass hoists into a block that dominates the phi, and no such block jumps directly to it.
        incoming.len() > 1
            && inputs.any(|input| {
                let jumps_to_phi = terminators[input.block].get_successors()[..] == [phi.block];
                !input.is_any(&NEVER_HOISTED) && !jumps_to_phi && is_at_block_end(function, input)
            })
    })
}

/// Whether only other hoisted instructions and the computation of the branch can follow `instruction`.
fn is_at_block_end(function: &Function, instruction: &Instruction) -> bool {
    let following =
        function.instructions.element_offset(instruction).map_or(&[][..], |it| &function.instructions[it..]);
    let mut in_block = following.iter().take_while(|next| next.block == instruction.block);
    in_block.all(|next| !next.is_any(&NEVER_HOISTED) && next.opcode != "store" || next.opcode == "xor")
}

fn find_faulty_blocks(compilation: &Compilation, text: &str) -> Result<FaultyBlocks, Error> {
    // opt, unlike llc, would skip an `optnone` function.
    let input = compilation.run_ir_passes(text, &BEFORE_PASS)?.replace(" optnone ", " ");
    let (after, before) =
        compilation.run_opt(&["-passes=function(instnamer),print,function(structurizecfg)"], &input)?;
    let [before, after] = [&before, &after].map(|text| Ir::new(text));
    let functions = parse_functions(&before).into_iter().zip(parse_functions(&after));
    let faulty = functions.map(|(before, after)| (before.name.to_owned(), find_lost_inputs(&before, &after)));
    Ok(faulty.filter(|(_, blocks)| !blocks.is_empty()).collect())
}

/// Protects the variable inputs of each phi, and the value of each `ret` and `store`, that `filter` accepts.
fn protect_operands(text: &str, filter: impl Fn(&Function, &Instruction) -> Option<()>) -> Option<String> {
    let needs_protection = |function: &Function, value: &str| {
        let is_protected = is_generated(value) && function.match_definition(value, &["select"]).is_some();
        value.starts_with('%') && !is_protected
    };
    let mut select_count = 0;
    edit_module(text, |editor, function, instruction| {
        instruction.is_any(&["phi", "ret", "store"]).then(|| filter(function, instruction))??;
        let first = instruction.operands.first()?;
        let ty = first.prefix;
        let mut protect = |editor: &mut Editor, value: &str, position: &Instruction| {
            select_count += 1;
            let protected = build_opaque_select(editor, ty, value, select_count);
            editor.insert_before(position);
            protected
        };
        let mut code = instruction.code.to_owned();
        let edges: BTreeSet<_> = instruction.get_incoming().into_iter().collect();
        for (value, block) in edges.into_iter().filter(|(value, _)| needs_protection(function, value)) {
            let terminator =
                function.find_terminator(block).filter(|terminator| terminator.result != value)?;
            let protected = protect(editor, value, terminator);
            code = code.replace(&format!("[ {value}, %{block} ]"), &format!("[ {protected}, %{block} ]"));
        }
        if needs_protection(function, first.value) {
            let protected = protect(editor, first.value, instruction);
            code = code.replacen(&format!("{ty} {}", first.value), &format!("{ty} {protected}"), 1);
        }
        (code != instruction.code).then(|| editor.replace_code(instruction, &code))
    })
}

/// Builds a select that equals `value`. `key` makes its condition distinct, so that the condition stays in
/// the block of the select, where the selectors fold it.
fn build_opaque_select(editor: &mut Editor, ty: &str, value: &str, key: u32) -> String {
    let constant = make_constant(I32, key);
    let copy = editor.build_call("", "expect", &[&constant, &constant]);
    let condition = editor.build_compare("icmp eq", &copy, &constant);
    let ty = Type { lanes: None, lane: ty };
    editor.build_select(&condition, &make_value(ty, value), &make_value(ty, "zeroinitializer")).text
}
