//! Hides selected code from llc while it selects the generic instructions in between.
//!
//! llc's bank selection skips machine instructions, but not COPY and its kin, and it gets ours wrong. It
//! cannot map a copy to SCC. It takes a lane mask without a type for a scalar 0 or 1. Its verifier
//! rejects a copy between a 32-bit register and an `s16`. So each of these goes through that run as an
//! `S_NOP` with the same registers as implicit operands, and is put back afterwards.
//!
//! At a border, the generic side meets a new register that has both its type and the class of the
//! selected side. That tells llc the bank: an `s1` in a scalar class is a lane mask.

use std::collections::BTreeMap;

use crate::mir::{Body, Instruction, Operand, RegName, Register, VReg, VRegInfo};

const DISGUISE: &str = "S_NOP";
const SUBREGISTER_OPCODES: &[&str] = &["REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"];

/// The hidden instructions of a module. The operand of a disguise is an index into them.
#[derive(Default)]
pub struct Disguises(Vec<Instruction>);

impl Disguises {
    pub fn apply(&mut self, body: &mut Body) {
        for block in &mut body.blocks {
            for mut instruction in std::mem::take(&mut block.instructions) {
                match bridge(&mut instruction, &mut body.registers) {
                    Some(Bridge::Before(copy)) => block.instructions.extend([copy, self.hide(instruction)]),
                    Some(Bridge::After(copy)) => block.instructions.extend([self.hide(instruction), copy]),
                    None if needs_hiding(&instruction, &body.registers) => {
                        block.instructions.push(self.hide(instruction))
                    }
                    None => block.instructions.push(instruction),
                }
            }
        }
    }

    fn hide(&mut self, instruction: Instruction) -> Instruction {
        let implicit = |flag: &str, register: &Register| {
            let undef = register.has_flag("undef").then(|| "undef".to_owned());
            Operand::Register(Register {
                flags: [flag.to_owned()].into_iter().chain(undef).collect(),
                ..register.clone()
            })
        };
        let mut operands = vec![Operand::Immediate(self.0.len() as i64)];
        operands.extend(instruction.defs.iter().map(|def| implicit("implicit-def", def)));
        operands.extend(instruction.read().map(|source| implicit("implicit", source)));
        self.0.push(instruction);
        Instruction { opcode: DISGUISE.to_owned(), operands, ..Instruction::default() }
    }

    pub fn remove(&self, body: &mut Body) {
        for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            if let Some(original) = self.reveal(instruction) {
                *instruction = original;
            }
        }
    }

    /// llc renumbers the registers, so they are taken from the disguise.
    fn reveal(&self, disguise: &Instruction) -> Option<Instruction> {
        let (DISGUISE, [Operand::Immediate(index), Operand::Register(_), ..]) =
            (&*disguise.opcode, &*disguise.operands)
        else {
            return None;
        };
        let mut original = self.0.get(usize::try_from(*index).ok()?)?.clone();
        let sources = original.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Register(register) if !register.is_marked_def() => Some(register),
            _ => None,
        });
        let renamed = disguise.operands.iter().filter_map(Operand::as_register);
        for (register, renamed) in original.defs.iter_mut().chain(sources).zip(renamed) {
            register.name = renamed.name.clone();
        }
        Some(original)
    }
}

/// The generic half of a copy across a border, and where it goes.
enum Bridge {
    Before(Instruction),
    After(Instruction),
}

/// If `copy` crosses a border, puts a new register in the place of its generic one.
fn bridge(copy: &mut Instruction, registers: &mut BTreeMap<VReg, VRegInfo>) -> Option<Bridge> {
    let ("COPY", [to], [Operand::Register(from), ..]) = (&*copy.opcode, &mut *copy.defs, &mut *copy.operands)
    else {
        return None;
    };
    let info = |register: &Register| registers.get(&register.as_virtual()?);
    let (to_info, from_info) = (info(to)?, info(from)?);
    let (generic, ty, class, inward) = match (to_info.ty, from_info.ty) {
        (Some(ty), None) => (to, ty, class_of_part(from_info.class.as_deref()?, from, ty.bits()), true),
        (None, Some(ty)) => (from, ty, to_info.class.clone()?, false),
        _ => return None,
    };
    let fresh = VReg(registers.last_key_value()?.0.0 + 1);
    registers.insert(fresh, VRegInfo { class: Some(class), ty: Some(ty) });
    let (generic, fresh) = (std::mem::replace(generic, Register::virt(fresh)), Register::virt(fresh));
    Some(if inward {
        Bridge::After(copy_of(generic, fresh))
    } else {
        Bridge::Before(copy_of(fresh, generic))
    })
}

pub fn copy_of(to: Register, from: Register) -> Instruction {
    Instruction {
        defs: vec![to],
        opcode: "COPY".to_owned(),
        operands: vec![Operand::Register(from)],
        ..Instruction::default()
    }
}

/// The class for `bits` that are read from `register`, which may be through a subregister.
fn class_of_part(class: &str, register: &Register, bits: u32) -> String {
    let alignment = if class.ends_with("_align2") { "_align2" } else { "" };
    match (&register.subreg, class.starts_with('s'), bits.next_multiple_of(32)) {
        (None, ..) => class.to_owned(),
        (_, true, bits @ (32 | 64)) => format!("sreg_{bits}"),
        (_, true, bits) => format!("sgpr_{bits}"),
        (_, false, 32) => "vgpr_32".to_owned(),
        (_, false, bits) => format!("vreg_{bits}{alignment}"),
    }
}

fn needs_hiding(instruction: &Instruction, registers: &BTreeMap<VReg, VRegInfo>) -> bool {
    let all = || instruction.written().chain(instruction.read());
    let is_scc = |register: &Register| matches!(&register.name, RegName::Physical(name) if name == "scc");
    let is_selected = |register: &Register| {
        register
            .as_virtual()
            .and_then(|register| registers.get(&register))
            .is_some_and(|info| info.ty.is_none())
    };
    // Copies to and from other physical registers stay, because llc looks for them around a call.
    // Bank selection has no mapping for a fake use.
    let is_target_independent = matches!(&*instruction.opcode, "COPY" | "FAKE_USE")
        || SUBREGISTER_OPCODES.contains(&&*instruction.opcode);
    is_target_independent && all().all(|register| is_scc(register) || is_selected(register))
}
