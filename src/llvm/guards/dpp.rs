//! GCNDPPCombine folds a DPP move into its users. These results are wrong:
//!
//! - A reversed subtract or shift, in which the hardware permutes src1 and not src0
//!   (llvm/llvm-project#216835).
//! - An instruction with a 64-bit operand and a 32-bit move, which has no encoding (#222216).
//! - An instruction that a later pass commutes, which moves the permutation to the other operand (#218393).
//!   SIFoldOperands commutes to fold a constant or an SGPR, and MachineCSE to match another instruction.

use super::{UseDefs, is_copy_like, parse_types};
use crate::mir::{Instruction, Operand, RegName, Register, VReg};

/// The results of the DPP moves that must stay moves.
pub(super) fn find_unsafe_moves<'a>(uses: &'a UseDefs) -> impl Iterator<Item = VReg> + 'a {
    uses.body
        .instructions()
        .filter_map(DppMove::parse)
        .filter(|dpp| dpp.is_unsafe(uses))
        .map(|dpp| dpp.result)
}

struct DppMove {
    result: VReg,
    /// The value of the lanes that the move does not write.
    old: VReg,
    source: VReg,
    is_64_bit: bool,
}

impl DppMove {
    fn parse(instruction: &Instruction) -> Option<Self> {
        let is_64_bit = match &*instruction.opcode {
            "V_MOV_B32_dpp" => false,
            "V_MOV_B64_dpp" | "V_MOV_B64_DPP_PSEUDO" => true,
            _ => return None,
        };
        let [old, source, ..] = &instruction.operands[..] else { return None };
        let result = instruction.virtual_defs().next()?;
        Some(Self { result, old: old.as_virtual()?, source: source.as_virtual()?, is_64_bit })
    }

    fn is_unsafe(&self, uses: &UseDefs) -> bool {
        let mut users = uses.collect_users(self.result);
        users.retain(|(user, _)| user.opcode.starts_with("V_") && Self::parse(user).is_none());
        users.into_iter().any(|(user, operand)| {
            let is_binary = user.virtual_uses().count() > 1;
            becomes_reversed(user, operand)
                || !self.is_64_bit && parse_types(&user.opcode).any(|ty| ty.ends_with("64"))
                || is_binary && is_foldable(self.source, uses)
                || self.has_commuted_twin(user, uses)
        })
    }

    /// Whether another instruction computes `dpp(b) op a` where `user` computes `dpp(a) op b`, with the same
    /// `old` operand.
    fn has_commuted_twin(&self, user: &Instruction, uses: &UseDefs) -> bool {
        let source = uses.get_root(self.source);
        let others = user.virtual_uses().map(|other| uses.get_root(other)).filter(|&other| other != source);
        let moves = others.flat_map(|other| uses.collect_users(other)).filter_map(|(it, _)| Self::parse(it));
        let moves = moves.filter(|dpp| uses.get_root(dpp.old) == uses.get_root(self.old));
        moves.flat_map(|dpp| uses.collect_users(dpp.result)).any(|(twin, _)| {
            twin.opcode == user.opcode && twin.virtual_uses().any(|operand| uses.get_root(operand) == source)
        })
    }
}

/// Whether `user` has a reversed opcode once `operand` is its src0.
fn becomes_reversed(user: &Instruction, operand: VReg) -> bool {
    let has_modifiers = matches!(
        &user.operands[..],
        [Operand::Immediate(_), _, Operand::Immediate(_), src1, ..] if !src1.as_register().is_some_and(Register::is_implicit)
    );
    let is_source = |index: usize| {
        let position = if has_modifiers { 2 * index + 1 } else { index };
        user.operands.get(position).and_then(Operand::as_virtual) == Some(operand)
    };
    match user.opcode.split('_').nth(1) {
        Some("SUB" | "SUBB") => is_source(1),
        Some("SUBREV" | "SUBBREV" | "LSHLREV" | "LSHRREV" | "ASHRREV") => is_source(0),
        _ => false,
    }
}

/// Whether SIFoldOperands may replace `register` with a constant or an SGPR.
fn is_foldable(register: VReg, uses: &UseDefs) -> bool {
    let is_scalar = uses.body.registers[&register].class.as_ref().is_some_and(|class| class.starts_with('s'));
    is_scalar
        || uses.definitions.get(&register).is_some_and(|&definition| {
            let is_move = definition.opcode.contains("V_MOV_B") && DppMove::parse(definition).is_none();
            (is_move || is_copy_like(definition))
                && definition.operands.iter().any(|operand| match operand {
                    Operand::Register(source) if source.is_implicit() => false,
                    Operand::Register(source) => match &source.name {
                        RegName::Virtual(source) => is_foldable(*source, uses),
                        RegName::Physical(name) => name.starts_with("sgpr"),
                    },
                    _ => is_move,
                })
        })
}
