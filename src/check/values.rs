//! Checks that each register holds a value where it is read.

use hashbrown::{HashMap, HashSet};

use super::{Findings, Kind};
use crate::mir::{Block, Body, Instruction, Operand, RegName, Register, VReg};

const SPECIAL: [&str; 3] = ["scc", "vcc", "m0"];
const M0: usize = 2;

/// Which of `SPECIAL` hold a value, at one point in a block.
pub struct SpecialRegisters([bool; SPECIAL.len()]);

impl SpecialRegisters {
    /// For each block. SCC and VCC come from another block only if this one lists them, but M0 is reserved and
    /// never listed. It holds a value if it does at the end of every predecessor.
    pub fn at_starts(body: &Body) -> Vec<Self> {
        let listed = |block: &Block| {
            SPECIAL
                .map(|name| block.live_ins.iter().any(|live| live.trim_start_matches('$').starts_with(name)))
        };
        let mut starts: Vec<_> = body.blocks.iter().map(|block| Self(listed(block))).collect();
        if !body.instructions().any(|instruction| instruction.writes("m0")) {
            return starts;
        }
        let positions: HashMap<_, _> =
            body.blocks.iter().enumerate().map(|(position, block)| (block.number, position)).collect();
        starts.iter_mut().skip(1).for_each(|start| start.0[M0] = true);
        let mut pending: Vec<_> = (0..starts.len()).collect();
        while let Some(position) = pending.pop() {
            let (block, mut state) = (&body.blocks[position], Self(starts[position].0));
            block.instructions.iter().for_each(|instruction| state.step(instruction, &mut Findings::new()));
            for &next in block.successors.iter().filter_map(|(number, _)| positions.get(number)) {
                if !state.0[M0] && !listed(&body.blocks[next])[M0] && std::mem::take(&mut starts[next].0[M0])
                {
                    pending.push(next);
                }
            }
        }
        starts
    }

    pub fn step(&mut self, instruction: &Instruction, findings: &mut Findings) {
        let special = |register: &Register| match &register.name {
            RegName::Physical(name) => SPECIAL.iter().position(|special| name.starts_with(special)),
            RegName::Virtual(_) => None,
        };
        // These save M0 and put it back, whatever it holds. A trap keeps it in a register of its own.
        let is_trap_temporary =
            |def: &Register| matches!(&def.name, RegName::Physical(name) if name.starts_with("ttmp"));
        if instruction.opcode.contains("GPR_IDX") || instruction.defs.iter().any(is_trap_temporary) {
            return;
        }
        let mut after = self.0;
        for (register, index) in
            instruction.read().filter_map(|register| Some((register, special(register)?)))
        {
            if !self.0[index] && !register.has_flag("undef") {
                findings.push((
                    Kind::DeadRegister,
                    format!("${} has no live definition in this block", SPECIAL[index]),
                ));
            }
            after[index] &= !register.has_flag("killed");
        }
        // Nothing says what llc will select for a generic instruction, or what a callee does.
        if instruction.opcode.starts_with("G_") || instruction.opcode.starts_with("SI_CALL") {
            after.fill(false);
        }
        for (register, index) in
            instruction.written().filter_map(|register| Some((register, special(register)?)))
        {
            after[index] = !register.has_flag("dead");
        }
        self.0 = after;
    }
}

/// A block's number, and an index among its instructions.
type Point = (u32, usize);

pub struct Definitions {
    first: HashMap<VReg, Point>,
    successors: HashMap<u32, Vec<u32>>,
    entry: u32,
    /// For a block that has been asked about, those that it does not dominate. This is dominance by its
    /// definition, so that the selector's dominator tree is not trusted either.
    bypassing: HashMap<u32, HashSet<u32>>,
}

impl Definitions {
    pub fn new(body: &Body) -> Self {
        let mut first = HashMap::new();
        for block in &body.blocks {
            for (index, instruction) in block.instructions.iter().enumerate() {
                for register in instruction.written().filter_map(Register::as_virtual) {
                    first.entry(register).or_insert((block.number, index));
                }
            }
        }
        let targets = |block: &Block| block.successors.iter().map(|&(number, _)| number).collect();
        Self {
            first,
            successors: body.blocks.iter().map(|block| (block.number, targets(block))).collect(),
            entry: body.blocks.first().map_or(0, |block| block.number),
            bypassing: HashMap::new(),
        }
    }

    pub fn check(&mut self, block: u32, index: usize, instruction: &Instruction, findings: &mut Findings) {
        for register in instruction.written().filter_map(Register::as_virtual) {
            if self.first.get(&register) != Some(&(block, index)) {
                findings.push((Kind::Dominance, format!("{register} is defined a second time")));
            }
        }
        // A note for the debugger reads nothing, and may stand before the value that it names.
        if instruction.opcode.starts_with("DBG_") {
            return;
        }
        for (place, operand) in instruction.operands.iter().enumerate() {
            let read = operand
                .as_register()
                .filter(|register| !register.is_marked_def() && !register.has_flag("undef"));
            let Some(register) = read.and_then(Register::as_virtual) else { continue };
            let point = match instruction.operands.get(place + 1) {
                // A phi reads a value at the end of the block that it comes from.
                Some(&Operand::Block(from)) if instruction.opcode.ends_with("PHI") => (from, usize::MAX),
                _ => (block, index),
            };
            match self.first.get(&register).copied() {
                Some(definition) if self.dominates(definition, point) => {}
                Some(_) => findings.push((
                    Kind::Dominance,
                    format!("the definition of {register} does not dominate this use"),
                )),
                None => findings.push((Kind::Dominance, format!("{register} is never defined"))),
            }
        }
    }

    fn dominates(&mut self, definition: Point, read: Point) -> bool {
        if definition.0 == read.0 {
            return definition.1 < read.1;
        }
        let Self { successors, entry, bypassing, .. } = self;
        let reached =
            bypassing.entry(definition.0).or_insert_with(|| reach(successors, *entry, definition.0));
        !reached.contains(&read.0)
    }
}

/// The blocks at the end of a path from `entry` that does not go through `avoided`.
fn reach(successors: &HashMap<u32, Vec<u32>>, entry: u32, avoided: u32) -> HashSet<u32> {
    let mut reached = HashSet::new();
    let mut work = vec![entry];
    while let Some(block) = work.pop() {
        if block != avoided && reached.insert(block) {
            work.extend(successors.get(&block).into_iter().flatten());
        }
    }
    reached
}
