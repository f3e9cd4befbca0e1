//! Checks that a hoisted value arrives on every path to the block that it was a phi input from.
//!
//! The phis that the value flows into are its *carriers*. The check follows each feasible path from the
//! value's new block, and evaluates the carriers and the boolean phis by which structurized code skips blocks.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use super::super::syntax::{Function, Instruction};

/// The number of states after which the search assumes that a path loses the value.
const MAX_STATES: usize = 100_000;

/// Returns the blocks of `before` with a phi whose hoisted input may not arrive in the structurized `after`.
/// Every value must have the same name in both.
pub fn find_lost_inputs(before: &Function, after: &Function) -> BTreeSet<String> {
    let graph = Graph::new(after);
    let is_lost = |value: &str, source: &str| {
        let definitions = before.get_definition(value).zip(after.get_definition(value));
        definitions.is_some_and(|(old, new)| old.block != new.block && graph.loses_value(new, source))
    };
    let has_lost_input = |phi: &&Instruction| {
        phi.get_incoming().into_iter().any(|(value, source)| {
            // The pass folds a phi whose other inputs are poison into its hoisted input.
            let folded = before
                .get_definition(value)
                .filter(|it| it.opcode == "phi" && after.get_definition(value).is_none());
            let aliases = folded.map(Instruction::get_inputs).unwrap_or_default();
            is_lost(value, source) || aliases.into_iter().any(|alias| is_lost(alias, source))
        })
    };
    before.instructions.iter().filter(has_lost_input).map(|phi| phi.block.to_owned()).collect()
}

#[derive(Default)]
struct Graph<'a> {
    blocks: HashMap<&'a str, Vec<&'a Instruction<'a>>>,
    predecessors: HashMap<&'a str, Vec<&'a str>>,
    users: HashMap<&'a str, Vec<&'a Instruction<'a>>>,
}

/// What is known at the end of a block on one path.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State<'a> {
    block: &'a str,
    booleans: BTreeMap<&'a str, bool>,
    /// For each carrier that no later carrier has superseded, whether it holds the hoisted value.
    carriers: BTreeMap<&'a str, bool>,
}

impl<'a> Graph<'a> {
    fn new(function: &'a Function<'a>) -> Self {
        let mut graph = Self::default();
        for instruction in &function.instructions {
            graph.blocks.entry(instruction.block).or_default().push(instruction);
            for successor in instruction.get_successors() {
                graph.predecessors.entry(successor).or_default().push(instruction.block);
            }
            for input in instruction.get_inputs() {
                graph.users.entry(input).or_default().push(instruction);
            }
        }
        graph
    }

    fn get_users(&self, value: &str) -> impl Iterator<Item = &'a Instruction<'a>> {
        self.users.get(value).into_iter().flatten().copied()
    }

    /// Whether a path from `hoisted` reaches the block `target` with another value in a carrier.
    fn loses_value(&self, hoisted: &'a Instruction<'a>, target: &'a str) -> bool {
        let carriers = compute_closure(hoisted.result, |value| {
            self.get_users(value).filter(|user| user.opcode == "phi").map(|phi| phi.result).collect()
        });
        let mut region = compute_closure(target, |block| {
            self.predecessors.get(block).filter(|_| block != hoisted.block).cloned().unwrap_or_default()
        });
        region.remove(hoisted.block);

        let mut worklist = vec![State { block: hoisted.block, ..State::default() }];
        let mut visited = HashSet::new();
        while let Some(mut state) = worklist.pop() {
            let Some(terminator) = self.blocks.get(state.block).and_then(|block| block.last()) else {
                continue;
            };
            let mut successors = terminator.get_successors();
            if let (Some(is_taken), 2) = (state.evaluate(terminator.get_operand(0)), successors.len()) {
                successors.remove(usize::from(is_taken));
            }
            state.booleans.retain(|value, _| {
                self.get_users(value).any(|it| it.block != state.block || it.opcode == "phi")
            });
            for block in successors.into_iter().filter(|block| region.contains(block)) {
                let next = self.enter_block(&state, block, hoisted.result, &carriers);
                if block == target && next.carriers.values().any(|holds| !holds) || visited.len() > MAX_STATES
                {
                    return true;
                }
                if block != target && visited.insert(next.clone()) {
                    worklist.push(next);
                }
            }
        }
        false
    }

    fn enter_block(
        &self,
        old: &State<'a>,
        block: &'a str,
        hoisted: &str,
        carriers: &HashSet<&str>,
    ) -> State<'a> {
        let mut new = State { block, ..old.clone() };
        for instruction in &self.blocks[block] {
            let incoming = instruction.get_incoming();
            let input = incoming.iter().find(|&&(_, source)| source == old.block).map(|&(value, _)| value);
            if let Some(input) = input.filter(|_| carriers.contains(instruction.result)) {
                new.carriers.retain(|carrier, _| incoming.iter().all(|(value, _)| value != carrier));
                new.carriers
                    .insert(instruction.result, input == hoisted || old.carriers.get(input) == Some(&true));
            }
            let boolean = match (instruction.opcode, instruction.get_operand(1)) {
                ("xor", "true") => new.evaluate(instruction.get_operand(0)).map(|it| !it),
                _ => input.and_then(|input| old.evaluate(input)),
            };
            match boolean {
                Some(boolean) => new.booleans.insert(instruction.result, boolean),
                None => new.booleans.remove(instruction.result),
            };
        }
        new
    }
}

impl State<'_> {
    fn evaluate(&self, value: &str) -> Option<bool> {
        value.parse().ok().or_else(|| self.booleans.get(value).copied())
    }
}

/// Returns the nodes that are reachable from `start`, including `start`.
fn compute_closure<'a>(start: &'a str, get_next: impl Fn(&str) -> Vec<&'a str>) -> HashSet<&'a str> {
    let (mut reached, mut worklist) = (HashSet::new(), vec![start]);
    while let Some(node) = worklist.pop() {
        if reached.insert(node) {
            worklist.extend(get_next(node));
        }
    }
    reached
}
