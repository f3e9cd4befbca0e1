//! A superoptimizing instruction selector for AMD GPUs.
//!
//! [`select()`] takes a module of LLVM IR or generic MIR, and gives assembly, an object or selected MIR.
//! It runs llc 22 for the stages before and after instruction selection.
//!
//! ```
//! use eggsel::{Options, RuleSet};
//!
//! let ir = "
//!     define float @difference(float %a, float %b) {
//!       %d = fsub float %a, %b
//!       ret float %d
//!     }";
//! let options = Options { mcpu: Some("gfx942".into()), ..Options::default() };
//! let output = eggsel::select("difference.ll", ir.as_bytes(), &RuleSet::builtin()?, &options)?;
//!
//! assert!(String::from_utf8(output.code)?.contains("v_sub_f32"));
//! assert_eq!(output.report.functions[0].name, "difference");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules are the stages, for those who want one alone.

pub mod cache;
pub mod check;
mod choices;
pub mod compare;
mod dual;
mod emit;
pub mod errata;
mod expand;
pub mod explain;
pub mod extract;
mod flow;
pub mod function;
mod graph;
pub mod input_file;
mod lift;
pub mod llc_arguments;
mod llvm;
pub mod measure;
pub mod mir;
mod mode;
pub mod output_file;
pub mod prove;
mod raise;
pub mod report;
pub mod rules;
mod search;
pub mod select;
mod skeleton;
pub mod staged;
pub mod target;
pub mod trace;
pub mod validate;

pub use function::{Effort, Extraction};
pub use llvm::{Error as LlvmError, Program, find_llc, link};
pub use report::Report;
pub use rules::RuleSet;
pub use search::discover;
pub use select::{Emit, Error, Options, Output, Start, select};
pub use target::{CostModel, Objective};
