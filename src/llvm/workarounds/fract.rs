//! `minnum(x - floor(x), 1 - ulp)` of an infinity.
//!
//! AMDGPUCodeGenPrepare replaces the pattern with `llvm.amdgcn.fract` once a NaN `x` is excluded. For an
//! infinite `x` the pattern gives its constant and the instruction gives NaN. The workaround keeps the
//! instruction and selects the constant for an infinity.

use super::editor::{edit_module, is_generated, make_value};
use super::range::is_non_negative;
use super::syntax::{Function, Instruction, parse_constant_elements, split_words};
use super::{Compilation, Error};

/// The largest `half`, `float` and `double` below 1, as LLVM prints them.
const BELOW_ONE: [&str; 3] = ["0xH3BFF", "0x3FEFFFFFE0000000", "0x3FEFFFFFFFFFFFFF"];
const ZERO: [&str; 3] = ["0", "0xH0000", "0.000000e+00"];
const INFINITY: [&str; 2] = ["0xH7C00", "0x7FF0000000000000"];

/// Masks of `llvm.is.fpclass`.
pub const NEGATIVE_INFINITY: u32 = 1 << 2;
const POSITIVE_INFINITY: u32 = 1 << 9;
const INFINITIES: u32 = NEGATIVE_INFINITY | POSITIVE_INFINITY;

/// The number of instructions between the pattern and a select that discards it.
const MAX_DEPTH: u32 = 4;

/// Whether `text`, in any layout, may have the pattern.
pub fn may_apply(text: &str) -> bool {
    text.contains("llvm.floor") && (text.contains("llvm.minnum") || text.contains("llvm.minimumnum"))
}

pub fn apply(compilation: &Compilation) -> Result<Option<String>, Error> {
    let is_fract = |instruction: &Instruction| instruction.is_any(&["@llvm.amdgcn.fract"]);
    if !may_apply(compilation.text)
        || !compilation.lowered.iter().flat_map(|it| &it.instructions).any(is_fract)
    {
        return Ok(None);
    }
    Ok(edit_module(compilation.normalize()?, |editor, function, root| {
        let (minimum, [x, y]) = match_root(function, root)?;
        // The replacement of a minimum alone has `nnan`.
        let is_replacement =
            |it: &Instruction| is_fract(it) && (root.opcode == "select" || it.has_flag("nnan"));
        let is_host = |it: &&Function| it.name == function.name || function.definition.has("alwaysinline");
        let may_be_replaced =
            compilation.lowered.iter().filter(is_host).flat_map(|it| &it.instructions).any(is_replacement);
        (may_be_replaced && !is_generated(root.result) && !is_guarded(function, root, x)).then_some(())?;

        let ty = minimum.get_operand_type(0)?;
        let fraction = editor.build(ty, root.code.to_owned());
        let test = format!("call {} @llvm.is.fpclass({ty} {x}, i32 {INFINITIES})", ty.of("i1"));
        let mut is_infinite = editor.build(ty.of("i1"), test);
        if y != x {
            let is_same = editor.build_compare("fcmp oeq", &make_value(ty, x), &make_value(ty, y));
            is_infinite = editor.build_binary("and", &is_infinite, &is_same);
        }
        editor.build_select(&is_infinite, &make_value(ty, minimum.get_operand(1)), &fraction);
        editor.replace(root)
    }))
}

/// Whether `call` is a replacement of the pattern whose result for an infinity is used. The program's own call of
/// the intrinsic looks the same, but the replacement leaves the declaration of the minimum in `ir` without a call.
pub fn is_faulty_replacement(function: &Function, call: &Instruction, ir: &str) -> bool {
    let Some(ty) = call.opcode.strip_prefix("@llvm.amdgcn.fract.") else { return false };
    let declarations = ir
        .lines()
        .filter(|line| line.starts_with("declare "))
        .filter_map(|line| line.split(['@', '(']).nth(1));
    let mut minimums = declarations.filter(|name| name.starts_with("llvm.min") && name.ends_with(ty));
    minimums.any(|name| ir.matches(&format!("@{name}(")).count() == 1)
        && !call.has_flag("ninf")
        && !is_guarded(function, call, call.get_operand(0))
}

/// If LLVM may replace `root` with `fract(x)` for an `x` that may be infinite, returns the minimum and
/// the result of [`match_minimum`].
fn match_root<'f, 'a>(
    function: &'f Function<'a>,
    root: &'f Instruction<'a>,
) -> Option<(&'f Instruction<'a>, [&'a str; 2])> {
    if let Some(minimum) = match_nan_select(function, root) {
        return Some((minimum, match_minimum(function, minimum)?));
    }
    // The minimum alone is replaced only if `x` is known not to be NaN, which a test for NaN rules out.
    let operands = match_minimum(function, root)?;
    function
        .find_users(root.result)
        .any(|user| match_nan_select(function, user).is_none())
        .then_some((root, operands))
}

/// Matches `isnan(x) ? x : value` in either polarity, and returns the definition of `value`.
fn match_nan_select<'f, 'a>(function: &'f Function<'a>, select: &Instruction) -> Option<&'f Instruction<'a>> {
    (select.opcode == "select").then_some(())?;
    let test = function.match_definition(select.get_operand(0), &["fcmp"])?;
    let (if_nan, otherwise) = match test.qualifier {
        "uno" => (1, 2),
        "ord" => (2, 1),
        _ => return None,
    };
    let value = function.get_definition(select.get_operand(otherwise))?;
    let is_same_value = |other| other == test.get_operand(0);
    let tests_only_x = !test.get_operand(1).starts_with('%') || is_same_value(test.get_operand(1));
    (tests_only_x && is_same_value(select.get_operand(if_nan))).then_some(value)
}

/// Matches `minnum(x - floor(y), 1 - ulp)` and returns `x` and `y`, unless an infinite `x` is excluded.
/// LLVM's earlier passes may find that `y` is `x`.
fn match_minimum<'a>(function: &Function<'a>, minimum: &Instruction<'a>) -> Option<[&'a str; 2]> {
    minimum.is_any(&["@llvm.minnum", "@llvm.minimumnum"]).then_some(())?;
    let [bound] = parse_constant_elements(minimum.get_operand(1))?[..] else { return None };
    let difference = function.match_definition(minimum.get_operand(0), &["fsub"])?;
    let floor = function.match_definition(difference.get_operand(1), &["@llvm.floor"])?;
    let x = difference.get_operand(0);
    let is_finite = [difference, floor].iter().any(|it| it.has_flag("ninf"))
        || [difference, minimum].iter().any(|it| it.has_flag("nnan"))
        || function.definition.attribute("no-infs-fp-math") == Some("true")
        || function.find_parameter(x).is_some_and(|attributes| split_words(attributes).any(|it| it == "inf"))
        || function.get_definition(x).is_some_and(|definition| definition.has_flag("ninf"));
    (BELOW_ONE.contains(&bound) && !is_finite).then_some([x, floor.get_operand(0)])
}

/// Whether the program discards `root` if `x` is infinite, as OpenCL's `fract` does, or cannot tell its
/// constant from NaN.
fn is_guarded(function: &Function, root: &Instruction, x: &str) -> bool {
    let is_nan_like = |user: &Instruction| {
        let is_zero = |elements: Vec<&str>| elements.iter().all(|it| ZERO.contains(it));
        ["oeq", "une"].contains(&user.qualifier)
            && parse_constant_elements(user.get_operand(1)).is_some_and(is_zero)
    };
    let signs = if is_non_negative(function, x) { &[false][..] } else { &[false, true] };
    signs.iter().all(|&is_negative| {
        let assumption = Infinity { function, x, is_negative };
        let mut users = function.find_users(root.result);
        users.all(|user| is_nan_like(user) || assumption.is_discarded(root.result, user, MAX_DEPTH))
    })
}

/// The assumption that `x` is an infinity.
struct Infinity<'f> {
    function: &'f Function<'f>,
    x: &'f str,
    is_negative: bool,
}

impl Infinity<'_> {
    /// Whether the use of `value` in `user` has no effect, within `depth` further instructions.
    fn is_discarded(&self, value: &str, user: &Instruction, depth: u32) -> bool {
        let is_unused = match user.opcode {
            "select" => self
                .evaluate(user.get_operand(0))
                .is_some_and(|it| user.get_operand(2 - usize::from(it)) != value),
            "or" | "and" => self.evaluate(user.result).is_some(),
            _ => false,
        };
        let is_pure =
            user.is_any(&["select", "or", "and", "fcmp", "fneg", "fadd", "fsub", "fmul", "fpext", "fptrunc"]);
        let mut users = self.function.find_users(user.result);
        is_unused || is_pure && depth > 0 && users.all(|next| self.is_discarded(user.result, next, depth - 1))
    }

    /// Returns the value of `condition` if it is a test for infinity, or such a test decides it.
    fn evaluate(&self, condition: &str) -> Option<bool> {
        let test = self.function.get_definition(condition)?;
        if test.is_any(&["or", "and"]) {
            let absorbing = test.opcode == "or";
            let evaluate_operand =
                |index| self.evaluate_test(self.function.get_definition(test.get_operand(index))?);
            return (0..2).any(|index| evaluate_operand(index) == Some(absorbing)).then_some(absorbing);
        }
        self.evaluate_test(test)
    }

    fn evaluate_test(&self, test: &Instruction) -> Option<bool> {
        let magnitude = self.function.match_definition(test.get_operand(0), &["@llvm.fabs"]);
        let is_magnitude = magnitude.is_some_and(|it| it.get_operand(0) == self.x);
        (is_magnitude || test.get_operand(0) == self.x).then_some(())?;
        let is_negative = self.is_negative && !is_magnitude;
        if test.is_any(&["@llvm.is.fpclass"]) {
            let class = if is_negative { NEGATIVE_INFINITY } else { POSITIVE_INFINITY };
            return Some(test.get_operand(1).parse::<u32>().ok()? & class != 0);
        }
        let [bound] = parse_constant_elements(test.get_operand(1))?[..] else { return None };
        let true_predicates = if is_negative { ["ne", "lt", "le", "rd"] } else { ["eq", "ge", "le", "rd"] };
        (test.opcode == "fcmp" && INFINITY.contains(&bound) && test.qualifier.len() == 3)
            .then(|| true_predicates.contains(&&test.qualifier[1..]))
    }
}
