//! Lets the scalar loads from one base be in flight together.
//!
//! A wide load has dwords that nothing reads. llc would give their registers to the next load, and
//! then has to wait between the two, since scalar loads finish in any order. A `FAKE_USE`, which
//! makes no code, keeps all their registers apart.

use crate::mir::{Body, Instruction, Operand, VReg};

/// The smallest load that may have room for another in its gaps.
const WIDE_BITS: u32 = 256;
/// The most that is held at once.
const MOST_BITS: u32 = 1536;
/// Loads that are further apart than this many instructions do not overlap in time anyway.
const NEAR: usize = 32;

pub fn keep_apart(body: &mut Body) {
    let result =
        |load: &Instruction| load.virtual_defs().next().filter(|_| load.opcode.starts_with("S_LOAD_"));
    let bits = |register: VReg| body.registers[&register].bits().unwrap_or(0);
    for block in &mut body.blocks {
        let mut start = 0;
        while let Some(first) = block.instructions.get(start) {
            start += 1;
            let Some(wide) = result(first).filter(|&register| bits(register) >= WIDE_BITS) else { continue };
            let (mut held, mut total, mut end) = (vec![Operand::from(wide)], bits(wide), start);
            for (index, load) in block.instructions.iter().enumerate().skip(start).take(NEAR) {
                if let Some(register) = result(load).filter(|&register| total + bits(register) <= MOST_BITS)
                    && load.operands.first() == first.operands.first()
                {
                    held.push(register.into());
                    (total, end) = (total + bits(register), index + 1);
                }
            }
            if held.len() > 1 {
                let keeper =
                    Instruction { opcode: "FAKE_USE".into(), operands: held, ..Instruction::default() };
                block.instructions.insert(end, keeper);
                start = end;
            }
        }
    }
}
