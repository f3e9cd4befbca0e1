//! The little that eggsel needs to know about LLVM IR, read from its text.
//!
//! `Ir::triple` and `Ir::processors` work on any text. The rest expects the layout that LLVM prints.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

const LINKAGES: &[&str] =
    &["private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "external"];

pub struct Ir<'a> {
    text: &'a str,
    definitions: HashMap<String, Definition<'a>>,
}

/// A function with a body.
pub struct Definition<'a> {
    /// Its place in the text, from 0.
    pub(super) lines: Range<usize>,
    pub(super) head: &'a str,
    body: Vec<&'a str>,
    attributes: &'a str,
}

impl<'a> Ir<'a> {
    pub fn new(text: &'a str) -> Self {
        let groups: HashMap<_, _> = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("attributes ")?.split_once(" = "))
            .collect();
        let mut definitions = HashMap::new();
        let mut lines = text.lines().enumerate();
        while let Some((name, start, head)) =
            lines.find_map(|(at, line)| Some((defined_name(line)?, at, line)))
        {
            let (mut body, mut end) = (Vec::new(), start + 1);
            if !head.trim_end().ends_with('}') {
                let counted = lines.by_ref().inspect(|&(at, _)| end = at + 1);
                body.extend(counted.map(|(_, line)| line).take_while(|line| line.trim_start() != "}"));
            }
            let attributes = head.rsplit(' ').find_map(|word| groups.get(word)).copied().unwrap_or(head);
            definitions.insert(name, Definition { lines: start..end, head, body, attributes });
        }
        Self { text, definitions }
    }

    pub fn definition(&self, name: &str) -> Option<&Definition<'a>> {
        self.definitions.get(name)
    }

    /// How many functions have a body.
    pub fn definitions(&self) -> usize {
        self.definitions.len()
    }

    /// The names of those, sorted.
    pub fn names(&self) -> BTreeSet<&str> {
        self.definitions.keys().map(String::as_str).collect()
    }

    pub fn has_unnamed_function(&self) -> bool {
        self.definitions.keys().any(|name| name.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn has_unnamed_external_function(&self) -> bool {
        // A name that starts with a digit has quotes.
        let is_number =
            |name: &str, head: &str| name.parse::<u32>().is_ok() && head.contains(&format!("@{name}("));
        self.definitions.iter().any(|(name, function)| is_number(name, function.head) && !function.is_local())
    }

    /// What each named type stands for, by its name with the `%`.
    pub fn named_types(&self) -> HashMap<&'a str, &'a str> {
        self.text
            .lines()
            .filter(|line| line.starts_with('%'))
            .filter_map(|line| line.split_once(" = type "))
            .collect()
    }

    fn code(&self) -> impl Iterator<Item = &'a str> {
        self.text.lines().map(str::trim_start).filter(|line| !line.starts_with(';'))
    }

    pub fn triple(&self) -> Option<&'a str> {
        let triple = |line: &'a str| {
            line.strip_prefix("target")?.trim_start().strip_prefix("triple")?.split('"').nth(1)
        };
        self.code().find_map(triple).filter(|triple| !triple.is_empty())
    }

    /// Every `target-cpu`, in the order of the text.
    pub fn processors(&self) -> impl Iterator<Item = &'a str> {
        self.code().filter_map(|line| attribute(line, "target-cpu"))
    }

    /// Whether something is unnamed that MIR must refer to by name: a function, or an alloca that may
    /// have lifetime markers. This works on any text.
    pub(super) fn needs_names(&self) -> bool {
        self.has_unnamed_function()
            || (self.text.contains("@llvm.lifetime.")
                && self.code().any(|line| numbered(line, "alloca").is_some()))
    }

    /// The text with a name for every alloca. LLVM's `instnamer` would name arguments too, and those
    /// names end up in a kernel's metadata.
    pub(super) fn with_named_allocas(&self) -> String {
        // A numbered type looks like a numbered value. The lifetime markers are dropped later instead.
        if self.code().any(|line| numbered(line, "type").is_some()) {
            return self.text.to_owned();
        }
        let mut allocas = HashSet::new();
        let mut text = String::new();
        for line in self.text.lines() {
            if let Some(function) = defined_name(line).and_then(|name| self.definition(&name)) {
                allocas = function.body.iter().filter_map(|line| numbered(line, "alloca")).collect();
            }
            let mut in_string = false;
            for piece in line.split_inclusive('%') {
                let number = piece.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
                if !in_string && text.ends_with('%') && allocas.contains(number) {
                    text.push_str("eggsel.slot.");
                }
                text.push_str(piece);
                in_string ^= piece.matches('"').count() % 2 == 1;
            }
            text.push('\n');
        }
        text
    }

    /// The kernels that name a variable in dynamic LDS, and have no global that says so. They are sorted.
    pub(super) fn kernels_with_dynamic_lds(&self) -> impl Iterator<Item = &str> {
        let is_dynamic =
            |line: &&str| line.contains("= external ") && line.contains(" addrspace(3) global [0 x ");
        let variables = self.text.lines().filter_map(|line| line.strip_prefix('@'));
        let dynamic: HashSet<_> = variables.filter(is_dynamic).map(global_name).collect();
        self.names().into_iter().filter(move |&name| {
            let function = &self.definitions[name];
            !dynamic.is_empty()
                && function.head.contains(" amdgpu_kernel ")
                && !dynamic.contains(&format!("llvm.amdgcn.{name}.dynlds"))
                && function.globals().any(|global| dynamic.contains(&global))
        })
    }

    /// `root`, and the functions that it mentions, directly or not.
    pub fn reachable_from(&self, root: &str) -> BTreeSet<String> {
        let mut reached = BTreeSet::new();
        let mut work = vec![root.to_owned()];
        while let Some(name) = work.pop() {
            let function = self.definition(&name);
            if reached.insert(name) {
                work.extend(function.into_iter().flat_map(Definition::globals));
            }
        }
        reached
    }

    /// The text in which only the `kept` functions are compiled. Every value and every piece of metadata
    /// keeps its number, because MIR refers to them.
    pub fn keeping_only(&self, kept: &BTreeSet<String>) -> String {
        let lines = self.text.lines().map(|line| match defined_name(line) {
            Some(name) if !kept.contains(&name) => {
                let words = line.split(' ').skip(1);
                let words = words.filter(|word| !LINKAGES.contains(word) && !word.starts_with("comdat"));
                let words: Vec<_> = words.filter(|&word| word != "available_externally").collect();
                // Local linkage implies `dso_local`, which decides how callers take the address.
                let is_local = self.definition(&name).is_some_and(Definition::is_local);
                let scope = if is_local && !words.contains(&"dso_local") { "dso_local " } else { "" };
                format!("define available_externally {scope}{}\n", words.join(" "))
            }
            _ => format!("{line}\n"),
        });
        lines.collect()
    }
}

impl<'a> Definition<'a> {
    pub fn body(&self) -> &[&'a str] {
        &self.body
    }

    /// The names of the functions and variables that it mentions.
    pub(super) fn globals(&self) -> impl Iterator<Item = String> {
        self.body.iter().flat_map(|line| line.split('@').skip(1)).map(global_name)
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        attribute(self.attributes, name)
    }

    /// Whether only its own module can name it.
    pub(super) fn is_local(&self) -> bool {
        self.head.split_whitespace().nth(1).is_some_and(|linkage| ["internal", "private"].contains(&linkage))
    }

    /// The names that it calls directly, in the order of the text.
    pub fn callees(&self) -> impl Iterator<Item = String> {
        let is_called = |mention: &&str| {
            let rest = match mention.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap_or_default().1,
                None => mention.trim_start_matches(is_name_character),
            };
            rest.starts_with('(')
        };
        let mentions =
            self.body.iter().flat_map(|line| line.match_indices('@').map(|(at, _)| &line[at + 1..]));
        mentions.filter(is_called).map(global_name)
    }

    /// Whether it has an attribute without a value, such as `optnone`.
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.split(' ').any(|word| word == attribute)
    }

    pub fn cpu(&self) -> Option<&'a str> {
        attribute(self.attributes, "target-cpu")
    }

    pub fn features(&self) -> &'a str {
        attribute(self.attributes, "target-features").unwrap_or_default()
    }

    /// Whether the body is only there so that MIR has a function to belong to.
    pub fn is_placeholder(&self) -> bool {
        let code = self.body.iter().map(|line| line.trim());
        code.filter(|line| !line.is_empty() && !line.ends_with(':') && !line.starts_with(';')).all(|line| {
            let returns_nothing = [" void", " undef", " poison"].iter().any(|value| line.ends_with(value));
            line == "unreachable" || (line.starts_with("ret ") && returns_nothing)
        })
    }
}

/// The N of `%N = KEYWORD ...`.
fn numbered<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (name, rest) = line.trim_start().strip_prefix('%')?.split_once('=')?;
    Some(name.trim_end()).filter(|name| name.parse::<u32>().is_ok() && rest.trim_start().starts_with(keyword))
}

fn attribute<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let rest = text.split(name).skip(1).find_map(|rest| rest.strip_prefix('"'))?;
    rest.trim_start().strip_prefix('=')?.split('"').nth(1)
}

fn defined_name(line: &str) -> Option<String> {
    Some(global_name(line.trim_start().strip_prefix("define")?.split_once(" @")?.1))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-$._".contains(c)
}

/// The name at the start of `text`, which follows an `@`.
pub(super) fn global_name(text: &str) -> String {
    let Some(quoted) = text.strip_prefix('"') else {
        return text.chars().take_while(|&c| is_name_character(c)).collect();
    };
    let mut rest = quoted.split('"').next().unwrap_or_default().as_bytes();
    let mut name = Vec::new();
    while let [byte, tail @ ..] = rest {
        let hex = || u8::from_str_radix(str::from_utf8(tail.get(..2)?).ok()?, 16).ok();
        let (byte, skipped) = match byte {
            b'\\' if tail.first() == Some(&b'\\') => (b'\\', 1),
            b'\\' => hex().map_or((b'\\', 0), |byte| (byte, 2)),
            _ => (*byte, 0),
        };
        name.push(byte);
        rest = &tail[skipped..];
    }
    String::from_utf8_lossy(&name).into_owned()
}
