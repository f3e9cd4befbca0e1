//! Vectors that are indexed at run time, by generic instructions or through M0.

use eggsel_verify::{Primitive, TermId, Width};

use super::registers::Pieces;
use super::{Read, Reader, explicit, immediate, register, result};
use crate::mir::{Instruction, Operand, Register};
use crate::validate::program::Leeway;

/// llc's number for the subregister `sub0`.
const SUB0: i64 = 3;

impl<'a> Reader<'a> {
    /// An index out of range gives poison. Here it wraps at the next power of two.
    pub(super) fn generic_index(&mut self, operands: &[Operand], inserts: bool) -> Read<Pieces> {
        let vector = register(operands, 0)?;
        let (ty, all) = (self.generic_type(vector)?, self.dwords(vector)?);
        let index = self.value(operands.get(1 + usize::from(inserts)), 32)?;
        let count = self.terms.constant(ty.lanes.into(), 32);
        let outside = self.apply("ule", &[count, index], 1)?;
        let lanes = (0..ty.lanes).map(|lane| self.cut(&all, lane * ty.lane_bits, ty.lane_bits)).collect();
        let pieces = if inserts {
            let element = self.dwords(register(operands, 1)?)?;
            let element = self.cut(&element, 0, ty.lane_bits);
            self.with_element(lanes, index, &element)
        } else {
            self.element(lanes, index)
        };
        // An index past the end makes all of the result poison, and not just some lane of the vector.
        Ok(pieces.into_iter().map(|piece| self.computed(piece, Some(outside), Leeway::None, false)).collect())
    }

    fn element(&mut self, mut level: Vec<Pieces>, index: TermId) -> Pieces {
        for bit in 0..level.len().next_power_of_two().ilog2() {
            let odd = self.slice(&[index], bit, 1);
            level = level.chunks(2).map(|pair| self.choose(odd, &pair[pair.len() - 1], &pair[0])).collect();
        }
        level.into_iter().flatten().collect()
    }

    fn with_element(&mut self, lanes: Vec<Pieces>, index: TermId, element: &[TermId]) -> Pieces {
        let width = lanes.len().next_power_of_two().ilog2().max(1) as Width;
        let index = self.slice(&[index], 0, width);
        let lanes = lanes.iter().zip(0..).flat_map(|(old, lane)| {
            let lane = self.terms.constant(lane, width);
            let here = self.op(Primitive::Eq, &[index, lane]);
            self.choose(here, element, old)
        });
        lanes.collect()
    }

    pub(super) fn indirect(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let (operands, m0) = (explicit(instruction), &Operand::Register(Register::physical("m0")));
        let stem = instruction.opcode.trim_end_matches(|c: char| c.is_ascii_digit());
        let (index, written) = match (stem, &*instruction.opcode) {
            (_, "S_MOVRELS_B32" | "S_MOVRELS_B64" | "V_MOVRELS_B32_e32") => (Some(m0), None),
            ("V_INDIRECT_REG_READ_GPR_IDX_B32_V", _) if immediate(operands, 2)? == SUB0 => {
                (operands.get(1), None)
            }
            ("V_INDIRECT_REG_WRITE_GPR_IDX_B32_V", _) if immediate(operands, 3)? == SUB0 => {
                (operands.get(2), operands.get(1))
            }
            ("S_INDIRECT_REG_WRITE_MOVREL_B32_V" | "V_INDIRECT_REG_WRITE_MOVREL_B32_V", _)
                if immediate(operands, 2)? == SUB0 =>
            {
                (Some(m0), operands.get(1))
            }
            _ => return Ok(false),
        };
        let (first, to) = (register(operands, 0)?, result(instruction)?);
        let all = self.dwords(&Register { subreg: None, ..first.clone() })?;
        let start = first
            .subreg
            .as_deref()
            .map_or(Ok(0), |index| super::registers::dword_range(index).map(|range| range.start))?;
        let size = if written.is_some() { 1 } else { self.bits(to)?.div_ceil(32) as usize };
        let lanes: Vec<_> = all.get(start..).unwrap_or_default().windows(size).map(Pieces::from).collect();
        if lanes.is_empty() || all.iter().any(|&dword| self.terms[dword].width != 32) {
            return Ok(false);
        }
        let (index, count) = (self.value(index, 32)?, self.terms.constant(lanes.len() as u128, 32));
        let pieces = match written {
            Some(element) => {
                let element = self.value(Some(element), 32)?;
                self.with_element(lanes, index, &[element])
            }
            None => self.element(lanes, index),
        };
        // Past the end are the registers of other values.
        let inside = self.op(Primitive::Ult, &[index, count]);
        let others: Pieces = pieces.iter().map(|_| self.undefined(32)).collect();
        let pieces = self.choose(inside, &pieces, &others);
        if instruction.writes("m0") {
            self.define(&Register::physical("m0"), &[])?;
        }
        self.define(to, &pieces)
    }
}
