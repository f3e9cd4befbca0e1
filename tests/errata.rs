//! Subtarget features and errata: the table, the repairs of selected MIR and the patches of assembly.

#[expect(dead_code, reason = "the list of processors is for other tests")]
mod llvm;

use eggsel::errata::{patch_assembly, repair_selected};
use eggsel::mir::Module;
use eggsel::target::Target;
use eggsel::{Options, RuleSet, Start};

const SELECTION_DAG: &str = "-stop-after=finalize-isel";
const GLOBAL_ISEL: &str = "-global-isel -stop-after=finalize-isel";

fn create_target(cpu: &str, features: &str) -> Target {
    Target::new(cpu, features).unwrap()
}

/// The assembly of eggsel's own code for the generic MIR of `ir`.
fn select_own_code(ir: &str, cpu: &str, features: &str) -> String {
    let options = Options {
        mcpu: Some(cpu.into()),
        mattr: features.into(),
        from: Start::Generic,
        no_fallback: true,
        ..Options::default()
    };
    let output = eggsel::select("test.ll", ir.as_bytes(), &RuleSet::builtin().unwrap(), &options).unwrap();
    String::from_utf8(output.code).unwrap()
}

/// Has llc select `ir`, repairs the MIR, and has llc verify and finish it. The error is the reason of a failure.
fn compile_with_repairs(ir: &str, cpu: &str, selector: &str) -> Result<String, String> {
    let machine = format!("-mtriple=amdgcn-amd-amdpal -mcpu={cpu}");
    let mut module = Module::parse(&llvm::succeeds("llc", &format!("{machine} {selector}"), ir)).unwrap();
    let ir_body: Vec<_> = ir.lines().collect();
    repair_selected(&mut module.functions[0], &create_target(cpu, ""), &ir_body)
        .map_err(|failure| failure.reason)?;
    let arguments = format!("{machine} -x=mir -start-after=finalize-isel -verify-machineinstrs");
    Ok(llvm::succeeds("llc", &arguments, &module.to_string()))
}

fn list_mnemonics<'a>(assembly: &'a str, prefix: &str) -> Vec<&'a str> {
    let mnemonics = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
    mnemonics.filter(|mnemonic| mnemonic.starts_with(prefix)).collect()
}

/// The lines of a function after the patch, which must assemble. `None` if the patch changes nothing.
fn patch_lines(cpu: &str, lines: &[&str]) -> Option<Vec<String>> {
    let target = create_target(cpu, "");
    let assembly = format!("\t.type\tf,@function\nf:\n\t{}\n.Lfunc_end0:\n", lines.join("\n\t"));
    let patched = patch_assembly(&assembly, |name| (name == "f").then_some(&target))?;
    llvm::succeeds("llvm-mc", &format!("-triple=amdgcn -mcpu={cpu} -filetype=null"), &patched);
    Some(patched.lines().skip(2).filter_map(|line| Some(line.strip_prefix('\t')?.to_owned())).collect())
}

#[test]
fn a_later_feature_overrides_an_earlier_one() {
    let cases = [
        ("gfx942", "-dl-insts", "xnor", false),
        ("gfx942", "-dl-insts,+dl-insts", "xnor", true),
        ("gfx942", "+dl-insts,-dl-insts", "fmac32", false),
        ("gfx900", "+dl-insts", "xnor", false),
        ("gfx942", "-xnack,+xnack", "xnack", true),
        ("gfx1010", "-xnack,+xnack-support", "xnack", false),
        ("gfx950", "-fp8-conversion-insts,+cvt-fp8-vop1-bug", "fp8", true),
        ("gfx1030", "+enable-flat-scratch,-enable-flat-scratch", "flat-scratch", false),
        ("gfx1100", "-enable-flat-scratch", "flat-scratch", true),
        ("gfx1100", "+wavefrontsize64,-wavefrontsize64", "wave32", true),
        ("gfx1150", "+mad-intra-fwd-bug", "mad64-forwarding-bug", true),
    ];
    for (cpu, features, feature, expected) in cases {
        let target = create_target(cpu, features);
        assert_eq!((target.has(feature), target.unmodelled_feature()), (expected, None), "{cpu} {features}");
    }
}

#[test]
fn a_change_of_the_instruction_set_is_unmodelled() {
    let cases = [
        ("gfx900", "-sdwa,+sdwa", Some("-sdwa")),
        ("gfx1030", "-fma-mix-insts", Some("-fma-mix-insts")),
        ("gfx906", "-fma-mix-insts", None),
        ("gfx1030", "+gfx11-insts", Some("+gfx11-insts")),
        ("gfx942", "-gfx940-insts", Some("-gfx940-insts")),
        ("gfx942", "+wavefrontsize32", Some("+wavefrontsize32")),
        ("gfx1100", "-sdwa,+gfx11-insts,+gfx10-3-insts,+no-such-feature", None),
    ];
    for (cpu, features, expected) in cases {
        assert_eq!(create_target(cpu, features).unmodelled_feature(), expected, "{cpu} {features}");
    }
}

#[test]
fn disabled_instructions_are_not_selected() {
    let ir = "
        define i32 @xnor(i32 %a, i32 %b) {
          %different = xor i32 %a, %b
          %equal = xor i32 %different, -1
          ret i32 %equal
        }
        define <2 x float> @square(<2 x float> %a) {
          %squares = fmul <2 x float> %a, %a
          ret <2 x float> %squares
        }
        define i64 @add(i64 %a, i64 %b) {
          %sum = add i64 %a, %b
          ret i64 %sum
        }";
    let enabled = select_own_code(ir, "gfx942", "");
    let disabled = select_own_code(ir, "gfx942", "-dl-insts,-packed-fp32-ops,-lshl-add-u64-inst");
    for mnemonic in ["v_xnor_b32", "v_pk_mul_f32", "v_lshl_add_u64"] {
        assert!(
            enabled.contains(mnemonic) && !disabled.contains(mnemonic),
            "{mnemonic}\n{enabled}\n{disabled}"
        );
    }
}

#[test]
fn a_flat_access_is_split_by_its_alignment_in_wgp_mode() {
    let create_ir = |alignment: u32| {
        format!(
            "define void @copy(ptr %source, ptr %destination) {{
               %value = load <4 x i32>, ptr %source, align {alignment}
               store <4 x i32> %value, ptr %destination, align {alignment}
               ret void
             }}"
        )
    };
    let cases =
        [(4, "", "dword", 4), (8, "", "dwordx2", 2), (16, "", "dwordx4", 1), (4, "+cumode", "dwordx4", 1)];
    for (alignment, features, size, count) in cases {
        let assembly = select_own_code(&create_ir(alignment), "gfx1010", features);
        for operation in ["flat_load_", "flat_store_"] {
            assert_eq!(
                list_mnemonics(&assembly, operation),
                vec![format!("{operation}{size}"); count],
                "{assembly}"
            );
        }
    }
    assert!(compile_with_repairs(&create_ir(4), "gfx1010", GLOBAL_ISEL).unwrap_err().contains("alignment 4"));
    assert!(compile_with_repairs(&create_ir(8), "gfx1010", SELECTION_DAG).is_ok());
    assert!(compile_with_repairs(&create_ir(4), "gfx1030", GLOBAL_ISEL).is_ok());
}

#[test]
fn an_atomic_with_an_unused_result_does_not_return_it() {
    let ir = r#"
        define void @update(ptr addrspace(3) %local, ptr addrspace(1) %global, ptr %flat, ptr addrspace(8) inreg %buffer,
                            <2 x half> %halves, float %single, double %double, i32 %integer) {
          atomicrmw fadd ptr addrspace(3) %local, <2 x half> %halves monotonic
          atomicrmw fadd ptr addrspace(3) %local, double %double monotonic
          atomicrmw uinc_wrap ptr addrspace(3) %local, i32 %integer monotonic
          atomicrmw fadd ptr addrspace(1) %global, <2 x half> %halves syncscope("agent") monotonic
          atomicrmw fadd ptr %flat, float %single syncscope("agent") monotonic
          call <2 x half> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd(<2 x half> %halves, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
          ret void
        }"#;
    let assembly = select_own_code(ir, "gfx942", "");
    assert_eq!(list_mnemonics(&assembly, "ds_"), ["ds_pk_add_f16", "ds_add_f64", "ds_inc_u32"]);
    let atomics: Vec<_> = assembly.lines().filter(|line| line.contains("_atomic_")).collect();
    assert!(atomics.len() == 3 && atomics.iter().all(|line| !line.contains("sc0")), "{assembly}");
}

#[test]
fn a_dot2_pair_is_not_an_inline_constant() {
    for (element, suffix, two) in [("half", "f16", "2.0"), ("bfloat", "bf16", "0xR4000")] {
        let ir = format!(
            "define {element} @dot(<2 x {element}> %pair, {element} %addend) {{
               %result = call {element} @llvm.amdgcn.fdot2.{suffix}.{suffix}(<2 x {element}> %pair,
                   <2 x {element}> <{element} {two}, {element} zeroinitializer>, {element} %addend)
               ret {element} %result
             }}"
        );
        for cpu in ["gfx1100", "gfx1201"] {
            let assembly = compile_with_repairs(&ir, cpu, SELECTION_DAG).unwrap();
            // 0x20000 is 0x4000 with its bits reversed.
            assert!(assembly.contains("v_bfrev_b32_e32 v2, 0x20000"), "{assembly}");
            assert!(
                assembly.lines().any(|line| line.contains("v_dot2") && line.contains(" v2, ")),
                "{assembly}"
            );
        }
    }
}

#[test]
fn a_remaining_dot2_inline_constant_becomes_a_literal() {
    let cases = [
        ("v_dot2_f16_f16 v0.l, v0, 2.0, v1.l", "v_dot2_f16_f16 v0.l, v0, lit(0x4000), v1.l"),
        ("v_dot2_f16_f16 v0.l, -0.5, s0, 1.0", "v_dot2_f16_f16 v0.l, lit(0xb800), s0, 1.0"),
        ("v_dot2_f16_f16 v0.l, 0.15915494, v0, v1.l", "v_dot2_f16_f16 v0.l, lit(0x3118), v0, v1.l"),
        ("v_dot2_bf16_bf16 v0.l, 1.0, 0, v1.l", "v_dot2_bf16_bf16 v0.l, lit(0x3f80), 0, v1.l"),
    ];
    for (original, expected) in cases {
        assert_eq!(patch_lines("gfx1100", &[original]).unwrap(), [expected]);
    }
    assert_eq!(patch_lines("gfx1100", &["v_dot2_f16_f16 v0.l, v0, 0, 2.0"]), None);
}

#[test]
fn a_contracted_dot2_is_unsound_only_where_it_flushes_against_the_mode() {
    let contracted = "
        define float @dot(float %accumulator, <2 x half> %a, <2 x half> %b) #0 {
          %a0 = extractelement <2 x half> %a, i32 0
          %a1 = extractelement <2 x half> %a, i32 1
          %b0 = extractelement <2 x half> %b, i32 0
          %b1 = extractelement <2 x half> %b, i32 1
          %x0 = fpext half %a0 to float
          %x1 = fpext half %a1 to float
          %y0 = fpext half %b0 to float
          %y1 = fpext half %b1 to float
          %inner = call contract float @llvm.fma.f32(float %x1, float %y1, float %accumulator)
          %result = call contract float @llvm.fma.f32(float %x0, float %y0, float %inner)
          ret float %result
        }";
    let explicit = "
        define float @dot(half %accumulator, <2 x half> %a, <2 x half> %b) {
          %wide = fpext half %accumulator to float
          %result = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %b, float %wide, i1 false)
          ret float %result
        }";
    assert!(
        compile_with_repairs(contracted, "gfx90a", SELECTION_DAG).unwrap_err().contains("flushes denormals")
    );
    let options = Options { mcpu: Some("gfx90a".into()), ..Options::default() };
    let output =
        eggsel::select("test.ll", contracted.as_bytes(), &RuleSet::builtin().unwrap(), &options).unwrap();
    assert_eq!(list_mnemonics(&String::from_utf8(output.code).unwrap(), "v_"), ["v_fma_mix_f32"; 2]);
    let flushing = format!("{contracted}\nattributes #0 = {{ \"denormal-fp-math\"=\"preserve-sign\" }}");
    for (ir, cpu) in [(contracted, "gfx942"), (&flushing, "gfx90a"), (explicit, "gfx90a")] {
        assert!(compile_with_repairs(ir, cpu, SELECTION_DAG).unwrap().contains("v_dot2"), "{cpu} {ir}");
    }
}

#[test]
fn mad_mix_is_expanded_where_f16_denormals_are_kept() {
    let create_ir = |attribute: &str| {
        format!(
            r#"define <2 x half> @mad(<2 x half> %a, float %b, float %c, <2 x half> %old) #0 {{
                 %high = extractelement <2 x half> %a, i32 1
                 %negated = fneg half %high
                 %x = fpext half %negated to float
                 %wide = call float @llvm.fmuladd.f32(float %x, float %b, float %c)
                 %narrow = fptrunc float %wide to half
                 %result = insertelement <2 x half> %old, half %narrow, i32 1
                 ret <2 x half> %result
               }}
               attributes #0 = {{ "{attribute}"="preserve-sign,preserve-sign" }}"#
        )
    };
    let flushing = compile_with_repairs(&create_ir("denormal-fp-math"), "gfx900", SELECTION_DAG).unwrap();
    assert!(flushing.contains("v_mad_mixhi_f16"), "{flushing}");
    let assembly = compile_with_repairs(&create_ir("denormal-fp-math-f32"), "gfx900", SELECTION_DAG).unwrap();
    let vector_code: Vec<_> = assembly.lines().map(str::trim).filter(|line| line.starts_with("v_")).collect();
    let expected = [
        "v_cvt_f32_f16_sdwa v0, v0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1",
        "v_mad_f32 v0, -v0, v1, v2",
        "v_cvt_f16_f32_sdwa v0, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD",
        "v_bfi_b32 v0, s4, v0, v3",
    ];
    assert_eq!(vector_code, expected);
    assert!(assembly.contains("s_mov_b32 s4, 0xffff0000"), "{assembly}");
}

#[test]
fn a_d16_gather_has_four_result_registers() {
    let ir = "
        define amdgpu_ps <2 x float> @gather(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
          %texels = call <4 x half> @llvm.amdgcn.image.gather4.lz.2d.v4f16.f32.v8i32.v4i32(i32 1, float %u, float %v,
              <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          %result = bitcast <4 x half> %texels to <2 x float>
          ret <2 x float> %result
        }";
    for (cpu, registers) in [("gfx810", "v[0:3]"), ("gfx900", "v[0:3]"), ("gfx1030", "v[0:1]")] {
        let assembly = compile_with_repairs(ir, cpu, GLOBAL_ISEL).unwrap();
        assert!(assembly.contains(&format!("image_gather4_lz {registers}")), "{assembly}");
    }
}

#[test]
fn a_wait_state_separates_a_wide_store_from_a_write_of_its_data() {
    const STORE: &str = "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen";
    let affected: [&[&str]; 4] = [
        &[STORE, "v_pk_mul_f32 v[6:7], v[0:1], v[0:1]"],
        &[STORE, "; %bb.1:", ".LBB0_1:", "v_mov_b32_e32 v4, 0"],
        &[STORE, "v_swap_b32 v0, v7"],
        &["buffer_store_dwordx3 a[0:2], off, s[0:3], s4", "v_accvgpr_write_b32 a2, v0"],
    ];
    for lines in affected {
        assert_eq!(patch_lines("gfx950", lines).unwrap(), [&[lines[0], "s_nop 0"], &lines[1..]].concat());
        assert_eq!(patch_lines("gfx90a", lines), None);
    }
    let unaffected: [&[&str]; 4] = [
        &[STORE, "v_mov_b32_e32 v8, v4"],
        &[STORE, "v_accvgpr_write_b32 a4, v0"],
        &[STORE, "s_cbranch_scc0 .LBB0_1", "v_mov_b32_e32 v4, 0"],
        &["buffer_store_dwordx2 v[4:5], off, s[0:3], s4", "v_mov_b32_e32 v4, 0"],
    ];
    unaffected.into_iter().for_each(|lines| assert_eq!(patch_lines("gfx942", lines), None, "{lines:?}"));
}

#[test]
fn a_pair_with_equal_parity_is_commuted_or_split() {
    let cases: [(&str, &[&str]); 5] = [
        (
            "v_dual_sub_f32 v0, v0, v1 :: v_dual_mul_f32 v1, v2, v3",
            &["v_dual_subrev_f32 v0, v1, v0 :: v_dual_mul_f32 v1, v2, v3"],
        ),
        (
            "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v6",
            &["v_dual_mov_b32 v0, v4 :: v_dual_add_nc_u32 v1, 0, v6"],
        ),
        (
            "v_dual_cndmask_b32 v0, v2, v1 :: v_dual_fmaak_f32 v1, s0, v3, 0x41200000",
            &["v_cndmask_b32_e32 v0, v2, v1, vcc_lo", "v_fmaak_f32 v1, s0, v3, 0x41200000"],
        ),
        (
            "v_dual_mul_f32 v0, 2.0, v2 :: v_dual_lshlrev_b32 v1, 1, v0",
            &["v_lshlrev_b32_e32 v1, 1, v0", "v_mul_f32_e32 v0, 2.0, v2"],
        ),
        (
            "v_dual_dot2acc_f32_f16 v0, v2, v4 :: v_dual_mul_dx9_zero_f32 v1, v4, v6",
            &["v_dot2acc_f32_f16 v0, v2, v4", "v_mul_dx9_zero_f32_e32 v1, v4, v6"],
        ),
    ];
    for (pair, expected) in cases {
        assert_eq!(patch_lines("gfx1100", &[pair]).unwrap(), expected);
        assert_eq!(patch_lines("gfx1201", &[pair]), None);
        assert_eq!(patch_lines("gfx1100", &[";;#ASMSTART", pair, ";;#ASMEND"]), None);
    }
    assert_eq!(patch_lines("gfx1150", &["v_dual_add_f32 v0, v0, v1 :: v_dual_mul_f32 v1, v3, v2"]), None);
}

#[test]
fn delay_hints_follow_a_split_pair() {
    let original = [
        "v_mov_b32_e32 v2, 0",
        "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)",
        "v_dual_mul_f32 v0, 2.0, v2 :: v_dual_add_f32 v1, 1.0, v4",
        "v_not_b32_e32 v5, v0",
        "s_delay_alu instid0(VALU_DEP_3)",
        "v_not_b32_e32 v6, v2",
    ];
    let expected = [
        "v_mov_b32_e32 v2, 0",
        "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)",
        "v_mul_f32_e32 v0, 2.0, v2",
        "v_add_f32_e32 v1, 1.0, v4",
        "v_not_b32_e32 v5, v0",
        "s_delay_alu instid0(VALU_DEP_4)",
        "v_not_b32_e32 v6, v2",
    ];
    assert_eq!(patch_lines("gfx1100", &original).unwrap(), expected);
}

#[test]
fn a_64_bit_shift_does_not_read_its_amount_from_the_last_vgpr() {
    const WAITS: &str = "s_waitcnt vmcnt(0) lgkmcnt(0); s_nop 2";
    let cases = [
        (
            "v_lshlrev_b64 v[2:3], v7, v[0:1]",
            "v_mov_b32_e32 v2, v7; v_lshlrev_b64 v[2:3], v2, v[0:1]".to_owned(),
        ),
        (
            "v_lshrrev_b64 v[0:1], v7, v[0:1]",
            format!(
                "{WAITS}; v_swap_b32 v2, v7; v_lshrrev_b64 v[0:1], v2, v[0:1]; v_swap_b32 v2, v7; s_nop 1"
            ),
        ),
        (
            "v_ashrrev_i64 v[6:7], v7, v[6:7]",
            format!(
                "{WAITS}; v_swap_b32 v0, v6; v_swap_b32 v1, v7; v_ashrrev_i64 v[0:1], v1, v[0:1]; \
                 v_swap_b32 v0, v6; v_swap_b32 v1, v7; s_nop 1"
            ),
        ),
    ];
    for (shift, expected) in cases {
        assert_eq!(patch_lines("gfx942", &[shift]).unwrap().join("; "), expected);
        assert_eq!(patch_lines("gfx942", &[shift, "v_mov_b32_e32 v8, 0"]), None);
    }
    assert_eq!(patch_lines("gfx950", &["v_lshlrev_b64 v[2:3], v6, v[0:1]"]), None);
}

#[test]
fn a_kernel_with_a_stack_gets_the_pairs_of_one_without() {
    let create_ir = |statements: &str| {
        format!(
            "define amdgpu_kernel void @chains(ptr addrspace(1) %pointer) {{
               {statements}
               %lane = call i32 @llvm.amdgcn.workitem.id.x()
               %address = getelementptr <2 x float>, ptr addrspace(1) %pointer, i32 %lane
               %a = load <2 x float>, ptr addrspace(1) %address
               %b = fmul <2 x float> %a, %a
               %c = fsub <2 x float> %b, %a
               %d = fmul <2 x float> %c, %b
               %e = fsub <2 x float> %d, %c
               store <2 x float> %e, ptr addrspace(1) %address
               ret void
             }}"
        )
    };
    let stack = "%slot = alloca i32, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %slot";
    for (statements, scratch_size) in [("", 0), (stack, 8)] {
        let assembly = select_own_code(&create_ir(statements), "gfx1100", "");
        assert!(assembly.matches("_f32 ").count() == 8 && !assembly.contains("_f32_e32"), "{assembly}");
        assert!(
            assembly.contains(&format!(".amdhsa_private_segment_fixed_size {scratch_size}\n")),
            "{assembly}"
        );
        let target = create_target("gfx1100", "");
        assert_eq!(patch_assembly(&assembly, |_| Some(&target)), None);
    }
}
