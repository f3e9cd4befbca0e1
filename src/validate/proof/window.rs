//! The part of the graph where two nodes differ.
//!
//! What lies below a window is a free variable, which can only make a proof fail.

use std::collections::BTreeMap;

use eggsel_verify::{Op, Primitive, Program, TermId, Terms, Width, mask};
use hashbrown::HashMap;

use super::conversions;
use super::dag::{Dag, Id, Kind};
use super::sweep::simulate;
use crate::validate::evaluate::{moderate, stir};
use crate::validate::semantics::Meaning;

/// A window of this depth opens every call in it.
pub const DEEPEST: u8 = 7;
const SAMPLES: usize = 40;

/// The nodes to show, in descending order.
pub fn nodes(dag: &Dag, a: Id, b: Id, depth: u8, opens_calls: bool, most: usize) -> Vec<Id> {
    // For each node, the roots that reach it and how many shared nodes lie above it.
    let mut pending = BTreeMap::from([(a, (1, 0)), (b, (2, 0))]);
    let mut inside = Vec::new();
    while let Some((id, (roots, below))) = pending.pop_last().filter(|_| inside.len() < most) {
        let is_shared = roots == 3 || below > 0;
        let is_plumbing = match dag[id].kind {
            Kind::Slice(_) | Kind::Concat | Kind::Repeat => depth > 0,
            Kind::Primitive(Primitive::Not) | Kind::Sum(_) => dag[id].operands.len() == 1,
            _ => false,
        };
        let is_hidden = match dag[id].kind {
            Kind::Unknown(_) | Kind::Undefined | Kind::Constant(_) => true,
            Kind::Choice(_) => dag[id].operands.iter().any(|&input| dag.is_undefined(input)),
            Kind::Call(_) => !opens_calls || is_shared && below > 0 && depth < DEEPEST,
            _ => false,
        };
        if is_hidden || is_shared && !is_plumbing && below >= depth {
            continue;
        }
        inside.push(id);
        let below = below + u8::from(is_shared && !is_plumbing);
        for &operand in &dag[id].operands {
            let entry = pending.entry(operand).or_insert((0, below));
            *entry = (entry.0 | roots, entry.1.min(below));
        }
    }
    inside
}

/// How a window gets a node's value.
#[derive(Clone, Copy)]
enum Source {
    Operands,
    Free,
    /// It is a phi that the normal form made of the low bits of this earlier one.
    Low(Id),
    /// It is a sum of the same terms as this earlier node, or their negations, and another constant.
    Like {
        other: Id,
        factor: u128,
        constant: u128,
    },
}

pub struct Window<'a> {
    dag: &'a Dag,
    roots: [Id; 2],
    /// Those inside and their operands, in ascending order.
    nodes: Vec<(Id, Source)>,
}

/// A variable of a window.
#[derive(PartialEq, Eq, Hash)]
enum Free {
    Node(Id),
    /// Whether a block was entered from one of its predecessors.
    Edge(usize, usize),
}

impl<'a> Window<'a> {
    pub fn new(dag: &'a Dag, inside: &[Id], roots: [Id; 2]) -> Self {
        let operands = inside.iter().flat_map(|&id| &dag[id].operands).chain(&roots);
        let mut sources: BTreeMap<_, _> = operands
            .map(|&id| (id, if dag.value(id).is_some() { Source::Operands } else { Source::Free }))
            .collect();
        sources.extend(inside.iter().map(|&id| (id, Source::Operands)));
        let mut nodes: Vec<(Id, Source)> = Vec::with_capacity(sources.len());
        for (id, source) in sources {
            let like = |&(other, _): &(Id, Source)| {
                let (Kind::Sum(own), Kind::Sum(others)) = (&dag[id].kind, &dag[other].kind) else {
                    return None;
                };
                (dag[id].operands == dag[other].operands && dag[id].width == dag[other].width)
                    .then_some(())?;
                let rest = |index: usize, factor: u128| {
                    own[index].wrapping_sub(others[index].wrapping_mul(factor)) & mask(dag[id].width)
                };
                let factor = [1, u128::MAX]
                    .into_iter()
                    .find(|&factor| (1..own.len()).all(|index| rest(index, factor) == 0))?;
                Some(Source::Like { other, factor, constant: rest(0, factor) })
            };
            let is_low = |&&(whole, _): &&(Id, Source)| dag.is_low_part(id, whole);
            let whole = matches!(dag[id].kind, Kind::Choice(_)).then(|| nodes.iter().find(is_low)).flatten();
            let source = whole.map_or(source, |&(whole, _)| Source::Low(whole));
            let is_free_sum = matches!((source, &dag[id].kind), (Source::Free, Kind::Sum(_)));
            nodes.push((id, is_free_sum.then(|| nodes.iter().find_map(like)).flatten().unwrap_or(source)));
        }
        Self { dag, roots, nodes }
    }

    fn position(&self, id: Id) -> usize {
        self.nodes.partition_point(|&(other, _)| other < id)
    }

    /// Whether the roots are seen to differ on special values, and on values near the window's constants.
    pub fn is_refuted(&self, meaning: &Meaning) -> bool {
        let constants: Vec<_> =
            self.nodes.iter().filter_map(|&(id, _)| self.dag.value(id)).chain([0]).collect();
        let mut values = Vec::with_capacity(self.nodes.len());
        (0..SAMPLES).any(|sample| {
            values.clear();
            for &(id, source) in &self.nodes {
                let (width, random) = (self.dag[id].width, stir(sample as u64, values.len() as u64));
                let pick = |count: usize| (random >> 32) as usize % count;
                let value = match (source, random % 8) {
                    (Source::Operands, _) => {
                        simulate(self.dag, meaning, id, sample, |x| values[self.position(x)])
                    }
                    (Source::Low(whole), _) => values[self.position(whole)],
                    (Source::Like { other, factor, constant }, _) => {
                        u128::wrapping_mul(values[self.position(other)], factor).wrapping_add(constant)
                    }
                    (Source::Free, 0..=2) if width > 1 => constants[pick(constants.len())]
                        .wrapping_add([0, 0, 1, u128::MAX][(random >> 8) as usize % 4]),
                    (Source::Free, 3) => [1 << (width - 1), mask(width) >> 1, u128::MAX][pick(3)],
                    (Source::Free, 4) => moderate(random >> 8) << 32 | moderate(random >> 16),
                    // Any size and sign, so that each bound of a clamp gets its turn.
                    (Source::Free, 5 | 6) => {
                        (stir(random, 0) as i64 >> (63 - pick(width.min(64).into()))) as u128
                    }
                    (Source::Free, _) => stir(random, 0).into(),
                };
                values.push(value & mask(width));
            }
            values[self.position(self.roots[0])] != values[self.position(self.roots[1])]
        })
    }

    /// The condition that the roots differ. Windows of one shape give the same program.
    pub fn difference(&self, meaning: &Meaning) -> Option<Program> {
        let (terms, done, variables) = Default::default();
        let mut export = Export { window: self, meaning, terms, done, variables };
        let both = [export.term(self.roots[0])?, export.term(self.roots[1])?];
        let same = export.terms.primitive(Primitive::Eq, &both);
        let differ = export.terms.primitive(Primitive::Not, &[same]);
        let differ = conversions::in_integers(&mut export.terms, differ);
        Some(export.terms.program(differ))
    }
}

struct Export<'a> {
    window: &'a Window<'a>,
    meaning: &'a Meaning<'a>,
    terms: Terms,
    done: HashMap<Id, TermId>,
    variables: HashMap<Free, u32>,
}

impl Export<'_> {
    fn variable(&mut self, free: Free, width: Width) -> TermId {
        let next = self.variables.len() as u32;
        self.terms.variable(*self.variables.entry(free).or_insert(next), width)
    }

    fn sum(&mut self, factors: &[u128], operands: &[TermId], width: Width) -> TermId {
        let terms = &mut self.terms;
        let constant = terms.constant(factors[0], width);
        factors[1..].iter().zip(operands).fold(constant, |sum, (&factor, &operand)| {
            let (op, factor) = match factor >> (width - 1) {
                0 => (Primitive::Add, factor),
                _ => (Primitive::Sub, factor.wrapping_neg()),
            };
            let pair = [terms.resize(operand, width), terms.constant(factor, width)];
            let scaled = terms.primitive(Primitive::Mul, &pair);
            terms.primitive(op, &[sum, scaled])
        })
    }

    fn term(&mut self, id: Id) -> Option<TermId> {
        let (node, width) = (&self.window.dag[id], self.window.dag[id].width);
        match (self.done.get(&id), self.window.nodes[self.window.position(id)].1) {
            (Some(&done), _) => return Some(done),
            (_, Source::Free) => return Some(self.variable(Free::Node(id), width)),
            (_, Source::Like { other, factor, constant }) => {
                let other = self.term(other)?;
                return Some(self.sum(&[constant, factor], &[other], width));
            }
            (_, Source::Low(whole)) => return self.term(whole).map(|whole| self.terms.resize(whole, width)),
            (_, Source::Operands) => {}
        }
        let operands: Vec<_> =
            node.operands.iter().map(|&operand| self.term(operand)).collect::<Option<_>>()?;
        let terms = &mut self.terms;
        let term = match &node.kind {
            Kind::Slice(start) => {
                let amount = terms.constant((*start).into(), terms[operands[0]].width);
                let shifted = terms.primitive(Primitive::Lshr, &[operands[0], amount]);
                terms.resize(shifted, width)
            }
            Kind::Concat => {
                operands.into_iter().reduce(|low, high| terms.primitive(Primitive::Concat, &[high, low]))?
            }
            Kind::Repeat => terms.make(Op::Primitive(Primitive::Sext), width, &operands),
            Kind::Sum(factors) => self.sum(factors, &operands, width),
            // All at one width, so that they are calls of one function where Z3 does not interpret them.
            Kind::Product => {
                let factors = [0, 1].map(|index| terms.resize(operands[index], 64));
                let product = terms.primitive(Primitive::Mul, &factors);
                terms.resize(product, width)
            }
            Kind::Primitive(primitive) => terms.make(Op::Primitive(*primitive), width, &operands),
            Kind::Call(function) => self.meaning.define(terms, *function, &operands, width)?,
            &Kind::Choice(block) => (1..operands.len()).fold(operands[0], |others, edge| {
                let taken = self.variable(Free::Edge(block, edge), 1);
                self.terms.primitive(Primitive::Select, &[taken, operands[edge], others])
            }),
            &Kind::Constant(value) => terms.constant(value, width),
            Kind::Undefined | Kind::Unknown(_) => return None,
        };
        self.done.insert(id, term);
        Some(term)
    }
}
