//! Splits a condition into cases, of which one is true whenever the condition is.

use super::BUDGETS;
use super::smt::{self, Arithmetic, Reply};
use crate::{Op, Primitive, TermId, Terms};

/// How many values of one variable are worth listing: enough for "a power of two, or zero".
const MAX_VALUES: usize = 65;

/// The condition at each value of a variable, if one of its conjuncts leaves that only a few.
pub(super) fn by_value(terms: &mut Terms, condition: TermId) -> Option<Vec<TermId>> {
    let (variable, values) =
        conjuncts(terms, condition).into_iter().find_map(|part| few_values(terms, part))?;
    let case = |value| {
        let case = assuming(terms, condition, variable, value);
        shifts_as_products(terms, case)
    };
    Some(values.into_iter().map(case).collect())
}

/// The condition where `term` has this value. The equation stays, so that a model of the case is
/// one of the condition.
fn assuming(terms: &mut Terms, condition: TermId, term: TermId, value: TermId) -> TermId {
    let applies = terms.primitive(Primitive::Eq, &[term, value]);
    let case = terms.substitute(condition, |id| (id == term).then_some(value));
    terms.primitive(Primitive::And, &[applies, case])
}

fn conjuncts(terms: &Terms, condition: TermId) -> Vec<TermId> {
    let mut found = vec![condition];
    let mut next = 0;
    while let Some(&id) = found.get(next) {
        if terms[id].op == Op::Primitive(Primitive::And) {
            let new: Vec<_> = terms[id].operands.iter().filter(|operand| !found.contains(operand)).collect();
            found.extend(new);
        }
        next += 1;
    }
    found
}

/// The only variable of `condition`, and all its values that make the condition true.
fn few_values(terms: &mut Terms, mut condition: TermId) -> Option<(TermId, Vec<TermId>)> {
    let mut leaves = terms.reachable(condition);
    leaves.retain(|&id| !matches!(terms[id].op, Op::Constant(_) | Op::Primitive(_)));
    let &[variable] = &leaves[..] else { return None };
    let mut values = Vec::new();
    while values.len() <= MAX_VALUES && terms[variable].width > 1 {
        match smt::query(&terms.program(condition), Arithmetic::Exact, BUDGETS[0]) {
            Reply::Unsatisfiable => return Some((variable, values)),
            Reply::Unknown => break,
            Reply::Model(model) => {
                let value = terms.constant(model.evaluate(&terms.program(variable)), terms[variable].width);
                let same = terms.primitive(Primitive::Eq, &[variable, value]);
                let other = terms.primitive(Primitive::Not, &[same]);
                condition = terms.primitive(Primitive::And, &[condition, other]);
                values.push(value);
            }
        }
    }
    None
}

/// Z3's rewriter collects the terms of a sum of products, but takes a shift for wiring.
fn shifts_as_products(terms: &mut Terms, root: TermId) -> TermId {
    terms.rewrite(&terms.program(root), |terms, term| {
        let (Op::Primitive(Primitive::Shl), &[value, amount]) = (term.op, &term.operands[..]) else {
            return None;
        };
        terms.value(amount)?;
        let one = terms.constant(1, term.width);
        let factor = terms.primitive(Primitive::Shl, &[one, amount]);
        Some(terms.primitive(Primitive::Mul, &[value, factor]))
    })
}

/// The condition at each value of one shift amount. A shift by a constant is only wiring.
pub(super) fn by_shift_amount(terms: &mut Terms, condition: TermId) -> Option<Vec<TermId>> {
    let is_shift = |op| matches!(op, Op::Primitive(Primitive::Shl | Primitive::Lshr | Primitive::Ashr));
    let shifts = terms.reachable(condition).into_iter().filter(|&id| is_shift(terms[id].op));
    let amount =
        shifts.map(|shift| terms[shift].operands[1]).find(|&amount| terms.value(amount).is_none())?;
    let width = terms[amount].width;
    let limit = terms.constant(width.into(), width);
    let in_range = terms.primitive(Primitive::Ult, &[amount, limit]);
    let beyond = terms.primitive(Primitive::Not, &[in_range]);
    let mut cases = vec![terms.primitive(Primitive::And, &[beyond, condition])];
    for value in 0..width {
        let value = terms.constant(value.into(), width);
        cases.push(assuming(terms, condition, amount, value));
    }
    Some(cases)
}
