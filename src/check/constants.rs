//! Which immediates are inline constants, and which fit a literal, for each format of operand.

use super::Chip;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    BrainFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub number: Number,
    /// Of one value: 16, 32 or 64.
    pub bits: u32,
    /// The operand is two 16-bit values.
    pub packed: bool,
}

/// 0.5, 1, 2 and 4, which are inline with either sign, and 1/(2 pi), which is only positive.
const F16: [u64; 5] = [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118];
const BF16: [u64; 5] = [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22];
const F32: [u64; 5] = [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983];
const F64: [u64; 5] = [0x3fe0 << 48, 0x3ff0 << 48, 0x4000 << 48, 0x4010 << 48, 0x3fc4_5f30_6dc9_c882];

impl Format {
    pub const WORD: Self = Self { number: Number::Unsigned, bits: 32, packed: false };
    pub const HALF: Self = Self { number: Number::Float, bits: 16, packed: false };

    /// From a word of an opcode, such as `F32` or `U24`.
    pub fn named(word: &str) -> Option<Self> {
        let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
        let number = match letters {
            "I" => Number::Signed,
            "U" | "B" | "IU" => Number::Unsigned,
            "F" => Number::Float,
            "BF" if digits == "16" => Number::BrainFloat,
            _ => return None,
        };
        let bits = match digits {
            "16" => 16,
            "4" | "8" | "24" | "32" => 32,
            "64" => 64,
            _ => return None,
        };
        Some(Self { number, bits, packed: false })
    }

    pub fn is_integer(self) -> bool {
        matches!(self.number, Number::Signed | Number::Unsigned)
    }

    fn operand_bits(self) -> u32 {
        if self.packed { 32 } else { self.bits }
    }

    /// The bits of the operand. MIR may write them as a signed or as an unsigned number.
    fn pattern(self, value: i64) -> Option<u64> {
        let spare = 64 - self.operand_bits();
        let pattern = value.cast_unsigned() << spare >> spare;
        (pattern == value.cast_unsigned() || value << spare >> spare == value).then_some(pattern)
    }

    pub fn is_inline(self, value: i64, chip: Chip) -> bool {
        let small = |value| (-16..=64).contains(&value);
        let (floats, sign) = match (self.bits, self.number) {
            // The hardware would read the low half of the f32 pattern, and llc takes the number as written.
            (16, _) if self.is_integer() && !self.packed => return small(value),
            (16, Number::Float) => (F16, 1 << 15),
            (16, Number::BrainFloat) => (BF16, 1 << 15),
            (64, _) => (F64, 1 << 63),
            // A packed integer operand sees the f32 patterns too.
            _ => (F32, 1 << 31),
        };
        let [ref signed @ .., inverse_two_pi] = floats;
        let spare = 64 - self.operand_bits();
        self.pattern(value).is_some_and(|pattern| {
            small(value << spare >> spare)
                || signed.contains(&(pattern & !sign))
                || (pattern == inverse_two_pi && chip.has_inverse_two_pi())
        })
    }

    /// The 32 bits that encode `value`, if there are any.
    pub fn literal(self, value: i64) -> Option<u32> {
        match (self.bits, self.number) {
            (64, Number::Float) => (value as u32 == 0).then_some((value >> 32) as u32),
            (64, Number::Signed) => i32::try_from(value).ok().map(i32::cast_unsigned),
            (64, _) => u32::try_from(value).ok(),
            _ => self.pattern(value).map(|pattern| pattern as u32),
        }
    }
}
