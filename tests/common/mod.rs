//! Runs eggsel and other programs in a folder of their own, as a user would.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

pub const SAXPY: &str = include_str!("../../examples/saxpy.ll");

/// Markup for HTML, DOT, the shell, lit and a terminal. `HOSTILE_IN_IR` is the same, as LLVM spells it.
pub const HOSTILE: &str =
    "</pre><script>document.title='x'</script>\"];\\N $(touch x)\n; RUN: false \u{1b}[2J";
pub const HOSTILE_IN_IR: &str =
    r#"@"</pre><script>document.title='x'</script>\22];\5CN $(touch x)\0A; RUN: false \1B[2J""#;

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, command: &mut Command) -> Output {
        let output = command.current_dir(&self.0).output();
        output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; see scripts/setup --tests"))
    }

    /// What a command prints, if it succeeds.
    pub fn succeed(&self, command: &mut Command) -> String {
        let output = self.run(command);
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn eggsel(&self, arguments: &str) -> String {
        self.succeed(&mut eggsel(arguments))
    }

    /// The errors of a run that must end with status 1.
    pub fn errors(&self, arguments: &str) -> String {
        let output = self.run(&mut eggsel(arguments));
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        String::from_utf8(output.stderr).unwrap()
    }
}

pub fn eggsel(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eggsel"));
    command.args(arguments.split(' ')).env("EGGSEL_NO_CACHE", "1");
    command
}
