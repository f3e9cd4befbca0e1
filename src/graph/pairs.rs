//! Finds scalar operations that could be the two lanes of a packed one.
//!
//! Two values are partners if they are already side by side, or if they are the same operation on
//! partners. For the latter this adds the pair to the graph, which states nothing: the packing rules
//! take it from there, and extraction decides. A value gets one partner, since a second would need
//! a copy that the cost model does not see.

use egg::{Id, Language};
use hashbrown::HashMap;

use super::{Graph, Head, Node};
use crate::flow::Flow;
use crate::rules::Width;

#[derive(Default)]
struct Partners(HashMap<Id, Partner>);

#[derive(Clone, Copy)]
struct Partner {
    class: Id,
    is_high: bool,
}

impl Partners {
    fn join(&mut self, low: Id, high: Id) -> bool {
        let free = low != high && !self.0.contains_key(&low) && !self.0.contains_key(&high);
        if free {
            self.0.insert(low, Partner { class: high, is_high: true });
            self.0.insert(high, Partner { class: low, is_high: false });
        }
        free
    }
}

impl Graph<'_> {
    /// Says that a new leaf is the pair of two classes, the high one first.
    pub fn define_halves(&mut self, leaf: Id, halves: [Id; 2]) {
        let words = &self.book().words;
        self.egg.analysis.in_address = false;
        for (op, half) in [words.hi, words.trunc].into_iter().zip(halves) {
            let part = self.apply(op, self[half].width, &[leaf]);
            self.egg.union(half, part);
        }
        self.egg.rebuild();
    }

    /// Adds pairs of values that have `width` bits.
    pub fn pair_lanes(&mut self, width: Width, flow: &Flow) {
        let words = &self.book().words;
        let mut classes: Vec<_> = self.egg.classes().map(|class| (class.data.origin, class.id)).collect();
        classes.sort_unstable();
        let mut partners = Partners::default();
        for &(_, whole) in classes.iter().filter(|&&(_, whole)| self[whole].width == 2 * width) {
            let split = self.lookup(words.trunc, width, &[whole]).zip(self.lookup(words.hi, width, &[whole]));
            let joined = self.operands(whole, words.concat).map(|halves| (halves[1], halves[0]));
            for (low, high) in joined.chain(split) {
                if self[low].constant.is_none() && self[high].constant.is_none() {
                    partners.join(low, high);
                }
            }
        }
        let mut pairs = Vec::new();
        for &(origin, class) in &classes {
            for node in self.nodes(class) {
                let Some(mirror) = self.mirror(node, &partners) else { continue };
                let (low, high) = if mirror.is_high { (class, mirror.class) } else { (mirror.class, class) };
                let together = flow.block_of(self.data(mirror.class).origin) == flow.block_of(origin);
                if together && partners.join(low, high) && node.width == width {
                    pairs.extend(self.is_packable(node).then_some((origin, [high, low])));
                }
            }
        }
        self.egg.analysis.in_address = false;
        for (origin, halves) in pairs {
            self.work_at(origin);
            self.apply(words.concat, 2 * width, &halves);
        }
    }

    fn is_packable(&self, node: &Node) -> bool {
        matches!(node.head, Head::Operation(op) if self.book().words.packable.contains(&op))
    }

    /// The class that does the same to the partners of a node's operands.
    fn mirror(&self, node: &Node, partners: &Partners) -> Option<Partner> {
        let is_high = node.children().iter().find_map(|operand| partners.0.get(operand))?.is_high;
        let mirrored = node.map_children(|operand| match partners.0.get(&operand) {
            Some(partner) if partner.is_high == is_high => partner.class,
            _ => operand,
        });
        Some(Partner { class: self.egg.lookup(mirrored)?, is_high })
    }
}
