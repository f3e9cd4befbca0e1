//! Local search on a solution, with sharing priced by reference counts.
//!
//! Every item that can be had holds a choice, used or not, and their needs never form a cycle.
//! A move changes one choice, or opens or closes a shared item for all its users at once.

use super::graph::{Graph, Item, NONE, Pick};
use super::tree;

/// How many items one change of choice may visit before it is given up.
const REACH: usize = 96;
/// How many of an item's choices are tried when one of its inputs is being closed.
const ESCAPES: usize = 32;
const PASSES: u32 = 6;

/// Returns choices that cost no more than `picks`.
pub fn improve(graph: &Graph, usable: &[bool], mut picks: Vec<Pick>) -> Vec<Pick> {
    let components = graph.components();
    let mut cost = graph.total(&picks);
    for _ in 0..PASSES {
        let mut search = Search::new(graph, usable, &components, &picks);
        search.pass();
        // Counts miss a dead cycle of carries, so only a recount can tell that a pass gained.
        let found = graph.total(&search.picks);
        if found >= cost {
            break;
        }
        (cost, picks) = (found, search.picks);
    }
    picks
}

enum Undo {
    Pick(Item, Pick),
    Count(Item, u32),
}

#[derive(Clone, Copy)]
struct Mark {
    journal: usize,
    change: i128,
}

struct Search<'a> {
    graph: &'a Graph,
    usable: &'a [bool],
    components: &'a [u32],
    picks: Vec<Pick>,
    counts: Vec<u32>,
    /// The cost now, less the cost at the start.
    change: i128,
    journal: Vec<Undo>,
    pending: Vec<Item>,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, usable: &'a [bool], components: &'a [u32], picks: &[Pick]) -> Self {
        let mut counts = vec![0; picks.len()];
        let used = graph.used(picks);
        let inputs = used.iter().flat_map(|&item| graph.inputs(picks[item as usize]));
        inputs.chain(&graph.roots).for_each(|&item| counts[item as usize] += 1);
        // An unused item takes the choice that adds least to what is there.
        let price = |pick: Pick| match graph.owner(pick) as usize {
            item if counts[item] > 0 => (picks[item] == pick).then_some(0),
            _ => usable[pick as usize].then(|| graph.cost(pick)),
        };
        let picks = tree::cheapest(graph, price, |_, cost| cost).picks;
        let (journal, pending) = (Vec::new(), Vec::new());
        Self { graph, usable, components, picks, counts, change: 0, journal, pending }
    }

    fn pass(&mut self) {
        for item in self.graph.items() {
            self.rechoose(item, NONE);
            self.journal.clear();
        }
        for item in self.graph.items() {
            if self.picks[item as usize] == NONE {
                continue;
            }
            let start = self.mark();
            let done = if self.is_used(item) { self.close(item) } else { self.open(item) };
            if !done || self.change >= start.change {
                self.undo(start);
            }
            self.journal.clear();
        }
    }

    fn is_used(&self, item: Item) -> bool {
        self.counts[item as usize] > 0
    }

    /// Moves every user of an item to its best choice without it.
    fn close(&mut self, item: Item) -> bool {
        self.graph.users(item).all(|pick| {
            let user = self.graph.owner(pick);
            self.picks[user as usize] != pick || !self.is_used(user) || self.rechoose(user, item)
        })
    }

    /// Pays for an item, and lets each possible user take it if that is then cheaper.
    fn open(&mut self, item: Item) -> bool {
        let graph = self.graph;
        if !graph.users(item).any(|pick| self.is_used(graph.owner(pick))) || !self.count(&[item], true) {
            return false;
        }
        for pick in graph.users(item) {
            let start = self.mark();
            if self.is_used(graph.owner(pick)) && !(self.switch(pick) && self.change <= start.change) {
                self.undo(start);
            }
        }
        self.rechoose(item, NONE);
        self.count(&[item], false)
    }

    /// Gives a used item its best choice that does not use `avoid`, and says if there is one.
    fn rechoose(&mut self, item: Item, avoid: Item) -> bool {
        if !self.is_used(item) {
            return false;
        }
        let (start, current) = (self.mark(), self.picks[item as usize]);
        let mut best = (avoid == NONE).then_some((start.change, current));
        for pick in self.graph.choices(item).take(if avoid == NONE { usize::MAX } else { ESCAPES }) {
            if pick != current && !self.graph.inputs(pick).contains(&avoid) {
                if self.switch(pick) && best.is_none_or(|(change, _)| self.change < change) {
                    best = Some((self.change, pick));
                }
                self.undo(start);
            }
        }
        best.is_some_and(|(_, pick)| pick == current || self.switch(pick))
    }

    /// Makes `pick` the choice of its item, which is used. The caller must undo a failure.
    fn switch(&mut self, pick: Pick) -> bool {
        let graph = self.graph;
        let item = graph.owner(pick);
        if !self.usable[pick as usize] || self.may_close_cycle(pick) {
            return false;
        }
        let old = std::mem::replace(&mut self.picks[item as usize], pick);
        self.journal.push(Undo::Pick(item, old));
        self.change += i128::from(graph.cost(pick)) - i128::from(graph.cost(old));
        self.count(graph.inputs(pick), true) && self.count(graph.inputs(old), false)
    }

    fn may_close_cycle(&mut self, pick: Pick) -> bool {
        let item = self.graph.owner(pick);
        let near = |need: &&Item| self.components[**need as usize] == self.components[item as usize];
        self.pending.clear();
        self.pending.extend(self.graph.needs(pick).iter().filter(near));
        for index in 0..REACH {
            let Some(&next) = self.pending.get(index) else { return false };
            if next == item {
                break;
            }
            for need in self.graph.needs(self.picks[next as usize]).iter().filter(near) {
                if !self.pending.contains(need) {
                    self.pending.push(*need);
                }
            }
        }
        true
    }

    /// Adds or drops one reference to each item. The caller must undo a failure.
    fn count(&mut self, items: &[Item], add: bool) -> bool {
        self.pending.clear();
        self.pending.extend(items);
        let mut flipped = 0;
        while let Some(item) = self.pending.pop() {
            let count = &mut self.counts[item as usize];
            self.journal.push(Undo::Count(item, *count));
            *count = if add { *count + 1 } else { *count - 1 };
            if *count == u32::from(add) {
                let pick = self.picks[item as usize];
                let cost = i128::from(self.graph.cost(pick));
                self.change += if add { cost } else { -cost };
                self.pending.extend(self.graph.inputs(pick));
                flipped += 1;
                if flipped > REACH {
                    return false;
                }
            }
        }
        true
    }

    fn mark(&self) -> Mark {
        Mark { journal: self.journal.len(), change: self.change }
    }

    fn undo(&mut self, mark: Mark) {
        for entry in self.journal.drain(mark.journal..).rev() {
            match entry {
                Undo::Pick(item, pick) => self.picks[item as usize] = pick,
                Undo::Count(item, count) => self.counts[item as usize] = count,
            }
        }
        self.change = mark.change;
    }
}
