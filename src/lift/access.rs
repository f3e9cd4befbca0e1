//! How a memory instruction is written in each address mode: its name, and the order of its operands.

use crate::emit::Writer;
use crate::mir::{Frame, Instruction, MemoryOperand, Operand, Register, VReg};
use crate::target::{AddressMode, Place, Target};

/// The last dword of a descriptor through which a buffer instruction reaches global memory.
const DATA_FORMAT: i64 = 0xf000;
/// Under amdhsa, that descriptor also asks for address translation.
const TRANSLATED: i64 = 1 << 24;

/// What one load or store moves.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub bits: u32,
    pub signed: bool,
}

impl Size {
    pub fn of_words(words: u32) -> Self {
        Self { bits: 32 * words, signed: false }
    }

    /// As the names of flat, global, scratch and buffer instructions have it.
    pub fn name(self, load: bool) -> String {
        let sign = match (load, self.signed) {
            (false, _) => "",
            (true, true) => "S",
            (true, false) => "U",
        };
        match self.bits {
            8 => format!("{sign}BYTE"),
            16 => format!("{sign}SHORT"),
            32 => "DWORD".into(),
            bits => format!("DWORDX{}", bits / 32),
        }
    }
}

/// One generic memory instruction in one address mode.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub mode: AddressMode,
    pub source: &'a Instruction,
    pub frame: &'a Frame,
    pub target: &'a Target,
}

impl Access<'_> {
    /// The family of the mode's instructions, and the suffix that picks the mode.
    pub fn affixes(self) -> (&'static str, &'static str) {
        use AddressMode::*;
        match self.mode {
            Flat => ("FLAT", ""),
            Global => ("GLOBAL", ""),
            GlobalScalarBase => ("GLOBAL", "_SADDR"),
            BufferGlobal => ("BUFFER", "_ADDR64"),
            BufferScalarBase => ("BUFFER", "_OFFSET"),
            BufferScratch => ("BUFFER", "_OFFEN"),
            Scratch => ("SCRATCH", ""),
            ScratchScalarBase => ("SCRATCH", "_SADDR"),
            ScratchBoth => ("SCRATCH", "_SVS"),
            Local | LocalPair32 | LocalPair64 if self.target.has("ds-no-m0") => ("DS", "_gfx9"),
            Local | LocalPair32 | LocalPair64 => ("DS", ""),
            Scalar => ("S", "_IMM"),
            ScalarLiteral => ("S", "_IMM_ci"),
            ScalarRegister => ("S", "_SGPR"),
            ScalarIndexed => ("S", "_SGPR_IMM"),
        }
    }

    fn is_pair(self) -> bool {
        matches!(self.mode, AddressMode::LocalPair32 | AddressMode::LocalPair64)
    }

    pub fn opcode(self, size: Size, load: bool) -> String {
        let (family, suffix) = self.affixes();
        let (verb, local_verb) = if load { ("LOAD", "READ") } else { ("STORE", "WRITE") };
        let sign = if size.signed { 'I' } else { 'U' };
        match (family, size.bits) {
            ("DS", bits) if self.is_pair() => format!("DS_{local_verb}2_B{}{suffix}", bits / 2),
            ("DS", bits @ (8 | 16)) if load => format!("DS_READ_{sign}{bits}{suffix}"),
            ("DS", bits) => format!("DS_{local_verb}_B{bits}{suffix}"),
            ("S", bits @ (8 | 16)) => format!("S_LOAD_{sign}{bits}{suffix}"),
            _ => format!("{family}_{verb}_{}{suffix}", size.name(load)),
        }
    }

    pub fn scalar_load(
        self,
        out: &mut Writer,
        size: Size,
        memory: &MemoryOperand,
        address: &[Operand],
        results: &[VReg],
    ) {
        // A load that XNACK replays must not have overwritten its own address.
        let replayed = self.target.has("xnack") && size.bits > 32 && memory.align < (size.bits / 8).into();
        let name = self.opcode(size, true) + if replayed { "_ec" } else { "" };
        out.op(name)
            .defs(results)
            .early_clobber(replayed)
            .args(address)
            .arg(0)
            .memory(std::slice::from_ref(memory));
    }

    /// `inputs` is the data and then the address.
    pub fn store(self, out: &mut Writer, size: Size, inputs: &[Operand]) {
        let (data, address) = inputs.split_at(1);
        let data = match data[0].as_virtual().filter(|_| self.is_pair()) {
            Some(whole) => {
                let words = size.bits / 64;
                [0, words].map(|first| out.part(whole, Place::Vgpr, first, words).into()).into()
            }
            None => data.to_vec(),
        };
        self.write(out, &self.opcode(size, false), &[], &data, address, 0);
    }

    /// Writes an instruction of the vector unit. In LDS, `policy` is the GDS bit.
    pub fn write(
        self,
        out: &mut Writer,
        opcode: &str,
        results: &[VReg],
        data: &[Operand],
        address: &[Operand],
        policy: i64,
    ) {
        let family = self.affixes().0;
        let operands = self.operands(out, data, address);
        let bounded_by_m0 = family == "DS" && !self.target.has("ds-no-m0");
        if bounded_by_m0 {
            out.op("S_MOV_B32").def_physical("m0").arg(-1);
        }
        let swizzle = (family == "BUFFER").then_some(0);
        let line = out.op(opcode).defs(results).args(operands).arg(policy).args(swizzle);
        let line = if bounded_by_m0 { line.reads("m0") } else { line };
        let line = line.reads("exec").memory(&self.source.memory).like(self.source);
        if matches!(family, "FLAT" | "SCRATCH") {
            line.reads("flat_scr");
        }
    }

    fn operands(self, out: &mut Writer, data: &[Operand], address: &[Operand]) -> Vec<Operand> {
        use AddressMode::*;
        let (first, rest) = address.split_at(1);
        let no_wave_offset = Operand::from(0);
        match (self.mode, rest) {
            (GlobalScalarBase, _) if !data.is_empty() => [&rest[..1], data, first, &rest[1..]].concat(),
            (Scratch | ScratchScalarBase | ScratchBoth, _) => [data, address].concat(),
            (LocalPair32 | LocalPair64, [Operand::Immediate(element)]) => {
                [first, data, rest, &[(element + 1).into()]].concat()
            }
            (BufferGlobal, _) => [data, first, &[self.descriptor(out, None), no_wave_offset], rest].concat(),
            (BufferScalarBase, _) => {
                [data, &[self.descriptor(out, first[0].as_virtual()), no_wave_offset], rest].concat()
            }
            (BufferScratch, _) => {
                let descriptor = Operand::Register(Register::physical(&self.frame.scratch_descriptor));
                [data, first, &[descriptor, no_wave_offset], rest].concat()
            }
            _ => [first, data, rest].concat(),
        }
    }

    /// A descriptor of all memory from `base` on. Without a base, it is for 64-bit lane addresses, which
    /// the hardware checks against no size.
    fn descriptor(self, out: &mut Writer, base: Option<VReg>) -> Operand {
        let mut constant = |words: u32, value: i64| {
            let register = out.fresh(Place::Sgpr, words);
            out.op(format!("S_MOV_B{}", 32 * words)).def(register).arg(value);
            register
        };
        let size = constant(1, if base.is_some() { -1 } else { 0 });
        let format =
            constant(1, if self.target.has("amdhsa") { DATA_FORMAT | TRANSLATED } else { DATA_FORMAT });
        let base = base.unwrap_or_else(|| constant(2, 0));
        out.join(Place::Sgpr, 4, &[(0, 2, base), (2, 1, size), (3, 1, format)]).into()
    }
}
