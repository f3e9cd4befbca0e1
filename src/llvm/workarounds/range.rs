//! Bounds the value of an integer, and the sign of a float, by the instructions that define it.
//!
//! The bounds are sound, and often looser than LLVM's known bits. They identify operations that need no
//! workaround, or a cheaper one.

use super::syntax::{Function, Instruction, parse_constant_elements, parse_integer_width, split_words};

/// The number of instructions that one query follows along a chain of operands.
const MAX_DEPTH: u32 = 8;

/// Inclusive bounds on the signed value of a scalar, or of every element of a vector.
#[derive(Clone, Copy)]
pub struct Range {
    pub min: i128,
    pub max: i128,
}

impl Range {
    fn from_signed_width(width: u32) -> Option<Self> {
        (1..128).contains(&width).then(|| Self { min: -1 << (width - 1), max: (1 << (width - 1)) - 1 })
    }

    fn from_unsigned_width(width: u32) -> Option<Self> {
        (width < 127).then(|| Self { min: 0, max: (1 << width) - 1 })
    }

    fn enclose(values: impl IntoIterator<Item = Option<i128>>) -> Option<Self> {
        let values: Vec<_> = values.into_iter().collect::<Option<_>>()?;
        Some(Self { min: *values.iter().min()?, max: *values.iter().max()? })
    }

    pub fn contains(self, value: i128) -> bool {
        (self.min..=self.max).contains(&value)
    }

    pub fn get_max_magnitude(self) -> u128 {
        self.min.unsigned_abs().max(self.max.unsigned_abs())
    }

    /// Returns the width of the narrowest type that holds the range. `None` if that type is unsigned and
    /// the range has a negative value.
    pub fn count_bits(self, is_signed: bool) -> Option<u32> {
        let magnitude_bits = i128::BITS - self.max.max(!self.min).leading_zeros();
        (is_signed || self.min >= 0).then_some(magnitude_bits + u32::from(is_signed))
    }
}

/// Returns the range of `value`, whose type has `width` bits. `None` if the bounds do not fit in an `i128`.
pub fn compute_range(function: &Function, value: &str, width: u32) -> Option<Range> {
    compute_at_depth(function, value, width, 0)
}

fn compute_at_depth(function: &Function, value: &str, width: u32, depth: u32) -> Option<Range> {
    let range = match (parse_constant_elements(value), function.get_definition(value)) {
        (Some(elements), _) => Range::enclose(elements.iter().map(|element| element.parse().ok())),
        (None, Some(definition)) if depth < MAX_DEPTH => transfer(function, definition, width, depth + 1),
        (None, Some(_)) => None,
        (None, None) => function.find_parameter(value).and_then(parse_range_attribute),
    };
    // A range that exceeds the type means that the operation may wrap.
    let fits = |range: &Range| range.count_bits(true).is_some_and(|bits| bits <= width);
    range.filter(fits).or_else(|| Range::from_signed_width(width))
}

fn transfer(function: &Function, instruction: &Instruction, width: u32, depth: u32) -> Option<Range> {
    let operand = |index| compute_at_depth(function, instruction.get_operand(index), width, depth);
    let non_negative = |index| operand(index).filter(|range| range.min >= 0);
    let combine = |operation: fn(i128, i128) -> Option<i128>| {
        let (a, b) = (operand(0)?, operand(1)?);
        Range::enclose(
            [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)].map(|(a, b)| operation(a, b)),
        )
    };
    let min_shift =
        || u32::try_from(operand(1).map_or(0, |range| range.min.max(0))).ok().filter(|&it| it < width);
    match instruction.opcode {
        "zext" | "sext" | "trunc" => {
            let source_width = parse_integer_width(instruction.get_operand_type(0)?.lane)?;
            let source = compute_at_depth(function, instruction.get_operand(0), source_width, depth)?;
            let is_preserved = instruction.opcode != "zext" || source.min >= 0;
            if is_preserved { Some(source) } else { Range::from_unsigned_width(source_width) }
        }
        "extractelement" => operand(0),
        "add" => combine(i128::checked_add),
        "sub" => combine(i128::checked_sub),
        "mul" => combine(i128::checked_mul),
        "shl" => combine(|a, b| a.checked_mul(2i128.checked_pow(b.try_into().ok()?)?)),
        "and" => [0, 1]
            .into_iter()
            .filter_map(non_negative)
            .map(|it| it.max)
            .min()
            .map(|max| Range { min: 0, max }),
        "or" | "xor" => {
            let bits = non_negative(0)?.count_bits(false)?.max(non_negative(1)?.count_bits(false)?);
            Range::from_unsigned_width(bits)
        }
        "lshr" => match non_negative(0) {
            Some(source) => Some(Range { min: 0, max: source.max.unbounded_shr(min_shift()?) }),
            None => Range::from_unsigned_width(width - min_shift()?),
        },
        "ashr" => {
            let (source, shift) = (operand(0)?, min_shift()?);
            Some(Range {
                min: source.min.unbounded_shr(shift).min(0),
                max: source.max.unbounded_shr(shift).max(0),
            })
        }
        "urem" => Some(Range { min: 0, max: (non_negative(1)?.max - 1).max(0) }),
        "select" => {
            Range::enclose([operand(1)?, operand(2)?].into_iter().flat_map(|it| [Some(it.min), Some(it.max)]))
        }
        _ if instruction.is_any(&["@llvm.amdgcn.workitem.id"]) => Range::from_unsigned_width(10),
        _ => None,
    }
}

/// Parses `range(TYPE LOW, HIGH)` among `attributes`. `HIGH` is exclusive.
fn parse_range_attribute(attributes: &str) -> Option<Range> {
    let mut bounds = split_words(attributes.split_once(" range(")?.1).skip(1).map(str::parse::<i128>);
    let (low, high) = (bounds.next()?.ok()?, bounds.next()?.ok()?);
    (low < high).then(|| Range { min: low, max: high - 1 })
}

/// Whether the floating-point `value` is NaN or has a clear sign bit.
pub fn is_non_negative(function: &Function, value: &str) -> bool {
    has_clear_sign(function, value, 0)
}

fn has_clear_sign(function: &Function, value: &str, depth: u32) -> bool {
    if let Some(elements) = parse_constant_elements(value) {
        return elements.iter().all(|element| match element.strip_prefix("0x") {
            Some(digits) => digits.trim_start_matches(['H', 'R']) < "8",
            None => !element.starts_with('-'),
        });
    }
    let Some(definition) = function.get_definition(value) else {
        let excluded: Vec<_> = split_words(function.find_parameter(value).unwrap_or_default()).collect();
        let classes = [["ninf", "inf"], ["nnorm", "norm"], ["nsub", "sub"], ["nzero", "zero"]];
        return classes.iter().all(|names| names.iter().any(|name| excluded.contains(name)));
    };
    let operand =
        |index| depth < MAX_DEPTH && has_clear_sign(function, definition.get_operand(index), depth + 1);
    match definition.opcode {
        "uitofp" => true,
        "fmul" if definition.get_operand(0) == definition.get_operand(1) => true,
        "fadd" | "fmul" | "fdiv" => operand(0) && operand(1),
        "fpext" | "fptrunc" => operand(0),
        "select" => operand(1) && operand(2),
        _ if definition.is_any(&["@llvm.sqrt", "@llvm.pow"]) => operand(0),
        _ if definition.is_any(&["@llvm.minnum", "@llvm.minimum"]) => operand(0) && operand(1),
        // `maxnum` returns its other operand for a NaN, so the bound must be a number.
        _ if definition.is_any(&["@llvm.maxnum", "@llvm.maximum"]) => {
            let is_number =
                |text: &str| !text.starts_with('%') && !text.contains("0x7FF") && !text.contains("0xH7");
            (0..2).any(|index| is_number(definition.get_operand(index)) && operand(index))
        }
        _ => definition.is_any(&["@llvm.fabs", "@llvm.exp", "@llvm.exp2", "@llvm.exp10"]),
    }
}
