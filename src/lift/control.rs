//! Branches, and the pseudo-instructions that turn lanes off and on.

use super::{Lifted, Lifter, argument, form, result};
use crate::emit::{Line, Writer};
use crate::mir::{Instruction, Operand};
use crate::skeleton::{Bank, Step, Want};
use crate::target::Place;

fn changes_exec(line: Line) {
    line.writes("exec").writes("scc").reads("exec");
}

fn branch_target(source: &Instruction) -> Lifted<&Operand> {
    source
        .operands
        .iter()
        .find(|operand| matches!(operand, Operand::Block(_)))
        .ok_or("it names no block".into())
}

impl<'a> Lifter<'a, '_> {
    pub(super) fn control(&mut self, source: &'a Instruction) -> Lifted<bool> {
        match source.name() {
            "G_BR" => {
                let target = branch_target(source)?;
                self.step(
                    true,
                    vec![],
                    vec![form(0, vec![], move |out, _, _| _ = out.op("S_BRANCH").arg(target))],
                )
            }
            "G_BRCOND" => self.uniform_branch(source),
            "SI_IF" | "SI_ELSE" | "SI_LOOP" => {
                let target = branch_target(source)?;
                let input = if source.opcode == "SI_IF" {
                    self.lanes_where(source)?
                } else {
                    self.saved_mask(source, 0)?
                };
                let saved = (source.opcode != "SI_LOOP").then(|| self.output(result(source)?, Place::Sgpr));
                let branch = form(0, vec![input], move |out, ins, outs| {
                    changes_exec(out.op(&source.opcode).defs(outs).arg(&ins[0]).arg(target));
                });
                self.step(true, saved.transpose()?.into_iter().collect(), vec![branch])
            }
            "amdgcn.if.break" | "SI_IF_BREAK" => {
                let inputs = vec![self.lanes_where(source)?, self.saved_mask(source, 1)?];
                let outputs = vec![self.output(result(source)?, Place::Sgpr)?];
                let leave = form(0, inputs, |out, ins, outs| {
                    _ = out.op("SI_IF_BREAK").defs(outs).args(ins).writes("scc")
                });
                self.step(true, outputs, vec![leave])
            }
            "amdgcn.end.cf" | "SI_END_CF" => {
                // llc restores the lanes at the top of the block, wherever this stands.
                let point = self.flow[self.block()].start.after();
                let inputs = vec![self.saved_mask(source, 0)?];
                let forms = vec![form(0, inputs, |out, ins, _| changes_exec(out.op("SI_END_CF").args(ins)))];
                self.skeleton.steps.push(Step { point, required: true, outputs: vec![], forms });
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn lanes_where(&mut self, source: &Instruction) -> Lifted<Want> {
        let condition = self.condition(source, 0)?;
        Ok(self.want_class(condition, Place::Mask))
    }

    fn saved_mask(&mut self, source: &Instruction, index: usize) -> Lifted<Want> {
        let value = self.value(argument(source, index)?)?;
        Ok(Want::Register(value.tuple(self.graph), Bank::In(Place::Sgpr)))
    }

    fn uniform_branch(&mut self, source: &'a Instruction) -> Lifted<bool> {
        let (condition, target) = (self.condition(source, 0)?, branch_target(source)?);
        let opposite = self.graph.apply(self.graph.book().words.not, 1, &[condition]);
        let mut forms = Vec::new();
        for (class, on_scc, on_vcc) in
            [(condition, "S_CBRANCH_SCC1", "S_CBRANCH_VCCNZ"), (opposite, "S_CBRANCH_SCC0", "S_CBRANCH_VCCZ")]
        {
            forms.push(form(0, vec![self.want_class(class, Place::Scc)], move |out, _, _| {
                out.op(on_scc).arg(target).reads("scc");
            }));
            let inputs = vec![self.want_class(class, Place::Mask)];
            forms.push(form(self.target.costs.scalar_move, inputs, move |out: &mut Writer, ins, _| {
                let vcc = out.target.wave_register("vcc");
                if out.is_fresh_compare(&ins[0]) && !out.uses_whole_quad_mode {
                    out.copy_to_physical(&vcc, &ins[0]);
                } else {
                    let lanes = out.write_defined_lanes();
                    out.mask_op("S_AND").def_physical(&vcc).arg(lanes).arg(&ins[0]).clobbers("scc");
                }
                out.op(on_vcc).arg(target).reads("vcc");
            }));
        }
        self.step(true, vec![], forms)
    }
}
