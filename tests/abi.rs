//! `eggsel check` compares the bits that the calling convention specifies, and no others.

pub mod common;

use std::process::Command;

use common::{Folder, eggsel};

const NARROW_VALUES: &str = include_str!("abi/narrow_values.ll");

/// Returns the exit status and the output of `eggsel check` with `arguments`.
fn run_check(directory: &Folder, arguments: &str) -> (Option<i32>, String) {
    let output = directory.run(&mut eggsel(&format!("check {arguments}")));
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Returns the MIR of `in.ll` for gfx942 after llc ran with `options`.
fn run_llc(directory: &Folder, options: &str) -> String {
    let mut llc = Command::new(eggsel::find_llc().unwrap());
    directory.succeed(
        llc.args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "in.ll", "-o", "-"]).args(options.split(' ')),
    )
}

#[test]
fn correct_code_for_narrow_values_is_not_refuted() {
    let directory = Folder::with(&[("in.ll", NARROW_VALUES)]);
    for (processor, selector) in
        [("gfx942", "sdag"), ("gfx942", "gisel"), ("gfx1100", "sdag"), ("gfx700", "sdag")]
    {
        let (status, text) =
            run_check(&directory, &format!("in.ll --mcpu {processor} --selector {selector}"));
        let refuted: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(": refuted")?.0)).collect();
        // In a 64-bit G_SEXT_INREG of more than 32 bits, LLVM 22's GlobalISel extends the wrong dword.
        let (expected_status, expected_refuted): (_, &[&str]) =
            if selector == "gisel" { (1, &["shift_i48", "receive_signext_i48"]) } else { (3, &[]) };
        assert_eq!(
            (status, &*refuted),
            (Some(expected_status), expected_refuted),
            "{processor} {selector}: {text}"
        );
        assert!(text.contains("return_i48: proved"), "{processor} {selector}: {text}");
    }
}

#[test]
fn every_specified_bit_of_a_result_is_compared() {
    // The last field is the number of specified bits in the register that holds 0x55.
    for (attribute, value_type, value, specified_bits) in [
        ("", "i8", "85", 8),
        ("", "i16", "85", 16),
        ("", "i24", "85", 24),
        ("", "i48", "u0x5500000001", 16),
        ("", "half", "0xH0055", 16),
        ("zeroext", "i8", "85", 32),
        ("signext", "i48", "u0x5500000001", 32),
        ("", "<3 x i16>", "<i16 1, i16 0, i16 85>", 16),
        ("", "<3 x i16>", "<i16 85, i16 0, i16 1>", 32),
        ("", "<2 x i8>", "<i8 1, i8 85>", 8),
        ("", "{ i8, i32 }", "{ i8 1, i32 85 }", 32),
        ("", "{ ptr, [1 x i9] }", "{ ptr null, [1 x i9] [i9 85] }", 9),
    ] {
        let ir = format!("define {attribute} {value_type} @f() {{\n  ret {value_type} {value}\n}}\n");
        let directory = Folder::with(&[("in.ll", &ir)]);
        let selected = run_llc(&directory, "-stop-after=finalize-isel");
        assert!(selected.contains("_e32 85,"), "{selected}");
        for bit in (specified_bits - 1..=specified_bits).filter(|&bit| bit < 32) {
            directory
                .write("out.mir", &selected.replace("_e32 85,", &format!("_e32 {},", 85 ^ (1i32 << bit))));
            let (status, text) = run_check(&directory, "out.mir --against in.ll --mcpu gfx942");
            let expected_status = if bit < specified_bits { 1 } else { 0 };
            assert_eq!(status, Some(expected_status), "bit {bit} of {ir}{text}");
        }
    }
}

#[test]
fn only_an_extended_argument_may_be_assumed_extended() {
    let ir = "define i64 @f(i8 %x, i48 zeroext %y) {\n  %r = zext i48 %y to i64\n  ret i64 %r\n}\n";
    let directory = Folder::with(&[("in.ll", ir)]);
    directory.write("out.mir", &run_llc(&directory, "-stop-after=finalize-isel"));
    let arguments = "out.mir --against in.ll --mcpu gfx942";
    assert!(matches!(run_check(&directory, arguments).0, Some(0 | 3)));
    directory.write("in.ll", &ir.replace("zeroext ", ""));
    assert_eq!(run_check(&directory, arguments).0, Some(1));
}

#[test]
fn unselected_mir_is_bad_input() {
    for body in ["%r = add i32 %x, 1\n  ret i32 %r", "ret i32 %x"] {
        let directory = Folder::with(&[("in.ll", &format!("define i32 @f(i32 %x) {{\n  {body}\n}}\n"))]);
        for pass in ["irtranslator", "legalizer"] {
            directory.write("generic.mir", &run_llc(&directory, &format!("-global-isel -stop-after={pass}")));
            for against in ["", " --against generic.mir"] {
                let (status, text) = run_check(&directory, &format!("generic.mir --mcpu gfx942{against}"));
                assert!(status == Some(2) && text.contains("'f' is not selected"), "{pass}: {text}");
            }
        }
    }
}

#[test]
fn a_function_on_which_the_selector_failed_is_not_legal() {
    let ir = "define bfloat @f(bfloat %x) {\n  %r = fadd bfloat %x, %x\n  ret bfloat %r\n}\n";
    let directory = Folder::with(&[("in.ll", ir)]);
    let options = "-global-isel -global-isel-abort=0 -stop-after=instruction-select";
    directory.write("failed.mir", &run_llc(&directory, options));
    let (status, text) = run_check(&directory, "failed.mir --mcpu gfx942");
    assert!(status == Some(3) && text.starts_with("f: unknown"), "{text}");
}
