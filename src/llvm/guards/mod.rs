//! Keeps llc's machine passes from the folds that LLVM 22 gets wrong, and from no others.
//!
//! A guard adds a use that emits no code and that the pass cannot fold. Guards take selected MIR in SSA form,
//! from any selector, and applying them again changes nothing.

mod dpp;
mod output_modifiers;
mod scc;

use std::borrow::Cow;
use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::mir::{Body, Function, Instruction, Operand, RegName, Register, VReg};

const FAKE_USE: &str = "FAKE_USE";

/// Returns `function` with guards. It is borrowed if it needs none, so that plain llc is right for it.
pub fn insert_guards(function: &Function) -> Cow<'_, Function> {
    let uses = UseDefs::new(&function.body);
    let (unfoldable, masks) = (find_unfoldable(function, &uses), scc::find_mergeable_masks(&uses));
    if unfoldable.is_empty() && masks.is_empty() {
        return Cow::Borrowed(function);
    }
    let mut function = function.clone();
    scc::separate_masks(&mut function.body, &masks);
    for block in &mut function.body.blocks {
        for instruction in std::mem::take(&mut block.instructions) {
            let guarded = instruction.virtual_defs().filter(|register| unfoldable.contains(register));
            let operands: Vec<_> = guarded.map(Operand::from).collect();
            block.instructions.push(instruction);
            if !operands.is_empty() {
                block.instructions.push(Instruction {
                    opcode: FAKE_USE.into(),
                    operands,
                    ..Instruction::default()
                });
            }
        }
    }
    Cow::Owned(function)
}

/// The registers that need a fake use so that their definition is not folded with a user.
fn find_unfoldable(function: &Function, uses: &UseDefs) -> BTreeSet<VReg> {
    let all =
        dpp::find_unsafe_moves(uses).chain(output_modifiers::find_unsafe_sources(uses, function.frame.mode));
    all.filter(|register| !uses.get_direct_users(*register).iter().any(|user| user.opcode == FAKE_USE))
        .collect()
}

/// The definition and the users of each virtual register.
struct UseDefs<'a> {
    body: &'a Body,
    definitions: HashMap<VReg, &'a Instruction>,
    users: HashMap<VReg, Vec<&'a Instruction>>,
}

impl<'a> UseDefs<'a> {
    fn new(body: &'a Body) -> Self {
        let mut index = Self { body, definitions: HashMap::new(), users: HashMap::new() };
        for instruction in body.instructions().filter(|it| !it.opcode.starts_with("DBG_")) {
            index.definitions.extend(instruction.virtual_defs().map(|register| (register, instruction)));
            for register in instruction.virtual_uses() {
                index.users.entry(register).or_default().push(instruction);
            }
        }
        index
    }

    fn get_direct_users(&self, register: VReg) -> &[&'a Instruction] {
        self.users.get(&register).map_or(&[], Vec::as_slice)
    }

    /// The users of `register` behind copies and register sequences, each with the register that it reads.
    fn collect_users(&self, register: VReg) -> Vec<(&'a Instruction, VReg)> {
        let (mut users, mut worklist, mut visited) = (Vec::new(), vec![register], BTreeSet::new());
        while let Some(register) = worklist.pop() {
            for &user in self.get_direct_users(register) {
                match user.virtual_defs().next().filter(|_| is_copy_like(user)) {
                    Some(copy) => worklist.extend(visited.insert(copy).then_some(copy)),
                    None => users.push((user, register)),
                }
            }
        }
        users
    }

    /// The register that `register` is a copy of, or `register` itself.
    fn get_root(&self, register: VReg) -> VReg {
        self.find_source(&Register::virt(register)).unwrap_or(register)
    }

    /// The virtual register that holds the bits of `operand`, behind copies and register sequences.
    fn find_source(&self, operand: &Register) -> Option<VReg> {
        let mut register = operand.as_virtual()?;
        // The last subregister index applies first.
        let mut subregs: Vec<_> = operand.subreg.iter().collect();
        // Hand-written MIR may have a cycle of copies.
        for _ in 0..self.definitions.len() {
            let source = self.definitions.get(&register).and_then(|definition| match &*definition.opcode {
                "COPY" => definition.operands.first(),
                "REG_SEQUENCE" => {
                    let index = Operand::Other(format!("%subreg.{}", subregs.pop()?));
                    definition
                        .operands
                        .as_chunks()
                        .0
                        .iter()
                        .find(|[_, it]| *it == index)
                        .map(|[source, _]| source)
                }
                _ => None,
            });
            let Some(Register { name: RegName::Virtual(next), subreg, .. }) =
                source.and_then(Operand::as_register)
            else {
                break;
            };
            register = *next;
            subregs.extend(subreg);
        }
        Some(register)
    }
}

fn is_copy_like(instruction: &Instruction) -> bool {
    matches!(&*instruction.opcode, "COPY" | "REG_SEQUENCE")
}

/// The type suffixes of an opcode, such as `F32` and `F16` in `V_CVT_F32_F16_e64`. The result's comes first.
fn parse_types(opcode: &str) -> impl Iterator<Item = &str> {
    opcode.split('_').filter(|word| {
        let (kind, width) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        matches!(kind, "B" | "I" | "U" | "F" | "BF") && width.parse::<u32>().is_ok()
    })
}
