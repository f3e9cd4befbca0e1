//! What registers hold at entry, in terms that both functions share.
//!
//! A kernel that preloads its arguments finds them in registers, and those that follow have moved.

use super::{Read, Reader};
use crate::validate::abi::list_register_formats;
use crate::validate::program::{Access, Action, Bank, Cell, Space, Stability};
use eggsel_verify::{Primitive, TermId};

const SEGMENT: &str = "kernargSegmentPtr";
const FIRST_PRELOADED: &str = "firstKernArgPreloadReg";

impl Reader<'_> {
    /// The cell for a physical register, such as `sgpr4`, that nothing has written.
    pub(super) fn argument(&mut self, register: &str, bank: Bank) -> Read<Cell> {
        let (own, layout) = (self.frame, self.layout);
        if own.preloaded_dwords == layout.preloaded_dwords || bank != Bank::Scalar {
            return Ok(self.input(&format!("${register}"), bank));
        }
        let number = |name: &str| name.strip_prefix("sgpr")?.parse::<u32>().ok();
        let first = own.arguments.get(FIRST_PRELOADED).and_then(|first| number(first));
        let dword = number(register).zip(first).and_then(|(number, first)| number.checked_sub(first));
        if let Some(dword) = dword.filter(|&dword| dword < own.preloaded_dwords) {
            return self.preloaded(dword);
        }
        let moved = own.arguments.iter().find_map(|(role, parts)| {
            let index = parts.split('_').position(|part| part == register)?;
            Some(layout.arguments.get(role).and_then(|parts| parts.split('_').nth(index)))
        });
        match moved {
            Some(None) => Err(format!("the other function has no argument like ${register}")),
            _ => Ok(self.input(&format!("${}", moved.flatten().unwrap_or(register)), bank)),
        }
    }

    /// Truncates each returned register in `dwords` to the bits that the calling convention specifies.
    pub(super) fn drop_unspecified_bits(&mut self, dwords: &mut [TermId]) {
        let formats = list_register_formats(&self.layout.signature.results, self.semantics.target);
        if formats.len() == dwords.len() {
            for (dword, format) in dwords.iter_mut().zip(formats) {
                *dword = self.slice(&[*dword], 0, format.count_specified_bits());
            }
        }
    }

    fn preloaded(&mut self, dword: u32) -> Read<Cell> {
        let pointer = self.layout.arguments.get(SEGMENT).ok_or("the other function has no arguments")?;
        let mut halves = Vec::new();
        for part in pointer.split('_') {
            let cell = self.input(&format!("${part}"), Bank::Scalar);
            halves.push(self.term(cell));
        }
        let pair = [self.slice(&halves, 0, 64), self.terms.constant(4 * u128::from(dword), 64)];
        let address = self.op(Primitive::Add, &pair);
        let address = vec![self.formula(address)];
        let access = Access {
            space: Space::Global,
            address,
            bytes: 4,
            align: 4,
            extent: 4,
            dereferenceable: true,
            stability: Stability::Constant,
        };
        let cell = self.local(32, Bank::Scalar);
        self.push(Action::Load { cell, access });
        Ok(cell)
    }
}
