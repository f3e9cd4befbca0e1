//! Where a value can be held.

use super::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    /// The low bits of a scalar register. Only a uniform value can be here.
    Sgpr,
    /// The low bits of a vector register.
    Vgpr,
    /// A boolean, as one bit per lane. The bits of inactive lanes mean nothing.
    Mask,
    /// A uniform boolean, in the scalar condition code.
    Scc,
    /// Spread over the address operands of a memory instruction.
    Address(AddressMode),
}

/// A way for a memory instruction to take its address. Most end in an immediate offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AddressMode {
    Flat,
    Global,
    GlobalScalarBase,
    /// A buffer instruction with a 64-bit address in each lane.
    BufferGlobal,
    /// A buffer instruction whose descriptor starts at the address.
    BufferScalarBase,
    BufferScratch,
    Local,
    /// `ds_read2` and `ds_write2` of two adjacent dwords.
    LocalPair32,
    LocalPair64,
    Scratch,
    ScratchScalarBase,
    ScratchBoth,
    Scalar,
    ScalarLiteral,
    /// A base and an index, with no offset.
    ScalarRegister,
    ScalarIndexed,
}

impl AddressMode {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "flat" => Self::Flat,
            "global" => Self::Global,
            "global-scalar-base" => Self::GlobalScalarBase,
            "buffer-global" => Self::BufferGlobal,
            "buffer-scalar-base" => Self::BufferScalarBase,
            "buffer-scratch" => Self::BufferScratch,
            "local" => Self::Local,
            "local-pair32" => Self::LocalPair32,
            "local-pair64" => Self::LocalPair64,
            "scratch" => Self::Scratch,
            "scratch-scalar-base" => Self::ScratchScalarBase,
            "scratch-both" => Self::ScratchBoth,
            "scalar" => Self::Scalar,
            "scalar-literal" => Self::ScalarLiteral,
            "scalar-register" => Self::ScalarRegister,
            "scalar-indexed" => Self::ScalarIndexed,
            _ => return None,
        })
    }
}

impl Target {
    /// The LLVM register class for `words` dwords in `place`. The scalar classes are the smallest
    /// that every operand accepts, but lane masks keep VCC, which the short encodings need.
    pub fn register_class(&self, place: Place, words: u32) -> String {
        let bits = 32 * words;
        match place {
            Place::Vgpr if words == 1 => "vgpr_32".into(),
            Place::Vgpr if self.has("aligned-vgprs") => format!("vreg_{bits}_align2"),
            Place::Vgpr => format!("vreg_{bits}"),
            Place::Mask if self.wave_size() == 32 => "sreg_32_xm0_xexec".into(),
            Place::Mask => "sreg_64_xexec".into(),
            Place::Sgpr | Place::Scc | Place::Address(_) => format!("sgpr_{bits}"),
        }
    }

    /// The name of the part of `exec` or `vcc` that a wave uses.
    pub fn wave_register(&self, name: &str) -> String {
        if self.wave_size() == 32 { format!("{name}_lo") } else { name.to_owned() }
    }
}
