//! What one line of final assembly is, and what it is estimated to cost.

use crate::target::{Rate, Target};

/// Waits, hints and the end of a function. They follow from the other instructions, and are not counted.
const FREE: [&str; 9] = [
    "s_wait",
    "s_nop",
    "s_delay_alu",
    "s_clause",
    "s_setpc",
    "s_set_pc",
    "s_endpgm",
    "s_sendmsg",
    "s_code_end",
];

/// The first word of each mnemonic.
const FAMILIES: [&str; 11] =
    ["v", "s", "ds", "global", "flat", "scratch", "buffer", "tbuffer", "image", "exp", "export"];

const LOOP_FACTOR: f64 = 4.0;
const LOOP_LEVELS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Valu,
    /// Scalar arithmetic, branches and barriers.
    Salu,
    /// Global, flat, scratch, buffer and image accesses, and exports.
    Vmem,
    Smem,
    Lds,
}

/// An instruction that counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Without its comment.
    pub text: String,
    /// How many loops it is in.
    pub depth: u8,
    /// The line of the last `.loc` before it, or 0.
    pub source: u32,
}

impl Instruction {
    /// Whether a trimmed line is an instruction that counts.
    pub(super) fn counts(text: &str) -> bool {
        let word = text.split_whitespace().next().unwrap_or_default();
        let is_free = FREE.iter().any(|start| word.starts_with(start)) || word.contains("inst_prefetch");
        !is_free && !word.ends_with(':') && FAMILIES.contains(&word.split('_').next().unwrap_or_default())
    }

    pub fn mnemonic(&self) -> &str {
        self.text.split_whitespace().next().unwrap_or_default()
    }

    /// The mnemonic of each half of a dual-issue pair, or else the only one, without its encoding.
    pub fn operations(&self) -> impl Iterator<Item = &str> {
        let mnemonics = self.text.split(" :: ").filter_map(|half| half.split_whitespace().next());
        mnemonics.map(|mnemonic| mnemonic.trim_end_matches("_e32").trim_end_matches("_e64"))
    }

    pub fn unit(&self) -> Unit {
        match self.mnemonic().split_once('_') {
            Some(("v", _)) => Unit::Valu,
            Some(("s", rest)) if rest.contains("load") => Unit::Smem,
            Some(("s", _)) => Unit::Salu,
            Some(("ds", _)) => Unit::Lds,
            _ => Unit::Vmem,
        }
    }

    /// The cycles of one execution. A dual-issue pair takes as long as one of its halves.
    pub fn cycles(&self, target: &Target) -> f64 {
        match (self.unit(), self.operations().next()) {
            (Unit::Salu, _) => 0.5,
            (Unit::Valu, Some(name)) => rates(name).map(|rate| target.cycles(rate)).fold(1, u32::max).into(),
            _ => 1.0,
        }
    }

    /// How often it is assumed to run.
    pub fn frequency(&self) -> f64 {
        LOOP_FACTOR.powi(self.depth.min(LOOP_LEVELS).into())
    }
}

/// The slow classes that a vector instruction belongs to.
fn rates(name: &str) -> impl Iterator<Item = Rate> {
    const TRANSCENDENTAL: [&str; 7] = ["rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"];
    const MULTIPLY: [&str; 8] = [
        "v_mul_lo_u32",
        "v_mul_lo_i32",
        "v_mul_hi_u32",
        "v_mul_hi_i32",
        "v_mad_u64_u32",
        "v_mad_i64_i32",
        "v_mad_co_u64_u32",
        "v_mad_co_i64_i32",
    ];
    let classes = [
        (Rate::Transcendental, name.split('_').nth(1).is_some_and(|word| TRANSCENDENTAL.contains(&word))),
        (Rate::Double, name.contains("_f64")),
        (Rate::Multiply, MULTIPLY.contains(&name)),
        (Rate::Wide, ["_b64", "_i64", "_u64"].iter().any(|ty| name.contains(ty))),
    ];
    classes.into_iter().filter_map(|(rate, holds)| holds.then_some(rate))
}
