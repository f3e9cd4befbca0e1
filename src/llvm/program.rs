//! Finds LLVM's programs and runs them, through pipes. None of them outlives eggsel.

use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::OnceLock;
use std::{env, fmt, thread};

use super::{Error, advice};

/// MIR and the names of passes change between releases, so exactly this one will do.
pub const VERSION: &str = "22";

/// Signals that come from outside. They say nothing about the input, unlike a crash.
const KILLS: [i32; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGKILL, libc::SIGTERM, libc::SIGXCPU, libc::SIGXFSZ];

/// A program of LLVM that eggsel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Llc,
    Opt,
    Lld,
    Mc,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Program {
    /// Every variant.
    pub const ALL: [Self; 4] = [Self::Llc, Self::Opt, Self::Lld, Self::Mc];

    pub fn name(self) -> &'static str {
        match self {
            Self::Llc => "llc",
            Self::Opt => "opt",
            Self::Lld => "ld.lld",
            Self::Mc => "llvm-mc",
        }
    }

    /// The environment variable that names it.
    fn variable(self) -> &'static str {
        match self {
            Self::Llc => "EGGSEL_LLC",
            Self::Opt => "EGGSEL_OPT",
            Self::Lld => "EGGSEL_LLD",
            Self::Mc => "EGGSEL_MC",
        }
    }

    /// How to get it.
    pub fn advice(self) -> String {
        let package = if self == Self::Lld { "lld" } else { "llvm" };
        format!(
            "install LLVM {VERSION} (on Debian: apt-get install {package}-{VERSION}), or set {} to its {self}",
            self.variable()
        )
    }

    /// What its variable names. Without that, the other programs are those beside llc, if they are there.
    /// The last resort is the first of `NAME-22`, Debian's own place for it, and `NAME`.
    pub fn find(self) -> Result<PathBuf, Error> {
        static FOUND: [OnceLock<PathBuf>; Program::ALL.len()] = [const { OnceLock::new() }; _];
        let found = &FOUND[self as usize];
        match found.get() {
            Some(path) => Ok(path.clone()),
            None => self.search().map(|path| found.get_or_init(|| path).clone()),
        }
    }

    fn search(self) -> Result<PathBuf, Error> {
        let folders = env::var_os("PATH").unwrap_or_default();
        let on_path = |name: &Path| {
            env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file())
        };
        if let Some(path) = env::var_os(self.variable()).filter(|path| !path.is_empty()).map(PathBuf::from) {
            let is_bare = path.components().count() == 1;
            return self.check(is_bare.then(|| on_path(&path)).flatten().unwrap_or(path));
        }
        let llc = (self != Self::Llc).then(|| Self::Llc.find().ok()?.canonicalize().ok()).flatten();
        // These places promise the version, which saves a run.
        let promised = [
            llc.map(|llc| llc.with_file_name(self.name())),
            on_path(Path::new(&format!("{self}-{VERSION}"))),
            Some(PathBuf::from(format!("/usr/lib/llvm-{VERSION}/bin/{self}"))),
        ];
        match promised.into_iter().flatten().find(|path| path.is_file()) {
            Some(path) => Ok(path),
            None => self.check(on_path(Path::new(self.name())).ok_or(Error::Missing(self))?),
        }
    }

    /// Any ld.lld will do that knows the object's format, and it says so itself if it does not.
    fn check(self, path: PathBuf) -> Result<PathBuf, Error> {
        let found = self.version_of(&path)?;
        if self == Self::Lld || found.contains(&format!("LLVM version {VERSION}.")) {
            Ok(path)
        } else {
            Err(Error::WrongVersion { program: self, path, found })
        }
    }

    /// The line of `--version` that has the version. It is an error if that is the wrong one.
    pub fn version(self) -> Result<String, Error> {
        self.version_of(&self.check(self.find()?)?)
    }

    fn version_of(self, path: &Path) -> Result<String, Error> {
        let output = self.pipe(Command::new(path).arg("--version"), &[])?;
        let text = String::from_utf8_lossy(&output.stdout);
        let line = text.lines().find(|line| line.contains("LLVM version")).or(text.lines().next());
        Ok(line.unwrap_or_default().trim().to_owned())
    }

    /// What the program writes to its output and to its log. The log calls the input `file`.
    pub fn run(
        self,
        file: &str,
        arguments: &[impl AsRef<str>],
        input: &[u8],
    ) -> Result<(Vec<u8>, String), Error> {
        let output =
            self.pipe(Command::new(self.find()?).args(arguments.iter().map(AsRef::as_ref)), input)?;
        let log =
            String::from_utf8_lossy(&output.stderr).replace("<stdin>", file).replace("/dev/stdin", file);
        match output.status {
            status if status.success() => Ok((output.stdout, log)),
            status if status.signal().is_some_and(|signal| KILLS.contains(&signal)) => {
                Err(Error::Killed { program: self, status })
            }
            status if log.is_empty() => Err(Error::Failed { tool: self.name(), log: status.to_string() }),
            _ => {
                let advice = advice::on_unreadable(file, input, &log)
                    .filter(|_| matches!(self, Self::Llc | Self::Opt));
                let log = log + &advice.map_or_else(String::new, |advice| format!("help: {advice}\n"));
                Err(Error::Failed { tool: self.name(), log })
            }
        }
    }

    fn pipe(self, command: &mut Command, input: &[u8]) -> Result<process::Output, Error> {
        let path = PathBuf::from(command.get_program());
        let unusable = |source| Error::Unusable { program: self, path: path.clone(), source };
        // Naming the frames of a crash takes seconds, and only the pass and the function are of use.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tied_to_this_thread(command).spawn().map_err(unusable)?;
        let stdin = child.stdin.take();
        thread::scope(|scope| {
            // A tool that stops reading has failed, and its status says so.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(unusable)
        })
    }
}

/// Has the kernel kill the child when this thread ends. No signal handler could do that after `kill -9`.
fn tied_to_this_thread(command: &mut Command) -> &mut Command {
    let parent = process::id();
    // SAFETY: between fork and exec, the closure makes two system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            // The parent may have ended before the request was made.
            if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        })
    }
}

/// The llc that eggsel runs.
pub fn find_llc() -> Result<PathBuf, Error> {
    Program::Llc.find()
}

/// Links a relocatable object into a code object that the HSA runtime can load, as clang does.
pub fn link(file: &str, object: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(Program::Lld.run(file, &["--no-undefined", "-shared", "/dev/stdin", "-o", "-"], object)?.0)
}
