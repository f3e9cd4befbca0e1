//! Looks for inputs on which two programs are seen to differ.
//!
//! Only what is left in memory at the end counts, and the effects that the outside sees. So accesses
//! may be narrowed, merged or reordered, and the blocks need not correspond.

mod floats;
mod inputs;
mod lanes;
mod memory;
mod roles;
mod run;
mod search;

use eggsel_verify::Width;

use super::evaluate::Bits;
use super::program::{Program, Site};
use super::semantics::Meaning;
use super::{Budget, Lineage};
use inputs::{Inputs, is_on_stack};
use roles::Role;
use run::{Event, Machine, Outcome};
use search::Search;

/// How many steps any run may take in a lane, however short the program.
const SHORTEST_LIMIT: u64 = 2000;

pub struct Difference {
    /// In the target.
    pub site: Option<Site>,
    pub what: String,
    pub inputs: Vec<String>,
}

pub fn refute(
    source: &Program,
    target: &Program,
    meaning: &Meaning,
    lineage: Lineage,
    budget: Budget,
    has_split_volatile_access: bool,
) -> Option<Difference> {
    let may_reorder_parts = has_split_volatile_access && lineage == Lineage::Sibling;
    let roles = roles::roles(source, meaning.semantics);
    let mut search = Search::new(source, &roles, lineage, budget.seed);
    let mut machines =
        (Machine::new(source, meaning, lineage, Some(&roles)), Machine::new(target, meaning, lineage, None));
    let (size, mut left) = (machines.0.size(), budget.search);
    let mut limit = SHORTEST_LIMIT + 2 * size;
    let wave = meaning.semantics.target.wave_size() as usize;
    let (mut again, mut in_waves) = (None, 0);
    for run in 0..budget.runs {
        let lanes = if again.is_some() { wave } else { 2 };
        let mut inputs = Inputs::new(source, again.take().unwrap_or_else(|| search.next_trial()));
        let most = left.min(limit * lanes as u64);
        let old = machines.0.run(source, &mut inputs, lanes, most);
        left = left.checked_sub(old.steps)?;
        // A whole wave is slow, so it gets about half of the work, and not the first and plainest inputs.
        let cost = old.steps * wave as u64 / 2;
        if old.needs_wave && lanes < wave && run > 0 && cost < left && 3 * in_waves <= budget.search - left {
            (again, in_waves) = (Some(inputs.trial.clone()), in_waves + cost);
        }
        if !old.finished {
            // Most long runs have a large count for a loop, but some programs have no short ones.
            limit += if old.steps > most { limit / 8 } else { 0 };
            continue;
        }
        search.learn(&inputs, &old.tests);
        let new = machines.1.run(source, &mut inputs, lanes, 4 * old.steps + SHORTEST_LIMIT);
        left = left.saturating_sub(new.steps);
        // An effect of another kind may be a legal form of the source's, and gets other answers here.
        let alike =
            |(old, new): (&Event, &Event)| old.name == new.name && old.operands.len() == new.operands.len();
        let is_comparable = new.finished
            && old.events.iter().zip(&new.events).all(|(old, new)| {
                old.iter().zip(new).all(|pair| alike(pair) || is_return(pair.0) || is_return(pair.1))
                    && !(may_reorder_parts && has_reordered_volatile_access(old, new))
            });
        let found =
            is_comparable.then(|| events(&old, &new, lineage).or_else(|| memory(&old, &new, &mut inputs)));
        if let Some((site, what)) = found.flatten() {
            return Some(Difference { site, what, inputs: inputs.describe() });
        }
    }
    None
}

fn show(bits: Bits, width: Width) -> String {
    let digit = |index: u8| match (bits.open >> (4 * index) & 15, bits.value >> (4 * index) & 15) {
        (0, value) => format!("{value:x}"),
        _ => "?".to_owned(),
    };
    format!("0x{}", (0..width.div_ceil(4)).rev().map(digit).collect::<String>())
}

fn is_return(event: &Event) -> bool {
    event.name.starts_with("SI_RETURN")
}

/// Each selector splits a wide volatile access itself, and the order of the parts is unspecified.
fn has_reordered_volatile_access(old: &[Event], new: &[Event]) -> bool {
    let matches = |old: &Event, new: &Event| {
        old.name == new.name && !old.operands.iter().zip(&new.operands).any(|(a, b)| a.1.contradicts(b.1))
    };
    let mut start = 0;
    old.chunk_by(|a, b| a.name == b.name).any(|parts| {
        let others = new.get(start..start + parts.len()).unwrap_or_default();
        start += parts.len();
        parts[0].name.contains("volatile")
            && !parts.iter().zip(others).all(|(old, new)| matches(old, new))
            && parts.iter().all(|old| others.iter().any(|new| matches(old, new)))
    })
}

fn events(old: &Outcome, new: &Outcome, lineage: Lineage) -> Option<(Option<Site>, String)> {
    old.events.iter().zip(&new.events).enumerate().find_map(|(lane, (old, new))| {
        if old.len() != new.len() {
            let [expected, found] =
                [old, new].map(|events| events.iter().filter(|event| !is_return(event)).count());
            let what =
                format!("lane {lane} makes {found} atomic or volatile accesses and should make {expected}");
            return (lineage == Lineage::Derived && expected != found).then_some((None, what));
        }
        old.iter().zip(new).filter(|(old, new)| old.name == new.name).find_map(|(old, new)| {
            let mut pairs = old.operands.iter().zip(&new.operands).enumerate();
            let (index, (&(width, expected), &(_, found))) =
                pairs.find(|(_, (a, b))| a.0 == b.0 && a.1.contradicts(b.1))?;
            let (expected, found) = (show(expected, width), show(found, width));
            let what = format!(
                "in lane {lane}, operand {index} of `{}` is {found} and should be {expected}",
                new.name
            );
            Some((Some(new.site), what))
        })
    })
}

fn memory(old: &Outcome, new: &Outcome, inputs: &mut Inputs) -> Option<(Option<Site>, String)> {
    let ours = new.memory.written().into_iter().map(|(place, site)| (place, Some(site)));
    let theirs = old.memory.written().into_iter().map(|(place, _)| (place, None));
    ours.chain(theirs).filter(|&(place, _)| !is_on_stack(place)).find_map(|(place, site)| {
        let [expected, found] = [old, new].map(|outcome| outcome.memory.dword(place, Role::Unknown, inputs));
        expected.contradicts(found).then(|| {
            let (expected, found, (space, address, _)) = (show(expected, 32), show(found, 32), place);
            (
                site,
                format!(
                    "the dword at {address:#x} of {space:?} memory ends as {found} and should be {expected}"
                ),
            )
        })
    })
}
