//! Prints MIR that llc reads.
//!
//! A register's class and type belong to the function, so an instruction shown alone has none.

use std::fmt::{self, Display, Formatter};

use hashbrown::HashSet;
use yaml_rust2::Yaml;

use super::body::implied_successors;
use super::header::write_yaml;
use super::{Block, Body, Function, Instruction, Module, Operand, RegName, Register, Type, VReg, VRegInfo};

impl Display for VReg {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match (self.lanes, self.address_space) {
            (1, Some(address_space)) => write!(f, "p{address_space}"),
            (1, None) => write!(f, "s{}", self.lane_bits),
            (lanes, _) => write!(f, "<{lanes} x {}>", Self { lanes: 1, ..*self }),
        }
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_register(f, self, None)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Register(register) => register.fmt(f),
            Self::Immediate(value) => write!(f, "{value}"),
            Self::Constant { text, .. } | Self::Other(text) => f.write_str(text),
            Self::Block(number) => write!(f, "%bb.{number}"),
            Self::Intrinsic(name) => write!(f, "intrinsic(@llvm.{name})"),
            Self::Predicate { float: true, name } => write!(f, "floatpred({name})"),
            Self::Predicate { float: false, name } => write!(f, "intpred({name})"),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_instruction(f, self, &|_, _| None)
    }
}

/// The blocks, as they stand under `body: |`.
impl Display for Body {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let defined = defined_registers(self);
        let declaration = |register, is_def| {
            self.registers.get(&register).filter(|_| is_def || !defined.contains(&register))
        };
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            write_block_head(f, block, self.blocks.get(index + 1))?;
            for instruction in &block.instructions {
                f.write_str("    ")?;
                write_instruction(f, instruction, &declaration)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("---\nname: ")?;
        write_yaml(f, &Yaml::String(self.name.clone()))?;
        self.header.fmt(f)?;
        write_live_ins(f, &self.body)?;
        if !self.body.blocks.is_empty() {
            write!(f, "body: |\n{}", self.body)?;
        }
        f.write_str("...\n")
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(ir) = &self.ir {
            f.write_str("--- |\n")?;
            ir.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            f.write_str("...\n")?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

fn defined_registers(body: &Body) -> HashSet<VReg> {
    body.instructions().flat_map(Instruction::written).filter_map(Register::as_virtual).collect()
}

fn write_live_ins(f: &mut Formatter, body: &Body) -> fmt::Result {
    if body.live_ins.is_empty() {
        return Ok(());
    }
    // llc wants a class for every register that is named, and the body may not mention these.
    let defined = defined_registers(body);
    let copies = body.live_ins.iter().filter_map(|(_, copy)| *copy);
    for (index, copy) in copies.filter(|copy| !defined.contains(copy)).enumerate() {
        let class = body.registers.get(&copy).and_then(|info| info.class.as_deref()).unwrap_or("_");
        let key = if index == 0 { "registers:\n" } else { "" };
        writeln!(f, "{key}  - {{ id: {}, class: {class} }}", copy.0)?;
    }
    f.write_str("liveins:\n")?;
    body.live_ins.iter().try_for_each(|(physical, copy)| match copy {
        Some(copy) => writeln!(f, "  - {{ reg: '${physical}', virtual-reg: '{copy}' }}"),
        None => writeln!(f, "  - {{ reg: '${physical}' }}"),
    })
}

fn write_block_head(f: &mut Formatter, block: &Block, next: Option<&Block>) -> fmt::Result {
    writeln!(f, "  bb.{}{}:", block.number, block.label)?;
    if !block.successors.is_empty() || !implied_successors(block, next).is_empty() {
        f.write_str("    successors:")?;
        for (index, (number, probability)) in block.successors.iter().enumerate() {
            write!(f, "{}%bb.{number}", separator(index))?;
            probability.iter().try_for_each(|probability| write!(f, "({probability})"))?;
        }
        writeln!(f)?;
    }
    if !block.live_ins.is_empty() {
        writeln!(f, "    liveins: {}", block.live_ins.join(", "))?;
    }
    Ok(())
}

fn separator(index: usize) -> &'static str {
    if index == 0 { " " } else { ", " }
}

/// `declaration` gives the class and type to write at a register, told whether it is being defined.
fn write_instruction<'a>(
    f: &mut Formatter,
    instruction: &Instruction,
    declaration: &dyn Fn(VReg, bool) -> Option<&'a VRegInfo>,
) -> fmt::Result {
    if instruction.opcode == super::BUNDLE_END {
        return f.write_str("}");
    }
    let info = |register: &Register, is_def| declaration(register.as_virtual()?, is_def);
    for (index, def) in instruction.defs.iter().enumerate() {
        write_register(f, def, info(def, true))?;
        f.write_str(if index + 1 == instruction.defs.len() { " = " } else { ", " })?;
    }
    instruction.flags.iter().try_for_each(|flag| write!(f, "{flag} "))?;
    f.write_str(&instruction.opcode)?;
    for (index, operand) in instruction.operands.iter().enumerate() {
        f.write_str(separator(index))?;
        match operand {
            Operand::Register(register) => {
                write_register(f, register, info(register, register.is_marked_def()))?
            }
            _ => operand.fmt(f)?,
        }
    }
    for (index, attachment) in instruction.attachments.iter().enumerate() {
        write!(f, "{}{attachment}", separator(instruction.operands.len() + index))?;
    }
    for (index, memory) in instruction.memory.iter().enumerate() {
        write!(f, "{}{}", if index == 0 { " :: " } else { ", " }, memory.text)?;
    }
    if instruction.opcode == super::BUNDLE { f.write_str(" {") } else { Ok(()) }
}

fn write_register(f: &mut Formatter, register: &Register, info: Option<&VRegInfo>) -> fmt::Result {
    register.flags.iter().try_for_each(|flag| write!(f, "{flag} "))?;
    match &register.name {
        RegName::Virtual(register) => register.fmt(f)?,
        RegName::Physical(name) => write!(f, "${name}")?,
    }
    register.subreg.iter().try_for_each(|subreg| write!(f, ".{subreg}"))?;
    if let Some(info) = info.filter(|info| info.class.is_some() || info.ty.is_some()) {
        write!(f, ":{}", info.class.as_deref().unwrap_or("_"))?;
    }
    // llc reads only one pair of parentheses after a register.
    match (register.tied_def, info.and_then(|info| info.ty)) {
        (Some(index), _) => write!(f, "(tied-def {index})"),
        (None, Some(ty)) => write!(f, "({ty})"),
        (None, None) => Ok(()),
    }
}

/// An instruction with the classes and types of the registers that it defines.
struct InBody<'a>(&'a Body, &'a Instruction);

impl Display for InBody<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_instruction(f, self.1, &|register, is_def| self.0.registers.get(&register).filter(|_| is_def))
    }
}

impl Body {
    /// Shows an instruction as it stands in this body.
    pub fn show<'a>(&'a self, instruction: &'a Instruction) -> impl Display {
        InBody(self, instruction)
    }
}
