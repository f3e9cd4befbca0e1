//! Division and remainder that LLVM narrows incorrectly.
//!
//! AMDGPUCodeGenPrepare and SelectionDAG narrow an operation according to the known bits of its operands,
//! which depend on llc's earlier passes. So the workaround first looks for a faulty expansion in llc's
//! output. If there is one, it runs llc's IR passes on a copy of the module in which a marker follows each
//! division, reads the width that LLVM chose from the marker's operands, and expands the faulty divisions.

mod expand;
pub(super) mod recognize;

use hashbrown::{HashMap, HashSet};

use self::recognize::{Narrowing, Operation, SelectorExpansions};
use super::editor::{edit_module, make_value};
use super::syntax::{Function, Instruction, parse_functions, parse_integer_width, split_words};
use super::{Compilation, Error};
use crate::llvm::Ir;

/// The first pass after AMDGPUCodeGenPrepare that the pipeline has at every optimization level.
const AFTER_NARROWING: &str = "-stop-before=unreachableblockelim";

/// A call with the arguments `(line, result, dividend, divisor)` follows the division in `line`. Unlike
/// `llvm.fake.use`, an ordinary call survives inlining.
const MARKER: &str = "@eggsel.division.marker";
const MARKER_ATTRIBUTES: &str = "nounwind willreturn memory(inaccessiblemem: readwrite)";

/// A division, by its line in the module and the index of a vector element.
type ElementKey = (usize, u32);

/// Whether `text`, in any layout, may have a division or a remainder.
pub fn may_apply(text: &str) -> bool {
    Operation::OPCODES.iter().any(|opcode| text.contains(opcode))
}

pub fn apply(compilation: &Compilation) -> Result<Option<String>, Error> {
    if !may_apply(compilation.text) {
        return Ok(None);
    }
    let has_wide_sdiv = compilation.text.match_indices("sdiv").any(|(start, _)| {
        split_words(&compilation.text[start..]).take(5).find_map(parse_integer_width) > Some(32)
    });
    let is_suspect = |function: &&Function| {
        recognize::has_faulty_expansion(function, compilation.mir)
            || has_wide_sdiv
                && function.instructions.iter().any(|it| recognize::may_lose_bit_32(function, it))
    };
    let suspects: HashMap<_, _> = (compilation.lowered.iter().filter(is_suspect))
        .map(|function| (function.name, SelectorExpansions::find(function, compilation.mir)))
        .collect();
    if suspects.is_empty() {
        return Ok(None);
    }
    let text = compilation.normalize()?;
    let Some(marked) = insert_markers(text) else { return Ok(None) };
    let widths = find_faulty_divisions(&compilation.run_ir_passes(&marked, &[AFTER_NARROWING])?, &suspects);
    Ok(edit_module(text, |editor, _, division| {
        let operation = Operation::parse(division)?;
        let ty = division.get_operand_type(0)?;
        let get_fault = |element| widths.get(&(division.line, element)).copied();
        (0..ty.lanes.unwrap_or(1)).find_map(get_fault)?;
        let operands = [0, 1].map(|index| make_value(ty, division.get_operand(index)));
        expand::build_division(editor, operation, &operands, get_fault);
        editor.replace(division)
    }))
}

fn insert_markers(text: &str) -> Option<String> {
    let marked = edit_module(text, |editor, function, division| {
        Operation::parse(division)?;
        let (ty, line) = (division.get_operand_type(0)?, division.line);
        let [result, a, b] = [division.result, division.get_operand(0), division.get_operand(1)];
        let arguments = format!("i64 {line}, {ty} {result}, {ty} {a}, {ty} {b}");
        editor.build_void(format!("call void {MARKER}({arguments}) {MARKER_ATTRIBUTES}"));
        editor.insert_before(function.instructions.get(function.instructions.element_offset(division)? + 1)?);
        Some(())
    })?;
    Some(format!("{marked}declare void {MARKER}()\n"))
}

/// Returns each division that is miscompiled in one of the `suspects`, with the number of significant bits
/// of its operands if that is known. Inlining can make several instances of one division.
fn find_faulty_divisions(
    marked: &str,
    suspects: &HashMap<&str, SelectorExpansions>,
) -> HashMap<ElementKey, Option<u32>> {
    let mut widths = HashMap::new();
    let mut faulty = HashSet::new();
    let ir = Ir::new(marked);
    for function in &parse_functions(&ir) {
        let selector = suspects.get(function.name);
        for marker in function.instructions.iter().filter(|it| it.opcode == MARKER) {
            let (Ok(line), Some(ty)) = (marker.get_operand(0).parse(), marker.get_operand_type(1)) else {
                continue;
            };
            for element in 0..ty.lanes.unwrap_or(1) {
                let selector = selector.copied();
                let narrowing = classify_marker(function, marker, element, selector.unwrap_or_default());
                let width = widths.entry((line, element)).or_insert(narrowing.bits);
                *width = width.zip(narrowing.bits).map(|(a, b)| a.max(b));
                faulty.extend((narrowing.is_faulty && selector.is_some()).then_some((line, element)));
            }
        }
    }
    widths.retain(|key, _| faulty.contains(key));
    widths
}

fn classify_marker(
    function: &Function,
    marker: &Instruction,
    element: u32,
    selector: SelectorExpansions,
) -> Narrowing {
    let mut result = marker.get_operand(1);
    while let Some(insert) = function.match_definition(result, &["insertelement"]) {
        result = insert.get_operand(usize::from(insert.get_operand(2) == element.to_string()));
    }
    let operands = [2, 3].map(|index| marker.get_operand(index));
    // Partial redundancy elimination can move a division into the predecessors of its block.
    match function.get_definition(result).map(Instruction::get_incoming).filter(|it| it.len() > 1) {
        Some(incoming) => {
            let is_faulty =
                |&(value, _): &_| recognize::classify(function, value, operands, selector).is_faulty;
            Narrowing { bits: None, is_faulty: incoming.iter().any(is_faulty) }
        }
        None => recognize::classify(function, result, operands, selector),
    }
}
