//! The validator: it proves what eggsel selects, and finds what LLVM gets wrong.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use eggsel::mir::Module;
use eggsel::report::Validation;
use eggsel::target::Target;
use eggsel::validate::{Budget, Lineage, Validator, Verdict};
use eggsel::{Emit, Options, RuleSet, Start};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());

const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];

fn input(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file's legalized generic MIR, and what eggsel selects from that.
fn generic_and_selected(file: &Path, mcpu: &str) -> (String, String) {
    let generic = llc(&fs::read_to_string(file).unwrap(), mcpu, GENERIC);
    let options =
        Options { mcpu: Some(mcpu.into()), emit: Emit::Mir, no_fallback: true, ..Options::default() };
    let selected = eggsel::select("test", generic.as_bytes(), &RULES, &options).unwrap();
    (generic, String::from_utf8(selected.code).unwrap())
}

/// The exit status and the output of `eggsel`.
fn eggsel(arguments: &[&str]) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_eggsel")).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn what_eggsel_selects_is_proved_and_runs_alike() {
    for mcpu in PROCESSORS {
        let file = input("tests/inputs/validate.ll");
        let options = Options { mcpu: Some(mcpu.into()), require_proof: true, ..Options::default() };
        let report = eggsel::select("test", &fs::read(&file).unwrap(), &RULES, &options).unwrap().report;
        assert!(report.functions.iter().all(|function| function.validation == Validation::Proved));

        let (generic, selected) = generic_and_selected(&file, mcpu);
        let [generic, selected] = [generic, selected].map(|text| Module::parse(&text).unwrap().functions);
        let target = Target::new(mcpu, "").unwrap();
        let validator = Validator::new(&RULES, &target);
        for (old, new) in generic.iter().zip(&selected) {
            assert_eq!(
                validator.refute(
                    (&old.body, &old.frame),
                    (&new.body, &new.frame),
                    Lineage::Derived,
                    Budget::QUICK
                ),
                None
            );
        }
    }
}

/// gfx1030 reaches its stack through a buffer, and gfx1201 has its own barriers, workgroup IDs and minimum.
#[test]
fn what_differs_on_other_processors_is_proved() {
    let ir = "
        define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %i, float %a, float %b) {
          %table = alloca [64 x float], addrspace(5)
          %group = call i32 @llvm.amdgcn.workgroup.id.y()
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr float, ptr addrspace(5) %table, i32 %item
          %to = getelementptr float, ptr addrspace(5) %table, i32 %group
          store volatile float %a, ptr addrspace(5) %to
          call void @llvm.amdgcn.s.barrier()
          %x = load float, ptr addrspace(5) %from
          %y = call float @llvm.maxnum.f32(float %x, float %b)
          store float %y, ptr addrspace(1) %out
          ret void
        }";
    for mcpu in ["gfx900", "gfx1030", "gfx1201"] {
        let options = Options {
            mcpu: Some(mcpu.into()),
            from: Start::Generic,
            require_proof: true,
            ..Options::default()
        };
        eggsel::select("test", ir.as_bytes(), &RULES, &options)
            .unwrap_or_else(|error| panic!("{mcpu}: {error}"));
    }
}

#[test]
fn require_proof_makes_unknown_an_error() {
    // Its waterfall loop has no model.
    let ir = fs::read(input("tests/cases/traps/divergent_descriptor_needs_waterfall.ll")).unwrap();
    let options = Options { mcpu: Some("gfx942".into()), ..Options::default() };
    let report = eggsel::select("test", &ir, &RULES, &options).unwrap().report;
    assert_eq!(report.functions[0].validation, Validation::Unknown);
    assert!(report.functions[0].doubt.is_some());
    let error = eggsel::select("test", &ir, &RULES, &Options { require_proof: true, ..options }).unwrap_err();
    assert!(error.to_string().contains("stage: proof"), "{error}");
}

#[test]
fn check_tells_its_verdict_by_its_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define i32 @f(i32 %a, i32 %b) {
          %x = xor i32 %a, %b
          ret i32 %x
        }";
    let (generic, selected) = generic_and_selected(Path::new(&write("f.ll", ir)), "gfx942");
    let generic = write("generic.mir", &generic);
    for (from, to, status, words) in [
        ("V_XOR", "V_XOR", 0, "f: proved"),
        ("V_XOR", "V_OR", 1, "$vgpr1 in lane 0 = 0x"),
        ("vgpr_32 = COPY $vgpr0", "sgpr_32 = COPY $vgpr0", 1, "f: illegal: bb.1, line "),
        ("V_XOR_B32", "V_CVT_PK_FP8_F32", 3, "f: unknown"),
        ("implicit $exec", "implicit (", 2, "is not valid MIR"),
    ] {
        let file = write("selected.mir", &selected.replace(from, to));
        let (found, output) = eggsel(&["check", &file, "--against", &generic]);
        assert!(found == status && output.contains(words), "{found}: {output}");
    }
    assert_eq!(eggsel(&["check", &write("selected.mir", &selected)]), (0, "f: legal\n".into()));
    assert_eq!(eggsel(&["check", &write("f.ll", ir), "--mcpu", "gfx942"]).0, 2);
    assert_eq!(eggsel(&["check", &write("f.ll", ir), "--mcpu", "gfx942", "--selector", "sdag"]).0, 0);
}

#[test]
fn llvms_miscompiles_are_found_and_eggsel_has_none_of_them() {
    for (trap, mcpu, selector) in [
        ("bitop3_shared_subterm", "gfx950", "sdag"),
        ("divide_24_bit_by_reciprocal", "gfx942", "sdag"),
        ("fneg_into_packed_integer_add", "gfx942", "gisel"),
        ("fneg_of_med3_with_nan", "gfx942", "sdag"),
        ("kernel_phi_of_uniforms", "gfx942", "gisel"),
        ("kernel_shuffle_high_half", "gfx1100", "gisel"),
        ("kernel_uniform_index_i64", "gfx942", "gisel"),
        ("mul24_masks_before_wide_mad", "gfx1030", "sdag"),
        ("multiply_as_mix_fma_loses_minus_zero", "gfx1030", "sdag"),
        ("phi_of_uniforms_after_divergent_branch", "gfx942", "gisel"),
    ] {
        let file = input(&format!("tests/cases/traps/{trap}.ll"));
        let file = file.to_str().unwrap();
        let (status, output) = eggsel(&["check", file, "--mcpu", mcpu, "--selector", selector]);
        assert_eq!(status, 1, "{trap}: {output}");
        let (status, output) = eggsel(&["select", file, "--mcpu", mcpu, "--require-proof", "--emit", "mir"]);
        assert_eq!(status, 0, "{trap}: {output}");
    }
}

/// What llc makes of `ir` with these flags.
fn llc(ir: &str, mcpu: &str, flags: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, ir).unwrap();
    let mut command = Command::new(eggsel::find_llc().unwrap());
    command.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={mcpu}"), "-o", "-"]);
    let output = command.args(flags).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

const GENERIC: &[&str] =
    &["-global-isel", "-stop-after=legalizer", "-amdgpuprelegalizercombiner-disable-rule=*"];
const SDAG: &[&str] = &["-stop-after=finalize-isel"];
const GISEL: &[&str] = &["-global-isel", "-stop-after=instruction-select"];

/// The verdict on the first function of two texts, with the budget of a selection.
fn verdict(source: &str, selected: &str, mcpu: &str, lineage: Lineage) -> &'static str {
    let [old, new] = [source, selected].map(|text| Module::parse(text).unwrap().functions.remove(0));
    let target = Target::new(mcpu, "").unwrap();
    let validator = Validator::new(&RULES, &target);
    match validator.validate((&old.body, &old.frame), (&new.body, &new.frame), lineage, Budget::QUICK) {
        Verdict::Proved => "proved",
        Verdict::Refuted(_) => "refuted",
        Verdict::Unknown(_) => "unknown",
    }
}

/// `text` with one change.
fn changed(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no `{from}` in:\n{text}");
    text.replacen(from, to, 1)
}

#[test]
fn preloaded_arguments_are_those_in_memory() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %a, i32 inreg %b) {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %product = mul i32 %a, %group
          %sum = sub i32 %product, %b
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    let (generic, sdag) = (llc(ir, "gfx942", GENERIC), llc(ir, "gfx942", SDAG));
    assert!(!sdag.contains("S_LOAD"), "{sdag}");
    assert_eq!(verdict(&generic, &sdag, "gfx942", Lineage::Sibling), "proved");
    let other = changed(&sdag, "= COPY $sgpr11", "= COPY $sgpr10");
    assert_eq!(verdict(&generic, &other, "gfx942", Lineage::Sibling), "refuted");

    // The source that eggsel makes from IR preloads, and GlobalISel's code does not.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("target triple = \"amdgcn-amd-amdhsa\"\n{ir}")).unwrap();
    let path = file.path().to_str().unwrap();
    let (status, output) = eggsel(&["check", path, "--selector=gisel", "--mcpu=gfx942"]);
    assert_eq!(status, 0, "{output}");
}

/// SelectionDAG makes the product a `v_fma_mix` with an addend of +0.
#[test]
fn a_lost_minus_zero_is_seen_behind_an_approximation_and_other_lanes() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %data) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr half, ptr addrspace(1) %data, i32 %id
          %short = load half, ptr addrspace(1) %at
          %x = fpext half %short to float
          %square = call float @llvm.fma.f32(float %x, float %x, float 1.0)
          %last = call float @llvm.amdgcn.readlane.f32(float %square, i32 31)
          %scale = call float @llvm.amdgcn.rsq.f32(float %last)
          %product = fmul float %x, %scale
          %result = fptrunc float %product to half
          fence syncscope(\"wavefront\") acq_rel
          store half %result, ptr addrspace(1) %at
          ret void
        }";
    let (generic, sdag) = (llc(ir, "gfx1100", GENERIC), llc(ir, "gfx1100", SDAG));
    assert_eq!(verdict(&generic, &sdag, "gfx1100", Lineage::Sibling), "refuted");
}

#[test]
fn the_sdwa_peephole_is_proved_where_it_is_right() {
    for (shift, expected) in [("lshr", "proved"), ("ashr", "refuted")] {
        let ir = format!(
            "define float @f(i32 %x, float %y) {{
              %half = {shift} i32 %x, 16
              %float = bitcast i32 %half to float
              %product = fmul float %float, %y
              ret float %product
            }}"
        );
        let [before, after] =
            ["before", "after"].map(|when| llc(&ir, "gfx942", &[&format!("-stop-{when}=si-peephole-sdwa")]));
        assert!(after.contains("V_MUL_F32_sdwa"), "{after}");
        assert_eq!(verdict(&before, &after, "gfx942", Lineage::Derived), expected);
    }
}

#[test]
fn a_selected_source_may_rely_on_the_high_half_of_a_short_sum() {
    let ir = "define i32 @f(i16 %a, i16 %b) {
          %sum = add i16 %a, %b
          %wide = zext i16 %sum to i32
          ret i32 %wide
        }";
    let sdag = llc(ir, "gfx942", SDAG);
    assert_eq!(verdict(&llc(ir, "gfx942", GENERIC), &sdag, "gfx942", Lineage::Sibling), "proved");
    assert_eq!(
        verdict(&sdag, &changed(&sdag, "V_ADD_U16", "V_ADD_U32"), "gfx942", Lineage::Derived),
        "refuted"
    );
}

#[test]
fn a_load_may_be_wider_only_where_the_source_shows_memory() {
    let function = |loads: &str| {
        format!(
            "name: f\nbody: |\n  bb.0:\n    %0:sgpr_64 = COPY $sgpr4_sgpr5\n    {}\n    \
             %9:vgpr_32 = V_XOR_B32_e64 %1, %2, implicit $exec\n    $vgpr0 = COPY %9\n    SI_RETURN implicit $vgpr0\n",
            loads.replace(" | ", "\n    ")
        )
    };
    let load = |to, offset| {
        format!("%{to}:sgpr_32 = S_LOAD_DWORD_IMM %0, {offset}, 0 :: (invariant load (s32), addrspace 4)")
    };
    for (last, expected) in [(3, "proved"), (2, "unknown")] {
        let narrow = function(&format!("{} | {}", load(1, 0), load(2, 4 * last)));
        let wide = function(&format!(
            "%3:sgpr_128 = S_LOAD_DWORDX4_IMM %0, 0, 0 :: (invariant load (s128), align 4, addrspace 4) | \
             %1:sgpr_32 = COPY %3.sub0 | %2:sgpr_32 = COPY %3.sub{last}"
        ));
        assert_eq!(verdict(&narrow, &wide, "gfx942", Lineage::Derived), expected);
    }
}

#[test]
fn a_load_may_not_pass_a_store() {
    let function = |first: &str, second: &str| {
        format!(
            "name: f\nbody: |\n  bb.0:\n    %0:vreg_64 = COPY $vgpr0_vgpr1\n    %1:vgpr_32 = COPY $vgpr2\n    \
             {first}\n    {second}\n    $vgpr0 = COPY %2\n    SI_RETURN implicit $vgpr0\n"
        )
    };
    let load = "%2:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (\"amdgpu-noclobber\" load (s32), addrspace 1)";
    let store = "GLOBAL_STORE_DWORD %0, %1, 0, 0, implicit $exec :: (store (s32), addrspace 1)";
    assert_ne!(
        verdict(&function(load, store), &function(store, load), "gfx1100", Lineage::Derived),
        "proved"
    );
}

#[test]
fn fast_math_allows_another_order_but_not_another_value() {
    let ir = |sum: &str| {
        format!(
            "define float @f(float %a, float %b, float %c) {{\n{sum}\n%r = fadd reassoc float %s, %t\nret float %r\n}}"
        )
    };
    let generic = llc(&ir("%s = fadd reassoc float %a, %b\n%t = fneg float %c"), "gfx942", GENERIC);
    for (sum, expected) in [("fsub", "unknown"), ("fadd", "refuted")] {
        let other = llc(&ir(&format!("%s = {sum} float %a, %c\n%t = freeze float %b")), "gfx942", SDAG);
        assert_eq!(verdict(&generic, &other, "gfx942", Lineage::Derived), expected);
    }
}

#[test]
fn a_difference_behind_a_narrow_guard_is_found() {
    let ir = "define i32 @f(i32 %a, i32 %b) {
          %mixed = mul i32 %a, 1103515245
          %sum = add i32 %mixed, 12345
          %hit = icmp eq i32 %sum, %b
          %result = select i1 %hit, i32 77, i32 %a
          ret i32 %result
        }";
    let (generic, sdag) = (llc(ir, "gfx942", GENERIC), llc(ir, "gfx942", SDAG));
    assert_eq!(verdict(&generic, &sdag, "gfx942", Lineage::Derived), "proved");
    assert_eq!(verdict(&generic, &changed(&sdag, "B32 77", "B32 78"), "gfx942", Lineage::Derived), "refuted");
}

#[test]
fn global_isel_is_proved_across_a_uniform_branch() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, float %x) {
          %some = icmp sgt i32 %n, 0
          br i1 %some, label %work, label %end
        work:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %even = icmp eq i32 %id, %n
          %scale = select i1 %even, float 8.0, float 1.0
          %scaled = fmul float %x, %scale
          %at = getelementptr float, ptr addrspace(1) %out, i32 %id
          store float %scaled, ptr addrspace(1) %at
          br label %end
        end:
          ret void
        }";
    for mcpu in PROCESSORS {
        assert_eq!(verdict(&llc(ir, mcpu, GENERIC), &llc(ir, mcpu, GISEL), mcpu, Lineage::Sibling), "proved");
    }
}

#[test]
fn global_isel_takes_the_wrong_half_of_an_extended_pair() {
    let ir = "define <2 x float> @f(<2 x half> %x, <2 x float> %y) {
          %size = call <2 x half> @llvm.fabs.v2f16(<2 x half> %x)
          %wide = fpext <2 x half> %size to <2 x float>
          %result = call <2 x float> @llvm.fma.v2f32(<2 x float> %wide, <2 x float> %y, <2 x float> %y)
          ret <2 x float> %result
        }";
    assert_eq!(
        verdict(&llc(ir, "gfx1100", GENERIC), &llc(ir, "gfx1100", GISEL), "gfx1100", Lineage::Sibling),
        "refuted"
    );
}

/// gfx7 has no global atomics, so the selected ones are flat.
#[test]
fn a_loop_around_a_compare_and_swap_is_proved() {
    let ir = "define i32 @f(ptr addrspace(1) %at, i32 %x) {
          %old = atomicrmw nand ptr addrspace(1) %at, i32 %x monotonic
          ret i32 %old
        }";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), ir).unwrap();
    let (generic, selected) = generic_and_selected(&folder.path().join("f.ll"), "gfx700");
    assert_eq!(verdict(&generic, &selected, "gfx700", Lineage::Derived), "proved");
    assert_eq!(
        verdict(&generic, &selected.replace(", addrspace 1)", ")"), "gfx700", Lineage::Derived),
        "unknown"
    );
}

/// SelectionDAG negates a pair by adding it to a packed constant, both of whose halves it takes for zeros.
#[test]
fn a_packed_zero_fills_both_halves() {
    let ir = "define <2 x float> @f(<2 x float> %x, <2 x float> %y) {
          %sum = fadd <2 x float> %x, %y
          %negated = fneg <2 x float> %sum
          ret <2 x float> %negated
        }";
    let sdag = llc(ir, "gfx942", SDAG);
    assert!(sdag.contains(", 11, 0, 0,"), "{sdag}");
    assert_eq!(verdict(&sdag, &sdag, "gfx942", Lineage::Derived), "proved");
}

#[test]
fn a_phi_does_not_see_the_phi_above_it() {
    let source = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1
    liveins: $vgpr0
    %0:vgpr_32 = COPY $vgpr0
    S_BRANCH %bb.1

  bb.1:
    %1:vgpr_32 = PHI %0, %bb.0
    %2:vgpr_32 = PHI %0, %bb.0
    $vgpr0 = COPY %1
    $vgpr1 = COPY %2
    SI_RETURN implicit $vgpr0, implicit $vgpr1
...
";
    assert_eq!(verdict(source, source, "gfx942", Lineage::Derived), "proved");
    let early = changed(source, "%2:vgpr_32 = PHI %0", "%2:vgpr_32 = PHI %1");
    assert_ne!(verdict(source, &early, "gfx942", Lineage::Derived), "proved");
}

#[test]
fn an_index_past_the_end_may_give_any_value() {
    let function = |limit: u32| {
        format!(
            "define i32 @f(<4 x i32> %vector, i32 %index) {{
               %small = and <4 x i32> %vector, splat (i32 15)
               %lane = extractelement <4 x i32> %small, i32 %index
               %inside = icmp ult i32 %index, {limit}
               %result = select i1 %inside, i32 %lane, i32 -1
               ret i32 %result
             }}"
        )
    };
    let source = llc(&changed(&function(4), "ret i32 %result", "ret i32 %lane"), "gfx942", GENERIC);
    let [right, wrong] = [4, 1].map(|limit| llc(&function(limit), "gfx942", SDAG));
    assert_ne!(verdict(&source, &right, "gfx942", Lineage::Sibling), "refuted");
    assert_eq!(verdict(&source, &wrong, "gfx942", Lineage::Sibling), "refuted");
}
