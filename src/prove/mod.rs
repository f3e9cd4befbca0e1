//! Proves rules, in the loaded form that the selector runs.
//!
//! A name is proved when all its instances are, for every value of the parameters. docs/proofs.md
//! says what that means for each kind of rule, and what it takes on trust.

mod claim;
mod contraction;
mod outcome;
mod poison;
mod reals;
mod statement;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use claim::{Claim, Finding};
pub use outcome::{Failure, Outcome, Status, Summary, Value};

use crate::rules::{Author, Fact, Operation, Origin, Rule, RuleErrors, RuleSet, Width};

/// The widths of graph values, at which the laws of facts are proved.
const WIDTHS: [Width; 5] = [1, 8, 16, 32, 64];

/// Whose rules to prove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    All,
    /// Those in the files that the user gave.
    Given,
    /// Those in the user's files that do not repeat a built-in rule.
    Added,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub scope: Scope,
    /// Only the rule of this name.
    pub name: Option<&'a str>,
}

impl Selection<'_> {
    fn includes(&self, name: &str, origin: &Origin) -> bool {
        let in_scope = match self.scope {
            Scope::All => true,
            Scope::Given => origin.author != Author::Builtin,
            Scope::Added => origin.author == Author::User,
        };
        in_scope && self.name.is_none_or(|wanted| wanted == name)
    }
}

/// One thing to prove.
#[derive(Clone, Copy)]
enum Task<'a> {
    Rule(&'a Rule),
    Commutes(&'a Operation, Width),
    FactLaws(&'a Fact, Width),
}

impl<'a> Task<'a> {
    fn name(self) -> String {
        match self {
            Task::Rule(rule) => rule.name.clone(),
            Task::Commutes(operation, _) => format!("{}-commutes", operation.name),
            Task::FactLaws(fact, _) => format!("{}-is-a-fact", fact.name),
        }
    }

    fn origin(self) -> &'a Origin {
        match self {
            Task::Rule(rule) => &rule.origin,
            Task::Commutes(operation, _) => &operation.origin,
            Task::FactLaws(fact, _) => &fact.origin,
        }
    }

    fn describe(self) -> String {
        match self {
            Task::Rule(rule) => format!("{} at width {}", rule.origin.form, rule.pattern.width),
            Task::Commutes(_, width) | Task::FactLaws(_, width) => {
                format!("{} at width {width}", self.name())
            }
        }
    }

    fn run(self, set: &RuleSet) -> Finding {
        let finding = match self {
            Task::Rule(rule) => statement::prove_rule(Claim::new(set), rule),
            Task::Commutes(operation, width) => statement::prove_commutes(set, operation, width),
            Task::FactLaws(fact, width) => statement::prove_fact_laws(set, fact, width),
        };
        finding.unwrap_or(Finding::Meaningless)
    }
}

fn tasks(set: &RuleSet) -> impl Iterator<Item = Task<'_>> {
    let commutes = (set.operations.iter()).flat_map(|operation| {
        operation.commutes_at.iter().map(move |&width| Task::Commutes(operation, width))
    });
    let facts = set.facts.iter().flat_map(move |fact| {
        let signature = &set.library()[fact.holds].signature;
        let has_meaning = move |&width: &Width| set.instance(fact.holds, &signature.at(width)).is_some();
        WIDTHS.into_iter().filter(has_meaning).map(move |width| Task::FactLaws(fact, width))
    });
    set.rules.iter().map(Task::Rule).chain(commutes).chain(facts)
}

/// Proves the selected rules on rayon's current pool. There is one outcome for each name, in order.
pub fn prove(set: &RuleSet, selection: Selection) -> Vec<Outcome> {
    prove_some(set, selection, |_| true)
}

/// Like [`prove`], for the names that are `wanted`. That is asked once for each place in their order.
pub fn prove_some(
    set: &RuleSet,
    selection: Selection,
    mut wanted: impl FnMut(usize) -> bool,
) -> Vec<Outcome> {
    let mut by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for task in tasks(set).filter(|task| selection.includes(&task.name(), task.origin())) {
        by_name.entry(task.name()).or_default().push(task);
    }
    let names = by_name.into_iter().enumerate().filter_map(|(place, name)| wanted(place).then_some(name));
    let names = Vec::from_iter(names).into_par_iter().with_max_len(1);
    names.map(|(name, tasks)| conclude(set, name, tasks.len(), &run_until_unknown(set, &tasks))).collect()
}

/// Whether a rule is proved within the smallest of the budgets.
pub(crate) fn holds(set: &RuleSet, rule: &Rule) -> bool {
    matches!(statement::prove_rule(Claim::brief(set), rule), Some(Finding::Proved))
}

/// An unknown instance has spent every budget, and the other instances of its name are likely to.
fn run_until_unknown<'a>(set: &RuleSet, tasks: &[Task<'a>]) -> Vec<(Task<'a>, Finding)> {
    let mut findings = Vec::new();
    for &task in tasks {
        findings.push((task, task.run(set)));
        if let Some((_, Finding::Unknown)) = findings.last() {
            break;
        }
    }
    findings
}

/// Why a user's rules may not be used.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    Malformed(#[from] RuleErrors),
    #[error("only proved rules may be used{}", .0.iter().map(|outcome| format!("\n{outcome}")).collect::<String>())]
    Unproved(Vec<Outcome>),
}

/// The built-in rules and those of `paths`, provided that every added rule is proved.
pub fn load_proved(paths: &[PathBuf]) -> Result<RuleSet, Rejection> {
    let set = RuleSet::with_files(paths)?;
    if paths.is_empty() {
        return Ok(set);
    }
    let mut outcomes = prove(&set, Selection { scope: Scope::Added, name: None });
    outcomes.retain(|outcome| outcome.status != Status::Proved);
    if outcomes.is_empty() { Ok(set) } else { Err(Rejection::Unproved(outcomes)) }
}

/// The worst finding speaks for the name.
fn conclude(set: &RuleSet, name: String, instances: usize, findings: &[(Task, Finding)]) -> Outcome {
    // A table may hold rows for which a guard is false, as long as the form has a use.
    let never_fires = |task: Task| {
        let mut siblings =
            findings.iter().filter(|(other, _)| other.origin().form.span == task.origin().form.span);
        siblings.all(|(_, finding)| matches!(finding, Finding::Vacuous))
    };
    let failures = findings.iter().filter_map(|(task, finding)| {
        let (status, reason, values) = match finding {
            Finding::Refuted(values) => (Status::Refuted, "it is false for these values", values.clone()),
            Finding::Vacuous if never_fires(*task) => {
                (Status::Refuted, "its guard can never hold", Vec::new())
            }
            Finding::Meaningless => {
                (Status::Refuted, "it uses a function at widths that it lacks", Vec::new())
            }
            Finding::Unknown => (Status::Unknown, "Z3 reached its resource limit", Vec::new()),
            Finding::Proved | Finding::ProvedOverReals | Finding::Vacuous => return None,
        };
        let (place, instance) = (set.place(task.origin().form.span), task.describe());
        Some((status, Failure { place, instance, reason, counterexample: values }))
    });
    let worst = failures.min_by_key(|(status, _)| *status != Status::Refuted);
    Outcome {
        name,
        status: worst.as_ref().map_or(Status::Proved, |(status, _)| *status),
        instances,
        over_reals: findings.iter().any(|(_, finding)| matches!(finding, Finding::ProvedOverReals)),
        failure: worst.map(|(_, failure)| failure),
    }
}
