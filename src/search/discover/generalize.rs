//! Makes a draft hold more widely, and proves it.
//!
//! It drops the known bits that the rule does not need. Then it opens one constant of the pattern at a
//! time: other constants may follow it by a simple formula, and a guard says for which values the rule
//! still holds. Test vectors choose the formulas and the guard, and a step stands only if Z3 proves it.

use std::cmp::Reverse;

use fastrand::Rng;

use super::draft::{Draft, Site};
use super::tree::{Scope, Tree};
use crate::prove::holds;
use crate::rules::{RuleSet, Width};
use crate::search::circuit::ones;
use crate::search::samples::draw;

/// How many constants a rule may leave open.
const OPENED: usize = 2;
/// How many ways for the other constants to follow one are tried.
const COMBINATIONS: usize = 96;
const VECTORS: usize = 48;
/// A constant is opened only if the rule then holds for this many of the values that are tried.
const FEWEST_VALUES: usize = 4;
/// How many guards are given to Z3 for one constant.
const ATTEMPTS: usize = 6;

/// A proved form without its head and its name.
pub fn generalize(mut draft: Draft, rules: &RuleSet) -> Option<String> {
    let is_proved = |draft: &Draft, word| {
        let form = draft.body(rules, word).map(|body| format!("({} draft {body})", draft.verb()));
        form.and_then(|form| rules.read(&form)).is_some_and(|read| read.iter().all(|rule| holds(rules, rule)))
    };
    let lean = Tester { rules, draft: &draft }.with_fewer_facts();
    draft = [lean, draft].into_iter().find(|draft| is_proved(draft, None))?;
    for index in 0..draft.constants.len() {
        if draft.symbols.len() < OPENED
            && matches!(draft.constants[index], (Site::Pattern, Tree::Literal(_, 8..)))
        {
            let opened = Tester { rules, draft: &draft }.openings(index);
            draft = opened.into_iter().take(ATTEMPTS).find(|draft| is_proved(draft, None)).unwrap_or(draft);
        }
    }
    // A later condition may make an earlier one needless.
    for index in (0..draft.conditions.len().saturating_sub(1)).rev() {
        let mut wider = draft.clone();
        wider.conditions.remove(index);
        draft = if is_proved(&wider, None) { wider } else { draft };
    }
    let is_of_words =
        !draft.pattern.has(|part| ![1, 32].contains(&part.width())) && draft.values.contains(&32);
    match is_of_words && is_proved(&draft, Some("16")) {
        true => Some(draft.body(rules, Some("w"))? + " :for ((w 16 32))"),
        false => draft.body(rules, None),
    }
}

struct Tester<'t> {
    rules: &'t RuleSet,
    draft: &'t Draft,
}

impl Tester<'_> {
    fn scope<'s>(&'s self, symbols: &'s [u64]) -> Scope<'s> {
        Scope { rules: self.rules, parameters: &self.draft.parameters, values: &[], symbols, constants: &[] }
    }

    /// Whether both sides agree on test vectors, with these terms for the constants.
    fn agrees(&self, terms: &[Tree], symbols: &[u64], vectors: usize) -> bool {
        let constants: Option<Vec<_>> =
            terms.iter().map(|term| term.evaluate(&self.scope(symbols))).collect();
        let Some(constants) = constants else { return false };
        let near: Vec<_> = constants.iter().map(|constant| constant & ones(32)).collect();
        let mut random = Rng::with_seed(3);
        (0..vectors).all(|_| {
            let mut values: Vec<_> = self
                .draft
                .values
                .iter()
                .map(|_| draw(&mut random, &near) << 32 | draw(&mut random, &near))
                .collect();
            for ((site, _), &bits) in self.draft.constants.iter().zip(&constants) {
                let &Site::Fact { value, fact } = site else { continue };
                let is_negative = values[value] >> (self.draft.values[value] - 1) & 1 == 1;
                values[value] = if [false, true, is_negative][fact] {
                    values[value] | bits
                } else {
                    values[value] & !bits
                };
            }
            let scope = Scope { values: &values, constants: &constants, ..self.scope(symbols) };
            let result =
                self.draft.result.evaluate(&scope).map(|result| result & ones(self.draft.pattern.width()));
            result.is_some() && result == self.draft.pattern.evaluate(&scope)
        })
    }

    fn terms(&self) -> Vec<Tree> {
        self.draft.constants.iter().map(|(_, term)| term.clone()).collect()
    }

    fn with_terms(&self, terms: Vec<Tree>) -> Draft {
        let constants = self.draft.constants.iter().zip(terms).map(|((site, _), term)| (*site, term));
        Draft { constants: constants.collect(), ..self.draft.clone() }
    }

    fn with_fewer_facts(&self) -> Draft {
        let mut terms = self.terms();
        let facts = (0..terms.len())
            .rev()
            .filter(|&index| matches!(self.draft.constants[index].0, Site::Fact { .. }));
        // Whole facts go first, then single bits.
        let parts = [u64::MAX].into_iter().chain((0..64).map(|bit| 1 << bit));
        for (dropped, index) in parts.flat_map(|dropped| facts.clone().map(move |index| (dropped, index))) {
            let Tree::Literal(bits, width) = terms[index] else { continue };
            terms[index] = Tree::Literal(bits & !dropped, width);
            if bits & dropped != 0 && !self.agrees(&terms, &[], 4 * VECTORS) {
                terms[index] = Tree::Literal(bits, width);
            }
        }
        self.with_terms(terms)
    }

    /// The terms over `symbol` that give `wanted` when the symbols have their values, the simplest first.
    fn formulas(&self, symbol: &Tree, symbols: &[u64], (wanted, width): (u64, Width)) -> Vec<Tree> {
        let call = |name, operands: &[&Tree]| Tree::call(self.rules, name, width, operands);
        let literal = |value: u64| Tree::Literal(value & ones(width), width);
        let resized = |tree: &Tree| match tree.width().cmp(&width) {
            std::cmp::Ordering::Equal => Some(tree.clone()),
            std::cmp::Ordering::Less => call("zext", &[tree]),
            std::cmp::Ordering::Greater => call("trunc", &[tree]),
        };
        let (Some(own), value) = (resized(symbol), symbols[symbols.len() - 1]) else { return Vec::new() };
        let mut all = vec![Some(own.clone())];
        all.extend(["not", "neg", "ctpop", "ffbl", "low-mask"].map(|name| call(name, &[&own])));
        for (_, earlier) in self.draft.constants.iter().filter(|(_, term)| matches!(term, Tree::Symbol(..))) {
            let Some(other) = resized(earlier) else { continue };
            for name in ["add", "sub", "xor", "and", "or", "shl", "lshr", "mul"] {
                all.extend([call(name, &[&other, &own]), call(name, &[&own, &other])]);
            }
        }
        if value < 64 && symbol.width() == 32 {
            all.push(call("shl", &[&literal(wanted >> value), symbol]));
            all.extend([u64::MAX, wanted << value].map(|whole| call("lshr", &[&literal(whole), symbol])));
            all.push(call("sub", &[&literal(wanted.wrapping_add(value)), &own]));
        }
        if value != 0 && wanted != 0 {
            let distance = u64::from(wanted.trailing_zeros().abs_diff(value.trailing_zeros()));
            all.extend(
                ["shl", "lshr"]
                    .map(|name| call(name, &[&own, &Tree::Literal(distance, 32)]).filter(|_| distance > 0)),
            );
        }
        all.push(call("add", &[&own, &literal(wanted.wrapping_sub(value))]).filter(|_| wanted != value));
        let fitting =
            all.into_iter().flatten().filter(|term| term.evaluate(&self.scope(symbols)) == Some(wanted));
        fitting.take(4).collect()
    }

    /// The conditions to try on a symbol. The rule holds for all values of `run`.
    fn conditions(&self, symbol: &Tree, run: &[u64]) -> Vec<Tree> {
        let width = symbol.width();
        let test = |name, operands: &[&Tree]| Tree::call(self.rules, name, 1, operands);
        let literal = |value: u64| Tree::Literal(value & ones(width), width);
        let is_round =
            |&&value: &&u64| value <= 64 || value.is_power_of_two() || value & value.wrapping_add(1) == 0;
        let mut conditions = vec![
            run.iter().rfind(is_round).and_then(|&most| test("ule", &[symbol, &literal(most)])),
            test("ne", &[symbol, &literal(0)]),
            test("sle", &[&literal(0), symbol]),
            run.iter().find(is_round).and_then(|&least| test("ule", &[&literal(least), symbol])),
            test("is-pow2", &[symbol]),
            test("is-low-mask", &[symbol]),
        ];
        for (_, other) in self.draft.constants.iter().filter(|(_, term)| matches!(term, Tree::Symbol(..))) {
            // These go first, because a bound that is a number would hold for one value of the other only.
            let orders = ["ule", "ult", "sle", "has-all-bits"]
                .into_iter()
                .flat_map(|name| [test(name, &[symbol, other]), test(name, &[other, symbol])]);
            let sum = Tree::call(self.rules, "add", width, &[symbol, other]);
            let sums = [16, 32].map(|most| test("ule", &[sum.as_ref()?, &literal(most)]));
            conditions.splice(..0, orders.chain(sums).chain([test("ult", &[symbol, &literal(32)])]));
        }
        conditions.into_iter().flatten().collect()
    }

    /// Each guard of up to two conditions that admits `own` and only values for which the rule holds, with
    /// the number of those.
    fn guards(&self, symbol: &Tree, own: u64, terms: &[Tree]) -> Vec<(usize, Vec<Tree>)> {
        let with = |value: u64| [&self.draft.symbols[..], &[value]].concat();
        let tried = trial_values(own, symbol.width());
        let holds: Vec<_> = tried.iter().map(|&value| self.agrees(terms, &with(value), VECTORS)).collect();
        let valid: Vec<_> =
            tried.iter().zip(&holds).filter_map(|(&value, holds)| holds.then_some(value)).collect();
        // A shift by 63 is one by 31, and no new case.
        if valid.iter().filter(|&&value| value < 32 || own >= 32).count() < FEWEST_VALUES {
            return Vec::new();
        }
        let run =
            tried.split(|value| !valid.contains(value)).find(|run| run.contains(&own)).unwrap_or_default();
        let admitted = |condition: &Tree| -> Vec<_> {
            tried.iter().map(|&value| condition.evaluate(&self.scope(&with(value))) == Some(1)).collect()
        };
        let conditions = self.conditions(symbol, run).into_iter();
        let conditions =
            conditions.filter(|condition| condition.evaluate(&self.scope(&with(own))) == Some(1));
        let mut parts = vec![(vec![true; tried.len()], None)];
        parts.extend(conditions.map(|condition| (admitted(&condition), Some(condition))));
        let pairs = (0..parts.len()).flat_map(|second| (0..second.max(1)).map(move |first| (first, second)));
        let guards = pairs.filter_map(|(first, second)| {
            let (first, second) = (&parts[first], &parts[second]);
            let mut both = (0..tried.len()).filter(|&index| first.0[index] && second.0[index]);
            let count = both.clone().count();
            (count >= FEWEST_VALUES && both.all(|index| holds[index]))
                .then(|| (count, first.1.iter().chain(&second.1).cloned().collect()))
        });
        guards.collect()
    }

    /// Drafts in which constant `index` is a symbol, those first that hold for the most values.
    fn openings(&self, index: usize) -> Vec<Draft> {
        let Tree::Literal(own, width) = self.draft.constants[index].1 else { return Vec::new() };
        let symbol = Tree::Symbol(self.draft.symbols.len(), width);
        let with = |value: u64| [&self.draft.symbols[..], &[value]].concat();
        let mut combinations = vec![Vec::new()];
        for (position, (site, term)) in self.draft.constants.iter().enumerate() {
            let mut options = vec![term.clone()];
            match (site, term) {
                _ if position == index => options[0] = symbol.clone(),
                // Known bits that followed a constant would make guards that no one can read.
                (Site::Fact { .. }, _) | (Site::Pattern, Tree::Symbol(..)) => {}
                _ => options.extend(
                    (term.evaluate(&self.scope(&self.draft.symbols)).into_iter())
                        .flat_map(|wanted| self.formulas(&symbol, &with(own), (wanted, term.width()))),
                ),
            }
            let extended = options.iter().flat_map(|option| {
                combinations
                    .iter()
                    .map(move |start: &Vec<Tree>| [&start[..], std::slice::from_ref(option)].concat())
            });
            combinations = extended.take(COMBINATIONS).collect();
        }
        let mut found = Vec::new();
        for terms in combinations {
            // A constant of the pattern that follows this one cannot be opened by itself later.
            let sites = self.draft.constants.iter().zip(&terms);
            let ties = sites
                .filter(|((site, _), term)| *site == Site::Pattern && matches!(term, Tree::Call(..)))
                .count();
            for (count, guard) in self.guards(&symbol, own, &terms) {
                let size: usize = terms.iter().chain(&guard).map(Tree::size).sum();
                let conditions = [&self.draft.conditions[..], &guard].concat();
                found.push((
                    (ties, Reverse(count), size),
                    Draft { symbols: with(own), conditions, ..self.with_terms(terms.clone()) },
                ));
            }
        }
        found.sort_by_key(|&(rank, _)| rank);
        found.into_iter().map(|(.., draft)| draft).collect()
    }
}

/// Amounts, masks, neighbours of the constant that was found, and others.
fn trial_values(own: u64, width: Width) -> Vec<u64> {
    let mut random = Rng::with_seed(5);
    let bits = || (0..width).step_by(width.div_ceil(32).into()).map(|bit| 1_u64 << bit);
    let masks = bits().flat_map(|bit| [bit, bit - 1, bit.wrapping_neg(), own ^ bit]);
    let mut values: Vec<_> =
        (0..=33).chain([own]).chain(masks).chain((0..12).map(|_| random.u64(..))).collect();
    values.iter_mut().for_each(|value| *value &= ones(width));
    values.sort_unstable();
    values.dedup();
    values
}
