//! Finds the smallest cuts that show each win.
//!
//! A cut shows a place's win if, compiled alone by both, eggsel's code takes fewer cycles and does without
//! an operation that it also does without in that place. Ever larger cuts are tried until one shows the
//! win, and then ever smaller ones. Starting llc takes longer than a cut does, so each round puts the cuts
//! of all places in one module.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use hashbrown::{HashMap, HashSet};

use super::cut::{Cut, NAME, Origin};
use super::places::{Place, Surplus, surplus};
use super::{Explained, Explanation};
use crate::llvm::{Ir, Llc};
use crate::measure::{Instruction, Listing, cycles};
use crate::rules::RuleSet;
use crate::select::{Baseline, DEFAULT_TRIPLE, Error, Options, select};
use crate::target::Target;

const CONE_SIZES: [usize; 6] = [1, 2, 3, 4, 6, 10];
const REGION_SIZE: usize = 20;

/// The attributes that change what floating-point operations mean or allow.
const MODES: [&str; 7] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "amdgpu-ieee",
    "amdgpu-dx10-clamp",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
];

/// A function by itself, and all that decides its code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Case {
    pub mcpu: &'static str,
    /// The definitions of the named types that it needs.
    pub types: BTreeSet<String>,
    pub text: String,
}

/// A case that eggsel wins.
pub(super) struct Trial {
    pub llvm: Listing,
    pub eggsel: Listing,
    pub cycles: [f64; 2],
    pub rules: Vec<String>,
}

impl Trial {
    pub fn surplus(&self) -> Surplus {
        surplus(self.llvm.instructions(), self.eggsel.instructions())
    }
}

/// One occurrence of a win.
pub struct Win {
    pub(super) case: Case,
    pub(super) trial: Arc<Trial>,
    /// The operations of its statements.
    pub(super) operations: Vec<String>,
    pub(super) file: String,
    pub(super) function: String,
    /// The cycles that it saves where it occurs.
    pub(super) saving: f64,
}

/// Remembers every case that it has compiled. Many threads can share it.
pub struct Search {
    pub(super) against: Baseline,
    tried: Mutex<HashMap<Case, Option<Arc<Trial>>>>,
}

/// The search for one cut.
struct Quest<'a> {
    /// Indices of its function and its place.
    at: (usize, usize),
    place: &'a Place,
    /// The cuts to try now, the most wanted first.
    next: Vec<Cut>,
    /// What to try if none of them wins, from the last on.
    larger: Vec<Cut>,
    found: Option<(Cut, Case, Arc<Trial>)>,
}

impl Search {
    pub fn new(against: Baseline) -> Self {
        Self { against, tried: Mutex::default() }
    }

    pub fn wins(&self, module: &Explained, rules: &RuleSet, options: &Options) -> Result<Vec<Win>, Error> {
        let (input, functions) = (&module.input, &module.functions);
        let ir = Ir::new(&input.text);
        let divergence = Llc::divergence(&input.file, &input.text, ir.triple().unwrap_or(DEFAULT_TRIPLE))?;
        let origins = functions.iter().map(|it| Origin {
            function: &it.source,
            divergent: divergence.values(&it.name),
            features: features(&ir, it, &options.mattr),
            modes: modes(&ir, it),
        });
        let (origins, types): (Vec<_>, _) = (origins.collect(), ir.named_types());
        let case = |function: usize, cut: &Cut| {
            let text = cut.text(&origins[function])?;
            Some(Case { mcpu: functions[function].target.name, types: needed_types(&types, &text), text })
        };

        let mut quests = quests(functions);
        while quests.iter().any(|quest| !quest.next.is_empty()) {
            let cases =
                quests.iter().flat_map(|quest| quest.next.iter().filter_map(|cut| case(quest.at.0, cut)));
            self.try_all(cases.collect(), rules, options)?;
            for quest in &mut quests {
                let shown = std::mem::take(&mut quest.next).into_iter().find_map(|cut| {
                    let case = case(quest.at.0, &cut)?;
                    let trial = self.tried().get(&case).cloned()??;
                    shows(&trial, quest.place).then_some((cut, case, trial))
                });
                match shown {
                    Some(found) => {
                        (quest.next, quest.larger) =
                            (found.0.smaller(&functions[quest.at.0].source), Vec::new());
                        quest.found = Some(found);
                    }
                    None => quest.next.extend(quest.larger.pop()),
                }
            }
        }
        Ok(credit(functions, quests))
    }

    fn tried(&self) -> std::sync::MutexGuard<'_, HashMap<Case, Option<Arc<Trial>>>> {
        self.tried.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn try_all(&self, mut cases: BTreeSet<Case>, rules: &RuleSet, options: &Options) -> Result<(), Error> {
        cases.retain(|case| !self.tried().contains_key(case));
        let cases = Vec::from_iter(cases);
        for cases in cases.chunk_by(|a, b| a.mcpu == b.mcpu) {
            let trials = self.compile(cases, rules, options)?;
            self.tried()
                .extend(cases.iter().cloned().zip(trials.into_iter().map(|trial| trial.map(Arc::new))));
        }
        Ok(())
    }

    /// Compiles cases for one processor. A case that either side fails on is no win.
    pub(super) fn compile(
        &self,
        cases: &[Case],
        rules: &RuleSet,
        options: &Options,
    ) -> Result<Vec<Option<Trial>>, Error> {
        let Some(target) = cases.first().map(|case| Target::new(case.mcpu, "")).transpose()? else {
            return Ok(Vec::new());
        };
        let types: BTreeSet<_> = cases.iter().flat_map(|case| &case.types).cloned().collect();
        let named =
            cases.iter().enumerate().map(|(index, case)| case.text.replace(NAME, &format!("@cut{index}")));
        let text: String = types.into_iter().chain(named).collect();
        let mcpu = Some(target.name.to_owned());
        let alone = Options { mcpu, mattr: String::new(), function: None, ..super::tracing(options) };
        let both = self.against.compile("a cut", &text, &alone);
        let both = both.and_then(|llvm| Ok((llvm, select("a cut", text.as_bytes(), rules, &alone)?)));
        let (llvm, output) = match both {
            Err(Error::Llvm(crate::llvm::Error::Failed { .. })) if cases.len() == 1 => return Ok(vec![None]),
            Err(Error::Llvm(crate::llvm::Error::Failed { .. })) => {
                let (first, second) = cases.split_at(cases.len() / 2);
                let mut trials = self.compile(first, rules, options)?;
                trials.extend(self.compile(second, rules, options)?);
                return Ok(trials);
            }
            both => both?,
        };
        let by_name =
            |code| HashMap::<_, _>::from_iter(Listing::all(code).into_iter().map(|it| (it.name.clone(), it)));
        let code = String::from_utf8_lossy(&output.code);
        let (mut llvm, mut eggsel) = (by_name(&llvm), by_name(&code));
        let traces: HashMap<_, _> =
            output.report.functions.into_iter().map(|it| (it.name, it.trace)).collect();
        let trials = (0..cases.len()).map(|index| {
            let name = format!("cut{index}");
            let (llvm, eggsel) = (llvm.remove(&name)?, eggsel.remove(&name)?);
            let cycles = [&llvm, &eggsel].map(|listing| cycles(listing.instructions(), &target));
            let mut seen = HashSet::new();
            let rules = traces.get(&name)?.as_ref()?.decisions.iter().flat_map(|decision| &decision.rules);
            let rules = rules.filter(|&rule| seen.insert(rule)).cloned().collect();
            (cycles[1] < cycles[0]).then_some(Trial { llvm, eggsel, cycles, rules })
        });
        Ok(trials.collect())
    }
}

/// One for each statement of a win, and one for the win as a whole.
fn quests(functions: &[Explanation]) -> Vec<Quest<'_>> {
    let mut quests = Vec::new();
    for (function, Explanation { source, places, target, .. }) in functions.iter().enumerate() {
        for (index, place) in places.iter().enumerate().filter(|(_, place)| place.saving(target) > 0.0) {
            let cones = place
                .differing
                .iter()
                .map(|&root| CONE_SIZES.map(|size| Cut::cone(source, root, size)).into());
            let whole =
                (place.differing.len() > 1).then(|| vec![Cut::region(source, &place.differing, REGION_SIZE)]);
            for mut larger in cones.chain(whole) {
                larger.dedup();
                larger.reverse();
                let next = Vec::from_iter(larger.pop());
                quests.push(Quest { at: (function, index), place, next, larger, found: None });
            }
        }
    }
    quests
}

/// Moves do not count, because the cut's calling convention makes some of its own.
fn shows(trial: &Trial, place: &Place) -> bool {
    let spared = |surplus: Surplus| -> BTreeSet<_> {
        surplus.into_iter().filter(|&(_, count)| count > 0).map(|((name, _), _)| name).collect()
    };
    let (here, there) = (spared(trial.surplus()), spared(place.surplus()));
    let is_move = |name: &String| name.contains("_mov");
    here.intersection(&there).any(|name| !is_move(name) || there.iter().all(is_move))
}

/// Gives each cut what it saves in its place's loop. The cuts of a place never get more than the place saves.
fn credit(functions: &[Explanation], quests: Vec<Quest>) -> Vec<Win> {
    let (mut left, mut seen, mut wins) = (HashMap::new(), BTreeSet::new(), Vec::new());
    for Quest { at, place, found, .. } in quests {
        let Some((cut, case, trial)) = found.filter(|found| seen.insert((at.0, found.0.clone()))) else {
            continue;
        };
        let function = &functions[at.0];
        let left = left.entry(at).or_insert_with(|| place.saving(&function.target));
        let frequency = place.llvm.iter().map(Instruction::frequency).fold(1.0, f64::max);
        let saving = left.min(frequency * (trial.cycles[0] - trial.cycles[1]));
        *left -= saving;
        wins.extend((saving > 0.0).then(|| Win {
            case,
            trial,
            operations: cut.statements.iter().map(|&it| function.source[it].operation().to_owned()).collect(),
            file: function.file.clone(),
            function: function.name.clone(),
            saving,
        }));
    }
    wins
}

fn modes(ir: &Ir, function: &Explanation) -> String {
    let attribute = |key| Some(format!(" \"{key}\"=\"{}\"", ir.definition(&function.name)?.attribute(key)?));
    MODES.into_iter().filter_map(attribute).collect()
}

/// A front end lists every feature of the processor, and of those only an unusual wave size matters.
fn features(ir: &Ir, function: &Explanation, mattr: &str) -> String {
    let usual = format!("+wavefrontsize{}", function.target.wave_size());
    let own = ir.definition(&function.name).map_or("", |definition| definition.features());
    let own = own.split(',').filter(|it| it.starts_with("+wavefrontsize") && *it != usual);
    let is_feature =
        |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    let features =
        own.chain(mattr.split(',').map(str::trim)).filter(is_feature).collect::<Vec<_>>().join(",");
    if features.is_empty() { features } else { format!(" \"target-features\"=\"{features}\"") }
}

/// The definitions of the named types that a text mentions, directly or not.
fn needed_types(types: &HashMap<&str, &str>, text: &str) -> BTreeSet<String> {
    let (mut needed, mut pending) = (BTreeSet::new(), vec![text]);
    while let Some(text) = pending.pop() {
        let mentioned = types.iter().filter(|(name, _)| text.contains(**name));
        let new = mentioned.filter(|(name, body)| needed.insert(format!("{name} = type {body}\n")));
        pending.extend(new.map(|(_, body)| *body));
    }
    needed
}
