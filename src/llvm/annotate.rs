//! Asks opt what `compare` and `explain` need to know about a module of IR.

use std::collections::BTreeSet;

use super::{Error, Llc};

/// opt's debugify skips a function that the linker may replace.
const REPLACEABLE: [&str; 4] = ["linkonce ", "linkonce_odr ", "weak ", "weak_odr "];

impl Llc {
    pub fn name_globals(file: &str, text: &str) -> Result<String, Error> {
        Self::opt(file, "name-anon-globals", text.as_bytes())
    }

    /// The module with a line table in which each instruction has a line of its own.
    pub fn number_instructions(file: &str, text: &str) -> Result<String, Error> {
        let exact = text.lines().map(|line| {
            let rest = line.strip_prefix("define ").unwrap_or_default();
            match REPLACEABLE.iter().find_map(|linkage| rest.strip_prefix(linkage)) {
                Some(rest) => format!("define {rest}\n"),
                None => format!("{line}\n"),
            }
        });
        let arguments = ["-S", "-strip-debug", "-passes=debugify", "-debugify-level=locations"];
        Ok(Self::run_opt(file, &arguments, exact.collect::<String>().as_bytes())?.0)
    }

    /// Runs LLVM's uniformity analysis.
    pub fn divergence(file: &str, text: &str, triple: &str) -> Result<Divergence, Error> {
        let arguments = ["-disable-output", "-passes=print<uniformity>", &format!("-mtriple={triple}")];
        Ok(Divergence(Self::run_opt(file, &arguments, text.as_bytes())?.1))
    }
}

/// What the analysis printed.
pub struct Divergence(String);

impl Divergence {
    /// The names of a function's divergent arguments and values, each with its `%`.
    pub fn values(&self, function: &str) -> BTreeSet<&str> {
        let mut sections = self.0.split("UniformityInfo for function '");
        let section = sections.find_map(|section| section.strip_prefix(function)?.strip_prefix("':\n"));
        let marked =
            section.into_iter().flat_map(str::lines).filter_map(|line| line.split_once("DIVERGENT: "));
        let names = marked.filter_map(|(_, text)| match text.split_once(" = ") {
            Some((name, _)) => Some(name.trim()),
            // An argument is shown as a type and a name. A store or a branch has a location.
            None => text.rfind(" %").filter(|_| !text.contains("!dbg")).map(|start| text[start..].trim()),
        });
        names.collect()
    }
}
