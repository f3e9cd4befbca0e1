//! Turns selected MIR back into what the lifter reads, so that it can be selected again.
//!
//! An instruction that has an encoding becomes calls of its semantics, and copies, tuples and branches
//! become generic. All else, memory accesses included, stays as it is and joins the skeleton.
//!
//! A scalar register of the wave's size has two *views*: a number, and a boolean for each lane. Its readers
//! say which they need, and only those are written. In the second view EXEC is simply true, which undoes
//! the merges that LLVM puts in front of a phi of lane masks.

mod conditions;
mod decode;
mod masks;
mod tuples;

use hashbrown::{HashMap, HashSet};

pub use decode::Decoder;
use decode::{Argument, Decoded};

use crate::flow::Flow;
use crate::function::Failure;
use crate::lift::{ANY_LANE, APPLY};
use crate::mir::{Body, Instruction, Operand, RegName, Register, Type, VReg, VRegInfo};
use crate::rules::FunctionId;
use crate::target::{Access, Place, Source, Unit};

/// The error is the reason why the current instruction cannot be raised.
type Raised<T = ()> = Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Number,
    Lanes,
}

/// A block and an instruction, by their places in the layout.
type Site = (usize, usize);

struct Raiser<'a> {
    decoder: &'a Decoder<'a>,
    source: &'a Body,
    flow: &'a Flow<'a>,
    definitions: HashMap<VReg, Site>,
    /// The registers that stand for SCC and VCC.
    conditions: HashSet<VReg>,
    out: Body,
    views: HashMap<(VReg, View), VReg>,
    unwritten: Vec<(VReg, View)>,
    /// For each instruction, the code for its results, and then the code for views that come from that.
    code: Vec<Vec<[Vec<Instruction>; 2]>>,
    site: Site,
    converting: bool,
}

/// Takes MIR in SSA form, as it is after `finalize-isel`.
pub fn raise(body: &Body, decoder: &Decoder) -> Result<Body, Failure> {
    let mut source = body.clone();
    let conditions = conditions::name(&mut source, decoder.target.wave_size())?;
    define_the_undefined(&mut source);
    let flow = Flow::new(&source, &decoder.target.costs)?;
    let sites = || {
        let blocks = source.blocks.iter().enumerate();
        blocks.flat_map(|(block, code)| {
            code.instructions.iter().enumerate().map(move |(at, it)| ((block, at), it))
        })
    };
    let untyped = |(&register, info): (_, &VRegInfo)| {
        (register, VRegInfo { ty: info.ty.filter(|_| info.class.is_none()), ..info.clone() })
    };
    let mut raiser = Raiser {
        decoder,
        source: &source,
        flow: &flow,
        definitions: sites().flat_map(|(site, it)| it.virtual_defs().map(move |def| (def, site))).collect(),
        conditions,
        out: Body { registers: source.registers.iter().map(untyped).collect(), ..Body::default() },
        views: HashMap::new(),
        unwritten: Vec::new(),
        code: source.blocks.iter().map(|block| vec![<_>::default(); block.instructions.len()]).collect(),
        site: (0, 0),
        converting: false,
    };
    let fail = |raiser: &Raiser, reason| Failure::new("raise", Some(raiser.current()), reason);
    for (site, _) in sites() {
        raiser.site = site;
        raiser.effect().map_err(|reason| fail(&raiser, reason))?;
    }
    while let Some((register, view)) = raiser.unwritten.pop() {
        (raiser.site, raiser.converting) = (raiser.definitions[&register], false);
        match view {
            View::Number => raiser.write_number(register),
            View::Lanes => raiser.write_lanes(register),
        }
        .map_err(|reason| fail(&raiser, reason))?;
    }
    let Raiser { out, code, .. } = raiser;
    let mut body = Body { registers: out.registers, ..source };
    for (block, code) in body.blocks.iter_mut().zip(code) {
        block.instructions = code.into_iter().flatten().flatten().collect();
    }
    Ok(body)
}

/// An `undef` operand needs no definition in MIR.
fn define_the_undefined(body: &mut Body) {
    let mut defined: HashSet<_> = body.instructions().flat_map(Instruction::virtual_defs).collect();
    let missing =
        body.instructions().flat_map(Instruction::virtual_uses).filter(|&read| defined.insert(read));
    let definitions = missing.map(|register| Instruction {
        defs: vec![Register::virt(register)],
        opcode: "IMPLICIT_DEF".into(),
        ..Instruction::default()
    });
    let definitions: Vec<_> = definitions.collect();
    if let Some(entry) = body.blocks.first_mut() {
        entry.instructions.splice(..0, definitions);
    }
}

fn is_exec(operand: &Operand) -> bool {
    let Operand::Register(register @ Register { name: RegName::Physical(name), .. }) = operand else {
        return false;
    };
    !register.is_implicit() && (name == "exec" || name == "exec_lo")
}

impl<'a> Raiser<'a> {
    fn current(&self) -> &'a Instruction {
        self.at(self.site)
    }

    fn at(&self, (block, index): Site) -> &'a Instruction {
        &self.source.blocks[block].instructions[index]
    }

    fn definition(&self, register: VReg) -> &'a Instruction {
        self.at(self.definitions[&register])
    }

    fn bits(&self, register: VReg) -> Raised<u32> {
        let bits = self.out.registers.get(&register).and_then(VRegInfo::bits);
        bits.ok_or_else(|| format!("{register} has no size"))
    }

    fn fresh(&mut self, bits: u32) -> VReg {
        self.out.declare(VRegInfo { class: None, ty: Some(Type::scalar(bits)) })
    }

    fn push(&mut self, instruction: Instruction) {
        self.code[self.site.0][self.site.1][usize::from(self.converting)].push(instruction);
    }

    fn write(&mut self, opcode: &str, def: Option<VReg>, operands: Vec<Operand>) {
        let Instruction { attachments, line, .. } = self.current();
        self.push(Instruction {
            defs: def.into_iter().map(Register::virt).collect(),
            opcode: opcode.into(),
            operands,
            attachments: attachments.clone(),
            line: *line,
            ..Instruction::default()
        });
    }

    fn compute(&mut self, opcode: &str, bits: u32, operands: Vec<Operand>) -> VReg {
        let result = self.fresh(bits);
        self.write(opcode, Some(result), operands);
        result
    }

    /// The register that `register` is a plain copy of.
    fn origin(&self, mut register: VReg) -> VReg {
        while let (copy, Some(Operand::Register(from))) =
            (self.definition(register), self.definition(register).operands.first())
            && let Some(whole) = from.as_virtual().filter(|_| copy.opcode == "COPY" && from.subreg.is_none())
            && self.bits(whole) == self.bits(register)
            && self.flow_order(whole) < self.flow_order(register)
        {
            register = whole;
        }
        register
    }

    /// Grows from a definition to its readers, other than phis.
    fn flow_order(&self, register: VReg) -> impl Ord {
        let (block, index) = self.definitions[&register];
        (self.flow.numbered(self.source.blocks[block].number), index)
    }

    /// The register that will hold a view.
    fn view(&mut self, register: VReg, view: View) -> VReg {
        if let Some(&known) = self.views.get(&(register, view)) {
            return known;
        }
        let holder = if view == View::Number { register } else { self.fresh(1) };
        self.views.insert((register, view), holder);
        self.unwritten.push((register, view));
        holder
    }

    /// What the instruction means, if it is arithmetic with a known meaning.
    fn decode(&self, instruction: &'a Instruction) -> Option<Decoded<'a>> {
        let is_undefined = |register| self.definition(self.origin(register)).opcode == "IMPLICIT_DEF";
        let decoded = self.decoder.decode(instruction, is_undefined)?;
        // A result without a meaning, such as the overflow of s_add_i32, is there only if it is read.
        let is_known = |def| decoded.result(def).is_some() || !self.conditions.contains(&def);
        instruction.virtual_defs().all(is_known).then_some(decoded)
    }

    /// Whether the current instruction only makes values, and so is written only for those that are read.
    fn is_value(&self) -> bool {
        let instruction = self.current();
        let is_virtual = |register: &Register| register.as_virtual().is_some();
        match instruction.opcode.as_str() {
            "PHI" | "IMPLICIT_DEF" | "REG_SEQUENCE" | "INSERT_SUBREG" | "V_READFIRSTLANE_B32" | "COPY" => {
                let mut explicit = instruction.operands.iter().filter(|operand| !is_exec(operand));
                instruction.defs.iter().all(is_virtual)
                    && explicit.all(|operand| {
                        operand.as_register().is_none_or(|it| is_virtual(it) || it.is_implicit())
                    })
            }
            _ => self.decode(instruction).is_some(),
        }
    }

    /// Writes the current instruction, unless it only makes values.
    fn effect(&mut self) -> Raised {
        let instruction = self.current();
        match (instruction.opcode.as_str(), &instruction.operands[..]) {
            (opcode, _) if opcode.starts_with("DBG_") || opcode == "FAKE_USE" || self.is_value() => Ok(()),
            (
                opcode @ ("S_CBRANCH_SCC0" | "S_CBRANCH_SCC1" | "S_CBRANCH_VCCZ" | "S_CBRANCH_VCCNZ"),
                [target, Operand::Register(tested), ..],
            ) => {
                let tested = tested.as_virtual().ok_or("its condition is not set in its block")?;
                let mut taken =
                    if opcode.contains("SCC") { self.view(tested, View::Lanes) } else { self.any(tested)? };
                if opcode.ends_with("SCC0") || opcode.ends_with("VCCZ") {
                    taken = self.not(taken);
                }
                self.write("G_BRCOND", None, vec![taken.into(), target.clone()]);
                Ok(())
            }
            _ => self.keep(),
        }
    }

    /// Writes the current instruction as it is.
    fn keep(&mut self) -> Raised {
        let mut kept = self.current().clone();
        if kept.virtual_defs().chain(kept.virtual_uses()).any(|register| self.conditions.contains(&register))
        {
            return Err("it has no model, and uses SCC or VCC".into());
        }
        if kept.defs.iter().any(|def| is_exec(&Operand::Register(def.clone()))) {
            return Err("it changes the active lanes".into());
        }
        let is_copy = kept.opcode == "COPY";
        let takes_lanes = matches!(kept.opcode.as_str(), "SI_IF" | "SI_IF_BREAK");
        for (index, operand) in kept.operands.iter_mut().enumerate() {
            let Some(register) =
                operand.as_register().filter(|it| !it.is_marked_def()).and_then(Register::as_virtual)
            else {
                continue;
            };
            if takes_lanes && index == 0 {
                *operand = self.lanes(operand)?.into();
            } else if is_copy && self.find_narrowed_dword(operand).is_some() {
                *operand = self.number(operand)?.into();
            } else {
                self.view(register, View::Number);
            }
        }
        self.views.extend(kept.virtual_defs().map(|def| ((def, View::Number), def)));
        self.push(kept);
        Ok(())
    }

    fn write_number(&mut self, register: VReg) -> Raised {
        if !self.is_value() {
            return Ok(());
        }
        self.refuse_merges()?;
        let Some(decoded) = self.decode(self.current()) else { return self.write_shape(register) };
        let (place, function) = decoded.result(register).ok_or("one of its results has no model")?;
        if place == Place::Mask {
            let lanes = self.view(register, View::Lanes);
            self.converting = true;
            self.write(
                "G_INTRINSIC",
                Some(register),
                vec![Operand::Intrinsic("amdgcn.ballot".into()), lanes.into()],
            );
            return Ok(());
        }
        let value = self.call(function, &decoded)?;
        // SelectionDAG counts on zeros above a 16-bit result only where the hardware writes them.
        let is_zero_filled = decoded.encoding.unit == Unit::Scalar || !self.decoder.target.has("gfx10-alu");
        let is_narrow = self.bits(value)? < self.bits(register)?;
        let opcode =
            if is_narrow && is_zero_filled && !decoded.keeps_old_bits() { "G_ZEXT" } else { "G_ANYEXT" };
        let Some(made) = self.code[self.site.0][self.site.1][0].last_mut().filter(|_| !is_narrow) else {
            self.write(opcode, Some(register), vec![value.into()]);
            return Ok(());
        };
        made.defs = vec![Register::virt(register)];
        Ok(())
    }

    /// Applies one of an instruction's functions to its operands.
    fn call(&mut self, function: FunctionId, decoded: &Decoded) -> Raised<VReg> {
        let sources = decoded.encoding.sources.iter().zip(&decoded.arguments);
        let operands =
            sources.map(|(source, argument)| self.read(source, argument)).collect::<Raised<_>>()?;
        self.apply(function, operands)
    }

    fn apply(&mut self, function: FunctionId, operands: Vec<Operand>) -> Raised<VReg> {
        let rules = self.decoder.rules;
        let (_, width) = rules.signature(function).ok_or("its meaning has no fixed widths")?;
        let name = Operand::Other(rules.function_name(function).to_owned());
        Ok(self.compute(APPLY, width.into(), [name].into_iter().chain(operands).collect()))
    }

    fn read(&mut self, source: &Source, &Argument { operand, modifiers }: &Argument) -> Raised<Operand> {
        let value = match operand {
            _ if matches!(source.access, Access::Mask | Access::Vcc | Access::Scc) => {
                self.lanes(operand)?.into()
            }
            &Operand::Immediate(bits) => Operand::Immediate(decode::constant(source, bits)),
            _ => self.number(operand)?.into(),
        };
        match source.reader.filter(|_| modifiers != 0) {
            Some(reader) => Ok(self.apply(reader, vec![value, modifiers.into()])?.into()),
            None => Ok(value),
        }
    }

    /// Whether any bit of a scalar register is set.
    fn any(&mut self, register: VReg) -> Raised<VReg> {
        if self.is_clear_outside_exec(register) {
            let lanes = self.view(self.origin(register), View::Lanes);
            return Ok(self.compute(ANY_LANE, 1, vec![lanes.into()]));
        }
        let (number, zero) = (self.number(&register.into())?, self.constant(0, self.bits(register)?));
        let differs = Operand::Predicate { float: false, name: "ne".into() };
        Ok(self.compute("G_ICMP", 1, vec![differs, number.into(), zero.into()]))
    }

    fn constant(&mut self, value: u8, bits: u32) -> VReg {
        let text = format!("i{bits} {value}");
        self.compute("G_CONSTANT", bits, vec![Operand::Constant { bits: value.into(), text }])
    }

    fn not(&mut self, lanes: VReg) -> VReg {
        let one = self.constant(1, 1);
        self.compute("G_XOR", 1, vec![lanes.into(), one.into()])
    }
}
