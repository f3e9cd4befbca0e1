//! What `compare` and `explain` share: the arguments that name many inputs, and a run over them.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use eggsel::compare::{Input, Inputs, for_each};
use eggsel::{Options, RuleSet, prove};
use indicatif::{ProgressBar, ProgressStyle};

use super::overwrite::FileSet;
use super::{Outcome, say};

#[derive(clap::Args)]
#[group(id = "batch")]
pub struct Arguments {
    /// Files of LLVM IR as text or bitcode, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A processor, for functions that name none; it can be repeated
    #[arg(long, value_name = "CPU", value_delimiter = ',')]
    mcpu: Vec<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Look only at the functions of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Add the rules of a folder or file; they are proved before use
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// How many files to compile at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Arguments {
    /// Returns a file set whose inputs are the IR and the rules that these arguments name.
    pub fn collect_inputs(&self) -> FileSet {
        let mut file_set = FileSet::default();
        file_set.add_input_trees(&self.paths, &["ll", "bc"]).add_rules(&self.rules);
        file_set
    }
}

pub struct Batch {
    pub inputs: Vec<Input>,
    pub rules: RuleSet,
    pub options: Options,
    /// A bad input does not stop the others, but it fails the run.
    pub status: ExitCode,
}

impl Batch {
    pub fn new(arguments: Arguments) -> Outcome<Self> {
        eggsel::find_llc()?;
        let Inputs { usable: mut inputs, errors } = Inputs::find(&arguments.paths, &arguments.mcpu)?;
        errors.iter().for_each(|error| say("error", error));
        if let Some(function) = &arguments.function {
            inputs.retain(|input| input.defines(function));
            if inputs.is_empty() && errors.is_empty() {
                return Err(format!("no input defines a function '{function}'").into());
            }
        }
        let options = Options {
            mattr: arguments.mattr.join(","),
            function: arguments.function,
            jobs: arguments.jobs,
            ..Options::default()
        };
        let status = if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        Ok(Self { inputs, rules: prove::load_proved(&arguments.rules)?, options, status })
    }

    /// The results for the inputs that are sound, in order. Progress is shown only on a terminal.
    pub fn run<T: Send>(
        &mut self,
        work: impl Fn(&Input, &RuleSet, &Options) -> Result<T, eggsel::Error> + Sync,
    ) -> Outcome<Vec<T>> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
        let bar = ProgressBar::new(self.inputs.len() as u64).with_style(style);
        bar.enable_steady_tick(std::time::Duration::from_millis(500));
        let results = for_each(&self.inputs, &self.options, |input, options| {
            bar.set_message(format!("{} for {}", input.file.escape_debug(), input.mcpu));
            let result = work(input, &self.rules, options);
            bar.inc(1);
            result
        });
        bar.finish_and_clear();
        let sound = results.into_iter().zip(&self.inputs).filter_map(|(result, input)| {
            result
                .inspect_err(|error| {
                    say("error", format_args!("{} for {}: {error}", input.file, input.mcpu));
                    self.status = ExitCode::FAILURE;
                })
                .ok()
        });
        Ok(sound.collect())
    }
}
