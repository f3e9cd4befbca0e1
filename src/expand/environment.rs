//! Reads and writes of the floating-point environment, as accesses to the MODE register.

use super::Expander;
use crate::mir::{Operand, VReg};

const MODE_REGISTER: i64 = 1;
const ROUNDING_FIELD_BITS: i64 = 4;
/// The rounding and denormal modes, DX10_CLAMP, IEEE, the exception enables and FP16_OVFL.
const FLOAT_MODE_MASK: i64 = 0x87_f3ff;
const FLOAT_MODE_BITS: i64 = 24;

/// LLVM's rounding modes 0 to 3 apply to every type, and 8 to 19 set `float` apart. The tables close that gap.
const ROUNDING_MODE_GAP: i64 = 4;
/// For each rounding mode without the gap, a nibble with the value of the hardware field.
const MODE_TO_FIELD: u64 = 0xb73e_62d9_1c84_a50f;
/// The inverse permutation.
const FIELD_TO_MODE: u64 = 0x0c96_f385_eb24_da71;

impl Expander<'_> {
    pub(super) fn expand_get_rounding(&mut self) -> VReg {
        let field = self.build_mode_read(ROUNDING_FIELD_BITS);
        let mode = self.build_nibble_lookup(FIELD_TO_MODE, field);
        let gap = self.constant(32, ROUNDING_MODE_GAP);
        let is_standard = self.build_compare("G_ICMP", "ult", mode, gap);
        let extended = self.op("G_ADD", 32, &[mode, gap]);
        self.op("G_SELECT", 32, &[is_standard, mode, extended])
    }

    pub(super) fn expand_get_float_mode(&mut self) -> VReg {
        let operands = [self.build_mode_read(FLOAT_MODE_BITS), self.constant(32, FLOAT_MODE_MASK)];
        self.op("G_AND", 32, &operands)
    }

    /// `constant` is the value of `mode`, if that is known.
    pub(super) fn expand_set_rounding(&mut self, mode: VReg, constant: Option<u128>) {
        let field = if let Some(mode) = constant {
            let index = (mode as u32).min((mode as u32).wrapping_sub(ROUNDING_MODE_GAP as u32)).min(15);
            self.constant(32, (MODE_TO_FIELD >> (4 * index) & 15) as i64)
        } else {
            let gap = self.constant(32, ROUNDING_MODE_GAP);
            let extended = self.op("G_SUB", 32, &[mode, gap]);
            let index = self.op("G_UMIN", 32, &[mode, extended]);
            let (field, uniform) = (self.build_nibble_lookup(MODE_TO_FIELD, index), self.fresh(32));
            let intrinsic = Operand::Intrinsic("amdgcn.readfirstlane".into());
            self.write("G_INTRINSIC_CONVERGENT", &[uniform], [intrinsic, field.into()]);
            uniform
        };
        let intrinsic = Operand::Intrinsic("amdgcn.s.setreg".into());
        self.write(
            "G_INTRINSIC_W_SIDE_EFFECTS",
            &[],
            [intrinsic, encode_mode_field(ROUNDING_FIELD_BITS), field.into()],
        );
    }

    fn build_mode_read(&mut self, bits: i64) -> VReg {
        let (field, intrinsic) = (self.fresh(32), Operand::Intrinsic("amdgcn.s.getreg".into()));
        self.write("G_INTRINSIC_W_SIDE_EFFECTS", &[field], [intrinsic, encode_mode_field(bits)]);
        field
    }

    fn build_nibble_lookup(&mut self, table: u64, index: VReg) -> VReg {
        let operands = [self.constant(64, table as i64), self.build_shift("G_SHL", index, 2)];
        let shifted = self.op("G_LSHR", 64, &operands);
        let operands = [self.op("G_TRUNC", 32, &[shifted]), self.constant(32, 15)];
        self.op("G_AND", 32, &operands)
    }
}

/// Returns the `hwreg` operand for the low `bits` of MODE.
fn encode_mode_field(bits: i64) -> Operand {
    Operand::Immediate(MODE_REGISTER | (bits - 1) << 11)
}
