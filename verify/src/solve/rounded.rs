//! Float sums and products as rounded real numbers, where the bit-level theory cannot finish.
//!
//! The definition is in rounded.smt2. It leaves rounding all but unknown, so it can prove and
//! cannot refute.

use z3::SatResult;

use super::smt::{self, Arithmetic, literal};
use crate::{Format, Primitive, Program, Width};

pub(super) const UNKNOWN_ROUNDING: &str = "(declare-fun value (Bits) Real) (declare-fun round (Real) Bits)";

/// Whether Z3 proves that `program`, whose floats have this width, is never 1.
pub(super) fn is_impossible(program: &Program, width: Width, budget: u32) -> bool {
    let Some(definition) = definition(width, UNKNOWN_ROUNDING) else { return false };
    let script = smt::script(program, Arithmetic::Rounded).text;
    smt::check("ALL", &(definition + &script), budget, |_| ()).0 == SatResult::Unsat
}

/// rounded.smt2 at one width. `rounding` introduces `value` and `round`.
pub(super) fn definition(width: Width, rounding: &str) -> Option<String> {
    let format = Format::of(width)?;
    let constants = [
        ("zero", 0),
        ("one", format.parse("1.0")?),
        ("inf", format.infinity()),
        ("nan", format.nan()),
        ("top", 1 << (width - 1)),
    ];
    let constants = constants
        .map(|(name, bits)| format!("(define-fun {name} () Bits {})", literal(bits, width)))
        .concat();
    Some(format!(
        "(define-sort Bits () (_ BitVec {width})){constants}{rounding}\n{}",
        include_str!("rounded.smt2")
    ))
}

/// The result of `primitive`, and what is known of the rounding in it.
pub(super) fn call(primitive: Primitive, operands: &[String]) -> (String, String) {
    let (name, all) = (primitive.name(), operands.join(" "));
    let read: String = operands.iter().map(|operand| format!(" (is-read {operand})")).collect();
    let order = if primitive == Primitive::FloatAdd { format!(" (in-order {all})") } else { String::new() };
    (format!("({name} {all})"), format!("(and (is-rounded (exact-{name} {all})){read}{order})"))
}
