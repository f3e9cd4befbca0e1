//! The command line. The exit status is 0 for success, 1 for a failure and 2 for wrong usage.

mod batch;
mod cache;
mod check;
mod compare;
mod discover;
mod doctor;
mod explain;
mod files;
mod job;
mod llc;
mod overwrite;
mod prove;
mod select;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, panic, thread};

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

/// An error is only ever shown. One of clap's means wrong usage.
type Outcome<T = ExitCode> = Result<T, Box<dyn std::error::Error>>;

const EXAMPLES: &str = "\
Examples:
  eggsel doctor
  eggsel llc -O3 -mcpu=gfx942 -filetype=obj kernel.ll -o kernel.o
  eggsel select kernel.ll --mcpu gfx1100 --report kernel.json
  eggsel compare kernels/ --mcpu gfx942

Each command has examples in its own --help.";

const COMPLETIONS: &str = "\
Examples:
  eggsel completions bash > ~/.local/share/bash-completion/completions/eggsel
  eggsel completions zsh > ~/.zfunc/_eggsel
  eggsel completions fish > ~/.config/fish/completions/eggsel.fish";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile LLVM IR or generic MIR to AMDGPU code
    Select(select::Arguments),
    /// The same, with llc's own command line
    Llc(llc::Arguments),
    /// Measure eggsel's code beside that of LLVM's two selectors
    Compare(compare::Arguments),
    /// Show where eggsel's code differs from LLVM's, and why
    Explain(explain::Arguments),
    /// Check that selected code is legal, and that it computes what its source does
    Check(check::Arguments),
    /// Prove rules with Z3
    Prove(prove::Arguments),
    /// Search kernels for cheaper code, and write what is found as rules
    Discover(discover::Arguments),
    /// Say which LLVM and Z3 were found, and how to get what is missing
    #[command(after_help = doctor::EXAMPLES)]
    Doctor,
    /// Print the script that completes eggsel's commands and options in a shell
    #[command(after_help = COMPLETIONS)]
    Completions { shell: Shell },
}

pub fn main() -> ExitCode {
    hide_caught_panics();
    let outcome = match Arguments::parse().command {
        Command::Select(arguments) => select::run(arguments),
        Command::Llc(arguments) => llc::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Check(arguments) => Ok(check::run(arguments)),
        Command::Discover(arguments) => discover::run(arguments),
        Command::Prove(arguments) => prove::run(arguments),
        Command::Doctor => doctor::run(),
        Command::Completions { shell } => complete(shell),
    };
    outcome.unwrap_or_else(|error| {
        if let Some(misuse) = error.downcast_ref::<clap::Error>() {
            misuse.exit();
        }
        say("error", error);
        ExitCode::FAILURE
    })
}

fn complete(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "eggsel", &mut script);
    files::write_all(&[(Path::new("-"), &script)])?;
    Ok(ExitCode::SUCCESS)
}

fn help_of(command: &str) -> String {
    let mut all = Arguments::command();
    all.build();
    all.find_subcommand_mut(command).map(|command| command.render_help().to_string()).unwrap_or_default()
}

/// Unlike `eprintln!`, this does not panic when nobody is listening.
fn say(level: &str, message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(io::stderr(), "{level}: {}", message.strip_prefix("error: ").unwrap_or(&message));
}

/// A panic in selection is reported as that function's failure, so it is not shown a second time.
fn hide_caught_panics() {
    let show = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let caught = thread::current().name() == Some(eggsel::select::THREAD_NAME);
        if !caught || env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            show(info);
        }
    }));
}
