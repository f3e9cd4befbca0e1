//! Generic instructions: those that regroup or choose bits, and arithmetic by the `lift` forms.

use eggsel_verify::{Format, Op, Primitive, TermId, Width, mask};
use smallvec::SmallVec;

use super::registers::Pieces;
use super::{Purpose, Read, Reader, immediate, register, result};
use crate::mir::{Instruction, Operand, Register, Type};
use crate::mode::{DENORMALS_32, DENORMALS_64};
use crate::rules::{Build, Input, Lift, Template};
use crate::validate::program::{Action, Bank, Cell, Leeway, Origin};
use crate::validate::semantics::FREEZE;

/// Masks of `fclass`.
const NANS: u128 = 0x003;
const ZEROS: u128 = 0x060;
const INFINITIES: u128 = 0x204;

impl<'a> Reader<'a> {
    pub(super) fn generic_type(&self, register: &Register) -> Read<Type> {
        self.bits(register)?;
        self.type_of(register).ok_or_else(|| "a register has no type".into())
    }

    pub(super) fn shape(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let (Some(to), Some(opcode)) = (instruction.defs.first(), instruction.opcode.strip_prefix("G_"))
        else {
            return Ok(false);
        };
        let (ty, operands) = (self.generic_type(to)?, instruction.arguments());
        let dwords = |reader: &mut Self, index| reader.dwords(register(operands, index)?);
        let mut pieces = Pieces::new();
        match opcode {
            "CONSTANT" | "FCONSTANT" | "FRAME_INDEX" if ty.bits() <= 128 => {
                pieces.push(self.value(operands.first(), ty.bits() as Width)?);
            }
            "BITCAST" | "INTTOPTR" | "PTRTOINT" | "CONSTANT_FOLD_BARRIER" | "ASSERT_ALIGN" => {
                pieces = dwords(self, 0)?;
            }
            "ASSERT_ZEXT" | "ASSERT_SEXT" => {
                pieces = dwords(self, 0)?;
                self.assume_narrow(&mut pieces, immediate(operands, 1)?, opcode == "ASSERT_SEXT");
            }
            "FREEZE" => {
                for dword in dwords(self, 0)? {
                    pieces.push(self.terms.make(Op::Opaque(FREEZE), self.terms[dword].width, &[dword]));
                }
            }
            "TRUNC" | "ANYEXT" => {
                let (from, all) = (self.generic_type(register(operands, 0)?)?, dwords(self, 0)?);
                for lane in 0..ty.lanes {
                    let own = self.cut(&all, lane * from.lane_bits, from.lane_bits);
                    pieces.extend(self.cut(&own, 0, ty.lane_bits));
                }
            }
            "MERGE_VALUES" | "BUILD_VECTOR" | "BUILD_VECTOR_TRUNC" | "CONCAT_VECTORS" => {
                for index in 0..operands.len() {
                    let part = dwords(self, index)?;
                    pieces.extend(self.cut(&part, 0, ty.bits() / operands.len() as u32));
                }
            }
            "UNMERGE_VALUES" => {
                let all = dwords(self, 0)?;
                for (def, index) in instruction.defs.iter().zip(0..) {
                    let part = self.cut(&all, index * ty.bits(), ty.bits());
                    self.define(def, &part)?;
                }
                return Ok(true);
            }
            "EXTRACT" => {
                let all = dwords(self, 0)?;
                pieces = self.cut(&all, (immediate(operands, 1)? as u16).into(), ty.bits());
            }
            "INSERT" => {
                let (all, part, start) =
                    (dwords(self, 0)?, dwords(self, 1)?, u32::from(immediate(operands, 2)? as u16));
                let end = start + self.bits(register(operands, 1)?)?;
                pieces = self.cut(&all, 0, start);
                pieces.extend(part);
                pieces.extend(self.cut(&all, end, ty.bits().saturating_sub(end)));
            }
            "SELECT" if self.generic_type(register(operands, 0)?)?.lanes == 1 => {
                let (condition, yes, no) =
                    (self.value(operands.first(), 1)?, dwords(self, 1)?, dwords(self, 2)?);
                let (yes, no) = (self.cut(&yes, 0, ty.bits()), self.cut(&no, 0, ty.bits()));
                pieces = self.choose(condition, &yes, &no);
                // LLVM may turn such a select into a minimum, which treats zeros and NaNs otherwise.
                if let [chosen] = pieces[..]
                    && !instruction.flags.is_empty()
                    && self.purpose == Purpose::Runs
                {
                    let arms = [yes[0], no[0]].map(|arm| self.is_of_class(arm, NANS | INFINITIES));
                    if let [Some(a), Some(b)] = arms {
                        let vague = self.op(Primitive::Or, &[a, b]);
                        pieces[0] = self.computed(chosen, Some(vague), Leeway::Zero, false);
                    }
                }
            }
            "EXTRACT_VECTOR_ELT" | "INSERT_VECTOR_ELT" => {
                pieces = self.generic_index(operands, opcode.starts_with("INSERT"))?
            }
            _ => return Ok(false),
        }
        self.define(to, &pieces)
    }

    /// Proofs use the promise only where it is about an argument's zeros, and holds on every path. One
    /// about the work-item's number comes from the size of the group, wherever it stands.
    fn assume_narrow(&mut self, pieces: &mut [TermId], bits: i64, signed: bool) {
        let [whole] = pieces else { return };
        let width = self.terms[*whole].width;
        let bits = bits.clamp(1, width.into()) as Width;
        if let Op::Variable(number) = self.terms[*whole].op
            && let Origin::Input(name) = self.program[Cell(number)].origin.clone()
            && (self.site.0 == 0 || self.program.is_item_number(&name))
            && !signed
        {
            return self.program.zeros.push((name, mask(32) & !mask(bits)));
        }
        let (short, extend) =
            (self.terms.resize(*whole, bits), if signed { Primitive::Sext } else { Primitive::Zext });
        let extended = self.terms.make(Op::Primitive(extend), width, &[short]);
        let kept = self.op(Primitive::Eq, &[extended, *whole]);
        let broken = self.op(Primitive::Not, &[kept]);
        *whole = self.computed(*whole, Some(broken), Leeway::None, false);
    }

    pub(super) fn choose(&mut self, condition: TermId, yes: &[TermId], no: &[TermId]) -> Pieces {
        yes.iter().zip(no).map(|(&yes, &no)| self.op(Primitive::Select, &[condition, yes, no])).collect()
    }

    pub(super) fn arithmetic(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let lifts = &self.semantics.lifts;
        let candidates = match instruction.operands.first() {
            Some(Operand::Predicate { name, .. }) => lifts.get(&*format!("{}.{name}", instruction.opcode)),
            _ => lifts.get(instruction.name()),
        };
        let Some(candidates) = candidates else { return Ok(false) };
        let ty = self.generic_type(result(instruction)?)?;
        let bitwise = matches!(&*instruction.opcode, "G_AND" | "G_OR" | "G_XOR") && ty.bits() % 32 == 0;
        let reads_vector =
            instruction.read().any(|operand| self.type_of(operand).is_some_and(|ty| ty.lanes > 1));
        let lanes = if bitwise {
            ty.bits() / 32
        } else if reads_vector {
            ty.lanes
        } else {
            1
        };
        let fits = |register: &Register, width: Width| {
            self.type_of(register)
                .is_some_and(|ty| ty.bits() == lanes * u32::from(width) || ty == Type::scalar(width.into()))
        };
        let operands = instruction.arguments();
        let suits = |lift: &&&Lift| {
            (lift.operands.len(), lift.results.len()) == (operands.len(), instruction.defs.len())
                && instruction.defs.iter().zip(&lift.results).all(|(def, result)| fits(def, result.width))
                && operands.iter().zip(&lift.operands).all(|(operand, &width)| {
                    operand.as_register().is_none_or(|register| fits(register, width))
                })
        };
        let Some(lift) = candidates.iter().find(suits) else { return Ok(false) };

        let [contract, nnan, nsz, reassoc, afn, arcp] = ["contract", "nnan", "nsz", "reassoc", "afn", "arcp"]
            .map(|name| instruction.flags.iter().any(|flag| flag == name));
        let gives_float =
            ty.lane_bits > 1 && !matches!(instruction.name(), "G_FPTOSI" | "G_FPTOUI" | "amdgcn.frexp.exp");
        let leeway = match (reassoc || afn || arcp, nsz) {
            (true, _) if gives_float => Leeway::Rounding,
            (_, true) if gives_float => Leeway::Zero,
            _ => Leeway::None,
        };
        let fields = if ty.lane_bits == 32 { DENORMALS_32 } else { DENORMALS_64 };
        let keeps_denormals = self.frame.mode.to_bits() & !self.written_fields & fields == fields;
        // It changes nothing but a NaN, which the flag makes poison.
        let only_quiets = instruction.opcode == "G_FCANONICALIZE" && nnan && keeps_denormals;
        let mut results = vec![Pieces::new(); lift.results.len()];
        for lane in 0..lanes {
            let mut arguments = Pieces::new();
            for (operand, &width) in operands.iter().zip(&lift.operands) {
                arguments.push(match operand {
                    Operand::Register(register) if self.bits(register)? > width.into() => {
                        let all = self.dwords(register)?;
                        self.slice(&all, lane * u32::from(width), width)
                    }
                    _ => self.value(Some(operand), width)?,
                });
            }
            for (pieces, template) in results.iter_mut().zip(&lift.results) {
                let value = if only_quiets { arguments[0] } else { self.build(template, &arguments)? };
                let vague = match self.purpose {
                    Purpose::Proof => None,
                    Purpose::Runs => self.vagueness(instruction, template, &arguments, value)?,
                };
                let leeway = if template.width > 1 { leeway } else { Leeway::None };
                pieces.push(self.computed(value, vague, leeway, contract));
            }
        }
        instruction.defs.iter().zip(&results).try_fold(true, |_, (def, pieces)| self.define(def, pieces))
    }

    pub(super) fn computed(
        &mut self,
        value: TermId,
        vague: Option<TermId>,
        leeway: Leeway,
        contract: bool,
    ) -> TermId {
        let vague =
            vague.filter(|&vague| self.terms.value(vague) != Some(0)).map(|vague| self.formula(vague));
        if vague.is_none() && self.terms[value].operands.is_empty() {
            return value;
        }
        let cell = self.local(self.terms[value].width, Bank::Vector);
        let info = &mut self.program.cells[cell.index()];
        (info.leeway, info.contract) = (leeway, contract);
        self.push(Action::Assign { cell, value: self.formula(value), vague });
        self.term(cell)
    }

    fn build(&mut self, template: &Template, arguments: &[TermId]) -> Read<TermId> {
        match &template.build {
            Build::Value(slot) => Ok(arguments[usize::from(slot.0)]),
            Build::Computed(formula)
                if formula.inputs.iter().all(|input| matches!(input, Input::Constant(_))) =>
            {
                Ok(self.terms.import(&formula.program, |_, number, _| {
                    match formula.inputs[number as usize] {
                        Input::Constant(slot) => arguments[usize::from(slot.0)],
                        _ => unreachable!("the guard allows only constants"),
                    }
                }))
            }
            Build::Computed(_) => Err("its meaning depends on an analysis".into()),
            Build::Operation { op, operands } => {
                let operands = operands
                    .iter()
                    .map(|operand| self.build(operand, arguments))
                    .collect::<Read<Pieces>>()?;
                self.call(
                    self.semantics.rules.operations[usize::from(op.0)].function,
                    &operands,
                    template.width,
                )
            }
        }
    }

    /// `None` if no float has its width.
    fn is_of_class(&mut self, float: TermId, classes: u128) -> Option<TermId> {
        Format::of(self.terms[float].width)?;
        let classes = self.terms.constant(classes, 32);
        self.apply("fclass", &[float, classes], 1).ok()
    }

    /// When LLVM allows any result, or one that is far from what the `lift` form gives.
    fn vagueness(
        &mut self,
        instruction: &Instruction,
        template: &Template,
        arguments: &[TermId],
        value: TermId,
    ) -> Read<Option<TermId>> {
        let (width, opcode) = (template.width, instruction.opcode.as_str());
        let mut cases = SmallVec::<TermId, 2>::new();
        match (opcode, arguments) {
            ("G_SHL" | "G_LSHR" | "G_ASHR", &[_, amount]) => {
                let limit = self.terms.constant(width.into(), self.terms[amount].width);
                cases.push(self.apply("ule", &[limit, amount], 1)?);
            }
            ("G_CTLZ_ZERO_UNDEF" | "G_CTTZ_ZERO_UNDEF", &[x]) => {
                let zero = self.terms.constant(0, self.terms[x].width);
                cases.push(self.op(Primitive::Eq, &[x, zero]));
            }
            ("G_FPTOSI" | "G_FPTOUI", &[x]) => {
                let (back, from) =
                    (if opcode == "G_FPTOSI" { "sitofp" } else { "uitofp" }, self.terms[x].width);
                let (back, whole) = (self.apply(back, &[value], from)?, self.apply("ftrunc", &[x], from)?);
                let exact = self.apply("feq", &[back, whole], 1)?;
                cases.push(self.op(Primitive::Not, &[exact]));
            }
            // LLVM may drop or add the quieting of a NaN, and either zero is the minimum of two.
            ("G_FMINNUM" | "G_FMAXNUM" | "G_FMINNUM_IEEE" | "G_FMAXNUM_IEEE", &[a, b]) => {
                cases.extend([self.apply("is-signalling", &[a], 1)?, self.apply("is-signalling", &[b], 1)?]);
            }
            _ => {}
        }
        let forbidden = instruction.flags.iter().fold(0, |classes, flag| match flag.as_str() {
            "nnan" => classes | NANS,
            "ninf" => classes | INFINITIES,
            // These show the sign of a zero in a result that is not one.
            "nsz"
                if opcode == "G_FCOPYSIGN"
                    || opcode.contains("CLASS")
                    || instruction.intrinsic().is_some() =>
            {
                classes | ZEROS
            }
            _ => classes,
        });
        for &float in arguments.iter().chain([&value]).filter(|_| forbidden != 0) {
            cases.extend(self.is_of_class(float, forbidden));
        }
        for flag in &instruction.flags {
            match (flag.as_str(), arguments) {
                ("nnan" | "ninf" | "nsz" | "reassoc" | "afn" | "arcp" | "contract", _) => {}
                ("samesign", &[a, b]) => {
                    let differing = self.op(Primitive::Xor, &[a, b]);
                    cases.push(self.slice(&[differing], u32::from(self.terms[a].width) - 1, 1));
                }
                _ => {
                    let Build::Operation { op, operands } = &template.build else { continue };
                    let Some(promise) = self.semantics.rules.promise(flag, *op) else { continue };
                    let mut all = operands
                        .iter()
                        .map(|operand| self.build(operand, arguments))
                        .collect::<Read<Pieces>>()?;
                    all.push(value);
                    let kept = self
                        .semantics
                        .apply(&mut self.terms, promise, &all, 1)
                        .ok_or("a flag has no model")?;
                    cases.push(self.op(Primitive::Not, &[kept]));
                }
            }
        }
        Ok(cases.into_iter().reduce(|a, b| self.op(Primitive::Or, &[a, b])))
    }
}
