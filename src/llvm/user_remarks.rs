//! Makes the optimization remarks that the user asks llc for describe the emitted code.
//!
//! llc runs once or more for every candidate. Options such as `-pass-remarks-output` are withheld from those runs,
//! and given only to the runs that produce the output.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};

use super::tools::split_option;
use super::{Error, Llc, Machine, Prepared};
use crate::output_file::Destination;

const OUTPUT: &str = "pass-remarks-output";

pub fn is_remark_option(argument: &str) -> bool {
    split_option(argument).is_some_and(|(name, value)| {
        name.starts_with("pass-remarks") && (!value.is_empty() || name.ends_with("with-hotness"))
    })
}

/// Calls `run` with the llc option that writes remarks to a temporary file, and returns that file's content too.
pub fn capture_remarks<T>(run: impl FnOnce(String) -> Result<T, Error>) -> Result<(T, Vec<u8>), Error> {
    // llc inherits this file, which needs no disk and cannot be left behind.
    let file =
        memfd_create("remarks", MemfdFlags::empty()).map_err(|error| Error::Temporary(error.into()))?;
    let result = run(format!("-{OUTPUT}=/dev/fd/{}", file.as_raw_fd()))?;
    let mut remarks = Vec::new();
    File::from(file).read_to_end(&mut remarks).map_err(Error::Temporary)?;
    Ok((result, remarks))
}

/// The remarks of each run since recording started.
#[derive(Default)]
pub struct RemarkRecorder(OnceLock<Mutex<Vec<Vec<u8>>>>);

impl RemarkRecorder {
    /// Calls `run` with the remark options of `machine` if recording has started, and otherwise with none.
    pub fn record<T>(
        &self,
        machine: &Machine,
        run: impl FnOnce(&[String]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(runs) = self.0.get() else { return run(&[]) };
        let options = machine.arguments.iter().filter(|argument| is_remark_option(argument)).cloned();
        let (result, remarks) = capture_remarks(|output| run(&options.chain([output]).collect::<Vec<_>>()))?;
        let mut runs = runs.lock().unwrap_or_else(PoisonError::into_inner);
        // Only YAML can be concatenated. Two runs that differ in the kind of output have equal remarks.
        if machine.find_option("pass-remarks-format").is_some_and(|format| format != "yaml") {
            runs.clear();
        }
        if !runs.contains(&remarks) {
            runs.push(remarks);
        }
        Ok(result)
    }
}

impl Llc {
    /// Gives the remark options to every later run. Returns whether there are any.
    pub fn start_recording_remarks(&self) -> bool {
        let has_options = self.machine.arguments.iter().any(|argument| is_remark_option(argument));
        if has_options {
            self.remarks.0.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
        has_options
    }

    /// Repeats the IR passes for the sake of their remarks.
    pub fn rerun_ir_passes(&self, prepared: &Prepared) -> Result<(), Error> {
        self.run_whole(prepared, "-stop-before=amdgpu-isel").map(drop)
    }

    /// Writes the recorded remarks to the file that the options name, if they name one.
    pub fn write_remarks(&self) -> Result<(), Error> {
        let Some((path, runs)) = self.machine.find_option(OUTPUT).map(Path::new).zip(self.remarks.0.get())
        else {
            return Ok(());
        };
        let remarks = runs.lock().unwrap_or_else(PoisonError::into_inner).concat();
        Destination::from_path(path)
            .and_then(|destination| destination.write_bytes(&remarks))
            .map_err(|source| Error::Write { path: path.to_owned(), source })
    }
}
