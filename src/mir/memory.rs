//! Reads memory operands.

use super::MemoryOperand;
use super::error::{Parsed, mistake};
use super::operand::parse_type;
use super::text::{argument_of, first_word, items, split_outer};

const ORDERINGS: &[&str] = &["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// Reads `(flags load (size) from pointer + offset, align N, ..., addrspace N)`.
pub fn parse(text: &str) -> Parsed<'_, MemoryOperand> {
    let inner =
        argument_of(text, "").ok_or_else(|| mistake(text, "expected a memory operand in parentheses"))?;
    let mut fields = items(inner);
    let access = fields.next().unwrap_or(inner);
    let (mut memory, pointer) = parse_access(text, access)?;
    let mut base_align = memory.bits.map_or(1, |bits| u64::from(bits.div_ceil(8)).next_power_of_two());
    for field in fields {
        let (name, value) = first_word(field);
        match name {
            "align" | "basealign" => {
                let align = value.parse().ok().filter(|align: &u64| align.is_power_of_two());
                base_align = align.ok_or_else(|| mistake(value, "expected a power of two"))?;
            }
            "addrspace" => {
                memory.address_space =
                    value.parse().map_err(|_| mistake(value, "expected an address space"))?;
            }
            _ => {}
        }
    }
    let offset = split_outer(pointer, " + ").or_else(|| split_outer(pointer, " - "));
    let offset: u64 = offset.and_then(|(_, offset)| offset.parse().ok()).unwrap_or(0);
    memory.align = 1 << (base_align | offset).trailing_zeros();
    Ok(memory)
}

/// Reads up to the size, and returns what is said about the pointer.
fn parse_access<'a>(text: &str, access: &'a str) -> Parsed<'a, (MemoryOperand, &'a str)> {
    let mut memory = MemoryOperand { text: text.to_owned(), ..MemoryOperand::default() };
    let mut rest = access;
    while !rest.is_empty() {
        let word;
        (word, rest) = first_word(rest);
        // `load(s32)` is two tokens to LLVM.
        let (keyword, size) = word.split_at(word.find('(').unwrap_or(word.len()));
        match keyword {
            "load" => memory.load = true,
            "store" => memory.store = true,
            "volatile" => memory.volatile = true,
            "invariant" => memory.invariant = true,
            "\"amdgpu-noclobber\"" => memory.no_clobber = true,
            "syncscope" => continue,
            _ => memory.atomic |= ORDERINGS.contains(&keyword),
        }
        memory.bits = match (argument_of(size, ""), keyword.parse::<u16>()) {
            (Some(ty), _) => Some(parse_type(ty)?.bits()),
            (None, Ok(bytes)) => Some(8 * u32::from(bytes)),
            (None, Err(_)) if keyword == "unknown-size" => None,
            (None, Err(_)) => continue,
        };
        if memory.load || memory.store {
            return Ok((memory, rest));
        }
    }
    Err(mistake(access, "expected 'load' or 'store', and a size"))
}
