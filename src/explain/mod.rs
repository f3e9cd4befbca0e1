//! Says where eggsel's code differs from LLVM's, and why.
//!
//! Each instruction of the IR gets a line of its own in a line table, both compile that module, and
//! their final assembly is lined up by those lines.

mod attribution;
mod cut;
mod dot;
mod lit;
mod places;
mod search;
mod source;
mod text;

pub use dot::NoSuchValue;
pub use lit::{Ranking, Test};
pub use search::{Search, Win};

use crate::compare::Input;
use crate::llvm::{Ir, LineTable, Llc};
use crate::measure::{Listing, cycles};
use crate::report::Failure;
use crate::rules::RuleSet;
use crate::select::{Baseline, Error, Options, Start, select};
use crate::target::Target;
use crate::trace::Trace;
use places::Place;

/// A dual-issue pair would have one line for two instructions, and an instruction without a location
/// would seem to have that of the one before it.
const TRUE_LINES: [&str; 2] = ["-amdgpu-enable-vopd=0", "-use-unknown-locations=Enable"];

/// A module, compiled both ways.
pub struct Explained {
    /// Its IR with the line table.
    input: Input,
    pub functions: Vec<Explanation>,
}

/// One function.
pub struct Explanation {
    pub file: String,
    pub name: String,
    against: Baseline,
    target: Target,
    source: source::Function,
    /// The estimated cycles of LLVM's code and of eggsel's.
    cycles: [f64; 2],
    places: Vec<Place>,
    /// Why it was chosen, or why it fell back.
    trace: Result<Trace, Failure>,
}

/// Explains every function of a module, or the one that the options name.
pub fn explain(
    input: &Input,
    against: Baseline,
    rules: &RuleSet,
    options: &Options,
) -> Result<Explained, Error> {
    let input = Input { text: Llc::number_instructions(&input.file, &input.text)?, ..input.clone() };
    let mut options = tracing(options);
    options.llc_arguments.extend(TRUE_LINES.map(str::to_owned));
    let llvm = Listing::all(&against.compile(&input.file, &input.text, &options)?);
    let output = select(&input.file, input.text.as_bytes(), rules, &options)?;
    let eggsel = Listing::all(&String::from_utf8_lossy(&output.code));

    let ir = Ir::new(&input.text);
    let lines = LineTable::new(&input.text);
    let mut functions = Vec::new();
    for report in output.report.functions {
        let name = report.name;
        let [llvm, eggsel] = [&llvm, &eggsel].map(|listings| listings.iter().find(|it| it.name == name));
        let source = source::Function::read(&ir, &lines, &name);
        let is_wanted = options.function.as_ref().is_none_or(|wanted| *wanted == name);
        let (Some(llvm), Some(eggsel), Some(source), true) = (llvm, eggsel, source, is_wanted) else {
            continue;
        };
        let target = input.target(&ir, &name)?;
        let trace = report.failure.map_or(Ok(report.trace.unwrap_or_default()), Err);
        functions.push(Explanation {
            file: input.file.clone(),
            name,
            against,
            cycles: [llvm, eggsel].map(|listing| cycles(listing.instructions(), &target)),
            places: if trace.is_ok() { places::find(&source, llvm, eggsel) } else { Vec::new() },
            target,
            source,
            trace,
        });
    }
    Ok(Explained { input: input.clone(), functions })
}

/// Only a selection from generic MIR has a reason for each instruction of the source.
fn tracing(options: &Options) -> Options {
    Options { traced: true, from: Start::Generic, prefer_own: true, ..options.clone() }
}
