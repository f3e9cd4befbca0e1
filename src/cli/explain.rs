//! `eggsel explain`.

use std::fs;
use std::path::{Path, PathBuf};

use eggsel::explain::{Search, explain};
use eggsel::select::Baseline;
use eggsel::target::Target;

use super::batch::{self, Batch};
use super::overwrite::Content;
use super::{Outcome, files, select};

const EXAMPLES: &str = "\
Examples:
  eggsel explain kernel.ll --mcpu gfx942 --function saxpy
  eggsel explain kernel.ll --mcpu gfx942 --dot --value %sum | dot -Tsvg -o sum.svg
  eggsel explain kernels/ --mcpu gfx1100 --against gisel --lit tests/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    batch: batch::Arguments,
    #[command(flatten)]
    model: select::Model,
    /// Which of LLVM's selectors to compare with
    #[arg(long, value_name = "SELECTOR", default_value = "sdag")]
    against: Baseline,
    /// Draw the e-graph around a value, for Graphviz [default: to standard output]
    #[arg(long, value_name = "OUT", num_args = 0..=1, default_missing_value = "-", value_parser = not_a_value)]
    dot: Option<PathBuf>,
    /// The value to draw, such as %sum [default: the last of the largest win]
    #[arg(long, value_name = "NAME", requires = "dot")]
    value: Option<String>,
    /// How many levels of operands to draw
    #[arg(long, value_name = "N", default_value = "3", requires = "dot")]
    depth: usize,
    /// Write each distinct win as an LLVM test into this folder, and rank them
    #[arg(long, value_name = "DIR", conflicts_with = "dot")]
    lit: Option<PathBuf>,
}

fn not_a_value(text: &str) -> Result<PathBuf, &'static str> {
    if text.starts_with('%') {
        Err("--dot takes a file; name the value with --value")
    } else {
        Ok(text.into())
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut file_set = arguments.batch.collect_inputs();
    file_set.add_inputs(&arguments.model.cost_model).add_outputs("--dot", &arguments.dot, Content::Text);
    if arguments.dot.is_none() {
        file_set.add_standard_output();
    }
    let replaceable_tests = arguments.lit.iter().flat_map(|directory| list_existing_tests(directory));
    file_set.add_outputs("--lit's test", replaceable_tests, Content::Tests).check_outputs()?;
    let costs = arguments.model.load()?;
    let (mut batch, against) = (Batch::new(arguments.batch)?, arguments.against);
    batch.options.costs = costs;
    if let Some(folder) = &arguments.lit {
        write_tests(&mut batch, against, folder)?;
    } else if let Some(path) = &arguments.dot {
        if batch.inputs.len() > 1 {
            return Err("--dot draws one function; give one file and one processor".into());
        }
        for module in batch.run(|input, rules, options| explain(input, against, rules, options))? {
            let [function] = &module.functions[..] else {
                let names: Vec<_> =
                    module.functions.iter().map(|it| it.name.escape_debug().to_string()).collect();
                return Err(format!(
                    "--dot draws one function; name it with --function: {}",
                    names.join(", ")
                )
                .into());
            };
            files::write_all(&[(
                path,
                function.dot(arguments.value.as_deref(), arguments.depth)?.as_bytes(),
            )])?;
        }
    } else {
        let texts = batch.run(|input, rules, options| {
            Ok(explain(input, against, rules, options)?
                .functions
                .iter()
                .map(ToString::to_string)
                .collect::<String>())
        })?;
        files::write_all(&[(Path::new("-"), texts.concat().as_bytes())])?;
    }
    Ok(batch.status)
}

/// Returns the files in `directory` that a new test could replace: those named `PROCESSOR-*.ll`.
fn list_existing_tests(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let is_test_name = |name: &str| {
        name.ends_with(".ll")
            && name.match_indices('-').any(|(index, _)| Target::new(&name[..index], "").is_ok())
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_str().is_some_and(is_test_name))
        .map(|entry| entry.path())
}

fn write_tests(batch: &mut Batch, against: Baseline, folder: &Path) -> Outcome<()> {
    fs::create_dir_all(folder).map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    let search = Search::new(against);
    let wins = batch.run(|input, rules, options| {
        search.wins(&explain(input, against, rules, options)?, rules, options)
    })?;
    let ranking = search.rank(wins.into_iter().flatten().collect(), &batch.rules, &batch.options)?;
    for test in &ranking.0 {
        files::write_all(&[(&folder.join(&test.name), test.text.as_bytes())])?;
    }
    files::write_all(&[(Path::new("-"), ranking.to_string().as_bytes())])
}
