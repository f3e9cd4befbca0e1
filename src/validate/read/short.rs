//! The `_e32` and `_sdwa` forms of a vector instruction, which LLVM derives from its `_e64` form.

use super::machine::{Destination, Rest};
use super::registers::Pieces;
use super::{Read, Reader, explicit, immediate};
use crate::mir::{Instruction, Operand, Register};
use crate::target::{Access, Encoding, Field, Place};

/// MIR's modifiers for negation and absolute value.
const SIGN_MODIFIERS: i64 = 3;
const SIGN_EXTEND: i64 = 16;
const DWORD: i64 = 6;

/// Whether it describes the instruction with no clamp, and with operands that are unrelated.
fn is_plain(encoding: &Encoding) -> bool {
    let sources = encoding.fields.iter().filter(|field| matches!(field, Field::Source(_)));
    sources.count() == encoding.sources.len()
        && encoding.fields.iter().all(|field| matches!(field, Field::Source(_) | Field::Fixed(0)))
}

impl<'a> Reader<'a> {
    pub(super) fn short_form(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let Some((stem, form @ ("e32" | "sdwa"))) = instruction.opcode.rsplit_once('_') else {
            return Ok(false);
        };
        let long = self.semantics.encodings.get(&*format!("{stem}_e64"));
        let Some(&encoding) = long.and_then(|all| all.iter().find(|encoding| is_plain(encoding))) else {
            return Ok(false);
        };
        let (operands, is_sdwa) = (explicit(instruction), form == "sdwa");
        let count = encoding.sources.iter().filter(|source| source.access != Access::Mask).count();
        let Some((sources, fields)) = operands.split_at_checked(if is_sdwa { 2 * count } else { count })
        else {
            return Ok(false);
        };
        let fields = (0..fields.len()).map(|index| immediate(fields, index)).collect::<Read<Vec<_>>>()?;
        let (controls, selectors) = fields.split_at(fields.len().saturating_sub(count));
        let destination = match (encoding.results[0].0, controls) {
            _ if !is_sdwa && fields.is_empty() => None,
            _ if !is_sdwa || selectors.iter().any(|part| !(0..=DWORD).contains(part)) => return Ok(false),
            (Place::Mask, [0]) => None,
            // They are clamp, omod if the result is a float, dst_sel and dst_unused.
            (Place::Vgpr, &[0, part @ 0..=DWORD, unused] | &[0, 0, part @ 0..=DWORD, unused]) => {
                self.destination(instruction, part, unused)?
            }
            _ => return Ok(false),
        };
        let mut values = Pieces::new();
        for (index, source) in encoding.sources.iter().enumerate() {
            values.push(match source.access {
                Access::Mask => self.lane(&Operand::Register(Register::physical("vcc")))?,
                _ if !is_sdwa => self.value(sources.get(index), source.width)?,
                _ => {
                    let modifiers = immediate(sources, 2 * index)?;
                    // A float operand has no bit for the extension, so llc drops it from the encoding.
                    let (sign, extend) = match source.reader {
                        Some(_) if stem != "V_CNDMASK_B32" => (modifiers & !SIGN_EXTEND, 0),
                        Some(_) => (modifiers, 0),
                        None => (0, modifiers),
                    };
                    if sign & !SIGN_MODIFIERS != 0 || extend & !SIGN_EXTEND != 0 || source.width > 32 {
                        return Ok(false);
                    }
                    let whole = self.value(sources.get(2 * index + 1), 32)?;
                    let select = self.terms.constant((((selectors[index] + 1) % 7) << 5 | extend) as u128, 8);
                    let part = self.apply("sdwa-int", &[whole, select], 32)?;
                    let pair = [self.terms.resize(part, source.width), self.terms.constant(sign as u128, 8)];
                    if sign == 0 { pair[0] } else { self.apply("with-sign", &pair, source.width)? }
                }
            });
        }
        self.results(instruction, encoding, &values, destination, false)
    }

    fn destination(
        &mut self,
        instruction: &Instruction,
        part: i64,
        unused: i64,
    ) -> Read<Option<Destination>> {
        let (offset, bits) = match part {
            DWORD => return Ok(None),
            0..4 => (8 * part as u32, 8),
            _ => (16 * (part as u32 - 4), 16),
        };
        let rest = match unused {
            0 => Rest::Zeros,
            1 => Rest::Sign,
            _ => Rest::Kept(self.value(instruction.operands.last(), 32)?),
        };
        Ok(Some(Destination { offset, bits, rest }))
    }
}
