//! Puts each chosen item in a block: in as few loops as its operands allow, and then where the
//! source computed it, or else as late as its readers allow.
//!
//! That can be a block which neither computed nor reads it, above a loop or above two branches that
//! both need it. This saves work and costs a register, so a [`Policy`] limits how far it goes.

use crate::choices::{Choice, Choices, Key, Recipe};
use crate::extract::{ItemId, Solution};
use crate::flow::{BlockId, Flow, Point};
use crate::target::Place;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Over how many instructions a value may be kept in order to be computed less often.
    pub reach: u32,
    /// Whether to keep the source's order in a block. Otherwise each value waits until it is read.
    pub source_order: bool,
}

/// Where an item is read.
#[derive(Clone, Copy)]
struct Readers {
    /// The innermost block that encloses them all.
    scope: BlockId,
    /// Whether one of them is in that block.
    in_scope: bool,
    /// The last block that the item must live through.
    last: BlockId,
}

impl Readers {
    fn only(block: BlockId) -> Self {
        Self { scope: block, in_scope: true, last: block }
    }

    fn and(self, other: Self, flow: &Flow) -> Self {
        let scope = flow.common_scope(self.scope, other.scope);
        let in_scope = [self, other].iter().any(|readers| readers.in_scope && readers.scope == scope);
        Self { scope, in_scope, last: self.last.max(other.last) }
    }
}

#[derive(Clone, Copy)]
pub struct Position {
    pub block: BlockId,
    /// The last point of the skeleton that it depends on.
    pub ready: Point,
    /// Where it is written if nothing needs it sooner. `None` leaves it to each block that needs it.
    pub due: Option<Point>,
}

pub struct Plan<'c, 'a> {
    /// The pick of each item that is needed.
    pub picks: Vec<Option<&'c Choice<'a>>>,
    /// The needed items, each after its needs.
    pub order: Vec<ItemId>,
    pub positions: Vec<Position>,
}

/// Whether an item has no register, so that it is made again for each reader.
pub fn is_fleeting(key: Key) -> bool {
    matches!(key, Key::Value(_, Place::Scc | Place::Address(_)))
}

impl<'c, 'a> Plan<'c, 'a> {
    pub fn new(choices: &'c Choices<'a, '_>, solution: &Solution, policy: Policy) -> Self {
        let picked = choices.items.iter().zip(&solution.picks);
        let picks: Vec<_> = picked.map(|(item, pick)| Some(&item.choices[(*pick)? as usize])).collect();
        let nowhere = Position { block: BlockId(0), ready: Point::ENTRY, due: None };
        let mut plan = Self { positions: vec![nowhere; picks.len()], picks, order: Vec::new() };
        plan.sort();
        plan.place(choices, policy);
        plan
    }

    pub fn pick(&self, item: ItemId) -> &'c Choice<'a> {
        self.picks[item.0 as usize].expect("a solution picks a choice for everything that it needs")
    }

    pub fn position(&self, item: ItemId) -> Position {
        self.positions[item.0 as usize]
    }

    fn sort(&mut self) {
        let mut seen = vec![false; self.picks.len()];
        let needed =
            (0..self.picks.len() as u32).map(ItemId).filter(|item| self.picks[item.0 as usize].is_some());
        let mut pending: Vec<_> = needed.rev().map(|item| (item, false)).collect();
        while let Some((item, needs_done)) = pending.pop() {
            if needs_done {
                self.order.push(item);
            } else if !std::mem::replace(&mut seen[item.0 as usize], true) {
                pending.push((item, true));
                if !matches!(self.pick(item).recipe, Recipe::Phi(_)) {
                    pending.extend(self.pick(item).needs.iter().map(|&need| (need, false)));
                }
            }
        }
    }

    fn place(&mut self, choices: &Choices, policy: Policy) {
        let flow = choices.flow;
        let mut readers: Vec<Option<Readers>> = vec![None; self.picks.len()];
        let add = |readers: &mut [Option<Readers>], item: ItemId, more: Readers| {
            let known = &mut readers[item.0 as usize];
            *known = Some(known.map_or(more, |known| known.and(more, flow)));
        };
        for &item in &self.order {
            let (key, pick) = (choices[item].key, self.pick(item));
            let needs = pick.needs.iter().map(|&need| self.position(need).ready);
            let ready = choices.fixed_point(key, pick).unwrap_or_else(|| needs.max().unwrap_or(Point::ENTRY));
            self.positions[item.0 as usize].ready = ready;
            for (need, point) in choices.fixed_reads(key, pick) {
                add(&mut readers, need, Readers::only(flow.block_of(point)));
            }
        }
        for &item in self.order.iter().rev() {
            let (key, pick, ready) = (choices[item].key, self.pick(item), self.position(item).ready);
            if choices.fixed_point(key, pick).is_some() {
                self.positions[item.0 as usize] =
                    Position { block: flow.block_of(ready), ready, due: Some(ready) };
                continue;
            }
            let earliest = flow.block_of(ready);
            let read = readers[item.0 as usize].unwrap_or(Readers::only(earliest));
            let mut block = flow.cheapest_between(earliest, read.scope);
            let home = home(choices, key, pick).filter(|&home| {
                let there = flow.block_of(home);
                flow.reaches(ready, home)
                    && flow.encloses(there, read.scope)
                    && flow.weight(there) <= flow.weight(block)
            });
            let due = if let Some(home) = home {
                block = flow.block_of(home);
                Some(if policy.source_order { home.min(flow[block].end) } else { flow[block].end })
            } else {
                let last = flow.end_of_loop_entered(block, read.last).unwrap_or(read.last);
                let is_read_there = block == read.scope && read.in_scope;
                let in_reach = is_read_there || flow[block].end.distance_to(flow[last].end) < policy.reach;
                (in_reach && !is_fleeting(key)).then(|| flow[block].end.max(ready))
            };
            let (block, read) =
                if due.is_some() { (block, Readers::only(block)) } else { (read.scope, read) };
            self.positions[item.0 as usize] = Position { block, ready, due };
            pick.needs.iter().for_each(|&need| add(&mut readers, need, read));
        }
    }
}

/// Where the source computed an item. Keeping that order keeps the source's register pressure.
/// Constants and copies have no home: they are best made just before they are read.
fn home(choices: &Choices, key: Key, pick: &Choice) -> Option<Point> {
    let Key::Value(class, _) = key else { return None };
    let computes = matches!(pick.recipe, Recipe::Instruction { .. } | Recipe::Result { .. });
    (computes && !is_fleeting(key) && choices.graph[class].constant.is_none())
        .then(|| choices.graph.data(class).origin)
}
