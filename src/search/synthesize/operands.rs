//! The operands that an instruction is tried with: those that are listed, and those that are solved for.

use super::{Goal, Link, Synthesis};
use crate::search::catalog::{Instruction, Role};
use crate::search::circuit::ones;
use crate::search::invert::Bits;
use crate::search::sequence::{Operand, Operands};

/// After how many vectors that say nothing about a constant it is taken from the list instead.
const PATIENCE: usize = 8;
/// An instruction of more gates is seldom of use with two constants, and is slow to try.
const LARGE: usize = 24;

impl<'c> Synthesis<'c> {
    /// Every list of operands with `Previous` in the hole, that leaves at most `spare` of `needs` unread.
    pub(super) fn shapes(
        &self,
        instruction: &Instruction,
        hole: Option<usize>,
        needs: u8,
        spare: u32,
    ) -> Vec<Operands> {
        let mut shapes = Vec::new();
        self.extend_shape(instruction, hole, (needs, spare), &mut Operands::new(), &mut shapes);
        shapes
    }

    fn extend_shape(
        &self,
        instruction: &Instruction,
        hole: Option<usize>,
        (unread, spare): (u8, u32),
        start: &mut Operands,
        shapes: &mut Vec<Operands>,
    ) {
        let position = start.len();
        let left =
            instruction.slots.len() - position - usize::from(hole.is_some_and(|hole| hole >= position));
        if unread.count_ones() > left as u32 + spare {
            return;
        }
        let Some(slot) = instruction.slots.get(position) else { return shapes.push(start.clone()) };
        let mut go_on = |operand: Operand| {
            if slot.twin.is_none_or(|twin| start[twin] <= operand) {
                start.push(operand);
                let unread = unread & !operand.input().map_or(0, |index| 1 << index);
                self.extend_shape(instruction, hole, (unread, spare), start, shapes);
                start.pop();
            }
        };
        if hole == Some(position) {
            return go_on(Operand::Previous);
        }
        for (index, source) in self.meaning.sources.iter().enumerate() {
            let fits = slot.role != Role::Field && (slot.role == Role::Condition) == (source.width == 1);
            if fits && self.samples.needed & 1 << index != 0 {
                go_on(Operand::Input(index));
                if slot.reads_halves && source.width == 32 {
                    go_on(Operand::High(index));
                }
            }
        }
        let constants: &[u64] = match slot.role {
            Role::Field if slot.width == 1 => &[0, 1],
            _ if hole.is_none() => &[],
            Role::Word if instruction.circuit.active.len() > LARGE => &self.words[..2],
            Role::Word => &self.words,
            Role::Amount => &self.amounts,
            Role::Field | Role::Condition => &[],
        };
        constants.iter().for_each(|&constant| go_on(Operand::Constant(constant & slot.live)));
    }

    /// What a constant in the hole must be.
    pub(super) fn solve(&mut self, goal: &Goal, telling: &[usize], link: &Link, hole: usize) -> Option<Bits> {
        let (slot, mut solved, mut idle) = (&link.instruction.slots[hole], Bits::ANY, 0);
        for &guide in telling.iter().filter(|_| slot.solvable) {
            let more = solved.and(self.invert(link, hole, guide, goal.wanted[guide])?)?;
            idle = if more == solved { idle + 1 } else { 0 };
            solved = more;
            if solved.mask & slot.live == slot.live || idle == PATIENCE * (1 + usize::from(solved.mask != 0))
            {
                break;
            }
        }
        Some(solved)
    }

    /// Constants that have the solved bits, those first that are likely to be inline.
    pub(super) fn completions(&self, solved: Bits, role: Role, live: u64) -> Vec<u64> {
        let open = live & !solved.mask;
        if open == 0 {
            return vec![solved.value];
        }
        let listed = if role == Role::Amount { &self.amounts } else { &self.words };
        let mut all = vec![solved.value, solved.value | open];
        if solved.value >> (solved.mask | 1).ilog2() == 1
            && open.trailing_zeros() > solved.mask.trailing_zeros()
        {
            all.reverse();
        }
        let extra = listed.iter().map(|constant| constant & live).filter(|&constant| solved.admits(constant));
        all.extend(extra.filter(|constant| ![solved.value, solved.value | open].contains(constant)));
        all
    }

    /// The instruction on one input and two words that are solved for together, as the halves of a table are.
    pub(super) fn tables(
        &mut self,
        goal: &Goal,
        telling: &[usize],
        instruction: &'c Instruction,
    ) -> Vec<Link<'c>> {
        let ([_, _, _], 1) = (&instruction.slots[..], goal.needs.count_ones()) else { return Vec::new() };
        let (input, slots) = (goal.needs.ilog2() as usize, &instruction.slots);
        let links = [(0, [1, 2]), (1, [0, 2]), (2, [0, 1])].into_iter().filter_map(|(position, holes)| {
            let is_open = |hole: usize| slots[hole].solvable && slots[hole].role == Role::Word;
            let fits = (slots[position].role == Role::Condition) == (self.meaning.sources[input].width == 1);
            let mut solved = (fits && holes.into_iter().all(is_open)).then_some(Bits::ANY)?;
            for (count, &guide) in telling.iter().enumerate() {
                let arguments = [self.samples.guides[guide].inputs[input]; 3];
                solved = solved.and(self.inverter.solve_pair(
                    &instruction.circuit,
                    &arguments,
                    holes,
                    goal.wanted[guide],
                )?)?;
                if solved == Bits::ANY && count == PATIENCE {
                    return None;
                }
            }
            let mut operands: Operands = [Operand::Input(input); 3].into_iter().collect();
            operands[holes[0]] = Operand::Constant(solved.value & ones(32));
            operands[holes[1]] = Operand::Constant(solved.value >> 32);
            Some(Link { instruction, operands })
        });
        links.collect()
    }
}
