//! Reading and writing a vector at a run-time index.
//!
//! The value is always lifted as selects on the index. Steps offer the same value by indirect
//! addressing, inside a waterfall loop if the index is divergent, and extraction takes the cheapest.

use egg::Id;

use super::value::{Value, grain};
use super::{Lifted, Lifter, argument, form};
use crate::emit::Writer;
use crate::extract::Cost;
use crate::mir::{Instruction, Operand, Register, Type, VReg};
use crate::skeleton::{Bank, Output, Tuple, Want};
use crate::target::Place;

/// The sizes of vector, in dwords, that are worth a tuple of registers.
const INDIRECT_WORDS: std::ops::RangeInclusive<u32> = 4..=32;
/// llc's number for the subregister `sub0`. Its indirect pseudo-instructions take that as an immediate.
const SUB0: i64 = 3;

/// A vector's elements, padded to a power of two, and an index that cannot leave them.
struct Indexed {
    vector: Value,
    /// How many parts each element has.
    size: usize,
    index: Id,
}

impl<'a> Lifter<'a, '_> {
    /// An index out of range gives poison, so it may be masked. That keeps indirect addressing away
    /// from the registers of other values.
    fn indexed(&mut self, source: &Instruction, element_bits: u32, index: usize) -> Lifted<Indexed> {
        let (register, width) = (argument(source, 0)?, grain(element_bits)?);
        let bits = self.type_of(register)?.bits();
        let count = (bits / element_bits).next_power_of_two();
        let vector = self.value(register)?.slice(0, bits, self.graph)?.regroup(width, self.graph);
        let index = self.value(argument(source, index)?)?.class(32, self.graph);
        let mask = self.graph.constant((count - 1).into(), 32);
        let index = self.graph.apply(self.graph.book().words.and, 32, &[index, mask]);
        Ok(Indexed {
            vector: vector.widen(count * element_bits),
            size: (element_bits / u32::from(width)) as usize,
            index,
        })
    }

    pub(super) fn extract_element(&mut self, source: &Instruction, ty: Type) -> Lifted<Value> {
        let indexed = self.indexed(source, ty.bits(), 1)?;
        let (words, raw) =
            (&self.graph.book().words, self.value(argument(source, 1)?)?.class(32, self.graph));
        let mut level: Vec<Vec<_>> = indexed.vector.parts.chunks(indexed.size).map(<[_]>::to_vec).collect();
        for bit in 0..level.len().ilog2() {
            let (mask, zero) = (self.graph.constant(1 << bit, 32), self.graph.constant(0, 32));
            let masked = self.graph.apply(words.and, 32, &[raw, mask]);
            let set = self.graph.apply(words.ne, 1, &[masked, zero]);
            let pairs = level.chunks(2).map(|pair| {
                pair[1].iter().zip(&pair[0]).map(|(&odd, &even)| self.choose(set, odd, even)).collect()
            });
            level = pairs.collect();
        }
        let element = Value { width: indexed.vector.width, parts: level.concat().into() };
        self.offer_indirect(&indexed, None, &element);
        Ok(element)
    }

    pub(super) fn insert_element(&mut self, source: &Instruction, ty: Type) -> Lifted<Value> {
        let indexed = self.indexed(source, ty.lane_bits, 2)?;
        let element = self.value(argument(source, 1)?)?.slice(0, ty.lane_bits, self.graph)?;
        let (element, mut vector) =
            (element.regroup(indexed.vector.width, self.graph), indexed.vector.clone());
        vector.parts.truncate(ty.lanes as usize * indexed.size);
        for (lane, number) in vector.parts.chunks_mut(indexed.size).zip(0..) {
            let number = self.graph.constant(number, 32);
            let here = self.graph.apply(self.graph.book().words.eq, 1, &[indexed.index, number]);
            lane.iter_mut().zip(&element.parts).for_each(|(old, &new)| *old = self.choose(here, new, *old));
        }
        // Where a lane is undefined, the selects give the new element whatever the index.
        let defined =
            indexed.vector.parts[..vector.parts.len()].iter().chain(&element.parts).all(Option::is_some);
        if defined {
            self.offer_indirect(&indexed, Some(&element), &vector);
        }
        Ok(vector)
    }

    /// Adds the steps that give `result`: the element that is read, or the vector with `written` in it.
    fn offer_indirect(&mut self, indexed: &Indexed, written: Option<&Value>, result: &Value) {
        let vector = indexed.vector.tuple(self.graph);
        let stride = indexed.size as u32 * u32::from(indexed.vector.width) / 32;
        if stride == 0 || !INDIRECT_WORDS.contains(&vector.words) {
            return;
        }
        let shift = self.graph.constant(stride.into(), 32);
        let offset = self.graph.apply(self.graph.book().words.mul, 32, &[indexed.index, shift]);
        let element = written.map(|element| element.tuple(self.graph));
        let holds = Tuple {
            words: if written.is_some() { vector.words } else { stride },
            ..result.tuple(self.graph)
        };

        let ways = [(Place::Sgpr, Place::Sgpr), (Place::Vgpr, Place::Vgpr), (Place::Sgpr, Place::Vgpr)];
        for (place, result_place) in ways.into_iter().filter(|way| written.is_none() || way.0 == way.1) {
            let vector_bank =
                if written.is_some() && place == Place::Vgpr { Bank::Updated } else { Bank::In(place) };
            let index_bank =
                if result_place == Place::Sgpr { Bank::In(Place::Sgpr) } else { Bank::EachValue };
            let mut inputs = vec![
                Want::Register(vector.clone(), vector_bank),
                Want::Register(self.single(offset), index_bank),
            ];
            inputs.extend(element.clone().map(|element| Want::Register(element, Bank::In(place))));
            let costs = &self.target.costs;
            let each = match place {
                Place::Sgpr if result_place == place => costs.scalar_move,
                Place::Vgpr if self.target.has("movrel") => costs.vector_move,
                _ => costs.vector_move + costs.scalar_move,
            };
            let access = Access { place, words: vector.words, stride };
            let only = form(Cost::from(stride) * each + costs.scalar_move, inputs, move |out, ins, outs| {
                let result = match ins.iter().filter_map(Operand::as_virtual).collect::<Vec<_>>()[..] {
                    [vector, offset] => access.read(out, vector, offset),
                    [vector, offset, element] => access.write(out, vector, offset, element),
                    _ => unreachable!("these are the inputs above"),
                };
                // In a waterfall, the next trip overwrites a scalar result, so it is copied here.
                if place == result_place {
                    out.copy(outs[0], result)
                } else {
                    out.copy_to_active_lanes(outs[0], result)
                }
            });
            self.add_step(false, vec![Output { place: result_place, holds: holds.clone() }], vec![only]);
        }
    }
}

/// Indirect addressing of `stride` dwords in a tuple of `words`.
#[derive(Clone, Copy)]
struct Access {
    place: Place,
    words: u32,
    stride: u32,
}

impl Access {
    /// The offset of one dword of the element.
    fn advance(out: &mut Writer, offset: VReg, word: u32) -> VReg {
        if word == 0 {
            return offset;
        }
        let sum = out.fresh(Place::Sgpr, 1);
        out.op("S_ADD_I32").def(sum).arg(offset).arg(i64::from(word)).clobbers("scc");
        sum
    }

    fn uses_m0(self, out: &Writer) -> bool {
        self.place == Place::Sgpr || out.target.has("movrel")
    }

    fn read(self, out: &mut Writer, vector: VReg, offset: VReg) -> VReg {
        if self.uses_m0(out) {
            out.copy_to_physical("m0", offset);
        }
        let pieces: Vec<_> = (0..self.stride)
            .map(|word| {
                let result = out.fresh(self.place, 1);
                let first = Operand::Register(Register {
                    subreg: Some(format!("sub{word}")),
                    ..Register::virt(vector)
                });
                if self.place == Place::Sgpr {
                    out.op("S_MOVRELS_B32").def(result).arg(first).reads("m0").reads_all_of(vector);
                } else if self.uses_m0(out) {
                    out.op("V_MOVRELS_B32_e32")
                        .def(result)
                        .arg(first)
                        .reads("m0")
                        .reads("exec")
                        .reads_all_of(vector);
                } else {
                    let (offset, opcode) =
                        (Self::advance(out, offset, word), "V_INDIRECT_REG_READ_GPR_IDX_B32_V");
                    let line = out
                        .op(format!("{opcode}{}", self.words))
                        .def(result)
                        .args([vector, offset])
                        .arg(SUB0);
                    line.writes("m0").reads("m0").reads("exec");
                }
                (word, 1, result)
            })
            .collect();
        out.join(self.place, self.stride, &pieces)
    }

    fn write(self, out: &mut Writer, vector: VReg, offset: VReg, element: VReg) -> VReg {
        (0..self.stride).fold(vector, |vector, word| {
            let value = if self.stride == 1 { element } else { out.part(element, self.place, word, 1) };
            let (offset, result) = (Self::advance(out, offset, word), out.fresh(self.place, self.words));
            if self.uses_m0(out) {
                out.copy_to_physical("m0", offset);
                let unit = if self.place == Place::Sgpr { 'S' } else { 'V' };
                let opcode = format!("{unit}_INDIRECT_REG_WRITE_MOVREL_B32_V{}", self.words);
                let line = out.op(opcode).def(result).args([vector, value]).arg(SUB0).reads("m0");
                if self.place == Place::Vgpr {
                    line.reads("exec");
                }
            } else {
                let line = out.op(format!("V_INDIRECT_REG_WRITE_GPR_IDX_B32_V{}", self.words)).def(result);
                line.args([vector, value, offset]).arg(SUB0).writes("m0").reads("m0").reads("exec");
            }
            result
        })
    }
}
