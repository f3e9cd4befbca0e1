//! Gives the values that SCC and VCC hold virtual registers, so that all arithmetic is in SSA form.

use hashbrown::HashSet;

use crate::function::Failure;
use crate::mir::{Body, Instruction, Operand, RegName, Register, Type, VReg, VRegInfo};

/// Renames each value that is read in the block that sets it, and returns the new registers.
pub fn name(body: &mut Body, wave_size: u32) -> Result<HashSet<VReg>, Failure> {
    let vcc: &[_] = if wave_size == 32 { &["vcc", "vcc_lo"] } else { &["vcc"] };
    let kinds = [
        (&["scc"][..], VRegInfo { class: None, ty: Some(Type::scalar(1)) }),
        (vcc, VRegInfo { class: Some(format!("sreg_{wave_size}")), ty: None }),
    ];
    let mut named = HashSet::new();
    for block in 0..body.blocks.len() {
        let mut code = std::mem::take(&mut body.blocks[block].instructions);
        for (names, info) in &kinds {
            let is_it = |register: &Register| matches!(&register.name, RegName::Physical(name) if names.contains(&&**name));
            // From the last reader back to the instruction that sets it.
            let mut wanted = None;
            for instruction in code.iter_mut().rev() {
                if instruction.written().any(is_it)
                    && let Some(value) = wanted.take()
                {
                    rename(instruction, true, is_it, value);
                }
                if instruction.read().any(|register| is_it(register) && !register.has_flag("undef")) {
                    let value = *wanted.get_or_insert_with(|| body.declare(info.clone()));
                    rename(instruction, false, is_it, value);
                    named.insert(value);
                }
            }
            if wanted.is_some() {
                let reason =
                    format!("{} is live into bb.{}", names[0].to_uppercase(), body.blocks[block].number);
                return Err(Failure::new("raise", None, reason));
            }
        }
        body.blocks[block].instructions = code;
    }
    Ok(named)
}

fn rename(instruction: &mut Instruction, defs: bool, is_it: impl Fn(&Register) -> bool, to: VReg) {
    let after = instruction.operands.iter_mut().filter_map(|operand| match operand {
        Operand::Register(register) if register.is_marked_def() == defs => Some(register),
        _ => None,
    });
    let before = instruction.defs.iter_mut().filter(|_| defs);
    before
        .chain(after)
        .filter(|register| is_it(register))
        .for_each(|register| register.name = RegName::Virtual(to));
}
