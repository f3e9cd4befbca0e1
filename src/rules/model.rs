//! The loaded form of rules.

/// A function of the semantics: here, the meaning of a machine instruction or of a reader.
pub use eggsel_verify::FunctionId;
use eggsel_verify::Syntax;

use super::Formula;

/// An operation that can be a node of the e-graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpId(pub u16);

/// A kind of knowledge about a value, such as its known zero bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FactId(pub u8);

/// A variable of one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u8);

/// A number of bits. Values in the e-graph have at most 64.
pub type Width = u8;

/// The most variables that one rule may have.
pub const MAX_SLOTS: usize = 12;
/// The most kinds of fact that a rule set may declare.
pub const MAX_FACTS: usize = 6;
/// The most operands that an operation may have.
pub const MAX_ARITY: usize = 4;

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    /// Its first two operands may be exchanged.
    pub commutes: bool,
    /// The widths at which that is proved.
    pub commutes_at: Vec<Width>,
    pub function: FunctionId,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub name: String,
    /// What it means: a condition on the fact `f` and the value `x`.
    pub holds: FunctionId,
    pub origin: Origin,
}

/// Where something was declared.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The form, after the expansion of `for`.
    pub form: Syntax,
    pub author: Author,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Builtin,
    /// It is built in, and one of the user's files repeats it.
    Both,
    User,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub width: Width,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// `x`: any value. A second occurrence must be the same value.
    Value(Slot),
    /// `#c`: any constant.
    Constant(Slot),
    Literal(u64),
    /// `flags` are those of an enclosing `(with FLAG ...)`, which only `refine` allows.
    Operation {
        op: OpId,
        flags: Vec<String>,
        operands: Vec<Pattern>,
    },
    /// `(as x PATTERN)`.
    Named(Slot, Box<Pattern>),
}

/// A value to put in the e-graph.
#[derive(Clone, Debug)]
pub struct Template {
    pub width: Width,
    pub build: Build,
}

#[derive(Clone, Debug)]
pub enum Build {
    Value(Slot),
    /// A largest subterm that depends on nothing but constants, facts and parameters.
    Computed(Formula),
    Operation {
        op: OpId,
        operands: Vec<Template>,
    },
}

/// What a [`Formula`] may ask about a match.
pub trait Known {
    /// The value of `#c`.
    fn constant(&self, slot: Slot) -> u64;
    /// `(zeros x)` and the other declared facts.
    fn fact(&self, fact: FactId, slot: Slot) -> u64;
    /// `(uniform x)` and the other hints.
    fn hint(&self, hint: Hint, slot: Slot) -> bool;
    /// In a view, `m`: the modifiers with which the inner value is read.
    fn modifiers(&self) -> u64;
    /// The values of the declared parameters, in the order of [`RuleSet::parameters`](super::RuleSet::parameters).
    fn parameters(&self) -> &[u64];
}

/// A question that steers a rule. A proof holds whatever the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    /// `(uniform x)`: it is the same in every lane.
    Uniform,
    /// `(constant x)`.
    Constant,
    /// `(shared x)`: it is not a value that the source reads exactly once.
    Shared,
    /// `(address x)`: it is a memory address, or a term or factor of one.
    Address,
}

impl Hint {
    pub const ALL: [Hint; 4] = [Hint::Uniform, Hint::Constant, Hint::Shared, Hint::Address];

    pub fn name(self) -> &'static str {
        match self {
            Hint::Uniform => "uniform",
            Hint::Constant => "constant",
            Hint::Shared => "shared",
            Hint::Address => "address",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub pattern: Pattern,
    pub guard: Option<Formula>,
    /// From `:when`: processor features that must be present or, written `!name`, absent.
    pub when: Vec<String>,
    /// From `:ordered`: operands that commute are matched only as they stand.
    pub ordered: bool,
    pub action: Action,
    /// The names of the variables, indexed by [`Slot`].
    pub variables: Vec<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// `rule`: the pattern has the same bits as this.
    Equal(Template),
    /// `refine`: the pattern may be computed as this.
    Refine(Template),
    /// `derive`: this fact holds. The pattern is `#c`, or one operation on variables and literals.
    Derive(FactId, Formula),
    /// `lower`: the low bits of this instruction's result are the pattern's value.
    Lower { instruction: FunctionId, operands: Vec<Template> },
    /// `view`: a register that `reader` reads as `inner` with modifiers `m` is read as the
    /// pattern's value with `modifiers`.
    View { reader: FunctionId, inner: Template, modifiers: Formula },
}

/// The meaning of one generic opcode at one combination of widths.
#[derive(Clone, Debug)]
pub struct Lift {
    /// `G_ADD`, `G_ICMP.ult` or `amdgcn.rcp`.
    pub opcode: String,
    /// The widths of the operands, which are slots 0, 1, ...
    pub operands: Vec<Width>,
    pub results: Vec<Template>,
}
