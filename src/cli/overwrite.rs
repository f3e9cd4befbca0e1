//! Rejects a command line on which writing an output would destroy an input or another output.
//!
//! Files are compared by device and inode, so symbolic links, hard links and spellings make no difference.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use eggsel::output_file::{Destination, duplicate_descriptor};
use walkdir::WalkDir;

use super::{Outcome, files};

/// How much of an existing file is read to recognize IR or MIR.
const PROBE_BYTES: u64 = 1 << 20;
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// How the first line that is not a comment starts in textual IR or MIR.
const SOURCE_PREFIXES: [&str; 7] = ["target ", "source_filename", "define ", "declare ", "@", "%", "--- |"];

/// What an output holds, which decides the existing files that it may replace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Assembly, an object or a side file of llc.
    Code,
    SelectedMir,
    /// Tests in LLVM IR, under names that eggsel chooses.
    Tests,
    /// A report, a graph or rules.
    Text,
}

struct Output {
    option: &'static str,
    path: PathBuf,
    content: Content,
}

/// The files that one run reads and writes.
#[derive(Default)]
pub struct FileSet {
    inputs: Vec<PathBuf>,
    outputs: Vec<Output>,
}

#[derive(PartialEq, Eq)]
enum FileId {
    Existing {
        device: u64,
        inode: u64,
    },
    /// A file that is yet to be created in the directory with this device and inode.
    Missing {
        device: u64,
        inode: u64,
        name: OsString,
    },
}

impl FileId {
    /// `None` for a pipe, a terminal or another device, in which a write replaces nothing.
    fn from_metadata(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self::Existing { device: metadata.dev(), inode: metadata.ino() })
    }

    fn from_input(path: &Path) -> Option<Self> {
        let path = if files::is_standard(path) { Path::new("/proc/self/fd/0") } else { path };
        Self::from_metadata(&fs::metadata(path).ok()?)
    }

    fn from_destination(destination: &Destination) -> Option<Self> {
        match destination {
            &Destination::Descriptor(number) => {
                Self::from_metadata(&duplicate_descriptor(number).ok()?.metadata().ok()?)
            }
            Destination::Stream(path) | Destination::File(path) => match fs::metadata(path) {
                Ok(metadata) => Self::from_metadata(&metadata),
                Err(_) => {
                    let directory = fs::metadata(path.parent()?).ok()?;
                    let name = path.file_name()?.to_owned();
                    Some(Self::Missing { device: directory.dev(), inode: directory.ino(), name })
                }
            },
        }
    }
}

impl FileSet {
    pub fn add_inputs(&mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> &mut Self {
        self.inputs.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds each file in `paths`, and each file with one of `extensions` below each directory in `paths`.
    pub fn add_input_trees(&mut self, paths: &[PathBuf], extensions: &[&str]) -> &mut Self {
        let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true)).flatten();
        let inputs = entries.filter(|entry| entry.depth() == 0 || has_extension(entry.path(), extensions));
        self.add_inputs(inputs.map(walkdir::DirEntry::into_path))
    }

    pub fn add_rules(&mut self, paths: &[PathBuf]) -> &mut Self {
        self.add_input_trees(paths, &["sexp"])
    }

    /// `option` names the outputs in messages.
    pub fn add_outputs(
        &mut self,
        option: &'static str,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
        content: Content,
    ) -> &mut Self {
        self.outputs.extend(paths.into_iter().map(|path| Output { option, path: path.into(), content }));
        self
    }

    pub fn add_standard_output(&mut self) -> &mut Self {
        self.add_outputs("the output", ["-"], Content::Text)
    }

    /// Fails if an output cannot be written, is an input or another output, or would replace source code.
    pub fn check_outputs(&self) -> Outcome<()> {
        let inputs: Vec<_> =
            self.inputs.iter().filter_map(|path| Some((FileId::from_input(path)?, path))).collect();
        let mut earlier: Vec<(FileId, Option<RawFd>, &Output)> = Vec::new();
        for output in &self.outputs {
            let destination = files::find_writable_destination(&output.path)?;
            let Some(id) = FileId::from_destination(&destination) else { continue };
            if let Some((_, input)) = inputs.iter().find(|(input_id, _)| *input_id == id) {
                let input = describe_path(input, "standard input");
                return Err(format!("{} is the same file as the input {input}", output.describe()).into());
            }
            // Writes to one descriptor follow each other.
            let descriptor =
                if let Destination::Descriptor(number) = destination { Some(number) } else { None };
            let clash = earlier.iter().find(|(other_id, other_descriptor, _)| {
                *other_id == id && (descriptor.is_none() || descriptor != *other_descriptor)
            });
            if let Some((.., other)) = clash {
                return Err(format!("{} is the same file as {}", output.describe(), other.describe()).into());
            }
            if matches!(&destination, Destination::File(path) if output.would_replace_source(path)) {
                return Err(format!(
                    "{} would replace a file of LLVM IR or MIR; name another output, or delete that file first",
                    output.describe()
                )
                .into());
            }
            earlier.push((id, descriptor, output));
        }
        Ok(())
    }
}

impl Output {
    fn describe(&self) -> String {
        format!("{} {}", self.option, describe_path(&self.path, "standard output"))
    }

    /// Whether the existing file at `resolved_path` is source code that this output could not have been. After
    /// `--dot *.ll`, the first match of the glob is the output and not an input.
    fn would_replace_source(&self, resolved_path: &Path) -> bool {
        let mut start = Vec::new();
        if File::open(resolved_path)
            .and_then(|file| file.take(PROBE_BYTES).read_to_end(&mut start))
            .unwrap_or(0)
            == 0
        {
            return false;
        }
        let is_named =
            |extensions| has_extension(&self.path, extensions) || has_extension(resolved_path, extensions);
        let text = String::from_utf8_lossy(&start);
        let has_source_prefix = || {
            let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
            let first_line = lines.find(|line| !line.is_empty() && !line.starts_with([';', '#']));
            first_line.is_some_and(|line| SOURCE_PREFIXES.iter().any(|prefix| line.starts_with(prefix)))
        };
        match self.content {
            Content::Tests => false,
            // Builds reuse the names of their intermediate files, so only the extension counts.
            Content::Code => is_named(&["ll", "bc"]) || is_named(&["mir"]) && text.contains("\nbody:"),
            Content::SelectedMir => is_named(&["ll", "bc"]) || text.contains(" = G_"),
            Content::Text => {
                is_named(&["ll", "bc", "mir"]) || start.starts_with(BITCODE_MAGIC) || has_source_prefix()
            }
        }
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| extensions.iter().any(|expected| actual == *expected))
}

fn describe_path(path: &Path, standard_name: &str) -> String {
    if files::is_standard(path) { format!("({standard_name})") } else { path.display().to_string() }
}
