//! The physical registers that an instruction names.

use crate::mir::{Instruction, RegName, Register};

pub fn name(register: &Register) -> &str {
    match &register.name {
        RegName::Physical(name) => name,
        RegName::Virtual(_) => "",
    }
}

/// The VGPRs in a name such as `vgpr2_vgpr3` or `vgpr1_hi16`.
pub fn vgprs(name: &str) -> impl Iterator<Item = u8> {
    name.split('_').filter_map(|part| part.strip_prefix("vgpr")?.parse().ok())
}

/// The number of an operand that is one whole VGPR.
pub fn single(register: &Register) -> Option<u8> {
    name(register).strip_prefix("vgpr")?.parse().ok()
}

/// Whether a write of it leaves a half of its VGPR as it was.
pub fn is_half(register: &Register) -> bool {
    name(register).starts_with("vgpr")
        && (name(register).ends_with("_lo16") || name(register).ends_with("_hi16"))
}

/// The registers in a name, other than VGPRs. The halves of VCC count as one.
pub fn scalars(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split('_').filter(move |_| !name.starts_with("vgpr") && name != "sgpr_null");
    parts.filter(|part| !matches!(*part, "lo" | "hi" | "lo16" | "hi16"))
}

/// A set of VGPRs.
#[derive(Clone, Copy, Default)]
pub struct Vgprs([u128; 2]);

impl Vgprs {
    pub fn has(&self, register: u8) -> bool {
        self.0[usize::from(register / 128)] >> (register % 128) & 1 == 1
    }

    fn set(&mut self, register: u8, member: bool) {
        let (word, bit) = (&mut self.0[usize::from(register / 128)], 1 << (register % 128));
        *word = if member { *word | bit } else { *word & !bit };
    }

    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&register| self.has(register))
    }

    /// From what may be live after an instruction to what may be live before it.
    pub fn step_back(&mut self, instruction: &Instruction) {
        for result in &instruction.defs {
            vgprs(name(result)).for_each(|register| self.set(register, is_half(result)));
        }
        let read = instruction.read().flat_map(|operand| vgprs(name(operand)));
        read.for_each(|register| self.set(register, true));
    }
}

impl FromIterator<u8> for Vgprs {
    fn from_iter<I: IntoIterator<Item = u8>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|register| set.set(register, true));
        set
    }
}
