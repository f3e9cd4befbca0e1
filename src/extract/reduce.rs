//! Shrinks a problem without changing its least cost, and splits it into independent parts.
//!
//! - An item that every solution uses becomes a root, and edges to it go unless they are on a cycle.
//! - A choice goes if it can only close a cycle, or if another way to its item never costs more.
//! - An item with one user, or one that is only another name for its inputs, is folded into users.

use smallvec::SmallVec;

use super::graph::{self, Graph, Item, Lists, NONE};
use super::trace::{Trace, Traces};
use super::{Choice, Cost, ItemId};

/// How many choices deep to look for a cheaper way to an item.
const DEPTH: u32 = 2;
/// Folding stops at this many inputs to a choice, which keeps a long chain linear.
const MOST_INPUTS: usize = 12;

/// Only this many of an item's cheapest ways are tried as rivals, since some items have thousands.
const RIVALS: usize = 32;

type Items = SmallVec<Item, 4>;

/// A piece that shares no item with any other.
pub struct Part {
    pub graph: Graph,
    /// The original choices behind each of this graph's.
    pub traces: Vec<Trace>,
}

pub struct Reduced {
    pub parts: Vec<Part>,
    /// The choices that are already decided, and their cost.
    pub settled: Vec<Trace>,
    pub cost: Cost,
    pub traces: Traces,
}

/// Every usable choice must have inputs that can be had, and every root a usable choice.
pub fn reduce(graph: &Graph, usable: &[bool]) -> Reduced {
    let mut reducer = Reducer::new(graph, usable);
    let mut size = usize::MAX;
    loop {
        reducer.drop_unreachable();
        let left = reducer.ways.iter().flatten().map(|way| 1 + way.inputs().count()).sum();
        if left + left / 64 >= size {
            return reducer.split();
        }
        size = left;
        reducer.sweep();
    }
}

/// A choice, or several that were folded into one.
#[derive(Clone)]
struct Way {
    cost: Cost,
    needs: Items,
    carries: Items,
    trace: Trace,
}

impl Way {
    fn inputs(&self) -> impl Iterator<Item = Item> + Clone {
        self.needs.iter().chain(&self.carries).copied()
    }

    fn uses(&self, item: Item) -> bool {
        self.needs.contains(&item) || self.carries.contains(&item)
    }

    /// Whether this is as good as `other` whatever else is picked.
    fn covers(&self, other: &Self) -> bool {
        self.cost <= other.cost
            && self.needs.iter().all(|need| other.needs.contains(need))
            && self.carries.iter().all(|&carry| other.uses(carry))
    }

    /// This way, with `inner` in place of its input `item`.
    fn fold(&self, item: Item, inner: &Self, traces: &mut Traces) -> Self {
        let mut way = self.clone();
        way.cost = way.cost.saturating_add(inner.cost);
        way.trace = traces.join(way.trace, inner.trace);
        way.carries.extend(&inner.carries);
        let list = if self.needs.contains(&item) { &mut way.needs } else { &mut way.carries };
        list.extend(&inner.needs);
        for list in [&mut way.needs, &mut way.carries] {
            list.retain(|input| *input != item);
            list.sort_unstable();
            list.dedup();
        }
        way.carries.retain(|carry| !way.needs.contains(carry));
        way
    }
}

struct Reducer {
    ways: Vec<Vec<Way>>,
    forced: Vec<bool>,
    /// How many ways use each item. Only exact for those that are not forced.
    uses: Vec<u32>,
    /// No need leads to a higher rank, and only a need within one rank can be on a cycle.
    ranks: Vec<u32>,
    traces: Traces,
}

impl Reducer {
    fn new(graph: &Graph, usable: &[bool]) -> Self {
        let count = graph.items().len();
        let mut ways = vec![Vec::new(); count];
        let mut forced = vec![false; count];
        graph.roots.iter().for_each(|&root| forced[root as usize] = true);
        let mut pending = graph.roots.clone();
        while let Some(item) = pending.pop() {
            if ways[item as usize].is_empty() {
                let picks = graph.choices(item).filter(|&pick| usable[pick as usize]);
                let list = picks.map(|pick| {
                    pending.extend(graph.inputs(pick));
                    let (needs, carries) = (graph.needs(pick).into(), graph.carries(pick).into());
                    Way { cost: graph.cost(pick), needs, carries, trace: pick }
                });
                ways[item as usize] = list.collect();
            }
        }
        let traces = Traces::new(graph.picks().len());
        Self { ways, forced, uses: vec![0; count], ranks: Vec::new(), traces }
    }

    fn items(&self) -> impl Iterator<Item = Item> + Clone {
        (0..self.ways.len() as Item).filter(|&item| !self.ways[item as usize].is_empty())
    }

    /// Counts uses afresh, since counting alone never frees a cycle.
    fn drop_unreachable(&mut self) {
        self.uses.fill(0);
        let mut pending: Vec<_> = self.items().filter(|&item| self.forced[item as usize]).collect();
        while let Some(item) = pending.pop() {
            for input in self.ways[item as usize].iter().flat_map(Way::inputs) {
                self.uses[input as usize] += 1;
                if self.uses[input as usize] == 1 && !self.forced[input as usize] {
                    pending.push(input);
                }
            }
        }
        for (item, ways) in self.ways.iter_mut().enumerate() {
            if self.uses[item] == 0 && !self.forced[item] {
                *ways = Vec::new();
            }
        }
    }

    /// Applies every rule once, to users before their needs.
    fn sweep(&mut self) {
        let needs = |item| self.ways[item as usize].iter().flat_map(|way| &way.needs).copied();
        self.ranks = graph::components(self.ways.len(), needs);
        let pairs = self.items().map(|item| (self.ranks[item as usize], item));
        let members = Lists::group(self.ways.len(), pairs);
        let mut slots = vec![0; self.ways.len()];
        for rank in (0..self.ways.len() as u32).rev() {
            let members = members.get(rank);
            if members.len() > 1 {
                self.drop_cyclic(members, &mut slots);
            }
            members.iter().for_each(|&item| self.visit(item));
        }
    }

    /// Drops the ways that need something whose every derivation needs their own item.
    fn drop_cyclic(&mut self, members: &[Item], slots: &mut [usize]) {
        members.iter().enumerate().for_each(|(slot, &item)| slots[item as usize] = slot);
        // Each run of members is studied alone, as if the others could always be had.
        for run in members.chunks(u128::BITS as usize) {
            let start = slots[run[0] as usize];
            let behind = |way: &Way, required: &[u128]| {
                let within = way.needs.iter().filter_map(|&need| {
                    let slot = slots[need as usize].wrapping_sub(start);
                    (run.get(slot) == Some(&need)).then(|| required[slot])
                });
                within.fold(0, |all, set| all | set)
            };
            let mut required = vec![u128::MAX; run.len()];
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for (slot, &item) in run.iter().enumerate() {
                    let sets = self.ways[item as usize].iter().map(|way| behind(way, &required));
                    let set = sets.fold(u128::MAX, |all, set| all & set) | 1 << slot;
                    changed |= std::mem::replace(&mut required[slot], set) != set;
                }
            }
            for (slot, &item) in run.iter().enumerate() {
                for index in (0..self.ways[item as usize].len()).rev() {
                    if behind(&self.ways[item as usize][index], &required) >> slot & 1 == 1 {
                        let way = self.ways[item as usize].remove(index);
                        self.release(&way);
                    }
                }
            }
        }
    }

    fn visit(&mut self, item: Item) {
        if self.ways[item as usize].is_empty() || self.is_dead(item) {
            return;
        }
        let mut ways = std::mem::take(&mut self.ways[item as usize]);
        ways.iter().for_each(|way| self.release(way));
        self.tidy(item, &mut ways);
        loop {
            self.drop_dominated(item, &mut ways);
            if ways.len() > RIVALS || !self.fold_inputs(item, &mut ways) {
                break;
            }
        }
        if self.forced[item as usize] {
            for input in ways[0].inputs().filter(|&input| ways.iter().all(|way| way.uses(input))) {
                self.forced[input as usize] = true;
            }
            self.tidy(item, &mut ways);
        }
        ways.iter().flat_map(Way::inputs).for_each(|input| self.uses[input as usize] += 1);
        self.ways[item as usize] = ways;
    }

    /// Whether nothing uses an item any more, in which case its own uses are taken back.
    fn is_dead(&mut self, item: Item) -> bool {
        let dead = self.uses[item as usize] == 0 && !self.forced[item as usize];
        if dead {
            std::mem::take(&mut self.ways[item as usize]).iter().for_each(|way| self.release(way));
        }
        dead
    }

    fn release(&mut self, way: &Way) {
        way.inputs().for_each(|input| self.uses[input as usize] -= 1);
    }

    /// Whether `need` is in every solution and can always be computed before `item`.
    fn is_given(&self, need: Item, item: Item) -> bool {
        self.forced[need as usize] && self.ranks[need as usize] < self.ranks[item as usize]
    }

    /// Removes edges that say nothing, and ways that need their own item or that another covers.
    fn tidy(&self, item: Item, ways: &mut Vec<Way>) {
        ways.retain_mut(|way| {
            way.needs.retain(|need| !self.is_given(*need, item));
            way.carries.retain(|carry| *carry != item && !self.forced[*carry as usize]);
            !way.needs.contains(&item)
        });
        ways.sort_by_key(|way| (way.cost, way.needs.len(), way.carries.len()));
        let mut kept = 0;
        for index in 0..ways.len() {
            if !ways[..kept.min(RIVALS)].iter().any(|way| way.covers(&ways[index])) {
                ways.swap(kept, index);
                kept += 1;
            }
        }
        ways.truncate(kept);
    }

    /// Drops a way if its cost pays for another one and for all that the other needs in addition.
    fn drop_dominated(&self, item: Item, ways: &mut Vec<Way>) {
        for index in (1..ways.len()).rev() {
            let way = &ways[index];
            if ways[..index.min(RIVALS)]
                .iter()
                .any(|other| self.price(other, item, way, way.cost, DEPTH).is_some())
            {
                ways.remove(index);
            }
        }
    }

    /// What `way` costs at most where `item` could use `rival`, if that is within `limit`.
    ///
    /// No cycle can arise. Of the items priced here, those that a solution computes before `item`
    /// stay as they are, and the others are computed anew just before it.
    fn price(&self, way: &Way, item: Item, rival: &Way, limit: Cost, depth: u32) -> Option<Cost> {
        let mut left = limit.checked_sub(way.cost)?;
        let needs = way.needs.iter().filter(|need| !rival.needs.contains(need));
        for &input in needs.chain(way.carries.iter().filter(|&&carry| !rival.uses(carry))) {
            if !self.is_given(input, item) {
                let depth = depth.checked_sub(1)?;
                let mut best = None;
                for inner in self.ways[input as usize].iter().take(RIVALS / 4) {
                    best = self.price(inner, item, rival, best.unwrap_or(left), depth).or(best);
                }
                left -= best?;
            }
        }
        Some(limit - left)
    }

    /// Folds inputs into the ways of `item`, whose own uses are not counted at the moment.
    fn fold_inputs(&mut self, item: Item, ways: &mut Vec<Way>) -> bool {
        let mut inputs: SmallVec<Item, 32> = ways.iter().flat_map(Way::inputs).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let mut any = false;
        for input in inputs {
            let inner = &self.ways[input as usize];
            let users = ways.iter().filter(|way| way.uses(input)).count();
            let private = self.uses[input as usize] == 0;
            let alias = matches!(&inner[..], [way] if way.cost == 0 && way.inputs().count() <= 2)
                && inner[0].inputs().all(|next| self.ranks[next as usize] < self.ranks[input as usize]);
            let widest = |ways: &[Way]| ways.iter().map(|way| way.inputs().count()).max().unwrap_or(0);
            if self.forced[input as usize]
                || !(private || alias)
                || users == 0
                || users * inner.len() > 4 * (users + inner.len())
                || widest(ways) + widest(inner) > MOST_INPUTS
            {
                continue;
            }
            let mut folded = Vec::new();
            for way in ways.iter() {
                if way.uses(input) {
                    folded.extend(inner.iter().map(|inner| way.fold(input, inner, &mut self.traces)));
                } else {
                    folded.push(way.clone());
                }
            }
            self.tidy(item, &mut folded);
            if folded.len() <= ways.len() + inner.len() && folded.len() <= RIVALS {
                *ways = folded;
                self.is_dead(input);
                any = true;
            }
        }
        any
    }

    fn split(self) -> Reduced {
        let count = self.ways.len();
        let edges = self.items().flat_map(|item| {
            let inputs = self.ways[item as usize].iter().flat_map(Way::inputs);
            inputs.flat_map(move |input| [(item, input), (input, item)])
        });
        let neighbours = Lists::group(count, edges);
        let groups = graph::components(count, |item| neighbours.get(item).iter().copied());
        let members = Lists::group(count, self.items().map(|item| (groups[item as usize], item)));
        let (mut parts, mut settled, mut cost) = (Vec::new(), Vec::new(), 0 as Cost);
        let mut local = vec![NONE; count];
        for members in (0..count as u32).map(|group| members.get(group)) {
            if let &[item] = members
                && let [way] = &self.ways[item as usize][..]
            {
                settled.push(way.trace);
                cost = cost.saturating_add(way.cost);
            } else if !members.is_empty() {
                members.iter().zip(0..).for_each(|(&item, index)| local[item as usize] = index);
                parts.push(self.part(members, &local));
            }
        }
        Reduced { parts, settled, cost, traces: self.traces }
    }

    fn part(&self, members: &[Item], local: &[Item]) -> Part {
        let rename = |item: &Item| ItemId(local[*item as usize]);
        let choice = |way: &Way| Choice {
            cost: way.cost,
            needs: way.needs.iter().map(rename).collect(),
            carries: way.carries.iter().map(rename).collect(),
        };
        let ways = members.iter().map(|&item| &self.ways[item as usize]);
        let roots = members.iter().filter(|&&item| self.forced[item as usize]);
        let roots = roots.map(|&item| local[item as usize]).collect();
        let graph = Graph::new(ways.clone().map(|ways| ways.iter().map(choice)), roots);
        Part { graph, traces: ways.flatten().map(|way| way.trace).collect() }
    }
}
