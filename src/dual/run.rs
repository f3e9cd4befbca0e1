//! A run of instructions as a graph: values in place of VGPRs, and the order that must be kept.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Pairer;
use super::half::Half;
use super::registers::{Vgprs, is_half, name, scalars, single, vgprs};
use crate::mir::{Instruction, Operand, RegName, Register};

/// A set of the run's instructions, or of the gaps before, between and after them.
pub type Set = u128;
pub type ValueId = usize;

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

/// What one VGPR holds for a time. An instruction that updates it in place does not start a new one.
#[derive(Default)]
pub struct Value {
    pub register: u8,
    /// It must stay there: it is seen outside the run, or as part of a tuple or in halves.
    pub is_pinned: bool,
    is_live_in: bool,
    is_live_out: bool,
    /// It may not share a register with the operands of the instruction that makes it.
    is_early: bool,
    writers: Set,
    readers: Set,
}

pub struct Step<'a> {
    /// The instructions that must come earlier, directly or not.
    pub after: Set,
    pub half: Option<Half<'a, ValueId>>,
    /// The value in each operand that is one whole VGPR.
    operands: SmallVec<Option<ValueId>, 8>,
    result: Option<ValueId>,
}

pub struct Run<'a> {
    code: &'a [Instruction],
    pub steps: Vec<Step<'a>>,
    pub values: Vec<Value>,
}

impl<'a> Run<'a> {
    pub const LONGEST: usize = Set::BITS as usize - 1;

    pub fn new(code: &'a [Instruction], live_out: Vgprs, pairer: &Pairer) -> Self {
        let mut run = Self { code, steps: Vec::new(), values: Vec::new() };
        let mut held = HashMap::new();
        // The last writer of each scalar register, and its readers since.
        let mut scalar_users: HashMap<&str, [Set; 2]> = HashMap::new();
        for (index, instruction) in code.iter().enumerate() {
            let mut step = run.read(index, &mut held, pairer.ties(instruction));
            for register in instruction.read().flat_map(|operand| scalars(name(operand))) {
                let [writer, readers] = scalar_users.entry(register).or_default();
                (step.after, *readers) = (step.after | *writer, *readers | 1 << index);
            }
            for register in instruction.written().flat_map(|operand| scalars(name(operand))) {
                let [writer, readers] = scalar_users.insert(register, [1 << index, 0]).unwrap_or_default();
                step.after |= writer | readers;
            }
            step.after = members(step.after & !(1 << index))
                .fold(0, |all, earlier| all | 1 << earlier | run.steps[earlier].after);
            let sources = std::array::from_fn(|index| step.operands.get(index).copied().flatten());
            step.half = Half::of(instruction, pairer.target)
                .zip(step.result)
                .map(|(half, result)| half.with(result, sources));
            run.steps.push(step);
        }
        for register in live_out.iter() {
            let id = run.held_in(register, &mut held);
            (run.values[id].is_live_out, run.values[id].is_pinned) = (true, true);
        }
        run
    }

    fn held_in(&mut self, register: u8, held: &mut HashMap<u8, ValueId>) -> ValueId {
        *held.entry(register).or_insert_with(|| {
            self.values.push(Value { register, is_pinned: true, is_live_in: true, ..Value::default() });
            self.values.len() - 1
        })
    }

    /// Notes what an instruction does with VGPRs. If it `ties`, a result in an operand's register stays there.
    fn read(&mut self, index: usize, held: &mut HashMap<u8, ValueId>, ties: bool) -> Step<'a> {
        let instruction = &self.code[index];
        let mut step = Step { after: 0, half: None, operands: SmallVec::new(), result: None };
        for operand in instruction.operands.iter().map(Operand::as_register) {
            let whole = operand.and_then(single).map(|register| self.held_in(register, held));
            for register in operand.into_iter().flat_map(|operand| vgprs(name(operand))) {
                let id = self.held_in(register, held);
                let value = &mut self.values[id];
                value.is_pinned |= whole.is_none();
                value.readers |= 1 << index;
                step.after |= value.writers;
            }
            step.operands.push(whole);
        }
        for result in &instruction.defs {
            for register in vgprs(name(result)) {
                let is_read =
                    held.get(&register).is_some_and(|&old| self.values[old].readers >> index & 1 == 1);
                if !(is_half(result) || ties && is_read) {
                    held.insert(register, self.values.len());
                    self.values.push(Value { register, ..Value::default() });
                }
                let id = self.held_in(register, held);
                let value = &mut self.values[id];
                step.after |= value.writers | value.readers;
                value.writers |= 1 << index;
                value.is_early |= result.has_flag("early-clobber");
                value.is_pinned |= single(result).is_none();
                step.result = step.result.or(single(result).map(|_| id));
            }
        }
        step
    }

    /// The gaps in which each value needs its register, if the instructions come in this order.
    pub fn spans(&self, order: &[usize]) -> Vec<Set> {
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &step)| places[step] = place);
        let span = |value: &Value| {
            let written = || members(value.writers).map(|step| places[step] + 1);
            let read = members(value.readers).map(|step| places[step]);
            let first = written()
                .min()
                .filter(|_| !value.is_live_in)
                .map_or(0, |gap| gap - usize::from(value.is_early));
            let last = written().chain(read).max().filter(|_| !value.is_live_out).unwrap_or(order.len());
            Set::MAX << first & Set::MAX >> (Self::LONGEST - last)
        };
        self.values.iter().map(span).collect()
    }

    /// An instruction with the registers that its values have now. It no longer says where they die.
    pub fn write(&self, index: usize) -> Instruction {
        let (mut instruction, step) = (self.code[index].clone(), &self.steps[index]);
        let rename = |register: &mut Register, value: Option<ValueId>| {
            register.flags.retain(|flag| flag != "killed");
            if let Some(value) = value.filter(|_| single(register).is_some()) {
                register.name = RegName::Physical(format!("vgpr{}", self.values[value].register));
            }
        };
        instruction.defs.iter_mut().for_each(|result| rename(result, step.result));
        for (operand, &value) in instruction.operands.iter_mut().zip(&step.operands) {
            if let Operand::Register(register) = operand {
                rename(register, value);
            }
        }
        instruction
    }
}
