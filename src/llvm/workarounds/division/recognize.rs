//! Recognizes LLVM 22's narrowed expansions of division, and decides which of them can be wrong.
//!
//! For operands of at most 24 bits, both AMDGPUCodeGenPrepare and SelectionDAG's `LowerDIVREM24` truncate
//! `a * rcp(b)` and correct the quotient only upwards. The product is off by a factor of at most
//! 1 + 1.5 * 2^-23, so the quotient can be too large once |a| exceeds 2^22. Both also extend a signed
//! quotient from the width of the operands, although -2^(n-1) / -1 needs n + 1 bits, and so does the
//! narrowing of 64-bit operands to 32 bits. `LowerDIVREM24` takes the sign bits of unsigned operands for zeros.

use hashbrown::HashMap;

use super::super::range::{Range, compute_range};
use super::super::syntax::{Function, Instruction, parse_constant_elements, parse_integer_width};
use crate::mir;

/// The largest magnitude of a dividend for which LLVM's reciprocal estimate is never too large.
const MAX_EXACT_DIVIDEND: u128 = 1 << 22;

/// The intrinsic behind which a divisor is hidden from every analysis of known bits.
pub const BARRIER: &str = "@llvm.amdgcn.sad.u8";

#[derive(Clone, Copy)]
pub struct Operation {
    pub is_signed: bool,
    pub is_remainder: bool,
}

impl Operation {
    pub const OPCODES: [&str; 4] = ["udiv", "sdiv", "urem", "srem"];

    /// Matches a division or a remainder of at most 64 bits. ExpandIRInsts expands wider ones correctly.
    pub fn parse(instruction: &Instruction) -> Option<Self> {
        let opcode = instruction.opcode;
        (Self::OPCODES.contains(&opcode) && get_width(instruction)? <= 64)
            .then(|| Self { is_signed: opcode.starts_with('s'), is_remainder: opcode.ends_with("rem") })
    }

    pub fn get_opcode(self) -> &'static str {
        Self::OPCODES[usize::from(self.is_signed) + 2 * usize::from(self.is_remainder)]
    }

    fn is_signed_quotient(self) -> bool {
        self.is_signed && !self.is_remainder
    }
}

/// What LLVM makes of one division.
#[derive(Clone, Copy, Default)]
pub struct Narrowing {
    /// The number of significant bits of both operands, if known. A sign bit counts.
    pub bits: Option<u32>,
    pub is_faulty: bool,
}

/// The kinds of narrow expansion that SelectionDAG itself made in one function.
#[derive(Clone, Copy, Default)]
pub struct SelectorExpansions {
    has_24_bit: bool,
    has_32_bit: bool,
}

impl SelectorExpansions {
    /// Compares the number of reciprocal estimates in `function` with the number in its MIR in `module`.
    pub fn find(function: &Function, module: &mir::Module) -> Self {
        if !function.instructions.iter().any(|instruction| Operation::parse(instruction).is_some()) {
            return Self::default();
        }
        let selected = module.functions.iter().find(|selected| selected.name == function.name);
        let has_more = |ir_opcode, mir_opcode| {
            selected.is_none_or(|it| {
                count_mir_estimates(&it.body, mir_opcode) > count_ir_estimates(function, ir_opcode)
            })
        };
        Self {
            has_24_bit: has_more("@llvm.trunc", "_TRUNC_F32"),
            has_32_bit: has_more("fptoui", "_CVT_U32_F32"),
        }
    }
}

/// Counts the instructions with `opcode` that round a product of a reciprocal or a converted integer.
fn count_ir_estimates(function: &Function, opcode: &str) -> usize {
    let is_factor =
        |value| function.match_definition(value, &["@llvm.amdgcn.rcp", "sitofp", "uitofp"]).is_some();
    let roundings = function.instructions.iter().filter(|instruction| instruction.is_any(&[opcode]));
    let products =
        roundings.filter_map(|rounding| function.match_definition(rounding.get_operand(0), &["fmul"]));
    products.filter(|product| product.operands.iter().any(|operand| is_factor(operand.value))).count()
}

/// [`count_ir_estimates`] for selected MIR, where `opcode` is a part of the vector and scalar opcodes.
fn count_mir_estimates(body: &mir::Body, opcode: &str) -> usize {
    let definitions: HashMap<_, _> =
        body.instructions().flat_map(|it| it.virtual_defs().map(move |register| (register, it))).collect();
    let find_sources = |instruction: &mir::Instruction| -> Vec<&mir::Instruction> {
        let skip_copies = |register| {
            let next = |copy: &&mir::Instruction| {
                let is_copy = copy.opcode == "COPY" || copy.opcode.starts_with("V_READFIRSTLANE");
                definitions.get(&copy.virtual_uses().next().filter(|_| is_copy)?).copied()
            };
            std::iter::successors(definitions.get(&register).copied(), next).take(definitions.len()).last()
        };
        instruction.virtual_uses().filter_map(skip_copies).collect()
    };
    let is_factor = |source: &&mir::Instruction| {
        ["_RCP_", "_CVT_F32_I32", "_CVT_F32_U"].iter().any(|part| source.opcode.contains(part))
    };
    let products = body.instructions().filter(|it| it.opcode.contains(opcode)).flat_map(find_sources);
    products.filter(|it| it.opcode.contains("_MUL_F32") && find_sources(it).iter().any(is_factor)).count()
}

/// Whether `function` has a faulty 24-bit expansion, or a division that SelectionDAG may have narrowed
/// incorrectly in `module`.
pub fn has_faulty_expansion(function: &Function, module: &mir::Module) -> bool {
    let selector = SelectorExpansions::find(function, module);
    function.instructions.iter().any(|instruction| {
        let narrowing = match_24_bit_expansion(function, instruction).map(|(narrowing, _)| narrowing);
        narrowing.or_else(|| match_division(function, instruction, selector)).is_some_and(|it| it.is_faulty)
    })
}

/// Whether `extension` sign-extends a 32-bit quotient that may be 2^31. The same code is correct if it comes
/// from a 32-bit `sdiv`, for which that quotient is undefined.
pub fn may_lose_bit_32(function: &Function, extension: &Instruction) -> bool {
    extension.opcode == "sext"
        && match_32_bit_quotient(function, extension.get_operand(0)).is_some_and(|(it, _)| it.is_faulty)
}

/// Classifies the division of `operands` that was replaced with `result`.
pub fn classify(
    function: &Function,
    result: &str,
    operands: [&str; 2],
    selector: SelectorExpansions,
) -> Narrowing {
    let Some(definition) = function.get_definition(result) else { return Narrowing::default() };
    if let Some(narrowing) = match_division(function, definition, selector) {
        let sources = [0, 1].map(|index| definition.get_operand(index));
        return validate_operands(function, narrowing, sources, operands);
    }
    let narrow =
        function.match_definition(result, &["sext", "zext", "trunc"]).map(|cast| cast.get_operand(0));
    let expansion = match_24_bit_expansion(function, definition)
        .or_else(|| match_24_bit_expansion(function, function.get_definition(narrow?)?))
        .or_else(|| match_32_bit_quotient(function, narrow.filter(|_| definition.opcode == "sext")?));
    expansion.map_or_else(Narrowing::default, |(narrowing, sources)| {
        validate_operands(function, narrowing, sources, operands)
    })
}

/// Discards the width of `narrowing` unless its `sources` derive from `operands`. A simplification such as
/// `(q * y) / y` to `q` leaves a marker on the expansion of another division.
fn validate_operands(
    function: &Function,
    narrowing: Narrowing,
    sources: [&str; 2],
    operands: [&str; 2],
) -> Narrowing {
    let is_same = |(source, operand)| {
        let [source, operand] = [source, operand].map(|value| strip_casts(function, value));
        source == operand || !source.starts_with('%') && !operand.starts_with('%')
    };
    Narrowing { bits: narrowing.bits.filter(|_| sources.into_iter().zip(operands).all(is_same)), ..narrowing }
}

fn strip_casts<'a>(function: &Function<'a>, mut value: &'a str) -> &'a str {
    while let Some(cast) = function.match_definition(value, &["trunc", "sext", "zext", "extractelement"]) {
        value = cast.get_operand(0);
    }
    value
}

/// Matches the final mask or sign extension of AMDGPUCodeGenPrepare's 24-bit expansion. Also returns the
/// dividend and the divisor.
fn match_24_bit_expansion<'a>(
    function: &Function<'a>,
    root: &Instruction<'a>,
) -> Option<(Narrowing, [&'a str; 2])> {
    let step = |instruction: &Instruction, index, opcodes| {
        function.match_definition(instruction.get_operand(index), opcodes)
    };
    let constant = root.get_operand(1).parse::<u32>().ok()?;
    let (is_signed, bits, extended) = match root.opcode {
        "ashr" => (true, 32u32.checked_sub(constant).filter(|&bits| bits > 0)?, step(root, 0, &["shl"])?),
        "and" => (false, constant.count_ones(), root),
        _ => return None,
    };
    let remainder = step(extended, 0, &["sub"]);
    let quotient = match remainder {
        Some(remainder) => step(step(remainder, 1, &["mul"])?, 0, &["add"])?,
        None => step(extended, 0, &["add"])?,
    };
    step(step(quotient, 1, &["select"])?, 0, &["fcmp"]).filter(|compare| compare.qualifier == "oge")?;
    let product = step(step(step(quotient, 0, &["fptosi", "fptoui"])?, 0, &["@llvm.trunc"])?, 0, &["fmul"])?;
    let divisor = step(product, 1, &["@llvm.amdgcn.rcp"])?.get_operand(0);

    // A constant operand is converted at compile time.
    let [(dividend, dividend_range), (divisor, divisor_range)] =
        [product.get_operand(0), divisor].map(|float| {
            match function.match_definition(float, &["sitofp", "uitofp"]).map(|it| it.get_operand(0)) {
                Some(integer) => (integer, compute_range(function, integer, 32)),
                None => (float, parse_float(float).map(|it| Range { min: it as i128, max: it as i128 })),
            }
        });
    let is_inexact = 1 << (bits - u32::from(is_signed)) > MAX_EXACT_DIVIDEND
        && dividend_range.is_none_or(|range| range.get_max_magnitude() > MAX_EXACT_DIVIDEND);
    let discards_extension = |user: &Instruction| {
        user.opcode == "trunc" && parse_integer_width(user.qualifier).is_some_and(|width| width <= bits)
    };
    let overflows = is_signed
        && remainder.is_none()
        && may_overflow(dividend_range, divisor_range, bits)
        && !function.find_users(root.result).all(discards_extension);
    Some((Narrowing { bits: Some(bits), is_faulty: is_inexact || overflows }, [dividend, divisor]))
}

/// Matches AMDGPUCodeGenPrepare's 32-bit signed quotient. Also returns the dividend and the divisor.
fn match_32_bit_quotient<'a>(function: &Function<'a>, value: &str) -> Option<(Narrowing, [&'a str; 2])> {
    let step = |instruction: &Instruction, index, opcodes| {
        function.match_definition(instruction.get_operand(index), opcodes)
    };
    let negation = function.match_definition(value, &["sub"])?;
    step(step(step(negation, 0, &["xor"])?, 0, &["select"])?, 0, &["icmp"])?;
    let sign = step(negation, 1, &["xor"])?;
    // The sign of an operand is a constant if it is known.
    let operands = [0, 1].map(|index| Some(step(sign, index, &["ashr"])?.get_operand(0)));
    let is_non_negative = sign.operands.iter().any(|operand| operand.value == "0");
    let [dividend, divisor] = operands.map(|operand| compute_range(function, operand?, 32));
    let is_faulty = !is_non_negative && may_overflow(dividend, divisor, 32);
    Some((Narrowing { bits: Some(32), is_faulty }, operands.map(Option::unwrap_or_default)))
}

/// Matches a division that is left to the selector.
fn match_division(
    function: &Function,
    division: &Instruction,
    selector: SelectorExpansions,
) -> Option<Narrowing> {
    let (operation, width) = (Operation::parse(division)?, get_width(division)?);
    let operands = [0, 1].map(|index| division.get_operand(index));
    let [dividend, divisor] = operands.map(|operand| compute_range(function, operand, width));
    let [dividend_bits, divisor_bits] = [dividend, divisor]
        .map(|range| range.and_then(|it| it.count_bits(operation.is_signed)).unwrap_or(width));
    let bits = dividend_bits.max(divisor_bits);

    // The DAG combiner turns a division by a constant into shifts, or into a multiplication.
    let is_combined = parse_constant_elements(operands[1]).is_some_and(|elements| {
        width <= 32 && !function.definition.has("minsize")
            || elements.iter().all(|it| it.parse::<i64>().is_ok_and(|it| it.unsigned_abs().is_power_of_two()))
    });
    let has_full_width = operands.iter().any(|operand| is_opaque(function, operand));
    let is_inexact =
        1 << (bits - u32::from(operation.is_signed)) > MAX_EXACT_DIVIDEND && (width <= 24 || !has_full_width);
    let overflows = operation.is_signed_quotient() && !has_full_width && may_overflow(dividend, divisor, 1);
    let is_faulty =
        selector.has_24_bit && (is_inexact || overflows) || selector.has_32_bit && width > 32 && overflows;
    Some(Narrowing { bits: Some(bits), is_faulty: is_faulty && !is_combined })
}

/// Whether nothing is known about the most significant bits of `value`.
fn is_opaque(function: &Function, value: &str) -> bool {
    let Some(definition) = function.get_definition(value) else {
        return function.find_parameter(value).is_some_and(|attributes| !attributes.contains("range("));
    };
    let is_barrier =
        |insert: &Instruction| function.match_definition(insert.get_operand(1), &[BARRIER]).is_some();
    match definition.opcode {
        "bitcast" => {
            function.match_definition(definition.get_operand(0), &["insertelement"]).is_some_and(is_barrier)
        }
        // A load from private memory may be forwarded from a store.
        "load" => !definition.code.contains("!range ") && !definition.code.contains("addrspace(5)"),
        opcode => opcode == BARRIER,
    }
}

/// Whether the operands may be -1 and a dividend of at most -2^(`bits` - 1).
fn may_overflow(dividend: Option<Range>, divisor: Option<Range>, bits: u32) -> bool {
    dividend.is_none_or(|range| range.min <= -1 << (bits - 1))
        && divisor.is_none_or(|range| range.contains(-1))
}

fn get_width(instruction: &Instruction) -> Option<u32> {
    parse_integer_width(instruction.get_operand_type(0)?.lane)
}

fn parse_float(text: &str) -> Option<f64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => text.parse().ok(),
    }
}

/// Whether `extension` widens the result of LLVM's 32-bit `sdiv` expansion, and both operands of that also exist
/// in 64 bits. That is all that the narrowing of a 64-bit division leaves.
pub fn is_narrowed_quotient(function: &Function, extension: &Instruction) -> bool {
    let get_source =
        |user: &Instruction, index, opcode| function.match_definition(user.get_operand(index), &[opcode]);
    let has_wide_form = |value| {
        let is_extended =
            function.find_users(value).any(|user| user.opcode == "sext" && user.qualifier == "i64");
        is_extended || function.match_definition(value, &["trunc"]).is_some()
    };
    // The expansion ends with `(quotient ^ sign) - sign`, where `sign` is `(a >> 31) ^ (b >> 31)`.
    let match_expansion = || {
        let signed = get_source(extension, 0, "sub")?;
        let quotient = get_source(get_source(signed, 0, "xor")?, 0, "select")?;
        let is_corrected = get_source(quotient, 0, "icmp")?.qualifier == "uge"
            && get_source(quotient, 1, "add")?.get_operand(1) == "1";
        let sign = get_source(signed, 1, "xor")?;
        let shifts = [get_source(sign, 0, "ashr")?, get_source(sign, 1, "ashr")?];
        Some(is_corrected && shifts.iter().all(|shift| has_wide_form(shift.get_operand(0))))
    };
    extension.opcode == "sext" && extension.qualifier == "i64" && match_expansion() == Some(true)
}
