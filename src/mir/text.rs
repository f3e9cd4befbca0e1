//! Cutting MIR text into pieces. Every piece is a slice of the whole, so an error can point at it.

use super::NUMBER_LIMIT;
use super::error::{Parsed, mistake};

/// Where `part` starts in `whole`, or 0 if it is not a slice of it.
pub fn offset_in(whole: &str, part: &str) -> usize {
    let offset = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    if whole.is_char_boundary(offset) { offset } else { 0 }
}

/// The bytes of `text` that stand outside strings, parentheses and `/* */`, with their offsets.
fn outer_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let (mut next, mut depth) = (0, 0usize);
    let skip_past = move |from: usize, end: &str| text[from..].find(end).map(|at| from + at + end.len());
    std::iter::from_fn(move || {
        loop {
            let (at, byte) = (next, *bytes.get(next)?);
            next += 1;
            match byte {
                b'"' => next = skip_past(next, "\"")?,
                b'/' if bytes.get(next) == Some(&b'*') => next = skip_past(next, "*/")?,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                _ if depth == 0 => return Some((at, byte)),
                _ => {}
            }
        }
    })
}

/// Splits at the first outer `separator`, and trims both sides.
pub fn split_outer<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let first = *separator.as_bytes().first()?;
    let (at, _) = outer_bytes(text).find(|&(at, byte)| byte == first && text[at..].starts_with(separator))?;
    Some((text[..at].trim(), text[at + separator.len()..].trim()))
}

/// The trimmed items of a list with commas.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text.trim()).filter(|text| !text.is_empty());
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((item, tail)) = split_outer(text, ",") else { return Some(text) };
        rest = Some(tail);
        Some(item)
    })
}

/// The first word and the rest. Strings and parentheses do not end a word.
pub fn first_word(text: &str) -> (&str, &str) {
    let end = outer_bytes(text).find(|(_, byte)| byte.is_ascii_whitespace()).map_or(text.len(), |(at, _)| at);
    (&text[..end], text[end..].trim_start())
}

pub fn without_comment(line: &str) -> &str {
    let code = line.contains(';').then(|| split_outer(line, ";")).flatten();
    code.map_or(line.trim(), |(code, _)| code)
}

/// The longest prefix whose characters are all `wanted`, and the rest.
pub fn take_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

/// The name of a register, class, subregister or opcode at the start of `text`, and the rest.
pub fn take_name(text: &str) -> (&str, &str) {
    take_while(text, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '$'))
}

/// The number of a register or block at the start of `text`, and the rest.
pub fn take_number(text: &str) -> Parsed<'_, (u32, &str)> {
    let (digits, rest) = take_while(text, |c| c.is_ascii_digit());
    match digits.parse() {
        Ok(number) if number < NUMBER_LIMIT => Ok((number, rest)),
        _ => Err(mistake(digits, format!("expected a number below {NUMBER_LIMIT}"))),
    }
}

/// What stands between the parentheses of `name(...)`.
pub fn argument_of<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.strip_prefix(name)?.trim_start().strip_prefix('(')?.strip_suffix(')')?.trim())
}

/// Requires that every string and parenthesis of a line is closed, which the cutting relies on.
pub fn check_closed(line: &str) -> Parsed<'_, ()> {
    let (mut open, mut string) = (0usize, None);
    for (at, byte) in line.bytes().enumerate() {
        match (byte, string) {
            (b'"', None) => string = Some(at),
            (b'"', Some(_)) => string = None,
            (b'(', None) => open += 1,
            (b')', None) if open == 0 => return Err(mistake(&line[at..=at], "this ')' closes nothing")),
            (b')', None) => open -= 1,
            _ => {}
        }
    }
    match string {
        Some(at) => Err(mistake(&line[at..], "this string does not end")),
        None if open > 0 => Err(mistake(&line[line.len()..], "expected ')'")),
        None => Ok(()),
    }
}
