//! What to do about a module that LLVM cannot read. Its own message says only where it stopped.

use super::program::VERSION;

/// For IR that is known to be newer.
pub fn use_older_compiler() -> String {
    format!(
        "eggsel reads the IR of LLVM {VERSION} and older, so make it with such a compiler, as clang-{VERSION} is"
    )
}

/// There is none unless `log` says that `input`, which it calls `file`, could not be read.
pub fn on_unreadable(file: &str, input: &[u8], log: &str) -> Option<String> {
    let (place, message) =
        log.lines().find_map(|line| line.split_once(&format!("{file}:"))?.1.split_once(" error: "))?;
    let text = str::from_utf8(input).unwrap_or_default();
    // Bitcode has no lines, and its reader names the producer.
    let line: Option<usize> = place.split(':').next().and_then(|line| line.parse().ok());
    let producer = match line {
        Some(_) => release(text, "clang version "),
        None if text.is_empty() => release(message, "Producer: 'LLVM"),
        None => return None,
    };
    // What a module uses may well be defined below, as its metadata always is.
    let is_cut = line.is_none_or(|line| line >= text.trim_end().lines().count())
        || message.starts_with("use of undefined metadata");
    Some(match producer.filter(|&release| VERSION.parse().is_ok_and(|own: u32| release > own)) {
        Some(release) => format!("{file} comes from LLVM {release}; {}", use_older_compiler()),
        None if log.contains("denormal_fpenv") => {
            format!("{file} comes from a newer LLVM; {}", use_older_compiler())
        }
        None if is_cut => format!("{file} may be cut short or damaged; make it again"),
        None => {
            format!("{file} has a mistake there, or may come from a newer LLVM; {}", use_older_compiler())
        }
    })
}

/// The number after `prefix`.
fn release(text: &str, prefix: &str) -> Option<u32> {
    text.split_once(prefix)?.1.split('.').next()?.parse().ok()
}
