//! Integer read-modify-write operations on global, flat and local memory, and fences.

use super::{Lifted, Lifter, form, immediate, result};
use crate::mir::Instruction;
use crate::skeleton::{Bank, Want};
use crate::target::{AddressMode, Place};

/// An operation's name in global memory, and its name and type letter in LDS.
fn names(opcode: &str) -> Option<(&'static str, Option<(&'static str, char)>)> {
    Some(match opcode {
        "G_ATOMICRMW_ADD" => ("ADD", Some(("ADD", 'U'))),
        "G_ATOMICRMW_SUB" => ("SUB", Some(("SUB", 'U'))),
        "G_ATOMICRMW_AND" => ("AND", Some(("AND", 'B'))),
        "G_ATOMICRMW_OR" => ("OR", Some(("OR", 'B'))),
        "G_ATOMICRMW_XOR" => ("XOR", Some(("XOR", 'B'))),
        "G_ATOMICRMW_MIN" => ("SMIN", Some(("MIN", 'I'))),
        "G_ATOMICRMW_MAX" => ("SMAX", Some(("MAX", 'I'))),
        "G_ATOMICRMW_UMIN" => ("UMIN", Some(("MIN", 'U'))),
        "G_ATOMICRMW_UMAX" => ("UMAX", Some(("MAX", 'U'))),
        "G_ATOMICRMW_XCHG" => ("SWAP", None),
        "G_AMDGPU_ATOMIC_CMPXCHG" => ("CMPSWAP", None),
        _ => return None,
    })
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn atomic(&mut self, source: &'a Instruction) -> Lifted<bool> {
        if source.opcode == "G_FENCE" {
            let fields = [immediate(source, 0)?, immediate(source, 1)?];
            let fence =
                form(0, vec![], move |out, _, _| _ = out.op("ATOMIC_FENCE").args(fields).like(source));
            return self.step(true, vec![], vec![fence]);
        }
        let Some((global, local)) = names(&source.opcode) else { return Ok(false) };
        let register = result(source)?;
        let (bits, returns) = (self.type_of(register)?.bits(), self.reads_of(register) > 0);
        let (wide, returned) = (if bits == 64 { "_X2" } else { "" }, if returns { "_RTN" } else { "" });
        let mut opcodes = Vec::new();
        for access in self.vector_accesses(source, 0)? {
            let (family, suffix) = access.affixes();
            match (family, local) {
                ("GLOBAL" | "FLAT", _) => {
                    opcodes.push((access, format!("{family}_ATOMIC_{global}{wide}{suffix}{returned}")))
                }
                ("DS", Some((name, ty))) => {
                    opcodes.push((access, format!("DS_{name}{returned}_{ty}{bits}{suffix}")))
                }
                _ => {}
            }
        }
        if opcodes.is_empty() || !matches!(bits, 32 | 64) {
            return Ok(false);
        }
        let (address, data) = (self.class(source, 0)?, self.want(source, 1, Bank::In(Place::Vgpr))?);
        let forms = opcodes.into_iter().map(|(access, opcode)| {
            // In global memory, the GLC bit asks for the old value.
            let policy = (returns && access.mode != AddressMode::Local).into();
            let inputs = vec![data.clone(), Want::Address(address, access.mode)];
            form(self.target.costs.access, inputs, move |out, ins, outs| {
                access.write(out, &opcode, outs, &ins[..1], &ins[1..], policy);
            })
        });
        let outputs = if returns { vec![self.output(register, Place::Vgpr)?] } else { vec![] };
        self.step(true, outputs, forms.collect())
    }
}
