//! `eggsel discover`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use eggsel::discover::{Discovery, Journal, choose};

use super::batch::{self, Batch};
use super::overwrite::Content;
use super::{Outcome, files, say};

const EXAMPLES: &str = "\
Examples:
  eggsel discover kernels/ --mcpu gfx942 -o mine.sexp
  eggsel select kernel.ll --mcpu gfx942 --rules mine.sexp

A run that is interrupted leaves RULES.progress, and the same command goes on from there.";

const HEADER: &str = "\
; Made by `eggsel discover`. Z3 has proved each rule, and each made a function cheaper than all other
; rules before it did. They are ranked by what they save, in the unit of the cost model.
";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    batch: batch::Arguments,
    /// The rule file to write
    #[arg(short, long, value_name = "RULES")]
    output: PathBuf,
    /// Leave out the built-in rules that were discovered, and so find them again
    #[arg(long)]
    afresh: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    if files::is_standard(&arguments.output) {
        return Err("the rules must go to a file, beside which the progress is kept".into());
    }
    let progress = arguments.output.with_added_extension("progress");
    arguments
        .batch
        .collect_inputs()
        .add_outputs("-o", [&arguments.output], Content::Text)
        .add_outputs("the progress file", [&progress], Content::Text)
        .check_outputs()?;
    let mut batch = Batch::new(arguments.batch)?;
    if arguments.afresh {
        batch.rules.forget_discovered();
    }
    let unwritable = |error| format!("cannot keep the progress in {}: {error}", progress.display());
    let journal = Journal::open(&progress).map_err(unwritable)?;

    let (discovery, resumed) = (Discovery::default(), AtomicUsize::new(0));
    let found = batch.run(|input, rules, options| {
        let key = Discovery::key(input, rules, options);
        if let Some(candidates) = journal.get(&key) {
            resumed.fetch_add(1, Ordering::Relaxed);
            return Ok((input.clone(), candidates));
        }
        let candidates = discovery.search(input, rules, options)?;
        journal.add(&key, &candidates).unwrap_or_else(|error| say("warning", unwritable(error)));
        Ok((input.clone(), candidates))
    })?;
    if found.is_empty() {
        journal.remove().map_err(unwritable)?;
        return Err("there is no function to search".into());
    }

    let (rules, count) = choose(&found, &mut batch.rules, &batch.options)?;
    files::write_all(&[(&arguments.output, format!("{HEADER}{rules}").as_bytes())])?;
    // After an error, a second run need only do the inputs that failed.
    if batch.status == std::process::ExitCode::SUCCESS {
        journal.remove().map_err(unwritable)?;
    }
    let (inputs, resumed) = (found.len(), resumed.into_inner());
    say(
        "note",
        format_args!("{count} rules from {inputs} inputs, of which an earlier run had searched {resumed}"),
    );
    Ok(batch.status)
}
