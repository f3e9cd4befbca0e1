//! Decides whether one candidate for a function may be emitted, and whether it is proved.
//!
//! The reference is generic MIR, or the input if that is selected MIR. SelectionDAG's MIR is never a reference:
//! code that derives from it is proved only if the proof reaches generic MIR.

use std::borrow::Cow;

use super::candidates::Candidates;
use super::functions::Tools;
use super::sdag::SdagCode;
use crate::llvm::make_reference;
use crate::mir::{Function, RegName};
use crate::mode::find_written_fields;
use crate::report::{BUG, Failure, Origin};
use crate::validate::{Budget, Finding, Lineage, Verdict};

/// The stage of a candidate that was refuted.
pub const REFUTED: &str = "validate";
const NO_REFERENCE: &str = "there is no generic MIR to prove it against";
const WRONG_SDAG: &str = "SelectionDAG's code is wrong";

pub struct Accepted<'a> {
    /// Why the code is not proved.
    pub doubt: Option<String>,
    pub validator_panicked: bool,
    /// For SelectionDAG's candidate.
    pub sdag_code: Option<SdagCode<'a>>,
}

pub struct Verifier<'a> {
    name: &'a str,
    candidates: &'a Candidates<'a>,
    tools: &'a Tools<'a>,
    /// The verdict on SelectionDAG's MIR against generic MIR.
    sdag_verdict: Option<Verdict>,
    panicked: bool,
}

impl<'a> Verifier<'a> {
    pub fn new(name: &'a str, candidates: &'a Candidates<'a>) -> Self {
        Self { name, candidates, tools: candidates.job.tools(name), sdag_verdict: None, panicked: false }
    }

    pub fn verify_candidate(&mut self, index: usize) -> Result<Accepted<'a>, Failure> {
        self.panicked = false;
        let (doubt, sdag_code) = match self.candidates.list[index].origin {
            Origin::Generic => (self.verify_generic(index)?, None),
            Origin::Selected => (self.verify_reselected(index)?, None),
            Origin::Sdag => (Some("it is SelectionDAG's code".into()), Some(self.verify_sdag()?)),
            Origin::Gisel => (self.verify_global_isel(index).map(|()| None)?, None),
        };
        Ok(Accepted { doubt, validator_panicked: self.panicked, sdag_code })
    }

    fn verify_generic(&mut self, index: usize) -> Result<Option<String>, Failure> {
        let verdict = self.validate_own(index, self.get_generic()?);
        self.interpret(verdict, &format!("{BUG} made wrong code"))
    }

    fn verify_reselected(&mut self, index: usize) -> Result<Option<String>, Failure> {
        let sdag = self.get_sdag()?;
        let source_verdict = match self.candidates.job.loaded.prepared {
            Some(_) => self.validate_sdag(sdag)?,
            None => Verdict::Proved,
        };
        let verdict = self.validate_own(index, sdag);
        let blame = format!("{BUG} made wrong code");
        if source_verdict == Verdict::Proved || matches!(verdict, Verdict::Refuted(_)) {
            return self.interpret(verdict, &blame);
        }
        // Selecting again often undoes what kept SelectionDAG's MIR from being proved.
        let code =
            Function { body: self.candidates.list[index].selections[self.name].body.clone(), ..sdag.clone() };
        match self.validate_against_generic(&code, self.candidates.job.budget()) {
            Verdict::Unknown(finding) if self.may_ignore_mode_writes() => Err(report_unproved(finding)),
            Verdict::Unknown(_) if self.candidates.sdag.may_be_miscompiled(self.name) => {
                Err(Failure::general(
                    "proof",
                    "SelectionDAG is known to miscompile such IR, and its code is not proved",
                ))
            }
            verdict => self.interpret(verdict, WRONG_SDAG),
        }
    }

    fn verify_sdag(&mut self) -> Result<SdagCode<'a>, Failure> {
        let (code, sdag) = (self.get_sdag()?, self.candidates.sdag);
        if self.may_ignore_mode_writes()
            && let Verdict::Unknown(finding) = self.validate_sdag(code)?
        {
            return Err(report_unproved(finding));
        }
        if !sdag.may_be_miscompiled(self.name) {
            self.refute_sdag(code)?;
        } else if self.validate_sdag(code) != Ok(Verdict::Proved) {
            let code = sdag.select_behind_barriers(self.name, Some(self.tools.target))?;
            self.sdag_verdict = None;
            self.refute_sdag(&code.function)?;
            self.sdag_verdict = None;
            return Ok(code);
        }
        let has_sdwa = self.candidates.get_baseline(self.name).is_some_and(|figures| figures.has_sdwa());
        Ok(sdag.finish_peephole(code, has_sdwa, |before, after| {
            Some(self.run_validator(|tools| tools.validate(before, after, Lineage::Derived, Budget::QUICK)))
        }))
    }

    fn verify_global_isel(&mut self, index: usize) -> Result<(), Failure> {
        let code = self
            .candidates
            .get_code(index, self.name)
            .ok_or_else(|| Failure::general("proof", NO_REFERENCE))?;
        self.tools.check(&code.body, "GlobalISel's code is illegal")?;
        match self.validate_against_generic(code, self.candidates.job.budget()) {
            Verdict::Proved => Ok(()),
            Verdict::Unknown(finding) => Err(report_unproved(finding)),
            Verdict::Refuted(finding) => Err(report_refuted("GlobalISel's code is wrong", &finding)),
        }
    }

    /// Whether the function writes MODE, computes under it and has a candidate from generic MIR. SelectionDAG merges and moves
    /// operations across such a write, even under `strictfp`, and no run can refute that.
    fn may_ignore_mode_writes(&self) -> bool {
        // A machine instruction in generic MIR belongs to the legalizer's division, which restores the mode.
        let writes_mode = |Function { body, frame, .. }: &Function| {
            body.instructions().any(|it| !it.opcode.starts_with("S_") && find_written_fields(it, frame) != 0)
        };
        let reads_mode = |function: &Function| {
            let mut arithmetic = function.body.instructions().filter(|it| !it.writes("mode"));
            arithmetic.any(|it| it.read().any(|source| source.name == RegName::Physical("mode".into())))
        };
        self.candidates.has_generic_code(self.name)
            && self.get_sdag().is_ok_and(reads_mode)
            && self.get_generic().is_ok_and(writes_mode)
    }

    fn get_generic(&self) -> Result<&'a Function, Failure> {
        let is_modelled = self.tools.target.unmodelled_feature().is_none();
        self.candidates
            .generic
            .get(self.name)
            .copied()
            .filter(|_| is_modelled)
            .ok_or_else(|| Failure::general("proof", NO_REFERENCE))
    }

    fn get_reference_for_llvm(&self) -> Result<Cow<'a, Function>, Failure> {
        Ok(make_reference(self.get_generic()?, &self.candidates.job.ir))
    }

    fn get_sdag(&self) -> Result<&'a Function, Failure> {
        self.candidates
            .sdag
            .get(self.name)
            .ok_or_else(|| Failure::general("sdag", "SelectionDAG has no code for it"))
    }

    /// The budget for SelectionDAG's MIR. To beat a candidate from generic MIR it gets the search of `eggsel check`.
    fn get_sdag_budget(&self) -> Budget {
        let budget = self.candidates.job.budget();
        let is_unopposed = self.candidates.list.iter().all(|candidate| candidate.origin == Origin::Sdag);
        if is_unopposed { budget } else { Budget { proof: budget.proof, ..Budget::THOROUGH } }
    }

    /// Fails if SelectionDAG's `code` is illegal or refuted.
    fn validate_sdag(&mut self, code: &Function) -> Result<Verdict, Failure> {
        self.tools.check(&code.body, "SelectionDAG's code is illegal")?;
        let verdict = self
            .sdag_verdict
            .take()
            .unwrap_or_else(|| self.validate_against_generic(code, self.get_sdag_budget()));
        match self.sdag_verdict.insert(verdict) {
            Verdict::Refuted(finding) => Err(report_refuted(WRONG_SDAG, finding)),
            verdict => Ok(verdict.clone()),
        }
    }

    /// The same without an attempt at a proof.
    fn refute_sdag(&mut self, code: &Function) -> Result<(), Failure> {
        let (Ok(generic), None) = (self.get_reference_for_llvm(), &self.sdag_verdict) else {
            return self.validate_sdag(code).map(drop);
        };
        self.tools.check(&code.body, "SelectionDAG's code is illegal")?;
        let budget = self.get_sdag_budget();
        match self.run_validator(|tools| tools.refute(&generic, code, budget)) {
            Verdict::Refuted(finding) => Err(report_refuted(WRONG_SDAG, &finding)),
            _ => Ok(()),
        }
    }

    fn validate_against_generic(&mut self, code: &Function, budget: Budget) -> Verdict {
        match self.get_reference_for_llvm() {
            Ok(generic) => {
                self.run_validator(|tools| tools.validate(&generic, code, Lineage::Sibling, budget))
            }
            Err(failure) => Verdict::unknown(failure.reason),
        }
    }

    /// Compares eggsel's code with the MIR that it was selected from.
    fn validate_own(&mut self, index: usize, source: &Function) -> Verdict {
        let (candidate, name, budget) =
            (&self.candidates.list[index], self.name, self.candidates.job.budget());
        self.run_validator(|tools| match candidate.verdicts.get(name) {
            Some((verdict, _)) => verdict.clone(),
            None => tools.validate_own(source, &candidate.selections[name].body, budget),
        })
    }

    /// Turns a panic of the validator into a warning and an unknown verdict.
    fn run_validator(&mut self, validate: impl FnOnce(&Tools) -> Result<Verdict, Failure>) -> Verdict {
        validate(self.tools).unwrap_or_else(|failure| {
            self.candidates.job.loaded.llc.warn(format!("cannot validate '{}': {failure}", self.name));
            self.panicked = true;
            Verdict::unknown(failure.reason)
        })
    }

    /// Returns why there is no proof, if there is none and the options allow that.
    fn interpret(&self, verdict: Verdict, blame: &str) -> Result<Option<String>, Failure> {
        match verdict {
            Verdict::Proved => Ok(None),
            Verdict::Unknown(finding) if self.candidates.job.options.require_proof => {
                Err(report_unproved(finding))
            }
            Verdict::Unknown(finding) => Ok(Some(finding.reason)),
            Verdict::Refuted(finding) => Err(report_refuted(blame, &finding)),
        }
    }
}

fn report_unproved(Finding { instruction, reason, .. }: Finding) -> Failure {
    Failure { stage: "proof", instruction, reason }
}

fn report_refuted(blame: &str, finding: &Finding) -> Failure {
    Failure::general(REFUTED, format!("{blame}: {finding}"))
}
