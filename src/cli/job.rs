//! One compilation, from the input file to the output files, by way of the cache.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::LazyLock;

use eggsel::cache::{Entry, Key};
use eggsel::llc_arguments::LlcArguments;
use eggsel::{Emit, Options, RuleSet, prove};

use super::overwrite::{Content, FileSet};
use super::{Outcome, cache, files, say, select};

static BUILT_IN: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().expect("the built-in rules load"));

/// What kind of output to make.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Selected MIR, which llc can resume
    Mir,
    /// Assembly
    Asm,
    /// A relocatable ELF object
    Obj,
    /// A loadable code object, linked by ld.lld
    Hsaco,
}

impl Kind {
    pub fn of(output: &Path) -> Self {
        match output.extension().and_then(|extension| extension.to_str()) {
            Some("mir") => Self::Mir,
            Some("o") => Self::Obj,
            Some("hsaco" | "co") => Self::Hsaco,
            _ => Self::Asm,
        }
    }

    /// What llc makes for it.
    pub fn emit(self) -> Emit {
        match self {
            Self::Mir => Emit::Mir,
            Self::Asm => Emit::Asm,
            Self::Obj | Self::Hsaco => Emit::Obj,
        }
    }
}

pub struct Job {
    pub file: PathBuf,
    pub options: Options,
    pub rules: Vec<PathBuf>,
    /// The cost model and the response files, which have been read and must not be overwritten.
    pub option_files: Vec<PathBuf>,
    pub kind: Kind,
    pub output: PathBuf,
    pub report: Option<PathBuf>,
    pub quiet: bool,
    pub no_cache: bool,
}

impl Job {
    pub fn run(mut self) -> Outcome {
        if self.kind.emit() == Emit::Obj && files::is_standard(&self.output) && io::stdout().is_terminal() {
            return Err("an object is not text; name a file for it with -o".into());
        }
        let llc_arguments = LlcArguments::parse(&self.options.llc_arguments)?;
        self.check_outputs(&llc_arguments)?;
        self.options.llc_arguments = llc_arguments.expanded;
        let input = files::read(&self.file)?;
        let name =
            if files::is_standard(&self.file) { "<stdin>".into() } else { self.file.to_string_lossy() };
        let entry = self.look_up_or_compile(&name, &input)?;
        entry.warnings.iter().for_each(|warning| self.warn(warning));
        let mut outputs = vec![(&*self.output, &*entry.code)];
        outputs.extend(self.report.as_deref().map(|path| (path, entry.report.as_bytes())));
        files::write_all(&outputs)?;
        Ok(ExitCode::SUCCESS)
    }

    fn check_outputs(&self, llc_arguments: &LlcArguments) -> Outcome<()> {
        FileSet::default()
            .add_inputs([&self.file])
            .add_inputs(self.option_files.iter().chain(&llc_arguments.input_files))
            .add_rules(&self.rules)
            .add_outputs(
                "-o",
                [&self.output],
                if self.kind == Kind::Mir { Content::SelectedMir } else { Content::Code },
            )
            .add_outputs("--report", &self.report, Content::Text)
            .add_outputs("llc's side file", &llc_arguments.output_files, Content::Code)
            .check_outputs()
    }

    fn look_up_or_compile(&self, name: &str, input: &[u8]) -> Outcome<Entry> {
        let key = || Key::of(input, &self.options, &self.rules, self.kind == Kind::Hsaco);
        let cache = if self.no_cache { None } else { cache::configured()? };
        let Some((cache, before)) = cache.and_then(|cache| Some((cache, key()?))) else {
            return self.compile(name, input);
        };
        if let Some(entry) = cache.get(before, name) {
            return Ok(entry);
        }
        let entry = self.compile(name, input)?;
        // A rule file or a tool that changed meanwhile would put this entry under the wrong key.
        if key() == Some(before) {
            // A sandbox or a full disk makes a build slower, and no more. `eggsel doctor` tells why.
            let _ = cache.put(before, &entry);
        }
        Ok(entry)
    }

    fn compile(&self, name: &str, input: &[u8]) -> Outcome<Entry> {
        let level = self.options.llc_arguments.iter().rev().find_map(|argument| argument.strip_prefix("-O"));
        let output = match level {
            Some("0") if !self.options.may_use_llvm() => {
                return Err(
                    "-O0 leaves every function to llc, which --no-fallback and --require-proof forbid".into(),
                );
            }
            Some("0") => eggsel::select::unoptimized(name, input, &self.options)?,
            _ if self.rules.is_empty() => {
                eggsel::select::select_with(name, input, || &BUILT_IN, &self.options)?
            }
            _ => eggsel::select(name, input, &prove::load_proved(&self.rules)?, &self.options)?,
        };
        Ok(Entry {
            name: name.to_owned(),
            warnings: select::warnings(&output),
            report: serde_json::to_string_pretty(&output.report)? + "\n",
            code: if self.kind == Kind::Hsaco { eggsel::link(name, &output.code)? } else { output.code },
        })
    }

    fn warn(&self, warning: &str) {
        if !self.quiet {
            say("warning", warning);
        }
    }
}
