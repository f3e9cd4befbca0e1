//! Offers one wide scalar load in place of several that read near each other.
//!
//! The wide load runs where the first of them did. It may read gaps, and serve later blocks, but it
//! cannot fault where the source does not: memory is mapped in pages, and it reads only between
//! bytes that are known to be readable there and lie less than a page apart.

use std::ops::Range;

use egg::Id;

use super::access::Size;
use super::{Lifter, form};
use crate::flow::Point;
use crate::mir::{Instruction, MemoryOperand};
use crate::skeleton::{Output, Step, Tuple, Want};
use crate::target::Place;

const PAGE: u64 = 4096;
/// What a later block needs waits in SGPRs. That is harmless if the function loads no more dwords than this.
const FEW_DWORDS: u32 = 56;
/// How many later loads one load may take along.
const HORIZON: usize = 64;

/// A scalar load of whole dwords, from memory that has not changed since the function was entered.
pub(super) struct ScalarLoad<'a> {
    pub source: &'a Instruction,
    pub point: Point,
    /// How many steps with effects come before it.
    pub epoch: usize,
    pub base: Id,
    /// What it reads, from `base`.
    pub bytes: Range<u64>,
    /// What the source's whole access shows to be readable.
    pub readable: Range<u64>,
    pub holds: Tuple,
}

impl ScalarLoad<'_> {
    fn memory(&self) -> &MemoryOperand {
        &self.source.memory[0]
    }

    fn is_dereferenceable(&self) -> bool {
        self.memory().text.trim_start_matches('(').starts_with("dereferenceable invariant ")
    }
}

impl<'a> Lifter<'a, '_> {
    /// Notes the scalar load that starts at dword `first` of an access to `address`.
    pub(super) fn note_scalar_load(
        &mut self,
        source: &'a Instruction,
        address: Id,
        first: u32,
        holds: &Tuple,
    ) {
        let (mut base, mut offset) = (address, 0_u64);
        let add = self.graph.book().words.add;
        while let Some((inner, step)) =
            self.graph.operands(base, add).find_map(|terms| Some((terms[0], self.graph[terms[1]].constant?)))
        {
            (base, offset) = (inner, offset.wrapping_add(step));
        }
        let memory = &source.memory[0];
        let Some(size) = memory.bits.filter(|bits| bits % 32 == 0).map(|bits| u64::from(bits / 8)) else {
            return;
        };
        if offset % 4 == 0 && offset < 1 << 31 {
            let start = offset + u64::from(4 * first);
            self.scalar_loads.push(ScalarLoad {
                source,
                point: self.point,
                epoch: self.effects,
                base,
                bytes: start..start + u64::from(4 * holds.words),
                readable: offset..offset + size.next_multiple_of(memory.align.min(16)),
                holds: holds.clone(),
            });
        }
    }

    pub(super) fn widen_scalar_loads(&mut self) {
        let loads = std::mem::take(&mut self.scalar_loads);
        let across_blocks = loads.iter().map(|load| load.holds.words).sum::<u32>() <= FEW_DWORDS;
        let mut taken = vec![false; loads.len()];
        for (index, first) in loads.iter().enumerate() {
            if taken[index] {
                continue;
            }
            let is_beside = |other: &ScalarLoad| {
                other.epoch == first.epoch
                    && self.flow.block_of(other.point) == self.flow.block_of(first.point)
            };
            let related = (0..loads.len()).skip(index.saturating_sub(HORIZON)).take(2 * HORIZON);
            let related: Vec<_> = related
                .filter(|&other| loads[other].base == first.base)
                .filter(|&other| loads[other].memory().address_space == first.memory().address_space)
                .filter(|&other| loads[other].bytes.start.abs_diff(first.bytes.start) < PAGE / 4)
                .collect();
            let witnesses = related.iter().map(|&other| &loads[other]);
            let readable = witnesses
                .filter(|load| load.is_dereferenceable() || is_beside(load))
                .map(|load| &load.readable);
            let readable =
                readable.fold(first.readable.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
            let mut candidates = related;
            candidates.retain(|&other| {
                let load = &loads[other];
                !taken[other]
                    && other >= index
                    && (is_beside(load) || across_blocks && self.flow.reaches(first.point, load.point))
            });
            let served = |bytes: &Range<u64>| {
                let inside = candidates.iter().filter(|&&other| self.is_served(&loads[other], bytes));
                inside.copied().collect::<Vec<_>>()
            };
            let windows = [8, 16, 32, 64].into_iter().flat_map(|size| {
                let starts = (first.bytes.end.saturating_sub(size)..=first.bytes.start).rev().step_by(4);
                starts.map(move |start| start..start + size)
            });
            let best = windows
                .filter(|bytes| readable.start <= bytes.start && bytes.end <= readable.end)
                .filter(|bytes| self.is_served(first, bytes))
                // Of equals, the smallest. Then one that keeps neighbours in aligned pairs.
                .min_by_key(|bytes| {
                    (std::cmp::Reverse(served(bytes).len()), bytes.end - bytes.start, bytes.start % 8)
                });
            if let Some((members, bytes)) =
                best.map(|bytes| (served(&bytes), bytes)).filter(|best| best.0.len() > 1)
            {
                members.iter().for_each(|&member| taken[member] = true);
                self.wide_load(&members.iter().map(|&member| &loads[member]).collect::<Vec<_>>(), bytes);
            }
        }
    }

    /// Whether a register that holds `bytes` has all of a load. A 64-bit value must start at an even SGPR.
    fn is_served(&self, load: &ScalarLoad, bytes: &Range<u64>) -> bool {
        let has_pairs = load.holds.pieces.iter().any(|&(_, class)| self.graph[class].width == 64);
        bytes.start <= load.bytes.start
            && load.bytes.end <= bytes.end
            && (!has_pairs || (load.bytes.start - bytes.start).is_multiple_of(8))
    }

    fn wide_load(&mut self, members: &[&ScalarLoad<'a>], bytes: Range<u64>) {
        let (first, words) = (members[0], (bytes.end - bytes.start) as u32 / 4);
        let pieces = members.iter().flat_map(|load| {
            let start = (load.bytes.start - bytes.start) as u32 / 4;
            load.holds.pieces.iter().map(move |&(word, class)| (start + word, class))
        });
        let outputs = vec![Output { place: Place::Sgpr, holds: Tuple { words, pieces: pieces.collect() } }];
        let invariant = members.iter().all(|load| load.memory().invariant);
        let promise = if invariant { "invariant" } else { "\"amdgpu-noclobber\"" };
        let space = first.memory().address_space;
        let memory = MemoryOperand {
            text: format!("({promise} load (s{}), align 4, addrspace {space})", 32 * words),
            load: true,
            invariant,
            no_clobber: !invariant,
            bits: Some(32 * words),
            align: 4,
            address_space: space,
            ..MemoryOperand::default()
        };
        self.graph.work_at(first.point);
        let address = self.offset(first.base, (bytes.start / 4) as u32);
        let costs = &self.target.costs;
        let forms = self.scalar_accesses(first.source).into_iter().map(|access| {
            let memory = memory.clone();
            let cost = costs.access + costs.dword * u64::from(words);
            form(cost, vec![Want::Address(address, access.mode)], move |out, ins, outs| {
                access.scalar_load(out, Size::of_words(words), &memory, ins, outs);
            })
        });
        self.skeleton.steps.push(Step {
            point: first.point,
            required: false,
            outputs,
            forms: forms.collect(),
        });
    }
}
