//! Finds the files of a run, and the processors that each is compiled for.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use walkdir::WalkDir;

use crate::input_file;
use crate::llvm::{Ir, Llc};
use crate::select::{self, Options};
use crate::target::{Target, UnknownProcessor};

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0} is MIR; LLVM's selectors need the IR that it was made from")]
    Mir(String),
    #[error("{0} holds no .ll or .bc file for the processors given")]
    Empty(String),
    #[error(transparent)]
    Select(#[from] select::Error),
}

/// A module of IR and one processor.
#[derive(Clone, Debug)]
pub struct Input {
    pub file: String,
    pub text: String,
    /// The processor, or its target ID, for the functions that name none.
    pub mcpu: String,
}

/// The files that could be read, and what is wrong with the others.
#[derive(Debug, Default)]
pub struct Inputs {
    pub usable: Vec<Input>,
    pub errors: Vec<InputError>,
}

fn processor(id: &str) -> &str {
    id.split(':').next().unwrap_or(id)
}

impl Inputs {
    /// Each file, and each .ll and .bc file below each folder, once for every processor. A file that
    /// names its own is taken once.
    pub fn find(paths: &[PathBuf], processors: &[String]) -> Result<Self, UnknownProcessor> {
        processors.iter().try_for_each(|id| Target::new(processor(id), "").map(drop))?;
        let mut inputs = Self::default();
        for path in paths {
            let before = inputs.usable.len() + inputs.errors.len();
            for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
                let found = match entry {
                    Ok(entry) if entry.file_type().is_dir() => continue,
                    Ok(entry) if entry.depth() == 0 => read(entry.path(), processors),
                    Ok(entry) => read_in_folder(entry.path(), processors),
                    Err(error) => {
                        let path = error.path().unwrap_or(path).display().to_string();
                        let cycle = || std::io::Error::other("its links form a cycle");
                        Err(InputError::Unreadable(path, error.into_io_error().unwrap_or_else(cycle)))
                    }
                };
                found.map_or_else(|error| inputs.errors.push(error), |found| inputs.usable.extend(found));
            }
            if inputs.usable.len() + inputs.errors.len() == before {
                inputs.errors.push(InputError::Empty(path.display().to_string()));
            }
        }
        let mut seen = hashbrown::HashSet::new();
        inputs.usable.retain(|input| seen.insert((input.file.clone(), input.mcpu.clone())));
        Ok(inputs)
    }
}

/// The files of a folder such as `triton-gfx942` are for that processor alone.
fn read_in_folder(path: &Path, processors: &[String]) -> Result<Vec<Input>, InputError> {
    if !path.extension().is_some_and(|extension| extension == "ll" || extension == "bc") {
        return Ok(Vec::new());
    }
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let own = folder.rsplit_once('-').map(|(_, last)| last).filter(|last| Target::new(last, "").is_ok());
    let Some(own) = own else { return read(path, processors) };
    match processors.iter().find(|id| processor(id) == own) {
        Some(id) => read(path, std::slice::from_ref(id)),
        None if processors.is_empty() => read(path, &[own.to_owned()]),
        None => Ok(Vec::new()),
    }
}

fn read(path: &Path, processors: &[String]) -> Result<Vec<Input>, InputError> {
    let file = path.display().to_string();
    let bytes = input_file::read_bytes(path).map_err(|error| InputError::Unreadable(file.clone(), error))?;
    let mut text = select::as_text(&file, &bytes)?;
    if select::is_mir(&text) {
        return Err(InputError::Mir(file));
    }
    // llc and eggsel would name them differently.
    if Ir::new(&text).has_unnamed_function() {
        text = Llc::name_globals(&file, &text).map_err(select::Error::from)?;
    }
    let ir = Ir::new(&text);
    let all_have_one = ir.names().iter().all(|name| ir.definition(name).is_some_and(|it| it.cpu().is_some()));
    let own = text.lines().find_map(|line| line.strip_prefix("; mcpu: ")?.split_whitespace().next());
    let own = own.or(ir.processors().next().filter(|_| all_have_one || processors.is_empty()));
    let processors = own.map_or_else(|| processors.to_vec(), |own| vec![own.to_owned()]);
    if processors.is_empty() {
        return Err(select::Error::NoProcessor(file).into());
    }
    let inputs = processors.into_iter().map(|mcpu| Input { file: file.clone(), text: text.clone(), mcpu });
    let checked = inputs.map(|input| {
        select::machine(&file, &ir, &input.options(&Options::default()))?;
        Ok(input)
    });
    Ok(checked.collect::<Result<_, select::Error>>()?)
}

impl Input {
    pub fn options(&self, common: &Options) -> Options {
        Options { mcpu: Some(self.mcpu.clone()), ..common.clone() }
    }

    pub fn defines(&self, function: &str) -> bool {
        Ir::new(&self.text).definition(function).is_some()
    }

    /// The processor that a function is compiled for.
    pub(crate) fn target(&self, ir: &Ir, function: &str) -> Result<Target, select::Error> {
        let own = ir.definition(function).and_then(|definition| definition.cpu());
        Ok(Target::new(own.unwrap_or(processor(&self.mcpu)), "")?)
    }
}

/// Works on `options.jobs` inputs at a time, and returns the results in order. `work` gets the options for
/// its input, in which the threads that are left over select functions.
///
/// This is not rayon's job: a worker that waited for selection's own pool would start on further inputs.
pub fn for_each<T: Send>(
    inputs: &[Input],
    options: &Options,
    work: impl Fn(&Input, &Options) -> T + Sync,
) -> Vec<T> {
    let jobs = options.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let workers = jobs.min(inputs.len()).max(1);
    let options = Options { jobs: NonZeroUsize::new(jobs / workers), ..options.clone() };
    let mut results: Vec<_> = inputs.iter().map(|_| None).collect();
    let mut queue: Vec<_> = inputs.iter().zip(&mut results).collect();
    // The largest go first, so that none is left to run alone at the end.
    queue.sort_by_key(|(input, _)| input.text.len());
    let queue = Mutex::new(queue);
    let next = || queue.lock().ok()?.pop();
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((input, result)) = next() {
                    *result = Some(work(input, &input.options(&options)));
                }
            });
        }
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
