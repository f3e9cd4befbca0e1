//! Values for the functions that the semantics leave open, so that code can be run.
//!
//! No proof uses the approximations. Nothing is given for denormals and other operands on which
//! processors may differ, and a run that needs one learns nothing about the value.

use eggsel_verify::{Format, Primitive, Width, mask, signed};

use super::evaluate::stir;
use super::semantics::Guess;

/// `width` is that of the first operand.
pub fn value(name: &str, width: Width, operands: &[u128], guess: Guess) -> Option<u128> {
    match guess {
        Guess::Exact if name.ends_with("-payload") => None,
        Guess::Nearest { payload } if name.ends_with("-payload") => payload,
        Guess::Anything if name.ends_with("-payload") => Some(0),
        Guess::Anything if name == "ldexp-bits" && signed(operands[1], 32).abs() < 1000 => {
            encode(decode(operands[0], width)? * 2f64.powi(signed(operands[1], 32) as i32), width)
        }
        // Far from any real value, but without the infinities that would make many values alike.
        Guess::Anything => {
            let words = name.bytes().map(u64::from).chain(operands.iter().map(|&operand| operand as u64));
            encode(0.5 + (words.fold(0, stir) >> 11) as f64 / (1u64 << 53) as f64, width)
        }
        _ => {
            let bits = nearest(name.strip_suffix("-bits").unwrap_or(name), width, operands, guess)?;
            match guess {
                _ if !name.ends_with("-bits") || !decode(bits, width)?.is_nan() => Some(bits),
                Guess::Nearest { payload } => Some(bits | payload? & mask(width)),
                _ => None,
            }
        }
    }
}

fn nearest(name: &str, width: Width, operands: &[u128], guess: Guess) -> Option<u128> {
    let is_plain = |x: f64| x == 0.0 || !x.is_finite() || is_normal(x, width);
    let float = |index: usize| decode(*operands.get(index)?, width).filter(|&x| is_plain(x));
    let limit: f64 = if width == 64 { 1e100 } else { 1e12 };
    let moderate = |x: f64| (limit.recip()..limit).contains(&x.abs());
    let x = float(0)?;
    let exponent = if x.is_normal() { (x.to_bits() >> 52 & 0x7ff) as i32 - 1022 } else { 0 };
    let result = match name {
        // Processors differ on infinities.
        "frexp-exp" | "frexp-mant" | "fract" if !x.is_finite() => return None,
        "frexp-exp" => return Some((exponent as u32).into()),
        "frexp-mant" => x / 2.0 / 2f64.powi(exponent - 1),
        "ldexp" => {
            let n = signed(*operands.get(1)?, 32).clamp(-1000, 1000) as i32;
            return encode(x * 2f64.powi(n), width).filter(|_| width < 64 && n.abs() < 800 || n.abs() < 1000);
        }
        "fract" => Some(x - x.floor()).filter(|&rest| x >= 0.0 || rest < 0.999)?,
        // Only integer division uses it, and the quotient is exact however it rounds.
        "rcp-iflag" => x.recip(),
        _ if guess == Guess::Exact => return None,
        "rcp" => x.recip(),
        "rsq" => x.sqrt().recip(),
        "sqrt" => x.sqrt(),
        "exp2" => x.exp2(),
        "log2" => x.log2(),
        "sin" if x.abs() < 256.0 => (x * std::f64::consts::TAU).sin(),
        "cos" if x.abs() < 256.0 => (x * std::f64::consts::TAU).cos(),
        // The steps of a division scale nothing and mend nothing when the operands are moderate.
        "div-fmas" if operands.get(3) == Some(&0) => {
            return Primitive::FloatFma.evaluate(width, width, [operands[0], operands[1], operands[2]]);
        }
        "div-scale" | "div-scale-flag" | "div-fixup" => {
            let (bottom, top) = (float(1)?, float(2)?);
            let is_special = [bottom, top].iter().any(|x| !x.is_normal());
            match name {
                "div-fixup" if is_special => top / bottom,
                "div-scale" if bottom == 0.0 || top == 0.0 => f64::NAN,
                "div-scale-flag" if bottom == 0.0 || top == 0.0 => return Some(0),
                _ if !(moderate(bottom) && moderate(top)) => return None,
                "div-scale" => x,
                "div-scale-flag" => return Some(0),
                _ => Some(x.copysign(bottom * top)).filter(|x| x.is_finite())?,
            }
        }
        _ => return None,
    };
    encode(result, width).filter(|&bits| decode(bits, width).is_some_and(is_plain))
}

pub fn is_normal(x: f64, width: Width) -> bool {
    match width {
        16 => (0.5f64.powi(14)..=65504.0).contains(&x.abs()),
        32 => (x as f32).is_normal(),
        _ => x.is_normal(),
    }
}

pub fn decode(bits: u128, width: Width) -> Option<f64> {
    Some(match Format::of(width)? {
        Format::Half => Format::Half.to_f64(bits),
        Format::Single => f32::from_bits(bits as u32).into(),
        Format::Double => f64::from_bits(bits as u64),
    })
}

pub fn encode(x: f64, width: Width) -> Option<u128> {
    match Format::of(width)? {
        format if x.is_nan() => Some(format.nan()),
        Format::Half => Primitive::FloatConvert.evaluate(16, 64, [x.to_bits().into(), 0, 0]),
        Format::Single => Some((x as f32).to_bits().into()),
        Format::Double => Some(x.to_bits().into()),
    }
}
