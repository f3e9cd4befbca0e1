//! A [`Program`] over the mathematical integers, where a product is a polynomial and not a circuit.
//!
//! Every term is the unsigned number that its bits spell. Only the primitives that the laws of
//! multiplication use have a translation.

use z3::SatResult;

use super::smt;
use crate::{Op, Primitive, Program, Term, Width, mask};

/// Whether Z3 proves that `program` is 1 for all values of its variables.
pub(super) fn is_always_true(program: &Program, budget: u32) -> bool {
    script(program).is_some_and(|script| smt::check("QF_NIA", &script, budget, |_| ()).0 == SatResult::Unsat)
}

fn script(program: &Program) -> Option<String> {
    let steps = program.steps();
    let line = |(index, step): (usize, &Term)| {
        Some(match step.op {
            Op::Variable(_) => {
                format!("(declare-const t{index} Int) (assert (<= 0 t{index} {}))\n", mask(step.width))
            }
            _ => format!("(define-fun t{index} () Int {})\n", value(step, steps)?),
        })
    };
    let lines: String = steps.iter().enumerate().map(line).collect::<Option<_>>()?;
    Some(format!("{lines}(assert (distinct t{} 1))", steps.len() - 1))
}

/// 2 to this power, which a `u128` may not hold.
fn power(exponent: Width) -> String {
    if exponent == 0 { "1".to_string() } else { format!("(+ {} 1)", mask(exponent)) }
}

fn value(step: &Term, steps: &[Term]) -> Option<String> {
    use Primitive::*;
    let primitive = match step.op {
        Op::Constant(value) => return Some(value.to_string()),
        Op::Primitive(primitive) => primitive,
        _ => return None,
    };
    let names: Vec<String> = step.operands.iter().map(|operand| format!("t{}", operand.0)).collect();
    let (a, last, width) = (names.first()?, names.last()?, step.width);
    let operand = |position: usize| &steps[step.operands[position].index()];
    let from = operand(names.len() - 1).width;
    let wrapped = |exact: String| format!("(mod {exact} {})", power(width));
    let test = |condition: String| format!("(ite {condition} 1 0)");
    Some(match primitive {
        Add => wrapped(format!("(+ {a} {last})")),
        Sub => wrapped(format!("(- {a} {last})")),
        Mul => wrapped(format!("(* {a} {last})")),
        Not => format!("(- {} {a})", mask(width)),
        And if width == 1 => format!("(ite (= {a} 1) {last} 0)"),
        Or if width == 1 => format!("(ite (= {a} 1) 1 {last})"),
        Eq => test(format!("(= {a} {last})")),
        Ult => test(format!("(< {a} {last})")),
        Select => format!("(ite (= {a} 1) {} {last})", names[1]),
        Zext => a.clone(),
        Trunc => wrapped(a.clone()),
        Hi => format!("(div {a} {})", power(from - width)),
        Concat => format!("(+ (* {a} {}) {last})", power(from)),
        Shl => wrapped((0..width).fold("0".to_string(), |rest, amount| {
            format!("(ite (= {last} {amount}) (* {a} {}) {rest})", power(amount))
        })),
        Ctlz => (1..=width).fold("0".to_string(), |rest, count| {
            format!("(ite (< {a} {}) {count} {rest})", power(width - count))
        }),
        _ => return None,
    })
}
