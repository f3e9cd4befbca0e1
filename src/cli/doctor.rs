//! `eggsel doctor`: what eggsel found of the things that it needs, and how to get the rest.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use eggsel::staged::Staged;
use eggsel::{Options, Program, RuleSet};

use super::{Outcome, cache, files};

pub const EXAMPLES: &str = "\
Examples:
  eggsel doctor
  EGGSEL_LLC=/opt/llvm-22/bin/llc eggsel doctor

Exit status: 0 if eggsel can select a kernel, and otherwise 1.";

/// The release that the budgets of the proofs were set with.
const TESTED_Z3: [u32; 2] = [5, 5];
const TRIAL: &str = "define amdgpu_kernel void @trial(ptr addrspace(1) %to, i32 %value) {
  store i32 %value, ptr addrspace(1) %to
  ret void
}";

/// What is wrong is not always fatal.
enum Finding {
    Good(String),
    Doubtful(String),
    Bad(String),
}

pub fn run() -> Outcome {
    let llc = program(Program::Llc).map_or_else(Finding::Bad, Finding::Good);
    let trial = matches!(llc, Finding::Good(_)).then(|| ("trial", trial()));
    let optional = |tool, purpose| {
        program(tool).map_or_else(|why| Finding::Doubtful(format!("{why}. {purpose}")), Finding::Good)
    };
    let findings = [
        ("llc", llc),
        ("opt", optional(Program::Opt, "Bitcode and some IR need it.")),
        ("ld.lld", optional(Program::Lld, "Only --emit hsaco needs it.")),
        ("llvm-mc", optional(Program::Mc, "An object that is patched for an erratum needs it.")),
        ("Z3", z3()),
        ("cache", cache()),
    ];
    let mut text = format!("eggsel {}\n", env!("CARGO_PKG_VERSION"));
    let mut status = ExitCode::SUCCESS;
    for (subject, finding) in findings.into_iter().chain(trial) {
        let (verdict, detail) = match finding {
            Finding::Good(detail) => ("ok", detail),
            Finding::Doubtful(detail) => ("warning", detail),
            Finding::Bad(detail) => {
                status = ExitCode::FAILURE;
                ("error", detail)
            }
        };
        text += &format!("{verdict:<8}{subject:<8}{detail}\n");
    }
    files::write_all(&[(Path::new("-"), text.as_bytes())])?;
    Ok(status)
}

fn program(program: Program) -> Result<String, String> {
    let found = program.find().and_then(|path| Ok(format!("{} at {}", program.version()?, path.display())));
    found.map_err(|error| error.to_string())
}

fn z3() -> Finding {
    let version = z3::full_version().trim_start_matches("Z3 ");
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let library =
        maps.lines().filter(|line| line.contains("/libz3")).find_map(|line| line.get(line.find('/')?..));
    let found = format!("{version} at {}", library.unwrap_or("no path of its own"));
    if version.split('.').map_while(|number| number.parse::<u32>().ok()).ge(TESTED_Z3) {
        return Finding::Good(found);
    }
    let [major, minor] = TESTED_Z3;
    Finding::Doubtful(format!(
        "{found} is older than {major}.{minor}, so more proofs may end as unknown; \
         run `pip install z3-solver=={major}.{minor}.0`, and then install eggsel again"
    ))
}

fn cache() -> Finding {
    let cache = match cache::configured() {
        Ok(Some(cache)) => cache,
        Ok(None) => return Finding::Good("off, because EGGSEL_NO_CACHE is set or there is no HOME".into()),
        Err(error) => return Finding::Bad(error.to_string()),
    };
    let folder = cache.folder.display();
    let written =
        fs::create_dir_all(&cache.folder).and_then(|()| Staged::new(&cache.folder.join("trial"), b"."));
    if let Err(error) = written {
        return Finding::Doubtful(format!(
            "cannot write to {folder}: {error}; set EGGSEL_CACHE_DIR to another folder"
        ));
    }
    let (entries, bytes) = cache.usage();
    let [used, limit] = [bytes, cache.limit].map(indicatif::BinaryBytes);
    Finding::Good(format!("{entries} entries, {used} of {limit}, at {folder}"))
}

/// An llc of the right version may still have been built without the AMDGPU target.
fn trial() -> Finding {
    let options = Options { mcpu: Some("gfx942".into()), no_fallback: true, ..Options::default() };
    let select =
        || -> Outcome<_> { Ok(eggsel::select("trial", TRIAL.as_bytes(), &RuleSet::builtin()?, &options)?) };
    match select() {
        Ok(_) => Finding::Good("selected a kernel for gfx942".into()),
        Err(error) => Finding::Bad(format!("{error}\n{}", Program::Llc.advice())),
    }
}
