//! Which write of MODE reaches each instruction of a program.
//!
//! The semantics apply to an operation only where every field that it reads has the value in the function's
//! frame. Elsewhere a proof treats the operation as an uninterpreted function of its operands and of the
//! definitions that reach it, and a run leaves the result unspecified.

use eggsel_verify::{Op, Term, Terms, Width};
use smallvec::SmallVec;

use super::program::{Action, Formula, Program, Site};
use crate::mode::{
    DENORMALS_32, DENORMALS_64, DX10_CLAMP, FieldMask, HALF_OVERFLOW, IEEE, ROUNDING, ROUNDING_32,
    ROUNDING_64, find_read_fields, get_parameter_field,
};
use crate::rules::RuleSet;

const FIELDS: [FieldMask; 7] =
    [ROUNDING_32, ROUNDING_64, DENORMALS_32, DENORMALS_64, DX10_CLAMP, IEEE, HALF_OVERFLOW];

/// Where the value of one field comes from. Equal definitions in two programs with the same ordered effects
/// denote equal values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Definition {
    /// The value that the semantics assume.
    #[default]
    Frame,
    /// The caller's value.
    Entry,
    /// A block, and the index among its writes.
    Write(usize, usize),
    /// The value at the start of a block whose predecessors have different definitions.
    Join(usize),
}

/// The definition of each of [`FIELDS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModeState([Definition; FIELDS.len()]);

#[derive(Clone, Copy, Debug)]
pub struct ModeWrite {
    pub site: Site,
    pub fields: FieldMask,
    /// The written bits that are known to get the value in the frame.
    pub restored_fields: FieldMask,
    /// The index of the instruction in the same block that read the written value from the same field.
    pub saved_index: Option<usize>,
}

/// For each block, the state at its start and after each write, with the first instruction index that has it.
/// It is empty if the whole program has the mode of its frame.
#[derive(Clone, Debug, Default)]
pub struct ModeStates(Vec<Vec<(usize, ModeState)>>);

impl ModeState {
    /// Returns the fields that may differ from the frame's.
    pub fn find_changed_fields(&self) -> FieldMask {
        FIELDS
            .iter()
            .zip(self.0)
            .filter(|(_, source)| *source != Definition::Frame)
            .map(|(field, _)| field)
            .sum()
    }

    /// Names the values of `fields`. Returns `None` if they are all the frame's.
    pub fn describe_fields(&self, fields: FieldMask) -> Option<String> {
        let read = FIELDS.iter().zip(self.0).filter(|(field, _)| fields & **field != 0);
        (self.find_changed_fields() & fields != 0).then(|| format!("{:?}", read.collect::<Vec<_>>()))
    }
}

impl ModeStates {
    /// `writes` has those of one block in program order. Of `dynamic_fields`, only rounding is unknown at entry,
    /// because the caller validates once for each value of the others.
    pub fn new(program: &Program, writes: &[ModeWrite], dynamic_fields: FieldMask) -> Self {
        let unknown_fields = dynamic_fields & ROUNDING;
        if writes.is_empty() && unknown_fields == 0 {
            return Self::default();
        }
        let entry = FIELDS
            .map(|field| if field & unknown_fields != 0 { Definition::Entry } else { Definition::Frame });
        let mut blocks: Vec<Vec<(usize, ModeState)>> = vec![Vec::new(); program.blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in &program.order {
                let mut state = ModeState(std::array::from_fn(|field| {
                    let mut incoming = program.blocks[block]
                        .predecessors
                        .iter()
                        .filter_map(|&from| blocks[from].last().map(|(_, state)| state.0[field]));
                    let first = incoming.next().unwrap_or(entry[field]);
                    let was_join =
                        blocks[block].first().is_some_and(|(_, old)| old.0[field] == Definition::Join(block));
                    if was_join || incoming.any(|other| other != first) {
                        Definition::Join(block)
                    } else {
                        first
                    }
                }));
                let mut states = vec![(0, state)];
                for (index, write) in writes.iter().filter(|write| write.site.0 == block).enumerate() {
                    let saved = write.saved_index.map(|index| find_state(&states, index));
                    for (position, (definition, field)) in state.0.iter_mut().zip(FIELDS).enumerate() {
                        if let Some(saved) = saved.filter(|_| field & !write.fields == 0) {
                            *definition = saved.0[position];
                        } else if field & !write.restored_fields == 0 {
                            *definition = Definition::Frame;
                        } else if field & write.fields != 0 {
                            *definition = Definition::Write(block, index);
                        }
                    }
                    states.push((write.site.1 + 1, state));
                }
                has_changed |= blocks[block] != states;
                blocks[block] = states;
            }
        }
        Self(blocks)
    }

    pub fn get_state(&self, (block, index): Site) -> ModeState {
        self.0.get(block).map(|states| find_state(states, index)).unwrap_or_default()
    }
}

/// Returns the state before the instruction at `index` in the block that has `states`.
fn find_state(states: &[(usize, ModeState)], index: usize) -> ModeState {
    states.iter().rfind(|(start, _)| *start <= index).map(|&(_, state)| state).unwrap_or_default()
}

/// Returns the fields that `step`, which is one step of `formula`, reads.
pub fn find_step_fields(rules: &RuleSet, formula: &Formula, step: &Term) -> FieldMask {
    match step.op {
        Op::Parameter(number) => get_parameter_field(&rules.parameters[number as usize]),
        Op::Opaque(function) if function != super::semantics::FREEZE => {
            let operands = step.operands.iter().map(|operand| formula.steps()[operand.index()].width);
            let widths: SmallVec<Width, 8> = operands.chain([step.width]).collect();
            rules.instance(function, &widths).map_or(0, |instance| find_read_fields(rules, &instance))
        }
        _ => 0,
    }
}

fn find_formula_fields(rules: &RuleSet, formula: &Formula) -> FieldMask {
    formula.steps().iter().fold(0, |all, step| all | find_step_fields(rules, formula, step))
}

impl Program {
    /// Returns the fields that any statement reads.
    pub fn find_read_fields(&self, rules: &RuleSet) -> FieldMask {
        let statements = self.blocks.iter().flat_map(|block| &block.statements);
        let formulas = statements.flat_map(|statement| statement.action.formulas());
        formulas.fold(0, |all, formula| all | find_formula_fields(rules, formula))
    }

    /// Makes each result that depends on a changed field unspecified in runs.
    pub fn unspecify_in_changed_modes(&mut self, rules: &RuleSet) {
        let mut terms = Terms::default();
        let always = terms.constant(1, 1);
        for statement in self.blocks.iter_mut().flat_map(|block| &mut block.statements) {
            let changed_fields = self.mode_states.get_state(statement.site).find_changed_fields();
            if let Action::Assign { value, vague, .. } = &mut statement.action
                && changed_fields != 0
                && changed_fields & find_formula_fields(rules, value) != 0
            {
                *vague = Some(terms.program(always));
            }
        }
    }
}
