//! `eggsel select`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use eggsel::report::FunctionReport;
use eggsel::{CostModel, Effort, Extraction, Objective, Options, Output, Start};

use super::job::{Job, Kind};
use super::{Outcome, files};

const EXAMPLES: &str = "\
Examples:
  eggsel select kernel.ll --mcpu gfx942
  eggsel select kernel.bc --mcpu gfx1100 --emit obj -o kernel.o --report kernel.json
  eggsel select kernel.ll --mcpu gfx942:xnack- -o kernel.hsaco
  eggsel select legalized.mir --mcpu gfx942 --emit mir --no-fallback";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// LLVM IR as text or bitcode, or MIR; '-' reads standard input
    file: PathBuf,
    /// The processor, for functions that have no target-cpu
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// An amdgcn triple, in place of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// An option for every run of llc, such as -function-sections; it can be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    llc_option: Vec<String>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// The kind of output [default: by the extension of OUT, or else asm]
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,
    /// Where to write; '-' is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Compile only this function and those that it refers to
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// What to select from, if the input is IR
    #[arg(long, value_name = "MIR", default_value = "both")]
    from: Start,
    /// How hard to try
    #[arg(long, value_name = "LEVEL", default_value = "default")]
    effort: Effort,
    /// Never give LLVM's own code, and fail if a function cannot be selected
    #[arg(long)]
    no_fallback: bool,
    /// Fail unless the code of every function is proved to compute what its input does
    #[arg(long)]
    require_proof: bool,
    /// Show no warnings
    #[arg(short, long)]
    quiet: bool,
    /// Write what was done with each function, as JSON
    #[arg(long, value_name = "OUT.json")]
    report: Option<PathBuf>,
    /// Add the rules of a folder or file; they are proved before use
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    model: Model,
    /// How to take the code from the e-graph
    #[arg(long, value_name = "HOW", default_value = "exact")]
    extraction: Extraction,
    /// Have llc run its machine verifier after every pass
    #[arg(long)]
    verify_machineinstrs: bool,
    /// How many functions to select at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[arg(skip)]
    pub accept_any_target: bool,
    /// The files that these arguments were read from.
    #[arg(skip)]
    pub response_files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Model {
    /// What to minimize
    #[arg(long, value_name = "GOAL", default_value = "cycles")]
    objective: Objective,
    /// Minimize the costs that a TOML file gives
    #[arg(long, value_name = "FILE", conflicts_with = "objective")]
    pub cost_model: Option<PathBuf>,
}

impl Model {
    pub fn load(&self) -> Outcome<CostModel> {
        self.cost_model.as_deref().map_or_else(|| Ok(self.objective.into()), files::read_cost_model)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let kind = arguments.emit.unwrap_or_else(|| Kind::of(&arguments.output));
    let options = Options {
        mcpu: arguments.mcpu,
        mattr: arguments.mattr.join(","),
        mtriple: arguments.mtriple,
        llc_arguments: arguments.llc_option,
        emit: kind.emit(),
        from: arguments.from,
        effort: arguments.effort,
        function: arguments.function,
        no_fallback: arguments.no_fallback,
        require_proof: arguments.require_proof,
        verify_machineinstrs: arguments.verify_machineinstrs,
        jobs: arguments.jobs,
        costs: arguments.model.load()?,
        extraction: arguments.extraction,
        accept_any_target: arguments.accept_any_target,
        ..Options::default()
    };
    let Arguments { file, rules, output, report, quiet, no_cache, .. } = arguments;
    let option_files = arguments.response_files.into_iter().chain(arguments.model.cost_model).collect();
    Job { file, options, rules, option_files, kind, output, report, quiet, no_cache }.run()
}

pub fn warnings(output: &Output) -> Vec<String> {
    let mut warnings = output.warnings.clone();
    for FunctionReport { name, failure, candidates, .. } in &output.report.functions {
        // The output's own warnings already cover a module that is left to LLVM as a whole.
        if let Some(failure) = failure.as_ref().filter(|failure| failure.stage != "module") {
            warnings.push(format!("cannot select '{name}', so LLVM compiles it: {failure}"));
        }
        let dropped = candidates
            .iter()
            .filter(|candidate| candidate.origin.is_eggsel())
            .filter_map(|it| it.failure.as_ref());
        let mut internal: Vec<_> =
            dropped.filter(|it| it.is_internal() && Some(*it) != failure.as_ref()).collect();
        internal.dedup();
        warnings.extend(internal.iter().map(|it| format!("a candidate for '{name}' is dropped: {it}")));
    }
    warnings
}
