//! Instructions that see the wave or the program's layout. Each intrinsic and the machine instruction
//! for it become the same statement.

use eggsel_verify::{Primitive, TermId, Width};

use super::registers::Pieces;
use super::{Read, Reader, explicit, immediate, register, result};
use crate::mir::{Instruction, Operand, Register};
use crate::validate::program::{Bank, Cell, Reach};

impl<'a> Reader<'a> {
    pub(super) fn wave(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let (name, operands) = (instruction.name(), explicit(instruction));
        let order = |name: &str, reader: &mut Self| {
            let fields = (0..operands.len()).map(|index| reader.value(operands.get(index), 32));
            let fields = fields.collect::<Read<Pieces>>()?;
            reader.effect(name.to_owned(), Reach::Harmless, &fields, []).map(|()| true)
        };
        let size = instruction.defs.first().map_or(Ok(0), |def| self.bits(def))?;
        let (name, positions, bank): (_, &[usize], _) = match (name, size) {
            ("amdgcn.s.barrier" | "S_BARRIER", 0) => return order("barrier", self),
            ("amdgcn.s.barrier.signal" | "S_BARRIER_SIGNAL_IMM", 0) => return order("barrier signal", self),
            ("amdgcn.s.barrier.wait" | "S_BARRIER_WAIT", 0) => return order("barrier", self),
            ("amdgcn.wave.barrier" | "WAVE_BARRIER", 0) => return order("wave barrier", self),
            ("amdgcn.s.waitcnt" | "S_WAITCNT", 0) => return order("wait", self),
            ("G_FENCE" | "ATOMIC_FENCE", 0) => return order("fence", self),
            ("amdgcn.groupstaticsize", 32) => {
                let bytes = self.terms.constant(self.frame.lds_bytes.into(), 32);
                return self.define(result(instruction)?, &[bytes]);
            }
            ("SI_PC_ADD_REL_OFFSET", 64) => return self.relative_address(instruction),
            ("amdgcn.ballot", 32 | 64) => {
                let bit = self.value(operands.first(), 1)?;
                let mut dwords: Pieces =
                    self.ballot(bit).cells.into_iter().map(|cell| self.term(cell)).collect();
                dwords.push(self.terms.constant(0, 32));
                return self.define(result(instruction)?, &dwords);
            }
            ("amdgcn.wqm.vote", 1) => {
                self.require_clean_masks(instruction)?;
                let bit = self.value(operands.first(), 1)?;
                let dwords: Pieces = self.ballot(bit).cells.into_iter().map(|cell| self.term(cell)).collect();
                let quads = self.fill_quads(&dwords);
                let mask = self.slice(&quads, 0, self.wave_size());
                let bit = self.extract_lane_bit(mask);
                return self.define(result(instruction)?, &[bit]);
            }
            ("S_WQM_B32" | "S_WQM_B64", 32 | 64) => {
                let mask = self.value(operands.first(), size as Width)?;
                let dwords = self.cut(&[mask], 0, size);
                let (quads, zero) = (self.fill_quads(&dwords), self.terms.constant(0, size as Width));
                let is_nonzero = self.apply("ne", &[mask, zero], 1)?;
                self.define(&Register::physical("scc"), &[is_nonzero])?;
                return self.define(result(instruction)?, &quads);
            }
            ("amdgcn.readfirstlane", _) => {
                let dwords = self.dwords(register(operands, 0)?)?;
                let first: Pieces = dwords.into_iter().map(|dword| self.first_lane(dword)).collect();
                return self.define(result(instruction)?, &first);
            }
            ("amdgcn.mbcnt.lo" | "V_MBCNT_LO_U32_B32_e64", 32) => return self.count_below(instruction, 0),
            ("amdgcn.mbcnt.hi" | "V_MBCNT_HI_U32_B32_e64", 32) => return self.count_below(instruction, 32),
            ("amdgcn.readlane" | "V_READLANE_B32", 32) => ("readlane", &[0, 1], Bank::Scalar),
            ("amdgcn.writelane" | "V_WRITELANE_B32", 32) => ("writelane", &[0, 1, 2], Bank::Vector),
            ("amdgcn.update.dpp" | "V_MOV_B32_dpp", 32) if operands.len() == 6 => {
                ("dpp", &[0, 1, 2, 3, 4, 5], Bank::Vector)
            }
            ("amdgcn.permlane16", 32) => ("permlane16", &[0, 1, 2, 3, 4, 5], Bank::Vector),
            ("amdgcn.permlanex16", 32) => ("permlanex16", &[0, 1, 2, 3, 4, 5], Bank::Vector),
            ("V_PERMLANE16_B32_e64", 32) if immediate(operands, 4)? == 0 => {
                ("permlane16", &[6, 1, 3, 5, 0, 2], Bank::Vector)
            }
            ("V_PERMLANEX16_B32_e64", 32) if immediate(operands, 4)? == 0 => {
                ("permlanex16", &[6, 1, 3, 5, 0, 2], Bank::Vector)
            }
            _ => return Ok(false),
        };
        let mut values = Pieces::new();
        for (index, &position) in positions.iter().enumerate() {
            let value = self.value(operands.get(position), 32)?;
            values.push(match (name, index) {
                ("readlane", 1) | ("writelane", 0 | 1) | ("permlane16" | "permlanex16", 2 | 3) => {
                    self.first_lane(value)
                }
                // A true flag is -1 in an intrinsic, and 1 or an op_sel bit in an instruction.
                ("dpp", 5) | ("permlane16" | "permlanex16", 4 | 5) => {
                    self.terms.constant((immediate(operands, position)? != 0).into(), 1)
                }
                _ => value,
            });
        }
        // They only move bits, and one half of the data may be undefined.
        let halves = [0, 16].map(|offset| {
            let is_data = |index| {
                matches!((name, index), (_, 0) | ("writelane", 2) | ("dpp" | "permlane16" | "permlanex16", 1))
            };
            let half = values
                .iter()
                .zip(0..)
                .map(|(&value, index)| if is_data(index) { self.slice(&[value], offset, 16) } else { value });
            let half: Pieces = half.collect();
            self.across(name, &half, 16, bank)
        });
        self.define(result(instruction)?, &halves)
    }

    /// Sets all four bits of each group of four in `dwords` that has a bit set.
    fn fill_quads(&mut self, dwords: &[TermId]) -> Pieces {
        let mut quads = Pieces::new();
        for offset in (0..32 * dwords.len() as u32).step_by(4) {
            let pair = [self.slice(dwords, offset, 4), self.terms.constant(0, 4)];
            let choice = [self.op(Primitive::Eq, &pair), pair[1], self.terms.constant(0xf, 4)];
            quads.push(self.op(Primitive::Select, &choice));
        }
        quads
    }

    /// Fails if `instruction`, an intrinsic, reads a boolean whose inactive lanes are not known to be 0.
    pub(super) fn require_clean_masks(&self, instruction: &Instruction) -> Read {
        match instruction.virtual_uses().any(|register| self.unclean_masks.contains(&register)) {
            true => {
                Err("the intrinsic may read the bits of inactive lanes, which are not known to be 0".into())
            }
            false => Ok(()),
        }
    }

    pub(super) fn first_lane(&mut self, value: TermId) -> TermId {
        let cell = self.assign(value, Bank::Scalar);
        self.term(cell)
    }

    fn relative_address(&mut self, instruction: &Instruction) -> Read<bool> {
        let texts = explicit(instruction).iter().map(|operand| match operand {
            Operand::Other(text) => Ok(text.clone()),
            Operand::Immediate(value) => Ok(value.to_string()),
            _ => Err("an operand is not a symbol".to_owned()),
        });
        let mut text = texts.collect::<Read<Vec<_>>>()?.join(", ");
        // LLVM folds constants into both halves of a symbol.
        let offset = text.rsplit_once(" + ").and_then(|(_, offset)| offset.parse::<u32>().ok()).unwrap_or(0);
        text = text.replace(&format!(" + {offset}"), "");
        let base = self.symbol(&text, 2);
        let (base, offset) = (self.slice(&base, 0, 64), self.terms.constant(offset.into(), 64));
        let (address, clobbered) = (self.op(Primitive::Add, &[base, offset]), self.undefined(1));
        self.define(&Register::physical("scc"), &[clobbered])?;
        self.define(result(instruction)?, &[address])
    }

    /// Adds to the second operand the bits of the first that belong to lower lanes, from lane `first`.
    fn count_below(&mut self, instruction: &Instruction, first: u32) -> Read<bool> {
        let operands = explicit(instruction);
        let (bits, addend) = (self.value(operands.first(), 32)?, self.value(operands.get(1), 32)?);
        let lane = self.term(Cell::LANE);
        let below = self.apply("low-mask", &[lane], 64)?;
        let below = self.slice(&[below], first, 32);
        let counted = self.op(Primitive::And, &[bits, below]);
        let count = self.op(Primitive::Ctpop, &[counted]);
        let sum = self.op(Primitive::Add, &[count, addend]);
        self.define(result(instruction)?, &[sum])
    }
}
