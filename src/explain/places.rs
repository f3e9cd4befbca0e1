//! Lines up two compilations of a function, and finds the places where they differ.
//!
//! A source instruction differs if the two sides have other operations for it; registers and order do
//! not count. It shares a place with its reader if one side did its work as part of the reader's.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;

use super::attribution::{NO_LINE, attribute};
use super::source::Function;
use crate::measure::{Instruction, Listing, cycles};
use crate::target::Target;

#[derive(Default)]
pub struct Place {
    /// The statements whose code differs. There are none for the code that serves no one statement.
    pub differing: Vec<usize>,
    /// Those, and the statements that both sides fold into them.
    pub statements: BTreeSet<usize>,
    pub llvm: Vec<Instruction>,
    pub eggsel: Vec<Instruction>,
}

/// How many more of each operation, at each loop depth, LLVM has than eggsel. No count is zero.
pub type Surplus = BTreeMap<(String, u8), i32>;

pub fn surplus<'a>(
    llvm: impl IntoIterator<Item = &'a Instruction>,
    eggsel: impl IntoIterator<Item = &'a Instruction>,
) -> Surplus {
    let mut counts = Surplus::new();
    for (instruction, sign) in llvm.into_iter().map(|it| (it, 1)).chain(eggsel.into_iter().map(|it| (it, -1)))
    {
        for operation in instruction.operations() {
            *counts.entry((operation.replace("v_dual_", "v_"), instruction.depth)).or_default() += sign;
        }
    }
    counts.retain(|_, count| *count != 0);
    counts
}

impl Place {
    pub fn surplus(&self) -> Surplus {
        surplus(&self.llvm, &self.eggsel)
    }

    /// The cycles that eggsel saves here, which are negative for a loss.
    pub fn saving(&self, target: &Target) -> f64 {
        cycles(&self.llvm, target) - cycles(&self.eggsel, target)
    }
}

/// In the order of the source.
pub fn find(function: &Function, llvm: &Listing, eggsel: &Listing) -> Vec<Place> {
    // The slot after the statements is for the code that serves none.
    let nowhere = function.statements.len();
    let slots: HashMap<_, _> =
        function.statements.iter().enumerate().map(|(slot, it)| (it.line, slot)).collect();
    let slot = |line: u32| slots.get(&line).copied().filter(|_| line != NO_LINE).unwrap_or(nowhere);
    let sides = [llvm, eggsel].map(|listing| attribute(listing, function));
    let mut code = vec![[Vec::new(), Vec::new()]; nowhere + 1];
    for (side, instructions) in sides.iter().enumerate() {
        instructions.iter().for_each(|instruction| code[slot(instruction.source)][side].push(instruction));
    }
    let surpluses: Vec<_> = code.iter().map(|[a, b]| surplus(a.iter().copied(), b.iter().copied())).collect();
    let differs = |slot: &usize| !surpluses[*slot].is_empty();
    let is_folded = |slot: usize| code[slot].iter().all(Vec::is_empty) && !function[slot].is_phi();

    let is_one_sided = |slot: usize| code[slot].iter().any(Vec::is_empty);
    // For each operation in which a slot differs, whether the other slot differs the other way.
    let offset = |slot: usize, by: usize| {
        let others = &surpluses[by];
        surpluses[slot].iter().map(move |(key, count)| others.get(key).is_some_and(|other| other * count < 0))
    };

    let mut groups = UnionFind::new(nowhere + 1);
    let mut folded = vec![Vec::new(); nowhere + 1];
    for reader in (0..nowhere).filter(differs) {
        let (inside, operands) = fold(function, reader, is_folded);
        for operand in operands.into_iter().filter(differs) {
            if is_one_sided(operand) || is_one_sided(reader) || offset(operand, reader).any(|moved| moved) {
                groups.union(operand, reader);
            }
        }
        folded[reader] = inside;
    }

    let lost_its_line = |slot: usize| is_one_sided(slot) && offset(slot, nowhere).all(|moved| moved);
    let mut sizes = vec![0; nowhere + 1];
    (0..nowhere).for_each(|slot| sizes[groups.find(slot)] += 1);
    let strays: Vec<_> =
        (0..nowhere).filter(differs).filter(|&it| sizes[groups.find(it)] == 1 && lost_its_line(it)).collect();
    strays.iter().for_each(|&slot| _ = groups.union(slot, nowhere));

    let mut places = HashMap::<_, Place>::new();
    for slot in (0..=nowhere).filter(differs) {
        let place = places.entry(groups.find(slot)).or_default();
        if groups.find(slot) != groups.find(nowhere) {
            place.differing.push(slot);
            place.statements.extend(folded[slot].iter().chain([&slot]));
        }
    }
    for (side, instructions) in sides.iter().enumerate() {
        for instruction in instructions {
            if let Some(place) = places.get_mut(&groups.find(slot(instruction.source))) {
                [&mut place.llvm, &mut place.eggsel][side].push(instruction.clone());
            }
        }
    }
    let mut places: Vec<_> = places.into_values().filter(|place| !place.surplus().is_empty()).collect();
    places.sort_by_key(|place| place.differing.first().copied().unwrap_or(nowhere));
    without_opposites(places)
}

/// The statements without code that a reader reads, directly or not, and those with code that they read.
fn fold(function: &Function, reader: usize, is_folded: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<usize>) {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![reader]);
    while let Some(statement) = pending.pop() {
        pending.extend(function[statement].operands().filter(|&it| seen.insert(it) && is_folded(it)));
    }
    seen.into_iter().partition(|&statement| is_folded(statement))
}

/// Drops each pair of places in which the same instructions only stand under different lines.
fn without_opposites(places: Vec<Place>) -> Vec<Place> {
    let mut waiting = HashMap::<Surplus, Vec<usize>>::new();
    let mut kept: Vec<Option<Place>> = Vec::new();
    for place in places {
        let only_moved = place.llvm.is_empty() || place.eggsel.is_empty();
        let opposite = surplus(&place.eggsel, &place.llvm);
        match waiting.get_mut(&opposite).filter(|_| only_moved).and_then(Vec::pop) {
            Some(other) => kept[other] = None,
            None => {
                waiting.entry(place.surplus()).or_default().extend(only_moved.then_some(kept.len()));
                kept.push(Some(place));
            }
        }
    }
    kept.into_iter().flatten().collect()
}
