//! The commands around compilation: `doctor`, `completions`, `--help` and `prove --shard`.

use serde_json::Value;

use crate::common::{Folder, eggsel};
use crate::{assert_has, shell, texts};

#[test]
fn doctor_says_what_it_found() {
    let folder = Folder::with(&[]);
    let found = folder.succeed(eggsel("doctor").env("EGGSEL_NO_CACHE", "0").env("EGGSEL_CACHE_DIR", "here"));
    let llc = eggsel::find_llc().unwrap();
    assert_has(&found, &["LLVM version 22.", llc.to_str().unwrap(), "LLD", "libz3", "0 entries", "at here"]);
    assert_eq!(found.lines().filter(|line| line.starts_with("ok ")).count(), 7, "{found}");
}

#[test]
fn doctor_says_how_to_get_what_is_missing() {
    let folder = Folder::with(&[("old", "#!/bin/sh\necho 'LLVM version 14.0.6'")]);
    folder.succeed(&mut shell("install old llc"));
    let doctor = |variable, path, status| texts(folder.run(eggsel("doctor").env(variable, path)), status).0;
    assert_has(&doctor("EGGSEL_LLC", "./llc", 1), &["error   llc", "14.0.6", "apt-get install llvm-22"]);
    assert_has(&doctor("EGGSEL_LLC", "./absent", 1), &["error   llc", "apt-get install llvm-22"]);
    assert_has(&doctor("EGGSEL_LLD", "./absent", 0), &["warning ld.lld", "apt-get install lld-22"]);
}

#[test]
fn every_command_has_examples() {
    let folder = Folder::with(&[]);
    let help = folder.eggsel("--help");
    let listed =
        help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.contains(&"llc") && names.contains(&"select"), "{help}");
    for name in names {
        assert_has(&folder.eggsel(&format!("{name} --help")), &["Examples:", &format!("  eggsel {name}")]);
    }
}

#[test]
fn bash_completes_commands_options_and_values() {
    let folder = Folder::with(&[]);
    folder.write("completions", &folder.eggsel("completions bash"));
    let complete = r#". ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _eggsel eggsel "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    folder.write("complete", complete);
    for (typed, offered) in
        [("doc", "doctor\n"), ("select --no-c", "--no-cache\n"), ("select --emit hs", "hsaco\n")]
    {
        assert_eq!(folder.succeed(&mut shell(&format!("bash complete eggsel {typed}"))), offered);
    }
    assert_has(&folder.eggsel("completions zsh"), &["#compdef eggsel", "--shard"]);
}

#[test]
fn shards_prove_each_rule_once() {
    let rules = "(rule a (or (and ?x ?y) ?x) ?x) (rule b (and (or ?x ?y) ?x) ?x) (rule wrong (add ?x ?y) ?x)";
    let folder = Folder::with(&[("mine.sexp", rules)]);
    let shard = |shard: &str, status| {
        let (json, _) =
            texts(folder.run(&mut eggsel(&format!("prove mine.sexp --json --shard {shard}"))), status);
        let report: Value = serde_json::from_str(&json).unwrap();
        report["rules"]
            .as_array()
            .unwrap()
            .iter()
            .map(|rule| rule["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(shard("1/2", 1), ["a", "wrong"]);
    assert_eq!(shard("2/2", 0), ["b"]);
    assert_eq!(shard("4/4", 0), [""; 0]);
    for bad in ["0/2", "3/2", "1/0", "2"] {
        assert_has(&texts(folder.run(&mut eggsel(&format!("prove --shard {bad}"))), 2).1, &["from 1 to N"]);
    }
}
