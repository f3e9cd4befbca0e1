//! Each intrinsic of the pure ALU is selected by eggsel, as the instruction that LLVM takes for it.

mod llvm;

use eggsel::measure::Listing;
use eggsel::report::Validation;
use eggsel::{Options, RuleSet, Start};

const EVERY: &[&str] = &llvm::PROCESSORS;
const FROM_GFX7: &[&str] = EVERY.split_at(1).1;
const FP8: &[&str] = &["gfx942", "gfx950", "gfx1201"];

/// The processors, the result, the intrinsic and its arguments. A type alone is a parameter.
const CALLS: &[(&[&str], &str, &str, &[&str])] = &[
    (EVERY, "float", "cubeid", &["float", "float", "float"]),
    (EVERY, "float", "cubesc", &["float", "float", "float"]),
    (EVERY, "float", "cubetc", &["float", "float", "float"]),
    (EVERY, "float", "cubema", &["float", "float", "float"]),
    (EVERY, "<2 x half>", "cvt.pkrtz", &["float", "float"]),
    (EVERY, "<2 x i16>", "cvt.pknorm.i16", &["float", "float"]),
    (EVERY, "<2 x i16>", "cvt.pknorm.u16", &["float", "float"]),
    (EVERY, "<2 x i16>", "cvt.pk.i16", &["i32", "i32"]),
    (EVERY, "<2 x i16>", "cvt.pk.u16", &["i32", "i32"]),
    (EVERY, "i32", "cvt.pk.u8.f32", &["float", "i32", "i32"]),
    (EVERY, "float", "cvt.off.f32.i4", &["i32"]),
    (FROM_GFX7, "i64", "qsad.pk.u16.u8", &["i64", "i32", "i64"]),
    (FROM_GFX7, "i64", "mqsad.pk.u16.u8", &["i64", "i32", "i64"]),
    (FP8, "float", "cvt.f32.fp8", &["i32", "i32 2"]),
    (FP8, "float", "cvt.f32.bf8", &["i32", "i32 1"]),
    (FP8, "<2 x float>", "cvt.pk.f32.fp8", &["i32", "i1 false"]),
    (FP8, "<2 x float>", "cvt.pk.f32.bf8", &["i32", "i1 true"]),
    (FP8, "i32", "cvt.pk.fp8.f32", &["float", "float", "i32", "i1 false"]),
    (FP8, "i32", "cvt.pk.bf8.f32", &["float", "float", "i32", "i1 true"]),
    (&["gfx950"], "i32", "prng.b32", &["i32"]),
    (&["gfx1030", "gfx1201"], "float", "fma.legacy", &["float", "float", "float"]),
    (&["gfx1100", "gfx1201"], "half", "fdot2.f16.f16", &["<2 x half>", "<2 x half>", "half"]),
    (&["gfx1201"], "float", "dot4.f32.fp8.bf8", &["i32", "i32", "float"]),
];

fn function(index: usize, result: &str, intrinsic: &str, arguments: &[&str]) -> String {
    let is_constant = |argument: &str| argument.starts_with('i') && argument.contains(' ');
    let named = arguments.iter().zip(0..).map(|(&argument, number)| match is_constant(argument) {
        true => argument.to_owned(),
        false => format!("{argument} %a{number}"),
    });
    let named: Vec<_> = named.collect();
    let parameters: Vec<_> = named.iter().filter(|argument| argument.contains('%')).cloned().collect();
    let (parameters, arguments) = (parameters.join(", "), named.join(", "));
    // Before gfx8, a pair of halves would be returned in two registers.
    let (returned, end) = match result {
        "<2 x half>" | "<2 x i16>" => ("i32", format!("%s = bitcast {result} %r to i32")),
        _ => (result, format!("%s = freeze {result} %r")),
    };
    format!(
        "define {returned} @f{index}({parameters}) {{\n%r = call {result} @llvm.amdgcn.{intrinsic}({arguments})\n{end}\nret {returned} %s\n}}\n"
    )
}

/// Each instruction but copies, without its registers and its choice of encoding.
fn work(listing: &Listing) -> Vec<String> {
    let lines = listing.instructions().filter(|it| !it.mnemonic().contains("mov_b")).map(|it| {
        let modifiers = it.text.split(' ').filter(|word| word.contains("sel:"));
        let mnemonic = it.mnemonic().trim_end_matches("_e32").trim_end_matches("_e64").replace("fmac", "fma");
        [&*mnemonic].into_iter().chain(modifiers).collect::<Vec<_>>().join(" ")
    });
    lines.collect()
}

#[test]
fn intrinsics_are_selected_from_both_kinds_of_mir_as_llvm_selects_them() {
    let rules = RuleSet::builtin().unwrap();
    llvm::for_each(EVERY, |cpu| {
        let calls = CALLS.iter().enumerate().filter(|(_, call)| call.0.contains(cpu));
        let ir: String = calls.map(|(index, call)| function(index, call.1, call.2, call.3)).collect();
        let theirs = llvm::succeeds("llc", &format!("-O3 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"), &ir);
        // As the input, SelectionDAG's MIR is the reference of the proof.
        let flags = format!("-O3 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} -stop-after=finalize-isel");
        let selected = llvm::succeeds("llc", &flags, &ir);
        for (from, input) in [(Start::Generic, &ir), (Start::Selected, &selected)] {
            let options = Options {
                mcpu: Some((*cpu).into()),
                from,
                no_fallback: true,
                verify_machineinstrs: true,
                ..Options::default()
            };
            let output = eggsel::select("test", input.as_bytes(), &rules, &options)
                .unwrap_or_else(|error| panic!("{cpu}: {error}"));
            for function in &output.report.functions {
                let outcome = (function.passed_through, function.validation);
                assert_eq!(outcome, (0, Validation::Proved), "{cpu}: {function:?}");
            }
            let [ours, theirs] = [str::from_utf8(&output.code).unwrap(), &theirs]
                .map(|assembly| Listing::all(assembly).iter().map(work).collect::<Vec<_>>());
            assert_eq!(ours, theirs, "{cpu} from {from:?}");
        }
    });
}

#[test]
fn newer_processors_convert_in_pairs_and_approximate_in_sgprs() {
    let rules = RuleSet::builtin().unwrap();
    let cases = [
        (
            "gfx950",
            "v_cvt_pk_f16_f32",
            "define <2 x half> @f(<2 x float> %a) {
            %r = fptrunc <2 x float> %a to <2 x half>
            ret <2 x half> %r }",
        ),
        (
            "gfx1201",
            "v_s_rcp_f32",
            "define amdgpu_ps i32 @f(float inreg %a) {
            %r = call float @llvm.amdgcn.rcp(float %a)
            %s = bitcast float %r to i32
            ret i32 %s }",
        ),
    ];
    for (cpu, expected, ir) in cases {
        let (mcpu, mtriple) = (Some(cpu.into()), Some("amdgcn-amd-amdpal".into()));
        let options =
            Options { mcpu, mtriple, from: Start::Generic, require_proof: true, ..Options::default() };
        let output = eggsel::select("test", ir.as_bytes(), &rules, &options).unwrap();
        assert_eq!(work(&Listing::all(str::from_utf8(&output.code).unwrap())[0]), [expected]);
    }
}
