//! When a pattern is poison, which any result refines.
//!
//! An operation that breaks a flag's `promise` is poison. The proof may assume that promise only where the
//! poison reaches the root of the pattern. Variables count as never poison, which assumes less.

use eggsel_verify::{Primitive, TermId};

use super::statement::Match;
use crate::rules::{Pattern, Shape};

/// Returns a condition under which every bit of `pattern` is poison.
pub fn build_poison_condition(matched: &mut Match, pattern: &Pattern) -> Option<TermId> {
    let never = matched.claim.terms.constant(0, 1);
    let (op, flags, operands) = match &pattern.shape {
        Shape::Named(_, inner) => return build_poison_condition(matched, inner),
        Shape::Operation { op, flags, operands } => (*op, flags, operands),
        Shape::Value(_) | Shape::Constant(_) | Shape::Literal(_) => return Some(never),
    };
    let conditions: Vec<_> =
        operands.iter().map(|operand| build_poison_condition(matched, operand)).collect::<Option<_>>()?;
    let values: Vec<_> =
        operands.iter().chain([pattern]).map(|part| matched.pattern(part)).collect::<Option<_>>()?;
    let (name, claim) = (matched.get_operation(pattern)?.0, &mut matched.claim);
    let mut causes = match (name, &conditions[..]) {
        ("select", &[condition, if_true, if_false]) => {
            vec![condition, claim.terms.primitive(Primitive::Select, &[values[0], if_true, if_false])]
        }
        // The halves may be vector elements, and one that is poison leaves the other defined.
        ("concat", halves) => vec![claim.terms.primitive(Primitive::And, halves)],
        _ => conditions,
    };
    for promise in flags.iter().filter_map(|flag| claim.set.promise(flag, op)) {
        let holds = claim.call(promise, &values, 1)?;
        causes.push(claim.terms.primitive(Primitive::Not, &[holds]));
    }
    Some(causes.into_iter().fold(never, |any, cause| claim.terms.primitive(Primitive::Or, &[any, cause])))
}
