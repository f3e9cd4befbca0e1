//! The reciprocal of an f16 vector.
//!
//! `v_rcp_f16` is exact enough for `1 / x` and `-1 / x`, and the legalizer uses it. But it does not see
//! the constant in a lane of a vector that it splits itself, and writes a whole division there.

use super::Expander;
use crate::mir::{Operand, Type, VReg};

const ONE: u128 = 0x3c00;
const SIGN: u128 = 0x8000;

pub fn mentions_one(line: &str) -> bool {
    line.contains(" fdiv ")
        && ["x half> splat (half 0xH3C00),", "x half> splat (half 0xHBC00),"]
            .iter()
            .any(|one| line.contains(one))
}

impl Expander<'_> {
    pub(super) fn reciprocal(&mut self, numerators: &[u128], x: VReg, ty: Type) -> Option<VReg> {
        if ty.lanes == 1 || ty.lane_bits != 16 || numerators.iter().any(|bits| bits & !SIGN != ONE) {
            return None;
        }
        let lanes = self.split(x, ty.lanes, 16).into_iter().zip(numerators).map(|(x, &bits)| {
            let one = self.fresh(16);
            self.write(
                "G_FCONSTANT",
                &[one],
                [Operand::Constant { bits, text: format!("half 0xH{bits:04X}") }],
            );
            let quotient = self.op("G_FDIV", 16, &[one, x]);
            self.last().flags = self.source.flags.clone();
            quotient
        });
        let lanes = lanes.collect();
        Some(self.gather(lanes, ty))
    }
}
