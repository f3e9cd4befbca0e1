//! Finds the rules that lead from the source's operations to a chosen instruction.
//!
//! Each application of a rule links the node that it matched to the node that it built. A node is
//! explained by the shortest chains of links from the source nodes of its class, and each link by
//! the nodes that its pattern matched further down.

use std::collections::{BTreeSet, VecDeque};

use egg::Id;
use hashbrown::{HashMap, HashSet};

use crate::graph::{Event, Graph, Head, Node};
use crate::rules::{Action, FunctionId, Template};
use crate::target::Encoding;

pub struct Chains<'g, 'a> {
    graph: &'g Graph<'a>,
    events: &'g [Event<'a>],
    /// The event that added each node, which is `None` for the source's own.
    makers: HashMap<Node, Option<usize>>,
    /// The nodes that an equality or a refinement joined to each node, with its event.
    links: HashMap<Node, Vec<(Node, usize)>>,
    /// The events of `lower` and `view` rules at each class.
    uses: HashMap<Id, Vec<usize>>,
}

/// What a chosen instruction rests on.
pub struct Cover {
    pub rules: Vec<String>,
    /// The nodes that it computes, its own class's first.
    pub nodes: Vec<Node>,
}

/// One match of a `lower` rule.
pub struct Lowering {
    event: usize,
    pub instruction: FunctionId,
    pub operands: Vec<Id>,
}

impl<'g, 'a> Chains<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>) -> Self {
        let events = graph.journal().unwrap_or_default();
        let mut this =
            Self { graph, events, makers: <_>::default(), links: <_>::default(), uses: <_>::default() };
        let mut added_by = HashMap::new();
        for (index, event) in events.iter().enumerate() {
            added_by.extend(event.added.clone().map(|node| (node, index)));
            let (Action::Equal(result) | Action::Refine(result)) = &event.rule.action else {
                this.uses.entry(graph.find(event.class)).or_default().push(index);
                continue;
            };
            let from = graph.matched(&event.rule.pattern, &event.bindings, &mut Vec::new());
            if let Some((from, to)) = from.zip(graph.built(result, &event.bindings)) {
                this.links.entry(to).or_default().push((from, index));
                if let Action::Equal(_) = event.rule.action {
                    this.links.entry(from).or_default().push((to, index));
                }
            }
        }
        for (index, node) in graph.history().enumerate() {
            this.makers.entry(node).or_insert(added_by.get(&index).copied());
        }
        this
    }

    /// The name of the rule that added a node.
    pub fn maker(&self, node: &Node) -> Option<&'a str> {
        Some(&self.events[(*self.makers.get(node)?)?].rule.name)
    }

    fn uses(&self, class: Id) -> impl Iterator<Item = (usize, &'g Event<'a>)> {
        self.uses.get(&class).into_iter().flatten().map(|&index| (index, &self.events[index]))
    }

    fn class_built(&self, template: &Template, event: &Event) -> Option<Id> {
        self.graph.class_of(self.graph.built(template, &event.bindings)?)
    }

    pub fn lowerings(&self, class: Id) -> impl Iterator<Item = Lowering> {
        self.uses(class).filter_map(|(index, event)| {
            let Action::Lower { instruction, operands } = &event.rule.action else { return None };
            let operands = operands.iter().map(|operand| self.class_built(operand, event));
            Some(Lowering {
                event: index,
                instruction: *instruction,
                operands: operands.collect::<Option<_>>()?,
            })
        })
    }

    /// `reads` has the class of each operand that is a register.
    pub fn cover(&self, class: Id, encoding: &Encoding, reads: &[Option<Id>]) -> Option<Cover> {
        let fitting = self
            .lowerings(class)
            .filter(|lowering| encoding.results.iter().any(|result| result.2 == Some(lowering.instruction)));
        let covers = fitting.filter_map(|lowering| {
            let mut events = vec![lowering.event];
            for ((source, &operand), read) in encoding.sources.iter().zip(&lowering.operands).zip(reads) {
                let is_read = |class| read.map_or(self.graph[class].constant.is_some(), |read| read == class);
                events.extend(self.views(operand, source.reader, is_read)?);
            }
            Some(self.explain(&events))
        });
        covers.min_by_key(|cover| cover.rules.len())
    }

    /// The fewest views through which an operand gets a class from one that it reads.
    fn views(&self, class: Id, by: Option<FunctionId>, is_read: impl Fn(Id) -> bool) -> Option<Vec<usize>> {
        let (mut seen, mut queue) = (HashSet::<_>::from([class]), VecDeque::from([(class, Vec::new())]));
        while let Some((class, path)) = queue.pop_front() {
            if is_read(class) {
                return Some(path);
            }
            for (index, event) in self.uses(class) {
                if let Action::View { reader, inner, .. } = &event.rule.action
                    && Some(*reader) == by
                    && let Some(inner) = self.class_built(inner, event).filter(|&inner| seen.insert(inner))
                {
                    queue.push_back((inner, [&path[..], &[index]].concat()));
                }
            }
        }
        None
    }

    /// The operations that an event's pattern matched, the root first.
    fn nodes(&self, event: usize) -> Vec<Node> {
        let (event, mut nodes) = (&self.events[event], Vec::new());
        let root = self.graph.matched(&event.rule.pattern, &event.bindings, &mut nodes);
        root.into_iter().chain(nodes).collect()
    }

    fn explain(&self, own: &[usize]) -> Cover {
        let nodes: Vec<_> = own.iter().flat_map(|&event| self.nodes(event)).collect();
        let (mut earlier, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), nodes.clone());
        while let Some(node) = pending.pop() {
            if matches!(node.head, Head::Operation(_)) && seen.insert(node) {
                for event in self.derivation(node).into_iter().filter(|&event| earlier.insert(event)) {
                    pending.extend(self.nodes(event));
                }
            }
        }
        let mut named = HashSet::new();
        let names = earlier.iter().chain(own).map(|&event| &self.events[event].rule.name);
        Cover { rules: names.filter(|&name| named.insert(name)).cloned().collect(), nodes }
    }

    /// The event that added a node, and the links from it to each source node that it stands for.
    fn derivation(&self, node: Node) -> Vec<usize> {
        let mut events: Vec<_> = self.makers.get(&node).copied().flatten().into_iter().collect();
        let (mut seen, mut queue) = (HashSet::<_>::from([node]), VecDeque::from([(node, Vec::new())]));
        while let Some((node, path)) = queue.pop_front() {
            if self.makers.get(&node) == Some(&None) {
                events.extend(&path);
            }
            for &(next, event) in self.links.get(&node).into_iter().flatten() {
                if seen.insert(next) {
                    queue.push_back((next, [&path[..], &[event]].concat()));
                }
            }
        }
        events
    }
}
