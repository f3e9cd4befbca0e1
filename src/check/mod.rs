//! Decides whether selected code is legal on a processor.
//!
//! # Why this is a check
//!
//! The selector builds instructions from its own tables of encodings, and a mistake in those would pass
//! any test that used them too. Nothing here does. The checker sees only the finished MIR, the name of
//! the processor and the wave size. What an instruction is comes from LLVM's conventions for naming
//! opcodes and register classes, and what a processor allows is stated here again, as llvm-mc has it.
//! So an illegal instruction gets through only if two separate descriptions are wrong in the same way.
//!
//! The checks are local, and they compose. Each instruction is encodable on its own (`operands`,
//! `modifiers`). No value moves from a vector to a scalar register except by an instruction that picks a
//! lane (`banks`). Each register that is read holds a value: virtual ones by dominance, and SCC and VCC
//! by a live definition in the same block, and M0 by one on every path (`values`).
//!
//! It does not say that the code computes the right thing. It skips generic instructions, and leaves the
//! operand lists of memory instructions to llc, whose verifier reads every function after it.

mod banks;
mod chip;
mod constants;
mod halves;
mod modifiers;
mod opcode;
mod operands;
mod registers;
mod values;

use std::fmt;

pub use chip::Chip;

use crate::mir::{Body, Instruction};
use opcode::Opcode;
use registers::Registers;

/// The rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    VectorToScalarCopy,
    /// An operand is in the wrong kind of register.
    Bank,
    ConstantBus,
    Literal,
    Sdwa,
    OpSel,
    PackedIntegerNegation,
    /// The processor has no instructions of this sort.
    Unavailable,
    /// SCC, VCC or M0 is read without a live definition.
    DeadRegister,
    Alignment,
    /// A 32-bit register stands where llc handles only one of 16 bits.
    Half,
    Dominance,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub kind: Kind,
    pub message: String,
    pub block: u32,
    /// The line of the input that the instruction came from, or 0.
    pub line: u32,
    /// The instruction, as MIR.
    pub instruction: String,
}

impl Violation {
    pub fn place(&self) -> String {
        match self.line {
            0 => format!("bb.{}", self.block),
            line => format!("bb.{}, line {line}", self.block),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}: {}", self.place(), self.message, self.instruction)
    }
}

/// What is wrong with one instruction.
type Findings = Vec<(Kind, String)>;

/// One instruction, with all that the checks may know about it.
struct Subject<'a> {
    instruction: &'a Instruction,
    opcode: Opcode<'a>,
    registers: Registers<'a>,
    chip: Chip,
}

/// Every violation in `body`, in layout order.
pub fn check(body: &Body, chip: Chip) -> Vec<Violation> {
    let mut definitions = values::Definitions::new(body);
    let (mut violations, mut assembled) = (Vec::new(), halves::Assembled::default());
    for (block, mut special) in body.blocks.iter().zip(values::SpecialRegisters::at_starts(body)) {
        for (index, instruction) in block.instructions.iter().enumerate() {
            let subject = Subject {
                instruction,
                opcode: Opcode::new(&instruction.opcode),
                registers: Registers(body),
                chip,
            };
            let mut findings = Findings::new();
            banks::check(&subject, &mut findings);
            operands::check(&subject, &mut findings);
            modifiers::check(&subject, &mut findings);
            assembled.step(&subject, &mut findings);
            special.step(instruction, &mut findings);
            definitions.check(block.number, index, instruction, &mut findings);
            violations.extend(findings.into_iter().map(|(kind, message)| Violation {
                kind,
                message,
                block: block.number,
                line: instruction.line,
                instruction: body.show(instruction).to_string(),
            }));
        }
    }
    violations
}
