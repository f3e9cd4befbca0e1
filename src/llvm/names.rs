//! llc prints the name of a block or a stack object into MIR without quotes, and then cannot read it.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::ir::global_name;

/// A name as MIR has it, and in IR's quotes.
type Name<'a> = (String, &'a str);

/// The MIR that llc printed, with each name that needs quotes put in them or left out.
pub fn make_readable(mir: &str) -> Cow<'_, str> {
    let mut names: Vec<_> = mir.lines().take_while(|&line| line != "...").filter_map(quoted_name).collect();
    if names.is_empty() {
        return mir.into();
    }
    // One name may be the start of another.
    names.sort_by_key(|(name, _)| Reverse(name.len()));
    let mir = replace(mir, "%stack.", &names, |_, rest| (String::new(), rest));
    let with_block = replace(&mir, "\n  bb.", &names, |quoted, rest| match rest.strip_prefix(" (") {
        Some(attributes) => (format!(" (%ir-block.{quoted}, "), attributes),
        None => (format!(" (%ir-block.{quoted})"), rest),
    });
    with_block.into()
}

/// The name that a line of IR gives to a block or an alloca, if it has quotes.
fn quoted_name(line: &str) -> Option<Name<'_>> {
    let start = line.trim_start().trim_start_matches('%');
    let (quoted, rest) = start.split_at(start.strip_prefix('"')?.find('"')? + 2);
    (rest.starts_with(':') || rest.starts_with(" = alloca ")).then(|| (global_name(quoted), quoted))
}

/// Replaces the `.NAME` of each `PREFIX` `NUMBER.NAME`. `with` gives the new text, and where to go on.
fn replace(
    mir: &str,
    prefix: &str,
    names: &[Name],
    with: impl for<'t> Fn(&str, &'t str) -> (String, &'t str),
) -> String {
    let mut text = String::new();
    let mut rest = mir;
    while let Some((_, numbered)) = rest.split_once(prefix) {
        let after = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
        text.push_str(&rest[..rest.len() - after.len()]);
        let replaced = names.iter().find_map(|(name, quoted)| {
            let rest = after.strip_prefix('.')?.strip_prefix(name)?;
            rest.starts_with([':', ' ', ',', ')', '\n']).then(|| with(quoted, rest))
        });
        let new;
        (new, rest) = replaced.unwrap_or((String::new(), after));
        text.push_str(&new);
    }
    text + rest
}
