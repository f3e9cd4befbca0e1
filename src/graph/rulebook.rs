//! The rules that apply to one processor, indexed by what they match.

use hashbrown::HashMap;

use crate::mir::Mode;
use crate::rules::{Action, FactId, FunctionId, Lift, OpId, Pattern, Rule, RuleSet, Shape, Width};
use crate::target::{Encoding, Target};

/// What the root of a pattern matches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Anything,
    Constant,
    Operation(OpId),
}

impl Root {
    fn of(pattern: &Pattern) -> Self {
        match &pattern.shape {
            Shape::Value(_) => Self::Anything,
            Shape::Constant(_) | Shape::Literal(_) => Self::Constant,
            Shape::Operation { op, .. } => Self::Operation(*op),
            Shape::Named(_, inner) => Self::of(inner),
        }
    }
}

#[derive(Default)]
pub struct Table<'r>(HashMap<(Root, Width), Vec<&'r Rule>>);

impl<'r> Table<'r> {
    pub(super) fn rules(&self, root: Root, width: Width) -> &[&'r Rule] {
        self.0.get(&(root, width)).map_or(&[], Vec::as_slice)
    }
}

/// The operations and facts that the lifter and the extractor know by name.
pub struct Vocabulary {
    pub add: OpId,
    pub mul: OpId,
    pub and: OpId,
    pub not: OpId,
    pub eq: OpId,
    pub ne: OpId,
    pub select: OpId,
    pub trunc: OpId,
    pub hi: OpId,
    pub concat: OpId,
    pub zext: OpId,
    pub sext: OpId,
    /// Those through which a constant term can reach an address.
    pub linear: [OpId; 10],
    /// Those whose pairs are worth looking for.
    pub packable: [OpId; 3],
    pub zeros: FactId,
    pub ones: FactId,
}

pub struct Rulebook<'r> {
    pub rules: &'r RuleSet,
    pub target: Target,
    pub words: Vocabulary,
    pub equalities: Table<'r>,
    pub refinements: Table<'r>,
    pub derivations: Table<'r>,
    pub lowerings: Table<'r>,
    /// By reader.
    pub views: HashMap<FunctionId, Table<'r>>,
    /// The encodings of an instruction, each with the index of the result that is its value.
    pub encodings: HashMap<FunctionId, Vec<(&'r Encoding, usize)>>,
    /// By opcode.
    pub lifts: HashMap<&'r str, Vec<&'r Lift>>,
}

impl<'r> Rulebook<'r> {
    pub fn new(rules: &'r RuleSet, target: &Target) -> Self {
        let op = |name| rules.op(name).expect("the built-in semantics declare this operation");
        let fact = |name| rules.fact(name).expect("the built-in semantics declare this fact");
        let mut book = Self {
            rules,
            target: target.clone(),
            words: Vocabulary {
                add: op("add"),
                mul: op("mul"),
                and: op("and"),
                not: op("not"),
                eq: op("eq"),
                ne: op("ne"),
                select: op("select"),
                trunc: op("trunc"),
                hi: op("hi"),
                concat: op("concat"),
                zext: op("zext"),
                sext: op("sext"),
                linear: ["add", "addc", "or", "mul", "shl", "zext", "sext", "concat", "hi", "trunc"].map(op),
                packable: ["fadd", "fmul", "fma"].map(op),
                zeros: fact("zeros"),
                ones: fact("ones"),
            },
            equalities: Table::default(),
            refinements: Table::default(),
            derivations: Table::default(),
            lowerings: Table::default(),
            views: HashMap::new(),
            encodings: HashMap::new(),
            lifts: HashMap::new(),
        };
        for encoding in rules.encodings.iter().filter(|encoding| target.has_encoding(encoding)) {
            for (index, &(_, _, function)) in encoding.results.iter().enumerate() {
                if let Some(function) = function {
                    book.encodings.entry(function).or_default().push((encoding, index));
                }
            }
        }
        for rule in rules.rules.iter().filter(|rule| target.meets(&rule.when)) {
            let table = match &rule.action {
                Action::Equal(_) => &mut book.equalities,
                Action::Refine(_) => &mut book.refinements,
                Action::Derive(..) => &mut book.derivations,
                Action::Lower { instruction, .. } if book.encodings.contains_key(instruction) => {
                    &mut book.lowerings
                }
                Action::Lower { .. } => continue,
                Action::View { reader, .. } => book.views.entry(*reader).or_default(),
            };
            table.0.entry((Root::of(&rule.pattern), rule.pattern.width)).or_default().push(rule);
        }
        for lift in &rules.lifts {
            book.lifts.entry(&lift.opcode).or_default().push(lift);
        }
        book
    }

    /// Returns the values of the semantics' parameters on this processor in `mode`.
    pub(super) fn list_parameters(&self, mode: Mode) -> Vec<u64> {
        let get_value = |name: &String| mode.get_parameter(name).unwrap_or_else(|| self.target.has(name));
        self.rules.parameters.iter().map(|name| get_value(name).into()).collect()
    }
}
