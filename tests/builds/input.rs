//! Input as people have it: untidy, too new, cut short or out of all bounds.

use std::fs;

use crate::common::{Folder, SAXPY, eggsel};
use crate::{assert_has, llvm, shell, texts};

/// It has what eggsel looks for in the text of IR: a target, a division by a constant, and unnamed things.
const IR: &str = r#"target triple = "amdgcn-amd-amdhsa"

@greeting = addrspace(4) constant [4 x i8] c"a;\09\E9"

define i32 @0(i32 %x, i32 %y) #0 {
  %1 = alloca [99 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %1)
  %at = getelementptr i32, ptr addrspace(5) %1, i32 %y
  store volatile i32 %x, ptr addrspace(5) %at
  %r = udiv i32 %x, 7
  ret i32 %r
}

attributes #0 = { "target-cpu"="gfx1100" }
"#;

/// As in LLVM's own tests: no IR, named registers, and the lines of lit and FileCheck.
const MIR: &str = "# RUN: llc -mtriple=amdgcn -run-pass=instruction-select %s -o - | FileCheck %s

---
name: clamp
legalized: true
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    ; CHECK-LABEL: name: clamp
    %x:_(s32) = COPY $vgpr0
    %y:_(s32) = COPY $vgpr1
    %zero:_(s32) = G_CONSTANT i32 0
    %low:_(s32) = G_SMAX %x, %zero
    %result:_(s32) = G_SMIN %low, %y
    $vgpr0 = COPY %result
    S_ENDPGM 0, implicit $vgpr0
...
";

/// The same text as editors and shells save it.
fn as_saved(text: &str, comment: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each_line = |change: &dyn Fn(&str) -> String| {
        text.lines().map(|line| change(line) + "\n").collect::<String>().into()
    };
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Latin-1", [comment.as_bytes(), b" Ren\xe9\n", text.as_bytes()].concat()),
        ("no last line end", text.trim_end().into()),
        ("blank lines", format!("\n \n{}", text.replace('\n', "\n\n")).into()),
        ("tabs", text.replace("  ", "\t").replace(", ", ",\t").replace(" = ", "\t=\t").into()),
        ("trailing spaces", each_line(&|line| format!("{line} \t"))),
        (
            "trailing comments",
            each_line(&|line| {
                let mark = if line.starts_with("  ") { ";" } else { comment };
                format!(r#"{line} {mark} it's not "target-cpu"="gfx600" ((("#)
            }),
        ),
    ]
}

#[track_caller]
fn assert_all_give(line: &str, clean: &str, variants: Vec<(&str, Vec<u8>)>, parts: &[&str]) {
    let folder = Folder::with(&[("in", clean)]);
    let expected = texts(folder.run(&mut eggsel(line)), 0);
    assert_has(&expected.0, parts);
    for (name, bytes) in variants {
        fs::write(folder.path("in"), bytes).unwrap();
        let output = folder.run(&mut eggsel(line));
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(texts(output, 0), expected, "{name}");
    }
}

#[test]
fn untidy_ir_gives_the_same_code() {
    let mut variants = as_saved(IR, ";");
    let (before, after) = IR.split_once("\\09\\E9").unwrap();
    variants.extend([
        ("raw bytes in a string", [before.as_bytes(), b"\t\xe9", after.as_bytes()].concat()),
        ("all indented", IR.replace('\n', "\n    ").into()),
        ("no spaces", IR.replace(", ", ",").replace(" = ", "=").into()),
        ("a block comment", format!("/* \"target-cpu\"=\"gfx600\"\n ; \" */ {IR}").into()),
    ]);
    assert_all_give("select in --no-fallback", IR, variants, &["gfx1100", "v_mul_hi_u32", r#""a;\t\351""#]);
}

#[test]
fn untidy_mir_gives_the_same_code() {
    assert_all_give(
        "select in --mcpu gfx942 --no-fallback",
        MIR,
        as_saved(MIR, "#"),
        &["v_max_i32", "v_min_i32"],
    );
}

/// The one error of a run.
#[track_caller]
fn error(input: impl AsRef<[u8]>) -> String {
    let folder = Folder::with(&[]);
    fs::write(folder.path("k.ll"), input).unwrap();
    let error = folder.errors("llc -mcpu=gfx942 k.ll");
    assert!(error.starts_with("error: ") && error.lines().count() <= 8, "{error}");
    assert_eq!(folder.list(""), ["k.ll"]);
    error
}

#[test]
fn ir_from_a_newer_llvm_is_told_from_ir_for_another_target() {
    let with_attribute = |attribute| SAXPY.replace("%n) {", &format!("%n) {attribute} {{"));
    let identified =
        with_attribute("unheardof") + "!llvm.ident = !{!0}\n!0 = !{!\"clang version 24.0.0git\"}\n";
    for (input, expected) in [
        (SAXPY.replace("amdgcn-amd", "amdgpu9.42-amd"), "comes from a newer LLVM"),
        (with_attribute("denormal_fpenv(float: preservesign)"), "comes from a newer LLVM"),
        (identified, "comes from LLVM 24"),
        (with_attribute("unheardof"), "may come from a newer LLVM"),
    ] {
        assert_has(&error(input), &["k.ll", expected, "clang-22"]);
    }
    for triple in ["nvptx64-nvidia-cuda", "r600--", "spirv64-amd-amdhsa"] {
        let directory = Folder::with(&[("k.ll", &SAXPY.replace("amdgcn-amd-amdhsa", triple))]);
        assert_has(
            &directory.errors("select k.ll --mcpu gfx942"),
            &[triple, "compile it for amdgcn-amd-amdhsa"],
        );
    }
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    let folder = Folder::with(&[("k.ll", SAXPY)]);
    folder.succeed(&mut llvm("opt", "k.ll -o k.bc"));
    folder.succeed(&mut llvm("opt", "k.ll -passes=debugify -S -o debug.ll"));
    folder.succeed(&mut llvm("llc", "k.ll -mcpu=gfx942 -global-isel -stop-after=legalizer -o k.mir"));
    for (file, percents) in
        [("k.ll", [20, 60, 99]), ("k.bc", [1, 30, 61]), ("debug.ll", [10, 70, 90]), ("k.mir", [60, 85, 98])]
    {
        let whole = folder.bytes(file);
        for percent in percents {
            assert_has(
                &error(&whole[..whole.len() * percent / 100]),
                &["k.ll", "cut short", "make it again"],
            );
        }
    }
}

#[test]
fn what_is_not_ir_is_refused() {
    assert_has(&error(b"\x7fELF\x02\x01\x01\x40\0\0\0"), &["k.ll is neither LLVM bitcode nor"]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| {
        format!("{SAXPY}@g = addrspace(1) global {}i8{} poison", "[1 x ".repeat(depth), "]".repeat(depth))
    };
    assert_has(&Folder::with(&[("k.ll", &nested(1000))]).eggsel("select k.ll --mcpu gfx942"), &["s_endpgm"]);
    assert_has(&error(nested(1001)), &["k.ll:29", "1000 deep"]);
    assert_has(&error(nested(1_000_000)), &["1000 deep"]);
}

#[test]
fn size_has_a_limit() {
    let folder = Folder::with(&[]);
    fs::File::create(folder.path("sparse.ll")).unwrap().set_len(1 << 40).unwrap();
    for line in ["eggsel llc sparse.ll", "yes | eggsel llc"] {
        assert_has(&texts(folder.run(&mut shell(line)), 1).1, &["larger than 256 MiB"]);
    }
}
