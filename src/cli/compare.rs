//! `eggsel compare`.

use std::path::{Path, PathBuf};

use eggsel::compare::Comparison;
use eggsel::{CostModel, Objective};

use super::batch::{self, Batch};
use super::overwrite::Content;
use super::{Outcome, files};

const EXAMPLES: &str = "\
Examples:
  eggsel compare kernel.ll --mcpu gfx942
  eggsel compare kernels/ --mcpu gfx942 --mcpu gfx1100 --summary --html report.html
  eggsel compare kernel.ll --mcpu gfx1100 --objective cycles --cost-model mine.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    batch: batch::Arguments,
    /// What eggsel minimizes [default: cycles]; each further model adds a column
    #[arg(long, value_name = "GOAL")]
    objective: Vec<Objective>,
    /// A cost model in a TOML file; it comes after the objectives, and can be repeated
    #[arg(long, value_name = "FILE")]
    cost_model: Vec<PathBuf>,
    /// Print only the means, and the largest wins and losses
    #[arg(long)]
    summary: bool,
    /// Write every figure as JSON; '-' prints it in place of the tables
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write a report with a chart and the assembly, as one HTML file
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let builtin = |objective: Objective| (objective.name().to_owned(), CostModel::from(objective));
    let mut models: Vec<_> = arguments.objective.into_iter().map(builtin).collect();
    for path in &arguments.cost_model {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        models.push((name, files::read_cost_model(path)?));
    }
    let mut models = models.into_iter();
    let first = models.next().unwrap_or_else(|| builtin(Objective::default()));
    let mut comparison = Comparison::new(first, models.collect());
    arguments
        .batch
        .collect_inputs()
        .add_inputs(&arguments.cost_model)
        .add_outputs("--json", &arguments.json, Content::Text)
        .add_outputs("--html", &arguments.html, Content::Text)
        .add_standard_output()
        .check_outputs()?;

    let mut batch = Batch::new(arguments.batch)?;
    let rows = batch.run(|input, rules, options| comparison.measure(input, rules, options))?;
    comparison.rows.extend(rows.into_iter().flatten());
    if comparison.rows.is_empty() {
        return Err("there is no function to compare".into());
    }

    let mut outputs = Vec::new();
    if let Some(path) = &arguments.json {
        outputs.push((&**path, format!("{:#}\n", comparison.json())));
    }
    if let Some(path) = &arguments.html {
        outputs.push((path, comparison.html()?));
    }
    if !outputs.iter().any(|(path, _)| files::is_standard(path)) {
        let functions = if arguments.summary { String::new() } else { comparison.function_tables() };
        outputs.push((Path::new("-"), functions + &comparison.summary_tables()));
    }
    files::write_all(&outputs.iter().map(|(path, text)| (*path, text.as_bytes())).collect::<Vec<_>>())?;
    Ok(batch.status)
}
