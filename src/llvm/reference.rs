//! Gives generic MIR back the freedom that its IR grants LLVM's selectors, so that their code is not refuted for
//! using it. eggsel's own code is compared with generic MIR as it is.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};

use super::Ir;
use crate::mir::{Body, Function, Instruction, Operand, Register, Type, VReg, VRegInfo};

const FAST_MATH_ATTRIBUTES: [(&str, &str); 3] =
    [("no-nans-fp-math", "nnan"), ("no-infs-fp-math", "ninf"), ("no-signed-zeros-fp-math", "nsz")];

/// Returns the reference for the code that one of LLVM's selectors made from the IR of `generic`.
pub fn make_reference<'a>(generic: &'a Function, ir: &Ir) -> Cow<'a, Function> {
    let mut function = Cow::Borrowed(generic);
    let Some(definition) = ir.definition(&generic.name) else { return function };
    for (attribute, flag) in FAST_MATH_ATTRIBUTES {
        if definition.attribute(attribute) == Some("true") {
            let instructions =
                function.to_mut().body.blocks.iter_mut().flat_map(|block| &mut block.instructions);
            let arithmetic = instructions.filter(|it| is_float_arithmetic(&it.opcode));
            arithmetic.for_each(|instruction| instruction.flags.push(flag.to_owned()));
        }
    }
    // Without an alloca, every stack object is a temporary of the legalizer.
    let has_temporaries = generic.frame.stack.iter().any(|object| !object.fixed)
        && !definition.is_placeholder()
        && !definition.body().iter().any(|line| line.contains(" = alloca "));
    if has_temporaries {
        remove_index_clamps(&mut function.to_mut().body);
    }
    function
}

fn is_float_arithmetic(opcode: &str) -> bool {
    const PREFIXES: [&str; 8] =
        ["G_FADD", "G_FSUB", "G_FMUL", "G_FMA", "G_FMIN", "G_FMAX", "G_FCMP", "G_FCANONICALIZE"];
    PREFIXES.iter().any(|prefix| opcode.starts_with(prefix))
}

/// The legalizer indexes a large vector on the stack, and clamps the index. An index past the end gives poison in
/// the IR, so each clamp becomes `index <= limit ? index : undef`.
fn remove_index_clamps(body: &mut Body) {
    let clamps = find_index_clamps(body);
    for block_index in 0..body.blocks.len() {
        for instruction in std::mem::take(&mut body.blocks[block_index].instructions) {
            let Some(result) = instruction.virtual_defs().next().filter(|it| clamps.contains(it)) else {
                body.blocks[block_index].instructions.push(instruction);
                continue;
            };
            let is_in_range = body.declare(VRegInfo { class: None, ty: Some(Type::scalar(1)) });
            let undefined = body.declare(body.registers[&result].clone());
            let [index, limit] = [0, 1].map(|position| instruction.operands[position].clone());
            let predicate = Operand::Predicate { float: false, name: "ule".into() };
            let replacement = [
                (is_in_range, "G_ICMP", vec![predicate, index.clone(), limit]),
                (undefined, "G_IMPLICIT_DEF", Vec::new()),
                (result, "G_SELECT", vec![is_in_range.into(), index, undefined.into()]),
            ];
            body.blocks[block_index].instructions.extend(replacement.map(|(def, opcode, operands)| {
                Instruction {
                    defs: vec![Register::virt(def)],
                    opcode: opcode.into(),
                    operands,
                    ..Instruction::default()
                }
            }));
        }
    }
}

/// The `clamp` of each `%stack.N + clamp * size`.
fn find_index_clamps(body: &Body) -> HashSet<VReg> {
    let definitions: HashMap<_, _> =
        body.instructions().filter_map(|it| Some((it.virtual_defs().next()?, it))).collect();
    let match_operand = |user: &Instruction, position: usize, opcodes: &[&str]| {
        let definition = *definitions.get(&user.operands.get(position)?.as_virtual()?)?;
        opcodes.contains(&&*definition.opcode).then_some(definition)
    };
    let match_clamp = |address: &Instruction| {
        let object = match_operand(address, 0, &["G_FRAME_INDEX"])?.operands.first()?;
        let is_temporary = matches!(object, Operand::Other(name) if name.starts_with("%stack."));
        let clamp = match_operand(match_operand(address, 1, &["G_MUL"])?, 0, &["G_AND", "G_UMIN"])?;
        match_operand(clamp, 1, &["G_CONSTANT"]).filter(|_| is_temporary)?;
        clamp.virtual_defs().next()
    };
    body.instructions().filter(|it| it.opcode == "G_PTR_ADD").filter_map(match_clamp).collect()
}
