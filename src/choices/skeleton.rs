//! The choices that the skeleton offers: the forms of its steps, and the place of each phi.

use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Choice, Choices, Key, Provider, Recipe, free};
use crate::extract::{Cost, ItemId};
use crate::flow::{BlockId, Flow};
use crate::graph::Graph;
use crate::skeleton::{Bank, Phi, Skeleton, Want};
use crate::target::{CostModel, Place};

pub(super) fn providers(skeleton: &Skeleton, graph: &Graph) -> HashMap<Id, SmallVec<Provider, 2>> {
    let mut providers = HashMap::<_, SmallVec<_, _>>::new();
    let mut add = |class, provider| providers.entry(graph.find(class)).or_default().push(provider);
    for (step, outputs) in skeleton.steps.iter().map(|step| &step.outputs).enumerate() {
        for (index, output) in outputs.iter().enumerate() {
            for &(word, class) in &output.holds.pieces {
                add(class, Provider::Step { step, index, word, place: output.place });
            }
        }
    }
    skeleton.phis.iter().enumerate().for_each(|(index, phi)| add(phi.class, Provider::Phi(index)));
    skeleton.symbols.iter().enumerate().for_each(|(index, symbol)| add(symbol.0, Provider::Symbol(index)));
    skeleton.aliases.iter().for_each(|&(name, class)| add(name, Provider::Alias(class)));
    providers
}

/// Whether a lane mask that goes from `from` to a phi in `join` must keep the bits of other lanes.
pub fn needs_merge(flow: &Flow, from: BlockId, join: BlockId) -> bool {
    flow[join].divergent_join && flow[join].scope != Some(from)
}

/// The cost of a waterfall loop with a key of `words` dwords. It takes the cost model's trips
/// for any loop. The real number is that of the different keys in the wave.
fn waterfall_cost(words: u32, body: Cost, costs: &CostModel) -> Cost {
    let (reads, compares) = (Cost::from(words), Cost::from(words.div_ceil(2)));
    let trip = body + (reads + compares) * costs.vector_move + (compares + 2) * costs.scalar_move;
    costs.loop_weight(1) * trip + 2 * costs.scalar_move
}

impl<'a> Choices<'a, '_> {
    pub(super) fn provided(&mut self, class: Id, place: Place) -> Vec<Choice<'a>> {
        let in_register = matches!(place, Place::Sgpr | Place::Vgpr);
        let providers = self.providers.get(&class).cloned().unwrap_or_default();
        let choices = providers.into_iter().filter_map(|provider| match provider {
            Provider::Step { step, index, word, place: held } if held == place => {
                Some(free(Recipe::Result { index, word }, self.item(Key::Step(step))))
            }
            Provider::Phi(phi) if in_register || place == Place::Mask => self.phi_choice(phi, place),
            Provider::Symbol(symbol) if in_register => {
                let costs = self.costs();
                let cost = if place == Place::Sgpr { costs.stack_address } else { costs.vector_move };
                Some(Choice { recipe: Recipe::Symbol(symbol), cost, needs: SmallVec::new() })
            }
            Provider::Alias(of) if in_register => {
                Some(free(Recipe::Part { word: 0 }, self.value(of, place)?))
            }
            _ => None,
        });
        choices.collect()
    }

    /// The inputs of a phi that need a register in `place`. Constant lane masks need none.
    pub fn phi_inputs(&self, phi: &Phi, place: Place) -> impl Iterator<Item = (BlockId, Id)> {
        let defined = phi.incoming.iter().filter_map(|&(from, class)| Some((from, class?)));
        defined.filter(move |&(_, class)| place != Place::Mask || self.graph[class].constant.is_none())
    }

    fn phi_choice(&mut self, index: usize, place: Place) -> Option<Choice<'a>> {
        let phi = &self.skeleton.phis[index];
        if phi.whole_wave && place != Place::Sgpr {
            return None;
        }
        let inputs: SmallVec<_, 2> = self.phi_inputs(phi, place).collect();
        let needs = inputs.iter().map(|&(_, class)| self.value(class, place)).collect::<Option<_>>()?;
        let is_constant = |class: Id| self.graph[class].constant.is_some();
        let all_vary = phi.incoming.iter().all(|input| input.1.is_some_and(|class| !is_constant(class)));
        let copy = self.copy_cost(place, self.words(phi.class, place));
        let costs = phi.incoming.iter().filter_map(|&(from, class)| {
            let cost = match (place, class?) {
                (Place::Mask, class) if needs_merge(self.flow, from, phi.block) => {
                    if all_vary || !is_constant(class) && self.flow.weight(from) > self.flow.weight(phi.block)
                    {
                        3 * copy
                    } else {
                        copy
                    }
                }
                // Of the two, llc can fold only a branch on a constant lane mask.
                (Place::Mask | Place::Sgpr, class) if is_constant(class) && self.graph[class].width == 1 => {
                    copy
                }
                // Each phi has a register of its own, however many read the same constant.
                (_, class) => self.costs().possible_copy(copy, is_constant(class)),
            };
            Some(cost * self.flow.weight(from))
        });
        Some(Choice { recipe: Recipe::Phi(index), cost: costs.sum(), needs })
    }

    pub(super) fn step_choices(&mut self, step: usize) -> Vec<Choice<'a>> {
        let forms = self.skeleton.steps[step].forms.iter().enumerate();
        let choices = forms.filter_map(|(index, form)| {
            let (mut cost, mut needs, mut places) =
                (form.cost, SmallVec::<ItemId, 4>::new(), SmallVec::new());
            let mut key_words = 0;
            for want in &form.inputs {
                match want {
                    Want::Fixed(_) => {}
                    &Want::Address(class, mode) => needs.push(self.value(class, Place::Address(mode))?),
                    Want::Register(tuple, bank) => {
                        let uniform = tuple.pieces.iter().all(|&(_, class)| self.graph[class].uniform);
                        let place = match bank {
                            Bank::In(place) => *place,
                            Bank::Updated => Place::Vgpr,
                            _ if uniform => Place::Sgpr,
                            Bank::EachValue => {
                                key_words += tuple.words;
                                Place::Vgpr
                            }
                            Bank::Natural => Place::Vgpr,
                            Bank::FirstLane => {
                                cost += self.costs().vector_move * Cost::from(tuple.words);
                                Place::Vgpr
                            }
                        };
                        for &(_, class) in &tuple.pieces {
                            needs.push(self.value(class, place)?);
                        }
                        cost += self.gathering_cost(&tuple.pieces, place);
                        places.push(place);
                    }
                }
            }
            if key_words > 0 {
                cost += waterfall_cost(key_words, form.cost, self.costs()) - form.cost;
            }
            Some(Choice { recipe: Recipe::Form { index, places }, cost, needs })
        });
        choices.collect()
    }
}
