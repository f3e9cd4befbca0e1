//! Makes random sequences of machine instructions, and writes what they mean as plain LLVM IR.
//!
//! It draws from every encoding with results and operands of at most 32 bits whose meaning does not
//! depend on the floating-point mode, which plain IR cannot state.

use std::fmt::Write;

use eggsel::RuleSet;
use eggsel::rules::FunctionId;
use eggsel::target::{Access, Encoding, Field, Input, Place, Read, Target, Unit};
use eggsel_verify::{Op, Primitive, Program, TermId, Terms};
use fastrand::Rng;

const ARGUMENTS: u32 = 4;

pub struct Sequence {
    pub text: String,
    /// By the measure that is applied to final assembly.
    pub cycles: f64,
    pub ir: String,
}

pub struct Generator<'a> {
    rules: &'a RuleSet,
    target: &'a Target,
    instructions: Vec<(&'a Encoding, FunctionId)>,
    random: Rng,
}

fn is_condition(access: Access) -> bool {
    matches!(access, Access::Mask | Access::Scc)
}

impl<'a> Generator<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target, seed: u64) -> Self {
        let mut instructions: Vec<(&Encoding, _)> = Vec::new();
        for encoding in rules.encodings.iter().filter(|encoding| target.meets(&encoding.when)) {
            let (place, width, Some(function)) = encoding.results[0] else { continue };
            let is_plain = |instance: &eggsel_verify::Instance| {
                let steps = instance.program().steps();
                steps.len() > 1
                    && steps.iter().all(|step| match step.op {
                        Op::Primitive(primitive) => !primitive.floats().0,
                        op => matches!(op, Op::Constant(_) | Op::Variable(_)),
                    })
            };
            let is_mask_logic = encoding.unit == Unit::Scalar && place == Place::Mask;
            if encoding.unit != Unit::Address
                && width <= 32
                && !is_mask_logic
                && encoding.sources.iter().all(|source| source.width <= 32)
                && !encoding.fields.iter().any(|field| matches!(field, Field::Exec))
                && rules.only_instance(function).is_some_and(|instance| is_plain(&instance))
                && instructions.iter().all(|known| known.1 != function)
            {
                instructions.push((encoding, function));
            }
        }
        Self { rules, target, instructions, random: Rng::with_seed(seed) }
    }

    pub fn sequence(&mut self, name: &str, length: usize) -> Sequence {
        let unit = if self.random.u8(..4) == 0 { Unit::Scalar } else { Unit::Vector };
        std::iter::repeat_with(|| self.attempt(name, length, unit)).flatten().next().unwrap()
    }

    /// Each instruction that reads no condition and makes none, once, on different arguments. The last
    /// operand is the first argument, so that an instruction that overwrites it needs no copy.
    pub fn each(&mut self) -> Vec<Sequence> {
        let plain = self.instructions.iter().filter_map(|&(encoding, instruction)| {
            let mut terms = Terms::default();
            let arguments = encoding.sources.iter().zip((0..encoding.sources.len() as u32).rev()).map(
                |(source, number)| match source.access {
                    Access::Range { max, .. } => Some(terms.constant((max * 7 / 8) as u128, source.width)),
                    access if is_condition(access) => None,
                    _ => {
                        let register = terms.variable(number, 32);
                        Some(terms.resize(register, source.width))
                    }
                },
            );
            let arguments: Vec<_> = arguments.collect::<Option<_>>().filter(|_| encoding.results[0].1 > 1)?;
            let result = terms.apply(&*self.rules.only_instance(instruction)?, &arguments);
            let text = self.rules.function_name(instruction).to_owned();
            let ir = function(&text, &terms.program(result), encoding.unit);
            Some(Sequence { text, cycles: self.cycles(encoding), ir })
        });
        plain.collect()
    }

    fn cycles(&self, encoding: &Encoding) -> f64 {
        if encoding.unit == Unit::Scalar { 0.5 } else { self.target.cycles(encoding.rate).into() }
    }

    fn constant(&mut self, access: Access) -> u64 {
        match (access, self.random.u8(..3)) {
            (Access::Range { min, max, .. }, _) => self.random.i64(min..=max) as u64,
            (_, 0) => self.random.u32(..).into(),
            _ => self.random.u64(..32),
        }
    }

    /// `None` if the instructions that were drawn do not fit together, or cannot be encoded.
    fn attempt(&mut self, name: &str, length: usize, unit: Unit) -> Option<Sequence> {
        let (mut terms, mut texts, mut cycles) = (Terms::default(), Vec::new(), 0.0);
        let (bank, mut previous): (_, Option<(TermId, Place)>) =
            (if unit == Unit::Scalar { Place::Sgpr } else { Place::Vgpr }, None);
        for _ in 0..length {
            let (encoding, function) =
                self.random.choice(&self.instructions).copied().filter(|it| it.0.unit == unit)?;
            let link = previous.map(|previous| (self.random.usize(..encoding.sources.len()), previous));
            let (mut arguments, mut reads, mut words) = (Vec::new(), Vec::new(), Vec::new());
            for (position, source) in encoding.sources.iter().enumerate() {
                let places = source.places(self.target);
                let (term, input, word) = match link.filter(|link| link.0 == position) {
                    // Nothing is promised of the bits above a short result.
                    Some((_, (term, place)))
                        if places.contains(&place) && terms[term].width >= source.width =>
                    {
                        (term, Input::Register(u64::MAX, place), "t".into())
                    }
                    Some(_) => return None,
                    None if is_condition(source.access) => return None,
                    None if places.contains(&bank) && self.random.u8(..4) > 0 => {
                        let number = self.random.u32(..ARGUMENTS);
                        (
                            terms.variable(number, 32),
                            Input::Register(number.into(), bank),
                            format!("a{number}"),
                        )
                    }
                    None => {
                        let bits = self.constant(source.access) & u64::MAX >> (64 - source.width);
                        let input = source.constant(bits, source.width, self.target).or_else(|| {
                            cycles += 0.5;
                            places.contains(&Place::Sgpr).then_some(Input::Register(!bits, Place::Sgpr))
                        });
                        (terms.constant(bits.into(), 32), input?, format!("{bits:#x}"))
                    }
                };
                arguments.push(terms.resize(term, source.width));
                reads.push(Read { input, modifiers: 0 });
                words.push(word);
            }
            encoding.cost(&reads, self.target).ok()?;
            cycles += self.cycles(encoding);
            let result = terms.apply(&*self.rules.only_instance(function)?, &arguments);
            // One that folds to a constant would make the test too easy.
            previous = Some((terms.value(result).is_none().then_some(result)?, encoding.results[0].0));
            texts.push(format!("{} {}", self.rules.function_name(function), words.join(" ")));
        }
        let (result, _) = previous.filter(|&(_, place)| place == bank)?;
        Some(Sequence { text: texts.join("; "), cycles, ir: function(name, &terms.program(result), unit) })
    }
}

fn function(name: &str, program: &Program, unit: Unit) -> String {
    let (steps, mut body) = (program.steps(), String::new());
    let value = |id: &TermId| match steps[id.index()].op {
        Op::Constant(value) => value.to_string(),
        Op::Variable(number) => format!("%a{number}"),
        _ => format!("%t{}", id.index()),
    };
    let mut last = String::new();
    for (index, step) in steps.iter().enumerate() {
        last = if let Op::Variable(number) = step.op { format!("%a{number}") } else { format!("%t{index}") };
        let Op::Primitive(primitive) = step.op else { continue };
        let typed = |id: &TermId| format!("i{} {}", steps[id.index()].width, value(id));
        let (all, to) = (step.operands.iter().map(typed).collect::<Vec<_>>(), format!("i{}", step.width));
        let (a, b) = (&all[0], step.operands.last().map(value).unwrap());
        let from = steps[step.operands[step.operands.len() - 1].index()].width;
        let mut first = |suffix: &str, text: String| {
            writeln!(body, "  {last}.{suffix} = {text}").unwrap();
            format!("{last}.{suffix}")
        };
        use Primitive::*;
        let text = match primitive {
            Add | Sub | Mul | And | Or | Xor | Udiv | Urem | Shl | Lshr | Ashr => {
                format!("{} {a}, {b}", primitive.name().trim_start_matches("bv"))
            }
            Not => format!("xor {a}, -1"),
            Eq | Ult | Slt => format!("icmp {} {a}, {b}", primitive.name()),
            Select => format!("select {}", all.join(", ")),
            Trunc | Zext | Sext => format!("{} {a} to {to}", primitive.name()),
            Hi => {
                format!("trunc i{from} {} to {to}", first("top", format!("lshr {a}, {}", from - step.width)))
            }
            Concat => {
                let [high, low] = [("high", 0), ("low", 1)]
                    .map(|(part, at)| first(part, format!("zext {} to {to}", all[at])));
                format!("or {to} {}, {low}", first("top", format!("shl {to} {high}, {from}")))
            }
            Ctpop | Bitreverse => format!("call {to} @llvm.{}({a})", primitive.name()),
            Ctlz | Cttz => format!("call {to} @llvm.{}({a}, i1 false)", primitive.name()),
            FloatFromSigned | FloatFromUnsigned => {
                let sign = if primitive == FloatFromSigned { 's' } else { 'u' };
                let float = if step.width == 16 { "half" } else { "float" };
                format!("bitcast {float} {} to {to}", first("float", format!("{sign}itofp {a} to {float}")))
            }
            other => panic!("no instruction that is drawn has {other:?}"),
        };
        writeln!(body, "  {last} = {text}").unwrap();
    }
    // A shader takes and returns scalar registers.
    let (convention, attribute) = if unit == Unit::Scalar { ("amdgpu_ps ", " inreg") } else { ("", "") };
    let arguments: Vec<_> = (0..ARGUMENTS).map(|number| format!("i32{attribute} %a{number}")).collect();
    let result = format!("i{}", steps[steps.len() - 1].width);
    format!(
        "define {convention}{result} @{name}({}) {{\n{body}  ret {result} {last}\n}}\n",
        arguments.join(", ")
    )
}
