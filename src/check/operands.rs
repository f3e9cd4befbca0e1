//! Checks literals, and the constant bus that carries them and scalar registers to the vector unit.

use super::opcode::Encoding;
use super::registers::Bank;
use super::{Findings, Kind, Subject};
use crate::mir::{Operand, RegName, Register};

#[derive(PartialEq)]
enum Literal<'a> {
    Bits(u32),
    /// An address that is known later.
    Symbol(&'a str),
}

impl Subject<'_> {
    pub(super) fn explicit(&self) -> &[Operand] {
        let operands = &self.instruction.operands;
        let is_implicit = |operand: &Operand| operand.as_register().is_some_and(Register::is_implicit);
        &operands[..operands.iter().position(is_implicit).unwrap_or(operands.len())]
    }

    pub(super) fn may_be_vector(&self, operand: &Operand) -> bool {
        operand.as_register().is_some_and(|register| self.registers.bank(register) != Some(Bank::Scalar))
    }
}

pub fn check(subject: &Subject, findings: &mut Findings) {
    let Subject { opcode, chip, .. } = subject;
    if !opcode.is_vector_alu() && opcode.encoding != Encoding::ScalarAlu {
        return;
    }
    let literals = literals(subject, findings);
    let most = match opcode.encoding {
        Encoding::Sdwa | Encoding::Dpp => 0,
        Encoding::Vop3 | Encoding::Vop3p => usize::from(chip.has_vop3_literal()),
        _ => 1,
    };
    if literals.len() > most {
        let message = match most {
            0 => "this encoding takes no literal here, and the operand is not an inline constant".to_owned(),
            _ => format!("an instruction takes one literal, and this has {}", literals.len()),
        };
        findings.push((Kind::Literal, message));
    }
    if opcode.is_vector_alu() {
        let reads = literals.len() + scalar_reads(subject);
        let limit = if opcode.is_wide_shift() { 1 } else { chip.constant_bus() };
        if reads > limit {
            let message = format!(
                "this reads {reads} scalar registers and literals, and the constant bus carries {limit}"
            );
            findings.push((Kind::ConstantBus, message));
        }
    }
}

/// The distinct ones.
fn literals<'a>(subject: &'a Subject, findings: &mut Findings) -> Vec<Literal<'a>> {
    let Subject { opcode, chip, .. } = subject;
    let explicit = subject.explicit();
    let mut literals = Vec::new();
    for (place, operand) in explicit.iter().enumerate() {
        let format = opcode.format_at(place);
        let literal = match operand {
            Operand::Immediate(_) if opcode.is_large_field(place, explicit.len()) => continue,
            Operand::Immediate(value) => {
                if opcode.encoding != Encoding::WithConstant(place) && format.is_inline(*value, *chip) {
                    continue;
                }
                let Some(bits) = format.literal(*value) else {
                    findings.push((
                        Kind::Literal,
                        format!("no 32-bit literal stands for {value:#x} in this operand"),
                    ));
                    continue;
                };
                Literal::Bits(bits)
            }
            Operand::Other(symbol) => Literal::Symbol(symbol),
            _ => continue,
        };
        if !literals.contains(&literal) {
            literals.push(literal);
        }
    }
    literals
}

/// A register counts once however often it is read. A part of it is another register.
fn scalar_reads(subject: &Subject) -> usize {
    let Subject { instruction, opcode, registers, .. } = subject;
    let mut reads = Vec::new();
    for register in instruction.read().filter(|register| registers.bank(register) == Some(Bank::Scalar)) {
        let physical = match &register.name {
            RegName::Physical(name) => name,
            RegName::Virtual(_) => "",
        };
        let counts = match physical {
            "sgpr_null" | "sgpr_null64" => false,
            // Its lane number has a way of its own.
            "m0" => !opcode.name.starts_with("V_WRITELANE_"),
            _ => !register.is_implicit() || physical.starts_with("vcc"),
        };
        if counts && !reads.contains(&(&register.name, &register.subreg)) {
            reads.push((&register.name, &register.subreg));
        }
    }
    reads.len()
}
