//! `eggsel llc`, and linked code objects.

use crate::common::{Folder, SAXPY, eggsel};
use crate::{assert_has, llvm, shell, texts};

fn folder() -> Folder {
    Folder::with(&[("k.ll", SAXPY)])
}

#[test]
fn every_spelling_of_the_line_gives_what_select_does() {
    let folder = folder();
    let expected = folder.eggsel("select k.ll --mcpu gfx1100 --mattr +wavefrontsize64");
    assert_has(&expected, &[".amdhsa_wavefront_size32 0"]);
    folder.write("my arguments", "\u{feff}-O3 '-mcpu=gfx1100'\r\n-mattr=+wavefrontsize64\r\n");
    for line in [
        "-O3 -mcpu=gfx1100 -mattr=+wavefrontsize64 k.ll -o -",
        "k.ll --mcpu gfx1100 -O=3 -mattr +wavefrontsize64 --filetype asm -o=- -j1 --no-cache",
        "-O1 -mcpu=gfx900 -O 3 -mcpu=gfx1100 -mattr=-wavefrontsize64 -mattr=+wavefrontsize64 < k.ll",
        "-march=amdgcn -mtriple=amdgcn-amd-amdhsa -x ir @'my arguments' - < k.ll",
    ] {
        assert_eq!(folder.succeed(&mut shell(&format!("eggsel llc {line}"))), expected, "{line}");
    }
}

#[test]
fn the_output_is_named_as_llc_names_it() {
    let folder = Folder::with(&[("a.ll", SAXPY), ("b.ir", SAXPY), ("c.ll", SAXPY)]);
    for line in ["a.ll", "a.ll -filetype=obj", "b.ir", "c.ll -filetype=null", "a.ll -o text.o"] {
        assert_eq!(folder.eggsel(&format!("llc -mcpu=gfx942 {line}")), "");
    }
    assert_eq!(folder.list(""), ["a.ll", "a.o", "a.s", "b.ir", "b.ir.s", "c.ll", "text.o"]);
    assert_has(&folder.succeed(&mut llvm("llvm-objdump", "-d a.o")), &["<saxpy>:", "s_endpgm"]);
    assert_eq!(folder.read("text.o"), folder.read("a.s"));
}

#[test]
fn other_options_reach_the_passes_on_both_sides_of_selection() {
    let array = "define amdgpu_kernel void @pick(ptr addrspace(1) %out, i32 %i, i32 %j) {
      %array = alloca [4 x i32], addrspace(5)
      %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
      store i32 7, ptr addrspace(5) %to
      %from = getelementptr i32, ptr addrspace(5) %array, i32 %j
      %value = load i32, ptr addrspace(5) %from
      store i32 %value, ptr addrspace(1) %out
      ret void\n}";
    let folder = Folder::with(&[("k.ll", array)]);
    let plain = folder.eggsel("llc -mcpu=gfx942 k.ll -o -");
    assert!(!plain.contains("scratch_store") && !plain.contains(".text.pick"), "{plain}");
    let options =
        "-disable-promote-alloca-to-lds -disable-promote-alloca-to-vector -amdhsa-code-object-version 5";
    let changed = folder.eggsel(&format!("llc -mcpu=gfx942 {options} -function-sections k.ll -o -"));
    assert_has(&changed, &["scratch_store", ".text.pick", ".amdhsa_code_object_version 5"]);
}

/// Triton asks for fusion in this way, and puts no flag on its instructions.
#[test]
fn fp_contract_allows_eggsel_to_fuse() {
    let sum = "define float @f(float %a, float %b, float %c) {
      %product = fmul float %a, %b
      %sum = fadd float %product, %c
      ret float %sum\n}";
    let folder = Folder::with(&[("k.ll", sum)]);
    for from in ["generic", "selected"] {
        let fuses = |mode| {
            let line = format!("llc -mcpu=gfx1030 k.ll -o - --no-fallback --from {from} -fp-contract={mode}");
            folder.eggsel(&line).contains("v_fma")
        };
        assert_eq!([fuses("fast"), fuses("on"), fuses("off")], [true, false, false], "{from}");
    }
}

#[test]
fn options_for_the_look_of_assembly_do_not_change_the_code() {
    let folder = folder();
    let object = |options: &str| {
        folder.eggsel(&format!("llc -mcpu=gfx942 k.ll{options}"));
        folder
            .succeed(&mut llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj k.s -o k.o"));
        folder.succeed(&mut llvm("llvm-objdump", "-d k.o"))
    };
    assert_eq!(object(""), object(" -asm-verbose=0"));
    assert!(!folder.read("k.s").contains("; NumVgprs"));
}

#[test]
fn the_level_is_passed_on_and_at_zero_the_code_is_llcs() {
    let folder = folder();
    let arguments = "-O0 -mcpu=gfx942 k.ll -o -";
    assert_eq!(folder.eggsel(&format!("llc {arguments}")), folder.succeed(&mut llvm("llc", arguments)));
    assert_has(&folder.errors(&format!("llc {arguments} --no-fallback")), &["-O0", "--no-fallback"]);

    let llc = folder.wrap_llc("printf '%s\\n' \"$@\" | grep '^-O' | tail -n 1 >> levels");
    for (option, level) in [(" -O1", "-O1"), ("", "-O2"), (" -O3", "-O3")] {
        folder.write("levels", "");
        let line = format!("llc -mcpu=gfx942 k.ll --no-fallback -verify-machineinstrs{option}");
        folder.succeed(eggsel(&line).env("EGGSEL_LLC", &llc));
        let levels = folder.read("levels");
        assert!(levels.lines().count() > 1 && levels.lines().all(|line| line == level), "{levels}");
    }
}

#[test]
fn the_triple_of_the_line_wins() {
    let folder = Folder::with(&[("k.ll", &SAXPY.replace("amdgcn-amd-amdhsa", "x86_64-linux-gnu"))]);
    let code = folder.eggsel("llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1030 k.ll -o -");
    assert_has(&code, &[".AMDGPU.config"]);
    assert!(!code.contains(".amdhsa_kernel"));
    assert_has(&folder.errors("llc -mtriple=nvptx64 -mcpu=gfx1030 k.ll"), &["nvptx64", "amdgcn"]);
}

#[test]
fn a_code_object_has_the_target_id_of_the_line_or_of_the_functions() {
    let own = SAXPY.replace("%n) {", r#"%n) "target-cpu"="gfx90a" "target-features"="+xnack,-sramecc" {"#);
    let folder = Folder::with(&[("k.ll", SAXPY), ("own.ll", &own)]);
    for (line, target) in [
        ("llc -mcpu=gfx942:xnack- -filetype=hsaco k.ll -o k.hsaco", "gfx942:xnack-"),
        ("llc -filetype=hsaco own.ll -o k.hsaco", "gfx90a:sramecc-:xnack+"),
        ("select k.ll --mcpu gfx942:sramecc+:xnack+ -o k.hsaco", "gfx942:sramecc+:xnack+"),
    ] {
        folder.eggsel(line);
        let elf = folder.succeed(&mut llvm("llvm-readelf", "-h -l --notes --dyn-syms k.hsaco"));
        assert_has(&elf, &["DYN (Shared object file)", "LOAD", "saxpy.kd", &format!("amdhsa--{target}'")]);
    }
    assert_has(&folder.errors("llc -mcpu=gfx942:xnack k.ll"), &["gfx942:xnack", "xnack+"]);
}

#[test]
fn a_code_object_that_could_not_load_is_not_made() {
    let caller = "declare void @elsewhere()\ndefine amdgpu_kernel void @k() {\n  call void @elsewhere()\n  ret void\n}";
    let folder = Folder::with(&[("k.ll", caller)]);
    assert_has(
        &folder.errors("select k.ll --mcpu gfx942 --emit hsaco -o out"),
        &["undefined symbol: elsewhere"],
    );
    let without_lld = folder.run(eggsel("select k.ll --mcpu gfx942 -o k.hsaco").env("EGGSEL_LLD", "absent"));
    assert_has(&texts(without_lld, 1).1, &["apt-get install lld-22", "EGGSEL_LLD"]);
    assert_eq!(folder.list(""), ["k.ll"]);
}

#[test]
fn a_line_that_cannot_be_followed_is_explained() {
    let folder = folder();
    for (line, status, expected) in [
        ("k.ll k.ll", 2, "one input"),
        ("k.ll -o", 2, "-o needs a value"),
        ("k.ll -O=4", 2, "0, 1, 2 or 3"),
        ("k.ll -filetype=pdf", 2, "'pdf'"),
        ("k.ll -march=x86-64", 2, "only for amdgcn"),
        ("k.ll -stop-after=greedy", 2, "-stop-after"),
        ("k.ll -function-section", 1, "Did you mean '--function-sections'"),
        ("@absent", 1, "cannot read absent"),
        ("k.ll -global-isel -o -", 0, "-global-isel is ignored"),
    ] {
        assert_has(
            &texts(folder.run(&mut eggsel(&format!("llc -mcpu=gfx942 {line}"))), status).1,
            &[expected],
        );
    }
    assert_eq!(folder.list(""), ["k.ll"]);
}

#[test]
fn a_probe_gets_the_answer_of_llc() {
    assert_has(&folder().eggsel("llc --version"), &["LLVM version 22.", "amdgcn", "eggsel "]);
    assert_has(&folder().eggsel("llc -mcpu=help"), &["gfx942", "wavefrontsize64"]);
}

#[test]
fn march_selects_the_abi_that_llc_does() {
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n  store i32 1, ptr addrspace(1) %out\n  ret void\n}";
    let directory = Folder::with(&[("k.ll", kernel)]);
    let arguments = "-march=amdgcn -mcpu=gfx900 k.ll -o -";
    let get_isa =
        |code: String| code.lines().find(|line| line.contains(".amd_amdgpu_isa")).unwrap().to_owned();
    let code = directory.eggsel(&format!("llc {arguments} --no-fallback"));
    assert_has(&code, &[".AMDGPU.config", "0x24"]);
    assert_eq!(get_isa(code), get_isa(directory.succeed(&mut llvm("llc", arguments))));
}

#[test]
fn unknown_targets_get_llcs_code_and_one_warning() {
    let unnamed = SAXPY.replace("@saxpy", "@0");
    let directory = Folder::with(&[
        ("k.ll", SAXPY),
        ("unnamed.ll", &unnamed),
        ("empty.ll", "define void @f() {\n  ret void\n}"),
    ]);
    for (arguments, reason) in [
        ("k.ll", "no processor"),
        ("-mcpu=gfx1250 k.ll", "gfx1250"),
        ("-march=r600 -mcpu=redwood empty.ll", "r600"),
        ("-mcpu=gfx942 unnamed.ll", "unnamed"),
    ] {
        let arguments = format!("{arguments} -o -");
        let (code, warnings) = texts(directory.run(&mut eggsel(&format!("llc {arguments}"))), 0);
        assert_eq!(code, directory.succeed(&mut llvm("llc", &arguments)), "{arguments}");
        assert!(warnings.lines().count() == 1 && warnings.contains(reason), "{warnings}");
    }
    assert_has(&directory.errors("llc -mcpu=gfx1250 k.ll --no-fallback"), &["unknown processor"]);
    assert_has(&directory.errors("select --mcpu gfx1250 k.ll"), &["unknown processor"]);
}

#[test]
fn remarks_describe_the_emitted_code() {
    let directory = folder();
    for cpu in ["gfx942", "gfx1100"] {
        let code =
            directory.eggsel(&format!("llc -O3 -mcpu={cpu} k.ll -o - -pass-remarks-output=remarks.yaml"));
        let emitted = code
            .lines()
            .filter(|line| line.strip_prefix('\t').is_some_and(|it| it.starts_with(char::is_lowercase)));
        let remarks = directory.read("remarks.yaml");
        assert_eq!(remarks.matches("InstructionCount").count(), 1, "{remarks}");
        assert_has(&remarks, &[&format!("NumInstructions: '{}'", emitted.count())]);
    }
}

#[test]
fn patched_object_has_the_instructions_of_the_patched_assembly() {
    let function = "define <2 x float> @f(float %a, float %b, float %c, float %d) {
      %sum = fadd float %a, %b
      %product = fmul float %c, %d
      %low = insertelement <2 x float> poison, float %sum, i32 0
      %result = insertelement <2 x float> %low, float %product, i32 1
      ret <2 x float> %result\n}";
    let directory = Folder::with(&[("k.ll", &format!("{SAXPY}{function}"))]);
    let list_vector_instructions = |code: String| -> Vec<String> {
        let lines = code.lines().filter(|line| line.starts_with("\tv_"));
        lines.map(|line| line.split("//").next().unwrap().trim().to_owned()).collect()
    };
    for triple in ["amdgcn-amd-amdhsa", "amdgcn--amdpal", "amdgcn-mesa-mesa3d", "amdgcn"] {
        let arguments = format!("-O3 -mtriple={triple} -mcpu=gfx1100 k.ll");
        let expected =
            list_vector_instructions(directory.eggsel(&format!("llc {arguments} --effort fast -o -")));
        assert_ne!(
            expected,
            list_vector_instructions(directory.succeed(&mut llvm("llc", &format!("{arguments} -o -"))))
        );
        directory.eggsel(&format!("llc {arguments} --effort fast -filetype=obj"));
        assert_eq!(
            list_vector_instructions(directory.succeed(&mut llvm("llvm-objdump", "-d k.o"))),
            expected,
            "{triple}"
        );
    }
}

#[test]
fn failure_that_names_no_function_drops_one_candidate_of_one_function() {
    let functions = "define i32 @good(i32 %a, i32 %b) {\n  %r = add i32 %a, %b\n  ret i32 %r\n}
        define i32 @bad(i32 %a, i32 %b) {\n  %r = xor i32 %a, %b\n  ret i32 %r\n}";
    let directory = Folder::with(&[("k.ll", functions)]);
    // This llc fails without a message on MIR that has the xor.
    let llc = directory.wrap_llc(&format!(
        r#"case "$*" in *-x=mir*) input=$(cat); case "$input" in *V_XOR*) exit 1;; esac
           printf '%s\n' "$input" | {:?} "$@"; exit;; esac"#,
        eggsel::find_llc().unwrap()
    ));
    let mut command = eggsel("llc -mcpu=gfx942 k.ll --from generic --report r.json -o -");
    let (code, warnings) = texts(directory.run(command.env("EGGSEL_LLC", &llc)), 0);
    assert_has(&code, &["v_add_u32", "v_xor_b32"]);
    assert_has(&warnings, &["'bad'", "stage: finish"]);
    let report: serde_json::Value = serde_json::from_str(&directory.read("r.json")).unwrap();
    assert_eq!([&report["functions"][0]["source"], &report["functions"][1]["source"]], ["generic", "llvm"]);
}
