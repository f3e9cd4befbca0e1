//! Expands response files in llc's arguments, and finds the files that the arguments make llc read or write.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::input_file;

/// Ends the expansion of response files that include each other.
const MAX_RESPONSE_FILES: usize = 256;

/// The options of llc whose value is a file to write.
const OUTPUT_OPTIONS: [&str; 17] = [
    "amdgpu-module-splitting-print-module-dotcfg",
    "amdgpu-module-splitting-print-partition-summaries",
    "as-secure-log-file",
    "dot-cfg-mssa",
    "info-output-file",
    "lowertypetests-write-summary",
    "lto-pass-remarks-output",
    "lto-stats-file",
    "module-summary-dot-file",
    "o",
    "opt-bisect-print-ir-path",
    "pass-remarks-output",
    "print-on-crash-path",
    "split-dwarf-output",
    "stack-usage-file",
    "time-trace-file",
    "wholeprogramdevirt-write-summary",
];

/// Name suffixes of the other options that make llc write files, run other code or report on the run.
const SIDE_EFFECT_SUFFIXES: [&str; 12] = [
    "channel-base",
    "dir",
    "directory",
    "exec-on-ir-change",
    "filename-prefix",
    "load",
    "output",
    "path-prefix",
    "stats",
    "time-compilations",
    "time-passes",
    "time-trace",
];

/// Its value is only written into the debug information.
const DWO_NAME_OPTION: &str = "split-dwarf-file";

/// A list of arguments for llc, with the files that they name.
#[derive(Clone, Debug, Default)]
pub struct LlcArguments {
    /// The arguments without response files. An option that names an output has the form `-NAME=PATH`.
    pub expanded: Vec<String>,
    /// The response files, and each regular file that the value of an option names.
    pub input_files: Vec<PathBuf>,
    /// The files that llc writes besides its output.
    pub output_files: Vec<PathBuf>,
    /// Whether llc writes only its output, and reads only its input and `input_files`.
    pub is_cacheable: bool,
}

impl LlcArguments {
    /// Fails if a response file in `arguments` cannot be expanded.
    pub fn parse(arguments: &[String]) -> io::Result<Self> {
        let mut parsed = Self { is_cacheable: true, ..Self::default() };
        let words =
            expand_response_files(arguments.iter().map(OsString::from).collect(), &mut parsed.input_files)?;
        let mut words = words.iter().map(|word| word.to_string_lossy().into_owned());
        while let Some(mut argument) = words.next() {
            let takes_path = |name| OUTPUT_OPTIONS.contains(&name) || name == DWO_NAME_OPTION;
            if argument.starts_with('-')
                && takes_path(argument.trim_start_matches('-'))
                && let Some(path) = words.next()
            {
                argument = format!("{argument}={path}");
            }
            parsed.classify_argument(&argument);
            parsed.expanded.push(argument);
        }
        Ok(parsed)
    }

    fn classify_argument(&mut self, argument: &str) {
        // A word without a dash is the value of the option before it.
        let (name, value) = match argument.trim_start_matches('-') {
            option if option != argument => option.split_once('=').unwrap_or((option, "")),
            value => ("", value),
        };
        if OUTPUT_OPTIONS.contains(&name) {
            self.output_files.push(value.into());
            self.is_cacheable = false;
        } else if name != DWO_NAME_OPTION {
            // `-I` lets inline assembly include any file of a directory.
            let has_side_effect =
                name.starts_with('I') || SIDE_EFFECT_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
            let metadata = fs::metadata(value).ok();
            let is_stream =
                metadata.as_ref().is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir());
            self.is_cacheable &= !has_side_effect && !is_stream;
            self.input_files
                .extend(metadata.is_some_and(|metadata| metadata.is_file()).then(|| value.into()));
        }
    }
}

/// Replaces each `@FILE` in `words` with the words of that file, recursively, and appends its path to
/// `response_files`. As in LLVM, every path is relative to the working directory.
pub fn expand_response_files(
    mut words: Vec<OsString>,
    response_files: &mut Vec<PathBuf>,
) -> io::Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    words.reverse();
    while let Some(word) = words.pop() {
        let Some(path) = word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)))
        else {
            expanded.push(word);
            continue;
        };
        let make_error =
            |reason: String| io::Error::other(format!("cannot read {}: {reason}", path.display()));
        if response_files.len() >= MAX_RESPONSE_FILES {
            return Err(make_error(format!(
                "more than {MAX_RESPONSE_FILES} response files; does one include itself?"
            )));
        }
        let text = input_file::read_text(path).map_err(|error| make_error(error.to_string()))?;
        let inner = shlex::split(&text.replace("\r\n", "\n"))
            .ok_or_else(|| make_error("a quote does not end".into()))?;
        words.extend(inner.into_iter().rev().map(OsString::from));
        response_files.push(path.to_owned());
    }
    Ok(expanded)
}
