//! The e-graph of one function's pure values.
//!
//! A class means "the same bits in every active lane". Only `rule` forms, which are exact, merge
//! classes. Budgets count nodes and rounds, so the graph is the same on every machine.

mod analysis;
mod journal;
mod mode;
mod node;
mod offers;
mod pairs;
mod rulebook;
mod search;

use egg::{EGraph, Id, Language};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

pub use analysis::{Class, Data, Facts};
use analysis::{Egg, Knowledge};
pub use journal::Event;
pub use node::{Head, Node};
use rulebook::Root;
pub use rulebook::{Rulebook, Table};
pub use search::Bindings;
use search::{Match, Search};

use crate::flow::Point;
use crate::mir::Mode;
use crate::rules::{Action, Author, Build, Formula, MAX_ARITY, OpId, Rule, Template, Width};

const MAX_ROUNDS: usize = 16;
/// Saturation stops once the graph has this many times its first size, plus [`SPARE_NODES`].
const MAX_GROWTH: usize = 12;
const SPARE_NODES: usize = 4000;
/// A class with this many nodes gets no new ones. Those that reach it are mostly on a cycle, such as
/// `x = x & m`, around which rules would make thousands that differ only in their constants.
const MAX_CLASS: usize = 64;
/// How far above a changed class a new match can start: the depth of the deepest patterns, less one.
const MATCH_REACH: usize = 3;
/// How many operations below an address still count as part of it.
const ADDRESS_DEPTH: u32 = 8;

/// How saturation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Saturation {
    /// No rule adds anything.
    Finished,
    RoundLimit,
    NodeLimit,
}

pub struct Graph<'a> {
    /// The classes that `drop_poison_flags` has visited.
    frozen: HashSet<Id>,
    egg: Egg<'a>,
    /// Set when saturation first starts.
    node_limit: Option<usize>,
    saturation: Saturation,
    journal: Option<Vec<Event<'a>>>,
    offers: Vec<offers::Offer>,
}

impl std::ops::Index<Id> for Graph<'_> {
    type Output = Class;

    fn index(&self, id: Id) -> &Class {
        &self.egg[id].data.class
    }
}

impl<'a> Graph<'a> {
    pub fn new(book: &'a Rulebook<'a>, mode: Mode) -> Self {
        let (leaves, flags, touched) = (Vec::new(), HashMap::new(), Vec::new());
        Self {
            frozen: HashSet::new(),
            journal: None,
            offers: Vec::new(),
            node_limit: None,
            saturation: Saturation::Finished,
            egg: EGraph::new(Knowledge {
                book,
                mode,
                parameter_sets: vec![book.list_parameters(mode)],
                variable_fields: 0,
                leaves,
                flags,
                touched,
                now: Point::ENTRY,
                in_address: false,
            }),
        }
    }

    pub fn book(&self) -> &'a Rulebook<'a> {
        self.egg.analysis.book
    }

    /// The values of the semantics' parameters in this function's frame.
    pub fn parameters(&self) -> &[u64] {
        &self.egg.analysis.parameter_sets[0]
    }

    pub fn find(&self, id: Id) -> Id {
        self.egg.find(id)
    }

    pub fn data(&self, id: Id) -> &Data {
        &self.egg[id].data
    }

    pub fn nodes(&self, id: Id) -> &[Node] {
        &self.egg[id].nodes
    }

    /// The operands of each node of a class that applies `op`.
    pub fn operands(&self, id: Id, op: OpId) -> impl Iterator<Item = &[Id]> {
        self.nodes(id).iter().filter(move |node| node.head == Head::Operation(op)).map(Node::children)
    }

    /// Sets the origin of the classes that are made from now on.
    pub fn work_at(&mut self, point: Point) {
        self.egg.analysis.now = point;
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Id {
        self.egg.add(Node::new(Head::Constant(bits & u64::MAX >> (64 - width)), width, false, &[]))
    }

    pub fn leaf(&mut self, width: Width, uniform: bool, facts: Facts) -> Id {
        let leaves = &mut self.egg.analysis.leaves;
        leaves.push(Class { width, constant: None, uniform, facts });
        let head = Head::Leaf(leaves.len() as u32 - 1);
        self.egg.add(Node::new(head, width, false, &[]))
    }

    fn node(&self, op: OpId, width: Width, operands: &[Id]) -> Node {
        Node::new(
            Head::Operation(op),
            width,
            self.book().rules.operations[usize::from(op.0)].commutes,
            operands,
        )
    }

    pub fn apply(&mut self, op: OpId, width: Width, operands: &[Id]) -> Id {
        let node = self.node(op, width, operands);
        match Knowledge::fold(&self.egg, &node) {
            Some(bits) => self.constant(bits, width),
            None => self.egg.add(node),
        }
    }

    pub fn lookup(&self, op: OpId, width: Width, operands: &[Id]) -> Option<Id> {
        self.egg.lookup(self.node(op, width, operands))
    }

    /// Adds the result of a rule. It is `None` if a constant in it cannot be computed.
    pub fn build(&mut self, template: &Template, bindings: &Bindings) -> Option<Id> {
        self.build_with(template, bindings, &mut |graph, op, width, operands| {
            Some(graph.apply(op, width, operands))
        })
    }

    /// Like [`build`](Self::build), with `apply` to add each operation.
    pub fn build_with(
        &mut self,
        template: &Template,
        bindings: &Bindings,
        apply: &mut impl FnMut(&mut Self, OpId, Width, &[Id]) -> Option<Id>,
    ) -> Option<Id> {
        Some(match &template.build {
            Build::Value(slot) => self.find(bindings.class(*slot)),
            Build::Computed(formula) => self.constant(self.evaluate(formula, bindings, 0)?, template.width),
            Build::Operation { op, operands } => {
                // Refinements look at a value before any rule has, so a choice by the mode is made here.
                if let [condition, yes, no] = &operands[..]
                    && *op == self.book().words.select
                    && let Build::Computed(formula) = &condition.build
                {
                    let chosen = if self.evaluate(formula, bindings, 0)? == 1 { yes } else { no };
                    return self.build_with(chosen, bindings, apply);
                }
                let operands = operands.iter().map(|operand| self.build_with(operand, bindings, apply));
                let operands: SmallVec<Id, MAX_ARITY> = operands.collect::<Option<_>>()?;
                apply(self, *op, template.width, &operands)?
            }
        })
    }

    pub fn evaluate(&self, formula: &Formula, bindings: &Bindings, modifiers: u8) -> Option<u64> {
        Match { modifiers, ..Match::new(&self.egg, bindings) }.evaluate(formula)
    }

    pub fn passes(&self, rule: &Rule, bindings: &Bindings, modifiers: u8) -> bool {
        Match { modifiers, ..Match::new(&self.egg, bindings) }.passes(rule)
    }

    /// Every match of a table's patterns at a class. Guards are not tested.
    pub fn search(&self, table: &Table<'a>, id: Id, mut found: impl FnMut(&'a Rule, &Bindings)) {
        let class = &self[id];
        let mut roots: SmallVec<Root, 8> = SmallVec::new();
        for node in self.nodes(id) {
            let root = match node.head {
                Head::Constant(_) => Root::Constant,
                Head::Leaf(_) => continue,
                Head::Operation(op) => Root::Operation(op),
            };
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
        for &rule in roots.into_iter().chain([Root::Anything]).flat_map(|root| table.rules(root, class.width))
        {
            Search::new(&self.egg, rule).at_class(&rule.pattern, id, &mut |bindings| found(rule, bindings));
        }
    }

    /// The matches whose guards hold.
    pub fn matches(&self, table: &Table<'a>, id: Id) -> Vec<(&'a Rule, Bindings)> {
        let mut matches = Vec::new();
        self.search(table, id, |rule, bindings| {
            if self.passes(rule, bindings, 0) {
                matches.push((rule, *bindings));
            }
        });
        matches
    }

    /// Records that a source instruction with these flags computes a class and is read `reads`
    /// times. Returns the class that its readers get: this one, or a refinement of it. The choice
    /// is made here, once, because all readers of a value must see the same bits.
    pub fn commit(&mut self, id: Id, flags: &'a [String], reads: u32) -> Id {
        let mut id = self.note(id, flags);
        for _ in 0..MAX_ROUNDS {
            let refined =
                self.matches(&self.book().refinements, id).into_iter().find_map(|(rule, bindings)| {
                    let Action::Refine(result) = &rule.action else { return None };
                    // No proof says that the flags hold for the result of a user's rule.
                    let kept_flags = if rule.origin.author == Author::User { &[] } else { flags };
                    Some((self.fire(rule, id, result, &bindings)?, kept_flags))
                });
            match refined {
                Some((refined, kept_flags)) if refined != id => id = self.note(refined, kept_flags),
                _ => break,
            }
        }
        self.count_reads(id, reads);
        id
    }

    /// Records that `root` is frozen. A freeze has no node, so the flags that make poison are dropped from
    /// `root` and its operands: no refinement may assume their promises through it.
    pub fn drop_poison_flags(&mut self, root: Id) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop().map(|id| self.find(id)) {
            if self.frozen.insert(id) {
                let flags = self.egg.analysis.flags.entry(id).or_default();
                flags.retain(|&flag| matches!(flag, "contract" | "reassoc"));
                pending.extend(self.egg[id].nodes.iter().flat_map(Node::children));
            }
        }
    }

    fn note(&mut self, id: Id, flags: &'a [String]) -> Id {
        let id = self.find(id);
        let common =
            self.egg.analysis.flags.entry(id).or_insert_with(|| flags.iter().map(String::as_str).collect());
        common.retain(|common| flags.iter().any(|flag| flag == common));
        id
    }

    pub fn count_reads(&mut self, id: Id, reads: u32) {
        self.egg[id].data.reads += reads;
    }

    /// Marks an address, and the sums and products that it is made of.
    pub fn mark_address(&mut self, address: Id) {
        let mut pending = vec![(address, 0)];
        while let Some((id, depth)) = pending.pop() {
            if depth <= ADDRESS_DEPTH && !std::mem::replace(&mut self.egg[id].data.address, true) {
                let terms = self.book().words.linear.iter().flat_map(|&op| self.operands(id, op).flatten());
                pending.extend(terms.map(|&term| (term, depth + 1)));
            }
        }
    }

    /// Applies the equalities until nothing changes or a budget ends.
    pub fn saturate(&mut self) {
        self.saturation = self.saturation.max(self.run_rounds());
    }

    /// The worst end that a saturation has had.
    pub fn saturation(&self) -> Saturation {
        self.saturation
    }

    fn run_rounds(&mut self) -> Saturation {
        self.egg.rebuild();
        let limit = *self.node_limit.get_or_insert(MAX_GROWTH * self.egg.total_size() + SPARE_NODES);
        let mut is_crowded = false;
        for _ in 0..MAX_ROUNDS {
            let mut found = Vec::new();
            for id in self.take_changed() {
                found.extend(
                    self.matches(&self.book().equalities, id).into_iter().map(|matched| (id, matched)),
                );
            }
            for (id, (rule, bindings)) in found {
                // Facts may have grown since the match, and the result must agree with its guard.
                if let Action::Equal(result) = &rule.action
                    && self.egg.total_size() < limit
                    && self.passes(rule, &bindings, 0)
                {
                    if self.nodes(id).len() >= MAX_CLASS && matches!(result.build, Build::Operation { .. }) {
                        is_crowded |= self[id].constant.is_none();
                        continue;
                    }
                    self.work_at(self.data(id).origin);
                    self.egg.analysis.in_address = self.data(id).address;
                    if let Some(result) = self.fire(rule, id, result, &bindings) {
                        self.egg.union(id, result);
                    }
                }
            }
            self.egg.rebuild();
            if self.egg.total_size() >= limit {
                return Saturation::NodeLimit;
            }
            if self.egg.analysis.touched.is_empty() {
                return if is_crowded { Saturation::NodeLimit } else { Saturation::Finished };
            }
        }
        Saturation::RoundLimit
    }

    /// The classes at which a rule may match that did not before.
    fn take_changed(&mut self) -> Vec<Id> {
        let touched = std::mem::take(&mut self.egg.analysis.touched);
        let mut seen = HashSet::new();
        let mut changed: Vec<_> =
            touched.into_iter().map(|id| self.find(id)).filter(|&id| seen.insert(id)).collect();
        let mut done = 0;
        for _ in 0..MATCH_REACH {
            for index in std::mem::replace(&mut done, changed.len())..changed.len() {
                let parents = self.egg[changed[index]].parents().map(|parent| self.find(parent));
                changed.extend(parents.filter(|&parent| seen.insert(parent)));
            }
        }
        changed.sort_unstable();
        changed
    }
}
