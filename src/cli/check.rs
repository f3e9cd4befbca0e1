//! `eggsel check`. Its exit status is 0 for proved, 1 for illegal or refuted, 2 for bad input and 3 for unknown.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use eggsel::select::{Audit, Baseline, Subject, audit};
use eggsel::validate::Verdict;
use eggsel::{Options, RuleSet};

use super::overwrite::FileSet;
use super::{Outcome, files, say};

const WRONG: u8 = 1;
const BAD_INPUT: u8 = 2;
const UNKNOWN: u8 = 3;

const EXAMPLES: &str = "\
Examples:
  eggsel check selected.mir --mcpu gfx942
  eggsel check selected.mir --against generic.mir --mcpu gfx942
  eggsel check kernel.ll --selector sdag --mcpu gfx1100

Exit status: 0 proved, 1 illegal or refuted, 2 bad input, 3 unknown.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Selected MIR or, with --selector, LLVM IR; '-' reads standard input
    file: PathBuf,
    /// The generic MIR, or the IR, that it was selected from; without it only legality is checked
    #[arg(long, value_name = "GENERIC.mir")]
    against: Option<PathBuf>,
    /// Check what this selector of LLVM makes of the IR
    #[arg(long, conflicts_with = "against")]
    selector: Option<Baseline>,
    /// The processor, for functions that have no target-cpu
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Check only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How many functions to check at a time [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(arguments: Arguments) -> ExitCode {
    check(arguments).unwrap_or_else(|error| {
        say("error", error);
        BAD_INPUT.into()
    })
}

fn check(arguments: Arguments) -> Outcome {
    let Arguments { file, against, selector, mcpu, mattr, function, jobs } = arguments;
    FileSet::default().add_inputs([&file]).add_inputs(&against).add_standard_output().check_outputs()?;
    let options = Options { mcpu, mattr: mattr.join(","), function, jobs, ..Options::default() };
    let read = |path: &Path| files::read(path).map(|bytes| (path.display().to_string(), bytes));
    let (file, against) = (read(&file)?, against.as_deref().map(read).transpose()?);
    let (code, against) = ((&*file.0, &*file.1), against.as_ref().map(|(name, bytes)| (&**name, &**bytes)));
    let subject =
        selector.map_or(Subject::Selected { code, against }, |selector| Subject::Llvm { ir: code, selector });
    let audits = audit(subject, &RuleSet::builtin()?, &options)?;
    if audits.is_empty() {
        return Err(format!("{} has no functions", file.0).into());
    }

    let mut text = String::new();
    for Audit { function, violations, verdict } in &audits {
        violations.iter().try_for_each(|violation| writeln!(text, "{function}: illegal: {violation}"))?;
        match verdict {
            Some(Verdict::Refuted(finding)) => writeln!(text, "{function}: refuted: {finding}")?,
            Some(Verdict::Unknown(finding)) => writeln!(text, "{function}: unknown: {finding}")?,
            _ if !violations.is_empty() => {}
            Some(Verdict::Proved) => writeln!(text, "{function}: proved")?,
            None => writeln!(text, "{function}: legal")?,
        }
    }
    files::write_all(&[(Path::new("-"), text.as_bytes())])?;
    let is_wrong =
        |audit: &Audit| !audit.violations.is_empty() || matches!(audit.verdict, Some(Verdict::Refuted(_)));
    let is_unknown = |audit: &Audit| matches!(audit.verdict, Some(Verdict::Unknown(_)));
    Ok(match (audits.iter().any(is_wrong), audits.iter().any(is_unknown)) {
        (true, _) => WRONG.into(),
        (false, true) => UNKNOWN.into(),
        (false, false) => ExitCode::SUCCESS,
    })
}
