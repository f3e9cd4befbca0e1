//! What the name of an opcode says: its unit, its encoding and the types of its sources.
//!
//! A name is `UNIT_OPERATION_TYPES_variant`, where the last type is that of the sources.

use super::constants::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// COPY, PHI and their kin.
    Transfer,
    ScalarAlu,
    /// The other instructions that can only read scalar registers.
    Scalar,
    /// VOP1, VOP2 and VOPC.
    Short,
    /// VOP2 with a literal at this place among its operands.
    WithConstant(usize),
    Vop3,
    Vop3p,
    Sdwa,
    Dpp,
    /// Vector memory, a pseudo-instruction that llc expands, or a generic instruction.
    Other,
}

const TRANSFERS: &[&str] =
    &["COPY", "PHI", "REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"];
const CONTROL_FLOW: &[&str] = &["SI_IF", "SI_ELSE", "SI_IF_BREAK", "SI_LOOP", "SI_END_CF"];

/// Sources whose type is not the last in the name: how the name starts, the place among the operands
/// with modifiers counted, and the type.
const OTHER_SOURCES: &[(&[&str], usize, &str)] = &[
    (&["V_LSHLREV_B64", "V_LSHRREV_B64", "V_ASHRREV_I64", "S_BFM_B64", "S_BITSET"], 0, "B32"),
    (&["V_LSHL_B64", "V_LSHR_B64", "V_ASHR_I64", "V_LSHL_ADD_U64"], 1, "B32"),
    (&["S_LSHL_", "S_LSHR_", "S_ASHR_", "S_BFE_", "S_BFM_", "S_BITCMP"], 1, "B32"),
    (&["V_MAD_U64_U32"], 2, "U64"),
    (&["V_MAD_I64_I32"], 2, "I64"),
    (&["V_CMP_CLASS_F16_e64", "V_CMP_CLASS_F64"], 2, "B32"),
    (&["V_CMP_CLASS_F16_fake16", "V_CMP_CLASS_F16_t16", "V_LDEXP_F64", "V_TRIG_PREOP"], 3, "B32"),
    (&["V_MAD_U32_U16", "V_MAD_I32_I16", "V_DOT2_F32", "V_DOT2_I32", "V_DOT2_U32"], 5, "B32"),
];

/// These take their 16-bit values from 32-bit sources.
const WHOLE_WORD_SOURCES: &[&str] = &["V_SAD_", "V_SAT_PK_", "S_PACK_", "S_SEXT_"];

#[derive(Clone, Copy)]
pub struct Opcode<'a> {
    pub name: &'a str,
    pub encoding: Encoding,
    source_type: Option<&'a str>,
}

impl<'a> Opcode<'a> {
    pub fn new(name: &'a str) -> Self {
        let source_type = name.rsplit('_').find(|word| Format::named(word).is_some());
        let mut opcode = Self { name, encoding: Encoding::Other, source_type };
        opcode.encoding = opcode.find_encoding();
        opcode
    }

    fn find_encoding(self) -> Encoding {
        let name = self.name;
        let is_alu = self.source_type.is_some() && !self.has_any(&["LOAD", "ATOMIC", "REG", "PSEUDO"]);
        match name {
            _ if TRANSFERS.contains(&name) => Encoding::Transfer,
            _ if name.starts_with("S_") && is_alu => Encoding::ScalarAlu,
            _ if name.starts_with("S_") || CONTROL_FLOW.contains(&name) => Encoding::Scalar,
            _ if !name.starts_with("V_") || self.has_any(&["PSEUDO", "INDIRECT", "SET_INACTIVE"]) => {
                Encoding::Other
            }
            _ if name.ends_with("_sdwa") => Encoding::Sdwa,
            _ if name.contains("_dpp") => Encoding::Dpp,
            _ if name.ends_with("_e32") || name.starts_with("V_READFIRSTLANE") => Encoding::Short,
            _ if self.starts_with_any(&["V_FMAMK", "V_MADMK"]) => Encoding::WithConstant(1),
            _ if self.starts_with_any(&["V_FMAAK", "V_MADAK"]) => Encoding::WithConstant(2),
            _ if !name.ends_with("_e64") && self.has_any(&["V_PK_", "V_DOT", "_MIX"]) => Encoding::Vop3p,
            _ => Encoding::Vop3,
        }
    }

    pub fn starts_with_any(self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.name.starts_with(start))
    }

    pub fn has_any(self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.name.contains(part))
    }

    pub fn is_vector_alu(self) -> bool {
        !matches!(
            self.encoding,
            Encoding::Transfer | Encoding::ScalarAlu | Encoding::Scalar | Encoding::Other
        )
    }

    pub fn is_compare(self) -> bool {
        self.name.starts_with("V_CMP")
    }

    pub fn is_wide_shift(self) -> bool {
        self.starts_with_any(&["V_LSHLREV_B64", "V_LSHRREV_B64", "V_ASHRREV_I64"])
    }

    /// The format of most of its sources.
    pub fn format(self) -> Format {
        let named =
            self.source_type.filter(|_| !self.starts_with_any(WHOLE_WORD_SOURCES)).and_then(Format::named);
        let format = named.unwrap_or(Format::WORD);
        Format { packed: format.bits == 16 && self.starts_with_any(&["V_PK_", "V_DOT2"]), ..format }
    }

    pub fn format_at(self, place: usize) -> Format {
        // The sources of a mixed-precision instruction are f16 to the assembler, whatever the result is.
        if self.name.contains("_MIX") {
            return Format::HALF;
        }
        // Only the accumulator of a matrix instruction can be a constant, and it has the result's type.
        if self.starts_with_any(&["V_WMMA_", "V_MFMA_"]) {
            return self.name.split('_').find_map(Format::named).unwrap_or(Format::WORD);
        }
        let other = OTHER_SOURCES.iter().find(|(starts, at, _)| *at == place && self.starts_with_any(starts));
        other.and_then(|(.., ty)| Format::named(ty)).unwrap_or_else(|| self.format())
    }

    /// Whether the immediate at `place` is a field of the encoding that is too large to pass for an
    /// inline constant. Modifiers, clamp, omod and the selects are all small.
    pub fn is_large_field(self, place: usize, operands: usize) -> bool {
        match self.encoding {
            Encoding::Dpp => place + 4 >= operands,
            _ if self.name.starts_with("V_BITOP3_B32") => place == 3,
            _ => self.name.starts_with("V_BITOP3_B16") && place == 6,
        }
    }
}
