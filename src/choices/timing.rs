//! Removes the choices whose operands come too late, and weights the others by where they will run.
//!
//! Equal values need not be available at the same point: the low half of a sum equals a 32-bit sum
//! long before the high halves are loaded. So each item gets a deadline, the point by which all
//! that might read it need it, and keeps only the choices that can be ready by then.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Choice, Choices, Key, Recipe};
use crate::extract::{self, ItemId, Problem};
use crate::flow::Point;
use crate::mir::Instruction;
use crate::target::Place;

impl<'a> Choices<'a, '_> {
    /// The point of a choice that the skeleton fixes.
    pub fn fixed_point(&self, key: Key, choice: &Choice) -> Option<Point> {
        match (key, &choice.recipe) {
            (Key::Step(step), _) => Some(self.skeleton.steps[step].point),
            (_, &Recipe::Phi(phi)) => Some(self.flow[self.skeleton.phis[phi].block].start),
            _ => None,
        }
    }

    /// The points at which a choice of the skeleton reads its needs.
    pub fn fixed_reads(&self, key: Key, choice: &Choice) -> Vec<(ItemId, Point)> {
        let needs = choice.needs.iter().copied();
        match (key, &choice.recipe) {
            (Key::Step(step), _) => needs.map(|need| (need, self.skeleton.steps[step].point)).collect(),
            (Key::Value(_, place), &Recipe::Phi(phi)) => {
                let phi = &self.skeleton.phis[phi];
                // A terminator can make a saved mask.
                let end = |(from, _)| if phi.whole_wave { self.flow[from].last } else { self.flow[from].end };
                needs.zip(self.phi_inputs(phi, place).map(end)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The earliest point after which each item can exist.
    fn earliest(&self) -> Vec<Point> {
        let mut readers = vec![Vec::new(); self.items.len()];
        let mut waiting = Vec::new();
        let mut ready = BinaryHeap::new();
        for (index, item) in self.items.iter().enumerate() {
            for choice in &item.choices {
                match self.fixed_point(item.key, choice).or(choice.needs.is_empty().then_some(Point::ENTRY)) {
                    Some(point) => ready.push(Reverse((point, index))),
                    None => {
                        choice.needs.iter().for_each(|need| readers[need.0 as usize].push(waiting.len()));
                        waiting.push((index, choice.needs.len()));
                    }
                }
            }
        }
        let mut earliest = vec![Point::NEVER; self.items.len()];
        while let Some(Reverse((point, index))) = ready.pop() {
            if earliest[index] == Point::NEVER {
                earliest[index] = point;
                for &reader in &readers[index] {
                    waiting[reader].1 -= 1;
                    if waiting[reader].1 == 0 {
                        ready.push(Reverse((point, waiting[reader].0)));
                    }
                }
            }
        }
        earliest
    }

    /// When a choice can be ready, if that is in time for `deadline`.
    fn ready_for(&self, key: Key, choice: &Choice, deadline: Point, earliest: &[Point]) -> Option<Point> {
        let in_time = |point: Point| self.flow.reaches(point, deadline).then_some(point);
        match self.fixed_point(key, choice) {
            Some(point) => in_time(point),
            None => choice
                .needs
                .iter()
                .try_fold(Point::ENTRY, |ready, need| Some(ready.max(in_time(earliest[need.0 as usize])?))),
        }
    }

    fn deadlines(&self, earliest: &[Point]) -> Vec<Point> {
        let mut pending = BinaryHeap::new();
        for item in &self.items {
            let reads = item.choices.iter().flat_map(|choice| self.fixed_reads(item.key, choice));
            pending.extend(reads.map(|(need, point)| Reverse((point, need))));
        }
        let mut deadlines = vec![Point::NEVER; self.items.len()];
        while let Some(Reverse((point, id))) = pending.pop() {
            let (old, item) = (deadlines[id.0 as usize], &self[id]);
            let new = if old == Point::NEVER { point } else { self.flow.meet(old, point) };
            if new == old || !self.flow.reaches(earliest[id.0 as usize], point) {
                continue;
            }
            deadlines[id.0 as usize] = new;
            for choice in item.choices.iter().filter(|choice| self.fixed_point(item.key, choice).is_none()) {
                if self.ready_for(item.key, choice, new, earliest).is_some() {
                    pending.extend(choice.needs.iter().map(|&need| Reverse((new, need))));
                }
            }
        }
        deadlines
    }

    /// The extraction problem. Its choices are those that are left here, in the same order.
    pub fn problem(&mut self) -> Problem {
        let earliest = self.earliest();
        let deadlines = self.deadlines(&earliest);
        let scc_weights = self.scc_weights(&deadlines, &earliest);
        let mut problem = Problem { items: Vec::new(), roots: self.roots.clone() };
        for (index, &deadline) in deadlines.iter().enumerate() {
            let (key, mut choices) = (self.items[index].key, std::mem::take(&mut self.items[index].choices));
            let mut weighted = Vec::new();
            choices.retain(|choice| {
                let weight = self.weight(key, choice, deadline, &earliest);
                let weight = weight.map(|weight| scc_weights[index].unwrap_or(weight));
                weighted.extend(weight.map(|weight| {
                    let (cost, items) = (weight * choice.cost, choice.needs.iter().copied());
                    match choice.recipe {
                        Recipe::Phi(_) => {
                            extract::Choice { cost, carries: items.collect(), ..Default::default() }
                        }
                        _ => extract::Choice { cost, needs: items.collect(), ..Default::default() },
                    }
                }));
                weight.is_some()
            });
            self.items[index].choices = choices;
            problem.items.push(weighted);
        }
        problem
    }

    /// How often SCC is set to each value that it can hold: as often as its busiest reader runs.
    fn scc_weights(&self, deadlines: &[Point], earliest: &[Point]) -> Vec<Option<extract::Cost>> {
        let mut weights = vec![None; self.items.len()];
        for (item, &deadline) in self.items.iter().zip(deadlines) {
            for choice in &item.choices {
                for &need in
                    choice.needs.iter().filter(|&&need| matches!(self[need].key, Key::Value(_, Place::Scc)))
                {
                    let known = &mut weights[need.0 as usize];
                    *known = self.weight(item.key, choice, deadline, earliest).max(*known);
                }
            }
        }
        weights
    }

    /// How often a choice runs, or `None` if it cannot be used.
    fn weight(
        &self,
        key: Key,
        choice: &Choice,
        deadline: Point,
        earliest: &[Point],
    ) -> Option<extract::Cost> {
        let flow = self.flow;
        if !self
            .fixed_reads(key, choice)
            .iter()
            .all(|&(need, point)| flow.reaches(earliest[need.0 as usize], point))
        {
            return None;
        }
        if let Key::Step(step) = key {
            return Some(flow.weight(flow.block_of(self.skeleton.steps[step].point)));
        }
        let ready =
            self.ready_for(key, choice, Some(deadline).filter(|&point| point != Point::NEVER)?, earliest)?;
        let last = flow.block_of(deadline);
        Some(match (key, &choice.recipe) {
            (_, Recipe::Phi(_)) => 1,
            (Key::Value(_, Place::Scc | Place::Address(_)), _) => flow.weight(last),
            _ => flow.weight(flow.cheapest_between(flow.block_of(ready), last)),
        })
    }

    /// The first source instruction whose value no instruction can compute.
    pub fn culprit(&self) -> Option<&'a Instruction> {
        let earliest = self.earliest();
        let mut computable = hashbrown::HashMap::new();
        for (item, point) in self.items.iter().zip(earliest) {
            if let Key::Value(class, _) = item.key {
                *computable.entry(class).or_insert(false) |= point != Point::NEVER;
            }
        }
        let missing =
            computable.into_iter().filter(|&(class, found)| !found && self.graph.data(class).reads > 0);
        missing
            .map(|(class, _)| self.graph.data(class).origin)
            .min()
            .and_then(|point| self.flow.instruction_at(point))
    }
}
