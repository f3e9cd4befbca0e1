//! Puts each function after those that it calls.
//!
//! llc compiles in that order. It lets an internal function overwrite callee-saved registers, and tells
//! the callers, which come later. But when it resumes from MIR it goes by the order of the text, and a
//! caller that comes first keeps values in those registers.

use hashbrown::HashSet;

use super::Ir;
use super::ir::Definition;

/// The same lines of IR, with the definitions in the order in which llc would take them from the start.
pub fn callees_first(text: &str) -> String {
    let ir = Ir::new(text);
    let mut places: Vec<_> = ir.names().into_iter().filter_map(|name| ir.definition(name)).collect();
    places.sort_by_key(|function| function.lines.start);

    let lines: Vec<_> = text.lines().collect();
    let mut sorted = Vec::new();
    let mut next = 0;
    for (place, function) in places.iter().zip(post_order(&ir, &places)) {
        sorted.extend([&lines[next..place.lines.start], &lines[function.lines.clone()]]);
        next = place.lines.end;
    }
    sorted.push(&lines[next..]);
    sorted.into_iter().flatten().flat_map(|&line| [line, "\n"]).collect()
}

fn post_order<'a>(ir: &'a Ir, functions: &[&'a Definition]) -> Vec<&'a Definition<'a>> {
    let mut roots = functions.to_vec();
    roots.sort_by_key(|function| function.is_local());
    // A function is on the stack to be entered, and then again to be left.
    let mut stack: Vec<_> = roots.into_iter().rev().map(|function| (function, false)).collect();
    let (mut entered, mut order) = (HashSet::new(), Vec::new());
    while let Some((function, is_leaving)) = stack.pop() {
        if is_leaving {
            order.push(function);
        } else if entered.insert(function.lines.start) {
            stack.push((function, true));
            let callees: Vec<_> = function.callees().filter_map(|name| ir.definition(&name)).collect();
            stack.extend(callees.into_iter().rev().map(|callee| (callee, false)));
        }
    }
    order
}
