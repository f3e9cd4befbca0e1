//! Modules with what eggsel does not optimize come out whole. llc's own output is the measure.
//!
//! The header of each file in `tests/inputs/modules` says what to look for:
//! - `mcpu`: the processors;
//! - `counted`: text that as many lines must have as in llc's output, and some on one processor at least;
//! - `has` and `order`: text that must be there, and text that must come in this order;
//! - `falls-back`: the processors on which only LLVM can compile some function.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{Folder, SAXPY, eggsel};
use crate::{assert_has, llvm, shell, texts};

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/inputs/modules/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// What the runtime and the linker go by: symbols, arguments, LDS, modes, and what the hardware sets up.
fn interface(assembly: &str) -> Vec<&str> {
    let wanted = ".globl .hidden .protected .type .name: .offset: .size: .value_kind: .group_segment_ .amdhsa_group_ \
        .amdhsa_user_sgpr_ .amdhsa_system_ .amdhsa_float_ .amdhsa_ieee_ .amdhsa_uses_ .amdhsa_kernarg_";
    let lines = assembly.lines().map(str::trim);
    // eggsel gives a name to each private symbol that has none.
    let lines = lines.filter(|line| !line.starts_with(".type\t.L"));
    lines.filter(|line| wanted.split(' ').any(|start| line.starts_with(start))).collect()
}

fn survives(name: &str) {
    let text = read(&format!("{name}.ll"));
    let header = |key: &str| -> Vec<_> {
        let line =
            text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "));
        line.unwrap_or_default().split_whitespace().collect()
    };
    let triple = if text.contains("target triple") { "" } else { " -mtriple=amdgcn-amd-amdhsa" };
    let folder = Folder::with(&[("k.ll", &text)]);
    let mut seen = BTreeSet::new();
    for cpu in header("mcpu") {
        let line = format!("-O3 -mcpu={cpu}{triple} k.ll");
        let expected = folder.succeed(&mut llvm("llc", &format!("{line} -o -")));
        let falls_back = header("falls-back").contains(&cpu);
        for options in ["", " --no-fallback"].into_iter().take(if falls_back { 1 } else { 2 }) {
            let run = format!("llc {line} -verify-machineinstrs -o -{options}");
            let (code, log) = texts(folder.run(&mut eggsel(&run)), 0);
            assert_eq!(log.contains("LLVM compiles it"), falls_back, "{run}: {log}");
            let is_dropped = header("drops-candidate").contains(&cpu);
            assert_eq!(log.contains("is dropped"), is_dropped, "{run}: {log}");
            assert!(falls_back || is_dropped || log.is_empty(), "{run}: {log}");
            assert_eq!(interface(&code), interface(&expected), "{run}");
            assert_has(&code, &header("has"));
            for part in header("counted") {
                let [count, llcs] =
                    [&code, &expected].map(|code| code.lines().filter(|line| line.contains(part)).count());
                assert_eq!(count, llcs, "{run}: {part}");
                seen.extend((count > 0).then_some(part));
            }
            let in_order =
                header("order").iter().try_fold(&*code, |rest, part| Some(rest.split_once(part)?.1));
            assert!(in_order.is_some(), "{run}:\n{code}");
        }
        folder.eggsel(&format!("llc {line} -filetype=obj"));
        assert_has(&folder.succeed(&mut llvm("llvm-readelf", "--symbols k.o")), &["FUNC"]);
    }
    assert_eq!(seen, header("counted").into_iter().collect());
}

macro_rules! modules {
    ($($name:ident)*) => {
        $(
            #[test]
            fn $name() {
                survives(stringify!($name));
            }
        )*
    };
}

modules!(assembly atomics callees calls control fences images lds mfma names rounding scratch strict waves wmma);

/// llc prints the line end in this name as it is, in the middle of its MIR.
#[test]
fn a_module_that_cannot_pass_through_mir_is_left_to_llc() {
    let folder =
        Folder::with(&[("k.ll", &SAXPY.replace("work:", r#""a\0Ab":"#).replace("%work", r#"%"a\0Ab""#))]);
    let line = "-O3 -mcpu=gfx942 -filetype=obj k.ll";
    let (_, log) = texts(folder.run(&mut eggsel(&format!("llc {line} --report r.json"))), 0);
    assert_has(&log, &["warning: LLVM compiles all of k.ll"]);
    assert_has(&folder.read("r.json"), &[r#""name": "saxpy""#, r#""source": "llvm""#]);
    let code =
        |object: &str| folder.succeed(&mut llvm("llvm-readelf", &format!("--hex-dump=.text {object}")));
    folder.succeed(&mut llvm("llc", &format!("{line} -o llc.o")));
    assert_eq!(code("k.o"), code("llc.o"));
    assert_has(&folder.errors(&format!("llc {line} --no-fallback")), &["cannot read the MIR"]);
}

/// A folder with `k.ll`, which clang made.
fn compiled(options: &str) -> Folder {
    let folder = Folder::with(&[("k.cl", &read("debugged.cl"))]);
    let clang = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -fno-discard-value-names";
    folder.succeed(&mut shell(&format!("{clang} {options} -emit-llvm -S k.cl -o k.ll")));
    folder
}

#[test]
fn line_tables_are_kept() {
    let folder = compiled("-O2 -g");
    let lines = |object: &str| {
        folder.succeed(&mut llvm("llvm-dwarfdump", &format!("--verify {object}")));
        let table = folder.succeed(&mut llvm("llvm-dwarfdump", &format!("--debug-line {object}")));
        let rows = table.lines().filter(|row| row.starts_with("0x"));
        rows.map(|row| row.split_whitespace().nth(1).unwrap().parse().unwrap())
            .filter(|&line| line > 0)
            .collect::<BTreeSet<u32>>()
    };
    folder.succeed(&mut llvm("llc", "-O3 -mcpu=gfx942 -filetype=obj k.ll -o llc.o"));
    assert!(lines("llc.o").len() >= 10);
    for options in ["", " --no-fallback --from generic", " --no-fallback --from selected"] {
        folder.eggsel(&format!("llc -O3 -filetype=obj -verify-machineinstrs k.ll{options}"));
        assert_eq!(lines("k.o"), lines("llc.o"), "{options}");
        assert_has(
            &folder.succeed(&mut llvm("llvm-dwarfdump", "k.o")),
            &["DW_TAG_inlined_subroutine", "\"mix\""],
        );
    }
}

#[test]
fn optnone_functions_are_compiled_as_llc_does() {
    let folder = compiled("-O0");
    let same = |file: &str| {
        let line = format!("-O3 -mcpu=gfx942 {file} -o -");
        let code =
            [folder.eggsel(&format!("llc {line} --report r.json")), folder.succeed(&mut llvm("llc", &line))];
        code.map(|code| {
            let lines = code.lines().take_while(|line| !line.contains("Begin function shorter"));
            lines.collect::<Vec<_>>().join("\n")
        })
    };
    let [code, expected] = same("k.ll");
    assert_eq!(code, expected);

    // eggsel has shorter code than LLVM for this, so the module is put together from two sources.
    let shorter = SAXPY.replace("@saxpy", "@shorter").replace("target triple", ";");
    folder.write("mixed.ll", &(folder.read("k.ll") + &shorter));
    let [code, expected] = same("mixed.ll");
    assert_eq!(code, expected);
    let report: Value = serde_json::from_str(&folder.read("r.json")).unwrap();
    let is_llvms =
        report["functions"].as_array().unwrap().iter().map(|function| function["source"] == "llvm");
    assert_eq!(is_llvms.collect::<Vec<_>>(), [true, true, true, true, false]);
}
