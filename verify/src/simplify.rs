//! The identities that [`Terms`] applies as it builds. Proofs trust them, so they are few and local.

use crate::Primitive::{self, *};
use crate::{Op, TermId, Terms, Width, mask};

impl Terms {
    /// Another term for this primitive, if there is a simpler one. A constant operand of a
    /// commuting primitive comes second.
    pub(crate) fn simplify(
        &mut self,
        primitive: Primitive,
        width: Width,
        operands: &[TermId],
    ) -> Option<TermId> {
        let from = self[operands[operands.len() - 1]].width;
        let mut values = [Some(0); 3];
        values.iter_mut().zip(operands).for_each(|(value, &operand)| *value = self.value(operand));
        if let [Some(a), Some(b), Some(c)] = values {
            return Some(self.constant(primitive.evaluate(width, from, [a, b, c])?, width));
        }
        let ones = mask(width);
        Some(match (primitive, operands, values) {
            (Trunc | Zext | Sext | Resize, &[a], _) if from == width => a,
            (Resize, ..) => {
                self.make(Op::Primitive(if from > width { Trunc } else { Zext }), width, operands)
            }
            (Trunc, &[a], _) => return self.truncate(a, width),
            (Hi, &[a], _) => match (self[a].op, &self[a].operands[..]) {
                (Op::Primitive(Concat), &[high, _]) if self[high].width == width => high,
                (Op::Primitive(Zext), &[low]) if self[low].width <= width => self.constant(0, width),
                _ => return None,
            },
            (Not, &[a], _) if self[a].op == Op::Primitive(Not) => self[a].operands[0],
            (Select, &[_, a, _], [Some(1), ..]) | (Select, &[_, _, a], [Some(0), ..]) => a,
            (Select, &[_, a, b], _) | (And | Or, &[a, b], _) if a == b => a,
            (Sub | Xor | Ult | Slt, &[a, b], _) if a == b => self.constant(0, width),
            (Eq, &[a, b], _) if a == b => self.constant(1, 1),
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr, &[a, _], [_, Some(0), _]) => a,
            (Mul, &[a, _], [_, Some(1), _]) => a,
            (And | Mul, &[_, zero], [_, Some(0), _]) => zero,
            (And, &[a, _], [_, Some(b), _]) | (Or, &[_, a], [_, Some(b), _]) if b == ones => a,
            (Urem, &[a, _], [_, Some(b), _]) if b.is_power_of_two() => {
                let low = self.constant(b - 1, width);
                self.primitive(And, &[a, low])
            }
            _ => return None,
        })
    }

    fn truncate(&mut self, term: TermId, width: Width) -> Option<TermId> {
        match (self[term].op, &self[term].operands[..]) {
            (Op::Primitive(Trunc | Zext), &[inner]) => Some(self.resize(inner, width)),
            (Op::Primitive(Sext), &[inner]) if self[inner].width < width => {
                Some(self.make(Op::Primitive(Sext), width, &[inner]))
            }
            (Op::Primitive(Sext | Concat), &[.., low]) if self[low].width >= width => {
                Some(self.resize(low, width))
            }
            _ => None,
        }
    }
}
