//! Compiles the whole module in each way that the options allow, down to final code that can be measured.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Instant;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::functions::repair_errata_in_unit;
use super::sdag::Sdag;
use super::{Error, Job, Start};
use crate::function::{Effort, Method, Selection};
use crate::llvm::{self, LineTable, Unit, unfit};
use crate::measure::Figures;
use crate::mir::Function;
use crate::report::{Failure, Origin};
use crate::validate::Verdict;

/// The validator's verdict or its panic, and the seconds that it took.
type TimedVerdict = (Result<Verdict, Failure>, f64);

/// All candidates for a module, with their functions indexed by name.
pub struct Candidates<'a> {
    pub job: &'a Job<'a>,
    pub list: &'a [ModuleCandidate<'a>],
    pub generic: HashMap<&'a str, &'a Function>,
    pub sdag: &'a Sdag<'a>,
    /// The functions of each element of `list`.
    code: Vec<HashMap<&'a str, &'a Function>>,
}

impl<'a> Candidates<'a> {
    pub fn new(job: &'a Job<'a>, list: &'a [ModuleCandidate<'a>], sdag: &'a Sdag<'a>) -> Self {
        let code = list.iter().map(|candidate| candidate.unit.by_name()).collect();
        Self { job, list, generic: job.loaded.unit.by_name(), sdag, code }
    }

    pub fn get_code(&self, index: usize, name: &str) -> Option<&'a Function> {
        self.code[index].get(name).copied().filter(|_| self.list[index].covers(name))
    }

    /// Whether eggsel has code from generic MIR for a function.
    pub fn has_generic_code(&self, name: &str) -> bool {
        (0..self.list.len())
            .any(|index| self.list[index].origin == Origin::Generic && self.get_code(index, name).is_some())
    }

    /// The metrics of plain llc's code for a function.
    pub fn get_baseline(&self, name: &str) -> Option<&'a Figures> {
        self.list.iter().find(|candidate| candidate.origin == Origin::Sdag)?.figures.get(name)
    }
}

/// The module's code from one origin.
pub struct ModuleCandidate<'a> {
    pub origin: Origin,
    /// A function that has failed here has no such code.
    pub unit: Cow<'a, Unit>,
    /// For eggsel's code: each function before llc saw it. In a candidate for a lower effort, only those that
    /// are other code.
    pub selections: BTreeMap<String, Selection>,
    pub is_lower_effort: bool,
    /// How long each function took to select.
    pub seconds: BTreeMap<String, f64>,
    /// What the validator has said of them already, and how long that took.
    pub verdicts: BTreeMap<String, TimedVerdict>,
    /// What llc made of it, if that is of the kind that was asked for.
    pub output: Option<Vec<u8>>,
    /// Empty if there is nothing to compare it with.
    pub figures: BTreeMap<String, Figures>,
}

impl<'a> ModuleCandidate<'a> {
    fn new(origin: Origin, unit: Cow<'a, Unit>) -> Self {
        Self {
            origin,
            unit,
            selections: BTreeMap::new(),
            is_lower_effort: false,
            seconds: BTreeMap::new(),
            verdicts: BTreeMap::new(),
            output: None,
            figures: BTreeMap::new(),
        }
    }

    /// Whether it has a say on a function, be it only that it failed.
    pub fn covers(&self, name: &str) -> bool {
        !self.is_lower_effort || self.selections.contains_key(name)
    }

    /// The candidate for the next lower effort that gives other code. llc may make more of that code, and a
    /// higher effort must never cost more.
    fn take_lower_effort(&mut self) -> Option<Self> {
        let plainer =
            self.selections.iter_mut().filter_map(|(name, it)| Some((name.clone(), *it.plainer.take()?)));
        let selections: BTreeMap<_, _> = plainer.collect();
        let mut unit = (!selections.is_empty()).then(|| self.unit.clone().into_owned())?;
        for function in &mut unit.module.functions {
            selections.get(&function.name).inspect(|selection| function.body = selection.body.clone());
        }
        Some(Self { selections, is_lower_effort: true, ..Self::new(self.origin, Cow::Owned(unit)) })
    }
}

impl<'a> Job<'a> {
    pub(super) fn compile_candidates(&self) -> Result<Vec<ModuleCandidate<'a>>, Error> {
        let Job { options, loaded, .. } = self;
        let (has_ir, is_fast) = (loaded.prepared.is_some(), options.effort == Effort::Fast);
        let generic = (if has_ir { options.from != Start::Selected } else { loaded.selected().is_none() })
            .then_some(&loaded.unit);
        let selected = loaded.selected().filter(|_| !has_ir || options.from != Start::Generic);
        let needs_floor = if has_ir { options.needs_floor() } else { self.may_use_llvm() };
        let tries_gisel = has_ir && self.may_use_llvm() && !options.prefer_own && !is_fast;
        let theirs = [(Origin::Sdag, needs_floor), (Origin::Gisel, tries_gisel)].into_iter();
        let theirs = theirs.filter_map(|(origin, is_requested)| {
            Some(ModuleCandidate::new(origin, Cow::Borrowed(loaded.selected().filter(|_| is_requested)?)))
        });
        // To wait for the plain run that has had a head start would idle a thread, so that comes last.
        let has_started = loaded.prepared.as_ref().is_some_and(|prepared| prepared.is_plain);
        let (started, theirs): (Vec<_>, Vec<_>) =
            theirs.partition(|candidate| candidate.origin == Origin::Sdag && has_started);
        let has_rivals = !started.is_empty() || !theirs.is_empty();
        let (ours, theirs) = rayon::join(
            || {
                let ours = self.select_own(generic, selected);
                let competes = has_rivals || ours.len() > 1;
                self.finish_all(ours, competes)
            },
            || self.finish_all(theirs, true),
        );
        Ok([ours?, self.finish_all(started, true)?, theirs?].into_iter().flatten().collect())
    }

    /// SelectionDAG's candidate alone.
    pub(super) fn compile_sdag_candidate(&self, unit: &'a Unit) -> Result<Vec<ModuleCandidate<'a>>, Error> {
        self.finish_all(vec![ModuleCandidate::new(Origin::Sdag, Cow::Borrowed(unit))], true)
    }

    fn select_own(&self, generic: Option<&'a Unit>, selected: Option<&'a Unit>) -> Vec<ModuleCandidate<'a>> {
        let select = |origin, unit: Option<&'a Unit>| unit.map(|unit| self.select_all(origin, unit));
        let is_fast = self.options.effort == Effort::Fast;
        let (generic, eager) = rayon::join(
            || select(Origin::Generic, generic),
            || select(Origin::Selected, selected.filter(|_| !is_fast)),
        );
        // The lowest effort turns to selected MIR only if generic MIR leaves a function without code.
        let has_gap = generic.as_ref().is_none_or(|candidate| !candidate.unit.failures.is_empty());
        let selected = eager.or_else(|| select(Origin::Selected, selected.filter(|_| has_gap)));
        let mut candidates = Vec::new();
        for (mut next, keeps_plainer) in [(generic, true), (selected, has_gap)] {
            while let Some(mut candidate) = next {
                next = keeps_plainer.then(|| candidate.take_lower_effort()).flatten();
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Replaces the body of each function with eggsel's code, or fails the function.
    fn select_all(&self, origin: Origin, source: &'a Unit) -> ModuleCandidate<'a> {
        let options = self.options;
        let method =
            Method { extraction: options.extraction, effort: options.effort, traced: options.traced };
        // Functions differ too much in size to be handed out in batches.
        let functions = source.module.functions.par_iter().with_max_len(1);
        let outcomes = functions.map(|function| {
            let start = Instant::now();
            let failed =
                source.failures.get(&function.name).cloned().or_else(|| unfit::why(function, &self.ir));
            let outcome = failed.map_or_else(|| self.tools(&function.name).select(function, method), Err);
            (outcome, start.elapsed().as_secs_f64())
        });
        let outcomes: Vec<_> = outcomes.collect();
        let lines = options.traced.then(|| LineTable::new(source.module.ir.as_deref().unwrap_or_default()));
        let (mut candidate, mut unit) =
            (ModuleCandidate::new(origin, Cow::Borrowed(source)), source.without_functions());
        for (function, (outcome, seconds)) in source.module.functions.iter().zip(outcomes) {
            let Function { name, header, frame, .. } = function;
            candidate.seconds.insert(name.clone(), seconds);
            match outcome {
                Ok(mut selection) => {
                    let mut next = Some(&mut selection);
                    while let Some(Selection { trace, plainer, .. }) = next {
                        trace.iter_mut().zip(&lines).for_each(|(trace, lines)| trace.locate(lines));
                        next = plainer.as_deref_mut();
                    }
                    let body = selection.body.clone();
                    unit.module.functions.push(Function {
                        name: name.clone(),
                        header: header.clone(),
                        frame: frame.clone(),
                        body,
                    });
                    candidate.selections.insert(name.clone(), selection);
                }
                Err(failure) => unit.push_failed(function, failure),
            }
        }
        ModuleCandidate { unit: Cow::Owned(unit), ..candidate }
    }

    fn finish_all(
        &self,
        candidates: Vec<ModuleCandidate<'a>>,
        competes: bool,
    ) -> Result<Vec<ModuleCandidate<'a>>, Error> {
        let is_alone = candidates.len() == 1;
        let finished = candidates.into_par_iter().with_max_len(1).map(|mut candidate| {
            // Alone, it nearly always wins, so its validation need not wait for llc.
            let is_likely_winner = is_alone && candidate.origin == Origin::Generic;
            let selections = std::mem::take(&mut candidate.selections);
            let (outcome, verdicts) = rayon::join(
                || self.finish(&mut candidate, competes),
                || if is_likely_winner { self.validate_all(&selections) } else { BTreeMap::new() },
            );
            (candidate.selections, candidate.verdicts) = (selections, verdicts);
            match outcome {
                // Another candidate may do without the part of llc that failed.
                Err(error @ llvm::Error::Failed { .. }) if competes => {
                    candidate.unit.to_mut().fail_all(&Failure::general("finish", error.to_string()))
                }
                outcome => outcome?,
            }
            Ok(candidate)
        });
        // The first error is the same on any number of threads.
        finished.collect::<Vec<_>>().into_iter().collect()
    }

    fn validate_all(&self, selections: &BTreeMap<String, Selection>) -> BTreeMap<String, TimedVerdict> {
        let verdicts = self.loaded.unit.module.functions.par_iter().with_max_len(1).filter_map(|source| {
            let (start, selection) = (Instant::now(), selections.get(&source.name)?);
            let verdict = self.tools(&source.name).validate_own(source, &selection.body, self.budget());
            Some((source.name.clone(), (verdict, start.elapsed().as_secs_f64())))
        });
        verdicts.collect()
    }

    fn finish(&self, candidate: &mut ModuleCandidate, competes: bool) -> Result<(), llvm::Error> {
        let llc = &self.loaded.llc;
        match (candidate.origin, &self.loaded.prepared) {
            (Origin::Generic | Origin::Selected, _) => llc.complete(candidate.unit.to_mut())?,
            (Origin::Sdag, Some(prepared)) => {
                let assembly = self.patch_assembly(llc.plain_assembly(prepared, self.plain)?);
                candidate.figures = self.measure(&assembly);
                candidate.output = self.as_output(assembly).filter(|_| self.can_emit_plain());
                return Ok(());
            }
            (Origin::Gisel, Some(prepared)) => {
                candidate.unit = Cow::Owned(llc.global_isel(prepared)?);
                self.narrow(candidate.unit.to_mut());
            }
            _ => {}
        }
        let (origin, unit) = (candidate.origin, candidate.unit.to_mut());
        repair_errata_in_unit(unit, |name| Some(self.tools(name).target));
        let run_llc = |unit: &Unit, failures: &BTreeMap<String, Failure>| {
            let is_own = &|name: &str| origin.is_eggsel() && !failures.contains_key(name);
            if competes { self.compile_to_assembly(unit, is_own) } else { self.emit(unit, is_own) }
        };
        // With SelectionDAG's MIR in place of each failed function, llc can keep its alias analysis.
        let fallback = self.loaded.prepared.as_ref().map(|prepared| &prepared.sdag);
        let output = unit.run_isolating("finish", |unit| match unit.with_fallback(fallback) {
            Cow::Borrowed(unit) => run_llc(unit, &unit.failures),
            Cow::Owned(filled) => match run_llc(&filled, &unit.failures) {
                Err(llvm::Error::Failed { .. }) => run_llc(unit, &unit.failures),
                result => result,
            },
        })?;
        match output {
            Some(assembly) if competes => {
                candidate.figures = self.measure(&assembly);
                candidate.output = self.as_output(assembly);
            }
            output => candidate.output = output,
        }
        Ok(())
    }
}
