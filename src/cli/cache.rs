//! Where the environment puts the cache.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use eggsel::cache::Cache;

use super::Outcome;

const DEFAULT_LIMIT: u64 = 1 << 30;

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// There is none if it is turned off, or if the environment is bare, as that of a hermetic build is.
pub fn configured() -> Outcome<Option<Cache>> {
    if variable("EGGSEL_NO_CACHE").is_some_and(|value| value != "0") {
        return Ok(None);
    }
    let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let folder = variable("EGGSEL_CACHE_DIR").map(PathBuf::from).or_else(|| Some(caches()?.join("eggsel")));
    let limit = variable("EGGSEL_CACHE_SIZE").map_or(Ok(DEFAULT_LIMIT), |size| {
        let size = size.to_string_lossy();
        let parsed = parse_size::Config::new().with_binary().parse_size(&*size);
        parsed.map_err(|_| format!("EGGSEL_CACHE_SIZE is '{size}'; give a size such as 500M or 2G"))
    })?;
    Ok(folder.map(|folder| Cache { folder, limit }))
}
