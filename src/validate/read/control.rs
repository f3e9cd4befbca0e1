//! Branches, and the pseudo-instructions that turn lanes off and on.

use eggsel_verify::{Primitive, TermId};

use super::{Read, Reader, register, result};
use crate::mir::{Instruction, Operand, Register};
use crate::validate::program::{ANY, Action, Bank, Cell, Exit, Origin, Statement};

/// Stands for the side of a branch that the next instruction, or the layout, gives.
const PENDING: usize = usize::MAX;

impl<'a> Reader<'a> {
    pub(super) fn control(&mut self, instruction: &'a Instruction) -> Read<bool> {
        let operands = instruction.arguments();
        let first = || operands.first().ok_or("an operand is missing");
        let target =
            |reader: &Self| match operands.iter().find(|operand| matches!(operand, Operand::Block(_))) {
                Some(&Operand::Block(number)) => reader.position(number),
                _ => Err("it names no block".into()),
            };
        let exit = match instruction.name() {
            "G_BR" | "S_BRANCH" => return self.otherwise(target(self)?).map(|()| true),
            _ if !matches!(self.program.blocks[self.site.0].exit, Exit::End) => {
                return Err("it follows a branch".into());
            }
            name @ ("G_BRCOND" | "S_CBRANCH_SCC1" | "S_CBRANCH_SCC0" | "S_CBRANCH_VCCNZ"
            | "S_CBRANCH_VCCZ") => {
                let mut condition = match name {
                    "G_BRCOND" => self.value(operands.first(), 1)?,
                    _ if name.contains("SCC") => {
                        self.value(Some(&Operand::Register(Register::physical("scc"))), 1)?
                    }
                    _ => self.is_nonzero(&Register::physical("vcc"))?,
                };
                if matches!(name, "S_CBRANCH_SCC0" | "S_CBRANCH_VCCZ") {
                    condition = self.op(Primitive::Not, &[condition]);
                }
                Exit::Branch { condition: self.formula(condition), yes: target(self)?, no: PENDING }
            }
            name @ ("SI_IF" | "SI_ELSE") => {
                let stay = if name == "SI_IF" { self.lane(first()?)? } else { self.restore(first()?)? };
                let waiting = self.op(Primitive::Not, &[stay]);
                let saved = self.ballot(waiting);
                self.hold(result(instruction)?, saved)?;
                Exit::Diverge { stay: self.formula(stay), body: PENDING, skip: target(self)? }
            }
            "SI_LOOP" => {
                let done = self.lane(first()?)?;
                let stay = self.op(Primitive::Not, &[done]);
                Exit::Diverge { stay: self.formula(stay), body: target(self)?, skip: PENDING }
            }
            "SI_IF_BREAK" | "amdgcn.if.break" => return self.leave_loop(instruction).map(|()| true),
            "SI_END_CF" | "amdgcn.end.cf" => return self.restore(first()?).map(|_| true),
            _ => return Ok(false),
        };
        self.program.blocks[self.site.0].exit = exit;
        Ok(true)
    }

    /// Whether any bit of a scalar register is set.
    pub(super) fn is_nonzero(&mut self, register: &Register) -> Read<TermId> {
        let operand = Operand::Register(register.clone());
        if self.held(register)?.clean_in == Some(self.site.0) {
            let bit = self.lane(&operand)?;
            self.program.helper_lane_reads.extend(self.uses_whole_quad_mode.then_some(self.site));
            return Ok(self.across(ANY, &[bit], 1, Bank::Scalar));
        }
        let size = self.wave_size();
        let (whole, zero) = (self.value(Some(&operand), size)?, self.terms.constant(0, size));
        self.apply("ne", &[whole, zero], 1)
    }

    fn leave_loop(&mut self, instruction: &Instruction) -> Read {
        let operands = instruction.arguments();
        let earlier = self.dwords(register(operands, 1)?)?;
        let (now, before) = (self.lane(&operands[0])?, self.lane(&operands[1])?);
        let leaving = self.ballot(now);
        let mut dwords = Vec::new();
        for (&cell, &old) in leaving.cells.iter().zip(&earlier) {
            let new = self.term(cell);
            let old = self.slice(&[old], 0, 32);
            dwords.push(self.op(Primitive::Or, &[new, old]));
        }
        let mut held = self.fill(result(instruction)?, &dwords)?;
        let now = self.term(leaving.lane.unwrap_or(Cell::EXEC));
        let either = self.op(Primitive::Or, &[now, before]);
        held.lane = Some(self.assign(either, Bank::Mask));
        self.hold(result(instruction)?, held)
    }

    /// llc turns the lanes on at the top of the block, unless the block computes their mask.
    fn restore(&mut self, saved: &Operand) -> Read<TermId> {
        let bit = self.lane(saved)?;
        let cell = self.assign(bit, Bank::Mask);
        let bit = self.term(cell);
        let statement = Statement { action: Action::Restore(self.formula(bit)), site: self.site };
        let is_local = self.program[cell].origin == Origin::Block(self.site.0);
        let statements = &mut self.program.blocks[self.site.0].statements;
        let after = statements.iter().rposition(|earlier| {
            matches!(earlier.action, Action::Restore(_))
                || is_local && earlier.action.results().contains(&cell)
        });
        statements.insert(after.map_or(0, |position| position + 1), statement);
        Ok(bit)
    }

    fn otherwise(&mut self, next: usize) -> Read {
        match &mut self.program.blocks[self.site.0].exit {
            exit @ Exit::End => *exit = Exit::Jump(next),
            Exit::Branch { no: open @ PENDING, .. }
            | Exit::Diverge { body: open @ PENDING, .. }
            | Exit::Diverge { skip: open @ PENDING, .. } => *open = next,
            _ => return Err("it follows a branch".into()),
        }
        Ok(())
    }

    pub(super) fn fall_through(&mut self) -> Read {
        let block = self.site.0;
        let (listed, known) =
            (&self.body.blocks[block].successors, self.program.blocks[block].exit.successors());
        if known.contains(&PENDING) || known.is_empty() && !listed.is_empty() {
            self.otherwise(block + 1)?;
        }
        let is_listed = |next| {
            self.program
                .blocks
                .get(next)
                .is_some_and(|next: &super::Block| next.predecessors.contains(&block))
        };
        match self.program.blocks[block].exit.successors().into_iter().all(is_listed) {
            true => Ok(()),
            false => Err("the block goes on to one that is not among its successors".into()),
        }
    }
}
