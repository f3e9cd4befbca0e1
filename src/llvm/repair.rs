//! Puts back what llc loses, or cannot read, when it resumes from MIR. Each repair can be made twice.

use yaml_rust2::Yaml;

use super::Ir;
use super::borders::copy_of;
use crate::mir::{Body, Function, Header, Instruction, Operand, RegName, Register, Type, VRegInfo};

pub(super) const INFO: &str = "machineFunctionInfo";
pub(super) const ARGUMENTS: &str = "argumentInfo";

/// The arguments that llc counts as user SGPRs when it reads MIR, and their sizes.
const USER_SGPRS: &[(&str, i64)] = &[
    ("privateSegmentBuffer", 4),
    ("dispatchPtr", 2),
    ("queuePtr", 2),
    ("kernargSegmentPtr", 2),
    ("dispatchID", 2),
    ("flatScratchInit", 2),
    ("implicitBufferPtr", 2),
];

/// The repairs that selected code needs.
pub fn all(function: &mut Function) {
    pad_user_sgprs(&mut function.header);
    widen_implicit_vcc(function);
    forget_unnamed_lifetimes(function);
    note_calls(function);
    name_scratch_descriptor(function);
    forget_user_sgprs_of_callee(&mut function.header);
    limit_fixed_object_alignment(&mut function.header);
    drop_unused_flat_scratch_init(function);
}

/// llc counts the arguments that it reads from MIR as user SGPRs, even those of a callable function, and PAL's
/// metadata then has that count for the compute shader. These arguments follow from the calling convention.
pub(super) fn forget_user_sgprs_of_callee(header: &mut Header) {
    if header.get(&[INFO, "isEntryFunction"]).as_bool() == Some(false)
        && let Some(mut arguments) = header.get(&[INFO, ARGUMENTS]).as_hash().cloned()
    {
        USER_SGPRS.iter().for_each(|&(name, _)| _ = arguments.remove(&Yaml::String(name.into())));
        header.set(&[INFO, ARGUMENTS], Yaml::Hash(arguments));
    }
}

/// llc raises the frame's alignment to that of each stack argument that it reads from MIR, which enlarges the frame.
fn limit_fixed_object_alignment(header: &mut Header) {
    let Some(limit) = header.get(&["frameInfo", "maxAlignment"]).as_i64().filter(|&limit| limit > 0) else {
        return;
    };
    let Some(mut objects) = header.get(&["fixedStack"]).as_vec().cloned() else { return };
    for object in objects.iter_mut().filter(|object| object["alignment"].as_i64() > Some(limit)) {
        object["alignment"] = Yaml::Integer(limit);
    }
    header.set(&["fixedStack"], Yaml::Array(objects));
}

/// SelectionDAG drops an unused live-in register and GlobalISel does not. If this one is listed, llc reserves
/// SGPRs for flat scratch. Frame lowering lists it again in a kernel that needs it.
fn drop_unused_flat_scratch_init(Function { header, body, .. }: &mut Function) {
    let Some(name) = header.get(&[INFO, ARGUMENTS, "flatScratchInit", "reg"]).as_str() else { return };
    let register = Register::physical(name.trim_start_matches('$'));
    if !body.instructions().flat_map(Instruction::read).any(|source| source.name == register.name) {
        body.live_ins.retain(|(physical, _)| *physical != name[1..]);
        body.blocks.iter_mut().take(1).for_each(|entry| entry.live_ins.retain(|physical| physical != name));
    }
}

/// Some gfx11 chips need 16 preloaded SGPRs, so llc pads a kernel's user SGPRs. MIR does not record
/// that, and the descriptor would put the workgroup IDs in other registers than the code reads.
/// Preloaded kernel arguments are recorded, and count as user SGPRs, so they stand in for the padding.
fn pad_user_sgprs(header: &mut Header) {
    let arguments = header.get(&[INFO, ARGUMENTS]);
    let has = |name: &str| !arguments[name].is_badvalue();
    let is_entry = header.get(&[INFO, "isEntryFunction"]).as_bool() == Some(true);
    let first_system =
        arguments["workGroupIDX"]["reg"].as_str().and_then(|name| name.strip_prefix("$sgpr")?.parse().ok());
    let listed: i64 = USER_SGPRS.iter().filter(|(name, _)| has(name)).map(|(_, size)| size).sum();
    let padding = first_system.unwrap_or(0i64) - listed;
    if is_entry && padding > 0 && !has("firstKernArgPreloadReg") {
        header
            .set(&[INFO, ARGUMENTS, "firstKernArgPreloadReg", "reg"], Yaml::String(format!("$sgpr{listed}")));
        header.set(&[INFO, "numKernargPreloadSGPRs"], Yaml::Integer(padding));
    }
}

/// llc's reader wants an instruction's implicit operands as its description has them, also in wave32.
/// A later pass narrows them again.
pub(super) fn widen_implicit_vcc(function: &mut Function) {
    let instructions = function.body.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for operand in
        instructions.filter(|instruction| !is_inline_assembly(instruction)).flat_map(|i| &mut i.operands)
    {
        if let Operand::Register(register) = operand
            && register.is_implicit()
            && let RegName::Physical(name) = &mut register.name
            && name == "vcc_lo"
        {
            "vcc".clone_into(name);
        }
    }
}

/// MIR ties a stack object to its alloca by name, and StackColoring crashes on one that has lifetime
/// markers but no alloca. Without the markers the object only cannot share its space.
fn forget_unnamed_lifetimes(function: &mut Function) {
    let is_unnamed =
        |object: &Operand| matches!(object, Operand::Other(text) if text.matches('.').count() == 1);
    for block in &mut function.body.blocks {
        block
            .instructions
            .retain(|i| !(i.opcode.starts_with("LIFETIME_") && i.operands.iter().any(is_unnamed)));
    }
}

/// llc's selector is what sets `hasCalls`, and without it no stack pointer is set up.
fn note_calls(function: &mut Function) {
    const ALIGNS_STACK: i64 = 2;
    let calls = function.body.instructions().any(|instruction| {
        let aligns = matches!(instruction.operands.get(1), Some(Operand::Immediate(flags)) if flags & ALIGNS_STACK != 0);
        instruction.opcode.starts_with("SI_CALL") || (is_inline_assembly(instruction) && aligns)
    });
    if calls {
        function.header.set(&["frameInfo", "hasCalls"], Yaml::Boolean(true));
    }
}

/// An entry function's scratch descriptor has a stand-in until after selection, and the verifier lets
/// only a copy read that. Where llc is sure to choose the preloaded descriptor it is named at once,
/// because llc folds stack addresses only into accesses that name it.
fn name_scratch_descriptor(function: &mut Function) {
    const STAND_IN: &str = "private_rsrc_reg";
    let stand_in = Operand::Register(Register::physical(STAND_IN));
    let is_access = |i: &Instruction| i.opcode != "COPY" && i.operands.contains(&stand_in);
    if !function.body.instructions().any(is_access) {
        return;
    }
    let Function { header, body, .. } = function;
    let has_stack = header.get(&["stack"]).as_vec().is_some_and(|objects| !objects.is_empty());
    let preloaded = header.get(&[INFO, ARGUMENTS, "privateSegmentBuffer", "reg"]).clone();
    let descriptor = match preloaded.as_str().filter(|_| has_stack) {
        Some(name) => {
            header.set(&[INFO, "scratchRSrcReg"], preloaded.clone());
            Register::physical(name.trim_start_matches('$'))
        }
        None => {
            let copy = body.declare(VRegInfo { class: Some("sgpr_128".into()), ty: None });
            body.blocks[0]
                .instructions
                .insert(0, copy_of(Register::virt(copy), Register::physical(STAND_IN)));
            Register::virt(copy)
        }
    };
    let accesses = body.blocks.iter_mut().flat_map(|block| &mut block.instructions).filter(|i| is_access(i));
    for operand in accesses.flat_map(|access| &mut access.operands).filter(|operand| **operand == stand_in) {
        *operand = Operand::Register(descriptor.clone());
    }
}

/// Only SelectionDAG records that a kernel uses dynamic LDS, which gives it a hidden argument, and MIR
/// has no field for that. llc also assumes it of a kernel for which a global of this name exists.
pub fn name_dynamic_lds(text: &str, is_selected: impl Fn(&str) -> bool) -> String {
    let mut named = text.to_owned();
    for kernel in Ir::new(text).kernels_with_dynamic_lds().filter(|kernel| is_selected(kernel)) {
        let escaped: String = kernel.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        named += &format!("\n@\"llvm.amdgcn.{escaped}.dynlds\" = external addrspace(3) global [0 x i8]\n");
    }
    named
}

/// The translator learns from alias analysis that nothing writes to the constant address spaces, and
/// llc leaves that analysis out when it starts in the middle.
pub fn mark_constant_loads(function: &mut Function) {
    let instructions = function.body.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for access in instructions.filter(|i| i.opcode.ends_with("LOAD")).flat_map(|load| &mut load.memory) {
        if matches!(access.address_space, 4 | 6) && !access.invariant && !access.volatile && !access.atomic {
            access.text.insert_str(1, "invariant ");
            access.invariant = true;
        }
    }
}

/// The translator gives a kernel's work-item IDs, and its argument pointer if that is unused so far, a
/// type but no definition, which the legalizer adds where it needs one. MIR writes types only at
/// definitions, so the legalizer would use a register without one.
pub fn define_live_ins(function: &mut Function) {
    let Body { registers, live_ins, blocks } = &mut function.body;
    let Some(entry) = blocks.first_mut() else { return };
    for (physical, copy) in live_ins.iter().filter_map(|(physical, copy)| Some((physical, (*copy)?))) {
        let is_defined = entry
            .instructions
            .iter()
            .flat_map(Instruction::written)
            .any(|def| def.as_virtual() == Some(copy));
        let Some(info) = registers.get_mut(&copy).filter(|_| !is_defined) else { continue };
        let is_kernarg_pointer = info.class.is_none() && physical.contains('_');
        if is_kernarg_pointer || physical.starts_with("vgpr") {
            info.ty = Some(if is_kernarg_pointer { Type::pointer(4) } else { Type::scalar(32) });
            entry.instructions.insert(0, copy_of(Register::virt(copy), Register::physical(physical)));
            let name = format!("${physical}");
            if !entry.live_ins.contains(&name) {
                entry.live_ins.push(name);
            }
        }
    }
}

fn is_inline_assembly(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("INLINEASM")
}
