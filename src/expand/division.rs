//! Division by a constant, as a multiply by its reciprocal (Granlund and Montgomery, 1994). The
//! legalizer would compute the reciprocal at run time.

use super::Expander;
use crate::mir::{Type, VReg};

pub fn divides_by_constant(ir_line: &str) -> bool {
    let operands = ["= udiv ", "= sdiv ", "= urem ", "= srem "].iter().find_map(|op| ir_line.split_once(op));
    operands.and_then(|(_, rest)| rest.split_once(", ")).is_some_and(|(_, divisor)| !divisor.starts_with('%'))
}

/// The smallest shift, with its multiplier, for which `x * m >> (bits + shift)` is `x / divisor` for
/// every x below `2^precision`. The multiplier has at most `bits` bits.
fn reciprocal(divisor: u64, bits: u32, precision: u32) -> Option<(u32, u64)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let multiplier = (1 << (bits + shift)) / u128::from(divisor) + 1;
        let excess = multiplier * u128::from(divisor) - (1 << (bits + shift));
        (excess <= 1 << (bits + shift - precision)).then_some((shift, multiplier as u64))
    })
}

/// Arithmetic at one width.
struct Scalar<'e, 'a> {
    out: &'e mut Expander<'a>,
    bits: u32,
}

impl Expander<'_> {
    pub(super) fn divide(&mut self, dividend: VReg, ty: Type, divisors: &[u128]) -> Option<VReg> {
        let (bits, signed) = (ty.lane_bits, self.source.opcode.starts_with("G_S"));
        if bits > 64 || divisors.len() != ty.lanes as usize {
            return None;
        }
        let spare = 64 - bits;
        let extended = |&divisor: &u128| match signed {
            true => ((divisor as i64) << spare >> spare) as u64,
            false => (divisor as u64) << spare >> spare,
        };
        let divisors: Vec<_> = divisors.iter().map(extended).collect();
        if divisors.contains(&0) {
            return None;
        }
        let (wide, remainder) = (bits.next_multiple_of(32), self.source.opcode.ends_with("REM"));
        let lanes = self.split(dividend, ty.lanes, bits).into_iter().zip(divisors).map(|(lane, divisor)| {
            let x = if wide == bits {
                lane
            } else {
                self.op(if signed { "G_SEXT" } else { "G_ZEXT" }, wide, &[lane])
            };
            let mut scalar = Scalar { out: self, bits: wide };
            let result = match (signed, remainder) {
                (false, true) if divisor.is_power_of_two() => scalar.with("G_AND", x, divisor - 1),
                (_, false) => scalar.quotient(x, divisor, signed, bits),
                (_, true) => {
                    let quotient = scalar.quotient(x, divisor, signed, bits);
                    let product = scalar.with("G_MUL", quotient, divisor);
                    scalar.op("G_SUB", x, product)
                }
            };
            if wide == bits { result } else { self.op("G_TRUNC", bits, &[result]) }
        });
        let lanes = lanes.collect();
        Some(self.gather(lanes, ty))
    }
}

impl Scalar<'_, '_> {
    fn op(&mut self, opcode: &str, a: VReg, b: VReg) -> VReg {
        self.out.op(opcode, self.bits, &[a, b])
    }

    fn with(&mut self, opcode: &str, a: VReg, constant: impl Into<u64>) -> VReg {
        let constant = self.out.constant(self.bits, constant.into() as i64);
        self.op(opcode, a, constant)
    }

    fn quotient(&mut self, x: VReg, divisor: u64, signed: bool, precision: u32) -> VReg {
        if !signed {
            return self.unsigned(x, divisor, precision);
        }
        let quotient = self.signed(x, (divisor as i64).unsigned_abs());
        if (divisor as i64) > 0 {
            return quotient;
        }
        let zero = self.out.constant(self.bits, 0);
        self.op("G_SUB", zero, quotient)
    }

    fn unsigned(&mut self, x: VReg, divisor: u64, precision: u32) -> VReg {
        if divisor.is_power_of_two() {
            return self.with("G_LSHR", x, divisor.ilog2());
        }
        if let Some((shift, multiplier)) = reciprocal(divisor, self.bits, precision) {
            let high = self.with("G_UMULH", x, multiplier);
            return self.with("G_LSHR", high, shift);
        }
        // The multiplier needs one bit more. That bit adds x, in a way that cannot overflow.
        let shift = divisor.ilog2();
        let low_bits = (((2 << shift) - u128::from(divisor)) << self.bits) / u128::from(divisor) + 1;
        let high = self.with("G_UMULH", x, low_bits as u64);
        let rest = self.op("G_SUB", x, high);
        let half = self.with("G_LSHR", rest, 1_u32);
        let mean = self.op("G_ADD", half, high);
        self.with("G_LSHR", mean, shift)
    }

    /// The high half of a signed x times an unsigned constant.
    fn signed_high_product(&mut self, x: VReg, constant: u64) -> VReg {
        if self.bits == 32 {
            let high = self.with("G_SMULH", x, constant);
            return if constant >> 31 == 1 { self.op("G_ADD", high, x) } else { high };
        }
        // The legalizer has no signed form of this at 64 bits.
        let (high, sign) = (self.with("G_UMULH", x, constant), self.with("G_ASHR", x, self.bits - 1));
        let excess = self.with("G_AND", sign, constant);
        self.op("G_SUB", high, excess)
    }

    fn signed(&mut self, x: VReg, divisor: u64) -> VReg {
        let top = self.bits - 1;
        if divisor == 1 {
            return x;
        }
        if divisor.is_power_of_two() {
            // A negative x is rounded towards zero by adding divisor - 1 first.
            let sign = self.with("G_ASHR", x, top);
            let bias = self.with("G_LSHR", sign, self.bits - divisor.ilog2());
            let biased = self.op("G_ADD", x, bias);
            return self.with("G_ASHR", biased, divisor.ilog2());
        }
        let (shift, multiplier) =
            reciprocal(divisor, self.bits, top).expect("the largest shift is precise enough");
        let high = self.signed_high_product(x, multiplier);
        let (floor, negative) = (self.with("G_ASHR", high, shift), self.with("G_LSHR", x, top));
        self.op("G_ADD", floor, negative)
    }
}
