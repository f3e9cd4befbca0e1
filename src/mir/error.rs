//! What the parser says about text that it cannot read.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

use super::text::offset_in;

/// After this many errors the text is probably not MIR at all, and more would not help.
const MOST_ERRORS: usize = 20;

/// An error while it is on its way up: `at` is a slice of the text being parsed.
pub(super) struct Mistake<'a> {
    pub at: &'a str,
    pub message: String,
}

pub(super) type Parsed<'a, T> = Result<T, Mistake<'a>>;

pub(super) fn mistake<'a>(at: &'a str, message: impl Into<String>) -> Mistake<'a> {
    Mistake { at, message: message.into() }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub message: String,
    span: Range<usize>,
}

/// The errors of one text, in the order of their places. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseErrors(pub Vec<ParseError>);

impl ParseErrors {
    pub(super) fn locate(text: &str, mut mistakes: Vec<Mistake>) -> Self {
        mistakes.sort_by_key(|mistake| offset_in(text, mistake.at));
        let errors = mistakes.into_iter().take(MOST_ERRORS).map(|Mistake { at, message }| {
            let start = offset_in(text, at);
            let before = &text[..start];
            ParseError {
                line: before.matches('\n').count() + 1,
                column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
                message,
                span: start..text.len().min(start + at.len()),
            }
        });
        Self(errors.collect())
    }

    /// Each error with its place and its source line. `text` is the text that was parsed.
    pub fn render(&self, file: &str, text: &str) -> String {
        let source = SimpleFile::new(file, text);
        let rendered = self.0.iter().map(|error| {
            let label = Label::primary((), error.span.clone());
            let diagnostic = Diagnostic::error().with_message(&error.message).with_label(label);
            term::emit_into_string(&term::Config::default(), &source, &diagnostic)
                .unwrap_or_else(|_| format!("error: {file}:{error}\n"))
        });
        rendered.collect::<String>().trim_end().to_owned()
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl fmt::Display for ParseErrors {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(ParseError::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for ParseErrors {}
