//! Recognizes the IR on which a combine or pattern of SelectionDAG is known to be wrong, and selects it again
//! behind barriers. The validator finds these miscompiles only where it has a reference and a model of the code.
//!
//! The input is the IR that reaches instruction selection. A barrier is a call of `llvm.amdgcn.softwqm`, which is
//! a copy that the DAG combiner cannot see through.

use hashbrown::HashSet;

use super::syntax::{Function, Instruction, parse_constant_elements};
use crate::llvm::remarks::parse;
use crate::llvm::{Error, Ir, Llc, Prepared, Unit, faults};
use crate::mir;

/// The index of an operand of an instruction.
type OperandIndex = usize;

/// Whether SelectionDAG may have miscompiled the IR of `ir` into `selected`.
pub fn may_be_miscompiled(selected: &mir::Function, ir: &Ir) -> bool {
    let Some(definition) = ir.definition(&selected.name) else { return false };
    let function = Function::parse(&selected.name, definition);
    find_barriers(&function, selected).next().is_some()
        || has_opcode(selected, "V_BITOP3") && has_shared_logic_operation(&function)
}

impl Llc {
    /// Runs SelectionDAG on `prepared` with barriers. The MIR is valid under the IR without them.
    pub fn select_behind_barriers(&self, prepared: &Prepared) -> Result<Unit, Error> {
        let ir = Ir::new(prepared.ir());
        let mut lines: Vec<_> = prepared.ir().lines().map(str::to_owned).collect();
        for selected in &prepared.sdag.module.functions {
            let Some(definition) = ir.definition(&selected.name) else { continue };
            let function = Function::parse(&selected.name, definition);
            for (instruction, index) in find_barriers(&function, selected) {
                if let Some(text) = insert_barrier(instruction, index) {
                    lines[instruction.line] = text;
                }
            }
        }
        // The truth table of v_bitop3 comes from the pattern's own walk over the DAG.
        let arguments = ["-start-before=amdgpu-isel", "-stop-after=finalize-isel", "-mattr=-bitop3-insts"];
        let mut unit = Unit::selected(parse(&self.run_plain(&arguments, lines.join("\n").as_bytes())?)?);
        unit.module.functions.iter_mut().for_each(|function| _ = faults::repair_products(&mut function.body));
        Ok(unit)
    }
}

fn has_opcode(function: &mir::Function, part: &str) -> bool {
    function.body.instructions().any(|instruction| instruction.opcode.contains(part))
}

/// Returns a barrier on the operand `index`, followed by `instruction` reading it.
fn insert_barrier(instruction: &Instruction, index: OperandIndex) -> Option<String> {
    // The second operand of a binary instruction has no type of its own.
    let has_type = !instruction.operands[index].prefix.is_empty();
    let ty = instruction.get_operand_type(if has_type { index } else { 0 })?;
    let (value, result) = (instruction.get_operand(index), format!("%eggsel.barrier.{}", instruction.line));
    // The intrinsic takes only legal types.
    let barrier = if matches!(ty.lane, "half" | "bfloat") {
        let wide = ty.of("float");
        format!(
            "  {result}.in = fpext {ty} {value} to {wide}
  {result}.out = call {wide} @llvm.amdgcn.softwqm({wide} {result}.in)
  {result} = fptrunc {wide} {result}.out to {ty}"
        )
    } else {
        format!("  {result} = call {ty} @llvm.amdgcn.softwqm({ty} {value})")
    };
    let range = instruction.code.substr_range(value)?;
    let (before, after) = (&instruction.code[..range.start], &instruction.code[range.end..]);
    Some(format!("{barrier}\n  {} = {before}{result}{after}", instruction.result))
}

/// Each instruction that needs a barrier, with the operand that gets it.
fn find_barriers<'f, 'a>(
    function: &'f Function<'a>,
    selected: &mir::Function,
) -> impl Iterator<Item = (&'f Instruction<'a>, OperandIndex)> {
    let has_legacy_min_max = has_opcode(selected, "V_MIN_LEGACY") || has_opcode(selected, "V_MAX_LEGACY");
    let has_wide_mad = has_opcode(selected, "V_MAD_U64_U32") || has_opcode(selected, "V_MAD_I64_I32");
    function.instructions.iter().filter(|it| !it.result.is_empty()).filter_map(move |instruction| {
        let index = match_select_of_compared_constant(function, instruction)
            .or_else(|| match_legacy_min_max(function, instruction).filter(|_| has_legacy_min_max))
            .or_else(|| match_mad_of_mul24(function, instruction).filter(|_| has_wide_mad))
            .or_else(|| match_overflow_of_sum(function, instruction))
            .or_else(|| match_ubfe_of_sign_extension(function, instruction))
            .or_else(|| match_negated_med3(function, instruction))?;
        Some((instruction, index))
    })
}

/// The first operand of `instruction` whose definition has one of `opcodes`.
fn find_operand(function: &Function, instruction: &Instruction, opcodes: &[&str]) -> Option<OperandIndex> {
    instruction
        .operands
        .iter()
        .position(|operand| function.match_definition(operand.value, opcodes).is_some())
}

/// Returns the compare that is the condition of `select`, and the operands chosen if it is true and if it is false.
fn match_float_select<'f, 'a>(
    function: &'f Function<'a>,
    select: &Instruction,
) -> Option<(&'f Instruction<'a>, [OperandIndex; 2])> {
    let condition = (select.opcode == "select").then(|| select.get_operand(0))?;
    match function.match_definition(condition, &["xor"]) {
        Some(not) => Some((function.match_definition(not.get_operand(0), &["fcmp"])?, [2, 1])),
        None => Some((function.match_definition(condition, &["fcmp"])?, [1, 2])),
    }
}

/// `x one C ? y : C` becomes `x one C ? y : x`, which returns a NaN (llvm/llvm-project#213029).
fn match_select_of_compared_constant(function: &Function, select: &Instruction) -> Option<OperandIndex> {
    let (compare, [if_true, if_false]) = match_float_select(function, select)?;
    let index = match compare.qualifier {
        "one" => if_false,
        "ueq" => if_true,
        _ => return None,
    };
    // The combine skips inline constants and those that are not normal. It sees each element of a vector.
    let is_exempt = |constant: &str| {
        ["0x7FF0000000000000", "0xFFF0000000000000", "0xH7C00", "0xHFC00", "0xH0000"].contains(&constant)
            || constant.parse().is_ok_and(|value: f64| [0.0, 0.5, 1.0, 2.0, 4.0].contains(&value.abs()))
    };
    let compared: Vec<_> =
        compare.get_inputs().into_iter().filter_map(parse_constant_elements).flatten().collect();
    let mut constants = parse_constant_elements(select.get_operand(index))?.into_iter();
    (constants.any(|it| compared.contains(&it) && !is_exempt(it)) && !compare.has_flag("nnan"))
        .then_some(index)
}

/// `v_min_legacy` is `x < y ? x : y` and `v_max_legacy` is `x >= y ? x : y`. The other predicates choose the
/// other of two zeros (#220519).
fn match_legacy_min_max(function: &Function, select: &Instruction) -> Option<OperandIndex> {
    let (compare, arms) = match_float_select(function, select)?;
    let compared = [0, 1].map(|index| compare.get_operand(index));
    let exact_arm = match compare.qualifier {
        "olt" | "oge" | "ule" | "ugt" => compared[0],
        "ole" | "ogt" | "ult" | "uge" => compared[1],
        _ => return None,
    };
    let is_harmless = select.get_operand(arms[0]) == exact_arm
        || compared.iter().any(|value| value.parse::<f64>().is_ok_and(|constant| constant != 0.0))
        || select.has_flag("nsz")
        || select.get_operand_type(1)?.lane != "float";
    let is_compared = |&index: &OperandIndex| {
        let arm = select.get_operand(index);
        let source =
            function.match_definition(arm, &["fneg"]).map_or(arm, |negation| negation.get_operand(0));
        source.starts_with('%') && compared.contains(&source)
    };
    arms.into_iter().find(is_compared).filter(|_| !is_harmless)
}

/// A 24-bit multiply loses the masks of its operands, and then becomes a 32-bit multiply-add (#198729).
fn match_mad_of_mul24(function: &Function, user: &Instruction) -> Option<OperandIndex> {
    // The elements of a vector are multiplied one by one, and inserted before the add.
    let is_wide = user.is_any(&["add", "or", "insertelement"]) && user.get_operand_type(0)?.lane == "i64";
    is_wide.then(|| find_operand(function, user, &["@llvm.amdgcn.mul.u24", "@llvm.amdgcn.mul.i24"]))?
}

/// `(a + b) + carry` becomes one add, whose carry out includes that of `a + b` (#204362).
fn match_overflow_of_sum(function: &Function, call: &Instruction) -> Option<OperandIndex> {
    let is_affected = call.is_any(&["@llvm.uadd.with.overflow", "@llvm.usub.with.overflow"])
        && call.get_operand_type(0)?.lane == "i32"
        && find_operand(function, call, &["zext", "sext", "select"]).is_some();
    is_affected.then(|| find_operand(function, call, &["add", "sub"]))?
}

/// An unsigned field at bit 0 is dropped if its source has enough sign bits (#216310).
fn match_ubfe_of_sign_extension(function: &Function, call: &Instruction) -> Option<OperandIndex> {
    // SelectionDAG counts sign bits to this depth.
    const MAX_DEPTH: u32 = 6;
    let is_low_field = call.is_any(&["@llvm.amdgcn.ubfe"]) && call.get_operand(1) == "0";
    (is_low_field && may_be_sign_extended(function, call.get_operand(0), MAX_DEPTH)).then_some(0)
}

fn may_be_sign_extended(function: &Function, value: &str, depth: u32) -> bool {
    const EXTENDING: &[&str] =
        &["ashr", "sext", "sdiv", "srem", "sub", "@llvm.amdgcn.sbfe", "@llvm.smin", "@llvm.smax"];
    const PRESERVING: &[&str] = &["add", "and", "freeze", "mul", "or", "select", "shl", "trunc", "xor"];
    let sources =
        function.match_definition(value, PRESERVING).filter(|_| depth > 0).map(Instruction::get_inputs);
    function.match_definition(value, EXTENDING).is_some()
        || sources.into_iter().flatten().any(|source| may_be_sign_extended(function, source, depth - 1))
}

/// The negation moves to the operands of `v_med3`, which gives their minimum for a NaN.
fn match_negated_med3(function: &Function, user: &Instruction) -> Option<OperandIndex> {
    let index = find_operand(function, user, &["@llvm.amdgcn.fmed3"])?;
    // A negation also moves through one other instruction.
    let is_negated =
        user.is_any(&["fneg", "fsub"]) || function.find_users(user.result).any(|it| it.opcode == "fneg");
    (is_negated && !function.get_definition(user.get_operand(index))?.has_flag("nnan")).then_some(index)
}

/// The truth table of `v_bitop3` is wrong if a logic operation occurs twice in its tree.
fn has_shared_logic_operation(function: &Function) -> bool {
    const LOGIC: &[&str] = &["and", "or", "xor"];
    let operands =
        function.instructions.iter().filter(|it| it.is_any(LOGIC)).flat_map(Instruction::get_inputs);
    // The DAG has one node for equal instructions.
    let mut seen = HashSet::new();
    operands
        .filter_map(|operand| function.match_definition(operand, LOGIC))
        .any(|definition| !seen.insert((definition.opcode, definition.get_inputs())))
}
