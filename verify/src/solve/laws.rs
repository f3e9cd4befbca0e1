//! Rewrites costly arithmetic by the identities of laws.sexp, and proves those identities.
//!
//! A rewritten term may stand for the original only once every [`Use`] that made it is proved.
//! Each law is proved at most once for each width in a process, when it is first asked for.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use super::smt::{self, Arithmetic, Reply};
use super::{BUDGETS, integers, rounded};
use crate::Primitive::{self, FloatAdd, FloatFma, FloatMul, Mul};
use crate::{Function, Library, MAX_WIDTH, Op, Span, Syntax, TermId, Terms, Width};

/// The width of a digit in long multiplication.
const DIGIT: Width = 32;
const FLOATS: RangeInclusive<Width> = 16..=64;

/// How a law is put to Z3.
#[derive(Clone, Copy, Debug)]
pub(super) enum Theory {
    /// Bit-vectors and floats, as rules are.
    Bits,
    /// Floats as rounded real numbers.
    Reals,
    Integers,
    /// The function of this name is 1 over the integers, and the law follows from that alone.
    Lemma(&'static str),
}

/// A law's function, the primitive that it equals, the widths where it is applied, and its proof.
pub(super) type Row = (&'static str, Primitive, RangeInclusive<Width>, Theory);

/// The laws take turns in this order, so each rewrites the calls that those before it leave.
const TABLE: [Row; 14] = [
    ("fma-special-factor", FloatFma, FLOATS, Theory::Reals),
    ("fma-zero-addend", FloatFma, FLOATS, Theory::Reals),
    ("fma-signs", FloatFma, FLOATS, Theory::Reals),
    ("fma-finite-factors", FloatFma, FLOATS, Theory::Reals),
    ("sum-signs", FloatAdd, FLOATS, Theory::Reals),
    ("sum-special", FloatAdd, FLOATS, Theory::Bits),
    ("product-signs", FloatMul, FLOATS, Theory::Bits),
    ("product-by-one", FloatMul, FLOATS, Theory::Reals),
    ("product-special", FloatMul, FLOATS, Theory::Bits),
    ("four-digits", Mul, 4 * DIGIT..=4 * DIGIT, Theory::Integers),
    ("one-digit", Mul, 4..=DIGIT, Theory::Integers),
    ("two-digits", Mul, 2 * DIGIT..=2 * DIGIT, Theory::Integers),
    ("digit-special", Mul, 8..=2 * DIGIT, Theory::Integers),
    ("digit-length", Mul, 8..=2 * DIGIT, Theory::Lemma("digit-length-lemma")),
];

pub(super) static LAWS: LazyLock<Laws> = LazyLock::new(|| Laws::new(include_str!("laws.sexp"), TABLE));

pub(super) struct Laws {
    library: Library,
    pub(super) all: Vec<Law>,
}

pub(super) struct Law {
    pub(super) name: &'static str,
    primitive: Primitive,
    pub(super) widths: RangeInclusive<Width>,
    pub(super) theory: Theory,
    /// Whether it is proved, by width.
    verdicts: Vec<OnceLock<bool>>,
}

/// A law at a width.
pub(super) type Use<'a> = (&'a Law, Width);

impl Laws {
    pub(super) fn new(definitions: &str, table: impl IntoIterator<Item = Row>) -> Laws {
        let mut library = Library::default();
        for form in Syntax::parse(0, definitions).expect("the laws parse") {
            library
                .add(Function::parse(&form).expect("each law is a definition"))
                .expect("each law has its own name");
        }
        let law = |(name, primitive, widths, theory)| {
            let verdicts = vec![OnceLock::new(); usize::from(MAX_WIDTH) + 1];
            Law { name, primitive, widths, theory, verdicts }
        };
        Laws { library, all: table.into_iter().map(law).collect() }
    }

    /// `root` after every law has had its turn, and the laws that were applied.
    pub(super) fn apply(&self, terms: &mut Terms, mut root: TermId) -> (TermId, Vec<Use<'_>>) {
        let mut uses = Vec::new();
        for law in &self.all {
            root = terms.rewrite(&terms.program(root), |terms, term| {
                if term.op != Op::Primitive(law.primitive) || !law.widths.contains(&term.width) {
                    return None;
                }
                let value = self.call(terms, law.name, &term.operands, term.width)?;
                uses.push((law, term.width));
                Some(value)
            });
        }
        (root, uses)
    }

    pub(super) fn is_proved(&self, (law, width): Use) -> bool {
        *law.verdicts[usize::from(width)].get_or_init(|| self.prove(law, width) == Some(true))
    }

    /// `None` if the law has no meaning at this width.
    pub(super) fn prove(&self, law: &Law, width: Width) -> Option<bool> {
        let (terms, budget) = (&mut Terms::default(), BUDGETS[2]);
        let arity = self.library[self.library.find(law.name)?].signature.arity() as u32;
        let operands: Vec<_> =
            (0..arity).map(|number| operand(terms, number, width, law.primitive)).collect();
        let sides =
            [self.call(terms, law.name, &operands, width)?, terms.primitive(law.primitive, &operands)];
        let holds = terms.primitive(Primitive::Eq, &sides);
        let broken = terms.primitive(Primitive::Not, &[holds]);
        let never = |terms: &Terms, condition, arithmetic| {
            matches!(smt::query(&terms.program(condition), arithmetic, budget), Reply::Unsatisfiable)
        };
        Some(match law.theory {
            Theory::Bits => never(terms, broken, Arithmetic::Exact),
            Theory::Reals => rounded::is_impossible(&terms.program(broken), width, budget),
            Theory::Integers => integers::is_always_true(&terms.program(holds), budget),
            Theory::Lemma(name) => {
                let lemma = self.call(terms, name, &operands, 1)?;
                let gap = terms.primitive(Primitive::And, &[lemma, broken]);
                integers::is_always_true(&terms.program(lemma), budget)
                    && never(terms, gap, Arithmetic::Uninterpreted)
            }
        })
    }

    fn call(&self, terms: &mut Terms, name: &str, operands: &[TermId], width: Width) -> Option<TermId> {
        let widths: Vec<_> = operands.iter().map(|&operand| terms[operand].width).chain([width]).collect();
        let instance = self.library.instance(self.library.find(name)?, &widths, Span::default()).ok()?;
        Some(terms.apply(&instance, operands))
    }
}

/// Any value. An integer is given by its digits, so that both sides are polynomials in them.
fn operand(terms: &mut Terms, number: u32, width: Width, primitive: Primitive) -> TermId {
    if primitive != Mul || !width.is_multiple_of(2) {
        return terms.variable(number, width);
    }
    let halves = [2 * number, 2 * number + 1].map(|number| match width / 2 {
        half if half > DIGIT => operand(terms, number, half, primitive),
        half => terms.variable(number, half),
    });
    terms.primitive(Primitive::Concat, &halves)
}
