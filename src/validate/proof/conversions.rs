//! Conversions between an f64 and a 32-bit integer, in integer arithmetic.
//!
//! Where f64 instructions are slow, selected code converts that way too. Z3's own floats are built so
//! differently that it cannot see the two agree. A test compares these with the evaluator.

use eggsel_verify::Primitive::{self, *};
use eggsel_verify::{Op, Term, TermId, Terms};

/// The exponent field of 2 to the 31.
const TOP: u128 = 1054;

/// `root` without such conversions.
pub fn in_integers(terms: &mut Terms, root: TermId) -> TermId {
    let program = terms.program(root);
    terms.rewrite(&program, |terms, &Term { op, width, ref operands }| match (op, width, &operands[..]) {
        (Op::Primitive(op @ (FloatFromSigned | FloatFromUnsigned)), 64, &[x]) if terms[x].width == 32 => {
            Some(to_double(terms, x, op == FloatFromSigned))
        }
        (Op::Primitive(op @ (FloatToSigned | FloatToUnsigned)), 32, &[x]) if terms[x].width == 64 => {
            Some(to_integer(terms, x, op == FloatToSigned))
        }
        _ => None,
    })
}

/// A primitive whose second operand is a constant.
fn with(terms: &mut Terms, primitive: Primitive, x: TermId, constant: u128) -> TermId {
    let constant = terms.constant(constant, terms[x].width);
    terms.primitive(primitive, &[x, constant])
}

fn negated_if(terms: &mut Terms, condition: TermId, x: TermId) -> TermId {
    let zero = terms.constant(0, 32);
    let negated = terms.primitive(Sub, &[zero, x]);
    terms.primitive(Select, &[condition, negated, x])
}

fn to_double(terms: &mut Terms, x: TermId, is_signed: bool) -> TermId {
    let sign = if is_signed { with(terms, Slt, x, 0) } else { terms.constant(0, 1) };
    let size = negated_if(terms, sign, x);
    let (zeros, top) = (terms.primitive(Ctlz, &[size]), terms.constant(TOP, 32));
    let (shifted, exponent) = (terms.primitive(Shl, &[size, zeros]), terms.primitive(Sub, &[top, zeros]));
    let fields = [sign, terms.resize(exponent, 11), terms.resize(shifted, 31), terms.constant(0, 21)];
    let float = fields[1..].iter().fold(fields[0], |high, &low| terms.primitive(Concat, &[high, low]));
    let (is_zero, zero) = (with(terms, Eq, size, 0), terms.constant(0, 64));
    terms.primitive(Select, &[is_zero, zero, float])
}

fn to_integer(terms: &mut Terms, x: TermId, is_signed: bool) -> TermId {
    let (sign, magnitude) = (with(terms, Slt, x, 0), with(terms, And, x, u64::MAX as u128 >> 1));
    let is_number = with(terms, Ult, magnitude, 0x7ff0_0000_0000_0001);
    let [field, digits] = [52, 21].map(|start| {
        let shifted = with(terms, Lshr, magnitude, start);
        terms.resize(shifted, 32)
    });
    let (digits, top) = (with(terms, Or, digits, 1 << 31), terms.constant(TOP, 32));
    let distance = terms.primitive(Sub, &[top, field]);
    let size = terms.primitive(Lshr, &[digits, distance]);
    let fits = with(terms, Ult, field, TOP + u128::from(!is_signed));
    let [least, most] = if is_signed { [1 << 31, 0x7fff_ffff] } else { [0, u32::MAX.into()] };
    let [least, most, zero] = [least, most, 0].map(|value| terms.constant(value, 32));
    let value =
        if is_signed { negated_if(terms, sign, size) } else { terms.primitive(Select, &[sign, zero, size]) };
    let limit = terms.primitive(Select, &[sign, least, most]);
    let saturated = terms.primitive(Select, &[fits, value, limit]);
    terms.primitive(Select, &[is_number, saturated, zero])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_evaluator() {
        let mut random = fastrand::Rng::with_seed(1);
        for (primitive, from, to) in [
            (FloatFromSigned, 32, 64),
            (FloatFromUnsigned, 32, 64),
            (FloatToSigned, 64, 32),
            (FloatToUnsigned, 64, 32),
        ] {
            let mut terms = Terms::default();
            let x = terms.variable(0, from);
            let float = terms.make(Op::Primitive(primitive), to, &[x]);
            let integer = in_integers(&mut terms, float);
            assert_ne!(float, integer);
            let [float, integer] = [float, integer].map(|root| terms.program(root));
            for _ in 0..20_000 {
                let digits = random.u64(..).unbounded_shr(random.u32(..70)).unbounded_shl(random.u32(..40));
                let digits = if random.bool() { digits } else { !digits };
                let field = [0, 2047, random.u64(1015..1060), random.u64(1052..1057), random.u64(..2048)]
                    [random.usize(..5)];
                let value = if from == 32 { digits } else { digits & !(0x7ff << 52) | field << 52 };
                let [expected, found] =
                    [&float, &integer].map(|program| program.evaluate(|_| Some(value), &[]));
                assert_eq!(found, expected, "{primitive:?} of {value:#x}");
            }
        }
    }
}
