//! A piece of the picked code with one result and a few inputs, and what it means.
//!
//! The meaning comes from the semantics of its instructions. Inputs are numbered as they are met, so
//! two windows with the same code have the same meaning wherever they stand.

use egg::Id;
use eggsel_verify::{Op, Primitive, Program, TermId, Terms};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::catalog::Bank;
use super::circuit::ones;
use super::code::{Code, immediate};
use crate::choices::Recipe;
use crate::extract::{Cost, ItemId};
use crate::rules::{FunctionId, Width};
use crate::target::{Format, Input, Place};

/// How many registers a window may read.
pub const MAX_INPUTS: usize = 4;

#[derive(Clone, Debug)]
pub struct Window {
    pub root: ItemId,
    pub leaves: SmallVec<Id, MAX_INPUTS>,
    /// How many registers those are.
    pub inputs: usize,
    /// The items that nothing outside it needs, and the root.
    pub freed: Vec<ItemId>,
    /// What those cost each time that the root runs.
    pub cost: Cost,
    /// How often that is.
    pub weight: Cost,
}

/// An input, and what is known of it. Above a narrow value, its register holds anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub width: Width,
    pub place: Place,
    pub zeros: u64,
    pub ones: u64,
    /// The bits that equal its sign.
    pub signs: u64,
}

impl Source {
    pub fn register_width(&self) -> Width {
        if self.width == 1 { 1 } else { 32 }
    }
}

/// A class, or one half of a class of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub class: Id,
    pub is_high: bool,
}

#[derive(Clone, Debug)]
pub struct Meaning {
    /// Its variables are the registers of the sources.
    pub program: Program,
    pub sources: Vec<Source>,
    /// How many low bits of the result are demanded.
    pub width: Width,
    pub place: Place,
    /// Those that the code mentions, from the root down.
    pub constants: Vec<u64>,
}

impl Meaning {
    pub fn is_scalar(&self) -> bool {
        Bank::of(self.place) == Some(Bank::Scalar)
    }
}

/// One step of a walk over a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Token {
    Source(Source),
    /// The value that the walk met as its nth.
    Again(usize),
    Constant(u64, Width),
    Instruction(FunctionId, usize, Width),
    Modifiers(u8),
    Part(u32, Width),
    Pair,
    Result(Place),
}

/// Equal for windows that have the same meaning because they are the same code. It is much quicker to
/// make than the meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape(Vec<Token>);

impl Window {
    /// Also gives the leaf behind each source of the meaning.
    pub fn shape(&self, code: &Code) -> Option<(Shape, Vec<Leaf>)> {
        let mut walk = Walk { window: self, code, tokens: Vec::new(), met: Vec::new(), leaves: Vec::new() };
        walk.tokens.push(Token::Result(code.value(self.root)?.1));
        walk.visit(self.root)?;
        Some((Shape(walk.tokens), walk.leaves))
    }

    /// `shape` and `leaves` are its own.
    pub fn meaning(&self, code: &Code, shape: &Shape, leaves: &[Leaf]) -> Option<Meaning> {
        let sources =
            shape.0.iter().filter_map(|token| if let Token::Source(it) = token { Some(*it) } else { None });
        let mut constants = Vec::new();
        for token in &shape.0 {
            if let &Token::Constant(bits, width) = token {
                let words = [bits & ones(32), bits >> 32].into_iter().take(width.div_ceil(32).into());
                constants
                    .extend(words.filter(|word| *word != 0 && !constants.contains(word)).collect::<Vec<_>>());
            }
        }
        let mut reader = Reader { code, leaves, terms: Terms::default(), done: HashMap::new() };
        let root = reader.term(self.root)?;
        let (program, width) = (reader.terms.program(root), reader.terms[root].width);
        Some(Meaning {
            program,
            sources: sources.collect(),
            width,
            place: code.value(self.root)?.1,
            constants,
        })
    }
}

struct Walk<'w, 'c, 'a> {
    window: &'w Window,
    code: &'w Code<'c, 'a>,
    tokens: Vec<Token>,
    met: Vec<Id>,
    leaves: Vec<Leaf>,
}

impl Walk<'_, '_, '_> {
    fn visit(&mut self, item: ItemId) -> Option<()> {
        let (graph, pick) = (&self.code.choices.graph, self.code.pick(item));
        let (class, place) = self.code.value(item)?;
        let (known, is_leaf) = (graph[class], self.window.leaves.contains(&class));
        if let Some(bits) = known.constant {
            self.tokens.push(Token::Constant(bits, known.width));
            return Some(());
        } else if let Some(nth) = self.met.iter().position(|&met| met == class) {
            self.tokens.push(Token::Again(nth));
            return Some(());
        } else if is_leaf {
            let words = &graph.book().words;
            let facts = [Some(words.zeros), Some(words.ones), graph.book().rules.fact("signs")];
            let [zeros, set, signs] =
                facts.map(|fact| fact.map_or(0, |fact| known.facts[usize::from(fact.0)]));
            self.tokens.extend((known.width == 64).then_some(Token::Pair));
            for shift in (0..known.width).step_by(32) {
                let width = known.width.min(32);
                let signs = if shift + width == known.width { signs } else { 0 };
                let [zeros, ones, signs] = [zeros, set, signs].map(|bits| bits >> shift & ones(width));
                self.tokens.push(Token::Source(Source { width, place, zeros, ones, signs }));
                self.leaves.push(Leaf { class, is_high: shift > 0 });
            }
        } else if let Some((_, function, encoding, reads)) = self.code.instruction(item) {
            self.tokens.push(Token::Instruction(function, std::ptr::from_ref(encoding).addr(), known.width));
            for (position, read) in reads.iter().enumerate() {
                self.tokens.push(Token::Modifiers(read.modifiers));
                let width = encoding.sources[position].width;
                match immediate(encoding, position, read.input) {
                    Some(bits) => self.tokens.push(Token::Constant(bits & ones(width), width)),
                    None => self.visit(read.register()?)?,
                }
            }
        } else {
            match pick.recipe {
                Recipe::Move => return self.visit(pick.needs[0]),
                Recipe::Part { word } => self.tokens.push(Token::Part(word, known.width)),
                Recipe::Pair => self.tokens.push(Token::Pair),
                _ => return None,
            }
            pick.needs.iter().try_for_each(|&need| self.visit(need))?;
        }
        self.met.push(class);
        Some(())
    }
}

/// Makes the term of each class, at the class's width. The instructions were chosen to be right
/// whatever a register holds above that, so here it holds zeros.
struct Reader<'w, 'c, 'a> {
    code: &'w Code<'c, 'a>,
    leaves: &'w [Leaf],
    terms: Terms,
    done: HashMap<Id, TermId>,
}

impl Reader<'_, '_, '_> {
    fn term(&mut self, item: ItemId) -> Option<TermId> {
        let (class, pick) = (self.code.value(item)?.0, self.code.pick(item));
        let known = self.code.choices.graph[class];
        if let Some(&done) = self.done.get(&class) {
            return Some(done);
        }
        let leaf = self.leaves.iter().position(|leaf| leaf.class == class).map(|number| number as u32);
        let term = match (known.constant, leaf, &pick.recipe) {
            (Some(bits), ..) => self.terms.constant(bits.into(), known.width),
            (_, Some(number), _) if known.width == 64 => {
                let halves = [number + 1, number].map(|number| self.terms.variable(number, 32));
                self.terms.primitive(Primitive::Concat, &halves)
            }
            (_, Some(number), _) => self.terms.variable(number, if known.width == 1 { 1 } else { 32 }),
            (.., Recipe::Move | Recipe::Part { word: 0 }) => self.term(pick.needs[0])?,
            (.., Recipe::Part { .. }) => {
                let whole = self.term(pick.needs[0])?;
                self.terms.primitive(Primitive::Hi, &[whole])
            }
            (.., Recipe::Pair) => {
                let halves = [self.term(pick.needs[1])?, self.term(pick.needs[0])?];
                self.terms.primitive(Primitive::Concat, &halves)
            }
            _ => self.instruction(item)?,
        };
        let term = self.terms.resize(term, known.width);
        self.done.insert(class, term);
        Some(term)
    }

    fn instruction(&mut self, item: ItemId) -> Option<TermId> {
        let (_, function, encoding, reads) = self.code.instruction(item)?;
        let mut arguments = Vec::new();
        for (position, (source, read)) in encoding.sources.iter().zip(reads).enumerate() {
            let mut value = match read.input {
                Input::Register(need, _) => self.term(need)?,
                _ if source.format == Format::PackedF32 => return None,
                constant => self.terms.constant(immediate(encoding, position, constant)?.into(), 64),
            };
            if let Some(reader) = source.reader.filter(|_| read.modifiers != 0) {
                let modifiers = self.terms.constant(read.modifiers.into(), 8);
                value = self.call(reader, &[value, modifiers])?;
            }
            arguments.push(value);
        }
        self.call(function, &arguments)
    }

    /// A function of the semantics, in the mode of the function that is being selected.
    fn call(&mut self, function: FunctionId, arguments: &[TermId]) -> Option<TermId> {
        let graph = &self.code.choices.graph;
        let instance = graph.book().rules.only_instance(function)?;
        Some(self.terms.rewrite(instance.program(), |terms, step| match step.op {
            Op::Variable(number) => Some(terms.resize(arguments[number as usize], step.width)),
            Op::Parameter(number) => {
                Some(terms.constant(graph.parameters()[number as usize].into(), step.width))
            }
            _ => None,
        }))
    }
}
