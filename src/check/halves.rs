//! Checks what goes into one half of a VGPR.
//!
//! llc's verifier lets a whole register stand for its low half in a `REG_SEQUENCE`. But if that register was
//! itself put together from halves, the search for dead lanes takes its low half for unused and deletes it.

use hashbrown::HashSet;

use super::{Findings, Kind};
use crate::mir::{Instruction, Operand, VReg};

/// The registers seen so far that were put together from halves.
#[derive(Default)]
pub struct Assembled(HashSet<VReg>);

impl Assembled {
    pub fn step(&mut self, subject: &super::Subject, findings: &mut Findings) {
        let Instruction { opcode, operands, defs, .. } = subject.instruction;
        let is_assembled = |operand: &Operand| {
            operand.as_register().is_some_and(|register| {
                register.subreg.is_none()
                    && register.as_virtual().is_some_and(|number| self.0.contains(&number))
            })
        };
        let is_half = |pair: &&[Operand; 2]| matches!(&pair[1], Operand::Other(index) if index.ends_with(".lo16") || index.ends_with(".hi16"));
        let mut halves = operands.as_chunks::<2>().0.iter().filter(is_half).peekable();
        let assembles = match opcode.as_str() {
            "REG_SEQUENCE" => halves.peek().is_some(),
            "COPY" | "PHI" => operands.iter().any(is_assembled),
            _ => return,
        };
        if halves.any(|pair| is_assembled(&pair[0])) {
            findings.push((Kind::Half, "a whole register that is made of halves stands for one half".into()));
        }
        let whole = defs.first().filter(|def| assembles && subject.registers.name(def) == Some("vgpr_32"));
        self.0.extend(whole.and_then(|def| def.as_virtual()));
    }
}
