//! Float operations on values that LLVM does not fix to the last bit.
//!
//! Such a value is a span. Most operations are monotonic, so their results lie between those at the
//! corners. Where that cannot be said, the result is left open.

use eggsel_verify::{Format, FunctionId, Width, mask};
use smallvec::SmallVec;

use crate::validate::approximate::{decode, encode, is_normal};
use crate::validate::evaluate::{Bits, hull, rank};
use crate::validate::host::class;
use crate::validate::semantics::{FREEZE, Guess, Meaning};

/// How far a result under `reassoc`, `arcp` or `afn` may be off, as a part of its largest term.
const REORDERED: f64 = 1.0 / (1 << 20) as f64;
/// Likewise for an approximation. The hardware's are within a few units of an f32's last place.
const APPROXIMATE: f64 = 1.0 / (1 << 18) as f64;
/// Beyond this size, or below its inverse, another order of operations may leave the range of an f32.
const MODERATE: f64 = 1e15;

/// What may make a result differ from that of the semantics.
#[derive(Clone, Copy, Default)]
pub struct Freedom {
    /// A product may go unrounded into a sum.
    pub contract: bool,
    pub reorder: bool,
    pub approximate: bool,
}

type Operands = SmallVec<u128, 4>;

pub struct Call<'c> {
    pub meaning: &'c Meaning<'c>,
    pub function: FunctionId,
    /// Those of the operands, and then the result's.
    pub widths: &'c [Width],
    pub operands: &'c [Bits],
}

impl Call<'_> {
    pub fn value(&self, freedom: Freedom) -> Bits {
        if self.function == FREEZE {
            return self.operands[0];
        }
        let result = match self.operands.iter().map(|bits| bits.get()).collect::<Option<Operands>>() {
            Some(values) => self.at(&values),
            None => self.over_corners(),
        };
        result.and_then(|result| self.loosen(result, freedom)).unwrap_or(Bits::unspecified(self.width()))
    }

    fn width(&self) -> Width {
        self.widths[self.widths.len() - 1]
    }

    fn name(&self) -> &str {
        self.meaning.semantics.name(self.function)
    }

    /// A new NaN has an open sign and payload.
    fn at(&self, values: &[u128]) -> Option<Bits> {
        let with =
            |payload| self.meaning.call(self.function, self.widths, values, Guess::Nearest { payload });
        with(None).map(Bits::known).or_else(|| {
            // LLVM may let a signalling NaN through as it is.
            let signals = values.iter().zip(self.widths).any(|(&x, &width)| class(x, width) == Some(0));
            let (zeros, ones) = (with(Some(0)).filter(|_| !signals)?, with(Some(u128::MAX))?);
            Some(Bits::partly(zeros, zeros ^ ones))
        })
    }

    /// The ends of an operand, or one quiet NaN twice.
    fn ends(&self, index: usize) -> Option<[u128; 2]> {
        let (bits, width) = (self.operands[index], self.widths[index]);
        if let Some(value) = bits.get() {
            return Some([value; 2]);
        }
        let format = Format::of(width)?;
        if bits.value & format.nan() == format.nan() {
            return Some([format.nan(); 2]);
        }
        bits.ends(width).filter(|ends| ends.iter().all(|end| end & format.infinity() != format.infinity()))
    }

    fn over_corners(&self) -> Option<Bits> {
        let ends = (0..self.operands.len()).map(|index| self.ends(index));
        let ends: SmallVec<_, 4> = ends.collect::<Option<_>>()?;
        let (name, from, width) = (self.name(), self.widths[0], self.width());
        let numbers = |index: usize| Some([decode(ends[index][0], from)?, decode(ends[index][1], from)?]);
        let keeps_sign = |ends: &[u128; 2]| (ends[0] ^ ends[1]) >> (from - 1) == 0;
        let [low, high] = numbers(0)?;
        let is_monotonic = match name {
            "fclass" => {
                let (first, last) = (class(ends[0][0], from)?, class(ends[0][1], from)?);
                let (classes, wanted) = ((2 << last) - (1 << first), self.operands[1].get()?);
                return [0, classes]
                    .contains(&(wanted & classes))
                    .then(|| Bits::known((wanted & classes != 0).into()));
            }
            "feq" | "flg" => {
                let [least, most] = numbers(1)?;
                let overlap = low <= most && least <= high;
                !overlap || low == high && least == most
            }
            "ldexp" => self.operands[1].open == 0,
            "rcp" | "rsq" | "rcp-iflag" | "div-fixup" | "div-scale" | "div-scale-flag" | "frexp-exp" => {
                ends.iter().all(keeps_sign)
            }
            "fract" | "frexp-mant" => high - low < 0.25 * low.abs().min(1.0),
            "fadd" | "fmul" | "fma" | "fmad" | "fmin" | "fmax" | "fmed3" | "fclamp" | "fcanon" | "ffloor"
            | "fceil" | "ftrunc" | "frndne" | "fconv" | "fptosi" | "fptoui" | "flt" | "fle" | "ford"
            | "sqrt" | "exp2" | "log2" | "div-fmas" | "sin" | "cos" => true,
            _ => false,
        };
        is_monotonic.then_some(())?;
        let wide = ends.iter().rev().fold(0, |wide, ends| wide << 1 | usize::from(ends[0] != ends[1]));
        let corners = (0..=wide).filter(|corner| corner & !wide == 0).map(|corner| {
            self.at(&ends
                .iter()
                .zip(0..)
                .map(|(ends, index)| ends[corner >> index & 1])
                .collect::<Operands>())
        });
        let corners: SmallVec<Bits, 8> = corners.collect::<Option<_>>()?;
        if width == 1 || matches!(name, "fptosi" | "fptoui" | "frexp-exp") {
            return corners.iter().all(|corner| *corner == corners[0]).then_some(corners[0]);
        }
        let (format, values) = (Format::of(width)?, corners.iter().map(|corner| corner.value));
        if values.clone().all(|value| value & format.nan() == format.nan()) {
            return Some(Bits::partly(format.nan(), mask(width) & !format.nan()));
        }
        let [least, most] = hull(values.clone(), width);
        let is_finite = values.clone().all(|value| value & format.infinity() != format.infinity());
        let result = (is_finite || least == most).then(|| Bits::between(least, most, width))?;
        match name {
            "sin" | "cos" => widen(result, width, 0.0, std::f64::consts::TAU * (high - low)),
            "fract" | "frexp-mant"
                if rank(corners[0].value, width) > rank(corners[corners.len() - 1].value, width) =>
            {
                None
            }
            _ => Some(result),
        }
    }

    fn loosen(&self, result: Bits, Freedom { contract, reorder, approximate }: Freedom) -> Option<Bits> {
        if !(contract || reorder || approximate) {
            return Some(result);
        }
        let (name, width) = (self.name(), self.width());
        let size = |index: usize| {
            let [low, high] = self.ends(index)?.map(|end| decode(end, self.widths[index]));
            Some(low?.abs().max(high?.abs()))
        };
        let last_place = Format::of(width).map_or(0.0, |format| 0.5f64.powi(format.precision() as i32 - 1));
        let margin = APPROXIMATE.max(4.0 * last_place);
        match name {
            "rcp" | "rsq" | "sqrt" | "exp2" if approximate || reorder => widen(result, width, margin, 0.0),
            "log2" if approximate || reorder => widen(result, width, margin, margin),
            "sin" | "cos" if approximate || reorder => {
                widen(result, width, 0.0, 16.0 * margin * (1.0 + size(0)?))
            }
            "fadd" | "fmul" | "fma" | "fmad" | "div-fixup" | "fconv" if reorder => {
                let terms = match name {
                    "fadd" => [size(0)?, size(1)?],
                    "fmul" => [size(0)? * size(1)?, 0.0],
                    "fma" | "fmad" => [size(0)? * size(1)?, size(2)?],
                    _ => [size(0)?, 0.0],
                };
                let is_moderate = |&size: &f64| size == 0.0 || (MODERATE.recip()..MODERATE).contains(&size);
                let error = REORDERED.max(8.0 * last_place) * (terms[0] + terms[1]);
                widen(result, width, 0.0, error).filter(|_| terms.iter().all(is_moderate))
            }
            "fmul" if contract && !self.is_exact_product(result) => {
                let is_clear = |end| {
                    decode(end, width).is_some_and(|x| is_normal(x / 2.0, width) && is_normal(x, width))
                };
                result.ends(width)?.into_iter().all(is_clear).then_some(())?;
                widen(result, width, 2.0 * last_place, 0.0)
            }
            _ => Some(result),
        }
    }

    fn is_exact_product(&self, result: Bits) -> bool {
        let float = |bits: Bits| decode(bits.get()?, self.width());
        match (float(self.operands[0]), float(self.operands[1]), float(result)) {
            (Some(0.0), ..) | (_, Some(0.0), _) => true,
            (Some(a), Some(b), Some(product)) => product.abs() > 1e-250 && a.mul_add(b, -product) == 0.0,
            _ => false,
        }
    }
}

/// Moves the ends of a float apart, by a part of their size and by a distance.
fn widen(float: Bits, width: Width, part: f64, distance: f64) -> Option<Bits> {
    let [low, high] = float.ends(width)?.map(|end| decode(end, width).filter(|x| x.is_finite()));
    let (low, high) = (low?, high?);
    if distance == 0.0 && low == 0.0 && high == 0.0 {
        return Some(float);
    }
    let (low, high) = (low - part * low.abs() - distance, high + part * high.abs() + distance);
    Some(Bits::between(encode(low, width)?, encode(high, width)?, width))
}

/// A float whose zero may have either sign.
pub fn with_either_zero(float: Bits, width: Width) -> Bits {
    let (inputs, sign) = (float.inputs, 1 << (width - 1));
    match float.ends(width) {
        Some([low, high]) if low == 0 || high == sign => Bits {
            inputs,
            ..Bits::between(if low == 0 { sign } else { low }, if high == sign { 0 } else { high }, width)
        },
        _ => float,
    }
}
