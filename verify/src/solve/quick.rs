//! One attempt at each of many small questions.

use std::cell::Cell;

use z3::{Config, Context, Params, SatResult, Solver, StatisticsValue};

use super::smt::{self, Arithmetic, Reply};
use super::{Answer, Assignment};
use crate::Program;

/// How many assignments of special values are tried before Z3 is.
const SAMPLES: u64 = 48;

/// Questions that share a context, which costs more to make than most take to answer. The answers
/// depend only on the questions and their order.
#[derive(Default)]
pub struct Series {
    context: Option<Context>,
    spent: u64,
}

/// The library makes a context only for the time of a call, and lets only what is `Send` out of that.
fn new_context() -> Context {
    thread_local!(static MADE: Cell<Option<Context>> = const { Cell::new(None) });
    z3::with_z3_config(&Config::new(), || MADE.set(Some(Context::thread_local())));
    MADE.take().unwrap_or_else(Context::thread_local)
}

impl Series {
    /// How much of Z3's resource the questions have used.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Whether Z3 shows within `limit`, and with arithmetic uninterpreted, that `condition` is never 1.
    pub fn is_impossible(&mut self, condition: &Program, limit: u32) -> bool {
        if condition.steps().len() == 1 && condition.evaluate(|_| None, &[]) == Some(0) {
            return true;
        }
        // To Z3, a limit of zero is no limit.
        if limit == 0 || (0..SAMPLES).any(|seed| Assignment::sample(seed).evaluate(condition) == 1) {
            return false;
        }
        matches!(self.ask(condition, Arithmetic::Uninterpreted, limit), Reply::Unsatisfiable)
    }

    /// Looks within `limit`, and in the exact theory, for values that make `condition` 1.
    pub fn decide(&mut self, condition: &Program, limit: u32) -> Answer {
        if condition.steps().len() == 1 && condition.evaluate(|_| None, &[]) == Some(0) {
            return Answer::Impossible;
        }
        match if limit == 0 { Reply::Unknown } else { self.ask(condition, Arithmetic::Exact, limit) } {
            Reply::Unsatisfiable => Answer::Impossible,
            Reply::Model(example) if example.evaluate(condition) == 1 => Answer::Example(example),
            _ => Answer::Unknown,
        }
    }

    fn ask(&mut self, condition: &Program, arithmetic: Arithmetic, limit: u32) -> Reply {
        let script = smt::script(condition, arithmetic);
        let context = self.context.get_or_insert_with(new_context);
        let (reply, count) = z3::with_z3_context(context, || {
            let (solver, mut params) =
                (Solver::new_for_logic(script.logic()).unwrap_or_default(), Params::new());
            params.set_u32("rlimit", limit);
            if solver.set_params(&params).is_err() || solver.load_smtlib2(script.text.as_str()).is_err() {
                return (Reply::Unknown, None);
            }
            let reply = match solver.check() {
                SatResult::Unsat => Reply::Unsatisfiable,
                // A model of uninterpreted arithmetic is no example.
                SatResult::Sat if arithmetic == Arithmetic::Exact => solver
                    .get_model()
                    .and_then(|model| script.assignment(&model))
                    .map_or(Reply::Unknown, Reply::Model),
                _ => Reply::Unknown,
            };
            match solver.get_statistics().value("rlimit count") {
                Some(StatisticsValue::UInt(count)) => (reply, Some(count.into())),
                _ => (reply, None),
            }
        });
        self.spent = count.unwrap_or(self.spent + u64::from(limit));
        reply
    }
}
