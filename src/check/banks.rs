//! Checks that each operand is in a register that the instruction can read or write.

use super::opcode::Encoding;
use super::registers::Bank;
use super::{Findings, Kind, Subject};
use crate::mir::{Operand, RegName, Register};

/// How the name starts, and the place of the lane mask that the VOP3 form reads.
const MASK_SOURCES: &[(&[&str], usize)] = &[(&["V_CNDMASK_"], 4), (&["V_ADDC_", "V_SUBB_", "V_SUBBREV_"], 2)];

/// Likewise for other sources that cannot be vector registers.
const SCALAR_SOURCES: &[(&[&str], usize)] = &[
    (&["V_WRITELANE_"], 0),
    (&["V_WRITELANE_", "V_READLANE_"], 1),
    (&["V_PERMLANE16_B32", "V_PERMLANEX16_B32"], 3),
    (&["V_PERMLANE16_B32", "V_PERMLANEX16_B32"], 5),
];

const LANE_READS: &[&str] = &["V_READLANE_", "V_READFIRSTLANE_"];

pub fn check(subject: &Subject, findings: &mut Findings) {
    let Subject { instruction, opcode, registers, .. } = subject;
    let is_vector = |register: &&Register| registers.bank(register) == Some(Bank::Vector);
    match opcode.encoding {
        Encoding::Transfer => {
            let to_scalar = instruction.defs.iter().any(|def| registers.bank(def) == Some(Bank::Scalar));
            if let Some(source) = instruction.read().find(is_vector).filter(|_| to_scalar) {
                let message =
                    format!("{source} has a value for each lane, and is moved to a scalar register");
                findings.push((Kind::VectorToScalarCopy, message));
            }
            return;
        }
        Encoding::Scalar | Encoding::ScalarAlu => {
            // An implicit operand of the last instruction only keeps a result alive.
            let is_read = |register: &&Register| !register.is_implicit() || instruction.opcode != "S_ENDPGM";
            for register in instruction.written().chain(instruction.read().filter(is_read)).filter(is_vector)
            {
                findings.push((
                    Kind::Bank,
                    format!("a scalar instruction cannot use the vector register {register}"),
                ));
            }
        }
        Encoding::Other => {}
        _ => {
            check_vector_results(subject, findings);
            check_vector_sources(subject, findings);
        }
    }
    for register in instruction.written().chain(instruction.read()).filter(|register| !register.is_implicit())
    {
        if !is_aligned(subject, register) && instruction.opcode != "IMPLICIT_DEF" {
            findings.push((Kind::Alignment, format!("{register} is not aligned as this processor needs")));
        }
    }
}

fn check_vector_results(subject: &Subject, findings: &mut Findings) {
    let Subject { instruction, opcode, registers, .. } = subject;
    // A second result is a carry or a flag, except that these exchange two registers.
    let has_flag = !opcode.name.contains("SWAP");
    for (place, def) in instruction.defs.iter().enumerate() {
        if opcode.is_compare() || (place == 1 && has_flag) {
            check_lane_mask(subject, def, findings);
            continue;
        }
        let scalar = opcode.starts_with_any(LANE_READS) || opcode.name.starts_with("V_S_");
        if registers.bank(def) == Some(if scalar { Bank::Vector } else { Bank::Scalar }) {
            findings.push((Kind::Bank, format!("this instruction cannot write {def}")));
        }
    }
}

fn check_vector_sources(subject: &Subject, findings: &mut Findings) {
    let Subject { instruction, opcode, registers, .. } = subject;
    let explicit = subject.explicit();
    let listed = |table: &[(&[&str], usize)], place| {
        table.iter().any(|(starts, at)| *at == place && opcode.starts_with_any(starts))
    };
    for (place, operand) in explicit.iter().enumerate() {
        let needs_vector = match opcode.encoding {
            _ if opcode.starts_with_any(LANE_READS) => place == 0,
            // These list their result among the operands.
            _ if instruction.defs.is_empty() && opcode.name.starts_with("V_MOVREL") => false,
            Encoding::Short => place > 0,
            Encoding::WithConstant(constant) => place > 0 && place != constant,
            _ => false,
        };
        match operand {
            Operand::Register(mask) if opcode.encoding == Encoding::Vop3 && listed(MASK_SOURCES, place) => {
                check_lane_mask(subject, mask, findings);
            }
            _ if listed(SCALAR_SOURCES, place) && registers.operand_bank(operand) == Some(Bank::Vector) => {
                findings.push((Kind::Bank, format!("{operand} must be scalar")));
            }
            _ if needs_vector && !subject.may_be_vector(operand) => {
                findings.push((Kind::Bank, format!("{operand} must be a vector register")));
            }
            _ => {}
        }
    }
}

fn check_lane_mask(subject: &Subject, register: &Register, findings: &mut Findings) {
    let Subject { registers, chip, .. } = subject;
    let wrong_size = registers.extent(register).is_some_and(|(_, dwords)| 32 * dwords != chip.wave_size);
    if wrong_size || registers.bank(register) == Some(Bank::Vector) {
        let message = format!("{register} must be a lane mask: {} bits in scalar registers", chip.wave_size);
        findings.push((Kind::Bank, message));
    }
}

fn is_aligned(subject: &Subject, register: &Register) -> bool {
    let Subject { registers, chip, .. } = subject;
    let Some((first, dwords @ 2..)) = registers.extent(register) else { return true };
    match registers.bank(register) {
        // Every scalar class is aligned as a whole.
        Some(Bank::Scalar) => first % dwords.next_power_of_two().min(4) == 0,
        Some(Bank::Vector) if chip.has_paired_vgprs() => {
            let is_physical = matches!(register.name, RegName::Physical(_));
            first % 2 == 0
                && (is_physical || registers.name(register).is_some_and(|class| class.ends_with("_align2")))
        }
        _ => true,
    }
}
