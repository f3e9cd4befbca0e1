//! Runs llc and opt on one module, and says what went wrong.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};

use super::program::{Program, VERSION};
use super::user_remarks::{RemarkRecorder, is_remark_option};

/// A function that GlobalISel gives up on is marked, and the others go on.
const GLOBAL_ISEL: [&str; 2] = ["-global-isel", "-global-isel-abort=0"];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find {0} {VERSION}: {advice}", advice = .0.advice())]
    Missing(Program),
    #[error("{} is not {program} {VERSION}: it says '{found}'; {}", path.display(), program.advice())]
    WrongVersion { program: Program, path: PathBuf, found: String },
    #[error("cannot run {}: {source}; {}", path.display(), program.advice())]
    Unusable { program: Program, path: PathBuf, source: io::Error },
    /// Unlike `Failed`, this is not the fault of the input, so it must never change the output.
    #[error("{program} was killed ({status}); if that was for want of memory, lower -j")]
    Killed { program: Program, status: ExitStatus },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot use a temporary file: {0}")]
    Temporary(io::Error),
    /// `log` is all that the tool wrote, with the stack dump of a crash.
    #[error("{tool} failed:\n{}", summary(log))]
    Failed { tool: &'static str, log: String },
    #[error("cannot read the MIR that llc printed:\n{0}")]
    Unreadable(String),
    #[error("LLVM {VERSION} miscompiles this input: {0}")]
    Miscompiled(String),
}

impl Error {
    /// Whether the same input gives this error again, unlike a tool that is missing or was killed.
    pub fn is_caused_by_input(&self) -> bool {
        matches!(self, Self::Failed { .. } | Self::Unreadable(_))
    }
}

/// A log without the request for a bug report and the addresses of a crash.
fn summary(log: &str) -> String {
    const MOST_LINES: usize = 30;
    let noise = |line: &&str| line.starts_with("PLEASE submit") || line.contains("Program arguments:");
    let lines = log.lines().take_while(|line| !line.starts_with("Stack dump without"));
    let lines: Vec<_> = lines.filter(|line| !noise(line)).collect();
    // The verifier prints the whole function before its verdict.
    let start = lines.iter().position(|line| line.starts_with("*** Bad machine code")).unwrap_or(0);
    let lines = lines[start..].iter().take(MOST_LINES).map(|line| without_tool_name(line));
    lines.collect::<Vec<_>>().join("\n")
}

/// The tools start a message with their own path, sometimes twice.
fn without_tool_name(line: &str) -> &str {
    let is_tool = |path: &str| {
        ["/llc", "/opt"]
            .iter()
            .any(|name| path.trim_end_matches(VERSION).trim_end_matches('-').ends_with(name))
    };
    match line.split_once(": ") {
        Some((tool, rest)) if is_tool(tool) => {
            rest.strip_prefix("error: ").filter(|rest| rest.starts_with(tool)).map_or(rest, without_tool_name)
        }
        _ => line,
    }
}

/// What every run of llc is told about the target.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// In place of the module's, if it has one.
    pub triple: Option<String>,
    pub cpu: String,
    pub features: String,
    /// Whatever else the caller wants.
    pub arguments: Vec<String>,
}

impl Machine {
    /// The value of the last option `name` among the arguments. It is empty for an option without a value.
    pub fn find_option(&self, name: &str) -> Option<&str> {
        find_option(&self.arguments, name)
    }

    /// Whether the last optimization level among the arguments is above 0.
    pub fn is_optimizing(&self) -> bool {
        let mut levels = self.arguments.iter().filter_map(|argument| match split_option(argument)? {
            ("O", level) => Some(level),
            (name, _) => name.strip_prefix('O'),
        });
        levels.next_back() != Some("0")
    }
}

/// Splits `-name=value` or `--name=value`. The value is empty if there is none.
pub(super) fn split_option(argument: &str) -> Option<(&str, &str)> {
    let option = argument.strip_prefix('-')?.trim_start_matches('-');
    Some(option.split_once('=').unwrap_or((option, "")))
}

/// The value of the last option `name` among llc's `arguments`.
pub fn find_option<'a>(arguments: &'a [String], name: &str) -> Option<&'a str> {
    arguments
        .iter()
        .filter_map(|argument| split_option(argument))
        .rfind(|option| option.0 == name)
        .map(|it| it.1)
}

/// llc, set up for one module.
pub struct Llc {
    /// What to call the module in messages.
    pub(super) file: String,
    pub machine: Machine,
    pub(super) verify: bool,
    /// A set, because each run of llc repeats what it thinks of the command line, and sorted, because the
    /// runs end in any order.
    warnings: Mutex<BTreeSet<String>>,
    pub(super) remarks: RemarkRecorder,
}

impl Llc {
    pub fn new(file: &str, machine: Machine, verify: bool) -> Result<Self, Error> {
        Program::Llc.find()?;
        Ok(Self {
            file: file.to_owned(),
            machine,
            verify,
            warnings: Mutex::default(),
            remarks: RemarkRecorder::default(),
        })
    }

    /// Turns bitcode or text into text, after `passes`.
    pub(super) fn opt(file: &str, passes: &str, input: &[u8]) -> Result<String, Error> {
        Ok(Self::run_opt(file, &["-S", &format!("-passes={passes}")], input)?.0)
    }

    /// What opt writes to its output and to its log.
    pub(super) fn run_opt(file: &str, arguments: &[&str], input: &[u8]) -> Result<(String, String), Error> {
        let (text, log) = Program::Opt.run(file, arguments, input)?;
        Ok((String::from_utf8_lossy(&text).into_owned(), log))
    }

    pub(super) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        self.run_plain(&[&GLOBAL_ISEL, arguments].concat(), input)
    }

    /// Runs llc with nothing but the target and `arguments`.
    pub fn run_plain(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let mut all = self.target_arguments();
        let verifier = self.verify.then_some("-verify-machineinstrs");
        all.extend(verifier.iter().chain(arguments).chain(&["-o", "-"]).map(|&argument| argument.to_owned()));
        let (output, log) = self.remarks.record(&self.machine, |remark_options| {
            Program::Llc.run(&self.file, &[&all, remark_options].concat(), input)
        })?;
        messages(&log).for_each(|message| self.warn(format!("llc: {message}")));
        Ok(output)
    }

    pub(super) fn common_arguments(&self) -> Vec<String> {
        [self.target_arguments(), GLOBAL_ISEL.map(str::to_owned).into()].concat()
    }

    fn target_arguments(&self) -> Vec<String> {
        let Machine { triple, cpu, features, arguments: others } = &self.machine;
        let mut arguments = vec!["-O3".to_owned()];
        arguments.extend(triple.iter().map(|triple| format!("-mtriple={triple}")));
        arguments.extend((!cpu.is_empty()).then(|| format!("-mcpu={cpu}")));
        arguments.extend((!features.is_empty()).then(|| format!("-mattr={features}")));
        arguments.extend(others.iter().filter(|argument| !is_remark_option(argument)).cloned());
        arguments
    }

    pub fn warn(&self, warning: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    pub(super) fn has_warnings(&self) -> bool {
        !self.warnings.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}

/// The messages of a log. One that quotes its source has several lines.
fn messages(log: &str) -> impl Iterator<Item = &str> {
    let messages = log.split("\nwarning: ").map(|message| message.trim_start_matches("warning: ").trim_end());
    messages.filter(|message| !message.is_empty())
}
