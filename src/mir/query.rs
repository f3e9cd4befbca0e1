//! Questions about one instruction or register.

use super::{Instruction, Operand, RegName, Register, Type, VReg, VRegInfo};

impl VRegInfo {
    /// The size of its type, or else the one in its class's name, such as `vreg_64_align2`.
    pub fn bits(&self) -> Option<u32> {
        let named = || self.class.as_ref()?.split('_').find_map(|word| word.parse().ok());
        self.ty.map(Type::bits).or_else(named)
    }
}

impl Operand {
    pub fn as_virtual(&self) -> Option<VReg> {
        self.as_register()?.as_virtual()
    }
}

impl Instruction {
    pub fn intrinsic(&self) -> Option<&str> {
        match self.operands.first() {
            Some(Operand::Intrinsic(name)) => Some(name),
            _ => None,
        }
    }

    /// The intrinsic that it calls, or else its opcode.
    pub fn name(&self) -> &str {
        self.intrinsic().unwrap_or(&self.opcode)
    }

    /// Its operands, without the name of an intrinsic or a predicate.
    pub fn arguments(&self) -> &[Operand] {
        match self.operands.split_first() {
            Some((Operand::Intrinsic(_) | Operand::Predicate { .. }, rest)) => rest,
            _ => &self.operands,
        }
    }

    pub fn is_phi(&self) -> bool {
        self.opcode == "G_PHI" || self.opcode == "PHI"
    }

    /// The registers of a phi, each with the number of the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (VReg, u32)> {
        self.operands.chunks(2).filter_map(|pair| match pair {
            [value, Operand::Block(number)] => Some((value.as_virtual()?, *number)),
            _ => None,
        })
    }

    pub fn virtual_defs(&self) -> impl Iterator<Item = VReg> {
        self.written().filter_map(Register::as_virtual)
    }

    pub fn virtual_uses(&self) -> impl Iterator<Item = VReg> {
        self.read().filter_map(Register::as_virtual)
    }

    /// Whether llc lowers this generic instruction to one that turns lanes off.
    pub fn kills_lanes(&self) -> bool {
        matches!(self.name(), "amdgcn.kill" | "amdgcn.wqm.demote")
    }

    /// Whether it writes the physical register `name`.
    pub fn writes(&self, name: &str) -> bool {
        self.written().any(|def| matches!(&def.name, RegName::Physical(physical) if physical == name))
    }
}
