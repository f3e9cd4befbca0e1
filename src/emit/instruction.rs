//! Writes one machine instruction from its encoding.

use super::{Emitter, Results};
use crate::choices::Recipe;
use crate::extract::ItemId;
use crate::mir::{Operand, Register};
use crate::target::{Access, Encoding, Field, Input, Place, Read, Unit};

/// Modifiers of zero mean "as it is", which for a packed operand is this bit set in MIR.
const OP_SEL_HI: u8 = 8;
const SELECT_DWORD: u8 = 6;

impl<'c, 'a> Emitter<'c, 'a> {
    fn instruction(&self, item: ItemId) -> (&'a Encoding, &'c [Read<ItemId>]) {
        match &self.plan.pick(item).recipe {
            Recipe::Instruction { encoding, reads } => (encoding, reads),
            _ => unreachable!("only an instruction has operands"),
        }
    }

    /// The explicit source operands of an instruction or an address.
    pub(super) fn operands(&mut self, item: ItemId) -> Vec<Operand> {
        let (encoding, reads) = self.instruction(item);
        let mut operands = Vec::new();
        for field in &encoding.fields {
            let index = match *field {
                Field::Source(index) => index,
                Field::Fixed(value) => {
                    operands.push(value.into());
                    continue;
                }
                Field::Selector(index) => {
                    let selector = reads[index].selector().unwrap_or(SELECT_DWORD);
                    operands.push(i64::from(selector).into());
                    continue;
                }
                Field::Exec => {
                    operands.push(self.out.write_defined_lanes());
                    continue;
                }
                Field::Undefined => {
                    operands.push(self.out.undefined(Place::Vgpr, 1).into());
                    continue;
                }
            };
            let (source, read) = (&encoding.sources[index], reads[index]);
            if source.reader.is_some() {
                let plain = if source.format.is_packed() { OP_SEL_HI } else { 0 };
                operands.push(i64::from(read.flags() ^ plain).into());
            }
            match read.input {
                Input::Immediate(value) | Input::Literal(value) => operands.push(value.into()),
                Input::Register(_, Place::Scc) => {}
                Input::Register(need, _) if source.access == Access::Vcc => {
                    let mask = self.register(need);
                    self.out.copy_to_physical(&self.out.target.wave_register("vcc"), mask);
                }
                Input::Register(need, Place::Vgpr) if source.access == Access::Half => {
                    let whole = self.register(need);
                    operands.push(self.out.half(whole, read.selector().is_some()).into());
                }
                Input::Register(need, place) => {
                    let (register, words) = self.result(need, 0);
                    let wanted = words.max(u32::from(source.width).div_ceil(32));
                    operands.push(self.out.join(place, wanted, &[(0, words, register)]).into());
                }
            }
        }
        operands
    }

    pub(super) fn write_instruction(&mut self, item: ItemId) -> Results {
        let (encoding, _) = self.instruction(item);
        let operands = self.operands(item);
        let mask_words = self.out.target.wave_size() / 32;
        let results = encoding.results.iter().map(|&(place, width, _)| {
            let words = if place == Place::Mask { mask_words } else { u32::from(width).div_ceil(32) };
            (place != Place::Scc).then(|| (self.out.fresh(place, words), words))
        });
        let results: Results = results.collect();
        let mut defs: Vec<_> = results.iter().flatten().map(|result| result.0).collect();
        let widened = encoding.half_result.then(|| std::mem::replace(&mut defs[0], self.out.fresh_half()));
        let (implicit, explicit) = defs.split_at(encoding.result_in_vcc.into());
        let mut line =
            self.out.op(&encoding.opcode).defs(explicit).early_clobber(encoding.early_clobber).args(operands);

        if encoding.results.iter().any(|result| result.0 == Place::Scc) {
            let is_read = self.scc_readers.contains_key(&item);
            line = if is_read { line.writes("scc") } else { line.clobbers("scc") };
            self.scc = is_read.then_some(item);
        }
        if encoding.clobbers_vcc {
            line = line.clobbers("vcc");
        }
        if encoding.result_in_vcc {
            line = line.writes("vcc");
        }
        if encoding.reads_mode {
            line = line.reads_mode();
        }
        for (access, register) in [(Access::Scc, "scc"), (Access::Vcc, "vcc")] {
            if encoding.sources.iter().any(|source| source.access == access) {
                line = line.reads(register);
            }
        }
        if encoding.unit == Unit::Vector {
            line.reads("exec");
        }
        if let Some(whole) = widened {
            self.out.widen_half(whole, defs[0]);
        }
        for &mask in implicit {
            self.out.copy(mask, Operand::Register(Register::physical(&self.out.target.wave_register("vcc"))));
        }
        results
    }
}
