//! Evaluates formulas on values of which some bits may be unspecified.

use eggsel_verify::{FunctionId, Op, Primitive, Width, mask};
use smallvec::SmallVec;

use super::program::{Cell, Formula};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: u128,
    /// The bits that could be anything. They are zero in `value`.
    pub open: u128,
    /// For a float of at most 32 bits with open bits, the least and the most that it can be.
    pub span: Option<[u32; 2]>,
    /// For each input that it was computed from, the bit of that input's number modulo 64.
    pub inputs: u64,
}

impl Bits {
    pub fn known(value: u128) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn partly(value: u128, open: u128) -> Self {
        Self { value: value & !open, open, ..Self::default() }
    }

    pub fn unspecified(width: Width) -> Self {
        Self::partly(0, mask(width))
    }

    /// A float between two others.
    pub fn between(low: u128, high: u128, width: Width) -> Self {
        let open = u128::MAX.unbounded_shr((low ^ high).leading_zeros());
        let are_zeros = (low | high) & mask(width - 1) == 0;
        let span = (low != high && width <= 32).then_some([low as u32, high as u32]);
        Self { span, ..Self::partly(low, if are_zeros { low ^ high } else { open }) }
    }

    pub fn get(self) -> Option<u128> {
        (self.open == 0).then_some(self.value)
    }

    /// Whether some bit is specified in both, and differs.
    pub fn contradicts(self, other: Self) -> bool {
        (self.value ^ other.value) & !(self.open | other.open) != 0
    }

    /// The least and the most that it can be as a float, where a NaN is beyond infinity.
    pub fn ends(self, width: Width) -> Option<[u128; 2]> {
        let (sign, largest) = (1 << (width - 1), self.value | self.open);
        match self.span {
            Some(span) => Some(span.map(u128::from)),
            None if self.open & sign != 0 => (largest == sign).then_some([largest, largest ^ sign]),
            None if self.value & sign != 0 => Some([largest, self.value]),
            None => Some([self.value, largest]),
        }
    }

    /// What is known of a value that is one of these two.
    fn or(self, other: Self, width: Width) -> Self {
        let either = Self::partly(self.value, self.open | other.open | (self.value ^ other.value));
        let is_float = self.span.or(other.span).is_some() || width == 32;
        let span = self.ends(width).zip(other.ends(width)).filter(|_| is_float && either.open != 0);
        Self { span: span.map(|(a, b)| hull(a.into_iter().chain(b), width).map(|end| end as u32)), ..either }
    }
}

/// A number that sorts as the float does.
pub fn rank(float: u128, width: Width) -> u128 {
    if float >> (width - 1) == 1 { !float & mask(width) } else { float | 1 << (width - 1) }
}

/// The least and the most of some floats.
pub fn hull(floats: impl Iterator<Item = u128> + Clone, width: Width) -> [u128; 2] {
    let key = |&float: &u128| rank(float, width);
    [floats.clone().min_by_key(key), floats.max_by_key(key)].map(Option::unwrap_or_default)
}

/// Mixes a word into a hash that is the same on every machine.
pub fn stir(hash: u64, word: u64) -> u64 {
    let mixed = (hash.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) ^ mixed >> 32
}

pub fn stir_text(hash: u64, text: &str) -> u64 {
    text.bytes().map(u64::from).fold(hash, stir)
}

/// A dword that is a moderate number as an f32, as two f16 and as the high half of an f64.
pub fn moderate(random: u64) -> u128 {
    u128::from(0x3f80_3800 | random & 0x807f_87ff)
}

/// Gives values to what a formula leaves open.
pub trait World {
    /// Whether open bits count as zeros where they cannot be followed, so that there is always a value.
    const GUESSES: bool;

    fn cell(&self, cell: Cell) -> Bits;
    fn parameter(&self, number: u32) -> u64;
    /// `widths` are those of the operands and then the result's.
    fn call(&mut self, function: FunctionId, widths: &[Width], operands: &[Bits]) -> Bits;
    /// Sees each step that makes one bit of wider operands, and gives that bit.
    fn test(&mut self, step: usize, op: Op, width: Width, operands: &[Bits], result: Bits) -> Bits;
}

pub fn evaluate<W: World>(formula: &Formula, world: &mut W) -> Bits {
    let steps = formula.steps();
    let mut values = SmallVec::<Bits, 12>::new();
    for (index, step) in steps.iter().enumerate() {
        let mut bits = match step.op {
            Op::Constant(value) => Bits::known(value),
            Op::Variable(number) => world.cell(Cell(number)),
            Op::Parameter(number) => Bits::known(world.parameter(number).into()),
            Op::Opaque(function) => {
                let widths = step.operands.iter().map(|id| steps[id.index()].width).chain([step.width]);
                let widths: SmallVec<_, 8> = widths.collect();
                let operands: SmallVec<_, 4> = step.operands.iter().map(|id| values[id.index()]).collect();
                let result = world.call(function, &widths, &operands);
                let is_test = step.width == 1 && !operands.is_empty();
                if is_test { world.test(index, step.op, widths[0], &operands, result) } else { result }
            }
            Op::Primitive(primitive) => {
                let last = step.operands.len() - 1;
                let operand = |index: usize| &values[step.operands[index.min(last)].index()];
                let (all, from) =
                    ([operand(0), operand(1), operand(2)], steps[step.operands[last].index()].width);
                let apply = |operands| primitive.evaluate(step.width, from, operands);
                let known = || apply(all.map(|bits| bits.value)).map(Bits::known);
                let result = match all[0].open | all[1].open | all[2].open {
                    0 => known(),
                    _ => follow(primitive, all.map(|bits| *bits), from, apply, W::GUESSES)
                        .or_else(|| known().filter(|_| W::GUESSES)),
                };
                let result = result.unwrap_or(Bits::unspecified(step.width));
                let is_test = step.width == 1 && from > 1;
                if is_test { world.test(index, step.op, from, &[*all[0], *all[1]], result) } else { result }
            }
        };
        step.operands.iter().for_each(|id| bits.inputs |= values[id.index()].inputs);
        values.push(bits);
    }
    values[values.len() - 1]
}

/// What a primitive makes of operands with open bits. `width` is that of the last operand.
fn follow(
    primitive: Primitive,
    [a, b, c]: [Bits; 3],
    width: Width,
    apply: impl Fn([u128; 3]) -> Option<u128>,
    guesses: bool,
) -> Option<Bits> {
    use Primitive::*;
    let open = match primitive {
        And => (a.open | b.open) & (a.value | a.open) & (b.value | b.open),
        Or => (a.open | b.open) & !(a.value | b.value),
        Xor | Not => a.open | b.open,
        Trunc | Zext | Sext | Hi | Concat => apply([a.open, b.open, 0])?,
        Shl | Lshr | Ashr if b.open == 0 => apply([a.open, b.value, 0])?,
        Select if a.open == 0 => return Some(if a.value == 1 { b } else { c }),
        _ if guesses => return None,
        Select => return Some(b.or(c, width)),
        Mul if a.get() == Some(0) || b.get() == Some(0) => 0,
        Add | Sub | Mul => u128::MAX << (a.open | b.open).trailing_zeros() & mask(width),
        Eq if a.contradicts(b) => 0,
        Ult | Slt => {
            let sign = if primitive == Slt { 1 << (width - 1) } else { 0 };
            let ends = |x: Bits| [x.value | x.open & sign, x.value | x.open & !sign];
            let ([a_low, a_high], [b_low, b_high]) = (ends(a), ends(b));
            return apply([a_low, b_high, 0])
                .filter(|&less| apply([a_high, b_low, 0]) == Some(less))
                .map(Bits::known);
        }
        _ => return None,
    };
    let value = if primitive == Eq { 0 } else { apply([a.value, b.value, 0])? };
    Some(Bits { span: signed_span(primitive, a, b, width), ..Bits::partly(value, open) })
}

/// The span of a float after an operation on its sign.
fn signed_span(primitive: Primitive, a: Bits, b: Bits, width: Width) -> Option<[u32; 2]> {
    let ([low, high], other) = a.span.zip(b.get()).or(b.span.zip(a.get()))?;
    let (sign, other) = (1 << (width - 1), other as u32);
    let crosses = (low ^ high) & sign != 0;
    let sizes = [low & !sign, high & !sign];
    let [least, most] = [if crosses { 0 } else { sizes[0].min(sizes[1]) }, sizes[0].max(sizes[1])];
    match primitive {
        Primitive::Or | Primitive::Xor if other == 0 => Some([low, high]),
        Primitive::Xor if other == sign => Some([high ^ sign, low ^ sign]),
        Primitive::Or if other == sign => Some([most | sign, least | sign]),
        Primitive::And if other == sign - 1 => Some([least, most]),
        _ => None,
    }
}
