//! The values that `contract` allows a pattern to have.
//!
//! An add that has the flag may be fused with an operand that is a multiply with the flag, through sign
//! operations and widening conversions. The flag allows nothing else, so the proof stays bit-exact.

use eggsel_verify::{Primitive, TermId, mask};

use super::statement::Match;
use crate::rules::{Pattern, Shape};

/// Bounds the size of a claim. Leaving a value out can only make a proof fail.
const MAX_VALUES: usize = 64;

/// Returns the term of `pattern` for each choice of adds to fuse. The first has none fused.
pub fn list_contracted_values(matched: &mut Match, pattern: &Pattern) -> Option<Vec<TermId>> {
    let mut adds = Vec::new();
    pattern.visit(&mut |part| {
        if let Some(("fadd", flags, operands)) = matched.get_operation(part)
            && has_contract(flags)
        {
            adds.push((part, operands));
        }
    });
    let mut fusions = Vec::new();
    for (add, operands) in adds {
        let unfused = matched.pattern(add)?;
        for (product, addend) in [(&operands[0], &operands[1]), (&operands[1], &operands[0])] {
            let addend = matched.pattern(addend)?;
            for [left, right] in find_multiplicands(matched, product).unwrap_or_default() {
                fusions.push((unfused, matched.call_by_name("fma", &[left, right, addend], add.width)?));
            }
        }
    }
    // Substituting terms gives all uses of one add the same value. An outer add has a larger index than
    // those inside it, and goes first because its term changes when they do.
    fusions.sort_by_key(|&(unfused, _)| std::cmp::Reverse(unfused.index()));
    let mut values = vec![matched.pattern(pattern)?];
    for (unfused, fused) in fusions {
        for value in values.clone() {
            let contracted = matched.claim.terms.substitute(value, |term| (term == unfused).then_some(fused));
            if values.len() < MAX_VALUES && !values.contains(&contracted) {
                values.push(contracted);
            }
        }
    }
    Some(values)
}

fn has_contract(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag == "contract")
}

/// Returns pairs of terms whose exact product is `pattern` before rounding, if that is a `contract` multiply.
fn find_multiplicands(matched: &mut Match, pattern: &Pattern) -> Option<Vec<[TermId; 2]>> {
    if let Shape::Named(_, inner) = &pattern.shape {
        return find_multiplicands(matched, inner);
    }
    let width = pattern.width;
    match matched.get_operation(pattern)? {
        ("fmul", flags, [left, right]) if has_contract(flags) => {
            Some(vec![[matched.pattern(left)?, matched.pattern(right)?]])
        }
        ("fconv", _, [narrow]) if narrow.width < width => {
            let pairs = find_multiplicands(matched, narrow)?;
            let mut extend = |term| matched.call_by_name("fconv", &[term], width);
            pairs.into_iter().map(|[left, right]| Some([extend(left)?, extend(right)?])).collect()
        }
        (name, _, [inner, Pattern { shape: Shape::Literal(bits), .. }]) => {
            let pairs = find_multiplicands(matched, inner)?;
            let (terms, magnitude_mask) = (&mut matched.claim.terms, mask(width) >> 1);
            let sign_mask = magnitude_mask + 1;
            let mut apply = |primitive, term, bits| {
                let constant = terms.constant(bits, width);
                terms.primitive(primitive, &[term, constant])
            };
            let (is_absolute, is_negated) = match (name, u128::from(*bits)) {
                ("xor", bits) if bits == sign_mask => (false, true),
                ("and", bits) if bits == magnitude_mask => (true, false),
                ("or", bits) if bits == sign_mask => (true, true),
                _ => return None,
            };
            let mut signed_pairs = Vec::new();
            for mut pair in pairs {
                if is_absolute {
                    pair = pair.map(|term| apply(Primitive::And, term, magnitude_mask));
                }
                if is_negated {
                    let negated = pair.map(|term| apply(Primitive::Xor, term, sign_mask));
                    signed_pairs.extend([[negated[0], pair[1]], [pair[0], negated[1]]]);
                } else {
                    signed_pairs.push(pair);
                }
            }
            signed_pairs.truncate(MAX_VALUES);
            Some(signed_pairs)
        }
        _ => None,
    }
}
