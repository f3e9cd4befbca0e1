//! Times each stage of the library, and the whole command, on small and large inputs.

mod inputs;

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use divan::Bencher;
use eggsel::extract::{self, Budget};
use eggsel::function::{Method, Selector};
use eggsel::mir::{Function, Module};
use eggsel::prove::{self, Scope, Selection};
use eggsel::target::Target;
use eggsel::validate::{self, Lineage, Validator, Verdict};
use eggsel::{Effort, RuleSet};
use inputs::hash;

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());
static TARGET: LazyLock<Target> = LazyLock::new(|| Target::new("gfx942", "").unwrap());
static SELECTOR: LazyLock<Selector> = LazyLock::new(|| Selector::new(&RULES, &TARGET));

/// Rounds of the hash.
const SIZES: [u32; 3] = [20, 200, 2000];

fn main() {
    divan::main();
}

fn function(rounds: u32) -> Function {
    Module::parse(&hash(rounds)).unwrap().functions.remove(0)
}

#[divan::bench(sample_count = 10)]
fn load_rules() -> RuleSet {
    RuleSet::builtin().unwrap()
}

#[divan::bench(args = SIZES)]
fn parse(bencher: Bencher, rounds: u32) {
    let text = hash(rounds);
    bencher.bench(|| Module::parse(&text).is_ok());
}

/// Lifting, the rules, and listing each value's choices.
#[divan::bench(args = SIZES, sample_count = 5)]
fn saturate(bencher: Bencher, rounds: u32) {
    let Function { body, frame, .. } = function(rounds);
    bencher.bench(|| SELECTOR.problem(&body, &frame).unwrap());
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn extract(bencher: Bencher, rounds: u32) {
    let Function { body, frame, .. } = function(rounds);
    let problem = SELECTOR.problem(&body, &frame).unwrap();
    bencher.bench(|| extract::solve(&problem, Budget::default()).unwrap());
}

/// All from generic to selected MIR. The two efforts differ by the search.
#[divan::bench(consts = [false, true], args = SIZES, sample_count = 5)]
fn select<const SEARCHES: bool>(bencher: Bencher, rounds: u32) {
    let Function { body, frame, .. } = function(rounds);
    let method =
        Method { effort: if SEARCHES { Effort::Default } else { Effort::Fast }, ..Method::default() };
    bencher.bench(|| SELECTOR.select(&body, &frame, method).unwrap().cost);
}

#[divan::bench(args = SIZES, sample_count = 5)]
fn validate(bencher: Bencher, rounds: u32) {
    let Function { body, frame, .. } = function(rounds);
    let selected = SELECTOR.select(&body, &frame, Method::default()).unwrap().body;
    let validator = Validator::new(&RULES, &TARGET);
    bencher.bench(|| {
        let verdict = validator.validate(
            (&body, &frame),
            (&selected, &frame),
            Lineage::Derived,
            validate::Budget::QUICK,
        );
        assert_eq!(verdict, Verdict::Proved);
    });
}

/// One rule, and all.
#[divan::bench(args = [Some("v-add3"), None], sample_count = 1)]
fn prove(name: Option<&str>) -> usize {
    prove::prove(&RULES, Selection { scope: Scope::All, name }).len()
}

/// From IR to assembly, with llc's runs and the start of the process.
#[divan::bench(args = ["examples/saxpy.ll", "tests/inputs/validate.ll"], consts = [false, true], sample_count = 5)]
fn command<const FAST: bool>(file: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eggsel"));
    command.args([
        "select",
        file,
        "--mcpu=gfx942",
        "--no-cache",
        if FAST { "--effort=fast" } else { "--effort=default" },
    ]);
    assert!(command.stdout(Stdio::null()).status().unwrap().success());
}
