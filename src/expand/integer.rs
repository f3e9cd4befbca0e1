//! Integer operations for which the legalizer has no rule at some widths or at all.

use super::Expander;
use crate::mir::{Operand, VReg};

/// Whether [`Expander::expand_integer`] handles `opcode` at some width.
pub fn is_candidate(opcode: &str) -> bool {
    let operation = opcode.strip_prefix("G_S").or_else(|| opcode.strip_prefix("G_U")).unwrap_or(opcode);
    ["CMP", "MULH", "MULO", "MULFIX", "DIVFIX", "G_CT", "G_BITREVERSE"]
        .iter()
        .any(|it| operation.starts_with(it))
}

impl Expander<'_> {
    /// Returns the scalar results of the source instruction for the scalar `operands`. `result_bits` is the
    /// width of its first result.
    pub(super) fn expand_integer(&mut self, operands: &[VReg], result_bits: u32) -> Option<Vec<VReg>> {
        let opcode = self.source.opcode.as_str();
        let (is_signed, bits) = (opcode.starts_with("G_S"), self.get_width(*operands.first()?));
        // The legalizer splits an unsigned high multiply into words, and no signed one.
        let is_illegal_multiply = bits > 32 && (is_signed || !bits.is_multiple_of(32));
        let is_illegal_count = bits > 64 && bits != 128;
        let result = match (opcode, operands) {
            ("G_SCMP" | "G_UCMP", &[left, right]) => self.build_three_way_compare(left, right, result_bits),
            ("G_SMULH" | "G_UMULH", &[left, right]) if is_illegal_multiply => {
                let product = self.build_full_product(left, right, is_signed);
                let high = self.build_shift("G_LSHR", product, bits);
                self.op("G_TRUNC", bits, &[high])
            }
            ("G_SMULO" | "G_UMULO", &[left, right]) if is_illegal_multiply => {
                let product = self.build_full_product(left, right, is_signed);
                let (low, overflows) = self.build_checked_truncation(product, bits, is_signed);
                return Some(vec![low, overflows]);
            }
            ("G_SMULFIX" | "G_UMULFIX" | "G_SMULFIXSAT" | "G_UMULFIXSAT", &[left, right]) => {
                let product = self.build_full_product(left, right, is_signed);
                let shift = if is_signed { "G_ASHR" } else { "G_LSHR" };
                let exact = self.build_shift(shift, product, self.get_scale()?);
                self.build_fixed_point_result(exact, bits, is_signed)
            }
            ("G_SDIVFIX" | "G_UDIVFIX" | "G_SDIVFIXSAT" | "G_UDIVFIXSAT", &[left, right]) => {
                let exact = self.build_fixed_point_quotient(left, right, is_signed)?;
                self.build_fixed_point_result(exact, bits, is_signed)
            }
            ("G_CTLZ" | "G_CTLZ_ZERO_UNDEF", &[value]) if is_illegal_count => {
                self.build_zero_count("G_CTLZ", value, result_bits)
            }
            ("G_CTTZ" | "G_CTTZ_ZERO_UNDEF", &[value]) if is_illegal_count => {
                self.build_zero_count("G_CTTZ", value, result_bits)
            }
            ("G_CTPOP", &[value]) if is_illegal_count => {
                let mut total = self.constant(32, 0);
                for word in self.split_into_words(value) {
                    let count = self.op("G_CTPOP", 32, &[word]);
                    total = self.op("G_ADD", 32, &[total, count]);
                }
                self.build_resize(total, result_bits, false)
            }
            ("G_BITREVERSE", &[value]) if bits > 64 && !bits.is_multiple_of(64) => {
                let words = self.split_into_words(value).into_iter().rev();
                let words: Vec<_> = words.map(|word| self.op("G_BITREVERSE", 32, &[word])).collect();
                let padded = self.op("G_MERGE_VALUES", bits.next_multiple_of(32), &words);
                let aligned = self.build_shift("G_LSHR", padded, bits.next_multiple_of(32) - bits);
                self.build_resize(aligned, bits, false)
            }
            _ => return None,
        };
        Some(vec![result])
    }

    /// Divides more than 64 bits by a power of two or its negation. llc's IR passes expand every other divisor.
    pub(super) fn expand_wide_division(&mut self, dividend: VReg, divisor: u128) -> Option<VReg> {
        let (bits, is_signed) = (self.get_width(dividend), self.source.opcode.starts_with("G_S"));
        let is_negative = is_signed && divisor.checked_shr(bits - 1) == Some(1);
        let shift = divisor.trailing_zeros();
        let is_power_of_two = divisor.count_ones() == if is_negative { bits - shift } else { 1 };
        if !is_power_of_two {
            return None;
        }
        let mut biased = dividend;
        if is_signed && shift > 0 {
            let sign = self.build_shift("G_ASHR", dividend, bits - 1);
            let bias = self.build_shift("G_LSHR", sign, bits - shift);
            biased = self.op("G_ADD", bits, &[dividend, bias]);
        }
        let quotient = self.build_shift(if is_signed { "G_ASHR" } else { "G_LSHR" }, biased, shift);
        Some(if self.source.opcode.ends_with("REM") {
            let multiple = self.build_shift("G_SHL", quotient, shift);
            self.op("G_SUB", bits, &[dividend, multiple])
        } else if is_negative {
            let zero = self.constant(32, 0);
            let zero = self.build_resize(zero, bits, false);
            self.op("G_SUB", bits, &[zero, quotient])
        } else {
            quotient
        })
    }

    fn build_three_way_compare(&mut self, left: VReg, right: VReg, result_bits: u32) -> VReg {
        let predicates = if self.source.opcode == "G_SCMP" { ["slt", "sgt"] } else { ["ult", "ugt"] };
        let [is_less, is_greater] =
            predicates.map(|predicate| self.build_compare("G_ICMP", predicate, left, right));
        let (greater, minus_one) = (self.op("G_ZEXT", 32, &[is_greater]), self.constant(32, -1));
        let order = self.op("G_SELECT", 32, &[is_less, minus_one, greater]);
        self.build_resize(order, result_bits, true)
    }

    /// Returns the exact product, in a power of two of at least 32 bits.
    fn build_full_product(&mut self, left: VReg, right: VReg, is_signed: bool) -> VReg {
        let bits = (2 * self.get_width(left)).next_power_of_two().max(32);
        let operands = [left, right].map(|operand| self.build_resize(operand, bits, is_signed));
        self.op("G_MUL", bits, &operands)
    }

    /// Returns `value` truncated to `bits`, and whether that changes it.
    fn build_checked_truncation(&mut self, value: VReg, bits: u32, is_signed: bool) -> (VReg, VReg) {
        let low = self.op("G_TRUNC", bits, &[value]);
        let extended = self.build_resize(low, self.get_width(value), is_signed);
        (low, self.build_compare("G_ICMP", "ne", value, extended))
    }

    fn get_scale(&self) -> Option<u32> {
        match *self.source.operands.last()? {
            Operand::Immediate(scale) => scale.try_into().ok(),
            _ => None,
        }
    }

    /// Rounds toward negative infinity, as SelectionDAG does.
    fn build_fixed_point_quotient(&mut self, left: VReg, right: VReg, is_signed: bool) -> Option<VReg> {
        let scale = self.get_scale()?;
        // The extra bit keeps the quotient of the minimum and -1 from overflowing.
        let exact_bits = self.get_width(left) + scale + u32::from(is_signed);
        let bits = exact_bits.max(self.get_width(left) + 1).next_multiple_of(32);
        let [left, right] = [left, right].map(|operand| self.build_resize(operand, bits, is_signed));
        let dividend = self.build_shift("G_SHL", left, scale);
        let quotient = self.op(if is_signed { "G_SDIV" } else { "G_UDIV" }, bits, &[dividend, right]);
        if !is_signed {
            return Some(quotient);
        }
        let product = self.op("G_MUL", bits, &[quotient, right]);
        let is_inexact = self.build_compare("G_ICMP", "ne", product, dividend);
        let signs = self.op("G_XOR", bits, &[left, right]);
        let decrement = self.build_shift("G_ASHR", signs, bits - 1);
        let floor = self.op("G_ADD", bits, &[quotient, decrement]);
        Some(self.op("G_SELECT", bits, &[is_inexact, floor, quotient]))
    }

    /// Narrows `exact` to `bits`, with saturation if the source opcode has it.
    fn build_fixed_point_result(&mut self, exact: VReg, bits: u32, is_signed: bool) -> VReg {
        if !self.source.opcode.ends_with("SAT") {
            return self.op("G_TRUNC", bits, &[exact]);
        }
        let (low, overflows) = self.build_checked_truncation(exact, bits, is_signed);
        let all_ones = self.constant(32, -1);
        let mut limit = self.build_resize(all_ones, bits, true);
        if is_signed {
            let maximum = self.build_shift("G_LSHR", limit, 1);
            let sign = self.build_shift("G_ASHR", exact, self.get_width(exact) - 1);
            let sign = self.op("G_TRUNC", bits, &[sign]);
            limit = self.op("G_XOR", bits, &[maximum, sign]);
        }
        self.op("G_SELECT", bits, &[overflows, limit, low])
    }

    /// Returns the 32-bit words of `value` after zero extension, the lowest first.
    pub(super) fn split_into_words(&mut self, value: VReg) -> Vec<VReg> {
        let word_count = self.get_width(value).div_ceil(32);
        let padded = self.build_resize(value, 32 * word_count, false);
        self.split(padded, word_count, 32)
    }

    /// `opcode` is `G_CTLZ` or `G_CTTZ`. The nonzero word nearest to the counted end gives the result.
    fn build_zero_count(&mut self, opcode: &str, value: VReg, result_bits: u32) -> VReg {
        let bits = i64::from(self.get_width(value));
        let mut words: Vec<_> = (0..).step_by(32).zip(self.split_into_words(value)).collect();
        if opcode == "G_CTTZ" {
            words.reverse();
        }
        let (zero, mut total) = (self.constant(32, 0), self.constant(32, bits));
        for (position, word) in words {
            let skipped = self.constant(32, if opcode == "G_CTTZ" { position } else { bits - 32 - position });
            let count = self.op(opcode, 32, &[word]);
            let count = self.op("G_ADD", 32, &[count, skipped]);
            let is_nonzero = self.build_compare("G_ICMP", "ne", word, zero);
            total = self.op("G_SELECT", 32, &[is_nonzero, count, total]);
        }
        self.build_resize(total, result_bits, false)
    }
}
