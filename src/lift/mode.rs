//! Reads and writes of MODE, and the operations that depend on a variable field of it.
//!
//! The graph has one mode: the one after the last write in the entry block. It assumes nothing about a
//! variable field. An operation that may run in another mode, or under a rounding mode that the rules are not
//! proved for, is *pinned*: it is a leaf that one instruction computes at the source's point, so that no rule
//! folds, merges or moves it.
//!
//! Where f32 denormals are flushed, the legalizer enables them for the few operations of a division and then
//! restores the mode. Such a window is one step, and makes no field variable.

use egg::Id;
use hashbrown::HashMap;

use super::{Lifted, Lifter, argument, form, result};
use crate::flow::{BlockId, Flow, Point};
use crate::graph::{Bindings, Facts, Graph};
use crate::mir::{Body, Frame, Instruction, Operand, VReg};
use crate::mode::{
    DENORMALS, DENORMALS_32, FieldMask, HardwareField, ROUNDING, decode_register_read, decode_register_write,
    find_written_fields,
};
use crate::rules::{OpId, Template, Width};
use crate::skeleton::{Bank, Output, Skeleton, Step, Want};
use crate::target::Place;

/// Where one function writes MODE.
pub(super) struct ModeWrites {
    /// The writes outside of windows.
    writes: Vec<(Point, FieldMask)>,
    /// The instruction count of the window that starts at each point.
    pub window_lengths: HashMap<Point, usize>,
    pub variable_fields: FieldMask,
    /// The fields whose readers are pinned at every point.
    pub pinned_fields: FieldMask,
}

impl ModeWrites {
    pub fn new(instructions: &[(Point, &Instruction)], body: &Body, frame: &Frame, flow: &Flow) -> Self {
        let partition = |constant_fields: FieldMask| {
            let (mut writes, mut window_lengths, mut index) = (Vec::new(), HashMap::new(), 0);
            while let Some(&(point, instruction)) = instructions.get(index) {
                let window_length = measure_window(instructions, index, body, frame, flow, constant_fields);
                let fields = find_written_fields(instruction, frame);
                match window_length {
                    Some(length) => _ = window_lengths.insert(point, length),
                    None => writes.extend((fields != 0).then_some((point, fields))),
                }
                index += window_length.unwrap_or(1);
            }
            (writes, window_lengths)
        };
        // A window that ends with a constant restores the mode only if no other write changes it.
        let (mut writes, mut window_lengths) = partition(!frame.dynamic_fields);
        if writes.iter().any(|write| write.1 & DENORMALS != 0) {
            (writes, window_lengths) = partition(0);
        }
        let variable_fields = writes.iter().fold(frame.dynamic_fields, |all, write| all | write.1);
        let after_entry = writes.iter().filter(|write| flow.block_of(write.0) != BlockId(0));
        let pinned_fields = after_entry.fold(variable_fields & ROUNDING, |all, write| all | write.1);
        Self { writes, window_lengths, variable_fields, pinned_fields }
    }

    /// Returns the fields whose readers must be pinned at `point`.
    fn find_pinned_fields(&self, point: Point) -> FieldMask {
        self.writes
            .iter()
            .filter(|write| write.0 > point)
            .fold(self.pinned_fields, |all, write| all | write.1)
    }
}

/// Returns the instruction count of the window that starts at `instructions[start]`, if one does.
/// `constant_fields` have the frame's value outside of windows.
fn measure_window(
    instructions: &[(Point, &Instruction)],
    start: usize,
    body: &Body,
    frame: &Frame,
    flow: &Flow,
    constant_fields: FieldMask,
) -> Option<usize> {
    let (point, opening) = instructions[start];
    let (field, _) = decode_register_write(opening).filter(|_| opening.opcode.starts_with("S_"))?;
    let is_arithmetic = |source: &Instruction| {
        matches!(source.opcode.as_str(), "G_FMA" | "G_FMUL")
            && source.virtual_defs().all(|def| body.registers.get(&def).and_then(|it| it.bits()) == Some(32))
    };
    let length = 2 + instructions[start + 1..].iter().take_while(|(_, source)| is_arithmetic(source)).count();
    let &(end, closing) = instructions.get(start + length - 1)?;
    let (closing_field, value) =
        decode_register_write(closing).filter(|_| closing.opcode.starts_with("S_"))?;
    let fields = field.float_fields();
    let restores = match value {
        &Operand::Immediate(bits) => {
            (((bits as u32) << field.offset() ^ frame.mode.to_bits()) | !constant_fields) & fields == 0
        }
        _ => start.checked_sub(1).map(|previous| instructions[previous].1).is_some_and(|read| {
            decode_register_read(read) == Some(field) && read.virtual_defs().eq(value.as_virtual())
        }),
    };
    let is_window = field == closing_field
        && [DENORMALS, DENORMALS_32].map(HardwareField::in_mode).contains(&field)
        && flow.block_of(end) == flow.block_of(point);
    (is_window && restores).then_some(length)
}

/// Adds operations to the graph for one source instruction, and pins those that read `pinned_fields`.
struct OperationBuilder<'s, 'a> {
    skeleton: &'s mut Skeleton<'a>,
    point: Point,
    pinned_fields: FieldMask,
}

impl OperationBuilder<'_, '_> {
    /// Returns `None` if `op` must be pinned and no single instruction computes it.
    fn apply(&mut self, graph: &mut Graph, op: OpId, width: Width, operands: &[Id]) -> Option<Id> {
        if self.pinned_fields == 0 {
            return Some(graph.apply(op, width, operands));
        }
        // A pinned operation is matched before saturation could simplify its operands.
        if let (true, &[condition, yes, no]) = (op == graph.book().words.select, operands)
            && let Some(bit) = graph[condition].constant
        {
            return Some(if bit == 1 { yes } else { no });
        }
        if graph.find_read_fields(op, width, operands) & self.pinned_fields == 0 {
            return Some(graph.apply(op, width, operands));
        }
        let leaf = graph.add_unrewritable(op, width, operands)?;
        let forms = vec![form(0, vec![], |_, _, _| {})];
        self.skeleton.mode_order.pinned.push((leaf, self.skeleton.steps.len()));
        self.skeleton.steps.push(Step {
            point: self.point.before(),
            required: false,
            outputs: vec![],
            forms,
        });
        Some(leaf)
    }
}

impl<'a> Lifter<'a, '_> {
    fn split_builder(&mut self) -> (OperationBuilder<'_, 'a>, &mut Graph<'a>) {
        let pinned_fields = self.mode_writes.find_pinned_fields(self.point);
        (OperationBuilder { skeleton: &mut self.skeleton, point: self.point, pinned_fields }, self.graph)
    }

    /// Like [`Graph::apply`], in the mode at the current point. The caller must call `finish_pinned`.
    pub(super) fn apply_in_mode(&mut self, op: OpId, width: Width, operands: &[Id]) -> Option<Id> {
        let (mut builder, graph) = self.split_builder();
        builder.apply(graph, op, width, operands)
    }

    /// Like [`Graph::build`], in the mode at the current point. The caller must call `finish_pinned`.
    pub(super) fn build_in_mode(&mut self, template: &Template, operands: &[Id]) -> Option<Id> {
        let (mut builder, graph) = self.split_builder();
        graph.build_with(template, &Bindings::of(operands), &mut |graph, op, width, operands| {
            builder.apply(graph, op, width, operands)
        })
    }

    /// Returns the class that the users of `class` read. If the current instruction has a pinned operation,
    /// that is a copy at the current point, which keeps the operation from sinking below a later write.
    pub(super) fn finish_pinned(&mut self, class: Id) -> Id {
        let last_pinned = self.skeleton.mode_order.pinned.last();
        if last_pinned.is_none_or(|&(_, step)| self.skeleton.steps[step].point != self.point.before()) {
            return class;
        }
        let (width, uniform) = (self.graph[class].width, self.graph[class].uniform);
        let place = if width == 1 { Place::Mask } else { Place::Vgpr };
        let copy = self.graph.leaf(width, uniform, Facts::default());
        self.graph.count_reads(class, 1);
        let holds = self.single(copy);
        let forms =
            vec![form(0, vec![self.want_class(class, place)], |out, ins, outs| out.copy(outs[0], &ins[0]))];
        self.add_step(false, vec![Output { place, holds }], forms);
        copy
    }

    /// Records that the last step, which is `source`, writes MODE, if it does.
    pub(super) fn record_mode_write(&mut self, source: &Instruction) {
        let fields = find_written_fields(source, self.frame);
        if fields != 0 && self.block() == BlockId(0) {
            self.skeleton.mode_order.entry_writes.push((fields, self.skeleton.steps.len() - 1));
        }
    }

    /// Lifts `llvm.amdgcn.s.setreg` and `llvm.amdgcn.s.getreg`.
    pub(super) fn lift_hardware_register(&mut self, source: &'a Instruction) -> Lifted<bool> {
        if source.intrinsic().is_none() {
            return Ok(false);
        }
        if let Some(field) = decode_register_read(source) {
            let outputs = vec![self.output(result(source)?, Place::Sgpr)?];
            let read = form(self.target.costs.scalar_move, vec![], move |out, _, outs| {
                out.op("S_GETREG_B32").defs(outs).arg(i64::from(field.0)).reads("mode");
            });
            return self.step(true, outputs, vec![read]);
        }
        let Some((field, _)) = decode_register_write(source) else { return Ok(false) };
        let value = self.class(source, 1)?;
        let constant = self.graph[value].constant.map(|bits| i64::from(bits as i32));
        let dedicated = [("S_ROUND_MODE", ROUNDING), ("S_DENORM_MODE", DENORMALS)]
            .into_iter()
            .find(|&(_, fields)| field == HardwareField::in_mode(fields) && self.target.has("gfx10-alu"));
        // llc's verifier expects this operand sign-extended, and that of `S_GETREG_B32` zero-extended.
        let field_operand = Want::Fixed(i64::from(field.0.cast_signed()).into());
        let (opcode, inputs) = match (constant, dedicated) {
            (Some(bits), Some((opcode, _))) => (opcode, vec![Want::Fixed((bits & 0xf).into())]),
            (Some(bits), None) => ("S_SETREG_IMM32_B32", vec![Want::Fixed(bits.into()), field_operand]),
            (None, _) => ("S_SETREG_B32", vec![self.want(source, 1, Bank::FirstLane)?, field_operand]),
        };
        let write = form(self.target.costs.scalar_move, inputs, move |out, ins, _| {
            out.op(opcode).args(ins).writes("mode").reads("mode");
        });
        self.step(true, vec![], vec![write])
    }

    /// Lifts the instructions of one window as one step.
    pub(super) fn lift_mode_window(&mut self, window: &[(Point, &'a Instruction)]) -> Lifted {
        let window: Vec<&Instruction> = window.iter().map(|&(_, source)| source).collect();
        let (mut read, mut inputs, mut made) = (Vec::new(), Vec::new(), Vec::new());
        for source in &window {
            for index in
                (0..source.operands.len()).filter(|&index| source.operands[index].as_virtual().is_some())
            {
                let register = argument(source, index)?;
                if !made.contains(&register) {
                    read.push(register);
                    let bank = if source.writes("mode") { Bank::FirstLane } else { Bank::In(Place::Vgpr) };
                    inputs.push(self.want(source, index, bank)?);
                }
            }
            made.extend(source.virtual_defs());
        }
        let outputs =
            made.iter().map(|&register| self.output(register, Place::Vgpr)).collect::<Lifted<_>>()?;
        let only = form(self.target.costs.vector_move * made.len() as u64, inputs, move |out, ins, outs| {
            let renamed = |operand: &Operand| {
                let position =
                    |list: &[VReg]| list.iter().position(|&known| Some(known) == operand.as_virtual());
                let inside = position(&made).map(|index| outs[index].into());
                inside.or(position(&read).map(|index| ins[index].clone())).unwrap_or_else(|| operand.clone())
            };
            let mut results = outs.iter();
            for &source in &window {
                let operands = source.operands.iter().map(renamed);
                if source.writes("mode") {
                    out.push(Instruction { operands: operands.collect(), ..source.clone() });
                } else if let Some(&def) = results.next() {
                    let opcode = if source.opcode == "G_FMA" { "V_FMA_F32_e64" } else { "V_MUL_F32_e64" };
                    let plain = operands.flat_map(|operand| [0.into(), operand]);
                    out.op(opcode).def(def).args(plain).args([0, 0]).reads_mode().reads("exec");
                }
            }
        });
        self.add_step(true, outputs, vec![only]);
        Ok(())
    }
}
