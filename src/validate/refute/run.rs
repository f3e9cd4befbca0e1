//! Runs a program from its entry and with memory, on a wave of two active lanes or on a whole one.
//!
//! A run stops as soon as it cannot tell what happens next, and what LLVM leaves open is marked so.
//! Whatever it does report is what the semantics give for these inputs.

use eggsel_verify::{FunctionId, Op, Width, mask};
use smallvec::SmallVec;

use super::floats::{Call, Freedom, with_either_zero};
use super::inputs::Inputs;
use super::lanes::{MOVES, moved};
use super::memory::{Memory, Place};
use super::roles::Role;
use super::search::{Test, Tests};
use crate::validate::Lineage;
use crate::validate::evaluate::{Bits, World, evaluate, stir, stir_text};
use crate::validate::program::{
    ANY, Access, Action, BALLOT, Bank, Cell, Exit, Formula, Leeway, Origin, Program, Reach, Site, Space,
    Statement, all_reads,
};
use crate::validate::semantics::Meaning;

/// An effect that the outside sees.
pub struct Event<'a> {
    pub name: &'a str,
    pub operands: Vec<(Width, Bits)>,
    pub site: Site,
}

#[derive(Default)]
pub struct Outcome<'a> {
    /// For each lane.
    pub events: Vec<Vec<Event<'a>>>,
    pub memory: Memory,
    /// It reached the end, and did nothing that is undefined.
    pub finished: bool,
    /// It read a lane that it does not follow.
    pub needs_wave: bool,
    /// One for each statement in each lane.
    pub steps: u64,
    /// Only the source's are kept.
    pub tests: Tests,
}

/// A program that is ready to be run many times.
pub struct Machine<'a> {
    program: &'a Program,
    meaning: &'a Meaning<'a>,
    lineage: Lineage,
    /// Only the source has them.
    roles: Option<&'a [Role]>,
    /// For each block, those that matter.
    statements: Vec<Vec<&'a Statement>>,
    needed: Vec<bool>,
    /// The cells that differ from run to run, and that no statement writes.
    starts: Vec<Cell>,
    lanes: usize,
    /// By cell, and then by lane.
    values: Vec<Bits>,
    /// A bit for each lane that is on.
    exec: u64,
    outcome: Outcome<'a>,
}

/// One lane's view while it evaluates a formula.
struct View<'v> {
    meaning: &'v Meaning<'v>,
    values: &'v [Bits],
    lane: usize,
    lanes: usize,
    freedom: Freedom,
    tests: Option<(Cell, &'v mut Tests)>,
}

impl World for View<'_> {
    const GUESSES: bool = false;

    fn cell(&self, cell: Cell) -> Bits {
        self.values[cell.index() * self.lanes + self.lane]
    }

    fn parameter(&self, number: u32) -> u64 {
        self.meaning.parameters[number as usize]
    }

    fn call(&mut self, function: FunctionId, widths: &[Width], operands: &[Bits]) -> Bits {
        Call { meaning: self.meaning, function, widths, operands }.value(self.freedom)
    }

    fn test(&mut self, step: usize, op: Op, width: Width, operands: &[Bits], result: Bits) -> Bits {
        if let Some((cell, tests)) = &mut self.tests {
            let test = Test::new(op, width, operands, result);
            tests.entry((*cell, step)).and_modify(|old| old.seen |= test.seen).or_insert(test);
        }
        result
    }
}

fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        meaning: &'a Meaning<'a>,
        lineage: Lineage,
        roles: Option<&'a [Role]>,
    ) -> Self {
        let needed = program.cells_behind(all_reads);
        let matters = |statement: &&Statement| {
            statement.action.is_ordered()
                || statement.action.results().iter().any(|cell| needed[cell.index()])
        };
        let statements = program.blocks.iter().map(|block| block.statements.iter().filter(matters).collect());
        let starts = (0..program.cells.len() as u32).map(Cell).filter(|&cell| match program[cell].origin {
            Origin::Input(_) => true,
            Origin::Undefined => needed[cell.index()],
            _ => false,
        });
        let (statements, starts) = (statements.collect(), starts.collect());
        let (values, outcome) = Default::default();
        Self {
            program,
            meaning,
            lineage,
            roles,
            statements,
            needed,
            starts,
            lanes: 0,
            values,
            exec: 0,
            outcome,
        }
    }

    /// How many statements matter.
    pub fn size(&self) -> u64 {
        self.statements.iter().map(|block| 1 + block.len() as u64).sum()
    }

    /// Takes at most `limit` steps. Registers that `source` does not read are open, since they may be
    /// related to its inputs in ways that are not known here.
    pub fn run(
        &mut self,
        source: &Program,
        inputs: &mut Inputs<'a>,
        lanes: usize,
        limit: u64,
    ) -> Outcome<'a> {
        let program = self.program;
        if std::mem::replace(&mut self.lanes, lanes) != lanes {
            let start = program.cells.iter().flat_map(|cell| {
                (0..lanes).map(move |lane| match cell.origin {
                    Origin::Constant(value) => Bits::known(value),
                    Origin::Wave => Bits::known(lane as u128),
                    _ => Bits::unspecified(cell.width),
                })
            });
            self.values = start.collect();
        }
        for &cell in &self.starts {
            let (info, role) = (&program[cell], self.role(cell));
            for lane in 0..lanes {
                self.values[cell.index() * lanes + lane] = match &info.origin {
                    _ if lane > 0 && info.bank == Bank::Scalar => self.values[cell.index() * lanes],
                    Origin::Input(name) if source.inputs.contains_key(name) => {
                        inputs.register(name, lane, role)
                    }
                    // The selected code must be right whatever a register happens to hold.
                    Origin::Undefined if self.roles.is_none() && self.lineage == Lineage::Derived => {
                        Bits::known(u128::from(stir(inputs.trial.seed, cell.0.into())) & mask(info.width))
                    }
                    _ => Bits::unspecified(info.width),
                };
            }
        }
        self.set_exec(mask(lanes as Width) as u64);
        self.outcome.events = (0..lanes).map(|_| Vec::new()).collect();
        self.outcome.memory.is_wary = self.lineage == Lineage::Sibling && self.roles.is_some();
        self.outcome.steps = self.starts.len() as u64;
        self.outcome.finished = self.blocks(inputs, limit).is_some();
        std::mem::take(&mut self.outcome)
    }

    fn role(&self, cell: Cell) -> Role {
        self.roles.map_or(Role::Unknown, |roles| roles[cell.index()])
    }

    fn lanes_mut(&mut self, cell: Cell) -> &mut [Bits] {
        &mut self.values[cell.index() * self.lanes..][..self.lanes]
    }

    fn set_exec(&mut self, exec: u64) {
        self.exec = exec;
        for (lane, bit) in self.lanes_mut(Cell::EXEC).iter_mut().enumerate() {
            *bit = Bits::known((exec >> lane & 1).into());
        }
    }

    fn value(&self, formula: &Formula, lane: usize) -> Bits {
        let Self { meaning, ref values, lanes, .. } = *self;
        evaluate(
            formula,
            &mut View { meaning, values, lane, lanes, freedom: Freedom::default(), tests: None },
        )
    }

    /// The lanes among `lanes` where a formula holds.
    fn holds(&self, formula: &Formula, lanes: u64) -> Option<u64> {
        lanes_of(lanes).try_fold(0, |all, lane| Some(all | (self.value(formula, lane).get()? as u64) << lane))
    }

    fn blocks(&mut self, inputs: &mut Inputs<'a>, limit: u64) -> Option<()> {
        let mut position = 0;
        loop {
            self.outcome.steps += self.lanes as u64;
            (self.outcome.steps <= limit).then_some(())?;
            for index in 0..self.statements[position].len() {
                self.statement(self.statements[position][index], inputs)?;
            }
            let next = match self.program.blocks[position].exit {
                Exit::End => return Some(()),
                Exit::Jump(next) => next,
                // A generic branch on a condition that differs between lanes is undefined.
                Exit::Branch { ref condition, yes, no } => match self.holds(condition, self.exec)? {
                    _ if self.exec == 0 => return None,
                    0 => no,
                    taken => (taken == self.exec).then_some(yes)?,
                },
                Exit::Diverge { ref stay, body, skip } => {
                    let staying = self.holds(stay, self.exec)?;
                    self.cross(position, skip, self.exec & !staying, true)?;
                    self.set_exec(staying);
                    if staying == 0 { skip } else { body }
                }
            };
            self.cross(position, next, self.exec, false)?;
            position = next;
        }
    }

    /// Gives the phis of `to` their values. Scalar ones follow the wave, and not lanes that go `alone`.
    fn cross(&mut self, from: usize, to: usize, lanes: u64, alone: bool) -> Option<()> {
        let (block, count) = (&self.program.blocks[to], self.lanes);
        let edge = block.predecessors.iter().position(|&block| block == from)?;
        let mut writes = Vec::new();
        for phi in block.phis.iter().filter(|phi| self.needed[phi.cell.index()]) {
            let (to, from) = (phi.cell.index() * count, &self.values[phi.inputs[edge].index() * count..]);
            match self.program[phi.cell].bank {
                Bank::Vector => writes.extend(lanes_of(lanes).map(|lane| (to + lane, from[lane]))),
                _ if alone => {}
                Bank::Scalar => writes
                    .extend((0..count).map(|lane| (to + lane, from[lanes_of(lanes).next().unwrap_or(0)]))),
                Bank::Mask => writes.extend((0..count).map(|lane| (to + lane, from[lane]))),
            }
        }
        self.outcome.steps += writes.len() as u64 / 4;
        writes.into_iter().for_each(|(index, bits)| self.values[index] = bits);
        Some(())
    }

    fn write(&mut self, cell: Cell, mut value: impl FnMut(&mut Self, usize) -> Option<Bits>) -> Option<()> {
        let lanes = match self.program[cell].bank {
            Bank::Scalar => {
                let bits = value(self, lanes_of(self.exec).next().unwrap_or(0))?;
                self.lanes_mut(cell).fill(bits);
                self.outcome.steps += 1;
                return Some(());
            }
            Bank::Mask => mask(self.lanes as Width) as u64,
            Bank::Vector => self.exec,
        };
        self.outcome.steps += u64::from(lanes.count_ones());
        lanes_of(lanes).try_for_each(|lane| value(self, lane).map(|bits| self.lanes_mut(cell)[lane] = bits))
    }

    fn assigned(&mut self, cell: Cell, formula: &Formula, vague: Option<&Formula>, lane: usize) -> Bits {
        let (info, is_source) = (&self.program[cell], self.roles.is_some());
        let (reorder, approximate) = (info.leeway == Leeway::Rounding, self.lineage == Lineage::Sibling);
        // What LLVM makes of fast-math has no bound that could be relied on.
        if is_source && reorder && approximate
            || vague.is_some_and(|vague| self.value(vague, lane).get() != Some(0))
        {
            return Bits::unspecified(info.width);
        }
        let freedom = if is_source {
            Freedom { contract: info.contract, reorder, approximate: approximate || info.contract }
        } else {
            Freedom::default()
        };
        let (values, tests) = (&self.values, is_source.then_some((cell, &mut self.outcome.tests)));
        let bits = evaluate(
            formula,
            &mut View { meaning: self.meaning, values, lane, lanes: self.lanes, freedom, tests },
        );
        if is_source && info.leeway != Leeway::None { with_either_zero(bits, info.width) } else { bits }
    }

    fn statement(
        &mut self,
        Statement { action, site }: &'a Statement,
        inputs: &mut Inputs<'a>,
    ) -> Option<()> {
        let program = self.program;
        match *action {
            Action::Assign { cell, ref value, ref vague } => {
                self.write(cell, |run, lane| Some(run.assigned(cell, value, vague.as_ref(), lane)))
            }
            Action::Across { cell, ref name, ref operands } => {
                let whole = matches!(&**name, ANY | BALLOT).then(|| self.holds(&operands[0], self.exec));
                self.write(cell, |run, lane| {
                    let bits = match whole {
                        Some(lanes) => lanes.map(|lanes| {
                            Bits::known(if name == ANY { (lanes != 0).into() } else { lanes.into() })
                        }),
                        None => moved(
                            name,
                            lane,
                            run.meaning.semantics.target.wave_size() as usize,
                            |index, lane| (lane < run.lanes).then(|| run.value(&operands[index], lane)),
                            |lane| (lane < run.lanes).then_some(run.exec >> lane & 1 == 1),
                        ),
                    };
                    run.outcome.needs_wave |= bits.is_none() && MOVES.contains(&&**name);
                    Some(bits.unwrap_or(Bits::unspecified(program[cell].width)))
                })
            }
            Action::Load { cell, ref access } => self.write(cell, |run, lane| {
                let Some(place) = run.place(access, lane, program[cell].bank)? else {
                    return Some(Bits::known(0));
                };
                let (role, memory) = (run.role(cell), &mut run.outcome.memory);
                let bits = memory.load((place, access.bytes, lane), access.stability, role, inputs)?;
                let is_hidden = memory.is_wary && program[cell].leeway == Leeway::Bounded;
                Some(if is_hidden { Bits::unspecified(program[cell].width) } else { bits })
            }),
            Action::Store { ref access, ref value } => lanes_of(self.exec).try_for_each(|lane| {
                self.outcome.steps += 1;
                let (place, bits) = (self.place(access, lane, Bank::Vector)?, self.value(value, lane));
                place.map_or(Some(()), |place| {
                    self.outcome.memory.store((place, access.bytes, lane), bits, *site)
                })
            }),
            Action::Restore(ref saved) => {
                let waiting = self.holds(saved, mask(self.lanes as Width) as u64 & !self.exec)?;
                self.set_exec(self.exec | waiting);
                Some(())
            }
            Action::Effect { reach: Reach::Unknown, .. } => None,
            Action::Effect { ref name, reach: Reach::Harmless, ref results, .. } => {
                self.outcome.memory.fences += u64::from(matches!(
                    &**name,
                    "fence" | "barrier" | "barrier signal" | "wave barrier" | "wait"
                ));
                results
                    .iter()
                    .for_each(|&cell| self.lanes_mut(cell).fill(Bits::unspecified(program[cell].width)));
                Some(())
            }
            Action::Effect { ref name, ref operands, ref results, .. } => {
                for lane in lanes_of(self.exec) {
                    let values = operands.iter().map(|formula| {
                        (formula.steps()[formula.steps().len() - 1].width, self.value(formula, lane))
                    });
                    let event = Event { name, operands: values.collect(), site: *site };
                    self.outcome.events[lane].push(event);
                }
                let is_shared = action.is_shared_load();
                (0..results.len()).try_for_each(|index| {
                    self.write(results[index], |run, lane| {
                        let lane = if is_shared { run.find_first_lane_with_address(lane)? } else { lane };
                        run.answer(results, index, lane, inputs)
                    })
                })
            }
        }
    }

    /// Returns the first active lane whose latest event has the operands of that of `lane`, if they are known.
    fn find_first_lane_with_address(&self, lane: usize) -> Option<usize> {
        let get_operands = |lane: usize| self.outcome.events[lane].last().map(|event| &event.operands);
        let address =
            get_operands(lane).filter(|operands| operands.iter().all(|(_, bits)| bits.get().is_some()))?;
        lanes_of(self.exec).find(|&other| get_operands(other) == Some(address))
    }

    /// One of the results of a lane's latest event.
    fn answer(&self, results: &[Cell], index: usize, lane: usize, inputs: &mut Inputs<'a>) -> Option<Bits> {
        let events = &self.outcome.events[lane];
        let Event { name, operands, .. } = events.last()?;
        let count = events.iter().filter(|event| event.name == *name).count();
        let key =
            [lane, count, index].into_iter().fold(stir_text(0, name), |hash, word| stir(hash, word as u64));
        // A loop around a compare-and-swap ends only if that finds what it expects.
        if name.starts_with("CMPSWAP") && stir(inputs.trial.seed, count as u64) & 3 != 0 {
            return Some(operands.get(operands.len().checked_sub(results.len())? + index)?.1);
        }
        let bits = inputs.answer(key, self.role(results[index]));
        Some(Bits { value: bits.value & mask(self.program[results[index]].width), ..bits })
    }

    /// Where an access goes, which is nowhere if it is beyond the end of a buffer.
    fn place(&self, access: &Access, lane: usize, bank: Bank) -> Option<Option<Place>> {
        let parts = access.address.iter().map(|part| Some(self.value(part, lane).get()? as u64));
        let address = match (access.space, &parts.collect::<Option<SmallVec<_, 7>>>()?[..]) {
            (Space::Buffer { bits, policy }, &[low, high, size, flags, own, shared, fixed]) => {
                // With a stride, a swizzle or the lane's number, there is more to the address.
                let offset = own + fixed;
                (high >> 16 == 0 && policy & 8 == 0 && flags >> 23 & 1 == 0 && offset >> 32 == 0)
                    .then_some(())?;
                if offset >= size + u64::from(bits / 8) {
                    return Some(None);
                }
                (offset + shared + u64::from(bits / 8) <= size)
                    .then(|| (high << 32 | low) + offset + shared)?
            }
            (_, parts) => parts[0],
        };
        // The alignment is the source's promise. The hardware needs none, and a scalar load drops the low bits.
        (self.roles.is_none() || address.is_multiple_of(access.align.into())).then_some(())?;
        let address = if bank == Bank::Scalar && access.bytes == 4 { address & !3 } else { address };
        Some(Some(match access.space {
            Space::Private => (Space::Private, address, lane),
            Space::Local => (Space::Local, address, 0),
            _ => (Space::Global, address, 0),
        }))
    }
}
