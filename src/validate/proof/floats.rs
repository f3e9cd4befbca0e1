//! The normal form of calls. Two results that differ only in which NaN arithmetic makes count as equal.

use eggsel_verify::{FunctionId, Primitive, Width, signed};
use smallvec::SmallVec;

use super::dag::{Dag, Id, Ids, Kind};
use crate::mode::{DENORMALS_32, DENORMALS_64};
use crate::validate::approximate::{decode, encode, is_normal};
use crate::validate::semantics::{FREEZE, Guess, Meaning};

/// How far a search for the arithmetic behind a float follows selects and phis.
const DEPTH: u32 = 8;

/// Whether max(x, x) quiets a signalling NaN and flushes as the mode says. Before gfx9 it never flushes.
fn does_max_canonicalize(meaning: &Meaning, width: Width) -> bool {
    let fields = if width == 32 { DENORMALS_32 } else { DENORMALS_64 };
    meaning.mode.ieee
        && (meaning.semantics.target.has("min-max-flush") || meaning.mode.to_bits() & fields == fields)
}

impl Dag {
    pub fn call(&mut self, meaning: &Meaning, function: FunctionId, width: Width, operands: &[Id]) -> Id {
        let mut operands: Ids = operands.iter().map(|&operand| self.defined(operand)).collect();
        if function == FREEZE {
            return operands[0];
        }
        if let Some(values) = operands.iter().map(|&x| self.value(x)).collect::<Option<SmallVec<_, 4>>>() {
            let widths: SmallVec<_, 8> = operands.iter().map(|&x| self[x].width).chain([width]).collect();
            if let Some(value) = meaning.call(function, &widths, &values, Guess::Exact) {
                return self.constant(value, width);
            }
        }
        let named = |dag: &mut Self, name, operands: &[Id]| {
            meaning.semantics.rules.function(name).map(|other| dag.call(meaning, other, width, operands))
        };
        let is_one = |dag: &Self, x| {
            dag.value(x).is_some()
                && dag.value(x) == Primitive::FloatFromUnsigned.evaluate(width, 32, [1, 0, 0])
        };
        let simpler = match (meaning.semantics.name(function), &operands[..]) {
            ("carry", &[a, b]) => {
                let own = self[a].width;
                let sum = self.combine(&[(1, a), (1, b)], own + 1);
                Some(self.slice(sum, own, 1))
            }
            ("fmed3", &[x, zero, one]) if self.clamps(meaning, x, zero) && is_one(self, one) => {
                named(self, "fclamp", &[x])
            }
            ("ldexp", &[x, n]) => {
                self.power_of_two(n, width).and_then(|power| named(self, "fmul", &[x, power]))
            }
            ("fmul", &[x, one] | &[one, x]) if is_one(self, one) && self.is_canonical(meaning, x, DEPTH) => {
                Some(x)
            }
            // As the rule `frexp-exp-of-widened` proves.
            ("frexp-exp", &[x]) if self.is_widened(meaning, x) => {
                let single = self[x].operands[0];
                named(self, "frexp-exp", &[single])
            }
            ("fcanon", &[x]) if self.is_canonical(meaning, x, DEPTH) => Some(x),
            ("fmax" | "fmin", &[a, b]) if a == b && does_max_canonicalize(meaning, width) => {
                named(self, "fcanon", &[a])
            }
            // As the rules `fmin-of-signalling` and `fmax-of-signalling` prove.
            (name @ ("fmax" | "fmin"), &[a, b]) if meaning.semantics.target.has("minimum-number") => {
                let bare = [a, b].map(|x| self.operand_of(meaning, "fcanon", x).unwrap_or(x));
                (bare != [a, b]).then(|| named(self, name, &bare)).flatten()
            }
            ("fma", &[a, b, zero]) if self.value(zero) == Some(1 << (width - 1)) => {
                named(self, "fmul", &[a, b])
            }
            ("fma", &[a, b, c]) if is_one(self, a) => named(self, "fadd", &[b, c]),
            ("fma", &[a, b, c]) if is_one(self, b) => named(self, "fadd", &[a, c]),
            ("fma", &[a, b, c]) if self.is_zero_product(a, b) => {
                named(self, "fmul", &[a, b]).and_then(|zero| named(self, "fadd", &[zero, c]))
            }
            ("fma" | "fmul", &[a, b, ..]) => {
                // The sign of a product goes to the same factor, whichever had it.
                let [(a, one), (b, other)] = [a, b].map(|x| self.without_negation(x));
                let (first, second) = (a.min(b), a.max(b));
                operands[0] = if one != other { self.negate(first) } else { first };
                operands[1] = second;
                return self.node(Kind::Call(function), width, &operands);
            }
            _ => None,
        };
        if meaning.semantics.commutes(function) {
            operands[..2].sort_unstable();
        }
        simpler.unwrap_or_else(|| self.node(Kind::Call(function), width, &operands))
    }

    /// Whether the median of `x`, `low` and 1 is `x` clamped, as the rule `clamp-of-median` proves.
    fn clamps(&mut self, meaning: &Meaning, x: Id, low: Id) -> bool {
        meaning.mode.dx10_clamp && self.value(low) == Some(0) && self.is_canonical(meaning, x, DEPTH)
    }

    /// The operand of `x`, if that is a call of `function`.
    fn operand_of(&self, meaning: &Meaning, function: &str, x: Id) -> Option<Id> {
        matches!(self[x].kind, Kind::Call(own) if meaning.semantics.name(own) == function)
            .then(|| self[x].operands[0])
    }

    /// Whether it is an f32 as an f64, with the same exponent.
    fn is_widened(&self, meaning: &Meaning, x: Id) -> bool {
        let keeps_exponent = meaning.mode.fp32_input_denormals && meaning.semantics.target.has("gfx7-alu");
        self.operand_of(meaning, "fconv", x)
            .is_some_and(|single| keeps_exponent && (self[single].width, self[x].width) == (32, 64))
    }

    /// The normal float that is 2 to the `n`, for a constant `n`.
    fn power_of_two(&mut self, n: Id, width: Width) -> Option<Id> {
        let power = 2f64.powi(signed(self.value(n)?, 32) as i32);
        Some(self.constant(encode(power, width).filter(|_| is_normal(power, width))?, width))
    }

    /// Whether they are a zero and a finite constant.
    fn is_zero_product(&self, a: Id, b: Id) -> bool {
        let [a, b] = [a, b].map(|x| self.value(x).and_then(|bits| decode(bits, self[x].width)));
        a.zip(b).is_some_and(|(a, b)| (a == 0.0 || b == 0.0) && a * b == 0.0)
    }

    pub fn negate(&mut self, x: Id) -> Id {
        let width = self[x].width;
        let sign = self.constant(1 << (width - 1), width);
        self.bitwise(Primitive::Xor, x, sign)
    }

    /// `x` or its negation, whichever has the simpler sign, and whether it is the negation.
    pub fn without_negation(&mut self, x: Id) -> (Id, bool) {
        let sign = self.sign(x);
        match self[sign].kind {
            Kind::Constant(1) | Kind::Primitive(Primitive::Not) => (self.negate(x), true),
            _ => (x, false),
        }
    }

    /// Whether `fcanon` leaves `x` as it is.
    fn is_canonical(&mut self, meaning: &Meaning, x: Id, depth: u32) -> bool {
        let (width, operands) = (self[x].width, self[x].operands.clone());
        let all = |dag: &mut Self, arms: &[Id]| {
            depth > 0 && arms.iter().all(|&arm| dag.is_canonical(meaning, arm, depth - 1))
        };
        match self[x].kind {
            Kind::Constant(value) => {
                let fcanon = meaning.semantics.rules.function("fcanon");
                fcanon.and_then(|fcanon| meaning.call(fcanon, &[width, width], &[value], Guess::Exact))
                    == Some(value)
            }
            Kind::Call(function) => meaning.is_canonical(function, width),
            Kind::Primitive(Primitive::Select) => all(self, &operands[1..]),
            Kind::Choice(_) => all(self, &operands),

            Kind::Concat => {
                // A select of two constants has lost the zeros that they share.
                if let Some(switch) = self.switch(x) {
                    let arms = [false, true].map(|value| self.given(meaning, x, switch, value));
                    return all(self, &arms);
                }
                // The sign does not matter.
                let magnitude = self.slice(x, 0, width - 1);
                let whole =
                    self[magnitude].operands.first().copied().filter(|&whole| self[whole].width == width);
                self[magnitude].kind == Kind::Slice(0) && whole.is_some_and(|whole| all(self, &[whole]))
            }
            _ => false,
        }
    }
}
