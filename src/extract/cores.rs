//! Exact extraction as weighted MaxSAT, guided by cores (the OLL algorithm).
//!
//! The cost of a model is the bound plus the weights of its true charges. A core is a set of
//! charges of which one must be true: its least weight moves from each of them to the bound, and a
//! new charge counts a second true one. A model with no true charge is optimal.
//!
//! A call to the solver takes time for every charge that it assumes false. Most cores span only a
//! few instructions, so they are sought in small windows of the graph first.

use std::cmp::Reverse;

use super::Cost;
use super::formula::{Formula, Literal};
use super::graph::{Graph, Item, Pick};

/// The number of items in the smallest windows, and how much larger each next size is.
const WINDOW: usize = 48;
const GROWTH: usize = 8;
/// The decisions after which the solver gives up on finding a core, or on making one smaller.
const TO_FIND: i32 = 80;
const TO_MINIMIZE: i32 = 30;
/// Charges are taken together if their weights are within this factor.
const STRATUM: Cost = 8;

pub struct Outcome {
    pub bound: Cost,
    /// The best solution that was met, with its cost.
    pub best: Option<(Cost, Vec<Pick>)>,
}

impl Outcome {
    pub fn is_optimal(&self) -> bool {
        self.best.as_ref().is_some_and(|best| best.0 == self.bound)
    }
}

/// Searches until the best solution meets the bound, or the steps run out.
pub fn search(graph: &Graph, steps: u64) -> Outcome {
    let ranks = graph.components();
    let mut order: Vec<_> = graph.items().collect();
    order.sort_by_key(|&item| Reverse(ranks[item as usize]));
    let mut search = Search {
        graph,
        formula: Formula::new(graph, &ranks, steps),
        charges: Vec::new(),
        homes: vec![Vec::new(); order.len()],
        floor: 0,
        outcome: Outcome { bound: 0, best: None },
    };
    for &item in &order {
        for (literal, weight) in search.formula.charges(item) {
            search.charge(Charge { literal, weight, home: item, counter: None });
        }
    }
    let mut windows = Vec::new();
    let mut size = WINDOW;
    while size * 4 < order.len() {
        windows.extend(order.chunks(size).map(|items| window(graph, items)));
        size *= GROWTH;
    }
    search.run(&windows, &order);
    search.outcome
}

/// The items and the nearest of those that they may use.
fn window(graph: &Graph, items: &[Item]) -> Vec<Item> {
    let mut window = items.to_vec();
    let mut seen: hashbrown::HashSet<_> = items.iter().copied().collect();
    for index in 0..items.len() * 2 {
        let Some(&item) = window.get(index) else { break };
        let inputs = graph.choices(item).flat_map(|pick| graph.inputs(pick));
        window.extend(inputs.filter(|&&input| seen.insert(input)));
    }
    window
}

struct Charge {
    literal: Literal,
    weight: Cost,
    /// The item in whose windows this is assumed.
    home: Item,
    /// Yields the charge for one more true input, once this one has been in a core.
    counter: Option<Box<Counter>>,
}

/// Counts the true literals of a core, up to some number.
struct Counter {
    inputs: Vec<Literal>,
    /// For each prefix of the inputs that is long enough, whether it reaches that number.
    reached: Vec<Literal>,
    weight: Cost,
}

impl Counter {
    /// Counts one further, and returns the literal for that if there are inputs enough.
    fn extend(&mut self, formula: &mut Formula) -> Option<Literal> {
        let below = std::mem::take(&mut self.reached);
        let skipped = if below.is_empty() { 0 } else { self.inputs.len() + 1 - below.len() };
        for (index, &input) in self.inputs[skipped..].iter().enumerate() {
            let reached = formula.variable();
            formula.add([-input, reached].into_iter().chain(below.get(index).map(|below| -below)));
            if let Some(&shorter) = self.reached.last() {
                formula.add([-shorter, reached]);
            }
            self.reached.push(reached);
        }
        self.reached.last().copied()
    }
}

struct Search<'a> {
    graph: &'a Graph,
    formula: Formula<'a>,
    charges: Vec<Charge>,
    homes: Vec<Vec<usize>>,
    /// Charges that weigh no more than this are left for later.
    floor: Cost,
    outcome: Outcome,
}

impl Search<'_> {
    fn charge(&mut self, charge: Charge) {
        self.homes[charge.home as usize].push(self.charges.len());
        self.charges.push(charge);
    }

    /// Takes the charges from the heavy to the light, so that cores are of like weights.
    fn run(&mut self, windows: &[Vec<Item>], all: &[Item]) {
        self.floor = Cost::MAX;
        while self.floor > 0 {
            let above = self.floor;
            let weights = self.charges.iter().map(|charge| charge.weight);
            self.floor = weights.filter(|&weight| weight <= above).max().unwrap_or(0) / STRATUM;
            for window in windows {
                let mut charges = window.iter().flat_map(|&item| &self.homes[item as usize]);
                if charges.any(|&charge| (self.floor + 1..=above).contains(&self.charges[charge].weight)) {
                    self.exhaust(window, Some(TO_FIND));
                }
            }
            // With the light charges left out, the question can be far harder than the real one.
            let decisions = (self.floor > 0).then_some(TO_FIND);
            while self.exhaust(all, decisions).is_some() {
                if let Some(picks) = self.formula.solution() {
                    self.record(picks);
                    break;
                }
            }
            if self.outcome.is_optimal() {
                return;
            }
        }
    }

    /// Keeps the better solution, and rules out each charge that alone would cost more.
    fn record(&mut self, picks: Vec<Pick>) {
        let cost = self.graph.total(&picks);
        let best = self.outcome.best.take().filter(|best| best.0 <= cost).unwrap_or((cost, picks));
        let gap = best.0 - self.outcome.bound;
        self.outcome.best = Some(best);
        for charge in self.charges.iter_mut().filter(|charge| charge.weight > gap) {
            self.formula.add([-charge.literal]);
            charge.weight = 0;
        }
    }

    /// Takes out cores among the items' charges, and returns `Some` if it ends with a model.
    fn exhaust(&mut self, items: &[Item], decisions: Option<i32>) -> Option<()> {
        loop {
            let mut assumed: Vec<_> =
                items.iter().flat_map(|&item| &self.homes[item as usize]).copied().collect();
            // Counting waits until the present charges hold no core, since it makes the calls harder.
            let mut counters = Vec::new();
            let answer = loop {
                assumed.retain(|&charge| self.charges[charge].weight > self.floor);
                if assumed.is_empty() && decisions.is_some() {
                    break false;
                }
                match self.refute(&assumed, decisions) {
                    Ok(core) if core.is_empty() => return None,
                    Ok(core) => {
                        let core = self.minimize(core);
                        self.pay(&core, &mut counters);
                    }
                    Err(answer) => break answer,
                }
            };
            if counters.is_empty() {
                return answer.then_some(());
            }
            for (home, mut counter) in counters {
                if let Some(literal) = counter.extend(&mut self.formula) {
                    self.charge(Charge { literal, weight: counter.weight, home, counter: Some(counter) });
                }
            }
        }
    }

    /// A core among the charges, or else whether a model without them was found.
    fn refute(&mut self, charges: &[usize], decisions: Option<i32>) -> Result<Vec<usize>, bool> {
        let literals: Vec<_> = charges.iter().map(|&charge| self.charges[charge].literal).collect();
        match self.formula.can_avoid(&literals, decisions) {
            Some(false) => Ok(charges
                .iter()
                .copied()
                .filter(|&c| self.formula.blames(self.charges[c].literal))
                .collect()),
            answer => Err(answer.is_some()),
        }
    }

    /// Drops the charges that a core is easily seen not to need.
    fn minimize(&mut self, mut core: Vec<usize>) -> Vec<usize> {
        let mut index = 0;
        while index < core.len() && core.len() > 1 {
            let mut rest = core.clone();
            rest.remove(index);
            match self.refute(&rest, Some(TO_MINIMIZE)) {
                Ok(smaller) if !smaller.is_empty() => core = smaller,
                _ => index += 1,
            }
        }
        core
    }

    /// Moves a core's weight to the bound, and notes the counters that must now count further.
    fn pay(&mut self, core: &[usize], counters: &mut Vec<(Item, Box<Counter>)>) {
        let weight = core.iter().map(|&charge| self.charges[charge].weight).min().unwrap_or(0);
        self.outcome.bound = self.outcome.bound.saturating_add(weight);
        let mut counter = Box::new(Counter { inputs: Vec::new(), reached: Vec::new(), weight });
        for &charge in core {
            let charge = &mut self.charges[charge];
            charge.weight -= weight;
            counters.extend(charge.counter.take().map(|counter| (charge.home, counter)));
            counter.inputs.push(charge.literal);
        }
        self.formula.add(counter.inputs.iter().copied());
        if core.len() > 1 {
            counter.extend(&mut self.formula);
            counters.push((self.charges[core[0]].home, counter));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Choice, ItemId, Problem, greedy};
    use super::search;

    /// With one need to a choice the problem is a shortest path, which tree costs get right.
    #[test]
    fn forbids_cycles_in_a_component_too_dense_to_encode() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut choices = |item: u32| {
            let entry = Choice { cost: if item < 20 { 1000 } else { rng.u64(50..100) }, ..Choice::default() };
            let moves = (0..30).filter(|&from| from != item).map(|from| Choice {
                cost: rng.u64(..4) + if (from < 20) == (item < 20) { 0 } else { 10 },
                needs: [ItemId(from)].into_iter().collect(),
                ..Choice::default()
            });
            moves.chain([entry]).collect::<Vec<_>>()
        };
        let problem = Problem { items: (0..30).map(&mut choices).collect(), roots: vec![ItemId(0)] };
        let outcome = search(&problem.graph(), u64::MAX);
        assert!(outcome.is_optimal());
        assert_eq!(outcome.bound, greedy(&problem).unwrap().cost);
    }
}
