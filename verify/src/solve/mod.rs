//! Decides whether a condition can be true.
//!
//! "Impossible" comes only from Z3 or from the identities of [`Terms`], and rests on no law that Z3
//! has not proved. An example always has been run through the evaluator, wherever it came from, so
//! an attempt may be coarser than the truth.
//! Budgets count Z3's steps, and each query gets a context of its own: the answer does not depend
//! on the machine, its load or the order of queries.

mod assignment;
mod cases;
mod integers;
#[cfg(test)]
mod law_tests;
mod laws;
mod quick;
mod real;
mod rounded;
mod smt;
#[cfg(test)]
mod tests;

pub use assignment::Assignment;
use laws::{LAWS, Laws, Use};
pub use quick::Series;
pub use real::{Real, RealIdentity};
use smt::{Arithmetic, Reply};

use crate::{TermId, Terms};

/// How many assignments of special values are tried before Z3 is.
const SAMPLES: u64 = 64;
/// Z3's resource limit in each round. Every attempt gets a small budget before any gets a large one.
/// The built-in rules need only two rounds. The third is what an unknown answer costs, so it is modest.
const BUDGETS: [u32; 3] = [1_000_000, 15_000_000, 45_000_000];

#[derive(Clone, Debug)]
pub enum Answer {
    Impossible,
    Example(Assignment),
    /// The budget ran out.
    Unknown,
}

/// Looks for values that make `condition`, a term of width 1, true.
pub fn solve(terms: &mut Terms, condition: TermId) -> Answer {
    solve_with(&LAWS, terms, condition)
}

/// The same, but only the first round.
pub fn solve_briefly(terms: &mut Terms, condition: TermId) -> Answer {
    solve_within(&BUDGETS[..1], &LAWS, terms, condition)
}

fn solve_with(laws: &Laws, terms: &mut Terms, condition: TermId) -> Answer {
    solve_within(&BUDGETS, laws, terms, condition)
}

fn solve_within(budgets: &[u32], laws: &Laws, terms: &mut Terms, condition: TermId) -> Answer {
    if terms.value(condition) == Some(0) {
        return Answer::Impossible;
    }
    let program = terms.program(condition);
    let satisfies = |assignment: &Assignment| assignment.evaluate(&program) == 1;
    if let Some(example) = (0..SAMPLES).map(Assignment::sample).find(satisfies) {
        return Answer::Example(example);
    }

    let mut attempts = Vec::new();
    if program.steps().iter().any(|step| smt::is_hard(step, program.steps())) {
        let coarse =
            |(case, uses)| Attempt { cases: vec![case], arithmetic: Arithmetic::Uninterpreted, uses };
        attempts.extend([(condition, Vec::new()), laws.apply(terms, condition)].map(coarse));
    }
    attempts.push(Attempt::exact(vec![condition]));
    for &budget in budgets {
        // Finding the cases takes queries of its own, so it waits until the first round has failed.
        if budget == BUDGETS[1] {
            let cases =
                cases::by_value(terms, condition).or_else(|| cases::by_shift_amount(terms, condition));
            attempts.splice(..0, cases.map(Attempt::exact));
        }
        for mut attempt in std::mem::take(&mut attempts) {
            match attempt.run(terms, budget) {
                Reply::Unsatisfiable if attempt.uses.iter().all(|&law| laws.is_proved(law)) => {
                    return Answer::Impossible;
                }
                Reply::Model(example) if satisfies(&example) => return Answer::Example(example),
                Reply::Unsatisfiable | Reply::Model(_) => {}
                Reply::Unknown => attempts.push(attempt),
            }
        }
    }
    Answer::Unknown
}

/// One way to put the question: the condition is impossible if all the cases are, and the laws hold.
struct Attempt<'a> {
    cases: Vec<TermId>,
    arithmetic: Arithmetic,
    uses: Vec<Use<'a>>,
}

impl Attempt<'_> {
    fn exact(cases: Vec<TermId>) -> Self {
        Attempt { cases, arithmetic: Arithmetic::Exact, uses: Vec::new() }
    }

    /// Drops the cases that are impossible, up to the first that is not found to be.
    fn run(&mut self, terms: &Terms, budget: u32) -> Reply {
        let share = budget / (self.cases.len() as u32).isqrt().max(1);
        while let Some(&case) = self.cases.last() {
            match smt::query(&terms.program(case), self.arithmetic, share) {
                Reply::Unsatisfiable => self.cases.pop(),
                reply => return reply,
            };
        }
        Reply::Unsatisfiable
    }
}
