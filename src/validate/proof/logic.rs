//! The normal form of each primitive.

use eggsel_verify::Primitive::{self, *};
use eggsel_verify::{Width, mask};
use smallvec::SmallVec;

use super::dag::{Dag, Id, Ids, Kind};

/// A constant with more runs of equal bits is no mask, and does not cut a value into pieces.
const MOST_RUNS: u32 = 6;

impl Dag {
    pub fn primitive(&mut self, primitive: Primitive, width: Width, operands: &[Id]) -> Id {
        let from = self[operands[operands.len() - 1]].width;
        match (primitive, operands) {
            (Trunc | Zext | Resize, &[x]) => return self.resize(x, width),
            (Hi, &[x]) => return self.slice(x, from - width, width),
            (Concat, &[high, low]) => return self.concat(&[low, high]),
            (Shl | Lshr, &[x, n]) if self.value(n).is_some() => return self.shift(primitive, x, n),
            (Select, &[condition, yes, no]) => {
                let condition = self.defined(condition);
                return self.select(condition, yes, no);
            }
            _ => {}
        }
        let operands: Ids = operands.iter().map(|&operand| self.defined(operand)).collect();
        let mut values = [Some(0); 3];
        values.iter_mut().zip(&operands).for_each(|(value, &operand)| *value = self.value(operand));
        if let [Some(a), Some(b), Some(c)] = values
            && let Some(value) = primitive.evaluate(width, from, [a, b, c])
        {
            return self.constant(value, width);
        }
        match (primitive, &operands[..]) {
            (Sext, &[x]) => self.extend(x, width),
            (Ashr, &[x, n]) if self.value(n).is_some() => self.shift(Ashr, x, n),
            (Not, &[x]) => self.not(x),
            (And | Or | Xor, &[a, b]) => self.bitwise(primitive, a, b),
            (Add, &[a, b]) => self.combine(&[(1, a), (1, b)], width),
            (Sub, &[a, b]) => self.combine(&[(1, a), (u128::MAX, b)], width),
            (Mul, &[a, b]) => self.multiply(a, b),
            (Eq | Ult | Slt, &[a, b]) => self.compare(primitive, a, b),
            _ => self.node(Kind::Primitive(primitive), width, &operands),
        }
    }

    fn extend(&mut self, x: Id, width: Width) -> Id {
        let Some(added @ 1..) = width.checked_sub(self[x].width) else { return x };
        let sign = self.sign(x);
        let signs = self.repeat(sign, added);
        self.concat(&[x, signs])
    }

    fn shift(&mut self, primitive: Primitive, x: Id, amount: Id) -> Id {
        let width = self[x].width;
        let amount =
            self.value(amount).unwrap_or(0).min((width - Width::from(primitive == Ashr)).into()) as Width;
        if amount == width {
            return self.constant(0, width);
        }
        let kept = self.slice(x, if primitive == Shl { 0 } else { amount }, width - amount);
        match primitive {
            Shl => self.pad(kept, amount, width),
            Lshr => self.pad(kept, 0, width),
            _ => self.extend(kept, width),
        }
    }

    pub fn not(&mut self, x: Id) -> Id {
        let (width, operands) = (self[x].width, self[x].operands.clone());
        match self[x].kind {
            Kind::Constant(value) => self.constant(!value, width),
            Kind::Primitive(Not) => operands[0],
            Kind::Repeat => {
                let bit = self.not(operands[0]);
                self.repeat(bit, width)
            }
            Kind::Concat => {
                let pieces: Ids = operands.into_iter().map(|piece| self.not(piece)).collect();
                self.concat(&pieces)
            }
            _ => self.node(Kind::Primitive(Not), width, &[x]),
        }
    }

    /// The operand of a complement.
    pub fn complemented(&self, x: Id) -> Option<Id> {
        (self[x].kind == Kind::Primitive(Not)).then(|| self[x].operands[0])
    }

    /// Builds `make` on each dword of two values that are wider than one.
    fn by_dwords(&mut self, a: Id, b: Id, make: impl Fn(&mut Self, Id, Id) -> Id) -> Id {
        let width = self[a].width;
        let dwords = (0..width).step_by(32).map(|at| {
            let [a, b] = [a, b].map(|x| self.slice(x, at, (width - at).min(32)));
            make(self, a, b)
        });
        let dwords: Ids = dwords.collect();
        self.concat(&dwords)
    }

    pub fn bitwise(&mut self, op: Primitive, a: Id, b: Id) -> Id {
        let width = self[a].width;
        if width > 32 {
            return self.by_dwords(a, b, |dag, a, b| dag.bitwise(op, a, b));
        }
        if let Some(simple) = self.trivial(op, a, b).or_else(|| self.piecewise(op, a, b)) {
            return simple;
        }
        let count = if op == And { Ord::max } else { Ord::min };
        if let Some(narrower) =
            self.between_zeros(&[a, b], count, |dag, inner| dag.bitwise(op, inner[0], inner[1]))
        {
            return narrower;
        }
        let opposite = match (op, self.complemented(a), self.complemented(b)) {
            (Xor, Some(inner), _) => self.bitwise(Xor, inner, b),
            (Xor, _, Some(inner)) => self.bitwise(Xor, a, inner),
            (Or, ..) if width == 1 => {
                let [a, b] = [a, b].map(|x| self.not(x));
                self.bitwise(And, a, b)
            }
            _ => return self.node(Kind::Primitive(op), width, &[a.min(b), a.max(b)]),
        };
        self.not(opposite)
    }

    fn trivial(&mut self, op: Primitive, a: Id, b: Id) -> Option<Id> {
        let (width, (x, other)) = (self[a].width, if self.value(a).is_some() { (b, a) } else { (a, b) });
        let ones = mask(width);
        Some(match (op, self.value(x), self.value(other)) {
            (_, Some(a), Some(b)) => self.constant(op.evaluate(width, width, [a, b, 0])?, width),
            (Xor, ..) if a == b => self.constant(0, width),
            _ if a == b => a,
            (And, _, Some(0)) => other,
            (_, _, Some(0)) => x,
            (And, _, Some(all)) if all == ones => x,
            (Or, _, Some(all)) if all == ones => other,
            (_, _, Some(all)) if all == ones => self.not(x),
            _ => return None,
        })
    }

    /// The result, if the operands can be cut so that each piece of it is trivial.
    fn piecewise(&mut self, op: Primitive, a: Id, b: Id) -> Option<Id> {
        let (mut cuts, mut has_constant) = (0u128, false);
        for x in [a, b] {
            let mut start = 0;
            for piece in self.pieces(x) {
                let width = self[piece].width;
                let changes = self.value(piece).map(|value| (value ^ value >> 1) & mask(width) >> 1);
                let changes = changes.filter(|changes| changes.count_ones() < MOST_RUNS);
                has_constant |= changes.is_some();
                cuts |= changes.unwrap_or(0) << (start + 1) | 1 << (start + width);
                start += width;
            }
        }
        let (mut start, mut pieces) = (0, SmallVec::<Id, 8>::new());
        while cuts != 0 && has_constant {
            let end = cuts.trailing_zeros() as Width;
            let [a, b] = [a, b].map(|x| self.slice(x, start, end - start));
            pieces.push(self.trivial(op, a, b)?);
            (start, cuts) = (end, cuts & (cuts - 1));
        }
        has_constant.then(|| self.concat(&pieces))
    }

    pub fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        let width = self[yes].width;
        if let Some(opposite) = self.complemented(condition) {
            return self.select(opposite, no, yes);
        }
        if self.is_undefined(yes) || self.value(condition) == Some(0) {
            return no;
        }
        if self.is_undefined(no) || self.value(condition) == Some(1) || yes == no {
            return yes;
        }
        if width > 32 {
            return self.by_dwords(yes, no, |dag, yes, no| dag.select(condition, yes, no));
        }
        let [yes, no] = [yes, no].map(|arm| self.defined(arm));
        match (self.value(yes), self.value(no)) {
            (Some(ones), Some(0)) if ones == mask(width) => self.repeat(condition, width),
            (Some(_), _) if width == 1 => self.bitwise_select(condition, yes, no),
            (_, Some(_)) if width == 1 => self.bitwise_select(condition, yes, no),
            _ => self
                .between_zeros(&[yes, no], Ord::min, |dag, arms| dag.select(condition, arms[0], arms[1]))
                .unwrap_or_else(|| self.node(Kind::Primitive(Select), width, &[condition, yes, no])),
        }
    }

    /// A select of booleans, one of which is a constant.
    fn bitwise_select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        let opposite = self.not(condition);
        match (self.value(yes), self.value(no)) {
            (Some(1), _) => self.bitwise(Or, condition, no),
            (Some(_), _) => self.bitwise(And, opposite, no),
            (_, Some(1)) => self.bitwise(Or, opposite, yes),
            _ => self.bitwise(And, condition, yes),
        }
    }

    fn compare(&mut self, op: Primitive, a: Id, b: Id) -> Id {
        let (width, zeros) = (self[a].width, [self.zeros(a), self.zeros(b)]);
        let (low, high) = (zeros[0].0.min(zeros[1].0), zeros[0].1.min(zeros[1].1));
        match op {
            _ if a == b => self.constant((op == Eq).into(), 1),
            Ult if self
                .value(b)
                .is_some_and(|limit| mask(width).unbounded_shr(zeros[0].1.into()) < limit) =>
            {
                self.constant(1, 1)
            }
            Slt if self.value(b) == Some(0) => self.sign(a),
            Slt if self.value(a) == Some(mask(width)) => {
                let sign = self.sign(b);
                self.not(sign)
            }
            _ if low + high > 0 => {
                let inner = [a, b].map(|x| self.slice(x, low, width - low - high));
                self.primitive(if op == Slt && high > 0 { Ult } else { op }, 1, &inner)
            }
            Eq if width == 1 => {
                let differ = self.bitwise(Xor, a, b);
                self.not(differ)
            }
            Eq => self.node(Kind::Primitive(Eq), 1, &[a.min(b), a.max(b)]),
            _ => self.node(Kind::Primitive(op), 1, &[a, b]),
        }
    }
}
