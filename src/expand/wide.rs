//! Compares and saturation on more than 64 bits.
//!
//! The legalizer builds wide compares from 64-bit ones, which the scalar unit lacks, and saturation
//! from minima and maxima of those. Here each becomes one chain of carries, which either unit has.

use super::Expander;
use crate::mir::{Operand, Type, VReg};

pub fn mentions_wide_integer(ir_line: &str) -> bool {
    let words = ir_line.split(|c: char| !c.is_ascii_alphanumeric());
    !ir_line.starts_with("target ")
        && words.filter_map(|word| word.strip_prefix('i')?.parse().ok()).any(is_wide)
}

fn is_wide(bits: u32) -> bool {
    bits > 64 && bits.is_multiple_of(32)
}

impl Expander<'_> {
    pub(super) fn wide(&mut self, a: VReg, b: VReg, ty: Type) -> Option<VReg> {
        if ty.lanes > 1 || !is_wide(ty.bits()) {
            return None;
        }
        Some(match (self.source.opcode.as_str(), &self.source.operands[0]) {
            ("G_ICMP", Operand::Predicate { name, .. }) => self.compare(name, a, b)?,
            ("G_UMIN", _) => self.extreme("ult", a, b)?,
            ("G_UMAX", _) => self.extreme("ugt", a, b)?,
            ("G_SMIN", _) => self.extreme("slt", a, b)?,
            ("G_SMAX", _) => self.extreme("sgt", a, b)?,
            ("G_UADDSAT", _) => self.saturate_unsigned("ADD", -1, a, b),
            ("G_USUBSAT", _) => self.saturate_unsigned("SUB", 0, a, b),
            ("G_SADDSAT", _) => self.saturate_signed("ADD", a, b),
            ("G_SSUBSAT", _) => self.saturate_signed("SUB", a, b),
            _ => return None,
        })
    }

    /// The words of a sum or a difference, and the last carry.
    fn carries(&mut self, operation: &str, a: &[VReg], b: &[VReg]) -> (Vec<VReg>, VReg) {
        let (mut words, mut carry) = (Vec::new(), None);
        for (&a, &b) in a.iter().zip(b) {
            let (word, out) = (self.fresh(32), self.fresh(1));
            let opcode = format!("G_U{operation}{}", if carry.is_some() { 'E' } else { 'O' });
            self.write(
                &opcode,
                &[word, out],
                [a, b].into_iter().chain(carry.replace(out)).map(Operand::from),
            );
            words.push(word);
        }
        (words, carry.expect("a wide value has words"))
    }

    fn flip_sign(&mut self, word: VReg) -> VReg {
        let sign = self.constant(32, i32::MIN.into());
        self.op("G_XOR", 32, &[word, sign])
    }

    fn compare(&mut self, predicate: &str, a: VReg, b: VReg) -> Option<VReg> {
        let (operands, opposite) = match predicate.get(1..)? {
            "lt" => ([a, b], false),
            "gt" => ([b, a], false),
            "ge" => ([a, b], true),
            "le" => ([b, a], true),
            _ => return None,
        };
        let [a, b] = operands.map(|value| {
            let mut words = self.split_into_words(value);
            let top = words.len() - 1;
            if predicate.starts_with('s') {
                words[top] = self.flip_sign(words[top]);
            }
            words
        });
        let less = self.carries("SUB", &a, &b).1;
        let flip = self.constant(1, opposite.into());
        Some(self.op("G_XOR", 1, &[less, flip]))
    }

    fn extreme(&mut self, predicate: &str, a: VReg, b: VReg) -> Option<VReg> {
        let first = self.compare(predicate, a, b)?;
        Some(self.op("G_SELECT", self.get_width(a), &[first, a, b]))
    }

    fn choose(&mut self, condition: VReg, yes: &[VReg], no: &[VReg]) -> VReg {
        let words: Vec<_> =
            yes.iter().zip(no).map(|(&yes, &no)| self.op("G_SELECT", 32, &[condition, yes, no])).collect();
        self.op("G_MERGE_VALUES", 32 * words.len() as u32, &words)
    }

    fn saturate_unsigned(&mut self, operation: &str, limit: i64, a: VReg, b: VReg) -> VReg {
        let (a, b) = (self.split_into_words(a), self.split_into_words(b));
        let (exact, overflow) = self.carries(operation, &a, &b);
        let limit = vec![self.constant(32, limit); exact.len()];
        self.choose(overflow, &limit, &exact)
    }

    /// A result that overflowed has the wrong sign, and that sign gives the limit.
    fn saturate_signed(&mut self, operation: &str, a: VReg, b: VReg) -> VReg {
        let (a, b) = (self.split_into_words(a), self.split_into_words(b));
        let top = a.len() - 1;
        let (exact, _) = self.carries(operation, &a, &b);
        let changed = self.op("G_XOR", 32, &[a[top], exact[top]]);
        let at_risk = self.op("G_XOR", 32, &[b[top], if operation == "ADD" { exact[top] } else { a[top] }]);
        let (both, zero) = (self.op("G_AND", 32, &[changed, at_risk]), self.constant(32, 0));
        let overflow = self.build_compare("G_ICMP", "slt", both, zero);
        let last_bit = self.constant(32, 31);
        let mut limit = vec![self.op("G_ASHR", 32, &[exact[top], last_bit]); exact.len()];
        limit[top] = self.flip_sign(limit[top]);
        self.choose(overflow, &limit, &exact)
    }
}
