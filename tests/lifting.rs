//! State that the e-graph does not hold: the MODE register, helper lanes, inactive lanes and the high half of a
//! 16-bit register. Each test checks the selected code, and that the validator does not prove the wrong code.

use std::process::Command;
use std::sync::LazyLock;

use eggsel::mir::Module;
use eggsel::report::{Source, Validation};
use eggsel::target::Target;
use eggsel::validate::{Budget, Lineage, Validator, Verdict};
use eggsel::{Effort, Emit, Options, RuleSet, Start};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());

const GENERIC: [&str; 3] =
    ["-global-isel", "-stop-after=legalizer", "-amdgpuprelegalizercombiner-disable-rule=*"];

fn run_llc(ir: &str, mcpu: &str, flags: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ir).unwrap();
    let mut command = Command::new(eggsel::find_llc().unwrap());
    command.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={mcpu}"), "-o", "-"]);
    let output = command.args(flags).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn select_code(input: &str, mcpu: &str, from: Start, emit: Emit) -> (String, Validation) {
    let options = Options {
        mcpu: Some(mcpu.into()),
        from,
        emit,
        effort: Effort::Fast,
        no_fallback: true,
        verify_machineinstrs: true,
        ..Options::default()
    };
    let output = eggsel::select("test", input.as_bytes(), &RULES, &options).unwrap();
    (String::from_utf8(output.code).unwrap(), output.report.functions[0].validation)
}

/// Returns the assembly that eggsel selects from generic MIR, which must be proved.
fn select_proved(input: &str, mcpu: &str) -> String {
    let (assembly, validation) = select_code(input, mcpu, Start::Generic, Emit::Asm);
    assert_eq!(validation, Validation::Proved, "{assembly}");
    assembly
}

/// Returns the members of `prefixes` that the instructions of `assembly` start with, in program order.
fn list_instructions(assembly: &str, prefixes: &[&str]) -> String {
    let find_prefix = |line: &str| prefixes.iter().copied().find(|prefix| line.trim().starts_with(prefix));
    assembly.lines().filter_map(find_prefix).collect::<Vec<_>>().join(" ")
}

fn validate_text(source: &str, selected: &str, mcpu: &str) -> Verdict {
    let [old, new] = [source, selected].map(|text| Module::parse(text).unwrap().functions.remove(0));
    let target = Target::new(mcpu, "").unwrap();
    let validator = Validator::new(&RULES, &target);
    validator.validate((&old.body, &old.frame), (&new.body, &new.frame), Lineage::Derived, Budget::QUICK)
}

/// Returns legalized MIR for a function of `%0` and `%1` that returns `%9`. llc's IR passes would merge and fold
/// operations across a write of MODE before eggsel sees them.
fn build_generic_function(instructions: &str) -> String {
    let lines = format!(
        "%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $vgpr1\n{instructions}\n$vgpr0 = COPY %9\nSI_RETURN implicit $vgpr0"
    );
    let body: String = lines.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!(
        "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1\n{body}...\n"
    )
}

fn build_mode_write(offset: u32, width: u32, value: u32) -> String {
    let field = 1 | offset << 6 | (width - 1) << 11;
    format!(
        "%8:_(s32) = G_CONSTANT i32 {value}\nG_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.setreg), {field}, %8"
    )
}

#[test]
fn operations_are_not_merged_across_a_write_of_a_field_that_they_read() {
    for (offset, width, value, expected) in [
        (0, 2, 1, "v_add_f32 s_setreg v_add_f32 v_mul_lo_u32"),
        (4, 2, 0, "v_add_f32 s_setreg v_add_f32 v_mul_lo_u32"),
        // The denormal mode of f64, and FP16_OVFL.
        (6, 2, 0, "v_add_f32 s_setreg v_mul_lo_u32"),
        (23, 1, 1, "v_add_f32 s_setreg v_mul_lo_u32"),
    ] {
        let write = build_mode_write(offset, width, value);
        let source = build_generic_function(&format!(
            "%2:_(s32) = G_FADD %0, %1\n{write}\n%3:_(s32) = G_FADD %0, %1\n%9:_(s32) = G_MUL %2, %3"
        ));
        let assembly = select_proved(&source, "gfx942");
        assert_eq!(list_instructions(&assembly, &["v_add_f32", "s_setreg", "v_mul_lo_u32"]), expected);
    }
}

#[test]
fn operations_are_not_folded_under_another_rounding_mode() {
    let write = build_mode_write(0, 4, 0b1010);
    // Towards negative infinity, +0 + -0 is -0, and 1 - 2^-30 is below 1.
    for operands in ["%0, %2", "%3, %4"] {
        let source = build_generic_function(&format!(
            "{write}
            %2:_(s32) = G_FCONSTANT float -0.0
            %3:_(s32) = G_FCONSTANT float 1.0
            %4:_(s32) = G_FCONSTANT float 0xBE10000000000000
            %5:_(s32) = G_FADD {operands}
            %9:_(s32) = G_FADD %5, %2"
        ));
        let assembly = select_proved(&source, "gfx1100");
        let instructions = list_instructions(&assembly, &["s_round_mode", "v_add_f32", "v_sub"]);
        assert_eq!(instructions.replace("v_sub", "v_add_f32"), "s_round_mode v_add_f32 v_add_f32");
    }
}

#[test]
fn an_operation_on_the_wrong_side_of_a_write_is_not_proved() {
    let (write, add) = (build_mode_write(0, 2, 1), "%9:_(s32) = G_FADD %0, %1");
    let [before, after] =
        [format!("{add}\n{write}"), format!("{write}\n{add}")].map(|it| build_generic_function(&it));
    assert_eq!(validate_text(&after, &after, "gfx942"), Verdict::Proved);
    assert_ne!(validate_text(&after, &before, "gfx942"), Verdict::Proved);
    assert_ne!(validate_text(&before, &after, "gfx942"), Verdict::Proved);
    assert_ne!(validate_text(&after, &after.replace("i32 1", "i32 2"), "gfx942"), Verdict::Proved);
}

#[test]
fn setting_fp16_overflow_at_entry_adds_only_the_write() {
    let write = "call void @llvm.amdgcn.s.setreg(i32 1473, i32 1)";
    let ir = format!(
        "define <2 x half> @f(float %a, float %b, <2 x half> %c) {{
          {write}
          %product = fmul float %a, %b
          %low = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %product, float %a, i32 0, i1 false)
          %bytes = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %b, float %a, i32 %low, i1 true)
          %halves = bitcast i32 %bytes to <2 x half>
          %sum = fadd <2 x half> %halves, %c
          ret <2 x half> %sum
        }}"
    );
    let [with_write, without_write] =
        [ir.clone(), ir.replace(write, "")].map(|ir| select_proved(&ir, "gfx942"));
    assert_eq!(list_instructions(&with_write, &["v_"]), list_instructions(&without_write, &["v_"]));
    assert!(
        list_instructions(&with_write, &["s_setreg", "v_cvt_pk_fp8", "v_pk_add_f16"]).starts_with("s_setreg")
    );
}

#[test]
fn the_whole_environment_is_saved_and_restored() {
    let ir = "define float @f(float %x, i64 inreg %environment) {
          %saved = call i64 @llvm.get.fpenv.i64()
          call void @llvm.set.fpenv.i64(i64 %environment)
          %sum = fadd float %x, 1.5
          call void @llvm.set.fpenv.i64(i64 %saved)
          ret float %sum
        }";
    assert_eq!(
        list_instructions(&select_proved(ir, "gfx942"), &["s_getreg", "s_setreg", "v_add_f32"]),
        "s_getreg s_getreg s_setreg s_setreg v_add_f32 s_setreg s_setreg"
    );
}

#[test]
fn a_dynamic_denormal_mode_is_not_assumed_to_be_ieee() {
    let build_ir = |attributes: &str| {
        format!(
            "define float @f(double %x, float %y) {attributes} {{
              %is_zero = fcmp oeq double %x, 0.0
              %denormal = call float @llvm.canonicalize.f32(float 0x36A0000000000000)
              %result = select i1 %is_zero, float %denormal, float %y
              ret float %result
            }}"
        )
    };
    for (attributes, reads_f32_mode, reads_f64_mode) in [
        (r#""denormal-fp-math"="dynamic""#, true, true),
        // LLVM itself folds the f32 constant to +0 in this mode.
        (r#""denormal-fp-math"="positive-zero,positive-zero""#, false, true),
        (r#""denormal-fp-math-f32"="dynamic,ieee""#, true, false),
        (r#""denormal-fp-math"="ieee,dynamic" "denormal-fp-math-f32"="ieee,ieee""#, false, true),
    ] {
        let assembly = select_proved(&build_ir(attributes), "gfx1100");
        let found = (assembly.contains("v_max_f32"), assembly.contains("eq_f64"));
        assert_eq!(found, (reads_f32_mode, reads_f64_mode), "{attributes}: {assembly}");
    }
    let dynamic = run_llc(&build_ir(r#""denormal-fp-math"="dynamic""#), "gfx1100", &GENERIC);
    let for_ieee =
        select_code(&run_llc(&build_ir(""), "gfx1100", &GENERIC), "gfx1100", Start::Generic, Emit::Mir);
    assert!(matches!(validate_text(&dynamic, &for_ieee.0, "gfx1100"), Verdict::Refuted(_)));
    // Before gfx9, v_max_f32 ignores the denormal mode.
    assert!(
        select_code(&dynamic.replace("gfx1100", "gfx803"), "gfx803", Start::Generic, Emit::Asm)
            .0
            .contains("v_mul_f32")
    );
}

#[test]
fn a_division_saves_and_restores_a_dynamic_denormal_mode() {
    // eggsel expands the remainder, so llc's legalizer reads MIR, which does not record "dynamic".
    for extra in ["%m = add i32 %n, 1", "%m = urem i32 %n, 7"] {
        let ir = format!(
            r#"define float @f(float %x, float %y, i32 %n) "denormal-fp-math"="dynamic" {{
              {extra}
              %quotient = fdiv float %x, %y
              %addend = bitcast i32 %m to float
              %sum = fadd float %quotient, %addend
              ret float %sum
            }}"#
        );
        let prefixes = ["s_getreg", "s_setreg_imm32", "s_setreg_b32", "s_denorm_mode", "v_div_fmas"];
        assert_eq!(
            list_instructions(&select_proved(&ir, "gfx1030"), &prefixes),
            "s_getreg s_setreg_imm32 s_setreg_b32 v_div_fmas"
        );
    }
}

#[test]
fn a_uniform_value_is_read_from_a_live_lane_in_whole_quad_mode() {
    let ir = r#"target triple = "amdgcn-amd-amdpal"
        define amdgpu_ps {i32, float} @f(float inreg %scale, float %x) {
          %count = fptoui float %scale to i32
          %quad = call float @llvm.amdgcn.wqm.f32(float %x)
          %first = insertvalue {i32, float} poison, i32 %count, 0
          %both = insertvalue {i32, float} %first, float %quad, 1
          ret {i32, float} %both
        }"#;
    let assembly = select_proved(ir, "gfx1030");
    assert_eq!(list_instructions(&assembly, &["v_readfirstlane", "s_ff1", "v_readlane"]), "s_ff1 v_readlane");

    let source = "%2:_(s32) = COPY $sgpr4\n%3:_(s32) = G_FPTOUI %2\n%4:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.wqm), %0";
    let plain = build_generic_function(&format!("{source}\n%9:_(s32) = COPY %3"));
    let first_lane = build_generic_function(&format!(
        "{source}\n%5:vgpr_32 = COPY %3\n%9:sreg_32 = V_READFIRSTLANE_B32 %5, implicit $exec"
    ));
    assert_ne!(validate_text(&plain, &first_lane, "gfx1030"), Verdict::Proved);
    let [plain, first_lane] = [plain, first_lane].map(|text| text.replace("amdgcn.wqm", "amdgcn.softwqm"));
    assert_eq!(validate_text(&plain, &first_lane, "gfx1030"), Verdict::Proved);
}

#[test]
fn a_uniform_branch_tests_only_live_lanes_in_whole_quad_mode() {
    let ir = r#"target triple = "amdgcn-amd-amdpal"
        define amdgpu_ps float @f(float inreg %limit, float %x, ptr addrspace(1) inreg %out) {
          %is_small = fcmp olt float %limit, 1.0
          br i1 %is_small, label %write, label %exit
        write:
          store float %x, ptr addrspace(1) %out
          br label %exit
        exit:
          %quad = call float @llvm.amdgcn.wqm.f32(float %x)
          ret float %quad
        }"#;
    let demote = "%keep = fcmp ogt float %x, 0.0\ncall void @llvm.amdgcn.wqm.demote(i1 %keep)\n%is_small =";
    for (ir, mcpu, opcode) in
        [(ir, "gfx900", "SI_PS_LIVE"), (&ir.replace("%is_small =", demote), "gfx1030", "SI_LIVE_MASK")]
    {
        let (mir, validation) = select_code(ir, mcpu, Start::Generic, Emit::Mir);
        assert!(validation == Validation::Proved && mir.contains(opcode), "{mir}");
    }
}

#[test]
fn a_vote_sees_zeros_for_inactive_lanes() {
    let ir = r#"target triple = "amdgcn-amd-amdpal"
        define amdgpu_ps float @f(float %x, float %y) {
          %less = fcmp olt float %x, %y
          %not_less = xor i1 %less, true
          %any_in_quad = call i1 @llvm.amdgcn.wqm.vote(i1 %not_less)
          %minimum = select i1 %less, float %x, float 2.0
          %result = select i1 %any_in_quad, float %minimum, float 1.0
          ret float %result
        }"#;
    let instructions =
        list_instructions(&select_proved(ir, "gfx1030"), &["v_cmp", "s_xor", "s_and", "s_wqm"]);
    assert!(instructions.ends_with("s_and s_wqm") || instructions.ends_with("v_cmp s_wqm"), "{instructions}");

    let build_vote = |operand: &str| {
        build_generic_function(&format!(
            "%2:sreg_32 = V_CMP_LT_U32_e64 %0, %1, implicit $exec
            %3:sreg_32 = {operand}, implicit-def dead $scc
            %4:_(s1) = COPY %3
            %5:_(s1) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.wqm.vote), %4
            %9:_(s32) = G_ZEXT %5"
        ))
    };
    let clean = build_vote("S_ANDN2_B32 $exec_lo, %2");
    assert_eq!(validate_text(&clean, &clean, "gfx1030"), Verdict::Proved);
    assert_ne!(validate_text(&clean, &build_vote("S_XOR_B32 %2, -1"), "gfx1030"), Verdict::Proved);
}

#[test]
fn selection_dag_s_vote_on_an_inverted_mask_is_refuted() {
    let ir = "define amdgpu_ps float @f(i32 %x, i32 %y, i32 %z) {
          %below_y = icmp ult i32 %x, %y
          %below_z = icmp ult i32 %x, %z
          %differ = xor i1 %below_y, %below_z
          %agree = xor i1 %differ, true
          %any_in_quad = call i1 @llvm.amdgcn.wqm.vote(i1 %agree)
          %value = select i1 %differ, float 4.0, float 2.0
          %result = select i1 %any_in_quad, float %value, float 1.0
          ret float %result
        }";
    let flags = ["-mtriple=amdgcn-amd-amdpal", "-stop-after=finalize-isel"];
    for mcpu in ["gfx900", "gfx1030"] {
        let validate_vote = |ir: &str| {
            let generic = run_llc(ir, mcpu, &[&flags[..1], &GENERIC].concat());
            validate_text(&generic, &run_llc(ir, mcpu, &flags), mcpu)
        };
        assert!(matches!(validate_vote(ir), Verdict::Refuted(_)));
        assert_eq!(validate_vote(&ir.replace("(i1 %agree)", "(i1 %below_y)")), Verdict::Proved);
    }
    // That code is the cheapest candidate, and must lose.
    let ir = format!("target triple = \"amdgcn-amd-amdpal\"\n{ir}");
    let options = Options { mcpu: Some("gfx1030".into()), ..Options::default() };
    let report = eggsel::select("test", ir.as_bytes(), &RULES, &options).unwrap().report;
    assert_eq!(
        (report.functions[0].source, report.functions[0].validation),
        (Source::Generic, Validation::Proved)
    );
}

#[test]
fn a_dword_in_a_16_bit_class_keeps_its_high_half() {
    let ir = "define i64 @f(i64 %x) {
          %swapped = call i64 @llvm.bswap.i64(i64 %x)
          ret i64 %swapped
        }";
    let sdag = run_llc(ir, "gfx1100", &["-stop-after=finalize-isel"]);
    assert!(sdag.contains(":vgpr_16 = COPY"), "{sdag}");
    let (mir, validation) = select_code(&sdag, "gfx1100", Start::Selected, Emit::Mir);
    assert_eq!(validation, Validation::Proved);
    assert_eq!(validate_text(&run_llc(ir, "gfx1100", &GENERIC), &mir, "gfx1100"), Verdict::Proved);

    let truncating = ir.replace(
        "%swapped = call i64 @llvm.bswap.i64(i64 %x)",
        "%low = and i64 %x, 281470681808895\n%swapped = call i64 @llvm.bswap.i64(i64 %low)",
    );
    let truncating = run_llc(&truncating, "gfx1100", &GENERIC);
    assert!(matches!(validate_text(&sdag, &truncating, "gfx1100"), Verdict::Refuted(_)));
}

#[test]
fn carry_chains_through_vcc_are_raised() {
    let ir = "define i64 @f(i64 %index, i64 %row_length) {
          %row = sdiv i64 %index, %row_length
          ret i64 %row
        }";
    for mcpu in ["gfx942", "gfx1030"] {
        let sdag = run_llc(ir, mcpu, &["-stop-after=finalize-isel"]);
        assert!(sdag.contains("V_ADDC_U32_e32"), "{sdag}");
        assert_eq!(select_code(&sdag, mcpu, Start::Selected, Emit::Asm).1, Validation::Proved);
    }
}

#[test]
fn a_volatile_load_from_a_uniform_address_is_uniform() {
    let build_ir = |address_space: u32| {
        format!(
            "define i32 @f(ptr addrspace({address_space}) inreg %address) {{
              %loaded = load volatile i32, ptr addrspace({address_space}) %address
              ret i32 %loaded
            }}"
        )
    };
    // Each lane has its own private memory.
    for (address_space, is_uniform) in [(1, true), (3, true), (5, false)] {
        let source = run_llc(&build_ir(address_space), "gfx942", &GENERIC);
        let (head, tail) = source.rsplit_once("$vgpr0 = COPY ").unwrap();
        let (loaded, tail) = tail.split_once('\n').unwrap();
        let first_lane = format!(
            "{head}%100:sreg_32 = V_READFIRSTLANE_B32 {loaded}, implicit $exec\n    $vgpr0 = COPY %100\n{tail}"
        );
        let verdict = validate_text(&source, &first_lane, "gfx942");
        assert!(
            matches!((is_uniform, &verdict), (true, Verdict::Proved) | (false, Verdict::Refuted(_))),
            "{verdict:?}"
        );
    }
}

#[test]
fn a_bundle_in_selection_dag_s_mir_is_read_and_printed() {
    let ir = "define amdgpu_kernel void @f(i32 %count) {
          call void @llvm.amdgcn.ds.gws.init(i32 %count, i32 0)
          ret void
        }";
    let sdag = run_llc(ir, "gfx1100", &["-stop-after=finalize-isel"]);
    let printed = Module::parse(&sdag).unwrap().to_string();
    let prefixes = ["BUNDLE", "DS_GWS_INIT", "S_WAITCNT", "}"];
    assert!(list_instructions(&printed, &prefixes).ends_with(&prefixes.join(" ")), "{printed}");

    let options = Options { mcpu: Some("gfx1100".into()), ..Options::default() };
    let assembly =
        String::from_utf8(eggsel::select("test", ir.as_bytes(), &RULES, &options).unwrap().code).unwrap();
    let mut instructions =
        assembly.lines().map(str::trim).skip_while(|line| !line.starts_with("ds_gws_init"));
    assert!(instructions.nth(1).is_some_and(|next| next.starts_with("s_waitcnt")), "{assembly}");
}
