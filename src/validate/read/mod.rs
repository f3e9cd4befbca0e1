//! Reads generic MIR, selected MIR or a mixture of them into a [`Program`].
//!
//! An instruction without a model becomes an effect that equals only the same instruction. What
//! cannot be treated so, such as a write to EXEC, is an error that names the instruction.

mod arguments;
mod control;
mod generic;
mod helpers;
mod indirect;
mod machine;
mod memory;
mod mode;
mod registers;
mod short;
mod wave;

use eggsel_verify::{FunctionId, Primitive, TermId, Terms, Width};
use hashbrown::{HashMap, HashSet};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use super::Doubt;
use super::abi::list_argument_formats;
use super::mode::{ModeStates, ModeWrite};
use super::program::{
    Action, Bank, Block, Cell, CellInfo, Formula, Leeway, Origin, Phi, Program, Reach, Site, Statement,
};
use super::semantics::Semantics;
use crate::mir::{Body, Frame, Instruction, Operand, RegName, Register, VReg};
use crate::mode::{FieldMask, find_written_fields, is_unsupported_write};
use registers::Held;

/// The error says why the current instruction cannot be read.
type Read<T = ()> = Result<T, String>;

/// Only runs need to know where LLVM allows other results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Proof,
    Runs,
}

struct Reader<'a> {
    purpose: Purpose,
    semantics: &'a Semantics<'a>,
    body: &'a Body,
    frame: &'a Frame,
    layout: &'a Frame,
    program: Program,
    site: Site,
    /// The terms of the current instruction.
    terms: Terms,
    virtuals: HashMap<VReg, Held>,
    /// The physical registers that the current block has written, by dword.
    physicals: HashMap<String, Held>,
    /// The others still hold what they did at entry.
    at_entry: bool,
    positions: HashMap<u32, usize>,
    is_source: bool,
    uses_whole_quad_mode: bool,
    mode_writes: Vec<ModeWrite>,
    /// The fields of MODE that any instruction may write.
    written_fields: FieldMask,
    /// The generic booleans that are copies of a lane mask in which an inactive lane's bit may be set.
    unclean_masks: HashSet<VReg>,
    /// For a 16-bit register of the source that is a copy of a dword, that dword.
    narrowed_dwords: HashMap<VReg, Cell>,
}

/// Inputs are named after the registers that hold them in `layout`, which preloads no more arguments.
pub fn read(
    (body, frame): (&Body, &Frame),
    layout: &Frame,
    semantics: &Semantics,
    purpose: Purpose,
    is_source: bool,
) -> Result<Program, Doubt> {
    let mut reader = Reader {
        semantics,
        purpose,
        body,
        frame,
        layout,
        program: Program {
            is_kernel: frame.is_entry && frame.arguments.contains_key("workItemIDX"),
            argument_formats: list_argument_formats(body, frame, semantics.target),
            ..Program::default()
        },
        site: (0, 0),
        terms: Terms::default(),
        virtuals: HashMap::new(),
        physicals: HashMap::new(),
        at_entry: true,
        is_source,
        uses_whole_quad_mode: frame.uses_whole_quad_mode(body),
        mode_writes: Vec::new(),
        written_fields: body.instructions().fold(0, |all, it| all | find_written_fields(it, frame)),
        unclean_masks: HashSet::new(),
        narrowed_dwords: HashMap::new(),
        positions: body.blocks.iter().enumerate().map(|(position, block)| (block.number, position)).collect(),
    };
    match reader.function() {
        Ok(()) => Ok(reader.program),
        Err(reason) => Err(Doubt { reason, site: Some(reader.site) }),
    }
}

fn immediate(operands: &[Operand], index: usize) -> Read<i64> {
    match operands.get(index) {
        Some(&Operand::Immediate(value)) => Ok(value),
        _ => Err(format!("operand {index} is not an immediate")),
    }
}

fn register(operands: &[Operand], index: usize) -> Read<&Register> {
    operands
        .get(index)
        .and_then(Operand::as_register)
        .ok_or_else(|| format!("operand {index} is not a register"))
}

fn result(instruction: &Instruction) -> Read<&Register> {
    instruction.defs.first().ok_or_else(|| "it has no result".into())
}

/// The operands that are not implicit.
fn explicit(instruction: &Instruction) -> &[Operand] {
    let is_explicit = |operand: &&Operand| !operand.as_register().is_some_and(Register::is_implicit);
    let operands = instruction.arguments();
    &operands[..operands.iter().take_while(is_explicit).count()]
}

impl<'a> Reader<'a> {
    fn function(&mut self) -> Read {
        self.cell(1, Bank::Mask, Origin::Wave);
        self.cell(32, Bank::Vector, Origin::Wave);
        self.connect()?;
        let body = self.body;
        for block in self.program.order.clone() {
            self.site = (block, 0);
            if block != 0 {
                self.forget_physicals();
            }
            for (index, instruction) in body.blocks[block].instructions.iter().enumerate() {
                (self.site, self.terms) = ((block, index), Terms::default());
                self.instruction(instruction)?;
            }
            self.fall_through()?;
        }
        self.program.order.clone().into_iter().try_for_each(|block| self.close_phis(block))?;
        self.program.mode_states =
            ModeStates::new(&self.program, &self.mode_writes, self.frame.dynamic_fields);
        if self.purpose == Purpose::Runs {
            self.program.unspecify_in_changed_modes(self.semantics.rules);
        }
        Ok(())
    }

    /// Finds the order of the blocks, their predecessors and the headers of loops.
    fn connect(&mut self) -> Read {
        if self.body.blocks.is_empty() {
            return Err("it has no body".into());
        }
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = self.body.blocks.iter().map(|_| graph.add_node(())).collect();
        for (position, block) in self.body.blocks.iter().enumerate() {
            for &(number, _) in &block.successors {
                graph.update_edge(nodes[position], nodes[self.position(number)?], ());
            }
        }
        let mut order: Vec<_> =
            DfsPostOrder::new(&graph, nodes[0]).iter(&graph).map(NodeIndex::index).collect();
        let next = |from: usize| graph.neighbors(nodes[from]).map(NodeIndex::index);
        order.reverse();
        let blocks = &mut self.program.blocks;
        blocks.resize(self.body.blocks.len(), Block::default());
        let mut seen = vec![false; blocks.len()];
        for &from in &order {
            seen[from] = true;
            for to in next(from) {
                blocks[to].predecessors.push(from);
                blocks[to].is_header |= seen[to];
            }
        }
        blocks.iter_mut().for_each(|block| block.predecessors.sort_unstable());
        let dominators = petgraph::algo::dominators::simple_fast(&graph, nodes[0]);
        let parent = |block: usize| dominators.immediate_dominator(nodes[block]).map(NodeIndex::index);
        let mut sizes = vec![1; blocks.len()];
        order
            .iter()
            .rev()
            .for_each(|&block| parent(block).into_iter().for_each(|up| sizes[up] += sizes[block]));
        let mut free = vec![0; blocks.len()];
        for &block in &order {
            let start = parent(block).map_or(0, |up| free[up]);
            parent(block).into_iter().for_each(|up| free[up] += sizes[block]);
            (blocks[block].dominion, free[block]) = (start..start + sizes[block], start + 1);
        }
        let rank: HashMap<_, _> = order.iter().zip(0..).map(|(&block, rank)| (block, rank)).collect();
        let is_natural = |from: usize, to: usize| rank[&to] > rank[&from] || self.program.dominates(to, from);
        if !order.iter().all(|&from| next(from).all(|to| to != 0 && is_natural(from, to))) {
            return Err("a loop has several entries, or holds the function's".into());
        }
        self.program.order = order;
        Ok(())
    }

    fn position(&self, number: u32) -> Read<usize> {
        self.positions.get(&number).copied().ok_or_else(|| format!("there is no bb.{number}"))
    }

    fn instruction(&mut self, instruction: &'a Instruction) -> Read {
        if instruction.opcode.starts_with("DBG_")
            || instruction.opcode == "FAKE_USE"
            || self.control(instruction)?
        {
            return Ok(());
        }
        let is_boolean = |register: &Register| self.type_of(register).is_some_and(|ty| ty.bits() == 1);
        let is_machine = instruction.opcode == "PHI" || instruction.opcode.starts_with("S_");
        if is_machine && instruction.written().chain(instruction.read()).any(is_boolean) {
            return Err("a generic boolean that LLVM has made a lane mask has no model".into());
        }
        if instruction.is_phi() {
            return self.open_phi(instruction);
        }
        if instruction.writes("exec") || instruction.writes("exec_lo") {
            return Err("it changes the active lanes".into());
        }
        if is_unsupported_write(instruction) {
            return Err("it writes MODE other than to set a field".into());
        }
        type Family<'a> = fn(&mut Reader<'a>, &'a Instruction) -> Read<bool>;
        let families: [Family; 10] = [
            Self::read_hardware_register,
            Self::read_live_lanes,
            Self::moves,
            Self::shape,
            Self::arithmetic,
            Self::machine,
            Self::short_form,
            Self::memory,
            Self::wave,
            Self::indirect,
        ];
        for family in families {
            if family(self, instruction)? {
                return Ok(());
            }
        }
        self.unmodelled(instruction)
    }

    fn unmodelled(&mut self, instruction: &Instruction) -> Read {
        let opcode = instruction.opcode.as_str();
        if instruction.intrinsic().is_some() {
            self.require_clean_masks(instruction)?;
        }
        if instruction.kills_lanes() {
            self.forget_clean_masks();
        }
        let (mut name, mut operands) = (opcode.to_owned(), Vec::new());
        for operand in &instruction.operands {
            match operand {
                Operand::Register(register) if register.is_marked_def() => {}
                Operand::Register(register) => match &register.name {
                    RegName::Physical(physical)
                        if registers::is_ambient(physical) && register.is_implicit() => {}
                    other => {
                        let physical = if let RegName::Physical(physical) = other { physical } else { "" };
                        name += &format!(" ${physical}");
                        operands.extend(self.dwords(register)?);
                    }
                },
                Operand::Immediate(value) => name += &format!(" {value}"),
                Operand::Block(_) => return Err("this kind of branch has no model".into()),
                Operand::Constant { text, .. }
                | Operand::Intrinsic(text)
                | Operand::Predicate { name: text, .. }
                | Operand::Other(text) => name += &format!(" {}", registers::without_label(text)),
            }
        }
        let is_arithmetic = opcode.starts_with("V_") && !opcode.contains("MOVREL") || opcode == "G_INTRINSIC";
        let reach = match opcode {
            "SI_RETURN" | "SI_RETURN_TO_EPILOG" => Reach::Visible,
            "S_ENDPGM" | "LIFETIME_START" | "LIFETIME_END" => Reach::Harmless,
            _ if is_arithmetic => Reach::Harmless,
            _ => Reach::Unknown,
        };
        if opcode.starts_with("SI_RETURN") {
            self.drop_unspecified_bits(&mut operands);
        }
        if opcode.contains("CALL") && !opcode.starts_with("ADJ") {
            self.forget_physicals();
        }
        let is_mode =
            |register: &&Register| matches!(&register.name, RegName::Physical(name) if name == "mode");
        self.effect(name, reach, &operands, instruction.written().filter(|register| !is_mode(register)))
    }

    fn effect<'r>(
        &mut self,
        name: String,
        reach: Reach,
        operands: &[TermId],
        written: impl IntoIterator<Item = &'r Register>,
    ) -> Read {
        let mut results = Vec::new();
        for register in written {
            let cells = self.new_cells(register)?;
            results.extend(&cells);
            self.hold(register, Held::new(cells))?;
        }
        let operands = operands.iter().map(|&operand| self.formula(operand)).collect();
        self.push(Action::Effect { name, reach, operands, results });
        Ok(())
    }

    fn open_phi(&mut self, instruction: &Instruction) -> Read {
        let register = result(instruction)?;
        let mut held = Held::new(self.new_cells(register)?);
        if self.could_be_mask(register)? {
            held.lane = Some(self.local(1, Bank::Mask));
        }
        let site = self.site;
        let phis = held.cells.iter().chain(&held.lane).map(|&cell| Phi { cell, inputs: Vec::new(), site });
        self.program.blocks[site.0].phis.extend(phis);
        self.hold(register, held)
    }

    fn close_phis(&mut self, block: usize) -> Read {
        let mut phis = std::mem::take(&mut self.program.blocks[block].phis);
        for parts in phis.chunk_by_mut(|a, b| a.site == b.site) {
            let (site, body) = (parts[0].site, self.body);
            for from in self.program.blocks[block].predecessors.clone() {
                (self.site, self.terms) = (site, Terms::default());
                let named = Operand::Block(body.blocks[from].number);
                let pairs = body.blocks[block].instructions[site.1].operands.as_chunks::<2>().0;
                let pair = pairs.iter().find(|pair| pair[1] == named).ok_or("a predecessor has no input")?;
                let input = register(pair, 0)?;
                if input.subreg.as_deref().and_then(registers::half_offset).is_some() {
                    return Err("an input is half a register".into());
                }
                let mut cells = self.held(input)?.cells;
                if self.program[parts[parts.len() - 1].cell].bank == Bank::Mask {
                    self.site = (from, body.blocks[from].instructions.len().saturating_sub(1));
                    let bit = self.lane(&pair[0])?;
                    cells.push(self.assign(bit, Bank::Mask));
                    self.site = site;
                }
                let width = |cell: Cell| self.program[cell].width;
                if !parts.iter().map(|phi| width(phi.cell)).eq(cells.iter().copied().map(width)) {
                    return Err("an input has another size than the phi".into());
                }
                parts.iter_mut().zip(cells).for_each(|(phi, cell)| phi.inputs.push(cell));
            }
        }
        self.program.blocks[block].phis = phis;
        Ok(())
    }

    fn cell(&mut self, width: Width, bank: Bank, origin: Origin) -> Cell {
        self.program.cells.push(CellInfo {
            width,
            bank,
            origin,
            pointer: false,
            contract: false,
            leeway: Leeway::None,
        });
        Cell(self.program.cells.len() as u32 - 1)
    }

    /// A cell that the current block defines.
    fn local(&mut self, width: Width, bank: Bank) -> Cell {
        self.cell(width, bank, Origin::Block(self.site.0))
    }

    fn push(&mut self, action: Action) {
        self.program.blocks[self.site.0].statements.push(Statement { action, site: self.site });
    }

    fn formula(&self, term: TermId) -> Formula {
        self.terms.program(term)
    }

    fn term(&mut self, cell: Cell) -> TermId {
        match self.program[cell] {
            CellInfo { origin: Origin::Constant(value), width, .. } => self.terms.constant(value, width),
            CellInfo { width, .. } => self.terms.variable(cell.0, width),
        }
    }

    fn undefined(&mut self, width: Width) -> TermId {
        let cell = self.cell(width, Bank::Scalar, Origin::Undefined);
        self.term(cell)
    }

    fn op(&mut self, primitive: Primitive, operands: &[TermId]) -> TermId {
        self.terms.primitive(primitive, operands)
    }

    /// A function of the semantics, by name.
    fn apply(&mut self, name: &str, operands: &[TermId], width: Width) -> Read<TermId> {
        let function = self.semantics.rules.function(name);
        self.call(function.ok_or_else(|| format!("`{name}` is not defined"))?, operands, width)
    }

    fn call(&mut self, function: FunctionId, operands: &[TermId], width: Width) -> Read<TermId> {
        let term = self.semantics.apply(&mut self.terms, function, operands, width);
        term.ok_or_else(|| format!("`{}` is not defined at these widths", self.semantics.name(function)))
    }
}
