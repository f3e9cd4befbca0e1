//! Shared terms over the primitives. Equal terms have equal ids, and operands come before users.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::{Expr, ExprKind, FunctionId, Instance, Primitive, Program, Width, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(pub(crate) u32);

impl TermId {
    /// In a [`Program`], the position of the step.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u128),
    Variable(u32),
    Parameter(u32),
    Primitive(Primitive),
    /// An uninterpreted function: a different one at each combination of widths.
    Opaque(FunctionId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub op: Op,
    pub width: Width,
    pub operands: SmallVec<TermId, 4>,
}

#[derive(Clone, Debug, Default)]
pub struct Terms {
    terms: Vec<Term>,
    ids: HashMap<Term, TermId>,
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.index()]
    }
}

impl Terms {
    /// A term that has the value of `op` on `operands`, though perhaps a simpler form.
    pub fn make(&mut self, op: Op, width: Width, operands: &[TermId]) -> TermId {
        let mut operands = SmallVec::from(operands);
        if let Op::Primitive(primitive) = op {
            if primitive.commutes() {
                operands[..2].sort_by_key(|&operand| (self.value(operand).is_some(), operand));
            }
            if let Some(simpler) = self.simplify(primitive, width, &operands) {
                return simpler;
            }
        }
        *self.ids.entry(Term { op, width, operands }).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            TermId(self.terms.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: u128, width: Width) -> TermId {
        self.make(Op::Constant(value & mask(width)), width, &[])
    }

    pub fn variable(&mut self, number: u32, width: Width) -> TermId {
        self.make(Op::Variable(number), width, &[])
    }

    /// A primitive whose operands fix its width.
    pub fn primitive(&mut self, primitive: Primitive, operands: &[TermId]) -> TermId {
        let last = self[operands[operands.len() - 1]].width;
        let width = match primitive {
            Primitive::Eq | Primitive::Ult | Primitive::Slt => 1,
            Primitive::Concat => self[operands[0]].width + last,
            Primitive::Hi => last / 2,
            _ => last,
        };
        self.make(Op::Primitive(primitive), width, operands)
    }

    /// The low bits of `term`, or its zero extension.
    pub fn resize(&mut self, term: TermId, width: Width) -> TermId {
        self.make(Op::Primitive(Primitive::Resize), width, &[term])
    }

    /// The value of a term that is a constant.
    pub fn value(&self, id: TermId) -> Option<u128> {
        match self[id].op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// A call of `instance`, inlined.
    pub fn apply(&mut self, instance: &Instance, arguments: &[TermId]) -> TermId {
        self.import(instance.program(), |_, number, _| arguments[number as usize])
    }

    /// `expr`, with `scope` as its variables.
    pub fn expression(&mut self, expr: &Expr, scope: &mut Vec<TermId>) -> TermId {
        match &expr.kind {
            ExprKind::Literal(value) => self.constant(*value, expr.width),
            ExprKind::Variable(index) => scope[*index],
            ExprKind::Call(instance, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|operand| self.expression(operand, scope)).collect();
                self.apply(instance, &operands)
            }
            ExprKind::Let(values) => {
                let outer = scope.len();
                for value in values {
                    let value = self.expression(value, scope);
                    scope.push(value);
                }
                let body = scope[scope.len() - 1];
                scope.truncate(outer);
                body
            }
            ExprKind::Named(_, inner) | ExprKind::Flagged(_, inner) => self.expression(inner, scope),
        }
    }

    /// Copies `program` in. `variable` gives the term for a variable's number and width.
    pub fn import(
        &mut self,
        program: &Program,
        mut variable: impl FnMut(&mut Self, u32, Width) -> TermId,
    ) -> TermId {
        self.rewrite(program, |terms, term| match term.op {
            Op::Variable(number) => Some(variable(terms, number, term.width)),
            _ => None,
        })
    }

    /// Copies `program` in from the leaves up. `replace` sees each term with its new operands.
    pub fn rewrite(
        &mut self,
        program: &Program,
        mut replace: impl FnMut(&mut Self, &Term) -> Option<TermId>,
    ) -> TermId {
        let mut copies: Vec<TermId> = Vec::with_capacity(program.steps().len());
        for step in program.steps() {
            let operands = step.operands.iter().map(|operand| copies[operand.index()]).collect();
            let term = Term { operands, ..*step };
            copies
                .push(replace(self, &term).unwrap_or_else(|| self.make(term.op, term.width, &term.operands)));
        }
        copies[copies.len() - 1]
    }

    /// `root` with some of its terms exchanged for others.
    pub fn substitute(&mut self, root: TermId, replacement: impl Fn(TermId) -> Option<TermId>) -> TermId {
        let mut originals = self.reachable(root).into_iter();
        self.rewrite(&self.program(root), |_, _| originals.next().and_then(&replacement))
    }

    /// `root` and the terms that it depends on, operands first.
    pub fn reachable(&self, root: TermId) -> Vec<TermId> {
        let mut live = vec![false; root.index() + 1];
        live[root.index()] = true;
        for index in (0..live.len()).rev() {
            if live[index] {
                self.terms[index].operands.iter().for_each(|operand| live[operand.index()] = true);
            }
        }
        (0..=root.0).map(TermId).filter(|id| live[id.index()]).collect()
    }

    pub fn program(&self, root: TermId) -> Program {
        let live = self.reachable(root);
        let position = |id: &TermId| TermId(live.partition_point(|earlier| earlier < id) as u32);
        let step =
            |&id: &TermId| Term { operands: self[id].operands.iter().map(position).collect(), ..self[id] };
        Program::new(live.iter().map(step).collect())
    }
}
