//! Which registers hold the same value in every active lane.
//!
//! A register is divergent if its instruction is a source of divergence, if it reads a divergent
//! register or one that has left a divergent loop, or if it is a phi where lanes rejoin. An
//! instruction that is not known to preserve uniformity is a source.

use hashbrown::{HashMap, HashSet};

use super::Flow;
use crate::mir::{Body, Instruction, Operand, RegName, VReg};

pub struct Uniformity {
    divergent: HashSet<VReg>,
    whole_wave: HashSet<VReg>,
}

enum Behaviour {
    Uniform,
    Divergent,
    /// Uniform if all that it reads is.
    Follows,
}

/// Whether the result is in a scalar register, whatever the instruction reads.
pub fn is_always_scalar(instruction: &Instruction) -> bool {
    const OPCODES: [&str; 6] = [
        crate::lift::ANY_LANE,
        "G_GLOBAL_VALUE",
        "G_DYN_STACKALLOC",
        "G_AMDGPU_WAVE_ADDRESS",
        "G_READCYCLECOUNTER",
        "G_AMDGPU_READANYLANE",
    ];
    const INTRINSICS: [&str; 7] =
        ["readfirstlane", "readlane", "ballot", "icmp", "fcmp", "groupstaticsize", "if.break"];
    match instruction.name().strip_prefix("amdgcn.") {
        Some(name) if name.starts_with("s.buffer.") => false,
        Some(name) => {
            INTRINSICS.contains(&name) || name.starts_with("s.") || name.starts_with("wave.reduce.")
        }
        None => OPCODES.contains(&instruction.name()),
    }
}

fn behaviour(instruction: &Instruction, body: &Body, is_pure: &impl Fn(&Instruction) -> bool) -> Behaviour {
    let from = |uniform| if uniform { Behaviour::Uniform } else { Behaviour::Divergent };
    let is_scalar = |name: &RegName| match name {
        RegName::Physical(name) => !name.starts_with("vgpr") && !name.starts_with("agpr"),
        RegName::Virtual(register) => body
            .registers
            .get(register)
            .and_then(|info| info.class.as_ref())
            .is_some_and(|class| class.starts_with('s')),
    };
    let is_boolean =
        |register| body.registers.get(&register).and_then(|info| info.ty).is_some_and(|ty| ty.bits() == 1);
    match (instruction.opcode.as_str(), instruction.operands.first()) {
        ("COPY", Some(Operand::Register(source))) => match source.name {
            RegName::Virtual(_) => Behaviour::Follows,
            RegName::Physical(_) => {
                from(is_scalar(&source.name) && !instruction.virtual_defs().any(is_boolean))
            }
        },
        ("G_LOAD" | "G_ZEXTLOAD" | "G_SEXTLOAD", _) => {
            // The same private or flat address is a different place in each lane.
            let shared = instruction.memory.iter().all(|access| !matches!(access.address_space, 0 | 5));
            if shared && !instruction.memory.is_empty() { Behaviour::Follows } else { Behaviour::Divergent }
        }
        ("G_AMDGPU_S_BUFFER_LOAD", _) => Behaviour::Follows,
        _ if is_always_scalar(instruction) => Behaviour::Uniform,
        _ if is_pure(instruction) => Behaviour::Follows,
        (opcode, _) if opcode.starts_with("G_") => Behaviour::Divergent,
        _ => from(
            instruction.written().all(|def| is_scalar(&def.name))
                && !instruction.virtual_defs().any(is_boolean),
        ),
    }
}

impl Uniformity {
    /// `is_pure` says which instructions compute a function of their operands in each lane.
    pub fn new(body: &Body, flow: &Flow, is_pure: impl Fn(&Instruction) -> bool) -> Self {
        let mut definitions = HashMap::new();
        for (point, instruction) in flow.instructions() {
            definitions
                .extend(instruction.virtual_defs().map(|def| (def, (flow.block_of(point), instruction))));
        }
        let whole_wave = saved_masks(flow, |register| Some(definitions.get(&register)?.1));

        let mut readers: HashMap<VReg, Vec<&Instruction>> = HashMap::new();
        let mut pending = Vec::new();
        for (point, instruction) in flow.instructions() {
            let block = flow.block_of(point);
            let follows = match behaviour(instruction, body, &is_pure) {
                Behaviour::Uniform => continue,
                Behaviour::Divergent => false,
                Behaviour::Follows => true,
            };
            let in_scope = |register, block| {
                definitions.get(&register).is_none_or(|&(made, _)| flow.encloses(made, block))
            };
            let steady = if instruction.is_phi() {
                let mut incoming = instruction.incoming();
                !flow[block].divergent_join
                    && incoming.all(|(register, from)| {
                        flow.numbered(from).is_some_and(|from| in_scope(register, from))
                    })
            } else {
                instruction.virtual_uses().all(|register| in_scope(register, block))
            };
            if follows && steady {
                instruction
                    .virtual_uses()
                    .for_each(|register| readers.entry(register).or_default().push(instruction));
            } else {
                pending.push(instruction);
            }
        }
        let mut divergent = HashSet::new();
        while let Some(instruction) = pending.pop() {
            for def in instruction.virtual_defs().filter(|def| !whole_wave.contains(def)) {
                if divergent.insert(def) {
                    pending.extend(readers.get(&def).into_iter().flatten());
                }
            }
        }
        Self { divergent, whole_wave }
    }

    pub fn is_uniform(&self, register: VReg) -> bool {
        !self.divergent.contains(&register)
    }

    /// Whether this is a set of lanes that control flow saves. Such a value belongs to the wave and
    /// not to its lanes, so it stays in scalar registers through every join.
    pub fn is_saved_mask(&self, register: VReg) -> bool {
        self.whole_wave.contains(&register)
    }
}

fn saved_masks<'a>(flow: &Flow, definition: impl Fn(VReg) -> Option<&'a Instruction>) -> HashSet<VReg> {
    let mut pending = Vec::new();
    for (_, instruction) in flow.instructions() {
        if let "SI_ELSE" | "SI_LOOP" | "SI_END_CF" | "SI_IF_BREAK" | "amdgcn.end.cf" | "amdgcn.if.break" =
            instruction.name()
        {
            pending.extend(instruction.virtual_uses().last());
        }
    }
    let mut masks = HashSet::new();
    while let Some(register) = pending.pop() {
        if masks.insert(register)
            && let Some(source) =
                definition(register).filter(|source| source.is_phi() || source.opcode == "COPY")
        {
            pending.extend(source.virtual_uses());
        }
    }
    masks
}
