//! Arithmetic machine instructions, decoded by the `encoding` forms.

use eggsel_verify::{Op, Primitive, TermId, Width};

use super::registers::Pieces;
use super::{Read, Reader, explicit};
use crate::mir::{Instruction, Operand, Register};
use crate::rules::FunctionId;
use crate::target::{Access, Encoding, Field, Format, Place, Source, Unit};
use crate::validate::program::Bank;

/// In MIR, a packed operand that is read as it stands has this modifier.
const OP_SEL_HI: i64 = 8;
/// A reader takes the SDWA selector above the five bits of MIR's modifiers.
const SELECTOR_SHIFT: i64 = 5;

/// Before gfx10, a 16-bit result comes with zeros above it, unless its opcode has one of these.
const KEEPS_HIGH_HALF: [&str; 7] = ["_gfx9", "MIX", "3_", "MAC_", "MAD_", "ADD_I16", "SUB_I16"];
/// The scalar instructions that tell in SCC whether their result has a bit set, although no rule uses that.
const TESTS_RESULT: [&str; 7] = ["S_NOT_", "S_ABS_", "S_BCNT1_", "S_BFE_", "S_LSHL_", "S_LSHR_", "S_ASHR_"];

/// The part of a VGPR that gets the low bits of a result.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub offset: u32,
    pub bits: Width,
    pub rest: Rest,
}

/// What becomes of the other bits.
#[derive(Clone, Copy)]
pub(super) enum Rest {
    Zeros,
    /// Those above are copies of the sign, and those below are zeros.
    Sign,
    /// They are this dword's.
    Kept(TermId),
}

/// Where one argument of the semantics comes from. SCC and VCC have no operand.
#[derive(Clone, Copy, Default, PartialEq)]
struct Argument<'i> {
    operand: Option<&'i Operand>,
    modifiers: i64,
}

/// An instruction's operands, by what they mean.
struct Decoded<'i> {
    arguments: Vec<Argument<'i>>,
    /// The register whose low half a short result replaces.
    old: Option<&'i Operand>,
    /// The result is clamped, although the encoding's is not.
    clamps: bool,
}

/// The field that clamps a float result. It follows the sources.
fn clamp_position(encoding: &Encoding) -> Option<usize> {
    let format = |word: &&str| {
        word.len() == 3 && (word.ends_with("16") || word.ends_with("32") || word.ends_with("64"))
    };
    let gives_float = encoding.opcode.split('_').find(format).is_some_and(|word| word.starts_with('F'));
    let is_single = matches!(encoding.results[..], [(Place::Vgpr, ..)])
        && !["V_PK_", "PACK", "DOT", "MIXHI", "CVT_PK"].iter().any(|word| encoding.opcode.contains(word));
    let last = encoding.fields.iter().rposition(|field| matches!(field, Field::Source(_)))?;
    (gives_float && is_single).then_some(last + 1)
}

/// Pairs the operands with the sources of `encoding`, if they fit it.
fn decode<'i>(encoding: &Encoding, operands: &'i [Operand]) -> Option<Decoded<'i>> {
    let mut arguments = vec![None; encoding.sources.len()];
    let mut operands = operands.iter();
    let number = |operand: Option<&Operand>| {
        if let Some(&Operand::Immediate(value)) = operand { Some(value) } else { None }
    };
    let (mut selectors, mut old, mut clamps) = (Vec::new(), None, false);
    for (position, field) in encoding.fields.iter().enumerate() {
        match *field {
            // SelectionDAG writes a flag that is set as -1.
            Field::Fixed(value) => match (value, number(operands.next())?) {
                (0, 1 | -1) if Some(position) == clamp_position(encoding) => clamps = true,
                (1, -1) => {}
                (_, found) => (found == value).then_some(())?,
            },
            Field::Undefined => old = (encoding.results[0].1 == 16).then_some(operands.next()?),
            Field::Exec => return None,
            Field::Selector(index) => {
                selectors.push((index, number(operands.next()).filter(|part| (0..=6).contains(part))?))
            }
            Field::Source(index) => {
                let (source, mut argument) = (&encoding.sources[index], Argument::default());
                if source.reader.is_some() {
                    argument.modifiers =
                        number(operands.next()).filter(|bits| (0..1 << SELECTOR_SHIFT).contains(bits))?;
                    argument.modifiers ^= if source.format.is_packed() { OP_SEL_HI } else { 0 };
                }
                if !matches!(source.access, Access::Scc | Access::Vcc) {
                    argument.operand = Some(operands.next()?);
                }
                (*arguments[index].get_or_insert(argument) == argument).then_some(())?;
            }
        }
    }
    let mut arguments: Vec<_> = arguments.into_iter().collect::<Option<_>>()?;
    // MIR numbers the bytes, the words and then the dword. Readers put the dword first.
    selectors
        .into_iter()
        .for_each(|(index, part)| arguments[index].modifiers |= ((part + 1) % 7) << SELECTOR_SHIFT);
    operands.next().is_none().then_some(Decoded { arguments, old, clamps })
}

impl<'a> Reader<'a> {
    pub(super) fn machine(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let Some(encodings) = self.semantics.encodings.get(instruction.opcode.as_str()) else {
            return Ok(false);
        };
        let operands = explicit(instruction);
        // The scalar unit's forms for lane masks describe the same instructions again.
        let is_mask_form = |form: &Encoding| form.unit == Unit::Scalar && form.results[0].0 == Place::Mask;
        for encoding in encodings.iter().filter(|encoding| !is_mask_form(encoding)) {
            let Some(Decoded { arguments, old, clamps }) = decode(encoding, operands) else { continue };
            // The long form knows the carry.
            if encoding.clobbers_vcc && self.short_form(instruction)? {
                return Ok(true);
            }
            let read = encoding.sources.iter().zip(arguments);
            let read = read.map(|(source, argument)| self.source(source, argument));
            if let Some(values) = read.collect::<Read<Option<Pieces>>>()? {
                let old = old.map(|old| self.value(Some(old), 32)).transpose()?;
                let low_half = old.map(|old| Destination { offset: 0, bits: 16, rest: Rest::Kept(old) });
                return self.results(instruction, encoding, &values, low_half, clamps);
            }
        }
        Ok(false)
    }

    /// `None` if it is out of its range, or has a modifier that the reader does not know.
    fn source(&mut self, source: &Source, Argument { operand, modifiers }: Argument) -> Read<Option<TermId>> {
        let physical = |name| Operand::Register(Register::physical(name));
        // A reader may see more of the register than the instruction does.
        let signature = source.reader.and_then(|reader| self.semantics.rules.signature(reader));
        let width = signature.map_or(source.width, |(_, width)| width);
        let bits = match (source.access, operand) {
            (Access::Scc, _) => self.value(Some(&physical("scc")), 1)?,
            (Access::Vcc, _) => self.lane(&physical("vcc"))?,
            (Access::Mask, Some(mask)) => self.lane(mask)?,
            // Of a packed constant, only the low half is known, unless it is zero.
            (_, Some(&Operand::Immediate(value))) if source.format == Format::PackedF32 && value != 0 => {
                let low = self.value(operand, 32)?;
                self.slice(&[low], 0, 64)
            }
            _ => self.value(operand, width)?,
        };
        if let Access::Range { min, max, step } = source.access {
            let constant = self.terms.value(bits).map(|value| value as i64);
            let constant = match operand {
                Some(Operand::Immediate(-1)) if source.width == 1 => Some(1),
                Some(&Operand::Immediate(value)) => Some(value),
                _ => constant,
            };
            if step != 1 || constant.is_none_or(|value| !(min..=max).contains(&value)) {
                return Ok(None);
            }
        }
        let Some(reader) = source.reader.filter(|_| modifiers != 0) else {
            return Ok(Some(self.terms.resize(bits, source.width)));
        };
        let probe = self.terms.variable(u32::MAX, width);
        let seen = self.modified(reader, probe, modifiers)?;
        for bit in (0..SELECTOR_SHIFT).map(|bit| 1 << bit).filter(|bit| modifiers & bit != 0) {
            if self.modified(reader, probe, modifiers ^ bit)? == seen {
                return Ok(None);
            }
        }
        let read = self.modified(reader, bits, modifiers)?;
        Ok(Some(self.terms.resize(read, source.width)))
    }

    fn modified(&mut self, reader: FunctionId, bits: TermId, modifiers: i64) -> Read<TermId> {
        let modifiers = self.terms.constant(modifiers as u128, 8);
        self.call(reader, &[bits, modifiers], self.terms[bits].width)
    }

    pub(super) fn results(
        &mut self,
        instruction: &Instruction,
        encoding: &Encoding,
        values: &[TermId],
        destination: Option<Destination>,
        clamps: bool,
    ) -> Read<bool> {
        let ([scc, vcc], opcode) = (["scc", "vcc"].map(Register::physical), instruction.opcode.as_str());
        let mut defs = instruction.defs.iter();
        if encoding.clobbers_vcc {
            let carry = self.across(&format!("second result of {opcode}"), values, 1, Bank::Vector);
            let held = self.ballot(carry);
            self.hold(&vcc, held)?;
        }
        let lane = self.lane_logic(instruction, values)?;
        let (mut is_clean, mut first) = (false, None);
        for &(place, width, function) in &encoding.results {
            let register = match place {
                Place::Scc => &scc,
                Place::Mask if instruction.writes("vcc") || instruction.writes("vcc_lo") => &vcc,
                _ => defs.next().ok_or("a result is missing")?,
            };
            let is_dead = |written: &Register| written.name == register.name && written.has_flag("dead");
            let mut value = match (function, first) {
                _ if place == Place::Scc && instruction.written().any(is_dead) => self.undefined(1),
                _ if is_clean => self.is_nonzero(&instruction.defs[0])?,
                (Some(function), _) => self.call(function, values, width)?,
                (None, Some(result)) if TESTS_RESULT.iter().any(|stem| opcode.starts_with(stem)) => {
                    let zero = self.terms.constant(0, self.terms[result].width);
                    self.apply("ne", &[result, zero], 1)?
                }
                (None, _) => self.across(
                    &format!("second result of {opcode}"),
                    values,
                    1,
                    if place == Place::Scc { Bank::Scalar } else { Bank::Vector },
                ),
            };
            if clamps {
                value = self.apply("fclamp", &[value], width)?;
            }
            first.get_or_insert(value);
            if place == Place::Vgpr {
                let zeroes = width == 16
                    && !self.semantics.target.has("gfx10-alu")
                    && !KEEPS_HIGH_HALF.iter().any(|word| opcode.contains(word));
                let zeros = zeroes.then_some(Destination { offset: 0, bits: 16, rest: Rest::Zeros });
                value = destination.or(zeros).map_or(value, |destination| self.place(value, destination));
            }
            let held = match (place, lane) {
                (Place::Mask, _) => self.ballot(value),
                (Place::Sgpr, Some((bit, true))) => {
                    is_clean = true;
                    self.ballot(bit)
                }
                (Place::Sgpr, Some((bit, false))) => {
                    let mut held = self.fill(register, &[value])?;
                    held.lane = Some(self.assign(bit, Bank::Mask));
                    held
                }
                _ => self.fill(register, &[value])?,
            };
            self.hold(register, held)?;
        }
        Ok(true)
    }

    /// The dword that has `value` at `destination`.
    pub(super) fn place(&mut self, value: TermId, Destination { offset, bits, rest }: Destination) -> TermId {
        // A cell of its own lets the proof match it alone.
        let cell = self.assign(value, Bank::Vector);
        let value = self.term(cell);
        let (part, end) = (self.terms.resize(value, bits), offset + u32::from(bits));
        let (around, part) = match rest {
            Rest::Kept(old) => (old, part),
            Rest::Zeros => (self.terms.constant(0, 32), part),
            Rest::Sign => {
                (self.terms.constant(0, 32), self.terms.make(Op::Primitive(Primitive::Sext), 32, &[part]))
            }
        };
        let mut pieces = self.cut(&[around], 0, offset);
        pieces.push(part);
        pieces.extend(self.cut(&[around], end, 32 - end));
        self.slice(&pieces, 0, 32)
    }

    /// What a scalar instruction does to one lane's bit, and whether inactive lanes get zeros.
    fn lane_logic(&mut self, instruction: &Instruction, values: &[TermId]) -> Read<Option<(TermId, bool)>> {
        let stem = instruction.opcode.strip_suffix(if self.wave_size() == 32 { "_B32" } else { "_B64" });
        let (Some(stem), operands) = (stem.filter(|stem| stem.starts_with("S_")), explicit(instruction))
        else {
            return Ok(None);
        };
        let is_clean = |reader: &mut Self, operand: &Operand| match operand {
            Operand::Register(register) => {
                reader.held(register).map(|held| held.clean_in == Some(reader.site.0))
            }
            _ => Ok(false),
        };
        Ok(Some(match (stem, operands, values) {
            ("S_NOT", [a], _) => {
                let bit = self.lane(a)?;
                (self.op(Primitive::Not, &[bit]), false)
            }
            ("S_CSELECT", [yes, no], &[_, _, condition]) => {
                let all = [condition, self.lane(yes)?, self.lane(no)?];
                (self.op(Primitive::Select, &all), false)
            }
            (
                "S_AND" | "S_OR" | "S_XOR" | "S_NAND" | "S_NOR" | "S_XNOR" | "S_ANDN2" | "S_ORN2",
                [a, b],
                _,
            ) => {
                let bits = [self.lane(a)?, self.lane(b)?];
                let clean = match stem {
                    "S_AND" => is_clean(self, a)? || is_clean(self, b)?,
                    "S_ANDN2" => is_clean(self, a)?,
                    _ => false,
                };
                (self.apply(&format!("{stem}.mask"), &bits, 1)?, clean)
            }
            _ => return Ok(None),
        }))
    }
}
