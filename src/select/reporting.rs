//! Describes in the report how the code of a function was chosen.

use super::candidates::Candidates;
use super::ranking::Choice;
use super::verification::REFUTED;
use crate::measure::Figure;
use crate::report::{Candidate, FunctionReport, Origin, Source, Validation};

pub fn report_function(choice: &Choice, Candidates { list, .. }: &Candidates) -> FunctionReport {
    let name = choice.name;
    let candidates = list.iter().enumerate().filter(|(_, it)| it.covers(name)).map(|(index, candidate)| {
        let figures = choice.get_figures(index).filter(|_| !candidate.unit.failures.contains_key(name));
        let get = |figure| figures?.get(figure);
        Candidate {
            origin: candidate.origin,
            effort: candidate.selections.get(name).map(|selection| selection.effort),
            chosen: choice.winner == Some(index),
            cycles: get(Figure::Cycles),
            instructions: get(Figure::Instructions),
            vgprs: get(Figure::Vgprs),
            occupancy: get(Figure::Occupancy),
            failure: choice.get_failure(index).cloned(),
        }
    });
    let candidates: Vec<_> = candidates.collect();
    let own = candidates.iter().filter(|candidate| candidate.origin.is_eggsel());
    let failures: Option<Vec<_>> = own.map(|candidate| candidate.failure.clone()).collect();
    let failure = failures.and_then(|failures| failures.into_iter().next());
    let selection = choice.winner.and_then(|index| list[index].selections.get(name));
    let accepted = choice.get_accepted();
    let selection_seconds = list
        .iter()
        .flat_map(|it| it.seconds.get(name).into_iter().chain(it.verdicts.get(name).map(|it| &it.1)));
    FunctionReport {
        name: name.to_owned(),
        source: match choice.get_origin() {
            Some(Origin::Generic) => Source::Generic,
            Some(Origin::Selected) => Source::Selected,
            _ => Source::Llvm,
        },
        selected: selection.map_or(0, |selection| selection.selected),
        passed_through: selection.map_or(0, |selection| selection.passed_through),
        cost: selection.map(|selection| selection.cost),
        lower_bound: selection.map(|selection| selection.lower_bound),
        optimal: selection.is_some_and(|selection| selection.optimal),
        saturation: selection.map(|selection| selection.saturation),
        seconds: choice.seconds + selection_seconds.sum::<f64>(),
        validation: match accepted {
            Some(accepted) if accepted.doubt.is_none() => Validation::Proved,
            _ if failure.as_ref().is_some_and(|failure| failure.stage == REFUTED) => Validation::Refuted,
            _ => Validation::Unknown,
        },
        doubt: accepted.and_then(|accepted| accepted.doubt.clone()).filter(|_| selection.is_some()),
        failure,
        candidates,
        trace: selection.and_then(|selection| selection.trace.clone()),
    }
}
