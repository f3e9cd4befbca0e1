use super::smt::{Arithmetic, Reply, query};
use super::*;
use crate::{Op, Primitive, Width};

const WIDTHS: [Width; 8] = [1, 5, 8, 16, 24, 32, 64, 128];

/// The widths of the operands and of the result, drawn until the primitive accepts them.
fn random_widths(random: &mut fastrand::Rng, primitive: Primitive) -> Vec<Width> {
    loop {
        let [w, v] = [(); 2].map(|()| WIDTHS[random.usize(..WIDTHS.len())]);
        let width = |name| match name {
            "w" => w,
            "v" => v,
            "2w" => w.saturating_mul(2),
            _ => 1,
        };
        let widths: Vec<Width> = primitive.widths().split(' ').map(width).collect();
        let [.., from, to] = widths[..] else { unreachable!() };
        if widths.iter().all(|&width| width <= 128) && primitive.check(from, to).is_ok() {
            return widths;
        }
    }
}

/// `primitive` on new variables and on smaller random terms.
fn random_term(random: &mut fastrand::Rng, terms: &mut Terms, primitive: Primitive, depth: u32) -> TermId {
    let mut widths = random_widths(random, primitive);
    let result = widths.pop().unwrap();
    let mut operands = Vec::new();
    for width in widths {
        let operand = if depth > 0 && random.bool() {
            let inner = random.choice(Primitive::ALL).unwrap();
            random_term(random, terms, *inner, depth - 1)
        } else {
            terms.variable(random.u32(..6), width)
        };
        operands.push(terms.resize(operand, width));
    }
    terms.make(Op::Primitive(primitive), result, &operands)
}

/// The condition that `term` differs from the evaluator's value while its variables have theirs.
fn disagreement(terms: &mut Terms, term: TermId, sample: &Assignment) -> TermId {
    let has_value = |terms: &mut Terms, id| {
        let value = terms.constant(sample.evaluate(&terms.program(id)), terms[id].width);
        terms.primitive(Primitive::Eq, &[id, value])
    };
    let agrees = has_value(terms, term);
    let mut condition = terms.primitive(Primitive::Not, &[agrees]);
    for id in terms.reachable(term) {
        if let Op::Variable(_) = terms[id].op {
            let fixed = has_value(terms, id);
            condition = terms.primitive(Primitive::And, &[condition, fixed]);
        }
    }
    condition
}

#[test]
fn the_evaluator_agrees_with_z3_on_random_terms() {
    let mut random = fastrand::Rng::with_seed(1);
    for &primitive in Primitive::ALL {
        for round in 0..16 {
            let mut terms = Terms::default();
            let term = random_term(&mut random, &mut terms, primitive, round % 2);
            let condition = disagreement(&mut terms, term, &Assignment::sample(random.u64(..)));
            let program = terms.program(condition);
            let reply = query(&program, Arithmetic::Exact, BUDGETS[2]);
            assert!(matches!(reply, Reply::Unsatisfiable), "{primitive:?} in {program:#?}");
        }
    }
}

#[test]
fn simplification_keeps_values() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..40_000 {
        let mut terms = Terms::default();
        let primitive = Primitive::ALL[round % Primitive::ALL.len()];
        let term = random_term(&mut random, &mut terms, primitive, 2);
        let (sample, program) = (Assignment::sample(random.u64(..)), terms.program(term));
        // Operands that become constants or merge are what sets the identities off.
        let simplified = terms.rewrite(&program, |terms, step| {
            let id = terms.make(step.op, step.width, &step.operands);
            (random.u8(..4) == 0).then(|| terms.constant(sample.evaluate(&terms.program(id)), step.width))
        });
        assert_eq!(sample.evaluate(&terms.program(simplified)), sample.evaluate(&program), "{program:#?}");
    }
}

#[test]
fn an_example_that_sampling_misses_comes_from_z3() {
    let mut terms = Terms::default();
    let (x, key) = (terms.variable(0, 128), terms.constant(0x1234_5678 << 80 | 77, 128));
    let condition = terms.primitive(Primitive::Eq, &[x, key]);
    let Answer::Example(example) = solve(&mut terms, condition) else { panic!("there is an example") };
    assert_eq!(example.evaluate(&terms.program(x)), 0x1234_5678 << 80 | 77);
}

#[test]
fn splitting_loses_no_case() {
    let mut terms = Terms::default();
    let (x, n, limit) = (terms.variable(0, 8), terms.variable(1, 8), terms.constant(12, 8));
    let shifted = terms.primitive(Primitive::Shl, &[x, n]);
    let parts = [[shifted, x], [n, limit]].map(|operands| terms.primitive(Primitive::Ult, &operands));
    let condition = terms.primitive(Primitive::And, &parts);
    let whole = terms.program(condition);
    let by_value = cases::by_value(&mut terms, condition).unwrap();
    let by_amount = cases::by_shift_amount(&mut terms, condition).unwrap();
    assert_eq!((by_value.len(), by_amount.len()), (12, 9));
    for cases in [by_value, by_amount] {
        let cases: Vec<_> = cases.into_iter().map(|case| terms.program(case)).collect();
        for both in 0..=u16::MAX {
            let holds = |program: &crate::Program| {
                program.evaluate(|number| Some(both.to_le_bytes()[number as usize].into()), &[]) == Some(1)
            };
            assert!(!holds(&whole) || cases.iter().any(holds), "{both:#x}");
        }
    }
}
