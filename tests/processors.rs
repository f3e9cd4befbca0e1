//! Selects small functions for each kind of processor, under each triple, and checks what only some
//! generations need or allow.

mod llvm;

use std::sync::LazyLock;

use eggsel::target::Target;
use eggsel::{Options, Output, RuleSet};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());
const MEMORY: &str = include_str!("inputs/memory.ll");
const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign""#;

fn run(input: &str, cpu: &str, features: &str) -> Output {
    let options = Options {
        mcpu: Some(cpu.into()),
        mattr: features.into(),
        from: eggsel::Start::Generic,
        no_fallback: true,
        verify_machineinstrs: true,
        ..Options::default()
    };
    eggsel::select("input", input.as_bytes(), &RULES, &options)
        .unwrap_or_else(|error| panic!("{cpu}: {error}"))
}

/// The assembly, of which eggsel selected all and which llvm-mc accepts.
fn select(input: &str, cpu: &str, features: &str) -> String {
    let Output { code, report, .. } = run(input, cpu, features);
    for function in report.functions {
        assert_eq!(function.passed_through, 0, "{} on {cpu}", function.name);
    }
    let code = String::from_utf8(code).unwrap();
    let is_instruction =
        |line: &&str| line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let code: String = code
        .lines()
        .filter(|line| is_instruction(line) || line.starts_with(".LBB"))
        .flat_map(|line| [line, "\n"])
        .collect();
    let arguments = format!("-triple=amdgcn -mcpu={cpu} -mattr={features} -filetype=null");
    llvm::succeeds("llvm-mc", &arguments, &code);
    code
}

#[track_caller]
fn assert_has(code: &str, parts: &[&str]) {
    for part in parts {
        let found = part.strip_prefix('!').map_or(code.contains(part), |absent| !code.contains(absent));
        assert!(found, "expected `{part}` in\n{code}");
    }
}

/// A function of `parameters` that returns its last value, `%r`.
fn function(ty: &str, parameters: &str, attributes: &str, body: &str) -> String {
    format!("define {ty} @f({parameters}) {attributes} {{\n{body}\nret {ty} %r\n}}\n")
}

/// Each operation on lane values and on uniform ones.
fn arithmetic() -> String {
    let integers = ["add", "sub", "mul", "shl", "lshr", "ashr", "umin", "uadd.sat", "ssub.sat", "bswap"];
    let floats = ["fadd", "fmul", "fdiv", "minnum", "maximum", "minimumnum", "floor", "canonicalize"];
    let kinds = [
        (["i16", "i32", "i64", "<2 x i16>"], &integers[..]),
        (["half", "float", "double", "<2 x half>"], &floats),
    ];
    let mut module = String::new();
    for (types, operations) in kinds {
        for (ty, bank) in types.iter().flat_map(|ty| [(ty, ""), (ty, "inreg")]) {
            let steps = operations.iter().zip(0..).map(|(&name, step)| match name {
                "bswap" | "floor" | "canonicalize" => format!("call {ty} @llvm.{name}({ty} %v{step})"),
                _ if name.len() > 4 || name == "umin" => {
                    format!("call {ty} @llvm.{name}({ty} %v{step}, {ty} %b)")
                }
                _ => format!("{name} {ty} %v{step}, %b"),
            });
            let body: String =
                steps.zip(1..).map(|(step, number)| format!("%v{number} = {step}\n")).collect();
            let (name, last) = (module.len(), operations.len());
            module += &format!(
                "define {ty} @f{name}({ty} {bank} %v0, {ty} {bank} %b) {FLUSHING} {{\n{body}ret {ty} %v{last}\n}}\n"
            );
        }
    }
    module
}

#[test]
fn memory_and_arithmetic_are_selected_on_every_processor() {
    let module = arithmetic() + MEMORY;
    let targets = llvm::PROCESSORS.map(|cpu| (cpu, ""));
    let others = [
        ("gfx1030", "+wavefrontsize64"),
        ("gfx1201", "+wavefrontsize64"),
        ("gfx900", "+enable-flat-scratch"),
        ("gfx801", ""),
    ];
    llvm::for_each(&[&targets[..], &others].concat(), |(cpu, features)| _ = select(&module, cpu, features));
}

#[test]
fn each_generation_reaches_memory_in_its_own_way() {
    let expected: &[(_, &[_])] = &[
        (
            "gfx600",
            &["addr64 offset:4092", "0x100f000", "s_mov_b32 m0, -1", ", 0xff\n", "!offset0:4", "!dwordx3"],
        ),
        ("gfx700", &["flat_load_dwordx3", ", 0x40000\n", "offset0:4 offset1:5", "offset:16"]),
        ("gfx803", &["flat_load_dword", ", 0x3fc\n", "s_mov_b32 m0, -1"]),
        ("gfx900", &["off offset:4092", "buffer_store_dword", "!m0"]),
        ("gfx1030", &["off offset:2044", "!off offset:4092"]),
        ("gfx1201", &["offset:4096", "s_load_b96", "s_load_u16", "s_barrier_wait -1", "null offen"]),
    ];
    llvm::for_each(expected, |(cpu, parts)| assert_has(&select(MEMORY, cpu, ""), parts));
}

#[test]
fn shaders_work_under_each_triple() {
    let shader = |convention| {
        format!(
            "define {convention} float @{convention}(ptr addrspace(1) inreg %p, float %x, i32 %i) {{
               %array = alloca [8 x float], addrspace(5)
               %element = getelementptr float, ptr addrspace(5) %array, i32 %i
               %y = load volatile float, ptr addrspace(1) %p
               %least = call float @llvm.minnum(float %x, float %y)
               store volatile float %least, ptr addrspace(5) %element
               ret float %least
             }}\n"
        )
    };
    let shaders = ["amdgpu_vs", "amdgpu_ps", "amdgpu_gs", "amdgpu_hs", "amdgpu_gfx"].map(shader).concat();
    let triples = ["amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d"];
    let cases = ["gfx600", "gfx803", "gfx1030", "gfx1201"].map(|cpu| triples.map(|triple| (cpu, triple)));
    llvm::for_each(cases.as_flattened(), |(cpu, triple)| {
        // Under mesa3d, llc's own set-up of a compute shader's stack fails its verifier.
        let compute = if triple.ends_with("mesa3d") { String::new() } else { shader("amdgpu_cs") };
        let code = select(&format!("target triple = \"{triple}\"\n{shaders}{compute}"), cpu, "");
        assert_has(&code, &["v_min_", "!0x100f000"]);
    });
}

#[test]
fn the_size_of_lds_is_a_constant_only_where_llc_lays_it_out() {
    let kernel = "
        @shared = addrspace(3) global [25 x i32] poison
        define amdgpu_kernel void @f() {
          %size = call i32 @llvm.amdgcn.groupstaticsize()
          store volatile i32 %size, ptr addrspace(3) @shared
          ret void
        }";
    for (system, expected) in [("amdhsa", "0x64"), ("amdpal", "0x64"), ("mesa3d", "groupstaticsize@abs32@lo")]
    {
        let output = run(&format!("target triple = \"amdgcn--{system}\"{kernel}"), "gfx900", "");
        assert_has(&String::from_utf8(output.code).unwrap(), &[expected]);
    }
}

#[test]
fn generations_differ_in_arithmetic() {
    let floats =
        |attributes, body| function("float", "float %a, float %b, float %c, half %h", attributes, body);
    let product = "%p = fmul contract float %a, %b\n%r = fadd contract float %p, %c";
    let mixed = "%e = fpext half %h to float\n%p = fmul float %e, %b\n%r = fadd float %p, 2.0";
    let fused = "%e = fpext half %h to float\n%r = call float @llvm.fma(float %e, float %b, float -4.0)";
    let least =
        "%m = call float @llvm.minnum(float %a, float %b)\n%r = call float @llvm.canonicalize(float %m)";
    let minimum = "%r = call float @llvm.minimum.f32(float %a, float %b)";
    let shader = format!(r#"{FLUSHING} "amdgpu-ieee"="false""#);
    let uniform = function("float", "float inreg %a, float inreg %b, float inreg %c", "", product);
    let wide = function("i64", "i64 inreg %a, i64 inreg %b", "", "%p = mul i64 %a, %b\n%r = add i64 %p, %a");
    let logic = function("i32", "i32 %a, i32 %b, i32 %c", "", "%x = and i32 %a, %b\n%r = xor i32 %x, %c");
    let dot = "%r = call i32 @llvm.amdgcn.udot2(<2 x i16> splat (i16 1), <2 x i16> %v, i32 %sum, i1 true)";
    let dot = function("i32", "<2 x i16> %v, i32 %sum", "", dot);
    let bytes = function(
        "i32",
        "i32 %a, i32 %b",
        "",
        "%r = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 1, i1 false)",
    );
    let cases: &[(_, _, &[_])] = &[
        ("gfx803", floats(FLUSHING, product), &["v_ma", "!v_mul", "!v_fma"]),
        ("gfx803", floats("", product), &["v_mul_f32", "v_add_f32"]),
        ("gfx900", floats("", product), &["v_fma_f32"]),
        ("gfx900", floats(r#""denormal-fp-math"="preserve-sign""#, mixed), &["v_mad_mix_f32", "2.0"]),
        ("gfx900", floats(FLUSHING, mixed), &["!v_mad_mix"]),
        ("gfx900", floats("", mixed), &["!v_mad"]),
        ("gfx906", floats("", fused), &["v_fma_mix_f32", "4.0"]),
        // Only from gfx9 on is a minimum flushed.
        ("gfx803", floats(&shader, least), &["v_mul_f32"]),
        ("gfx1201", floats("", least), &["v_min_num_f32", "!max"]),
        ("gfx1201", floats("", minimum), &["v_minimum_f32"]),
        ("gfx950", floats("", minimum), &["v_minimum3_f32", "!v_cndmask"]),
        ("gfx942", floats("", minimum), &["v_cmp_o_f32", "0x7fc00000", "!v_add"]),
        ("gfx1150", uniform, &["s_fmac_f32"]),
        ("gfx1201", wide, &["s_mul_u64", "s_add_nc_u64"]),
        ("gfx950", logic, &["v_bitop3_b32", "!v_and"]),
        ("gfx906", dot.clone(), &["op_sel_hi:[0,1,1] clamp", "!0x10001"]),
        ("gfx942", dot, &["0x10001", "!op_sel"]),
        ("gfx1030", bytes.clone(), &["v_dot4_i32_i8"]),
        ("gfx1100", bytes, &["v_dot4_i32_iu8", "neg_lo:[1,1,0]"]),
    ];
    llvm::for_each(cases, |(cpu, input, parts)| assert_has(&select(input, cpu, ""), parts));
}

#[test]
fn true16_is_on_where_llvm_has_it_on() {
    let body =
        "%x = load half, ptr addrspace(1) %p\n%s = fadd half %a, %x\n%r = call half @llvm.sqrt(half %s)";
    let input = |attributes| function("half", "half %a, ptr addrspace(1) %p", attributes, body);
    let (plain, asking) = (input(""), input(r#""target-features"="+real-true16""#));
    let expected = select(&plain, "gfx1100", "");
    assert_has(&expected, &["v_sqrt_f16_e32 v0.l, v0.l"]);
    assert_has(&select(&plain, "gfx1150", ""), &["v_sqrt_f16_e32 v0.l, v0.l"]);
    for (cpu, features) in [("gfx1100", "-real-true16"), ("gfx1201", ""), ("gfx1201", "+real-true16")] {
        assert_has(&select(&plain, cpu, features), &["v_sqrt_f16_e32 v0, v0"]);
    }
    assert_eq!(select(&asking, "gfx1100", ""), expected);
    for stage in ["irtranslator", "legalizer", "regbankselect"] {
        let arguments = format!(
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -global-isel -stop-after={stage}"
        );
        assert_eq!(
            select(&llvm::succeeds("llc", &arguments, &plain), "gfx1100", ""),
            expected,
            "after {stage}"
        );
    }
}

#[test]
fn other_names_stand_for_the_processor_that_llvm_means() {
    let (_, help) = llvm::run("llc", "-mtriple=amdgcn -mcpu=help", "");
    let names = help
        .lines()
        .filter(|line| line.ends_with("processor."))
        .filter_map(|line| line.split_whitespace().next());
    let (known, unknown): (Vec<_>, Vec<_>) = names.partition(|name| Target::new(name, "").is_ok());
    assert!(
        unknown.iter().all(|name| name.starts_with("generic") || name.starts_with("gfx125")),
        "{unknown:?}"
    );
    for name in known.into_iter().filter(|name| !name.starts_with("gfx")) {
        let header = llvm::succeeds("llc", &format!("-mtriple=amdgcn-amd-amdhsa -mcpu={name}"), "");
        assert_has(&header, &[&format!("amdhsa--{}", Target::new(name, "").unwrap().name)]);
    }
    assert_eq!(select(MEMORY, "tahiti", ""), select(MEMORY, "gfx600", ""));
}

#[test]
fn every_feature_and_processor_is_documented() {
    let page = include_str!("../docs/processors.md");
    for name in Target::all_features().chain(Target::names()) {
        assert!(page.contains(&format!("`{name}`")), "docs/processors.md does not have `{name}`");
    }
}
