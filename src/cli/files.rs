//! Reads and writes the files of a run. The path `-` is standard input or output.

use std::io;
use std::path::Path;

use eggsel::output_file::Destination;
use eggsel::staged::Staged;
use eggsel::{CostModel, input_file};

use super::Outcome;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let bytes =
        if is_standard(path) { input_file::read_stream(io::stdin()) } else { input_file::read_bytes(path) };
    Ok(bytes.map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

fn read_text(path: &Path) -> Outcome<String> {
    let text = String::from_utf8(read(path)?).map_err(|_| format!("{} is not UTF-8 text", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn read_cost_model(path: &Path) -> Outcome<CostModel> {
    Ok(CostModel::parse(&path.to_string_lossy(), &read_text(path)?)?)
}

fn explain(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

/// Fails before a long run if its result could not be written to `path`.
pub fn find_writable_destination(path: &Path) -> Outcome<Destination> {
    let checked = Destination::from_path(path)
        .and_then(|destination| destination.check_writable().map(|()| destination));
    Ok(checked.map_err(|error| explain(path, error))?)
}

/// Replaces each file whole, and none before all have been written out beside their places.
pub fn write_all(outputs: &[(&Path, &[u8])]) -> Outcome<()> {
    let mut staged = Vec::new();
    let mut streams = Vec::new();
    for &(path, bytes) in outputs {
        match Destination::from_path(path).map_err(|error| explain(path, error))? {
            Destination::File(file) => {
                staged.push((Staged::new(&file, bytes).map_err(|error| explain(path, error))?, path))
            }
            stream => streams.push((stream, path, bytes)),
        }
    }
    for (stream, path, bytes) in streams {
        stream.write_bytes(bytes).map_err(|error| explain(path, error))?;
    }
    for (file, path) in staged {
        file.commit().map_err(|error| explain(path, error))?;
    }
    Ok(())
}
