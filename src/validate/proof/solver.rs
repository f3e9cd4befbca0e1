//! Decides whether two nodes are equal in a window: by sampling, by a decision diagram, or by Z3.
//!
//! Windows of one shape come up again and again, so answers are kept.

use eggsel_verify::{Series, Term};
use hashbrown::HashMap;

use super::dag::{Dag, Id, Kind};
use super::diagrams;
use super::window::{self, DEEPEST, Window};
use crate::validate::semantics::Meaning;

struct Effort {
    /// How far below the shared nodes each attempt looks, for what is known of their bits.
    depths: &'static [u8],
    /// How many nodes a window may hold, and how many float operations.
    nodes: usize,
    floats: usize,
    /// How many steps a decision diagram may take.
    diagram: usize,
    /// Z3's resource limit for one window, and the deepest window that gets the whole effort.
    limit: u64,
    deepest: u8,
}

/// For a mere candidate, and for a pair that is needed.
const EFFORTS: [Effort; 2] = [
    Effort { depths: &[0, 1, 3], nodes: 48, floats: 4, diagram: 200_000, limit: 150_000, deepest: 1 },
    Effort {
        depths: &[0, 1, 3, DEEPEST],
        nodes: 120,
        floats: 8,
        diagram: 500_000,
        limit: 1_500_000,
        deepest: DEEPEST,
    },
];
/// What each node of a window costs to sample, and each primitive to put to Z3, in Z3's units.
const SAMPLING: u64 = 30;
const STEP: u64 = 100;

pub struct Solver {
    /// What is left to spend, in Z3's resource units.
    pub budget: u64,
    series: Series,
    answers: HashMap<(Vec<Term>, bool), Option<bool>>,
}

impl Solver {
    pub fn new(budget: u64) -> Self {
        Self { budget, series: Series::default(), answers: HashMap::new() }
    }

    pub fn proves(&mut self, dag: &Dag, meaning: &Meaning, a: Id, b: Id, needed: bool) -> bool {
        // A conversion that is done in integers is hard to see through, and all that follows depends on it.
        let is_conversion = |x: Id| match dag[x].kind {
            Kind::Call(function) => {
                ["sitofp", "uitofp", "fptosi", "fptoui"].contains(&meaning.semantics.name(function))
            }
            _ => false,
        };
        let needed = needed || is_conversion(a) && !matches!(dag[b].kind, Kind::Call(_));
        let compares_doubles = matches!(dag[a].kind, Kind::Call(_))
            && dag[a].operands.first().is_some_and(|&x| dag[x].width == 64);
        let (effort, mut tried) = (&EFFORTS[usize::from(needed)], Vec::new());
        // Most pairs differ only around their calls, and a call's definition is large.
        for (depth, opens_calls) in effort.depths.iter().flat_map(|&depth| [(depth, false), (depth, true)]) {
            let inside = window::nodes(dag, a, b, depth, opens_calls, effort.nodes);
            let floats =
                inside.iter().filter(|&&id| matches!(dag[id].kind, Kind::Call(_)) && dag[id].width > 1);
            if self.budget == 0
                || inside.len() == effort.nodes && !needed
                || floats.count() > effort.floats
                || tried.contains(&inside)
            {
                continue;
            }
            tried.push(inside.clone());
            let window = Window::new(dag, &inside, [a, b]);
            self.budget = self.budget.saturating_sub(SAMPLING * inside.len() as u64);
            if window.is_refuted(meaning) {
                continue;
            }
            let Some(differ) = window.difference(meaning) else {
                return false;
            };
            // Most candidates of one bit are false, and so are most that need a deep window.
            let is_long_shot = !needed && dag[a].width == 1 && !compares_doubles || depth > effort.deepest;
            let answer = self.answers.entry((differ.steps().to_vec(), needed)).or_insert_with(|| {
                let (possible, steps) = diagrams::is_possible(
                    &differ,
                    if is_long_shot { effort.diagram / 25 } else { effort.diagram },
                );
                self.budget = self.budget.saturating_sub(steps / 4);
                if let Some(possible) = possible {
                    return (!possible).then_some(true);
                }
                if is_long_shot {
                    return None;
                }
                let (limit, before) = (effort.limit.min(self.budget), self.series.spent());
                let impossible = self.series.is_impossible(&differ, limit as u32);
                let spent = self.series.spent().saturating_sub(before);
                self.budget = self.budget.saturating_sub(spent + STEP * differ.steps().len() as u64);
                // If it ran out, so would a larger window.
                (impossible || spent >= limit).then_some(impossible)
            });
            if let Some(proved) = *answer {
                return proved;
            }
        }
        false
    }
}
