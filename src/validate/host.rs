//! The commonest float operations on the host's own unit, which is far faster than their definitions.
//!
//! It answers only where no mode matters: for normal numbers and zeros. A test compares the two.

use eggsel_verify::{Format, Width};

use super::approximate::{decode, encode, is_normal};

pub fn value(name: &str, widths: &[Width], operands: &[u128]) -> Option<u128> {
    let width = widths[0];
    if name == "fclass" {
        return Some(operands[1] >> class(operands[0], width)? & 1);
    }
    let float = |index: usize| {
        decode(operands[index], width).filter(|&x| width > 16 && (x == 0.0 || is_normal(x, width)))
    };
    // An f64 has enough bits for a sum or a product of two f32 to be rounded twice.
    let result = match name {
        "fadd" => float(0)? + float(1)?,
        "fmul" => float(0)? * float(1)?,
        "fma" if width == 32 => (float(0)? as f32).mul_add(float(1)? as f32, float(2)? as f32).into(),
        "fma" => float(0)?.mul_add(float(1)?, float(2)?),
        "fcanon" => return float(0).map(|_| operands[0]),
        "fmin" | "fmax" => {
            let first_is_less = float(0)?.total_cmp(&float(1)?).is_lt();
            return Some(operands[usize::from(first_is_less == (name == "fmax"))]);
        }
        "flt" => return Some((float(0)? < float(1)?).into()),
        "fle" => return Some((float(0)? <= float(1)?).into()),
        "feq" => return Some((float(0)? == float(1)?).into()),
        _ => return None,
    };
    encode(result, width).filter(|_| is_normal(result, width) && is_normal(result / 2.0, width))
}

/// The bit of `fclass`'s mask that a float has.
pub fn class(float: u128, width: Width) -> Option<u32> {
    let format = Format::of(width)?;
    let (size, infinity) = (float & !(1 << (width - 1)), format.infinity());
    let step = match size {
        _ if size > infinity => return Some((size >= format.nan()).into()),
        0 => 0,
        _ if size & infinity == 0 => 1,
        _ => 2 + u32::from(size == infinity),
    };
    Some(if size == float { 6 + step } else { 5 - step })
}

#[cfg(test)]
mod tests {
    use eggsel_verify::{Format, Op, mask};

    use crate::rules::RuleSet;

    #[test]
    fn it_agrees_with_the_definitions_in_every_mode() {
        let (rules, mut random) = (RuleSet::builtin().unwrap(), fastrand::Rng::with_seed(1));
        let names = ["fadd", "fmul", "fma", "fcanon", "fmin", "fmax", "flt", "fle", "feq", "fclass"];
        for (name, width) in names.into_iter().flat_map(|name| [(name, 32), (name, 64)]) {
            let widths = match name {
                "fma" => vec![width; 4],
                "fcanon" => vec![width; 2],
                "fclass" => vec![width, 32, 1],
                "flt" | "fle" | "feq" => vec![width, width, 1],
                _ => vec![width; 3],
            };
            let instance = rules.instance(rules.function(name).unwrap(), &widths).unwrap();
            let format = Format::of(width).unwrap();
            let (least, one) = (1 << (format.precision() - 1), format.parse("1").unwrap());
            let mut answers = 0;
            for _ in 0..4000 {
                let float = |&width: &u8| {
                    let near = [0, least, one / 2, one, one, format.infinity()][random.usize(..6)];
                    let far = [0, 1, random.u128(..least), random.u128(..64 * least)][random.usize(..4)];
                    let size = if random.bool() { near + far } else { near.saturating_sub(far) };
                    (size ^ u128::from(random.bool()) << (width - 1)) & mask(width)
                };
                let operands: Vec<_> = widths[..widths.len() - 1].iter().map(float).collect();
                let Some(found) = super::value(name, &widths, &operands) else { continue };
                let mode = random.u64(..);
                let expected = instance.program().interpret(|step, _| match step.op {
                    Op::Variable(number) => Some(operands[number as usize]),
                    Op::Parameter(number) => Some((mode >> number & 1).into()),
                    _ => None,
                });
                assert_eq!(Some(found), expected, "{name} of {operands:x?}");
                answers += 1;
            }
            assert!(answers > 400, "{name}");
        }
    }
}
