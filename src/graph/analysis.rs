//! What is known about each class. Facts come from `derive` rules and nowhere else, except for
//! those that the skeleton states about its leaves.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::mode::find_operation_fields;
use super::rulebook::{Root, Rulebook};
use super::search::{Bindings, Match, Search};
use super::{Head, Node};
use crate::flow::Point;
use crate::mir::Mode;
use crate::mode::FieldMask;
use crate::rules::{Action, MAX_ARITY, MAX_FACTS, Width};

pub type Facts = [u64; MAX_FACTS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub width: Width,
    pub constant: Option<u64>,
    /// The same in every active lane.
    pub uniform: bool,
    pub facts: Facts,
}

pub struct Knowledge<'a> {
    pub(super) book: &'a Rulebook<'a>,
    pub(super) mode: Mode,
    /// The parameters for `mode`, and then for each other value of `variable_fields`.
    pub(super) parameter_sets: Vec<Vec<u64>>,
    pub(super) variable_fields: FieldMask,
    pub(super) leaves: Vec<Class>,
    /// LLVM's flags that every source instruction of a class has.
    pub(super) flags: HashMap<Id, Vec<&'a str>>,
    /// Classes that were made or changed since the last round of matching.
    pub(super) touched: Vec<Id>,
    /// The origin of classes that are made now.
    pub(super) now: Point,
    /// Whether they are part of an address.
    pub(super) in_address: bool,
}

/// A class, and where it comes from. The latter steers heuristics and never reaches other classes.
#[derive(Debug)]
pub struct Data {
    pub class: Class,
    /// The first source instruction that computes it, or that it was derived from.
    pub origin: Point,
    /// How often the source reads it.
    pub reads: u32,
    pub address: bool,
}

pub(super) type Egg<'a> = EGraph<Node, Knowledge<'a>>;

impl Knowledge<'_> {
    /// The value of an operation whose operands are all constants.
    pub(super) fn fold(graph: &Egg, node: &Node) -> Option<u64> {
        let Head::Operation(op) = node.head else { return None };
        let classes = node.children().iter().map(|&child| &graph[child].data.class);
        let operands: SmallVec<_, MAX_ARITY> =
            classes.map(|class| Some((class.width, class.constant?))).collect::<Option<_>>()?;
        let Knowledge { book, variable_fields, ref parameter_sets, .. } = graph.analysis;
        if variable_fields != 0
            && variable_fields & find_operation_fields(graph, op, node.width, node.children()) != 0
        {
            return None;
        }
        book.rules.fold(op, node.width, &operands, &parameter_sets[0])
    }

    fn derive(graph: &Egg, node: &Node) -> Class {
        let book = graph.analysis.book;
        let (root, constant) = match node.head {
            Head::Leaf(leaf) => return graph.analysis.leaves[leaf as usize],
            Head::Constant(bits) => (Root::Constant, Some(bits)),
            Head::Operation(op) => (Root::Operation(op), Self::fold(graph, node)),
        };
        let mut facts = Facts::default();
        for rule in book.derivations.rules(root, node.width) {
            let Action::Derive(fact, formula) = &rule.action else { continue };
            let mut note = |known: Match| {
                if known.passes(rule) {
                    facts[usize::from(fact.0)] |= known
                        .evaluate_in_each_mode(formula)
                        .fold(u64::MAX, |common, bits| common & bits.unwrap_or(0));
                }
            };
            match root {
                Root::Constant => note(Match { itself: constant, ..Match::new(graph, &Bindings::default()) }),
                _ => Search::new(graph, rule)
                    .at_node(&rule.pattern, node, &mut |found| note(Match::new(graph, found))),
            }
        }
        let uniform = node.children().iter().all(|&child| graph[child].data.class.uniform);
        Class { width: node.width, constant, uniform, facts }
    }

    fn constant(&self, class: &Class) -> Option<u64> {
        let [zeros, ones] =
            [self.book.words.zeros, self.book.words.ones].map(|fact| class.facts[usize::from(fact.0)]);
        class.constant.or(((zeros | ones).count_ones() == u32::from(class.width)).then_some(ones))
    }
}

impl Analysis<Node> for Knowledge<'_> {
    type Data = Data;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, _: Id) -> Data {
        Data {
            class: Self::derive(graph, node),
            origin: graph.analysis.now,
            reads: 0,
            address: graph.analysis.in_address,
        }
    }

    fn remake(graph: &mut EGraph<Node, Self>, node: &Node, _: Id) -> Data {
        Data { class: Self::derive(graph, node), origin: Point::NEVER, reads: 0, address: false }
    }

    fn merge(&mut self, data: &mut Data, other: Data) -> DidMerge {
        let (before, class) = (data.class, &mut data.class);
        class.constant = class.constant.or(other.class.constant);
        class.uniform |= other.class.uniform;
        class.facts.iter_mut().zip(other.class.facts).for_each(|(fact, more)| *fact |= more);
        data.origin = data.origin.min(other.origin);
        data.reads = data.reads.max(other.reads);
        data.address |= other.address;
        DidMerge(data.class != before, data.class != other.class)
    }

    fn modify(graph: &mut EGraph<Node, Self>, id: Id) {
        graph.analysis.touched.push(id);
        let class = graph[id].data.class;
        let Some(bits) = graph.analysis.constant(&class) else { return };
        let node = Node::new(Head::Constant(bits), class.width, false, &[]);
        if graph[id].nodes != [node] {
            let constant = graph.add(node);
            graph.union(id, constant);
            // A constant is never better computed, and its other nodes would match without end.
            graph[id].nodes = vec![node];
        }
    }
}
