//! LLVM's MIR as syntax: what the text says, with no knowledge of what it means.
//!
//! What eggsel has no use for is kept, so printing a parsed module gives llc the same module back.
//! No text makes the parser panic, and it reports every line that it cannot read.

mod attributes;
mod body;
mod error;
mod header;
mod instruction;
mod memory;
mod module;
mod operand;
mod print;
mod query;
mod signature;
mod text;

use std::collections::BTreeMap;

pub use error::{ParseError, ParseErrors};
pub use header::Header;
pub use module::{Function, Module};
pub use signature::{AbiKind, AbiValue, Signature};

/// The opcode of a bundle's header. The instructions of the bundle follow it.
pub const BUNDLE: &str = "BUNDLE";
/// The opcode that stands for the brace at the end of a bundle.
pub const BUNDLE_END: &str = "BUNDLE_END";

/// Register and block numbers are below this, so a table indexed by them is never huge.
pub const NUMBER_LIMIT: u32 = 1 << 24;

/// A virtual register. Named registers are given numbers when they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(pub u32);

/// A low-level type: `s32`, `p1` or `<2 x s16>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// 1 unless the type is a vector.
    pub lanes: u32,
    /// The size of one lane in bits. For a pointer, that of its address space.
    pub lane_bits: u32,
    /// Set for pointers and vectors of pointers.
    pub address_space: Option<u32>,
}

impl Type {
    pub fn scalar(bits: u32) -> Self {
        Self { lanes: 1, lane_bits: bits, address_space: None }
    }

    pub fn pointer(address_space: u32) -> Self {
        let lane_bits = match address_space {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        };
        Self { lanes: 1, lane_bits, address_space: Some(address_space) }
    }

    pub fn to_element(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn bits(self) -> u32 {
        self.lanes * self.lane_bits
    }
}

/// What a function says about one virtual register, wherever it says it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VRegInfo {
    /// A register class or bank. `None` is MIR's `_`.
    pub class: Option<String>,
    pub ty: Option<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegName {
    Virtual(VReg),
    /// Without the `$`.
    Physical(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: RegName,
    pub subreg: Option<String>,
    /// The words before the register: `implicit`, `implicit-def`, `dead`, `killed`, `undef`, ...
    pub flags: Vec<String>,
    /// The N of `(tied-def N)`.
    pub tied_def: Option<u32>,
}

impl Register {
    fn named(name: RegName) -> Self {
        Self { name, subreg: None, flags: Vec::new(), tied_def: None }
    }

    pub fn virt(register: VReg) -> Self {
        Self::named(RegName::Virtual(register))
    }

    /// `name` is without the `$`.
    pub fn physical(name: &str) -> Self {
        Self::named(RegName::Physical(name.to_owned()))
    }

    pub fn as_virtual(&self) -> Option<VReg> {
        match self.name {
            RegName::Virtual(register) => Some(register),
            RegName::Physical(_) => None,
        }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// Whether this operand is written although it stands after the opcode.
    pub fn is_marked_def(&self) -> bool {
        self.has_flag("implicit-def") || self.has_flag("def")
    }

    pub fn is_implicit(&self) -> bool {
        self.has_flag("implicit") || self.has_flag("implicit-def")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate(i64),
    /// `i32 -1`, `i1 true`, `float 1.0` or `half 0xH3C00`: its bits, zero-extended from the width of
    /// its type, and the text as written. A constant of more than 128 bits is `Other`.
    Constant {
        bits: u128,
        text: String,
    },
    /// `%bb.N`, by number.
    Block(u32),
    /// `intrinsic(@llvm.amdgcn.rcp)`, as `amdgcn.rcp`.
    Intrinsic(String),
    /// `intpred(eq)` or `floatpred(olt)`, as written inside the parentheses.
    Predicate {
        float: bool,
        name: String,
    },
    /// Anything else, as written: `%stack.0`, `@global`, `%subreg.sub0`, a register mask, ...
    Other(String),
}

impl Operand {
    pub fn as_register(&self) -> Option<&Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// One parenthesized entry after `::`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryOperand {
    /// As written, with its parentheses. This is what gets printed.
    pub text: String,
    pub load: bool,
    pub store: bool,
    pub volatile: bool,
    /// It has an ordering, even `unordered`.
    pub atomic: bool,
    pub invariant: bool,
    /// The target flag `"amdgpu-noclobber"`.
    pub no_clobber: bool,
    /// `None` for `unknown-size`.
    pub bits: Option<u32>,
    /// In bytes, with MIR's default applied.
    pub align: u64,
    pub address_space: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    /// The registers before `=`.
    pub defs: Vec<Register>,
    /// The words before the opcode: `nsw`, `nnan`, `contract`, `nofpexcept`, ...
    pub flags: Vec<String>,
    pub opcode: String,
    /// Explicit and implicit operands.
    pub operands: Vec<Operand>,
    /// What follows the operands, as written: `debug-location !7`, `pcsections !3`, ...
    pub attachments: Vec<String>,
    pub memory: Vec<MemoryOperand>,
    /// The line in the text that was parsed, from 1. It is 0 for a new instruction.
    pub line: u32,
}

impl Instruction {
    /// Every register that is written, on either side of the `=`.
    pub fn written(&self) -> impl Iterator<Item = &Register> {
        let marked = self.operands.iter().filter_map(Operand::as_register).filter(|r| r.is_marked_def());
        self.defs.iter().chain(marked)
    }

    /// Every register that is read, implicitly or not.
    pub fn read(&self) -> impl Iterator<Item = &Register> {
        self.operands.iter().filter_map(Operand::as_register).filter(|r| !r.is_marked_def())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub number: u32,
    /// What stands between the number and the colon, such as `.entry (align 4)`.
    pub label: String,
    /// Block numbers, with the branch probability if one is written. Where the text lists no
    /// successors, the parser infers them from the branches and the fall-through, as llc does.
    pub successors: Vec<(u32, Option<String>)>,
    /// Physical registers as written, with their `$`.
    pub live_ins: Vec<String>,
    pub instructions: Vec<Instruction>,
}

/// The executable part of a function: everything that selection reads and replaces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// The printer writes a register's class and type where it is defined.
    pub registers: BTreeMap<VReg, VRegInfo>,
    /// The function's `liveins:` list: a physical register without its `$`, and the virtual one that
    /// copies it.
    pub live_ins: Vec<(String, Option<VReg>)>,
    /// In layout order. The first is the entry.
    pub blocks: Vec<Block>,
}

impl Body {
    /// A new virtual register.
    pub fn declare(&mut self, info: VRegInfo) -> VReg {
        let register = VReg(self.registers.last_key_value().map_or(0, |(last, _)| last.0 + 1));
        self.registers.insert(register, info);
        register
    }

    /// In layout order.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

/// The floating-point mode that a function runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub fp32_input_denormals: bool,
    pub fp32_output_denormals: bool,
    pub fp64_fp16_input_denormals: bool,
    pub fp64_fp16_output_denormals: bool,
}

/// An entry of `stack:` or `fixedStack:`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackObject {
    pub fixed: bool,
    pub id: u32,
    pub alignment: u64,
}

/// What selection needs to know about a function besides its body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub mode: Mode,
    /// The bits of the MODE register that are unknown at entry, whatever `mode` says.
    pub dynamic_fields: u32,
    /// The function has the attribute `strictfp`.
    pub is_strict: bool,
    pub is_pixel_shader: bool,
    /// The function has the attribute `"amdgpu-ps-wqm-outputs"`.
    pub has_wqm_outputs: bool,
    /// A kernel or a shader, as opposed to a function that can be called.
    pub is_entry: bool,
    pub stack: Vec<StackObject>,
    /// The entries of `argumentInfo` that are in registers, without the `$`.
    pub arguments: BTreeMap<String, String>,
    /// `numKernargPreloadSGPRs`.
    pub preloaded_dwords: u32,
    /// `ldsSize`.
    pub lds_bytes: u32,
    /// `scratchRSrcReg`, without the `$`.
    pub scratch_descriptor: String,
    /// `highBitsOf32BitAddress`.
    pub address_high_bits: u32,
    /// Not part of MIR: empty until it is read from the IR.
    pub signature: Signature,
}
