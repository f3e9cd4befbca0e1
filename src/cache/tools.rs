//! Identifies the builds of LLVM's programs, and of the shared libraries that they load.
//!
//! llc is a small program, and the code generator is in libLLVM. The dynamic loader is asked which files it
//! resolves, so search paths and preloads count as they do in a real run.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Program;

/// Describes every program that a run may use, which includes the linker only if `is_linked`.
pub fn describe_tools(is_linked: bool) -> Option<String> {
    let llc = Program::Llc.find().ok()?.canonicalize().ok()?;
    let mut description = String::new();
    for program in Program::ALL.into_iter().filter(|&program| is_linked || program != Program::Lld) {
        // A program that is missing cannot have contributed to the output.
        let Ok(path) = program.find() else { continue };
        description += &describe_file(&path)?;
        let is_beside_llc = path.canonicalize().ok()?.parent() == llc.parent();
        if is_script(&path)? {
            description += &describe_script(&path)?;
        } else if matches!(program, Program::Llc | Program::Lld) || !is_beside_llc {
            // The other tools of llc's installation load the same libraries, and each query takes 2 ms.
            description += &describe_libraries(&path)?;
        }
    }
    Some(description)
}

/// Tells one build of a file from another, as ccache does, which a version number cannot.
pub fn describe_file(path: &Path) -> Option<String> {
    let file = fs::metadata(path).ok()?;
    Some(format!("{:?} {} {}.{}\n", path.canonicalize().ok(), file.len(), file.mtime(), file.mtime_nsec()))
}

fn is_script(path: &Path) -> Option<bool> {
    let mut magic = [0; 2];
    File::open(path).ok()?.read_exact(&mut magic).ok()?;
    Some(magic == *b"#!")
}

/// The loader lists the libraries and exits, without starting the program.
fn describe_libraries(executable: &Path) -> Option<String> {
    let (listing, _) = query_version(executable, "LD_TRACE_LOADED_OBJECTS", "1")?;
    let paths = listing.lines().filter_map(|line| {
        let (entry, _address) = line.rsplit_once(" (0x")?;
        Some(entry.split_once(" => ").map_or(entry, |(_, path)| path).trim_start())
    });
    Some(describe_files(paths))
}

/// A script stays the same when the program behind it changes, so it is run, and the loader logs what it starts.
fn describe_script(script: &Path) -> Option<String> {
    let (version, log) = query_version(script, "LD_DEBUG", "libs")?;
    let paths = log.lines().filter_map(|line| {
        Some(line.split_once("calling init: ").or_else(|| line.split_once("initialize program: "))?.1)
    });
    Some(version + &describe_files(paths))
}

/// A name without a slash, such as that of the vDSO, is not a path.
fn describe_files<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let paths: BTreeSet<_> = names.filter(|name| name.contains('/')).map(Path::new).collect();
    paths.into_iter().filter_map(describe_file).collect()
}

/// Returns the standard output and error of `program --version` with `variable` set to `value`.
fn query_version(program: &Path, variable: &str, value: &str) -> Option<(String, String)> {
    let mut command = Command::new(program);
    command.arg("--version").env(variable, value).env_remove("LD_DEBUG_OUTPUT").stdin(Stdio::null());
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some([output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).into())
}
