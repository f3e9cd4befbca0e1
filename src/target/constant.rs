//! Which constants an operand can hold without a register.

use super::Target;
use crate::rules::Width;

/// How an operand interprets an inline constant or a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    I16,
    F16,
    B32,
    I64,
    F64,
    PackedI16,
    PackedF16,
    PackedBF16,
    PackedF32,
}

/// 0.5, 1, 2 and 4, which also come negated, and then 1/(2*pi).
const HALVES: [u64; 5] = [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118];
const BRAIN_HALVES: [u64; 5] = [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22];
const SINGLES: [u64; 5] = [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983];
const DOUBLES: [u64; 5] = [0x3fe << 52, 0x3ff << 52, 0x400 << 52, 0x401 << 52, 0x3fc4_5f30_6dc9_c882];

fn sign_extend(bits: u64, width: Width) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl Format {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "i16" => Self::I16,
            "f16" => Self::F16,
            "i32" | "f32" => Self::B32,
            "i64" => Self::I64,
            "f64" => Self::F64,
            "pk-i16" => Self::PackedI16,
            "pk-f16" => Self::PackedF16,
            "pk-bf16" => Self::PackedBF16,
            "pk-f32" => Self::PackedF32,
            _ => return None,
        })
    }

    pub fn is_packed(self) -> bool {
        matches!(self, Self::PackedI16 | Self::PackedF16 | Self::PackedBF16 | Self::PackedF32)
    }

    /// How many bits a constant supplies. A packed f32 operand gets only its low half.
    fn width(self) -> Width {
        match self {
            Self::I16 | Self::F16 => 16,
            Self::I64 | Self::F64 => 64,
            Self::B32 | Self::PackedI16 | Self::PackedF16 | Self::PackedBF16 | Self::PackedF32 => 32,
        }
    }

    /// The MIR immediates whose low `width` bits are `bits`: zero-extended, then sign-extended.
    fn spellings(self, bits: u64, width: Width) -> impl Iterator<Item = i64> {
        let own = self.width();
        (width <= own).then(|| [sign_extend(bits, own), sign_extend(bits, width)]).into_iter().flatten()
    }

    pub fn is_inline(self, immediate: i64, target: &Target) -> bool {
        // A packed constant is one 32-bit value and not a splat. Its integer form sees f32 patterns.
        let (floats, sign): (&[u64], _) = match self {
            Self::I16 => return (-16..=64).contains(&immediate),
            Self::F16 | Self::PackedF16 => (&HALVES, 1 << 15),
            Self::B32 | Self::PackedI16 | Self::PackedF32 => (&SINGLES, 1 << 31),
            Self::PackedBF16 => (&BRAIN_HALVES, 1 << 15),
            Self::I64 | Self::F64 => (&DOUBLES, 1 << 63),
        };
        let bits = immediate as u64 & u64::MAX >> (64 - self.width());
        (-16..=64).contains(&immediate)
            || floats[..4].contains(&(bits & !sign))
            || bits == floats[4] && target.has("inv2pi")
    }

    /// An inline constant whose low `width` bits are `bits`.
    pub fn inline(self, bits: u64, width: Width, target: &Target) -> Option<i64> {
        self.spellings(bits, width).find(|&immediate| self.is_inline(immediate, target))
    }

    /// A 32-bit literal whose low `width` bits, as the operand extends it, are `bits`.
    pub fn literal(self, bits: u64, width: Width) -> Option<i64> {
        self.spellings(bits, width).find(|&immediate| match self {
            // Some 64-bit integer operands extend with the sign and some with zeros.
            Self::I64 => (0..1 << 31).contains(&immediate),
            Self::F64 => immediate as u32 == 0,
            _ => true,
        })
    }

    /// Any immediate for these bits, for the pseudo-instructions that llc expands.
    pub(super) fn unrestricted(self, bits: u64, width: Width) -> Option<i64> {
        self.spellings(bits, width).next()
    }
}
