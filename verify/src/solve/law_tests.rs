//! The laws, the theories that prove them, and what happens when one is wrong.

use z3::SatResult;

use super::laws::{Row, Theory};
use super::smt::literal;
use super::*;
use crate::Primitive::{self, *};
use crate::{Op, Width};

const FLOAT_OPERATIONS: [(Primitive, u32); 3] = [(FloatAdd, 2), (FloatMul, 2), (FloatFma, 3)];

#[test]
fn every_law_is_proved() {
    for law in &LAWS.all {
        for width in [8, 16, 32, 64, 128].into_iter().filter(|width| law.widths.contains(width)) {
            assert!(LAWS.is_proved((law, width)), "{} at {width}", law.name);
        }
    }
}

const WRONG_LAWS: &str = "
    (define (sign-of-first (a w) (b w)) w (ieee-mul a (and b (bvlshr -1 1))))
    (define (zero-adds-nothing (a w) (b w) (c w)) w (select (eq c 0) (ieee-mul a b) (ieee-fma a b c)))
    (define (low-digits (a 2w) (b 2w)) 2w (mul (zext (trunc:w a)) (zext (trunc:w b))))
    (define (rare-zero (a w) (b w)) w (select (eq a 0x1234) 0 (mul a b)))
    (define (is-rare-zero (a w) (b w)) 1 (eq (rare-zero a b) (mul a b)))
    (define (is-itself (a w) (b w)) 1 (eq a a))";

#[test]
fn a_wrong_law_is_proved_in_no_theory() {
    let rows: [Row; 5] = [
        ("sign-of-first", FloatMul, 16..=16, Theory::Bits),
        ("zero-adds-nothing", FloatFma, 16..=16, Theory::Reals),
        ("low-digits", Mul, 16..=16, Theory::Integers),
        ("rare-zero", Mul, 16..=16, Theory::Lemma("is-rare-zero")),
        ("rare-zero", Mul, 16..=16, Theory::Lemma("is-itself")),
    ];
    let laws = Laws::new(WRONG_LAWS, rows);
    for law in &laws.all {
        assert_eq!(laws.prove(law, 16), Some(false), "{} by {:?}", law.name, law.theory);
    }
}

#[test]
fn a_wrong_law_proves_nothing() {
    let laws = Laws::new(WRONG_LAWS, [("rare-zero", Mul, 32..=32, Theory::Integers)]);
    let mut terms = Terms::default();
    let [a, b] = [0, 1].map(|number| terms.variable(number, 32));
    let [rare, zero] = [0x1234, 0].map(|value| terms.constant(value, 32));
    let product = terms.primitive(Mul, &[a, b]);
    let parts = [terms.primitive(Eq, &[a, rare]), terms.primitive(Ult, &[zero, product])];
    let condition = terms.primitive(And, &parts);

    let (rewritten, _) = laws.apply(&mut terms, condition);
    let reply = smt::query(&terms.program(rewritten), Arithmetic::Uninterpreted, BUDGETS[0]);
    assert!(matches!(reply, Reply::Unsatisfiable), "the law alone would settle it");
    assert!(matches!(solve_with(&laws, &mut terms, condition), Answer::Example(_)));
}

fn is_theorem(prelude: &str, claim: &str) -> bool {
    smt::check("ALL", &format!("{prelude}(assert (not {claim}))"), BUDGETS[2], |_| ()).0 == SatResult::Unsat
}

/// With Z3's own conversions for the two unknown functions, the definition computes.
#[test]
fn rounding_real_results_agrees_with_the_evaluator() {
    for (width, exponent) in [(16, 5), (32, 8), (64, 11)] {
        let to_float = format!("(_ to_fp {exponent} {})", width - exponent);
        let rounding = format!(
            "(define-fun value ((x Bits)) Real (ite (bvult x inf) (fp.to_real ({to_float} x)) 0.0))
             (define-fun round ((r Real)) Bits (fp.to_ieee_bv ({to_float} RNE r)))"
        );
        for (primitive, arity) in FLOAT_OPERATIONS {
            let mut terms = Terms::default();
            let operands: Vec<_> = (0..arity).map(|number| terms.variable(number, width)).collect();
            let result = terms.primitive(primitive, &operands);
            let agrees = |seed| {
                let value = |id| literal(Assignment::sample(seed).evaluate(&terms.program(id)), width);
                let (call, known) =
                    rounded::call(primitive, &Vec::from_iter(operands.iter().copied().map(value)));
                format!("{known} (= {call} {})", value(result))
            };
            let claim = format!("(and {})", (0..500).map(agrees).collect::<String>());
            assert!(
                is_theorem(&rounded::definition(width, &rounding).unwrap(), &claim),
                "{primitive:?} {width}"
            );
        }
    }
}

/// [`Terms`] sorts these operands, so no term can state it.
#[test]
fn float_operands_commute() {
    for width in [16, 32, 64] {
        let prelude = rounded::definition(width, rounded::UNKNOWN_ROUNDING).unwrap()
            + "(declare-const a Bits) (declare-const b Bits) (declare-const c Bits)";
        for (primitive, arity) in FLOAT_OPERATIONS {
            let [straight, swapped] = [["a", "b", "c"], ["b", "a", "c"]]
                .map(|names| rounded::call(primitive, &names.map(String::from)[..arity as usize]).0);
            assert!(is_theorem(&prelude, &format!("(= {straight} {swapped})")), "{primitive:?} {width}");
        }
    }
}

#[test]
fn the_integers_agree_with_the_evaluator() {
    let signatures: [(&[Primitive], &[Width]); 8] = [
        (&[Add, Sub, Mul, Shl], &[32, 32, 32]),
        (&[Not, Ctlz], &[32, 32]),
        (&[And, Or], &[1, 1, 1]),
        (&[Eq, Ult], &[32, 32, 1]),
        (&[Select], &[1, 32, 32, 32]),
        (&[Zext], &[32, 128]),
        (&[Trunc, Hi], &[128, 64]),
        (&[Concat], &[64, 64, 128]),
    ];
    for (primitives, widths) in signatures {
        let (&width, widths) = widths.split_last().unwrap();
        for (&primitive, seed) in primitives.iter().flat_map(|one| (0..12).map(move |seed| (one, seed))) {
            let mut terms = Terms::default();
            let operands: Vec<_> =
                widths.iter().zip(0..).map(|(&width, number)| terms.variable(number, width)).collect();
            let result = terms.make(Op::Primitive(primitive), width, &operands);
            // Either the result is the evaluator's, or some operand is not the sample's.
            let mut claim = terms.constant(0, 1);
            for id in operands.into_iter().chain([result]) {
                let value = Assignment::sample(seed).evaluate(&terms.program(id));
                let value = terms.constant(value, terms[id].width);
                let same = terms.primitive(Eq, &[id, value]);
                let part = if id == result { same } else { terms.primitive(Not, &[same]) };
                claim = terms.primitive(Or, &[claim, part]);
            }
            assert!(integers::is_always_true(&terms.program(claim), BUDGETS[1]), "{primitive:?} {seed}");
        }
    }
}
