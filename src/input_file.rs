//! Reads files that the user names, up to one size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The largest kernel of the benchmarks has less than 1 MiB.
const MAX_MIB: u64 = 256;
const MAX_BYTES: u64 = MAX_MIB << 20;

fn make_size_error() -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("it is larger than {MAX_MIB} MiB; split it into smaller files"),
    )
}

/// Returns the content of `path`, or an error if it exceeds the size limit.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES { Err(make_size_error()) } else { read_stream(file) }
}

/// Like [`read_bytes`], for a source that has no size and may never end.
pub fn read_stream(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(make_size_error()) } else { Ok(bytes) }
}

/// Like [`read_bytes`], for UTF-8 text. A byte-order mark is dropped.
pub fn read_text(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(read_bytes(path)?).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
