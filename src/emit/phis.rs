//! Writes phis.
//!
//! A phi of VGPRs needs nothing special: each lane's last write is the one that it arrives with. A
//! lane mask is one register for all lanes, so where lanes rejoin, each predecessor must write only
//! the bits of its own lanes and keep those that earlier predecessors, or iterations, wrote.

use hashbrown::{HashMap, HashSet};

use super::{Emitter, Results, Writer};
use crate::choices::{Key, Recipe, needs_merge};
use crate::extract::ItemId;
use crate::flow::{BlockId, Flow};
use crate::mir::{self, Operand, VReg};
use crate::target::Place;

/// What a lane mask holds.
#[derive(Clone, Copy, PartialEq)]
enum Mask<R> {
    Undefined,
    Constant(bool),
    In(R),
}

/// Sets `result` to `new` in the active lanes and to `old` in the others.
struct Merge {
    result: VReg,
    old: Mask<VReg>,
    new: Mask<ItemId>,
}

enum Input {
    Item(ItemId),
    Register(VReg),
}

type Inputs = Vec<(BlockId, Input)>;

pub struct Joins {
    /// For each block, its phis.
    phis: Vec<Vec<(VReg, Inputs)>>,
    /// For each block, the registers to define at its end.
    merges: Vec<Vec<Merge>>,
    undefined: Vec<Vec<VReg>>,
    /// For each block, the inputs that are written only where they are needed, with their registers.
    on_demand: Vec<Vec<(ItemId, Option<VReg>)>>,
}

/// The state of one lane-mask phi on the way to its block.
struct Web<'f> {
    flow: &'f Flow<'f>,
    join: BlockId,
    /// The mask at the end of each predecessor, and of the other blocks that were asked for.
    outgoing: HashMap<BlockId, VReg>,
}

impl Joins {
    /// Gives every phi its register, and plans what its predecessors must do.
    pub fn new(emitter: &mut Emitter) -> Self {
        fn per_block<T>(flow: &Flow) -> Vec<Vec<T>> {
            flow.ids().map(|_| Vec::new()).collect()
        }
        let (choices, flow) = (emitter.choices, emitter.choices.flow);
        let mut joins = Self {
            phis: per_block(flow),
            merges: per_block(flow),
            undefined: per_block(flow),
            on_demand: per_block(flow),
        };
        for &item in &emitter.plan.order {
            let pick = emitter.plan.pick(item);
            let (Key::Value(class, place), &Recipe::Phi(phi)) = (choices[item].key, &pick.recipe) else {
                continue;
            };
            let (phi, words) = (&choices.skeleton.phis[phi], choices.words(class, place));
            let register = emitter.out.fresh(place, words);
            emitter.written[item.0 as usize] = Some((phi.block, Results::from([Some((register, words))])));

            let items: HashMap<_, _> =
                choices.phi_inputs(phi, place).map(|input| input.0).zip(&pick.needs).collect();
            let values = phi.incoming.iter().map(|&(from, class)| match (items.get(&from), class) {
                (Some(&&item), _) => (from, Mask::In(item)),
                (None, Some(class)) => (from, Mask::Constant(choices.graph[class].constant == Some(1))),
                (None, None) => (from, Mask::Undefined),
            });
            let values: Vec<_> = values.collect();
            let inputs = if place == Place::Mask {
                joins.plan_mask(&mut emitter.out, choices.flow, phi.block, &values)
            } else {
                let inputs = values.iter().map(|&(from, value)| match value {
                    Mask::In(item) => {
                        joins.on_demand[from.0]
                            .extend(emitter.plan.position(item).due.is_none().then_some((item, None)));
                        (from, Input::Item(item))
                    }
                    _ => (from, Input::Register(joins.undefined_at(&mut emitter.out, from, place, words))),
                });
                inputs.collect()
            };
            joins.phis[phi.block.0].push((register, inputs));
        }
        joins
    }

    fn undefined_at(&mut self, out: &mut Writer, block: BlockId, place: Place, words: u32) -> VReg {
        let register = out.fresh(place, words);
        self.undefined[block.0].push(register);
        register
    }

    fn plan_mask(
        &mut self,
        out: &mut Writer,
        flow: &Flow,
        join: BlockId,
        values: &[(BlockId, Mask<ItemId>)],
    ) -> Inputs {
        let results: Vec<_> = values.iter().map(|&(from, _)| (from, out.fresh(Place::Mask, 1))).collect();
        let writers = |from| match needs_merge(flow, from, join) {
            true => earlier_writers(flow, from, join),
            false => Vec::new(),
        };
        let mut web = Web { flow, join, outgoing: results.iter().copied().collect() };
        for (&(from, new), &(_, result)) in values.iter().zip(&results) {
            let old = match writers(from)[..] {
                [] => Mask::Undefined,
                [only] if only != from && flow.encloses(only, from) => {
                    match values.iter().find(|value| value.0 == only && writers(only).is_empty()) {
                        Some(&(_, Mask::Constant(bit))) => Mask::Constant(bit),
                        Some(&(_, Mask::Undefined)) => Mask::Undefined,
                        _ => Mask::In(web.outgoing[&only]),
                    }
                }
                _ => Mask::In(self.entering(&mut web, out, from)),
            };
            self.merges[from.0].push(Merge { result, old, new });
        }
        results.into_iter().map(|(from, register)| (from, Input::Register(register))).collect()
    }

    /// The mask at the top of a block.
    fn entering(&mut self, web: &mut Web, out: &mut Writer, block: BlockId) -> VReg {
        if let [only] = web.flow[block].predecessors[..] {
            return self.leaving(web, out, only);
        }
        let register = out.fresh(Place::Mask, 1);
        web.outgoing.entry(block).or_insert(register);
        let inputs = web.flow[block]
            .predecessors
            .iter()
            .map(|&from| (from, Input::Register(self.leaving(web, out, from))));
        let inputs = inputs.collect();
        self.phis[block.0].push((register, inputs));
        register
    }

    fn leaving(&mut self, web: &mut Web, out: &mut Writer, block: BlockId) -> VReg {
        if let Some(&known) = web.outgoing.get(&block) {
            return known;
        }
        let register = match starts_afresh(web.flow, block, web.join) {
            true => self.undefined_at(out, block, Place::Mask, 1),
            false => self.entering(web, out, block),
        };
        web.outgoing.insert(block, register);
        register
    }

    /// Writes what the current block owes to phis, before its terminators.
    pub fn leave(&mut self, emitter: &mut Emitter) {
        for (item, register) in &mut self.on_demand[emitter.block.0] {
            *register = Some(emitter.register(*item));
        }
        for &register in &self.undefined[emitter.block.0] {
            emitter.out.op("IMPLICIT_DEF").def(register);
        }
        for &Merge { result, old, new } in &self.merges[emitter.block.0] {
            let new = match new {
                Mask::In(item) => Mask::In(emitter.register(item)),
                Mask::Constant(bit) => Mask::Constant(bit),
                Mask::Undefined => Mask::Undefined,
            };
            write_merge(&mut emitter.out, result, old, new);
            emitter.scc = None;
        }
    }

    /// Puts the phis at the top of their blocks.
    pub fn finish(self, emitter: &mut Emitter, chains: &mut [Vec<mir::Block>]) {
        let flow = emitter.choices.flow;
        emitter.out.location = None;
        for (block, phis) in flow.ids().zip(self.phis) {
            for (register, inputs) in phis {
                let operands = inputs.into_iter().flat_map(|(from, input)| {
                    emitter.block = from;
                    let register = match input {
                        Input::Item(item) => {
                            let made_there = self.on_demand[from.0].iter().find(|made| made.0 == item);
                            made_there.and_then(|made| made.1).unwrap_or_else(|| emitter.register(item))
                        }
                        Input::Register(register) => register,
                    };
                    let chain = &chains[flow[from].layout];
                    [register.into(), Operand::Block(chain[chain.len() - 1].number)]
                });
                let operands: Vec<_> = operands.collect();
                emitter.out.op("PHI").def(register).args(operands);
            }
            chains[flow[block].layout][0].instructions.splice(..0, emitter.out.block.instructions.drain(..));
        }
    }
}

/// Whether no lane is on its way to `join` when the wave is in `block`.
fn starts_afresh(flow: &Flow, block: BlockId, join: BlockId) -> bool {
    block == join || flow[join].scope == Some(block)
}

/// The predecessors of `join` that can be the last to have written the mask when `from` is entered.
fn earlier_writers(flow: &Flow, from: BlockId, join: BlockId) -> Vec<BlockId> {
    let (mut writers, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = if from == join { Vec::new() } else { flow[from].predecessors.clone() };
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        if flow[join].predecessors.contains(&block) {
            writers.push(block);
        } else if !starts_afresh(flow, block, join) {
            pending.extend(&flow[block].predecessors);
        }
    }
    writers
}

fn write_merge(out: &mut Writer, result: VReg, old: Mask<VReg>, new: Mask<VReg>) {
    let exec = out.exec();
    let binary = |out: &mut Writer, stem, to, a: Operand, b: &Operand| {
        _ = out.mask_op(stem).def(to).arg(a).arg(b).clobbers("scc")
    };
    match (old, new) {
        (Mask::Undefined, Mask::Undefined) => _ = out.op("IMPLICIT_DEF").def(result),
        (Mask::Undefined, Mask::In(mask)) | (Mask::In(mask), Mask::Undefined) => out.copy(result, mask),
        (Mask::Constant(false), Mask::Constant(true)) => out.copy(result, exec),
        (Mask::Constant(true), Mask::Constant(false)) => binary(out, "S_XOR", result, exec, &(-1).into()),
        (Mask::Constant(bit), Mask::Constant(_) | Mask::Undefined)
        | (Mask::Undefined, Mask::Constant(bit)) => {
            out.mask_op("S_MOV").def(result).arg(-i64::from(bit));
        }
        (Mask::In(old), Mask::Constant(bit)) => {
            binary(out, if bit { "S_OR" } else { "S_ANDN2" }, result, old.into(), &exec)
        }
        (Mask::Constant(bit), Mask::In(new)) => {
            binary(out, if bit { "S_ORN2" } else { "S_AND" }, result, new.into(), &exec)
        }
        (Mask::In(old), Mask::In(new)) => {
            let [kept, added] = [(); 2].map(|()| out.fresh(Place::Mask, 1));
            binary(out, "S_ANDN2", kept, old.into(), &exec);
            binary(out, "S_AND", added, new.into(), &exec);
            binary(out, "S_OR", result, kept.into(), &added.into());
        }
    }
}
