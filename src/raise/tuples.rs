//! Copies, phis and subregisters.

use super::{Raised, Raiser, View, is_exec};
use crate::mir::{Operand, VReg, VRegInfo};

/// The first bit and the size of `sub2_sub3`, `hi16` or `sub1_lo16`.
fn span(subregister: &str) -> Raised<(u32, u32)> {
    let (mut first, mut words) = (None, 0);
    for word in subregister.split('_') {
        match (word, word.strip_prefix("sub").and_then(|number| number.parse::<u8>().ok())) {
            ("lo16", _) => return Ok((first.unwrap_or(0), 16)),
            ("hi16", _) => return Ok((first.unwrap_or(0) + 16, 16)),
            (_, Some(number)) => (first, words) = (first.or(Some(32 * u32::from(number))), words + 1),
            _ => return Err(format!("{subregister} is not a run of dwords")),
        }
    }
    Ok((first.unwrap_or(0), 32 * words))
}

fn index(operand: &Operand) -> Raised<(u32, u32)> {
    match operand {
        Operand::Other(name) => span(name.trim_start_matches("%subreg.")),
        _ => Err("a subregister index is missing".into()),
    }
}

impl<'a> Raiser<'a> {
    /// Returns the dword that the 16-bit register `operand` is a copy of, if that copy names no half.
    ///
    /// With true16, SelectionDAG gives some 32-bit values a 16-bit class. llc coalesces the copies to and from
    /// that class, and the users read all 32 bits.
    pub(super) fn find_narrowed_dword(&self, operand: &Operand) -> Option<&'a Operand> {
        let register = operand.as_virtual().filter(|&register| self.bits(register) == Ok(16))?;
        let copy = self.definition(self.origin(register));
        let from = copy.operands.first().filter(|_| copy.opcode == "COPY")?;
        let whole = from.as_virtual()?;
        let bits = from.as_register()?.subreg.as_deref().map_or(self.bits(whole), |index| Ok(span(index)?.1));
        (bits == Ok(32)).then_some(from)
    }

    /// A register that holds the bits of an operand, and for a narrowed dword the high half too.
    pub(super) fn number(&mut self, operand: &Operand) -> Raised<VReg> {
        let operand = self.find_narrowed_dword(operand).unwrap_or(operand);
        let Some(register) = operand.as_register() else {
            return Ok(self.compute("G_FRAME_INDEX", 32, vec![operand.clone()]));
        };
        if is_exec(operand) {
            let wave = self.decoder.target.wave_size();
            let lanes = self.out.declare(VRegInfo { class: Some(format!("sreg_{wave}")), ty: None });
            self.write("COPY", Some(lanes), vec![operand.clone()]);
            return Ok(lanes);
        }
        let whole = register.as_virtual().ok_or("it reads a physical register")?;
        let whole = self.view(self.origin(whole), View::Number);
        let Some((first, bits)) = register.subreg.as_deref().map(span).transpose()? else { return Ok(whole) };
        Ok(self.compute("G_EXTRACT", bits, vec![whole.into(), i64::from(first).into()]))
    }

    /// Writes `to` from a value that may be of another size, as a copy to or from half a register is.
    fn write_resized(&mut self, to: VReg, from: VReg) -> Raised {
        let opcode = match self.bits(to)?.cmp(&self.bits(from)?) {
            std::cmp::Ordering::Less => "G_TRUNC",
            std::cmp::Ordering::Equal => "COPY",
            std::cmp::Ordering::Greater => "G_ANYEXT",
        };
        self.write(opcode, Some(to), vec![from.into()]);
        Ok(())
    }

    fn piece(&mut self, operand: &Operand, bits: u32) -> Raised<VReg> {
        let value = self.number(operand)?;
        if self.bits(value)? == bits {
            return Ok(value);
        }
        let resized = self.fresh(bits);
        self.write_resized(resized, value).map(|()| resized)
    }

    /// Writes the current instruction, which only moves bits.
    pub(super) fn write_shape(&mut self, register: VReg) -> Raised {
        let instruction = self.current();
        match (instruction.opcode.as_str(), &instruction.operands[..]) {
            ("PHI", _) => return self.write_phi(register, View::Number),
            ("IMPLICIT_DEF", _) => self.write("G_IMPLICIT_DEF", Some(register), Vec::new()),
            ("COPY", [from, ..]) => {
                let value = self.number(from)?;
                self.write_resized(register, value)?;
            }
            ("V_READFIRSTLANE_B32", [from, ..]) => {
                let operands =
                    vec![Operand::Intrinsic("amdgcn.readfirstlane".into()), self.number(from)?.into()];
                self.write("G_INTRINSIC", Some(register), operands);
            }
            ("INSERT_SUBREG", [whole, part, place]) => {
                let (first, bits) = index(place)?;
                let operands =
                    vec![self.number(whole)?.into(), self.piece(part, bits)?.into(), i64::from(first).into()];
                self.write("G_INSERT", Some(register), operands);
            }
            ("REG_SEQUENCE", operands) => self.write_sequence(register, operands)?,
            _ => return Err("an operand is missing".into()),
        }
        Ok(())
    }

    fn write_sequence(&mut self, register: VReg, operands: &[Operand]) -> Raised {
        let mut pieces = Vec::new();
        for [part, place] in operands.as_chunks().0 {
            let (first, bits) = index(place)?;
            pieces.push((first, bits, self.piece(part, bits)?));
        }
        pieces.sort_unstable();
        let total = self.bits(register)?;
        let size = total / pieces.len().max(1) as u32;
        if pieces.iter().zip(0..).all(|(&(first, bits, _), rank)| (first, bits) == (rank * size, size)) {
            self.write("G_MERGE_VALUES", Some(register), pieces.iter().map(|piece| piece.2.into()).collect());
            return Ok(());
        }
        let mut whole = self.compute("G_IMPLICIT_DEF", total, Vec::new());
        for (first, _, piece) in pieces {
            whole =
                self.compute("G_INSERT", total, vec![whole.into(), piece.into(), i64::from(first).into()]);
        }
        self.write_resized(register, whole)
    }

    pub(super) fn write_phi(&mut self, holder: VReg, view: View) -> Raised {
        let mut operands = self.current().operands.clone();
        for operand in &mut operands {
            let Some(register) = operand.as_register() else { continue };
            let input = self.origin(register.as_virtual().ok_or("it reads a physical register")?);
            let is_whole = register.subreg.is_none() && self.bits(input)? == self.bits(holder)?;
            *operand = if is_whole || view == View::Lanes && register.subreg.is_none() {
                self.view(input, view).into()
            } else {
                // With true16, half a VGPR can flow into a whole one. It is made whole where it is defined.
                let phi = std::mem::replace(&mut self.site, self.definitions[&input]);
                self.converting = true;
                let piece = if view == View::Lanes {
                    self.lanes(operand)
                } else {
                    self.piece(operand, self.bits(holder)?)
                };
                (self.site, self.converting) = (phi, false);
                piece?.into()
            };
        }
        self.write("G_PHI", Some(holder), operands);
        Ok(())
    }
}
