//! What justifies following one lane as if it were a thread.
//!
//! A lane that skips a region keeps its vector registers, but the wave goes on writing scalar ones.
//! So each scalar value or mask bit that the lane reads afterwards must come through the region
//! unchanged, and a value that is moved to a scalar register must be the same in all active lanes.

use eggsel_verify::{Op, Primitive, TermId, Terms};
use hashbrown::{HashMap, HashSet};

use super::dag::Id;
use crate::validate::program::{
    ANY, Action, BALLOT, Bank, Cell, CellInfo, Exit, Formula, Origin, Phi, Program, Site, Space,
    active_reads, all_reads,
};

/// What a cell holds in an active lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Constant(u128),
    Node(Id),
    /// A cell that the proof had no need to evaluate.
    Unread(Cell),
}

/// The blocks that the wave may run while a lane waits to go from `branch` to `skip`.
struct Region {
    branch: usize,
    skip: usize,
    blocks: HashSet<usize>,
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    Phi(&'a Phi),
    Action(&'a Action),
}

pub struct Lanes<'a> {
    program: &'a Program,
    regions: Vec<Region>,
    /// The regions that are loops.
    loops: Vec<usize>,
    definitions: HashMap<Cell, (usize, Definition<'a>)>,
    divergent: Vec<bool>,
}

impl<'a> Lanes<'a> {
    pub fn new(program: &'a Program, live: &[bool]) -> Self {
        let (mut regions, mut definitions) = (Vec::new(), HashMap::new());
        let mut order = Vec::new();
        for &position in &program.order {
            let block = &program.blocks[position];
            let phis = block.phis.iter().map(|phi| (phi.cell, Definition::Phi(phi)));
            let actions = block.statements.iter().map(|statement| &statement.action);
            let actions = actions.flat_map(|action| {
                action.results().iter().map(move |&cell| (cell, Definition::Action(action)))
            });
            for (cell, definition) in phis.chain(actions) {
                definitions.insert(cell, (position, definition));
                order.extend(live[cell.index()].then_some(cell));
            }
            if let Exit::Diverge { body, skip, .. } = block.exit {
                let (mut blocks, mut pending) = (HashSet::new(), vec![body]);
                while let Some(next) = pending.pop() {
                    if next != skip && blocks.insert(next) {
                        pending.extend(program.blocks[next].exit.successors());
                    }
                }
                regions.push(Region { branch: position, skip, blocks });
            }
        }
        let varies = |cell: &CellInfo| {
            cell.bank == Bank::Vector && matches!(cell.origin, Origin::Input(_) | Origin::Wave)
        };
        let loops = (0..regions.len())
            .filter(|&index| regions[index].blocks.contains(&regions[index].branch))
            .collect();
        let mut lanes = Self {
            program,
            regions,
            loops,
            definitions,
            divergent: program.cells.iter().map(varies).collect(),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &cell in &order {
                if !lanes.divergent[cell.index()] && program[cell].bank != Bank::Scalar && lanes.varies(cell)
                {
                    (lanes.divergent[cell.index()], changed) = (true, true);
                }
            }
        }
        lanes
    }

    fn varies(&self, cell: Cell) -> bool {
        match self.definitions[&cell] {
            (block, Definition::Phi(phi)) => {
                let mut inputs =
                    phi.inputs.iter().filter(|&&input| self.program[input].origin != Origin::Undefined);
                let first = inputs.next();
                let rejoins = |region: &Region| region.skip == block && phi.inputs.len() > 1;
                phi.inputs.iter().any(|&input| self.differs(input, block))
                    || self.regions.iter().any(rejoins) && inputs.any(|input| Some(input) != first)
            }
            (_, Definition::Action(action @ Action::Effect { .. })) if !action.is_shared_load() => true,
            (_, Definition::Action(Action::Load { access, .. }))
                if matches!(access.space, Space::Flat | Space::Private) =>
            {
                true
            }
            (_, Definition::Action(Action::Across { name, .. })) if !matches!(&**name, ANY | BALLOT) => true,
            (block, Definition::Action(action)) => {
                !action.formulas().iter().all(|formula| self.is_uniform(formula, block))
            }
        }
    }

    /// Whether active lanes may see different values of `cell` in `block`.
    fn differs(&self, cell: Cell, block: usize) -> bool {
        self.divergent[cell.index()]
            || self.program[cell].bank != Bank::Scalar
                && self.loops.iter().map(|&index| &self.regions[index]).any(|region| {
                    self.is_inside(cell, region)
                        && !region.blocks.contains(&block)
                        && !self.is_invariant(cell, region)
                })
    }

    pub fn is_uniform(&self, formula: &Formula, block: usize) -> bool {
        !active_reads(formula).into_iter().any(|cell| self.differs(cell, block))
    }

    fn is_inside(&self, cell: Cell, region: &Region) -> bool {
        matches!(self.program[cell].origin, Origin::Block(block) if region.blocks.contains(&block))
    }

    /// Whether the region computes it from nothing that depends on the trip or on the active lanes.
    fn is_invariant(&self, cell: Cell, region: &Region) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![cell]);
        while let Some(cell) = pending.pop() {
            if cell == Cell::EXEC {
                return false;
            } else if self.is_inside(cell, region) && seen.insert(cell) {
                let Some((_, Definition::Action(Action::Assign { value, .. }))) = self.definitions.get(&cell)
                else {
                    return false;
                };
                let first = pending.len();
                pending.extend(all_reads(value));
                if self.program[cell].bank == Bank::Scalar
                    && pending[first..].iter().any(|read| self.divergent[read.index()])
                {
                    return false;
                }
            }
        }
        true
    }

    /// The first place that reads a scalar register which the wave may have changed behind a lane's
    /// back. `value` gives a cell's value in an active lane, or `None` if that is undefined.
    pub fn first_stale_read(&self, live: &[bool], value: &dyn Fn(Cell) -> Option<Value>) -> Option<Site> {
        let is_shared = |cell: Cell| self.program[cell].bank != Bank::Vector && live[cell.index()];
        for block in &self.program.blocks {
            let is_scalar =
                |phi: &&Phi| self.program[phi.cell].bank == Bank::Scalar && live[phi.cell.index()];
            let varies = |phi: &&Phi| {
                phi.inputs.iter().zip(&block.predecessors).any(|(&input, &from)| self.differs(input, from))
            };
            if let Some(phi) = block.phis.iter().filter(is_scalar).find(varies) {
                return Some(phi.site);
            }
        }
        for region in &self.regions {
            let skip = &self.program.blocks[region.skip];
            let edge = skip.predecessors.partition_point(|&from| from < region.branch);
            for phi in skip.phis.iter().filter(|phi| is_shared(phi.cell)) {
                let Some(expected) = value(phi.inputs[edge]) else { continue };
                let inputs = skip
                    .predecessors
                    .iter()
                    .zip(&phi.inputs)
                    .filter(|(from, _)| region.blocks.contains(*from));
                if !self.keeps(inputs.map(|(_, &input)| input).collect(), expected, region, value) {
                    return Some(phi.site);
                }
            }
        }
        for region in self.loops.iter().map(|&index| &self.regions[index]) {
            for &position in self.program.order.iter().filter(|block| !region.blocks.contains(*block)) {
                let block = &self.program.blocks[position];
                let mut reads: Vec<(Cell, Site)> = Vec::new();
                for phi in block.phis.iter().filter(|phi| live[phi.cell.index()]) {
                    // A vector phi copies its input at the end of the predecessor.
                    let inputs = block
                        .predecessors
                        .iter()
                        .zip(&phi.inputs)
                        .filter(|(from, _)| !region.blocks.contains(*from));
                    reads.extend(inputs.map(|(_, &input)| (input, phi.site)));
                }
                for statement in &block.statements {
                    if statement.action.is_ordered()
                        || statement.action.results().iter().any(|cell| live[cell.index()])
                    {
                        let cells = statement.action.formulas().into_iter().flat_map(active_reads);
                        reads.extend(cells.map(|cell| (cell, statement.site)));
                    }
                }
                reads.extend(
                    block
                        .exit
                        .condition()
                        .into_iter()
                        .flat_map(active_reads)
                        .map(|cell| (cell, (position, usize::MAX))),
                );
                for (cell, site) in
                    reads.into_iter().filter(|&(cell, _)| is_shared(cell) && self.is_inside(cell, region))
                {
                    if value(cell).is_some_and(|expected| !self.keeps(vec![cell], expected, region, value)) {
                        return Some(site);
                    }
                }
            }
        }
        None
    }

    /// Whether each of `pending` holds `expected` for a lane that is off while the wave runs `region`.
    fn keeps(
        &self,
        mut pending: Vec<Cell>,
        expected: Value,
        region: &Region,
        value: &dyn Fn(Cell) -> Option<Value>,
    ) -> bool {
        let mut seen = HashSet::new();
        while let Some(cell) = pending.pop() {
            if !seen.insert(cell) {
                continue;
            }
            let holds = match self.definitions.get(&cell) {
                _ if self.is_invariant(cell, region) => value(cell) == Some(expected),
                Some(&(block, Definition::Phi(phi))) if self.program[cell].bank != Bank::Vector => {
                    self.program.blocks[block].predecessors.iter().zip(&phi.inputs).all(|(&from, &input)| {
                        pending.extend(region.blocks.contains(&from).then_some(input));
                        from != region.branch || value(input) == Some(expected)
                    })
                }
                _ if self.program[cell].bank == Bank::Mask => {
                    let mut terms = Terms::default();
                    let idle = self.idle(cell, region, &mut terms, &mut HashMap::new());
                    match terms[idle].op {
                        Op::Variable(number) if number != cell.0 => {
                            pending.push(Cell(number));
                            true
                        }
                        Op::Constant(bit) => expected == Value::Constant(bit),
                        _ => false,
                    }
                }
                _ => false,
            };
            if !holds {
                return false;
            }
        }
        true
    }

    /// A mask's bit in a lane that is off, in terms of phis and of cells from outside the region.
    fn idle(
        &self,
        cell: Cell,
        region: &Region,
        terms: &mut Terms,
        done: &mut HashMap<Cell, TermId>,
    ) -> TermId {
        if let Some(&term) = done.get(&cell) {
            return term;
        }
        let term = match self.definitions.get(&cell) {
            _ if cell == Cell::EXEC => terms.constant(0, 1),
            Some((_, Definition::Action(Action::Assign { value, .. })))
                if self.is_inside(cell, region) && self.program[cell].bank == Bank::Mask =>
            {
                terms.import(value, |terms, number, _| self.idle(Cell(number), region, terms, done))
            }
            _ => terms.variable(cell.0, self.program[cell].width),
        };
        done.insert(cell, term);
        term
    }

    /// The first place that turns lanes on by a mask in which an inactive lane could have a bit set.
    /// The proof compares the bits of the lanes that were active, so the others must be zeros.
    pub fn first_foreign_mask(&self) -> Option<Site> {
        let mut seen = HashSet::new();
        let mut statements = self.program.blocks.iter().flat_map(|block| &block.statements);
        let foreign = statements.find(|statement| match &statement.action {
            Action::Restore(saved) => !self.is_saved_mask(saved, &mut seen),
            _ => false,
        });
        foreign.map(|statement| statement.site)
    }

    /// Whether it is a union of masks that each have only lanes that were active.
    fn is_saved_mask(&self, formula: &Formula, seen: &mut HashSet<Cell>) -> bool {
        let mut terms = Terms::default();
        let when_off = terms.import(formula, |terms, number, width| match Cell(number) {
            Cell::EXEC => terms.constant(0, 1),
            _ => terms.variable(number, width),
        });
        terms.program(when_off).steps().iter().all(|step| match step.op {
            Op::Constant(0) | Op::Primitive(Primitive::Or) => true,
            Op::Variable(number) => self.holds_saved_mask(Cell(number), seen),
            _ => false,
        })
    }

    fn holds_saved_mask(&self, cell: Cell, seen: &mut HashSet<Cell>) -> bool {
        match self.definitions.get(&cell).filter(|_| self.program[cell].bank == Bank::Mask) {
            _ if !seen.insert(cell) => true,
            Some((_, Definition::Phi(phi))) => {
                phi.inputs.iter().all(|&input| self.holds_saved_mask(input, seen))
            }
            Some((_, Definition::Action(Action::Assign { value, .. }))) => self.is_saved_mask(value, seen),
            _ => matches!(self.program[cell].origin, Origin::Constant(0) | Origin::Undefined),
        }
    }
}
