//! Chooses the code of one function: the cheapest candidate that passes verification.
//!
//! Candidates are verified in the order of their final cost, so most functions are validated only once.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::time::Instant;

use super::candidates::Candidates;
use super::verification::{Accepted, Verifier};
use crate::measure::{Figure, Figures};
use crate::report::{Failure, Origin};

/// Code from SelectionDAG's MIR can seldom be proved, so it must gain this factor over code from generic MIR that
/// is no worse than llc's.
const RESELECTION_MARGIN: f64 = 1.01;

/// The state of the choice for one function. A candidate is identified by its index in [`Candidates`].
pub struct Choice<'a> {
    pub name: &'a str,
    /// Ranks SelectionDAG's code first, whatever it costs.
    pub prefers_sdag: bool,
    pub winner: Option<usize>,
    /// The time spent on verification.
    pub seconds: f64,
    candidates: &'a Candidates<'a>,
    verifier: Verifier<'a>,
    outcomes: BTreeMap<usize, Result<Accepted<'a>, Failure>>,
    /// The metrics of a candidate in the last module that it was emitted in.
    emitted_figures: BTreeMap<usize, Figures>,
}

/// Whether `code` has a lower occupancy than `baseline`, more spills or scratch memory, or flat scratch
/// where `baseline` has none.
pub fn uses_more_resources(code: &Figures, baseline: &Figures) -> bool {
    let compare = |figure| code.get(figure).partial_cmp(&baseline.get(figure).or(code.get(figure)));
    compare(Figure::Occupancy) == Some(Ordering::Less)
        || code.reserves_flat_scratch() && !baseline.reserves_flat_scratch()
        || [Figure::Spills, Figure::Scratch]
            .into_iter()
            .any(|figure| compare(figure) == Some(Ordering::Greater))
}

impl<'a> Choice<'a> {
    pub fn new(name: &'a str, candidates: &'a Candidates<'a>, prefers_sdag: bool) -> Self {
        Self {
            name,
            prefers_sdag,
            winner: None,
            seconds: 0.0,
            candidates,
            verifier: Verifier::new(name, candidates),
            outcomes: BTreeMap::new(),
            emitted_figures: BTreeMap::new(),
        }
    }

    /// Sets the winner. Code that the validator panicked on wins only if there is no other.
    pub fn choose_winner(&mut self) {
        let ranking = self.rank_candidates();
        let validated =
            ranking.iter().find(|&&index| self.verify(index).is_some_and(|it| !it.validator_panicked));
        self.winner =
            validated.or_else(|| ranking.iter().find(|index| self.outcomes[index].is_ok())).copied();
    }

    /// Verifies a candidate once, and returns `None` if it is rejected.
    pub fn verify(&mut self, index: usize) -> Option<&Accepted<'a>> {
        let start = Instant::now();
        let outcome = self.outcomes.entry(index).or_insert_with(|| self.verifier.verify_candidate(index));
        self.seconds += start.elapsed().as_secs_f64();
        outcome.as_ref().ok()
    }

    pub fn reject_winner(&mut self, failure: Failure) {
        self.outcomes.extend(self.winner.take().map(|index| (index, Err(failure))));
    }

    pub fn get_accepted(&self) -> Option<&Accepted<'a>> {
        self.outcomes.get(&self.winner?)?.as_ref().ok()
    }

    pub fn get_origin(&self) -> Option<Origin> {
        self.winner.map(|index| self.candidates.list[index].origin)
    }

    /// Why a candidate has no code for this function, or none that can be used.
    pub fn get_failure(&self, index: usize) -> Option<&Failure> {
        let rejection = self.outcomes.get(&index).and_then(|outcome| outcome.as_ref().err());
        self.candidates.list[index].unit.failures.get(self.name).or(rejection)
    }

    pub fn get_figures(&self, index: usize) -> Option<&Figures> {
        self.emitted_figures.get(&index).or_else(|| self.candidates.list[index].figures.get(self.name))
    }

    /// Records the metrics of the winner in the output. Returns whether that candidate had none recorded.
    pub fn record_emitted(&mut self, figures: Figures) -> bool {
        self.winner.is_some_and(|index| self.emitted_figures.insert(index, figures).is_none())
    }

    /// Makes the candidate `index` the winner, with the metrics of its own module.
    pub fn force_winner(&mut self, index: usize) {
        self.winner = Some(index);
        self.emitted_figures.remove(&index);
    }

    /// The candidates that may give the function's code, the best first. A tie goes to eggsel.
    fn rank_candidates(&self) -> Vec<usize> {
        let Candidates { job, list, .. } = self.candidates;
        let goal = Figure::priced_highest_by(&job.options.costs);
        let baseline = self.candidates.get_baseline(self.name);
        let compute_key = |index: usize| {
            let (origin, figures) = (list[index].origin, self.get_figures(index));
            let get = |figure| figures.and_then(|figures| figures.get(figure)).unwrap_or(f64::INFINITY);
            let is_heavy =
                figures.zip(baseline).is_some_and(|(code, baseline)| uses_more_resources(code, baseline));
            let is_demoted = match job.options.prefer_own {
                true => !origin.is_eggsel(),
                false => self.prefers_sdag && origin != Origin::Sdag,
            };
            let cost = match origin {
                Origin::Selected if self.candidates.has_generic_code(self.name) => {
                    let limit = baseline.and_then(|baseline| baseline.get(goal)).unwrap_or(f64::INFINITY);
                    (get(goal) * RESELECTION_MARGIN).min(limit).max(get(goal))
                }
                _ => get(goal),
            };
            (is_demoted, is_heavy, cost, get(Figure::Cycles), get(Figure::Instructions))
        };
        let may_win = |&index: &usize| {
            self.candidates.get_code(index, self.name).is_some()
                && (list[index].origin.is_eggsel() || job.options.may_use_llvm())
        };
        let mut ranking: Vec<_> = (0..list.len()).filter(may_win).collect();
        ranking.sort_by(|&a, &b| compute_key(a).partial_cmp(&compute_key(b)).unwrap_or(Ordering::Equal));
        ranking
    }
}
