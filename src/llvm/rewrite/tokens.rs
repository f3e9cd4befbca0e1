//! Splits a line of IR into tokens, so that a keyword or a name is not confused with part of another.

use std::borrow::Cow;

/// Returns the tokens of `line`, which concatenate to it. A name includes its sigil, a label its colon.
pub fn split_tokens(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let mut is_quoted = false;
        let is_delimiter = |character: char| {
            is_quoted ^= character == '"';
            !is_quoted && !character.is_alphanumeric() && !"\"%@!#$-._:".contains(character)
        };
        let length = rest.find(is_delimiter).unwrap_or(rest.len()).max(rest.chars().next()?.len_utf8());
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// Returns `line` with each token replaced for which `replace` returns a value.
pub fn replace_tokens(line: &str, replace: impl Fn(&str) -> Option<String>) -> String {
    split_tokens(line).map(|token| replace(token).map_or(Cow::from(token), Cow::from)).collect()
}
