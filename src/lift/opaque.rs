//! Instructions that are kept as they are: copies to and from physical registers, target
//! instructions, and the generic ones that LLVM's selector gets.

use hashbrown::HashMap;

use super::{Lifted, Lifter, form};
use crate::emit::Writer;
use crate::flow::is_always_scalar;
use crate::mir::{BUNDLE, Instruction, Operand, RegName, Register, Type, VReg, VRegInfo};
use crate::mode::is_unsupported_write;
use crate::rules::Width;
use crate::skeleton::{Bank, Output, Want};
use crate::target::Place;

/// How a register of the kept instruction is joined to selected code.
#[derive(Clone)]
enum Border {
    /// The instruction uses the selected register itself.
    Direct,
    /// Through a copy to a register that is declared like this.
    Copy(VRegInfo),
    /// Through a copy of a lane mask to a generic boolean, with zeros for the inactive lanes. An intrinsic such
    /// as `llvm.amdgcn.wqm.vote` reads their bits.
    ActiveLanes,
    /// The instruction has half a VGPR, which is the low half of the selected one.
    Half,
    /// A generic constant, which LLVM's patterns can see.
    Constant(Type, u64),
    /// The result of an atomic operation that nothing uses. Without a copy, LLVM selects the non-returning form.
    Unused(Type),
}

fn is_scalar_name(name: &str) -> bool {
    !["vgpr", "vreg", "agpr", "areg", "av_"].iter().any(|prefix| name.starts_with(prefix))
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn opaque(&mut self, source: &'a Instruction) -> Lifted {
        if source.opcode == BUNDLE {
            return Err("selection would put copies between the instructions of the bundle".into());
        }
        if is_unsupported_write(source) {
            return Err("it writes MODE other than to set a field".into());
        }
        if (source.writes("exec") || source.writes("exec_lo")) && !source.opcode.starts_with("SI_CS_CHAIN") {
            return Err("it changes the active lanes".into());
        }
        if source.read().any(|register| register.name == RegName::Physical("scc".into())) {
            return Err("it reads a condition code that selection would overwrite".into());
        }
        let generic = source.opcode.starts_with("G_");
        let (mut inputs, mut outputs, mut borders) = (Vec::new(), Vec::new(), Vec::new());
        for register in source.read().filter(|register| register.as_virtual().is_some()) {
            let (want, border) = self.opaque_input(source, register, generic)?;
            inputs.push(want);
            borders.push(border);
        }
        for register in source.virtual_defs() {
            let (output, border) = self.opaque_output(source, register, generic)?;
            outputs.push(output);
            borders.push(border);
        }
        self.skeleton.passed_through += usize::from(generic);
        let reads_register = source.opcode == "COPY" && !outputs.is_empty();
        let cost = if generic { self.target.costs.vector_move } else { 0 };
        let kept = form(cost, inputs, move |out, ins, outs| write(out, source, &borders, ins, outs));
        self.step(!reads_register, outputs, vec![kept]).map(drop)
    }

    /// The class of a register, if it is one that a target instruction can have.
    fn register_class(&self, register: VReg) -> Option<&'a str> {
        let class = self.body.registers.get(&register)?.class.as_deref()?;
        (!matches!(class, "sgpr" | "vgpr" | "agpr" | "vcc")).then_some(class)
    }

    /// Whether a target instruction needs `register` in scalar registers, if that can be told.
    fn needs_scalar(&self, source: &Instruction, register: VReg) -> Option<bool> {
        let mut physical =
            source.written().chain(source.read()).filter_map(|register| match &register.name {
                RegName::Physical(name) if source.opcode == "COPY" => Some(name.as_str()),
                _ => None,
            });
        physical.next().or(self.register_class(register)).map(is_scalar_name)
    }

    fn target_border(&self, source: &Instruction, register: VReg) -> Border {
        match self.register_class(register) {
            Some("vgpr_16") => Border::Half,
            Some(class) if source.opcode != "COPY" => {
                Border::Copy(VRegInfo { class: Some(class.into()), ty: None })
            }
            _ => Border::Direct,
        }
    }

    fn generic_border(&self, register: VReg) -> Lifted<Border> {
        match self.type_of(register)? {
            ty if ty.bits() % 32 == 0 || ty.lanes == 1 && ty.bits() < 32 => {
                Ok(Border::Copy(VRegInfo { class: None, ty: Some(ty) }))
            }
            ty => Err(format!("no register class holds the type {ty}")),
        }
    }

    fn opaque_input(
        &mut self,
        source: &Instruction,
        operand: &Register,
        generic: bool,
    ) -> Lifted<(Want, Border)> {
        let register = operand.as_virtual().ok_or("a virtual register is missing")?;
        if !generic {
            let bank = match self.needs_scalar(source, register) {
                Some(true) => Bank::FirstLane,
                Some(false) => Bank::In(Place::Vgpr),
                None => Bank::Natural,
            };
            let value = self.wave_value_at(register, self.point)?;
            return Ok((Want::Register(value.tuple(self.graph), bank), self.target_border(source, register)));
        }
        let (value, ty) = (self.value(register)?, self.type_of(register)?);
        if let [Some(part)] = value.parts[..]
            && let Some(bits) = self.graph[part].constant.filter(|_| ty.lanes == 1)
        {
            return Ok((Want::Fixed(0.into()), Border::Constant(ty, bits)));
        }
        let bank = if ty.bits() == 1 { Bank::In(Place::Mask) } else { Bank::Natural };
        let is_intrinsic_mask = ty.bits() == 1 && source.intrinsic().is_some();
        let border = if is_intrinsic_mask { Border::ActiveLanes } else { self.generic_border(register)? };
        Ok((Want::Register(value.tuple(self.graph), bank), border))
    }

    fn opaque_output(
        &mut self,
        source: &Instruction,
        register: VReg,
        generic: bool,
    ) -> Lifted<(Output, Border)> {
        if generic {
            // LLVM may give a uniform result either bank, and only a copy to a VGPR is legal from both.
            let place = match self.type_of(register)?.bits() {
                1 => Place::Mask,
                _ if is_always_scalar(source) => Place::Sgpr,
                _ => Place::Vgpr,
            };
            let is_unused = self.reads_of(register) == 0 && source.memory.iter().any(|access| access.store);
            let border = if is_unused {
                Border::Unused(self.type_of(register)?)
            } else {
                self.generic_border(register)?
            };
            return Ok((self.output(register, place)?, border));
        }
        let scalar =
            self.needs_scalar(source, register).ok_or(format!("%{} has no register class", register.0))?;
        let output = if scalar && self.type_of(register)?.bits() == 1 {
            let mask = self.leaves(1, self.target.wave_size() as Width, true);
            self.define(register, mask.clone());
            Output { place: Place::Sgpr, holds: mask.tuple(self.graph) }
        } else if scalar {
            // The instruction may have a divergent result besides.
            Output { place: Place::Sgpr, holds: self.define_leaves_as(register, true)?.tuple(self.graph) }
        } else {
            self.output(register, Place::Vgpr)?
        };
        Ok((output, self.target_border(source, register)))
    }
}

/// A generic type that is too short to be copied to or from a register class. An `s1` is a lane mask.
fn is_short(info: &VRegInfo) -> bool {
    info.ty.is_some_and(|ty| (2..32).contains(&ty.bits()))
}

fn enter(out: &mut Writer, border: &Border, input: &Operand) -> Option<VReg> {
    let mut unary = |opcode: &str, info: VRegInfo, operand: Operand| {
        let register = out.declare(info.class, info.ty);
        out.op(opcode).def(register).arg(operand);
        register
    };
    let typed = |ty| VRegInfo { class: None, ty: Some(ty) };
    Some(match border {
        Border::Direct | Border::Unused(_) => input.as_virtual()?,
        Border::ActiveLanes => {
            let mask = out.clear_inactive_lanes(input);
            let boolean = out.declare(None, Some(Type::scalar(1)));
            out.copy(boolean, mask);
            boolean
        }
        Border::Half => out.half(input.as_virtual()?, false),
        &Border::Constant(ty, bits) => {
            let text = format!("i{} {}", ty.bits(), (bits << (64 - ty.bits())) as i64 >> (64 - ty.bits()));
            unary("G_CONSTANT", typed(ty), Operand::Constant { bits: bits.into(), text })
        }
        Border::Copy(info) if is_short(info) => {
            let wide = unary("COPY", typed(Type::scalar(32)), input.clone());
            unary("G_TRUNC", info.clone(), wide.into())
        }
        Border::Copy(info) => unary("COPY", info.clone(), input.clone()),
    })
}

fn write(out: &mut Writer, source: &Instruction, borders: &[Border], inputs: &[Operand], outputs: &[VReg]) {
    let (entering, leaving) = borders.split_at(inputs.len());
    // Some instructions must name one register twice, such as a tuple and its first dword.
    let mut copies = HashMap::new();
    let entered =
        source.virtual_uses().zip(entering).zip(inputs).filter_map(|((register, border), input)| {
            *copies.entry(register).or_insert_with(|| enter(out, border, input))
        });
    let entered: Vec<_> = entered.collect();
    let results = leaving.iter().zip(outputs).map(|(border, &output)| match border {
        Border::Copy(info) => out.declare(info.class.clone(), info.ty),
        Border::Half => out.fresh_half(),
        &Border::Unused(ty) => out.declare(None, Some(ty)),
        _ => output,
    });
    let results: Vec<_> = results.collect();

    let mut kept = source.clone();
    let (mut uses, mut defs) = (entered.iter(), results.iter());
    let before = kept.defs.iter_mut().map(|def| (true, def));
    let after = kept.operands.iter_mut().filter_map(|operand| match operand {
        Operand::Register(register) => Some((register.is_marked_def(), register)),
        _ => None,
    });
    for (is_def, register) in before.chain(after).filter(|(_, register)| register.as_virtual().is_some()) {
        if let Some(&renamed) = if is_def { defs.next() } else { uses.next() } {
            register.name = RegName::Virtual(renamed);
            register.flags.retain(|flag| flag != "killed" && flag != "dead");
        }
    }
    out.push(kept);

    for ((border, &output), mut result) in leaving.iter().zip(outputs).zip(results) {
        match border {
            Border::Half => out.widen_half(output, result),
            Border::Unused(_) => _ = out.op("IMPLICIT_DEF").def(output),
            _ => {}
        }
        let Border::Copy(info) = border else { continue };
        if is_short(info) {
            let wide = out.declare(None, Some(Type::scalar(32)));
            out.op("G_ANYEXT").def(wide).arg(result);
            result = wide;
        }
        out.copy(output, result);
    }
}
