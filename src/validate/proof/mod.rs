//! Proves that a target program does what its source does.
//!
//! # Why this is a proof
//!
//! The two have the same blocks and edges. Follow one lane through both, and suppose that they have
//! agreed so far. Each value is then a term over what the two share: inputs, the edge by which the
//! lane last entered each block, the results of earlier effects, memory between two effects, and the
//! phis of loops. If each block's effects, loads and branch are equal terms, and so are the inputs of
//! the phis that were taken to be equal, then the two go on agreeing. `lanes` shows that a lane's view
//! is not disturbed by the others.

mod conversions;
mod dag;
mod diagrams;
mod floats;
mod lanes;
mod likeness;
mod linear;
mod loads;
mod logic;
mod rewrite;
mod solver;
mod sweep;
#[cfg(test)]
mod tests;
mod window;

use std::collections::BTreeMap;

use eggsel_verify::{Op, Primitive, Term, Width};
use hashbrown::{HashMap, HashSet};

use super::Doubt;
use super::evaluate::{stir, stir_text};
use super::mode::{ModeState, find_step_fields};
use super::program::{
    ANY, Action, BALLOT, Bank, Block, Cell, Exit, Formula, Origin, Program, Site, Statement, active_reads,
};
use super::semantics::Meaning;
use crate::mode::{HALF_OVERFLOW, ROUNDING};
use dag::{Id, Ids, Kind};
use lanes::{Lanes, Value};
use likeness::Likeness;
use loads::{Flaw, Loads};
use solver::Solver;
use sweep::Sweeper;

/// A function gets its budget once more for this many cells.
const CELLS_PER_BUDGET: u64 = 10_000;
/// How often the guess of which phis are equal is refined, before it is given up.
const TWIN_ROUNDS: u32 = 2;

/// For each phi of a loop, its inputs and its place.
type LoopInputs = BTreeMap<Cell, (Ids, Site)>;

/// One step that must be the same in both programs.
struct Step {
    name: String,
    operands: Ids,
    site: Site,
}

/// What the two executions share.
struct Proof<'a> {
    source: &'a Program,
    meaning: &'a Meaning<'a>,
    sweeper: Sweeper<'a>,
    likeness: &'a Likeness,
    /// For phis of the source's loops that are taken to be equal, the first of them.
    twins: &'a HashMap<Cell, Cell>,
    /// A number for each thing that [`Kind::Unknown`] stands for.
    names: HashMap<(String, [usize; 3]), u64>,
    loads: Loads,
    /// The form that each ballot got first.
    ballots: HashMap<Id, Id>,
    /// The products that may not be fused.
    strict: HashSet<Id>,
}

/// The symbolic execution of one program.
struct Execution<'a> {
    program: &'a Program,
    is_source: bool,
    live: &'a [bool],
    lanes: &'a Lanes<'a>,
    values: Vec<Option<Id>>,
    /// The ordered steps of each block.
    steps: Vec<Vec<Step>>,
    /// How many of all those so far are not stores.
    effects: usize,
    /// The state of MODE at the current statement.
    mode: ModeState,
}

fn doubt(site: Site, reason: impl Into<String>) -> Doubt {
    Doubt { site: Some(site), reason: reason.into() }
}

/// `budget` is in Z3's resource units.
pub fn prove(source: &Program, mut target: Program, meaning: &Meaning, budget: u64) -> Result<(), Doubt> {
    let same_edges = |(a, b): (&Block, &Block)| a.predecessors == b.predecessors;
    if source.blocks.len() != target.blocks.len() || !source.blocks.iter().zip(&target.blocks).all(same_edges)
    {
        return Err(Doubt { site: None, reason: "its blocks are not those of the source".into() });
    }
    target.order.clone_from(&source.order);
    let target = &target;
    let live = [source.live_cells(), target.live_cells()];
    let lanes = [Lanes::new(source, &live[0]), Lanes::new(target, &live[1])];
    let guess = |noisy| likeness::compare([source, target], [&live[0], &live[1]], meaning, noisy);
    let start = |side: usize| Execution::new([source, target][side], side == 0, &live[side], &lanes[side]);
    let budget = budget + budget * target.cells.len() as u64 / CELLS_PER_BUDGET;
    let first = guess(false);
    attempt(start, &first, meaning, budget).or_else(|doubt| {
        // Phis that the simulation does not tell apart may have been mixed up.
        let second = (!first.twins.is_empty()).then(|| guess(true));
        second
            .filter(|second| second.phis != first.phis)
            .map_or(Err(doubt), |second| attempt(start, &second, meaning, budget))
    })
}

/// `start` gives a new execution of the source, or of the target.
fn attempt<'a>(
    start: impl Fn(usize) -> Execution<'a>,
    likeness: &Likeness,
    meaning: &Meaning,
    budget: u64,
) -> Result<(), Doubt> {
    // Twins are equal if that makes their inputs equal. Those whose inputs differ part, and all is done again.
    let mut twins = likeness.twins.clone();
    let mut rounds = 0..TWIN_ROUNDS;
    loop {
        let mut old = start(0);
        let source = old.program;
        let mut proof = Proof {
            source,
            meaning,
            sweeper: Sweeper::new(meaning, Solver::new(budget)),
            likeness,
            twins: &twins,
            names: HashMap::new(),
            loads: Loads::default(),
            ballots: HashMap::new(),
            strict: HashSet::new(),
        };
        source.order.iter().try_for_each(|&block| proof.block(&mut old, block)).map_err(Doubt::in_source)?;
        let inputs = proof.loop_inputs(&mut old).map_err(Doubt::in_source)?;
        if twins.iter().all(|(cell, first)| inputs[cell].0 == inputs[first].0) {
            proof.check_lanes(&old).map_err(Doubt::in_source)?;
            return proof.follow(&old, &inputs, start(1));
        }
        let (mut firsts, goes_on) = (HashMap::new(), rounds.next().is_some());
        let families = inputs.iter().filter(|_| goes_on).filter_map(|(&cell, (values, _))| {
            let first = *firsts.entry((twins.get(&cell).copied().unwrap_or(cell), values)).or_insert(cell);
            (first != cell).then_some((cell, first))
        });
        twins = families.collect();
    }
}

impl<'a> Execution<'a> {
    fn new(program: &'a Program, is_source: bool, live: &'a [bool], lanes: &'a Lanes<'a>) -> Self {
        let steps = program.blocks.iter().map(|_| Vec::new()).collect();
        let values = vec![None; program.cells.len()];
        Self { program, is_source, live, lanes, values, steps, effects: 0, mode: ModeState::default() }
    }
}

impl Proof<'_> {
    /// Executes the target, and compares it with what the source did.
    fn follow(&mut self, old: &Execution, inputs: &LoopInputs, mut new: Execution) -> Result<(), Doubt> {
        self.sweeper.end_source();
        for &block in &self.source.order {
            self.block(&mut new, block)?;
            self.compare(&old.steps[block], &new.steps[block])?;
        }
        for (cell, (values, site)) in self.loop_inputs(&mut new)? {
            for share in self.likeness.phis.get(&cell).into_iter().flatten() {
                let mut step = |values: &[Id], from| {
                    let operands =
                        values.iter().map(|&value| self.sweeper.dag.slice(value, from, share.width));
                    [Step { name: "phi".into(), operands: operands.collect(), site }]
                };
                let (before, after) = (step(&inputs[&share.source].0, share.from), step(&values, share.at));
                self.compare(&before, &after)?;
            }
        }
        if let Some(site) = new.lanes.first_foreign_mask() {
            return Err(doubt(site, "it may turn on lanes that the source leaves off"));
        }
        self.check_lanes(&new)
    }

    fn compare(&mut self, old: &[Step], new: &[Step]) -> Result<(), Doubt> {
        // Each list ends in its block's exit, so lists of different lengths differ in a name.
        for (old, new) in old.iter().zip(new) {
            if old.name != new.name || old.operands.len() != new.operands.len() {
                return Err(doubt(
                    new.site,
                    format!("here is `{}` where the source has `{}`", new.name, old.name),
                ));
            }
            for (index, (&before, &after)) in old.operands.iter().zip(&new.operands).enumerate() {
                let dag = &self.sweeper.dag;
                if dag[before].width != dag[after].width || !self.sweeper.refines(before, after) {
                    return Err(self.unproved(new.site, &format!("operand {index} of `{}`", new.name)));
                }
            }
        }
        Ok(())
    }

    fn unproved(&self, site: Site, what: &str) -> Doubt {
        let why = if self.sweeper.solver.budget == 0 { " within the budget" } else { "" };
        doubt(site, format!("{what} is not proved to be the source's{why}"))
    }

    fn check_lanes(&self, run: &Execution) -> Result<(), Doubt> {
        let dag = &self.sweeper.dag;
        let value = |cell: Cell| match (&run.program[cell].origin, run.values[cell.index()]) {
            (Origin::Undefined, _) => None,
            (&Origin::Constant(value), _) => Some(Value::Constant(value)),
            (_, Some(id)) if dag.is_undefined(id) => None,
            (_, Some(id)) => Some(dag.value(id).map_or(Value::Node(id), Value::Constant)),
            (_, None) => Some(Value::Unread(cell)),
        };
        match run.lanes.first_stale_read(run.live, &value) {
            Some(site) => Err(doubt(site, "a scalar register holds a value that may differ between lanes")),
            None => Ok(()),
        }
    }

    fn unknown(&mut self, name: &str, numbers: [usize; 3], width: Width, operands: &[Id]) -> Id {
        let count = self.names.len() as u64;
        let hash = numbers.iter().fold(stir_text(0, name), |hash, &number| stir(hash, number as u64));
        let tag = *self.names.entry((name.to_owned(), numbers)).or_insert(hash << 32 | count);
        self.sweeper.dag.node(Kind::Unknown(tag), width, operands)
    }

    /// A value of which nothing is known, and that only this program has.
    fn private(&mut self, run: &Execution, cell: Cell, width: Width) -> Id {
        self.unknown("cell", [run.is_source.into(), cell.index(), 0], width, &[])
    }

    fn cell(&mut self, run: &mut Execution, cell: Cell) -> Option<Id> {
        let width = run.program[cell].width;
        let value = match &run.program[cell].origin {
            _ if run.values[cell.index()].is_some() => return run.values[cell.index()],
            Origin::Block(_) => return None,
            Origin::Wave if cell == Cell::EXEC => self.sweeper.dag.constant(1, 1),
            Origin::Wave => self.unknown("lane", [0; 3], width, &[]),
            &Origin::Constant(value) => self.sweeper.dag.constant(value, width),
            Origin::Undefined => self.sweeper.dag.node(Kind::Undefined, width, &[]),
            Origin::Input(name) => {
                let (whole, zeros) = (self.unknown(name, [0; 3], width, &[]), self.source.zeros_of(name));
                let kept = self.sweeper.dag.constant(!zeros, width);
                self.sweeper.dag.bitwise(Primitive::And, whole, kept)
            }
        };
        run.values[cell.index()] = Some(value);
        Some(value)
    }

    /// `fused` tells which operands of the formula's addition to fuse, if they are products.
    fn formula(&mut self, run: &mut Execution, formula: &Formula, fused: Option<[bool; 2]>) -> Id {
        let mut ids = Vec::with_capacity(formula.steps().len());
        let has_changed_mode = run.mode != ModeState::default();
        for step in formula.steps() {
            let operands = step.operands.iter().map(|operand| ids[operand.index()]);
            let mut operands: Ids = operands.collect();
            if has_changed_mode
                && let Some(mode) =
                    run.mode.describe_fields(find_step_fields(self.meaning.semantics.rules, formula, step))
            {
                ids.push(self.apply_uninterpreted(step, run.mode, &mode, operands));
                continue;
            }
            ids.push(match step.op {
                Op::Constant(value) => self.sweeper.dag.constant(value, step.width),
                Op::Parameter(number) => {
                    self.sweeper.dag.constant(self.meaning.parameters[number as usize].into(), step.width)
                }
                Op::Variable(number) => match self.cell(run, Cell(number)) {
                    // What the target leaves undefined is no choice of ours, but has some value.
                    Some(id) if run.is_source || !self.sweeper.dag.is_undefined(id) => id,
                    _ => self.private(run, Cell(number), step.width),
                },
                Op::Primitive(primitive) => {
                    // A sum forgets how its terms were grouped, so they are matched first.
                    if matches!(primitive, Primitive::Add | Primitive::Sub | Primitive::Mul) {
                        operands.iter_mut().for_each(|operand| *operand = self.sweeper.sweep(*operand));
                    }
                    self.sweeper.dag.primitive(primitive, step.width, &operands)
                }
                Op::Opaque(function) => {
                    operands.iter_mut().for_each(|operand| *operand = self.sweeper.sweep(*operand));
                    let sides = fused.filter(|_| self.meaning.semantics.name(function) == "fadd");
                    let fused = sides.and_then(|sides| self.fuse(&operands, sides));
                    fused.unwrap_or_else(|| {
                        self.sweeper.dag.call(self.meaning, function, step.width, &operands)
                    })
                }
            });
        }
        self.sweeper.sweep(ids[ids.len() - 1])
    }

    /// Returns the value of `step` in `state`, which `mode` names, and for which the semantics do not hold.
    fn apply_uninterpreted(&mut self, step: &Term, state: ModeState, mode: &str, mut operands: Ids) -> Id {
        for operand in &mut operands {
            let defined = self.sweeper.dag.defined(*operand);
            *operand = self.sweeper.sweep(defined);
        }
        if matches!(step.op, Op::Opaque(function) if self.meaning.semantics.commutes(function)) {
            operands[..2].sort_unstable();
        }
        let widths: Vec<_> = operands.iter().map(|&operand| self.sweeper.dag[operand].width).collect();
        let name = format!("{:?} of {widths:?} in {mode}", step.op);
        let value = self.unknown(&name, [step.width.into(), 0, 0], step.width, &operands);
        let mut value = self.sweeper.sweep(value);
        // Rounding and overflow do not affect whether a result is canonical.
        if matches!(step.op, Op::Opaque(function) if self.meaning.is_canonical(function, step.width))
            && state.find_changed_fields() & !(ROUNDING | HALF_OVERFLOW) == 0
            && let Some(fcanon) = self.meaning.semantics.rules.function("fcanon")
        {
            value = self.sweeper.dag.call(self.meaning, fcanon, step.width, &[value]);
        }
        value
    }

    /// A sum as the multiply-add that the flag `contract` on it and on its product allows.
    fn fuse(&mut self, terms: &[Id], sides: [bool; 2]) -> Option<Id> {
        let (dag, rules) = (&mut self.sweeper.dag, self.meaning.semantics.rules);
        let (fmul, fma) = (rules.function("fmul")?, rules.function("fma")?);
        (0..2).filter(|&side| sides[side]).find_map(|side| {
            let (product, negated) = dag.without_negation(terms[side]);
            (dag[product].kind == Kind::Call(fmul) && !self.strict.contains(&product)).then(|| {
                let (a, b) = (dag[product].operands[0], dag[product].operands[1]);
                let a = if negated { dag.negate(a) } else { a };
                dag.call(self.meaning, fma, dag[a].width, &[a, b, terms[1 - side]])
            })
        })
    }

    fn phi_inputs(&mut self, run: &mut Execution, inputs: &[Cell], site: Site) -> Result<Ids, Doubt> {
        let inputs = inputs.iter().map(|&input| self.cell(run, input)).collect::<Option<_>>();
        inputs.ok_or_else(|| doubt(site, "an input is not defined before it"))
    }

    fn loop_inputs(&mut self, run: &mut Execution) -> Result<LoopInputs, Doubt> {
        let (headers, live) = (run.program.blocks.iter().filter(|block| block.is_header), run.live);
        let phis = headers.flat_map(|block| &block.phis).filter(|phi| live[phi.cell.index()]);
        phis.map(|phi| Ok((phi.cell, (self.phi_inputs(run, &phi.inputs, phi.site)?, phi.site)))).collect()
    }

    /// The phi of a loop in the source, at the start of the current trip.
    fn source_phi(&mut self, cell: Cell) -> Id {
        let first = self.twins.get(&cell).unwrap_or(&cell);
        self.unknown("cell", [1, first.index(), 0], self.source[cell].width, &[])
    }

    fn target_phi(&mut self, run: &Execution, cell: Cell) -> Id {
        let (own, mut pieces, mut end) = (self.private(run, cell, run.program[cell].width), Ids::new(), 0);
        for share in self.likeness.phis.get(&cell).into_iter().flatten() {
            let shared = self.source_phi(share.source);
            pieces.extend((end < share.at).then(|| self.sweeper.dag.slice(own, end, share.at - end)));
            pieces.push(self.sweeper.dag.slice(shared, share.from, share.width));
            end = share.at + share.width;
        }
        let rest = run.program[cell].width - end;
        pieces.extend((rest > 0).then(|| self.sweeper.dag.slice(own, end, rest)));
        self.sweeper.dag.concat(&pieces)
    }

    fn block(&mut self, run: &mut Execution, position: usize) -> Result<(), Doubt> {
        let (program, live) = (run.program, run.live);
        let block = &program.blocks[position];
        self.sweeper.enter(position);
        // A block's phis take their values at once, so none can read another.
        let mut chosen = Vec::new();
        for phi in block.phis.iter().filter(|phi| live[phi.cell.index()]) {
            let value = match (block.is_header, run.is_source) {
                (true, true) => self.source_phi(phi.cell),
                (true, false) => self.target_phi(run, phi.cell),
                (false, _) => {
                    let inputs = self.phi_inputs(run, &phi.inputs, phi.site)?;
                    let choice = self.sweeper.dag.choice(position, &inputs);
                    self.sweeper.sweep(choice)
                }
            };
            chosen.push((phi.cell, value));
        }
        for (cell, value) in chosen {
            run.values[cell.index()] = Some(value);
        }
        for statement in &block.statements {
            if statement.action.is_ordered()
                || statement.action.results().iter().any(|cell| live[cell.index()])
            {
                self.statement(run, statement)?;
            }
        }
        let mut operands: Ids =
            block.exit.condition().map(|condition| self.formula(run, condition, None)).into_iter().collect();
        let name = match block.exit {
            Exit::End => "end".to_owned(),
            Exit::Jump(next) => format!("jump to block {next}"),
            Exit::Branch { yes, no, .. } => {
                if yes > no {
                    operands[0] = self.sweeper.dag.primitive(Primitive::Not, 1, &operands);
                }
                format!("branch to block {} or {}", yes.min(no), yes.max(no))
            }
            Exit::Diverge { body, skip, .. } => format!("divergent branch to block {body} or {skip}"),
        };
        run.steps[position].push(Step { name, operands, site: (position, usize::MAX) });
        Ok(())
    }

    /// The active lanes where `bit` holds. If it is uniform, they are none or all, and some lane is active.
    fn ballot(&mut self, wave: [usize; 3], bit: Id, is_uniform: bool) -> Id {
        let size = self.meaning.semantics.target.wave_size() as Width;
        let lanes = self.unknown(BALLOT, wave, size, &[bit]);
        let lanes = self.sweeper.sweep(lanes);
        let all = self.unknown("active lanes", wave, size, &[]);
        let dag = &mut self.sweeper.dag;
        *self.ballots.entry(lanes).or_insert_with(|| {
            let [zero, one] = [0, 1].map(|value| dag.constant(value, size));
            let is_empty = dag.primitive(Primitive::Eq, 1, &[all, zero]);
            let all = dag.select(is_empty, one, all);
            if is_uniform { dag.select(bit, all, zero) } else { lanes }
        })
    }

    fn statement(
        &mut self,
        run: &mut Execution,
        &Statement { ref action, site }: &Statement,
    ) -> Result<(), Doubt> {
        let (program, block) = (run.program, site.0);
        run.mode = program.mode_states.get_state(site);
        let fused = action
            .results()
            .first()
            .filter(|_| run.is_source)
            .and_then(|cell| self.likeness.fused.get(cell))
            .copied();
        let mut operands: Ids =
            action.formulas().into_iter().map(|formula| self.formula(run, formula, fused)).collect();
        // Memory is the same between two ordered steps, and the active lanes are the same across stores.
        let (now, wave) = ([block, run.steps[block].len(), 0], [block, run.effects, 0]);
        let sees_helper_lanes = !run.is_source && program.helper_lane_reads.contains(&site);
        let is_uniform = |run: &Execution| {
            !sees_helper_lanes && action.formulas().iter().all(|formula| run.lanes.is_uniform(formula, block))
        };
        if !action.is_ordered() && !matches!(action, Action::Assign { .. }) {
            for (operand, formula) in operands.iter_mut().zip(action.formulas()) {
                let reads = active_reads(formula);
                let is_left_out = matches!((action, &reads[..]), (Action::Across { name, .. }, &[cell]) if !matches!(&**name, ANY | BALLOT) && program[cell].origin == Origin::Undefined);
                let dag = &mut self.sweeper.dag;
                *operand = if is_left_out {
                    dag.node(Kind::Undefined, dag[*operand].width, &[])
                } else {
                    dag.defined(*operand)
                };
            }
        }
        let (cell, value) = match action {
            &Action::Assign { cell, .. } if program[cell].bank == Bank::Scalar && !is_uniform(run) => {
                (cell, self.unknown("first lane", wave, program[cell].width, &operands))
            }
            &Action::Assign { cell, ref value, .. } => {
                let is_arithmetic = matches!(value.steps()[value.steps().len() - 1].op, Op::Opaque(_));
                if run.is_source && is_arithmetic && !program[cell].contract {
                    self.strict.insert(operands[0]);
                }
                (cell, operands[0])
            }
            &Action::Across { cell, ref name, .. } if name == ANY && is_uniform(run) => (cell, operands[0]),
            &Action::Across { cell, ref name, .. } if matches!(&**name, ANY | BALLOT) => {
                let lanes = self.ballot(wave, operands[0], is_uniform(run));
                let zero = self.sweeper.dag.constant(0, self.sweeper.dag[lanes].width);
                let none = self.sweeper.dag.primitive(Primitive::Eq, 1, &[lanes, zero]);
                (cell, if name == ANY { self.sweeper.dag.not(none) } else { lanes })
            }
            &Action::Across { cell, ref name, .. } => {
                let value = self.unknown(name, wave, program[cell].width, &operands);
                (cell, self.sweeper.sweep(value))
            }
            &Action::Load { cell, .. } if program[cell].bank == Bank::Scalar && !is_uniform(run) => {
                return Err(doubt(site, "a scalar load's address may differ between lanes"));
            }
            &Action::Load { cell, ref access } if run.is_source => {
                (cell, self.source_load(cell, access, &operands, (now[0], now[1])))
            }
            &Action::Load { cell, ref access } => {
                match self.target_load(run, cell, access, &operands, (now[0], now[1])) {
                    Ok(value) => (cell, value),
                    Err(Flaw::Address) => return Err(self.unproved(site, "the address of a load")),
                    Err(Flaw::Scalar) => {
                        return Err(doubt(site, "a scalar load reads memory that may change"));
                    }
                }
            }
            Action::Store { .. } | Action::Restore(_) | Action::Effect { .. } => {
                for (index, &cell) in action.results().iter().enumerate() {
                    run.values[cell.index()] =
                        Some(self.unknown("result", [now[0], now[1], index], program[cell].width, &[]));
                }
                let name = match action {
                    Action::Store { access, .. } => {
                        format!("store of {} bytes to {:?} memory", access.bytes, access.space)
                    }
                    Action::Effect { name, .. } => name.clone(),
                    _ => "turn lanes on".into(),
                };
                run.steps[block].push(Step { name, operands, site });
                run.effects += usize::from(!matches!(action, Action::Store { .. }));
                return Ok(());
            }
        };
        run.values[cell.index()] = Some(value);
        Ok(())
    }
}
