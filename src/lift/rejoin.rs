//! Takes out the waterfall loops that LLVM's bank selection has put in.
//!
//! Inside one, the active lanes change in the middle of a block, which the skeleton cannot express.
//! What the loop computes is simply its body on the divergent values, and selection decides afresh
//! how to do that.

use std::borrow::Cow;

use crate::mir::{Body, Instruction, Operand};

fn is_back_edge(instruction: &Instruction) -> bool {
    instruction.opcode == "SI_WATERFALL_LOOP"
}

pub fn without_waterfalls(body: &Body) -> Cow<'_, Body> {
    let mut body = Cow::Borrowed(body);
    while let Some(latch) =
        body.blocks.iter().position(|block| block.instructions.last().is_some_and(is_back_edge))
    {
        let blocks = &mut body.to_mut().blocks;
        let target = blocks[latch].instructions.pop().and_then(|branch| branch.operands.into_iter().next());
        blocks[latch].successors.retain(|&(number, _)| Some(Operand::Block(number)) != target);
        blocks[latch].successors.iter_mut().for_each(|(_, probability)| *probability = None);
        let header =
            blocks.iter().position(|block| Some(Operand::Block(block.number)) == target).unwrap_or(latch);

        // LLVM lays out the header, the body and the block that restores the lanes in this order.
        for block in blocks.iter_mut().take(latch + 2).skip(header) {
            block
                .instructions
                .retain(|instruction| !instruction.writes("exec") && !instruction.writes("exec_lo"));
        }
        // The one phi is of the lanes that are left.
        blocks[header].instructions.retain(|instruction| !instruction.is_phi());
        for instruction in
            blocks.iter_mut().take(latch + 1).skip(header).flat_map(|block| &mut block.instructions)
        {
            if matches!(instruction.opcode.as_str(), "V_READFIRSTLANE_B32" | "V_MOV_B32_e32")
                && instruction.virtual_uses().count() == 1
            {
                instruction.opcode = "COPY".into();
                instruction.operands.truncate(1);
            }
        }
    }
    body
}
