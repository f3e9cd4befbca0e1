//! The only code that runs LLVM's tools. It takes a module out of llc's pipeline after the legalizer,
//! and puts it back after instruction selection.
//!
//! llc's IR passes run once, so the MIR of both its selectors stands under the same IR, and the functions
//! of a module can come from either.
//! Trouble with one function, a crash included, is that function's failure and not the module's.

mod advice;
mod alias_analysis;
mod allocated;
mod annotate;
mod assemble;
mod borders;
mod contraction;
mod enter;
pub mod faults;
pub mod guards;
mod ir;
mod lds;
mod leave;
mod lines;
mod multiply;
mod names;
mod order;
mod preload;
mod prepare;
mod program;
mod reference;
mod remarks;
mod repair;
mod rewrite;
mod signature;
#[cfg(test)]
mod tests;
mod tools;
pub mod unfit;
mod unit;
mod user_remarks;
mod workarounds;

pub use advice::use_older_compiler;
pub use enter::{COMMENTED, NO_VOPD, WITHOUT_UNSAFE_PASSES};
pub use ir::Ir;
pub use lines::LineTable;
pub use prepare::{PlainRun, Prepared};
pub use program::{Program, find_llc, link};
pub use reference::make_reference;
pub use signature::attach_signatures;
pub use tools::{Error, Llc, Machine, find_option};
pub use unit::Unit;
pub use workarounds::dag_barriers;
