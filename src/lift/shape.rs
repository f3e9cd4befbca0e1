//! Instructions that only make, rename, regroup or choose bits.

use egg::{Id, Language};

use super::memory::BEYOND_SCRATCH;
use super::value::{Value, grain, register_grain};
use super::{Lifted, Lifter, argument, immediate, result, virtual_register};
use crate::graph::{Facts, Head};
use crate::mir::{Instruction, Operand, Register, Type, VReg};
use crate::rules::Width;
use crate::skeleton::Bank;
use crate::target::Place;

pub(super) fn is_shape(source: &Instruction) -> bool {
    const OPCODES: &str = "G_CONSTANT G_FCONSTANT G_IMPLICIT_DEF IMPLICIT_DEF G_FRAME_INDEX G_BITCAST G_INTTOPTR \
        G_PTRTOINT G_FREEZE G_CONSTANT_FOLD_BARRIER G_ASSERT_ZEXT G_ASSERT_SEXT G_ASSERT_ALIGN G_TRUNC G_ANYEXT \
        G_MERGE_VALUES G_BUILD_VECTOR G_BUILD_VECTOR_TRUNC G_CONCAT_VECTORS G_UNMERGE_VALUES G_EXTRACT G_INSERT \
        G_SELECT G_EXTRACT_VECTOR_ELT G_INSERT_VECTOR_ELT G_PHI REG_SEQUENCE";
    let is_virtual = |register| virtual_register(register).is_ok();
    match source.opcode.as_str() {
        "COPY" => {
            is_virtual(source.defs.first())
                && source.read().next().is_some_and(|from| from.as_virtual().is_some())
        }
        opcode => OPCODES.split(' ').any(|known| known == opcode),
    }
}

/// The 2 of `sub2_sub3`.
fn first_dword(subregister: &str) -> Lifted<u32> {
    let number = subregister.split('_').next().and_then(|word| word.strip_prefix("sub")?.parse::<u8>().ok());
    number.map(u32::from).ok_or_else(|| format!("{subregister} is not a run of dwords"))
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn shape(&mut self, source: &'a Instruction) -> Lifted<bool> {
        if !is_shape(source) {
            return Ok(false);
        }
        let register = result(source)?;
        let ty = self.type_of(register)?;
        let value = match (source.opcode.as_str(), source.operands.first()) {
            ("G_CONSTANT" | "G_FCONSTANT", Some(&Operand::Constant { bits, .. })) => {
                self.constant(bits, ty)?
            }
            ("G_IMPLICIT_DEF" | "IMPLICIT_DEF", _) => Value::undefined(ty.bits(), grain(ty.lane_bits)?),
            ("G_FRAME_INDEX", Some(object)) => self.stack_address(object),
            ("COPY", Some(Operand::Register(from @ Register { subreg: Some(name), .. }))) => {
                let whole = from.as_virtual().ok_or("a virtual register is missing")?;
                self.bits_of(whole, 32 * first_dword(name)?, ty.bits())?
            }
            ("REG_SEQUENCE", _) => self.sequence(source, ty)?,
            ("G_UNMERGE_VALUES", _) => return self.unmerge(source, ty.bits()),
            ("G_SELECT", _) => self.select(source, ty)?,
            ("G_EXTRACT_VECTOR_ELT", _) => self.extract_element(source, ty)?,
            ("G_INSERT_VECTOR_ELT", _) => self.insert_element(source, ty)?,
            ("G_MERGE_VALUES" | "G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC" | "G_CONCAT_VECTORS", Some(_)) => {
                let bits = ty.bits() / source.operands.len() as u32;
                let values =
                    (0..source.operands.len()).map(|index| self.bits_of(argument(source, index)?, 0, bits));
                Value::concatenate(&values.collect::<Lifted<Vec<_>>>()?, bits, self.graph)?
            }
            _ => self.unary(source, ty)?,
        };
        let stored = u32::from(value.width) * value.parts.len() as u32;
        if stored < ty.bits() {
            return Err("its result is larger than its operands".into());
        }
        self.define(register, value);
        Ok(true)
    }

    fn bits_of(&mut self, register: VReg, offset: u32, bits: u32) -> Lifted<Value> {
        self.value(register)?.slice(offset, bits, self.graph)
    }

    fn constant(&mut self, bits: u128, ty: Type) -> Lifted<Value> {
        let width = grain(ty.bits())?;
        if ty.bits() > u128::BITS {
            return Err("a constant may have at most 128 bits".into());
        }
        let parts = (0..ty.bits())
            .step_by(width.into())
            .map(|at| Some(self.graph.constant((bits >> at) as u64, width)));
        Ok(Value { width, parts: parts.collect() })
    }

    fn stack_address(&mut self, object: &Operand) -> Value {
        let known = self.skeleton.symbols.iter().find(|symbol| symbol.1 == *object).map(|symbol| symbol.0);
        let class = known.unwrap_or_else(|| {
            let Operand::Other(text) = object else { return self.graph.leaf(32, true, Facts::default()) };
            let id = text.strip_prefix("%stack.").and_then(|rest| rest.split('.').next()?.parse().ok());
            let found = self.frame.stack.iter().find(|found| !found.fixed && Some(found.id) == id);
            let zeros = BEYOND_SCRATCH | found.map_or(0, |found| found.alignment.max(1) - 1) & 0xffff;
            let class = self.leaf_with_zeros(32, true, zeros);
            self.skeleton.symbols.push((class, object.clone()));
            class
        });
        Value::scalar(class, self.graph)
    }

    /// A class, given a promise that these bits are zero. The promise may hold only on one path, so
    /// the class gets a second name for it.
    pub(super) fn assume_zeros(&mut self, class: Id, zeros: u64) -> Id {
        let known = self.graph[class];
        let known_zeros = known.facts[usize::from(self.graph.book().words.zeros.0)];
        if known.constant.is_some() || zeros & !known_zeros == 0 {
            return class;
        }
        if let Some(&named) = self.assumed.get(&(class, zeros)) {
            return named;
        }
        let named = self.leaf_with_zeros(known.width, known.uniform, zeros | known_zeros);
        self.skeleton.aliases.push((named, class));
        self.assumed.insert((class, zeros), named);
        named
    }

    fn leaf_with_zeros(&mut self, width: Width, uniform: bool, zeros: u64) -> Id {
        let mut facts = Facts::default();
        facts[usize::from(self.graph.book().words.zeros.0)] = zeros;
        self.graph.leaf(width, uniform, facts)
    }

    fn sequence(&mut self, source: &Instruction, ty: Type) -> Lifted<Value> {
        let mut whole = Value::undefined(ty.bits(), 32);
        for pair in source.operands.chunks(2) {
            let [part, Operand::Other(name)] = pair else {
                return Err("a subregister index is missing".into());
            };
            let part = self.value(virtual_register(part.as_register())?)?.regroup(32, self.graph);
            let slots =
                whole.parts.iter_mut().skip(first_dword(name.trim_start_matches("%subreg."))? as usize);
            slots.zip(part.parts).for_each(|(slot, part)| *slot = part);
        }
        Ok(whole)
    }

    fn unmerge(&mut self, source: &Instruction, bits: u32) -> Lifted<bool> {
        let mut whole = self.value(argument(source, 0)?)?;
        if bits < whole.width.into() {
            whole = whole.regroup(grain(bits)?, self.graph);
        }
        for (def, index) in source.defs.iter().zip(0..) {
            let part = whole.slice(index * bits, bits, self.graph)?;
            self.define(virtual_register(Some(def))?, part);
        }
        Ok(true)
    }

    fn unary(&mut self, source: &'a Instruction, ty: Type) -> Lifted<Value> {
        let register = argument(source, 0)?;
        if source.opcode == "COPY" && ty.bits() == 1 {
            return self.stored_at(register, self.point);
        }
        let (value, from) = (self.value(register)?, self.type_of(register)?);
        Ok(match source.opcode.as_str() {
            "G_TRUNC" | "G_ANYEXT" if ty.lanes > 1 => {
                let lanes = (0..ty.lanes).map(|lane| {
                    let lane =
                        value.slice(lane * from.lane_bits, from.lane_bits.min(ty.lane_bits), self.graph)?;
                    Ok(lane.widen(ty.lane_bits))
                });
                Value::concatenate(&lanes.collect::<Lifted<Vec<_>>>()?, ty.lane_bits, self.graph)?
            }
            "G_ANYEXT" => value.widen(ty.bits()),
            "G_EXTRACT" => value.slice(immediate(source, 1)? as u32, ty.bits(), self.graph)?,
            "G_INSERT" => {
                let (inserted, offset) = (argument(source, 1)?, immediate(source, 2)? as u32);
                let bits = self.type_of(inserted)?.bits();
                let width = grain(1 << (offset | bits | ty.bits() | 32).trailing_zeros())?;
                let (mut whole, part) = (value.regroup(width, self.graph), self.bits_of(inserted, 0, bits)?);
                let slots = whole.parts.iter_mut().skip((offset / u32::from(width)) as usize);
                slots.zip(part.regroup(width, self.graph).parts).for_each(|(slot, part)| *slot = part);
                whole
            }
            "G_ASSERT_ZEXT" if ty.bits() == 32 => {
                let zeros = 0xffff_ffff & u64::MAX << immediate(source, 1)?.clamp(1, 32);
                let class = value.class(32, self.graph);
                Value::scalar(self.assume_zeros(class, zeros), self.graph)
            }
            "G_FREEZE" => {
                let value = value.regroup(register_grain(ty)?, self.graph);
                self.freeze(&value, register)
            }
            _ => value.slice(0, ty.bits(), self.graph)?,
        })
    }

    /// Every operation of the graph is total, so only undefined bits need freezing.
    fn freeze(&mut self, value: &Value, register: VReg) -> Value {
        let defined =
            Value { width: value.width, parts: value.defined(self.graph).into_iter().map(Some).collect() };
        defined.parts.iter().flatten().for_each(|&part| self.graph.drop_poison_flags(part));
        if !self.undefined_phis || self.is_made_of_steps(&defined) {
            return defined;
        }
        let uniform = self.uniformity.is_uniform(register)
            && defined.parts.iter().flatten().all(|&p| self.graph[p].uniform);
        let place = match (uniform, value.width) {
            (true, _) => Place::Sgpr,
            (false, 1) => Place::Mask,
            (false, _) => Place::Vgpr,
        };
        self.retype(&defined, Bank::In(place), place, value.width, self.point)
    }

    /// Whether a short search shows that no phi feeds a value.
    fn is_made_of_steps(&self, value: &Value) -> bool {
        let mut pending: Vec<Id> = value.parts.iter().flatten().copied().collect();
        for _ in 0..32 {
            let Some(class) = pending.pop() else { return true };
            let outputs = self.skeleton.steps.iter().rev().flat_map(|step| &step.outputs);
            let mut pieces = outputs.flat_map(|output| &output.holds.pieces);
            match self.graph.nodes(class)[0] {
                node if !matches!(node.head, Head::Leaf(_)) => pending.extend(node.children()),
                _ if pieces.any(|piece| piece.1 == class) => {}
                _ => return false,
            }
        }
        false
    }

    pub(super) fn choose(&mut self, condition: Id, yes: Option<Id>, no: Option<Id>) -> Option<Id> {
        let (Some(yes), Some(no)) = (yes, no) else { return yes.or(no) };
        Some(self.graph.apply(self.graph.book().words.select, self.graph[yes].width, &[condition, yes, no]))
    }

    fn select(&mut self, source: &'a Instruction, ty: Type) -> Lifted<Value> {
        if self.type_of(argument(source, 0)?)?.lanes > 1 {
            return Err("the legalizer should have split this vector condition".into());
        }
        let (condition, width) = (self.condition(source, 0)?, register_grain(ty)?);
        let yes = self.bits_of(argument(source, 1)?, 0, ty.bits())?.regroup(width, self.graph);
        let no = self.bits_of(argument(source, 2)?, 0, ty.bits())?.regroup(width, self.graph);
        let reads = self.reads_of(result(source)?);
        let parts = yes.parts.into_iter().zip(no.parts).map(|(yes, no)| {
            let chosen = self.choose(condition, yes, no)?;
            Some(if yes.and(no).is_some() { self.graph.commit(chosen, &source.flags, reads) } else { chosen })
        });
        Ok(Value { width, parts: parts.collect() })
    }
}
