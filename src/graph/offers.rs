//! What the search adds to a graph. Z3 has proved each addition, as it has each rule.

use egg::Id;
use smallvec::SmallVec;

use super::Graph;
use crate::rules::{FunctionId, MAX_ARITY};

/// The low bits of this instruction's result are the class, as with a match of a `lower` rule.
pub(super) struct Offer {
    class: Id,
    instruction: FunctionId,
    operands: SmallVec<Id, MAX_ARITY>,
}

impl Graph<'_> {
    pub fn equate(&mut self, a: Id, b: Id) {
        self.egg.union(a, b);
    }

    pub fn offer(&mut self, class: Id, instruction: FunctionId, operands: &[Id]) {
        self.offers.push(Offer { class, instruction, operands: operands.into() });
    }

    fn current_operands(&self, offer: &Offer) -> SmallVec<Id, MAX_ARITY> {
        offer.operands.iter().map(|&operand| self.find(operand)).collect()
    }

    /// The instructions that were offered for a class, each with its operands.
    pub fn offered(&self, class: Id) -> Vec<(FunctionId, SmallVec<Id, MAX_ARITY>)> {
        let own = self.offers.iter().filter(|offer| self.find(offer.class) == self.find(class));
        own.map(|offer| (offer.instruction, self.current_operands(offer))).collect()
    }
}
