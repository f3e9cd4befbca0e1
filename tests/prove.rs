//! The rule loader and the prover, on the built-in rules and on a user's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use eggsel::prove::{Outcome, Scope, Selection, Status, prove};
use eggsel::rules::{RuleErrors, RuleSet};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Loads `text` as a user's file. Its folder's name, which changes, is cut from the errors.
fn load(text: &str) -> Result<RuleSet, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.sexp"), text).unwrap();
    let shorten =
        |errors: RuleErrors| errors.to_string().replace(&format!("{}/", folder.path().display()), "");
    RuleSet::with_files(&[folder.path().into()]).map_err(shorten)
}

fn errors(text: &str) -> String {
    load(text).map(drop).unwrap_err()
}

fn prove_given(set: &RuleSet) -> Vec<Outcome> {
    prove(set, Selection { scope: Scope::Given, name: None })
}

fn prove_one(text: &str) -> Outcome {
    let [outcome] = prove_given(&load(text).unwrap()).try_into().unwrap();
    outcome
}

#[test]
fn every_wrong_rule_has_a_counterexample() {
    let outcomes = prove_given(&RuleSet::with_files(&[in_project("tests/wrong-rules")]).unwrap());
    assert!(outcomes.len() >= 24);
    for outcome in outcomes {
        assert_eq!(outcome.status, Status::Refuted, "{outcome}");
        assert!(!outcome.failure.as_ref().unwrap().counterexample.is_empty(), "{outcome}");
    }
}

#[test]
fn the_right_versions_are_proved() {
    let set = load(
        "(refine add-zero (fadd x -0.0) x :if (canonical x))
         (refine add-either-zero (with nsz (fadd x 0.0)) x :if (canonical x))
         (refine negate-product (fneg (fmul a b)) (fmul (fneg a) b) :for ((w 16 32 64)))
         (refine negate-both (fmul (fneg a) (fneg b)) (fmul a b) :for ((w 16 32 64)))
         (lower product-by-fma (fmul:32 a b) (V_FMA_F32 a b -0.0))
         (lower sum-by-fma (fadd:32 a b) (V_FMA_F32 a 1.0 b))
         (rule signed-high (hi (mul:64 (sext a:32) (sext b:32)))
           (add (add (umulh a b) (mul a (ashr b 31))) (mul (ashr a 31) b)))
         (refine negate-factors (fma (fneg a) (fneg b) c) (fma a b c) :for ((w 16 32 64)))
         (refine negate-fma (with nsz (fneg (fma a b c))) (fma (fneg a) b (fneg c)) :for ((w 16 32 64)))
         (refine fma-minus-zero (fma a b -0.0) (fmul a b) :for ((w 16 32 64)))
         (refine fma-times-one (fma a 1.0 c) (fadd a c) :for ((w 16 32 64)))
         (refine mad (fadd (fmul a b) c) (fmad a b c) :if (not (or denormal-in32 denormal-out32)))
         (rule mul-below-power (mul x #c) (sub (shl x (ffbl (add #c 1))) x) :if (is-pow2 (add #c 1)))
         (refine no-wrap (ult (with nuw (add a b)) a) 0)
         (rule mul24 (mul a b) (umul24 a b) :if (eq (bvlshr (and (zeros a) (zeros b)) 24) 0xff))
         (rule mul64 (mul:64 a b)
           (concat (add (add (umulh (lo a) (lo b)) (mul (lo a) (hi b))) (mul (hi a) (lo b))) (mul (lo a) (lo b))))",
    );
    for outcome in prove_given(&set.unwrap()) {
        assert!(outcome.status == Status::Proved && !outcome.over_reals, "{outcome}");
    }
}

#[test]
fn an_instruction_chooses_only_the_nan_that_ends_the_pattern() {
    for rule in [
        "(lower wrong (fneg (fmul:32 a b)) (V_MUL_F32 (fneg a) b))",
        "(lower wrong (fmul:32 a b) (V_FMA_F32 a b 0.0))",
        "(rule wrong (fmul:32 a b) (fma a b -0.0))",
    ] {
        assert_eq!(prove_one(rule).status, Status::Refuted, "{rule}");
    }
}

#[test]
fn only_reassociation_is_reported_as_proved_over_the_reals() {
    let rule = "(refine fuse (with contract (fsub c (with contract (fmul a b)))) (fma (fneg a) b c))";
    assert_eq!(prove_one(rule).to_string(), "fuse: proved");
    let rule = "(refine rotate (with reassoc (fadd (with reassoc (fadd a b)) c)) (fadd a (fadd b c)))";
    assert_eq!(prove_one(rule).to_string(), "rotate: proved over the reals");
}

#[test]
fn rules_that_stay_within_their_flags_are_proved() {
    let set = RuleSet::with_files(&[in_project("tests/sound-rules")]).unwrap();
    let outcomes = prove_given(&set);
    assert!(outcomes.len() >= 20);
    for outcome in outcomes {
        assert_eq!(outcome.status, Status::Proved, "{outcome}");
    }
}

#[test]
fn arcp_and_afn_cannot_be_used_in_rules() {
    for flag in ["arcp", "afn"] {
        let message = errors(&format!("(refine wrong (with {flag} (fmul x (rcp x))) 1.0)"));
        assert!(message.contains(&format!("has no flag `{flag}`")), "{message}");
    }
}

#[test]
fn a_counterexample_shows_modes_floats_and_both_sides() {
    let outcome = prove_one("(refine add-zero (fadd x 0.0) x :if (and (canonical x) (not-nan x)))");
    let text = outcome.to_string();
    for line in ["denormal-in32", "= 0x80000000 (-0.0)", "pattern", "= 0x00000000 (0.0)", "my.sexp:1"] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn a_guard_that_never_holds_is_an_error() {
    for guard in ["(ult #c 0)", "(ne (and (zeros x) (ones x)) 0)"] {
        let outcome = prove_one(&format!("(rule never (add x #c) x :if {guard})"));
        assert_eq!(outcome.status, Status::Refuted);
        assert_eq!(outcome.failure.unwrap().reason, "its guard can never hold");
    }
}

#[test]
fn a_copy_of_the_built_in_rules_adds_nothing() {
    let set = RuleSet::with_files(&[in_project("rules")]).unwrap();
    assert_eq!(set.rules.len(), RuleSet::builtin().unwrap().rules.len());
    assert!(prove(&set, Selection { scope: Scope::Added, name: None }).is_empty());
    let given = prove(&set, Selection { scope: Scope::Given, name: Some("zeros-and") });
    assert_eq!(given[0].to_string(), "zeros-and: proved");
}

#[test]
fn tables_helpers_a_byte_order_mark_and_crlf_load() {
    let text = "\u{feff}; twice\r\n(define (twice (x w)) w (add x x))\r\n\
                (for ((OP UNIT) (or 0) (and -1))\r\n\t(rule unit (OP (twice x) UNIT) (shl x 1) :for ((w 8 64))))\r\n";
    let outcome = prove_one(text);
    assert_eq!((outcome.status, outcome.instances), (Status::Proved, 4));
}

#[test]
fn mistakes_are_reported_together_and_once_for_each_form() {
    insta::assert_snapshot!(errors(
        "(rule unknown (frob x) x :for ((w 8 16 32)))
(rule arity (add x) x)
(rule unbound (add x 0) y)
(rule widths (add x:16 y:32) x)
(rule literal (add:8 x 256) x)
(rule no-such-float (fadd:8 x y) x)
(rule value-in-guard (add x y) x :if (eq y 0))
(rule not-an-operation (lshr x 1) (udiv x 2))
(rule flag (with nsw (add x 0)) x)
(rule feature (add x 0) x :when (warp-drive))
(rule option (add x 0) x :unless 1)
(rule too-wide (hi:64 x) 0)
(define (forever (x w)) w (forever x))
(rule uses-forever (forever x) x)
(for ((A B) (1)) (rule row (add x A) x))
(law x)"
    ));
}

#[test]
fn a_user_adds_nothing_that_proofs_trust() {
    insta::assert_snapshot!(errors(
        "(define (umin (a w) (b w)) w a)
(lift G_ADD (a b) (sub a b))
(encoding V_MINE)
(promise nsw (and a b) 0)
(operation udiv)
(fact anything 1 1)
(parameter mine 1)
(define (V_MINE (a 32)) 32 a)
(lower mine (add a 0) (V_MINE a))
(lower unencoded (umul24 a b) (umul24 a b))"
    ));
}

#[test]
fn broken_syntax_is_located() {
    let reports = ["(rule a\n  (add x 0) x", "(rule a (add x 0) x))", "(rule \"a (add x 0) x)"].map(errors);
    insta::assert_snapshot!(reports.join("\n\n"));
}

#[test]
fn limits_stop_what_would_explode() {
    let chain = |body: &str| {
        let link =
            |n: usize| format!("(define (f{} (x 32)) 32 {})", n + 1, body.replace('F', &format!("f{n}")));
        "(define (f0 (x 32)) 32 (not x))".to_string() + &(0..40).map(link).collect::<String>()
    };
    for (text, message) in [
        ("(".repeat(100_000), "lists may nest at most 64 deep"),
        ("(for (a 0 1 2 3 4 5 6 7 8 9) ".repeat(12) + &")".repeat(12), "`for` may make at most"),
        (chain("(F (F x))"), "inlines to over"),
        (chain("(F x)"), "definitions may nest at most"),
    ] {
        assert!(errors(&text).contains(message), "{message}");
    }
}

#[test]
fn a_missing_path_and_an_empty_folder_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("missing.sexp"), folder.path().into()] {
        let error = RuleSet::with_files(std::slice::from_ref(&path)).map(drop).unwrap_err().to_string();
        assert!(error.contains(&format!("cannot read rules from {}", path.display())), "{error}");
    }
}

/// The exit status, the output and the errors of a run in the project's folder.
fn eggsel(arguments: &[&str]) -> (Option<i32>, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_eggsel"))
        .current_dir(in_project(""))
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn the_last_line_and_the_exit_status_sum_up() {
    let (status, output, _) = eggsel(&["prove", "--rule", "add-commutes"]);
    assert_eq!((status, &*output), (Some(0), "add-commutes: proved\n1 proved, 0 refuted, 0 unknown\n"));
    let (status, output, _) = eggsel(&["prove", "tests/wrong-rules", "--rule", "add-zero"]);
    assert_eq!((status, output.lines().last()), (Some(1), Some("0 proved, 1 refuted, 0 unknown")));
    let (status, _, errors) = eggsel(&["prove", "--rule", "nothing"]);
    assert_eq!((status, &*errors), (Some(1), "error: there is no rule named 'nothing'\n"));
}

#[test]
fn only_failures_are_listed() {
    let folder = tempfile::tempdir().unwrap();
    let rules = "(rule right (add x 0) x) (rule wrong (add x 1) x)";
    fs::write(folder.path().join("my.sexp"), rules).unwrap();
    let (_, output, _) = eggsel(&["prove", folder.path().to_str().unwrap()]);
    assert!(output.starts_with("wrong: refuted") && !output.contains("right"), "{output}");
    assert_eq!(output.lines().last(), Some("1 proved, 1 refuted, 0 unknown"));
}

#[test]
fn json_holds_the_counts_and_the_counterexample() {
    let (_, output, _) = eggsel(&["prove", "tests/wrong-rules", "--rule", "abs-is-positive", "--json"]);
    let report: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert_eq!(report["refuted"], 1);
    assert_eq!(report["rules"][0]["status"], "refuted");
    assert_eq!(report["rules"][0]["counterexample"][0]["bits"], "0x80000000");
}

#[test]
fn select_refuses_wrong_rules() {
    let (status, output, errors) = eggsel(&[
        "select",
        "examples/saxpy.ll",
        "--mcpu",
        "gfx942",
        "--rules",
        "tests/wrong-rules/integers.sexp",
    ]);
    assert_eq!((status, &*output), (Some(1), ""));
    assert!(errors.contains("shift-by-the-width: refuted"), "{errors}");
}

/// Returns the assembly for `body`, which computes `%r` from `%a` and `%b`, with the added `rules`.
fn select_with_rules(rules: &str, body: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let [rule_path, ir_path] =
        ["my.sexp", "in.ll"].map(|name| directory.path().join(name).display().to_string());
    fs::write(&rule_path, rules).unwrap();
    fs::write(&ir_path, format!("define i32 @f(i32 %a, i32 %b) {{\n{body}\nret i32 %r\n}}")).unwrap();
    let options = ["--mcpu=gfx942", "--from=generic", "--no-fallback", "--no-cache"];
    let (status, output, errors) =
        eggsel(&[&["select", &ir_path, "--rules", &rule_path], &options[..]].concat());
    assert_eq!(status, Some(0), "{errors}");
    output
}

#[test]
fn a_promise_is_not_assumed_through_a_freeze() {
    let rule = "(refine undo-shift (lshr (with nuw (shl x n)) n) x)";
    for (operand, is_folded) in [("%s", true), ("%frozen", false)] {
        let body = format!("%s = shl nuw i32 %a, %b\n%frozen = freeze i32 %s\n%r = lshr i32 {operand}, %b");
        assert_eq!(!select_with_rules(rule, &body).contains("\tv_"), is_folded, "{body}");
    }
}

#[test]
fn a_flag_does_not_move_to_the_result_of_a_rule() {
    // With the add's `nuw` on the subtraction, the second rule would make the function return 0.
    let rules = "(refine add-as-sub (add x 1) (sub x -1)) (refine no-borrow (with nuw (sub x -1)) 0)";
    let assembly = select_with_rules(rules, "%r = add nuw i32 %a, 1");
    assert!(assembly.contains("v_add_u32") || assembly.contains("v_sub"), "{assembly}");
}
