//! Finds cheaper code than the rules give, by its meaning. docs/search.md describes the method.
//!
//! It takes the code that extraction picked, cuts windows from it (`code`, `window`), and looks for a
//! short chain of instructions that agrees with a window on test vectors (`synthesize`). A chain that Z3
//! proves equal (`proof`) becomes one more choice in the graph, and extraction runs again. Everything
//! before the proof is a heuristic: a fault there can lose an answer, but cannot give a wrong one.
//! Budgets count gates and Z3's steps, so the answers are the same on every machine.

mod catalog;
mod circuit;
mod code;
pub mod discover;
mod invert;
mod proof;
mod samples;
mod scout;
mod sequence;
mod synthesize;
#[cfg(test)]
mod tests;
mod window;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use egg::Id;
use eggsel_verify::Series;
use hashbrown::{HashMap, HashSet};

use catalog::{Bank, Catalog};
use circuit::Circuit;
pub use code::Code;
use proof::{Proof, Verdict};
use samples::{Inputs, Samples};
use sequence::{Answer, Operand};
use synthesize::Synthesis;
use window::{Leaf, Meaning, Shape, Window};

use crate::extract::Cost;
use crate::function::Effort;
use crate::graph::{Facts, Graph, Rulebook};
use crate::rules::Width;
use crate::target::{Place, Target};

/// How often Z3 may refute a window's answer before the window is given up.
const REFUTATIONS: usize = 2;
/// What one of Z3's queries costs before its first step, in its own units.
const QUERY: u64 = 10_000;
/// The work of cutting out and naming one window, and of making its meaning, in gates.
const WINDOW: u64 = 200;
const MEANING: u64 = 4000;

struct Budget {
    /// How many instructions a chain may have.
    longest: usize,
    /// How often the code is searched and extracted again.
    rounds: usize,
    /// Extracting again takes as long as the first time. So it is done only if it promises to save more
    /// than one part in this many.
    worthwhile: Cost,
    /// Gates to run: for any function, and for each of its values.
    gates: (u64, u64),
    /// The same in Z3's resource units.
    proofs: (u64, u64),
    /// The gates that a window gets for a chain of several, for each instruction that this would save.
    gates_per_saving: u64,
    /// The same in Z3's units, for one proof.
    proof_per_saving: u64,
}

impl Budget {
    fn of(effort: Effort) -> Self {
        let default = Self {
            longest: 2,
            rounds: 2,
            worthwhile: 400,
            gates: (4_000_000, 2000),
            proofs: (3_000_000, 500),
            gates_per_saving: 500_000,
            proof_per_saving: 400_000,
        };
        match effort {
            Effort::Fast => Self { rounds: 0, ..default },
            Effort::Default => default,
            Effort::Max => Self {
                longest: 4,
                rounds: 4,
                worthwhile: Cost::MAX,
                gates: (40_000_000, 20_000),
                proofs: (15_000_000, 3000),
                gates_per_saving: 2_000_000,
                proof_per_saving: 1_500_000,
            },
        }
    }
}

/// The least saving that is worth a proof: more than the terms with which a cost model breaks ties.
fn margin(target: &Target) -> Cost {
    target.costs.scalar_move / 2
}

/// What searches on one processor share.
#[derive(Default)]
pub struct Instructions {
    /// It is made when a window first needs it.
    catalog: OnceLock<Catalog>,
    /// Each search holds a clone, so that they can be counted.
    searches: Arc<()>,
}

impl Instructions {
    fn synthesis<'c>(
        &'c self,
        book: &'c Rulebook,
        meaning: &'c Meaning,
        counterexamples: &[Inputs],
    ) -> Option<Synthesis<'c>> {
        let catalog = self.catalog.get_or_init(|| Catalog::new(book)).of(Bank::of(meaning.place)?);
        let mut samples = Samples::new(meaning, Circuit::new(&meaning.program)?);
        counterexamples.iter().for_each(|&inputs| samples.learn(inputs));
        Some(Synthesis::new(catalog, &book.target, meaning, samples))
    }
}

/// One search of one window: for a chain of this length that costs less than the bound, within these gates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Attempt {
    length: usize,
    bound: Cost,
    gates: u64,
}

/// A proved way to compute a class.
pub struct Finding {
    class: Id,
    leaves: Vec<Leaf>,
    answer: Answer,
    /// What it promises to save, in all the runs of the class.
    saving: Cost,
}

/// What is known about the windows of one shape.
#[derive(Default)]
struct Solved {
    /// For each length that was searched, the bound below which nothing more was found.
    searched: HashMap<usize, Cost>,
    best: Option<(Answer, Cost)>,
    counterexamples: Vec<Inputs>,
}

/// The search in one function.
pub struct Search<'s, 'a> {
    book: &'s Rulebook<'a>,
    instructions: &'s Instructions,
    ticket: Arc<()>,
    budget: Budget,
    round: usize,
    /// What is left of the budget.
    gates: u64,
    proofs: u64,
    series: Series,
    solved: HashMap<Shape, Solved>,
    /// The attempts that `scout` has seen to fail, with the gates that each took.
    fruitless: HashMap<(Shape, Attempt), u64>,
    offered: HashSet<(Id, Answer, Vec<Leaf>)>,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(book: &'s Rulebook<'a>, instructions: &'s Instructions, effort: Effort) -> Self {
        let (series, solved, fruitless, offered) = Default::default();
        let (budget, ticket) = (Budget::of(effort), instructions.searches.clone());
        Self {
            book,
            instructions,
            ticket,
            budget,
            round: 0,
            gates: 0,
            proofs: 0,
            series,
            solved,
            fruitless,
            offered,
        }
    }

    pub fn is_over(&self) -> bool {
        self.round == self.budget.rounds || self.round > 0 && self.gates == 0
    }

    /// The least that an instruction with its result in `place` can cost, without making the catalog.
    fn least(&self, place: Place) -> Cost {
        let costs = &self.book.target.costs;
        match Bank::of(place) {
            Some(Bank::Vector) if place == Place::Vgpr => costs.vector_move,
            _ => costs.scalar_move,
        }
    }

    /// One round. It gives nothing that an earlier round gave.
    pub fn run(&mut self, code: &Code) -> Vec<Finding> {
        if self.round == 0 {
            let share = |(base, each): (u64, u64)| base + each * code.size() as u64;
            (self.gates, self.proofs) = (share(self.budget.gates), share(self.budget.proofs));
        }
        self.round += 1;
        let margin = margin(&self.book.target);
        let mut windows = code.windows(|place| self.least(place) + margin);
        windows.sort_by_key(|window| (Reverse(window.cost * window.weight), window.inputs));

        let (mut findings, mut savings, mut freed) = (Vec::new(), HashMap::new(), HashSet::new());
        let mut promised = 0;
        for length in 1..=self.budget.longest {
            let fits = |window: &&Window| {
                let least = code.value(window.root).map_or(0, |(_, place)| self.least(place));
                window.inputs <= 2 * length + 1 && window.cost > length as Cost * least + margin
            };
            let fitting: Vec<_> = windows.iter().filter(fits).collect();
            // The longer chains get what the shorter ones leave, and at least a share of it.
            let reserve = self.gates - self.gates / (self.budget.longest - length).clamp(1, 2) as u64;
            let mut scouted = 0;
            for (done, window) in fitting.iter().enumerate() {
                let share = self.gates.saturating_sub(reserve) / (fitting.len() - done) as u64;
                let bound_of = |window: &Window| {
                    let saved = savings.get(&window.root).copied();
                    let is_gone = saved.is_none() && window.freed.iter().all(|item| freed.contains(item));
                    (!is_gone).then(|| window.cost.saturating_sub(saved.unwrap_or(0) + margin))
                };
                let Some(bound) = bound_of(window).filter(|_| self.gates > reserve) else { continue };
                if done >= scouted {
                    scouted = done + self.scout(code, &fitting[done..], length, share, bound_of);
                }
                let Some((finding, cost)) = self.improve(code, window, length, bound, share) else {
                    continue;
                };
                let saved = savings.get(&window.root).copied();
                savings.insert(window.root, window.cost - cost);
                freed.extend(window.freed.iter().copied());
                if self.offered.insert((finding.class, finding.answer.clone(), finding.leaves.clone())) {
                    promised += (window.cost - cost - saved.unwrap_or(0)) * window.weight;
                    findings.push(finding);
                }
            }
        }
        if promised > code.cost() / self.budget.worthwhile { findings } else { Vec::new() }
    }

    fn spend(&mut self, gates: u64) {
        self.gates = self.gates.saturating_sub(gates);
    }

    /// How many instructions a chain that costs less than `bound` can save at most.
    fn saving(&self, code: &Code, window: &Window, length: usize, bound: Cost) -> Option<u64> {
        let least = self.least(code.value(window.root)?.1);
        Some(bound.checked_sub(length as Cost * least)?.div_ceil(least.max(1)))
    }

    /// It may take about `share` gates, or more if there is much to save. They are rounded so that they
    /// seldom change between the scouting of a window and its turn.
    fn attempt(&self, length: usize, bound: Cost, saving: u64, share: u64) -> Attempt {
        // The two leading bits.
        let rounded = |gates: u64| gates & u64::MAX << gates.checked_ilog2().unwrap_or(0).saturating_sub(1);
        let wanted = rounded(share).max(saving * self.budget.gates_per_saving);
        Attempt {
            length,
            bound,
            gates: if length == 1 { rounded(self.gates) } else { wanted.min(self.gates) },
        }
    }

    /// A proved answer that costs less than `bound`.
    fn improve(
        &mut self,
        code: &Code,
        window: &Window,
        length: usize,
        bound: Cost,
        share: u64,
    ) -> Option<(Finding, Cost)> {
        let (class, _) = code.value(window.root)?;
        let saving = self.saving(code, window, length, bound)?;
        self.spend(WINDOW);
        let (shape, leaves) = window.shape(code)?;
        let mut solved = self.solved.remove(&shape).unwrap_or_default();
        let open = solved
            .best
            .as_ref()
            .map_or(bound, |best| bound.min(best.1.saturating_sub(margin(&self.book.target))));
        if solved.searched.get(&length).is_none_or(|&searched| searched < open)
            && solved.counterexamples.len() < REFUTATIONS
            && self.proofs > 0
        {
            solved.searched.insert(length, open);
            self.spend(MEANING);
            let attempt = self.attempt(length, open, saving, share);
            match self
                .fruitless
                .remove(&(shape.clone(), attempt))
                .filter(|_| solved.counterexamples.is_empty())
            {
                Some(work) => self.spend(work),
                None => {
                    let proof = saving.max(1) * self.budget.proof_per_saving;
                    let meaning = window.meaning(code, &shape, &leaves);
                    let found =
                        meaning.and_then(|it| self.solve(&it, &mut solved.counterexamples, attempt, proof));
                    solved.best = found.or(solved.best);
                }
            }
        }
        let best = solved.best.clone().filter(|best| best.1 < bound);
        self.solved.insert(shape, solved);
        best.map(|(answer, cost)| {
            (Finding { class, leaves, answer, saving: (window.cost - cost) * window.weight }, cost)
        })
    }

    fn solve(
        &mut self,
        meaning: &Meaning,
        counterexamples: &mut Vec<Inputs>,
        Attempt { length, bound, gates }: Attempt,
        proof: u64,
    ) -> Option<(Answer, Cost)> {
        let book = self.book;
        let mut synthesis = self.instructions.synthesis(book, meaning, counterexamples)?;
        let mut proved = None;
        while counterexamples.len() < REFUTATIONS {
            let Some((answer, cost)) = synthesis.run(length, bound, gates) else { break };
            let (before, limit) = (self.series.spent(), proof.min(self.proofs));
            let verdict = Proof::new(&mut self.series, meaning, &synthesis.samples.guides, limit)
                .of(&answer, book.rules);
            self.proofs = self.proofs.saturating_sub(self.series.spent().saturating_sub(before) + QUERY);
            let Verdict::Refuted(inputs) = verdict else {
                proved = matches!(verdict, Verdict::Proved).then_some((answer, cost));
                break;
            };
            synthesis.samples.learn(inputs);
            counterexamples.push(inputs);
        }
        self.spend(synthesis.work());
        proved
    }
}

impl Finding {
    /// The class of an operand, no wider than `width`.
    fn operand(&self, operand: Operand, results: &[Id], width: Width, graph: &mut Graph) -> Id {
        let words = &graph.book().words;
        let class = match operand {
            Operand::Constant(bits) => graph.constant(bits, width),
            Operand::Earlier(index) => results[index],
            Operand::Previous => results[results.len() - 1],
            Operand::Input(index) | Operand::High(index) => {
                let Leaf { mut class, is_high } = self.leaves[index];
                if graph[class].width == 64 {
                    class = graph.apply(if is_high { words.hi } else { words.trunc }, 32, &[class]);
                }
                if operand == Operand::High(index) { graph.apply(words.hi, 16, &[class]) } else { class }
            }
        };
        if graph[class].width > width { graph.apply(words.trunc, width, &[class]) } else { class }
    }

    /// Makes it a choice for extraction. The graph must be saturated again before that.
    pub fn add_to(&self, graph: &mut Graph) {
        graph.work_at(graph.data(self.class).origin);
        let calls = match &self.answer {
            Answer::Chain(calls) => calls,
            &Answer::Same(operand) => {
                let same = self.operand(operand, &[], graph[self.class].width, graph);
                return graph.equate(self.class, same);
            }
        };
        let mut results = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let Some((widths, result)) = graph.book().rules.signature(call.function) else { return };
            let operands = call.operands.iter().zip(widths);
            let operands: Vec<_> =
                operands.map(|(&operand, width)| self.operand(operand, &results, width, graph)).collect();
            let class = if index + 1 == calls.len() {
                self.class
            } else {
                graph.leaf(result, operands.iter().all(|&operand| graph[operand].uniform), Facts::default())
            };
            graph.offer(class, call.function, &operands);
            results.push(class);
        }
    }
}
