//! The two instructions that only `raise` writes.

use egg::Id;
use eggsel_verify::{Expr, ExprKind, Instance};
use smallvec::SmallVec;

use super::value::Value;
use super::{Lifted, Lifter, result};
use crate::mir::{Instruction, Operand};
use crate::rules::{MAX_ARITY, Width};

/// Calls the function of the semantics that its first operand names, on the low bits of the others.
pub const APPLY: &str = "APPLY";
/// Whether a boolean is true in any active lane.
pub const ANY_LANE: &str = "ANY_LANE";

impl<'a> Lifter<'a, '_> {
    pub(super) fn semantics(&mut self, source: &'a Instruction) -> Lifted<bool> {
        let class = match (source.opcode.as_str(), source.operands.split_first()) {
            (APPLY, Some((Operand::Other(name), operands))) => {
                let class = self.call(name, operands)?;
                self.finish_pinned(class)
            }
            (ANY_LANE, _) => self.any_lane(source)?,
            _ => return Ok(false),
        };
        let register = result(source)?;
        // The outermost operation has been counted as read once.
        self.graph.count_reads(class, self.reads_of(register).saturating_sub(1));
        self.define(register, Value::scalar(class, self.graph));
        Ok(true)
    }

    fn any_lane(&mut self, source: &Instruction) -> Lifted<Id> {
        let condition = self.condition(source, 0)?;
        if self.graph[condition].uniform {
            return Ok(condition);
        }
        let lanes = self.lanes_of(condition);
        let none = self.graph.constant(0, self.graph[lanes].width);
        Ok(self.graph.apply(self.graph.book().words.ne, 1, &[lanes, none]))
    }

    fn call(&mut self, name: &str, operands: &[Operand]) -> Lifted<Id> {
        let rules = self.graph.book().rules;
        let instance = rules.function(name).and_then(|function| rules.only_instance(function));
        let instance = instance.filter(|it| it.widths.len() == operands.len() + 1);
        let instance =
            instance.ok_or_else(|| format!("`{name}` is no function of {} operands", operands.len()))?;
        let mut classes = Vec::new();
        for (operand, &width) in operands.iter().zip(&instance.widths) {
            classes.push(match *operand {
                Operand::Immediate(bits) => self.graph.constant(bits.cast_unsigned(), width),
                _ => {
                    let value = self.value(operand.as_virtual().ok_or("a virtual register is missing")?)?;
                    let stored = u32::from(value.width) * value.parts.len() as u32;
                    let value = value.widen(stored.max(width.into())).slice(0, width.into(), self.graph)?;
                    value.class(width, self.graph)
                }
            });
        }
        self.inline(&instance, &classes)
    }

    fn inline(&mut self, instance: &Instance, operands: &[Id]) -> Lifted<Id> {
        let (book, width) = (self.graph.book(), instance.width());
        let constant = |index: u32| self.graph[operands[index as usize]].constant;
        if operands.iter().all(|&operand| self.graph[operand].constant.is_some())
            && self.graph.find_variable_reads(instance) == 0
            && let Some(bits) = instance.program().evaluate(constant, self.graph.parameters())
        {
            return Ok(self.graph.constant(bits as u64, width));
        }
        let name = book.rules.function_name(instance.function);
        match (book.rules.op(name), instance.body()) {
            (Some(op), _) => {
                let class = match *operands {
                    [whole] if op == book.words.trunc => self.part(whole, 0, width),
                    [whole] if op == book.words.hi => self.part(whole, 1, width),
                    _ => None,
                };
                let class = class.or_else(|| self.apply_in_mode(op, width, operands));
                let class =
                    class.ok_or_else(|| format!("no instruction computes `{name}` in a variable mode"))?;
                Ok(self.graph.commit(class, &[], 1))
            }
            (None, Some(body)) => self.expression(body, &mut operands.to_vec()),
            (None, None) => Err(format!("`{name}` is not an operation")),
        }
    }

    /// The value that the low or the high half of a class was made from. Refinements are chosen before
    /// any rule could find it.
    fn part(&self, whole: Id, half: usize, width: Width) -> Option<Id> {
        let words = &self.graph.book().words;
        let joined = self.graph.operands(whole, words.concat).map(|halves| halves[1 - half]);
        let extended = self.graph.operands(whole, words.zext).filter(|_| half == 0).map(|inner| inner[0]);
        joined.chain(extended).find(|&part| self.graph[part].width == width)
    }

    fn expression(&mut self, expr: &Expr, scope: &mut Vec<Id>) -> Lifted<Id> {
        match &expr.kind {
            ExprKind::Literal(value) => Ok(self.graph.constant(*value as u64, expr.width)),
            ExprKind::Variable(index) => Ok(scope[*index]),
            ExprKind::Call(instance, operands) => {
                let chooses = self.graph.book().rules.function_name(instance.function) == "select";
                let mut classes = SmallVec::<Id, MAX_ARITY>::new();
                for operand in operands {
                    classes.push(self.expression(operand, scope)?);
                    // A reader chooses by its modifiers, and the other arm would only crowd the graph.
                    if let (true, [condition]) = (chooses, &classes[..])
                        && let Some(holds) = self.graph[*condition].constant
                    {
                        return self.expression(&operands[2 - holds as usize], scope);
                    }
                }
                self.inline(instance, &classes)
            }
            ExprKind::Let(values) => {
                let mut inner = scope.clone();
                for value in values {
                    let class = self.expression(value, &mut inner)?;
                    inner.push(class);
                }
                Ok(inner[inner.len() - 1])
            }
            ExprKind::Named(_, inner) | ExprKind::Flagged(_, inner) => self.expression(inner, scope),
        }
    }
}
