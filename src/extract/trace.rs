//! Sets of choices that are joined in constant time and read once, at the end.

use super::graph::{NONE, Pick};

/// A set of choices: none, a single [`Pick`], or an entry of [`Traces`].
pub type Trace = u32;

pub struct Traces {
    picks: u32,
    joins: Vec<[Trace; 2]>,
}

impl Traces {
    pub fn new(picks: usize) -> Self {
        Self { picks: picks as u32, joins: Vec::new() }
    }

    pub fn join(&mut self, left: Trace, right: Trace) -> Trace {
        if left == NONE || right == NONE {
            return left.min(right);
        }
        self.joins.push([left, right]);
        self.picks + self.joins.len() as u32 - 1
    }

    /// The choices in any of the sets.
    pub fn expand(&self, mut pending: Vec<Trace>) -> Vec<Pick> {
        let mut seen = vec![false; self.joins.len()];
        let mut picks = Vec::new();
        while let Some(trace) = pending.pop() {
            if trace < self.picks {
                picks.push(trace);
            } else if trace != NONE {
                let join = (trace - self.picks) as usize;
                if !std::mem::replace(&mut seen[join], true) {
                    pending.extend(self.joins[join]);
                }
            }
        }
        picks
    }
}
