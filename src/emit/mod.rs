//! Writes a solution as selected MIR.
//!
//! Blocks keep their order and their edges. Steps are written at their points, and each value where
//! [`placement`] puts it or, within that block, as soon as something reads it. SCC is never left
//! live across a step: its producer is written, again if need be, just before its readers.

mod addends;
mod banks;
mod instruction;
mod loads;
mod phis;
mod placement;
mod pressure;
mod step;
mod waterfall;
mod writer;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::choices::{Choices, Key, Recipe};
use crate::extract::{ItemId, Solution};
use crate::flow::{BlockId, Point};
use crate::mir::{self, Body, VReg};
use crate::target::Place;
use phis::Joins;
use placement::{Plan, Policy, is_fleeting};
use pressure::Pressure;
pub use writer::{Line, Writer};

/// How many unwritten items a reader of SCC may wait for and still be written with its producer.
const LOOKAHEAD: usize = 16;

/// The registers that an item defines, each with its size in dwords. SCC has none.
type Results = SmallVec<Option<(VReg, u32)>, 2>;

struct Emitter<'c, 'a> {
    choices: &'c Choices<'a, 'c>,
    plan: Plan<'c, 'a>,
    out: Writer<'a>,
    block: BlockId,
    /// The last block that each item was written in, and its registers there.
    written: Vec<Option<(BlockId, Results)>>,
    /// Items whose needs are being written.
    open: Vec<ItemId>,
    /// The instruction whose result SCC holds.
    scc: Option<ItemId>,
    /// What reads each instruction's SCC.
    scc_readers: HashMap<ItemId, Vec<ItemId>>,
}

/// A function with no more registers than these loses no waves, and has few to save for its caller.
const COMFORTABLE: Pressure = Pressure { vector: 40, scalar: 48 };
/// The same for a kernel or a shader, which has no caller.
const COMFORTABLE_ENTRY: Pressure = Pressure { scalar: 80, ..COMFORTABLE };

/// Writes the solution with as much sharing between blocks as costs no more registers than none.
pub fn emit(choices: &Choices, solution: &Solution, source: &Body) -> Body {
    let write =
        |reach, source_order| write_function(choices, solution, source, Policy { reach, source_order });
    let fits = |pressure: Pressure, limit: Pressure| {
        pressure.vector <= limit.vector && pressure.scalar <= limit.scalar
    };
    let is_entry = source.instructions().any(|instruction| instruction.opcode == "S_ENDPGM");
    let comfortable = if is_entry { COMFORTABLE_ENTRY } else { COMFORTABLE };
    let (shared, pressure) = write(u32::MAX, true);
    if fits(pressure, comfortable) {
        return shared;
    }
    let [(in_order, ordered), (on_demand, demanded)] =
        [true, false].map(|source_order| write(0, source_order));
    let source_order = ordered.vector <= comfortable.vector.max(demanded.vector + demanded.vector / 8);
    let (unshared, least) = if source_order { (in_order, ordered) } else { (on_demand, demanded) };
    let limit = Pressure {
        vector: comfortable.vector.max(least.vector + 1),
        scalar: comfortable.scalar.max(least.scalar + 2),
    };
    let mut attempts = [u32::MAX, 1024, 256, 64, 16].into_iter().map(|reach| write(reach, source_order));
    attempts.find(|attempt| fits(attempt.1, limit)).map_or(unshared, |attempt| attempt.0)
}

fn write_function(choices: &Choices, solution: &Solution, source: &Body, policy: Policy) -> (Body, Pressure) {
    let flow = choices.flow;
    let plan = Plan::new(choices, solution, policy);
    let mut emitter = Emitter {
        choices,
        written: vec![None; plan.picks.len()],
        plan,
        out: Writer::new(
            &choices.graph.book().target,
            source.blocks.iter().map(|block| block.number + 1).max().unwrap_or(0),
            choices.skeleton.uses_whole_quad_mode,
        ),
        block: BlockId(0),
        open: Vec::new(),
        scc: None,
        scc_readers: HashMap::new(),
    };
    emitter.out.kills_lanes = source.instructions().any(mir::Instruction::kills_lanes);
    let mut agendas = vec![Vec::new(); flow.ids().len()];
    for item in emitter.plan.order.clone() {
        let position = emitter.plan.position(item);
        // At one point, the steps go in the lifter's order and then the values.
        let rank = if let Key::Step(step) = choices[item].key { step } else { usize::MAX };
        agendas[position.block.0].extend(position.due.map(|due| (due, rank, item)));
        if let Some(producer) = emitter.scc_producer(item) {
            emitter.scc_readers.entry(producer).or_default().push(item);
        }
    }

    let mut joins = Joins::new(&mut emitter);
    // Each source block, in layout order, as the chain of blocks that its waterfalls split it into.
    let mut chains = vec![Vec::new(); source.blocks.len()];
    for (block, agenda) in flow.ids().zip(agendas) {
        let mir::Block { number, label, live_ins, successors, .. } = &source.blocks[flow[block].layout];
        emitter.out.block = mir::Block {
            number: *number,
            label: label.clone(),
            live_ins: live_ins.clone(),
            ..Default::default()
        };
        emitter.write_block(block, agenda, &mut joins);
        let last = mir::Block { successors: successors.clone(), ..std::mem::take(&mut emitter.out.block) };
        chains[flow[block].layout] = emitter.out.earlier.drain(..).chain([last]).collect();
    }
    joins.finish(&mut emitter, &mut chains);
    let pressure = pressure::measure(flow, &chains, &emitter.out.registers);
    let blocks = chains.into_iter().flatten().collect();
    let live_ins = source.live_ins.iter().map(|(register, _)| (register.clone(), None)).collect();
    let mut body = Body { registers: emitter.out.registers, live_ins, blocks };
    addends::separate_literals(&mut body, &choices.graph.book().target);
    banks::separate_shared_sources(&mut body, &choices.graph.book().target);
    loads::keep_apart(&mut body);
    (body, pressure)
}

impl<'a> Emitter<'_, 'a> {
    fn write_block(&mut self, block: BlockId, mut agenda: Vec<(Point, usize, ItemId)>, joins: &mut Joins) {
        let flow = self.choices.flow;
        (self.block, self.scc) = (block, None);
        agenda.sort_by_key(|&(due, rank, _)| (due, rank));
        let terminators = agenda.partition_point(|&(due, ..)| due <= flow[block].end);
        for (index, &(due, _, item)) in agenda.iter().enumerate() {
            if index == terminators {
                joins.leave(self);
            }
            if let Some(source) = flow.instruction_at(due) {
                self.out.location = source.attachments.iter().find(|text| text.starts_with("debug-location"));
            }
            self.write(item);
        }
        if terminators == agenda.len() {
            joins.leave(self);
        }
    }

    /// The register of a value, which is written now if it has not been.
    fn register(&mut self, item: ItemId) -> VReg {
        self.result(item, 0).0
    }

    fn result(&mut self, item: ItemId, index: usize) -> (VReg, u32) {
        self.write(item);
        self.results(item).and_then(|results| results[index]).expect("the result has a register")
    }

    /// An item's registers, if it is written where this block can read them.
    fn results(&self, item: ItemId) -> Option<&Results> {
        let (block, results) = self.written[item.0 as usize].as_ref()?;
        self.choices.flow.encloses(*block, self.block).then_some(results)
    }

    fn is_written(&self, item: ItemId) -> bool {
        self.results(item).is_some()
    }

    /// The instruction whose SCC an item reads.
    fn scc_producer(&self, item: ItemId) -> Option<ItemId> {
        let needs = &self.plan.pick(item).needs;
        let bit = *needs.iter().find(|&&need| matches!(self.choices[need].key, Key::Value(_, Place::Scc)))?;
        let pick = self.plan.pick(bit);
        Some(if matches!(pick.recipe, Recipe::Result { .. }) { pick.needs[0] } else { bit })
    }

    /// Whether all that `item` needs, but for `except`, can be written now and without `except`.
    fn is_near(&self, item: ItemId, except: ItemId, mut budget: usize) -> bool {
        let is_own_scc = |need: ItemId| matches!(self.choices[need].key, Key::Value(_, Place::Scc));
        let mut pending: Vec<_> =
            self.plan.pick(item).needs.iter().copied().filter(|&need| !is_own_scc(need)).collect();
        while let Some(need) = pending.pop() {
            if !self.is_written(need) {
                let blocked = need == except
                    || self.open.contains(&need)
                    || matches!(self.choices[need].key, Key::Step(_));
                let pick = self.plan.pick(need);
                // A subregister of what is written costs nothing, and leaves SCC alone.
                let counts = !matches!(pick.recipe, Recipe::Part { .. } | Recipe::Result { .. });
                if blocked || counts && budget == 0 {
                    return false;
                }
                budget -= usize::from(counts);
                pending.extend(&pick.needs);
            }
        }
        true
    }

    /// The readers of an instruction's SCC that belong in this block and are still to be written.
    fn waiting_readers(&self, producer: ItemId) -> Vec<ItemId> {
        let readers = self.scc_readers.get(&producer).into_iter().flatten().copied();
        let movable = readers.filter(|&reader| {
            let key = self.choices[reader].key;
            !is_fleeting(key) && !matches!(key, Key::Step(_))
        });
        let here = movable.filter(|&reader| {
            let position = self.plan.position(reader);
            position.block == self.block && position.due.is_some()
        });
        here.filter(|&reader| !self.is_written(reader)).collect()
    }

    fn write(&mut self, item: ItemId) {
        if self.is_written(item) {
            return;
        }
        self.open.push(item);
        self.prepare(item);
        self.open.pop();
        // Preparing may have written it, as a reader of some SCC.
        if !self.is_written(item) {
            self.set_scc_for(item);
        }
        if !self.is_written(item) {
            self.written[item.0 as usize] = Some((self.block, self.write_now(item)));
            self.drain_readers(item);
        }
    }

    /// Writes every register that an item reads, and those that its SCC will share an instruction with.
    fn prepare(&mut self, item: ItemId) {
        for reader in self.waiting_readers(item) {
            if !self.open.contains(&reader) && self.is_near(reader, item, LOOKAHEAD) {
                self.prepare_registers(reader, false);
            }
        }
        self.prepare_registers(item, true);
    }

    fn prepare_registers(&mut self, item: ItemId, with_scc: bool) {
        for &need in &self.plan.pick(item).needs {
            match self.choices[need].key {
                Key::Value(_, Place::Scc) => {}
                Key::Value(_, Place::Address(_)) => self.prepare_registers(need, false),
                _ => self.write(need),
            }
        }
        if let Some(producer) =
            self.scc_producer(item).filter(|&producer| with_scc && self.scc != Some(producer))
        {
            self.open.push(producer);
            self.prepare(producer);
            self.open.pop();
        }
    }

    /// Makes SCC hold what an item reads. The registers for that are written already.
    fn set_scc_for(&mut self, item: ItemId) {
        let Some(producer) = self.scc_producer(item).filter(|&producer| self.scc != Some(producer)) else {
            return;
        };
        self.prepare_registers(producer, true);
        self.set_scc_for(producer);
        let results = self.write_now(producer);
        if !self.is_written(producer) && !is_fleeting(self.choices[producer].key) {
            self.written[producer.0 as usize] = Some((self.block, results));
        }
    }

    /// Writes the instructions that can read SCC as it is now.
    fn drain_readers(&mut self, last: ItemId) {
        let Some(producer) = self.scc.filter(|&scc| scc == last || Some(scc) == self.scc_producer(last))
        else {
            return;
        };
        for reader in self.waiting_readers(producer) {
            if self.scc == Some(producer) && !self.open.contains(&reader) && self.is_near(reader, producer, 0)
            {
                self.write(reader);
            }
        }
    }

    /// Writes an item whose needs are in place.
    fn write_now(&mut self, item: ItemId) -> Results {
        let (key, pick) = (self.choices[item].key, self.plan.pick(item));
        let (place, words) = match key {
            Key::Value(class, place) => (place, self.choices.words(class, place)),
            Key::Instruction(..) => return self.write_instruction(item),
            Key::Step(step) => return self.write_step(item, step),
        };
        let register = match pick.recipe {
            Recipe::Instruction { .. } => match self.write_instruction(item)[0] {
                Some((whole, size)) if size > words => self.out.part(whole, place, 0, words),
                first => return Results::from([first]),
            },
            Recipe::Result { index, word } => self.slice(pick.needs[0], index, place, word, words),
            Recipe::Part { word } => self.slice(pick.needs[0], 0, place, word, words),
            Recipe::Pair if words == 1 => {
                let halves =
                    [0, 1].map(|half| self.register(pick.needs[half])).map(|low| self.out.half(low, false));
                let whole = self.out.fresh(place, 1);
                self.out.join_halves(whole, halves);
                whole
            }
            Recipe::Pair => {
                let halves = [0, 1].map(|word| (word, 1, self.register(pick.needs[word as usize])));
                self.out.join(place, 2, &halves)
            }
            Recipe::WideConstant(bits) => {
                let halves = [0, 1].map(|word| {
                    let half = self.out.fresh(place, 1);
                    self.out.op("S_MOV_B32").def(half).arg(i64::from((bits >> (32 * word)) as i32));
                    (word, 1, half)
                });
                self.out.join(place, 2, &halves)
            }
            Recipe::Move => {
                let from = self.register(pick.needs[0]);
                if place == Place::Sgpr {
                    self.scc = self.scc.filter(|_| !self.out.uses_whole_quad_mode);
                    self.out.read_uniform(from, words)
                } else {
                    self.broadcast(from, words)
                }
            }
            Recipe::Symbol(symbol) => {
                let (register, symbol) = (self.out.fresh(place, 1), &self.choices.skeleton.symbols[symbol].1);
                match place {
                    Place::Sgpr => self.out.op("S_MOV_B32").def(register).arg(symbol),
                    _ => self.out.op("V_MOV_B32_e32").def(register).arg(symbol).reads("exec"),
                };
                register
            }
            Recipe::Phi(_) | Recipe::Form { .. } => {
                unreachable!("phis get their registers first, and forms are steps")
            }
        };
        Results::from([Some((register, words))])
    }

    fn slice(&mut self, of: ItemId, index: usize, place: Place, first: u32, words: u32) -> VReg {
        let (whole, size) = self.result(of, index);
        if size == words { whole } else { self.out.part(whole, place, first, words) }
    }

    fn broadcast(&mut self, scalar: VReg, words: u32) -> VReg {
        let vector = self.out.fresh(Place::Vgpr, words);
        if self.choices.flow.in_divergent_loop(self.block) {
            self.out.copy_to_active_lanes(vector, scalar);
        } else {
            self.out.copy(vector, scalar);
        }
        vector
    }
}
