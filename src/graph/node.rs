//! The language of the e-graph: untyped bits.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use egg::{Id, Language};

use crate::rules::{MAX_ARITY, OpId, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Constant(u64),
    /// A value that the skeleton provides. No two are assumed equal.
    Leaf(u32),
    Operation(OpId),
}

/// Two nodes that differ only in the order of commuting operands are equal. The order is kept all
/// the same, because `:ordered` rules pair up lanes as the source did.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub head: Head,
    pub width: Width,
    pub commutes: bool,
    arity: u8,
    operands: [Id; MAX_ARITY],
}

impl Node {
    pub fn new(head: Head, width: Width, commutes: bool, operands: &[Id]) -> Self {
        let mut node =
            Self { head, width, commutes, arity: operands.len() as u8, operands: Default::default() };
        node.children_mut().copy_from_slice(operands);
        node
    }

    fn key(&self) -> (Head, Width, [Id; MAX_ARITY]) {
        let mut operands = self.operands;
        if self.commutes && operands[0] > operands[1] {
            operands.swap(0, 1);
        }
        (self.head, self.width, operands)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Language for Node {
    type Discriminant = Head;

    /// egg keeps a set of classes per discriminant, so constants and leaves each share one.
    fn discriminant(&self) -> Head {
        match self.head {
            Head::Constant(_) => Head::Constant(0),
            Head::Leaf(_) => Head::Leaf(0),
            operation => operation,
        }
    }

    fn matches(&self, other: &Self) -> bool {
        (self.head, self.width) == (other.head, other.width)
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.arity.into()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands[..self.arity.into()]
    }
}
