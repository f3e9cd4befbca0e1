//! eggsel inside a build: llc's command line, the cache, real compilers, and the ways in which a run ends.

#[path = "../common/mod.rs"]
pub mod common;

mod cache;
mod commands;
mod examples;
mod input;
mod interrupts;
mod llc;
mod modules;
mod outputs;
mod parsers;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use common::Folder;

fn llvm(tool: &str, arguments: &str) -> Command {
    let mut command = Command::new(eggsel::find_llc().unwrap().canonicalize().unwrap().with_file_name(tool));
    command.args(arguments.split(' '));
    command
}

/// A command of the shell, with eggsel on its `PATH`.
fn shell(line: &str) -> Command {
    let eggsel = PathBuf::from(env!("CARGO_BIN_EXE_eggsel"));
    let path = format!("{}:{}", eggsel.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", line]).env("PATH", path).env("EGGSEL_NO_CACHE", "1");
    command
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no '{part}' in:\n{text}"));
}

/// What a run wrote to its output and to its log.
#[track_caller]
fn texts(output: Output, status: i32) -> (String, String) {
    let [out, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{log}");
    (out, log)
}

impl Folder {
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names in a folder inside this one, sorted.
    fn list(&self, folder: &str) -> Vec<String> {
        let files = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Makes a script that does `first` before each compilation, and is llc otherwise.
    fn wrap_llc(&self, first: &str) -> PathBuf {
        let llc = eggsel::find_llc().unwrap();
        self.write(
            "llc.text",
            &format!("#!/bin/sh\n[ \"$1\" = --version ] || {{ {first}; }}\nexec {llc:?} \"$@\"\n"),
        );
        // Another test may fork while a file is open here, and that would make it too busy to run.
        self.succeed(&mut shell("install llc.text llc; rm llc.text"));
        self.path("llc")
    }
}
