//! SIFoldOperands turns `max(x, x) clamp` into the clamp bit of the instruction that defines `x`, and a
//! multiplication by 0.5, 2 or 4 into its output modifier. It does so wrongly in these cases:
//!
//! - Only one operand of the maximum has a modifier, as in `max(x, -x)` (llvm/llvm-project#224517).
//! - The definition has another type, so its modifier acts on other bits.
//! - A copy hides that `x` has other users.

use super::{UseDefs, parse_types};
use crate::mir::{Instruction, Mode, Operand, Register, VReg};

/// The source modifiers of a packed operand that is read as it is.
const OP_SEL_HI: i64 = 8;

/// The registers whose definition must not get an output modifier.
pub(super) fn find_unsafe_sources<'a>(uses: &'a UseDefs, mode: Mode) -> impl Iterator<Item = VReg> + 'a {
    let operands = uses.body.instructions().filter_map(move |it| find_unsafe_operand(it, uses, mode));
    let guarded = operands.filter_map(|operand| {
        let root = uses.find_source(operand)?;
        let opcode = &uses.definitions.get(&root)?.opcode;
        let has_output_modifiers = opcode.starts_with("V_") && parse_types(opcode).any(|ty| ty.contains('F'));
        // A fake use of a copy stays on the copy, and one of the root stays when the copy is folded.
        has_output_modifiers.then_some([operand.as_virtual()?, root])
    });
    guarded.flatten()
}

fn find_unsafe_operand<'a>(instruction: &'a Instruction, uses: &UseDefs, mode: Mode) -> Option<&'a Register> {
    let ty = parse_types(&instruction.opcode).next().filter(|ty| ty.contains('F'))?;
    let [Operand::Immediate(modifiers0), source0, Operand::Immediate(modifiers1), source1, clamp, ..] =
        &instruction.operands[..]
    else {
        return None;
    };
    let has_other_type = |source: &&Register| {
        let definition = uses.find_source(source).and_then(|root| uses.definitions.get(&root));
        definition.is_some_and(|definition| parse_types(&definition.opcode).next() != Some(ty))
    };
    let plain = match instruction.opcode.split('_').collect::<Vec<_>>()[..] {
        ["V", "MAX", ..] => 0,
        ["V", "PK", "MAX", ..] => OP_SEL_HI,
        // The hardware ignores the output modifier in IEEE mode.
        ["V", "MUL" | "ADD", ..] if !mode.ieee => {
            return [source0, source1].into_iter().filter_map(Operand::as_register).find(has_other_type);
        }
        _ => return None,
    };
    let source = source0.as_register()?;
    let root = uses.find_source(source)?;
    // The pass also moves the clamp bit of a user to this instruction, and then runs again.
    let users = uses.collect_users(instruction.virtual_defs().next()?);
    let is_clamped =
        *clamp != Operand::Immediate(0) || users.iter().any(|(user, _)| user.opcode.contains("_MAX_"));
    let hides_users = source.as_virtual() != Some(root)
        && uses.collect_users(root).iter().any(|&(user, _)| !std::ptr::eq(user, instruction));
    let has_one_modifier = (*modifiers0 == plain) != (*modifiers1 == plain);
    let is_same_value = uses.find_source(source1.as_register()?) == Some(root);
    (is_clamped && is_same_value && (has_one_modifier || has_other_type(&source) || hides_users))
        .then_some(source)
}
