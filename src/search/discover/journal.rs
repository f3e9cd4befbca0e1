//! What a run has found in each input so far, kept in a file so that the run can be resumed.
//!
//! Each line is one finished input. A line that an interruption cut short is ignored, and so is one made
//! from other input, rules or options, because its key differs.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::Candidate;
use crate::input_file;

#[derive(Serialize, Deserialize)]
struct Line {
    key: String,
    candidates: Vec<Candidate>,
}

pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    done: HashMap<String, Vec<Candidate>>,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = OpenOptions::new().create(true).append(true).open(path)?;
        let bytes = input_file::read_bytes(path)?;
        if bytes.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n")?;
        }
        let lines =
            bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let done = lines.map(|line| (line.key, line.candidates)).collect();
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), done })
    }

    /// What an earlier run found.
    pub fn get(&self, key: &str) -> Option<Vec<Candidate>> {
        self.done.get(key).cloned()
    }

    pub fn add(&self, key: &str, candidates: &[Candidate]) -> io::Result<()> {
        let line =
            serde_json::to_string(&Line { key: key.to_owned(), candidates: candidates.to_vec() })? + "\n";
        self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
    }

    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(self.path)
    }
}
