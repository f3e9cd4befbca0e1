//! The functions that everything else is defined from, and their values on constants.

use crate::{Format, MAX_WIDTH, Width, float, mask, signed};

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident $name:literal $signature:literal,)*) => {
        /// A built-in function. The integer ones mean what they do in SMT-LIB. The float ones are
        /// IEEE 754's, rounding to nearest, and every NaN that they return is the literal `nan`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            $(#[doc = concat!("`", $name, "`, with widths `", $signature, "`.")] $(#[$doc])* $variant,)*
        }

        impl Primitive {
            pub const ALL: &[Primitive] = &[$(Primitive::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Primitive::$variant => $name,)* }
            }

            /// The widths of the operands, then that of the result.
            pub(crate) fn widths(self) -> &'static str {
                match self { $(Primitive::$variant => $signature,)* }
            }
        }
    };
}

primitives! {
    Add "add" "w w w",
    Sub "sub" "w w w",
    Mul "mul" "w w w",
    And "and" "w w w",
    Or "or" "w w w",
    Xor "xor" "w w w",
    Not "not" "w w",
    Udiv "udiv" "w w w",
    Urem "urem" "w w w",
    Shl "bvshl" "w w w",
    Lshr "bvlshr" "w w w",
    Ashr "bvashr" "w w w",
    Eq "eq" "w w 1",
    Ult "ult" "w w 1",
    Slt "slt" "w w 1",
    Select "select" "1 w w w",
    Trunc "trunc" "v w",
    Zext "zext" "v w",
    Sext "sext" "v w",
    /// It is `trunc` or `zext`, whichever the widths call for.
    Resize "resize" "v w",
    Hi "hi" "2w w",
    /// In a [`Term`](crate::Term) the two parts may differ in width.
    Concat "concat" "w w 2w",
    Ctpop "ctpop" "w w",
    Ctlz "ctlz" "w w",
    Cttz "cttz" "w w",
    Bitreverse "bitreverse" "w w",
    FloatAdd "ieee-add" "w w w",
    FloatMul "ieee-mul" "w w w",
    FloatFma "ieee-fma" "w w w w",
    FloatFloor "ieee-floor" "w w",
    FloatCeil "ieee-ceil" "w w",
    FloatTrunc "ieee-trunc" "w w",
    FloatNearest "ieee-nearest" "w w",
    FloatConvert "ieee-convert" "v w",
    /// It rounds towards zero and saturates, and a NaN gives 0.
    FloatToSigned "ieee-to-signed" "v w",
    /// It rounds towards zero and saturates, and a NaN gives 0.
    FloatToUnsigned "ieee-to-unsigned" "v w",
    FloatFromSigned "ieee-from-signed" "v w",
    FloatFromUnsigned "ieee-from-unsigned" "v w",
    /// The quiet NaN with its operand's sign and payload. It marks the places where a
    /// specification would allow any other quiet NaN.
    SomeNan "some-nan" "w w",
}

impl Primitive {
    /// Whether the first two operands may be exchanged.
    pub fn commutes(self) -> bool {
        use Primitive::*;
        matches!(self, Add | Mul | And | Or | Xor | Eq | FloatAdd | FloatMul | FloatFma)
    }

    /// Whether the operands are floats, and whether the result is one.
    pub fn floats(self) -> (bool, bool) {
        use Primitive::*;
        match self {
            FloatAdd | FloatMul | FloatFma | FloatFloor | FloatCeil | FloatTrunc | FloatNearest
            | FloatConvert | SomeNan => (true, true),
            FloatToSigned | FloatToUnsigned => (true, false),
            FloatFromSigned | FloatFromUnsigned => (false, true),
            _ => (false, false),
        }
    }

    /// What the signature cannot say about the widths of the last operand and of the result.
    pub fn check(self, from: Width, to: Width) -> Result<(), String> {
        let (reads_float, makes_float) = self.floats();
        for (is_float, width) in [(reads_float, from), (makes_float, to)] {
            if is_float && Format::of(width).is_none() {
                return Err(format!("a float has 16, 32 or 64 bits, not {width}"));
            }
        }
        match self {
            Primitive::Trunc if to > from => Err(format!("`trunc` cannot widen {from} bits to {to}")),
            Primitive::Zext | Primitive::Sext if to < from => {
                Err(format!("`{}` cannot narrow {from} bits to {to}", self.name()))
            }
            _ => Ok(()),
        }
    }

    /// The result of `width` bits, where the last operand has `from` bits. It is `None` only at
    /// widths that [`check`](Self::check) refuses.
    #[inline]
    pub fn evaluate(self, width: Width, from: Width, operands: [u128; 3]) -> Option<u128> {
        use Primitive::*;
        let [a, b, c] = operands;
        let amount = || b.min(MAX_WIDTH.into()) as u32;
        let spare = u32::from(MAX_WIDTH - width);
        let value = match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Not => !a,
            Udiv => a.checked_div(b).unwrap_or(u128::MAX),
            Urem => a.checked_rem(b).unwrap_or(a),
            Shl => a.unbounded_shl(amount()),
            Lshr => a.unbounded_shr(amount()),
            Ashr => signed(a, width).unbounded_shr(amount()) as u128,
            Eq => (a == b).into(),
            Ult => (a < b).into(),
            Slt => (signed(a, from) < signed(b, from)).into(),
            Select if a == 1 => b,
            Select => c,
            Trunc | Zext | Resize => a,
            Sext => signed(a, from) as u128,
            Hi => a >> (from - width),
            Concat => a << from | b,
            Ctpop => a.count_ones().into(),
            Ctlz => (a.leading_zeros() - spare).into(),
            Cttz => a.trailing_zeros().min(width.into()).into(),
            Bitreverse => a.reverse_bits() >> spare,
            _ => float::evaluate(self, width, from, operands)?,
        };
        Some(value & mask(width))
    }
}
