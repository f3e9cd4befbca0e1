//! Finds Z3, and lets binaries and tests load it from there without any environment.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Prints the folder of the wheel that Z3's makers publish, without loading it.
const FIND_WHEEL: &str = "import importlib.util as u; print(*u.find_spec('z3').submodule_search_locations)";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    // Without either, Z3 is the system's and needs no help.
    let Some(folder) = env::var_os("Z3_LIBRARY_PATH_OVERRIDE").map(PathBuf::from).or_else(wheel) else {
        return;
    };
    let folder = folder.canonicalize().unwrap_or(folder);
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    // An argument for the linker does not reach the crates that use this one, so they are told.
    println!("cargo::metadata=folder={}", folder.display());
}

fn wheel() -> Option<PathBuf> {
    let output = Command::new("python3").args(["-c", FIND_WHEEL]).output().ok()?;
    let folder = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end()).join("lib");
    (output.status.success() && folder.join("libz3.so").exists()).then_some(folder)
}
