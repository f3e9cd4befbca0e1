//! Compares two runs by numbering their values. It knows nothing of how one was made from the other.
//!
//! Both are executed on symbols. The same opcode on the same symbols gives the same symbol, which is right
//! because the instructions of a run are pure. They agree if they leave the same symbol in each scalar register
//! and each live VGPR.

use hashbrown::HashMap;

use super::half::get_commuted_opcode;
use super::registers::{Vgprs, is_half, name};
use crate::mir::{Instruction, Operand, Register};

type Symbol = usize;

#[derive(Default)]
struct Symbols(HashMap<(String, Vec<Symbol>), Symbol>);

impl Symbols {
    fn of(&mut self, head: &str, operands: &[Symbol]) -> Symbol {
        let next = self.0.len();
        *self.0.entry((head.to_owned(), operands.to_vec())).or_insert(next)
    }

    fn held(&mut self, state: &HashMap<&str, Symbol>, register: &str) -> Symbol {
        state.get(register).copied().unwrap_or_else(|| self.of(register, &[]))
    }

    fn read(&mut self, state: &HashMap<&str, Symbol>, register: &Register) -> Symbol {
        let parts: Vec<_> = parts(register).map(|part| self.held(state, part)).collect();
        self.of(half(register), &parts)
    }

    /// What each register that the code writes holds at its end.
    fn execute<'a>(&mut self, code: &'a [Instruction]) -> HashMap<&'a str, Symbol> {
        let mut state = HashMap::new();
        for instruction in code {
            let operands = instruction.operands.iter().filter_map(|operand| match operand {
                Operand::Register(register) => {
                    (!register.is_marked_def()).then(|| self.read(&state, register))
                }
                constant => Some(self.of(&constant.to_string(), &[])),
            });
            let mut operands: Vec<_> = operands.collect();
            // Of the two spellings of a commutable instruction, the smaller is canonical.
            let mut opcode = &*instruction.opcode;
            if let Some(commuted) = get_commuted_opcode(opcode)
                && (commuted, operands[1]) < (opcode, operands[0])
            {
                operands.swap(0, 1);
                opcode = commuted;
            }
            // Half a result leaves the other half as it was.
            operands.extend(instruction.defs.iter().filter(|it| is_half(it)).map(|it| self.read(&state, it)));
            let halves: String = instruction.defs.iter().map(half).collect();
            for (index, register) in instruction.written().flat_map(parts).enumerate() {
                state.insert(register, self.of(&format!("{opcode} {index} {halves}"), &operands));
            }
        }
        state
    }
}

fn is_suffix(part: &str) -> bool {
    matches!(part, "lo16" | "hi16")
}

/// `lo16`, `hi16` or nothing.
fn half(register: &Register) -> &str {
    name(register).rsplit('_').next().filter(|last| is_suffix(last)).unwrap_or_default()
}

fn parts(register: &Register) -> impl Iterator<Item = &str> {
    let parts = name(register).split('_').filter(|_| name(register) != "sgpr_null");
    parts.filter(|part| !is_suffix(part) && !matches!(*part, "lo" | "hi"))
}

pub fn agree(old: &[Instruction], new: &[Instruction], live_out: Vgprs) -> bool {
    let mut symbols = Symbols::default();
    let (old, new) = (symbols.execute(old), symbols.execute(new));
    let matters = |register: &&&str| {
        register.strip_prefix("vgpr").and_then(|number| number.parse().ok()).is_none_or(|it| live_out.has(it))
    };
    let mut written = old.keys().chain(new.keys()).filter(matters);
    written.all(|register| symbols.held(&old, register) == symbols.held(&new, register))
}
