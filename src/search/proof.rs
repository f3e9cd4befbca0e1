//! Has Z3 prove that an answer has the demanded bits of its window, given what is known of the inputs.
//!
//! One query for the whole is tried first. It seldom finishes on sums in another order or on products, so
//! then the terms and factors of the answer are matched with values of the window, one small proof at a
//! time, until both sides share them.

use eggsel_verify::{Answer as Reply, Op, Primitive, Program, Series, Term, TermId, Terms, Width, signed};
use hashbrown::HashMap;

use super::circuit::Circuit;
use super::samples::{Inputs, Sample};
use super::sequence::{Answer, Operand};
use super::window::{MAX_INPUTS, Meaning};
use crate::rules::RuleSet;

/// The share of the limit that the first query gets, and each of the small ones.
const SMALL_SHARE: u64 = 12;

/// The lengths of factors that instructions have.
const FACTOR_BITS: [Width; 5] = [4, 8, 16, 24, 32];

pub enum Verdict {
    Proved,
    Refuted(Inputs),
    Unknown,
}

/// Whether it multiplies two values that are no constants.
fn is_product(terms: &Terms, term: &Term) -> bool {
    term.op == Op::Primitive(Primitive::Mul) && term.operands.iter().all(|&id| terms.value(id).is_none())
}

fn extend(terms: &mut Terms, value: TermId, width: Width, is_signed: bool) -> TermId {
    match is_signed && terms[value].width < width {
        true => terms.make(Op::Primitive(Primitive::Sext), width, &[value]),
        false => terms.resize(value, width),
    }
}

/// The low `width` bits of the product of two factors, each with whether it is signed.
pub(super) fn exact_product(terms: &mut Terms, factors: [(TermId, bool); 2], width: Width) -> TermId {
    let bits = factors.iter().map(|&(factor, _)| terms[factor].width).sum();
    let extended = factors.map(|(factor, is_signed)| extend(terms, factor, bits, is_signed));
    let product = terms.primitive(Primitive::Mul, &extended);
    extend(terms, product, width, factors[0].1 || factors[1].1)
}

pub struct Proof<'p> {
    series: &'p mut Series,
    meaning: &'p Meaning,
    samples: &'p [Sample],
    terms: Terms,
    known: TermId,
    variables: u32,
    /// What `series` will have spent when the limit is reached.
    end: u64,
}

impl<'p> Proof<'p> {
    /// `limit` is in Z3's resource units.
    pub fn new(series: &'p mut Series, meaning: &'p Meaning, samples: &'p [Sample], limit: u64) -> Self {
        let mut terms = Terms::default();
        let (known, end) = (terms.constant(1, 1), series.spent() + limit);
        let mut this = Self { series, meaning, samples, terms, known, variables: MAX_INPUTS as u32, end };
        for (index, source) in meaning.sources.iter().enumerate() {
            let value = this.input(index);
            let terms = &mut this.terms;
            let top = terms.constant(u128::from(source.width - 1), source.width);
            let sign = terms.primitive(Primitive::Ashr, &[value, top]);
            let unlike_sign = terms.primitive(Primitive::Xor, &[value, sign]);
            let inverted = terms.primitive(Primitive::Not, &[value]);
            for (term, zeros) in [(value, source.zeros), (inverted, source.ones), (unlike_sign, source.signs)]
            {
                let [mask, zero] = [zeros, 0].map(|bits| terms.constant(bits.into(), source.width));
                let masked = terms.primitive(Primitive::And, &[term, mask]);
                let holds = terms.primitive(Primitive::Eq, &[masked, zero]);
                this.known = terms.primitive(Primitive::And, &[this.known, holds]);
            }
        }
        this
    }

    pub fn of(mut self, answer: &Answer, rules: &RuleSet) -> Verdict {
        let old =
            self.terms.import(&self.meaning.program, |terms, number, width| terms.variable(number, width));
        let Some(new) = self.answer(answer, rules) else { return Verdict::Unknown };
        let small = (self.end - self.series.spent()) / SMALL_SHARE;
        let multiplies =
            self.terms.reachable(new).into_iter().any(|id| is_product(&self.terms, &self.terms[id]));
        let mut reply = if multiplies { Reply::Unknown } else { self.differ(old, new, small) };
        if matches!(reply, Reply::Unknown) {
            let [old, new] =
                [old, new].map(|root| if multiplies { self.with_exact_products(root, small) } else { root });
            let shared = self.share(old, new, small);
            let wrong = self.difference(old, shared);
            // A product that both sides share is best left closed.
            if multiplies && self.series.is_impossible(&wrong, self.within(SMALL_SHARE / 2 * small)) {
                return Verdict::Proved;
            }
            reply = self.differ(old, shared, u64::MAX);
        }
        match reply {
            Reply::Impossible => Verdict::Proved,
            Reply::Unknown => Verdict::Unknown,
            Reply::Example(example) => Verdict::Refuted(std::array::from_fn(|index| {
                let Some(source) = self.meaning.sources.get(index) else { return 0 };
                let variable = self.terms.variable(index as u32, source.register_width());
                example.evaluate(&self.terms.program(variable)) as u64
            })),
        }
    }

    fn input(&mut self, index: usize) -> TermId {
        let source = self.meaning.sources[index];
        let register = self.terms.variable(index as u32, source.register_width());
        self.terms.resize(register, source.width)
    }

    /// A value in a register. Each read may find other bits above it.
    fn held(&mut self, value: TermId, width: Width) -> TermId {
        let Some(spare) = width.checked_sub(self.terms[value].width).filter(|&spare| spare > 0) else {
            return self.terms.resize(value, width);
        };
        let garbage = self.terms.variable(self.variables, spare);
        self.variables += 1;
        self.terms.primitive(Primitive::Concat, &[garbage, value])
    }

    fn operand(&mut self, operand: Operand, results: &[TermId], width: Width) -> Option<TermId> {
        let value = match operand {
            Operand::Input(index) => self.input(index),
            Operand::High(index) => {
                let whole = self.input(index);
                self.terms.primitive(Primitive::Hi, &[whole])
            }
            Operand::Constant(bits) => self.terms.constant(bits.into(), width),
            Operand::Earlier(index) => *results.get(index)?,
            Operand::Previous => *results.last()?,
        };
        Some(self.held(value, width))
    }

    fn answer(&mut self, answer: &Answer, rules: &RuleSet) -> Option<TermId> {
        let calls = match answer {
            Answer::Same(operand) => return self.operand(*operand, &[], self.meaning.width),
            Answer::Chain(calls) => calls,
        };
        let mut results = Vec::new();
        for call in calls {
            let instance = rules.only_instance(call.function)?;
            let operands = call.operands.iter().zip(&instance.widths);
            let arguments: Vec<_> = operands
                .map(|(&operand, &width)| self.operand(operand, &results, width))
                .collect::<Option<_>>()?;
            results.push(self.terms.apply(&instance, &arguments));
        }
        Some(self.held(*results.last()?, self.meaning.width))
    }

    fn within(&self, limit: u64) -> u32 {
        limit.min(self.end.saturating_sub(self.series.spent())).try_into().unwrap_or(u32::MAX)
    }

    fn differ(&mut self, a: TermId, b: TermId, limit: u64) -> Reply {
        let wrong = self.difference(a, b);
        self.series.decide(&wrong, self.within(limit))
    }

    /// That what is known holds, and yet the two differ.
    fn difference(&mut self, a: TermId, b: TermId) -> Program {
        let same = self.terms.primitive(Primitive::Eq, &[a, b]);
        let differ = self.terms.primitive(Primitive::Not, &[same]);
        let wrong = self.terms.primitive(Primitive::And, &[self.known, differ]);
        self.terms.program(wrong)
    }

    /// The values of each term below `root`, on the samples.
    fn simulate(&self, root: TermId) -> Vec<(TermId, Vec<u64>)> {
        let mut rows: Vec<_> = self.terms.reachable(root).into_iter().map(|id| (id, Vec::new())).collect();
        let Some(circuit) = Circuit::new(&self.terms.program(root)) else { return Vec::new() };
        let (mut inputs, mut values) = (vec![0; self.variables as usize], Vec::new());
        for sample in self.samples {
            inputs[..MAX_INPUTS].copy_from_slice(&sample.inputs);
            circuit.run(&inputs, &mut values);
            rows.iter_mut().zip(&values).for_each(|(row, &value)| row.1.push(value));
        }
        rows
    }

    /// A factor as the fewest bits that Z3 shows it to be an extension of, and whether that is signed.
    fn narrowed(&mut self, factor: TermId, limit: u64) -> Option<(TermId, bool)> {
        let (width, (_, values)) = (self.terms[factor].width, self.simulate(factor).pop()?);
        let fits = |&(bits, is_signed): &(Width, bool)| {
            let top = |&value: &u64| {
                if is_signed { signed(value.into(), width) >> (bits - 1) } else { i128::from(value >> bits) }
            };
            bits < width && values.iter().map(top).all(|top| top == 0 || top == -1)
        };
        let (bits, is_signed) =
            FACTOR_BITS.into_iter().flat_map(|bits| [(bits, false), (bits, true)]).find(fits)?;
        let narrow = self.terms.resize(factor, bits);
        let again = extend(&mut self.terms, narrow, width, is_signed);
        matches!(self.differ(factor, again, limit), Reply::Impossible).then_some((narrow, is_signed))
    }

    /// The same term with each product of short factors taken at the width that it just fills, so that
    /// equal products can be one term. That m bits times n bits fit in m + n is taken on trust.
    fn with_exact_products(&mut self, root: TermId, limit: u64) -> TermId {
        let mut exact = HashMap::new();
        for id in self.terms.reachable(root) {
            let term = self.terms[id].clone();
            if is_product(&self.terms, &term)
                && let Some(a) = self.narrowed(term.operands[0], limit)
                && let Some(b) = self.narrowed(term.operands[1], limit)
            {
                exact.insert(id, exact_product(&mut self.terms, [a, b], term.width));
            }
        }
        self.terms.substitute(root, |id| exact.get(&id).copied())
    }

    /// `new`, with each term of a sum and each factor replaced by a value of `old` that is proved equal.
    fn share(&mut self, old: TermId, new: TermId, limit: u64) -> TermId {
        let mut candidates = HashMap::<_, Vec<_>>::new();
        self.simulate(old)
            .into_iter()
            .for_each(|(id, values)| candidates.entry(values).or_default().push(id));
        let rows = self.simulate(new);
        let is = |terms: &Terms, id: TermId, primitive| terms[id].op == Op::Primitive(primitive);
        let combines = |id: &&(TermId, Vec<u64>)| {
            is(&self.terms, id.0, Primitive::Add) || is(&self.terms, id.0, Primitive::Mul)
        };
        let parts: Vec<_> =
            rows.iter().filter(combines).flat_map(|row| self.terms[row.0].operands.clone()).collect();
        let mut matches = HashMap::new();
        for (id, values) in rows.iter().filter(|row| parts.contains(&row.0)) {
            let width = self.terms[*id].width;
            let Some(equal) = candidates.get(values).filter(|equal| !equal.contains(id)) else { continue };
            let nearest =
                equal.iter().copied().max_by_key(|&other| (self.terms[other].width == width, other));
            let Some(other) = nearest.filter(|_| self.terms.value(*id).is_none()) else { continue };
            let own = self.terms.substitute(*id, |inner| matches.get(&inner).copied());
            let other = self.terms.resize(other, width);
            if matches!(self.differ(other, own, limit), Reply::Impossible) {
                matches.insert(*id, other);
            }
        }
        self.terms.substitute(new, |id| matches.get(&id).copied())
    }
}
