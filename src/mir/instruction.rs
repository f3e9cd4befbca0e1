//! Reads one instruction: `defs = flags OPCODE operands, attachments :: memory`.

use super::error::{Parsed, mistake};
use super::operand::Registers;
use super::text::{check_closed, items, split_outer, take_name};
use super::{BUNDLE, BUNDLE_END, Instruction, memory};

const ATTACHMENTS: &[&str] = &[
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

/// `text` is a trimmed line without its comment.
pub fn parse<'a>(text: &'a str, line: u32, registers: &mut Registers) -> Parsed<'a, Instruction> {
    if text == "}" {
        return Ok(Instruction { opcode: BUNDLE_END.into(), line, ..Instruction::default() });
    }
    let text = match (text.strip_suffix('{'), take_name(text).0 == BUNDLE) {
        (Some(header), true) => header.trim_end(),
        (None, false) => text,
        _ => return Err(mistake(text, "a bundle must start with 'BUNDLE OPERANDS {'")),
    };
    check_closed(text)?;
    let mut instruction = Instruction { line, ..Instruction::default() };
    let (text, accesses) = split_outer(text, "::").unwrap_or((text, ""));
    let (defs, mut rest) = split_outer(text, "=").unwrap_or(("", text));
    for def in items(defs) {
        instruction.defs.push(registers.register(def)?.ok_or_else(|| mistake(def, "expected a register"))?);
    }

    // Flags are lower case, and no opcode starts so.
    loop {
        let (word, tail) = take_name(rest);
        if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Err(mistake(rest, "expected an opcode"));
        }
        rest = tail.trim_start();
        if word.starts_with(|c: char| c.is_ascii_uppercase()) {
            instruction.opcode = word.to_owned();
            break;
        }
        instruction.flags.push(word.to_owned());
    }

    for item in items(rest) {
        if ATTACHMENTS.contains(&take_name(item).0) {
            instruction.attachments.push(item.to_owned());
        } else {
            instruction.operands.push(registers.operand(item)?);
        }
    }
    instruction.memory = items(accesses).map(memory::parse).collect::<Result<_, _>>()?;
    Ok(instruction)
}
