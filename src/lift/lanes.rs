//! Intrinsics that see the wave: its lanes, its barrier and its counters.

use egg::Id;

use super::value::Value;
use super::{Lifted, Lifter, argument, form, immediate, result};
use crate::mir::{Instruction, Operand, Register};
use crate::skeleton::{Bank, Output, Want};
use crate::target::Place;

const VGPR: Bank = Bank::In(Place::Vgpr);

impl<'a> Lifter<'a, '_> {
    pub(super) fn lanes(&mut self, source: &'a Instruction) -> Lifted<bool> {
        let Some(name) = source.name().strip_prefix("amdgcn.") else { return Ok(false) };
        let bits = result(source).and_then(|register| self.type_of(register)).map_or(0, |ty| ty.bits());
        let fields = |range: std::ops::Range<usize>| {
            range.map(|index| immediate(source, index)).collect::<Lifted<Vec<_>>>()
        };
        let fixed = |value: i64| Want::Fixed(value.into());
        let has = |feature| self.target.has(feature);
        match (name, bits) {
            ("s.barrier", 0) if !has("split-barrier") => self.effect("S_BARRIER", vec![]),
            ("s.barrier.signal", 0) if has("split-barrier") => {
                self.effect("S_BARRIER_SIGNAL_IMM", fields(0..1)?)
            }
            ("s.barrier.wait", 0) if has("split-barrier") => self.effect("S_BARRIER_WAIT", fields(0..1)?),
            ("wave.barrier", 0) => self.effect("WAVE_BARRIER", vec![]),
            ("s.waitcnt", 0) => self.effect("S_WAITCNT", fields(0..1)?),
            // Elsewhere it is a symbol, because the linker lays out LDS.
            ("groupstaticsize", 32) if has("amdhsa") || has("amdpal") => {
                let size = self.graph.constant(self.frame.lds_bytes.into(), 32);
                self.define(result(source)?, Value::scalar(size, self.graph));
                Ok(true)
            }
            ("ballot", 32 | 64) => self.ballot(source, bits),
            ("readfirstlane", 32 | 64) => {
                let (register, operand) = (result(source)?, argument(source, 0)?);
                let value = self.value(operand)?;
                if value.parts.iter().flatten().all(|&part| self.graph[part].uniform) {
                    self.define(register, value);
                    return Ok(true);
                }
                let inputs = vec![self.want(source, 0, Bank::FirstLane)?];
                let outputs = vec![self.output(register, Place::Sgpr)?];
                self.step(false, outputs, vec![form(0, inputs, |out, ins, outs| out.copy(outs[0], &ins[0]))])
            }
            ("readlane", 32) => {
                let inputs = vec![self.want(source, 0, VGPR)?, self.want_small(source, 1, Bank::FirstLane)?];
                let outputs = vec![self.output(result(source)?, Place::Sgpr)?];
                let read = form(self.target.costs.vector_move, inputs, |out, ins, outs| {
                    _ = out.op("V_READLANE_B32").defs(outs).args(ins)
                });
                self.step(false, outputs, vec![read])
            }
            ("writelane", 32) => self.write_lane(source),
            ("mbcnt.lo" | "mbcnt.hi", 32) => {
                let inputs =
                    vec![self.want_small(source, 0, Bank::Natural)?, self.want_small(source, 1, VGPR)?];
                let opcode =
                    if name == "mbcnt.lo" { "V_MBCNT_LO_U32_B32_e64" } else { "V_MBCNT_HI_U32_B32_e64" };
                self.vector(source, opcode, inputs)
            }
            ("update.dpp", 32) if has("gfx8-alu") => {
                let mut inputs = vec![self.want(source, 0, VGPR)?, self.want(source, 1, VGPR)?];
                inputs.extend(fields(2..6)?.into_iter().map(fixed));
                self.vector(source, "V_MOV_B32_dpp", inputs)
            }
            ("permlane16" | "permlanex16", 32) if has("gfx10-alu") => {
                // Fetch-inactive and bound-control are the op_sel bits of the first two sources.
                let [fetch, bound] =
                    [immediate(source, 4)?, immediate(source, 5)?].map(|flag| fixed(4 * (flag & 1)));
                let (old, data) = (self.want(source, 0, VGPR)?, self.want(source, 1, VGPR)?);
                let low = self.want_small(source, 2, Bank::FirstLane)?;
                let high = self.want_small(source, 3, Bank::FirstLane)?;
                let opcode =
                    if name == "permlane16" { "V_PERMLANE16_B32_e64" } else { "V_PERMLANEX16_B32_e64" };
                self.vector(source, opcode, vec![fetch, data, bound, low, fixed(0), high, old, fixed(0)])
            }
            _ => Ok(false),
        }
    }

    /// An argument as an inline integer if it is one, and else in a register.
    pub(super) fn want_small(&mut self, source: &Instruction, index: usize, bank: Bank) -> Lifted<Want> {
        let class = self.class(source, index)?;
        match self.graph[class].constant.map(|bits| i64::from(bits as i32)) {
            Some(small @ -16..=64) if self.graph[class].width == 32 => Ok(Want::Fixed(small.into())),
            _ => self.want(source, index, bank),
        }
    }

    fn effect(&mut self, opcode: &'static str, fields: Vec<i64>) -> Lifted<bool> {
        self.step(
            true,
            vec![],
            vec![form(0, vec![], move |out, _, _| _ = out.op(opcode).args(fields.clone()))],
        )
    }

    fn vector(&mut self, source: &Instruction, opcode: &'static str, inputs: Vec<Want>) -> Lifted<bool> {
        let outputs = vec![self.output(result(source)?, Place::Vgpr)?];
        let only = form(self.target.costs.vector_move, inputs, move |out, ins, outs| {
            _ = out.op(opcode).defs(outs).args(ins).reads("exec")
        });
        self.step(false, outputs, vec![only])
    }

    fn ballot(&mut self, source: &Instruction, bits: u32) -> Lifted<bool> {
        let (register, condition) = (result(source)?, self.condition(source, 0)?);
        let value =
            Value::scalar(self.lanes_of(condition), self.graph).widen(bits.max(self.target.wave_size()));
        let zero_filled = Value { parts: value.defined(self.graph).into_iter().map(Some).collect(), ..value };
        let value = zero_filled.slice(0, bits, self.graph)?;
        self.define(register, value);
        Ok(true)
    }

    /// The set of the active lanes in which a condition holds.
    pub(super) fn lanes_of(&mut self, condition: Id) -> Id {
        let cost = self.target.costs.scalar_move;
        let only = match self.graph[condition].constant {
            Some(1) => form(cost, vec![], |out, _, outs| out.copy(outs[0], out.exec())),
            _ => form(cost, vec![self.want_class(condition, Place::Mask)], |out, ins, outs| {
                let exec = out.exec();
                out.mask_op("S_AND").defs(outs).arg(&ins[0]).arg(exec).clobbers("scc");
            }),
        };
        let lanes = self.graph.leaf(self.target.wave_size() as u8, true, Default::default());
        self.add_step(false, vec![Output { place: Place::Sgpr, holds: self.single(lanes) }], vec![only]);
        lanes
    }

    fn write_lane(&mut self, source: &Instruction) -> Lifted<bool> {
        let value = self.want_small(source, 0, Bank::FirstLane)?;
        let lane = self.want_small(source, 1, Bank::FirstLane)?;
        let inputs = vec![value, lane, self.want(source, 2, VGPR)?];
        let outputs = vec![self.output(result(source)?, Place::Vgpr)?];
        let write = form(self.target.costs.vector_move, inputs, |out, ins, outs| {
            // M0 is the one way to have two scalar registers on a constant bus of one.
            let mut lane = ins[1].clone();
            if out.target.constant_bus() == 1 && ins[..2].iter().all(|input| input.as_register().is_some()) {
                out.copy_to_physical(
                    "m0",
                    std::mem::replace(&mut lane, Operand::Register(Register::physical("m0"))),
                );
            }
            out.op("V_WRITELANE_B32").defs(outs).arg(&ins[0]).arg(lane).arg(&ins[2]);
        });
        self.step(false, outputs, vec![write])
    }
}
