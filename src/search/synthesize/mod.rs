//! Finds the cheapest chain of instructions that agrees with a window on its test vectors.
//!
//! It works from the result backwards. The last instruction is tried with all operands but one taken
//! from the inputs and a few constants, and is run backwards to see what that one must be. If it can be
//! a constant, the chain is complete. Otherwise it is the goal for a chain that is one shorter, and the
//! goals that look simplest are followed first.

mod operands;
mod rank;
mod split;

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::extract::Cost;
use crate::rules::MAX_ARITY;
use crate::search::catalog::{Given, Instruction, Role};
use crate::search::circuit::ones;
use crate::search::invert::{Bits, Inverter};
use crate::search::samples::{Inputs, Sample, Samples};
use crate::search::sequence::{Answer, Call, Operand, Operands};
use crate::search::window::Meaning;
use crate::target::{Place, Target};

/// What stands in for the bits above a result of 16 bits.
const GARBAGE: u64 = 0xa5c3_0000;

/// What an instruction must compute.
struct Goal {
    /// For each guiding vector.
    wanted: Vec<Bits>,
    is_condition: bool,
    /// A bit for each input that it is seen to depend on.
    needs: u8,
}

#[derive(Clone)]
struct Link<'c> {
    instruction: &'c Instruction,
    operands: Operands,
}

impl Link<'_> {
    #[inline]
    fn arguments(&self, inputs: &Inputs, previous: u64) -> [u64; MAX_ARITY] {
        let mut arguments = [0; MAX_ARITY];
        for (argument, operand) in arguments.iter_mut().zip(&self.operands) {
            *argument = operand.value(inputs, previous);
        }
        arguments
    }

    fn hole(&self) -> usize {
        self.operands.iter().position(|&operand| operand == Operand::Previous).unwrap_or(0)
    }

    fn reads(&self) -> u8 {
        self.operands.iter().filter_map(|operand| operand.input()).fold(0, |all, index| all | 1 << index)
    }
}

pub struct Synthesis<'c> {
    catalog: Vec<&'c Instruction>,
    target: &'c Target,
    meaning: &'c Meaning,
    pub samples: Samples<'c>,
    words: Vec<u64>,
    amounts: Vec<u64>,
    inverter: Inverter,
    values: Vec<u64>,
    /// The instructions that are decided, the last of the chain first.
    outer: Vec<Link<'c>>,
    /// How many operands the first instruction may have.
    operands: RangeInclusive<usize>,
    /// The bits of the result that the chain must give.
    demanded: u64,
    /// Only a chain that costs less is of use.
    bound: Cost,
    best: Option<(Vec<Call>, Cost)>,
    /// Vectors that are no guides, and on which a chain failed that passed all of those.
    misses: Vec<Sample>,
    /// The count of work at which to stop.
    limit: u64,
}

impl<'c> Synthesis<'c> {
    pub fn new(
        catalog: &'c [Instruction],
        target: &'c Target,
        meaning: &'c Meaning,
        mut samples: Samples<'c>,
    ) -> Self {
        let (words, amounts) = samples.constants();
        let has_floats = samples.has_floats();
        Self {
            catalog: catalog.iter().filter(|instruction| has_floats || !instruction.has_floats).collect(),
            target,
            meaning,
            samples,
            words,
            amounts,
            inverter: Inverter::default(),
            values: Vec::new(),
            outer: Vec::new(),
            operands: 1..=MAX_ARITY,
            demanded: ones(meaning.width),
            bound: 0,
            best: None,
            misses: Vec::new(),
            limit: 0,
        }
    }

    /// How many gates were run, either way.
    pub fn work(&self) -> u64 {
        self.inverter.work + self.samples.work
    }

    /// The cheapest chain of `length` instructions, or of none, that costs less than `bound` and is found
    /// before the work reaches `limit`.
    pub fn run(&mut self, length: usize, bound: Cost, limit: u64) -> Option<(Answer, Cost)> {
        if let Some(same) = self.same() {
            return Some((Answer::Same(same), 0));
        }
        self.limit = self.part_of(limit, 2);
        let split = if length == 2 { self.in_two_parts(bound) } else { None };
        self.limit = limit;
        let bound = split.as_ref().map_or(bound, |(_, cost)| cost.saturating_sub(super::margin(self.target)));
        let (calls, cost) = self.part(ones(self.meaning.width), length, bound).or(split)?;
        Some((Answer::Chain(calls), cost))
    }

    /// A chain for some bits of the result.
    fn part(&mut self, demanded: u64, length: usize, bound: Cost) -> Option<(Vec<Call>, Cost)> {
        (self.demanded, self.bound) = (demanded, bound);
        let is_whole = demanded == ones(self.meaning.width);
        self.inverter.without_carries = !is_whole;
        // A constant that was solved for may be wrong in bits that no guide showed.
        for _ in 0..3 {
            let wanted: Vec<_> =
                self.samples.guides.iter().map(|sample| Bits::new(demanded, sample.result)).collect();
            let needs = if is_whole { self.samples.needed } else { self.needs(&wanted) };
            let is_condition = matches!(self.meaning.place, Place::Mask | Place::Scc);
            self.chain(&Goal { wanted, is_condition, needs }, length, 0);
            if self.best.is_some() || self.misses.is_empty() {
                break;
            }
            std::mem::take(&mut self.misses).into_iter().for_each(|miss| self.samples.learn(miss.inputs));
        }
        self.demanded = ones(self.meaning.width);
        self.best.take()
    }

    /// A bit for each input that the groups show these values to depend on.
    fn needs(&self, wanted: &[Bits]) -> u8 {
        let matters = |index: &usize| {
            self.samples.groups().any(|start| wanted[start].conflicts(wanted[start + 1 + index]))
        };
        (0..self.meaning.sources.len()).filter(matters).fold(0, |all, index| all | 1 << index)
    }

    fn same(&mut self) -> Option<Operand> {
        let Meaning { sources, width, .. } = self.meaning;
        let inputs = (0..sources.len()).filter(|&index| sources[index].width >= *width).map(Operand::Input);
        let constant = Operand::Constant(self.samples.guides[0].result);
        inputs.chain([constant]).find(|operand| self.passes(|_, inputs| operand.value(inputs, 0)))
    }

    /// Whether `compute` gives the window's result on every vector.
    fn passes(&mut self, compute: impl Fn(&mut Self, &Inputs) -> u64) -> bool {
        let guides = self.samples.guides.len();
        for index in 0.. {
            let sample =
                self.samples.guides.get(index).copied().or_else(|| self.samples.trial(index - guides));
            let Some(sample) = sample else { break };
            if (compute(self, &sample.inputs) ^ sample.result) & self.demanded != 0 {
                if index >= guides
                    && self.misses.len() < 4
                    && self.misses.iter().all(|it| it.inputs != sample.inputs)
                {
                    self.misses.push(sample);
                }
                return false;
            }
        }
        true
    }

    #[inline]
    fn execute(&mut self, link: &Link, inputs: &Inputs, previous: u64) -> u64 {
        let circuit = &link.instruction.circuit;
        self.inverter.work += circuit.active.len() as u64;
        let result = circuit.run(&link.arguments(inputs, previous), &mut self.values);
        if circuit.width() == 16 { result | GARBAGE } else { result }
    }

    /// What the link's open operand must be on one guide.
    #[inline]
    fn invert(&mut self, link: &Link, hole: usize, guide: usize, wanted: Bits) -> Option<Bits> {
        let arguments = link.arguments(&self.samples.guides[guide].inputs, 0);
        self.inverter.solve(&link.instruction.circuit, &arguments, hole, wanted)
    }

    /// The count of work at which one of `parts` equal parts of what is left to `limit` is used up.
    fn part_of(&self, limit: u64, parts: u64) -> u64 {
        self.work() + limit.saturating_sub(self.work()) / parts
    }

    fn is_spent(&self) -> bool {
        self.work() >= self.limit
    }

    /// The instructions that can give a goal, and leave enough for `rest` more.
    fn candidates(&self, goal: &Goal, rest: usize, spent: Cost) -> Vec<&'c Instruction> {
        let bits = goal.wanted.iter().fold(0, |all, wanted| all | wanted.mask);
        let least = spent + rest as Cost * self.catalog.first().map_or(0, |cheapest| cheapest.price);
        let fits = |instruction: &&Instruction| {
            matches!(instruction.place, Place::Mask | Place::Scc) == goal.is_condition
                && bits & !ones(instruction.circuit.width()) == 0
                && least + instruction.price < self.bound
        };
        self.catalog.iter().copied().filter(fits).collect()
    }

    fn chain(&mut self, goal: &Goal, length: usize, spent: Cost) {
        if length == 1 {
            return self.single(goal, spent);
        }
        let ranked = self.last_links(goal, length, spent);
        let (limit, operands) = (self.limit, self.operands.clone());
        // First instructions of three operands take far longer to try than all the others.
        let passes =
            if length == 2 { vec![(1..=2, 2), (3..=MAX_ARITY, 1)] } else { vec![(operands.clone(), 1)] };
        for (tried, parts) in passes {
            let end = self.part_of(limit, parts);
            self.operands = tried;
            for link in &ranked {
                if self.work() >= end
                    || self.best.is_some() && self.is_hard_to_beat(length + self.outer.len())
                {
                    break;
                }
                // One wrong turn must not use up everything.
                self.limit = self.part_of(end, if length > 2 { 8 } else { 2 });
                self.follow(goal, link, length, spent);
            }
        }
        (self.limit, self.operands) = (limit, operands);
    }

    fn follow(&mut self, goal: &Goal, link: &Link<'c>, length: usize, spent: Cost) {
        if let Some(spent) = self.cost(link).map(|cost| spent + cost).filter(|&cost| cost < self.bound)
            && let Some(inner) = self.residue(goal, link)
        {
            self.outer.push(link.clone());
            self.chain(&inner, length - 1, spent);
            self.outer.pop();
        }
    }

    /// Whether the best chain has no slow instruction and no constant in a register.
    fn is_hard_to_beat(&self, length: usize) -> bool {
        let costs = &self.target.costs;
        let plain =
            if self.meaning.is_scalar() { costs.scalar_move } else { costs.vector_move + costs.vgpr_result };
        self.bound <= length as Cost * plain
    }

    /// Tries every first instruction.
    fn single(&mut self, goal: &Goal, spent: Cost) {
        let telling =
            (0..goal.wanted.len()).filter(|&guide| goal.wanted[guide].mask != 0).collect::<Vec<_>>();
        for instruction in self.candidates(goal, 0, spent) {
            if spent + instruction.price >= self.bound || self.is_spent() {
                return;
            } else if !self.operands.contains(&instruction.slots.len()) {
                continue;
            }
            for operands in self.shapes(instruction, None, goal.needs, 0) {
                self.consider(goal, &telling, Link { instruction, operands }, spent);
            }
            for (hole, slot) in instruction.slots.iter().enumerate().filter(|(_, slot)| slot.width > 1) {
                for operands in self.shapes(instruction, Some(hole), goal.needs, 0) {
                    let mut link = Link { instruction, operands };
                    let Some(solved) = self.solve(goal, &telling, &link, hole) else { continue };
                    for constant in self.completions(solved, slot.role, slot.live) {
                        link.operands[hole] = Operand::Constant(constant);
                        self.consider(goal, &telling, link.clone(), spent);
                    }
                }
            }
            for first in self.tables(goal, &telling, instruction) {
                self.consider(goal, &telling, first, spent);
            }
        }
    }

    /// Keeps the chain that starts with `first`, if it passes and is the best so far.
    fn consider(&mut self, goal: &Goal, telling: &[usize], first: Link<'c>, spent: Cost) {
        for &guide in telling {
            let inputs = self.samples.guides[guide].inputs;
            if !goal.wanted[guide].admits(self.execute(&first, &inputs, 0)) {
                return;
            }
        }
        let links: SmallVec<_, 4> = [first].into_iter().chain(self.outer.iter().rev().cloned()).collect();
        if self.passes(|this, inputs| links.iter().fold(0, |value, link| this.execute(link, inputs, value)))
            && let Some(cost) =
                self.cost(&links[0]).map(|cost| spent + cost).filter(|&cost| cost < self.bound)
        {
            let calls = links
                .into_iter()
                .map(|link| Call { function: link.instruction.function, operands: link.operands });
            self.best = Some((calls.collect(), cost));
            self.bound = cost.saturating_sub(super::margin(self.target));
        }
    }

    fn cost(&self, link: &Link) -> Option<Cost> {
        let (word, condition) =
            if self.meaning.is_scalar() { (Place::Sgpr, Place::Scc) } else { (Place::Vgpr, Place::Mask) };
        let given = link.operands.iter().zip(&link.instruction.slots).map(|(&operand, slot)| match operand {
            Operand::Input(index) | Operand::High(index) => {
                Given::Register(index, self.meaning.sources[index].place)
            }
            Operand::Constant(bits) => Given::Constant(bits),
            Operand::Earlier(_) | Operand::Previous => {
                Given::Register(usize::MAX, if slot.role == Role::Condition { condition } else { word })
            }
        });
        link.instruction.cost(&given.collect::<Vec<_>>(), self.target)
    }

    /// Like `invert`. If that leaves one value, it must also give the result.
    fn checked_inverse(&mut self, link: &Link, hole: usize, guide: usize, wanted: Bits) -> Option<Bits> {
        let (bits, live) = (self.invert(link, hole, guide, wanted)?, link.instruction.slots[hole].live);
        let inputs = self.samples.guides[guide].inputs;
        (bits.mask & live != live || wanted.admits(self.execute(link, &inputs, bits.value))).then_some(bits)
    }

    /// The goal for what the link reads.
    fn residue(&mut self, goal: &Goal, link: &Link) -> Option<Goal> {
        let hole = link.hole();
        let wanted = goal.wanted.iter().enumerate();
        let wanted: Vec<_> = wanted
            .map(|(guide, &wanted)| self.checked_inverse(link, hole, guide, wanted))
            .collect::<Option<_>>()?;
        let needs = goal.needs & !link.reads() | self.needs(&wanted);
        Some(Goal { wanted, is_condition: link.instruction.slots[hole].role == Role::Condition, needs })
    }
}
