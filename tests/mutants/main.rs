//! Mutants of selected code: none that behaves differently is proved, and nearly all of those are refuted.
//!
//! `EGGSEL_MUTATE` may name a folder of `.ll` files to take the functions from, and `EGGSEL_MUTANTS` a range
//! of mutants such as `0-250`.

mod mutate;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use eggsel::check::{Chip, check};
use eggsel::mir::{Function, Module};
use eggsel::target::Target;
use eggsel::validate::{Budget, Lineage, Validator, Verdict, without_leeway};
use eggsel::{Effort, Emit, Options, RuleSet};
use fastrand::Rng;
use mutate::{Change, mutate};
use rayon::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Refuted,
    /// Not refuted, but the checker rejects it, so it has no behaviour.
    Illegal,
    Proved,
    /// Unknown, and the second search shows no difference either.
    Unknown,
    /// The same, after a change to a flag. Most of those have no model, and no effect in the default mode.
    Flagged,
    /// Unknown, although the second search shows a difference.
    Missed,
}

fn files(mcpu: &str) -> Vec<PathBuf> {
    let Some(folder) = env::var_os("EGGSEL_MUTATE") else {
        return vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/validate.ll")];
    };
    let all = walkdir::WalkDir::new(folder)
        .max_depth(2)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    // The corpus names a folder after a processor if it is for that one alone.
    let suits = |path: &PathBuf| {
        let folder = path.parent().unwrap().file_name().unwrap().to_string_lossy();
        !folder.contains("-gfx") || folder.ends_with(mcpu)
    };
    all.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).filter(suits).collect()
}

/// The generic functions of a file, each with what eggsel selects from it. There are none if GlobalISel
/// cannot translate the file.
fn pairs(file: &Path, mcpu: &str, rules: &RuleSet) -> Vec<(Function, Function)> {
    let llc = Command::new(eggsel::find_llc().unwrap())
        .args(["-O3", "-global-isel", "-stop-after=legalizer", "-amdgpuprelegalizercombiner-disable-rule=*"])
        .args([&format!("-mcpu={mcpu}"), "-o", "-"])
        .arg(file)
        .output()
        .unwrap();
    if !llc.status.success() {
        return Vec::new();
    }
    let options = Options {
        mcpu: Some(mcpu.into()),
        emit: Emit::Mir,
        effort: Effort::Fast,
        no_fallback: true,
        ..Options::default()
    };
    let selected = eggsel::select("test", &llc.stdout, rules, &options).unwrap().code;
    let [generic, selected] =
        [llc.stdout, selected].map(|text| Module::parse(str::from_utf8(&text).unwrap()).unwrap());
    generic.functions.into_iter().zip(selected.functions).collect()
}

fn fate(
    validator: &Validator,
    chip: Chip,
    rules: &RuleSet,
    (generic, selected): &(Function, Function),
    random: &mut Rng,
) -> Fate {
    let mut body = selected.body.clone();
    let Change { text: change, is_to_flag } =
        std::iter::repeat_with(|| mutate(&mut body, rules, random)).flatten().next().unwrap();
    // It is judged as `select` judges its own code.
    let (source, mutant) = ((&without_leeway(&generic.body), &generic.frame), (&body, &selected.frame));
    let verdict = validator.validate(source, mutant, Lineage::Derived, Budget::THOROUGH);
    // Whether it behaves differently is asked of other inputs.
    let difference =
        || validator.refute(source, mutant, Lineage::Derived, Budget { seed: 1 << 20, ..Budget::THOROUGH });
    let fate = match verdict {
        Verdict::Refuted(_) => return Fate::Refuted,
        Verdict::Proved => {
            assert_eq!(difference(), None, "in {}, this is proved:\n{change}", generic.name);
            return Fate::Proved;
        }
        Verdict::Unknown(finding) if finding.reason.contains("panicked") => panic!("{finding}\n{change}"),
        Verdict::Unknown(_) if !check(&body, chip).is_empty() => return Fate::Illegal,
        Verdict::Unknown(_) => match difference() {
            Some(_) => Fate::Missed,
            None if is_to_flag => Fate::Flagged,
            None => Fate::Unknown,
        },
    };
    println!("{fate:?} in {}: {change}", generic.name);
    fate
}

fn try_mutants(mcpu: &str) {
    let (rules, target) = (RuleSet::builtin().unwrap(), Target::new(mcpu, "").unwrap());
    let (validator, chip) = (Validator::new(&rules, &target), Chip::new(mcpu, target.wave_size()).unwrap());
    let range = env::var("EGGSEL_MUTANTS").unwrap_or_else(|_| "0-1000".into());
    let (first, end) = range.split_once('-').expect("EGGSEL_MUTANTS is FIRST-END");
    let (files, mut by_file) = (files(mcpu), BTreeMap::<_, Vec<usize>>::new());
    // Neighbours share a file, so that a range of mutants needs few to be selected.
    let each = 1000usize.div_ceil(files.len());
    for number in first.parse().unwrap()..end.parse().unwrap() {
        by_file.entry(number / each % files.len()).or_default().push(number);
    }
    let fates = by_file.par_iter().flat_map(|(&file, numbers)| {
        let pairs = pairs(&files[file], mcpu, &rules);
        let fates = numbers.par_iter().filter_map(|&number| {
            let mut random = Rng::with_seed(number as u64);
            Some(fate(&validator, chip, &rules, random.choice(&pairs)?, &mut random))
        });
        fates.collect::<Vec<_>>()
    });
    let mut counts = BTreeMap::new();
    fates.collect::<Vec<_>>().into_iter().for_each(|fate| *counts.entry(fate).or_insert(0) += 1);
    println!("{mcpu}: {counts:?}");
    let count = |fate| counts.get(&fate).copied().unwrap_or(0);
    let (refuted, missed) = (count(Fate::Refuted), count(Fate::Missed));
    assert!(100 * refuted >= 95 * (refuted + missed), "{counts:?}");
    // A search that has gone blind misses nothing, by its own account. How many flags there are to change
    // depends on the input, so they count only in the input that is known.
    let flagged = if env::var_os("EGGSEL_MUTATE").is_some() { 0 } else { count(Fate::Flagged) };
    assert!(refuted > 3 * (count(Fate::Unknown) + flagged), "{counts:?}");
}

#[test]
fn gfx942() {
    try_mutants("gfx942");
}

#[test]
fn gfx1100() {
    try_mutants("gfx1100");
}
