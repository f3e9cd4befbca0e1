//! The forms that hold patterns and results: the five kinds of rule, and `lift`.

use eggsel_verify::{Body, Draft, Error, Expr, Inference, Size, Span, Syntax};

use super::inline::{Inliner, Variable};
use super::{
    Action, FunctionId, Input, Lift, MAX_SLOTS, Origin, Pattern, Rule, RuleSet, Shape, Slot, Sources, Width,
};
use crate::target::Target;

/// The fast-math flags that have no `promise`: the prover itself knows what they allow.
const PERMISSIONS: [&str; 3] = ["nsz", "contract", "reassoc"];

/// A rule's form, with its options set apart.
#[derive(Default)]
struct Parts<'a> {
    positional: Vec<&'a Syntax>,
    guard: Option<&'a Syntax>,
    when: Vec<String>,
    ordered: bool,
}

impl<'a> Parts<'a> {
    fn split(items: &'a [Syntax]) -> Result<Self, Error> {
        let mut parts = Parts::default();
        let mut items = items.iter();
        while let Some(item) = items.next() {
            let mut value = || items.next().ok_or_else(|| item.span.error(format!("`{item}` needs a value")));
            match item.as_atom().filter(|word| word.starts_with(':')) {
                None => parts.positional.push(item),
                Some(":ordered") => parts.ordered = true,
                Some(":if") if parts.guard.is_some() => {
                    return Err(item.span.error("a rule has one guard: use `and`"));
                }
                Some(":if") => parts.guard = Some(value()?),
                Some(":when") => {
                    for feature in value()?.list("(FEATURE !FEATURE ...)")? {
                        let text = feature.atom("a feature")?;
                        if !Target::is_feature(text.strip_prefix('!').unwrap_or(text)) {
                            return Err(feature.span.error(format!("there is no feature `{text}`")));
                        }
                        parts.when.push(text.to_string());
                    }
                }
                Some(other) => return Err(item.span.error(format!("there is no option `{other}`"))),
            }
        }
        Ok(parts)
    }
}

/// What a rule does with a match, as far as it is known before widths are.
enum Verb {
    Equal,
    Refine,
    Derive(super::FactId),
    Lower(FunctionId, Vec<Width>),
    View(FunctionId, Vec<Width>),
}

/// Gives slots to the variables, all but the first if that is a view's `m`.
fn assign_slots(
    inference: &Inference,
    is_view: bool,
    span: Span,
) -> Result<(Vec<Variable>, Vec<String>), Error> {
    let names: Vec<String> = inference.variables().skip(is_view.into()).map(String::from).collect();
    if names.len() > MAX_SLOTS {
        return Err(span.error(format!("there may be at most {MAX_SLOTS} variables")));
    }
    let slots = names.iter().zip(0..).map(|(name, slot)| match name.starts_with('#') {
        true => Variable::Input(Input::Constant(Slot(slot))),
        false => Variable::Value(Slot(slot)),
    });
    Ok((is_view.then_some(Variable::Input(Input::Modifiers)).into_iter().chain(slots).collect(), names))
}

impl Pattern {
    /// Calls `visit` on this pattern and on every pattern inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Pattern)) {
        visit(self);
        match &self.shape {
            Shape::Operation { operands, .. } => operands.iter().for_each(|operand| operand.visit(visit)),
            Shape::Named(_, inner) => inner.visit(visit),
            _ => {}
        }
    }
}

impl RuleSet {
    pub(super) fn read_rule(&self, origin: &Origin, default: Width) -> Result<Rule, Error> {
        let form = &origin.form;
        let (head, items) = form.call("a rule")?;
        let parts = Parts::split(items)?;
        let (verb, pattern, outputs) = self.verb(head, &parts.positional, form.span)?;
        let name = parts.positional[0].atom("the rule's name")?.to_string();

        let mut inference = Inference::new(&self.library);
        if let Verb::View(_, widths) = &verb {
            inference.declare("m", widths[1]);
        }
        let pattern = inference.pattern(pattern)?;
        let outputs = outputs.into_iter().map(|output| inference.expression(output));
        let outputs = outputs.collect::<Result<Vec<_>, _>>()?;
        let guard = parts.guard.map(|guard| inference.expression(guard)).transpose()?;
        guard.iter().try_for_each(|guard| inference.require(guard, 1))?;
        self.settle(&verb, &mut inference, &pattern, &outputs, default)?;
        outputs.iter().chain(&guard).for_each(|draft| inference.default(draft, default));

        let (variables, names) = assign_slots(&inference, matches!(verb, Verb::View(..)), form.span)?;
        let mut inliner = Inliner::new(self, &variables);
        let matched = inference.finish(&pattern)?;
        let pattern = inliner.pattern(&matched)?;
        self.check_pattern(&verb, &pattern, &names).map_err(|why| matched.span.error(why))?;
        let outputs = outputs.iter().map(|output| inference.finish(output)).collect::<Result<Vec<_>, _>>()?;
        let action = self.action(verb, &mut inliner, &matched, &outputs)?;
        let guard = guard.map(|guard| inliner.formula(&inference.finish(&guard)?)).transpose()?;
        let Parts { when, ordered, .. } = parts;
        Ok(Rule { name, pattern, guard, when, ordered, action, variables: names, origin: origin.clone() })
    }

    /// The kind of rule, its pattern, and the expressions that it computes from a match.
    fn verb<'a>(
        &self,
        head: &str,
        items: &[&'a Syntax],
        span: Span,
    ) -> Result<(Verb, &'a Syntax, Vec<&'a Syntax>), Error> {
        Ok(match (head, items) {
            ("rule", &[_, pattern, result]) => (Verb::Equal, pattern, vec![result]),
            ("refine", &[_, pattern, result]) => (Verb::Refine, pattern, vec![result]),
            ("derive", &[_, fact, pattern, value]) => {
                let id = self.fact(fact.atom("a fact")?);
                let id = id.ok_or_else(|| fact.span.error(format!("there is no fact `{fact}`")))?;
                (Verb::Derive(id), pattern, vec![value])
            }
            ("lower", &[_, pattern, call]) => {
                let (name, operands) = call.call("(INSTRUCTION OPERAND...)")?;
                let (function, widths) = self.machine_function(&call.list("a call")?[0])?;
                let mut results = self.encodings.iter().flat_map(|encoding| &encoding.results);
                if !Sources::is_builtin(span) && !results.any(|&(.., computed)| computed == Some(function)) {
                    return Err(call
                        .span
                        .error(format!("`{name}` has no encoding, so it is no instruction")));
                }
                if operands.len() != widths.len() - 1 {
                    let (wanted, given) = (widths.len() - 1, operands.len());
                    return Err(call
                        .span
                        .error(format!("the number of operands of `{name}` is {wanted}, not {given}")));
                }
                (Verb::Lower(function, widths), pattern, operands.iter().collect())
            }
            ("view", &[_, reader, pattern, inner, modifiers]) => {
                let (function, widths) = self.machine_function(reader)?;
                if widths.len() != 3 {
                    return Err(reader.span.error("a reader takes a register and modifiers"));
                }
                (Verb::View(function, widths), pattern, vec![inner, modifiers])
            }
            ("derive", _) => return Err(span.error("expected (derive NAME FACT PATTERN VALUE)")),
            ("lower", _) => return Err(span.error("expected (lower NAME PATTERN (INSTRUCTION OPERAND...))")),
            ("view", _) => return Err(span.error("expected (view NAME READER PATTERN INNER MODIFIERS)")),
            _ => return Err(span.error(format!("expected ({head} NAME PATTERN RESULT)"))),
        })
    }

    /// An instruction or a reader, with the widths of its arguments and result.
    fn machine_function(&self, name: &Syntax) -> Result<(FunctionId, Vec<Width>), Error> {
        let function = self.named(name)?;
        let declared = &self.library[function];
        if !declared.signature.variables.is_empty() {
            return Err(name
                .span
                .error(format!("`{name}` has width variables, so it is no instruction or reader")));
        }
        if matches!(&declared.body, Body::Defined { value, .. } if !Sources::is_builtin(value.span)) {
            return Err(name.span.error(format!("`{name}` is not built in, so no processor has it")));
        }
        let instance = self.library.instance(function, &declared.signature.at(0), name.span)?;
        if instance.asks {
            return Err(name.span.error(format!("the meaning of `{name}` depends on a fact or a hint")));
        }
        Ok((function, instance.widths.clone()))
    }

    /// Relates the outputs' widths to the pattern's, and closes the pattern's.
    fn settle(
        &self,
        verb: &Verb,
        inference: &mut Inference,
        pattern: &Draft,
        outputs: &[Draft],
        default: Width,
    ) -> Result<(), Error> {
        match verb {
            Verb::Equal | Verb::Refine => inference.equate(&outputs[0], pattern)?,
            Verb::Derive(fact) => {
                match self.library[self.facts[usize::from(fact.0)].holds].signature.sizes[0] {
                    Size::Fixed(width) => inference.require(&outputs[0], width)?,
                    _ => inference.equate(&outputs[0], pattern)?,
                }
            }
            Verb::View(_, widths) => inference.require(&outputs[1], widths[1])?,
            Verb::Lower(..) => {}
        }
        inference.default(pattern, default);
        // Only now, because a value may be narrower than the register that holds it.
        match verb {
            Verb::Lower(_, widths) => {
                outputs.iter().zip(widths).for_each(|(draft, &width)| inference.suggest(draft, width))
            }
            Verb::View(_, widths) => inference.suggest(&outputs[0], widths[2]),
            _ => {}
        }
        Ok(())
    }

    fn check_pattern(&self, verb: &Verb, pattern: &Pattern, names: &[String]) -> Result<(), String> {
        let (mut bound, mut operations, mut flagged) = ([false; MAX_SLOTS], 0, Vec::new());
        pattern.visit(&mut |part| match &part.shape {
            Shape::Value(slot) | Shape::Constant(slot) | Shape::Named(slot, _) => {
                bound[usize::from(slot.0)] = true
            }
            Shape::Operation { op, flags, .. } => {
                operations += 1;
                flagged.extend(flags.iter().map(|flag| (flag.as_str(), *op)));
            }
            Shape::Literal(_) => {}
        });
        if let Some((name, _)) = names.iter().zip(bound).find(|(_, bound)| !bound) {
            return Err(format!("`{name}` is no longer in the pattern once its functions are inlined"));
        }
        for (flag, op) in flagged {
            if !matches!(verb, Verb::Refine) {
                return Err("only `refine` may use `with`".into());
            } else if !PERMISSIONS.contains(&flag) && self.promise(flag, op).is_none() {
                return Err(format!("`{}` has no flag `{flag}`", self.operations[usize::from(op.0)].name));
            }
        }
        match verb {
            Verb::Equal | Verb::Refine if operations == 0 => Err("this pattern needs an operation".into()),
            Verb::Derive(_) if operations > 1 => Err("`derive` matches one operation at most".into()),
            _ => Ok(()),
        }
    }

    fn action(
        &self,
        verb: Verb,
        inliner: &mut Inliner,
        pattern: &Expr,
        outputs: &[Expr],
    ) -> Result<Action, Error> {
        let fits = |expr: &Expr, room: Width| match expr.width <= room {
            true => Ok(()),
            false => {
                Err(expr.span.error(format!("this has width {}, but there is room for {room}", expr.width)))
            }
        };
        Ok(match verb {
            Verb::Equal => Action::Equal(inliner.template(&outputs[0])?),
            Verb::Refine => Action::Refine(inliner.template(&outputs[0])?),
            Verb::Derive(fact) => {
                let super::Fact { name, holds, .. } = &self.facts[usize::from(fact.0)];
                if self.instance(*holds, &[outputs[0].width, pattern.width, 1]).is_none() {
                    return Err(pattern
                        .span
                        .error(format!("`{name}` means nothing at width {}", pattern.width)));
                }
                Action::Derive(fact, inliner.formula(&outputs[0])?)
            }
            Verb::Lower(instruction, widths) => {
                outputs.iter().chain([pattern]).zip(widths).try_for_each(|(expr, room)| fits(expr, room))?;
                let operands = outputs.iter().map(|operand| inliner.template(operand));
                Action::Lower { instruction, operands: operands.collect::<Result<_, _>>()? }
            }
            Verb::View(reader, widths) => {
                [pattern, &outputs[0]].into_iter().try_for_each(|expr| fits(expr, widths[2]))?;
                Action::View {
                    reader,
                    inner: inliner.template(&outputs[0])?,
                    modifiers: inliner.formula(&outputs[1])?,
                }
            }
        })
    }

    pub(super) fn read_lift(&self, form: &Syntax, default: Width) -> Result<Lift, Error> {
        let usage = "(lift OPCODE (ARG...) RESULT...)";
        let [opcode, arguments, results @ ..] = form.call(usage)?.1 else {
            return Err(form.span.error(format!("expected {usage}")));
        };
        let mut inference = Inference::new(&self.library);
        let mut operands = Vec::new();
        for argument in arguments.list("(ARG...)")? {
            argument.atom("a name")?;
            operands.push(inference.pattern(argument)?);
            if inference.variables().len() != operands.len() {
                return Err(argument.span.error("expected a new name"));
            }
        }
        let results =
            results.iter().map(|result| inference.expression(result)).collect::<Result<Vec<_>, _>>()?;
        results.iter().chain(&operands).for_each(|draft| inference.default(draft, default));

        let (variables, _) = assign_slots(&inference, false, arguments.span)?;
        let mut inliner = Inliner::new(self, &variables);
        let results = results.iter().map(|result| inliner.template(&inference.finish(result)?));
        let operands = operands.iter().map(|operand| inference.finish(operand).map(|expr| expr.width));
        Ok(Lift {
            opcode: opcode.atom("an opcode")?.to_string(),
            operands: operands.collect::<Result<_, _>>()?,
            results: results.collect::<Result<_, _>>()?,
        })
    }
}
