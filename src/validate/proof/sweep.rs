//! Finds the source's node that a new node of the target equals, and proves it.
//!
//! Both are simulated on a few inputs, and nodes that always agree are candidates. Once a node is
//! replaced by its match, what is built on it is shared again, so each proof is about a small window.

use eggsel_verify::{Primitive, Width, mask};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::dag::{Dag, Id, Kind};
use super::linear::SHIFTS;
use super::solver::Solver;
use crate::validate::evaluate::{moderate, stir};
use crate::validate::semantics::{Guess, Meaning};

const SAMPLES: usize = 8;
/// How many of the nodes that agree with a new one are looked at, around each place where its match may be.
const NEIGHBOURS: usize = 64;
/// How many of those are tried, and how many are tried only as sums, which needs no solver.
const CANDIDATES: usize = 8;
const CHEAP_CANDIDATES: usize = 32;
/// How many pairs may wait for each other, which keeps the stack small.
const DEEPEST: usize = 200;
/// How many terms of two sums may be left to be compared in pairs.
const LOOSE_TERMS: usize = 8;

/// A node's value in each sample.
pub type Signature = [u128; SAMPLES];

#[derive(Clone, Copy)]
struct Trace {
    values: Signature,
    /// A bit for each of the nearest nodes that are not plain integer arithmetic.
    support: u64,
    /// The same of its operands.
    basis: u64,
    /// The last node of the source that it is built on.
    base: Id,
}

pub struct Sweeper<'a> {
    pub dag: Dag,
    meaning: &'a Meaning<'a>,
    pub solver: Solver,
    /// The nodes before this one were made for the source.
    sources: Id,
    /// The first node that was made for each block of the source, and that of the current block.
    starts: HashMap<usize, Id>,
    start: Id,
    traces: Vec<Trace>,
    by_values: HashMap<(u8, Signature), Vec<Id>>,
    matches: HashMap<Id, Id>,
    /// Whether a pair was proved, and whether it was needed.
    verdicts: HashMap<(Id, Id), (bool, bool)>,
    /// The pairs that are being proved.
    open: HashSet<(Id, Id)>,
}

impl<'a> Sweeper<'a> {
    pub fn new(meaning: &'a Meaning<'a>, solver: Solver) -> Self {
        let (by_values, matches, verdicts, open) = Default::default();
        Self {
            dag: Dag::default(),
            meaning,
            solver,
            sources: Id(0),
            starts: HashMap::new(),
            start: Id(0),
            traces: Vec::new(),
            by_values,
            matches,
            verdicts,
            open,
        }
    }

    pub fn enter(&mut self, block: usize) {
        self.start = *self.starts.entry(block).or_insert(self.dag.end());
    }

    /// The source's nodes that have these values and that come soon after `base`, or in the current block.
    fn neighbours(&self, width: Width, values: Signature, base: Id) -> Vec<Id> {
        let all = self.by_values.get(&(width, values)).map_or(&[][..], Vec::as_slice);
        let around = |place: Id| {
            all.iter()
                .skip(all.partition_point(|&old| old < place).saturating_sub(NEIGHBOURS / 4))
                .take(NEIGHBOURS)
        };
        let mut found: Vec<_> = around(base).chain(around(self.start)).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn end_source(&mut self) {
        self.sources = self.dag.end();
    }

    /// A node of the source that is proved equal to `new`, or else `new`.
    pub fn sweep(&mut self, new: Id) -> Id {
        if self.sources == Id(0) || self.is_old(new) {
            return new;
        }
        if let Some(&known) = self.matches.get(&new) {
            return known;
        }
        let (Trace { values, support, base, .. }, width) = (self.trace(new), self.dag[new].width);
        let supports = |old: Id| [self.traces[old.0 as usize].support, self.traces[old.0 as usize].basis];
        let distance = |old: Id| {
            supports(old).map(|other| (other ^ support).count_ones()).into_iter().min().unwrap_or(0)
        };
        let varies = values.iter().any(|&value| value != values[0]);
        let is_likely = |&old: &Id| {
            distance(old) == 0 || varies && supports(old).iter().any(|other| other & support != 0)
        };
        let same = self.neighbours(width, values, base).into_iter().filter(is_likely).map(|old| (old, false));
        let opposite =
            if width == 1 { self.neighbours(1, values.map(|bit| bit ^ 1), base) } else { Vec::new() };
        let opposite = opposite.into_iter().filter(|&old| distance(old) == 0).map(|old| (old, true));
        let mut candidates: Vec<_> = same.chain(opposite).collect();
        candidates.sort_by_key(|&(old, _)| (distance(old), old < base, old.0.abs_diff(base.0)));
        let candidates = candidates.into_iter().take(CHEAP_CANDIDATES);
        let candidates: Vec<_> =
            candidates.map(|(old, flips)| if flips { self.dag.not(old) } else { old }).collect();
        let cancelling = candidates.iter().find(|&&old| self.dag.cancel(old, new));
        let found = cancelling
            .or_else(|| candidates.iter().take(CANDIDATES).find(|&&old| self.equal(old, new, false)));
        let found = found.copied().unwrap_or(new);
        self.matches.insert(new, found);
        found
    }

    /// Whether there is nothing to gain from matching it.
    fn is_old(&self, id: Id) -> bool {
        id < self.sources || self.dag[id].operands.is_empty()
    }

    /// Whether `new` is proved to have the bits that `old` defines.
    pub fn refines(&mut self, old: Id, new: Id) -> bool {
        let pieces = self.dag.pieces(old);
        if !pieces.iter().any(|&piece| self.dag.is_undefined(piece)) {
            return self.equal(old, new, true);
        }
        let mut start = 0;
        pieces.into_iter().all(|piece| {
            let part = self.dag.slice(new, start, self.dag[piece].width);
            start += self.dag[piece].width;
            self.dag.is_undefined(piece) || self.equal(piece, part, true)
        })
    }

    /// A pair that is `needed` gets more effort than a mere candidate.
    fn equal(&mut self, old: Id, new: Id, needed: bool) -> bool {
        if old == new || self.dag[old].width != self.dag[new].width {
            return old == new;
        }
        match self.verdicts.get(&(old, new)) {
            Some(&(proved, was_needed)) if proved || was_needed || !needed => return proved,
            _ => {}
        }
        // Another form of the pair may lead back to it.
        if self.signature(old) != self.signature(new)
            || self.open.len() > DEEPEST
            || !self.open.insert((old, new))
        {
            return false;
        }
        let proved = self.congruent(old, new, needed)
            || self.are_equal_sums(old, new, needed)
            || self.are_equal_by_cases(old, new, needed)
            || match self.dag.without_shared_terms(old, new) {
                Some((old, new)) => self.equal(old, new, needed),
                None => self.solver.proves(&self.dag, self.meaning, old, new, needed),
            }
            || self.are_equal_by_halves(old, new, needed);
        self.open.remove(&(old, new));
        self.verdicts.insert((old, new), (proved, needed));
        proved
    }

    pub fn signature(&mut self, id: Id) -> Signature {
        self.trace(id).values
    }

    /// Whether the terms of their difference cancel, or are equal in pairs.
    fn are_equal_sums(&mut self, old: Id, new: Id, needed: bool) -> bool {
        SHIFTS.into_iter().any(|shift| {
            let terms = self.dag.difference(old, new, shift).filter(|terms| terms.len() <= LOOSE_TERMS);
            let (Some(mut terms), mut pairs) = (terms, Vec::new()) else { return false };
            while let Some((x, factor, bits)) = terms.pop() {
                let values = self.signature(x);
                let mut opposes =
                    |y, other: u128| factor.wrapping_add(other) & bits == 0 && self.signature(y) == values;
                let Some(found) = terms.iter().position(|&(y, other, _)| opposes(y, other)) else {
                    return false;
                };
                pairs.push((terms.remove(found).0, x));
            }
            pairs.into_iter().all(|(a, b)| (a, b) != (new, old) && self.equal(a, b, needed))
        })
    }

    /// A call on one of two constants is one of two simpler calls.
    fn are_equal_by_cases(&mut self, old: Id, new: Id, needed: bool) -> bool {
        let calls =
            [old, new].into_iter().map(|x| &self.dag[x]).filter(|node| matches!(node.kind, Kind::Call(_)));
        let switch = calls.flat_map(|node| &node.operands).find_map(|&operand| self.dag.switch(operand));
        switch.is_some_and(|switch| {
            [false, true].into_iter().all(|value| {
                let [old, new] = [old, new].map(|x| self.dag.given(self.meaning, x, switch, value));
                self.equal(old, new, needed)
            })
        })
    }

    fn are_equal_by_halves(&mut self, old: Id, new: Id, needed: bool) -> bool {
        if self.dag[old].width == 1 && !needed {
            return false;
        }
        let [a, b] = [old, new].map(|x| self.dag.by_halves(self.meaning, x));
        (a, b) != (old, new) && self.equal(a, b, needed)
    }

    /// Whether they are the same function of operands that are equal.
    fn congruent(&mut self, old: Id, new: Id, needed: bool) -> bool {
        let (a, mut b) = (self.dag[old].clone(), self.dag[new].clone());
        let commutes = match a.kind {
            _ if a.kind != b.kind || a.operands.len() != b.operands.len() => return false,
            Kind::Call(function) => self.meaning.semantics.commutes(function),
            Kind::Product => true,
            Kind::Unknown(_) | Kind::Choice(_) | Kind::Slice(_) | Kind::Primitive(Primitive::Select) => false,
            _ => return false,
        };
        if commutes && self.signature(a.operands[0]) != self.signature(b.operands[0]) {
            b.operands.swap(0, 1);
        }
        // Both factors of a product may have changed their signs.
        let is_product = matches!(a.kind, Kind::Call(function) if matches!(self.meaning.semantics.name(function), "fmul" | "fma"));
        if is_product && self.signature(a.operands[0]) != self.signature(b.operands[0]) {
            b.operands[..2].iter_mut().for_each(|factor| *factor = self.dag.negate(*factor));
            if self.signature(a.operands[0]) != self.signature(b.operands[0]) {
                b.operands.swap(0, 1);
            }
        }
        // Two selects may be equal although their conditions are not.
        let needed = needed && a.kind != Kind::Primitive(Primitive::Select);
        let pairs: SmallVec<_, 4> = a.operands.into_iter().zip(b.operands).collect();
        pairs.iter().all(|&(a, b)| self.trace(a).values == self.trace(b).values)
            && pairs
                .into_iter()
                .all(|(a, b)| (a == b || !self.dag.is_undefined(b)) && self.equal(a, b, needed))
    }

    fn trace(&mut self, id: Id) -> Trace {
        while self.traces.len() <= id.0 as usize {
            let next = Id(self.traces.len() as u32);
            let node = &self.dag[next];
            let inherited = || node.operands.iter().fold(0, |all, x| all | self.traces[x.0 as usize].support);
            let support = match node.kind {
                // A comparison of floats may have become one of integers.
                Kind::Call(_) if node.width == 1 => inherited(),
                Kind::Call(_) | Kind::Unknown(_) if next < self.sources || node.operands.is_empty() => {
                    1 << (stir(0, next.0.into()) % 64)
                }
                _ => inherited(),
            };
            let values = std::array::from_fn(|sample| {
                simulate(&self.dag, self.meaning, next, sample, |x| self.traces[x.0 as usize].values[sample])
            });
            let has_undefined = self.dag.pieces(next).iter().any(|&piece| self.dag.is_undefined(piece));
            if next < self.sources && !has_undefined {
                self.by_values.entry((node.width, values)).or_default().push(next);
            }
            let bases = node
                .operands
                .iter()
                .filter(|&&x| self.dag.value(x).is_none())
                .map(|x| self.traces[x.0 as usize].base);
            let base = if next < self.sources { next } else { bases.max().unwrap_or(Id(0)) };
            self.traces.push(Trace { values, support, basis: inherited(), base });
        }
        self.traces[id.0 as usize]
    }
}

/// A node's value in one sample, from those of its operands.
pub fn simulate(dag: &Dag, meaning: &Meaning, id: Id, sample: usize, value: impl Fn(Id) -> u128) -> u128 {
    let node = &dag[id];
    let operands: SmallVec<u128, 4> = node.operands.iter().map(|&x| value(x)).collect();
    let widths = || node.operands.iter().map(|&x| dag[x].width);
    let value = match &node.kind {
        Kind::Constant(value) => *value,
        Kind::Undefined => 0,
        Kind::Unknown(tag) => {
            let random = operands.iter().fold(stir(*tag, sample as u64), |hash, &x| stir(hash, x as u64));
            match sample % 8 {
                0 | 3 => moderate(random) | moderate(random >> 32) << 32,
                1 | 4 => random.into(),
                2 | 5 => (random % (2 << (sample % 8))).into(),
                // Sizes that differ widely, so that a limit is not always what comes out of a clamp.
                _ => (random >> 32 >> (random % 32)).into(),
            }
        }
        Kind::Slice(start) => operands[0] >> start,
        Kind::Concat => {
            operands.iter().zip(widths()).rev().fold(0, |high, (&low, width)| high << width | low)
        }
        Kind::Repeat => operands[0].wrapping_neg(),
        Kind::Sum(factors) => factors[1..]
            .iter()
            .zip(&operands)
            .fold(factors[0], |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b))),
        Kind::Product => operands[0] * operands[1],
        Kind::Primitive(primitive) => {
            let all = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(0));
            primitive.evaluate(node.width, widths().next_back().unwrap_or(1), all).unwrap_or(0)
        }
        Kind::Call(function) => {
            let widths: SmallVec<_, 8> = widths().chain([node.width]).collect();
            meaning.call(*function, &widths, &operands, Guess::Anything).unwrap_or(0)
        }
        Kind::Choice(block) => operands[stir(*block as u64, sample as u64) as usize % operands.len()],
    };
    value & mask(node.width)
}
