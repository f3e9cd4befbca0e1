//! What the calling convention specifies about the registers of arguments and results.
//!
//! The legalizer gives the bits above a narrow result some value, and the translator drops the promise of
//! `signext` and `zeroext` on wide arguments. So both are taken from the function's IR signature.

use eggsel_verify::{Width, mask, signed};

use super::approximate::{decode, encode};
use crate::mir::{AbiKind, AbiValue, Body, Frame};
use crate::target::Target;

/// Bounds the layout of a signature. No function has as many registers.
const MAX_REGISTERS: usize = 2048;

/// How a value occupies one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterFormat {
    /// The bits above this width are unspecified.
    LowBits(Width),
    ZeroExtended(Width),
    SignExtended(Width),
    /// Without 16-bit instructions, a half is passed as the f32 of the same value.
    HalfAsFloat,
    BFloatAsFloat,
}

impl RegisterFormat {
    pub fn count_specified_bits(self) -> Width {
        if let Self::LowBits(width) = self { width } else { 32 }
    }

    /// Returns a value near `bits` that a caller may pass in such a register.
    pub fn make_valid(self, bits: u32) -> u32 {
        let convert = |bits, from, to| encode(decode(bits, from)?, to);
        match self {
            Self::LowBits(_) => bits,
            Self::ZeroExtended(width) => bits & mask(width) as u32,
            Self::SignExtended(width) => signed(bits.into(), width) as u32,
            Self::HalfAsFloat => {
                convert(bits.into(), 32, 16).and_then(|half| convert(half, 16, 32)).unwrap_or(0) as u32
            }
            Self::BFloatAsFloat => bits & 0xffff_0000,
        }
    }
}

/// Returns the format of each register that `values` take, in order.
pub fn list_register_formats<'a>(
    values: impl IntoIterator<Item = &'a AbiValue>,
    target: &Target,
) -> Vec<RegisterFormat> {
    let has_16_bit_instructions = target.has("gfx8-alu");
    let formats = values.into_iter().flat_map(|&AbiValue { element_bits, element_count, kind, .. }| {
        // Only 16-bit elements share registers.
        let is_packed = has_16_bit_instructions && element_bits == 16;
        let (part_bits, part_count) =
            if is_packed { (16 * element_count, 1) } else { (element_bits, element_count) };
        let part = (0..part_bits).step_by(32).map(move |offset| {
            match (kind, (part_bits - offset).min(32) as Width) {
                (AbiKind::ZeroExtended, width) => RegisterFormat::ZeroExtended(width),
                (AbiKind::SignExtended, width) => RegisterFormat::SignExtended(width),
                (AbiKind::Half, _) if !is_packed => RegisterFormat::HalfAsFloat,
                (AbiKind::BFloat, _) if !is_packed => RegisterFormat::BFloatAsFloat,
                (_, width) => RegisterFormat::LowBits(width),
            }
        });
        std::iter::repeat_n(part, part_count as usize).flatten()
    });
    formats.take(MAX_REGISTERS).collect()
}

/// Returns the name, with its `$`, and the format of each register that holds an explicit argument. These are
/// the entry block's live-in registers that hold no implicit argument, in the order of their numbers.
pub fn list_argument_formats(body: &Body, frame: &Frame, target: &Target) -> Vec<(String, RegisterFormat)> {
    // With flat scratch, the registers listed for the scratch descriptor hold explicit arguments.
    let implicit = frame.arguments.iter().filter(|(role, _)| *role != "privateSegmentBuffer");
    let implicit = implicit.map(|(_, tuple)| tuple).chain([&frame.scratch_descriptor]);
    let is_explicit = |name: &&str| !implicit.clone().any(|tuple| tuple.split('_').any(|part| part == *name));
    let live_ins = body.blocks.first().map_or(&[][..], |entry| &entry.live_ins);
    let mut formats = Vec::new();
    for (file, in_sgpr) in [("vgpr", false), ("sgpr", true)] {
        let names =
            live_ins.iter().flat_map(|tuple| tuple.trim_start_matches('$').split('_')).filter(is_explicit);
        let mut numbers: Vec<u32> = names.filter_map(|name| name.strip_prefix(file)?.parse().ok()).collect();
        numbers.sort_unstable();
        let values = frame.signature.parameters.iter().filter(|value| value.in_sgpr == in_sgpr);
        formats.extend(
            numbers
                .iter()
                .map(|number| format!("${file}{number}"))
                .zip(list_register_formats(values, target)),
        );
    }
    formats
}
