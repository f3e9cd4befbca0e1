//! The part of a function that keeps its order: phis, memory accesses, branches, calls and all
//! else that is not a pure value. It gives the e-graph its leaves and its roots.

use egg::Id;

use crate::emit::Writer;
use crate::extract::Cost;
use crate::flow::{BlockId, Point};
use crate::mir::{Operand, VReg};
use crate::mode::FieldMask;
use crate::target::{AddressMode, Place};

#[derive(Default)]
pub struct Skeleton<'a> {
    pub steps: Vec<Step<'a>>,
    pub phis: Vec<Phi>,
    /// Leaves that one move can make anywhere: the addresses of stack objects.
    pub symbols: Vec<(Id, Operand)>,
    /// Leaves that are another class under a new name, because more is known about them.
    pub aliases: Vec<(Id, Id)>,
    /// How many source instructions are left to LLVM's selector.
    pub passed_through: usize,
    pub mode_order: ModeOrder,
    /// Helper lanes may be active, so a uniform value must be read from a live lane.
    pub uses_whole_quad_mode: bool,
}

/// Where an instruction that reads a variable field of MODE may be placed.
#[derive(Default)]
pub struct ModeOrder {
    /// The leaf of each pinned operation, with the index of the step that it must follow.
    pub pinned: Vec<(Id, usize)>,
    /// The fields that only a pinned operation may read.
    pub pinned_fields: FieldMask,
    /// The fields and the step index of each write in the entry block. Other readers of a field follow the last.
    pub entry_writes: Vec<(FieldMask, usize)>,
}

/// Code at a fixed point. Extraction picks one of its forms, and for a step without side effects
/// also whether it is needed.
pub struct Step<'a> {
    pub point: Point,
    pub required: bool,
    pub outputs: Vec<Output>,
    pub forms: Vec<Form<'a>>,
}

/// Writes a form's instructions, given the operands for its inputs and its output registers.
pub type Write<'a> = Box<dyn Fn(&mut Writer, &[Operand], &[VReg]) + 'a>;

pub struct Form<'a> {
    pub cost: Cost,
    pub inputs: Vec<Want>,
    pub write: Write<'a>,
}

/// Classes side by side in a register of one or more dwords. Dwords that none covers are undefined.
#[derive(Clone, Debug, Default)]
pub struct Tuple {
    pub words: u32,
    /// Each class with the dword at which it starts.
    pub pieces: Vec<(u32, Id)>,
}

pub struct Output {
    pub place: Place,
    pub holds: Tuple,
}

#[derive(Clone)]
pub enum Want {
    Register(Tuple, Bank),
    /// Gives one operand for each field of the mode.
    Address(Id, AddressMode),
    Fixed(Operand),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bank {
    In(Place),
    /// An SGPR if the value is uniform, else a VGPR.
    Natural,
    /// An SGPR, where the program promises a uniform value or asks for the first active lane.
    FirstLane,
    /// An SGPR. If the value is divergent, the form runs in a waterfall loop, once for each of its
    /// values. The step's outputs must be VGPRs.
    EachValue,
    /// A VGPR of which the first output is a changed copy. In a waterfall, each trip gets the last one's.
    Updated,
}

pub struct Phi {
    pub block: BlockId,
    pub class: Id,
    /// The value from each predecessor. `None` is undefined.
    pub incoming: Vec<(BlockId, Option<Id>)>,
    /// It carries a saved set of lanes, which no VGPR can hold.
    pub whole_wave: bool,
}
