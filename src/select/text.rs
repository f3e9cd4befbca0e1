//! Turns the bytes of an input into tidy text, so that nothing after this has to mind how it was saved.
//! Every token keeps its line and its column, for the sake of messages.

use std::fmt::Write;

use super::Error;
use crate::llvm::Llc;

/// The second is that of the wrapper around bitcode.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// LLVM's parser recurses once for each bracket, and has no limit but its stack.
pub const MOST_NESTING: usize = 1000;

pub fn as_text(name: &str, input: &[u8]) -> Result<String, Error> {
    if BITCODE_MAGIC.iter().any(|magic| input.starts_with(magic)) {
        return Ok(Llc::disassemble(name, input)?);
    }
    let text = decode(input).filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| Error::NotText(name.to_owned()))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    if is_mir(&text) {
        return Ok(text);
    }
    tidy(&text).map_err(|line| Error::TooDeep { file: name.to_owned(), line })
}

pub fn is_mir(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty());
    first.is_some_and(|line| ["#", "---", "name:"].iter().any(|start| line.starts_with(start)))
}

fn decode(input: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        char::decode_utf16(input.as_chunks().0.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
    };
    match input {
        // What `>` writes in Windows PowerShell.
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        // LLVM reads bytes. Those that are not UTF-8 can stand only in a comment, or in a string, where
        // an escape means the same.
        _ => input.utf8_chunks().try_fold(String::new(), |mut text, chunk| {
            text.push_str(chunk.valid());
            chunk.invalid().iter().try_for_each(|byte| write!(text, "\\{byte:02X}")).ok()?;
            Some(text)
        }),
    }
}

/// IR without tabs, and with no comment or space after the code of a line. A line that is only a
/// comment stays. The error is the line at which brackets nest too deep.
fn tidy(ir: &str) -> Result<String, usize> {
    let mut text = String::with_capacity(ir.len());
    let mut depth = 0usize;
    let mut rest = ir;
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let length = match first {
            '"' => through("\""),
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or(1, |at| at + 4),
            _ => first.len_utf8(),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        match first {
            ';' if !text.trim_end_matches(' ').ends_with('\n') && !text.is_empty() => {}
            '/' if length > 1 => text.extend(piece.chars().map(|c| if c == '\n' { c } else { ' ' })),
            '\t' => text.push(' '),
            '\n' => {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
            _ => text.push_str(piece),
        }
        match first {
            '(' | '[' | '{' | '<' if depth == MOST_NESTING => return Err(text.lines().count()),
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(text)
}
