//! Finds the encoding that an instruction was written in, which says what it means.

use eggsel_verify::{Expr, ExprKind, Instance};
use hashbrown::HashMap;

use super::is_exec;
use crate::mir::{Instruction, Operand, Register, VReg};
use crate::rules::{FunctionId, RuleSet};
use crate::target::{Access, Encoding, Field, Format, Place, Source, Target, Unit};

/// In MIR, a packed operand that is read as it stands has this modifier.
const OP_SEL_HI: i64 = 8;
/// MIR's modifiers have this many bits, and a reader takes the SDWA selector above them.
const MODIFIER_BITS: u32 = 5;

/// The encodings of one processor whose meaning the e-graph can hold, by opcode.
pub struct Decoder<'a> {
    pub(super) rules: &'a RuleSet,
    pub(super) target: &'a Target,
    encodings: HashMap<&'a str, Vec<&'a Encoding>>,
}

pub(super) struct Decoded<'a> {
    instruction: &'a Instruction,
    pub encoding: &'a Encoding,
    /// One for each source of the encoding.
    pub arguments: Vec<Argument<'a>>,
    /// The instruction is the `_e32` form of `encoding`, so a lane mask result is in VCC.
    is_short_form: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub operand: &'a Operand,
    /// As the source's reader takes them.
    pub modifiers: i64,
}

impl<'a> Decoder<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target) -> Self {
        let mut encodings = HashMap::<_, Vec<_>>::new();
        for encoding in rules.encodings.iter().chain(&rules.read_only) {
            // The scalar unit's forms for lane masks describe the same instructions again.
            let is_repeated = encoding.unit == Unit::Scalar && encoding.results[0].0 == Place::Mask;
            if target.meets(&encoding.when) && !is_repeated && encoding.unit != Unit::Address {
                encodings.entry(&*encoding.opcode).or_default().push(encoding);
            }
        }
        // Of two encodings of an opcode, one may leave a carry without a meaning.
        let unnamed =
            |encoding: &&Encoding| encoding.results.iter().filter(|result| result.2.is_none()).count();
        encodings.values_mut().for_each(|encodings| encodings.sort_by_key(unnamed));
        Self { rules, target, encodings }
    }

    pub(super) fn decode(
        &self,
        instruction: &'a Instruction,
        is_undefined: impl Fn(VReg) -> bool,
    ) -> Option<Decoded<'a>> {
        let is_whole = |def: &Register| def.as_virtual().is_some() && def.subreg.is_none();
        if is_strict(instruction) || !instruction.defs.iter().all(is_whole) {
            return None;
        }
        let list_encodings = |opcode: &str| self.encodings.get(opcode).into_iter().flatten().copied();
        let has_carry_user = instruction.virtual_defs().count() > instruction.defs.len();
        let direct = list_encodings(&instruction.opcode)
            .filter(|encoding| !(encoding.clobbers_vcc && has_carry_user))
            .filter_map(|encoding| {
                Some((encoding, self.arguments(instruction, encoding, &is_undefined)?, false))
            });
        let long_opcode = instruction.opcode.strip_suffix("_e32").map(|stem| format!("{stem}_e64"));
        let short = long_opcode.iter().flat_map(|opcode| list_encodings(opcode));
        let short = short
            .filter_map(|encoding| Some((encoding, self.match_short_form(instruction, encoding)?, true)));
        direct.chain(short).find_map(|(encoding, arguments, is_short_form)| {
            let mut functions = encoding.results.iter().filter_map(|result| result.2);
            let variables: Vec<_> =
                arguments.iter().map(|it| !matches!(it.operand, Operand::Immediate(_))).collect();
            let fits =
                |function| self.rules.only_instance(function).and_then(|it| self.in_graph(&it, &variables));
            let decoded = Decoded { instruction, encoding, arguments, is_short_form };
            functions.all(|function| fits(function).is_some()).then_some(decoded)
        })
    }

    /// Reads an `_e32` instruction by `encoding`, which describes its `_e64` form. The short form has the same
    /// sources without modifiers or fixed fields, and reads a lane mask from VCC.
    fn match_short_form(
        &self,
        instruction: &'a Instruction,
        encoding: &Encoding,
    ) -> Option<Vec<Argument<'a>>> {
        let fields = encoding.fields.iter().filter(|field| !matches!(field, Field::Fixed(0)));
        let indices = fields.map(|field| if let Field::Source(index) = *field { Some(index) } else { None });
        indices.eq((0..encoding.sources.len()).map(Some)).then_some(())?;
        let mut explicit = instruction.operands.iter().filter(|operand| !is_implicit(operand));
        let arguments = encoding.sources.iter().map(|source| {
            let operand = match source.access {
                Access::Mask => find_condition_operand(instruction),
                _ => explicit.next(),
            };
            Some(Argument { operand: operand?, modifiers: 0 }).filter(|&it| self.understands(source, it))
        });
        let arguments = arguments.collect::<Option<_>>()?;
        explicit.next().is_none().then_some(arguments)
    }

    fn arguments(
        &self,
        instruction: &'a Instruction,
        encoding: &Encoding,
        is_undefined: impl Fn(VReg) -> bool,
    ) -> Option<Vec<Argument<'a>>> {
        let mut explicit = instruction.operands.iter().filter(|operand| !is_implicit(operand));
        let number = |operand: Option<&Operand>| match operand {
            Some(&Operand::Immediate(value)) => Some(value),
            _ => None,
        };
        let mut arguments: Vec<Option<Argument>> = vec![None; encoding.sources.len()];
        for field in &encoding.fields {
            match *field {
                // SelectionDAG writes a bit that is set as -1.
                Field::Fixed(value) => {
                    number(explicit.next()).filter(|&it| it == value || (it, value) == (-1, 1)).map(drop)?
                }
                Field::Undefined => is_undefined(explicit.next()?.as_virtual()?).then_some(())?,
                Field::Exec => return None,
                // MIR numbers the bytes, the words and then the dword. Readers put the dword first.
                Field::Selector(index) => {
                    let part = number(explicit.next()).filter(|part| (0..=6).contains(part))?;
                    arguments[index].as_mut()?.modifiers |= ((part + 1) % 7) << MODIFIER_BITS;
                }
                Field::Source(index) => {
                    let source = &encoding.sources[index];
                    let plain = if source.format.is_packed() { OP_SEL_HI } else { 0 };
                    let modifiers =
                        if source.reader.is_some() { number(explicit.next())? ^ plain } else { 0 };
                    let operand = match source.access {
                        Access::Scc | Access::Vcc => find_condition_operand(instruction),
                        _ => explicit.next(),
                    };
                    let argument = Argument { operand: operand?, modifiers };
                    let first = *arguments[index].get_or_insert(argument);
                    (self.understands(source, argument) && first.is_same_as(argument)).then_some(())?;
                }
            }
        }
        explicit.next().is_none().then(|| arguments.into_iter().collect())?
    }

    fn understands(&self, source: &Source, Argument { operand, modifiers }: Argument) -> bool {
        let is_mixed = source.reader.is_some_and(|reader| self.rules.function_name(reader) == "mixed");
        let knows_operand = match (operand, source.access) {
            (Operand::Immediate(value), Access::Range { min, max, step }) => {
                step == 1 && (min..=max).contains(value)
            }
            (_, Access::Range { .. }) => false,
            // llc writes a constant of v_fma_mix as an f16, also where the instruction reads an f32.
            (&Operand::Immediate(value), _) => !is_mixed || value == 0 || modifiers & OP_SEL_HI != 0,
            (Operand::Register(register), _) => register.as_virtual().is_some() || is_exec(operand),
            (Operand::Other(text), _) => text.starts_with("%stack."),
            _ => false,
        };
        // A bit that makes no difference to the reader is one that it does not know. Each part of this
        // value differs from the others, and is negative.
        let seen = |modifiers: i64| {
            let (reader, parameters) = (source.reader?, vec![1; self.rules.parameters.len()]);
            let probe = 0xc1a2_c3a4_c5a6_c7a8 >> (64 - self.rules.signature(reader)?.1);
            self.rules.call(reader, &[probe, modifiers.cast_unsigned()], &parameters)
        };
        let mut bits = (0..MODIFIER_BITS).map(|bit| 1 << bit).filter(|bit| modifiers & bit != 0);
        knows_operand
            && modifiers >> MODIFIER_BITS == 0
            && bits.all(|bit| seen(modifiers ^ bit) != seen(modifiers))
    }

    /// Whether a call is no constant, given which arguments are none. It is `None` if the call needs
    /// what the graph lacks: a primitive that is no operation, or an unusual width.
    fn in_graph(&self, instance: &Instance, variables: &[bool]) -> Option<bool> {
        let is_operation = self.rules.op(self.rules.function_name(instance.function)).is_some();
        match instance.body() {
            _ if !variables.contains(&true) => Some(false),
            _ if is_operation => {
                instance.widths.iter().all(|width| matches!(width, 1 | 8 | 16 | 32 | 64)).then_some(true)
            }
            body => self.varies(body?, &mut variables.to_vec()),
        }
    }

    fn varies(&self, expr: &Expr, scope: &mut Vec<bool>) -> Option<bool> {
        match &expr.kind {
            ExprKind::Literal(_) => Some(false),
            ExprKind::Variable(index) => Some(scope[*index]),
            ExprKind::Call(instance, operands) => {
                let operands: Option<Vec<_>> =
                    operands.iter().map(|operand| self.varies(operand, scope)).collect();
                self.in_graph(instance, &operands?)
            }
            ExprKind::Let(values) => {
                let mut inner = scope.clone();
                for value in values {
                    let varies = self.varies(value, &mut inner)?;
                    inner.push(varies);
                }
                inner.pop()
            }
            ExprKind::Named(_, inner) | ExprKind::Flagged(_, inner) => self.varies(inner, scope),
        }
    }
}

impl Argument<'_> {
    fn is_same_as(self, other: Self) -> bool {
        self.modifiers == other.modifiers
            && match (self.operand, other.operand) {
                (Operand::Register(a), Operand::Register(b)) => (&a.name, &a.subreg) == (&b.name, &b.subreg),
                (a, b) => a == b,
            }
    }
}

impl Decoded<'_> {
    /// Where one of its results is, and the function that gives it.
    pub fn result(&self, register: VReg) -> Option<(Place, FunctionId)> {
        let results = &self.encoding.results;
        let is_it = |def: &Register| def.as_virtual() == Some(register);
        let &(place, _, function) = match self.instruction.defs.iter().position(is_it) {
            Some(index) => results.get(index)?,
            None if self.encoding.result_in_vcc => results.first()?,
            None if self.is_short_form => results.iter().find(|result| result.0 == Place::Mask)?,
            None => results.iter().find(|result| result.0 == Place::Scc)?,
        };
        Some((place, function?))
    }

    /// Whether it leaves the bits above a narrow result as they were.
    pub fn keeps_old_bits(&self) -> bool {
        self.encoding.fields.iter().any(|field| matches!(field, Field::Undefined))
    }
}

fn is_implicit(operand: &Operand) -> bool {
    operand.as_register().is_some_and(Register::is_implicit)
}

/// Returns the implicit operand that stands for the SCC or VCC that `instruction` reads.
fn find_condition_operand(instruction: &Instruction) -> Option<&Operand> {
    instruction.operands.iter().find(|operand| {
        operand
            .as_register()
            .is_some_and(|it| it.is_implicit() && !it.is_marked_def() && it.as_virtual().is_some())
    })
}

/// The bits that a source reads for an immediate.
pub(super) fn constant(source: &Source, immediate: i64) -> i64 {
    if source.format == Format::PackedF32 { immediate & 0xffff_ffff } else { immediate }
}

/// Whether it may raise an exception, as in strict floating point, and so must stay in its place.
fn is_strict(instruction: &Instruction) -> bool {
    const QUIET: [&str; 8] =
        ["_DIV_SCALE_", "_MED3_", "_MIN3_", "_MAX3_", "F32_I32", "F32_U32", "F64_I32", "F64_U32"];
    instruction.read().any(|register| register.name == Register::physical("mode").name)
        && !instruction.flags.iter().any(|flag| flag == "nofpexcept")
        && !QUIET.iter().any(|part| instruction.opcode.contains(part))
}
