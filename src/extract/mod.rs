//! Exact extraction, as a problem on an and/or graph that knows nothing about GPUs.
//!
//! An item is something that may be needed, and each of its choices is one way to get it. A
//! solution picks one choice for every root and for every item that a picked choice needs. A
//! shared item is paid for once.
//!
//! [`solve`] shrinks the problem and splits it (`reduce`), and gives the parts to a MaxSAT search
//! in parallel (`formula`, `cores`). Where the budget ends first, dual ascent (`ascent`) and local
//! search (`improve`) supply a solution and a bound. No step removes the last optimal solution.

mod ascent;
mod cores;
mod formula;
mod graph;
mod improve;
mod reduce;
mod trace;
mod tree;

use rayon::prelude::*;
use smallvec::SmallVec;

use ascent::Ascent;
use graph::{Graph, Pick};
use reduce::Part;

pub type Cost = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub cost: Cost,
    /// Items that must be computed first. In a solution these edges form no cycle.
    pub needs: SmallVec<ItemId, 4>,
    /// Items that must be computed too, in any order: the inputs of a phi. These may form cycles.
    pub carries: SmallVec<ItemId, 2>,
}

#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// The choices of each item, by [`ItemId`]. An item without any cannot be had.
    pub items: Vec<Vec<Choice>>,
    pub roots: Vec<ItemId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// For each item, the index of its choice, or `None` if it is not needed.
    pub picks: Vec<Option<u32>>,
    pub cost: Cost,
    /// No solution costs less. It equals `cost` when the solution is proved optimal.
    pub lower_bound: Cost,
}

/// No solution computes this root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Infeasible(pub ItemId);

/// How many choices must be left, once the problem is reduced, for it to get the whole budget.
const FULL_BUDGET_SIZE: usize = 20_000;

/// How much work [`solve`] may do. It counts steps, so a result is the same on any machine
/// and any number of threads. More steps never give a costlier solution or a weaker bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub steps: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps: 20_000_000 }
    }
}

/// Finds the cheapest solution that it can within the budget, and a lower bound.
pub fn solve(problem: &Problem, budget: Budget) -> Result<Solution, Infeasible> {
    let graph = problem.graph();
    let usable = feasible(&graph)?;
    let reduced = reduce::reduce(&graph, &usable);
    let size: usize = reduced.parts.iter().map(|part| part.traces.len()).sum();
    // A small function gets only some of the budget, since all of it is minutes of search on one hard part.
    let size = size.max(FULL_BUDGET_SIZE);
    // A share by size alone would starve the small parts of a huge function.
    let share = |part: &Part| budget.steps / size as u64 * part.traces.len().max(size / 2000) as u64;
    let answers: Vec<_> = reduced.parts.par_iter().map(|part| solve_part(&part.graph, share(part))).collect();
    let (mut traces, mut bound) = (reduced.settled, reduced.cost);
    for (part, (picks, part_bound)) in reduced.parts.iter().zip(answers) {
        traces.extend(picks.into_iter().map(|pick| part.traces[pick as usize]));
        bound = bound.saturating_add(part_bound);
    }
    // An item that was folded into several users may come back with several choices.
    let mut chosen = vec![false; usable.len()];
    reduced.traces.expand(traces).into_iter().for_each(|pick| chosen[pick as usize] = true);
    let picks = tree::cheapest(&graph, |pick| chosen[pick as usize].then_some(0), |_, _| 0).picks;
    Ok(solution(problem, &graph, &picks, bound))
}

/// What [`solve`] leaves to its solver: the independent parts that remain of the problem once it is shrunk.
pub fn parts(problem: &Problem) -> Result<Vec<Problem>, Infeasible> {
    let graph = problem.graph();
    let as_problem = |Part { graph, .. }| {
        let choice = |pick| Choice {
            cost: graph.cost(pick),
            needs: graph.needs(pick).iter().copied().map(ItemId).collect(),
            carries: graph.carries(pick).iter().copied().map(ItemId).collect(),
        };
        let items = graph.items().map(|item| graph.choices(item).map(choice).collect());
        Problem { items: items.collect(), roots: graph.roots.iter().copied().map(ItemId).collect() }
    };
    Ok(reduce::reduce(&graph, &feasible(&graph)?).parts.into_iter().map(as_problem).collect())
}

/// Returns the choices of a solution, and a lower bound.
fn solve_part(graph: &Graph, steps: u64) -> (Vec<Pick>, Cost) {
    let outcome = cores::search(graph, steps);
    let (mut bound, mut best) = (outcome.bound, outcome.best);
    let picks = best.take_if(|best| best.0 == bound).map(|best| best.1).unwrap_or_else(|| {
        let usable = tree::usable(graph);
        let ascent = Ascent::run(graph, &usable, &graph.components(), 200 * usable.len() as u64);
        bound = bound.max(ascent.bound);
        let price = |pick: Pick| usable[pick as usize].then(|| ascent.reduced[pick as usize]);
        let picks = improve::improve(graph, &usable, tree::cheapest(graph, price, |_, cost| cost).picks);
        best.filter(|best| best.0 < graph.total(&picks)).map_or(picks, |best| best.1)
    });
    (graph.used(&picks).into_iter().map(|item| picks[item as usize]).collect(), bound)
}

/// Gives each item its cheapest tree, as egg's extractor does: sharing and carries count for
/// nothing in the choice. The solution's cost is the true one, and its lower bound is zero.
pub fn greedy(problem: &Problem) -> Result<Solution, Infeasible> {
    let graph = problem.graph();
    let usable = feasible(&graph)?;
    let price = |pick: Pick| usable[pick as usize].then(|| graph.cost(pick));
    Ok(solution(problem, &graph, &tree::cheapest(&graph, price, |_, cost| cost).picks, 0))
}

/// Marks the usable choices, if every root has one.
fn feasible(graph: &Graph) -> Result<Vec<bool>, Infeasible> {
    let usable = tree::usable(graph);
    match graph.roots.iter().find(|&&root| !graph.choices(root).any(|pick| usable[pick as usize])) {
        Some(&root) => Err(Infeasible(ItemId(root))),
        None => Ok(usable),
    }
}

fn solution(problem: &Problem, graph: &Graph, chosen: &[Pick], lower_bound: Cost) -> Solution {
    let mut picks = vec![None; chosen.len()];
    for item in graph.used(chosen) {
        picks[item as usize] = Some(chosen[item as usize] - graph.choices(item).start);
    }
    let cost = graph.total(chosen);
    debug_assert_eq!(problem.cost_of(&picks), Some(cost));
    debug_assert!(lower_bound <= cost);
    Solution { picks, cost, lower_bound }
}

impl Problem {
    fn graph(&self) -> Graph {
        Graph::new(self.items.iter(), self.roots.iter().map(|root| root.0).collect())
    }

    /// The cost of `picks`, or `None` unless they hold every root and everything that they need
    /// or carry, with no cycle of needs.
    pub fn cost_of(&self, picks: &[Option<u32>]) -> Option<Cost> {
        let choice = |item: ItemId| {
            let item = item.0 as usize;
            self.items.get(item)?.get((*picks.get(item)?)? as usize)
        };
        let picked = (0..picks.len() as u32).map(ItemId).filter(|i| picks[i.0 as usize].is_some());
        let mut users = vec![0u32; picks.len()];
        for item in picked.clone() {
            for &need in &choice(item)?.needs {
                *users.get_mut(need.0 as usize)? += 1;
            }
        }
        let mut unused: Vec<_> = picked.filter(|item| users[item.0 as usize] == 0).collect();
        let mut required = self.roots.clone();
        let mut cost: Cost = 0;
        while let Some(item) = unused.pop() {
            let choice = choice(item)?;
            cost = cost.saturating_add(choice.cost);
            required.extend(&choice.carries);
            for &need in &choice.needs {
                users[need.0 as usize] -= 1;
                if users[need.0 as usize] == 0 {
                    unused.push(need);
                }
            }
        }
        let acyclic = users.iter().all(|&count| count == 0);
        (acyclic && required.into_iter().all(|item| choice(item).is_some())).then_some(cost)
    }
}
