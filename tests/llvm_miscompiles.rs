//! LLVM's known miscompiles in and after instruction selection must not reach the output, whoever selects.
//! Each test first shows that plain llc has the bug, so it fails once its workaround is no longer needed.

#[allow(dead_code)]
mod llvm;

use std::sync::LazyLock;

use eggsel::report::{Source, Validation};
use eggsel::select::{Baseline, Subject, audit};
use eggsel::validate::Verdict;
use eggsel::{Options, Output, RuleSet, Start};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());

fn make_options(cpu: &str) -> Options {
    Options {
        mcpu: Some(cpu.into()),
        verify_machineinstrs: true,
        accept_any_target: true,
        ..Options::default()
    }
}

fn select(ir: &str, options: &Options) -> Output {
    eggsel::select("test", ir.as_bytes(), &RULES, options).unwrap_or_else(|error| panic!("{error}"))
}

/// The instructions of `assembly` that compute something, one per line.
fn extract_instructions(assembly: &[u8]) -> String {
    let lines = str::from_utf8(assembly).unwrap().lines().map(str::trim);
    let is_idle =
        |line: &str| ["s_wait", "s_delay", "s_nop", "s_set"].iter().any(|prefix| line.starts_with(prefix));
    let lines = lines.filter(|line| (line.starts_with("v_") || line.starts_with("s_")) && !is_idle(line));
    lines.collect::<Vec<_>>().join("\n")
}

fn run_llc(ir: &str, cpu: &str) -> String {
    extract_instructions(
        llvm::succeeds("llc", &format!("-O3 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"), ir).as_bytes(),
    )
}

/// The code of the default choice and of eggsel's two routes.
fn compile_all_routes(ir: &str, cpu: &str) -> [String; 3] {
    let own = |from| Options { from, no_fallback: true, ..make_options(cpu) };
    [make_options(cpu), own(Start::Generic), own(Start::Selected)]
        .map(|it| extract_instructions(&select(ir, &it).code))
}

/// A function of `%x` and `%y` that permutes `%x` into `%moved`, and returns the result of `operation`.
fn make_dpp_function(ty: &str, operation: &str) -> String {
    format!(
        "define {ty} @f({ty} %x, {ty} %y) {{
           %moved = call {ty} @llvm.amdgcn.update.dpp({ty} 0, {ty} %x, i32 177, i32 15, i32 15, i1 true)
           %result = {operation}
           ret {ty} %result
         }}"
    )
}

#[test]
fn dpp_move_is_not_folded_into_reversed_instructions() {
    for (cpu, ty, operation, wrong) in [
        ("gfx942", "i32", "sub i32 %y, %moved", "v_subrev_u32_dpp"),
        ("gfx1030", "i32", "shl i32 %y, %moved", "v_lshlrev_b32_dpp"),
        ("gfx900", "i32", "ashr i32 %y, %moved", "v_ashrrev_i32_dpp"),
        ("gfx1100", "i64", "sub i64 %y, %moved", "v_subrev_co_u32_e64_dpp"),
    ] {
        let ir = make_dpp_function(ty, operation);
        assert!(run_llc(&ir, cpu).contains(wrong), "{operation}");
        for code in compile_all_routes(&ir, cpu) {
            assert!(
                code.lines().filter(|line| line.contains("_dpp")).all(|line| line.starts_with("v_mov_b")),
                "{code}"
            );
        }
    }
}

#[test]
fn dpp_move_is_still_folded_where_that_is_right() {
    for (operation, expected) in
        [("sub i32 %moved, %y", "v_sub_u32_dpp"), ("add i32 %y, %moved", "v_add_u32_dpp")]
    {
        let code =
            extract_instructions(&select(&make_dpp_function("i32", operation), &make_options("gfx942")).code);
        assert!(code.starts_with(expected) && code.lines().count() == 1, "{code}");
    }
}

#[test]
fn commuted_dpp_instructions_are_not_merged() {
    let mir = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:vgpr_32 = IMPLICIT_DEF
    %3:vgpr_32 = V_MOV_B32_dpp %2, %0, 177, 15, 15, 1, implicit $exec
    %4:vgpr_32 = V_MOV_B32_dpp %2, %1, 177, 15, 15, 1, implicit $exec
    %5:vgpr_32 = V_ADD_U32_e64 %3, %1, 1, implicit $exec
    %6:vgpr_32 = V_ADD_U32_e64 %4, %0, 1, implicit $exec
    $vgpr0 = COPY %5
    $vgpr1 = COPY %6
    SI_RETURN implicit $vgpr0, implicit $vgpr1\n...\n";
    let plain =
        llvm::succeeds("llc", "-O3 -mtriple=amdgcn -mcpu=gfx1100 -x=mir -start-after=finalize-isel", mir);
    assert_eq!(plain.matches("quad_perm").count(), 1);
    let code = extract_instructions(&select(mir, &make_options("gfx1100")).code);
    assert_eq!(code.matches("quad_perm").count(), 2, "{code}");
}

#[test]
fn clamp_of_an_absolute_value_is_not_folded_into_its_source() {
    for (cpu, ty, add) in [
        ("gfx942", "float", "v_add_f32"),
        ("gfx942", "double", "v_add_f64"),
        ("gfx942", "half", "v_add_f16"),
        ("gfx1100", "half", "v_add_f16"),
    ] {
        let ir = format!(
            "define {ty} @f({ty} %a, {ty} %b) {{
               %sum = fadd {ty} %a, %b
               %negated = fneg {ty} %sum
               %magnitude = call {ty} @llvm.maxnum({ty} %sum, {ty} %negated)
               %low = call {ty} @llvm.maxnum({ty} %magnitude, {ty} 0.0)
               %result = call {ty} @llvm.minnum({ty} %low, {ty} 1.0)
               ret {ty} %result
             }}"
        );
        let clamps_sum =
            |code: &str| code.lines().any(|line| line.starts_with(add) && line.ends_with("clamp"));
        assert!(clamps_sum(&run_llc(&ir, cpu)), "{ty}");
        for code in compile_all_routes(&ir, cpu) {
            assert!(!clamps_sum(&code), "{code}");
        }
    }
}

#[test]
fn select_and_branch_on_one_mask_keep_the_definition_of_scc() {
    let ir = include_str!("cases/faults/kernel_select_and_branch_share_scc.ll");
    let defines_scc_first = |code: &str| {
        let before_select = code.split_once("s_cselect_b32").unwrap().0;
        before_select.contains("s_and_b64")
    };
    assert!(!defines_scc_first(&run_llc(ir, "gfx942")));
    // An optnone function would skip MachineCSE, so SelectionDAG's code is obtained as that of selected MIR.
    let mir = llvm::succeeds("llc", "-O3 -mcpu=gfx942 -stop-after=finalize-isel", ir);
    let code = extract_instructions(&select(&mir, &make_options("gfx942")).code);
    assert!(defines_scc_first(&code), "{code}");
}

/// Each case has a processor, the name of a file under `tests/cases`, and a part of llc's wrong code.
const SDAG_MISCOMPILES: [(&str, &str, &str); 6] = [
    ("gfx950", "traps/bitop3_shared_subterm", "bitop3:0x66"),
    ("gfx942", "traps/fneg_of_med3_with_nan", "v_med3_f32 v0, -v0"),
    ("gfx1030", "traps/mul24_masks_before_wide_mad", "v_mad_u64_u32 v[0:1], null, v0, v1"),
    ("gfx700", "faults/min_legacy_of_equal_zeros", "v_min_legacy_f32"),
    ("gfx942", "faults/carry_out_of_sum_with_ucmp", "vcc, v0, v1, vcc\nv_cndmask"),
    (
        "gfx942",
        "faults/kernel_select_on_ordered_not_equal",
        "v_cmp_lg_f32_e32 vcc, s2, v0\nv_cndmask_b32_e32 v0, v0, v1",
    ),
];

/// Returns `ir` with an operation that has no generic MIR, so that nothing can refute SelectionDAG's code.
fn remove_generic_mir(ir: &str) -> String {
    let compress = "  %mask = load volatile <2 x i1>, ptr addrspace(3) null
  %packed = call <2 x i32> @llvm.experimental.vector.compress(<2 x i32> <i32 1, i32 2>, <2 x i1> %mask, <2 x i32> poison)
  store volatile <2 x i32> %packed, ptr addrspace(3) null
  ret ";
    ir.replace("  ret ", compress)
}

#[test]
fn fallback_code_avoids_the_known_selection_dag_miscompiles() {
    llvm::for_each(&SDAG_MISCOMPILES, |&(cpu, name, wrong)| {
        let ir = std::fs::read_to_string(format!("tests/cases/{name}.ll")).unwrap();
        assert!(run_llc(&ir, cpu).contains(wrong), "{name}: {}", run_llc(&ir, cpu));
        let output = select(&remove_generic_mir(&ir), &make_options(cpu));
        let function = &output.report.functions[0];
        assert_eq!(function.source, Source::Llvm, "{function:?}");
        // A barrier is a move that keeps the operands of the wrong instruction apart.
        let [ours, theirs] = [extract_instructions(&output.code), run_llc(&remove_generic_mir(&ir), cpu)];
        assert!(ours != theirs && !ours.contains(wrong), "{name}: {ours}");
    });
}

#[test]
fn unknown_processor_and_o0_avoid_known_miscompiles() {
    let ir = include_str!("cases/traps/fneg_of_med3_with_nan.ll");
    assert!(run_llc(ir, "gfx1250").contains("v_med3_num_f32 v0, -v0"));
    let output = select(ir, &make_options("gfx1250"));
    assert!(extract_instructions(&output.code).contains("v_med3_num_f32 v0, v0, v1, v2"));
    assert_eq!(output.warnings.len(), 1);

    let ir = include_str!("cases/traps/bitop3_shared_subterm.ll");
    assert!(llvm::succeeds("llc", "-O0 -mcpu=gfx950", ir).contains("bitop3:0x66"));
    let output = eggsel::select::unoptimized("test", ir.as_bytes(), &make_options("gfx950")).unwrap();
    assert!(!extract_instructions(&output.code).contains("bitop3:0x66"));
}

#[test]
fn code_from_selection_dag_is_not_proved_without_generic_mir() {
    let ir = &remove_generic_mir("define void @f() {\n  ret void\n}");
    let options = Options { from: Start::Selected, no_fallback: true, ..make_options("gfx942") };
    let function = &select(ir, &options).report.functions[0];
    assert_eq!((function.source, function.validation), (Source::Selected, Validation::Unknown));
    let error = eggsel::select("test", ir.as_bytes(), &RULES, &Options { require_proof: true, ..options })
        .unwrap_err();
    assert!(error.to_string().contains("no generic MIR"), "{error}");
}

#[test]
fn selection_dag_is_not_refuted_for_freedom_that_the_ir_grants() {
    let ir = r#"
        define i64 @index_may_be_past_the_end(ptr addrspace(1) %p, i32 %index) {
          %vector = load <32 x i64>, ptr addrspace(1) %p
          %element = extractelement <32 x i64> %vector, i32 %index
          ret i64 %element
        }
        define void @volatile_store_is_split(<32 x i32> %vector) {
          store volatile <32 x i32> %vector, ptr addrspace(1) poison
          ret void
        }
        define float @has_no_nans(float %x, float %y) "no-nans-fp-math"="true" {
          %is_less = fcmp ult float %x, %y
          %result = select i1 %is_less, float 1.0, float 2.0
          ret float %result
        }"#;
    let subject = Subject::Llvm { ir: ("test", ir.as_bytes()), selector: Baseline::Sdag };
    for audit in audit(subject, &RULES, &make_options("gfx1200")).unwrap() {
        assert!(!matches!(audit.verdict, Some(Verdict::Refuted(_))), "{audit:?}");
    }
}
