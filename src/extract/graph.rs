//! The flat form of a problem that every algorithm here works on.
//!
//! Items and choices are numbered densely. The needs and carries of a choice are sorted and
//! disjoint, and hold no duplicates.

use std::borrow::Borrow;
use std::ops::Range;

use super::{Choice, Cost};

/// The index of an item in a [`Graph`].
pub type Item = u32;
/// The index of a choice among all those of a [`Graph`].
pub type Pick = u32;
/// Stands for no item or no choice.
pub const NONE: u32 = u32::MAX;

/// Many short lists in one allocation.
#[derive(Clone, Debug)]
pub struct Lists {
    starts: Vec<u32>,
    values: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { starts: vec![0], values: Vec::new() }
    }
}

impl Lists {
    /// Sorts `(list, value)` pairs into `count` lists, keeping their order.
    pub fn group(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }
        let mut values = vec![0; starts[count + 1] as usize];
        pairs.for_each(|(list, value)| {
            let next = &mut starts[list as usize + 1];
            values[*next as usize] = value;
            *next += 1;
        });
        starts.pop();
        Self { starts, values }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.values.extend(list);
        self.starts.push(self.values.len() as u32);
    }

    pub fn get(&self, list: u32) -> &[u32] {
        &self.values[self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub roots: Vec<Item>,
    pub costs: Vec<Cost>,
    first: Vec<Pick>,
    owners: Vec<Item>,
    /// The needs and then the carries of each choice.
    inputs: Lists,
    need_counts: Vec<u32>,
    needers: Lists,
    carriers: Lists,
}

impl Graph {
    pub fn new<Choices, C>(items: impl Iterator<Item = Choices>, roots: Vec<Item>) -> Self
    where
        Choices: IntoIterator<Item = C>,
        C: Borrow<Choice>,
    {
        let mut graph = Self { roots, first: vec![0], ..Self::default() };
        let (mut needs, mut carries) = (Vec::new(), Vec::new());
        for (item, choices) in items.enumerate() {
            for choice in choices {
                let choice: &Choice = choice.borrow();
                needs.extend(choice.needs.iter().map(|need| need.0));
                needs.sort_unstable();
                needs.dedup();
                carries.extend(choice.carries.iter().map(|c| c.0).filter(|c| !needs.contains(c)));
                carries.sort_unstable();
                carries.dedup();
                graph.costs.push(choice.cost);
                graph.owners.push(item as Item);
                graph.need_counts.push(needs.len() as u32);
                graph.inputs.push(needs.drain(..).chain(carries.drain(..)));
            }
            graph.first.push(graph.costs.len() as Pick);
        }
        graph.needers = graph.invert(Self::needs);
        graph.carriers = graph.invert(Self::carries);
        graph
    }

    fn invert(&self, edges: fn(&Self, Pick) -> &[Item]) -> Lists {
        let pairs = self.picks().flat_map(|pick| edges(self, pick).iter().map(move |&i| (i, pick)));
        Lists::group(self.items().len(), pairs)
    }

    pub fn items(&self) -> Range<Item> {
        0..self.first.len() as Item - 1
    }

    pub fn picks(&self) -> Range<Pick> {
        0..self.costs.len() as Pick
    }

    pub fn choices(&self, item: Item) -> Range<Pick> {
        self.first[item as usize]..self.first[item as usize + 1]
    }

    pub fn owner(&self, pick: Pick) -> Item {
        self.owners[pick as usize]
    }

    pub fn cost(&self, pick: Pick) -> Cost {
        self.costs[pick as usize]
    }

    /// The needs and the carries of a choice.
    pub fn inputs(&self, pick: Pick) -> &[Item] {
        self.inputs.get(pick)
    }

    pub fn needs(&self, pick: Pick) -> &[Item] {
        &self.inputs(pick)[..self.need_counts[pick as usize] as usize]
    }

    pub fn carries(&self, pick: Pick) -> &[Item] {
        &self.inputs(pick)[self.need_counts[pick as usize] as usize..]
    }

    /// The choices that need an item.
    pub fn needers(&self, item: Item) -> &[Pick] {
        self.needers.get(item)
    }

    /// The choices that need or carry an item.
    pub fn users(&self, item: Item) -> impl Iterator<Item = Pick> + Clone {
        self.needers(item).iter().chain(self.carriers.get(item)).copied()
    }

    /// The items that the roots use, given a choice for each of them.
    pub fn used(&self, picks: &[Pick]) -> Vec<Item> {
        let mut seen = vec![false; picks.len()];
        let mut used = Vec::new();
        let mut pending = self.roots.clone();
        while let Some(item) = pending.pop() {
            if !std::mem::replace(&mut seen[item as usize], true) {
                used.push(item);
                pending.extend(self.inputs(picks[item as usize]));
            }
        }
        used
    }

    /// What the roots cost, given a choice for each item that they use.
    pub fn total(&self, picks: &[Pick]) -> Cost {
        let costs = self.used(picks).into_iter().map(|item| self.cost(picks[item as usize]));
        costs.fold(0, Cost::saturating_add)
    }

    /// Numbers the strongly connected components of the needs, with needs before their users.
    pub fn components(&self) -> Vec<u32> {
        components(self.items().len(), |item| self.choices(item).flat_map(|pick| self.needs(pick)).copied())
    }
}

/// Numbers the strongly connected components of a graph so that no edge leads to a higher number.
pub fn components<Edges: Iterator<Item = Item>>(count: usize, needs: impl Fn(Item) -> Edges) -> Vec<u32> {
    let mut component = vec![NONE; count];
    let (mut order, mut low) = (vec![NONE; count], vec![0; count]);
    let (mut visited, mut found) = (0, 0);
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for start in 0..count as Item {
        let mut entering = (order[start as usize] == NONE).then_some(start);
        loop {
            if let Some(item) = entering.take() {
                (order[item as usize], low[item as usize]) = (visited, visited);
                visited += 1;
                open.push(item);
                path.push((item as usize, needs(item)));
            }
            let Some((item, rest)) = path.last_mut() else { break };
            let item = *item;
            match rest.next() {
                Some(need) if order[need as usize] == NONE => entering = Some(need),
                Some(need) if component[need as usize] == NONE => {
                    low[item] = low[item].min(order[need as usize]);
                }
                Some(_) => {}
                None => {
                    path.pop();
                    if low[item] == order[item] {
                        while let Some(top) = open.pop_if(|i| order[*i as usize] >= low[item]) {
                            component[top as usize] = found;
                        }
                        found += 1;
                    } else if let Some(&(parent, _)) = path.last() {
                        low[parent] = low[parent].min(low[item]);
                    }
                }
            }
        }
    }
    component
}
