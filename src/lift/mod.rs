//! Turns legalized generic MIR into an e-graph of pure values and a skeleton of everything else.
//!
//! Register banks in the input are ignored. What has no model here passes through to LLVM's
//! selector, unless it is plain arithmetic, for which a missing rule is a failure.

mod access;
mod atomic;
mod control;
mod indexing;
mod lanes;
mod memory;
mod mode;
mod opaque;
mod phi_pairs;
mod pure;
mod rejoin;
mod semantics;
mod shape;
mod value;
mod widen;

use egg::Id;
use hashbrown::{HashMap, HashSet};

use crate::emit::Writer;
use crate::extract::Cost;
use crate::flow::{BlockId, Flow, Point, Uniformity};
use crate::function::Failure;
use crate::graph::{Facts, Graph};
use crate::mir::{Body, Frame, Instruction, Operand, Register, Type, VReg};
use crate::rules::Width;
use crate::skeleton::{Bank, Form, ModeOrder, Output, Phi, Skeleton, Step, Tuple, Want};
use crate::target::{Place, Target};
pub use phi_pairs::pair_phis;
pub use rejoin::without_waterfalls;
pub use semantics::{ANY_LANE, APPLY};
use value::{Value, register_grain};

/// The error is the reason why the current instruction cannot be lifted.
type Lifted<T = ()> = Result<T, String>;

struct Lifter<'a, 'g> {
    body: &'a Body,
    frame: &'a Frame,
    flow: &'a Flow<'a>,
    target: &'a Target,
    uniformity: Uniformity,
    graph: &'g mut Graph<'a>,
    skeleton: Skeleton<'a>,
    point: Point,
    reads: HashMap<VReg, u32>,
    /// Each register's value, and the block that makes it.
    values: HashMap<VReg, (Value, BlockId)>,
    /// The values of registers once they have left a divergent loop through a block.
    escaped: HashMap<(VReg, BlockId), Value>,
    /// The second name of a class for which some bits are promised to be zero.
    assumed: HashMap<(Id, u64), Id>,
    /// Phis whose inputs are read once every block is lifted.
    open_phis: Vec<(&'a Instruction, BlockId, Value)>,
    /// Whether undefined bits flow through a phi, where each copy of it could hold different ones.
    undefined_phis: bool,
    scalar_loads: Vec<widen::ScalarLoad<'a>>,
    /// How many required steps there are so far.
    effects: usize,
    mode_writes: mode::ModeWrites,
}

pub fn lift<'a>(
    body: &'a Body,
    frame: &'a Frame,
    flow: &'a Flow<'a>,
    graph: &mut Graph<'a>,
) -> Result<Skeleton<'a>, Failure> {
    let book = graph.book();
    let is_pure = |source: &Instruction| {
        source.opcode == APPLY || shape::is_shape(source) || pure::rules(source, book).is_some()
    };
    let (instructions, reads) = live_instructions(flow, is_pure);
    let undefined = instructions.iter().filter(|(_, source)| source.opcode.ends_with("IMPLICIT_DEF"));
    let undefined: HashSet<_> = undefined.flat_map(|(_, source)| source.virtual_defs()).collect();
    let is_undefined = |register| undefined.contains(&register);
    let mode_writes = mode::ModeWrites::new(&instructions, body, frame, flow);
    graph.set_variable_fields(mode_writes.variable_fields);
    let skeleton = Skeleton {
        mode_order: ModeOrder { pinned_fields: mode_writes.pinned_fields, ..ModeOrder::default() },
        uses_whole_quad_mode: frame.uses_whole_quad_mode(body),
        ..Skeleton::default()
    };
    let mut lifter = Lifter {
        body,
        frame,
        flow,
        target: &book.target,
        uniformity: Uniformity::new(body, flow, is_pure),
        graph,
        skeleton,
        mode_writes,
        point: Point::ENTRY,
        undefined_phis: instructions
            .iter()
            .any(|(_, phi)| phi.is_phi() && phi.virtual_uses().any(is_undefined)),
        reads,
        values: HashMap::new(),
        escaped: HashMap::new(),
        assumed: HashMap::new(),
        open_phis: Vec::new(),
        scalar_loads: Vec::new(),
        effects: 0,
    };
    let fail = |source: &Instruction, reason| Failure::new("lift", Some(source), reason);
    let mut rest = &instructions[..];
    while let Some(&(point, instruction)) = rest.first() {
        lifter.point = point;
        lifter.graph.work_at(point);
        let lifted = match lifter.mode_writes.window_lengths.get(&point) {
            Some(&length) => lifter.lift_mode_window(&rest[..length]).map(|()| length),
            None => lifter.instruction(instruction).map(|()| {
                lifter.record_mode_write(instruction);
                1
            }),
        };
        rest = &rest[lifted.map_err(|reason| fail(instruction, reason))?..];
    }
    for (phi, block, value) in std::mem::take(&mut lifter.open_phis) {
        lifter.close_phi(phi, block, &value).map_err(|reason| fail(phi, reason))?;
    }
    lifter.widen_scalar_loads();
    for want in lifter.skeleton.steps.iter().flat_map(|step| &step.forms).flat_map(|form| &form.inputs) {
        if let &Want::Address(class, _) = want {
            lifter.graph.mark_address(class);
        }
    }
    Ok(lifter.skeleton)
}

/// The instructions that matter, and how often they read each register. The legalizer leaves dead
/// ones behind, some with types that nothing could select. Variable locations are dropped too.
fn live_instructions<'a>(
    flow: &Flow<'a>,
    is_pure: impl Fn(&Instruction) -> bool,
) -> (Vec<(Point, &'a Instruction)>, HashMap<VReg, u32>) {
    let mut instructions: Vec<_> =
        flow.instructions().filter(|(_, source)| !source.opcode.starts_with("DBG_")).collect();
    let mut reads = HashMap::new();
    instructions
        .iter()
        .flat_map(|(_, source)| source.virtual_uses())
        .for_each(|read| *reads.entry(read).or_default() += 1);
    instructions.reverse();
    instructions.retain(|(_, source)| {
        let is_dead = is_pure(source)
            && source.virtual_defs().all(|def| reads.get(&def).is_none_or(|&count| count == 0));
        source.virtual_uses().filter(|_| is_dead).for_each(|read| *reads.entry(read).or_default() -= 1);
        !is_dead
    });
    instructions.reverse();
    (instructions, reads)
}

fn virtual_register(register: Option<&Register>) -> Lifted<VReg> {
    match register {
        Some(register) if register.subreg.is_some() => Err("generic code cannot name a subregister".into()),
        _ => register.and_then(Register::as_virtual).ok_or_else(|| "a virtual register is missing".into()),
    }
}

/// The register that an instruction defines.
fn result(instruction: &Instruction) -> Lifted<VReg> {
    virtual_register(instruction.defs.first())
}

/// An argument that must be a register.
fn argument(instruction: &Instruction, index: usize) -> Lifted<VReg> {
    virtual_register(instruction.arguments().get(index).and_then(Operand::as_register))
}

/// An argument that must be an immediate.
fn immediate(instruction: &Instruction, index: usize) -> Lifted<i64> {
    match instruction.arguments().get(index) {
        Some(&Operand::Immediate(value)) => Ok(value),
        _ => Err(format!("operand {index} must be an immediate")),
    }
}

fn form<'a>(
    cost: Cost,
    inputs: Vec<Want>,
    write: impl Fn(&mut Writer, &[Operand], &[VReg]) + 'a,
) -> Form<'a> {
    Form { cost, inputs, write: Box::new(write) }
}

impl<'a> Lifter<'a, '_> {
    fn instruction(&mut self, source: &'a Instruction) -> Lifted {
        if source.is_phi() {
            return self.open_phi(source);
        }
        type Family<'a, 'g> = fn(&mut Lifter<'a, 'g>, &'a Instruction) -> Lifted<bool>;
        let families: [Family; 8] = [
            Self::semantics,
            Self::shape,
            Self::pure,
            Self::control,
            Self::memory,
            Self::atomic,
            Self::lanes,
            Self::lift_hardware_register,
        ];
        for family in families {
            if family(self, source)? {
                return Ok(());
            }
        }
        self.opaque(source)
    }

    fn block(&self) -> BlockId {
        self.flow.block_of(self.point)
    }

    fn type_of(&self, register: VReg) -> Lifted<Type> {
        let info = self.body.registers.get(&register);
        info.and_then(|info| info.ty.or_else(|| info.bits().map(Type::scalar)))
            .ok_or_else(|| format!("%{} has no type", register.0))
    }

    fn define(&mut self, register: VReg, value: Value) {
        self.values.insert(register, (value, self.block()));
    }

    fn reads_of(&self, register: VReg) -> u32 {
        self.reads.get(&register).copied().unwrap_or(0)
    }

    /// A register's value as it is stored, which for a boolean may be a whole lane mask.
    fn stored_at(&mut self, register: VReg, point: Point) -> Lifted<Value> {
        let undefined = || format!("%{} is read where it is not defined", register.0);
        let (mut value, mut made) = self.values.get(&register).cloned().ok_or_else(undefined)?;
        if value.parts.iter().flatten().all(|&part| self.graph[part].constant.is_some()) {
            return Ok(value);
        }
        let block = self.flow.block_of(point);
        while !self.flow.encloses(made, block) {
            made = self.flow.exit_towards(made, block).ok_or_else(undefined)?;
            value = match self.escaped.get(&(register, made)) {
                Some(value) => value.clone(),
                None => self.escape(register, &value, made)?,
            };
        }
        Ok(value)
    }

    /// Carries a register out of a divergent loop, each lane with the value that it left with.
    fn escape(&mut self, register: VReg, inside: &Value, exit: BlockId) -> Lifted<Value> {
        let whole_wave = self.uniformity.is_saved_mask(register) || self.is_lane_mask(register, inside);
        let outside = self.leaves(inside.parts.len(), inside.width, whole_wave);
        self.escaped.insert((register, exit), outside.clone());
        let mut incoming = Vec::new();
        for &from in &self.flow[exit].predecessors {
            incoming.push((from, self.stored_at(register, self.flow[from].last)?));
        }
        self.add_phis(exit, &outside, &incoming, whole_wave);
        Ok(outside)
    }

    /// LLVM's divergence lowering keeps booleans in masks whose inactive lanes matter.
    fn is_lane_mask(&self, register: VReg, value: &Value) -> bool {
        value.width > 1 && self.type_of(register).is_ok_and(|ty| ty.bits() == 1)
    }

    fn value_at(&mut self, register: VReg, point: Point) -> Lifted<Value> {
        let value = self.stored_at(register, point)?;
        Ok(match self.is_lane_mask(register, &value) {
            true => self.retype(&value, Bank::In(Place::Sgpr), Place::Mask, 1, point),
            false => value,
        })
    }

    /// A boolean as a whole lane mask, and any other value as it is.
    fn wave_value_at(&mut self, register: VReg, point: Point) -> Lifted<Value> {
        let (value, width) = (self.stored_at(register, point)?, self.target.wave_size() as Width);
        Ok(match value.width == 1 && value.parts.len() == 1 {
            true => self.retype(&value, Bank::In(Place::Mask), Place::Sgpr, width, point),
            false => value,
        })
    }

    /// Copies a value, just before `point`, into a new leaf that has one place.
    fn retype(&mut self, value: &Value, from: Bank, to: Place, width: Width, point: Point) -> Value {
        let copy = self.leaves(value.parts.len(), width, to == Place::Sgpr);
        let (input, holds) = (value.tuple(self.graph), copy.tuple(self.graph));
        let forms =
            vec![form(0, vec![Want::Register(input, from)], |out, ins, outs| out.copy(outs[0], &ins[0]))];
        let outputs = vec![Output { place: to, holds }];
        self.skeleton.steps.push(Step { point: point.before(), required: false, outputs, forms });
        copy
    }

    fn value(&mut self, register: VReg) -> Lifted<Value> {
        self.value_at(register, self.point)
    }

    /// An argument of at most 64 bits as one class.
    fn class(&mut self, source: &Instruction, index: usize) -> Lifted<Id> {
        let register = argument(source, index)?;
        match self.type_of(register)?.bits() {
            bits @ (1 | 8 | 16 | 32 | 64) => Ok(self.value(register)?.class(bits as Width, self.graph)),
            bits => Err(format!("operand {index} cannot have {bits} bits")),
        }
    }

    /// An argument that is a boolean, or a wider register with the boolean in its lowest bit.
    fn condition(&mut self, source: &Instruction, index: usize) -> Lifted<Id> {
        let value = self.value(argument(source, index)?)?;
        Ok(value.slice(0, 1, self.graph)?.class(1, self.graph))
    }

    fn want(&mut self, source: &Instruction, index: usize, bank: Bank) -> Lifted<Want> {
        let value = self.value(argument(source, index)?)?;
        Ok(Want::Register(value.tuple(self.graph), bank))
    }

    fn want_class(&self, class: Id, place: Place) -> Want {
        Want::Register(self.single(class), Bank::In(place))
    }

    fn single(&self, class: Id) -> Tuple {
        Tuple { words: u32::from(self.graph[class].width).div_ceil(32), pieces: vec![(0, class)] }
    }

    fn leaves(&mut self, count: usize, width: Width, uniform: bool) -> Value {
        Value {
            width,
            parts: (0..count).map(|_| Some(self.graph.leaf(width, uniform, Facts::default()))).collect(),
        }
    }

    /// Defines a register as new leaves.
    fn define_leaves(&mut self, register: VReg) -> Lifted<Value> {
        self.define_leaves_as(register, self.uniformity.is_uniform(register))
    }

    fn define_leaves_as(&mut self, register: VReg, uniform: bool) -> Lifted<Value> {
        let ty = self.type_of(register)?;
        let width = register_grain(ty)?;
        let value = self.leaves(ty.bits().div_ceil(width.into()) as usize, width, uniform);
        self.note_leaves(register, &value);
        self.define(register, value.clone());
        Ok(value)
    }

    /// Tells the graph how new leaves are used, and which of them are neighbours in a vector.
    fn note_leaves(&mut self, register: VReg, value: &Value) {
        if value.width == 32 && value.parts.len() > 1 && self.target.has("packed32") {
            value.regroup(64, self.graph);
        }
        let reads = self.reads_of(register);
        value.parts.iter().flatten().for_each(|&part| self.graph.count_reads(part, reads));
    }

    /// Defines a register as what a step leaves in `place`.
    fn output(&mut self, register: VReg, place: Place) -> Lifted<Output> {
        Ok(Output { place, holds: self.define_leaves(register)?.tuple(self.graph) })
    }

    fn step(&mut self, required: bool, outputs: Vec<Output>, forms: Vec<Form<'a>>) -> Lifted<bool> {
        self.add_step(required, outputs, forms);
        Ok(true)
    }

    fn add_step(&mut self, required: bool, outputs: Vec<Output>, forms: Vec<Form<'a>>) {
        self.effects += usize::from(required);
        self.skeleton.steps.push(Step { point: self.point, required, outputs, forms });
    }

    fn open_phi(&mut self, phi: &'a Instruction) -> Lifted {
        let register = result(phi)?;
        let ty = self.type_of(register)?;
        let value = if phi.opcode == "PHI" && ty.bits() == 1 {
            self.leaves(1, self.target.wave_size() as Width, true)
        } else {
            let width = register_grain(ty)?;
            let uniform = self.uniformity.is_uniform(register);
            let facts = self.common_facts(phi, ty.bits().div_ceil(width.into()) as usize, width);
            Value {
                width,
                parts: facts.into_iter().map(|facts| Some(self.graph.leaf(width, uniform, facts))).collect(),
            }
        };
        self.note_leaves(register, &value);
        self.define(register, value.clone());
        self.open_phis.push((phi, self.block(), value));
        Ok(())
    }

    /// What is known of each part of a phi: what holds for all its inputs, if they are lifted yet.
    fn common_facts(&self, phi: &Instruction, count: usize, width: Width) -> Vec<Facts> {
        let facts = |register: VReg, index: usize| {
            let (value, _) = self.values.get(&register).filter(|(value, _)| value.width == width)?;
            Some(self.graph[(*value.parts.get(index)?)?].facts)
        };
        let both = |a: Facts, b: Facts| std::array::from_fn(|fact| a[fact] & b[fact]);
        let common =
            |index| phi.incoming().map(|(from, _)| facts(from, index).unwrap_or_default()).reduce(both);
        (0..count).map(|index| common(index).unwrap_or_default()).collect()
    }

    fn close_phi(&mut self, phi: &Instruction, block: BlockId, value: &Value) -> Lifted {
        let register = result(phi)?;
        let whole_wave = self.uniformity.is_saved_mask(register) || self.is_lane_mask(register, value);
        let mut incoming = Vec::new();
        for &from in &self.flow[block].predecessors {
            let number = self.body.blocks[self.flow[from].layout].number;
            let (source, _) =
                phi.incoming().find(|input| input.1 == number).ok_or(format!("bb.{number} has no input"))?;
            if self.type_of(source)?.bits() != self.type_of(register)?.bits() {
                return Err(format!("%{} has another size than the phi", source.0));
            }
            let end = self.flow[from].end;
            self.graph.work_at(end);
            incoming.push((
                from,
                if whole_wave { self.wave_value_at(source, end) } else { self.value_at(source, end) }?,
            ));
        }
        self.add_phis(block, value, &incoming, whole_wave);
        Ok(())
    }

    fn add_phis(&mut self, block: BlockId, value: &Value, incoming: &[(BlockId, Value)], whole_wave: bool) {
        let inputs: Vec<_> =
            incoming.iter().map(|(from, input)| (*from, input.regroup(value.width, self.graph))).collect();
        for (index, &class) in value.parts.iter().flatten().enumerate() {
            let incoming =
                inputs.iter().map(|(from, input)| (*from, input.parts.get(index).copied().flatten()));
            self.skeleton.phis.push(Phi { block, class, incoming: incoming.collect(), whole_wave });
        }
    }
}
