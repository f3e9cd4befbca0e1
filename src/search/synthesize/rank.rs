//! Orders the instructions that could end a chain. There are hundreds, and time for a few dozen.

use std::cmp::Reverse;

use hashbrown::HashSet;

use super::{Goal, Link, Synthesis};
use crate::extract::Cost;
use crate::search::catalog::Role;
use crate::search::invert::Bits;
use crate::search::sequence::Operand;

/// How many groups of vectors rank the last instructions of longer chains.
const RANKING_GROUPS: usize = 2;
/// The bits in which near misses differ from a goal.
const FLIPS: [u64; 6] = [1 << 1, 1 << 6, 1 << 11, 1 << 17, 1 << 22, 1 << 29];

impl<'c> Synthesis<'c> {
    /// What may end a chain for the goal, the most promising first. It takes at most half of the work.
    pub(super) fn last_links(&mut self, goal: &Goal, length: usize, spent: Cost) -> Vec<Link<'c>> {
        let (mut ranked, mut seen, end) = (Vec::new(), HashSet::new(), self.part_of(self.limit, 2));
        // Each earlier instruction can read two more inputs, and the first three.
        let spare = 2 * length as u32 - 1;
        for instruction in self.candidates(goal, length - 1, spent) {
            let holes =
                (0..instruction.slots.len()).filter(|&hole| instruction.slots[hole].role != Role::Field);
            for operands in holes
                .flat_map(|hole| self.shapes(instruction, Some(hole), goal.needs, spare))
                .collect::<Vec<_>>()
            {
                let link = Link { instruction, operands };
                if let Some(promise) = self.promise(goal, &link)
                    && self.behaviour(&link).is_some_and(|behaviour| seen.insert(behaviour))
                {
                    ranked.push((promise, link));
                }
            }
            if self.work() >= end {
                break;
            }
        }
        ranked.sort_by_key(|(promise, _)| Reverse(*promise));
        ranked.into_iter().map(|(_, link)| link).collect()
    }

    /// How likely the link is to end a chain for the goal, and how much it tells of its hole. `None` if it
    /// cannot end one.
    fn promise(&mut self, goal: &Goal, link: &Link) -> Option<(i32, u32)> {
        let (hole, inputs) = (link.hole(), self.meaning.sources.len());
        let slot = &link.instruction.slots[hole];
        let is_guess =
            |operand: &&Operand| matches!(operand, Operand::Constant(it) if !self.words[..2].contains(it));
        let constants = link.operands.iter().filter(is_guess).count() as i32;
        if !slot.solvable {
            return (link.operands.len() < 3).then_some((-2 - constants, 0));
        }
        let (mut needs, mut known) = (0, 0);
        for start in self.samples.groups().take(RANKING_GROUPS) {
            let base = self.checked_inverse(link, hole, start, goal.wanted[start])?;
            known += (base.mask & slot.live).count_ones();
            for index in (0..inputs).filter(|index| link.reads() & goal.needs & 1 << index != 0) {
                let other =
                    self.checked_inverse(link, hole, start + 1 + index, goal.wanted[start + 1 + index])?;
                needs |= u8::from(base.conflicts(other)) << index;
            }
        }
        // Few wrong links can reach the goal on vectors at the edges too.
        let last = goal.wanted.len() - 1;
        for (guide, &expected) in goal.wanted.iter().enumerate().skip(last - 3) {
            known += (self.checked_inverse(link, hole, guide, expected)?.mask & slot.live).count_ones();
        }
        // It says much if the link cannot give other values: those of other vectors, or near misses.
        let others = [goal.wanted[inputs + 1], goal.wanted[last]];
        let is_particular =
            others.into_iter().any(|other| self.checked_inverse(link, hole, 0, other).is_none());
        let misses = FLIPS.into_iter().filter(|flip| goal.wanted[0].mask & flip != 0).filter(|flip| {
            let near = Bits::new(goal.wanted[0].mask, goal.wanted[0].value ^ flip);
            self.checked_inverse(link, hole, 0, near).is_none()
        });
        let tightness = misses.count() as i32;
        // And more if the rest of the chain is spared an input, though it cannot be spared all.
        let spared = link.reads() & goal.needs & !needs;
        let is_telling = 2 * known >= slot.live.count_ones() && spared != goal.needs;
        let spared = if is_telling { spared.count_ones() as i32 } else { 0 };
        let is_blind = i32::from(known == 0);
        Some((6 * spared + 2 * i32::from(is_particular) + tightness - 4 * is_blind - constants, known))
    }

    /// Equal for links that do the same. `None` for one that does nothing, or ignores its hole.
    fn behaviour(&mut self, link: &Link) -> Option<[u64; 6]> {
        const HOLES: [u64; 6] = [0x9d3b_65c7, 0x0c03_0500, 0x4e7f_80a2, 3, 0xffff_fff5, 0x0123_c0de];
        let last = self.samples.guides.len() - 1;
        let guides = [0, 0, 1, last, last - 1, last - 2].map(|guide| self.samples.guides[guide].inputs);
        let results: [u64; 6] = std::array::from_fn(|index| self.execute(link, &guides[index], HOLES[index]));
        let heeds_hole = results[0] != results[1]
            || (2..6).any(|index| self.execute(link, &guides[index], !HOLES[index]) != results[index]);
        (heeds_hole && results != HOLES).then_some(results)
    }
}
