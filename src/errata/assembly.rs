//! Finds the functions in llc's assembly, and applies the patches of their targets line by line.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{delay_alu, dot2, shift64, store_hazard, vopd};
use crate::measure::function_name;
use crate::target::Target;

/// One instruction of the assembly.
pub struct Statement<'a> {
    /// The index of its line in the function.
    pub line_index: usize,
    /// The instruction without its indentation and its comment.
    pub text: &'a str,
    pub mnemonic: &'a str,
    /// The text between the commas. The last operand includes the modifiers.
    pub operands: Vec<&'a str>,
    pub is_inline_assembly: bool,
}

impl<'a> Statement<'a> {
    pub fn parse(line_index: usize, text: &'a str) -> Self {
        let (mnemonic, operands) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let operands = operands.split(',').map(str::trim).filter(|operand| !operand.is_empty()).collect();
        Self { line_index, text, mnemonic, operands, is_inline_assembly: false }
    }
}

/// The file (`v` or `a`) and the numbers of a vector register such as `v3`, `v3.l` or `a[4:7]`.
pub fn parse_vector_register(operand: &str) -> Option<(char, RangeInclusive<u32>)> {
    let name = operand.split([' ', '.']).next()?;
    let file = name.chars().next().filter(|file| matches!(file, 'v' | 'a'))?;
    let numbers = name[1..].trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some((file, first.parse().ok()?..=last.parse().ok()?))
}

/// The replacement text of lines, by their index in the function.
pub type Edits = BTreeMap<usize, String>;

/// Returns `assembly` with the errata of each function's target removed, or `None` if it has none.
///
/// `get_target` takes the name of a function. It returns `None` for a function that is to stay as it is.
pub fn patch_assembly<'t>(assembly: &str, get_target: impl Fn(&str) -> Option<&'t Target>) -> Option<String> {
    let mut lines: Vec<_> = assembly.split('\n').collect();
    let mut edits = Edits::new();
    let mut function_start = None;
    for (index, line) in lines.iter().enumerate() {
        if let Some(symbol) = line.strip_prefix("\t.type\t").and_then(|rest| rest.split_once(",@function")) {
            // A symbol that inline assembly declares does not start a function.
            let target = get_target(&function_name(symbol.0));
            function_start = target.map(|target| (index, target)).or(function_start);
        } else if line.starts_with(".Lfunc_end")
            && let Some((start, target)) = function_start.take()
            && target.needs_assembly_patch()
        {
            let function_edits = patch_function(&lines[start..index], target);
            edits.extend(function_edits.into_iter().map(|(offset, text)| (start + offset, text)));
        }
    }
    edits.iter().for_each(|(&index, text)| lines[index] = text);
    (!edits.is_empty()).then(|| lines.join("\n"))
}

fn patch_function(lines: &[&str], target: &Target) -> Edits {
    let statements = parse_statements(lines);
    let mut edits = Edits::new();
    if target.has("buffer-store-data-hazard") {
        store_hazard::insert_wait_states(&statements, lines, &mut edits);
    }
    if target.has("shift64-last-vgpr-bug") {
        shift64::move_amounts(&statements, &mut edits);
    }
    let compiled = || statements.iter().filter(|statement| !statement.is_inline_assembly);
    edits.extend(compiled().filter_map(|it| Some((it.line_index, dot2::force_literals(it, target)?))));
    if target.has("vopd-parity-bug") {
        let mut split_pairs = BTreeMap::new();
        for statement in compiled() {
            match vopd::repair_pair(statement.text) {
                Some(vopd::Repair::Commuted(pair)) => {
                    _ = edits.insert(statement.line_index, format!("\t{pair}"))
                }
                Some(vopd::Repair::Split([first, second])) => {
                    edits.insert(statement.line_index, format!("\t{first}\n\t{second}"));
                    split_pairs.insert(statement.line_index, first);
                }
                None => {}
            }
        }
        delay_alu::adjust_distances(&statements, &split_pairs, &mut edits);
    }
    edits
}

fn parse_statements<'a>(lines: &[&'a str]) -> Vec<Statement<'a>> {
    let (mut statements, mut is_inline_assembly) = (Vec::new(), false);
    for (line_index, line) in lines.iter().enumerate() {
        match line.trim() {
            ";;#ASMSTART" => is_inline_assembly = true,
            ";;#ASMEND" => is_inline_assembly = false,
            _ => {}
        }
        let code = line.split(';').next().unwrap_or_default().trim();
        if code.starts_with(|first: char| first.is_ascii_alphabetic()) && !code.ends_with(':') {
            statements.push(Statement { is_inline_assembly, ..Statement::parse(line_index, code) });
        }
    }
    statements
}
