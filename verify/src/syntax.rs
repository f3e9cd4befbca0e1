//! S-expressions that know where they were written.
//!
//! `symbolic_expressions` builds the tree. It keeps no positions, knows no comments and recurses
//! without a limit, so a scan goes first and settles those three.

use std::fmt;
use std::sync::Arc;

use symbolic_expressions::Sexp;

/// How deep lists may nest.
pub const MAX_NESTING: usize = 64;

/// A range of bytes in one of the caller's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

/// A mistake in the text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: String,
    /// Where it first showed: inside a function's body, when `span` is a call of that function.
    pub origin: Span,
}

impl Span {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { span: self, message: message.into(), origin: self }
    }
}

#[derive(Clone, Debug)]
pub struct Syntax {
    pub span: Span,
    pub kind: SyntaxKind,
}

#[derive(Clone, Debug)]
pub enum SyntaxKind {
    /// A bare word, or the contents of a quoted string.
    Atom(Arc<str>),
    List(Arc<[Syntax]>),
}

impl Syntax {
    /// The top-level forms of `text`.
    pub fn parse(file: usize, text: &str) -> Result<Vec<Syntax>, Error> {
        let (plain, spans) = scan(file, text)?;
        let start = Span { file, start: 0, end: 0 };
        let tree = symbolic_expressions::parser::parse_str(&plain);
        let tree = tree.map_err(|error| start.error(error.to_string()))?;
        let whole = locate(tree, &mut std::iter::once(start).chain(spans));
        Ok(whole.list("forms")?.to_vec())
    }

    pub fn as_atom(&self) -> Option<&str> {
        match &self.kind {
            SyntaxKind::Atom(text) => Some(text),
            SyntaxKind::List(_) => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Syntax]> {
        match &self.kind {
            SyntaxKind::Atom(_) => None,
            SyntaxKind::List(items) => Some(items),
        }
    }

    /// The atom that this must be. `what` names it in the error.
    pub fn atom(&self, what: &str) -> Result<&str, Error> {
        self.as_atom().ok_or_else(|| self.span.error(format!("expected {what}, found a list")))
    }

    /// The list that this must be. `what` names it in the error.
    pub fn list(&self, what: &str) -> Result<&[Syntax], Error> {
        self.as_list().ok_or_else(|| self.span.error(format!("expected {what}, found `{self}`")))
    }

    /// The first atom and the rest of a list such as `(add x y)`.
    pub fn call(&self, what: &str) -> Result<(&str, &[Syntax]), Error> {
        let split = self.list(what)?.split_first();
        let call = split.and_then(|(head, rest)| Some((head.as_atom()?, rest)));
        call.ok_or_else(|| self.span.error(format!("expected {what}")))
    }

    pub fn to_sexp(&self) -> Sexp {
        match &self.kind {
            SyntaxKind::Atom(text) => Sexp::String(text.to_string()),
            SyntaxKind::List(items) => Sexp::List(items.iter().map(Syntax::to_sexp).collect()),
        }
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            SyntaxKind::Atom(text) if text.is_empty() || text.contains(ends_word) => write!(f, "\"{text}\""),
            SyntaxKind::Atom(text) => f.write_str(text),
            SyntaxKind::List(items) => {
                f.write_str("(")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if index == 0 { "" } else { " " })?;
                }
                f.write_str(")")
            }
        }
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn ends_word(c: char) -> bool {
    is_blank(c) || matches!(c, '(' | ')' | ';' | '"')
}

/// The text as one list without comments, and the span of each atom and list in preorder.
fn scan(file: usize, text: &str) -> Result<(String, Vec<Span>), Error> {
    let mut plain = String::from("(");
    let mut spans: Vec<Span> = Vec::new();
    let mut open = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let span = |length| Span { file, start, end: start + length };
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '(' | ')' => 1,
            '"' => match rest[1..].find(['"', '\n', '\\']) {
                Some(at) if rest[1 + at..].starts_with('"') => at + 2,
                _ => return Err(span(1).error("a string must end on its line and hold no backslash")),
            },
            _ if is_blank(first) => first.len_utf8(),
            _ => rest.find(ends_word).unwrap_or(rest.len()),
        };
        if first == '(' {
            open.push(spans.len());
            if open.len() > MAX_NESTING {
                return Err(span(1).error(format!("lists may nest at most {MAX_NESTING} deep")));
            }
        }
        if first == ')' {
            let list = open.pop().ok_or_else(|| span(1).error("this `)` closes nothing"))?;
            spans[list].end = start + 1;
            plain.push(')');
        } else if first != ';' && !is_blank(first) {
            spans.push(span(length));
            plain.push_str(&rest[..length]);
            plain.push(' ');
        }
        start += length;
    }
    match open.first() {
        Some(&list) => Err(spans[list].error("this `(` is never closed")),
        None => Ok((plain + ")", spans)),
    }
}

fn locate(tree: Sexp, spans: &mut impl Iterator<Item = Span>) -> Syntax {
    let span = spans.next().unwrap_or_default();
    let kind = match tree {
        Sexp::String(text) => SyntaxKind::Atom(text.into()),
        Sexp::List(items) => SyntaxKind::List(items.into_iter().map(|item| locate(item, spans)).collect()),
        Sexp::Empty => SyntaxKind::List(Arc::default()),
    };
    Syntax { span, kind }
}
