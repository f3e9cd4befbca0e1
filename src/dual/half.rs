//! What VOPD asks of its two halves, on gfx11 and gfx12. A mistake here can only lose a pair, because llc
//! checks the encoding and `errata::patch_assembly` the parity rule.

use super::registers::{name, single};
use crate::mir::{Instruction, Operand};
use crate::target::{Format, Target};

/// The instructions that can be either half, and those that can only be the second.
const EITHER: [&str; 12] = [
    "V_FMAC_F32_e32",
    "V_FMAAK_F32",
    "V_FMAMK_F32",
    "V_MUL_F32_e32",
    "V_ADD_F32_e32",
    "V_SUB_F32_e32",
    "V_SUBREV_F32_e32",
    "V_MUL_LEGACY_F32_e32",
    "V_MOV_B32_e32",
    "V_CNDMASK_B32_e32",
    "V_MAX_F32_e32",
    "V_MIN_F32_e32",
];
const SECOND: [&str; 3] = ["V_ADD_U32_e32", "V_LSHLREV_B32_e32", "V_AND_B32_e32"];

/// The number of register banks, for each of the three sources and for the result.
pub type BankCounts = [u8; 4];

/// What the encoding requires, and llc 22 checks.
pub const ENCODING_BANKS: BankCounts = [4, 4, 2, 2];
/// What is safe under `vopd-parity-bug`.
pub const PARITY_BANKS: BankCounts = [2; 4];

/// The opcode that computes the same result with the first two operands exchanged.
pub fn get_commuted_opcode(opcode: &str) -> Option<&str> {
    match opcode {
        "V_SUB_F32_e32" => Some("V_SUBREV_F32_e32"),
        "V_SUBREV_F32_e32" => Some("V_SUB_F32_e32"),
        "V_FMAMK_F32" | "V_MOV_B32_e32" | "V_CNDMASK_B32_e32" | "V_LSHLREV_B32_e32" => None,
        _ => (EITHER.contains(&opcode) || SECOND.contains(&opcode)).then_some(opcode),
    }
}

/// An instruction that can be half of a pair. `V` names a VGPR.
#[derive(Clone, Copy)]
pub struct Half<'a, V> {
    pub result: V,
    pub sources: [Option<V>; 3],
    commutes: bool,
    is_second: bool,
    is_move: bool,
    reads_vcc: bool,
    sgpr: Option<&'a str>,
    literal: Option<i64>,
}

impl<'a> Half<'a, u8> {
    pub fn of(instruction: &'a Instruction, target: &Target) -> Option<Self> {
        let opcode = &*instruction.opcode;
        let is_second = SECOND.contains(&opcode);
        let result = instruction.defs.first().filter(|_| is_second || EITHER.contains(&opcode));
        let mut half = Self {
            result: single(result?)?,
            sources: [None; 3],
            commutes: get_commuted_opcode(opcode).is_some(),
            is_second,
            is_move: opcode == "V_MOV_B32_e32",
            reads_vcc: opcode.starts_with("V_CNDMASK"),
            sgpr: None,
            literal: None,
        };
        for (index, operand) in instruction.operands.iter().enumerate().take(3) {
            match operand {
                Operand::Register(register) if register.is_implicit() => {}
                Operand::Register(register) => match single(register) {
                    Some(vgpr) => half.sources[index] = Some(vgpr),
                    None => half.sgpr = Some(name(register)),
                },
                &Operand::Immediate(value) => {
                    let is_inline =
                        index == 0 && Format::B32.inline((value as u32).into(), 32, target).is_some();
                    half.literal = half.literal.or((!is_inline).then_some(value));
                }
                _ => return None,
            }
        }
        Some(half)
    }
}

impl<'a, V: Copy> Half<'a, V> {
    pub fn with<W>(self, result: W, sources: [Option<W>; 3]) -> Half<'a, W> {
        let Self { commutes, is_second, is_move, reads_vcc, sgpr, literal, .. } = self;
        Half { result, sources, commutes, is_second, is_move, reads_vcc, sgpr, literal }
    }

    /// The same with its first two operands exchanged, if it can be.
    pub fn commuted(self) -> Option<Self> {
        let [first, second, third] = self.sources;
        (self.commutes && first.is_some()).then_some(Self { sources: [second, first, third], ..self })
    }

    /// Whether the two are a pair, given the right VGPRs.
    pub fn suits(&self, other: &Self) -> bool {
        fn distinct<T: PartialEq>(a: Option<T>, b: Option<T>) -> u8 {
            u8::from(a.is_some()) + u8::from(b.is_some() && a != b)
        }
        let literals = distinct(self.literal, other.literal);
        let scalars = distinct(self.sgpr, other.sgpr) + u8::from(self.reads_vcc) + u8::from(other.reads_vcc);
        !(self.is_second && other.is_second) && literals <= 1 && literals + scalars <= 2
    }

    /// The operands that need different banks, and have the same.
    pub fn clashes<F: Fn(V) -> u8>(
        &self,
        other: &Self,
        bank_counts: BankCounts,
        register: F,
    ) -> impl Iterator<Item = [V; 2]> + use<V, F> {
        // The assembly patch turns the second of two moves into an add of zero, which reads src1.
        let bank_counts = if self.is_move && other.is_move { ENCODING_BANKS } else { bank_counts };
        let operands = |half: &Self| half.sources.into_iter().chain([Some(half.result)]);
        let facing = operands(self).zip(operands(other)).zip(bank_counts);
        facing.filter_map(move |((a, b), banks)| {
            Some([a?, b?]).filter(|&[a, b]| register(a) % banks == register(b) % banks)
        })
    }
}
