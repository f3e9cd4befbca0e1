//! Recognizes, and repairs where it can, the code for which a step of LLVM 22 is known to be wrong.

use hashbrown::HashSet;

use crate::mir::{Body, Operand};

/// SelectionDAG rounds a product to f16 by a multiply-add of +0.0, which turns a -0.0 into +0.0. This makes
/// the addend -0.0, and says whether there was one. A zero that the program itself adds is in a register.
pub fn repair_products(body: &mut Body) -> bool {
    const NEGATED: Operand = Operand::Immediate(1);
    let mut repaired = false;
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if instruction.opcode.contains("_MIX")
            && let [_, _, _, _, modifiers @ Operand::Immediate(0), Operand::Immediate(0), ..] =
                &mut instruction.operands[..]
        {
            (*modifiers, repaired) = (NEGATED, true);
        }
    }
    repaired
}

/// The SDWA peephole folds a sign extension into a float operand, which cannot extend.
pub fn may_drop_sign(body: &Body) -> bool {
    const EXTENDING: [&str; 3] = ["V_ASHR", "V_BFE_I32", "COPY"];
    let mut extended = HashSet::new();
    for instruction in body.instructions() {
        let kind = EXTENDING.iter().find(|&start| instruction.opcode.starts_with(start));
        if kind.is_some_and(|&kind| {
            kind != "COPY" || instruction.virtual_uses().any(|it| extended.contains(&it))
        }) {
            extended.extend(instruction.virtual_defs());
        }
    }
    let takes_floats = |opcode: &str| ["_F16", "_F32", "CNDMASK"].iter().any(|part| opcode.contains(part));
    let mut readers = body.instructions().filter(|instruction| takes_floats(&instruction.opcode));
    readers.any(|reader| reader.virtual_uses().any(|register| extended.contains(&register)))
}
