//! A copy of the e-graph that outlives selection, with what was chosen marked in it.

use std::collections::BTreeMap;

use egg::{Id, Language};
use hashbrown::HashSet;

use super::chain::Chains;
use super::{Location, Picked};
use crate::graph::{Head, Node};

/// A class of the e-graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub width: u8,
    pub uniform: bool,
    /// That of the source instruction that it comes from.
    pub location: Location,
    /// The source reads this very value, and not just one that it was derived from.
    pub in_source: bool,
    /// The skeleton provides it: it is an argument, a phi or the result of a step.
    pub is_input: bool,
    /// The opcodes that were chosen to compute it, one for each place that holds it.
    pub instructions: Vec<String>,
    pub members: Vec<Member>,
}

/// A node of the e-graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// An operation, a constant, or `input` for what the skeleton provides.
    pub name: String,
    /// Indices into [`Trace::values`](super::Trace::values).
    pub operands: Vec<usize>,
    /// The rule that added it.
    pub rule: Option<String>,
    /// A chosen instruction computes it.
    pub chosen: bool,
}

/// `covers` has the opcode of each chosen instruction, its class, and the nodes that it computes.
pub(super) fn all(picked: Picked, chains: &Chains, covers: &[(String, Id, Vec<Node>)]) -> Vec<Value> {
    let graph = &*picked.choices.graph;
    let mut indices: BTreeMap<_, _> =
        graph.history().filter_map(|node| Some((graph.class_of(node)?, 0))).collect();
    indices.values_mut().enumerate().for_each(|(index, slot)| *slot = index);
    let chosen: HashSet<_> = covers.iter().flat_map(|cover| &cover.2).collect();
    let member = |node: &Node| Member {
        name: match node.head {
            Head::Constant(bits @ ..=64) => bits.to_string(),
            Head::Constant(bits) => format!("{bits:#x}"),
            Head::Leaf(_) => "input".into(),
            Head::Operation(op) => graph.book().rules.operations[usize::from(op.0)].name.clone(),
        },
        operands: node.children().iter().filter_map(|&id| indices.get(&graph.find(id)).copied()).collect(),
        rule: chains.maker(node).filter(|_| !node.is_leaf()).map(str::to_owned),
        chosen: chosen.contains(node),
    };
    let value = |&class: &Id| Value {
        width: graph[class].width,
        uniform: graph[class].uniform,
        location: picked.location(graph.data(class).origin),
        in_source: graph.data(class).reads > 0,
        is_input: graph.nodes(class).iter().any(|node| matches!(node.head, Head::Leaf(_))),
        instructions: Vec::new(),
        members: graph.nodes(class).iter().map(member).collect(),
    };
    let mut values: Vec<_> = indices.keys().map(value).collect();
    for (opcode, class, _) in covers {
        if let Some(&index) = indices.get(class) {
            values[index].instructions.push(opcode.clone());
        }
    }
    values
}
