//! Arithmetic, lifted lane by lane through the `lift` forms of the rules.

use egg::Id;
use eggsel_verify::Primitive;
use smallvec::SmallVec;

use super::memory::{BEYOND_SCRATCH, PRIVATE};
use super::value::Value;
use super::{Lifted, Lifter, virtual_register};
use crate::graph::Rulebook;
use crate::mir::{Instruction, Operand, Type, VReg};
use crate::rules::{Lift, Width};

pub(super) fn rules<'r>(source: &Instruction, book: &'r Rulebook) -> Option<&'r [&'r Lift]> {
    let found = match source.operands.first() {
        Some(Operand::Predicate { name, .. }) => book.lifts.get(format!("{}.{name}", source.opcode).as_str()),
        _ => book.lifts.get(source.name()),
    };
    found.map(Vec::as_slice)
}

enum Argument {
    Register(VReg, Type),
    Immediate(u64),
}

/// Whether a lane of `bits` bits needs converting to stand where a rule has `width`, if it can at
/// all. After LLVM's bank selection, uniform booleans have 32 bits.
fn conversions(bits: u32, width: Width) -> Option<u32> {
    if bits == u32::from(width) { Some(0) } else { ((bits, width) == (32, 1)).then_some(1) }
}

impl<'a> Lifter<'a, '_> {
    /// An offset may go in a scratch access only if the base has no sign bit. A base from which a
    /// real step stays in bounds is inside an object, and so is small.
    fn base_in_bounds(&mut self, base: Id, offset: Id, pointer: Type) -> Id {
        let zeros = self.graph[base].facts[usize::from(self.graph.book().words.zeros.0)];
        let steps = self.graph[offset].constant.is_some_and(|offset| offset != 0);
        let helps = pointer == Type::pointer(PRIVATE) && steps && zeros >> 31 == 0;
        if helps { self.assume_zeros(base, BEYOND_SCRATCH) } else { base }
    }

    /// A multiply by 1.0 canonicalizes in every mode. Returns `None` for any other `source`.
    fn canonicalize_in_any_mode(&mut self, source: &Instruction, operands: &[Id]) -> Option<Id> {
        let (&[operand], "G_FCANONICALIZE") = (operands, source.name()) else { return None };
        let width = self.graph[operand].width;
        let one = Primitive::FloatFromUnsigned.evaluate(width, 32, [1, 0, 0])?;
        let one = self.graph.constant(one as u64, width);
        self.apply_in_mode(self.graph.book().rules.op("fmul")?, width, &[operand, one])
    }

    pub(super) fn pure(&mut self, source: &'a Instruction) -> Lifted<bool> {
        let Some(candidates) = rules(source, self.graph.book()) else { return Ok(false) };
        let typed = |register| {
            virtual_register(register).and_then(|register| Ok((register, self.type_of(register)?)))
        };
        let results: Vec<_> = source.defs.iter().map(|def| typed(Some(def))).collect::<Lifted<_>>()?;
        let arguments = source.arguments().iter().map(|operand| match operand {
            &Operand::Immediate(value) => Ok(Argument::Immediate(value as u64)),
            other => typed(other.as_register()).map(|(register, ty)| Argument::Register(register, ty)),
        });
        let arguments: Vec<_> = arguments.collect::<Lifted<_>>()?;
        let lanes = results.first().ok_or("the instruction has no result")?.1.lanes;

        // Logic does not care about lanes, so short ones are taken a register at a time.
        let bitwise =
            matches!(source.opcode.as_str(), "G_AND" | "G_OR" | "G_XOR") && results[0].1.bits() % 32 == 0;
        // A dot product takes its vectors whole.
        let whole = bitwise || lanes == 1;
        // And a conversion of scalars makes its vector whole.
        let is_vector = |argument: &Argument| matches!(argument, Argument::Register(_, ty) if ty.lanes > 1);
        let packs = source.intrinsic().is_some() && !arguments.iter().any(is_vector);
        let lane_bits = |ty: Type| match ty.lanes {
            2.. if packs => ty.bits(),
            2.. if whole => ty.lane_bits.max(32),
            _ => ty.lane_bits,
        };
        let lanes = if bitwise || packs { results[0].1.bits() / lane_bits(results[0].1) } else { lanes };
        let misfit = |lift: &Lift| {
            let made = results
                .iter()
                .zip(&lift.results)
                .map(|(&(_, ty), result)| conversions(lane_bits(ty), result.width));
            let read = arguments.iter().zip(&lift.operands).map(|(argument, &width)| match *argument {
                Argument::Register(_, ty) => conversions(lane_bits(ty), width),
                Argument::Immediate(_) => Some(0),
            });
            let same_shape = (lift.operands.len(), lift.results.len()) == (arguments.len(), results.len());
            made.chain(read).sum::<Option<u32>>().filter(|_| same_shape)
        };
        let fitting = candidates.iter().filter_map(|lift| Some((misfit(lift)?, lift)));
        let Some((_, lift)) = fitting.min_by_key(|&(misfit, _)| misfit) else {
            return if source.intrinsic().is_some() {
                Ok(false)
            } else {
                Err("no rule lifts it at these types".into())
            };
        };

        let mut rows = Vec::new();
        for (argument, &width) in arguments.iter().zip(&lift.operands) {
            let row = match *argument {
                Argument::Immediate(bits) => Value::scalar(self.graph.constant(bits, width), self.graph),
                Argument::Register(register, ty) if ty.lanes == 1 => {
                    self.value(register)?.slice(0, width.into(), self.graph)?
                }
                Argument::Register(register, _) => self.value(register)?,
            };
            rows.push(row.regroup(width, self.graph).defined(self.graph));
        }
        if source.opcode == "G_PTR_ADD" && source.flags.iter().any(|flag| flag == "inbounds") {
            rows[0][0] = self.base_in_bounds(rows[0][0], rows[1][0], results[0].1);
        }
        for (&(register, ty), template) in results.iter().zip(&lift.results) {
            let mut value = Value { width: lane_bits(ty) as Width, parts: SmallVec::new() };
            for lane in 0..lanes as usize {
                let operands: SmallVec<Id, 4> = rows.iter().map(|row| row[lane.min(row.len() - 1)]).collect();
                let built = self.build_in_mode(template, &operands);
                let Some(class) = built.or_else(|| self.canonicalize_in_any_mode(source, &operands)) else {
                    // The rule depends on a variable field of MODE, or no one instruction can be pinned for it.
                    return Ok(false);
                };
                let mut class = self.finish_pinned(class);
                if template.width < value.width {
                    class = self.graph.apply(self.graph.book().words.zext, value.width, &[class]);
                }
                value.parts.push(Some(self.graph.commit(class, &source.flags, self.reads_of(register))));
            }
            if ty.lanes == 2
                && !packs
                && (value.width == 16 || value.width == 32 && self.target.has("packed32"))
            {
                // The rules that find packed instructions start from the pair.
                value.regroup(2 * value.width, self.graph);
            }
            self.define(register, value);
        }
        Ok(true)
    }
}
