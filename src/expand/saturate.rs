//! `llvm.fptosi.sat` and `llvm.fptoui.sat` to at most 64 bits, which the legalizer does not know.
//!
//! The hardware's 32-bit conversions saturate and give 0 for a NaN, and `G_FPTOSI` and `G_FPTOUI` are lifted
//! as those. So a narrower result needs only a clamp. A wider one is selected by comparing with its limits.

use super::Expander;
use crate::mir::{Operand, VReg};

pub(super) fn mentions_one(line: &str) -> bool {
    line.contains("@llvm.fptosi.sat") || line.contains("@llvm.fptoui.sat")
}

impl Expander<'_> {
    pub(super) fn expand_saturating_conversion(&mut self, float: VReg, bits: u32) -> Option<VReg> {
        let is_signed = self.source.opcode == "G_FPTOSI_SAT";
        let opcode = if is_signed { "G_FPTOSI" } else { "G_FPTOUI" };
        if bits > 64 || self.get_width(float) > 64 {
            return None;
        }
        let minimum = if is_signed { -(1_i128 << (bits - 1)) } else { 0 };
        let maximum = minimum + (1 << bits) - 1;
        if bits <= 32 {
            let mut value = self.op(opcode, 32, &[float]);
            let clamps: &[_] =
                if is_signed { &[("G_SMAX", minimum), ("G_SMIN", maximum)] } else { &[("G_UMIN", maximum)] };
            for &(clamp, limit) in clamps.iter().filter(|_| bits < 32) {
                let limit = self.constant(32, limit as i64);
                value = self.op(clamp, 32, &[value, limit]);
            }
            return Some(self.build_resize(value, bits, false));
        }
        let float = if self.get_width(float) == 16 { self.op("G_FPEXT", 32, &[float]) } else { float };
        let mut value = self.op(opcode, 64, &[float]);
        // Each threshold is zero or a power of two, and so is exact.
        for (predicate, threshold, limit) in
            [("olt", minimum, minimum), ("oge", maximum + 1, maximum), ("uno", 0, 0)]
        {
            let threshold = self.build_float_constant(self.get_width(float), threshold as f64);
            let is_outside = self.build_compare("G_FCMP", predicate, float, threshold);
            let limit = self.constant(64, limit as i64);
            value = self.op("G_SELECT", 64, &[is_outside, limit, value]);
        }
        Some(self.build_resize(value, bits, false))
    }

    /// `bits` is 32 or 64.
    fn build_float_constant(&mut self, bits: u32, value: f64) -> VReg {
        let (name, pattern) = match bits {
            32 => ("float", (value as f32).to_bits().into()),
            _ => ("double", value.to_bits().into()),
        };
        let (result, text) = (self.fresh(bits), format!("{name} 0x{:016X}", value.to_bits()));
        self.write("G_FCONSTANT", &[result], [Operand::Constant { bits: pattern, text }]);
        result
    }
}
