//! The code that extraction picked, and the windows that can be cut from it.
//!
//! Windows are cut from the code and not from the whole graph, so that each has a known cost: that of
//! the instructions which nothing else would need once its root is computed another way.

use std::cmp::Reverse;

use egg::Id;
use eggsel_verify::{Op, Primitive};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::window::{MAX_INPUTS, Window};
use crate::choices::{Choice, Choices, Key, Recipe};
use crate::extract::{Cost, ItemId, Problem, Solution};
use crate::rules::FunctionId;
use crate::target::{Encoding, Input, Place, Read};

/// How many cuts of each size a value keeps.
const CUTS_OF_A_SIZE: usize = 4;
/// How many instructions a window may hold.
const LARGEST: usize = 96;

/// Classes that separate a value from everything that it is computed from.
#[derive(Clone, Default)]
struct Cut {
    /// In order.
    leaves: SmallVec<Id, MAX_INPUTS>,
    /// What lies above them, with the cost of a shared value split among its readers.
    area: Cost,
}

/// What an instruction does with floats.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Floats {
    None,
    /// It makes one of an integer.
    Makes,
    /// It compares them, or makes an integer of one.
    Reads,
    Rounds,
    /// The semantics leave its result open.
    Approximates,
}

pub struct Code<'c, 'a> {
    pub choices: &'c Choices<'a, 'c>,
    problem: &'c Problem,
    solution: &'c Solution,
    /// The picked items, each after what it needs.
    order: Vec<ItemId>,
    ranks: Vec<usize>,
    readers: Vec<u32>,
}

fn index(item: ItemId) -> usize {
    item.0 as usize
}

impl<'c, 'a> Code<'c, 'a> {
    pub fn new(choices: &'c Choices<'a, 'c>, problem: &'c Problem, solution: &'c Solution) -> Self {
        let count = solution.picks.len();
        let mut this = Self {
            choices,
            problem,
            solution,
            order: Vec::new(),
            ranks: vec![0; count],
            readers: vec![0; count],
        };
        let picked = (0..count as u32).map(ItemId).filter(|&item| solution.picks[index(item)].is_some());
        let (mut pending, mut seen): (Vec<_>, _) =
            (picked.map(|item| (item, false)).collect(), vec![false; count]);
        while let Some((item, is_ready)) = pending.pop() {
            if is_ready {
                this.ranks[index(item)] = this.order.len();
                this.order.push(item);
            } else if !std::mem::replace(&mut seen[index(item)], true) {
                let pick = this.pick(item);
                pick.needs.iter().for_each(|&need| this.readers[index(need)] += 1);
                pending.push((item, true));
                if !matches!(pick.recipe, Recipe::Phi(_)) {
                    pending.extend(pick.needs.iter().map(|&need| (need, false)));
                }
            }
        }
        this
    }

    pub fn size(&self) -> usize {
        self.order.len()
    }

    pub fn cost(&self) -> Cost {
        self.solution.cost
    }

    fn picked(&self, item: ItemId) -> usize {
        self.solution.picks[index(item)].expect("a solution has all that it needs") as usize
    }

    pub fn pick(&self, item: ItemId) -> &'c Choice<'a> {
        &self.choices[item].choices[self.picked(item)]
    }

    fn weighted_cost(&self, item: ItemId) -> Cost {
        self.problem.items[index(item)][self.picked(item)].cost
    }

    /// The class and the place of a value in a register.
    pub fn value(&self, item: ItemId) -> Option<(Id, Place)> {
        match self.choices[item].key {
            Key::Value(_, Place::Address(_)) => None,
            Key::Value(class, place) => Some((self.choices.graph.find(class), place)),
            _ => None,
        }
    }

    /// The item of the instruction that makes a value, its function for that value, and its operands.
    pub fn instruction(
        &self,
        item: ItemId,
    ) -> Option<(ItemId, FunctionId, &'a Encoding, &'c [Read<ItemId>])> {
        let pick = self.pick(item);
        let (maker, result) = match pick.recipe {
            Recipe::Result { index, word: 0 } => (pick.needs[0], index),
            _ => (item, 0),
        };
        let Recipe::Instruction { encoding, reads } = &self.pick(maker).recipe else { return None };
        // Proofs are for one mode, so an instruction that reads a variable field is part of no window.
        (self.choices.graph.find_encoding_reads(encoding) == 0).then_some(())?;
        Some((maker, encoding.results[result].2?, encoding, reads))
    }

    fn floats(&self, function: FunctionId) -> Floats {
        let graph = &self.choices.graph;
        let Some(instance) = graph.book().rules.only_instance(function) else { return Floats::Approximates };
        let has = |wanted: &dyn Fn(Op) -> bool| instance.program().steps().iter().any(|step| wanted(step.op));
        let uses =
            |all: &[Primitive]| has(&|op| matches!(op, Op::Primitive(primitive) if all.contains(&primitive)));
        match () {
            () if instance.program().evaluate(|_| Some(1), graph.parameters()).is_none() => {
                Floats::Approximates
            }
            () if uses(&[
                Primitive::FloatAdd,
                Primitive::FloatMul,
                Primitive::FloatFma,
                Primitive::FloatConvert,
            ]) =>
            {
                Floats::Rounds
            }
            () if uses(&[Primitive::FloatFromSigned, Primitive::FloatFromUnsigned]) => Floats::Makes,
            () if has(&|op| matches!(op, Op::Parameter(_))) => Floats::Reads,
            () => Floats::None,
        }
    }

    fn inputs(&self, leaves: &[Id]) -> usize {
        leaves.iter().map(|&leaf| usize::from(self.choices.graph[leaf].width.div_ceil(32))).sum()
    }

    /// Every window whose instructions cost more than `least`, for each place of its root.
    pub fn windows(&self, least: impl Fn(Place) -> Cost) -> Vec<Window> {
        let graph = &self.choices.graph;
        // What is known of an alias need not hold of the value behind it.
        let aliases: HashSet<_> =
            self.choices.skeleton.aliases.iter().map(|alias| graph.find(alias.0)).collect();
        let mut kinds = HashMap::new();
        let mut cuts: Vec<Vec<Cut>> = vec![Vec::new(); self.ranks.len()];
        let mut converted = HashSet::new();
        let mut windows = Vec::new();
        for &item in &self.order {
            let Some((class, place)) = self.value(item) else { continue };
            let pick = self.pick(item);
            let is_wide = |item| self.value(item).is_some_and(|(class, _)| graph[class].width > 32);
            // The cuts above it, and whether it is more than another name for what it needs.
            let (mut above, is_new) = match (self.instruction(item), &pick.recipe) {
                _ if graph[class].constant.is_some() => (vec![Cut::default()], false),
                _ if aliases.contains(&class) => (Vec::new(), true),
                (Some((maker, function, ..)), _) => {
                    let floats = *kinds.entry(function).or_insert_with(|| self.floats(function));
                    converted.extend((floats == Floats::Makes).then_some(class));
                    (self.cuts_through(maker, floats, &cuts, &converted), true)
                }
                (_, Recipe::Move) => (self.merge(item, &cuts), false),
                (_, Recipe::Pair) => (self.merge(item, &cuts), !is_wide(item)),
                (_, Recipe::Part { .. }) => (self.merge(item, &cuts), is_wide(pick.needs[0])),
                _ => (Vec::new(), true),
            };
            if is_new && !is_wide(item) {
                let cut_out = above.iter().filter_map(|cut| self.window(item, &cut.leaves));
                windows.extend(cut_out.filter(|window| window.cost > least(place)));
            }
            above.extend(is_new.then(|| Cut { leaves: SmallVec::from([class]), area: 0 }));
            cuts[index(item)] = above;
        }
        windows
    }

    /// The cuts above an instruction. The search has no instruction that computes with two floats, or that
    /// rounds one, so floats are of use only as a function of one input, or if they come from an integer.
    fn cuts_through(
        &self,
        item: ItemId,
        floats: Floats,
        cuts: &[Vec<Cut>],
        converted: &HashSet<Id>,
    ) -> Vec<Cut> {
        let is_exact = |&need: &ItemId| {
            self.value(need)
                .is_some_and(|(it, _)| converted.contains(&it) || self.choices.graph[it].constant.is_some())
        };
        if floats == Floats::Approximates
            || floats == Floats::Rounds && !self.pick(item).needs.iter().all(is_exact)
        {
            return Vec::new();
        }
        let mut above = self.merge(item, cuts);
        above.retain(|cut| match (floats, &cut.leaves[..]) {
            (Floats::None | Floats::Makes, _) | (Floats::Reads, [_]) => true,
            (Floats::Rounds, [leaf]) => !converted.contains(leaf),
            _ => false,
        });
        above
    }

    /// The cuts that pass through one cut of each need.
    fn merge(&self, item: ItemId, cuts: &[Vec<Cut>]) -> Vec<Cut> {
        let mut merged = vec![Cut { leaves: SmallVec::new(), area: self.weighted_cost(item) }];
        for &need in &self.pick(item).needs {
            let mut all = Vec::new();
            for (left, right) in
                merged.iter().flat_map(|left| cuts[index(need)].iter().map(move |right| (left, right)))
            {
                let added = right.leaves.iter().filter(|leaf| !left.leaves.contains(leaf));
                if left.leaves.len() + added.clone().count() <= MAX_INPUTS {
                    let mut leaves: SmallVec<_, _> = left.leaves.iter().chain(added).copied().collect();
                    leaves.sort_unstable();
                    let area = left.area + right.area / Cost::from(self.readers[index(need)]);
                    all.extend((self.inputs(&leaves) <= MAX_INPUTS).then_some(Cut { leaves, area }));
                }
            }
            all.sort_by_key(|cut| (cut.leaves.len(), Reverse(cut.area)));
            merged.clear();
            for cut in all {
                let is_implied =
                    merged.iter().any(|kept| kept.leaves.iter().all(|leaf| cut.leaves.contains(leaf)));
                let peers = merged.iter().filter(|kept| kept.leaves.len() == cut.leaves.len()).count();
                if !is_implied && peers < CUTS_OF_A_SIZE {
                    merged.push(cut);
                }
            }
        }
        merged
    }

    fn window(&self, root: ItemId, leaves: &[Id]) -> Option<Window> {
        let is_leaf = |item| self.value(item).is_some_and(|(class, _)| leaves.contains(&class));
        if is_leaf(root) {
            return None;
        }
        let mut inside = vec![root];
        let mut next = 0;
        while let Some(&item) = inside.get(next).filter(|_| inside.len() <= LARGEST) {
            // A constant may come from anywhere, even from a phi.
            let is_constant =
                self.value(item).is_some_and(|(class, _)| self.choices.graph[class].constant.is_some());
            let pick = self.pick(item);
            for &need in pick.needs.iter().filter(|_| !is_constant || matches!(pick.recipe, Recipe::Move)) {
                if !is_leaf(need) && !inside.contains(&need) {
                    inside.push(need);
                }
            }
            next += 1;
        }
        if inside.len() > LARGEST {
            return None;
        }
        inside.sort_by_key(|&item| Reverse(self.ranks[index(item)]));
        let (mut freed, mut reads): (Vec<ItemId>, Vec<ItemId>) = Default::default();
        for item in inside {
            if item == root
                || reads.iter().filter(|&&read| read == item).count() as u32 == self.readers[index(item)]
            {
                freed.push(item);
                reads.extend(&self.pick(item).needs);
            }
        }
        let weight =
            freed.iter().find_map(|&item| self.weighted_cost(item).checked_div(self.pick(item).cost))?.max(1);
        let cost = freed.iter().map(|&item| self.weighted_cost(item)).sum::<Cost>() / weight;
        Some(Window { root, leaves: leaves.into(), inputs: self.inputs(leaves), freed, cost, weight })
    }
}

/// The constant that an operand holds, as the instruction's semantics take it.
pub fn immediate(encoding: &Encoding, position: usize, input: Input<ItemId>) -> Option<u64> {
    match (input, encoding.sources[position].access) {
        (Input::Register(..), _) => None,
        (Input::Immediate(value), crate::target::Access::Range { step, .. }) => Some((value * step) as u64),
        (Input::Immediate(value) | Input::Literal(value), _) => Some(value as u64),
    }
}
