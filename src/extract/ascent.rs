//! A lower bound by dual ascent.
//!
//! Take a set of items of which every solution uses one. The first of them to be computed has a
//! choice that needs none of the set, so every solution pays for one such choice: they are a cut.
//! Taking the cut's least cost off all its choices and adding it to the bound keeps the bound
//! valid. A choice whose cost is used up leaves the cut when one of its needs joins the set.
//!
//! It is quick, and what is left of the costs points to a good solution. It ignores carries, so
//! the bound is weak for loops.

use super::Cost;
use super::graph::{Graph, Item, Pick};

pub struct Ascent<'a> {
    graph: &'a Graph,
    usable: &'a [bool],
    pub bound: Cost,
    /// What is left of each choice's cost.
    pub reduced: Vec<Cost>,
    /// Whether an item can be derived from choices with no cost left.
    free: Vec<bool>,
    set: Vec<Item>,
    in_set: Vec<bool>,
    /// For each choice, how many of its needs are in the set.
    blocked: Vec<u32>,
    /// Holds the cut, and choices that have left it since it was last read.
    cut: Vec<Pick>,
    listed: Vec<bool>,
    /// Where the lowest free item stands in the set.
    lowest_free: usize,
    position: Vec<usize>,
    work: u64,
}

impl<'a> Ascent<'a> {
    /// Raises the bound until all roots are free or `work` runs out. `depth` guides the search.
    pub fn run(graph: &'a Graph, usable: &'a [bool], depth: &[u32], work: u64) -> Self {
        let (items, picks) = (graph.items().len(), graph.picks().len());
        let mut ascent = Self {
            graph,
            usable,
            bound: 0,
            reduced: graph.costs.clone(),
            free: vec![false; items],
            set: Vec::new(),
            in_set: vec![false; items],
            blocked: vec![0; picks],
            cut: Vec::new(),
            listed: vec![false; picks],
            lowest_free: usize::MAX,
            position: vec![0; items],
            work,
        };
        graph.picks().for_each(|pick| ascent.release(pick));
        let mut roots = graph.roots.clone();
        roots.sort_by_key(|&root| depth[root as usize]);
        for root in roots {
            if !ascent.free[root as usize] {
                ascent.enter(root);
            }
            while !ascent.set.is_empty() && ascent.work > 0 {
                ascent.step(depth);
            }
            if ascent.work == 0 {
                break;
            }
        }
        ascent
    }

    fn step(&mut self, depth: &[u32]) {
        let graph = self.graph;
        self.work = self.work.saturating_sub(self.cut.len() as u64 + 1);
        self.cut.retain(|&pick| {
            let stays = self.in_set[graph.owner(pick) as usize] && self.blocked[pick as usize] == 0;
            self.listed[pick as usize] = stays;
            stays
        });
        let Some(&least) = self.cut.iter().min_by_key(|&&pick| self.reduced[pick as usize]) else {
            self.work = 0;
            return;
        };
        let amount = self.reduced[least as usize];
        if amount == 0 {
            let open = graph.needs(least).iter().filter(|&&need| !self.free[need as usize]);
            if let Some(&need) = open.max_by_key(|&&need| depth[need as usize]) {
                self.enter(need);
            }
            return;
        }
        self.bound = self.bound.saturating_add(amount);
        for index in 0..self.cut.len() {
            let pick = self.cut[index];
            self.reduced[pick as usize] -= amount;
            self.release(pick);
        }
        while self.set.len() > self.lowest_free {
            self.leave();
        }
        self.lowest_free = usize::MAX;
    }

    /// Frees what a choice derives, if it has no cost left and its needs are free.
    fn release(&mut self, pick: Pick) {
        let mut pending = smallvec::SmallVec::<Pick, 16>::from([pick]);
        while let Some(pick) = pending.pop() {
            let item = self.graph.owner(pick) as usize;
            if self.reduced[pick as usize] == 0
                && self.usable[pick as usize]
                && !self.free[item]
                && self.graph.needs(pick).iter().all(|&need| self.free[need as usize])
            {
                self.free[item] = true;
                pending.extend(self.graph.needers(item as Item));
                if self.in_set[item] {
                    self.lowest_free = self.lowest_free.min(self.position[item]);
                }
            }
        }
    }

    fn enter(&mut self, item: Item) {
        self.in_set[item as usize] = true;
        self.position[item as usize] = self.set.len();
        self.set.push(item);
        self.graph.needers(item).iter().for_each(|&pick| self.blocked[pick as usize] += 1);
        self.graph.choices(item).for_each(|pick| self.list(pick));
    }

    fn leave(&mut self) {
        let Some(item) = self.set.pop() else { return };
        self.in_set[item as usize] = false;
        for &pick in self.graph.needers(item) {
            self.blocked[pick as usize] -= 1;
            self.list(pick);
        }
    }

    fn list(&mut self, pick: Pick) {
        if self.usable[pick as usize] && !std::mem::replace(&mut self.listed[pick as usize], true) {
            self.cut.push(pick);
        }
    }
}
