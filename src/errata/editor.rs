//! Replaces single instructions of SSA MIR by sequences.

use hashbrown::HashMap;

use crate::mir::{Body, Instruction, Operand, Register, VReg, VRegInfo};

/// Collects the instructions that replace one instruction.
pub struct Editor<'a> {
    body: &'a mut Body,
    original: &'a Instruction,
    sequence: Vec<Instruction>,
}

impl Editor<'_> {
    pub fn declare_register(&mut self, class: &str) -> VReg {
        self.body.declare(VRegInfo { class: Some(class.to_owned()), ty: None })
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.sequence.push(instruction);
    }

    /// Appends an instruction that defines `result`. It keeps the debug location of the original.
    pub fn define(&mut self, result: Register, opcode: &str, operands: &[Operand], implicit_uses: &[&str]) {
        let implicit = implicit_uses.iter().map(|name| {
            Operand::Register(Register { flags: vec!["implicit".into()], ..Register::physical(name) })
        });
        let location = self.original.attachments.iter().filter(|text| text.starts_with("debug-location"));
        self.push(Instruction {
            defs: vec![result],
            opcode: opcode.to_owned(),
            operands: operands.iter().cloned().chain(implicit).collect(),
            attachments: location.cloned().collect(),
            ..Instruction::default()
        });
    }

    /// Appends an instruction whose result is a new register of `class`.
    pub fn compute(
        &mut self,
        class: &str,
        opcode: &str,
        operands: &[Operand],
        implicit_uses: &[&str],
    ) -> Operand {
        let result = self.declare_register(class);
        self.define(Register::virt(result), opcode, operands, implicit_uses);
        result.into()
    }
}

/// Replaces each instruction that `is_affected` by what `rewrite` appends. Returns whether there was one.
pub fn replace_instructions(
    body: &mut Body,
    is_affected: impl Fn(&Instruction) -> bool,
    mut rewrite: impl FnMut(&mut Editor, &Instruction),
) -> bool {
    let mut changed = false;
    for block_index in 0..body.blocks.len() {
        let mut sequence = Vec::new();
        for instruction in std::mem::take(&mut body.blocks[block_index].instructions) {
            if is_affected(&instruction) {
                let mut editor = Editor { body, original: &instruction, sequence };
                rewrite(&mut editor, &instruction);
                (sequence, changed) = (editor.sequence, true);
            } else {
                sequence.push(instruction);
            }
        }
        body.blocks[block_index].instructions = sequence;
    }
    changed
}

/// The copies, moves and `IMPLICIT_DEF`s of a function, by their result.
pub struct Moves(HashMap<VReg, Option<Operand>>);

impl Moves {
    pub fn new(body: &Body) -> Self {
        const OPCODES: [&str; 4] = ["COPY", "IMPLICIT_DEF", "S_MOV_B32", "V_MOV_B32_e32"];
        let moves = body.instructions().filter(|instruction| OPCODES.contains(&&*instruction.opcode));
        let entries = moves.filter_map(|instruction| {
            Some((instruction.defs.first()?.as_virtual()?, instruction.operands.first().cloned()))
        });
        Self(entries.collect())
    }

    /// The start of the chain of whole-register moves that ends in `operand`, or `None` if that is undefined.
    pub fn find_origin<'a>(&'a self, operand: &'a Operand) -> Option<&'a Operand> {
        let mut origin = operand;
        // The bound ends a cycle of copies in unreachable code.
        for _ in 0..self.0.len() {
            let whole = origin.as_register().filter(|register| register.subreg.is_none());
            match whole.and_then(|register| self.0.get(&register.as_virtual()?)) {
                Some(source) => origin = source.as_ref()?,
                None => break,
            }
        }
        Some(origin)
    }
}
