//! The types, operands and flags of one IR instruction, as LLVM prints them.

use std::fmt;

const FLAGS: [&str; 8] = ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

/// A scalar type, or a vector of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Type<'a> {
    pub lanes: Option<u32>,
    pub lane: &'a str,
}

#[derive(Clone)]
pub struct Value<'a> {
    pub ty: Type<'a>,
    pub text: String,
}

impl<'a> Type<'a> {
    /// The type that `text` starts with, and the rest.
    pub fn take(text: &'a str) -> Option<(Self, &'a str)> {
        let Some(vector) = text.strip_prefix('<') else {
            let (lane, rest) = text.split_once(' ').unwrap_or((text, ""));
            return Some((Self { lanes: None, lane }, rest));
        };
        let (inside, rest) = vector.split_once('>')?;
        let (lanes, lane) = inside.split_once(" x ")?;
        Some((Self { lanes: Some(lanes.parse().ok()?), lane }, rest.trim_start()))
    }

    pub fn of(self, lane: &'a str) -> Self {
        Self { lane, ..self }
    }

    pub fn is_brain(self) -> bool {
        self.lane == "bfloat"
    }

    /// Integers in place of `bfloat`.
    pub fn plain(self) -> Self {
        if self.is_brain() { self.of("i16") } else { self }
    }

    pub fn constant(self, value: u32) -> String {
        self.lanes.map_or(value.to_string(), |_| format!("splat ({} {value})", self.lane))
    }
}

impl<'a> Value<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (ty, rest) = Type::take(text)?;
        Some(Self { ty, text: rest.trim_start_matches("noundef ").to_owned() })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "<{lanes} x {}>", self.lane),
            None => f.write_str(self.lane),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// Splits at the commas that are inside no brackets.
pub fn items(text: &str) -> Vec<&str> {
    split_top_level(text, ',')
}

/// Splits `text` at each `separator` that is outside brackets and quotes, and trims the parts.
pub fn split_top_level(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = |character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '<' | '[' | '{' if !is_quoted => depth += 1,
            ')' | '>' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        depth == 0 && !is_quoted && character == separator
    };
    text.split(is_separator).map(str::trim).collect()
}

/// The fast-math flags that `text` starts with, each with its space, and the rest.
pub fn take_flags(text: &str) -> (&str, &str) {
    let flags = text.split_inclusive(' ').take_while(|word| FLAGS.contains(&word.trim_end()));
    text.split_at(flags.map(str::len).sum())
}
