//! Memory accesses of odd types. The legalizer rejects an exchange of pointers and a load of more than 64 bits
//! that ends within a dword, and does not terminate on a vector whose elements are not a power of two wide.

use super::Expander;
use crate::mir::{MemoryOperand, Type, VReg};

/// Whether `ir_line` may load or store a vector with odd elements.
pub fn mentions_odd_vector(ir_line: &str) -> bool {
    let widths = ir_line.split(" x i").skip(1).filter_map(|rest| rest.split_once('>')?.0.parse().ok());
    widths.into_iter().any(is_odd_width)
}

fn is_odd_width(bits: u32) -> bool {
    !bits.is_power_of_two() && !bits.is_multiple_of(32)
}

impl Expander<'_> {
    pub(super) fn expand_load(&mut self) -> Option<VReg> {
        let (result, address) = (self.source.virtual_defs().next()?, self.source.virtual_uses().next()?);
        let ty = self.get_type(result)?;
        let is_odd_scalar = ty.lanes == 1 && ty.bits() > 64;
        let access = self.get_odd_access(ty).filter(|_| ty.lanes > 1 || is_odd_scalar)?;
        let mut words = Vec::new();
        for (offset, bits) in list_pieces(ty) {
            let piece = self.build_load(access, address, offset, Type::scalar(bits))?;
            words.extend(self.split_into_words(piece));
        }
        let whole = match words[..] {
            [word] => word,
            _ => self.op("G_MERGE_VALUES", 32 * words.len() as u32, &words),
        };
        let elements = (0..ty.lanes).map(|index| {
            let shifted = self.build_shift("G_LSHR", whole, index * ty.lane_bits);
            self.op("G_TRUNC", ty.lane_bits, &[shifted])
        });
        let elements = elements.collect();
        Some(self.gather(elements, ty))
    }

    pub(super) fn expand_pointer_exchange(&mut self) -> Option<VReg> {
        let [address, pointer] = self.source.virtual_uses().collect::<Vec<_>>()[..] else { return None };
        let ty = self.get_type(pointer).filter(|ty| ty.address_space.is_some())?;
        let integer = self.op("G_PTRTOINT", ty.bits(), &[pointer]);
        let previous = self.op("G_ATOMICRMW_XCHG", ty.bits(), &[address, integer]);
        self.last().memory = self.source.memory.clone();
        Some(self.build_typed("G_INTTOPTR", ty, &[previous]))
    }

    pub(super) fn expand_store(&mut self) -> Option<()> {
        let [value, address] = self.source.virtual_uses().collect::<Vec<_>>()[..] else { return None };
        let ty = self.get_type(value).filter(|ty| ty.lanes > 1)?;
        let access = self.get_odd_access(ty)?;
        let bits = ty.bits().next_multiple_of(32);
        let elements = self.split_into_elements(value)?.into_iter().zip(0..).map(|(element, index)| {
            let extended = self.build_resize(element, bits, false);
            self.build_shift("G_SHL", extended, index * ty.lane_bits)
        });
        let elements: Vec<_> = elements.collect();
        let whole = elements.into_iter().reduce(|whole, element| self.op("G_OR", bits, &[whole, element]))?;
        for (offset, bits) in list_pieces(ty) {
            let shifted = self.build_shift("G_LSHR", whole, 8 * offset as u32);
            let piece = self.build_resize(shifted, bits, false);
            self.build_store(access, address, offset, piece)?;
        }
        Some(())
    }

    pub(super) fn build_load(
        &mut self,
        whole: &MemoryOperand,
        base: VReg,
        offset: u64,
        ty: Type,
    ) -> Option<VReg> {
        let address = self.build_address(base, offset)?;
        let value = self.build_typed("G_LOAD", ty, &[address]);
        self.last().memory.push(describe_piece(whole, offset, ty));
        Some(value)
    }

    pub(super) fn build_store(
        &mut self,
        whole: &MemoryOperand,
        base: VReg,
        offset: u64,
        value: VReg,
    ) -> Option<()> {
        let (address, ty) = (self.build_address(base, offset)?, self.get_type(value)?);
        self.write("G_STORE", &[], [value.into(), address.into()]);
        self.last().memory.push(describe_piece(whole, offset, ty));
        Some(())
    }

    fn build_address(&mut self, base: VReg, offset: u64) -> Option<VReg> {
        let pointer = self.get_type(base).filter(|pointer| pointer.bits() <= 64)?;
        let offset = self.constant(pointer.bits(), offset as i64);
        let address = self.build_typed("G_PTR_ADD", pointer, &[base, offset]);
        self.last().flags.push("inbounds".into());
        Some(address)
    }
}

impl<'a> Expander<'a> {
    /// Returns the memory operand of the source instruction, if it accesses a whole `ty` with odd elements.
    fn get_odd_access(&self, ty: Type) -> Option<&'a MemoryOperand> {
        let is_whole = |access: &&MemoryOperand| access.bits == Some(ty.bits()) && !access.atomic;
        self.source.memory.first().filter(is_whole).filter(|_| is_odd_width(ty.lane_bits))
    }
}

/// Returns the byte offset and the width of the whole dwords of `ty`, and of the remaining bytes.
fn list_pieces(ty: Type) -> impl Iterator<Item = (u64, u32)> {
    let bits = ty.bits().next_multiple_of(8);
    [(0, bits / 32 * 32), (u64::from(bits / 32 * 4), bits % 32)].into_iter().filter(|&(_, bits)| bits > 0)
}

/// Returns the memory operand for a `ty` at the byte `offset` of the access `whole`.
fn describe_piece(whole: &MemoryOperand, offset: u64, ty: Type) -> MemoryOperand {
    let align = 1 << (whole.align | offset | 16).trailing_zeros();
    let flags = [(whole.volatile, "volatile "), (whole.text.contains("non-temporal "), "non-temporal ")];
    let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
    let kind = if whole.load { "load" } else { "store" };
    let text = format!("({flags}{kind} ({ty}), align {align}, addrspace {})", whole.address_space);
    MemoryOperand { text, bits: Some(ty.bits()), align, invariant: false, no_clobber: false, ..whole.clone() }
}
