//! Selects a whole module: the job of `eggsel select`, and the library's entry point.
//!
//! The module is compiled in up to four ways: by eggsel from generic MIR and from SelectionDAG's MIR, and by
//! LLVM's two selectors. Each function gets the cheapest final code that can be trusted. The output is the
//! same for any number of threads.

mod audit;
mod baseline;
mod candidates;
mod error;
mod finish;
mod functions;
mod generic;
mod input;
mod output;
mod pairs;
mod plain;
mod ranking;
mod reporting;
mod sdag;
mod targets;
mod text;
mod verification;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use hashbrown::HashMap;
use rayon::prelude::*;

pub use audit::{Audit, File, Subject, audit};
pub use baseline::Baseline;
pub use error::{Error, Unselected};
pub use functions::THREAD_NAME;
pub(crate) use generic::{generic_functions, on_large_stack};
pub(crate) use targets::{DEFAULT_TRIPLE, machine};
pub(crate) use text::{as_text, is_mir};

use crate::function::{Effort, Extraction};
use crate::llvm::{Ir, PlainRun, Unit};
use crate::report::{Report, Source};
use crate::rules::RuleSet;
use crate::target::CostModel;
use crate::validate::Budget;

/// What kind of output to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// Selected MIR, which llc can resume
    Mir,
    /// Assembly
    #[default]
    Asm,
    /// A relocatable ELF object
    Obj,
}

impl Emit {
    /// What llc is told when it runs to its end.
    fn llc_argument(self) -> &'static str {
        match self {
            Self::Mir => "-filetype=null",
            Self::Asm => "-filetype=asm",
            Self::Obj => "-filetype=obj",
        }
    }
}

/// What eggsel selects from, if the input is IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Start {
    /// GlobalISel's generic MIR
    Generic,
    /// What SelectionDAG has selected
    Selected,
    /// Each of them
    #[default]
    Both,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The processor for functions that have no `target-cpu`, as with llc.
    pub mcpu: Option<String>,
    /// Features such as `+wavefrontsize64`. They override each function's `target-features`.
    pub mattr: String,
    /// The triple, in place of the module's.
    pub mtriple: Option<String>,
    pub emit: Emit,
    pub from: Start,
    pub effort: Effort,
    /// Compile only this function and those that it refers to.
    pub function: Option<String>,
    /// Never give LLVM's own code: not where it is cheaper, and not where eggsel fails.
    pub no_fallback: bool,
    /// Give LLVM's code only where eggsel fails, and not where it is cheaper.
    pub prefer_own: bool,
    /// Make a function that the validator does not prove an error, and give it more time to.
    pub require_proof: bool,
    /// Have llc run its machine verifier after every pass.
    pub verify_machineinstrs: bool,
    /// How many functions to select at a time. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// What selection minimizes.
    pub costs: CostModel,
    pub extraction: Extraction,
    /// Put a [`Trace`](crate::trace::Trace) of each function in the report.
    pub traced: bool,
    /// More arguments for every run of llc.
    pub llc_arguments: Vec<String>,
    /// Give llc's code and a warning for a module without a processor, or for a target that eggsel does not know.
    pub accept_any_target: bool,
}

impl Options {
    /// Whether LLVM's own code may be the output.
    pub fn may_use_llvm(&self) -> bool {
        !self.no_fallback && !self.require_proof
    }

    /// Whether SelectionDAG's code for IR is measured. It is the floor, also where it may not be the output.
    fn needs_floor(&self) -> bool {
        self.may_use_llvm() || self.from == Start::Both && self.effort != Effort::Fast
    }
}

#[derive(Clone, Debug)]
pub struct Output {
    /// Text, unless an object was asked for.
    pub code: Vec<u8>,
    pub report: Report,
    /// Mostly llc's. A function that fell back is in the report, and not here.
    pub warnings: Vec<String>,
}

/// One module on its way.
struct Job<'a> {
    loaded: &'a input::Loaded,
    /// The IR that the MIR of all candidates stands under.
    ir: Ir<'a>,
    options: &'a Options,
    plain: &'a PlainRun<'a>,
    /// Gives SelectionDAG's code wherever it is usable.
    prefers_sdag: bool,
    /// By the name of each function.
    tools_of: HashMap<String, &'a functions::Tools<'a>>,
}

impl Job<'_> {
    fn tools(&self, function: &str) -> &functions::Tools<'_> {
        self.tools_of[function]
    }

    fn may_use_llvm(&self) -> bool {
        self.options.may_use_llvm()
    }

    fn budget(&self) -> Budget {
        if self.options.require_proof { Budget::THOROUGH } else { Budget::QUICK }
    }

    /// Drops the functions that were not asked for.
    fn narrow(&self, unit: &mut Unit) {
        self.options.function.iter().for_each(|root| input::keep_only(unit, root));
    }
}

/// Selects `input`, which is LLVM IR as text or bitcode, or MIR. `name` is used in messages.
pub fn select(name: &str, input: &[u8], rules: &RuleSet, options: &Options) -> Result<Output, Error> {
    select_with(name, input, || rules, options)
}

/// The same with rules that are still to be loaded, which then happens while llc reads the input.
pub fn select_with<'r>(
    name: &str,
    input: &[u8],
    rules: impl FnOnce() -> &'r RuleSet + Send,
    options: &Options,
) -> Result<Output, Error> {
    through_mir(name, input, rules, options, false)
        .or_else(|error| plain::fall_back_to_llc(name, input, options, error))
}

/// Compiles LLVM IR as `llc -O0` does, except for the functions that llc is seen or known to miscompile.
/// The report lists only those that get eggsel's code for that reason.
pub fn unoptimized(name: &str, input: &[u8], options: &Options) -> Result<Output, Error> {
    static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().expect("the built-in rules load"));
    let llc_arguments = options.llc_arguments.iter().cloned().chain(["-O0".to_owned()]).collect();
    let options = Options { llc_arguments, effort: Effort::Fast, from: Start::Both, ..options.clone() };
    let mut output = through_mir(name, input, || &RULES, &options, true)
        .or_else(|error| plain::fall_back_to_llc(name, input, &options, error))?;
    output.report.functions.retain(|function| function.source != Source::Llvm);
    Ok(output)
}

fn through_mir<'r>(
    name: &str,
    input: &[u8],
    rules: impl FnOnce() -> &'r RuleSet + Send,
    options: &Options,
    prefers_sdag: bool,
) -> Result<Output, Error> {
    let text = as_text(name, input)?;
    // The numbers of a bisection refer to the passes of one run, and it overrides `-opt-disable`.
    if let Some(option) =
        options.llc_arguments.iter().find(|it| it.trim_start_matches('-').starts_with("opt-bisect"))
    {
        return Err(Error::SingleRunOption(option.clone()));
    }
    if options.accept_any_target && options.may_use_llvm() && Ir::new(&text).has_unnamed_external_function() {
        return Err(Error::UnnamedFunction);
    }
    let plain = PlainRun::new(&text);
    let llc = (options.needs_floor() && !is_mir(&text))
        .then(|| input::llc_for(name, &Ir::new(&text), options))
        .transpose()?;
    let output = functions::pool(options)?.scope(|scope| {
        let load_rules = || {
            let rules = rules();
            scope.spawn(|_| llc.iter().for_each(|llc| plain.start(llc)));
            rules
        };
        let (loaded, rules) = rayon::join(|| input::load(name, text.as_bytes(), options), load_rules);
        select_loaded(loaded?, rules, &plain, options, prefers_sdag)
    });
    plain.finish()?;
    output
}

fn select_loaded(
    mut loaded: input::Loaded,
    rules: &RuleSet,
    plain: &PlainRun,
    options: &Options,
    prefers_sdag: bool,
) -> Result<Output, Error> {
    if let Some(function) = &options.function {
        loaded.keep_only(function)?;
    }
    let targets = targets::Targets::of(&loaded.unit, &loaded.llc.machine, &options.costs)?;
    let tools: Vec<_> =
        targets.distinct.par_iter().map(|target| functions::Tools::new(rules, target)).collect();
    let functions = loaded.unit.module.functions.iter().zip(&targets.of_function);
    let tools_of: HashMap<_, _> =
        functions.map(|(function, &target)| (function.name.clone(), &tools[target])).collect();
    loaded.repair_errata(|name| tools_of.get(name).map(|tools| tools.target));
    let ir = Ir::new(loaded.unit.module.ir.as_deref().unwrap_or_default());
    let job = Job { loaded: &loaded, ir, options, plain, prefers_sdag, tools_of };
    let select = || job.emit_winners(&job.compile_candidates()?);
    let (code, report) = match loaded.selected().filter(|_| prefers_sdag) {
        Some(sdag) => match job.emit_winners(&job.compile_sdag_candidate(sdag)?) {
            Err(Error::Unselected(_)) => select()?,
            result => result?,
        },
        None => select()?,
    };
    drop(job);
    Ok(Output { code, report, warnings: loaded.llc.into_warnings() })
}
