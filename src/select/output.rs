//! Puts the winners of all functions into one module.
//!
//! A function's cost depends on its module: a kernel's registers and stack include those of its callees, and
//! SelectionDAG's code may differ when it is finished from MIR. So a module of mixed winners is measured, and
//! the choice is repeated with those metrics until it is stable.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::candidates::{Candidates, ModuleCandidate};
use super::ranking::{Choice, uses_more_resources};
use super::sdag::Sdag;
use super::{Error, Job, Unselected, reporting};
use crate::llvm::Unit;
use crate::measure::{Figure, Figures};
use crate::report::{Failure, Origin, Report};

/// How to produce the output.
enum Plan<'a> {
    /// A plain run of llc.
    Plain,
    Resume(Cow<'a, Unit>),
}

/// The choices for all functions of a module.
struct Selection<'a> {
    job: &'a Job<'a>,
    candidates: &'a Candidates<'a>,
    choices: Vec<Choice<'a>>,
}

impl Job<'_> {
    /// Chooses among `list` for each function. Returns the output in the requested form, and its report.
    pub(super) fn emit_winners(&self, list: &[ModuleCandidate]) -> Result<(Vec<u8>, Report), Error> {
        let sdag = Sdag::new(self.loaded);
        let result = Selection::new(&Candidates::new(self, list, &sdag)).emit();
        sdag.into_result()?;
        result
    }
}

impl<'a> Selection<'a> {
    fn new(candidates: &'a Candidates<'a>) -> Self {
        let job = candidates.job;
        let module = &job.loaded.unit.module;
        let choices = module.functions.iter().map(|function| {
            let is_optnone = job.ir.definition(&function.name).is_some_and(|it| it.has("optnone"));
            Choice::new(&function.name, candidates, is_optnone || job.prefers_sdag)
        });
        Self { job, candidates, choices: choices.collect() }
    }

    fn emit(mut self) -> Result<(Vec<u8>, Report), Error> {
        let (plan, known_output) = self.plan()?;
        let (job, llc) = (self.job, &self.job.loaded.llc);
        let records_remarks = llc.start_recording_remarks();
        let code = match (plan, known_output.filter(|_| !records_remarks)) {
            (_, Some(output)) => output,
            (Plan::Plain, None) => job.emit_plain()?,
            (Plan::Resume(unit), None) => {
                job.loaded
                    .prepared
                    .iter()
                    .filter(|_| records_remarks)
                    .try_for_each(|it| llc.rerun_ir_passes(it))?;
                let own = self.collect_own_functions();
                job.emit(&unit, &|name| own.contains(name))?
            }
        };
        llc.write_remarks()?;
        let functions = self.choices.iter().map(|choice| reporting::report_function(choice, self.candidates));
        Ok((code, Report { functions: functions.collect() }))
    }

    /// Settles the winners. Also returns the output, if a run that was made to measure it produced it.
    fn plan(&mut self) -> Result<(Plan<'a>, Option<Vec<u8>>), Error> {
        self.choose_winners()?;
        loop {
            if let Some(plan) = self.find_unanimous_plan() {
                return Ok(plan);
            }
            let mut unit = self.merge_winners();
            if self.candidates.list.len() == 1 && self.job.loaded.prepared.is_none() {
                return Ok((Plan::Resume(Cow::Owned(unit)), None));
            }
            let Some(assembly) = self.compile_merged(&mut unit)? else {
                self.choose_winners()?;
                continue;
            };
            let (figures, previous) = (self.job.measure(&assembly), self.collect_winners());
            self.record_emitted(&figures);
            self.require_winners()?;
            if self.collect_winners() != previous {
                continue;
            }
            if self.regresses(&figures)
                && let Some(plan) = self.fall_back_to_plain()
            {
                return Ok(plan);
            }
            return Ok((Plan::Resume(Cow::Owned(unit)), self.job.as_output(assembly)));
        }
    }

    fn choose_winners(&mut self) -> Result<(), Error> {
        let open = self.choices.par_iter_mut().with_max_len(1).filter(|choice| choice.winner.is_none());
        open.for_each(Choice::choose_winner);
        self.require_winners()
    }

    fn collect_winners(&self) -> Vec<Option<usize>> {
        self.choices.iter().map(|choice| choice.winner).collect()
    }

    fn collect_own_functions(&self) -> BTreeSet<&'a str> {
        let own = self.choices.iter().filter(|choice| choice.get_origin().is_some_and(Origin::is_eggsel));
        own.map(|choice| choice.name).collect()
    }

    /// The plan, if one candidate's module is the output as a whole.
    fn find_unanimous_plan(&self) -> Option<(Plan<'a>, Option<Vec<u8>>)> {
        let Some(first) = self.choices.first() else {
            return self.job.can_emit_plain().then_some((Plan::Plain, None));
        };
        let index = first.winner?;
        let matches_candidate = |choice: &Choice| {
            let sdag_code = choice.get_accepted().and_then(|accepted| accepted.sdag_code.as_ref());
            choice.winner == Some(index) && sdag_code.is_none_or(|code| code.matches_plain)
        };
        let candidate = &self.candidates.list[index];
        let plan = match candidate.origin {
            _ if !self.choices.iter().all(matches_candidate) => return None,
            Origin::Sdag if self.job.loaded.prepared.is_some() => {
                self.job.can_emit_plain().then_some(Plan::Plain)?
            }
            _ => Plan::Resume(Cow::Borrowed(&*candidate.unit)),
        };
        Some((plan, candidate.output.clone()))
    }

    fn merge_winners(&self) -> Unit {
        let mut unit = self.job.loaded.unit.without_functions();
        for (source, choice) in self.job.loaded.unit.module.functions.iter().zip(&self.choices) {
            let code = match choice.get_accepted().and_then(|accepted| accepted.sdag_code.as_ref()) {
                Some(code) => code.to_resumable(self.job.options.emit, &self.job.ir),
                None => choice.winner.and_then(|index| self.candidates.get_code(index, choice.name).cloned()),
            };
            match code {
                Some(code) => unit.module.functions.push(code),
                None => unit.push_failed(source, Failure::general("select", "SelectionDAG compiles it")),
            }
        }
        unit
    }

    /// Returns the assembly of `unit`. If llc fails on a function's MIR, llc selects that function from its IR
    /// where that gives the same code. Otherwise its winner is rejected, and the result is `None`.
    fn compile_merged(&mut self, unit: &mut Unit) -> Result<Option<Vec<u8>>, Error> {
        let (job, own, known_failures) = (self.job, self.collect_own_functions(), unit.failures.clone());
        let compile = |unit: &Unit| job.compile_to_assembly(unit, &|name| own.contains(name));
        let assembly = unit.run_isolating("finish", compile)?.map_or_else(|| compile(unit), Ok)?;
        let mut is_complete = true;
        for choice in self.choices.iter_mut().filter(|choice| !known_failures.contains_key(choice.name)) {
            let sdag_code = choice.get_accepted().and_then(|accepted| accepted.sdag_code.as_ref());
            if let Some(failure) = unit.failures.get(choice.name)
                && !sdag_code.is_some_and(|code| code.matches_plain)
            {
                choice.reject_winner(failure.clone());
                is_complete = false;
            }
        }
        Ok(is_complete.then_some(assembly))
    }

    /// Chooses again for each function whose winner has not been measured in a merged module before. A function
    /// that needs more resources than with llc does so through its callees too, so all of them prefer llc's code.
    fn record_emitted(&mut self, figures: &BTreeMap<String, Figures>) {
        let may_demote = self.job.options.may_use_llvm() && !self.job.options.prefer_own;
        let heavy = figures.iter().filter(|(name, code)| may_demote && self.is_heavy(name, code));
        let demoted: BTreeSet<_> = heavy.flat_map(|(name, _)| self.job.ir.reachable_from(name)).collect();
        self.choices.par_iter_mut().with_max_len(1).for_each(|choice| {
            let is_new =
                figures.get(choice.name).is_some_and(|figures| choice.record_emitted(figures.clone()));
            let is_demoted = demoted.contains(choice.name) && !choice.prefers_sdag;
            choice.prefers_sdag |= is_demoted;
            if is_new || is_demoted {
                choice.choose_winner();
            }
        });
    }

    fn is_heavy(&self, name: &str, code: &Figures) -> bool {
        self.candidates.get_baseline(name).is_some_and(|baseline| uses_more_resources(code, baseline))
    }

    /// Whether the module with `figures` costs more than plain llc's in total, or a function needs more resources.
    fn regresses(&self, figures: &BTreeMap<String, Figures>) -> bool {
        let goal = Figure::priced_highest_by(&self.job.options.costs);
        let differences = figures.iter().filter_map(|(name, code)| {
            Some(code.get(goal)? - self.candidates.get_baseline(name)?.get(goal)?)
        });
        differences.sum::<f64>() > 0.0 || figures.iter().any(|(name, code)| self.is_heavy(name, code))
    }

    /// Gives every function plain llc's code, if that is allowed and all of it passes verification.
    fn fall_back_to_plain(&mut self) -> Option<(Plan<'a>, Option<Vec<u8>>)> {
        let is_allowed =
            self.job.options.may_use_llvm() && !self.job.options.prefer_own && self.job.can_emit_plain();
        let index =
            self.candidates.list.iter().position(|it| it.origin == Origin::Sdag).filter(|_| is_allowed)?;
        let matches_plain = |choice: &mut Choice| {
            choice
                .verify(index)
                .and_then(|accepted| accepted.sdag_code.as_ref())
                .is_some_and(|code| code.matches_plain)
        };
        let verdicts: Vec<_> = self.choices.par_iter_mut().with_max_len(1).map(matches_plain).collect();
        verdicts.iter().all(|&matches| matches).then(|| {
            self.choices.iter_mut().for_each(|choice| choice.force_winner(index));
            (Plan::Plain, self.candidates.list[index].output.clone())
        })
    }

    /// A function without a winner is left to SelectionDAG only if the input is generic MIR with its IR.
    fn require_winners(&self) -> Result<(), Error> {
        let loaded = self.job.loaded;
        let unselected = self.choices.iter().filter(|choice| choice.winner.is_none()).filter_map(|choice| {
            let has_ir = !loaded.without_ir.contains(choice.name);
            let may_fall_back = has_ir && loaded.selected().is_none() && self.job.options.may_use_llvm();
            let mut failures =
                (0..self.candidates.list.len()).filter_map(|index| choice.get_failure(index).cloned());
            let failure = failures.next().filter(|_| !may_fall_back)?;
            let mut others: Vec<_> = failures.filter(|other| *other != failure).collect();
            others.dedup();
            Some(Unselected { function: choice.name.to_owned(), failure, others, has_ir })
        });
        let unselected: Vec<_> = unselected.collect();
        if unselected.is_empty() { Ok(()) } else { Err(Error::Unselected(unselected)) }
    }
}
