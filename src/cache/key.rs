//! A digest of everything that the output depends on.

use std::fmt;
use std::path::{Path, PathBuf};

use blake3::Hasher;

use super::tools::{describe_file, describe_tools};
use crate::llc_arguments::LlcArguments;
use crate::{Options, RuleSet, input_file};

const EXTENSION: &str = ".eggsel";

/// Directives with which inline assembly reads a file.
const INCLUDE_DIRECTIVES: [&str; 2] = [".include", ".incbin"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(blake3::Hash);

impl Key {
    /// The key of selecting `input` with the added `rules`, and of linking the result if `linked`.
    ///
    /// There is none if the run does more than an entry can hold, or if something that it needs is missing.
    pub fn of(input: &[u8], options: &Options, rules: &[PathBuf], linked: bool) -> Option<Self> {
        let arguments = LlcArguments::parse(&options.llc_arguments).ok()?;
        let includes_files = str::from_utf8(input)
            .is_ok_and(|text| INCLUDE_DIRECTIVES.iter().any(|directive| text.contains(directive)));
        if !arguments.is_cacheable || includes_files {
            return None;
        }
        let mut hasher = Hasher::new();
        let mut add = |part: &[u8]| {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        };
        add(input);
        // The derived `Debug` shows every field, so a new one cannot be left out.
        add(format!("{:?}", Options { jobs: None, ..options.clone() }).as_bytes());
        for path in &arguments.input_files {
            add(&input_file::read_bytes(path).ok()?);
        }
        add(format!("{:?}", RuleSet::added_texts(rules).ok()?).as_bytes());
        // The built-in rules and cost models are part of the binary.
        add(describe_file(Path::new("/proc/self/exe"))?.as_bytes());
        add(z3::full_version().as_bytes());
        add(describe_tools(linked)?.as_bytes());
        Some(Self(hasher.finalize()))
    }

    pub(super) fn checksum(self, content: &[u8]) -> [u8; blake3::OUT_LEN] {
        blake3::keyed_hash(self.0.as_bytes(), content).into()
    }

    pub(super) fn is_file_name(name: &str) -> bool {
        name.strip_suffix(EXTENSION).is_some_and(|digits| blake3::Hash::from_hex(digits).is_ok())
    }
}

/// The name of the entry's file.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{EXTENSION}", self.0)
    }
}
