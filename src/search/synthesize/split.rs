//! Computes the lanes of a word in two parts, where no one instruction has lanes of that size.

use super::{Link, Synthesis};
use crate::extract::Cost;
use crate::search::catalog::Instruction;
use crate::search::circuit::ones;
use crate::search::sequence::{Call, Operand};

/// The ways to split a word into two parts that are computed apart: by bytes, and by halves.
const SPLITS: [u64; 2] = [0x00ff_00ff, 0x0000_ffff];
/// Only a window that costs as much as this many instructions is split.
const SPLIT_FROM: Cost = 6;

impl<'c> Synthesis<'c> {
    pub(super) fn in_two_parts(&mut self, bound: Cost) -> Option<(Vec<Call>, Cost)> {
        let join = self.catalog.iter().copied().find(|instruction| instruction.joins);
        let join = join.filter(|join| self.meaning.width == 32 && bound > SPLIT_FROM * join.price)?;
        SPLITS.into_iter().find_map(|mask| self.split(join, mask, bound))
    }

    /// One instruction for the bits inside `mask` or for those outside, a chain for the others, and an
    /// instruction that joins the two. This is how lanes are computed that no instruction has.
    fn split(&mut self, join: &'c Instruction, mask: u64, bound: Cost) -> Option<(Vec<Call>, Cost)> {
        let guides = &self.samples.guides;
        let varies = |bits: u64| guides.iter().any(|sample| (sample.result ^ guides[0].result) & bits != 0);
        if !varies(mask) || !varies(!mask) {
            return None;
        }
        let joining = |mask, first| [Operand::Constant(mask), first, Operand::Previous].into_iter().collect();
        let rest = bound.checked_sub(
            self.cost(&Link { instruction: join, operands: joining(mask, Operand::Previous) })?,
        )?;
        let (mask, (mut calls, cost)) =
            [mask, !mask & ones(32)].into_iter().find_map(|mask| Some((mask, self.part(mask, 1, rest)?)))?;
        let (others, more) = (1..=2).find_map(|length| self.part(!mask & ones(32), length, rest - cost))?;
        calls.extend(others);
        calls.push(Call { function: join.function, operands: joining(mask, Operand::Earlier(0)) });
        Some((calls, bound - rest + cost + more))
    }
}
