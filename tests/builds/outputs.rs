//! No command destroys a file that it reads, or writes two outputs to one file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::common::Folder;
use crate::{assert_has, shell, texts};

const IR: &str = "define i32 @f(i32 %x) {\n  %r = add i32 %x, 1\n  ret i32 %r\n}\n";
const RULE: &str = "(rule mine (or (and x y) x) x)";
const SELECT: &str = "eggsel select --mcpu gfx942";

fn create_project() -> Folder {
    let directory = Folder::with(&[
        ("a.ll", IR),
        ("b.ll", IR),
        ("kernel", IR),
        ("generic.mir", "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = G_IMPLICIT_DEF\n...\n"),
        ("kernels/nested/c.ll", IR),
        ("tests/gfx942-add.ll", IR),
        ("mine.sexp", RULE),
        ("found.progress", RULE),
        ("rules/nested/other.sexp", RULE),
        ("model.toml", "version = 1"),
        ("outer.rsp", "@inner.rsp"),
        ("inner.rsp", "-function-sections"),
        ("old.s", "old"),
    ]);
    directory.succeed(&mut shell(
        "ln -s kernel symbolic; ln kernel hard; ln -s . here; ln -s new dangling; ln kernels/nested/c.ll alias",
    ));
    directory
}

/// Returns the content of every regular file below `directory`.
fn read_tree(directory: &Folder) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = WalkDir::new(directory.path("")).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

/// Asserts that each of `commands` fails with `message`, and neither compiles anything nor changes a file.
fn assert_rejected(commands: &[&str], message: &str) {
    let directory = create_project();
    let llc = directory.wrap_llc(r#"[ "$1" = --help-hidden ] || touch compiled"#);
    let before = read_tree(&directory);
    for command in commands {
        let output = directory.run(shell(&format!("eggsel {command} --mcpu gfx942")).env("EGGSEL_LLC", &llc));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(message), "{command}: {log}");
        assert!(read_tree(&directory) == before, "{command} changed a file");
    }
}

#[test]
fn an_output_that_is_an_input_is_rejected() {
    assert_rejected(
        &[
            "select kernel -o kernel",
            "select kernel -o symbolic",
            "select symbolic -o hard",
            "select kernel -o here/kernels/../kernel",
            "select kernel --report ./kernel",
            "select - -o kernel < hard",
            "select kernel >> kernel",
            "select kernel -o /dev/fd/3 3>> kernel",
            "select a.ll --rules mine.sexp -o mine.sexp",
            "select a.ll --rules rules --report rules/nested/other.sexp",
            "select a.ll --cost-model model.toml -o model.toml",
            "select a.ll --llc-option @outer.rsp -o inner.rsp",
            "select a.ll --llc-option -fs-profile-file=old.s -o old.s",
            "select kernel --llc-option -pass-remarks-output --llc-option symbolic",
            "llc kernel -o hard",
            "llc a.ll @outer.rsp -o inner.rsp",
            "llc kernel -info-output-file=kernel",
            "compare kernels --json alias",
            "compare a.ll --cost-model model.toml --html model.toml",
            "compare a.ll >> a.ll",
            "explain kernel --dot symbolic",
            "explain a.ll --cost-model model.toml --dot model.toml",
            "explain tests --lit tests",
            "discover a.ll --rules mine.sexp -o mine.sexp",
            "discover a.ll --rules rules -o rules/nested/other.sexp",
            "discover a.ll --rules found.progress -o found",
            "check a.ll --selector sdag >> a.ll",
            "prove mine.sexp >> mine.sexp #",
        ],
        "is the same file as the input",
    );
}

#[test]
fn two_outputs_in_one_file_are_rejected() {
    assert_rejected(
        &[
            "select a.ll -o new --report new",
            "select a.ll -o dangling --report here/new",
            "select a.ll -o old.s --report ./old.s",
            "select a.ll --report old.s >> old.s",
            "llc a.ll --report a.s",
            "llc a.ll -o new -pass-remarks-output=new",
            "llc a.ll --report new -split-dwarf-output new",
            "compare a.ll --json new --html dangling",
            "compare a.ll --json old.s >> old.s",
        ],
        "is the same file as",
    );
}

#[test]
fn a_glob_after_an_output_option_destroys_no_source() {
    assert_rejected(
        &[
            "explain --dot *.ll",
            "explain --dot kernel a.ll",
            "compare --json *.ll",
            "compare --html *.ll",
            "discover -o *.ll",
            "select -o *.ll",
            "select --report *.ll",
            "select -o generic.mir a.ll",
            "llc -o *.ll",
            "llc -pass-remarks-output *.ll",
        ],
        "would replace a file of LLVM IR or MIR",
    );
}

#[test]
fn a_command_can_be_repeated_over_its_own_outputs() {
    let directory = create_project();
    let commands = format!(
        "{SELECT} a.ll -o a.mir --report a.json
         eggsel llc -mcpu=gfx942 a.ll -filetype=obj -split-dwarf-file=a.dwo -split-dwarf-output=a.dwo
         eggsel compare a.ll --mcpu gfx942 --json /dev/null --html a.html"
    );
    for _ in 0..2 {
        directory.succeed(&mut shell(&commands));
    }
}

#[test]
fn an_output_keeps_its_mode_and_its_symbolic_link() {
    let directory = create_project();
    let commands = format!(
        "chmod 750 old.s; ln -s ../dangling kernels/link; {SELECT} a.ll -o old.s --report kernels/link"
    );
    directory.succeed(&mut shell(&commands));
    assert_has(&directory.read("old.s"), &["s_setpc_b64"]);
    assert_eq!(fs::metadata(directory.path("old.s")).unwrap().permissions().mode() & 0o777, 0o750);
    assert_has(&directory.read("new"), &["\"functions\""]);
    assert!(directory.path("kernels/link").is_symlink() && directory.path("dangling").is_symlink());
}

#[test]
fn a_descriptor_keeps_its_offset_and_append_mode() {
    let directory = create_project();
    let code = directory.succeed(&mut shell(&format!("{SELECT} a.ll")));
    for (path, number) in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/5", 5), ("/proc/self/fd/5", 5)] {
        directory.succeed(&mut shell(&format!("echo before > log; {SELECT} a.ll -o {path} {number}>> log")));
        assert_eq!(directory.read("log"), format!("before\n{code}"), "{path}");
    }
    directory.succeed(&mut shell(&format!("(echo before; {SELECT} a.ll -o /dev/stdout; echo after) > log")));
    assert_eq!(directory.read("log"), format!("before\n{code}after\n"));
    let remarks = "--llc-option -pass-remarks-output=/dev/fd/5";
    directory.succeed(&mut shell(&format!("echo before > log; {SELECT} a.ll {remarks} 5>> log")));
    assert!(directory.read("log").starts_with("before\n--- !"));
}

#[test]
fn every_reader_applies_the_size_limit() {
    let directory = create_project();
    fs::File::create(directory.path("huge")).unwrap().set_len(257 << 20).unwrap();
    for command in [
        "compare huge --mcpu gfx942",
        "explain huge --mcpu gfx942",
        "discover huge --mcpu gfx942 -o out.sexp",
        "prove huge",
        "select a.ll --mcpu gfx942 --rules huge",
        "select a.ll --mcpu gfx942 --llc-option @huge",
    ] {
        let (_, log) = texts(directory.run(&mut shell(&format!("eggsel {command}"))), 1);
        assert_has(&log, &["larger than 256 MiB"]);
    }
}

#[test]
fn a_response_file_that_includes_itself_is_an_error() {
    let directory = Folder::with(&[("loop.rsp", "@loop.rsp @loop.rsp")]);
    assert_has(&directory.errors("llc @loop.rsp"), &["cannot read loop.rsp", "include itself"]);
}
