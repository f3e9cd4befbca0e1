//! A graph as clauses in a SAT solver whose work is metered.
//!
//! Every solution is a model. A model's choices hold a solution, unless they close a cycle in a
//! component that was too dense to encode in full; [`Formula::solution`] then rules that out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::Cost;
use super::graph::{self, Graph, Item, Lists, NONE, Pick};
use super::tree;

pub type Literal = i32;

/// The most clauses that taking one item out of the cycles may add.
const MOST_BRIDGES: usize = 400;
/// The fewest steps that a poll of the meter stands for. CaDiCaL polls every ten turns of its search.
const POLL: u64 = 30;

struct Meter {
    left: u64,
    /// The steps that one poll stands for during this call.
    poll: u64,
}

impl Meter {
    fn spend(&mut self, steps: u64) -> bool {
        self.left = self.left.saturating_sub(steps);
        self.left > 0
    }
}

impl cadical::Callbacks for Meter {
    fn terminate(&mut self) -> bool {
        !self.spend(self.poll)
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, _: &[i32]) {
        self.spend(2 * self.poll);
    }
}

pub struct Formula<'a> {
    graph: &'a Graph,
    solver: cadical::Solver<Meter>,
    variables: Literal,
}

fn used(item: Item) -> Literal {
    item as Literal + 1
}

impl<'a> Formula<'a> {
    pub fn new(graph: &'a Graph, ranks: &[u32], steps: u64) -> Self {
        // Simplifying between calls costs more than it saves on queries as easy as these.
        let mut solver = cadical::Solver::with_config("plain").unwrap_or_default();
        solver.set_callbacks(Some(Meter { left: steps, poll: POLL }));
        let variables = (graph.items().len() + graph.picks().len()) as Literal;
        solver.reserve(variables);
        let mut formula = Self { graph, solver, variables };
        graph.roots.iter().for_each(|&root| formula.add([used(root)]));
        for item in graph.items() {
            formula.require_one(item, graph.choices(item));
        }
        for pick in graph.picks() {
            for &input in graph.inputs(pick) {
                formula.add([-formula.picked(pick), used(input)]);
            }
        }
        formula.forbid_cycles(ranks);
        formula
    }

    fn picked(&self, pick: Pick) -> Literal {
        used(self.graph.items().end + pick)
    }

    pub fn variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Literal>) {
        self.solver.add_clause(clause);
    }

    fn require_one(&mut self, item: Item, picks: impl Iterator<Item = Pick>) {
        let clause: Vec<_> = picks.map(|pick| self.picked(pick)).chain([-used(item)]).collect();
        self.add(clause);
    }

    /// Literals whose weights add up to what an item costs: one for each step up in price. So
    /// choices of one price look alike, and an item that must be used is a core by itself.
    pub fn charges(&mut self, item: Item) -> Vec<(Literal, Cost)> {
        let mut picks: Vec<_> = self.graph.choices(item).collect();
        picks.sort_by_key(|&pick| self.graph.cost(pick));
        let (mut charges, mut level, mut price) = (Vec::new(), used(item), 0);
        for (index, &pick) in picks.iter().enumerate() {
            let cost = self.graph.cost(pick);
            if cost > price {
                if index > 0 {
                    let below = std::mem::replace(&mut level, self.variable());
                    self.add([-level, below]);
                }
                charges.push((level, cost - std::mem::replace(&mut price, cost)));
            }
            self.add([-self.picked(pick), level]);
        }
        charges
    }

    /// Gives each need within a component a literal, then takes items out one by one: a path
    /// through the item implies an edge past it, and no such edge may be a loop.
    fn forbid_cycles(&mut self, ranks: &[u32]) {
        let graph = self.graph;
        let mut edges =
            Edges { out: vec![BTreeMap::new(); ranks.len()], into: vec![BTreeMap::new(); ranks.len()] };
        for pick in graph.picks() {
            let item = graph.owner(pick);
            for &need in graph.needs(pick) {
                if ranks[need as usize] == ranks[item as usize] {
                    let edge = edges.literal(item, need, self);
                    self.add([-self.picked(pick)].into_iter().chain(edge));
                }
            }
        }
        let mut queue: BinaryHeap<_> = graph.items().map(|item| Reverse((edges.paths(item), item))).collect();
        while let Some(Reverse((paths, item))) = queue.pop() {
            if paths != edges.paths(item) || paths == 0 || paths > MOST_BRIDGES {
                continue;
            }
            let (into, out) = edges.remove(item);
            for (&from, &first) in &into {
                for (&to, &second) in &out {
                    let bridge = edges.literal(from, to, self);
                    self.add([-first, -second].into_iter().chain(bridge));
                }
            }
            queue.extend(into.keys().chain(out.keys()).map(|&next| Reverse((edges.paths(next), next))));
        }
    }

    /// Whether all the literals can be false, if that shows within the budget and the decisions.
    pub fn can_avoid(&mut self, literals: &[Literal], decisions: Option<i32>) -> Option<bool> {
        // Propagation cannot be counted, so it is estimated. It grows with the choices to an item
        // and with the size of the formula, most of all when the search has no limit.
        let picks = self.graph.picks().len() as u64;
        let density = (picks / self.graph.items().len() as u64 / 4).max(1);
        let meter = self.solver.get_callbacks()?;
        meter.poll = density * (POLL + picks / if decisions.is_some() { 2500 } else { 700 });
        if !meter.spend(literals.len() as u64 + meter.poll) {
            return None;
        }
        self.solver.set_limit("decisions", decisions.unwrap_or(-1)).ok()?;
        self.solver.solve_with(literals.iter().map(|literal| -literal))
    }

    /// Whether the last refutation rests on a literal's being false.
    pub fn blames(&self, literal: Literal) -> bool {
        self.solver.failed(-literal)
    }

    /// The solution in the last model. If that has a cycle, forbids it and returns `None`.
    pub fn solution(&mut self) -> Option<Vec<Pick>> {
        let graph = self.graph;
        let holds: Vec<_> =
            graph.picks().map(|pick| self.solver.value(self.picked(pick)) == Some(true)).collect();
        let picks =
            tree::cheapest(graph, |pick| holds[pick as usize].then(|| graph.cost(pick)), |_, _| 0).picks;
        let held = |item| graph.choices(item).filter(|&pick| holds[pick as usize]);
        let stuck = |item: &Item| picks[*item as usize] == NONE && held(*item).next().is_some();
        if !graph.items().any(|item| stuck(&item)) {
            return Some(picks);
        }
        // Of any set of items, the first to be computed needs none of the others.
        let needs = |item| held(item).flat_map(|pick| graph.needs(pick)).copied().filter(stuck);
        let sets = graph::components(picks.len(), needs);
        let members =
            Lists::group(picks.len(), graph.items().filter(stuck).map(|item| (sets[item as usize], item)));
        for set in graph.items().filter(|&set| members.get(set).len() > 1) {
            let choices = members.get(set).iter().flat_map(|&item| graph.choices(item));
            let ways_in =
                choices.filter(|&pick| graph.needs(pick).iter().all(|&need| sets[need as usize] != set));
            let entered = self.variable();
            let clause: Vec<_> = ways_in.map(|pick| self.picked(pick)).chain([-entered]).collect();
            self.add(clause);
            members.get(set).iter().for_each(|&item| self.add([-used(item), entered]));
        }
        None
    }
}

type Neighbours = BTreeMap<Item, Literal>;

/// The literals that say that one item comes after another.
struct Edges {
    out: Vec<Neighbours>,
    into: Vec<Neighbours>,
}

impl Edges {
    /// The literal of an edge, or `None` for a loop, which is always false.
    fn literal(&mut self, from: Item, to: Item, formula: &mut Formula) -> Option<Literal> {
        (from != to).then(|| {
            let literal = *self.out[from as usize].entry(to).or_insert_with(|| formula.variable());
            self.into[to as usize].insert(from, literal);
            literal
        })
    }

    fn paths(&self, item: Item) -> usize {
        self.into[item as usize].len() * self.out[item as usize].len()
    }

    fn remove(&mut self, item: Item) -> (Neighbours, Neighbours) {
        let into = std::mem::take(&mut self.into[item as usize]);
        let out = std::mem::take(&mut self.out[item as usize]);
        into.keys().for_each(|&from| _ = self.out[from as usize].remove(&item));
        out.keys().for_each(|&to| _ = self.into[to as usize].remove(&item));
        (into, out)
    }
}
