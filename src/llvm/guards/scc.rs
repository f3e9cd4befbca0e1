//! SIPreEmitPeephole deletes the `vcc = s_and exec, vcc` between a compare and a branch, even if an instruction
//! reads the SCC that it defines (llvm/llvm-project#215745). That SCC gets a user when MachineCSE merges the
//! branch's `s_and` with another. So the branch gets an `s_and` of its own that is not identical to any other.

use std::collections::BTreeSet;

use super::UseDefs;
use crate::mir::{Block, Body, Instruction, Operand, RegName, Register, VReg};

/// The results of the `s_and` instructions that feed a branch on VCC and may get a user of their SCC.
pub(super) fn find_mergeable_masks(uses: &UseDefs) -> BTreeSet<VReg> {
    let has_branch = |block: &&Block| {
        block.instructions.iter().any(|instruction| instruction.opcode.starts_with("S_CBRANCH_VCC"))
    };
    let instructions = uses.body.blocks.iter().filter(has_branch).flat_map(|block| &block.instructions);
    let conditions = instructions.filter(|it| is_copy_to_vcc(it)).filter_map(|it| it.virtual_uses().next());
    let is_mergeable = |&mask: &VReg| {
        let root = uses.get_root(mask);
        let Some(source) = uses.definitions.get(&root).and_then(|and| parse_masked_source(and)) else {
            return false;
        };
        let users = uses.collect_users(uses.get_root(source));
        let mut ands = users.iter().filter(|(user, _)| parse_masked_source(user).is_some());
        ands.any(|(and, _)| may_define_live_scc(and, uses))
    };
    conditions.filter(is_mergeable).collect()
}

/// Gives each copy of one of `masks` to VCC a private `s_and`.
pub(super) fn separate_masks(body: &mut Body, masks: &BTreeSet<VReg>) {
    let uses = UseDefs::new(body);
    let definitions: Vec<_> =
        masks.iter().map(|&mask| (mask, uses.definitions[&uses.get_root(mask)].clone())).collect();
    drop(uses);
    for (mask, mut and) in definitions {
        let Some(original) = and.virtual_defs().next() else { continue };
        let private = body.declare(body.registers[&original].clone());
        and.defs = vec![Register::virt(private)];
        // An instruction with one more operand is identical to no other.
        and.operands.push(Operand::Register(Register {
            flags: vec!["implicit".into()],
            ..Register::physical("exec")
        }));
        for block in &mut body.blocks {
            for instruction in &mut block.instructions {
                if is_copy_to_vcc(instruction) && instruction.virtual_uses().eq([mask]) {
                    instruction.operands[0] = private.into();
                }
            }
            // The original redefines SCC right after it, so the private SCC is dead.
            if let Some(index) = block.instructions.iter().position(|it| it.virtual_defs().eq([original])) {
                block.instructions.insert(index, without_liveness(and.clone()));
            }
        }
    }
}

fn without_liveness(mut and: Instruction) -> Instruction {
    for operand in &mut and.operands {
        if let Operand::Register(register) = operand {
            register.flags.retain(|flag| flag != "killed" && flag != "dead");
            register.flags.extend(register.is_marked_def().then(|| "dead".to_owned()));
        }
    }
    and
}

fn is_copy_to_vcc(instruction: &Instruction) -> bool {
    instruction.opcode == "COPY" && (instruction.writes("vcc") || instruction.writes("vcc_lo"))
}

/// The `x` of `s_and exec, x`, unless that is already a branch's private instruction.
fn parse_masked_source(instruction: &Instruction) -> Option<VReg> {
    let ("S_AND_B32" | "S_AND_B64", [first, second, _scc]) =
        (&*instruction.opcode, &instruction.operands[..])
    else {
        return None;
    };
    let is_exec = |operand: &Operand| matches!(operand.as_register().map(|it| &it.name), Some(RegName::Physical(name)) if name.starts_with("exec"));
    [(first, second), (second, first)].into_iter().find(|pair| is_exec(pair.0))?.1.as_virtual()
}

/// The peephole optimizer replaces a compare of the result with zero by the SCC of `and`.
fn may_define_live_scc(and: &Instruction, uses: &UseDefs) -> bool {
    let mut users = and.virtual_defs().flat_map(|result| uses.collect_users(result));
    and.written().any(|register| register.as_virtual().is_none() && !register.has_flag("dead"))
        || users.any(|(user, _)| user.opcode.starts_with("S_CMP"))
}
