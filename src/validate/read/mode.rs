//! Reads and writes of hardware registers. Each intrinsic and the machine instructions for it become the same
//! effect.

use eggsel_verify::{Op, Primitive, TermId};

use super::{Read, Reader, result};
use crate::mir::Instruction;
use crate::mode::{
    DENORMALS, HardwareField, decode_register_read, decode_register_write, find_written_fields,
};
use crate::validate::mode::ModeWrite;
use crate::validate::program::{Action, Bank, Cell, Reach};

fn name_read(field: HardwareField) -> String {
    format!("read of hwreg {:#x}", field.0)
}

impl<'a> Reader<'a> {
    /// Returns the index of the instruction in the current block that read `value` from `field`.
    fn find_read_of(&self, field: HardwareField, value: TermId) -> Option<usize> {
        let Op::Variable(number) = self.terms[value].op else { return None };
        let read = self.program.blocks[self.site.0].statements.iter().rfind(|statement| {
            matches!(&statement.action, Action::Effect { name, results, .. }
                if results[..] == [Cell(number)] && *name == name_read(field))
        });
        read.map(|statement| statement.site.1)
    }

    /// Records `instruction` if it writes MODE. Returns false unless it is a form of `s_setreg` or `s_getreg`.
    pub(super) fn read_hardware_register(&mut self, instruction: &'a Instruction) -> Read<bool> {
        if let Some(field) = decode_register_read(instruction) {
            let (name, cell) = (name_read(field), self.local(32, Bank::Scalar));
            self.push(Action::Effect { name, reach: Reach::Harmless, operands: vec![], results: vec![cell] });
            let value = self.term(cell);
            return self.define(result(instruction)?, &[value]);
        }
        let fields = find_written_fields(instruction, self.frame);
        let mut write = ModeWrite { site: self.site, fields, restored_fields: 0, saved_index: None };
        let decoded = decode_register_write(instruction);
        if let Some((field, value)) = decoded {
            let value = self.value(Some(value), 32)?;
            write.saved_index = self.find_read_of(field, value);
            let pair = [self.first_lane(value), self.terms.constant(field.value_mask().into(), 32)];
            let value = self.op(Primitive::And, &pair);
            if let Some(bits) = self.terms.value(value) {
                // The frame does not say what the other fields hold at entry.
                let differing = (bits as u32) << field.offset() ^ self.frame.mode.to_bits();
                write.restored_fields = fields & DENORMALS & !differing;
            }
            let reach = if field.is_in_mode() { Reach::Harmless } else { Reach::Unknown };
            self.effect(format!("write of hwreg {:#x}", field.0), reach, &[value], [])?;
        }
        self.mode_writes.extend((fields != 0).then_some(write));
        Ok(decoded.is_some())
    }
}
