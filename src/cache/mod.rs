//! A content-addressed cache of compiled modules, in a folder that any number of processes may share.
//!
//! An entry is one file, named by its [`Key`]. It appears whole or not at all, and it starts with a
//! checksum of its key and content, so a damaged or misplaced one is a miss. Readers take no lock.
//! Writers take turns, and keep the total size within the limit by dropping the entries used longest ago.

mod key;
mod tools;

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

pub use key::Key;

use crate::staged::{self, Staged};

/// The writers' lock. It holds a bound on the size of the entries, so that few writes list the folder.
const LEDGER: &str = "eggsel-size";
/// What a file takes on disk is a multiple of this, on most file systems.
const BLOCK: u64 = 4096;

/// All that a run gives its user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// What the messages call the input.
    pub name: String,
    pub warnings: Vec<String>,
    /// As JSON.
    pub report: String,
    #[serde(skip)]
    pub code: Vec<u8>,
}

impl Entry {
    /// A key has no file name in it, but messages may.
    fn serves(&self, name: &str) -> bool {
        self.name == name || !self.warnings.iter().chain([&self.report]).any(|text| text.contains(&self.name))
    }
}

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    /// The most bytes that the entries may take.
    pub limit: u64,
}

struct Stored {
    used: SystemTime,
    size: u64,
    path: PathBuf,
}

impl Cache {
    /// The entry for an input that is called `name`.
    pub fn get(&self, key: Key, name: &str) -> Option<Entry> {
        let mut file = File::open(self.folder.join(key.to_string())).ok()?;
        let mut bytes = Vec::new();
        (&mut file).take(self.limit).read_to_end(&mut bytes).ok()?;
        let (_, content) =
            bytes.split_first_chunk().filter(|&(sum, content)| *sum == key.checksum(content))?;
        let (messages, code) = content.split_at(content.iter().position(|&byte| byte == b'\n')? + 1);
        let entry = Entry { code: code.to_vec(), ..serde_json::from_slice(messages).ok()? };
        // A cache that cannot be written still serves.
        let _ = file.set_modified(SystemTime::now());
        entry.serves(name).then_some(entry)
    }

    /// An entry that is larger than the limit is not kept.
    pub fn put(&self, key: Key, entry: &Entry) -> io::Result<()> {
        let content = [&serde_json::to_vec(entry)?, &b"\n"[..], &entry.code].concat();
        let bytes = [&key.checksum(&content)[..], &content].concat();
        let size = (bytes.len() as u64).next_multiple_of(BLOCK);
        let Some(room) = self.limit.checked_sub(size) else { return Ok(()) };

        fs::create_dir_all(&self.folder)?;
        let ledger = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(LEDGER))?;
        // The kernel releases the lock of a process that is killed.
        flock(&ledger, FlockOperation::LockExclusive)?;
        let total = match read_total(&ledger) {
            Some(total) if total <= room => total,
            // Going well below the limit makes the next listing a long way off.
            _ => self.shrink_to(room.min(self.limit / 5 * 4))?,
        };
        // In this order, a writer that is killed leaves the bound too high and never too low.
        write_total(&ledger, total + size)?;
        Staged::new(&self.folder.join(key.to_string()), &bytes)?.commit()
    }

    /// How many entries there are, and how many bytes they take.
    pub fn usage(&self) -> (usize, u64) {
        let stored = self.stored().unwrap_or_default();
        (stored.len(), stored.iter().map(|file| file.size).sum())
    }

    /// Returns the size of what is left.
    fn shrink_to(&self, most: u64) -> io::Result<u64> {
        let mut stored = self.stored()?;
        stored.sort_by_key(|file| file.used);
        let mut total = stored.iter().map(|file| file.size).sum();
        for file in stored {
            if total <= most {
                break;
            }
            fs::remove_file(file.path)?;
            total -= file.size;
        }
        Ok(total)
    }

    /// The entries, and what killed writers left. Any other file is someone else's.
    fn stored(&self) -> io::Result<Vec<Stored>> {
        let is_ours = |name: &str| Key::is_file_name(name) || name.starts_with(staged::PREFIX);
        let files = fs::read_dir(&self.folder)?.flatten();
        let stored = files.filter(|file| file.file_name().to_str().is_some_and(is_ours)).filter_map(|file| {
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            let size = metadata.len().next_multiple_of(BLOCK);
            Some(Stored { used: metadata.modified().ok()?, size, path: file.path() })
        });
        Ok(stored.collect())
    }
}

/// The total is followed by its complement, which a new or damaged ledger lacks.
fn read_total(ledger: &File) -> Option<u64> {
    let mut words = [[0; 8]; 2];
    ledger.read_exact_at(words.as_flattened_mut(), 0).ok()?;
    let [total, complement] = words.map(u64::from_le_bytes);
    (total == !complement).then_some(total)
}

fn write_total(ledger: &File, total: u64) -> io::Result<()> {
    ledger.write_all_at([total, !total].map(u64::to_le_bytes).as_flattened(), 0)
}
