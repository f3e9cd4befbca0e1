//! The validator's view of `rules/semantics`: definitions as terms, and their values.
//!
//! Integer functions are inlined down to primitives. A float operation stays one call, written
//! `Op::Opaque`, so that equal operands give equal results without a look inside.

use std::sync::Arc;

use eggsel_verify::{Expr, ExprKind, FunctionId, Instance, Op, TermId, Terms, Width};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{approximate, host};
use crate::mir::Mode;
use crate::rules::{Action, Formula, Lift, RuleSet, Shape};
use crate::target::{Encoding, Target};

/// The call that stands for `G_FREEZE`. No function of a library has this number.
pub const FREEZE: FunctionId = FunctionId(u32::MAX);

/// What to make of the functions that the semantics leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    /// Only those that have one right answer get a value.
    Exact,
    /// An approximation is the rounded true value, and a new NaN has these bits besides its own.
    Nearest { payload: Option<u128> },
    /// Everything gets a value, which need not be the hardware's.
    Anything,
}

/// What is the same for all functions of one processor.
pub struct Semantics<'a> {
    pub rules: &'a RuleSet,
    pub target: &'a Target,
    pub lifts: HashMap<&'a str, Vec<&'a Lift>>,
    pub encodings: HashMap<&'a str, Vec<&'a Encoding>>,
    calls: HashSet<FunctionId>,
    commuting: HashSet<FunctionId>,
    /// For an operation at a width, when a rule proves that it gives a canonical float.
    canonical: HashMap<(FunctionId, Width), &'a Formula>,
}

impl<'a> Semantics<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target) -> Self {
        let (mut lifts, mut encodings) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        rules.lifts.iter().for_each(|lift| lifts.entry(&*lift.opcode).or_default().push(lift));
        for encoding in rules.encodings.iter().chain(&rules.read_only).filter(|form| target.meets(&form.when))
        {
            encodings.entry(&*encoding.opcode).or_default().push(encoding);
        }
        // Of two forms of one instruction, the one that tells more of its results goes first.
        let untold = |form: &&Encoding| form.results.iter().filter(|result| result.2.is_none()).count();
        encodings.values_mut().for_each(|forms| forms.sort_by_key(untold));
        let is_float = |function| {
            let instance = rules.instance(function, &rules.library()[function].signature.at(32));
            let instance =
                instance.or_else(|| rules.instance(function, &rules.library()[function].signature.at(64)));
            instance.is_some_and(|instance| {
                instance.program().steps().iter().any(|step| match step.op {
                    Op::Primitive(primitive) => primitive.floats() != (false, false),
                    op => matches!(op, Op::Parameter(_) | Op::Opaque(_)),
                })
            })
        };
        let whole = rules.operations.iter().filter(|operation| match operation.name.as_str() {
            "fclass" | "ford" | "carry" => true,
            name => !name.starts_with("pk-") && is_float(operation.function),
        });
        let commuting = rules.operations.iter().filter(|operation| operation.commutes);
        let canonical = rules.rules.iter().filter_map(|rule| match (&rule.action, &rule.pattern.shape) {
            (Action::Derive(fact, value), Shape::Operation { op, operands, .. })
                if Some(*fact) == rules.fact("canonical")
                    && rule.guard.is_none()
                    && operands.iter().all(|operand| matches!(operand.shape, Shape::Value(_))) =>
            {
                Some(((rules.operations[usize::from(op.0)].function, rule.pattern.width), value))
            }
            _ => None,
        });
        Self {
            calls: whole.map(|operation| operation.function).collect(),
            commuting: commuting.map(|operation| operation.function).collect(),
            canonical: canonical.collect(),
            rules,
            target,
            lifts,
            encodings,
        }
    }

    pub fn name(&self, function: FunctionId) -> &'a str {
        if function == FREEZE { "freeze" } else { self.rules.function_name(function) }
    }

    pub fn commutes(&self, function: FunctionId) -> bool {
        self.commuting.contains(&function)
    }

    /// `function` on `operands`, if it exists at their widths.
    pub fn apply(
        &self,
        terms: &mut Terms,
        function: FunctionId,
        operands: &[TermId],
        width: Width,
    ) -> Option<TermId> {
        let instance = self.instance(terms, function, operands, width)?;
        Some(self.inline(terms, &instance, operands))
    }

    fn instance(
        &self,
        terms: &Terms,
        function: FunctionId,
        operands: &[TermId],
        width: Width,
    ) -> Option<Arc<Instance>> {
        let widths: SmallVec<Width, 8> = operands.iter().map(|&id| terms[id].width).chain([width]).collect();
        self.rules.instance(function, &widths)
    }

    fn inline(&self, terms: &mut Terms, instance: &Instance, operands: &[TermId]) -> TermId {
        match instance.body() {
            _ if self.calls.contains(&instance.function) => {
                terms.make(Op::Opaque(instance.function), instance.width(), operands)
            }
            Some(body) => self.expression(terms, body, &mut operands.to_vec()),
            None => terms.apply(instance, operands),
        }
    }

    fn expression(&self, terms: &mut Terms, expr: &Expr, scope: &mut Vec<TermId>) -> TermId {
        match &expr.kind {
            ExprKind::Literal(value) => terms.constant(*value, expr.width),
            ExprKind::Variable(index) => scope[*index],
            ExprKind::Call(instance, operands) => {
                let operands: SmallVec<_, 4> =
                    operands.iter().map(|operand| self.expression(terms, operand, scope)).collect();
                self.inline(terms, instance, &operands)
            }
            ExprKind::Let(values) => {
                let mut inner = scope.clone();
                for value in values {
                    let value = self.expression(terms, value, &mut inner);
                    inner.push(value);
                }
                inner[inner.len() - 1]
            }
            ExprKind::Named(_, inner) | ExprKind::Flagged(_, inner) => self.expression(terms, inner, scope),
        }
    }
}

/// The semantics in one function's floating-point mode.
pub struct Meaning<'a> {
    pub semantics: &'a Semantics<'a>,
    pub mode: Mode,
    pub parameters: Vec<u64>,
}

impl<'a> Meaning<'a> {
    pub fn new(semantics: &'a Semantics<'a>, mode: Mode) -> Result<Self, String> {
        let value = |name: &String| match mode.get_parameter(name) {
            Some(bit) => Ok(u64::from(bit)),
            None if Target::is_feature(name) => Ok(semantics.target.has(name).into()),
            None => Err(format!("the parameter `{name}` has no value")),
        };
        let parameters = semantics.rules.parameters.iter().map(value).collect::<Result<_, _>>()?;
        Ok(Self { semantics, mode, parameters })
    }

    /// Whether a call gives a canonical float, with nothing known of its operands.
    pub fn is_canonical(&self, function: FunctionId, width: Width) -> bool {
        let when = self.semantics.canonical.get(&(function, width));
        when.is_some_and(|when| when.program.evaluate(|_| Some(0), &self.parameters) == Some(1))
    }

    /// The value of a call. `widths` are those of the operands and then the result's.
    pub fn call(
        &self,
        function: FunctionId,
        widths: &[Width],
        operands: &[u128],
        guess: Guess,
    ) -> Option<u128> {
        if function == FREEZE {
            return operands.first().copied();
        }
        if let Some(value) = host::value(self.semantics.name(function), widths, operands) {
            return Some(value);
        }
        let instance = self.semantics.rules.instance(function, widths)?;
        let program = instance.program();
        program.interpret(|step, values| match step.op {
            Op::Variable(number) => operands.get(number as usize).copied(),
            Op::Parameter(number) => Some(self.parameters[number as usize].into()),
            Op::Opaque(open) => {
                let from = step.operands.first().map_or(0, |id| program.steps()[id.index()].width);
                approximate::value(self.semantics.name(open), from, values, guess)
            }
            Op::Constant(_) | Op::Primitive(_) => None,
        })
    }

    /// The whole definition of a call, for Z3.
    pub fn define(
        &self,
        terms: &mut Terms,
        function: FunctionId,
        operands: &[TermId],
        width: Width,
    ) -> Option<TermId> {
        let instance = self.semantics.instance(terms, function, operands, width)?;
        Some(terms.rewrite(instance.program(), |terms, step| match step.op {
            Op::Variable(number) => Some(operands[number as usize]),
            Op::Parameter(number) => {
                Some(terms.constant(self.parameters[number as usize].into(), step.width))
            }
            _ => None,
        }))
    }
}
