//! Makes the legalizer's f32 division correct where the denormal mode is variable.
//!
//! The six multiply-adds of that expansion need f32 denormals. The legalizer enables them only if the
//! function's attributes say so, and then restores a constant mode. A "dynamic" attribute is lost when llc
//! reads MIR, and on gfx10 and later the expansion also overwrites the f64 field.

use super::{DENORMALS, DENORMALS_32, HardwareField, decode_register_write, find_written_fields};
use crate::mir::{Function, Instruction, Operand, Register, VRegInfo};

const REFINEMENT: [&str; 6] = ["G_FMA", "G_FMA", "G_FMUL", "G_FMA", "G_FMA", "G_FMA"];
const KEEP_DENORMALS: i64 = 3;

/// Rewrites each division in legalized `function` to save the f32 denormal field, set it and restore it.
/// The rewrite is idempotent, and changes nothing if the denormal mode is a constant.
pub fn preserve_mode_in_divisions(Function { body, frame, .. }: &mut Function) {
    let explicit_writes = body.instructions().filter(|instruction| !is_machine_write(instruction));
    let variable_fields =
        explicit_writes.fold(frame.dynamic_fields, |all, write| all | find_written_fields(write, frame));
    if variable_fields & DENORMALS == 0 {
        return;
    }
    for block in 0..body.blocks.len() {
        let mut output: Vec<Instruction> = Vec::new();
        for instruction in std::mem::take(&mut body.blocks[block].instructions) {
            let is_single = || instruction.virtual_defs().all(|def| body.registers[&def].bits() == Some(32));
            if instruction.name() == "amdgcn.div.fmas"
                && is_single()
                && let Some(start) = find_refinement_start(&output)
                && (variable_fields & DENORMALS_32 != 0 || output[start..].iter().any(is_machine_write))
            {
                let refinement: Vec<_> =
                    output.drain(start..).filter(|it| it.opcode.starts_with("G_")).collect();
                let saved =
                    Register::virt(body.declare(VRegInfo { class: Some("sreg_32".into()), ty: None }));
                output.push(build_mode_access("S_GETREG_B32", vec![saved.clone()], None));
                output.push(build_mode_access("S_SETREG_IMM32_B32", vec![], Some(KEEP_DENORMALS.into())));
                output.extend(refinement);
                output.push(build_mode_access("S_SETREG_B32", vec![], Some(Operand::Register(saved))));
            }
            output.push(instruction);
        }
        body.blocks[block].instructions = output;
    }
}

fn is_machine_write(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("S_") && decode_register_write(instruction).is_some()
}

/// Returns the index after the expansion's `rcp` and `G_FNEG`, if `instructions` ends with its multiply-adds.
fn find_refinement_start(instructions: &[Instruction]) -> Option<usize> {
    let is_mode_access = |it: &Instruction| is_machine_write(it) || it.opcode == "S_GETREG_B32";
    let mut earlier = instructions.iter().enumerate().rev().filter(|(_, it)| !is_mode_access(it));
    let mut expect = |name: &str| earlier.next().filter(|(_, it)| it.name() == name).map(|(index, _)| index);
    REFINEMENT.iter().rev().try_for_each(|name| expect(name).map(drop))?;
    let negation = expect("G_FNEG")?;
    expect("amdgcn.rcp").map(|_| negation + 1)
}

/// Builds a read of the f32 denormal field into `defs`, or a write of `value` to it.
fn build_mode_access(opcode: &str, defs: Vec<Register>, value: Option<Operand>) -> Instruction {
    let mode =
        |flag: &str| Operand::Register(Register { flags: vec![flag.into()], ..Register::physical("mode") });
    let definition = value.is_some().then(|| mode("implicit-def"));
    let field = Operand::Immediate(HardwareField::in_mode(DENORMALS_32).0.into());
    let operands = value.into_iter().chain([field]).chain(definition).chain([mode("implicit")]).collect();
    Instruction { defs, opcode: opcode.into(), operands, ..Instruction::default() }
}
