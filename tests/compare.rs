//! `eggsel compare`, the figures that it reads from assembly, and the cost models.

mod common;

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use common::{Folder, HOSTILE, HOSTILE_IN_IR, SAXPY};
use eggsel::measure::{Figure, Figures, Listing};
use eggsel::target::Target;
use eggsel::{CostModel, Objective};
use serde_json::{Value, json};

const ADD: &str = include_str!("inputs/add.ll");

/// GlobalISel cannot translate it.
const BRAIN: &str = "
define bfloat @brain(bfloat %x) {
  call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 -1)
  %r = fadd bfloat %x, %x
  ret bfloat %r
}";

/// One wide multiply computes it, and so does a shift with an add.
const SCALE: &str = "
define ptr addrspace(1) @scale(ptr addrspace(1) inreg %base, i32 %i) {
  %wide = zext i32 %i to i64
  %at = getelementptr float, ptr addrspace(1) %base, i64 %wide
  ret ptr addrspace(1) %at
}";

fn compare(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.eggsel(&format!("compare {arguments} --json -"))).unwrap()
}

fn functions(json: &Value) -> Vec<String> {
    let name = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["mcpu"].as_str().unwrap());
    json["functions"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn figures_come_from_instructions_comments_and_metadata() {
    let assembly = "
\t.type\tk,@function
k:
\ts_load_b64 s[2:3], s[0:1], 0x0
\ts_waitcnt lgkmcnt(0)
\ts_branch .LBB0_0
\t.p2align\t8
.LBB0_0:
\ts_load_b32 s0, s[2:3], 0x0
\tv_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0
.LBB0_1: ; =>This Loop Header: Depth=1
         ;     Child Loop BB0_2 Depth 2
\tv_rcp_f32_e32 v0, v0
.LBB0_2: ;   Parent Loop BB0_1 Depth=1
         ; =>  This Inner Loop Header: Depth=2
\ts_delay_alu instid0(VALU_DEP_1)
\tv_mul_lo_u32 v1, v1, v1
\ts_cbranch_scc1 .LBB0_2
; %bb.3: ;   in Loop: Header=BB0_1 Depth=1
\tds_store_b32 v0, v1
; %bb.4:
\tv_add_f64 v[0:1], v[0:1], 1.0
\tglobal_store_b32 v[0:1], v2, off
\ts_endpgm
.Lfunc_end0:
; codeLenInByte = 64
; TotalNumSgprs: 4
; NumVgprs: max(3, amdgpu.max_num_vgpr)
; ScratchSize: 8
; Occupancy: 16
\t.amdgpu_metadata
---
amdhsa.kernels:
  - .name: k
    .sgpr_spill_count: 1
    .vgpr_spill_count: 2
...
";
    let [listing] = &Listing::all(assembly)[..] else { panic!("there is one function") };
    let figures = Figures::of(listing, &Target::new("gfx1100", "").unwrap());
    let cycles = 1.0 + 1.0 + 4.0 * 4.0 + 16.0 * (4.0 + 0.5) + 4.0 + 32.0 + 1.0;
    let stated = [cycles, 9.0, 5.0, 1.0, 1.0, 1.0, 1.0, 64.0, f64::NAN, 4.0, 3.0, 8.0, 16.0];
    let stated = stated.map(|value| Some(value).filter(|value| !value.is_nan()));
    assert_eq!(Figure::ALL.map(|figure| figures.get(figure)), stated);
}

#[test]
fn the_baselines_are_what_llc_gives_by_itself() {
    let folder = Folder::with(&[("saxpy.ll", SAXPY)]);
    let json = compare(&folder, "saxpy.ll --mcpu gfx1100");
    for (column, flag) in [("sdag", "-global-isel=0"), ("gisel", "-global-isel")] {
        let arguments = ["-O3", "-mcpu=gfx1100", flag, "saxpy.ll", "-o", "-"];
        let assembly = folder.succeed(Command::new(eggsel::find_llc().unwrap()).args(arguments));
        let cell = &json["functions"][0][column];
        assert!(assembly.contains(&format!("; codeLenInByte = {}\n", cell["bytes"])));
        assert!(assembly.contains(&format!("; NumVgprs: {}\n", cell["vgprs"])));
    }
    let cycles = |column: &str| json["functions"][0][column]["cycles"].as_f64().unwrap();
    let mean = json["means"][3]["to_sdag"]["cycles"].as_f64().unwrap();
    assert!((mean - cycles("eggsel") / cycles("sdag")).abs() < 1e-9);
}

#[test]
fn a_folder_is_compiled_for_each_processor_that_its_files_allow() {
    let own = ADD.replace("@add(i32 %a, i32 %b)", "@own(i32 %a, i32 %b) \"target-cpu\"=\"gfx942\"");
    let only = ADD.replace("@add", "@only");
    let files =
        [("a/add.ll", ADD), ("a/b-gfx1100/only.ll", &only), ("a/notes.txt", "text"), ("a/own.ll", &own)];
    let json = compare(&Folder::with(&files), "a a/add.ll --mcpu gfx942 --mcpu gfx1100");
    assert_eq!(functions(&json), ["add gfx942", "add gfx1100", "only gfx1100", "own gfx942"]);
}

#[test]
fn a_failure_is_a_cell_of_its_own_function() {
    let folder = Folder::with(&[("in.ll", &format!("{ADD}{BRAIN}"))]);
    let json = compare(&folder, "in.ll --mcpu gfx942");
    let [add, brain] = [0, 1].map(|index| &json["functions"][index]);
    assert_eq!((&add["gisel"]["instructions"], &add["eggsel"]["fell_back"]), (&json!(1), &Value::Null));
    assert!(brain["gisel"]["error"].as_str().unwrap().contains("unable to translate"));
    assert_eq!(brain["gisel"]["cycles"], Value::Null);
    assert!(brain["greedy"]["fell_back"].is_string());
    assert_eq!((&json["means"][1]["failed"], &json["means"][2]["fell_back"]), (&json!(1), &json!(1)));

    let table = folder.eggsel("compare in.ll --mcpu gfx942 --function brain");
    assert!(table.contains("  failed\n") && table.contains("  fell back\n") && table.starts_with("brain ("));
}

#[test]
fn a_bad_input_fails_the_run_and_spares_the_others() {
    let files =
        [("a/add.ll", ADD), ("a/bad.ll", "define i32 @f() {\n  ret i32 %x\n}"), ("x.mir", "---\nname: f")];
    let folder = Folder::with(&files);
    let errors = folder.errors("compare a x.mir missing --mcpu gfx942 --json out.json");
    for expected in ["a/bad.ll:2:11: error: use of undefined value", "x.mir is MIR", "cannot read missing"] {
        assert!(errors.contains(expected), "{errors}");
    }
    assert_eq!(functions(&serde_json::from_str(&folder.read("out.json")).unwrap()), ["add gfx942"]);
    assert!(folder.errors("compare a/add.ll").contains("name the processor with --mcpu"));
    assert!(folder.errors("compare a --mcpu gfx9999").contains("unknown processor"));
    assert!(folder.errors("compare a --mcpu gfx942 --function g").contains("no input defines"));
    assert!(folder.errors("compare a --mcpu gfx942 --html no/x.html").starts_with("error: cannot write"));
}

#[test]
fn greedy_extraction_pays_twice_for_what_is_shared() {
    let json = compare(&Folder::with(&[("saxpy.ll", SAXPY)]), "saxpy.ll --mcpu gfx1100");
    let cycles = |column: &str| json["functions"][0][column]["cycles"].as_f64().unwrap();
    assert!(cycles("eggsel") < cycles("greedy"));
}

#[test]
fn models_stand_side_by_side_and_steer() {
    let slow = "version = 1\nrates.multiply = 100";
    let folder = Folder::with(&[("scale.ll", SCALE), ("slow.toml", slow)]);
    let json = compare(&folder, "scale.ll --mcpu gfx942 --objective cycles --cost-model slow.toml");
    assert_eq!(json["columns"], json!(["sdag", "gisel", "greedy", "eggsel", "eggsel:slow"]));
    let instructions = |column: &str| json["functions"][0][column]["instructions"].as_u64().unwrap();
    assert!(instructions("eggsel") < instructions("eggsel:slow"));
    assert!(folder.eggsel("select scale.ll --mcpu gfx942").contains("v_mad_u64"));
    assert!(!folder.eggsel("select scale.ll --mcpu gfx942 --cost-model slow.toml").contains("v_mad_u64"));
}

#[test]
fn the_size_model_counts_bytes_whatever_the_loops() {
    let looping = "
define i32 @f(i32 %a, i32 %b, i1 inreg %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %next, %loop ]
  %next = mul i32 %x, %b
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}";
    let folder =
        Folder::with(&[("mul.ll", looping), ("add.ll", &looping.replace("mul", "add")), ("saxpy.ll", SAXPY)]);
    let cost = |file: &str| {
        let report =
            folder.eggsel(&format!("select {file} --mcpu gfx942 --objective size -o out.s --report -"));
        serde_json::from_str::<Value>(&report).unwrap()["functions"][0]["cost"].as_f64().unwrap()
    };
    assert_eq!((cost("mul.ll") - cost("add.ll")).round(), 4.0);

    let json = compare(&folder, "saxpy.ll --mcpu gfx1100 --objective cycles --objective size");
    let bytes = |column: &str| json["functions"][0][column]["bytes"].as_u64().unwrap();
    assert!(bytes("eggsel:size") < bytes("eggsel"));
}

#[test]
fn a_price_on_vgprs_moves_uniform_work_to_the_scalar_unit() {
    let uniform = "
define i32 @f(i32 inreg %a, i32 %b) {
  %sum = add i32 %a, 9
  %r = mul i32 %sum, %b
  ret i32 %r
}";
    let free = "version = 1\nscalar = 2";
    let dear = "version = 1\nbase = 'registers'\nscalar = 2\nvgpr-result = 2";
    let folder = Folder::with(&[("in.ll", uniform), ("free.toml", free), ("dear.toml", dear)]);
    let json = compare(&folder, "in.ll --mcpu gfx942 --cost-model free.toml --cost-model dear.toml");
    let vgprs = |column: &str| json["functions"][0][column]["vgprs"].as_u64().unwrap();
    assert_eq!(["eggsel", "eggsel:dear"].map(vgprs), [2, 1]);
}

#[test]
fn a_model_takes_what_it_omits_from_its_base() {
    let parse = |text| CostModel::parse("m.toml", text).unwrap();
    assert_eq!(parse("version = 1"), CostModel::default());
    assert_eq!(parse("version = 1\nbase = 'size'"), Objective::Size.into());
    assert_eq!(parse(include_str!("../models/registers.toml")), Objective::Registers.into());
    let model = parse("version = 1\nbase = 'size'\nscalar = 0.25");
    assert_eq!((model.scalar, model.dword, model.loop_weight(3)), (250, 4000, 1));
}

#[test]
fn a_mistake_in_a_model_is_shown_with_its_place() {
    for (text, place, message) in [
        ("vector = 1", "1:1", "starts with `version = 1`"),
        ("version = 2\nnew-key = 1", "1:11", "of version 1"),
        ("version = 1\nvectr = 1", "2:1", "unknown field `vectr`"),
        ("version = 1\n[rates]\nfull = 2", "3:1", "unknown field `full`"),
        ("version = 1\nscalar = -1", "2:10", "from 0 to 1000"),
        ("version = 1\nscalar = nan", "2:10", "from 0 to 1000"),
        ("version = 1\nscalar = 'low'", "2:10", "from 0 to 1000"),
        ("version = 1\nloop-factor = 1.5", "2:15", "a whole number"),
        ("version = 1\nbase = 'speed'", "2:8", "unknown variant `speed`"),
        ("version = 1\nscalar 1", "2:8", "expected `=`"),
    ] {
        let error = CostModel::parse("m.toml", text).unwrap_err().to_string();
        assert!(error.contains(&format!("m.toml:{place}")) && error.contains(message), "{error}");
    }
}

/// Opens a page in headless Chromium, and returns the value of a script that runs after its own.
fn in_browser(folder: &Folder, page: &str, script: &str) -> Value {
    let probe =
        format!("<script>document.body.textContent = JSON.stringify((() => {{ {script} }})())</script>");
    folder.write("probe.html", &(folder.read(page) + &probe));
    let mut chromium = Command::new(std::env::var_os("EGGSEL_CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    // Chromium does not start as root with its sandbox.
    chromium.args((folder.path(page).metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    let dom = folder.succeed(chromium.arg(format!("file://{}", folder.path("probe.html").display())));
    let text = dom.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>")).unwrap().0;
    serde_json::from_str(text.replace("&lt;", "<").replace("&gt;", ">").trim()).expect(text)
}

#[test]
fn the_page_sorts_and_keeps_names_as_text() {
    let hostile = SCALE.replace("@scale", HOSTILE_IN_IR);
    let folder =
        Folder::with(&[("a/1.ll", SAXPY), ("a/2.ll", &format!("{BRAIN}{ADD}")), ("a/<i>.ll", &hostile)]);
    let table = folder.eggsel("compare a --mcpu gfx942 --html out.html --json out.json");
    assert!(!table.contains('\u{1b}'));
    let json: Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    assert_eq!(json["functions"][3]["name"], HOSTILE);
    assert!(json["functions"][3]["eggsel"]["cycles"].is_number());

    let script = "
        const rows = () => [...document.querySelector('#functions tbody').rows];
        const buttons = [...document.querySelectorAll('#headings button')];
        const sortBy = index => (buttons[index].click(), rows().map(row => row.cells[0].textContent.slice(0, 5)));
        const gisel = buttons.findIndex(button => button.textContent == 'gisel');
        const result = { up: sortBy(gisel), down: sortBy(gisel), byName: sortBy(0) };
        rows()[0].querySelector('a').click();
        const open = document.querySelector('details[open]');
        return { ...result, name: open.querySelector('b').textContent, title: document.title,
                 sides: [...open.querySelectorAll('h3')].map(side => side.textContent),
                 bars: document.querySelectorAll('svg rect').length,
                 foreign: document.querySelectorAll('i, [src], link').length };";
    let expected = json!({
        "up": ["add", "</pre", "saxpy", "brain"],
        "down": ["saxpy", "</pre", "add", "brain"],
        "byName": ["</pre", "add", "brain", "saxpy"],
        "name": HOSTILE.replace('\n', "\\n").replace('\u{1b}', "\\u{1b}"),
        "title": "eggsel compare",
        "sides": ["sdag", "gisel", "greedy", "eggsel"],
        "bars": 4,
        "foreign": 0,
    });
    assert_eq!(in_browser(&folder, "out.html", script), expected);
}
