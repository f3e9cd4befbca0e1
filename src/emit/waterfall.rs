//! The waterfall loop, for an instruction that needs in scalar registers what differs between lanes.
//!
//! Each trip takes the first active lane's key, runs the body for the lanes that share it, and turns
//! them off. The body must leave its result in VGPRs, because the next trip overwrites every SGPR.

use super::Writer;
use crate::mir::{Block, Operand, VReg};
use crate::target::Place;

/// An input of a loop's body: its index among the operands, and its size in dwords.
pub type Slot = (usize, u32);

impl Writer<'_> {
    /// Writes `body` in a loop over the values of the inputs `keys`, which it gets in SGPRs. If there
    /// is an input `updated`, each trip gets the last trip's `result` for it.
    pub(super) fn waterfall(
        &mut self,
        mut inputs: Vec<Operand>,
        keys: &[Slot],
        updated: Option<(Slot, VReg)>,
        body: impl FnOnce(&mut Self, &[Operand]),
    ) {
        let (exec, name) = (self.exec(), self.target.wave_register("exec"));
        let [entered, before_trip] = [(); 2].map(|()| self.fresh(Place::Mask, 1));
        self.mask_op("S_MOV").def(entered).arg(&exec);
        let entry = self.block.number;
        let again = self.start_block();
        self.block.successors.push((again, None));

        if let Some(((input, words), result)) = updated {
            let so_far = self.fresh(Place::Vgpr, words);
            let initial = std::mem::replace(&mut inputs[input], so_far.into());
            self.op("PHI").def(so_far).args([
                initial,
                Operand::Block(entry),
                result.into(),
                Operand::Block(again),
            ]);
        }
        let mut same = None;
        for &(input, words) in keys {
            let Some(key) = inputs[input].as_virtual() else { continue };
            let first = self.first_lane(key, words);
            inputs[input] = first.into();
            for word in (0..words).step_by(2) {
                let size = (words - word).min(2);
                let [first, key] = [(first, Place::Sgpr), (key, Place::Vgpr)].map(|(whole, place)| {
                    if size == words { whole } else { self.part(whole, place, word, size) }
                });
                let mut equal = self.fresh(Place::Mask, 1);
                self.op(format!("V_CMP_EQ_U{}_e64", 32 * size)).def(equal).args([first, key]).reads("exec");
                if let Some(earlier) = same {
                    let both = self.fresh(Place::Mask, 1);
                    self.mask_op("S_AND").def(both).args([earlier, equal]).clobbers("scc");
                    equal = both;
                }
                same = Some(equal);
            }
        }
        self.mask_op("S_AND_SAVEEXEC")
            .def(before_trip)
            .args(same)
            .writes("exec")
            .clobbers("scc")
            .reads("exec");
        body(self, &inputs);
        let opcode = format!("S_XOR_B{}_term", self.target.wave_size());
        self.op(opcode).def_physical(&name).arg(&exec).arg(before_trip).clobbers("scc");
        // The pseudo-instruction lets llc shorten live ranges, but that pass cannot handle a phi.
        self.op(if updated.is_some() { "S_CBRANCH_EXECNZ" } else { "SI_WATERFALL_LOOP" })
            .arg(Operand::Block(again))
            .reads("exec");

        // No lane is active here, so this block must be one that llc puts nothing into.
        self.start_block();
        self.op(format!("S_MOV_B{}_term", self.target.wave_size())).def_physical(&name).arg(entered);
        self.start_block();
    }

    /// Ends the current block, and falls through to a new one. Returns its number.
    fn start_block(&mut self) -> u32 {
        let number = self.unused_number;
        self.unused_number += 1;
        self.block.successors.push((number, None));
        self.earlier.push(std::mem::replace(&mut self.block, Block { number, ..Block::default() }));
        number
    }
}
