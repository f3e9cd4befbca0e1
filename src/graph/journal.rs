//! A record of the rules that were applied, which a graph keeps only when asked to.

use std::ops::Range;

use egg::Id;

use super::{Bindings, Graph, Head, Node};
use crate::rules::{Build, OpId, Pattern, Rule, Shape, Template, Width};

/// One application of a rule of any kind.
pub struct Event<'a> {
    pub rule: &'a Rule,
    /// Where it matched.
    pub class: Id,
    pub bindings: Bindings,
    /// The nodes that it added, as indices into [`Graph::history`].
    pub added: Range<usize>,
}

impl<'a> Graph<'a> {
    pub fn keep_journal(&mut self) {
        self.journal = Some(Vec::new());
    }

    pub fn journal(&self) -> Option<&[Event<'a>]> {
        self.journal.as_deref()
    }

    /// Builds a result of a rule that matched at `class`, and notes that in the journal.
    pub fn fire(&mut self, rule: &'a Rule, class: Id, result: &Template, bindings: &Bindings) -> Option<Id> {
        let before = self.egg.nodes().len();
        let built = self.build(result, bindings)?;
        if let Some(journal) = &mut self.journal {
            journal.push(Event { rule, class, bindings: *bindings, added: before..self.egg.nodes().len() });
        }
        Some(built)
    }

    /// Every node that was ever added, oldest first, over the classes as they are now.
    pub fn history(&self) -> impl Iterator<Item = Node> {
        self.egg.nodes().iter().map(|&node| self.current(node))
    }

    fn current(&self, node: Node) -> Node {
        egg::Language::map_children(node, |child| self.find(child))
    }

    pub fn class_of(&self, node: Node) -> Option<Id> {
        self.egg.lookup(node)
    }

    /// The node that a pattern matched. Those that its inner operations matched are added to `inner`.
    pub fn matched(&self, pattern: &Pattern, bindings: &Bindings, inner: &mut Vec<Node>) -> Option<Node> {
        match &pattern.shape {
            Shape::Value(slot) | Shape::Constant(slot) => Some(self.first_node(bindings.class(*slot))),
            &Shape::Literal(bits) => Some(Node::new(Head::Constant(bits), pattern.width, false, &[])),
            Shape::Named(_, pattern) => self.matched(pattern, bindings, inner),
            Shape::Operation { op, operands, .. } => {
                let operands = operands.iter().map(|operand| {
                    let node = self.matched(operand, bindings, inner)?;
                    let is_open = matches!(operand.shape, Shape::Value(_) | Shape::Constant(_));
                    inner.extend((!is_open).then_some(node));
                    Some(node)
                });
                self.node_over(*op, pattern.width, operands)
            }
        }
    }

    /// The node that [`Graph::build`] gave for a template.
    pub fn built(&self, template: &Template, bindings: &Bindings) -> Option<Node> {
        let constant = |bits: u64| {
            Node::new(Head::Constant(bits & u64::MAX >> (64 - template.width)), template.width, false, &[])
        };
        match &template.build {
            Build::Value(slot) => Some(self.first_node(bindings.class(*slot))),
            Build::Computed(formula) => self.evaluate(formula, bindings, 0).map(constant),
            Build::Operation { op, operands } => {
                let operands = operands.iter().map(|operand| self.built(operand, bindings));
                let node = self.node_over(*op, template.width, operands)?;
                Some(super::Knowledge::fold(&self.egg, &node).map_or(node, constant))
            }
        }
    }

    /// The node that an id was made for.
    fn first_node(&self, id: Id) -> Node {
        self.current(*self.egg.id_to_node(id))
    }

    fn node_over(
        &self,
        op: OpId,
        width: Width,
        operands: impl Iterator<Item = Option<Node>>,
    ) -> Option<Node> {
        let classes: Vec<_> = operands.map(|node| self.class_of(node?)).collect::<Option<_>>()?;
        Some(self.node(op, width, &classes))
    }
}
