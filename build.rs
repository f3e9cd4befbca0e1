//! Builds the rule files into the library, and lets binaries and tests find Z3 without any environment.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    point_to_z3();
    list_rules()
}

/// The first place is where scripts/install puts Z3, and the second is where eggsel-verify found it.
fn point_to_z3() {
    println!("cargo::rustc-link-arg-bins=-Wl,-rpath,$ORIGIN/../lib/eggsel");
    if let Ok(folder) = env::var("DEP_EGGSEL_Z3_FOLDER") {
        // This comes before the system's folder, which may hold an older Z3.
        println!("cargo::rustc-link-search=native={folder}");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}

/// Writes a slice with the name and the text of each rule file.
fn list_rules() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut files = Vec::new();
    find_rules(Path::new("rules"), &mut files)?;
    files.sort();
    let entry =
        |file| format!("({file:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),\n");
    let entries: String = files.iter().map(entry).collect();
    let folder = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    fs::write(Path::new(&folder).join("rules.rs"), format!("&[\n{entries}]\n"))
}

fn find_rules(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_rules(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "sexp") {
            files.push(path);
        }
    }
    Ok(())
}
