//! IEEE 754 arithmetic on encodings, rounding to nearest with ties to even.
//!
//! Denormals are kept, and every NaN that comes out is [`Format::nan`].

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Primitive, Width, mask, signed};

/// One of the binary interchange formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Single,
    Double,
}

/// Runs `$body` with `$F` as the soft-float type of `$format`.
macro_rules! with_type {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Format::Half => {
                type $F = Half;
                $body
            }
            Format::Single => {
                type $F = Single;
                $body
            }
            Format::Double => {
                type $F = Double;
                $body
            }
        }
    };
}

impl Format {
    pub fn of(width: Width) -> Option<Format> {
        match width {
            16 => Some(Format::Half),
            32 => Some(Format::Single),
            64 => Some(Format::Double),
            _ => None,
        }
    }

    /// The number of significand bits, with the hidden one.
    pub fn precision(self) -> u32 {
        with_type!(self, F => F::PRECISION as u32)
    }

    pub fn infinity(self) -> u128 {
        with_type!(self, F => F::INFINITY.to_bits())
    }

    /// The positive quiet NaN without a payload.
    pub fn nan(self) -> u128 {
        with_type!(self, F => F::NAN.to_bits())
    }

    /// The float nearest to a decimal number, or `inf`, `-inf` or `nan`.
    pub fn parse(self, text: &str) -> Option<u128> {
        // Rust's parser is the stricter one, and the soft-float one asserts on some malformed text.
        text.parse::<f64>().ok()?;
        with_type!(self, F => text.parse::<F>().ok().map(encode))
    }

    /// The same number as an `f64`, which holds every format exactly.
    pub fn to_f64(self, bits: u128) -> f64 {
        let double: Double = with_type!(self, F => F::from_bits(bits).convert(&mut false).value);
        f64::from_bits(double.to_bits() as u64)
    }
}

fn encode<F: Float>(value: F) -> u128 {
    if value.is_nan() { F::NAN.to_bits() } else { value.to_bits() }
}

/// A float primitive's result of `width` bits. `from` is the width of its operands.
pub(crate) fn evaluate(primitive: Primitive, width: Width, from: Width, operands: [u128; 3]) -> Option<u128> {
    let [a, ..] = operands;
    let widened =
        || Some::<Quad>(with_type!(Format::of(from)?, F => F::from_bits(a).convert(&mut false).value));
    Some(match primitive {
        Primitive::FloatToSigned => {
            let largest = (mask(width) >> 1) as i128;
            widened()?.to_i128(128).value.clamp(-largest - 1, largest) as u128
        }
        Primitive::FloatToUnsigned => widened()?.to_u128(128).value.min(mask(width)),
        Primitive::FloatConvert => {
            with_type!(Format::of(width)?, F => encode::<F>(widened()?.convert(&mut false).value))
        }
        _ => with_type!(Format::of(width)?, F => arithmetic::<F>(primitive, from, operands)?),
    })
}

fn arithmetic<F: Float>(primitive: Primitive, from: Width, [a, b, c]: [u128; 3]) -> Option<u128> {
    let float = F::from_bits;
    let result = match primitive {
        Primitive::SomeNan => return Some(a | F::NAN.to_bits()),
        Primitive::FloatAdd => float(a) + float(b),
        Primitive::FloatMul => float(a) * float(b),
        Primitive::FloatFma => float(a).mul_add(float(b), float(c)),
        Primitive::FloatFloor => float(a).round_to_integral(Round::TowardNegative),
        Primitive::FloatCeil => float(a).round_to_integral(Round::TowardPositive),
        Primitive::FloatTrunc => float(a).round_to_integral(Round::TowardZero),
        Primitive::FloatNearest => float(a).round_to_integral(Round::NearestTiesToEven),
        Primitive::FloatFromSigned => F::from_i128(signed(a, from)),
        Primitive::FloatFromUnsigned => F::from_u128(a),
        _ => return None,
    };
    Some(encode(result.value))
}
