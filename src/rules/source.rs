//! The text of rule files, and errors that point into it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::{Files, SimpleFiles};
use codespan_reporting::term;
use eggsel_verify::{Error, Span, Syntax};

use crate::input_file;

/// The name and the text of every `rules/**/*.sexp`, as listed by build.rs.
const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
/// How deep the search for a user's files goes, which ends a cycle of links.
const MAX_FOLDER_DEPTH: usize = 16;

/// Everything that is wrong with a set of rule files, ready to print.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct RuleErrors(String);

impl std::fmt::Debug for RuleErrors {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The built-in files, then the user's.
#[derive(Debug, Default)]
pub struct Sources {
    files: SimpleFiles<String, Cow<'static, str>>,
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> RuleErrors {
    RuleErrors(format!("error: cannot read rules from {}: {why}", path.display()))
}

fn find_files(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if depth > MAX_FOLDER_DEPTH {
        return Err(io::Error::other(format!("folders may nest at most {MAX_FOLDER_DEPTH} deep")));
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_files(&path, depth + 1, found)?;
        } else if path.extension().is_some_and(|extension| extension == "sexp") {
            found.push(path);
        }
    }
    Ok(())
}

impl Sources {
    pub fn read(paths: &[PathBuf]) -> Result<Sources, RuleErrors> {
        let mut files = SimpleFiles::new();
        for &(name, text) in BUILTIN {
            files.add(name.to_string(), Cow::Borrowed(text));
        }
        let mut seen = hashbrown::HashSet::new();
        for path in paths {
            let mut found = Vec::new();
            if path.is_dir() {
                find_files(path, 0, &mut found).map_err(|why| unreadable(path, why))?;
                found.sort();
            } else {
                found.push(path.clone());
            }
            if found.is_empty() {
                return Err(unreadable(path, "it holds no *.sexp file"));
            }
            for file in found.iter().filter(|&file| seen.insert(file.canonicalize().unwrap_or(file.clone())))
            {
                let text = input_file::read_text(file).map_err(|why| unreadable(file, why))?;
                files.add(file.display().to_string(), text.into());
            }
        }
        Ok(Sources { files })
    }

    /// The forms of each file.
    pub fn parse(&self) -> impl Iterator<Item = Result<Vec<Syntax>, Error>> {
        (0..).map_while(|id| Some(Syntax::parse(id, self.files.source(id).ok()?)))
    }

    pub fn added_texts(&self) -> Vec<String> {
        (BUILTIN.len()..).map_while(|id| Some(self.files.source(id).ok()?.to_owned())).collect()
    }

    pub fn is_builtin(span: Span) -> bool {
        span.file < BUILTIN.len()
    }

    pub fn place(&self, span: Span) -> String {
        let line = self.files.line_index(span.file, span.start).unwrap_or_default() + 1;
        format!("{}:{line}", self.files.name(span.file).unwrap_or_default())
    }

    pub fn report(&self, mut errors: Vec<Error>) -> RuleErrors {
        errors.sort_by_key(|error| error.span);
        let render = |error: &Error| {
            let label = Label::primary(error.span.file, error.span.start..error.span.end);
            let diagnostic = Diagnostic::error().with_message(&error.message).with_label(label);
            term::emit_into_string(&term::Config::default(), &self.files, &diagnostic)
                .unwrap_or_else(|_| format!("error: {error}\n"))
        };
        RuleErrors(errors.iter().map(render).collect::<String>().trim_end().to_string())
    }
}
