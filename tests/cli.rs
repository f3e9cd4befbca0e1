//! `eggsel select`, as a user runs it: from another folder, with no environment.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const SAXPY: &str = include_str!("../examples/saxpy.ll");

const ADD: &str = include_str!("inputs/add.ll");

/// GlobalISel has another ABI for the first, and its legalizer rejects the second.
const UNTRANSLATABLE: &str = "
define i32 @odd(i32 %x, <2 x i48> %unused) {
  %r = add i32 %x, 1
  ret i32 %r
}
define <2 x i32> @compress(<2 x i32> %x, <2 x i1> %mask) {
  %r = call <2 x i32> @llvm.experimental.vector.compress(<2 x i32> %x, <2 x i1> %mask, <2 x i32> poison)
  ret <2 x i32> %r
}";

/// eggsel selects nothing that writes EXEC.
const UNSELECTABLE: &str = "
define float @all_lanes(float %x) {
  call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 -1)
  %r = fadd float %x, 1.5
  ret float %r
}";

const HAND_WRITTEN: &str = "\
# Not legal yet, and with no IR.
---
name: halve
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %x:_(s32) = COPY $vgpr0
    %byte:_(s8) = G_TRUNC %x  ; a comment
    %one:_(s8) = G_CONSTANT i8 1
    %half:_(s8) = G_LSHR %byte, %one
    %result:_(s32) = G_ZEXT %half
    $vgpr0 = COPY %result
    SI_RETURN implicit $vgpr0
";

struct Folder(TempDir);

impl Folder {
    /// The folder holds `input` as the file `in`.
    fn with(input: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("in"), input).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eggsel"));
        command.current_dir(&self.0).env_clear().arg("select").args(arguments.split(' '));
        let llc = eggsel::find_llc().unwrap();
        if !llc.starts_with("/usr") {
            command.env("EGGSEL_LLC", llc);
        }
        command
    }

    #[track_caller]
    fn succeeds(&self, arguments: &str) -> (String, String) {
        texts(self.command(arguments).output().unwrap(), 0)
    }

    #[track_caller]
    fn fails(&self, arguments: &str) -> String {
        texts(self.command(arguments).output().unwrap(), 1).1
    }

    #[track_caller]
    fn llvm(&self, tool: &str, arguments: &str) -> String {
        let path = eggsel::find_llc().unwrap().canonicalize().unwrap().with_file_name(tool);
        texts(Command::new(path).current_dir(&self.0).args(arguments.split(' ')).output().unwrap(), 0).0
    }

    /// One field of each function in the report `r.json`.
    fn reported(&self, field: &str) -> Value {
        let report: Value = serde_json::from_str(&self.read("r.json")).unwrap();
        let functions = report["functions"].as_array().unwrap().iter();
        functions.map(|function| function.pointer(field).cloned().unwrap_or_default()).collect()
    }

    fn script(&self, text: &str) -> PathBuf {
        // Another test may fork while a file is open here, and that would make it too busy to run.
        fs::write(self.path("text"), format!("#!/bin/sh\n{text}")).unwrap();
        assert!(Command::new("cp").current_dir(&self.0).args(["text", "script"]).status().unwrap().success());
        fs::set_permissions(self.path("script"), Permissions::from_mode(0o755)).unwrap();
        self.path("script")
    }
}

#[track_caller]
fn texts(output: Output, status: i32) -> (String, String) {
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{err}");
    (out, err)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no '{part}' in:\n{text}"));
}

#[test]
fn the_example_is_selected_and_reported() {
    let folder = Folder::with(SAXPY);
    for cpu in ["gfx942", "gfx1100"] {
        let (out, err) =
            folder.succeeds(&format!("in --mcpu {cpu} --no-fallback --verify-machineinstrs --report r.json"));
        assert_has(&out, &[cpu, "saxpy:", "v_fma"]);
        assert_eq!(err, "");
        assert_eq!(
            (folder.reported("/name"), folder.reported("/source")),
            (json!(["saxpy"]), json!(["generic"]))
        );
        let number = |field| folder.reported(field)[0].as_f64().unwrap();
        assert!(number("/selected") > 10.0 && number("/passed_through") == 0.0 && number("/seconds") > 0.0);
        assert!(number("/lower_bound") <= number("/cost") && folder.reported("/optimal")[0].is_boolean());
    }
}

#[test]
fn an_object_holds_the_code() {
    let folder = Folder::with(SAXPY);
    folder.succeeds("in --mcpu gfx942:xnack- -o out.o");
    assert_has(&folder.llvm("llvm-objdump", "-d out.o"), &["<saxpy>:", "s_endpgm"]);
    assert_has(&folder.llvm("llvm-readobj", "--notes out.o"), &["gfx942:xnack-"]);
}

#[test]
fn llc_resumes_the_mir_as_its_first_line_says() {
    let folder = Folder::with(&[SAXPY, UNTRANSLATABLE].concat());
    folder.succeeds("in --mcpu gfx1100 --emit mir -o out.mir");
    let mir = folder.read("out.mir");
    assert!(!mir.contains(" G_"), "{mir}");
    let arguments = mir.lines().next().unwrap().strip_prefix("# Resume with: llc ").unwrap();
    let resumed = folder.llvm("llc", &format!("{arguments} -verify-machineinstrs out.mir -o -"));
    assert_eq!(resumed, folder.succeeds("in --mcpu gfx1100").0);
}

#[test]
fn bitcode_standard_input_and_untidy_text_give_the_same_code() {
    let folder = Folder::with(SAXPY);
    let expected = folder.succeeds("in --mcpu gfx942").0;
    folder.llvm("llvm-as", "in -o in.bc");
    assert_eq!(folder.succeeds("in.bc --mcpu gfx942").0, expected);
    fs::write(folder.path("untidy"), format!("\u{feff}{}", SAXPY.replace('\n', "\r\n").replace("  ", "\t")))
        .unwrap();
    let stdin = fs::File::open(folder.path("untidy")).unwrap();
    assert_eq!(texts(folder.command("- --mcpu gfx942").stdin(stdin).output().unwrap(), 0).0, expected);
}

#[test]
fn mir_from_every_generic_stage_is_selected() {
    let folder = Folder::with(SAXPY);
    for stage in ["irtranslator", "legalizer", "amdgpu-global-isel-divergence-lowering", "regbankselect"] {
        folder.llvm("llc", &format!("-O3 -mcpu=gfx942 -global-isel -stop-after={stage} in -o in.mir"));
        assert_has(&folder.succeeds("in.mir --no-fallback --verify-machineinstrs").0, &["gfx942", "v_fma"]);
    }
}

#[test]
fn hand_written_mir_is_selected() {
    let folder = Folder::with(HAND_WRITTEN);
    assert_has(&folder.succeeds("in --mcpu gfx942 --verify-machineinstrs").0, &["halve:", "s_setpc_b64"]);
}

#[test]
fn mir_without_ir_has_nothing_to_fall_back_to() {
    let folder = Folder::with(&HAND_WRITTEN.replace("G_ZEXT %half", "G_FTAN %x"));
    assert_has(&folder.fails("in --mcpu gfx942"), &["'halve'", "G_FTAN", "nothing to fall back to"]);
}

#[test]
fn what_global_isel_cannot_translate_is_selected_from_selection_dag() {
    let folder = Folder::with(&[ADD, UNTRANSLATABLE].concat());
    let (out, err) = folder.succeeds("in --mcpu gfx942 --no-fallback --report r.json");
    assert_has(&out, &["add:", "odd:", "compress:"]);
    assert_eq!(err, "");
    assert_eq!(folder.reported("/source"), json!(["generic", "selected", "selected"]));
    let why = |field: &str| folder.reported(&format!("/candidates/0/failure/{field}"));
    assert_eq!(why("stage"), json!([null, "translate", "legalize"]));
    assert_eq!(why("instruction")[1], "define i32 @odd(i32 %x, <2 x i48> %unused) #0 {");
    assert_has(
        &folder.fails("in --mcpu gfx942 --no-fallback --from generic"),
        &["'odd'", "G_VECTOR_COMPRESS"],
    );
}

#[test]
fn a_function_falls_back_alone() {
    let folder = Folder::with(&[ADD, UNSELECTABLE].concat());
    let (out, err) = folder.succeeds("in --mcpu gfx942 --report r.json");
    assert_has(&out, &["add:", "all_lanes:"]);
    assert_has(&err, &["warning: cannot select 'all_lanes'", "active lanes"]);
    assert_eq!(folder.reported("/source"), json!(["generic", "llvm"]));
    assert_eq!(folder.reported("/failure/stage"), json!([null, "lift"]));
    assert_eq!(folder.succeeds("in --mcpu gfx942 --quiet"), (out, String::new()));
}

#[test]
fn selected_mir_is_selected_again() {
    let folder = Folder::with(SAXPY);
    for flags in ["-stop-after=finalize-isel", "-global-isel -stop-after=instruction-select"] {
        folder.llvm("llc", &format!("-O3 -mcpu=gfx1100 {flags} in -o in.mir"));
        let (out, _) = folder.succeeds("in.mir --no-fallback --verify-machineinstrs --report r.json");
        assert_has(&out, &["gfx1100", "v_fma"]);
        assert_eq!(
            (folder.reported("/source"), folder.reported("/validation")),
            (json!(["selected"]), json!(["proved"]))
        );
    }
}

#[test]
fn a_failed_run_leaves_the_output_as_it_was() {
    let folder = Folder::with(&[ADD, UNSELECTABLE].concat());
    fs::write(folder.path("out.s"), "before").unwrap();
    assert_has(
        &folder.fails("in --mcpu gfx942 --no-fallback -o out.s"),
        &["error: cannot select 'all_lanes'", "(stage: lift)", "(stage: raise)"],
    );
    assert_has(
        &folder.fails("in --mcpu gfx942 -o out.s --report missing/r.json"),
        &["cannot write missing/r.json"],
    );
    assert_eq!(folder.read("out.s"), "before");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn a_crash_of_llc_is_the_failure_of_one_function() {
    let folder = Folder::with(&[ADD, &ADD.replace("add", "mul")].concat());
    let llc = eggsel::find_llc().unwrap();
    // This llc crashes whenever it would get to legalize @mul.
    let script = folder.script(&format!(
        r#"cat > input$$
        case "$*" in
          *-stop-after=legalizer*) grep -q '^define [^a].*@mul' input$$;;
          *-run-pass=legalizer*) grep -q G_MUL input$$;;
          *) false;;
        esac && echo "2. Running pass 'Legalizer' on function '@mul'" >&2 && kill -SEGV $$
        exec {} "$@" < input$$"#,
        llc.display()
    ));
    let output = folder
        .command("in --mcpu gfx942 --from generic --report r.json")
        .env("EGGSEL_LLC", script)
        .output()
        .unwrap();
    let (out, err) = texts(output, 0);
    assert_has(&err, &["cannot select 'mul'", "llc crashed in its pass 'Legalizer'"]);
    assert_has(&out, &["v_add_u32", "v_mul_lo_u32"]);
    assert_eq!(folder.reported("/source"), json!(["generic", "llvm"]));
}

#[test]
fn selected_passed_through_and_fallen_back_functions_share_a_module() {
    let vote = "
define i32 @vote(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  %any = call i1 @llvm.amdgcn.wqm.vote(i1 %less)
  %r = select i1 %any, i32 %a, i32 7
  ret i32 %r
}";
    let folder = Folder::with(&[SAXPY, vote, UNSELECTABLE].concat());
    for cpu in ["gfx942", "gfx1100"] {
        let (out, _) = folder
            .succeeds(&format!("in --mcpu {cpu} --from generic --verify-machineinstrs --report r.json"));
        assert_has(&out, &["s_wqm_b"]);
        assert_eq!(folder.reported("/source"), json!(["generic", "generic", "llvm"]));
        assert_eq!(folder.reported("/passed_through"), json!([0, 1, 0]));
    }
}

#[test]
fn one_function_can_be_asked_for() {
    let caller = "
define i32 @\"calls é\"(i32 %a) {
  %r = call i32 @add(i32 %a, i32 1)
  ret i32 %r
}";
    let folder =
        Folder::with(&[ADD, &UNTRANSLATABLE.replace("define", "define linkonce_odr"), caller].concat());
    let (out, _) = folder.succeeds("in --mcpu gfx942 --function add --no-fallback --report r.json");
    assert!(out.contains("add:") && !out.contains("compress"), "{out}");
    assert_eq!(folder.reported("/name"), json!(["add"]));
    let mut command = folder.command("in --mcpu gfx942 --no-fallback --report r.json --function");
    texts(command.arg("calls é").output().unwrap(), 0);
    assert_eq!(folder.reported("/name"), json!(["add", "calls é"]));
    assert_has(&folder.fails("in --mcpu gfx942 --function sub"), &["no function 'sub'", "add, odd"]);
}

#[test]
fn a_function_brings_its_own_target() {
    let attributes = r#""target-cpu"="gfx1100" "target-features"="+real-true16,+wavefrontsize64" {"#;
    let half = "\ndefine half @twice(half %x) {\n  %r = fmul half %x, %x\n  ret half %r\n}";
    let folder = Folder::with(&[SAXPY, half].concat().replace(") {", &format!(") {attributes}")));
    let (out, _) = folder.succeeds("in --no-fallback --verify-machineinstrs");
    assert_has(&out, &["--gfx1100", ".amdhsa_wavefront_size32 0", "v_mul_f16_e32 v0.l, v0.l, v0.l"]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let kernels: String =
        (0..6).map(|n| SAXPY.replace("@saxpy", &format!("@k{n}")).replace("target triple", ";")).collect();
    let folder = Folder::with(&kernels);
    assert_eq!(folder.succeeds("in --mcpu gfx942 -j 1"), folder.succeeds("in --mcpu gfx942 -j 4"));
}

#[test]
fn bad_input_gets_a_message_that_says_where_and_what() {
    let foreign = SAXPY.replace("amdgcn-amd-amdhsa", "x86_64-linux-gnu");
    let unknown_opcode = HAND_WRITTEN.replace("G_LSHR", "G_HALVE");
    let bad_type = HAND_WRITTEN.replace("(s8) = G_TRUNC", "(8) = G_TRUNC");
    for (input, arguments, expected) in [
        (ADD, "absent.ll --mcpu gfx942", &["cannot read absent.ll"][..]),
        (ADD, "in", &["--mcpu"]),
        (ADD, "in --mcpu gfx9000", &["unknown processor 'gfx9000'", "gfx942"]),
        (&foreign, "in --mcpu gfx942", &["x86_64-linux-gnu", "amdgcn"]),
        (&ADD[..60], "in --mcpu gfx942", &["in:4:3"]),
        (&bad_type, "in --mcpu gfx942", &["in:9:13", "expected a type"]),
        (&unknown_opcode, "in --mcpu gfx942", &["in:11:", "G_HALVE"]),
    ] {
        assert_has(&Folder::with(input).fails(arguments), expected);
    }
}

#[test]
fn a_wrong_llc_is_explained() {
    let folder = Folder::with(ADD);
    let old = folder.script("echo 'LLVM version 14.0.6'");
    for (llc, expected) in [(old, "LLVM version 14.0.6"), (folder.path("absent"), "cannot run")] {
        let output = folder.command("in --mcpu gfx942").env("EGGSEL_LLC", llc).output().unwrap();
        assert_has(&texts(output, 1).1, &[expected, "install LLVM 22"]);
    }
}
