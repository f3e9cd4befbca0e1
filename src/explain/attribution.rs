//! Says which source line each instruction of final assembly serves.
//!
//! The line table says so for most. What has no line, and a move, whose line is a matter of chance, is
//! given to its first reader. Control flow and the loads of arguments serve no one line.

use hashbrown::{HashMap, HashSet};

use super::source::Function;
use crate::measure::{Instruction, Listing, Unit};

/// The line of what serves no one source instruction.
pub const NO_LINE: u32 = 0;

/// The instructions, with their lines repaired.
pub fn attribute(listing: &Listing, function: &Function) -> Vec<Instruction> {
    // llc loads a kernel's arguments under this line, and it rubs off on what is computed from them.
    let first = function.statements.iter().find(|it| listing.is_kernel && it.operation() != "alloca");
    let loads: HashSet<_> =
        function.statements.iter().filter(|it| it.text.contains("load")).map(|it| it.line).collect();
    let mut instructions: Vec<_> = listing.instructions().cloned().collect();
    let mut next_reader = HashMap::new();
    for instruction in instructions.iter_mut().rev() {
        if first.is_some_and(|first| first.line == instruction.source) {
            instruction.source = NO_LINE;
        }
        let mentioned = registers(&instruction.text);
        let name = instruction.mnemonic();
        let steers =
            name.contains("branch") || name.contains("saveexec") || instruction.text.contains(" exec");
        let has_no_line =
            instruction.source == NO_LINE && matches!(instruction.unit(), Unit::Valu | Unit::Salu);
        if steers || instruction.unit() == Unit::Smem && !loads.contains(&instruction.source) {
            instruction.source = NO_LINE;
        } else if name.contains("_mov_") || name.contains("_movk_") || has_no_line {
            let reader = mentioned.first().and_then(|written| next_reader.get(written));
            instruction.source = reader.copied().unwrap_or(instruction.source);
        }
        if instruction.source != NO_LINE {
            next_reader.extend(mentioned.into_iter().map(|register| (register, instruction.source)));
        }
    }
    instructions
}

/// Each SGPR and VGPR that an instruction names, in order.
fn registers(text: &str) -> Vec<(char, u32)> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_[:".contains(c));
    let ranges = words.filter_map(|word| {
        let bank = word.chars().next().filter(|bank| matches!(bank, 's' | 'v'))?;
        let numbers = word[1..].trim_start_matches('[');
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some((first.parse::<u16>().ok()?..=last.parse().ok()?).map(move |number| (bank, number.into())))
    });
    ranges.flatten().collect()
}
