//! Memory during one run.
//!
//! Accesses of different lanes may be reordered unless a fence keeps them apart, so what depends on
//! their order is open.

use hashbrown::HashMap;

use super::inputs::{Inputs, is_in_symbol, is_on_stack};
use super::roles::Role;
use crate::validate::evaluate::Bits;
use crate::validate::program::{Site, Space, Stability};

/// An address. Only private memory has one for each lane.
pub type Place = (Space, u64, usize);

/// A lane, and how many fences came before its access.
type Visit = (usize, u64);
const SEVERAL_LANES: usize = usize::MAX;

#[derive(Clone, Copy, Default)]
struct Dword {
    /// The bytes that have a writer.
    bits: Bits,
    writers: [Option<Visit>; 4],
    readers: [Option<Visit>; 4],
    /// It was read with the promise that it never changes.
    is_constant: bool,
    site: Option<Site>,
}

#[derive(Default)]
pub struct Memory {
    dwords: HashMap<Place, Dword>,
    pub fences: u64,
    /// Another selector may know what symbols hold, and may move a load past another lane's store.
    pub is_wary: bool,
}

/// Cuts an access into parts: the dword, the first byte in it, the first byte of the value and the size.
fn parts((space, address, owner): Place, bytes: u8) -> impl Iterator<Item = (Place, usize, usize, usize)> {
    let (start, bytes) = (address as usize % 4, usize::from(bytes));
    let first = bytes.min(4 - start);
    let rest =
        (first < bytes).then(|| ((space, (address & !3).wrapping_add(4), owner), 0, first, bytes - first));
    [((space, address & !3, owner), start, 0, first)].into_iter().chain(rest)
}

/// `into` with `size` bytes of `bits`, which move from byte `from` to byte `to`.
fn merge(into: Bits, bits: Bits, from: usize, to: usize, size: usize) -> Bits {
    if size == 4 {
        return bits;
    }
    let field = ((1 << (8 * size)) - 1) << (8 * to);
    let put = |old: u128, new: u128| old & !field | new >> (8 * from) << (8 * to) & field;
    Bits {
        inputs: into.inputs | bits.inputs,
        ..Bits::partly(put(into.value, bits.value), put(into.open, bits.open))
    }
}

impl Memory {
    /// All that a dword holds now.
    pub fn dword(&self, place: Place, role: Role, inputs: &mut Inputs) -> Bits {
        let dword = self.dwords.get(&place).filter(|dword| dword.site.is_some());
        if let Some(dword) = dword.filter(|dword| dword.writers.iter().all(Option::is_some)) {
            return dword.bits;
        }
        let is_hidden = is_on_stack(place) || self.is_wary && is_in_symbol(place);
        let first = if is_hidden { Bits::unspecified(32) } else { inputs.memory(place, role) };
        let written = dword
            .into_iter()
            .flat_map(|dword| (0..4).filter_map(|byte| dword.writers[byte].map(|_| (dword.bits, byte))));
        written.fold(first, |all, (bits, byte)| merge(all, bits, byte, byte, 1))
    }

    /// The dwords that were written, in order, each with the last instruction that did.
    pub fn written(&self) -> Vec<(Place, Site)> {
        let mut all: Vec<_> =
            self.dwords.iter().filter_map(|(&place, dword)| Some((place, dword.site?))).collect();
        all.sort_unstable();
        all
    }

    /// `None` if the behaviour is undefined.
    pub fn load(
        &mut self,
        (place, bytes, lane): (Place, u8, usize),
        stability: Stability,
        role: Role,
        inputs: &mut Inputs,
    ) -> Option<Bits> {
        let mut loaded = Bits::default();
        for (place, start, at, size) in parts(place, bytes) {
            let mut bits = self.dword(place, role, inputs);
            let dword = self.dwords.entry(place).or_default();
            for byte in start..start + size {
                match dword.writers[byte] {
                    Some(_) if stability != Stability::Changing => return None,
                    Some((writer, fences)) if writer != lane && fences == self.fences => {
                        bits = merge(bits, Bits::unspecified(8), 0, byte, 1);
                    }
                    _ => {}
                }
                let is_shared =
                    dword.readers[byte].is_some_and(|(other, fences)| other != lane && fences == self.fences);
                dword.readers[byte] = Some((if is_shared { SEVERAL_LANES } else { lane }, self.fences));
            }
            dword.is_constant |= stability == Stability::Constant;
            loaded = merge(loaded, bits, start, at, size);
        }
        Some(loaded)
    }

    /// `None` if the behaviour is undefined.
    pub fn store(&mut self, (place, bytes, lane): (Place, u8, usize), bits: Bits, site: Site) -> Option<()> {
        for (place, start, at, size) in parts(place, bytes) {
            let dword = self.dwords.entry(place).or_default();
            let races = |visit: Option<Visit>| {
                visit.is_some_and(|(other, fences)| other != lane && fences == self.fences)
            };
            let (old, mut new) = (dword.bits, merge(dword.bits, bits, at, start, size));
            for byte in start..start + size {
                if dword.is_constant || self.is_wary && races(dword.readers[byte]) {
                    return None;
                }
                // Of two lanes that store to one place, either may be the last.

                if races(dword.writers[byte]) && ((old.value ^ new.value | old.open) >> (8 * byte)) as u8 != 0
                {
                    new = merge(new, Bits::unspecified(8), 0, byte, 1);
                }
                dword.writers[byte] = Some((lane, self.fences));
            }
            (dword.bits, dword.site) = (new, Some(site));
        }
        Some(())
    }
}
