//! Pattern matching, with commuted operands tried in place so that no rule has to state them.

use egg::{Id, Language};
use eggsel_verify::Op;
use smallvec::SmallVec;

use super::analysis::{Data, Egg};
use super::{Head, Node};
use crate::rules::{FactId, Formula, Hint, Known, MAX_SLOTS, Pattern, Rule, Shape, Slot};

/// The class of each variable of a rule.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bindings(pub(super) [Option<Id>; MAX_SLOTS]);

impl Bindings {
    pub fn of(classes: &[Id]) -> Self {
        Self(std::array::from_fn(|slot| classes.get(slot).copied()))
    }

    pub(super) fn class(&self, slot: Slot) -> Id {
        self.0[usize::from(slot.0)].expect("the loader checks that a rule binds its variables")
    }
}

/// Answers a formula's questions about a match.
#[derive(Clone, Copy)]
pub(super) struct Match<'g, 'a> {
    pub graph: &'g Egg<'a>,
    pub bindings: &'g Bindings,
    pub modifiers: u8,
    /// The value of a constant that is being analysed, and so has no class yet.
    pub itself: Option<u64>,
    /// An index into the graph's parameter sets.
    pub mode_index: usize,
}

impl<'g, 'a> Match<'g, 'a> {
    pub fn new(graph: &'g Egg<'a>, bindings: &'g Bindings) -> Self {
        Self { graph, bindings, modifiers: 0, itself: None, mode_index: 0 }
    }

    pub fn passes(&self, rule: &Rule) -> bool {
        rule.guard.as_ref().is_none_or(|guard| self.evaluate(guard) == Some(1))
    }

    /// Returns the value of `formula`, if it is the same in every mode that the function may have.
    pub fn evaluate(&self, formula: &Formula) -> Option<u64> {
        let mut values = self.evaluate_in_each_mode(formula);
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    }

    pub fn evaluate_in_each_mode(&self, formula: &Formula) -> impl Iterator<Item = Option<u64>> {
        let analysis = &self.graph.analysis;
        let is_variable = analysis.variable_fields != 0
            && formula.program.steps().iter().any(|step| matches!(step.op, Op::Parameter(_)));
        let mode_count = if is_variable { analysis.parameter_sets.len() } else { 1 };
        (0..mode_count)
            .map(move |mode_index| formula.eval(analysis.book.rules, &Match { mode_index, ..*self }))
    }

    fn data(&self, slot: Slot) -> &Data {
        &self.graph[self.bindings.class(slot)].data
    }
}

impl Known for Match<'_, '_> {
    fn constant(&self, slot: Slot) -> u64 {
        self.itself.or_else(|| self.data(slot).class.constant).expect("`#c` matches only constants")
    }

    fn fact(&self, fact: FactId, slot: Slot) -> u64 {
        if self.itself.is_some() { 0 } else { self.data(slot).class.facts[usize::from(fact.0)] }
    }

    fn hint(&self, hint: Hint, slot: Slot) -> bool {
        self.itself.is_some()
            || match hint {
                Hint::Uniform => self.data(slot).class.uniform,
                Hint::Constant => self.data(slot).class.constant.is_some(),
                Hint::Shared => self.data(slot).reads != 1,
                Hint::Address => self.data(slot).address,
            }
    }

    fn modifiers(&self) -> u64 {
        self.modifiers.into()
    }

    fn parameters(&self) -> &[u64] {
        &self.graph.analysis.parameter_sets[self.mode_index]
    }
}

type Found<'f> = &'f mut dyn FnMut(&Bindings);

/// A backtracking search for one rule.
pub(super) struct Search<'g, 'a> {
    graph: &'g Egg<'a>,
    ordered: bool,
    bindings: Bindings,
    /// What must still match for the current attempt to succeed.
    pending: SmallVec<(&'g Pattern, Id), 12>,
}

impl<'g, 'a> Search<'g, 'a> {
    pub fn new(graph: &'g Egg<'a>, rule: &Rule) -> Self {
        Self { graph, ordered: rule.ordered, bindings: Bindings::default(), pending: SmallVec::new() }
    }

    pub fn at_class(&mut self, pattern: &'g Pattern, id: Id, found: Found) {
        let class = &self.graph[id];
        match &pattern.shape {
            _ if !self.may_match(pattern, id) => {}
            Shape::Value(slot) | Shape::Constant(slot) => {
                self.bind(*slot, class.id, |search| search.proceed(found))
            }
            Shape::Literal(_) => self.proceed(found),
            Shape::Named(slot, inner) => {
                self.bind(*slot, class.id, |search| search.at_class(inner, id, found))
            }
            Shape::Operation { op, flags, .. } => {
                let carried = || self.graph.analysis.flags.get(&class.id);
                if flags.iter().all(|flag| carried().is_some_and(|carried| carried.contains(&flag.as_str())))
                {
                    // A node such as x + 0 in the class of x would only restate every match of x.
                    let applies = |node: &&Node| {
                        node.head == Head::Operation(*op) && !node.children().contains(&class.id)
                    };
                    for node in class.nodes.iter().filter(applies) {
                        self.at_node(pattern, node, found);
                    }
                }
            }
        }
    }

    /// Matches the operands of a node whose operation is the pattern's.
    pub fn at_node(&mut self, pattern: &'g Pattern, node: &Node, found: Found) {
        let Shape::Operation { operands, .. } = &pattern.shape else { return };
        self.at_operands(operands, node.children(), found);
        if node.commutes && !self.ordered && node.children()[0] != node.children()[1] {
            let mut commuted = *node;
            commuted.children_mut().swap(0, 1);
            self.at_operands(operands, commuted.children(), found);
        }
    }

    fn at_operands(&mut self, patterns: &'g [Pattern], classes: &[Id], found: Found) {
        let pairs = patterns.iter().zip(classes.iter().copied());
        if pairs.clone().all(|(pattern, class)| self.may_match(pattern, class)) {
            let depth = self.pending.len();
            self.pending.extend(pairs.rev());
            self.proceed(found);
            self.pending.truncate(depth);
        }
    }

    /// The tests that need no search.
    fn may_match(&self, pattern: &Pattern, id: Id) -> bool {
        let class = &self.graph[id].data.class;
        class.width == pattern.width
            && match pattern.shape {
                Shape::Literal(bits) => class.constant == Some(bits),
                Shape::Constant(_) => class.constant.is_some(),
                Shape::Operation { .. } => class.constant.is_none(),
                Shape::Value(_) | Shape::Named(..) => true,
            }
    }

    fn proceed(&mut self, found: Found) {
        let Some((pattern, class)) = self.pending.pop() else { return found(&self.bindings) };
        self.at_class(pattern, class, found);
        self.pending.push((pattern, class));
    }

    fn bind(&mut self, slot: Slot, class: Id, then: impl FnOnce(&mut Self)) {
        let slot = usize::from(slot.0);
        let before = self.bindings.0[slot];
        if before.is_none_or(|bound| bound == class) {
            self.bindings.0[slot] = Some(class);
            then(self);
            self.bindings.0[slot] = before;
        }
    }
}
