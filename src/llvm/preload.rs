//! Gives generic MIR the preloaded kernel arguments that only SelectionDAG knows of.
//!
//! The hardware copies the first dwords of the arguments to SGPRs, which moves the SGPRs after them. So a
//! kernel takes over SelectionDAG's layout of registers, and its loads of those dwords become copies.

use hashbrown::HashMap;

use super::borders::copy_of;
use super::repair::{ARGUMENTS, INFO};
use crate::mir::{Body, Function, Instruction, Operand, RegName, Register, Type, VReg, VRegInfo};

const FIRST: &str = "firstKernArgPreloadReg";
const COUNT: &str = "numKernargPreloadSGPRs";

/// The register of an argument, without its `$`.
fn register<'a>(function: &'a Function, argument: &str) -> Option<&'a str> {
    function.header.get(&[INFO, ARGUMENTS, argument, "reg"]).as_str()?.strip_prefix('$')
}

pub fn follow(generic: &mut Function, sdag: &Function) {
    let first = register(sdag, FIRST).and_then(|name| name.strip_prefix("sgpr")?.parse::<u32>().ok());
    // On gfx11 the same fields stand for padding, and then no such register is live.
    let is_preloaded = |first: &u32| {
        let name = format!("sgpr{first}");
        sdag.body.live_ins.iter().any(|(live, _)| live.split('_').next() == Some(&name))
    };
    let count = sdag.header.get(&[INFO, COUNT]).as_i64().and_then(|count| u32::try_from(count).ok());
    let (Some(first), Some(count), Some(moves)) = (first.filter(is_preloaded), count, moves(generic, sdag))
    else {
        return;
    };
    let pointer = register(generic, "kernargSegmentPtr").map(str::to_owned);
    for field in [ARGUMENTS, COUNT, "numWaveDispatchSGPRs"] {
        generic.header.set(&[INFO, field], sdag.header.get(&[INFO, field]).clone());
    }
    generic.frame.arguments.clone_from(&sdag.frame.arguments);
    generic.frame.preloaded_dwords = count;
    let body = &mut generic.body;
    move_live_ins(body, &moves);
    let offsets = argument_offsets(body, pointer.as_deref());
    let mut copies = Copies { body, first, words: HashMap::new() };
    for block in 0..copies.body.blocks.len() {
        let mut code = Vec::new();
        for instruction in std::mem::take(&mut copies.body.blocks[block].instructions) {
            let offset = instruction.virtual_uses().next().and_then(|address| offsets.get(&address));
            match offset.and_then(|&offset| copies.replace(&instruction, offset, count)) {
                Some(replacement) => code.extend(replacement),
                None => code.push(instruction),
            }
        }
        copies.body.blocks[block].instructions = code;
    }
    copies.define();
}

/// Where each argument's register goes, if SelectionDAG has them all.
fn moves(generic: &Function, sdag: &Function) -> Option<HashMap<String, String>> {
    let arguments = generic.header.get(&[INFO, ARGUMENTS]).as_hash()?.keys();
    let pair = |argument| Some((register(generic, argument)?.into(), register(sdag, argument)?.into()));
    arguments.map(|argument| pair(argument.as_str()?)).collect()
}

fn move_live_ins(body: &mut Body, moves: &HashMap<String, String>) {
    let moved = |name: &mut String| moves.get(name).into_iter().for_each(|to| name.clone_from(to));
    body.live_ins.iter_mut().for_each(|(name, _)| moved(name));
    let entry = &mut body.blocks[0];
    for name in &mut entry.live_ins {
        *name = moves.get(&name[1..]).map_or_else(|| name.clone(), |to| format!("${to}"));
    }
    for copy in entry.instructions.iter_mut().take_while(|i| !i.opcode.starts_with("ADJCALLSTACK")) {
        let is_live_in = copy.virtual_defs().any(|def| body.live_ins.iter().any(|live| live.1 == Some(def)));
        if let [Operand::Register(Register { name: RegName::Physical(name), .. })] = &mut copy.operands[..]
            && is_live_in
        {
            moved(name);
        }
    }
}

/// The registers that point into the arguments, each with its offset in bytes.
fn argument_offsets(body: &Body, pointer: Option<&str>) -> HashMap<VReg, u32> {
    let base = body.live_ins.iter().filter(|live| Some(&*live.0) == pointer).filter_map(|live| live.1);
    let mut offsets: HashMap<_, _> = base.map(|base| (base, 0u32)).collect();
    let mut constants = HashMap::new();
    for instruction in body.instructions() {
        let Some(result) = instruction.virtual_defs().next() else { continue };
        let offset = |operand: &Operand| offsets.get(&operand.as_virtual()?).copied();
        let found = match (instruction.opcode.as_str(), &instruction.operands[..]) {
            ("G_CONSTANT", &[Operand::Constant { bits, .. }]) => {
                constants.extend(u32::try_from(bits).map(|bytes| (result, bytes)));
                None
            }
            ("COPY", [from]) => offset(from),
            ("G_PTR_ADD", [base, step]) => {
                step.as_virtual().and_then(|step| offset(base)?.checked_add(*constants.get(&step)?))
            }
            _ => None,
        };
        offsets.extend(found.map(|offset| (result, offset)));
    }
    offsets
}

struct Copies<'a> {
    body: &'a mut Body,
    /// The number of the first preloaded SGPR.
    first: u32,
    /// The register for each dword that is read.
    words: HashMap<u32, VReg>,
}

impl Copies<'_> {
    /// What takes the place of a load at `offset`, if all that it reads is in the `count` preloaded dwords.
    fn replace(&mut self, load: &Instruction, offset: u32, count: u32) -> Option<Vec<Instruction>> {
        let ("G_LOAD" | "G_ZEXTLOAD" | "G_SEXTLOAD", [access]) = (load.opcode.as_str(), &load.memory[..])
        else {
            return None;
        };
        let (bits, result) = (access.bits.filter(|_| !access.volatile)?, load.virtual_defs().next()?);
        let result_bits = self.body.registers.get(&result)?.bits()?;
        let (word, shift) = (offset / 4, offset % 4 * 8);
        let is_whole = shift == 0 && bits % 32 == 0 && bits == result_bits;
        if word + bits.div_ceil(32) > count || !is_whole && (shift + bits > 32 || result_bits != 32) {
            return None;
        }
        let instruction = |opcode: &str, def: VReg, operands: Vec<Operand>| Instruction {
            defs: vec![Register::virt(def)],
            opcode: opcode.into(),
            operands,
            ..Instruction::default()
        };
        let mut operands: Vec<_> =
            (word..word + bits.div_ceil(32)).map(|word| self.word(word).into()).collect();
        if bits == 32 {
            return Some(vec![instruction("G_BITCAST", result, operands)]);
        } else if is_whole {
            return Some(vec![instruction("G_MERGE_VALUES", result, operands)]);
        }
        let mut code = Vec::new();
        for value in [shift, bits] {
            let (constant, text) = (self.fresh(), format!("i32 {value}"));
            code.push(instruction(
                "G_CONSTANT",
                constant,
                vec![Operand::Constant { bits: value.into(), text }],
            ));
            operands.push(constant.into());
        }
        code.push(instruction(
            if load.opcode == "G_SEXTLOAD" { "G_SBFX" } else { "G_UBFX" },
            result,
            operands,
        ));
        Some(code)
    }

    fn fresh(&mut self) -> VReg {
        self.body.declare(VRegInfo { class: None, ty: Some(Type::scalar(32)) })
    }

    fn word(&mut self, word: u32) -> VReg {
        let register = self.words.get(&word).copied().unwrap_or_else(|| self.fresh());
        self.words.insert(word, register);
        register
    }

    /// Copies the dwords that are read from their SGPRs.
    fn define(self) {
        let mut words: Vec<_> = self.words.into_iter().collect();
        words.sort_unstable();
        for (word, register) in words.into_iter().rev() {
            let (name, entry) = (format!("sgpr{}", self.first + word), &mut self.body.blocks[0]);
            entry.instructions.insert(0, copy_of(Register::virt(register), Register::physical(&name)));
            entry.live_ins.push(format!("${name}"));
            self.body.live_ins.push((name, None));
        }
    }
}
