//! A 64-bit shift is wrong if its amount is in the last VGPR that the wave has allocated. llc 22 works around that
//! on gfx90a only, and llc 23 also on gfx942 and gfx950.

use super::assembly::{Edits, Statement, parse_vector_register};

const SHIFTS: [&str; 3] = ["v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64"];
/// VGPRs are allocated in blocks of this size.
const ALLOCATION_GRANULE: u32 = 8;

/// Makes each affected shift read its amount from another register.
pub fn move_amounts(statements: &[Statement], edits: &mut Edits) {
    let operands = statements.iter().flat_map(|statement| &statement.operands);
    let registers = operands.filter_map(|operand| parse_vector_register(operand.trim_matches(['-', '|'])));
    let last = registers.filter_map(|(file, numbers)| (file == 'v').then_some(*numbers.end())).max();
    let Some(last) = last.filter(|last| (last + 1).is_multiple_of(ALLOCATION_GRANULE)) else { return };
    let amount = format!("v{last}");
    let has_matrix_instructions = statements.iter().any(|statement| statement.mnemonic.contains("mfma"));
    for statement in statements.iter().filter(|statement| !statement.is_inline_assembly) {
        if SHIFTS.contains(&statement.mnemonic)
            && let [result, first_source, value] = statement.operands[..]
            && first_source == amount
            && let Some((_, result_numbers)) = parse_vector_register(result)
        {
            let (mnemonic, low) = (statement.mnemonic, *result_numbers.start());
            let sequence = if result == value {
                shift_between_swaps(mnemonic, low, last, has_matrix_instructions)
            } else {
                // Pairs are aligned, so the result does not overlap the shifted value.
                vec![
                    format!("v_mov_b32_e32 v{low}, {amount}"),
                    format!("{mnemonic} {result}, v{low}, {value}"),
                ]
            };
            edits.insert(statement.line_index, format!("\t{}", sequence.join("\n\t")));
        }
    }
}

/// An in-place shift of the pair at VGPR `low` by the VGPR `amount`. No register is known to be free, so the
/// amount changes places with a live one, which may have a pending load or be inside any hazard window.
fn shift_between_swaps(mnemonic: &str, low: u32, amount: u32, has_matrix_instructions: bool) -> Vec<String> {
    let (swaps, shift) = if amount == low + 1 {
        let swaps = vec![format!("v_swap_b32 v0, v{low}"), format!("v_swap_b32 v1, v{amount}")];
        (swaps, format!("{mnemonic} v[0:1], v1, v[0:1]"))
    } else {
        let (temporary, pair) = (if low == 0 { "v2" } else { "v0" }, format!("v[{low}:{}]", low + 1));
        (
            vec![format!("v_swap_b32 {temporary}, v{amount}")],
            format!("{mnemonic} {pair}, {temporary}, {pair}"),
        )
    };
    // The longest windows are 20 wait states after a matrix instruction, and 3 after any other.
    let waits: &[&str] = if has_matrix_instructions { &["s_nop 15", "s_nop 3"] } else { &["s_nop 2"] };
    let waits = ["s_waitcnt vmcnt(0) lgkmcnt(0)"].iter().chain(waits).map(|&wait| wait.to_owned());
    // DPP, lane reads and matrix instructions need up to 2 wait states after a write.
    waits.chain(swaps.clone()).chain([shift]).chain(swaps).chain(["s_nop 1".to_owned()]).collect()
}
