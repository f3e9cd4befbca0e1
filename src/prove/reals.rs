//! Rules under `reassoc`, read as identities of arithmetic that does not round.
//!
//! NaNs, infinities and the signs of zeros still count, unless `nnan`, `ninf` or `nsz` excludes them.

use eggsel_verify::{Body, Primitive, Real, RealIdentity, TermId};
use hashbrown::HashMap;

use super::statement::Match;
use crate::rules::{Build, OpId, Pattern, Shape, Template, Width};

/// The operations that round a sum or a product.
const ARITHMETIC: [&str; 3] = ["fadd", "fmul", "fma"];

fn has_flag(flags: &[String], name: &str) -> bool {
    flags.iter().any(|flag| flag == name)
}

/// Whether all arithmetic in `pattern` has `reassoc`, and `result` equals it when nothing rounds. The guard
/// is used only to show that `result` is not a signalling NaN.
pub fn is_identity(matched: &mut Match, pattern: &Pattern, result: &Template) -> bool {
    let mut permitted = Vec::new();
    pattern.visit(&mut |part| {
        if let Some((name, flags, _)) = matched.get_operation(part)
            && ARITHMETIC.contains(&name)
        {
            permitted.push(has_flag(flags, "reassoc"));
        }
    });
    !permitted.is_empty()
        && !permitted.contains(&false)
        && build_identity(matched, pattern, result)
            .is_some_and(|identity| identity.is_proved(&matched.claim.terms))
}

fn build_identity(matched: &mut Match, pattern: &Pattern, result: &Template) -> Option<RealIdentity> {
    let mut reader = Reader { matched, read: HashMap::new() };
    let (_, left) = reader.pattern(pattern)?;
    let (result_term, right) = reader.template(result, pattern.width)?;
    let (mut not_nan, mut not_infinite) = (Vec::new(), Vec::new());
    reader.collect_promised("nnan", pattern, &mut not_nan)?;
    reader.collect_promised("ninf", pattern, &mut not_infinite)?;
    let is_signalling = matched.call_by_name("is-signalling", &[result_term], 1)?;
    let nans_are_equal = left.has_arbitrary_nan() && matched.claim.is_impossible(is_signalling);
    let zeros_are_equal = matched.ignores_sign_of_zero(pattern);
    Some(RealIdentity { left, right, not_nan, not_infinite, nans_are_equal, zeros_are_equal })
}

/// A value as bits, and as a real number.
type Reading = (TermId, Real);

struct Reader<'a, 'b> {
    matched: &'a mut Match<'b>,
    /// The parts of the pattern, which the result may name or repeat.
    read: HashMap<TermId, Real>,
}

impl Reader<'_, '_> {
    fn pattern(&mut self, pattern: &Pattern) -> Option<Reading> {
        let term = self.matched.pattern(pattern)?;
        let real = match &pattern.shape {
            Shape::Named(_, inner) => self.pattern(inner)?.1,
            Shape::Operation { op, flags, operands } => {
                let exact = has_flag(flags, "reassoc") || operands[0].width <= pattern.width;
                let operands = operands.iter().map(|operand| self.pattern(operand)).collect::<Option<_>>()?;
                self.operation(*op, operands, pattern.width, exact).unwrap_or(Real::Float(term))
            }
            _ => Real::Float(term),
        };
        Some((term, self.read.entry(term).or_insert(real).clone()))
    }

    /// Appends the operands and results of the operations with `flag` whose poison always reaches the root.
    fn collect_promised(&mut self, flag: &str, pattern: &Pattern, promised: &mut Vec<Real>) -> Option<()> {
        if let Shape::Named(_, inner) = &pattern.shape {
            return self.collect_promised(flag, inner, promised);
        }
        let Some((name, flags, operands)) = self.matched.get_operation(pattern) else { return Some(()) };
        let is_arithmetic = ARITHMETIC.contains(&name) || name == "fconv";
        if is_arithmetic && has_flag(flags, flag) {
            for part in operands.iter().chain([pattern]) {
                promised.push(self.pattern(part)?.1);
            }
        }
        if is_arithmetic || matches!(name, "xor" | "and" | "or") {
            operands.iter().try_for_each(|operand| self.collect_promised(flag, operand, promised))?;
        }
        Some(())
    }

    /// The result may round to `precision`, the pattern's width, but to nothing narrower.
    fn template(&mut self, template: &Template, precision: Width) -> Option<Reading> {
        let term = self.matched.template(template)?;
        let real = match (self.read.get(&term), &template.build) {
            (Some(real), _) => Some(real.clone()),
            (None, Build::Operation { op, operands }) => {
                let operands = operands
                    .iter()
                    .map(|operand| self.template(operand, precision))
                    .collect::<Option<_>>()?;
                self.operation(*op, operands, template.width, template.width >= precision)
            }
            (None, _) => None,
        };
        Some((term, real.unwrap_or(Real::Float(term))))
    }

    /// `None` for an operation that has no real counterpart. One that rounds has one if it may be `exact`.
    fn operation(&self, op: OpId, operands: Vec<Reading>, width: Width, exact: bool) -> Option<Real> {
        let claim = &self.matched.claim;
        let operation = &claim.set.operations[usize::from(op.0)];
        let real = |index: usize| operands[index].1.clone();
        let product = || Real::Product([real(0), real(1)].into());
        match (operation.name.as_str(), &claim.set.library()[operation.function].body) {
            ("fadd", _) if exact => Some(Real::Sum([real(0), real(1)].into())),
            ("fmul", _) if exact => Some(product()),
            ("fma", _) if exact => Some(Real::Sum([product(), real(2)].into())),
            ("fconv", _) if exact => Some(real(0)),
            (_, &Body::Primitive(primitive @ (Primitive::Xor | Primitive::And | Primitive::Or))) => {
                real(0).with_sign(primitive, claim.terms.value(operands[1].0)?, width)
            }
            _ => None,
        }
    }
}
