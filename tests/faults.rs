//! Regression tests for miscompiles and lost facts. Each file in `tests/cases/faults` is compiled with
//! `eggsel llc -O3`, and its header says what must hold:
//!
//! | Line | Meaning |
//! |---|---|
//! | `; mcpu: CPU` | The processor, or `none` |
//! | `; flags: FLAGS` | More arguments |
//! | `; require: REGEX`, `; forbid: REGEX` | The assembly has a match, or has none |
//! | `; same-as-llc: REGEX` | The matches are those in llc's assembly |
//! | `; check: proved` | Every function is proved against generic MIR |
//! | `; check: eggsel-code` | Compilation succeeds with `--no-fallback` |
//! | `; check: report-matches` | The report has the instruction count of the assembly |

#[allow(dead_code)]
mod common;
#[allow(dead_code)]
mod llvm;

use std::fs;
use std::path::Path;

use eggsel::measure::Listing;
use fancy_regex::Regex;
use serde_json::Value;

fn find_matches(pattern: &str, assembly: &str) -> Vec<String> {
    let regex = Regex::new(&format!("(?m){pattern}")).unwrap();
    regex.find_iter(assembly).map(|found| found.unwrap().as_str().to_owned()).collect()
}

fn check_case(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let get_headers = |key: &str| {
        let prefix = format!("; {key}: ");
        text.lines().filter_map(|line| line.strip_prefix(&prefix)).collect::<Vec<_>>()
    };
    let mcpu =
        get_headers("mcpu").into_iter().filter(|&cpu| cpu != "none").map(|cpu| format!(" -mcpu={cpu}"));
    let flags: String = mcpu.chain(get_headers("flags").iter().map(|flags| format!(" {flags}"))).collect();
    let checks = get_headers("check");
    let fallback = if checks.contains(&"eggsel-code") { " --no-fallback" } else { "" };
    let directory = common::Folder::with(&[("case.ll", &text)]);
    let assembly =
        directory.eggsel(&format!("llc -O3{flags}{fallback} case.ll -o - --report report.json -j1"));
    let context = format!("{}:\n{assembly}", path.display());

    for pattern in get_headers("require") {
        assert!(!find_matches(pattern, &assembly).is_empty(), "no match for {pattern} in {context}");
    }
    for pattern in get_headers("forbid") {
        assert!(find_matches(pattern, &assembly).is_empty(), "a match for {pattern} in {context}");
    }
    for pattern in get_headers("same-as-llc") {
        let expected = find_matches(pattern, &llvm::succeeds("llc", &format!("-O3{flags}"), &text));
        assert!(!expected.is_empty(), "no match for {pattern} in llc's assembly");
        assert_eq!(find_matches(pattern, &assembly), expected, "{context}");
    }
    let report: Value = serde_json::from_str(&directory.read("report.json")).unwrap();
    let functions = report["functions"].as_array().unwrap();
    for check in checks {
        match check {
            "eggsel-code" => assert!(functions.iter().all(|it| it["source"] != "llvm"), "{context}"),
            "proved" => {
                assert!(functions.iter().all(|it| it["validation"] == "proved"), "{report} {context}")
            }
            "report-matches" => {
                let candidates = functions.iter().flat_map(|it| it["candidates"].as_array().unwrap());
                let chosen = candidates.filter(|candidate| candidate["chosen"] == true);
                let reported: f64 = chosen.map(|candidate| candidate["instructions"].as_f64().unwrap()).sum();
                let listings = Listing::all(&assembly);
                let emitted = listings.iter().flat_map(Listing::instructions).flat_map(|it| it.operations());
                assert_eq!(reported, emitted.count() as f64, "{context}");
            }
            other => panic!("{} has the unknown check {other}", path.display()),
        }
    }
}

#[test]
fn fault_cases_meet_their_headers() {
    let paths: Vec<_> =
        fs::read_dir("tests/cases/faults").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    llvm::for_each(&paths, |path| check_case(path));
}
