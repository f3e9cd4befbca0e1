//! Runs passes of GlobalISel, and learns from llc's remarks why they gave up on a function.

use std::collections::BTreeMap;

use yaml_rust2::{Yaml, YamlLoader};

use super::user_remarks::capture_remarks;
use super::{Error, Llc, names};
use crate::mir::Module;
use crate::report::Failure;

/// The module that llc printed, and the failures of that run by function.
pub(super) type Outcome = (Module, BTreeMap<String, Failure>);

impl Llc {
    pub(super) fn run_passes(&self, arguments: &[&str], input: &str) -> Result<Outcome, Error> {
        let (output, remarks) = capture_remarks(|to_file| {
            self.run(&[arguments, &[&to_file, "-pass-remarks-filter=^gisel-"]].concat(), input.as_bytes())
        })?;
        let module = parse(&output)?;
        let remarks = YamlLoader::load_from_str(&String::from_utf8_lossy(&remarks)).unwrap_or_default();
        Ok((module, remarks.iter().filter_map(failure).collect()))
    }
}

/// Reads the MIR that llc printed.
pub(super) fn parse(output: &[u8]) -> Result<Module, Error> {
    let text = String::from_utf8_lossy(output);
    let text = names::make_readable(&text);
    Module::parse(&text).map_err(|errors| Error::Unreadable(errors.render("llc's output", &text)))
}

fn failure(remark: &Yaml) -> Option<(String, Failure)> {
    remark["Name"].as_str().filter(|name| name.starts_with("GISelFailure"))?;
    let stage = match remark["Pass"].as_str()? {
        "gisel-irtranslator" => "translate",
        "gisel-legalize" => "legalize",
        _ => "pass-through",
    };
    let arguments = remark["Args"].as_vec()?;
    let values = |key: &'static str| arguments.iter().filter_map(move |argument| argument[key].as_str());
    // The translator gives its instruction as a plain string, indented as in a function.
    let instruction = values("Inst").chain(values("String").filter(|text| text.starts_with("  "))).next();
    let what = values("String").next()?.trim_end_matches([' ', ':']);
    let failure = Failure {
        stage,
        instruction: instruction.map(|text| text.trim().to_owned()),
        reason: format!("LLVM's GlobalISel says: {what}"),
    };
    Some((remark["Function"].as_str()?.to_owned(), failure))
}
