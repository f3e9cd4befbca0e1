//! Writes each distinct win as a test for LLVM's own suite, and ranks them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::cut::NAME;
use super::search::{Search, Trial, Win};
use crate::compare::plain_table;
use crate::measure::{Line, Listing};
use crate::rules::RuleSet;
use crate::select::{DEFAULT_TRIPLE, Error, Options};

/// How many operations a test is named after.
const NAMED_AFTER: usize = 4;

pub struct Test {
    /// The name of its file.
    pub name: String,
    pub text: String,
    /// The cycles that it saves over all its occurrences.
    pub saving: f64,
    pub occurrences: usize,
    pub functions: usize,
    /// The estimated cycles of LLVM's code for it, and of eggsel's.
    pub cycles: [f64; 2],
}

/// The tests, from the largest saving down.
pub struct Ranking(pub Vec<Test>);

/// A name from the input, as it can stand in a comment. Without a colon it is no directive of lit or FileCheck.
fn inert(name: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./$".contains(&byte);
    name.bytes()
        .map(|byte| if plain(byte) { char::from(byte).into() } else { format!("\\{byte:02X}") })
        .collect()
}

impl Search {
    /// Wins are the same if they are for one processor and trade the same operations. The smallest cut
    /// stands for them all.
    pub fn rank(&self, wins: Vec<Win>, rules: &RuleSet, options: &Options) -> Result<Ranking, Error> {
        let mut kinds = BTreeMap::<_, Vec<Win>>::new();
        for win in wins {
            kinds.entry((win.case.mcpu, win.trial.surplus())).or_default().push(win);
        }
        let total = |wins: &[Win]| wins.iter().map(|win| win.saving).sum::<f64>();
        let mut kinds: Vec<_> = kinds.into_values().collect();
        kinds.sort_by(|a, b| total(b).total_cmp(&total(a)));

        let (mut tests, mut taken) = (Vec::new(), BTreeSet::new());
        for wins in &kinds {
            let Some(win) = wins.iter().min_by_key(|win| (win.operations.len(), win.case.text.len())) else {
                continue;
            };
            // Labels are numbered through a module, so the test's code is that of the cut by itself.
            let Some(trial) = self.compile(std::slice::from_ref(&win.case), rules, options)?.pop().flatten()
            else {
                continue;
            };
            let stem = win.operations[win.operations.len().saturating_sub(NAMED_AFTER)..].join("-");
            let mut names = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") });
            let stem = names.find(|name| taken.insert((win.case.mcpu, name.clone()))).unwrap_or_default();
            let mut test = Test {
                name: format!("{}-{stem}.ll", win.case.mcpu),
                text: String::new(),
                saving: total(wins),
                occurrences: wins.len(),
                functions: wins.iter().map(|win| (&win.file, &win.function)).collect::<BTreeSet<_>>().len(),
                cycles: trial.cycles,
            };
            test.text = self.text(&test, win, &trial, &stem.replace('-', "_"));
            tests.push(test);
        }
        Ok(Ranking(tests))
    }

    fn text(&self, test: &Test, win: &Win, trial: &Trial, function: &str) -> String {
        let code = |listing: &Listing, prefix: &str| -> String {
            let lines = listing.lines.iter().filter(|line| !matches!(line, Line::Free(_)));
            lines.map(|line| format!(";{prefix} {}\n", line.to_string().trim_start())).collect()
        };
        let flags: String = self.against.arguments().iter().map(|flag| format!(" {flag}")).collect();
        format!(
            "; RUN: llc -O3{flags} -mtriple={DEFAULT_TRIPLE} -mcpu={mcpu} < %s | FileCheck %s\n\
             \n\
             ; The checks are LLVM's code today, of an estimated {llvm} cycles. This takes {eggsel}:\n\
             ;\n\
             {better}\
             ;\n\
             ; eggsel's rules for it are {rules}.\n\
             ; It is cut from @{origin} in {file}.\n\
             ; Occurrences: {occurrences}. Estimated cycles saved in all: {saving}.\n\
             \n\
             {types}\
             ; CHECK-LABEL: {function}:\n\
             {checks}\
             {definition}",
            mcpu = win.case.mcpu,
            llvm = trial.cycles[0],
            eggsel = trial.cycles[1],
            better = code(&trial.eggsel, "  "),
            rules = trial.rules.iter().map(|rule| inert(rule)).collect::<Vec<_>>().join(", "),
            origin = inert(&win.function),
            file = inert(&win.file),
            occurrences = test.occurrences,
            saving = test.saving,
            types = win.case.types.iter().map(|line| format!("{line}\n")).collect::<String>(),
            checks = code(&trial.llvm, " CHECK:"),
            definition = win.case.text.replace(NAME, &format!("@{function}")),
        )
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "No win shows in a test of its own.");
        }
        let headings = ["rank", "cycles saved", "occurrences", "functions", "llvm", "eggsel", "test"];
        let rows = (1..).zip(&self.0).map(|(rank, test): (usize, _)| {
            let numbers = [rank as f64, test.saving, test.occurrences as f64, test.functions as f64];
            numbers.iter().chain(&test.cycles).map(f64::to_string).chain([test.name.clone()]).collect()
        });
        f.write_str(&plain_table([headings.map(str::to_owned).into()].into_iter().chain(rows), 0..6))
    }
}
