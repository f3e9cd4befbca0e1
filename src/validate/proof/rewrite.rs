//! Other forms of a node, for pairs that the normal form leaves apart.

use eggsel_verify::Primitive;

use super::dag::{Dag, Id, Ids, Kind, Node};
use crate::validate::semantics::Meaning;

/// How far below a node anything is rewritten.
const REACH: u32 = 5;

impl Dag {
    /// The same operation on other operands.
    fn rebuild(&mut self, meaning: &Meaning, id: Id, operands: &[Id]) -> Id {
        let width = self[id].width;
        match self[id].kind.clone() {
            _ if self[id].operands[..] == *operands => id,
            Kind::Slice(start) => self.slice(operands[0], start, width),
            Kind::Concat => self.concat(operands),
            Kind::Repeat => self.repeat(operands[0], width),
            Kind::Sum(factors) => self.truncated_sum(&factors, operands, width),
            Kind::Product => {
                let [a, b] = [0, 1].map(|index| self.resize(operands[index], width));
                self.multiply(a, b)
            }
            Kind::Primitive(primitive) => self.primitive(primitive, width, operands),
            Kind::Call(function) => self.call(meaning, function, width, operands),
            Kind::Choice(block) => self.choice(block, operands),
            kind => self.node(kind, width, operands),
        }
    }

    /// Replaces the nodes near `id` for which `replace` has another.
    fn map_near(
        &mut self,
        meaning: &Meaning,
        id: Id,
        reach: u32,
        replace: &mut impl FnMut(&mut Self, Id) -> Option<Id>,
    ) -> Id {
        replace(self, id).unwrap_or_else(|| {
            // Slices and concatenations cost a step as well, so a wide node gets less.
            let operands = self[id].operands.clone();
            let Some(reach) = reach.checked_sub(operands.len().div_ceil(4) as u32) else { return id };
            let operands: Ids =
                operands.into_iter().map(|x| self.map_near(meaning, x, reach, replace)).collect();
            self.rebuild(meaning, id, &operands)
        })
    }

    /// What `id` is where `condition` has this value.
    pub fn given(&mut self, meaning: &Meaning, id: Id, condition: Id, value: bool) -> Id {
        let value = self.constant(value.into(), 1);
        self.map_near(meaning, id, REACH, &mut |dag, x| match x {
            _ if x == condition => Some(value),
            _ => (x < condition || matches!(dag[x].kind, Kind::Unknown(_))).then_some(x),
        })
    }

    /// The one bit that decides between two constants, if `id` is no more than that.
    pub fn switch(&self, id: Id) -> Option<Id> {
        let mut bits =
            self.pieces(id).into_iter().filter(|&piece| self.value(piece).is_none()).map(|piece| {
                let Node { kind, operands, width } = &self[piece];
                let bit = match kind {
                    Kind::Primitive(Primitive::Select)
                        if operands[1..].iter().all(|&arm| self.value(arm).is_some()) =>
                    {
                        operands[0]
                    }
                    Kind::Repeat => operands[0],
                    _ => (*width == 1).then_some(piece)?,
                };
                Some(self.complemented(bit).unwrap_or(bit))
            });
        let first = bits.next()??;
        bits.all(|bit| bit == Some(first)).then_some(first)
    }

    /// `id` with each short field near it taken from a half. The normal form computes a half from the halves
    /// of its operands, so a byte of a half and the same byte of the dword are two nodes.
    pub fn by_halves(&mut self, meaning: &Meaning, id: Id) -> Id {
        self.map_near(meaning, id, REACH, &mut |dag, x| {
            let Node { kind, width, operands } = dag[x].clone();
            match kind {
                Kind::Slice(start) if start % 16 + width <= 16 && dag[operands[0]].width == 32 => {
                    let half = dag.slice(operands[0], start / 16 * 16, 16);
                    Some(dag.slice(half, start % 16, width))
                }
                Kind::Sum(factors) if width < 16 && operands.iter().any(|&term| dag[term].width > 16) => {
                    let terms: Ids =
                        operands.iter().map(|&term| dag.slice(term, 0, dag[term].width.min(16))).collect();
                    Some(dag.truncated_sum(&factors, &terms, width))
                }
                Kind::Call(_) | Kind::Unknown(_) => Some(x),
                Kind::Primitive(Primitive::And | Primitive::Or | Primitive::Xor) | Kind::Sum(_)
                    if width == 16 && x != id =>
                {
                    Some(x)
                }
                _ => None,
            }
        })
    }
}
