//! `eggsel explain`: the text, the drawings and the tests that it writes.

mod common;

use std::fs;
use std::process::Command;

use common::{Folder, HOSTILE, HOSTILE_IN_IR, SAXPY};
use eggsel::rules::Action::{Lower, Refine, View};
use eggsel::trace::{Constraint, Trace};
use eggsel::{Options, RuleSet};

/// `smin(x, 0) ^ x` is `smax(x, 0)`, which LLVM 22 misses. It has the rest right.
const POSITIVE: &str = "
define linkonce_odr i32 @positive(i32 %a, i32 %b) {
  %x = sub i32 %a, %b
  %low = call i32 @llvm.smin.i32(i32 %x, i32 0)
  %high = xor i32 %low, %x
  %r = mul i32 %high, %b
  ret i32 %r
}";

/// The same win, in a loop.
const IN_LOOP: &str = "
define i32 @in_loop(i32 %a, i32 inreg %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %step, %loop ]
  %low = call i32 @llvm.smin.i32(i32 %x, i32 0)
  %high = xor i32 %low, %x
  %next = mul i32 %high, %a
  %step = add i32 %i, 1
  %again = icmp ult i32 %step, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}";

/// The trace of a function with this header and these instructions.
fn trace(mcpu: &str, header: &str, body: &str) -> Trace {
    let ir = format!("define {header} {{\n{body}\n}}");
    let rules = RuleSet::builtin().unwrap();
    let plain = Options { mcpu: Some(mcpu.into()), no_fallback: true, ..Options::default() };
    let traced = Options { traced: true, ..plain.clone() };
    let [plain, mut traced] =
        [plain, traced].map(|it| eggsel::select("in.ll", ir.as_bytes(), &rules, &it).unwrap());
    assert_eq!(plain.code, traced.code);
    assert_eq!(plain.report.functions[0].trace, None);
    traced.report.functions.remove(0).trace.unwrap()
}

fn constraints(mcpu: &str, header: &str, body: &str) -> Vec<Constraint> {
    let decisions = trace(mcpu, header, body).decisions;
    decisions.iter().flat_map(|decision| &decision.exclusions).map(|exclusion| exclusion.constraint).collect()
}

#[test]
fn a_place_has_the_source_both_sequences_and_the_rules() {
    let text = Folder::with(&[("in.ll", POSITIVE)]).eggsel("explain in.ll --mcpu gfx942");
    insta::assert_snapshot!(text);
}

#[test]
fn the_places_add_up_to_the_whole_difference() {
    let folder = Folder::with(&[("saxpy.ll", SAXPY), ("loop.ll", IN_LOOP)]);
    for arguments in
        ["saxpy.ll --mcpu gfx1100", "saxpy.ll --mcpu gfx942 --against gisel", "loop.ll --mcpu gfx942"]
    {
        let text = folder.eggsel(&format!("explain {arguments}"));
        let numbers = |line: &str| -> Vec<f64> {
            line.split(' ')
                .skip(1)
                .filter_map(|word| word.trim_end_matches([',', '.']).parse().ok())
                .collect()
        };
        let sum = |kind| text.lines().filter(|line| line.contains(kind)).flat_map(numbers).sum::<f64>();
        let totals = numbers(text.lines().nth(1).unwrap());
        assert_eq!(sum(". Win of") - sum(". Loss of"), totals[0] - totals[1], "{text}");
    }
}

#[test]
fn a_chain_has_the_refinements_and_views_that_an_instruction_rests_on() {
    let body = "%p = fmul contract float %a, %b\n%s = fadd contract float %p, %c\nret float %s";
    let fused = trace("gfx942", "float @f(float %a, float %b, float %c)", body);
    let body = "%m = call float @llvm.fabs.f32(float %a)\n%p = fmul float %m, %b\nret float %p";
    let modified = trace("gfx942", "float @f(float %a, float %b)", body);
    let rules = RuleSet::builtin().unwrap();
    let kinds = |trace: &Trace| {
        let [decision] = &trace.decisions[..] else { panic!("{:?}", trace.decisions) };
        let action = |name: &String| &rules.rules.iter().find(|rule| rule.name == *name).unwrap().action;
        decision.rules.iter().map(action).collect::<Vec<_>>()
    };
    assert!(matches!(kinds(&fused)[..], [Refine(_), Lower { .. }]), "{:?}", fused.decisions);
    assert!(matches!(kinds(&modified)[..], [.., Lower { .. }, View { .. }]), "{:?}", modified.decisions);
}

#[test]
fn the_constant_bus_is_named_where_it_costs_a_move() {
    let header = "float @f(float inreg %a, float inreg %b, float %c)";
    let body = "%r = call float @llvm.fma.f32(float %a, float %b, float %c)\nret float %r";
    assert_eq!(constraints("gfx942", header, body), [Constraint::ConstantBus]);
    assert_eq!(constraints("gfx1100", header, body), []);
}

#[test]
fn the_literal_count_is_named_where_a_constant_needs_a_register() {
    let two = "%r = call float @llvm.fma.f32(float %a, float 5.0, float 7.0)\nret float %r";
    assert_eq!(constraints("gfx1100", "float @f(float %a)", two), [Constraint::LiteralCount]);
    let one = "%r = mul i32 %a, 123456789\nret i32 %r";
    assert_eq!(constraints("gfx942", "i32 @f(i32 %a)", one), [Constraint::LiteralCount]);
    assert_eq!(constraints("gfx1100", "i32 @f(i32 %a)", one), []);
}

#[test]
fn divergence_is_named_where_the_scalar_unit_is_out_of_reach() {
    let body = "%r = mul i32 %a, %b\nret i32 %r";
    assert_eq!(constraints("gfx1100", "i32 @f(i32 inreg %a, i32 %b)", body), [Constraint::Divergence]);
    assert_eq!(constraints("gfx1100", "i32 @f(i32 %a, i32 %b)", body), []);
}

#[test]
fn a_drawing_marks_what_was_chosen_and_keeps_names_as_text() {
    let folder = Folder::with(&[("in.ll", &POSITIVE.replace("@positive", HOSTILE_IN_IR))]);
    folder.eggsel("explain in.ll --mcpu gfx942 --dot out.dot --value high");
    let graph = folder.succeed(Command::new("dot").args(["-Tjson", "out.dot"]));
    let graph: serde_json::Value = serde_json::from_str(&graph).unwrap();
    let mut title =
        graph["_ldraw_"].as_array().unwrap().iter().filter_map(|operation| operation["text"].as_str());
    let name = HOSTILE.replace('\n', "\\n").replace('\u{1b}', "\\u{1b}");
    assert_eq!(title.next(), Some(&*format!("{name} on gfx942")));

    let objects = graph["objects"].as_array().unwrap();
    let is_chosen = |operation| {
        let node =
            objects.iter().find(|it| it["label"].as_str().unwrap().split('\\').next() == Some(operation));
        node.unwrap()["fillcolor"] == "gold"
    };
    assert_eq!(["smax", "sub", "xor", "smin"].map(is_chosen), [true, true, false, false]);
    assert!(
        folder.errors("explain in.ll --mcpu gfx942 --dot --value %y").contains("it has: %x, %low, %high, %r")
    );
}

#[test]
fn wins_become_minimal_tests_that_pass_and_are_ranked() {
    let hostile = POSITIVE.replace("@positive", HOSTILE_IN_IR);
    let folder =
        Folder::with(&[("a/RUN: false.ll", &hostile), ("a/loop.ll", IN_LOOP), ("a/saxpy.ll", SAXPY)]);
    let ranking = folder.eggsel("explain a --mcpu gfx942 --lit out");
    let first: Vec<_> = ranking.lines().nth(1).unwrap().split_whitespace().collect();
    // One cycle outside a loop, and four in one.
    assert_eq!(first, ["1", "5", "2", "2", "2", "1", "gfx942-smin-xor.ll"], "{ranking}");
    insta::assert_snapshot!(folder.read("out/gfx942-smin-xor.ll"));

    let tools = eggsel::find_llc().unwrap().canonicalize().unwrap();
    let path = format!("{}:{}", tools.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let tests: Vec<_> =
        fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(tests.len() > 1 && tests.len() == ranking.lines().count() - 1);
    for test in tests {
        let text = fs::read_to_string(&test).unwrap();
        let [_, run] = text.split("RUN:").collect::<Vec<_>>()[..] else { panic!("{text}") };
        let run = run.lines().next().unwrap().replace("%s", test.to_str().unwrap());
        folder.succeed(Command::new("sh").env("PATH", &path).args(["-c", &run]));
    }
    let json = folder.eggsel("compare out --mcpu gfx942 --json -");
    let means = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["means"][3];
    assert!(means["to_sdag"]["cycles"].as_f64().unwrap() < 1.0);
}

#[test]
fn a_fallback_and_a_bad_request_are_said_plainly() {
    let odd = "define i32 @odd(i32 %x, <2 x i48> %unused) {\n  ret i32 %x\n}";
    let folder = Folder::with(&[("in.ll", &format!("{odd}{POSITIVE}")), ("bad.ll", "define 1")]);
    let text = folder.eggsel("explain in.ll --mcpu gfx942 --function odd");
    assert!(text.contains("fell back to SelectionDAG") && !text.contains("positive"));
    assert!(folder.errors("explain in.ll --mcpu gfx942 --dot").contains("--function: odd, positive"));
    assert!(folder.errors("explain bad.ll --mcpu gfx942").contains("bad.ll:1:8: error: expected type"));
}
