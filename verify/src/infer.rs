//! Width inference: from [`Syntax`] to an [`Expr`] in which every value has a width.
//!
//! The caller reads each expression into a [`Draft`], relates the drafts, chooses defaults for
//! what is still open, and finishes them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::library::parse_width;
use crate::widths::{Unknown, Widths};
use crate::{Body, Error, Format, FunctionId, Instance, Library, Primitive, Size, Span, Syntax, Width, mask};

#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub width: Width,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(u128),
    /// An index into the variables, followed by the values of the enclosing `let`s.
    Variable(usize),
    Call(Arc<Instance>, Vec<Expr>),
    /// Each value is in scope for those after it, and the last is the body.
    Let(Vec<Expr>),
    /// `(as VARIABLE PATTERN)`.
    Named(usize, Box<Expr>),
    /// `(with FLAG PATTERN)`.
    Flagged(String, Box<Expr>),
}

impl Expr {
    pub(crate) fn visit_calls(&self, visit: &mut impl FnMut(&Instance)) {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Variable(_) => {}
            ExprKind::Call(instance, operands) => {
                visit(instance);
                operands.iter().for_each(|operand| operand.visit_calls(visit));
            }
            ExprKind::Let(values) => values.iter().for_each(|value| value.visit_calls(visit)),
            ExprKind::Named(_, inner) | ExprKind::Flagged(_, inner) => inner.visit_calls(visit),
        }
    }
}

/// An expression whose widths may still be open.
#[derive(Debug)]
pub struct Draft<'a> {
    span: Span,
    width: Unknown,
    kind: DraftKind<'a>,
    parts: Vec<Draft<'a>>,
}

#[derive(Debug)]
enum DraftKind<'a> {
    Number(&'a str),
    Count(Width),
    WidthOf,
    Variable(usize),
    Local(usize),
    Call(FunctionId),
    Let,
    Named(usize),
    Flagged(&'a str),
}

/// The state of inference for a group of expressions that share their variables.
pub struct Inference<'a> {
    library: &'a Library,
    widths: Widths,
    variables: Vec<(&'a str, Unknown)>,
    locals: Vec<(&'a str, Unknown)>,
    /// In a function's body, the values of its width variables.
    width_variables: Vec<(&'a str, Width)>,
    callers: Vec<FunctionId>,
    in_pattern: bool,
}

fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    digits.starts_with(|c: char| c.is_ascii_digit()) || digits == "inf" || word == "nan"
}

fn number(text: &str, width: Width) -> Result<u128, String> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (body, radix) = digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16));
    if body.is_empty() || !body.chars().all(|c| c.is_digit(radix)) {
        Format::Double.parse(text).ok_or_else(|| format!("`{text}` is not a number"))?;
        let float = Format::of(width).and_then(|format| format.parse(text));
        return float.ok_or_else(|| format!("the float `{text}` needs 16, 32 or 64 bits, not {width}"));
    }
    match u128::from_str_radix(body, radix) {
        Ok(value) if digits == text && value <= mask(width) => Ok(value),
        Ok(value) if digits != text && value <= 1 << (width - 1) => Ok(value.wrapping_neg() & mask(width)),
        _ => Err(format!("`{text}` does not fit in {width} bits")),
    }
}

impl<'a> Inference<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self::within(library, Vec::new(), Vec::new())
    }

    pub(crate) fn within(
        library: &'a Library,
        width_variables: Vec<(&'a str, Width)>,
        callers: Vec<FunctionId>,
    ) -> Self {
        let (widths, variables, locals) = Default::default();
        Inference { library, widths, variables, locals, width_variables, callers, in_pattern: false }
    }

    /// The body of a function, given the widths of its arguments and result.
    pub(crate) fn body(
        mut self,
        names: &'a [String],
        widths: &[Width],
        value: &'a Syntax,
    ) -> Result<Expr, Error> {
        for (name, &width) in names.iter().zip(widths) {
            self.declare(name, width);
        }
        let draft = self.expression(value)?;
        self.require(&draft, widths[names.len()])?;
        let w = self.width_variables.iter().find(|(name, _)| *name == "w");
        self.default(&draft, w.map_or(32, |&(_, width)| width));
        self.finish(&draft)
    }

    /// Adds a variable of a known width.
    pub fn declare(&mut self, name: &'a str, width: Width) {
        self.variables.push((name, self.widths.fresh(Some(width))));
    }

    /// The names of the variables, in the order of [`ExprKind::Variable`].
    pub fn variables(&self) -> impl ExactSizeIterator<Item = &'a str> + '_ {
        self.variables.iter().map(|&(name, _)| name)
    }

    /// Reads an expression in which a new name is a new variable, and `as` and `with` may occur.
    pub fn pattern(&mut self, syntax: &'a Syntax) -> Result<Draft<'a>, Error> {
        self.in_pattern = true;
        let draft = self.expression(syntax);
        self.in_pattern = false;
        draft
    }

    /// Reads an expression over the variables that there are so far.
    pub fn expression(&mut self, syntax: &'a Syntax) -> Result<Draft<'a>, Error> {
        let span = syntax.span;
        let (word, operands) = match syntax.as_atom() {
            Some(word) => (word, None),
            None => syntax.call("(FUNCTION OPERAND...)").map(|(head, rest)| (head, Some(rest)))?,
        };
        let (name, suffix) = match word.split_once(':') {
            Some(("", _)) => return Err(span.error(format!("expected a value, found `{word}`"))),
            Some((name, suffix)) => (name, Some(self.suffix(suffix).map_err(|why| span.error(why))?)),
            None => (word, None),
        };
        let draft = match operands {
            Some(operands) => self.list(span, name, operands)?,
            None => self.word(span, name)?,
        };
        suffix.map_or(Ok(()), |width| self.require(&draft, width))?;
        Ok(draft)
    }

    fn width_variable(&self, word: &str) -> Option<Width> {
        self.width_variables.iter().find(|(name, _)| *name == word).map(|&(_, width)| width)
    }

    fn suffix(&self, text: &str) -> Result<Width, String> {
        let twice = || self.width_variable(text.strip_prefix('2')?)?.checked_mul(2);
        self.width_variable(text).or_else(twice).map_or_else(|| parse_width(text), Ok)
    }

    fn word(&mut self, span: Span, word: &'a str) -> Result<Draft<'a>, Error> {
        let is_parameter = |id: &FunctionId| matches!(self.library[*id].body, Body::Parameter(_));
        let (kind, width) = if is_number(word) {
            (DraftKind::Number(word), self.widths.fresh(None))
        } else if let Some(index) = self.locals.iter().rposition(|(name, _)| *name == word) {
            (DraftKind::Local(index), self.locals[index].1)
        } else if let Some(index) = self.variables.iter().position(|(name, _)| *name == word) {
            (DraftKind::Variable(index), self.variables[index].1)
        } else if let Some(width) = self.width_variable(word) {
            (DraftKind::Count(width), self.widths.fresh(None))
        } else if self.library.find(word).filter(is_parameter).is_some() {
            return self.list(span, word, &[]);
        } else if self.in_pattern {
            let width = self.widths.fresh(None);
            self.variables.push((word, width));
            (DraftKind::Variable(self.variables.len() - 1), width)
        } else {
            return Err(span.error(format!("there is no variable `{word}` here")));
        };
        Ok(Draft { span, width, kind, parts: Vec::new() })
    }

    fn list(&mut self, span: Span, head: &'a str, operands: &'a [Syntax]) -> Result<Draft<'a>, Error> {
        let around = |kind, inner: Draft<'a>| Draft { span, width: inner.width, kind, parts: vec![inner] };
        match (head, operands) {
            ("as" | "with", _) if !self.in_pattern => {
                Err(span.error(format!("`{head}` belongs in a pattern")))
            }
            ("as", [name, inner]) => {
                let (variable, inner) = (self.expression(name)?, self.expression(inner)?);
                let DraftKind::Variable(index) = variable.kind else {
                    return Err(name.span.error("expected a variable"));
                };
                self.equate(&inner, &variable)?;
                Ok(around(DraftKind::Named(index), inner))
            }
            ("with", [flag, inner]) => {
                Ok(around(DraftKind::Flagged(flag.atom("a flag")?), self.expression(inner)?))
            }
            ("width", [inner]) => Ok(Draft {
                width: self.widths.fresh(None),
                ..around(DraftKind::WidthOf, self.expression(inner)?)
            }),
            ("let", [bindings, body]) => self.bind(span, bindings, body),
            ("as", _) => Err(span.error("expected (as VARIABLE PATTERN)")),
            ("with", _) => Err(span.error("expected (with FLAG PATTERN)")),
            ("width", _) => Err(span.error("expected (width VALUE)")),
            ("let", _) => Err(span.error("expected (let ((NAME VALUE)...) BODY)")),
            _ => self.call(span, head, operands),
        }
    }

    fn bind(&mut self, span: Span, bindings: &'a Syntax, body: &'a Syntax) -> Result<Draft<'a>, Error> {
        let outer = self.locals.len();
        let mut parts = Vec::new();
        for binding in bindings.list("((NAME VALUE)...)")? {
            let (name, [value]) = binding.call("(NAME VALUE)")? else {
                return Err(binding.span.error("expected (NAME VALUE)"));
            };
            let value = self.expression(value)?;
            self.locals.push((name, value.width));
            parts.push(value);
        }
        let body = self.expression(body)?;
        self.locals.truncate(outer);
        let width = body.width;
        parts.push(body);
        Ok(Draft { span, width, kind: DraftKind::Let, parts })
    }

    fn call(&mut self, span: Span, name: &str, operands: &'a [Syntax]) -> Result<Draft<'a>, Error> {
        let library = self.library;
        let id = library.find(name).ok_or_else(|| span.error(format!("there is no function `{name}`")))?;
        let signature = &library[id].signature;
        if operands.len() != signature.arity() {
            let (wanted, given) = (signature.arity(), operands.len());
            return Err(span.error(format!("the number of operands of `{name}` is {wanted}, not {given}")));
        }
        let variables: SmallVec<Unknown, 2> =
            signature.variables.iter().map(|_| self.widths.fresh(None)).collect();
        let unknown = |widths: &mut Widths, position: usize| match signature.sizes[position] {
            Size::Fixed(width) => widths.fresh(Some(width)),
            Size::Variable(index) => variables[index],
            Size::Twice(index) => variables[index].doubled(),
        };
        let mut parts = Vec::with_capacity(operands.len());
        for (position, operand) in operands.iter().enumerate() {
            let operand = self.expression(operand)?;
            let wanted = unknown(&mut self.widths, position);
            self.unify(&operand, wanted)?;
            parts.push(operand);
        }
        Ok(Draft { span, width: unknown(&mut self.widths, operands.len()), kind: DraftKind::Call(id), parts })
    }

    fn unify(&mut self, draft: &Draft, wanted: Unknown) -> Result<(), Error> {
        if self.widths.unify(wanted, draft.width) {
            return Ok(());
        }
        Err(draft.span.error(match (self.widths.get(draft.width), self.widths.get(wanted)) {
            (Some(found), Some(wanted)) => format!("this has width {found}, but width {wanted} is needed"),
            _ => "no width fits this value".to_string(),
        }))
    }

    /// Gives `draft` the width of `other`.
    pub fn equate(&mut self, draft: &Draft, other: &Draft) -> Result<(), Error> {
        self.unify(draft, other.width)
    }

    /// Gives `draft` this width.
    pub fn require(&mut self, draft: &Draft, width: Width) -> Result<(), Error> {
        let wanted = self.widths.fresh(Some(width));
        self.unify(draft, wanted)
    }

    /// Gives `draft` this width, unless it has one.
    pub fn suggest(&mut self, draft: &Draft, width: Width) {
        if self.widths.is_open(draft.width) {
            let known = self.widths.fresh(Some(width));
            self.widths.unify(draft.width, known);
        }
    }

    /// Suggests this width to every value in `draft`, outermost and leftmost first.
    pub fn default(&mut self, draft: &Draft, width: Width) {
        self.suggest(draft, width);
        draft.parts.iter().for_each(|part| self.default(part, width));
    }

    /// Ends inference for `draft`. An extension or truncation that keeps the width is dropped.
    pub fn finish(&self, draft: &Draft) -> Result<Expr, Error> {
        let span = draft.span;
        let width = self.widths.get(draft.width).ok_or_else(|| span.error("no width fits this value"))?;
        let mut parts = draft.parts.iter().map(|part| self.finish(part)).collect::<Result<Vec<_>, _>>()?;
        let literal = |text: &str| number(text, width).map(ExprKind::Literal).map_err(|why| span.error(why));
        let kind = match draft.kind {
            DraftKind::Number(text) => literal(text)?,
            DraftKind::Count(count) => literal(&count.to_string())?,
            DraftKind::WidthOf => literal(&parts[0].width.to_string())?,
            DraftKind::Variable(index) => ExprKind::Variable(index),
            DraftKind::Local(index) => ExprKind::Variable(self.variables.len() + index),
            DraftKind::Let => ExprKind::Let(parts),
            DraftKind::Named(index) => ExprKind::Named(index, Box::new(parts.remove(0))),
            DraftKind::Flagged(flag) => ExprKind::Flagged(flag.to_string(), Box::new(parts.remove(0))),
            DraftKind::Call(id) => {
                use Primitive::{Resize, Sext, Trunc, Zext};
                let id = match self.library[id].body {
                    Body::Primitive(Trunc | Zext | Sext | Resize) if parts[0].width == width => {
                        return Ok(parts.remove(0));
                    }
                    Body::Primitive(Resize) => self
                        .library
                        .find(if parts[0].width > width { Trunc } else { Zext }.name())
                        .unwrap_or(id),
                    _ => id,
                };
                let widths: SmallVec<Width, 8> = parts.iter().map(|part| part.width).chain([width]).collect();
                let instance = self.library.instantiate(id, &widths, span, &self.callers);
                ExprKind::Call(instance.map_err(|error| self.at_call(error, span, id))?, parts)
            }
        };
        Ok(Expr { span, width, kind })
    }

    /// Moves an error in the body of `id` to the call, whose widths are the likelier mistake.
    fn at_call(&self, error: Error, span: Span, id: FunctionId) -> Error {
        if error.span == span || !self.callers.is_empty() {
            return Error { span, ..error };
        }
        Error { span, message: format!("in `{}`: {}", self.library[id].name, error.message), ..error }
    }
}
