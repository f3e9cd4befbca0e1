//! Runs LLVM's tools for the tests of processors.

use std::io::{Seek, Write};
use std::process::Command;

use rayon::prelude::*;

/// One of each kind.
pub const PROCESSORS: [&str; 14] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010",
    "gfx1030", "gfx1100", "gfx1150", "gfx1201",
];

/// The tool's output if it succeeds, and its log.
pub fn run(tool: &str, arguments: &str, input: &str) -> (Option<String>, String) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let path = eggsel::find_llc().unwrap().canonicalize().unwrap().with_file_name(tool);
    let mut command = Command::new(path);
    command.args(arguments.split_whitespace()).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let output = command.stdin(file).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.success().then(|| text(output.stdout)), text(output.stderr))
}

pub fn succeeds(tool: &str, arguments: &str, input: &str) -> String {
    let (output, log) = run(tool, arguments, input);
    // The verifier prints the whole function before its verdict.
    output.unwrap_or_else(|| panic!("{tool} {arguments}:\n{}", &log[log.find("*** Bad").unwrap_or(0)..]))
}

/// Checks items in parallel. The threads are the test's own, so that their messages are shown with it.
pub fn for_each<T: Sync>(items: &[T], check: impl Fn(&T) + Sync) {
    rayon::ThreadPoolBuilder::new().build().unwrap().install(|| items.par_iter().for_each(&check));
}
