//! Expands, in the translator's output, the operations that LLVM's legalizer rejects or would expand badly.
//!
//! The result is generic MIR again. These expansions are part of lifting: they are tested against
//! exact arithmetic, and are not rules.

mod accesses;
mod copies;
mod division;
mod environment;
mod extremes;
mod integer;
mod reciprocal;
mod saturate;
#[cfg(test)]
mod tests;
mod vectors;
mod wide;

use std::cmp::Ordering;

use hashbrown::HashMap;

use crate::mir::{Body, Instruction, Operand, Register, Type, VReg, VRegInfo};

/// Whether IR may have an operation that must be expanded although the legalizer does not reject it.
/// Stopping before the legalizer costs one more run of llc.
pub fn has_work(ir: &str) -> bool {
    ir.lines().any(|line| {
        wide::mentions_wide_integer(line)
            || division::divides_by_constant(line)
            || extremes::mentions_one(line)
            || saturate::mentions_one(line)
            || reciprocal::mentions_one(line)
            || copies::mentions_one(line)
            || accesses::mentions_odd_vector(line)
            || line.contains("@llvm.ptrmask.v")
    })
}

pub fn expand(body: &mut Body) {
    let constants = constants(body);
    for index in 0..body.blocks.len() {
        let mut code = Vec::new();
        for source in std::mem::take(&mut body.blocks[index].instructions) {
            let (length, last_register) =
                (code.len(), body.registers.last_key_value().map(|(&last, _)| last));
            let mut out = Expander { body, code: &mut code, source: &source };
            if out.replace(&constants).is_none() {
                code.truncate(length);
                body.registers.split_off(&VReg(last_register.map_or(0, |last| last.0 + 1)));
                code.push(source);
            }
        }
        body.blocks[index].instructions = code;
    }
}

/// The lanes of each register that is a constant.
fn constants(body: &Body) -> HashMap<VReg, Vec<u128>> {
    let defined = |opcode| {
        let matching = body.instructions().filter(move |source| source.opcode == opcode);
        matching.filter_map(|source| Some((source.virtual_defs().next()?, source)))
    };
    let mut known = HashMap::new();
    for (register, source) in defined("G_CONSTANT").chain(defined("G_FCONSTANT")) {
        if let [Operand::Constant { bits, .. }] = source.operands[..] {
            known.insert(register, vec![bits]);
        }
    }
    for (register, source) in defined("G_TRUNC") {
        let bits = body.registers.get(&register).and_then(VRegInfo::bits).filter(|&bits| bits < u128::BITS);
        let whole = source.virtual_uses().next().and_then(|whole| known.get(&whole)?.first().copied());
        known.extend(whole.zip(bits).map(|(whole, bits)| (register, vec![whole & ((1 << bits) - 1)])));
    }
    for (register, source) in defined("G_BUILD_VECTOR") {
        let lanes: Option<_> = source.virtual_uses().map(|lane| known.get(&lane)?.first().copied()).collect();
        known.extend(lanes.map(|lanes| (register, lanes)));
    }
    known
}

/// Writes the replacement of one instruction.
struct Expander<'a> {
    body: &'a mut Body,
    code: &'a mut Vec<Instruction>,
    source: &'a Instruction,
}

impl Expander<'_> {
    /// If this returns `None`, the instructions that it has written are discarded.
    fn replace(&mut self, constants: &HashMap<VReg, Vec<u128>>) -> Option<()> {
        let values = match self.source.opcode.as_str() {
            "G_MEMCPY" => return self.copy_memory(constants),
            "G_STORE" => return self.expand_store(),
            "G_SET_ROUNDING" => {
                let mode = self.source.virtual_uses().next()?;
                self.expand_set_rounding(mode, constants.get(&mode).map(|elements| elements[0]));
                return Some(());
            }
            "G_GET_ROUNDING" => vec![self.expand_get_rounding()],
            "G_GET_FPMODE" => vec![self.expand_get_float_mode()],
            "G_ATOMICRMW_XCHG" => vec![self.expand_pointer_exchange()?],
            "G_LOAD" => vec![self.expand_load()?],
            "G_STEP_VECTOR" | "G_INSERT_VECTOR_ELT" | "G_VECREDUCE_FADD" | "G_VECREDUCE_FMUL" => {
                vec![self.expand_vector()?]
            }
            // The two differ only in the exceptions that they raise.
            "G_FNEARBYINT" => vec![self.build_same_operands("G_FRINT")?],
            "G_FSINCOS" => vec![self.build_same_operands("G_FSIN")?, self.build_same_operands("G_FCOS")?],
            opcode @ ("G_FPOWI" | "G_PTRMASK") => {
                let ty = self.get_type(self.source.virtual_defs().next()?).filter(|ty| ty.lanes > 1)?;
                self.scalarize(|out, operands, _| {
                    Some(vec![out.build_with_flags(opcode, ty.to_element(), operands)])
                })?
            }
            "G_FPTOSI_SAT" | "G_FPTOUI_SAT" => self.scalarize(|out, operands, bits| {
                Some(vec![out.expand_saturating_conversion(*operands.first()?, bits)?])
            })?,
            opcode if integer::is_candidate(opcode) => self.scalarize(Self::expand_integer)?,
            _ => vec![self.expand_binary(constants)?],
        };
        for (result, value) in self.source.virtual_defs().zip(values) {
            self.write("COPY", &[result], [value.into()]);
        }
        Some(())
    }

    fn expand_binary(&mut self, constants: &HashMap<VReg, Vec<u128>>) -> Option<VReg> {
        let ([result], [a, b]) = (&self.source.defs[..], self.source.arguments()) else { return None };
        let (a, b) = (result.as_virtual().and(a.as_virtual())?, b.as_virtual()?);
        let ty = self.get_type(a).filter(|ty| ty.address_space.is_none())?;
        match self.source.opcode.as_str() {
            "G_UDIV" | "G_SDIV" | "G_UREM" | "G_SREM" if ty.lanes == 1 && ty.bits() > 64 => {
                self.expand_wide_division(a, *constants.get(&b)?.first()?)
            }
            "G_UDIV" | "G_SDIV" | "G_UREM" | "G_SREM" => self.divide(a, ty, constants.get(&b)?),
            "G_FDIV" => self.reciprocal(constants.get(&a)?, b, ty),
            "G_FMINIMUM" => self.float_extreme("G_FMINNUM_IEEE", a, b, ty),
            "G_FMAXIMUM" => self.float_extreme("G_FMAXNUM_IEEE", a, b, ty),
            _ => self.wide(a, b, ty),
        }
    }

    fn get_type(&self, register: VReg) -> Option<Type> {
        self.body.registers.get(&register)?.ty
    }

    fn get_width(&self, register: VReg) -> u32 {
        self.get_type(register).map_or(0, Type::bits)
    }

    fn declare(&mut self, ty: Type) -> VReg {
        self.body.declare(VRegInfo { class: None, ty: Some(ty) })
    }

    fn fresh(&mut self, bits: u32) -> VReg {
        self.declare(Type::scalar(bits))
    }

    fn write(&mut self, opcode: &str, defs: &[VReg], operands: impl IntoIterator<Item = Operand>) {
        self.code.push(Instruction {
            defs: defs.iter().copied().map(Register::virt).collect(),
            opcode: opcode.into(),
            operands: operands.into_iter().collect(),
            attachments: self.source.attachments.clone(),
            ..Instruction::default()
        });
    }

    fn last(&mut self) -> &mut Instruction {
        self.code.last_mut().expect("an instruction was just written")
    }

    fn op(&mut self, opcode: &str, bits: u32, operands: &[VReg]) -> VReg {
        self.build_typed(opcode, Type::scalar(bits), operands)
    }

    fn build_typed(&mut self, opcode: &str, ty: Type, operands: &[VReg]) -> VReg {
        let result = self.declare(ty);
        self.write(opcode, &[result], operands.iter().map(|&operand| operand.into()));
        result
    }

    /// Builds an instruction with the flags of the source instruction.
    fn build_with_flags(&mut self, opcode: &str, ty: Type, operands: &[VReg]) -> VReg {
        let result = self.build_typed(opcode, ty, operands);
        self.last().flags = self.source.flags.clone();
        result
    }

    /// Builds an instruction with the flags, the operands and the first result type of the source instruction.
    fn build_same_operands(&mut self, opcode: &str) -> Option<VReg> {
        let ty = self.get_type(self.source.virtual_defs().next()?)?;
        Some(self.build_with_flags(opcode, ty, &self.source.virtual_uses().collect::<Vec<_>>()))
    }

    /// `opcode` is `G_ICMP` or `G_FCMP`.
    fn build_compare(&mut self, opcode: &str, predicate: &str, left: VReg, right: VReg) -> VReg {
        let (result, predicate) =
            (self.fresh(1), Operand::Predicate { float: opcode == "G_FCMP", name: predicate.into() });
        self.write(opcode, &[result], [predicate, left.into(), right.into()]);
        result
    }

    fn build_shift(&mut self, opcode: &str, value: VReg, amount: u32) -> VReg {
        if amount == 0 {
            return value;
        }
        let amount = self.constant(32, amount.into());
        self.op(opcode, self.get_width(value), &[value, amount])
    }

    /// Truncates or extends the scalar `value` to `bits`.
    fn build_resize(&mut self, value: VReg, bits: u32, is_signed: bool) -> VReg {
        match bits.cmp(&self.get_width(value)) {
            Ordering::Less => self.op("G_TRUNC", bits, &[value]),
            Ordering::Equal => value,
            Ordering::Greater => self.op(if is_signed { "G_SEXT" } else { "G_ZEXT" }, bits, &[value]),
        }
    }

    /// A constant of at most 64 bits.
    fn constant(&mut self, bits: u32, value: i64) -> VReg {
        let (result, value) = (self.fresh(bits), value << (64 - bits) >> (64 - bits));
        let text = format!("i{bits} {value}");
        self.write(
            "G_CONSTANT",
            &[result],
            [Operand::Constant { bits: (value as u64 & u64::MAX >> (64 - bits)).into(), text }],
        );
        result
    }

    /// The value of type `ty` that has these lanes.
    fn gather(&mut self, lanes: Vec<VReg>, ty: Type) -> VReg {
        if let [scalar] = lanes[..] {
            return scalar;
        }
        let vector = self.declare(ty);
        self.write("G_BUILD_VECTOR", &[vector], lanes.into_iter().map(Operand::from));
        vector
    }

    /// `count` equal parts of a value, the lowest first.
    fn split(&mut self, value: VReg, count: u32, bits: u32) -> Vec<VReg> {
        if count == 1 {
            return vec![value];
        }
        let parts: Vec<_> = (0..count).map(|_| self.fresh(bits)).collect();
        self.write("G_UNMERGE_VALUES", &parts, [value.into()]);
        parts
    }
}
