//! Makes rules of what the search finds in a user's kernels: the job of `eggsel discover`.
//!
//! [`Discovery::search`] gives the proved, generalized rules for one input (`draft`, `generalize`).
//! [`choose`] ranks those of all inputs, and keeps a rule only if it makes a function cheaper than the
//! existing rules and the ones kept before it do. The result does not depend on the number of threads,
//! or on whether the run was resumed.

mod draft;
mod generalize;
mod journal;
mod tree;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use draft::Draft;
pub use journal::Journal;

use crate::compare::Input;
use crate::extract::Cost;
use crate::function::{Effort, Method, Selector};
use crate::mir::Function;
use crate::rules::RuleSet;
use crate::select::{Error, Options, generic_functions, on_large_stack};
use crate::target::{CostModel, Target};

/// How many different findings of one function are made into rules, the most valuable first.
const PER_FUNCTION: usize = 16;
/// In how many of its functions a rule gets the chance to lower the cost.
const WITNESSES: usize = 2;

/// A proved rule, and what it promises in one function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    verb: String,
    name: String,
    body: String,
    function: String,
    /// How many instructions the function has, as generic MIR.
    size: usize,
    saving: Cost,
}

/// The search over many inputs. Many threads can share it.
#[derive(Default)]
pub struct Discovery {
    /// Findings come up again and again, and generalizing one takes many proofs.
    bodies: Mutex<HashMap<Draft, Option<String>>>,
}

impl Discovery {
    /// What tells whether an input's candidates in a [`Journal`] are still good.
    pub fn key(input: &Input, rules: &RuleSet, options: &Options) -> String {
        let mut hasher = blake3::Hasher::new();
        let options = Options { jobs: None, ..options.clone() };
        hasher.update(format!("{} {options:?} {}\n", env!("CARGO_PKG_VERSION"), input.text).as_bytes());
        for rule in &rules.rules {
            hasher.update(rule.origin.form.to_string().as_bytes());
        }
        hasher.finalize().to_string()
    }

    /// A function that eggsel cannot select from generic MIR gives nothing.
    pub fn search(&self, input: &Input, rules: &RuleSet, options: &Options) -> Result<Vec<Candidate>, Error> {
        let functions = generic_functions(&input.file, input.text.as_bytes(), options)?;
        let found = functions
            .iter()
            .map(|(function, target)| on_large_stack(options, || self.search_in(function, target, rules)));
        Ok(found.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn search_in(&self, function: &Function, target: &Target, rules: &RuleSet) -> Vec<Candidate> {
        let mut drafts: Vec<(Draft, Cost)> = Vec::new();
        let method = Method { effort: Effort::Max, ..Method::default() };
        let _ = Selector::new(rules, target).select_watched(
            &function.body,
            &function.frame,
            method,
            &mut |finding, graph| {
                let Some(draft) = Draft::of(finding, graph) else { return };
                match drafts.iter_mut().find(|(known, _)| *known == draft) {
                    Some((_, saving)) => *saving += finding.saving,
                    None => drafts.push((draft, finding.saving)),
                }
            },
        );
        drafts.sort_by_key(|&(_, saving)| Reverse(saving));
        let bodies = || self.bodies.lock().unwrap_or_else(PoisonError::into_inner);
        let candidates = drafts.into_iter().take(PER_FUNCTION).filter_map(|(draft, saving)| {
            let known = bodies().get(&draft).cloned();
            let body = known.unwrap_or_else(|| generalize::generalize(draft.clone(), rules));
            let (verb, name) = (draft.verb().to_owned(), draft.name(rules));
            bodies().insert(draft, body.clone());
            let size = function.body.instructions().count();
            Some(Candidate { verb, name, body: body?, function: function.name.clone(), size, saving })
        });
        candidates.collect()
    }
}

/// The rule file, and how many rules it has. `rules` is left with them added.
pub fn choose(
    found: &[(Input, Vec<Candidate>)],
    rules: &mut RuleSet,
    options: &Options,
) -> Result<(String, usize), Error> {
    let mut by_rule = BTreeMap::<_, Vec<_>>::new();
    for (index, candidate) in
        found.iter().enumerate().flat_map(|(index, found)| found.1.iter().map(move |it| (index, it)))
    {
        by_rule.entry((&candidate.verb, &candidate.body)).or_default().push((index, candidate));
    }
    let total =
        |uses: &[(usize, &Candidate)]| uses.iter().map(|(_, candidate)| candidate.saving).sum::<Cost>();
    let mut ranked: Vec<_> = by_rule.into_values().collect();
    ranked.sort_by_key(|uses| (Reverse(total(uses)), uses[0].1.body.len()));

    let (mut text, mut count, mut witnesses) = (String::new(), 0, Witnesses::default());
    for mut uses in ranked {
        let (saving, Candidate { verb, name, body, .. }) = (CostModel::in_units(total(&uses)), uses[0].1);
        let form = format!("({verb} {name}-{}\n  {body})", &blake3::hash(body.as_bytes()).to_hex()[..4]);
        let Some(read) = rules.read(&form) else { continue };
        uses.sort_by_key(|(index, candidate)| (candidate.size, *index, &candidate.function));
        uses.dedup_by_key(|(index, candidate)| (*index, &candidate.function));
        for &(index, Candidate { function, .. }) in uses.iter().take(WITNESSES) {
            let input = &found[index].0;
            let (kept, before) = (rules.rules.len(), witnesses.cost(input, function, rules, options)?);
            rules.rules.extend(read.iter().cloned());
            let after = witnesses.select(input, function, rules, options)?;
            let Some((before, after)) = before.zip(after).filter(|(before, after)| before - after >= 0.2)
            else {
                rules.rules.truncate(kept);
                continue;
            };
            // Writing to a string cannot fail.
            let _ = writeln!(
                text,
                "\n; Saves about {saving:.1} in {} function{}. Takes {} from {before} to {after} on {}.\n{form}",
                uses.len(),
                if uses.len() == 1 { "" } else { "s" },
                function.escape_debug(),
                input.mcpu,
            );
            count += 1;
            break;
        }
    }
    Ok((text, count))
}

/// The functions on which rules are tried.
#[derive(Default)]
struct Witnesses {
    functions: HashMap<(String, String), Vec<(Function, Target)>>,
    /// By function, and by the number of rules.
    costs: HashMap<(String, String, String, usize), Option<f64>>,
}

impl Witnesses {
    /// The cost of a function by rules alone.
    fn select(
        &mut self,
        input: &Input,
        name: &str,
        rules: &RuleSet,
        options: &Options,
    ) -> Result<Option<f64>, Error> {
        let key = (input.file.clone(), input.mcpu.clone());
        if !self.functions.contains_key(&key) {
            let functions = generic_functions(&input.file, input.text.as_bytes(), &input.options(options))?;
            self.functions.insert(key.clone(), functions);
        }
        let Some((function, target)) =
            self.functions[&key].iter().find(|(function, _)| function.name == name)
        else {
            return Ok(None);
        };
        let method = Method { effort: Effort::Fast, ..Method::default() };
        let select = || Selector::new(rules, target).select(&function.body, &function.frame, method);
        on_large_stack(options, || select().ok().map(|selection| selection.cost))
    }

    /// The same, where `rules` has only rules that stay.
    fn cost(
        &mut self,
        input: &Input,
        name: &str,
        rules: &RuleSet,
        options: &Options,
    ) -> Result<Option<f64>, Error> {
        let key = (input.file.clone(), input.mcpu.clone(), name.to_owned(), rules.rules.len());
        if !self.costs.contains_key(&key) {
            let cost = self.select(input, name, rules, options)?;
            self.costs.insert(key.clone(), cost);
        }
        Ok(self.costs[&key])
    }
}
