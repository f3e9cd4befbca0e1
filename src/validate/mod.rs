//! Decides whether selected code computes what the code that it came from does.
//!
//! This shares nothing with the selector but the semantics and the table of encodings. Both functions
//! are `read` into one small language. `proof` tries to show that they agree for all inputs, and if it
//! cannot, `refute` runs both in search of inputs on which they do not. Whatever has no model, and
//! whatever outlasts the budget, is unknown. docs/validation.md lists what is taken on trust.
//! A panic is a bug, not a verdict, so it propagates to the caller.

mod abi;
mod approximate;
mod evaluate;
mod host;
mod mode;
mod program;
mod proof;
mod read;
mod refute;
mod semantics;

use std::fmt;

use crate::mir::{Body, Frame, Mode};
use crate::mode::DENORMALS;
use crate::rules::RuleSet;
use crate::target::Target;
use program::{Program, Site};
use read::Purpose;
use semantics::{Meaning, Semantics};

/// How many of a counterexample's inputs are printed.
const SHOWN_INPUTS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    Refuted(Finding),
    Unknown(Finding),
}

impl Verdict {
    /// An unknown verdict that is about no particular instruction.
    pub(crate) fn unknown(reason: String) -> Self {
        Self::Unknown(Finding { reason, instruction: None, line: 0, inputs: Vec::new() })
    }
}

/// Why a function is not proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub reason: String,
    /// The selected instruction that it is about, as MIR.
    pub instruction: Option<String>,
    /// That instruction's line in the text that was parsed, or 0.
    pub line: u32,
    /// For a refutation, every register and dword of memory that was read.
    pub inputs: Vec<String>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)?;
        match (&self.instruction, self.line) {
            (None, _) => {}
            (Some(instruction), 0) => write!(f, "\n    {instruction}")?,
            (Some(instruction), line) => write!(f, "\n    line {line}: {instruction}")?,
        }
        self.inputs.iter().take(SHOWN_INPUTS).try_for_each(|input| write!(f, "\n      {input}"))?;
        match self.inputs.len().saturating_sub(SHOWN_INPUTS) {
            0 => Ok(()),
            more => write!(f, "\n      and {more} more"),
        }
    }
}

/// How much work one function may take. The verdict is the same on any machine.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// In Z3's resource units.
    pub proof: u64,
    /// In statements that are run in a lane, in search of a counterexample.
    pub search: u64,
    /// How many inputs that search may try.
    pub runs: u64,
    /// Which inputs it tries.
    pub seed: u64,
}

impl Budget {
    /// For every selection.
    pub const QUICK: Budget = Budget { proof: 3_000_000, search: 100_000, runs: 64, seed: 0 };
    /// For when the verdict is what was asked for.
    pub const THOROUGH: Budget = Budget { proof: 20_000_000, search: 2_000_000, runs: 1024, seed: 0 };
}

/// How the selected code is related to the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lineage {
    /// It was selected from the source, so it has the same approximations.
    Derived,
    /// Both were made from one piece of IR, and each may approximate in its own way.
    Sibling,
}

/// A source that grants no freedom to reassociate or approximate. Code that takes none can be held to it,
/// and a fault is then not mistaken for a use of that freedom.
pub fn without_leeway(source: &Body) -> Body {
    let mut body = source.clone();
    for instruction in body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        instruction.flags.retain(|flag| !matches!(&**flag, "reassoc" | "arcp" | "afn"));
    }
    body
}

/// Why there is no proof.
struct Doubt {
    reason: String,
    site: Option<Site>,
}

impl Doubt {
    fn in_source(self) -> Self {
        Self { reason: format!("in the source, {}", self.reason), site: None }
    }
}

/// Two functions, read.
struct Pair<'a> {
    meaning: Meaning<'a>,
    source: Program,
    target: Program,
}

/// Validates functions of one processor. Many threads can share it.
pub struct Validator<'a>(Semantics<'a>);

impl<'a> Validator<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target) -> Self {
        Self(Semantics::new(rules, target))
    }

    /// Compares two functions, each a body and its frame. Either may be generic, selected or in between.
    pub fn validate(
        &self,
        source: (&Body, &Frame),
        selected: (&Body, &Frame),
        lineage: Lineage,
        budget: Budget,
    ) -> Verdict {
        let proof = self.list_entry_modes(source, selected).into_iter().try_for_each(|mode| {
            let pair = self.read(source, selected, mode, Purpose::Proof)?;
            proof::prove(&pair.source, pair.target, &pair.meaning, budget.proof)
        });
        let Err(Doubt { reason, site }) = proof else { return Verdict::Proved };
        match self.refute(source, selected, lineage, budget) {
            Some(finding) => Verdict::Refuted(finding),
            None => Verdict::Unknown(locate(selected.0, reason, site, Vec::new())),
        }
    }

    /// Only looks for a counterexample, which needs no solver. `None` says nothing.
    pub fn refute(
        &self,
        source: (&Body, &Frame),
        selected: (&Body, &Frame),
        lineage: Lineage,
        budget: Budget,
    ) -> Option<Finding> {
        let mut accesses = source.0.instructions().flat_map(|instruction| &instruction.memory);
        let is_split = accesses.any(|access| access.volatile && access.text.contains(" + "));
        self.list_entry_modes(source, selected).into_iter().find_map(|mode| {
            let pair = self.read(source, selected, mode, Purpose::Runs).ok()?;
            let mut difference =
                refute::refute(&pair.source, &pair.target, &pair.meaning, lineage, budget, is_split)?;
            if mode != source.1.mode {
                difference.inputs.insert(0, format!("MODE = {:#x}", mode.to_bits()));
            }
            Some(locate(selected.0, difference.what, difference.site, difference.inputs))
        })
    }

    /// Lists one mode for each value of the dynamic denormal bits that either function reads.
    fn list_entry_modes(&self, source: (&Body, &Frame), selected: (&Body, &Frame)) -> Vec<Mode> {
        let Frame { mode, dynamic_fields, .. } = *source.1;
        let pair =
            (dynamic_fields & DENORMALS != 0).then(|| self.read(source, selected, mode, Purpose::Proof));
        let read_fields = pair.and_then(Result::ok).map_or(0, |pair| {
            pair.source.find_read_fields(self.0.rules) | pair.target.find_read_fields(self.0.rules)
        });
        mode.list_variants(dynamic_fields & read_fields)
    }

    fn read(
        &self,
        source: (&Body, &Frame),
        selected: (&Body, &Frame),
        mode: Mode,
        purpose: Purpose,
    ) -> Result<Pair<'_>, Doubt> {
        let general = |reason| Doubt { reason, site: None };
        if source.1.mode != selected.1.mode {
            return Err(general("its float mode is not the source's".into()));
        }
        let layout =
            if selected.1.preloaded_dwords < source.1.preloaded_dwords { selected.1 } else { source.1 };
        // The source's IR attributes hold for both, even if the selected MIR has no IR section.
        let Frame { dynamic_fields, is_strict, has_wqm_outputs, .. } = *source.1;
        let read = |(body, frame): (&Body, &Frame), is_source| {
            let frame = Frame { mode, dynamic_fields, is_strict, has_wqm_outputs, ..frame.clone() };
            read::read((body, &frame), layout, &self.0, purpose, is_source)
        };
        let (old, new) = rayon::join(|| read(source, true), || read(selected, false));
        let old = old.map_err(|doubt| {
            let Finding { reason, instruction, .. } = locate(source.0, doubt.reason, doubt.site, Vec::new());
            general(instruction.into_iter().fold(reason, |reason, at| format!("{reason}: {at}"))).in_source()
        })?;
        let meaning = Meaning::new(&self.0, mode).map_err(general)?;
        Ok(Pair { meaning, source: old, target: new? })
    }
}

/// A position past the end of a block stands for its last instruction.
fn locate(body: &Body, reason: String, site: Option<Site>, inputs: Vec<String>) -> Finding {
    let found = site.and_then(|(block, index)| {
        let instructions = &body.blocks.get(block)?.instructions;
        instructions.get(index).or(instructions.last())
    });
    let (instruction, line) =
        (found.map(|found| body.show(found).to_string()), found.map_or(0, |found| found.line));
    Finding { reason, instruction, line, inputs }
}
