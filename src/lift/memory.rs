//! Loads and stores. Each is a step whose forms are the address modes of its address space. A load
//! that could use either unit is two steps, and extraction takes the one that it needs.

use egg::Id;

use super::access::{Access, Size};
use super::value::Value;
use super::{Lifted, Lifter, argument, form, immediate, result};
use crate::graph::Facts;
use crate::mir::{Instruction, MemoryOperand, Operand, Register, VReg};
use crate::rules::Width;
use crate::skeleton::{Bank, Output, Tuple, Want};
use crate::target::{AddressMode, Place};

const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const LOCAL: u32 = 3;
const CONSTANT: u32 = 4;
pub(super) const PRIVATE: u32 = 5;
/// The bits that no address in scratch has: no processor gives a lane as much as 16 MiB.
pub(super) const BEYOND_SCRATCH: u64 = 0xff00_0000;

/// One instruction's part of a load: its first dword, its size, and what its register then holds.
type Load = (u32, Size, Tuple);

impl Tuple {
    fn loads(&self, sizes: &[u32]) -> Vec<Load> {
        self.split(sizes).into_iter().map(|(first, run)| (first, Size::of_words(run.words), run)).collect()
    }

    /// Splits it into runs of the given numbers of dwords, largest first, each with its first dword.
    fn split(&self, sizes: &[u32]) -> Vec<(u32, Tuple)> {
        let mut runs = Vec::new();
        let mut first = 0;
        while let Some(&words) = sizes.iter().find(|&&size| first + size <= self.words) {
            let inside = self.pieces.iter().filter(|piece| (first..first + words).contains(&piece.0));
            runs.push((
                first,
                Tuple { words, pieces: inside.map(|&(word, class)| (word - first, class)).collect() },
            ));
            first += words;
        }
        runs
    }
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn memory(&mut self, source: &'a Instruction) -> Lifted<bool> {
        let [access] = &source.memory[..] else { return Ok(false) };
        let Some(bits) = access.bits.filter(|bits| matches!(bits, 8 | 16) || bits % 32 == 0 && *bits > 0)
        else {
            return Ok(false);
        };
        match source.opcode.as_str() {
            "G_LOAD" | "G_ZEXTLOAD" | "G_SEXTLOAD" => self.load(source, access, bits),
            "G_STORE" => self.store(source, bits),
            name => match name.strip_prefix("G_AMDGPU_BUFFER_") {
                Some(kind) => self.buffer(source, kind, bits),
                None => Ok(false),
            },
        }
    }

    fn accesses(&self, source: &'a Instruction, modes: &[AddressMode]) -> Vec<Access<'a>> {
        modes.iter().map(|&mode| Access { mode, source, frame: self.frame, target: self.target }).collect()
    }

    /// The vector unit's ways to address memory through the pointer argument `index`.
    pub(super) fn vector_accesses(&self, source: &'a Instruction, index: usize) -> Lifted<Vec<Access<'a>>> {
        use AddressMode::*;
        let access = source.memory.first().ok_or("it has no memory operand")?;
        let has = |feature| self.target.has(feature);
        let modes: &[_] = match self.type_of(argument(source, index)?)?.address_space {
            Some(GLOBAL | CONSTANT) if has("global-memory") => &[Global, GlobalScalarBase],
            Some(GLOBAL | CONSTANT | FLAT) if has("flat-memory") => &[Flat],
            Some(GLOBAL | CONSTANT) => &[BufferGlobal, BufferScalarBase],
            Some(PRIVATE) if has("flat-scratch") => &[Scratch, ScratchScalarBase, ScratchBoth],
            Some(PRIVATE) => &[BufferScratch],
            // Below dword alignment the legalizer keeps an access whole only if the hardware allows it.
            Some(LOCAL) => match (access.bits, access.align) {
                (Some(64), 4) if !access.atomic => &[LocalPair32],
                (Some(128), 4 | 8) => &[LocalPair64],
                _ => &[Local],
            },
            _ => &[],
        };
        Ok(self.accesses(source, modes))
    }

    pub(super) fn scalar_accesses(&self, source: &'a Instruction) -> Vec<Access<'a>> {
        use AddressMode::*;
        let modes: &[_] = match (self.target.has("gfx9-alu"), self.target.has("smem-literal")) {
            (true, _) => &[Scalar, ScalarIndexed],
            (false, true) => &[Scalar, ScalarRegister, ScalarLiteral],
            (false, false) => &[Scalar, ScalarRegister],
        };
        self.accesses(source, modes)
    }

    /// How many dwords one instruction of the vector unit can move, most first.
    fn vector_sizes(&self) -> &'static [u32] {
        if self.target.has("gfx7-alu") { &[4, 3, 2, 1] } else { &[4, 2, 1] }
    }

    /// The entries of `vector_sizes` that are allowed at the alignment of `accesses`.
    fn list_access_sizes(&self, accesses: &[Access]) -> Vec<u32> {
        let flat = accesses.iter().find(|access| access.mode == AddressMode::Flat);
        let limit = flat.and_then(|access| self.target.max_flat_dwords(access.source.memory[0].align));
        self.vector_sizes().iter().copied().filter(|&size| limit.is_none_or(|limit| size <= limit)).collect()
    }

    pub(super) fn offset(&mut self, address: Id, words: u32) -> Id {
        let width = self.graph[address].width;
        let bytes = self.graph.constant((4 * words).into(), width);
        if words == 0 {
            address
        } else {
            self.graph.apply(self.graph.book().words.add, width, &[address, bytes])
        }
    }

    fn load(&mut self, source: &'a Instruction, memory: &MemoryOperand, bits: u32) -> Lifted<bool> {
        let (register, accesses) = (result(source)?, self.vector_accesses(source, 0)?);
        let result_bits = self.type_of(register)?.bits();
        if accesses.is_empty() || result_bits != bits && (bits > result_bits || result_bits > 32) {
            return Ok(false);
        }
        let address = self.class(source, 0)?;
        let ordered = memory.volatile || memory.atomic;
        let (whole, vector_loads) = if bits < 32 {
            self.short_load(source, register, bits, ordered)?
        } else {
            let whole = self.define_leaves(register)?.tuple(self.graph);
            let loads = whole.loads(&self.list_access_sizes(&accesses));
            (whole, loads)
        };

        let space = self.type_of(argument(source, 0)?)?.address_space;
        let unchanging =
            space == Some(CONSTANT) || space == Some(GLOBAL) && (memory.invariant || memory.no_clobber);
        let scalar = unchanging && !ordered && self.uniformity.is_uniform(register);
        let every_size = self.target.has("smem-all-sizes");
        let scalar_loads = match memory.align {
            _ if !scalar => Vec::new(),
            align if bits < 32 && every_size && 8 * align >= bits.into() => vector_loads.clone(),
            ..4 => Vec::new(),
            _ if self.target.has("smem-dwordx3") => whole.loads(&[16, 8, 4, 3, 2, 1]),
            _ => whole.loads(&[16, 8, 4, 2, 1]),
        };

        let costs = &self.target.costs;
        let vector_cost = costs.access + if scalar_loads.is_empty() { 0 } else { costs.slower_cache };
        for (first, size, holds) in vector_loads {
            let address = self.offset(address, first);
            let forms = accesses.iter().map(|&access| {
                // Where either extension would do, more readers can use zeros.
                let cost = vector_cost + if size.signed { costs.dword } else { 0 };
                form(cost, vec![Want::Address(address, access.mode)], move |out, ins, outs| {
                    access.write(out, &access.opcode(size, true), outs, &[], ins, 0);
                })
            });
            self.step(ordered, vec![Output { place: Place::Vgpr, holds }], forms.collect())?;
        }
        for (first, size, holds) in scalar_loads {
            self.note_scalar_load(source, address, first, &holds);
            let address = self.offset(address, first);
            let forms = self.scalar_accesses(source).into_iter().map(|access| {
                form(costs.access, vec![Want::Address(address, access.mode)], move |out, ins, outs| {
                    access.scalar_load(out, size, &source.memory[0], ins, outs);
                })
            });
            self.step(false, vec![Output { place: Place::Sgpr, holds }], forms.collect())?;
        }
        Ok(true)
    }

    /// Defines the result of a byte or short load. Returns the loaded bits, and the vector loads
    /// that give them with one extension or the other.
    fn short_load(
        &mut self,
        source: &Instruction,
        register: VReg,
        bits: u32,
        once: bool,
    ) -> Lifted<(Tuple, Vec<Load>)> {
        let words = &self.graph.book().words;
        let loaded = self.graph.leaf(bits as Width, self.uniformity.is_uniform(register), Facts::default());
        let [zero, sign] = [words.zext, words.sext].map(|extend| self.graph.apply(extend, 32, &[loaded]));
        let value = match source.opcode.as_str() {
            "G_ZEXTLOAD" => Value::scalar(zero, self.graph),
            "G_SEXTLOAD" => Value::scalar(sign, self.graph),
            _ => Value::scalar(loaded, self.graph).widen(32),
        };
        let value = value.slice(0, self.type_of(register)?.bits(), self.graph)?;
        self.define(register, value);
        let loads = [(false, zero), (true, sign)].into_iter();
        let loads = loads.filter(|&(signed, _)| !once || signed == (source.opcode == "G_SEXTLOAD"));
        let loads = loads.map(|(signed, class)| (0, Size { bits, signed }, self.single(class)));
        Ok((self.single(loaded), loads.collect()))
    }

    fn stored_bits(&mut self, source: &Instruction, bits: u32) -> Lifted<Tuple> {
        let data = self.value(argument(source, 0)?)?.slice(0, bits, self.graph)?;
        let is_zero = |part: &Option<Id>| part.is_some_and(|part| self.graph[part].constant == Some(0));
        // One instruction, or one dual-issue pair, can clear two registers.
        let wide = (self.target.has("gfx940-alu") || self.target.dual_issues())
            && bits.is_multiple_of(64)
            && data.parts.iter().all(is_zero);
        Ok(if wide { data.regroup(64, self.graph) } else { data }.tuple(self.graph))
    }

    fn store(&mut self, source: &'a Instruction, bits: u32) -> Lifted<bool> {
        let accesses = self.vector_accesses(source, 1)?;
        if accesses.is_empty() {
            return Ok(false);
        }
        let address = self.class(source, 1)?;
        for (first, data) in self.stored_bits(source, bits)?.split(&self.list_access_sizes(&accesses)) {
            let (address, size) =
                (self.offset(address, first), Size { bits: bits.min(32 * data.words), signed: false });
            let forms = accesses.iter().map(|&access| {
                let inputs = vec![
                    Want::Register(data.clone(), Bank::In(Place::Vgpr)),
                    Want::Address(address, access.mode),
                ];
                form(self.target.costs.access, inputs, move |out, ins, _| access.store(out, size, ins))
            });
            self.step(true, vec![], forms.collect())?;
        }
        Ok(true)
    }

    /// A raw buffer access.
    fn buffer(&mut self, source: &'a Instruction, kind: &str, bits: u32) -> Lifted<bool> {
        let (load, signed) = match kind {
            "LOAD" | "LOAD_UBYTE" | "LOAD_USHORT" => (true, false),
            "LOAD_SBYTE" | "LOAD_SSHORT" => (true, true),
            "STORE" | "STORE_BYTE" | "STORE_SHORT" => (false, false),
            _ => return Ok(false),
        };
        let [descriptor, _, lane_offset, wave_offset, offset, policy, indexed] =
            std::array::from_fn(|index| index + usize::from(!load));
        let data_bits = self.type_of(if load { result(source) } else { argument(source, 0) }?)?.bits();
        let exists = self.vector_sizes().contains(&bits.div_ceil(32));
        if immediate(source, indexed)? != 0 || !exists || data_bits != bits.max(32) {
            return Ok(false);
        }
        let mut inputs = Vec::new();
        if !load {
            inputs.push(Want::Register(self.stored_bits(source, bits)?, Bank::In(Place::Vgpr)));
        }
        inputs.push(self.want(source, lane_offset, Bank::In(Place::Vgpr))?);
        inputs.push(self.want(source, descriptor, Bank::EachValue)?);
        let (offset, auxiliary) = (immediate(source, offset)?, immediate(source, policy)?);
        // The auxiliary operand holds the cache policy and the bit that asks for swizzling.
        let vbuffer = self.target.has("vbuffer");
        let (family, policy_bits, swizzle_bit) =
            if vbuffer { ("_VBUFFER", 0b11111, 6) } else { ("", 0b10111, 3) };
        let fields = [offset, auxiliary & policy_bits, auxiliary >> swizzle_bit & 1];
        inputs.push(match self.want_small(source, wave_offset, Bank::EachValue)? {
            Want::Fixed(Operand::Immediate(0)) if vbuffer => {
                Want::Fixed(Operand::Register(Register::physical("sgpr_null")))
            }
            Want::Fixed(_) if vbuffer => self.want(source, wave_offset, Bank::EachValue)?,
            want => want,
        });
        let size = Size { bits, signed }.name(load);
        let name = if load {
            format!("BUFFER_LOAD_{size}{family}_OFFEN")
        } else {
            format!("BUFFER_STORE_{size}{family}_OFFEN_exact")
        };
        let access = form(self.target.costs.access, inputs, move |out, ins, outs| {
            out.op(&name).defs(outs).args(ins).args(fields).reads("exec").memory(&source.memory);
        });
        let outputs = if load { vec![self.output(result(source)?, Place::Vgpr)?] } else { vec![] };
        self.step(!load || source.memory[0].volatile, outputs, vec![access])
    }
}
