//! Writes one step of the skeleton: gathers its inputs, and runs the chosen form.

use super::{Emitter, Results};
use crate::choices::Recipe;
use crate::extract::ItemId;
use crate::mir::{Operand, VReg};
use crate::skeleton::{Bank, Tuple, Want};
use crate::target::Place;

impl Emitter<'_, '_> {
    fn size(&self, tuple: &Tuple, place: Place) -> u32 {
        if place == Place::Mask { self.out.target.wave_size() / 32 } else { tuple.words }
    }

    fn gather(&mut self, tuple: &Tuple, place: Place, items: &[ItemId]) -> VReg {
        let pieces = tuple.pieces.iter().zip(items).map(|(&(word, _), &item)| {
            let (register, size) = self.result(item, 0);
            (word, size, register)
        });
        let pieces: Vec<_> = pieces.collect();
        self.out.join(place, self.size(tuple, place), &pieces)
    }

    pub(super) fn write_step(&mut self, item: ItemId, step: usize) -> Results {
        let (pick, step) = (self.plan.pick(item), &self.choices.skeleton.steps[step]);
        let Recipe::Form { index, places } = &pick.recipe else {
            unreachable!("the choices of a step are its forms")
        };
        let form = &step.forms[*index];
        let (mut needs, mut places) = (pick.needs.iter().copied(), places.iter().copied());
        let (mut inputs, mut keys, mut updated) = (Vec::<Operand>::new(), Vec::new(), None);
        for want in &form.inputs {
            match want {
                Want::Fixed(operand) => inputs.push(operand.clone()),
                Want::Address(..) => {
                    inputs.extend(needs.next().into_iter().flat_map(|address| self.operands(address)))
                }
                Want::Register(tuple, bank) => {
                    let items: Vec<_> = needs.by_ref().take(tuple.pieces.len()).collect();
                    let Some(place) = places.next().filter(|&place| place != Place::Scc) else { continue };
                    let mut whole = self.gather(tuple, place, &items);
                    match (bank, place) {
                        (Bank::FirstLane, Place::Vgpr) => whole = self.out.first_lane(whole, tuple.words),
                        (Bank::EachValue, Place::Vgpr) => keys.push((inputs.len(), tuple.words)),
                        (Bank::Updated, _) => updated = Some((inputs.len(), tuple.words)),
                        _ => {}
                    }
                    inputs.push(whole.into());
                }
            }
        }
        let sizes: Vec<_> =
            step.outputs.iter().map(|output| self.size(&output.holds, output.place)).collect();
        let outputs =
            step.outputs.iter().zip(&sizes).map(|(output, &words)| self.out.fresh(output.place, words));
        let outputs: Vec<_> = outputs.collect();
        if keys.is_empty() {
            (form.write)(&mut self.out, &inputs, &outputs);
        } else {
            let updated = updated.zip(outputs.first().copied());
            self.out.waterfall(inputs, &keys, updated, |out, inputs| (form.write)(out, inputs, &outputs));
        }
        self.scc = None;
        outputs.into_iter().zip(sizes).map(Some).collect()
    }
}
