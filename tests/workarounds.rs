//! Checks the values that IR computes after eggsel's workarounds and llc's IR passes.
//!
//! Each test takes the IR that is embedded in eggsel's MIR, replaces the operations that the selectors
//! lower with models of the hardware, and evaluates it with opt's constant folder or with lli.

#[expect(dead_code, reason = "the module is shared with other test binaries")]
mod common;

use std::fmt::Write;
use std::process::Command;

use common::{Folder, eggsel};

/// The intrinsic that each function of [`MODELS`] stands for.
const MODELED_INTRINSICS: [(&str, &str); 7] = [
    ("@llvm.amdgcn.rcp.f32(", "@rcp("),
    ("@llvm.amdgcn.fract.f32(", "@fract("),
    ("@llvm.amdgcn.sad.u8(", "@sad("),
    ("@llvm.pow.f32(", "@pow.float("),
    ("@llvm.powi.f32.i32(", "@powi.float("),
    ("@llvm.expect.i32(", "@expect("),
    ("@llvm.amdgcn.fmad.ftz.f32(", "@llvm.fma.f32("),
];

/// `@rcp` adds `@rcp_bias` to the bits of the `double` reciprocal and rounds it. Powers of two are exact.
const MODELS: &str = "
define float @rcp(float %x) alwaysinline {
  %wide = fpext float %x to double
  %bits = bitcast float %x to i32
  %fraction = and i32 %bits, 8388607
  %is_power = icmp eq i32 %fraction, 0
  %exact = fdiv double 1.0, %wide
  %exact_bits = bitcast double %exact to i64
  %bias = load i64, ptr @rcp_bias
  %biased_bits = add i64 %exact_bits, %bias
  %biased = bitcast i64 %biased_bits to double
  %chosen = select i1 %is_power, double %exact, double %biased
  %r = fptrunc double %chosen to float
  ret float %r
}
define float @fract(float %x) alwaysinline {
  %floor = call float @llvm.floor.f32(float %x)
  %difference = fsub float %x, %floor
  %is_large = fcmp oge float %difference, 1.0
  %r = select i1 %is_large, float 0x3FEFFFFFE0000000, float %difference
  ret float %r
}
define i32 @sad(i32 %zero, i32 %also_zero, i32 %x) alwaysinline {
  ret i32 %x
}
define i32 @expect(i32 %x, i32 %expected) alwaysinline {
  ret i32 %x
}
define float @pow.float(float %x, float %y) alwaysinline {
  %is_negative = fcmp olt float %x, 0.0
  %is_zero_exponent = fcmp oeq float %y, 0.0
  %magnitude = call float @llvm.fabs.f32(float %x)
  %power = call float @llvm.pow.f32(float %magnitude, float %y)
  %checked = select i1 %is_negative, float 0x7FF8000000000000, float %power
  %r = select i1 %is_zero_exponent, float 1.0, float %checked
  ret float %r
}
define float @powi.float(float %x, i32 %n) alwaysinline {
  %y = sitofp i32 %n to float
  %r = call float @pow.float(float %x, float %y)
  ret float %r
}
";

const NAN: &str = "0x7FF8000000000000";
const INFINITY: &str = "0x7FF0000000000000";
const MINUS_INFINITY: &str = "0xFFF0000000000000";

fn make_llvm_command(tool: &str, arguments: &str) -> Command {
    let mut command = Command::new(eggsel::find_llc().unwrap().canonicalize().unwrap().with_file_name(tool));
    command.args(arguments.split(' '));
    command
}

fn extract_ir(mir: &str) -> String {
    let document = mir.split_once("--- |\n").unwrap().1.split_once("\n...\n").unwrap().0;
    document.lines().flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect()
}

/// Returns the IR that eggsel's selectors start from.
fn lower_with_eggsel(ir: &str) -> String {
    let directory = Folder::with(&[("in.ll", ir)]);
    extract_ir(&directory.eggsel("select in.ll --mcpu gfx942 --emit mir --effort fast --from selected -o -"))
}

fn run_llc(ir: &str, arguments: &str) -> String {
    let arguments = format!("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 in.ll -o - {arguments}");
    Folder::with(&[("in.ll", ir)]).succeed(&mut make_llvm_command("llc", &arguments))
}

fn lower_with_llc(ir: &str) -> String {
    extract_ir(&run_llc(ir, "-O3 -stop-after=finalize-isel"))
}

fn find_body<'a>(ir: &'a str, function: &str) -> &'a str {
    let start =
        ir.find(&format!(" @{function}(")).unwrap_or_else(|| panic!("no function {function} in {ir}"));
    ir[start..].split_once("{\n").unwrap().1.split_once("\n}").unwrap().0
}

/// Returns `lowered` without its target, and with the hardware models.
fn link_models(lowered: &str) -> String {
    let is_portable =
        |line: &&str| !["target ", "declare ", "attributes "].iter().any(|it| line.starts_with(it));
    let mut text = String::new();
    for line in lowered.lines().filter(is_portable) {
        let attributes = line.starts_with("define ").then(|| line.rsplit_once(')')).flatten();
        text += &attributes.map_or(format!("{line}\n"), |(head, _)| format!("{head}) alwaysinline {{\n"));
    }
    MODELED_INTRINSICS.iter().fold(text, |text, (intrinsic, model)| text.replace(intrinsic, model)) + MODELS
}

/// Folds each of `calls`, which has the form `TYPE @function(ARGUMENTS)`, and returns the constants.
fn fold_calls(lowered: &str, calls: &[String]) -> Vec<String> {
    let mut module = link_models(lowered) + "@rcp_bias = constant i64 0\n";
    for (index, call) in calls.iter().enumerate() {
        let ty = call.split_once(" @").unwrap().0;
        writeln!(module, "define {ty} @case{index}() {{\n  %r = call {call}\n  ret {ty} %r\n}}").unwrap();
    }
    let passes = "-S in.ll -passes=always-inline,function(sccp,simplifycfg,instsimplify)";
    let folded = Folder::with(&[("in.ll", &module)]).succeed(&mut make_llvm_command("opt", passes));
    let get_result =
        |index| find_body(&folded, &format!("case{index}")).lines().last().unwrap().trim().to_owned();
    (0..calls.len()).map(get_result).collect()
}

/// Asserts that each call returns its expected constant.
fn assert_results(lowered: &str, cases: &[(String, String)]) {
    let calls: Vec<_> = cases.iter().map(|(call, _)| call.clone()).collect();
    for ((call, expected), result) in cases.iter().zip(fold_calls(lowered, &calls)) {
        assert_eq!(result, format!("ret {} {expected}", call.split_once(" @").unwrap().0), "{call}");
    }
}

/// Defines `@NAME(a, b)`, which reduces both operands to `bits` bits and applies `opcode`.
fn define_division(name: &str, opcode: &str, ty: &str, bits: u32) -> String {
    let shift = ty[1..].parse::<u32>().unwrap() - bits;
    let extension = if opcode.starts_with('s') { "ashr" } else { "lshr" };
    format!(
        "define {ty} @{name}({ty} %a, {ty} %b) {{
           %high_a = shl {ty} %a, {shift}
           %high_b = shl {ty} %b, {shift}
           %x = {extension} {ty} %high_a, {shift}
           %y = {extension} {ty} %high_b, {shift}
           %r = {opcode} {ty} %x, %y
           ret {ty} %r
         }}\n"
    )
}

/// Defines `@main`, which returns 1 unless `@f` equals `opcode` for every divisor of `bits` bits. The dividends
/// are those that an estimate gets wrong first: the largest multiple of the divisor, its predecessor and the
/// largest magnitude, each with both signs if `opcode` is signed.
fn define_division_sweep(opcode: &str, bits: u32) -> String {
    let is_signed = opcode.starts_with('s');
    let (max, min) =
        if is_signed { ((1 << (bits - 1)) - 1, -1 << (bits - 1)) } else { ((1 << bits) - 1, 0i32) };
    let mut checks = String::new();
    let negative = if is_signed { &["%negated", "%successor"][..] } else { &[] };
    let dividends =
        [&["%multiple", "%predecessor", &max.to_string(), &min.to_string()], negative].concat().join(" ");
    for (index, dividend) in dividends.split(' ').enumerate() {
        writeln!(
            checks,
            "%actual{index} = call i32 @f(i32 {dividend}, i32 %b)
             %expected{index} = {opcode} i32 {dividend}, %b
             %difference{index} = xor i32 %actual{index}, %expected{index}
             %errors{} = or i32 %errors{index}, %difference{index}",
            index + 1
        )
        .unwrap();
    }
    let count = dividends.split(' ').count();
    format!(
        "define i32 @main() {{
         entry:
           br label %loop
         loop:
           %index = phi i32 [ {min}, %entry ], [ %next, %loop ]
           %errors0 = phi i32 [ 0, %entry ], [ %errors{count}, %loop ]
           %is_zero = icmp eq i32 %index, 0
           %b = select i1 %is_zero, i32 1, i32 %index
           %excess = srem i32 {max}, %b
           %multiple = sub i32 {max}, %excess
           %below = sub i32 %multiple, 1
           %predecessor = call i32 @llvm.smax.i32(i32 %below, i32 0)
           %negated = sub i32 0, %multiple
           %successor = sub i32 0, %predecessor
           {checks}
           %next = add i32 %index, 1
           %is_last = icmp eq i32 %index, {max}
           br i1 %is_last, label %exit, label %loop
         exit:
           %is_wrong = icmp ne i32 %errors{count}, 0
           %status = zext i1 %is_wrong to i32
           ret i32 %status
         }}"
    )
}

/// Whether `@f` in `lowered` passes the sweep with the reciprocal rounded down and with it rounded up.
fn passes_division_sweep(lowered: &str, opcode: &str, bits: u32) -> bool {
    // Half an ulp of `float`, in ulps of `double`.
    [-1i64 << 28, 1 << 28].iter().all(|bias| {
        let sweep = define_division_sweep(opcode, bits);
        let module = format!("{}@rcp_bias = constant i64 {bias}\n{sweep}", link_models(lowered));
        let directory = Folder::with(&[("in.ll", &module)]);
        directory.succeed(&mut make_llvm_command("opt", "-passes=always-inline,instsimplify in.ll -o in.bc"));
        let output = directory.run(&mut make_llvm_command("lli", "in.bc"));
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        output.status.success()
    })
}

#[test]
fn narrow_divisions_are_exact_for_every_divisor() {
    let cases = [
        ("udiv", 23),
        ("udiv", 24),
        ("urem", 24),
        ("sdiv", 4),
        ("sdiv", 22),
        ("sdiv", 23),
        ("sdiv", 24),
        ("srem", 24),
    ];
    for (opcode, bits) in cases {
        let ir = define_division("f", opcode, "i32", bits);
        assert!(passes_division_sweep(&lower_with_eggsel(&ir), opcode, bits), "{opcode} of {bits} bits");
    }
}

#[test]
fn division_sweep_detects_the_expansions_of_llc() {
    for (opcode, bits) in [("udiv", 23), ("srem", 24), ("sdiv", 4)] {
        let ir = define_division("f", opcode, "i32", bits);
        assert!(!passes_division_sweep(&lower_with_llc(&ir), opcode, bits), "{opcode} of {bits} bits");
    }
}

#[test]
fn most_negative_dividend_over_minus_one_is_positive() {
    let (mut ir, mut cases) = (String::new(), Vec::new());
    for (ty, bits) in
        [("i16", 8), ("i32", 16), ("i48", 32), ("i64", 2), ("i64", 24), ("i64", 31), ("i64", 32)]
    {
        let name = format!("{ty}_{bits}");
        ir += &define_division(&name, "sdiv", ty, bits);
        let min = -1i64 << (bits - 1);
        for (a, b) in [(min, -1), (min, 1), (min, min), (-min - 1, -1), (-1, min), (0, -1)] {
            cases.push((format!("{ty} @{name}({ty} {a}, {ty} {b})"), (a / b).to_string()));
        }
    }
    assert_results(&lower_with_eggsel(&ir), &cases);
}

#[test]
fn vector_and_inlined_divisions_keep_their_wide_instances() {
    let ir = r#"
        define <2 x i32> @vector(<2 x i32> %a, <2 x i32> %b) {
          %x = ashr <2 x i32> %a, splat (i32 28)
          %y = ashr <2 x i32> %b, splat (i32 28)
          %"q, [0]" = sdiv <2 x i32> %x, %y
          ret <2 x i32> %"q, [0]"
        }
        define internal i32 @divide(i32, i32) alwaysinline { %3 = sdiv i32 %0, %1 ret i32 %3 }
        define i32 @narrow(i8 %a, i8 %b) {
          %x = sext i8 %a to i32
          %y = sext i8 %b to i32
          %q = call i32 @divide(i32 %x, i32 %y)
          ret i32 %q
        }
        define i32 @wide(i32 %a, i32 %b) {
          %q = call i32 @divide(i32 %a, i32 %b)
          ret i32 %q
        }"#;
    let cases = [
        (
            "<2 x i32> @vector(<2 x i32> splat (i32 -2147483648), <2 x i32> <i32 -1, i32 536870912>)",
            "<i32 8, i32 -4>",
        ),
        ("i32 @narrow(i8 -128, i8 -1)", "128"),
        ("i32 @wide(i32 2147483647, i32 -3)", "-715827882"),
    ];
    assert_results(&lower_with_eggsel(ir), &cases.map(|(call, expected)| (call.into(), expected.into())));
}

#[test]
fn correct_operations_are_unchanged_beside_a_miscompiled_one() {
    let divisions = [
        ("udiv", "i32", 22),
        ("srem", "i64", 23),
        ("sdiv", "i16", 16),
        ("sdiv", "i64", 31),
        ("udiv", "i64", 64),
    ];
    let mut functions = divisions.map(|(opcode, ty, bits)| define_division("f", opcode, ty, bits)).to_vec();
    let others = [
        "i64 @f(i32 %a, i32 %b) { %q = sdiv i32 %a, %b  %r = sext i32 %q to i64  ret i64 %r }",
        "bfloat @f(i32 %a) { %x = lshr i32 %a, 8  %r = sitofp i32 %x to bfloat  ret bfloat %r }",
        "float @f(float %a) { %x = fmul float %a, %a  %r = call float @llvm.pow(float %x, float %a)  ret float %r }",
        "half @f(i64 %a) { %r = sitofp i64 %a to half  ret half %r }",
    ];
    functions.extend(others.map(|function| format!("define {function}\n")));
    functions.push(define_fract(
        "f",
        "%fabs = call float @llvm.fabs(float %x)
        %is_infinite = fcmp oeq float %fabs, 0x7FF0000000000000
        %doubled = fmul float %fraction, 2.0
        %r = select i1 %is_infinite, float 0.0, float %doubled",
    ));
    let mut ir =
        define_division("inexact", "udiv", "i32", 24) + &define_division("overflowing", "sdiv", "i64", 32);
    ir.extend(functions.iter().enumerate().map(|(index, it)| it.replace("@f(", &format!("@f{index}("))));
    let (actual, expected) = (lower_with_eggsel(&ir), lower_with_llc(&ir));
    for name in (0..functions.len()).map(|index| format!("f{index}")) {
        assert_eq!(find_body(&actual, &name), find_body(&expected, &name), "{name}");
    }
    assert_ne!(find_body(&actual, "inexact"), find_body(&expected, "inexact"));
}

/// `LowerDIVREM24` is recognized by its comparison of the remainder with the divisor.
#[test]
fn selection_dag_does_not_narrow_a_division_incorrectly() {
    let sign_extended = define_division("f", "sdiv", "i32", 8).replace("sdiv", "udiv");
    let by_constant =
        define_division("f", "udiv", "i32", 23).replace("%x, %y", "%x, 3").replace(") {", ") minsize {");
    let without_passes = define_division("f", "sdiv", "i32", 4).replace(") {", ") noinline optnone {");
    for (ir, level) in [(sign_extended, "-O0"), (by_constant, "-O3"), (without_passes, "-O3")] {
        assert!(run_llc(&ir, level).contains("v_cmp_ge_f32"), "{ir}");
        let assembly = Folder::with(&[("in.ll", &ir)])
            .eggsel(&format!("llc {level} -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 in.ll -o -"));
        assert!(!assembly.contains("v_cmp_ge_f32"), "{assembly}");
    }
}

/// Defines a function that computes `%fraction` from `%x`, and then `%r` by `tail`.
fn define_fract(name: &str, tail: &str) -> String {
    format!(
        "define float @{name}(float %x) {{
           %floor = call float @llvm.floor(float %x)
           %difference = fsub float %x, %floor
           %bounded = call float @llvm.minnum(float %difference, float 0x3FEFFFFFE0000000)
           %is_nan = fcmp uno float %x, 0.0
           %fraction = select i1 %is_nan, float %x, float %bounded
           {tail}
           ret float %r
         }}\n"
    )
}

#[test]
fn fract_of_infinity_is_the_bound() {
    let never_nan = define_fract("never_nan", "%r = bitcast float %bounded to float");
    let ir = [
        define_fract("with_nan_test", "%r = bitcast float %fraction to float"),
        never_nan.replacen("float %x", "float nofpclass(nan) %x", 1),
        define_fract(
            "half_guarded",
            &format!("%c = fcmp oeq float %x, {INFINITY}  %r = select i1 %c, float 0.0, float %fraction"),
        ),
    ];
    let mut cases = Vec::new();
    for name in ["with_nan_test", "never_nan", "half_guarded"] {
        cases.push((format!("float @{name}(float {MINUS_INFINITY})"), "0x3FEFFFFFE0000000".into()));
        cases.push((format!("float @{name}(float -1.25)"), "7.500000e-01".into()));
    }
    cases.push((format!("float @with_nan_test(float {INFINITY})"), "0x3FEFFFFFE0000000".into()));
    cases.push((format!("float @with_nan_test(float {NAN})"), NAN.into()));
    let lowered = lower_with_eggsel(&ir.concat());
    assert!(find_body(&lowered, "with_nan_test").contains("@llvm.amdgcn.fract"));
    assert_results(&lowered, &cases);
}

/// The expected values come from folding the original conversion, which rounds once.
#[test]
fn integer_conversions_round_once_and_saturate() {
    let conversions = [
        ("sitofp", 32, "bfloat"),
        ("uitofp", 25, "bfloat"),
        ("uitofp", 64, "bfloat"),
        ("sitofp", 128, "bfloat"),
        ("uitofp", 256, "bfloat"),
        ("uitofp", 129, "float"),
        ("sitofp", 256, "float"),
        ("uitofp", 256, "half"),
        ("sitofp", 1056, "double"),
    ];
    let (mut ir, mut calls) = (String::new(), Vec::new());
    for (opcode, width, ty) in conversions {
        let name = format!("{opcode}_{width}_{ty}");
        writeln!(
            ir,
            "define {ty} @{name}(i{width} inreg %x) {{ %r = {opcode} i{width} %x to {ty}  ret {ty} %r }}"
        )
        .unwrap();
        // Ties of bfloat, and their neighbours.
        let shifts = [0, 15, 16, 22, 54, 118, 119, 120, 160, 1015, 1030]
            .into_iter()
            .filter(|shift| shift + 9 <= width);
        for (shift, high, low) in shifts
            .flat_map(|it| [257, 259, 511, -257].map(|high| [-1, 0, 1].map(|low| (it, high, low))))
            .flatten()
        {
            calls.push((
                ty,
                name.clone(),
                width,
                format!("add (i{width} {}, i{width} {low})", format_shifted(high, shift, width)),
            ));
        }
    }
    let calls: Vec<_> =
        calls.iter().map(|(ty, name, width, value)| format!("{ty} @{name}(i{width} {value})")).collect();

    let original = Folder::with(&[("in.ll", &ir)]).succeed(&mut make_llvm_command("opt", "-S in.ll"));
    let lowered = lower_with_eggsel(&ir);
    let is_direct = |line: &&str| line.contains("itofp ") && line.contains(" to bfloat");
    assert_eq!(lowered.lines().find(is_direct), None);
    let results = fold_calls(&lowered, &calls).into_iter().zip(fold_calls(&original, &calls));
    calls.iter().zip(results).for_each(|(call, (actual, expected))| assert_eq!(actual, expected, "{call}"));
}

#[test]
fn truncation_to_bfloat_rounds_without_16_bit_instructions() {
    let ir = "
        define bfloat @from_float(float %x) { %r = fptrunc float %x to bfloat  ret bfloat %r }
        define bfloat @from_double(double %x) { %r = fptrunc double %x to bfloat  ret bfloat %r }";
    let arguments = "select in.ll --mcpu gfx700 --emit mir --effort fast --from selected -o -";
    let lowered = extract_ir(&Folder::with(&[("in.ll", ir)]).eggsel(arguments));
    assert!(!lowered.lines().any(|line| line.contains("fptrunc") && line.contains("bfloat")), "{lowered}");
    let cases = [
        ("from_float(float 257.5)", "0xR4381"),
        ("from_float(float 257.0)", "0xR4380"),
        ("from_double(double 0x4070100000000001)", "0xR4381"),
    ];
    assert_results(&lowered, &cases.map(|(call, expected)| (format!("bfloat @{call}"), expected.into())));
}

/// Formats `value << shift` as a constant expression of `width` bits.
fn format_shifted(value: i32, shift: usize, width: usize) -> String {
    let magnitude = format!("u0x{:X}{}", value.unsigned_abs() << (shift % 4), "0".repeat(shift / 4));
    if value < 0 { format!("sub (i{width} 0, i{width} {magnitude})") } else { magnitude }
}

#[test]
fn powers_of_negative_bases_follow_c() {
    let ir = "
        define float @pow_f(float %x, float %y) { %r = call float @llvm.pow(float %x, float %y)  ret float %r }
        define float @cube(float %x) { %r = call float @llvm.pow(float %x, float 3.0)  ret float %r }
        define float @powi_f(float %x, i32 %n) { %r = call float @llvm.powi(float %x, i32 %n)  ret float %r }
        define float @inverse(float %x) { %r = call float @llvm.powi(float %x, i32 -5)  ret float %r }";
    let cases = [
        ("pow_f(float -2.0, float 3.0)".to_owned(), "-8.000000e+00"),
        ("pow_f(float -2.0, float -2.0)".into(), "2.500000e-01"),
        ("pow_f(float -2.0, float 0.5)".into(), NAN),
        ("pow_f(float -2.0, float 0.0)".into(), "1.000000e+00"),
        ("pow_f(float 4.0, float 1.5)".into(), "8.000000e+00"),
        ("pow_f(float -1.0, float 16777215.0)".into(), "-1.000000e+00"),
        ("pow_f(float -1.0, float 4294967296.0)".into(), "1.000000e+00"),
        ("pow_f(float -0.0, float 3.0)".into(), "-0.000000e+00"),
        ("pow_f(float -0.0, float 0.5)".into(), "0.000000e+00"),
        (format!("pow_f(float -1.0, float {INFINITY})"), "1.000000e+00"),
        (format!("pow_f(float {MINUS_INFINITY}, float 0.5)"), INFINITY),
        (format!("pow_f(float {MINUS_INFINITY}, float 3.0)"), MINUS_INFINITY),
        ("cube(float -2.0)".into(), "-8.000000e+00"),
        ("powi_f(float -2.0, i32 -3)".into(), "-1.250000e-01"),
        ("powi_f(float -2.0, i32 4)".into(), "1.600000e+01"),
        ("powi_f(float -1.0, i32 16777217)".into(), "-1.000000e+00"),
        ("inverse(float -2.0)".into(), "-3.125000e-02"),
    ];
    assert_results(
        &lower_with_eggsel(ir),
        &cases.map(|(call, expected)| (format!("float @{call}"), expected.into())),
    );
}

/// `%5` has two predecessors, and its extraction costs nothing.
const SWITCH: &str = "
    define i32 @f(i32 inreg %0, <2 x i32> inreg %1) {
      switch i32 %0, label %5 [ i32 0, label %3  i32 2, label %4 ]
    3:
      br label %7
    4:
      br label %7
    5:
      %6 = extractelement <2 x i32> %1, i32 1
      br label %7
    7:
      %8 = phi i32 [ 10, %3 ], [ 20, %4 ], [ %6, %5 ]
      ret i32 %8
    }";

#[test]
fn hoisted_phi_input_arrives_on_every_edge() {
    let expected = [(-1, 7), (0, 10), (1, 7), (2, 20), (3, 7)];
    let cases = expected
        .map(|(key, result)| (format!("i32 @f(i32 {key}, <2 x i32> <i32 6, i32 7>)"), result.to_string()));
    let calls = cases.each_ref().map(|(call, _)| call.clone());
    assert_ne!(fold_calls(&lower_with_llc(SWITCH), &calls), fold_calls(&lower_with_eggsel(SWITCH), &calls));
    assert_results(&lower_with_eggsel(SWITCH), &cases);
}

#[test]
fn correctly_hoisted_phi_input_is_unchanged() {
    let ir = "
        define i32 @f(i1 inreg %c, i1 inreg %d, <2 x i32> %v, ptr addrspace(1) %p) {
          br i1 %c, label %else, label %then
        then:
          %loaded = load i32, ptr addrspace(1) %p
          br label %join
        else:
          %element = extractelement <2 x i32> %v, i32 1
          br label %join
        join:
          %r = phi i32 [ %loaded, %then ], [ %element, %else ]
          ret i32 %r
        }";
    // `%else` has a second predecessor, whose edge also carries the hoisted value.
    let nested = ir
        .replace("then:", "then:\n br i1 %d, label %else, label %inner\n inner:")
        .replace("%loaded, %then", "%loaded, %inner");
    for ir in [ir, &ir.replace("label %else, label %then", "label %then, label %else"), &nested] {
        assert_eq!(find_body(&lower_with_eggsel(ir), "f"), find_body(&lower_with_llc(ir), "f"));
    }
}

#[test]
fn miscompiled_mir_is_rejected_and_repaired_mir_is_accepted() {
    let cases = [
        (define_division("f", "urem", "i32", 24), "narrowed division"),
        (define_division("f", "sdiv", "i32", 4), "narrowed division"),
        (define_division("f", "sdiv", "i64", 32), "narrowed to 32 bits"),
        (
            "define float @f(float %x) {
               %floor = call float @llvm.floor.f32(float %x)
               %difference = fsub float %x, %floor
               %bounded = call float @llvm.minnum.f32(float %difference, float 0x3FEFFFFFE0000000)
               %is_nan = fcmp uno float %x, 0.0
               %r = select i1 %is_nan, float %x, float %bounded
               ret float %r
             }"
            .into(),
            "wrong for an infinity",
        ),
        (
            "define float @f(float %x) { %r = call float @llvm.pow(float %x, float %x)  ret float %r }"
                .into(),
            "pow",
        ),
        ("define float @f(i160 %x) { %r = uitofp i160 %x to float  ret float %r }".into(), "can overflow"),
        ("define bfloat @f(i32 %x) { %r = sitofp i32 %x to bfloat  ret bfloat %r }".into(), "rounds twice"),
    ];
    for (ir, expected) in cases {
        let mir = run_llc(&ir, "-O3 -stop-after=finalize-isel");
        let directory = Folder::with(&[("in.ll", &ir), ("llc.mir", &mir)]);
        let error = directory.errors("select llc.mir --effort fast -o out.s");
        assert!(error.contains("function 'f'") && error.contains(expected), "{error}");
        directory.eggsel("select in.ll --mcpu gfx942 --emit mir --effort fast -o eggsel.mir");
        directory.succeed(&mut eggsel("select eggsel.mir --effort fast -o out.s"));
    }
}
