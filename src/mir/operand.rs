//! Reads operands and types, and collects what they say about virtual registers.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::error::{Parsed, mistake};
use super::text::{argument_of, first_word, take_name, take_number, take_while};
use super::{Operand, Register, Type, VReg, VRegInfo};

const REGISTER_FLAGS: &[&str] = &[
    "implicit",
    "implicit-def",
    "def",
    "dead",
    "killed",
    "undef",
    "internal",
    "early-clobber",
    "debug-use",
    "renamable",
];

/// What starts with `%` and is not a register.
const REFERENCES: &[&str] =
    &["%bb.", "%stack.", "%fixed-stack.", "%subreg.", "%const.", "%jump-table.", "%ir.", "%ir-block."];

/// Far above LLVM's widest register, and low enough that no size overflows.
const MOST_TYPE_BITS: u32 = 1 << 24;

/// The virtual registers of the function being read.
pub struct Registers {
    pub info: BTreeMap<VReg, VRegInfo>,
    named: HashMap<String, VReg>,
    first_free: u32,
}

impl Registers {
    /// `text` is the whole function. Named registers get numbers above all that it mentions.
    pub fn new(text: &str, info: BTreeMap<VReg, VRegInfo>) -> Self {
        let mentioned = text.split('%').filter_map(|rest| Some(take_number(rest).ok()?.0));
        let highest = mentioned.chain(info.keys().map(|register| register.0)).max();
        Self { info, named: HashMap::new(), first_free: highest.map_or(0, |highest| highest + 1) }
    }

    /// `name` is what follows the `%`.
    pub fn lookup<'a>(&mut self, name: &'a str) -> Parsed<'a, VReg> {
        let register = if name.bytes().all(|byte| byte.is_ascii_digit()) {
            VReg(take_number(name)?.0)
        } else {
            let fresh = VReg(self.first_free + self.named.len() as u32);
            *self.named.entry_ref(name).or_insert(fresh)
        };
        self.info.entry(register).or_default();
        Ok(register)
    }

    /// Reads `flags %name.subreg:class(type)`. `None` if `text` is another kind of operand.
    pub fn register<'a>(&mut self, text: &'a str) -> Parsed<'a, Option<Register>> {
        let mut flags = Vec::new();
        let mut rest = text;
        while let Some(flag) = REGISTER_FLAGS.iter().find(|&&flag| flag == take_name(rest).0) {
            flags.push((*flag).to_owned());
            rest = rest[flag.len()..].trim_start();
        }
        let (name, mut tail) = take_name(rest.get(1..).unwrap_or_default());
        let mut register = match rest.bytes().next() {
            Some(b'$') if !name.is_empty() => Register::physical(name),
            Some(b'_') if name.is_empty() => Register::physical("noreg"),
            Some(b'%') if !REFERENCES.iter().any(|prefix| rest.starts_with(prefix)) => {
                Register::virt(self.lookup(name)?)
            }
            _ if flags.is_empty() => return Ok(None),
            _ => return Err(mistake(rest, "expected a register")),
        };
        register.flags = flags;
        while !tail.is_empty() {
            tail = self.suffix(&mut register, tail)?.trim_start();
        }
        Ok(Some(register))
    }

    /// Reads one of `.subreg`, `:class`, `(type)` and `(tied-def N)`, and returns the rest.
    fn suffix<'a>(&mut self, register: &mut Register, text: &'a str) -> Parsed<'a, &'a str> {
        let text = text.trim_start();
        let info = register.as_virtual().and_then(|register| self.info.get_mut(&register));
        let (name, rest) = take_name(text.get(1..).unwrap_or_default().trim_start());
        match (text.bytes().next(), info) {
            (Some(b'.'), _) if !name.is_empty() => register.subreg = Some(name.to_owned()),
            (Some(b':'), Some(_)) if name == "_" => {}
            (Some(b':'), Some(info)) if !name.is_empty() => {
                let class = info.class.get_or_insert_with(|| name.to_owned());
                if class != name {
                    return Err(mistake(name, format!("this register was given the class {class} before")));
                }
            }
            (Some(b'('), info) => {
                let (inner, rest) = text[1..].split_once(')').ok_or_else(|| mistake(text, "expected ')'"))?;
                if let Some(index) = inner.trim().strip_prefix("tied-def") {
                    register.tied_def = Some(take_number(index.trim_start())?.0);
                    return Ok(rest);
                }
                let info = info.ok_or_else(|| mistake(inner, "a physical register has no type"))?;
                let ty = parse_type(inner.trim())?;
                let known = *info.ty.get_or_insert(ty);
                if known != ty {
                    return Err(mistake(inner, format!("this register was given the type {known} before")));
                }
                return Ok(rest);
            }
            _ => return Err(mistake(text, "expected ',' after the register")),
        }
        Ok(rest)
    }

    pub fn operand<'a>(&mut self, text: &'a str) -> Parsed<'a, Operand> {
        if text.is_empty() {
            return Err(mistake(text, "expected an operand"));
        }
        if let Some(register) = self.register(text)? {
            return Ok(Operand::Register(register));
        }
        if text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            return parse_immediate(text).map(Operand::Immediate);
        }
        if let Some(number) = text.strip_prefix("%bb.") {
            return Ok(Operand::Block(take_number(number)?.0));
        }
        if let Some(name) = argument_of(text, "intrinsic") {
            let name = name.strip_prefix("@llvm.").ok_or_else(|| mistake(name, "expected @llvm.NAME"))?;
            return Ok(Operand::Intrinsic(name.to_owned()));
        }
        for (keyword, float) in [("intpred", false), ("floatpred", true)] {
            if let Some(name) = argument_of(text, keyword) {
                return Ok(Operand::Predicate { float, name: name.to_owned() });
            }
        }
        Ok(match parse_constant(text)? {
            Some(bits) => Operand::Constant { bits, text: text.to_owned() },
            None => Operand::Other(text.to_owned()),
        })
    }
}

pub fn parse_type(text: &str) -> Parsed<'_, Type> {
    let lane = |text: &str| match text.split_at_checked(1)? {
        ("s", bits) => bits.parse().ok().map(Type::scalar),
        ("p", address_space) => address_space.parse().ok().map(Type::pointer),
        _ => None,
    };
    let vector = |text: &str| {
        let (lanes, element) = text.strip_suffix('>')?.split_once('x')?;
        Some(Type { lanes: lanes.trim().parse().ok().filter(|&lanes| lanes > 1)?, ..lane(element.trim())? })
    };
    text.strip_prefix('<')
        .map_or_else(|| lane(text), vector)
        .filter(|ty| ty.lanes.checked_mul(ty.lane_bits).is_some_and(|bits| bits <= MOST_TYPE_BITS))
        .ok_or_else(|| mistake(text, "expected a type such as s32, p1 or <2 x s16>"))
}

fn parse_immediate(text: &str) -> Parsed<'_, i64> {
    let (digits, rest) = take_while(text, |c| c == '-' || c.is_ascii_digit());
    // Inline assembly explains its flag words in comments.
    let ends = rest.is_empty() || (rest.trim_start().starts_with("/*") && rest.ends_with("*/"));
    let value = digits.parse().or_else(|_| digits.parse().map(u64::cast_signed));
    value.ok().filter(|_| ends).ok_or_else(|| mistake(text, "expected a decimal integer that fits 64 bits"))
}

/// The bits of `TYPE VALUE`. `None` if `text` is not a constant of at most 128 bits.
fn parse_constant(text: &str) -> Parsed<'_, Option<u128>> {
    let (ty, value) = first_word(text);
    let bits = match ty {
        "half" => float_bits(value, "0xH", 5, 10),
        "bfloat" => float_bits(value, "0xR", 8, 7),
        "float" => double_bits(value).and_then(|bits| narrow(bits, 8, 23)),
        "double" => double_bits(value).map(u128::from),
        _ => match ty.strip_prefix('i').and_then(|width| width.parse::<u32>().ok()) {
            Some(width @ 1..=128) => integer_bits(value).map(|bits| bits & (u128::MAX >> (128 - width))),
            _ => return Ok(None),
        },
    };
    bits.map(Some).ok_or_else(|| mistake(value, format!("expected a value that {ty} holds exactly")))
}

fn integer_bits(value: &str) -> Option<u128> {
    match value {
        "true" => Some(1),
        "false" => Some(0),
        _ => value.parse().or_else(|_| value.parse().map(i128::cast_unsigned)).ok(),
    }
}

fn float_bits(value: &str, prefix: &str, exponent_bits: u32, fraction_bits: u32) -> Option<u128> {
    match value.strip_prefix(prefix) {
        Some(digits) => u16::from_str_radix(digits, 16).ok().map(u128::from),
        None => narrow(double_bits(value)?, exponent_bits, fraction_bits),
    }
}

/// LLVM writes a float of any type as the double with the same value.
fn double_bits(value: &str) -> Option<u64> {
    match value.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => value.parse().ok().map(f64::to_bits),
    }
}

/// The bits of a double in a smaller format, if no bit is lost. A cast would quiet signalling NaNs.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u128> {
    let highest = (1 << exponent_bits) - 1;
    let fraction = double & ((1 << 52) - 1);
    let dropped = 52 - fraction_bits;
    let (exponent, significand, shift) = match (double >> 52 & 0x7ff).cast_signed() {
        0 => (0, fraction, 63),
        0x7ff => (highest, fraction, dropped),
        biased => match biased - 1023 + highest / 2 {
            exponent if exponent >= highest => return None,
            exponent if exponent > 0 => (exponent, fraction, dropped),
            exponent => (0, fraction | 1 << 52, (dropped + 1 + exponent.unsigned_abs() as u32).min(63)),
        },
    };
    let sign_and_exponent = (double >> 63) << exponent_bits | exponent.cast_unsigned();
    (significand.trailing_zeros() >= shift)
        .then(|| (sign_and_exponent << fraction_bits | significand >> shift).into())
}
