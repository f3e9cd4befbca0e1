//! Identities of real arithmetic, for rewrites that are allowed to round differently.
//!
//! A value is a NaN, a signed infinity, a signed zero or another real number. Operations follow IEEE 754,
//! except that they never round, overflow or underflow.

use hashbrown::HashMap;
use z3::SatResult;

use super::{BUDGETS, smt};
use crate::{Format, Op, Primitive, TermId, Terms, mask};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Real {
    /// The number that a float's encoding stands for. Only constants and changes of the sign bit
    /// are understood: any other term is a variable.
    Float(TermId),
    Sum(Box<[Real; 2]>),
    Product(Box<[Real; 2]>),
    Negation(Box<Real>),
    Magnitude(Box<Real>),
}

impl Real {
    /// What `primitive` with the constant `bits` does to `self`, if it changes only the sign bit.
    pub fn with_sign(self, primitive: Primitive, bits: u128, width: crate::Width) -> Option<Real> {
        let rest = mask(width) >> 1;
        match primitive {
            Primitive::Xor if bits == rest + 1 => Some(Real::Negation(self.into())),
            Primitive::And if bits == rest => Some(Real::Magnitude(self.into())),
            Primitive::Or if bits == rest + 1 => Some(Real::Negation(Real::Magnitude(self.into()).into())),
            _ => None,
        }
    }

    /// Whether a NaN here is made by arithmetic, and so may have any sign and payload.
    pub fn has_arbitrary_nan(&self) -> bool {
        match self {
            Real::Sum(_) | Real::Product(_) => true,
            Real::Negation(inner) => inner.has_arbitrary_nan(),
            Real::Float(_) | Real::Magnitude(_) => false,
        }
    }
}

/// The claim that `left` and `right` have the same value.
#[derive(Clone, Debug)]
pub struct RealIdentity {
    pub left: Real,
    pub right: Real,
    /// Values that are assumed not to be NaNs.
    pub not_nan: Vec<Real>,
    /// Values that are assumed not to be infinities.
    pub not_infinite: Vec<Real>,
    /// If false, the claim fails wherever either side is a NaN.
    pub nans_are_equal: bool,
    /// Whether +0 equals -0.
    pub zeros_are_equal: bool,
}

impl RealIdentity {
    pub fn is_proved(&self, terms: &Terms) -> bool {
        let mut script = Script { terms, indices: HashMap::new(), text: String::new() };
        let (left, right) = (script.define(&self.left), script.define(&self.right));
        for (property, values) in [("nan", &self.not_nan), ("inf", &self.not_infinite)] {
            for value in values {
                let index = script.define(value);
                script.text += &format!("(assert (not {property}{index}))");
            }
        }
        let Self { nans_are_equal, zeros_are_equal, .. } = self;
        let same_sign = format!("(= sign{left} sign{right})");
        script.text += &format!(
            "(assert (not (ite nan{left} (and {nans_are_equal} nan{right})
               (ite inf{left} (and inf{right} {same_sign})
                 (and (not nan{right}) (not inf{right}) (= value{left} value{right})
                      (or {zeros_are_equal} (not zero{left}) {same_sign}))))))"
        );
        smt::check("QF_NRA", &script.text, BUDGETS[1], |_| ()).0 == SatResult::Unsat
    }
}

/// SMT-LIB definitions. The value with index N has the exclusive booleans `nanN`, `infN` and `zeroN`, the
/// boolean `signN`, and the real `valueN`, which is meaningful only if the value is finite.
struct Script<'a> {
    terms: &'a Terms,
    indices: HashMap<Real, usize>,
    text: String,
}

impl Script<'_> {
    /// Defines `real` unless that is done, and returns its index.
    fn define(&mut self, real: &Real) -> usize {
        if let Some(&index) = self.indices.get(real) {
            return index;
        }
        let [nan, inf, value, sign] = self.encode(real);
        let index = self.indices.len();
        self.indices.insert(real.clone(), index);
        self.text += &format!(
            "(define-fun nan{index} () Bool {nan})
             (define-fun inf{index} () Bool (and (not nan{index}) {inf}))
             (define-fun value{index} () Real {value})
             (define-fun zero{index} () Bool (and (not nan{index}) (not inf{index}) (= value{index} 0.0)))
             (define-fun sign{index} () Bool {sign})"
        );
        index
    }

    /// Returns the expressions for `nan`, `inf`, `value` and `sign`.
    fn encode(&mut self, real: &Real) -> [String; 4] {
        match real {
            Real::Sum(operands) => {
                let [a, b] = [self.define(&operands[0]), self.define(&operands[1])];
                let sum = format!("(+ value{a} value{b})");
                // A sum is -0 only if both operands are.
                let sign = format!("(or (< {sum} 0.0) (and sign{a} sign{b}))");
                [
                    format!("(or nan{a} nan{b} (and inf{a} inf{b} (xor sign{a} sign{b})))"),
                    format!("(or inf{a} inf{b})"),
                    sum,
                    format!("(ite inf{a} sign{a} (ite inf{b} sign{b} {sign}))"),
                ]
            }
            Real::Product(operands) => {
                let [a, b] = [self.define(&operands[0]), self.define(&operands[1])];
                [
                    format!("(or nan{a} nan{b} (and inf{a} zero{b}) (and zero{a} inf{b}))"),
                    format!("(or inf{a} inf{b})"),
                    format!("(* value{a} value{b})"),
                    format!("(xor sign{a} sign{b})"),
                ]
            }
            Real::Negation(inner) => {
                let a = self.define(inner);
                [format!("nan{a}"), format!("inf{a}"), format!("(- value{a})"), format!("(not sign{a})")]
            }
            Real::Magnitude(inner) => {
                let a = self.define(inner);
                [format!("nan{a}"), format!("inf{a}"), format!("(abs value{a})"), false.to_string()]
            }
            &Real::Float(id) => self.encode_float(id),
        }
    }

    fn encode_float(&mut self, id: TermId) -> [String; 4] {
        let (terms, width) = (self.terms, self.terms[id].width);
        if let (Op::Primitive(primitive), &[inner, bits]) = (terms[id].op, &terms[id].operands[..])
            && let Some(bits) = terms.value(bits)
            && let Some(real) = Real::Float(inner).with_sign(primitive, bits, width)
        {
            return self.encode(&real);
        }
        if let Some((bits, format)) = terms.value(id).zip(Format::of(width)) {
            let number = format.to_f64(bits);
            let (magnitude, sign) =
                (if number.is_finite() { number.abs() } else { 0.0 }, bits >> (width - 1) == 1);
            // No float has more binary places than this, so the decimal is exact.
            let value = if sign { format!("(- {magnitude:.1074})") } else { format!("{magnitude:.1074}") };
            return [number.is_nan().to_string(), number.is_infinite().to_string(), value, sign.to_string()];
        }
        let name = format!("t{}", id.0);
        self.text += &format!(
            "(declare-const {name}-nan Bool) (declare-const {name}-inf Bool)
             (declare-const {name} Real) (declare-const {name}-sign Bool)
             (assert (ite {name}-sign (<= {name} 0.0) (>= {name} 0.0)))"
        );
        ["-nan", "-inf", "", "-sign"].map(|suffix| format!("{name}{suffix}"))
    }
}
