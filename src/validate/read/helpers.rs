//! Helper lanes, and lanes that an instruction turns off.
//!
//! In a function that uses whole quad mode, a helper lane can be active at a use and inactive at the
//! definition. So a value that is uniform in the live lanes reaches the scalar unit only if it is read from
//! one of them. This sequence gives the active live lanes, or all active lanes if none is live:
//!
//! ```text
//! %live = SI_LIVE_MASK or SI_PS_LIVE
//! %active = S_AND %live, $exec
//! %lanes = S_CSELECT %active, $exec
//! ```

use eggsel_verify::{Op, Primitive};

use super::{Read, Reader, explicit, result};
use crate::mir::{Instruction, Operand, Register};
use crate::validate::program::Bank;

impl<'a> Reader<'a> {
    /// Reads the live-lane sequence and its users, and records each read that may see a helper lane.
    pub(super) fn read_live_lanes(&mut self, instruction: &'a Instruction) -> Read<bool> {
        if !self.uses_whole_quad_mode {
            return Ok(false);
        }
        let index = self.site.1;
        if (index..index + 3).any(|last| self.ends_live_lane_sequence(last)) {
            for register in instruction.written() {
                self.define(register, &[])?;
            }
            return Ok(true);
        }
        let is_live_lanes = |operand, user| {
            self.find_adjacent_definition(operand, user)
                .is_some_and(|last| self.ends_live_lane_sequence(last))
        };
        let is_live_index = |operand| {
            self.find_adjacent_definition(operand, index).is_some_and(|position| {
                let definition = &self.body.blocks[self.site.0].instructions[position];
                self.is_mask_operation(definition, "S_FF1_I32")
                    && explicit(definition).first().is_some_and(|lanes| is_live_lanes(lanes, position))
            })
        };
        let is_and = self.is_mask_operation(instruction, "S_AND");
        let (mask, is_inverted) = match explicit(instruction) {
            [value, lane] if instruction.opcode == "V_READLANE_B32" && is_live_index(lane) => {
                let value = self.value(Some(value), 32)?;
                return self.define(result(instruction)?, &[value]);
            }
            [mask, lanes] | [lanes, mask] if is_and && is_live_lanes(lanes, index) => (mask, false),
            [lanes, mask]
                if self.is_mask_operation(instruction, "S_ANDN2") && is_live_lanes(lanes, index) =>
            {
                (mask, true)
            }
            _ => {
                if instruction.opcode == "V_READFIRSTLANE_B32" {
                    self.program.helper_lane_reads.insert(self.site);
                }
                return Ok(false);
            }
        };
        let bit = self.lane(mask)?;
        let bit = if is_inverted { self.op(Primitive::Not, &[bit]) } else { bit };
        let cell = self.assign(bit, Bank::Scalar);
        let bit = self.term(cell);
        self.define(&Register::physical("scc"), &[bit])?;
        // The result is zero exactly if `bit` is. Which of its bits are set is unknown.
        let size = self.wave_size();
        let pair = [self.undefined(size), self.terms.constant(1, size)];
        let pair =
            [self.op(Primitive::Or, &pair), self.terms.make(Op::Primitive(Primitive::Sext), size, &[bit])];
        let lanes = self.op(Primitive::And, &pair);
        self.define(result(instruction)?, &[lanes])
    }

    /// After a kill or a demote, a mask may have bits of lanes that are now inactive.
    pub(super) fn forget_clean_masks(&mut self) {
        self.virtuals.values_mut().chain(self.physicals.values_mut()).for_each(|held| held.clean_in = None);
    }

    fn is_mask_operation(&self, instruction: &Instruction, stem: &str) -> bool {
        instruction.opcode.strip_prefix(stem) == Some(if self.wave_size() == 32 { "_B32" } else { "_B64" })
    }

    /// Whether the instruction at index `last` of the current block is the sequence's `S_CSELECT`.
    fn ends_live_lane_sequence(&self, last: usize) -> bool {
        let instructions = &self.body.blocks[self.site.0].instructions;
        let Some([live, active, lanes]) =
            last.checked_sub(2).and_then(|first| instructions.get(first..=last))
        else {
            return false;
        };
        let combines_with_exec = |user: &Instruction, stem, definition: &Instruction| {
            let exec = Register::physical(&self.semantics.target.wave_register("exec"));
            self.is_mask_operation(user, stem)
                && matches!(explicit(user), [Operand::Register(first), Operand::Register(second)]
                    if second.name == exec.name && definition.defs.iter().map(|def| &def.name).eq([&first.name]))
        };
        // SI_PS_LIVE is not ordered with a kill or a demote.
        let is_constant = || !self.body.instructions().any(Instruction::kills_lanes);
        (live.opcode == "SI_LIVE_MASK" || live.opcode == "SI_PS_LIVE" && is_constant())
            && combines_with_exec(active, "S_AND", live)
            && combines_with_exec(lanes, "S_CSELECT", active)
    }

    /// Returns the index of the definition of `operand`, if EXEC cannot change between it and index `user`.
    fn find_adjacent_definition(&self, operand: &Operand, user: usize) -> Option<usize> {
        let register = operand.as_virtual()?;
        let earlier = self.body.blocks[self.site.0].instructions[..user].iter().enumerate().rev();
        let mut others = earlier.skip_while(|(_, instruction)| {
            matches!(instruction.opcode.as_str(), "COPY" | "V_READLANE_B32")
                && instruction.virtual_defs().all(|def| def != register)
        });
        others
            .next()
            .filter(|(_, instruction)| instruction.virtual_defs().eq([register]))
            .map(|(index, _)| index)
    }
}
