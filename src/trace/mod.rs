//! Why each instruction of a function was chosen: the rules that it rests on, and the limits that
//! excluded something cheaper. All of it is worked out after extraction, from the graph's journal.

mod chain;
mod exclusions;
mod values;

use egg::Id;

use crate::choices::{Choice, Choices, Key, Recipe};
use crate::extract::{ItemId, Solution};
use crate::flow::Point;
use crate::llvm::LineTable;
use crate::target::{Place, Unit};
use chain::Chains;
use exclusions::Exclusions;
pub use values::{Member, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub decisions: Vec<Decision>,
    /// The classes of the e-graph.
    pub values: Vec<Value>,
}

/// A machine instruction or an address mode that extraction chose.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub opcode: String,
    pub is_address: bool,
    /// That of the source instruction that it serves.
    pub location: Location,
    /// The names of the rules that lead from the source to it, in the order of their use.
    pub rules: Vec<String>,
    pub exclusions: Vec<Exclusion>,
}

/// The debug location of a source instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// As MIR refers to it.
    node: String,
    /// It is 0 if the source has no line table, or a function is selected without its module.
    pub line: u32,
}

/// An instruction that looks cheaper than the chosen one, and that may not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exclusion {
    pub opcode: String,
    pub constraint: Constraint,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    ConstantBus,
    LiteralCount,
    Divergence,
}

impl std::fmt::Display for Constraint {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::ConstantBus => "constant bus",
            Self::LiteralCount => "literal count",
            Self::Divergence => "divergence",
        })
    }
}

/// A solution, with the choices that it picks from.
#[derive(Clone, Copy)]
struct Picked<'c, 'a> {
    choices: &'c Choices<'a, 'c>,
    solution: &'c Solution,
}

impl<'c, 'a> Picked<'c, 'a> {
    fn get(self, item: ItemId) -> Option<&'c Choice<'a>> {
        Some(&self.choices[item].choices[self.solution.picks[item.0 as usize]? as usize])
    }

    fn all(self) -> impl Iterator<Item = (ItemId, &'c Choice<'a>)> {
        (0..self.choices.items.len() as u32)
            .filter_map(move |item| Some((ItemId(item), self.get(ItemId(item))?)))
    }

    fn class(self, item: ItemId) -> Option<Id> {
        let Key::Value(class, _) = self.choices[item].key else { return None };
        Some(self.choices.graph.find(class))
    }

    fn location(self, point: Point) -> Location {
        let mut attachments =
            self.choices.flow.instruction_at(point).into_iter().flat_map(|it| &it.attachments);
        let node = attachments.find_map(|text| text.strip_prefix("debug-location ")).unwrap_or_default();
        Location { node: node.to_owned(), line: 0 }
    }

    /// The source point of each item. Constants, copies and addresses belong to a reader.
    fn points(self) -> Vec<Option<Point>> {
        let mut points = vec![None; self.choices.items.len()];
        for (item, pick) in self.all() {
            let key = self.choices[item].key;
            points[item.0 as usize] = self.choices.fixed_point(key, pick).or(match (key, &pick.recipe) {
                (Key::Value(_, Place::Address(_)), _) => None,
                (Key::Value(class, _), Recipe::Instruction { .. } | Recipe::Result { .. }) => {
                    let data = self.choices.graph.data(class);
                    data.class.constant.is_none().then_some(data.origin)
                }
                _ => None,
            });
        }
        let mut pending: Vec<_> = self.all().filter(|(item, _)| points[item.0 as usize].is_some()).collect();
        while let Some((item, pick)) = pending.pop() {
            for &need in &pick.needs {
                if points[need.0 as usize].is_none() {
                    points[need.0 as usize] = points[item.0 as usize];
                    pending.extend(self.get(need).map(|pick| (need, pick)));
                }
            }
        }
        points
    }
}

impl Trace {
    pub(crate) fn locate(&mut self, lines: &LineTable) {
        let decisions = self.decisions.iter_mut().map(|decision| &mut decision.location);
        for location in decisions.chain(self.values.iter_mut().map(|value| &mut value.location)) {
            location.line = lines.line(&location.node);
        }
    }

    pub(crate) fn new(choices: &Choices, solution: &Solution) -> Self {
        let picked = Picked { choices, solution };
        let (chains, exclusions) = (Chains::new(choices.graph), Exclusions::new(picked));
        let points = picked.points();
        let (mut decisions, mut covers) = (Vec::new(), Vec::new());
        for (item, pick) in picked.all() {
            // An instruction of several results is explained by the results that are read.
            let maker =
                if let Recipe::Result { .. } = pick.recipe { picked.get(pick.needs[0]) } else { Some(pick) };
            let (Some(class), Some(Recipe::Instruction { encoding, reads })) =
                (picked.class(item), maker.map(|maker| &maker.recipe))
            else {
                continue;
            };
            let reads: Vec<_> =
                reads.iter().map(|read| read.register().and_then(|item| picked.class(item))).collect();
            let was_found = |_: &_| !choices.graph.offered(class).is_empty();
            let found =
                Some(chain::Cover { rules: vec!["search".into()], nodes: Vec::new() }).filter(was_found);
            let Some(cover) = chains.cover(class, encoding, &reads).or(found) else { continue };
            let opcode = match encoding.unit {
                Unit::Address => format!("{} address", encoding.opcode),
                _ => encoding.opcode.clone(),
            };
            covers.push((opcode.clone(), class, cover.nodes));
            decisions.push(Decision {
                opcode,
                is_address: encoding.unit == Unit::Address,
                location: points[item.0 as usize].map(|point| picked.location(point)).unwrap_or_default(),
                rules: cover.rules,
                exclusions: exclusions.at(item, class, &chains),
            });
        }
        Self { decisions, values: values::all(picked, &chains, &covers) }
    }
}
