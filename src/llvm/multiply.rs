//! Repairs the legalizer's expansion of a wide multiply.
//!
//! The expansion skips partial products that are known to be zero. If it skips all those of a word, it adds
//! `$noreg` in place of that word.

use crate::mir::{Body, Instruction, Operand, Register, Type, VRegInfo};

/// Replaces each `$noreg` operand of an addition by zero.
pub fn define_skipped_products(body: &mut Body) {
    let missing = Operand::Register(Register::physical("noreg"));
    let is_incomplete = |it: &Instruction| {
        ["G_ADD", "G_UADDO", "G_UADDE"].contains(&&*it.opcode) && it.operands.contains(&missing)
    };
    for block_index in 0..body.blocks.len() {
        while let Some(index) = body.blocks[block_index].instructions.iter().position(is_incomplete) {
            let zero = body.declare(VRegInfo { class: None, ty: Some(Type::scalar(32)) });
            let instructions = &mut body.blocks[block_index].instructions;
            for operand in instructions[index].operands.iter_mut().filter(|operand| **operand == missing) {
                *operand = zero.into();
            }
            let constant = Instruction {
                defs: vec![Register::virt(zero)],
                opcode: "G_CONSTANT".into(),
                operands: vec![Operand::Constant { bits: 0, text: "i32 0".into() }],
                ..Instruction::default()
            };
            instructions.insert(index, constant);
        }
    }
}
