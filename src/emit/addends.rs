//! Keeps llc from giving a multiply-add two literals.
//!
//! llc's peephole pass folds a moved constant that has one reader into that reader's addend, making
//! `v_fmaak_f32`, and does not look for a literal among the factors. So such a factor is moved into a
//! register too. llc then folds one of the two, and the final code costs the same.

use hashbrown::HashMap;

use crate::mir::{Body, Instruction, Operand, Register, VReg};
use crate::target::{Format, Target};

const MULTIPLY_ADDS: [&str; 4] = ["V_FMA_F32_e64", "V_FMAC_F32_e64", "V_MAD_F32_e64", "V_MAC_F32_e64"];
const MOVES: [&str; 2] = ["S_MOV_B32", "V_MOV_B32_e32"];
const FACTORS: [usize; 2] = [1, 3];
const ADDEND: usize = 5;

pub fn separate_literals(body: &mut Body, target: &Target) {
    let is_literal = |operand: &Operand| matches!(*operand, Operand::Immediate(value) if !Format::B32.is_inline(value, target));
    let mut readers = HashMap::<VReg, u32>::new();
    for register in body.instructions().flat_map(Instruction::virtual_uses) {
        *readers.entry(register).or_default() += 1;
    }
    let foldable: HashMap<VReg, Instruction> = body
        .instructions()
        .filter(|instruction| MOVES.contains(&&*instruction.opcode) && is_literal(&instruction.operands[0]))
        .filter_map(|instruction| Some((instruction.defs[0].as_virtual()?, instruction)))
        .filter(|(register, _)| readers.get(register) == Some(&1))
        .map(|(register, instruction)| (register, instruction.clone()))
        .collect();

    for block in &mut body.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if MULTIPLY_ADDS.contains(&&*instruction.opcode)
                && let Some(addend) = instruction.operands[ADDEND].as_virtual()
                && let Some(model) = foldable.get(&addend)
                && let Some(factor) = FACTORS.into_iter().find(|&at| is_literal(&instruction.operands[at]))
            {
                let fresh = VReg(body.registers.keys().next_back().map_or(0, |last| last.0 + 1));
                body.registers.insert(fresh, body.registers[&addend].clone());
                let mut moved = Instruction { defs: vec![Register::virt(fresh)], ..model.clone() };
                let register = Operand::Register(Register::virt(fresh));
                moved.operands[0] = std::mem::replace(&mut instruction.operands[factor], register);
                block.instructions.push(moved);
            }
            block.instructions.push(instruction);
        }
    }
}
