//! Arranges allocated code so that llc finds more dual-issue pairs in it.
//!
//! llc joins two neighbours into one VOPD instruction if their registers are in different banks, but neither
//! its allocator nor its first scheduler knows that. This runs just before the joining. It cuts each block
//! into *runs* of pure ALU instructions. In a run it moves partners together, and renames the VGPRs whose
//! values begin and end there (`run`, `plan`). llc still decides what may be joined, but a
//! separator keeps it from a pair that `vopd-parity-bug` forbids.
//!
//! Nothing moves across a memory access or a write of EXEC. A value goes only to a dead register that the
//! function overwrites anyway, so the function needs no more registers, and its callers see no difference.
//! `check` compares each new run with the old one.

mod check;
mod half;
mod plan;
mod registers;
mod run;
#[cfg(test)]
mod tests;

use hashbrown::HashMap;

use crate::mir::{BUNDLE_END, Block, Function, Instruction, Operand};
use crate::rules::RuleSet;
use crate::target::{Access, Field, Target};
use half::{BankCounts, ENCODING_BANKS, Half, PARITY_BANKS};
use registers::{Vgprs, name, vgprs};
use run::Run;

/// Forms that llc's shrinking makes of scalar instructions.
const SHORT_SCALAR: [&str; 4] = ["S_MOVK_", "S_ADDK_", "S_MULK_", "S_CMPK_"];
/// What tells the encodings of one instruction apart.
const VARIANTS: [&str; 8] = ["e32", "e64", "t16", "fake16", "gfx9", "gfx11", "opsel", "pseudo"];

/// A new run that does not compute what the old one does, by its first instruction. It is a bug.
#[derive(Debug)]
pub struct Changed(pub String);

/// A pseudo-instruction that emits no code. llc does not join the instructions around it.
const SEPARATOR: &str = "KILL";

/// What an instruction is to the one before it.
#[derive(PartialEq)]
enum Neighbor {
    Unrelated,
    Partner,
    /// llc would join the two, against the parity rule.
    Unsafe,
}

/// Works on the functions of one processor.
pub struct Pairer<'a> {
    target: &'a Target,
    bank_counts: BankCounts,
    /// The stem of each pure instruction, and whether its result may be tied to an operand.
    pure: HashMap<&'a str, bool>,
}

fn stem(mut opcode: &str) -> &str {
    while let Some((rest, _)) = opcode.rsplit_once('_').filter(|(_, last)| VARIANTS.contains(last)) {
        opcode = rest;
    }
    opcode
}

impl<'a> Pairer<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target) -> Self {
        let mut pure = HashMap::new();
        for encoding in rules.encodings.iter().chain(&rules.read_only) {
            *pure.entry(stem(&encoding.opcode)).or_default() |=
                encoding.sources.iter().any(|source| source.access == Access::Tied)
                    || encoding.fields.iter().any(|field| matches!(field, Field::Undefined));
        }
        let bank_counts = if target.has("vopd-parity-bug") { PARITY_BANKS } else { ENCODING_BANKS };
        Self { target, bank_counts, pure }
    }

    /// Takes a function that saves no registers, as it is after the last scheduler.
    pub fn pair(&self, Function { header, body, .. }: &mut Function) -> Result<(), Changed> {
        // MIR does not say where the registers for whole waves are live.
        if header.get(&["machineFunctionInfo", "wwmReservedRegs"]).as_vec().is_some_and(|it| !it.is_empty()) {
            return Ok(());
        }
        let live_in = |block: &Block| {
            let names = block.live_ins.iter().filter_map(|register| register[1..].split(':').next());
            (block.number, names.flat_map(vgprs).collect::<Vgprs>())
        };
        let live_in: HashMap<_, _> = body.blocks.iter().map(live_in).collect();
        let written = body.instructions().flat_map(|it| &it.defs).flat_map(|result| vgprs(name(result)));
        // The short forms of 16-bit instructions can name only the first half of the file.
        let pool: Vgprs = written.filter(|&register| register < 128).collect();
        for block in &mut body.blocks {
            let mut live: Vgprs =
                block.successors.iter().flat_map(|(number, _)| live_in[number].iter()).collect();
            for stretch in block.instructions.split_inclusive_mut(writes_exec).rev() {
                let live_out = live;
                self.pair_under_one_exec(stretch, &mut live, pool)?;
                // What is overwritten there may live on in other lanes.
                live = live.iter().chain(live_out.iter()).collect();
            }
            self.separate_unsafe_pairs(&mut block.instructions);
        }
        Ok(())
    }

    /// `live` is turned from what is live after the code to what is live before it.
    fn pair_under_one_exec(
        &self,
        code: &mut [Instruction],
        live: &mut Vgprs,
        pool: Vgprs,
    ) -> Result<(), Changed> {
        let mut in_bundle = false;
        let movable = code.iter().map(|instruction| {
            in_bundle = instruction.opcode == "BUNDLE" || in_bundle && instruction.opcode != BUNDLE_END;
            !in_bundle && self.is_movable(instruction)
        });
        let movable: Vec<_> = movable.collect();

        let mut end = code.len();
        for piece in movable.chunk_by(|a, b| a == b).flat_map(|same| same.chunks(Run::LONGEST)).rev() {
            let range = end - piece.len()..end;
            end = range.start;
            let live_out = *live;
            code[range.clone()].iter().rev().for_each(|instruction| live.step_back(instruction));
            if !piece[0] {
                continue;
            }
            // The old first and last instructions may have had partners outside.
            let count_pairs = |run: &[Instruction]| {
                self.count(code[..range.start].last().into_iter().chain(run).chain(code.get(range.end)))
            };
            let old = &code[range.clone()];
            let max_pair_count = old.iter().filter(|it| Half::of(it, self.target).is_some()).count() / 2;
            let (mut best, mut best_pair_count) = (None, count_pairs(old));
            for strategy in plan::STRATEGIES {
                if self.count(best.as_deref().unwrap_or(old).iter()) == max_pair_count {
                    break;
                }
                let new = plan::improve(Run::new(old, live_out, self), pool, self.bank_counts, strategy);
                let Some(new) = new else { break };
                let pair_count = count_pairs(&new);
                if pair_count > best_pair_count {
                    (best, best_pair_count) = (Some(new), pair_count);
                }
            }
            if let Some(new) = best {
                if !check::agree(old, &new, live_out) {
                    return Err(Changed(old[0].to_string()));
                }
                code[range].clone_from_slice(&new);
            }
        }
        Ok(())
    }

    /// How many safe pairs llc makes of `code`, once the unsafe ones are separated.
    fn count<'i>(&self, code: impl Iterator<Item = &'i Instruction>) -> usize {
        let mut previous = None;
        code.filter(|instruction| self.classify_neighbor(&mut previous, instruction) == Neighbor::Partner)
            .count()
    }

    /// Keeps llc from joining two instructions that break the parity rule. Splitting that pair afterwards would
    /// also lose the pair that the second instruction can form with its successor.
    fn separate_unsafe_pairs(&self, code: &mut Vec<Instruction>) {
        let mut previous = None;
        let is_unsafe = code.iter().map(|it| self.classify_neighbor(&mut previous, it) == Neighbor::Unsafe);
        let is_unsafe: Vec<_> = is_unsafe.collect();
        let separated = code.drain(..).zip(is_unsafe).flat_map(|(instruction, is_unsafe)| {
            let separator =
                is_unsafe.then(|| Instruction { opcode: SEPARATOR.into(), ..Instruction::default() });
            separator.into_iter().chain([instruction])
        });
        *code = separated.collect();
    }

    /// One step of llc's scan for pairs. `previous` is the instruction before `instruction`, if it is unpaired.
    fn classify_neighbor<'i>(
        &self,
        previous: &mut Option<Half<'i, u8>>,
        instruction: &'i Instruction,
    ) -> Neighbor {
        if instruction.opcode.starts_with("DBG_") {
            return Neighbor::Unrelated;
        }
        let current = Half::of(instruction, self.target);
        let Some((first, second)) = std::mem::replace(previous, current).zip(current) else {
            return Neighbor::Unrelated;
        };
        let has_conflict =
            |bank_counts| first.clashes(&second, bank_counts, |register| register).next().is_some();
        if !first.suits(&second)
            || second.sources.contains(&Some(first.result))
            || has_conflict(ENCODING_BANKS)
        {
            Neighbor::Unrelated
        } else if has_conflict(self.bank_counts) {
            Neighbor::Unsafe
        } else {
            *previous = None;
            Neighbor::Partner
        }
    }

    /// Whether an instruction does nothing but compute the registers that it names.
    fn is_movable(&self, instruction: &Instruction) -> bool {
        let opcode = &instruction.opcode;
        // These stand for a whole tuple, of which the instruction copies a part.
        let mut implicit =
            instruction.operands.iter().filter_map(Operand::as_register).filter(|it| it.is_implicit());
        (self.pure.contains_key(stem(opcode)) || SHORT_SCALAR.iter().any(|start| opcode.starts_with(start)))
            && !writes_exec(instruction)
            && !implicit.any(|register| name(register).contains("gpr"))
    }

    fn ties(&self, instruction: &Instruction) -> bool {
        self.pure.get(stem(&instruction.opcode)) == Some(&true)
    }
}

fn writes_exec(instruction: &Instruction) -> bool {
    instruction.written().any(|register| name(register).starts_with("exec"))
}
