//! Finds the instructions that would have been cheaper than a chosen one, but for a constraint.

use egg::Id;
use hashbrown::HashMap;

use super::chain::Chains;
use super::{Constraint, Exclusion, Picked};
use crate::choices::{Choice, Key, Recipe, Refusal};
use crate::extract::{Cost, ItemId};
use crate::target::{Access, Encoding, Input, Limit, Place, Target, Unit};

pub struct Exclusions<'c, 'a> {
    picked: Picked<'c, 'a>,
    target: &'a Target,
    /// The values that the solution has in registers.
    held: HashMap<(Id, Place), ItemId>,
    readers: Vec<u32>,
    /// By the classes of their operands.
    refusals: HashMap<&'c [Id], Vec<&'c Refusal<'a>>>,
}

impl<'c, 'a> Exclusions<'c, 'a> {
    pub fn new(picked: Picked<'c, 'a>) -> Self {
        let choices = picked.choices;
        let (mut held, mut readers) = (HashMap::new(), vec![0; choices.items.len()]);
        for (item, pick) in picked.all() {
            pick.needs.iter().for_each(|need| readers[need.0 as usize] += 1);
            if let Key::Value(class, place) = choices[item].key {
                held.insert((class, place), item);
            }
        }
        let mut refusals = HashMap::<_, Vec<_>>::new();
        for refusal in &choices.refusals {
            refusals.entry(&refusal.operands[..]).or_default().push(refusal);
        }
        Self { picked, target: &choices.graph.book().target, held, readers, refusals }
    }

    pub fn at(&self, item: ItemId, class: Id, chains: &Chains) -> Vec<Exclusion> {
        let (Key::Value(_, place), Some(pick)) = (self.picked.choices[item].key, self.picked.get(item))
        else {
            return Vec::new();
        };
        let Recipe::Instruction { encoding: chosen, .. } = pick.recipe else { return Vec::new() };
        let (mut refused, mut scalar) = (Vec::new(), None);
        for lowering in chains.lowerings(class) {
            let computes = |encoding: &Encoding| encoding.results[0].2 == Some(lowering.instruction);
            let refusals = self.refusals.get(&lowering.operands[..]).into_iter().flatten();
            let fitting = refusals.filter(|it| computes(it.encoding) && it.encoding.results[0].0 == place);
            refused.extend(fitting.filter_map(|&refusal| Some((self.saving(pick, refusal)?, refusal))));
            let encodings = &self.picked.choices.graph.book().encodings[&lowering.instruction];
            scalar = scalar.or(encodings.iter().map(|entry| entry.0).find(|it| it.unit == Unit::Scalar));
        }
        let best = refused.into_iter().max_by_key(|&(saving, _)| saving);
        let limit = best.map(|(_, refusal)| self.limit(refusal)).or_else(|| self.no_literal(pick));
        let divergence = scalar.filter(|_| chosen.unit == Unit::Vector);
        limit.into_iter().chain(divergence.and_then(|scalar| self.divergence(class, pick, scalar))).collect()
    }

    /// What a refused instruction would save, if it reads only what the solution has anyway. A saving of
    /// less than a scalar move is a matter of encoding size, and not worth a remark.
    fn saving(&self, pick: &Choice, refusal: &Refusal) -> Option<Cost> {
        let mut kept = Vec::new();
        for read in &refusal.reads {
            if let Input::Register(class, place) = read.input {
                kept.push(*self.held.get(&(class, place))?);
            }
        }
        let (mut freed, mut lost_readers, mut pending) = (pick.cost, HashMap::new(), pick.needs.to_vec());
        while let Some(need) = pending.pop() {
            let lost = lost_readers.entry(need).or_insert(0);
            *lost += 1;
            let is_step = matches!(self.picked.choices[need].key, Key::Step(_));
            if *lost == self.readers[need.0 as usize] && !kept.contains(&need) && !is_step {
                let pick = self.picked.get(need)?;
                freed += pick.cost;
                pending.extend(&pick.needs);
            }
        }
        let saving = freed.checked_sub(refusal.encoding.price(&refusal.reads, self.target))?;
        (2 * saving > self.target.costs.scalar_move).then_some(saving)
    }

    fn limit(&self, refusal: &Refusal) -> Exclusion {
        let (constraint, detail) = match refusal.limit {
            Limit::ConstantBus { reads, allowed } => (
                Constraint::ConstantBus,
                format!("it would read {reads} scalar registers or literals, and may read {allowed}"),
            ),
            Limit::Literals(count) => (
                Constraint::LiteralCount,
                format!("it would hold {count} different literals, and may hold 1"),
            ),
        };
        Exclusion { opcode: refusal.encoding.opcode.clone(), constraint, detail }
    }

    /// A constant that is in a register only because its operand takes no literal on this processor.
    fn no_literal(&self, pick: &Choice) -> Option<Exclusion> {
        let Recipe::Instruction { encoding, reads } = &pick.recipe else { return None };
        let bits = encoding.sources.iter().zip(reads).find_map(|(source, read)| {
            let class = self.picked.choices.graph[self.picked.class(read.register()?)?];
            let bits = class.constant.filter(|_| source.access == Access::Any)?;
            source.constant::<Id>(bits, class.width, self.target).is_none().then_some(bits)
        })?;
        let detail = format!("it cannot hold the literal {bits:#x} on {}", self.target.name);
        Some(Exclusion { opcode: encoding.opcode.clone(), constraint: Constraint::LiteralCount, detail })
    }

    /// The scalar unit looks like a choice where a vector instruction reads a uniform variable.
    fn divergence(&self, class: Id, pick: &Choice, scalar: &Encoding) -> Option<Exclusion> {
        let graph = &self.picked.choices.graph;
        let mut operands = pick.needs.iter().filter_map(|&need| Some(graph[self.picked.class(need)?]));
        let tempts = operands.any(|operand| operand.uniform && operand.constant.is_none());
        (tempts && !graph[class].uniform).then(|| Exclusion {
            opcode: scalar.opcode.clone(),
            constraint: Constraint::Divergence,
            detail: "one operand is uniform, but another differs between lanes".into(),
        })
    }
}
