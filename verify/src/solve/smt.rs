//! A [`Program`] as SMT-LIB text, and Z3's reply.
//!
//! Every term is a bit-vector. An uninterpreted call is a constant of its own, equal to any other
//! call of the function with equal operands, so that the whole query can be bit-blasted.

use std::fmt::Write;

use z3::ast::BV;
use z3::{Config, Model, Params, SatResult, Solver};

use super::{Assignment, rounded};
use crate::{Format, Op, Primitive, Program, Term, Width, mask};

/// How to treat the steps that [`is_hard`] picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Exact,
    Uninterpreted,
    /// Floats are calls of the definitions in [`rounded`].
    Rounded,
}

pub(super) enum Reply {
    Unsatisfiable,
    Model(Assignment),
    Unknown,
}

/// Whether a step is a circuit that SAT solvers cannot see through.
pub(super) fn is_hard(step: &Term, steps: &[Term]) -> bool {
    match step.op {
        Op::Primitive(Primitive::FloatAdd | Primitive::FloatMul | Primitive::FloatFma) => true,
        Op::Primitive(Primitive::Mul) => !matches!(steps[step.operands[1].index()].op, Op::Constant(_)),
        _ => false,
    }
}

/// Runs `script` in a new context. `read` sees the model, if there is one.
pub(super) fn check<T: Send + Sync>(
    logic: &str,
    script: &str,
    budget: u32,
    read: impl FnOnce(&Model) -> T + Send + Sync,
) -> (SatResult, Option<T>) {
    z3::with_z3_config(&Config::new(), || {
        let solver = Solver::new_for_logic(logic).unwrap_or_default();
        let mut params = Params::new();
        params.set_u32("rlimit", budget);
        if solver.set_params(&params).is_err() || solver.load_smtlib2(script).is_err() {
            return (SatResult::Unknown, None);
        }
        let result = solver.check();
        let model = (result == SatResult::Sat).then(|| solver.get_model()).flatten();
        (result, model.map(|model| read(&model)))
    })
}

/// The claim that `program` is 1.
pub(super) fn script(program: &Program, arithmetic: Arithmetic) -> Script<'_> {
    let steps = program.steps();
    let is_call = |step: &Term| match step.op {
        Op::Constant(_) => false,
        Op::Primitive(_) => arithmetic == Arithmetic::Uninterpreted && is_hard(step, steps),
        _ => true,
    };
    let mut script = Script { steps, arithmetic, calls: Vec::new(), text: String::new(), has_floats: false };
    for (index, step) in steps.iter().enumerate() {
        if is_call(step) { script.declare(index) } else { script.define(index) }
    }
    script.line(format_args!("(assert (= t{} #b1))", steps.len() - 1));
    script
}

/// Asks whether `program` can be 1.
pub(super) fn query(program: &Program, arithmetic: Arithmetic, budget: u32) -> Reply {
    let script = script(program, arithmetic);
    match check(script.logic(), &script.text, budget, |model| script.assignment(model)) {
        (SatResult::Unsat, _) => Reply::Unsatisfiable,
        (_, Some(Some(model))) => Reply::Model(model),
        _ => Reply::Unknown,
    }
}

fn assignment(model: &Model, steps: &[Term], calls: &[usize]) -> Option<Assignment> {
    let value = |name: String, width: Width| {
        let constant = BV::new_const(name, width.into());
        let constant = constant.zero_ext(128 - u32::from(width));
        let half = |low| Some(u128::from(model.eval(&constant.extract(low + 63, low), true)?.as_u64()?));
        Some(half(64)? << 64 | half(0)?)
    };
    let mut assignment = Assignment::default();
    for &index in calls {
        let Term { op, width, operands } = &steps[index];
        let operands = operands.iter().enumerate().map(|(position, operand)| {
            let width = steps[operand.index()].width;
            Some((width, value(format!("t{index}.{position}"), width)?))
        });
        assignment
            .chosen
            .insert((*op, *width, operands.collect::<Option<_>>()?), value(format!("t{index}"), *width)?);
    }
    Some(assignment)
}

pub(super) struct Script<'a> {
    steps: &'a [Term],
    arithmetic: Arithmetic,
    /// The steps that are declared and not defined.
    calls: Vec<usize>,
    pub(super) text: String,
    has_floats: bool,
}

pub(super) fn literal(value: u128, width: Width) -> String {
    format!("(_ bv{value} {width})")
}

fn bit(term: &str, position: Width) -> String {
    format!("((_ extract {position} {position}) {term})")
}

/// The indexed function that makes a float of this width, from its encoding or by rounding.
fn to_float(function: &str, width: Width) -> String {
    let precision = Format::of(width).map_or(0, Format::precision);
    format!("(_ {function} {} {precision})", u32::from(width) - precision)
}

impl Script<'_> {
    pub(super) fn logic(&self) -> &'static str {
        if self.has_floats { "QF_FPBV" } else { "QF_BV" }
    }

    pub(super) fn assignment(&self, model: &Model) -> Option<Assignment> {
        assignment(model, self.steps, &self.calls)
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{line}");
    }

    fn operand_widths(&self, step: &Term) -> Vec<Width> {
        step.operands.iter().map(|operand| self.steps[operand.index()].width).collect()
    }

    /// Operands get names too, so that the model tells where the function has which value.
    fn declare(&mut self, index: usize) {
        let step = &self.steps[index];
        let widths = self.operand_widths(step);
        self.line(format_args!("(declare-const t{index} (_ BitVec {}))", step.width));
        for (position, (operand, width)) in step.operands.iter().zip(&widths).enumerate() {
            self.line(format_args!("(declare-const t{index}.{position} (_ BitVec {width}))"));
            self.line(format_args!("(assert (= t{index}.{position} t{}))", operand.0));
        }
        for earlier in self.calls.clone() {
            let other = &self.steps[earlier];
            if (other.op, other.width) != (step.op, step.width) || self.operand_widths(other) != widths {
                continue;
            }
            let commutes = matches!(step.op, Op::Primitive(primitive) if primitive.commutes());
            for swap in 0..=usize::from(commutes) {
                let partner =
                    |position: usize| other.operands[if position < 2 { position ^ swap } else { position }];
                let pairs = step
                    .operands
                    .iter()
                    .enumerate()
                    .map(|(at, own)| format!(" (= t{} t{})", own.0, partner(at).0));
                self.line(format_args!(
                    "(assert (=> (and true{}) (= t{index} t{earlier})))",
                    pairs.collect::<String>()
                ));
            }
        }
        self.calls.push(index);
    }

    fn define(&mut self, index: usize) {
        let step = &self.steps[index];
        let names: Vec<String> = step.operands.iter().map(|operand| format!("t{}", operand.0)).collect();
        let from = self.operand_widths(step).last().copied().unwrap_or(step.width);
        let body = match step.op {
            Op::Primitive(primitive) if primitive.floats() == (false, false) => {
                integer(primitive, &names, from, step.width)
            }
            Op::Primitive(primitive) if self.arithmetic == Arithmetic::Rounded => {
                let (result, known) = rounded::call(primitive, &names);
                self.line(format_args!("(assert {known})"));
                result
            }
            Op::Primitive(primitive) => {
                self.has_floats |= primitive != Primitive::SomeNan;
                float(primitive, &names, from, step.width)
            }
            Op::Constant(value) => literal(value, step.width),
            _ => unreachable!("the other steps are declared"),
        };
        self.line(format_args!("(define-fun t{index} () (_ BitVec {}) {body})", step.width));
    }
}

fn integer(primitive: Primitive, operands: &[String], from: Width, width: Width) -> String {
    use Primitive::*;
    let (a, all) = (&operands[0], operands.join(" "));
    let test = |name: &str| format!("(ite ({name} {all}) #b1 #b0)");
    // The least count at whose position a bit is set.
    let count = |position: fn(Width, Width) -> Width| {
        let found = |rest, count| {
            format!(
                "(ite (= {} #b1) {} {rest})",
                bit(a, position(count, width)),
                literal(u128::from(count), width)
            )
        };
        (0..width).rev().fold(literal(width.into(), width), found)
    };
    match primitive {
        Add | Sub | Mul | And | Or | Xor | Not | Udiv | Urem => format!("(bv{} {all})", primitive.name()),
        Shl | Lshr | Ashr | Concat => format!("({} {all})", primitive.name()),
        Eq => test("="),
        Ult => test("bvult"),
        Slt => test("bvslt"),
        Select => format!("(ite (= {a} #b1) {} {})", operands[1], operands[2]),
        Trunc => format!("((_ extract {} 0) {a})", width - 1),
        Hi => format!("((_ extract {} {}) {a})", from - 1, from - width),
        Zext => format!("((_ zero_extend {}) {a})", width - from),
        Sext => format!("((_ sign_extend {}) {a})", width - from),
        Ctpop => population(a, 0, width, width),
        Ctlz => count(|count, width| width - 1 - count),
        Cttz => count(|count, _| count),
        Bitreverse => {
            (1..width).fold(bit(a, 0), |high, position| format!("(concat {high} {})", bit(a, position)))
        }
        _ => unreachable!("`resize` is simplified away, and floats are apart"),
    }
}

/// The number of ones in `count` bits of `term` from `low` up, summed by halves in narrow adders.
fn population(term: &str, low: Width, count: Width, width: Width) -> String {
    let (half, needed) = (count / 2, count.ilog2() as Width + 1);
    let sum = match count {
        1 => bit(term, low),
        _ => format!(
            "(bvadd {} {})",
            population(term, low, half, needed),
            population(term, low + half, count - half, needed)
        ),
    };
    format!("((_ zero_extend {}) {sum})", width - needed)
}

fn float(primitive: Primitive, operands: &[String], from: Width, width: Width) -> String {
    use Primitive::*;
    let (bits, nan) = (&operands[0], literal(Format::of(width).map_or(0, Format::nan), width));
    let decode = |operand: &String| format!("({} {operand})", to_float("to_fp", from));
    let all = operands.iter().map(decode).collect::<Vec<_>>().join(" ");
    let value = match primitive {
        SomeNan => return format!("(bvor {bits} {nan})"),
        FloatToSigned => return saturate(&all, from, width, true),
        FloatToUnsigned => return saturate(&all, from, width, false),
        FloatAdd => format!("(fp.add RNE {all})"),
        FloatMul => format!("(fp.mul RNE {all})"),
        FloatFma => format!("(fp.fma RNE {all})"),
        FloatFloor => format!("(fp.roundToIntegral RTN {all})"),
        FloatCeil => format!("(fp.roundToIntegral RTP {all})"),
        FloatTrunc => format!("(fp.roundToIntegral RTZ {all})"),
        FloatNearest => format!("(fp.roundToIntegral RNE {all})"),
        FloatConvert => format!("({} RNE {all})", to_float("to_fp", width)),
        FloatFromSigned => format!("({} RNE {bits})", to_float("to_fp", width)),
        FloatFromUnsigned => format!("({} RNE {bits})", to_float("to_fp_unsigned", width)),
        _ => unreachable!("integers are apart"),
    };
    format!("(let ((x {value})) (ite (fp.isNaN x) {nan} (fp.to_ieee_bv x)))")
}

/// SMT-LIB leaves a conversion out of range unspecified, so the range is tested first.
fn saturate(float: &str, from: Width, width: Width, signed: bool) -> String {
    let bits = width - Width::from(signed);
    let largest = if signed { mask(width) >> 1 } else { mask(width) };
    let power = format!("({} RNE (concat #b1 (_ bv0 {})))", to_float("to_fp_unsigned", from), bits.max(1));
    let limit = if bits == 0 { format!("({} RNE 1.0)", to_float("to_fp", from)) } else { power };
    let (too_low, convert) = match signed {
        true => (format!("(fp.leq x (fp.neg {limit}))"), "fp.to_sbv"),
        false => ("(fp.isNegative x)".to_string(), "fp.to_ubv"),
    };
    let (zero, least, largest) =
        (literal(0, width), literal(!largest & mask(width), width), literal(largest, width));
    let inside = format!("((_ {convert} {width}) RTZ x)");
    format!(
        "(let ((x {float})) (ite (fp.isNaN x) {zero} (ite (fp.geq x {limit}) {largest} (ite {too_low} {least} {inside}))))"
    )
}
