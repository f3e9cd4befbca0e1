//! Keeps each `s_delay_alu` pointing at the same producers and consumers after VOPD pairs are split.
//!
//! The instruction is a hint that names them by distance, so a wrong one costs cycles and changes no result.

use std::collections::BTreeMap;

use super::assembly::{Edits, Statement};

/// A VALU result that is further back than this is ready.
const MAX_VALU_DISTANCE: usize = 4;
/// The values of `instskip`, by the distance between the two consumers.
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
const TRANSCENDENTALS: [&str; 7] = ["v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos"];

/// `split_pairs` maps the line index of each split pair to the first of its two instructions.
pub fn adjust_distances(statements: &[Statement], split_pairs: &BTreeMap<usize, String>, edits: &mut Edits) {
    let count_instructions = |it: &Statement| 1 + usize::from(split_pairs.contains_key(&it.line_index));
    // The new spelling of `dependency` for the consumer at `statements[consumer_index]`.
    let adjust_dependency = |dependency: &str, consumer_index: usize| {
        let Some(old_distance) = dependency.strip_prefix("VALU_DEP_").and_then(|it| it.parse().ok()) else {
            return dependency.to_owned();
        };
        let earlier = statements[..consumer_index].iter().rev().filter(|it| is_counted_valu(it));
        let window: Vec<_> = earlier.take(old_distance).collect();
        let Some((producer, between)) = window.split_last() else { return dependency.to_owned() };
        let first_result =
            split_pairs.get(&producer.line_index).map(|text| Statement::parse(0, text).operands[0]);
        let reads_first_result = first_result.is_some_and(|result| {
            let mut words = statements[consumer_index].text.split(|it: char| !it.is_ascii_alphanumeric());
            words.any(|word| word == result)
        });
        let inserted_count: usize = between.iter().map(|it| count_instructions(it) - 1).sum();
        match old_distance + inserted_count + usize::from(reads_first_result) {
            distance @ ..=MAX_VALU_DISTANCE => format!("VALU_DEP_{distance}"),
            _ => "NO_DEP".to_owned(),
        }
    };
    let hints = statements
        .iter()
        .enumerate()
        .filter(|(_, it)| it.mnemonic == "s_delay_alu" && !it.is_inline_assembly);
    for (index, hint) in hints.filter(|_| !split_pairs.is_empty()) {
        let get_field = |name: &str| Some(hint.text.split_once(name)?.1.split_once(')')?.0);
        let old_skip =
            get_field("instskip(").and_then(|skip| SKIPS.iter().position(|&it| it == skip)).unwrap_or(0);
        let Some(consumers) = statements.get(index + 1..=index + 1 + old_skip) else { continue };
        let skip: usize = consumers[..old_skip].iter().map(count_instructions).sum();
        let mut fields = Vec::new();
        fields
            .extend(get_field("instid0(").map(|it| format!("instid0({})", adjust_dependency(it, index + 1))));
        if let Some((second, name)) = get_field("instid1(").zip(SKIPS.get(skip)) {
            fields.extend((skip > 0).then(|| format!("instskip({name})")));
            fields.push(format!("instid1({})", adjust_dependency(second, index + 1 + old_skip)));
        }
        let text = format!("s_delay_alu {}", fields.join(" | "));
        if !fields.is_empty() && text != hint.text {
            edits.insert(hint.line_index, format!("\t{text}"));
        }
    }
}

/// Whether `VALU_DEP` counts `statement`.
fn is_counted_valu(statement: &Statement) -> bool {
    statement.mnemonic.starts_with("v_")
        && !TRANSCENDENTALS.iter().any(|it| statement.mnemonic.starts_with(it))
}
