//! Chooses the inputs of the next run, from what the source's comparisons did in earlier ones.
//!
//! Random inputs rarely pass a guard or hit a boundary. So for a comparison that has not yet gone every
//! way, a run that reached it is repeated with a change to one of the inputs behind it.

use std::collections::BTreeMap;
use std::rc::Rc;

use eggsel_verify::{Op, Primitive, Width};
use hashbrown::HashMap;

use super::inputs::{Input, Inputs, Key, Trial, draw};
use super::roles::Role;
use crate::validate::Lineage;
use crate::validate::approximate::{decode, encode};
use crate::validate::evaluate::{Bits, stir};
use crate::validate::program::{Cell, Program};

/// This many runs have inputs of their own, before any is changed.
const FRESH: u64 = 8;
const BOTH_WAYS: u8 = 3;
const EQUAL: u8 = 4;

/// What a comparison did in one run.
#[derive(Clone, Copy)]
pub struct Test {
    /// A bit for each result that it had, and [`EQUAL`].
    pub seen: u8,
    sides: [Bits; 2],
    width: Width,
    is_float: bool,
}

/// By the cell that is computed, and the step of its formula.
pub type Tests = HashMap<(Cell, usize), Test>;

impl Test {
    pub fn new(op: Op, width: Width, operands: &[Bits], result: Bits) -> Self {
        let is_float = matches!(op, Op::Opaque(_));
        let sides = match op {
            Op::Primitive(Primitive::Trunc) => [operands[0], Bits::known(operands[0].value ^ 1)],
            _ => [operands[0], operands[operands.len() - 1]],
        };
        let has_boundary = is_float || matches!(op, Op::Primitive(Primitive::Ult | Primitive::Slt));
        let equal = if !has_boundary || sides[0].value == sides[1].value { EQUAL } else { 0 };
        Self { seen: result.get().map_or(0, |bit| 1 << bit) | equal, sides, width, is_float }
    }
}

/// A run that finished.
struct Record<'a> {
    trial: Trial<'a>,
    /// Those that may be changed, each with its position among all.
    inputs: Vec<(usize, Input<'a>)>,
}

struct Goal<'a> {
    /// In all runs.
    seen: u8,
    test: Test,
    record: Rc<Record<'a>>,
    tries: u32,
}

pub struct Search<'a> {
    source: &'a Program,
    roles: &'a [Role],
    lineage: Lineage,
    random: u64,
    runs: u64,
    seeds: u64,
    goals: BTreeMap<(Cell, usize), Goal<'a>>,
    /// The runs in which a comparison did something new.
    records: Vec<Rc<Record<'a>>>,
}

impl<'a> Search<'a> {
    pub fn new(source: &'a Program, roles: &'a [Role], lineage: Lineage, seed: u64) -> Self {
        let (goals, records) = Default::default();
        Self { source, roles, lineage, random: seed, runs: 0, seeds: seed, goals, records }
    }

    fn below(&mut self, end: usize) -> usize {
        self.random = stir(self.random, 1);
        (self.random >> 16) as usize % end
    }

    /// Takes note of a run that finished.
    pub fn learn(&mut self, inputs: &Inputs<'a>, tests: &Tests) {
        let is_new =
            |(point, test): (_, &Test)| self.goals.get(point).is_none_or(|goal| test.seen & !goal.seen != 0);
        if !tests.iter().any(is_new) {
            return;
        }
        // Another selector may know more of the numbers of work-items than the source says.
        let is_free = |(_, input): &(usize, Input)| match input.key {
            _ if input.role == Role::Pointer => false,
            Key::Register(name, _) if self.source.is_item_number(name) || self.source.is_kernel => {
                self.lineage == Lineage::Derived
            }
            _ => true,
        };
        let free = inputs.read.iter().copied().enumerate().filter(is_free);
        let record = Rc::new(Record { trial: inputs.trial.clone(), inputs: free.collect() });
        for (&point, &test) in tests {
            let goal = self.goals.entry(point).or_insert_with(|| Goal {
                seen: 0,
                test,
                record: record.clone(),
                tries: 0,
            });
            goal.seen |= test.seen;
            // One run may offer no way to change it, and another may.
            if goal.tries > 2 {
                (goal.test, goal.record) = (test, record.clone());
            }
        }
        self.records.push(record);
    }

    pub fn next_trial(&mut self) -> Trial<'a> {
        self.runs += 1;
        let changed = match self.runs % 5 {
            _ if self.runs <= FRESH => None,
            0 => None,
            1 => self.shaken(),
            _ => self.aimed().or_else(|| self.shaken()),
        };
        changed.unwrap_or_else(|| {
            self.seeds += 1;
            Trial { seed: self.seeds - 1, changes: HashMap::new() }
        })
    }

    /// An earlier run, with some inputs drawn again.
    fn shaken(&mut self) -> Option<Trial<'a>> {
        let pick = self.below(self.records.len().max(1));
        let record = self.records.get(pick)?.clone();
        let (mut trial, style) = (record.trial.clone(), self.below(1 << 16) as u64);
        let (rarity, spares_indices) = (1 + self.below(record.inputs.len().clamp(1, 12)), self.below(3) > 0);
        for (_, input) in &record.inputs {
            if self.below(rarity) == 0 && !(spares_indices && input.role == Role::Index) {
                trial.changes.insert(input.key, draw(input.role, style, stir(self.random, 2)));
            }
        }
        Some(trial)
    }

    /// A run that may make a comparison go another way.
    fn aimed(&mut self) -> Option<Trial<'a>> {
        let is_open = |goal: &Goal| {
            goal.seen != BOTH_WAYS | EQUAL && goal.test.sides.iter().any(|side| side.inputs != 0)
        };
        let open = self.goals.iter_mut().rev().filter(|(_, goal)| is_open(goal));
        let (_, goal) = open.min_by_key(|((cell, _), goal)| {
            let weight = match (goal.seen & BOTH_WAYS, self.roles[cell.index()]) {
                (BOTH_WAYS, _) => 6,
                (_, Role::Index) => 1,
                _ => 3,
            };
            weight * (goal.tries + 1)
        })?;
        goal.tries += 1;
        let (record, test) = (goal.record.clone(), goal.test);
        let [mut own, mut other] = test.sides;
        let is_simpler = other.inputs.count_ones() < own.inputs.count_ones();
        if own.inputs == 0 || other.inputs != 0 && is_simpler != (self.below(4) == 0) {
            (own, other) = (other, own);
        }
        let behind = record.inputs.iter().filter(|(position, _)| own.inputs >> (position % 64) & 1 == 1);
        let mut behind: Vec<_> = behind.map(|&(_, input)| input).collect();
        let mut trial = record.trial.clone();
        let is_copy = |input: &Input| [own.value as u32, (own.value >> 32) as u32].contains(&input.value);
        if behind.iter().any(is_copy) && self.below(4) > 0 {
            behind.retain(is_copy);
        }
        if self.below(2) == 0 {
            let lows = behind.iter().filter(|input| input.role == Role::DoubleLow);
            trial.changes.extend(lows.map(|input| (input.key, other.value as u32)));
        }
        behind.retain(|input| input.role != Role::DoubleLow);
        let input = *behind.get(self.below(behind.len().max(1)))?;
        let aimed = match self.below(5) {
            0 => None,
            _ if test.is_float => self.aim_float(input, own.value, other.value, test.width),
            _ => Some(self.aim_integer(input.value, own.value, other.value)),
        };
        let style = self.below(1 << 16) as u64;
        trial
            .changes
            .insert(input.key, aimed.unwrap_or_else(|| draw(input.role, style, stir(self.random, 2))));
        Some(trial)
    }

    /// A value for an input that may move `own` to `other`, or just past it.
    fn aim_integer(&mut self, input: u32, own: u128, other: u128) -> u32 {
        let shift = if input == (own >> 32) as u32 && input != own as u32 { 32 } else { 0 };
        let (own, other) = ((own >> shift) as u32, (other >> shift) as u32);
        let gap = other.wrapping_sub(own).wrapping_add([0, 0, 1, u32::MAX][self.below(4)]);
        match self.below(8) {
            0 => input.wrapping_sub(gap),
            1 => !input,
            2 => input ^ (own ^ other) << [0, 8, 16, 24][self.below(4)],
            _ => input.wrapping_add(gap),
        }
    }

    fn aim_float(&mut self, input: Input, own: u128, other: u128, width: Width) -> Option<u32> {
        let (own, other, bits) = (decode(own, width)?, decode(other, width)?, u128::from(input.value));
        let (bits, width) = match input.role {
            Role::Halves => (bits >> (16 * self.below(2)) & 0xffff, 16),
            Role::Single => (bits, 32),
            Role::Double => (bits << 32, 64),
            _ => return Some((other as i32).wrapping_add(self.below(3) as i32 - 1) as u32),
        };
        let (old, past) = (decode(bits, width)?, [1.0, 1.0, 1.0, 1.01, 0.99, 1.7, 0.6][self.below(7)]);
        let new = match self.below(7) {
            0 => old * other / own * past,
            1 => old + (other - own) * past,
            2 => old - (other - own) * past,
            3 => -old,
            4 => -other * past,
            _ => other * past,
        };
        let new = encode(new, width)?;
        Some(match width {
            16 => new << 16 | new,
            _ => new >> (width - 32),
        } as u32)
    }
}
