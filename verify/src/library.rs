//! Named functions, and their instances at particular widths.
//!
//! A body stays syntax until an instance is asked for, so functions may be declared in any order.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{Error, Expr, Inference, MAX_WIDTH, Op, Primitive, Program, Span, Syntax, Terms, Width};

/// How deep definitions may call one another.
const MAX_CALL_DEPTH: usize = 24;
/// How many primitives a function may have once its calls are inlined.
const MAX_INLINED: usize = 50_000;
/// Words of the expression language that look like calls.
const KEYWORDS: [&str; 4] = ["let", "as", "with", "width"];

/// A function of a [`Library`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

/// A width in a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Fixed(Width),
    Variable(usize),
    Twice(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The names of the width variables.
    pub variables: Vec<String>,
    /// The widths of the arguments, then that of the result.
    pub sizes: Vec<Size>,
}

impl Signature {
    /// Appends a width written as `32`, `w` or `2w`.
    pub fn push(&mut self, text: &str) -> Result<(), String> {
        let name = text.strip_prefix('2').unwrap_or(text);
        let size = if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let index = self.variables.iter().position(|known| known == name).unwrap_or_else(|| {
                self.variables.push(name.to_string());
                self.variables.len() - 1
            });
            if name == text { Size::Variable(index) } else { Size::Twice(index) }
        } else {
            Size::Fixed(parse_width(text)?)
        };
        self.sizes.push(size);
        Ok(())
    }

    pub fn arity(&self) -> usize {
        self.sizes.len() - 1
    }

    /// The widths of the arguments and the result when every variable is `value`.
    pub fn at(&self, value: Width) -> Vec<Width> {
        let width = |size: &Size| match *size {
            Size::Fixed(width) => width,
            Size::Variable(_) => value,
            Size::Twice(_) => value.saturating_mul(2),
        };
        self.sizes.iter().map(width).collect()
    }

    /// The values of the variables that give these widths.
    fn solve(&self, widths: &[Width]) -> Option<Vec<Width>> {
        let mut values = vec![None; self.variables.len()];
        let fits = |(size, &width): (&Size, &Width)| {
            (1..=MAX_WIDTH).contains(&width)
                && match *size {
                    Size::Fixed(fixed) => fixed == width,
                    Size::Variable(index) => *values[index].get_or_insert(width) == width,
                    Size::Twice(index) => {
                        *values[index].get_or_insert(width / 2) == width / 2 && width % 2 == 0
                    }
                }
        };
        let all_fit = widths.len() == self.sizes.len() && self.sizes.iter().zip(widths).all(fits);
        all_fit.then(|| values.into_iter().flatten().collect())
    }
}

pub(crate) fn parse_width(text: &str) -> Result<Width, String> {
    let width = text.parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
    width.ok_or_else(|| format!("`{text}` is not a width from 1 to {MAX_WIDTH}"))
}

#[derive(Clone, Debug)]
pub enum Body {
    Primitive(Primitive),
    /// Nothing is known but that equal arguments give equal results.
    Opaque,
    /// The parameter with this number.
    Parameter(u32),
    /// A question about an argument, which the caller must answer before it builds [`Terms`].
    Query,
    Defined {
        arguments: Vec<String>,
        value: Syntax,
    },
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    pub body: Body,
}

impl Function {
    /// Reads `(define (NAME (ARG WIDTH)...) WIDTH BODY)` or `(opaque (NAME (ARG WIDTH)...) WIDTH)`.
    pub fn parse(form: &Syntax) -> Result<Function, Error> {
        let (head, result, value) = match form.call("a definition")? {
            ("define", [head, result, value]) => (head, result, Some(value.clone())),
            ("opaque", [head, result]) => (head, result, None),
            ("opaque", _) => return Err(form.span.error("expected (opaque (NAME (ARG WIDTH)...) WIDTH)")),
            _ => return Err(form.span.error("expected (define (NAME (ARG WIDTH)...) WIDTH BODY)")),
        };
        let (name, declared) = head.call("(NAME (ARG WIDTH)...)")?;
        let mut signature = Signature::default();
        let mut push =
            |width: &Syntax| signature.push(width.atom("a width")?).map_err(|why| width.span.error(why));
        let mut arguments = Vec::new();
        for argument in declared {
            let (name, [width]) = argument.call("(ARG WIDTH)")? else {
                return Err(argument.span.error("expected (ARG WIDTH)"));
            };
            if arguments.iter().any(|earlier| earlier == name) {
                return Err(argument.span.error(format!("there are two arguments named `{name}`")));
            }
            push(width)?;
            arguments.push(name.to_string());
        }
        push(result)?;
        let body = value.map_or(Body::Opaque, |value| Body::Defined { arguments, value });
        Ok(Function { name: name.to_string(), signature, body })
    }
}

/// A function with all its widths known.
#[derive(Debug)]
pub struct Instance {
    pub function: FunctionId,
    /// The widths of the arguments, then that of the result.
    pub widths: Vec<Width>,
    /// Whether it is, or calls, a [`Body::Query`].
    pub asks: bool,
    meaning: Meaning,
    size: usize,
    depth: usize,
    program: OnceLock<Program>,
}

#[derive(Debug)]
enum Meaning {
    Op(Op),
    Expr(Expr),
}

impl Instance {
    pub fn width(&self) -> Width {
        self.widths[self.widths.len() - 1]
    }

    /// The body of a defined function, in which the arguments are variables 0, 1, ...
    pub fn body(&self) -> Option<&Expr> {
        match &self.meaning {
            Meaning::Op(_) => None,
            Meaning::Expr(body) => Some(body),
        }
    }

    /// The function with every call inlined, and the arguments as variables 0, 1, ...
    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| {
            let mut terms = Terms::default();
            let widths = self.widths[..self.widths.len() - 1].iter().zip(0..);
            let mut arguments: Vec<_> = widths.map(|(&width, index)| terms.variable(index, width)).collect();
            let root = match &self.meaning {
                Meaning::Op(op) => terms.make(*op, self.width(), &arguments),
                Meaning::Expr(body) => terms.expression(body, &mut arguments),
            };
            terms.program(root)
        })
    }
}

type Key = (FunctionId, SmallVec<Width, 8>);

/// The primitives, and whatever has been added to them.
#[derive(Debug)]
pub struct Library {
    functions: Vec<Function>,
    names: HashMap<String, FunctionId>,
    instances: RwLock<HashMap<Key, Arc<Instance>>>,
}

impl Default for Library {
    fn default() -> Self {
        let mut library =
            Library { functions: Vec::new(), names: HashMap::new(), instances: RwLock::default() };
        for &primitive in Primitive::ALL {
            let mut signature = Signature::default();
            let declared = primitive.widths().split(' ').try_for_each(|width| signature.push(width));
            let function =
                Function { name: primitive.name().into(), signature, body: Body::Primitive(primitive) };
            declared.and_then(|()| library.add(function)).expect("the table of primitives is well formed");
        }
        library
    }
}

impl std::ops::Index<FunctionId> for Library {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Library {
    pub fn add(&mut self, function: Function) -> Result<FunctionId, String> {
        if self.names.contains_key(&function.name) || KEYWORDS.contains(&function.name.as_str()) {
            return Err(format!("`{}` is already defined", function.name));
        }
        let id = FunctionId(self.functions.len() as u32);
        self.names.insert(function.name.clone(), id);
        self.functions.push(function);
        Ok(id)
    }

    pub fn find(&self, name: &str) -> Option<FunctionId> {
        self.names.get(name).copied()
    }

    /// Reports what is wrong with a body. One with width variables has to make sense at some
    /// common width, and is checked again at each width where it is used.
    pub fn check(&self, id: FunctionId) -> Result<(), Error> {
        let at = |value| self.instance(id, &self[id].signature.at(value), Span::default()).map(drop);
        at(32).or_else(|error| at(16).or_else(|_| at(64)).or(Err(error)))
    }

    /// The function at the widths of its arguments and result. `call` is where it is wanted.
    pub fn instance(&self, id: FunctionId, widths: &[Width], call: Span) -> Result<Arc<Instance>, Error> {
        self.instantiate(id, widths, call, &[])
    }

    pub(crate) fn instantiate(
        &self,
        id: FunctionId,
        widths: &[Width],
        call: Span,
        callers: &[FunctionId],
    ) -> Result<Arc<Instance>, Error> {
        let key = (id, SmallVec::from(widths));
        if let Some(instance) = self.instances.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(instance.clone());
        }
        let Function { name, signature, body } = &self[id];
        let too_deep = || call.error(format!("definitions may nest at most {MAX_CALL_DEPTH} deep"));
        if callers.contains(&id) {
            return Err(call.error(format!("`{name}` is defined in terms of itself")));
        } else if callers.len() > MAX_CALL_DEPTH {
            return Err(too_deep());
        }
        let values = signature.solve(widths);
        let values =
            values.ok_or_else(|| call.error(format!("`{name}` does not take the widths {widths:?}")))?;
        let (mut asks, mut size, mut depth) = (matches!(body, Body::Query), 1, 0);
        let meaning = match body {
            Body::Primitive(primitive) => {
                primitive
                    .check(widths[widths.len() - 2], widths[widths.len() - 1])
                    .map_err(|why| call.error(why))?;
                Meaning::Op(Op::Primitive(*primitive))
            }
            Body::Opaque | Body::Query => Meaning::Op(Op::Opaque(id)),
            Body::Parameter(index) => Meaning::Op(Op::Parameter(*index)),
            Body::Defined { arguments, value } => {
                let variables = signature.variables.iter().map(String::as_str).zip(values).collect();
                let inference = Inference::within(self, variables, [callers, &[id]].concat());
                let body = inference.body(arguments, widths, value)?;
                body.visit_calls(&mut |callee| {
                    asks |= callee.asks;
                    size += callee.size;
                    depth = depth.max(callee.depth + 1);
                });
                if depth > MAX_CALL_DEPTH {
                    return Err(value.span.error(too_deep().message));
                } else if size > MAX_INLINED {
                    return Err(value
                        .span
                        .error(format!("`{name}` inlines to over {MAX_INLINED} primitives")));
                }
                Meaning::Expr(body)
            }
        };
        let (widths, program) = (widths.to_vec(), OnceLock::new());
        let instance = Arc::new(Instance { function: id, widths, asks, meaning, size, depth, program });
        Ok(self
            .instances
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert(instance)
            .clone())
    }
}
