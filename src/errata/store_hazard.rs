//! On gfx942 and gfx950, a VALU instruction must not overwrite the data of a buffer store of more than two dwords
//! in the next cycle. llc 22 inserts the wait state only if `soffset` is not a register.

use super::assembly::{Edits, Statement, parse_vector_register};

/// The instructions that also write their second operand.
const SWAPS: [&str; 3] = ["v_swap_", "v_permlane16_swap_", "v_permlane32_swap_"];

/// Appends `s_nop 0` to each affected store in `lines`.
///
/// Labels take no cycle, so the successor is the next statement of the text. A branch is itself a wait state.
pub fn insert_wait_states(statements: &[Statement], lines: &[&str], edits: &mut Edits) {
    for [store, successor] in statements.array_windows() {
        let is_compiled = !(store.is_inline_assembly && successor.is_inline_assembly);
        if is_compiled && overwrites_store_data(store, successor) {
            edits.insert(store.line_index, format!("{}\n\ts_nop 0", lines[store.line_index]));
        }
    }
}

fn overwrites_store_data(store: &Statement, successor: &Statement) -> bool {
    let is_store =
        ["buffer_store_", "tbuffer_store_", "buffer_atomic_"].iter().any(|it| store.mnemonic.starts_with(it));
    let data = store.operands.first().filter(|_| is_store).and_then(|operand| parse_vector_register(operand));
    let Some((data_file, data)) = data.filter(|(_, data)| data.clone().count() > 2) else { return false };
    let result_count = if SWAPS.iter().any(|prefix| successor.mnemonic.starts_with(prefix)) { 2 } else { 1 };
    let mut results = successor.operands.iter().take(result_count).filter_map(|it| parse_vector_register(it));
    successor.mnemonic.starts_with("v_")
        && results.any(|(file, result)| {
            file == data_file && result.start() <= data.end() && data.start() <= result.end()
        })
}
