//! Bottom-up extraction that ignores sharing, and the test of which choices can be used at all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Cost;
use super::graph::{Graph, Item, NONE, Pick};

/// A choice for each item that has an allowed derivation, and [`NONE`] for the others. The needs
/// of these choices form no cycle.
pub struct Trees {
    pub picks: Vec<Pick>,
    pub costs: Vec<Cost>,
}

/// Settles items cheapest first. `price` gives a choice's own cost, or `None` to forbid it, and
/// `charge` gives what an item of some cost adds to each choice that needs it.
pub fn cheapest(
    graph: &Graph,
    price: impl Fn(Pick) -> Option<Cost>,
    charge: impl Fn(Item, Cost) -> Cost,
) -> Trees {
    let count = graph.items().len();
    let mut trees = Trees { picks: vec![NONE; count], costs: vec![Cost::MAX; count] };
    let mut settled = vec![false; count];
    let mut sums: Vec<_> = graph.picks().map(price).collect();
    let mut missing: Vec<_> = graph.picks().map(|pick| graph.needs(pick).len()).collect();
    let mut ready: Vec<_> = graph.picks().filter(|&pick| missing[pick as usize] == 0).collect();
    let mut queue = BinaryHeap::new();
    loop {
        for pick in ready.drain(..) {
            let item = graph.owner(pick) as usize;
            if let Some(sum) = sums[pick as usize]
                && !settled[item]
                && (sum < trees.costs[item] || trees.picks[item] == NONE)
            {
                (trees.picks[item], trees.costs[item]) = (pick, sum);
                queue.push(Reverse((sum, item as Item)));
            }
        }
        let Some(Reverse((cost, item))) = queue.pop() else { return trees };
        if std::mem::replace(&mut settled[item as usize], true) {
            continue;
        }
        let charge = charge(item, cost);
        for &pick in graph.needers(item) {
            let sum = &mut sums[pick as usize];
            *sum = sum.map(|sum| sum.saturating_add(charge));
            missing[pick as usize] -= 1;
            if missing[pick as usize] == 0 {
                ready.push(pick);
            }
        }
    }
}

/// Marks the choices whose needs and carries can all be had.
///
/// Needs must be derived from the leaves up, but a carry holds until it is shown not to. So this
/// alternates between deriving what it can and striking out the users of everything else.
pub fn usable(graph: &Graph) -> Vec<bool> {
    let mut usable = vec![true; graph.picks().len()];
    let mut left: Vec<_> = graph.items().map(|item| graph.choices(item).len()).collect();
    let mut lost = vec![false; left.len()];
    loop {
        let trees = cheapest(graph, |pick| usable[pick as usize].then_some(0), |_, _| 0);
        let underived = |&item: &Item| trees.picks[item as usize] == NONE && !lost[item as usize];
        let mut pending: Vec<_> = graph.items().filter(underived).collect();
        let mut settled = true;
        while let Some(item) = pending.pop() {
            lost[item as usize] = true;
            for pick in graph.users(item) {
                if std::mem::take(&mut usable[pick as usize]) {
                    let owner = graph.owner(pick);
                    settled &= trees.picks[owner as usize] != pick;
                    left[owner as usize] -= 1;
                    if left[owner as usize] == 0 {
                        pending.push(owner);
                    }
                }
            }
        }
        if settled {
            return usable;
        }
    }
}
