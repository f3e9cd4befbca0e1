//! From an expression with widths to a [`Pattern`], a [`Template`] or a [`Formula`].
//!
//! Operations stay, other functions give way to their bodies, and whatever depends on no graph
//! value is gathered into one term.

use std::rc::Rc;

use eggsel_verify::{Error, Expr, ExprKind, Instance, Op, Span, TermId, Terms};

use super::{Build, Formula, Input, OpId, Pattern, Role, RuleSet, Shape, Slot, Template, Width};

/// How many operations one pattern or result may have, counting a shared one at each use.
const MAX_OPERATIONS: usize = 2_000;

/// What a variable of a rule stands for.
#[derive(Clone, Copy)]
pub enum Variable {
    Value(Slot),
    Input(Input),
}

#[derive(Clone)]
struct Piece {
    width: Width,
    operations: usize,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Value(Slot),
    Input(Input),
    Computed(TermId),
    Operation { op: OpId, flags: Vec<String>, operands: Rc<[Piece]> },
    Named(Slot, Rc<Piece>),
}

fn leaf(width: Width, kind: Kind) -> Piece {
    Piece { width, operations: 0, kind }
}

/// The variables in scope: those of the rule, unless inside a function, and then the local ones.
struct Scope<'a> {
    variables: &'a [Variable],
    locals: Vec<Piece>,
}

pub struct Inliner<'a> {
    set: &'a RuleSet,
    variables: &'a [Variable],
    terms: Terms,
    inputs: Vec<Input>,
    in_pattern: bool,
}

impl<'a> Inliner<'a> {
    pub fn new(set: &'a RuleSet, variables: &'a [Variable]) -> Self {
        Inliner { set, variables, terms: Terms::default(), inputs: Vec::new(), in_pattern: false }
    }

    pub fn pattern(&mut self, expr: &Expr) -> Result<Pattern, Error> {
        let piece = self.whole(expr, true)?;
        self.matched(&piece, expr.span)
    }

    pub fn template(&mut self, expr: &Expr) -> Result<Template, Error> {
        let piece = self.whole(expr, false)?;
        self.built(&piece, expr.span)
    }

    pub fn formula(&mut self, expr: &Expr) -> Result<Formula, Error> {
        match self.template(expr)?.build {
            Build::Computed(formula) => Ok(formula),
            _ => Err(expr
                .span
                .error("this may use constants such as `#c` and facts such as `(zeros x)`, but no value")),
        }
    }

    fn whole(&mut self, expr: &Expr, in_pattern: bool) -> Result<Piece, Error> {
        self.in_pattern = in_pattern;
        self.piece(expr, &mut Scope { variables: self.variables, locals: Vec::new() })
    }

    fn piece(&mut self, expr: &Expr, scope: &mut Scope) -> Result<Piece, Error> {
        let Expr { span, width, .. } = *expr;
        match &expr.kind {
            ExprKind::Literal(value) => Ok(leaf(width, Kind::Computed(self.terms.constant(*value, width)))),
            ExprKind::Variable(index) => Ok(match scope.variables.get(*index) {
                Some(&Variable::Value(slot)) => leaf(width, Kind::Value(slot)),
                Some(&Variable::Input(input)) => leaf(width, Kind::Input(input)),
                None => scope.locals[index - scope.variables.len()].clone(),
            }),
            ExprKind::Let(values) => {
                let outer = scope.locals.len();
                for value in values {
                    let value = self.piece(value, scope)?;
                    scope.locals.push(value);
                }
                let body = scope.locals[scope.locals.len() - 1].clone();
                scope.locals.truncate(outer);
                Ok(body)
            }
            ExprKind::Named(index, inner) => {
                let Variable::Value(slot) = scope.variables[*index] else {
                    return Err(span.error("`as` names a value, not a constant"));
                };
                let inner = self.piece(inner, scope)?;
                Ok(Piece { width, operations: inner.operations + 1, kind: Kind::Named(slot, inner.into()) })
            }
            ExprKind::Flagged(flag, inner) => {
                let mut inner = self.piece(inner, scope)?;
                add_flag(&mut inner, flag).ok_or_else(|| span.error("only an operation carries flags"))?;
                Ok(inner)
            }
            ExprKind::Call(instance, operands) => {
                let operands = operands.iter().map(|operand| self.piece(operand, scope));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.call(instance, operands, span)
            }
        }
    }

    fn call(&mut self, instance: &Instance, operands: Vec<Piece>, span: Span) -> Result<Piece, Error> {
        let (width, name) = (instance.width(), self.set.function_name(instance.function));
        if !instance.asks
            && let Some(arguments) =
                operands.iter().map(|operand| self.term(operand)).collect::<Option<Vec<_>>>()
        {
            return Ok(leaf(width, Kind::Computed(self.terms.apply(instance, &arguments))));
        }
        let asked = || match operands[0].kind {
            _ if self.in_pattern => Err(span.error(format!("`{name}` belongs in a guard, not in a pattern"))),
            Kind::Value(slot) | Kind::Input(Input::Constant(slot)) => Ok(slot),
            _ => {
                Err(span.error(format!("`{name}` asks about a variable of the pattern: name this with `as`")))
            }
        };
        match (self.set.role(instance.function), instance.body()) {
            (Some(Role::Hint(hint)), _) => Ok(leaf(width, Kind::Input(Input::Hint(hint, asked()?)))),
            (Some(Role::Fact(fact)), _) => {
                let holds = self.set.facts[usize::from(fact.0)].holds;
                if self.set.instance(holds, &[width, operands[0].width, 1]).is_none() {
                    return Err(span.error(format!("`{name}` means nothing at width {}", operands[0].width)));
                }
                Ok(leaf(width, Kind::Input(Input::Fact(fact, asked()?))))
            }
            (Some(Role::Operation(op)), _) => {
                let operations = operands.iter().map(|operand| operand.operations).sum::<usize>() + 1;
                if operations > MAX_OPERATIONS {
                    return Err(span.error(format!("this inlines to over {MAX_OPERATIONS} operations")));
                }
                Ok(Piece {
                    width,
                    operations,
                    kind: Kind::Operation { op, flags: Vec::new(), operands: operands.into() },
                })
            }
            (None, Some(body)) => {
                let inlined = self.piece(body, &mut Scope { variables: &[], locals: operands });
                inlined.map_err(|error| span.error(error.message))
            }
            (None, None) => {
                Err(span.error(format!("`{name}` is not an operation, so it takes only constants")))
            }
        }
    }

    /// The term of a piece that depends on no graph value. In a pattern, `#c` is such a value.
    fn term(&mut self, piece: &Piece) -> Option<TermId> {
        match piece.kind {
            Kind::Computed(term) => Some(term),
            Kind::Input(input) if !self.in_pattern => {
                let number = self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
                    self.inputs.push(input);
                    self.inputs.len() - 1
                });
                Some(self.terms.variable(number as u32, piece.width))
            }
            _ => None,
        }
    }

    fn matched(&self, piece: &Piece, span: Span) -> Result<Pattern, Error> {
        let shape = match &piece.kind {
            Kind::Value(slot) => Shape::Value(*slot),
            Kind::Input(Input::Constant(slot)) => Shape::Constant(*slot),
            Kind::Input(_) => return Err(span.error("in a view, `m` is the modifiers and cannot be matched")),
            Kind::Computed(term) => match self.terms[*term].op {
                Op::Constant(value) => Shape::Literal(value as u64),
                _ => {
                    return Err(span.error(
                        "a constant in a pattern cannot depend on a parameter or an opaque function",
                    ));
                }
            },
            Kind::Operation { op, flags, operands } => {
                let operands = operands.iter().map(|operand| self.matched(operand, span));
                Shape::Operation {
                    op: *op,
                    flags: flags.clone(),
                    operands: operands.collect::<Result<_, _>>()?,
                }
            }
            Kind::Named(slot, inner) => Shape::Named(*slot, Box::new(self.matched(inner, span)?)),
        };
        Ok(Pattern { width: graph_width(piece, span)?, shape })
    }

    fn built(&mut self, piece: &Piece, span: Span) -> Result<Template, Error> {
        let build = match (self.term(piece), &piece.kind) {
            (Some(term), _) => {
                Build::Computed(Formula { program: self.terms.program(term), inputs: self.inputs[..].into() })
            }
            (None, Kind::Operation { op, operands, .. }) => {
                let operands = operands.iter().map(|operand| self.built(operand, span));
                Build::Operation { op: *op, operands: operands.collect::<Result<_, _>>()? }
            }
            (None, Kind::Value(slot)) => Build::Value(*slot),
            (None, _) => return Err(span.error("this belongs in a pattern")),
        };
        Ok(Template { width: graph_width(piece, span)?, build })
    }
}

fn add_flag(piece: &mut Piece, flag: &str) -> Option<()> {
    match &mut piece.kind {
        Kind::Operation { flags, .. } => flags.push(flag.to_string()),
        Kind::Named(_, inner) => add_flag(Rc::make_mut(inner), flag)?,
        _ => return None,
    }
    Some(())
}

fn graph_width(piece: &Piece, span: Span) -> Result<Width, Error> {
    match piece.width {
        width @ ..=64 => Ok(width),
        width => {
            Err(span.error(format!("this needs a value of {width} bits, and the graph's have at most 64")))
        }
    }
}
