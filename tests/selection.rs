//! What eggsel selects. Each file under `tests/cases` names its processors in its header, and has a
//! snapshot of the final instructions beside it. `cargo insta review` accepts a change.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use eggsel::{Options, Report, RuleSet, Start};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")
}

fn header<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.strip_prefix([';', '#'])?.trim_start().strip_prefix(key)?.strip_prefix(": "))
}

/// eggsel's own code from generic MIR.
fn own(mcpu: &str) -> Options {
    Options {
        mcpu: Some(mcpu.into()),
        from: Start::Generic,
        no_fallback: true,
        verify_machineinstrs: true,
        ..Options::default()
    }
}

fn select(text: &str, mcpu: &str) -> (Vec<String>, Report) {
    select_with(text, &own(mcpu))
}

/// The labels and instructions of the final code, without those that only wait or return.
fn select_with(text: &str, options: &Options) -> (Vec<String>, Report) {
    let output = eggsel::select("test", text.as_bytes(), &RULES, options)
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let assembly = String::from_utf8(output.code).unwrap();
    let units = ["v_", "s_", "ds_", "global_", "flat_", "scratch_", "buffer_", ".LBB"];
    let idle = ["s_wait", "s_nop", "s_delay_alu", "s_clause", "s_setpc", "s_endpgm"];
    let starts = |line: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    let lines = assembly.lines().map(|line| line.split(';').next().unwrap().trim());
    (
        lines.filter(|line| starts(line, &units) && !starts(line, &idle)).map(str::to_owned).collect(),
        output.report,
    )
}

fn count(code: &[String], text: &str) -> usize {
    code.iter().filter(|line| line.contains(text)).count()
}

fn check_folder(name: &str) {
    let folder = cases().join(name);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|kind| kind == "ll" || kind == "mir")) {
        let (stem, text) = (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let listings = header(&text, "mcpu").unwrap().split(' ').map(|mcpu| {
            let (code, _) = select(&text, mcpu);
            if let Some(known) = header(&text, "known") {
                assert!(code.len() <= known.parse().unwrap(), "{stem} is longer than {known}: {code:#?}");
            }
            format!("; {mcpu}\n{}\n", code.join("\n"))
        });
        let listing = listings.collect::<Vec<_>>().join("\n");
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(stem, listing);
        });
    }
}

#[test]
fn mission() {
    check_folder("mission");
}

#[test]
fn traps() {
    check_folder("traps");
}

#[test]
fn kernels() {
    check_folder("kernels");
}

#[test]
fn hand_written_mir() {
    check_folder("mir");
}

/// What makes each trap's code right under the default options, where LLVM's shorter code competes.
mod avoided {
    use super::*;

    fn trap(name: &str) -> Vec<String> {
        let text = fs::read_to_string(cases().join(format!("traps/{name}.ll"))).unwrap();
        select_with(&text, &Options { mcpu: header(&text, "mcpu").map(str::to_owned), ..Options::default() })
            .0
    }

    fn position(code: &[String], text: &str) -> usize {
        code.iter().position(|line| line.contains(text)).unwrap_or_else(|| panic!("no {text} in {code:#?}"))
    }

    #[test]
    fn a_divergent_descriptor_is_read_inside_a_loop() {
        let code = trap("divergent_descriptor_needs_waterfall");
        let order = [".LBB", "v_readfirstlane", "s_and_saveexec", "buffer_load", "s_cbranch_execnz"];
        assert!(order.map(|text| position(&code, text)).is_sorted(), "{code:#?}");
        assert_eq!(count(&code, "v_readfirstlane"), 4);
    }

    #[test]
    fn the_result_of_med3_is_negated_and_not_its_inputs() {
        assert_eq!(
            trap("fneg_of_med3_with_nan"),
            ["v_med3_f32 v0, v0, v1, v2", "v_xor_b32_e32 v0, 0x80000000, v0"]
        );
    }

    #[test]
    fn the_half_that_mixlo_keeps_is_cleared() {
        let code = trap("mixlo_keeps_high_half");
        assert!(position(&code, "v_fma_mixlo_f16") < position(&code, "v_and_b32_e32 v0, 0xffff"));
    }

    #[test]
    fn a_sum_that_may_wrap_is_no_offset() {
        let code = trap("offset_fold_across_wrap");
        assert_eq!((count(&code, "v_add_u32_e32 v0, 16"), count(&code, "offset")), (1, 0), "{code:#?}");
    }

    #[test]
    fn a_scalar_load_gets_no_part_that_may_be_unaligned() {
        let ir = "define amdgpu_ps i32 @f(ptr addrspace(4) inreg %base, i32 inreg %index) {
              %wide = zext i32 %index to i64
              %indexed = getelementptr i8, ptr addrspace(4) %base, i64 %wide
              %address = getelementptr i8, ptr addrspace(4) %indexed, i64 2
              %r = load i32, ptr addrspace(4) %address, align 4
              ret i32 %r
            }";
        let (code, _) = select(ir, "gfx1100");
        assert!(code[position(&code, "s_load_b32")].ends_with("], 0x0"), "{code:#?}");
    }

    #[test]
    fn a_phi_behind_a_divergent_branch_is_in_a_vgpr() {
        let code = trap("phi_of_uniforms_after_divergent_branch");
        let constant = &code[position(&code, ", 5")];
        assert!(constant.starts_with("v_mov_b32") && count(&code, "s_mul") == 0, "{code:#?}");
    }

    #[test]
    fn a_24_bit_quotient_is_corrected_downwards() {
        let code = trap("divide_24_bit_by_reciprocal");
        assert_eq!(count(&code, "v_cmp_ge_f32"), 0, "{code:#?}");
        assert_eq!((count(&code, "v_fma"), count(&code, "v_ashrrev_i32")), (2, 1), "{code:#?}");
    }

    #[test]
    fn a_product_through_fma_adds_minus_zero() {
        let code = trap("multiply_as_mix_fma_loses_minus_zero");
        assert!(code.iter().all(|line| !line.ends_with(", 0")), "{code:#?}");
    }

    #[test]
    fn integer_packed_operands_are_not_negated() {
        let code = trap("fneg_into_packed_integer_add");
        assert_eq!((count(&code, "0x80008000"), count(&code, "neg_")), (1, 0), "{code:#?}");
    }

    #[test]
    fn a_float_operand_is_not_sign_extended_by_sdwa() {
        let code = trap("signed_high_half_as_float");
        assert_eq!((count(&code, "v_ashrrev_i32"), count(&code, "sdwa")), (1, 0), "{code:#?}");
    }
}

mod indexing {
    use super::*;

    /// A shader that reads or writes a vector at a run-time index. `inreg` makes an argument uniform.
    fn access(lanes: u32, bits: u32, vector: &str, index: &str, write: bool) -> String {
        let ty = format!("<{lanes} x i{bits}>");
        let (operation, result) = match write {
            true => (format!("insertelement {ty} %v, i{bits} %e, i32 %i"), ty.clone()),
            false => (format!("extractelement {ty} %v, i32 %i"), format!("i{bits}")),
        };
        format!(
            "define amdgpu_gs void @f{lanes}.{bits}.{vector}.{index}.{write}(ptr addrspace(4) {vector} %p, \
               i{bits} {vector} %e, i32 {index} %i, ptr addrspace(1) %out) {{
               %loaded = load {ty}, ptr addrspace(4) %p
               %v = freeze {ty} %loaded
               %r = {operation}
               store {result} %r, ptr addrspace(1) %out
               ret void
             }}\n"
        )
    }

    #[test]
    fn a_short_vector_is_a_tree_of_selects() {
        let (code, _) = select(&access(4, 32, "", "", false), "gfx1100");
        assert_eq!(
            (count(&code, "v_cndmask") + count(&code, "v_bfi"), count(&code, "movrel")),
            (3, 0),
            "{code:#?}"
        );
    }

    #[test]
    fn a_uniform_index_addresses_registers_indirectly() {
        for (vector, mcpu, instruction) in [
            ("inreg", "gfx942", "s_movrels_b32"),
            ("", "gfx942", "s_set_gpr_idx_on"),
            ("", "gfx1100", "v_movrels_b32"),
        ] {
            let (code, _) = select(&access(16, 32, vector, "inreg", false), mcpu);
            assert_eq!((count(&code, instruction), count(&code, ".LBB")), (1, 0), "{code:#?}");
        }
    }

    #[test]
    fn a_waterfall_moves_its_scalar_result_inside_the_loop() {
        let (code, _) = select(&access(32, 32, "inreg", "", false), "gfx942");
        let body: Vec<_> = code.iter().skip_while(|line| !line.starts_with("s_movrels_b32")).collect();
        let scalar = body[0].split([' ', ',']).nth(1).unwrap();
        let end = body.iter().position(|line| line.starts_with("s_cbranch_execnz")).unwrap();
        assert!(
            body[..end].iter().any(|line| line.starts_with("v_mov_b32") && line.ends_with(scalar)),
            "{code:#?}"
        );
    }

    #[test]
    fn every_mix_is_selected_without_llvm() {
        let mut module = String::new();
        for (lanes, bits) in [(4, 16), (64, 16), (5, 32), (32, 32), (2, 64), (16, 64)] {
            for (vector, index) in [("", ""), ("", "inreg"), ("inreg", ""), ("inreg", "inreg")] {
                module.extend([false, true].map(|write| access(lanes, bits, vector, index, write)));
            }
        }
        for mcpu in ["gfx942", "gfx1100"] {
            let (code, report) = select(&module, mcpu);
            assert!(report.functions.iter().all(|function| function.passed_through == 0));
            assert_eq!((report.functions.len(), count(&code, "scratch_")), (48, 0));
        }
    }
}

#[test]
fn mir_from_every_stage_is_selected() {
    let stages = [
        "irtranslator",
        "amdgpu-prelegalizer-combiner",
        "legalizer",
        "amdgpu-postlegalizer-combiner",
        "amdgpu-global-isel-divergence-lowering",
        "regbankselect",
        "amdgpu-regbank-combiner",
    ];
    let files = [
        "kernels/masks_through_divergent_control",
        "kernels/uniform_booleans",
        "traps/divergent_descriptor_needs_waterfall",
    ];
    for (file, stage) in files.iter().flat_map(|file| stages.map(|stage| (file, stage))) {
        let llc = Command::new(eggsel::find_llc().unwrap())
            .args([
                "-mtriple=amdgcn-amd-amdhsa",
                "-mcpu=gfx942",
                "-global-isel",
                "-o=-",
                &format!("-stop-after={stage}"),
            ])
            .arg(cases().join(format!("{file}.ll")))
            .output()
            .unwrap();
        let (code, report) = select(&String::from_utf8(llc.stdout).unwrap(), "gfx942");
        assert_eq!(report.functions[0].passed_through, 0, "{file} after {stage}");
        // A uniform compare has a 32-bit result after bank selection, and must still read whole words.
        assert_eq!(
            count(&code, "s_cmp_lt_i32") + count(&code, "s_cmp_ge_i32") > 0,
            file.ends_with("booleans"),
            "{code:#?}"
        );
    }
}

#[test]
fn a_multiply_add_of_two_constants_keeps_one_literal() {
    let text = "define float @f(float %x) {
        %y = fmul float %x, %x
        %z = call float @llvm.fma.f32(float %y, float 1000.0, float 77.0)
        ret float %z
    }";
    for mcpu in ["gfx1010", "gfx1100", "gfx1201"] {
        for extraction in [eggsel::Extraction::Exact, eggsel::Extraction::Greedy] {
            let options = Options { extraction, ..own(mcpu) };
            let output = eggsel::select("test", text.as_bytes(), &RULES, &options).unwrap();
            let assembly = String::from_utf8(output.code).unwrap();
            for constant in ["0x447a0000", "0x429a0000"] {
                assert_eq!(assembly.matches(constant).count(), 1, "{assembly}");
            }
        }
    }
}
