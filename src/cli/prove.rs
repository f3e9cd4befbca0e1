//! `eggsel prove`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use eggsel::RuleSet;
use eggsel::prove::{self, Scope, Selection, Summary};
use serde::Serialize;

use super::overwrite::FileSet;
use super::{Outcome, files};

const EXAMPLES: &str = "\
Examples:
  eggsel prove
  eggsel prove --rule zeros-add
  eggsel prove my-rules/ --json
  eggsel prove --shard 2/8";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Rule files, or folders of *.sexp files [default: the built-in rules]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Prove only the rule of this name
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    /// Prove only part I of N, counting from 1; the N parts together hold every rule once
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    shard: Option<Shard>,
    /// Write the results as JSON
    #[arg(long)]
    json: bool,
    /// How many proofs to run at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy)]
struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let numbers =
            text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/8"),
        }
    }

    /// Rules with like names take like times, so they are dealt out in turn.
    fn holds(self, place: usize) -> bool {
        place % self.count + 1 == self.number
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    summary: Summary,
    rules: &'a [prove::Outcome],
}

pub fn run(arguments: Arguments) -> Outcome {
    FileSet::default().add_rules(&arguments.paths).add_standard_output().check_outputs()?;
    let rules = RuleSet::with_files(&arguments.paths)?;
    let scope = if arguments.paths.is_empty() { Scope::All } else { Scope::Given };
    let selection = Selection { scope, name: arguments.rule.as_deref() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, usize::from)).build()?;
    // A shard may well be empty, but the whole may not.
    let mut is_empty = true;
    let wanted = |place| {
        is_empty = false;
        arguments.shard.is_none_or(|shard| shard.holds(place))
    };
    let outcomes = pool.install(|| prove::prove_some(&rules, selection, wanted));
    match selection.name {
        Some(name) if is_empty => return Err(format!("there is no rule named '{name}'").into()),
        None if is_empty => return Err("these files hold no rule".into()),
        _ => {}
    }
    let summary = Summary::of(&outcomes);
    let text = if arguments.json {
        serde_json::to_string_pretty(&Report { summary, rules: &outcomes })? + "\n"
    } else {
        let shown = outcomes.iter().filter(|outcome| outcome.failure.is_some() || selection.name.is_some());
        let lines = shown.map(ToString::to_string).chain([summary.to_string()]);
        lines.map(|line| line + "\n").collect()
    };
    files::write_all(&[(Path::new("-"), text.as_bytes())])?;
    Ok(if summary.all_proved() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
