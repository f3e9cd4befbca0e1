//! The choices that are machine instructions: a `lower` rule, an encoding, and for each operand a
//! view and a place.

use egg::Id;
use smallvec::SmallVec;

use super::{Choice, Choices, Key, Recipe, Tile, free};
use crate::extract::{Cost, ItemId};
use crate::rules::{Action, FunctionId, MAX_ARITY};
use crate::target::{Access, Encoding, Input, Limit, Place, Read, Source};

/// How many views may be stacked on one operand.
const VIEW_DEPTH: u32 = 3;

type Reads<V> = SmallVec<Read<V>, 4>;

/// An instruction with all its operands decided.
struct Candidate<'a> {
    encoding: &'a Encoding,
    reads: Reads<Id>,
    cost: Cost,
    /// The index of the step that the instruction must follow, because it reads MODE.
    barrier: Option<usize>,
}

/// An instruction whose operands cannot be encoded.
pub struct Refusal<'a> {
    pub encoding: &'a Encoding,
    pub operands: Vec<Id>,
    pub reads: Reads<Id>,
    pub limit: Limit,
}

impl Candidate<'_> {
    fn registers(&self) -> impl Iterator<Item = (Id, Place)> {
        self.reads.iter().filter_map(|read| match read.input {
            Input::Register(class, place) => Some((class, place)),
            _ => None,
        })
    }

    /// Whether it costs no more than `other` and reads nothing that `other` does not.
    fn dominates(&self, other: &Self) -> bool {
        self.cost <= other.cost
            && (self.barrier.is_none() || self.barrier == other.barrier)
            && self.registers().all(|register| other.registers().any(|own| own == register))
    }
}

impl<'a> Choices<'a, '_> {
    pub(super) fn instruction_choices(
        &mut self,
        item: ItemId,
        class: Id,
        place: Place,
        choices: &mut Vec<Choice<'a>>,
    ) {
        let mut candidates = Vec::new();
        // A pair of halves is priced as if each were written in place where it can be. So prefer that.
        let whole = if self.can_write_half(class) { self.costs().vector_move / 4 } else { 0 };
        for (instruction, operands) in self.tiles(class) {
            let encodings = self.graph.book().encodings[&instruction].iter();
            for &(encoding, index) in
                encodings.filter(|(encoding, index)| encoding.results[*index].0 == place)
            {
                let Some(barrier) = self.find_mode_barrier(class, encoding) else { continue };
                // A pinned instruction is shared with no other class.
                let filler = if self.pinned.contains_key(&class) { class } else { Id::default() };
                let mut padded = [filler; MAX_ARITY];
                padded.iter_mut().zip(&operands).for_each(|(slot, &operand)| *slot = operand);
                let key = Key::Instruction(std::ptr::from_ref(encoding).addr(), padded);
                if index == 0 {
                    let surcharge = if encoding.half_result { 0 } else { whole };
                    self.add_candidates(encoding, &operands, barrier, surcharge, &mut candidates);
                    if encoding.results[1..].iter().any(|result| result.2.is_some()) {
                        self.by_products.push((item, key));
                    }
                    continue;
                }
                let known = self.ids.contains_key(&key);
                let shared = self.item(key);
                if !known {
                    let mut ways = Vec::new();
                    self.add_candidates(encoding, &operands, barrier, 0, &mut ways);
                    self.items[shared.0 as usize].choices =
                        ways.into_iter().map(|way| self.choice(way)).collect();
                }
                choices.push(free(Recipe::Result { index, word: 0 }, shared));
            }
        }
        choices.extend(candidates.into_iter().map(|candidate| self.choice(candidate)));
    }

    /// Returns the step, if any, that `encoding` must follow to compute `class` in the right mode. Returns
    /// `None` if no point is known to have that mode.
    fn find_mode_barrier(&self, class: Id, encoding: &Encoding) -> Option<Option<usize>> {
        if let Some(&step) = self.pinned.get(&class) {
            return Some(Some(step));
        }
        let (order, fields) = (&self.skeleton.mode_order, self.graph.find_encoding_reads(encoding));
        let last_write = order.entry_writes.iter().rfind(|write| write.0 & fields != 0);
        (fields & order.pinned_fields == 0).then(|| last_write.map(|write| write.1))
    }

    fn choice(&mut self, candidate: Candidate<'a>) -> Choice<'a> {
        let mut needs = SmallVec::new();
        let reads = candidate.reads.iter().map(|&Read { input, modifiers }| {
            let input = match input {
                Input::Register(class, place) => {
                    let item = self.item(Key::Value(class, place));
                    needs.push(item);
                    Input::Register(item, place)
                }
                Input::Immediate(value) => Input::Immediate(value),
                Input::Literal(value) => Input::Literal(value),
            };
            Read { input, modifiers }
        });
        let recipe = Recipe::Instruction { encoding: candidate.encoding, reads: reads.collect() };
        needs.extend(candidate.barrier.map(|step| self.item(Key::Step(step))));
        Choice { recipe, cost: candidate.cost, needs }
    }

    pub(super) fn can_write_half(&mut self, class: Id) -> bool {
        let encodings = &self.graph.book().encodings;
        let writes_half = |tile: &Tile| encodings[&tile.0].iter().any(|(encoding, _)| encoding.half_result);
        self.graph[class].width == 16 && self.tiles(class).iter().any(writes_half)
    }

    fn tiles(&mut self, class: Id) -> Vec<Tile> {
        if let Some(tiles) = self.tiles.get(&class) {
            return tiles.clone();
        }
        self.graph.work_at(self.graph.data(class).origin);
        let mut tiles = self.graph.offered(class);
        for (rule, bindings) in self.graph.matches(&self.graph.book().lowerings, class) {
            let Action::Lower { instruction, operands } = &rule.action else { continue };
            let operands = operands.iter().map(|operand| {
                self.graph.fire(rule, class, operand, &bindings).map(|id| self.graph.find(id))
            });
            let tile = operands.collect::<Option<_>>().map(|operands| (*instruction, operands));
            tiles.extend(tile.filter(|tile| !tiles.contains(tile)));
        }
        self.tiles.insert(class, tiles.clone());
        tiles
    }

    /// Adds each way to encode the operands that no candidate beats, and drops those that it beats.
    fn add_candidates(
        &mut self,
        encoding: &'a Encoding,
        operands: &[Id],
        barrier: Option<usize>,
        mut surcharge: Cost,
        candidates: &mut Vec<Candidate<'a>>,
    ) {
        let mut combinations: SmallVec<Reads<Id>, 8> = SmallVec::from([Reads::new()]);
        for (source, &class) in encoding.sources.iter().zip(operands) {
            // llc has to copy a tied operand that lives on.
            let lives_on = self.graph[class].constant.is_some() || self.graph.data(class).reads > 1;
            if source.access == Access::Tied && lives_on {
                surcharge += self.copy_cost(Place::Vgpr, u32::from(source.width).div_ceil(32));
            }
            let options = self.reads(source, class);
            let extended = combinations.iter().flat_map(|start| {
                options.iter().map(|&option| start.iter().copied().chain([option]).collect())
            });
            combinations = extended.collect();
        }
        for reads in combinations {
            let cost = match encoding.cost(&reads, &self.graph.book().target) {
                Ok(cost) => cost + surcharge,
                Err(limit) => {
                    if self.graph.journal().is_some() {
                        self.refusals.push(Refusal { encoding, operands: operands.to_vec(), reads, limit });
                    }
                    continue;
                }
            };
            let candidate = Candidate { encoding, reads, cost, barrier };
            if !candidates.iter().any(|other| other.dominates(&candidate)) {
                candidates.retain(|other| !candidate.dominates(other));
                candidates.push(candidate);
            }
        }
    }

    /// The ways in which one operand can read a class.
    fn reads(&mut self, source: &Source, class: Id) -> SmallVec<Read<Id>, 8> {
        let target = &self.graph.book().target;
        let views: SmallVec<_, 4> = match source.reader {
            Some(reader) => self.cached_views(class, reader).into(),
            None => SmallVec::from([(class, 0)]),
        };
        let mut reads = SmallVec::new();
        for (class, modifiers) in views {
            let known = self.graph[class];
            let constant = known.constant.and_then(|bits| source.constant(bits, known.width, target));
            if let Some(input @ Input::Immediate(_)) = constant {
                return SmallVec::from([Read { input, modifiers }]);
            }
            let registers = source
                .places(target)
                .iter()
                .filter(|&&place| self.can_be_in(class, place))
                .map(|&place| Input::Register(class, place));
            reads.extend(
                constant
                    .into_iter()
                    .chain(registers)
                    .map(|input| Read { input, modifiers })
                    .filter(|read| source.takes(read)),
            );
        }
        reads
    }

    fn cached_views(&mut self, class: Id, reader: FunctionId) -> &[(Id, u8)] {
        if !self.views.contains_key(&(class, reader)) {
            let views = self.views(class, reader, VIEW_DEPTH);
            self.views.insert((class, reader), views);
        }
        &self.views[&(class, reader)]
    }

    /// The registers, each with modifiers, from which `reader` reads the bits of a class.
    fn views(&mut self, class: Id, reader: FunctionId, depth: u32) -> Vec<(Id, u8)> {
        let mut views = vec![(self.graph.find(class), 0)];
        let mut matches = Vec::new();
        if let Some(table) = self.graph.book().views.get(&reader).filter(|_| depth > 0) {
            self.graph.search(table, class, |rule, bindings| matches.push((rule, *bindings)));
        }
        for (rule, bindings) in matches {
            let Action::View { inner, modifiers, .. } = &rule.action else { continue };
            let Some(inner) = self.graph.fire(rule, class, inner, &bindings) else { continue };
            for (register, before) in self.views(inner, reader, depth - 1) {
                if self.graph.passes(rule, &bindings, before) && views.iter().all(|view| view.0 != register) {
                    views.extend(
                        self.graph
                            .evaluate(modifiers, &bindings, before)
                            .map(|after| (register, after as u8)),
                    );
                }
            }
        }
        views
    }
}
