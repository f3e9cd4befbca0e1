//! Terms over bit-vectors and floats, their evaluator, and a Z3 prover.
//!
//! Text becomes [`Syntax`], [`Inference`] gives it widths and makes it an [`Expr`], and [`Terms`]
//! inlines that down to [`Primitive`]s. A [`Program`] is a term laid out flat for evaluation,
//! and [`solve`] finds values that make a term true or shows that there are none.
//! Every value is a string of 1 to 128 bits: a float is its encoding.

mod float;
mod infer;
mod library;
mod primitive;
mod program;
mod simplify;
mod solve;
mod syntax;
mod term;
mod widths;

pub use float::Format;
pub use infer::{Draft, Expr, ExprKind, Inference};
pub use library::{Body, Function, FunctionId, Instance, Library, Signature, Size};
pub use primitive::Primitive;
pub use program::Program;
pub use solve::{Answer, Assignment, Real, RealIdentity, Series, solve, solve_briefly};
pub use syntax::{Error, MAX_NESTING, Span, Syntax, SyntaxKind};
pub use term::{Op, Term, TermId, Terms};

/// A number of bits.
pub type Width = u8;

/// The widest value.
pub const MAX_WIDTH: Width = 128;

/// The value with all `width` bits set.
pub fn mask(width: Width) -> u128 {
    u128::MAX >> (MAX_WIDTH - width)
}

/// Reads `width` bits as a two's complement number.
pub fn signed(value: u128, width: Width) -> i128 {
    (value << (MAX_WIDTH - width)) as i128 >> (MAX_WIDTH - width)
}
