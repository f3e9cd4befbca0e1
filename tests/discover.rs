//! `eggsel discover`, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// A clamp whose two tests both read the argument, which no rule sees as a median.
fn clamp(least: i32, most: i32) -> String {
    format!(
        "{TRIPLE}define i32 @clamp(i32 %a) {{
           %low = icmp slt i32 %a, {least}
           %high = icmp sgt i32 %a, {most}
           %upper = select i1 %high, i32 {most}, i32 %a
           %r = select i1 %low, i32 {least}, i32 %upper
           ret i32 %r
         }}"
    )
}

const SIGN: &str = "define i32 @sign(i32 %x) {
    %positive = icmp sgt i32 %x, 0
    %one = zext i1 %positive to i32
    %minus = ashr i32 %x, 31
    %r = add i32 %minus, %one
    ret i32 %r
  }";

fn eggsel(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eggsel"));
    command.args(arguments.split(' ')).env("EGGSEL_NO_CACHE", "1").current_dir(folder).output().unwrap()
}

fn succeed(folder: &Path, arguments: &str) -> String {
    let output = eggsel(folder, arguments);
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{arguments}: {said}");
    said
}

#[test]
fn a_rule_serves_other_constants_and_is_not_found_twice() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("seen.ll"), clamp(3, 40)).unwrap();
    fs::write(folder.join("unseen.ll"), clamp(7, 55)).unwrap();
    succeed(folder, "discover seen.ll --mcpu gfx942 --afresh -o mine.sexp");
    assert!(!folder.join("mine.sexp.progress").exists());
    let rules = fs::read_to_string(folder.join("mine.sexp")).unwrap();
    assert!(rules.contains("#k") && rules.contains("V_MED3_I32"), "{rules}");
    assert!(succeed(folder, "prove mine.sexp").contains("0 refuted, 0 unknown"));

    let select = "select unseen.ll --mcpu gfx942 --from generic --no-fallback --effort fast -o -";
    assert!(succeed(folder, &format!("{select} --rules mine.sexp")).contains("v_med3_i32"), "{rules}");
    let again = succeed(folder, "discover seen.ll --mcpu gfx942 --afresh --rules mine.sexp -o more.sexp");
    assert!(again.contains("0 rules from 1 inputs"), "{again}");
}

#[test]
fn a_run_that_stopped_goes_on_where_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("kernels")).unwrap();
    fs::write(folder.join("kernels/clamp.ll"), clamp(3, 40)).unwrap();
    fs::write(folder.join("kernels/sign.ll"), format!("{TRIPLE}define i32 @broken(")).unwrap();
    let discover = |output: &str| format!("discover kernels --mcpu gfx942 --afresh -o {output}");
    assert_eq!(eggsel(folder, &discover("resumed.sexp")).status.code(), Some(1));

    // As if the run had also been killed in the middle of a line.
    let progress = folder.join("resumed.sexp.progress");
    fs::write(&progress, fs::read_to_string(&progress).unwrap() + "{\"key\":\"12").unwrap();
    fs::write(folder.join("kernels/sign.ll"), format!("{TRIPLE}{SIGN}")).unwrap();
    let said = succeed(folder, &discover("resumed.sexp"));
    assert!(said.contains("from 2 inputs, of which an earlier run had searched 1"), "{said}");

    succeed(folder, &discover("whole.sexp -j 1"));
    let [resumed, whole] =
        ["resumed.sexp", "whole.sexp"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    assert!(resumed == whole && whole.contains("Takes sign from"), "{resumed}\n{whole}");
}
