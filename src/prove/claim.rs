//! "Under these assumptions, this holds", and the values to show when it does not.

use eggsel_verify::{Answer, Assignment, Format, Op, Primitive, TermId, Terms, solve, solve_briefly};

use super::Value;
use crate::rules::{FunctionId, RuleSet, Width};

/// What came of one instance.
pub enum Finding {
    Proved,
    ProvedOverReals,
    Refuted(Vec<Value>),
    /// Its assumptions cannot be met.
    Vacuous,
    /// It could not be stated.
    Meaningless,
    Unknown,
}

pub struct Claim<'a> {
    pub set: &'a RuleSet,
    pub terms: Terms,
    assumption: TermId,
    variables: u32,
    solve: fn(&mut Terms, TermId) -> Answer,
    /// The name and the term of each line of a counterexample, and whether it may be a float.
    shown: Vec<(String, TermId, bool)>,
}

impl<'a> Claim<'a> {
    pub fn new(set: &'a RuleSet) -> Self {
        let mut terms = Terms::default();
        let assumption = terms.constant(1, 1);
        Claim { set, terms, assumption, variables: 0, shown: Vec::new(), solve }
    }

    /// One that Z3 gives up on early.
    pub fn brief(set: &'a RuleSet) -> Self {
        Claim { solve: solve_briefly, ..Self::new(set) }
    }

    /// A new variable that stands for a value of the program.
    pub fn value(&mut self, name: impl Into<String>, width: Width) -> TermId {
        let variable = self.fresh(width);
        self.show(name, variable);
        variable
    }

    /// A new variable that is never a float, such as a mask.
    pub fn bits(&mut self, name: impl Into<String>, width: Width) -> TermId {
        let variable = self.fresh(width);
        self.show_bits(name, variable);
        variable
    }

    fn fresh(&mut self, width: Width) -> TermId {
        self.variables += 1;
        self.terms.variable(self.variables, width)
    }

    pub fn show(&mut self, name: impl Into<String>, term: TermId) {
        self.shown.push((name.into(), term, true));
    }

    pub fn show_bits(&mut self, name: impl Into<String>, term: TermId) {
        self.shown.push((name.into(), term, false));
    }

    pub fn assume(&mut self, condition: TermId) {
        self.assumption = self.terms.primitive(Primitive::And, &[self.assumption, condition]);
    }

    pub fn equal(&mut self, a: TermId, b: TermId) -> TermId {
        self.terms.primitive(Primitive::Eq, &[a, b])
    }

    /// `function` on these arguments, if it has a result of this width for them.
    pub fn call(&mut self, function: FunctionId, arguments: &[TermId], width: Width) -> Option<TermId> {
        let widths: Vec<Width> =
            arguments.iter().map(|&argument| self.terms[argument].width).chain([width]).collect();
        Some(self.terms.apply(&*self.set.instance(function, &widths)?, arguments))
    }

    pub fn prove(&mut self, goal: TermId) -> Finding {
        let fails = self.terms.primitive(Primitive::Not, &[goal]);
        let wrong = self.terms.primitive(Primitive::And, &[self.assumption, fails]);
        match (self.solve)(&mut self.terms, wrong) {
            Answer::Impossible => self.unless_vacuous(Finding::Proved),
            Answer::Example(example) => Finding::Refuted(self.counterexample(wrong, &example)),
            Answer::Unknown => Finding::Unknown,
        }
    }

    /// Whether the assumptions are proved to exclude `condition`.
    pub fn is_impossible(&mut self, condition: TermId) -> bool {
        let both = self.terms.primitive(Primitive::And, &[self.assumption, condition]);
        matches!((self.solve)(&mut self.terms, both), Answer::Impossible)
    }

    pub fn unless_vacuous(&mut self, finding: Finding) -> Finding {
        match (self.solve)(&mut self.terms, self.assumption) {
            Answer::Example(_) => finding,
            Answer::Impossible => Finding::Vacuous,
            Answer::Unknown => Finding::Unknown,
        }
    }

    fn counterexample(&self, wrong: TermId, example: &Assignment) -> Vec<Value> {
        let mut modes = Vec::new();
        let mut has_floats = false;
        for id in self.terms.reachable(wrong) {
            match self.terms[id].op {
                Op::Parameter(number) => {
                    modes.push((self.set.parameters[number as usize].clone(), id, false))
                }
                Op::Primitive(primitive) => has_floats |= primitive.floats() != (false, false),
                _ => {}
            }
        }
        has_floats |= !modes.is_empty();
        modes.sort();
        let line = |(name, term, may_be_float): &(String, TermId, bool)| {
            let (width, value) = (self.terms[*term].width, example.evaluate(&self.terms.program(*term)));
            let digits = 2 + usize::from(width.div_ceil(4));
            let bits = if width == 1 { value.to_string() } else { format!("{value:#0digits$x}") };
            let format = Format::of(width).filter(|_| has_floats && *may_be_float);
            Value { name: name.clone(), width, bits, float: format.map(|format| spell(format, value)) }
        };
        modes.iter().chain(&self.shown).map(line).collect()
    }
}

fn spell(format: Format, bits: u128) -> String {
    let number = format.to_f64(bits);
    match format {
        _ if number.is_nan() && bits & format.nan() == format.nan() => "quiet NaN".to_string(),
        _ if number.is_nan() => "signalling NaN".to_string(),
        Format::Double => format!("{number:?}"),
        Format::Half | Format::Single => format!("{:?}", number as f32),
    }
}
