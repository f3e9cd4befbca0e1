//! `eggsel llc`: reads llc's command line, and turns it into one of `eggsel select`.
//!
//! An option that `select` has is eggsel's, and any other goes to llc. As in LLVM, a name may have one
//! dash or two, and a value may follow `=` or be the next word.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Args, Command, FromArgMatches};
use eggsel::Program;
use eggsel::llc_arguments::expand_response_files;

use super::{Outcome, files, say, select};

const OPTIONS: &str = "\
Options:
  -mcpu=CPU         A processor or a target ID, for functions that have no target-cpu
  -mattr=FEATURES   Features to turn on or off, such as +wavefrontsize64,-xnack
  -mtriple=TRIPLE   An amdgcn triple, in place of the module's
  -O0, ..., -O3     The level of llc's own passes [default: -O2]; -O0 gives llc's code
  -filetype=KIND    asm, obj, null, or hsaco for a linked code object [default: asm]
  -o OUT            Where to write; '-' is standard output [default: beside the input]
  @FILE             Read more arguments from a file
  -h, --help        Print help

The options of 'eggsel select', such as --no-cache and --report, work here too. Any other goes to llc.

Examples:
  eggsel llc -O3 -mcpu=gfx942 -filetype=obj kernel.ll -o kernel.o
  eggsel llc -O3 -mcpu=gfx942:xnack- -filetype=hsaco kernel.bc
  opt-22 -O3 kernel.ll | eggsel llc -O3 -mcpu=gfx1100 -amdgpu-sched-strategy=max-ilp";

/// They choose among LLVM's selectors, and eggsel takes the place of all.
const SELECTORS: [&str; 4] = ["fast-isel", "global-isel", "global-isel-abort", "new-reg-bank-select"];
/// They cut llc's pipeline, which eggsel does itself.
const PIPELINES: [&str; 7] =
    ["enable-new-pm", "passes", "run-pass", "start-after", "start-before", "stop-after", "stop-before"];

#[derive(Args)]
#[command(after_help = OPTIONS, disable_help_flag = true)]
pub struct Arguments {
    /// llc's options, and a file of LLVM IR as text or bitcode [default: standard input]
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_name = "ARGS")]
    words: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let select = select::Arguments::augment_args(Command::new("eggsel llc")).args_override_self(true);
    let select = select.override_usage("eggsel llc [OPTIONS] [FILE]");
    let mut response_files = Vec::new();
    let words = expand_response_files(arguments.words, &mut response_files)?.into();
    let mut reader = Reader { select: &select, words, read: Line::default() };
    if let Some(text) = reader.read_all()? {
        return files::write_all(&[(Path::new("-"), text.as_bytes())]).map(|()| ExitCode::SUCCESS);
    }
    let words = reader.finish()?;
    let mut arguments =
        select::Arguments::from_arg_matches(&select.no_binary_name(true).try_get_matches_from(words)?)?;
    arguments.accept_any_target = true;
    arguments.response_files = response_files;
    select::run(arguments)
}

/// What has been read so far.
#[derive(Default)]
struct Line {
    inputs: Vec<OsString>,
    output: Option<OsString>,
    kind: Option<String>,
    level: Option<String>,
    /// Words for `select`.
    options: Vec<OsString>,
    /// What llc says of its options, once that is needed.
    llc_help: Option<String>,
}

struct Reader<'a> {
    select: &'a Command,
    words: VecDeque<OsString>,
    read: Line,
}

impl Reader<'_> {
    /// Returns the answer, if the line is a question such as `-help`.
    fn read_all(&mut self) -> Outcome<Option<String>> {
        while let Some(word) = self.words.pop_front() {
            let bytes = word.as_bytes();
            if bytes == b"--" {
                self.read.inputs.extend(self.words.drain(..));
            } else if let Some(option) =
                bytes.strip_prefix(b"--").or(bytes.strip_prefix(b"-")).filter(|rest| !rest.is_empty())
            {
                let mut parts = option.splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
                let name = parts.next().unwrap_or_default().to_string_lossy();
                let value = parts.next().map(OsStr::to_owned);
                if let Some(answer) = answer(&name, value.as_deref())? {
                    return Ok(Some(answer));
                }
                self.option(&name, value)?;
            } else {
                self.read.inputs.push(word);
            }
        }
        Ok(None)
    }

    fn option(&mut self, name: &str, value: Option<OsString>) -> Outcome<()> {
        let is_it = |argument: &&clap::Arg| {
            argument.get_long() == Some(name)
                || argument.get_short().is_some_and(|short| name.chars().eq([short]))
        };
        let own = self.select.get_arguments().find(is_it);
        let own = own.and_then(|argument| Some((argument.get_long()?, argument.get_action().takes_values())));
        match (name, own) {
            ("o" | "output", _) => self.read.output = Some(self.value(name, value)?),
            ("filetype" | "emit", _) => self.read.kind = Some(self.text(name, value)?),
            ("O", _) => self.read.level = Some(self.text(name, value)?),
            ("O0" | "O1" | "O2" | "O3", _) => self.read.level = Some(name[1..].to_owned()),
            // The content of the input tells its language.
            ("x", _) => drop(self.value(name, value)?),
            ("march", _) => match self.text(name, value)?.as_str() {
                known @ ("amdgcn" | "r600") => {
                    self.read.options.push(joined("llc-option", format!("-march={known}").as_ref()));
                }
                other => {
                    return Err(self.misuse(format!(
                        "eggsel compiles only for amdgcn; run llc itself for -march={other}"
                    )));
                }
            },
            (_, Some((long, true))) => {
                let value = self.value(name, value)?;
                self.read.options.push(joined(long, &value));
            }
            (_, Some((long, false))) if value.is_none() => self.read.options.push(format!("--{long}").into()),
            _ if name.strip_prefix('j').is_some_and(|count| count.parse::<usize>().is_ok()) => {
                self.read.options.push(format!("-{name}").into());
            }
            _ if PIPELINES.contains(&name) => {
                return Err(self.misuse(format!(
                    "eggsel runs llc's whole pipeline, so -{name} has no use; for selected MIR, give -filetype=mir"
                )));
            }
            _ => {
                let has_value = value.is_some() || self.next_is_value_of(name)?;
                let value = has_value.then(|| self.text(name, value)).transpose()?;
                let option = value.map_or(format!("-{name}"), |value| format!("-{name}={value}"));
                if SELECTORS.contains(&name) {
                    say("warning", format_args!("{option} is ignored, because eggsel is the selector"));
                } else {
                    self.read.options.push(joined("llc-option", option.as_ref()));
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, name: &str, value: Option<OsString>) -> Outcome<OsString> {
        value.or_else(|| self.words.pop_front()).ok_or_else(|| self.misuse(format!("-{name} needs a value")))
    }

    fn text(&mut self, name: &str, value: Option<OsString>) -> Outcome<String> {
        self.value(name, value)?
            .into_string()
            .map_err(|_| self.misuse(format!("the value of -{name} is not UTF-8")))
    }

    /// Only llc knows whether the word after one of its options is a value or the input.
    fn next_is_value_of(&mut self, name: &str) -> Outcome<bool> {
        let is_option =
            |word: &OsString| matches!(word.as_bytes(), [b'-', second, ..] if !second.is_ascii_digit());
        if self.words.front().is_none_or(is_option) {
            return Ok(false);
        }
        let help = match &self.read.llc_help {
            Some(help) => help,
            None => self.read.llc_help.insert(ask_llc(&["--help-hidden"])?),
        };
        // An option whose value is optional is listed twice, or with brackets.
        let forms = help
            .lines()
            .filter_map(|line| line.strip_prefix("  -")?.trim_start_matches('-').strip_prefix(name));
        let forms: Vec<_> = forms.filter(|rest| rest.starts_with(['=', ' ', '['])).collect();
        Ok(!forms.is_empty() && forms.iter().all(|rest| rest.starts_with("=<") || rest.starts_with(" <")))
    }

    fn misuse(&self, message: String) -> Box<dyn std::error::Error> {
        self.select.clone().error(ErrorKind::InvalidValue, message).into()
    }

    /// The words for `select`, with llc's defaults.
    fn finish(self) -> Outcome<Vec<OsString>> {
        let Line { inputs, output, kind, level, options, .. } = &self.read;
        let input = match inputs.as_slice() {
            [] => OsStr::new("-"),
            [input] => input,
            [first, second, ..] => {
                return Err(self.misuse(format!("llc takes one input, but {first:?} and {second:?} are two")));
            }
        };
        let (kind, output) = match kind.as_deref().unwrap_or("asm") {
            "null" => ("obj", "/dev/null".into()),
            kind => (kind, output.clone().unwrap_or_else(|| beside(input, kind))),
        };
        let level = match level.as_deref().unwrap_or("2") {
            level @ ("0" | "1" | "2" | "3") => format!("-O{level}"),
            other => return Err(self.misuse(format!("-O takes 0, 1, 2 or 3, and not '{other}'"))),
        };
        let last =
            [joined("llc-option", level.as_ref()), joined("emit", kind.as_ref()), joined("output", &output)];
        Ok(options.iter().cloned().chain(last).chain(["--".into(), input.to_owned()]).collect())
    }
}

fn joined(name: &str, value: &OsStr) -> OsString {
    [format!("--{name}=").as_ref(), value].join(OsStr::new(""))
}

/// Where llc writes if it is not told.
fn beside(input: &OsStr, kind: &str) -> OsString {
    if input == "-" {
        return input.to_owned();
    }
    let path = Path::new(input);
    let is_known =
        path.extension().is_some_and(|extension| ["ll", "bc", "mir"].iter().any(|known| extension == *known));
    let stem = if is_known { path.with_extension("") } else { path.to_owned() };
    let extension = match kind {
        "asm" => "s",
        "obj" => "o",
        // The input may be MIR too.
        "mir" => "selected.mir",
        other => other,
    };
    [stem.as_os_str(), extension.as_ref()].join(OsStr::new("."))
}

/// Build systems probe llc with these, so they get llc's own answer.
fn answer(name: &str, value: Option<&OsStr>) -> Outcome<Option<String>> {
    Ok(Some(match name {
        "h" | "help" => super::help_of("llc"),
        "help-hidden" | "help-list" | "help-list-hidden" => ask_llc(&[&format!("--{name}")])?,
        "version" => format!("{}eggsel {}\n", ask_llc(&["--version"])?, env!("CARGO_PKG_VERSION")),
        "mcpu" | "mattr" if value.is_some_and(|value| value == "help") => {
            ask_llc(&["-mtriple=amdgcn", "-mcpu=help"])?
        }
        _ => return Ok(None),
    }))
}

fn ask_llc(arguments: &[&str]) -> Outcome<String> {
    let (output, log) = Program::Llc.run("", arguments, &[])?;
    Ok(String::from_utf8_lossy(&output).into_owned() + &log)
}
