//! What each kind of rule claims. `None` means that a function lacks the widths that it is used at.

use eggsel_verify::{Format, Op, Primitive, TermId, Terms, mask};
use hashbrown::{HashMap, HashSet};

use super::claim::{Claim, Finding};
use super::contraction::list_contracted_values;
use super::poison::build_poison_condition;
use super::reals;
use crate::rules::{
    Action, Build, Fact, Formula, FunctionId, Input, MAX_SLOTS, OpId, Operation, Pattern, Rule, RuleSet,
    Shape, Slot, Template, Width,
};

/// The operations that can give a float, besides those that have a promise for `nnan`.
const OTHER_FLOAT_OPERATIONS: [&str; 8] =
    ["and", "or", "xor", "ldexp", "frexp-mant", "div-fixup", "fmul-legacy", "fma-legacy"];

pub fn prove_commutes(set: &RuleSet, operation: &Operation, width: Width) -> Option<Finding> {
    let mut claim = Claim::new(set);
    let mut widths = set.library()[operation.function].signature.at(width);
    let result = widths.pop()?;
    let mut operands: Vec<_> =
        widths.iter().zip('a'..).map(|(&width, name)| claim.value(name, width)).collect();
    let straight = claim.call(operation.function, &operands, result)?;
    operands.swap(0, 1);
    let swapped = claim.call(operation.function, &operands, result)?;
    claim.show("result", straight);
    claim.show("swapped", swapped);
    let goal = claim.equal(straight, swapped);
    Some(claim.prove(goal))
}

/// An analysis starts from 0 and gathers what it learns with `or`.
pub fn prove_fact_laws(set: &RuleSet, fact: &Fact, width: Width) -> Option<Finding> {
    let mut claim = Claim::new(set);
    let size = set.library()[fact.holds].signature.at(width)[0];
    let (x, f, g) = (claim.value("x", width), claim.bits("f", size), claim.bits("g", size));
    let (nothing, both) = (claim.terms.constant(0, size), claim.terms.primitive(Primitive::Or, &[f, g]));
    let [nothing, f, g, both] = [nothing, f, g, both].map(|known| claim.call(fact.holds, &[known, x], 1));
    let each = claim.terms.primitive(Primitive::And, &[f?, g?]);
    let goal = claim.terms.primitive(Primitive::Select, &[each, both?, nothing?]);
    let goal = claim.terms.primitive(Primitive::And, &[goal, nothing?]);
    Some(claim.prove(goal))
}

pub fn prove_rule<'a>(claim: Claim<'a>, rule: &'a Rule) -> Option<Finding> {
    let set = claim.set;
    let mut matched = Match { claim, rule, slots: [None; MAX_SLOTS], inputs: HashMap::new() };
    let register = match &rule.action {
        Action::View { reader, inner, .. } => Some(matched.read_register(*reader, inner)?),
        _ => None,
    };
    let pattern = matched.pattern(&rule.pattern)?;
    if let Some(guard) = &rule.guard {
        let guard = matched.formula(guard)?;
        matched.claim.assume(guard);
    }
    let result = match &rule.action {
        Action::Equal(result) => matched.template(result)?,
        Action::Refine(result) => return matched.prove_refinement(pattern, result),
        Action::Derive(fact, value) => {
            let (fact, value) = (&set.facts[usize::from(fact.0)], matched.formula(value)?);
            matched.claim.show("pattern", pattern);
            matched.claim.show_bits(format!("({} pattern)", fact.name), value);
            let goal = matched.claim.call(fact.holds, &[value, pattern], 1)?;
            return Some(matched.claim.prove(goal));
        }
        Action::Lower { instruction, operands } => {
            let result = matched.execute(*instruction, operands)?;
            with_nan_of(&mut matched.claim.terms, result, pattern)
        }
        Action::View { reader, inner, modifiers } => matched.view(*reader, register?, inner, modifiers)?,
    };
    let mut claim = matched.claim;
    let result = claim.terms.resize(result, rule.pattern.width);
    claim.show("pattern", pattern);
    claim.show("result", result);
    let goal = claim.equal(pattern, result);
    Some(claim.prove(goal))
}

/// A match of one rule against arbitrary values.
pub struct Match<'a> {
    pub claim: Claim<'a>,
    rule: &'a Rule,
    slots: [Option<TermId>; MAX_SLOTS],
    inputs: HashMap<Input, TermId>,
}

/// A view's register, and what its reader sees of it under the modifiers `m`.
struct Register {
    contents: TermId,
    seen: TermId,
}

impl<'a> Match<'a> {
    fn name(&self, slot: Slot) -> &str {
        &self.rule.variables[usize::from(slot.0)]
    }

    fn bind(&mut self, slot: Slot, term: TermId) {
        if let Some(earlier) = self.slots[usize::from(slot.0)] {
            let same = self.claim.equal(earlier, term);
            self.claim.assume(same);
        } else {
            self.slots[usize::from(slot.0)] = Some(term);
            self.claim.show(self.name(slot).to_string(), term);
        }
    }

    fn operation(&mut self, op: OpId, operands: &[TermId], width: Width) -> Option<TermId> {
        self.claim.call(self.claim.set.operations[usize::from(op.0)].function, operands, width)
    }

    pub fn call_by_name(&mut self, name: &str, operands: &[TermId], width: Width) -> Option<TermId> {
        self.claim.call(self.claim.set.function(name)?, operands, width)
    }

    /// Returns the name, flags and operands of `pattern`, if it is an operation.
    pub fn get_operation<'p>(&self, pattern: &'p Pattern) -> Option<(&'a str, &'p [String], &'p [Pattern])> {
        let Shape::Operation { op, flags, operands } = &pattern.shape else { return None };
        Some((&self.claim.set.operations[usize::from(op.0)].name, flags, operands))
    }

    /// Whether the root of `pattern` has `nsz` and gives a float.
    pub fn ignores_sign_of_zero(&self, pattern: &Pattern) -> bool {
        match &pattern.shape {
            Shape::Named(_, inner) => self.ignores_sign_of_zero(inner),
            Shape::Operation { op, flags, .. } => {
                let set = self.claim.set;
                let gives_float = set.promise("nnan", *op).is_some()
                    || OTHER_FLOAT_OPERATIONS.contains(&&*set.operations[usize::from(op.0)].name);
                gives_float && Format::of(pattern.width).is_some() && flags.iter().any(|flag| flag == "nsz")
            }
            _ => false,
        }
    }

    /// The pattern's value, regardless of its flags.
    pub fn pattern(&mut self, pattern: &Pattern) -> Option<TermId> {
        Some(match &pattern.shape {
            Shape::Literal(value) => self.claim.terms.constant((*value).into(), pattern.width),
            &(Shape::Value(slot) | Shape::Constant(slot)) => {
                self.slots[usize::from(slot.0)].unwrap_or_else(|| {
                    let variable = self.claim.value(self.name(slot).to_string(), pattern.width);
                    *self.slots[usize::from(slot.0)].insert(variable)
                })
            }
            Shape::Named(slot, inner) => {
                let term = self.pattern(inner)?;
                self.bind(*slot, term);
                term
            }
            Shape::Operation { op, operands, .. } => {
                let terms =
                    operands.iter().map(|operand| self.pattern(operand)).collect::<Option<Vec<_>>>()?;
                self.operation(*op, &terms, pattern.width)?
            }
        })
    }

    pub fn template(&mut self, template: &Template) -> Option<TermId> {
        match &template.build {
            Build::Value(slot) => self.slots[usize::from(slot.0)],
            Build::Computed(formula) => self.formula(formula),
            Build::Operation { op, operands } => {
                let operands =
                    operands.iter().map(|operand| self.template(operand)).collect::<Option<Vec<_>>>()?;
                self.operation(*op, &operands, template.width)
            }
        }
    }

    fn formula(&mut self, formula: &Formula) -> Option<TermId> {
        let mut arguments = HashMap::new();
        for step in formula.program.steps() {
            if let Op::Variable(number) = step.op {
                arguments.insert(number, self.input(formula.inputs[number as usize], step.width)?);
            }
        }
        Some(self.claim.terms.import(&formula.program, |_, number, _| arguments[&number]))
    }

    /// A fact is anything that holds of its value, and a hint is anything at all.
    fn input(&mut self, input: Input, width: Width) -> Option<TermId> {
        if let Some(&term) = self.inputs.get(&input) {
            return Some(term);
        }
        let term = match input {
            Input::Constant(slot) => self.slots[usize::from(slot.0)]?,
            Input::Modifiers => self.claim.bits("m", width),
            Input::Hint(hint, slot) => {
                self.claim.bits(format!("({} {})", hint.name(), self.name(slot)), width)
            }
            Input::Fact(fact, slot) => {
                let fact = &self.claim.set.facts[usize::from(fact.0)];
                let known = self.claim.bits(format!("({} {})", fact.name, self.name(slot)), width);
                let holds = self.claim.call(fact.holds, &[known, self.slots[usize::from(slot.0)]?], 1)?;
                self.claim.assume(holds);
                known
            }
        };
        self.inputs.insert(input, term);
        Some(term)
    }

    /// An instruction's result, with anything at all in the registers above a narrow operand.
    fn execute(&mut self, instruction: FunctionId, operands: &[Template]) -> Option<TermId> {
        let (widths, result) = self.claim.set.signature(instruction)?;
        let mut registers = Vec::new();
        for (index, (operand, width)) in operands.iter().zip(widths).enumerate() {
            let mut register = self.template(operand)?;
            if operand.width < width {
                let above = self.claim.bits(format!("above operand {}", index + 1), width - operand.width);
                register = self.claim.terms.primitive(Primitive::Concat, &[above, register]);
            }
            registers.push(register);
        }
        self.claim.call(instruction, &registers, result)
    }

    fn read_register(&mut self, reader: FunctionId, inner: &Template) -> Option<Register> {
        let (widths, result) = self.claim.set.signature(reader)?;
        let arguments = [self.claim.bits("register", widths[0]), self.input(Input::Modifiers, widths[1])?];
        let seen = self.claim.call(reader, &arguments, result)?;
        let seen = self.claim.terms.resize(seen, inner.width);
        // Bound before the pattern is, the variable is this very term and needs no equation.
        if let Build::Value(slot) = inner.build {
            self.bind(slot, seen);
        }
        Some(Register { contents: arguments[0], seen })
    }

    fn view(
        &mut self,
        reader: FunctionId,
        register: Register,
        inner: &Template,
        modifiers: &Formula,
    ) -> Option<TermId> {
        let inner = self.template(inner)?;
        let holds_inner = self.claim.equal(inner, register.seen);
        self.claim.assume(holds_inner);
        let modifiers = self.formula(modifiers)?;
        self.claim.show_bits("new modifiers", modifiers);
        self.claim.call(reader, &[register.contents, modifiers], self.claim.set.signature(reader)?.1)
    }

    fn prove_refinement(mut self, pattern: TermId, template: &Template) -> Option<Finding> {
        let (result, shape) = (self.template(template)?, &self.rule.pattern);
        let is_poison = build_poison_condition(&mut self, shape)?;
        let is_defined = self.claim.terms.primitive(Primitive::Not, &[is_poison]);
        self.claim.assume(is_defined);
        if reals::is_identity(&mut self, shape, template) {
            return Some(self.claim.unless_vacuous(Finding::ProvedOverReals));
        }
        let (values, ignores_sign) =
            (list_contracted_values(&mut self, shape)?, self.ignores_sign_of_zero(shape));
        let mut claim = self.claim;
        claim.show("pattern", pattern);
        claim.show("result", result);
        let mut goal = claim.terms.constant(0, 1);
        for value in values {
            for allowed in with_chosen_nans(&mut claim, value, result) {
                let same = claim.equal(allowed, result);
                goal = claim.terms.primitive(Primitive::Or, &[goal, same]);
            }
            if ignores_sign {
                let terms = &mut claim.terms;
                let (rest, zero) =
                    (terms.constant(mask(shape.width) >> 1, shape.width), terms.constant(0, shape.width));
                let either = terms.primitive(Primitive::Or, &[value, result]);
                let magnitude = terms.primitive(Primitive::And, &[either, rest]);
                let both_zero = terms.primitive(Primitive::Eq, &[magnitude, zero]);
                goal = terms.primitive(Primitive::Or, &[goal, both_zero]);
            }
        }
        Some(claim.prove(goal))
    }
}

/// `result`, with the pattern's NaN for its own if both end in arithmetic that may make one. Which
/// instruction computes an operation does not decide the sign and payload.
fn with_nan_of(terms: &mut Terms, result: TermId, pattern: TermId) -> TermId {
    let parts = |id: TermId| match (terms[id].op, &terms[id].operands[..]) {
        (Op::Primitive(Primitive::Select), &[fails, nan, number])
            if terms[nan].op == Op::Primitive(Primitive::SomeNan) =>
        {
            Some([fails, nan, number])
        }
        _ => None,
    };
    match (parts(result), parts(pattern)) {
        (Some([fails, _, number]), Some([_, nan, _])) if terms[result].width == terms[pattern].width => {
            terms.primitive(Primitive::Select, &[fails, nan, number])
        }
        _ => result,
    }
}

/// Values that the pattern may have: its own, and those with the result, of either sign, as the NaN
/// that its last arithmetic makes. A few witnesses stand in for "there is a choice of NaNs".
fn with_chosen_nans(claim: &mut Claim, pattern: TermId, result: TermId) -> Vec<TermId> {
    let terms = &mut claim.terms;
    let width = terms[result].width;
    let (mut choices, mut seen, mut pending) = (HashSet::new(), HashSet::new(), vec![pattern]);
    while let Some(id) = pending.pop() {
        match terms[id].op {
            Op::Primitive(Primitive::SomeNan) if terms[id].width == width => drop(choices.insert(id)),
            Op::Primitive(primitive) if !primitive.floats().0 && seen.insert(id) => {
                pending.extend(&terms[id].operands)
            }
            _ => {}
        }
    }
    let mut values = vec![pattern];
    for sign in [0, 1 << (width - 1)].into_iter().filter(|_| !choices.is_empty()) {
        let sign = terms.constant(sign, width);
        let payload = terms.primitive(Primitive::Xor, &[result, sign]);
        let witness = terms.primitive(Primitive::SomeNan, &[payload]);
        values.push(terms.substitute(pattern, |id| choices.contains(&id).then_some(witness)));
    }
    values
}
