//! What the instructions that move data between lanes do. Proofs need none of this.

use crate::validate::evaluate::Bits;

pub const MOVES: [&str; 5] = ["readlane", "writelane", "permlane16", "permlanex16", "dpp"];

/// The result in `lane`. `operand` gives an operand's value in a lane, and `active` whether a lane is on.
/// Both give `None` for a lane that the run does not follow.
pub fn moved(
    name: &str,
    lane: usize,
    wave_size: usize,
    operand: impl Fn(usize, usize) -> Option<Bits>,
    active: impl Fn(usize) -> Option<bool>,
) -> Option<Bits> {
    let number = |index| Some(operand(index, lane)?.get()? as usize);
    let from = |index, other| active(other)?.then(|| operand(index, other))?;
    let (row, column) = (lane & !15, lane & 15);
    match name {
        "readlane" => from(0, number(1)? % wave_size),
        "writelane" => operand(if number(1)? % wave_size == lane { 0 } else { 2 }, lane),
        "permlane16" | "permlanex16" => {
            let picked = number(2 + column / 8)? >> (4 * (column % 8)) & 15;
            from(1, if name == "permlane16" { row } else { row ^ 16 } | picked)
        }
        "dpp" if number(3)? >> (lane / 16) & number(4)? >> (column / 4) & 1 == 0 => operand(0, lane),
        "dpp" => {
            let (control, count) = (number(2)?, number(2)? & 15);
            let other = match control {
                0..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
                0x101..=0x10f => (column + count < 16).then_some(lane + count),
                0x111..=0x11f => (column >= count).then(|| lane - count),
                0x121..=0x12f => Some(row | column.wrapping_sub(count) & 15),
                0x140 => Some(lane ^ 15),
                0x141 => Some(lane ^ 7),
                0x142 if lane >= 16 => Some(row - 1),
                0x143 if lane >= 32 => Some(31),
                0x150..=0x15f => Some(row | count),
                0x160..=0x16f => Some(lane ^ count),
                _ => return None,
            };
            match other {
                Some(other) if active(other)? => operand(1, other),
                _ if number(5)? == 1 => Some(Bits::known(0)),
                _ => operand(0, lane),
            }
        }
        _ => None,
    }
}
