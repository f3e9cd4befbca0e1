//! What the name of a register, or of its class, says.

use crate::mir::{Body, Operand, RegName, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Scalar,
    Vector,
}

const VECTOR: &[&str] = &["vgpr", "vreg", "agpr", "areg", "av_"];
const SCALAR: &[&str] = &["sgpr", "sreg", "ccr_sgpr", "ttmp", "vcc", "exec", "m0", "scc", "src_", "flat_scr"];

#[derive(Clone, Copy)]
pub struct Registers<'a>(pub &'a Body);

impl<'a> Registers<'a> {
    /// The class of a selected register, or the name of a physical one. A generic register has neither.
    pub fn name(self, register: &'a Register) -> Option<&'a str> {
        match &register.name {
            RegName::Physical(name) => Some(name),
            RegName::Virtual(number) => {
                self.0.registers.get(number).filter(|info| info.ty.is_none())?.class.as_deref()
            }
        }
    }

    pub fn bank(self, register: &'a Register) -> Option<Bank> {
        let name = self.name(register)?;
        let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        (is(VECTOR).then_some(Bank::Vector)).or(is(SCALAR).then_some(Bank::Scalar))
    }

    pub fn operand_bank(self, operand: &'a Operand) -> Option<Bank> {
        self.bank(operand.as_register()?)
    }

    /// The index of the first dword and the number of dwords, within the register file for a physical
    /// register and within the whole for a virtual one.
    pub fn extent(self, register: &'a Register) -> Option<(u32, u32)> {
        let name = self.name(register)?;
        let parts = match (&register.subreg, &register.name) {
            (Some(subreg), _) => subreg,
            (None, RegName::Physical(_)) => name,
            (None, RegName::Virtual(_)) => {
                return name
                    .split('_')
                    .find_map(|word| word.parse::<u32>().ok())
                    .map(|bits| (0, bits.div_ceil(32)));
            }
        };
        let mut indices = parts.split('_').filter_map(|part| {
            ["sub", "sgpr", "vgpr", "agpr"]
                .iter()
                .find_map(|start| part.strip_prefix(start))?
                .parse::<u32>()
                .ok()
        });
        Some((indices.next()?, 1 + indices.count() as u32))
    }
}
