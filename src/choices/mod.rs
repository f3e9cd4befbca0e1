//! Every way to compute what a function needs, as an extraction problem.
//!
//! An item is a class in a place. Its choices are instructions whose operands can be encoded, and
//! the few moves that are legal. There is no choice that takes a divergent value to a scalar
//! register, or a VGPR to a lane mask without a compare, so no solution can do either.

mod instructions;
mod skeleton;
mod timing;

use egg::Id;
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::extract::{Cost, ItemId};
use crate::flow::Flow;
use crate::graph::Graph;
use crate::rules::{FunctionId, MAX_ARITY};
use crate::skeleton::Skeleton;
use crate::target::{CostModel, Encoding, Place, Read};
pub use instructions::Refusal;
pub use skeleton::needs_merge;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Value(Id, Place),
    /// An instruction of several results, by its encoding's address and its operands.
    Instruction(usize, [Id; MAX_ARITY]),
    Step(usize),
}

#[derive(Clone, Debug)]
pub enum Recipe<'a> {
    Instruction {
        encoding: &'a Encoding,
        reads: SmallVec<Read<ItemId>, 4>,
    },
    /// What starts at dword `word` of one result of the needed instruction or step.
    Result {
        index: usize,
        word: u32,
    },
    /// What starts at dword `word` of the needed value.
    Part {
        word: u32,
    },
    /// The two needed halves side by side, the low one first.
    Pair,
    /// A 64-bit constant, by one scalar move for each half. llc has a pseudo-instruction for that,
    /// but its peephole pass takes the operand for an inline constant and folds it into `v_fma_f64`.
    WideConstant(u64),
    /// The needed value, from the other bank.
    Move,
    Symbol(usize),
    Phi(usize),
    /// A form of the item's step, with the place that each register input is read from.
    Form {
        index: usize,
        places: SmallVec<Place, 4>,
    },
}

#[derive(Clone, Debug)]
pub struct Choice<'a> {
    pub recipe: Recipe<'a>,
    /// For one execution, except that a phi's cost is already weighted.
    pub cost: Cost,
    pub needs: SmallVec<ItemId, 4>,
}

pub struct Item<'a> {
    pub key: Key,
    pub choices: Vec<Choice<'a>>,
}

/// A skeleton's way to provide a class.
#[derive(Clone, Copy)]
enum Provider {
    Step { step: usize, index: usize, word: u32, place: Place },
    Phi(usize),
    Symbol(usize),
    Alias(Id),
}

/// One match of a `lower` rule.
type Tile = (FunctionId, SmallVec<Id, MAX_ARITY>);

pub struct Choices<'a, 'g> {
    pub graph: &'g mut Graph<'a>,
    pub flow: &'a Flow<'a>,
    pub skeleton: &'g Skeleton<'a>,
    pub items: Vec<Item<'a>>,
    pub roots: Vec<ItemId>,
    /// Kept only if the graph keeps a journal.
    pub refusals: Vec<Refusal<'a>>,
    ids: HashMap<Key, ItemId>,
    providers: HashMap<Id, SmallVec<Provider, 2>>,
    tiles: HashMap<Id, Vec<Tile>>,
    /// The index of the step that each pinned operation must follow.
    pinned: HashMap<Id, usize>,
    /// The registers from which a reader can read a class, each with its modifiers.
    views: HashMap<(Id, FunctionId), Vec<(Id, u8)>>,
    /// Values that are the first result of an instruction whose other results may be needed too.
    by_products: Vec<(ItemId, Key)>,
}

impl<'a> std::ops::Index<ItemId> for Choices<'a, '_> {
    type Output = Item<'a>;

    fn index(&self, item: ItemId) -> &Item<'a> {
        &self.items[item.0 as usize]
    }
}

impl<'a, 'g> Choices<'a, 'g> {
    pub fn new(graph: &'g mut Graph<'a>, flow: &'a Flow<'a>, skeleton: &'g Skeleton<'a>) -> Self {
        let mut this = Self {
            providers: skeleton::providers(skeleton, graph),
            pinned: skeleton.mode_order.pinned.iter().map(|&(leaf, step)| (graph.find(leaf), step)).collect(),
            graph,
            flow,
            skeleton,
            items: Vec::new(),
            roots: Vec::new(),
            refusals: Vec::new(),
            ids: HashMap::new(),
            tiles: HashMap::new(),
            views: HashMap::new(),
            by_products: Vec::new(),
        };
        let required = skeleton.steps.iter().enumerate().filter(|(_, step)| step.required);
        this.roots = required.map(|(step, _)| this.item(Key::Step(step))).collect();
        let mut next = 0;
        while let Some(item) = this.items.get(next) {
            match item.key {
                Key::Value(class, place) => {
                    this.items[next].choices = this.value_choices(ItemId(next as u32), class, place)
                }
                Key::Step(step) => this.items[next].choices = this.step_choices(step),
                Key::Instruction(..) => {}
            }
            next += 1;
        }
        for (item, key) in std::mem::take(&mut this.by_products) {
            if let Some(&instruction) = this.ids.get(&key) {
                this.items[item.0 as usize]
                    .choices
                    .push(free(Recipe::Result { index: 0, word: 0 }, instruction));
            }
        }
        this
    }

    fn item(&mut self, key: Key) -> ItemId {
        *self.ids.entry(key).or_insert_with(|| {
            self.items.push(Item { key, choices: Vec::new() });
            ItemId(self.items.len() as u32 - 1)
        })
    }

    fn can_be_in(&self, class: Id, place: Place) -> bool {
        let class = &self.graph[class];
        match place {
            Place::Sgpr => class.uniform,
            Place::Scc => class.uniform && class.width == 1,
            Place::Mask => class.width == 1,
            Place::Vgpr | Place::Address(_) => true,
        }
    }

    fn value(&mut self, class: Id, place: Place) -> Option<ItemId> {
        self.can_be_in(class, place).then(|| self.item(Key::Value(self.graph.find(class), place)))
    }

    /// The number of dwords that a class takes in a place.
    pub fn words(&self, class: Id, place: Place) -> u32 {
        match place {
            Place::Mask => self.graph.book().target.wave_size() / 32,
            _ => u32::from(self.graph[class].width).div_ceil(32),
        }
    }

    fn costs(&self) -> &'a CostModel {
        &self.graph.book().target.costs
    }

    /// What the model charges for the VGPRs that a recipe fills with a class.
    fn vgpr_cost(&self, class: Id, recipe: &Recipe) -> Cost {
        let costs = self.costs();
        let each = match recipe {
            Recipe::Part { .. } | Recipe::Pair => 0,
            Recipe::Phi(_) => costs.vgpr_phi,
            _ if self.graph[class].constant.is_some() => costs.vgpr_result + costs.vgpr_constant,
            _ => costs.vgpr_result,
        };
        each * Cost::from(self.words(class, Place::Vgpr))
    }

    /// What a copy of `words` dwords into `place` costs.
    fn copy_cost(&self, place: Place, words: u32) -> Cost {
        match place {
            Place::Vgpr if words == 2 && self.graph.book().target.has("gfx940-alu") => {
                self.costs().vector_move
            }
            Place::Vgpr => self.costs().vector_move * Cost::from(words),
            _ => self.costs().scalar_move,
        }
    }

    fn value_choices(&mut self, item: ItemId, class: Id, place: Place) -> Vec<Choice<'a>> {
        let mut choices = self.provided(class, place);
        self.instruction_choices(item, class, place, &mut choices);
        if matches!(place, Place::Sgpr | Place::Vgpr) {
            self.register_choices(class, place, &mut choices);
        }
        choices.retain(|choice| matches!(choice.recipe, Recipe::Phi(_)) || !choice.needs.contains(&item));
        for choice in choices.iter_mut().filter(|_| place == Place::Vgpr) {
            choice.cost += self.vgpr_cost(class, &choice.recipe);
        }
        choices
    }

    /// Subregisters, register pairs and moves between the banks.
    fn register_choices(&mut self, class: Id, place: Place, choices: &mut Vec<Choice<'a>>) {
        let (ops, width) = (&self.graph.book().words, self.graph[class].width);
        let mut parts: SmallVec<(Id, u32), 4> =
            self.graph.operands(class, ops.trunc).map(|of| (of[0], 0)).collect();
        if width == 32 {
            parts.extend(self.graph.operands(class, ops.hi).map(|of| (of[0], 1)));
        } else if width < 32 {
            parts.extend(
                [ops.zext, ops.sext].iter().filter_map(|&op| Some((self.graph.lookup(op, 32, &[class])?, 0))),
            );
        }
        for (whole, word) in parts {
            choices.extend(self.value(whole, place).map(|whole| free(Recipe::Part { word }, whole)));
        }
        let has_halves = place == Place::Vgpr && self.graph.book().target.has("true16");
        let pairs = self
            .graph
            .operands(class, ops.concat)
            .filter(|_| width == 64 || width == 32 && has_halves)
            .map(|halves| [halves[1], halves[0]]);
        for halves in pairs.collect::<SmallVec<_, 2>>() {
            if let [Some(low), Some(high)] = halves.map(|half| self.value(half, place)) {
                let cost = match width {
                    64 => self.gathering_cost(&[(0, halves[0]), (1, halves[1])], place),
                    _ => self.halves_cost(halves),
                };
                choices.push(Choice { recipe: Recipe::Pair, cost, needs: SmallVec::from([low, high]) });
            }
        }
        if let Some(bits) = self.graph[class].constant.filter(|_| width == 64 && place == Place::Sgpr) {
            let cost = 2 * self.copy_cost(place, 1) + 4 * self.costs().dword;
            choices.push(Choice { recipe: Recipe::WideConstant(bits), cost, needs: SmallVec::new() });
        }
        if self.graph[class].uniform {
            let words = self.words(class, place);
            let (from, cost) = match place {
                Place::Vgpr => (Place::Sgpr, self.copy_cost(place, words) + self.costs().broadcast),
                _ => {
                    let reads = (self.costs().vector_move + self.costs().first_lane) * Cost::from(words);
                    // Finding a live lane takes three scalar instructions.
                    let search =
                        if self.skeleton.uses_whole_quad_mode { 3 * self.costs().scalar_move } else { 0 };
                    (Place::Vgpr, reads + search)
                }
            };
            choices.extend(self.value(class, from).map(|from| Choice {
                recipe: Recipe::Move,
                cost,
                needs: SmallVec::from([from]),
            }));
        }
    }

    /// The same for the halves of one VGPR. Only a true16 instruction can write the high one in place.
    fn halves_cost(&mut self, [low, high]: [Id; 2]) -> Cost {
        let moved = if self.can_write_half(high) { 0 } else { self.copy_cost(Place::Vgpr, 1) };
        // A constant shares its register with the other half, so no two pairs can share it.
        let constants = [low, high].into_iter().filter(|&half| self.graph[half].constant.is_some());
        let constants = self.copy_cost(Place::Vgpr, 1) * constants.count() as Cost;
        moved.max(constants) + self.gathering_cost(&[(0, low), (1, high)], Place::Vgpr)
    }

    /// Whether a class comes in an even register and is wanted in an odd one, or the reverse, on a
    /// processor that aligns its tuples.
    fn is_out_of_step(&self, class: Id, wanted: u32) -> bool {
        let Some(providers) = self.providers.get(&self.graph.find(class)) else { return false };
        self.graph.book().target.has("aligned-vgprs")
            && providers.iter().all(|provider| match *provider {
                Provider::Step { step, index, word, .. } => {
                    self.skeleton.steps[step].outputs[index].holds.words > 1 && word % 2 != wanted % 2
                }
                _ => false,
            })
    }

    /// The copies that llc is expected to need in order to have these classes in adjacent registers.
    /// It computes most values in place, but a constant or a repeated value must be copied there.
    fn gathering_cost(&self, pieces: &[(u32, Id)], place: Place) -> Cost {
        let mut cost = 0;
        for (index, &(_, class)) in pieces.iter().enumerate().filter(|_| pieces.len() > 1) {
            let copy = self.copy_cost(place, self.words(class, place));
            let repeated =
                pieces[..index].iter().any(|other| self.graph.find(other.1) == self.graph.find(class));
            if repeated || self.is_out_of_step(class, pieces[index].0) {
                cost += copy;
            } else {
                cost += self.costs().possible_copy(copy, self.graph[class].constant.is_some());
            }
        }
        cost
    }
}

fn free(recipe: Recipe, need: ItemId) -> Choice {
    Choice { recipe, cost: 0, needs: SmallVec::from([need]) }
}
