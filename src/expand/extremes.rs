//! `llvm.minimum` and `llvm.maximum`.
//!
//! The legalizer makes them a minimum that ignores NaNs and a select of one fixed NaN, even on gfx950,
//! which has an instruction for them. A fixed NaN is more than that instruction promises. Here a sum
//! makes the NaN, which leaves the rules free to choose any.

use super::Expander;
use crate::mir::{Type, VReg};

pub fn mentions_one(line: &str) -> bool {
    ["@llvm.minimum.", "@llvm.minimum(", "@llvm.maximum.", "@llvm.maximum("]
        .iter()
        .any(|name| line.contains(name))
}

impl Expander<'_> {
    /// `of_numbers` is the opcode that gives the result if neither operand is a NaN.
    pub(super) fn float_extreme(&mut self, of_numbers: &str, a: VReg, b: VReg, ty: Type) -> Option<VReg> {
        if self.source.flags.iter().any(|flag| flag == "nnan") {
            return None;
        }
        let [a, b] = [a, b].map(|operand| self.split(operand, ty.lanes, ty.lane_bits));
        let lanes = a.into_iter().zip(b).map(|(a, b)| {
            let [number, nan] = [of_numbers, "G_FADD"].map(|opcode| self.op(opcode, ty.lane_bits, &[a, b]));
            let ordered = self.build_compare("G_FCMP", "ord", a, b);
            self.op("G_SELECT", ty.lane_bits, &[ordered, number, nan])
        });
        let lanes = lanes.collect();
        Some(self.gather(lanes, ty))
    }
}
