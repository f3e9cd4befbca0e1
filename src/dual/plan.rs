//! Finds pairs in a run, one at a time. The order and the registers are valid after each.
//!
//! An instruction and a later partner are made neighbours. That can make two values overlap in one register,
//! or put two operands in one bank, and a short search for other registers then mends it or gives up.

use smallvec::SmallVec;

use super::half::{BankCounts, Half, get_commuted_opcode};
use super::registers::Vgprs;
use super::run::{Run, Set, ValueId};
use crate::mir::Instruction;

/// The order in which partners are sought. The search is greedy, so no one strategy is best for all code.
#[derive(Clone, Copy)]
pub struct Strategy {
    /// The maximum distance between partners, for each pass over the run.
    distances: &'static [usize],
    /// A pass starts at the last instruction.
    is_bottom_up: bool,
}

/// Those that move instructions least come first. A distance above 24 would undo the scheduler's latency hiding.
pub const STRATEGIES: [Strategy; 4] = [
    Strategy { distances: &[3, 24], is_bottom_up: false },
    Strategy { distances: &[10, 24], is_bottom_up: false },
    Strategy { distances: &[10, 24], is_bottom_up: true },
    Strategy { distances: &[24], is_bottom_up: false },
];

/// How many registers are tried for one value, and for all the values of one attempt.
const BREADTH: usize = 3;
const TRIALS: u32 = 40;

struct Plan<'a> {
    run: Run<'a>,
    /// The registers that values may move to.
    pool: Vec<u8>,
    bank_counts: BankCounts,
    order: Vec<usize>,
    spans: Vec<Set>,
    pairs: Vec<[usize; 2]>,
    trials: u32,
}

/// The run with its pairs side by side, if it has any.
pub fn improve(
    run: Run,
    pool: Vgprs,
    bank_counts: BankCounts,
    strategy: Strategy,
) -> Option<Vec<Instruction>> {
    let order = (0..run.steps.len()).collect();
    let mut plan = Plan {
        run,
        pool: pool.iter().collect(),
        bank_counts,
        order,
        spans: Vec::new(),
        pairs: Vec::new(),
        trials: 0,
    };
    let step_count = plan.order.len();
    for &max_distance in strategy.distances {
        for index in 0..step_count {
            plan.find_partner(
                if strategy.is_bottom_up { step_count - 1 - index } else { index },
                max_distance,
            );
        }
    }
    (!plan.pairs.is_empty()).then(|| plan.write())
}

impl<'a> Plan<'a> {
    fn unpaired(&self, step: usize) -> Option<Half<'a, ValueId>> {
        self.run.steps[step].half.filter(|_| !self.pairs.as_flattened().contains(&step))
    }

    fn find_partner(&mut self, first: usize, max_distance: usize) -> Option<()> {
        let (half, start) = (self.unpaired(first)?, self.order.iter().position(|&step| step == first)?);
        for end in start + 1..self.order.len().min(start + 1 + max_distance) {
            let second = self.order[end];
            if !self.unpaired(second).is_some_and(|other| half.suits(&other)) {
                continue;
            }
            let mut orders: SmallVec<_, 2> =
                [true, false].into_iter().filter_map(|upwards| self.gather(start, end, upwards)).collect();
            orders.dedup();
            for order in orders {
                self.spans = self.run.spans(&order);
                self.pairs.push([first, second]);
                self.trials = TRIALS;
                if self.mend(&mut Vec::new()) {
                    self.order = order;
                    return Some(());
                }
                self.pairs.pop();
            }
        }
        None
    }

    /// The order in which two instructions meet, as near to the first or to the second as they can.
    fn gather(&self, start: usize, end: usize, upwards: bool) -> Option<Vec<usize>> {
        let (first, between, second) = (self.order[start], &self.order[start + 1..end], self.order[end]);
        let with_partner = |step: usize| {
            let pair = self.pairs.iter().find(|pair| pair.contains(&step));
            pair.copied().unwrap_or([step; 2])
        };
        let set = |steps: [usize; 2]| -> Set { 1 << steps[0] | 1 << steps[1] };
        let needs = |steps: [usize; 2]| self.run.steps[steps[0]].after | self.run.steps[steps[1]].after;
        let (mut above, mut below) = (self.run.steps[second].after, set([first; 2]));
        for steps in between.iter().rev().map(|&step| with_partner(step)) {
            above |= if above & set(steps) != 0 { set(steps) | needs(steps) } else { 0 };
        }
        for steps in between.iter().map(|&step| with_partner(step)) {
            below |= if needs(steps) & below != 0 { set(steps) } else { 0 };
        }
        let earlier = if upwards { above } else { !below };
        let (before, after): (Vec<_>, Vec<_>) = between.iter().partition(|&&step| earlier >> step & 1 == 1);
        (above & below == 0).then(|| {
            [&self.order[..start], &before, &[first, second], &after, &self.order[end + 1..]].concat()
        })
    }

    /// The clashes of a pair under the best order of operands, and which half is commuted for that.
    fn clashes(&self, pair: [usize; 2]) -> (SmallVec<[ValueId; 2], 4>, Option<usize>) {
        let [a, b] = pair.map(|step| self.run.steps[step].half.expect("only halves are paired"));
        let ways = [
            (Some(a), Some(b), None),
            (a.commuted(), Some(b), Some(pair[0])),
            (Some(a), b.commuted(), Some(pair[1])),
        ];
        let ways = ways.into_iter().filter_map(|(a, b, commuted)| {
            Some((
                a?.clashes(&b?, self.bank_counts, |value| self.run.values[value].register)
                    .collect::<SmallVec<_, _>>(),
                commuted,
            ))
        });
        ways.min_by_key(|(clashes, _)| clashes.len()).unwrap_or_default()
    }

    /// Values of which one must get another register.
    fn conflict(&self) -> Option<SmallVec<ValueId, 8>> {
        let (values, mut taken) = (&self.run.values, [0; 256]);
        for (id, (value, &span)) in values.iter().zip(&self.spans).enumerate() {
            if taken[usize::from(value.register)] & span != 0 {
                let overlaps = |&other: &ValueId| {
                    values[other].register == value.register && self.spans[other] & span != 0
                };
                return Some((0..=id).rev().filter(overlaps).take(2).collect());
            }
            taken[usize::from(value.register)] |= span;
        }
        let mut clashes = self.pairs.iter().rev().map(|&pair| self.clashes(pair).0);
        clashes.find_map(|clashes| Some(SmallVec::from(clashes.first()?)))
    }

    /// The most promising other registers for a value, each with the number of conflicts that it adds.
    fn options(&mut self, id: ValueId, moved: &[ValueId]) -> SmallVec<(isize, ValueId, u8), BREADTH> {
        const BARRED: isize = 1000;
        let (old, mut overlaps) = (self.run.values[id].register, [0; 256]);
        for (other, value) in self.run.values.iter().enumerate() {
            if other != id && self.spans[other] & self.spans[id] != 0 {
                overlaps[usize::from(value.register)] +=
                    if value.is_pinned || moved.contains(&other) { BARRED } else { 1 };
            }
        }
        let has_it = |step: usize| {
            self.run.steps[step]
                .half
                .is_some_and(|half| half.result == id || half.sources.contains(&Some(id)))
        };
        let pairs: SmallVec<_, 4> =
            self.pairs.iter().copied().filter(|pair| pair.iter().any(|&step| has_it(step))).collect();
        let clashes = [0, 1, 2, 3].map(|bank| {
            self.run.values[id].register = bank;
            pairs.iter().map(|&pair| self.clashes(pair).0.len() as isize).sum::<isize>()
        });
        self.run.values[id].register = old;
        let count = |register: u8| overlaps[usize::from(register)] + clashes[usize::from(register % 4)];
        let now = count(old) % BARRED + count(old) / BARRED;
        let options = self
            .pool
            .iter()
            .filter(|&&register| register != old)
            .map(|&register| (count(register) - now, id, register));
        let mut options: Vec<_> = options.filter(|option| option.0 <= 2).collect();
        options.sort_unstable();
        options.into_iter().take(BREADTH).collect()
    }

    /// Renames values, other than those that have `moved`, until there is no conflict. A failure changes nothing.
    fn mend(&mut self, moved: &mut Vec<ValueId>) -> bool {
        let Some(mut culprits) = self.conflict() else { return true };
        culprits.retain(|id| !self.run.values[*id].is_pinned && !moved.contains(id));
        let mut options: SmallVec<_, { 2 * BREADTH }> =
            culprits.into_iter().flat_map(|id| self.options(id, moved)).collect();
        options.sort_unstable();
        for (_, id, register) in options {
            let Some(left) = self.trials.checked_sub(1) else { break };
            self.trials = left;
            let old = std::mem::replace(&mut self.run.values[id].register, register);
            moved.push(id);
            if self.mend(moved) {
                return true;
            }
            moved.pop();
            self.run.values[id].register = old;
        }
        false
    }

    fn write(&self) -> Vec<Instruction> {
        let commuted: Vec<_> = self.pairs.iter().filter_map(|&pair| self.clashes(pair).1).collect();
        let write = |step: &usize| {
            let mut instruction = self.run.write(*step);
            if let Some(opcode) = get_commuted_opcode(&instruction.opcode).filter(|_| commuted.contains(step))
            {
                instruction.opcode = opcode.to_owned();
                instruction.operands.swap(0, 1);
            }
            instruction
        };
        self.order.iter().map(write).collect()
    }
}
