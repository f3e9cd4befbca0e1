//! Orders operands so that llc can pair more instructions for dual issue.
//!
//! The two halves of a pair must read their first operands from different register banks, and their
//! second ones too. So two instructions with the same VGPR in the same position never pair, wherever
//! it is allocated. Readers of one VGPR take turns with their positions.

use hashbrown::HashMap;

use crate::mir::{Body, Operand, VReg};
use crate::target::Target;

/// Opcodes whose operands can be exchanged: the opcode for that, and where the two operands are.
const EXCHANGES: [(&str, &str, [usize; 2]); 10] = [
    ("V_ADD_F32_e64", "V_ADD_F32_e64", [1, 3]),
    ("V_SUB_F32_e64", "V_SUBREV_F32_e64", [1, 3]),
    ("V_SUBREV_F32_e64", "V_SUB_F32_e64", [1, 3]),
    ("V_MUL_F32_e64", "V_MUL_F32_e64", [1, 3]),
    ("V_MIN_F32_e64", "V_MIN_F32_e64", [1, 3]),
    ("V_MAX_F32_e64", "V_MAX_F32_e64", [1, 3]),
    ("V_FMAC_F32_e64", "V_FMAC_F32_e64", [1, 3]),
    ("V_FMAAK_F32", "V_FMAAK_F32", [0, 1]),
    ("V_ADD_U32_e64", "V_ADD_U32_e64", [0, 1]),
    ("V_AND_B32_e64", "V_AND_B32_e64", [0, 1]),
];

pub fn separate_shared_sources(body: &mut Body, target: &Target) {
    let is_vgpr = |register: &VReg| body.registers[register].class.as_deref() == Some("vgpr_32");
    for block in body.blocks.iter_mut().filter(|_| target.dual_issues()) {
        // The last reader of each VGPR, and the position that it has it in.
        let mut last = HashMap::<VReg, (usize, usize)>::new();
        for (time, instruction) in block.instructions.iter_mut().enumerate() {
            let Some(&(_, exchanged, at)) = EXCHANGES.iter().find(|row| row.0 == instruction.opcode) else {
                continue;
            };
            let has_modifiers =
                at[1] == 3 && [0, 2].iter().any(|&at| instruction.operands[at] != Operand::Immediate(0));
            let mut sources = at.map(|at| instruction.operands[at].as_virtual().filter(is_vgpr));
            let [Some(first), Some(second)] = sources else { continue };
            if has_modifiers {
                continue;
            }
            let clash = [first, second].into_iter().enumerate().filter_map(|(position, source)| {
                last.get(&source).map(|&(time, theirs)| (time, theirs == position))
            });
            if clash.max().is_some_and(|(_, same)| same) {
                instruction.operands.swap(at[0], at[1]);
                instruction.opcode = exchanged.into();
                sources.reverse();
            }
            last.extend(
                sources
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .map(|(position, source)| (source, (time, position))),
            );
        }
    }
}
