//! A function as the validator sees it, whether it was generic or selected.
//!
//! Registers are cut into cells of at most 64 bits, each assigned once. A formula is a term over
//! cells, in which a variable's number is a cell's.

use eggsel_verify::{Op, Terms, Width};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::abi::RegisterFormat;
use super::mode::ModeStates;

pub use eggsel_verify::Program as Formula;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(pub u32);

impl Cell {
    /// Whether the lane is active.
    pub const EXEC: Cell = Cell(0);
    /// The lane's number in its wave.
    pub const LANE: Cell = Cell(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which lanes an assignment writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// Each active lane gets its own value. Generic registers are like this.
    Vector,
    /// Every lane gets the value of the first active one.
    Scalar,
    /// Every lane, active or not, gets its own bit of a scalar register.
    Mask,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// [`Cell::EXEC`] or [`Cell::LANE`].
    Wave,
    /// A register at entry, or the address of a symbol. The name is the same in every function.
    Input(String),
    Constant(u128),
    Undefined,
    /// A statement or a phi of this block.
    Block(usize),
}

#[derive(Clone, Debug)]
pub struct CellInfo {
    pub width: Width,
    pub bank: Bank,
    pub origin: Origin,
    /// It is a pointer or a part of one. This only steers the choice of test inputs.
    pub pointer: bool,
    /// It is the result of an operation with the flag `contract`.
    pub contract: bool,
    pub leeway: Leeway,
}

/// How far another selection's value may be from a cell's. Only runs use this, and proofs allow none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leeway {
    None,
    /// A float whose zero may have either sign.
    Zero,
    /// A float that may also be computed by another formula, and so be rounded differently.
    Rounding,
    /// A load whose range the IR limits in a way that MIR does not show.
    Bounded,
}

/// How an access reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Flat,
    Global,
    Local,
    Private,
    /// Global memory through a raw buffer. The range check sees the whole access, which has `bits` bits.
    Buffer {
        bits: u8,
        policy: u8,
    },
}

/// A plain access of at most a dword.
#[derive(Clone, Debug)]
pub struct Access {
    pub space: Space,
    /// One number, or for a buffer the descriptor's dwords and the lane's, the wave's and the fixed offset.
    pub address: Vec<Formula>,
    pub bytes: u8,
    /// What the address is promised to be a multiple of, up to 4.
    pub align: u8,
    /// How many bytes from the address on exist, if the access may be made.
    pub extent: u16,
    /// It may be made anywhere.
    pub dereferenceable: bool,
    pub stability: Stability,
}

/// What is promised of the memory that a load reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stability {
    Changing,
    /// Nothing has written it since the function's entry.
    Unclobbered,
    Constant,
}

/// How much is known of an [`Action::Effect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Its name and operands are the same in any selection, and the outside sees them.
    Visible,
    /// It changes no value that one wave can see, apart from its results.
    Harmless,
    /// It may do anything.
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Where `vague` holds, LLVM allows other results too.
    Assign {
        cell: Cell,
        value: Formula,
        vague: Option<Formula>,
    },
    /// A function of the operands in all active lanes.
    Across {
        cell: Cell,
        name: String,
        operands: Vec<Formula>,
    },
    Load {
        cell: Cell,
        access: Access,
    },
    Store {
        access: Access,
        value: Formula,
    },
    /// Turns on the lanes where this holds.
    Restore(Formula),
    /// Anything else. Two effects are the same if their names and operands are.
    Effect {
        name: String,
        reach: Reach,
        operands: Vec<Formula>,
        results: Vec<Cell>,
    },
}

/// The [`Action::Across`] that tells whether its operand holds in any active lane.
pub const ANY: &str = "any";
/// The one that gives a bit for each active lane where its operand holds.
pub const BALLOT: &str = "ballot";

/// An instruction: the position of its block in the layout, and its own in the block.
pub type Site = (usize, usize);

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub site: Site,
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub cell: Cell,
    /// One for each of the block's predecessors.
    pub inputs: Vec<Cell>,
    pub site: Site,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    #[default]
    End,
    Jump(usize),
    /// The whole wave goes one way.
    Branch {
        condition: Formula,
        yes: usize,
        no: usize,
    },
    /// The lanes where `stay` holds go to `body`. The others are off until the wave reaches `skip`.
    Diverge {
        stay: Formula,
        body: usize,
        skip: usize,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub predecessors: Vec<usize>,
    pub phis: Vec<Phi>,
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// It is the target of a back edge.
    pub is_header: bool,
    /// The numbers of the blocks that it dominates, its own first, in a walk of the dominator tree.
    pub dominion: std::ops::Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub cells: Vec<CellInfo>,
    /// In the order of the layout.
    pub blocks: Vec<Block>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<usize>,
    pub inputs: HashMap<String, Cell>,
    /// The bits of each input that are promised to be zero.
    pub zeros: Vec<(String, u128)>,
    /// The format of each input that holds an explicit argument.
    pub argument_formats: Vec<(String, RegisterFormat)>,
    /// The input registers hold work-item and workgroup IDs. Those of a shader hold arbitrary arguments.
    pub is_kernel: bool,
    pub mode_states: ModeStates,
    /// The instructions that read other lanes while a helper lane, whose value may be stale, can be active.
    pub helper_lane_reads: HashSet<Site>,
}

impl std::ops::Index<Cell> for Program {
    type Output = CellInfo;

    fn index(&self, cell: Cell) -> &CellInfo {
        &self.cells[cell.index()]
    }
}

impl Exit {
    pub fn condition(&self) -> Option<&Formula> {
        match self {
            Exit::End | Exit::Jump(_) => None,
            Exit::Branch { condition, .. } | Exit::Diverge { stay: condition, .. } => Some(condition),
        }
    }

    pub fn successors(&self) -> SmallVec<usize, 2> {
        match *self {
            Exit::End => SmallVec::new(),
            Exit::Jump(next) => [next].into_iter().collect(),
            Exit::Branch { yes, no, .. } | Exit::Diverge { body: yes, skip: no, .. } => [yes, no].into(),
        }
    }
}

impl Action {
    /// What it computes from, without the condition of vagueness.
    pub fn formulas(&self) -> SmallVec<&Formula, 2> {
        match self {
            Action::Assign { value, .. } | Action::Restore(value) => [value].into_iter().collect(),
            Action::Load { access, .. } => access.address.iter().collect(),
            Action::Store { access, value } => access.address.iter().chain([value]).collect(),
            Action::Across { operands, .. } | Action::Effect { operands, .. } => operands.iter().collect(),
        }
    }

    pub fn results(&self) -> &[Cell] {
        match self {
            Action::Assign { cell, .. } | Action::Across { cell, .. } | Action::Load { cell, .. } => {
                std::slice::from_ref(cell)
            }
            Action::Effect { results, .. } => results,
            Action::Store { .. } | Action::Restore(_) => &[],
        }
    }

    /// Whether this is a volatile or atomic load that gives lanes with equal operands equal results. One
    /// instruction makes the access for all of them. Other address spaces depend on the lane.
    pub fn is_shared_load(&self) -> bool {
        matches!(self, Action::Effect { name, .. } if name.starts_with("load of ")
            && [Space::Global, Space::Local].iter().any(|space| name.contains(&format!(" in {space:?} memory"))))
    }

    /// Whether it keeps its place among the others of its kind.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Action::Store { .. } | Action::Restore(_) | Action::Effect { .. })
    }
}

pub fn all_reads(formula: &Formula) -> SmallVec<Cell, 4> {
    let variable = |op| if let Op::Variable(number) = op { Some(Cell(number)) } else { None };
    formula.steps().iter().filter_map(|step| variable(step.op)).collect()
}

/// The cells that decide a formula's value in an active lane.
pub fn active_reads(formula: &Formula) -> SmallVec<Cell, 4> {
    let all = all_reads(formula);
    if !all.contains(&Cell::EXEC) {
        return all;
    }
    let mut terms = Terms::default();
    let root = terms.import(formula, |terms, number, width| match Cell(number) {
        Cell::EXEC => terms.constant(1, 1),
        _ => terms.variable(number, width),
    });
    all_reads(&terms.program(root))
}

impl Program {
    /// For each cell, whether an active lane's effects, loads or branches depend on it.
    pub fn live_cells(&self) -> Vec<bool> {
        self.cells_behind(active_reads)
    }

    /// For each cell, whether `reads` leads to it from an effect, a load or a branch.
    pub fn cells_behind(&self, reads: fn(&Formula) -> SmallVec<Cell, 4>) -> Vec<bool> {
        let mut needs = vec![SmallVec::<Cell, 4>::new(); self.cells.len()];
        let mut pending = Vec::new();
        for block in &self.blocks {
            block.phis.iter().for_each(|phi| needs[phi.cell.index()] = phi.inputs[..].into());
            for Statement { action, .. } in &block.statements {
                let vague = if let Action::Assign { vague, .. } = action { vague.as_ref() } else { None };
                let cells = action.formulas().into_iter().chain(vague).flat_map(reads);
                match action {
                    Action::Assign { cell, .. } | Action::Across { cell, .. } => {
                        needs[cell.index()] = cells.collect();
                    }
                    _ => pending.extend(cells.chain(action.results().iter().copied())),
                }
            }
            pending.extend(block.exit.condition().into_iter().flat_map(reads));
        }
        let mut live = vec![false; self.cells.len()];
        while let Some(cell) = pending.pop() {
            if !std::mem::replace(&mut live[cell.index()], true) {
                pending.extend(&needs[cell.index()]);
            }
        }
        live
    }

    /// Whether an input is the register that numbers the work-items of a group.
    pub fn is_item_number(&self, input: &str) -> bool {
        input == if self.is_kernel { "$vgpr0" } else { "$vgpr31" }
    }

    pub fn dominates(&self, block: usize, other: usize) -> bool {
        self.blocks[block].dominion.contains(&self.blocks[other].dominion.start)
    }

    /// The bits of an input that are promised to be zero.
    pub fn zeros_of(&self, input: &str) -> u128 {
        self.zeros.iter().filter(|(name, _)| name == input).fold(0, |all, (_, zeros)| all | zeros)
    }
}
