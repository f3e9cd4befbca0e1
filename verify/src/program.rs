//! The evaluator: one term, laid out flat.

use smallvec::SmallVec;

use crate::{Op, Primitive, Term, mask};

/// A list of steps, in which operands are earlier positions and the last step is the result.
#[derive(Clone, Debug)]
pub struct Program {
    steps: Box<[Term]>,
}

impl Program {
    pub(crate) fn new(steps: Box<[Term]>) -> Program {
        Program { steps }
    }

    pub fn steps(&self) -> &[Term] {
        &self.steps
    }

    /// The result, or `None` if it depends on an opaque function or on a missing input. The arm
    /// of a `select` that is not taken does not count.
    #[inline]
    pub fn evaluate(&self, variable: impl Fn(u32) -> Option<u64>, parameters: &[u64]) -> Option<u128> {
        self.interpret(|step, _| match step.op {
            Op::Variable(number) => variable(number).map(u128::from),
            Op::Parameter(number) => parameters.get(number as usize).map(|&value| value.into()),
            _ => None,
        })
    }

    /// The result, where `unknown` gives the value of each variable, parameter and opaque call.
    #[inline]
    pub fn interpret(&self, mut unknown: impl FnMut(&Term, &[u128]) -> Option<u128>) -> Option<u128> {
        let mut values = SmallVec::<Option<u128>, 96>::new();
        for step in &self.steps {
            let value = match step.op {
                Op::Constant(value) => Some(value),
                Op::Primitive(primitive) => self.primitive(primitive, step, &values),
                Op::Variable(_) | Op::Parameter(_) => {
                    unknown(step, &[]).map(|value| value & mask(step.width))
                }
                Op::Opaque(_) => {
                    let operands = step.operands.iter().map(|operand| values[operand.index()]);
                    let operands: Option<SmallVec<u128, 4>> = operands.collect();
                    operands
                        .and_then(|operands| unknown(step, &operands))
                        .map(|value| value & mask(step.width))
                }
            };
            values.push(value);
        }
        values.pop()?
    }

    #[inline]
    fn primitive(&self, primitive: Primitive, step: &Term, values: &[Option<u128>]) -> Option<u128> {
        let (last, operands) = match step.operands[..] {
            [a] => (a, [values[a.index()]?, 0, 0]),
            [a, b] => (b, [values[a.index()]?, values[b.index()]?, 0]),
            [a, b, c] if primitive == Primitive::Select => {
                return values[if values[a.index()]? == 1 { b } else { c }.index()];
            }
            [a, b, c] => (c, [values[a.index()]?, values[b.index()]?, values[c.index()]?]),
            _ => return None,
        };
        primitive.evaluate(step.width, self.steps[last.index()].width, operands)
    }
}
