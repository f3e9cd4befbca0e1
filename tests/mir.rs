//! The MIR parser and printer.

use eggsel::mir::{Function, Instruction, Module, Operand, Type, VReg};

const SAMPLE: &str = r#"# A comment.
--- |
  define void @"a \22b"() {
    ret void
  }
...
---
name: 'a "b'
legalized: true
registers:
  - { id: 0, class: _, preferred-register: '', flags: [  ] }
  - { id: 7, class: sreg_64 }
liveins:
  - { reg: '$sgpr0_sgpr1', virtual-reg: '%7' }
stack:
  - { id: 0, name: x, size: 4, alignment: 16 }
machineFunctionInfo:
  isEntryFunction: true
  ldsSize: 256
  mode:
    ieee: false
body: |
  bb.0.entry (align 4):
    successors: %bb.1(0x40000000), %bb.2(0x40000000)
    liveins: $vgpr0
    %0:_(<2 x s16>) = COPY $vgpr0 ; a comment, with = and (
    %named:_(p3) = G_IMPLICIT_DEF
    %1:vgpr(s32), dead %2:_(s1) = nsw nuw G_UADDO %0(<2 x s16>), %0, debug-location !7
    %3:_(s32) = G_LOAD %named(p3) :: (volatile load (s32) from %ir."a, b" + 2, basealign 8, addrspace 3)
    INLINEASM &"a = b; c, d", 1 /* sideeffect, attdialect */, def %4:vgpr_32, %4(tied-def 2)
    G_BRCOND %2(s1), %bb.2
  bb.1:
    %5:_(s1) = G_FCMP floatpred(olt), %3(s32), %1
    %6:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), undef %8.sub0:vreg_64
  bb.2:
    S_ENDPGM 0, implicit-def dead $scc
...
"#;

fn function(text: &str) -> Function {
    Module::parse(text).unwrap().functions.remove(0)
}

fn instruction(text: &str) -> Instruction {
    function(&format!("name: f\nbody: |\n  bb.0:\n    {text}")).body.blocks.remove(0).instructions.remove(0)
}

fn errors(text: &str) -> String {
    Module::parse(text).unwrap_err().to_string()
}

#[test]
fn a_module_is_printed_with_all_that_it_said() {
    insta::assert_snapshot!(Module::parse(SAMPLE).unwrap());
}

#[test]
fn the_header_gives_the_frame_and_the_registers() {
    let Function { name, frame, body, .. } = function(SAMPLE);
    assert_eq!(name, "a \"b");
    assert!(frame.is_entry && !frame.mode.ieee && frame.mode.dx10_clamp);
    assert_eq!((frame.lds_bytes, frame.stack[0].alignment), (256, 16));
    assert_eq!(body.live_ins, [("sgpr0_sgpr1".to_owned(), Some(VReg(7)))]);
    assert_eq!(body.registers[&VReg(7)].class.as_deref(), Some("sreg_64"));
    assert_eq!(body.registers[&VReg(9)].ty, Some(Type { lanes: 1, lane_bits: 32, address_space: Some(3) }));
    assert_eq!(body.blocks[0].instructions[0].line, 26);
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let clean = Module::parse(SAMPLE).unwrap().functions;
    for text in [SAMPLE.replace('\n', "\r\n"), format!("\u{feff}{SAMPLE}"), SAMPLE.replace("  ", "\t")] {
        assert_eq!(Module::parse(&text).unwrap().functions, clean);
    }
}

#[test]
fn successors_are_inferred_as_llc_does() {
    let text = "name: f\nbody: |
  bb.0:\n    G_BRCOND %0, %bb.3
  bb.1:\n    %1 = G_PHI %0, %bb.0\n    G_BR %bb.3
  bb.2:\n    successors:
  bb.3:\n    SI_RETURN
  bb.4:";
    let successors = |text: &str| -> Vec<Vec<u32>> {
        function(text)
            .body
            .blocks
            .iter()
            .map(|block| block.successors.iter().map(|to| to.0).collect())
            .collect()
    };
    assert_eq!(successors(text), [vec![3, 1], vec![3], vec![], vec![], vec![]]);
    assert_eq!(successors(&function(text).to_string()), successors(text));
}

#[test]
fn constants_have_their_bits() {
    for (text, expected) in [
        ("i1 true", 1),
        ("i16 -2", 0xfffe),
        ("i128 -1", u128::MAX),
        ("half 0xH3C00", 0x3c00),
        ("half -0.0", 0x8000),
        ("half 5.9604644775390625e-8", 1),
        ("bfloat 1.5", 0x3fc0),
        ("float 2.500000e+00", 0x4020_0000),
        ("float 0x36A0000000000000", 1),
        ("float 0xFFF4000000000000", 0xffa0_0000),
        ("double 1.0", 0x3ff0 << 48),
    ] {
        let parsed = instruction(&format!("%0 = G_CONSTANT {text}"));
        assert_eq!(parsed.operands, [Operand::Constant { bits: expected, text: text.to_owned() }]);
    }
}

#[test]
fn memory_operands_are_understood() {
    let memory = |text: &str| instruction(&format!("G_STORE %0, %1 :: {text}")).memory.remove(0);
    let load = memory(r#"("amdgpu-noclobber" invariant load (<3 x s32>) from %ir.p, !tbaa !1, addrspace 1)"#);
    assert!(load.load && load.no_clobber && load.invariant && !load.store && !load.atomic && !load.volatile);
    assert_eq!((load.bits, load.align, load.address_space), (Some(96), 16, 1));
    let exchange = memory(r#"(volatile load store syncscope("agent") seq_cst (s64) on %ir.volatile)"#);
    assert!(exchange.load && exchange.store && exchange.atomic && exchange.volatile);
    assert_eq!(memory("(load (s32) from %ir.p + 6, align 2, basealign 16)").align, 2);
    assert_eq!(memory("(load (s32) from %ir.p + 8, basealign 16)").align, 8);
    assert_eq!(memory("(store unknown-size into %ir.p, align 4)").bits, None);
}

#[test]
fn every_bad_line_is_reported_with_its_place() {
    let text = "name: f\nbody: |\n  bb.0:
    %0:_(s32) = G_FCONSTANT float 0.1
    %0:_(s64) = COPY $vgpr0
    %1:_(<2 x>) = G_ADD %0, %0
    %2 = G_LOAD %0 :: (load (s32)
    S_NOP implicit %0 {
    G_BR %bb.9
    %3 =
    %99999999999 = COPY %0
  bb.0:";
    insta::assert_snapshot!(Module::parse(text).unwrap_err().render("bad.mir", text));
}

#[test]
fn bad_headers_are_reported() {
    assert_eq!(errors("---\nlegalized: true\n"), "1:1: the function has no name");
    assert_eq!(errors("---\nname: f\n---\nname: f\n"), "3:1: there is already a function 'f'");
    assert!(errors("---\nname: f\nstack: [ { id: 0 ]\n").starts_with("3:18: invalid YAML"));
    assert!(errors(&format!("name: f\nstack:\n{}", "- ".repeat(100_000))).contains("indented by more than"));
}

#[test]
fn a_large_function_is_read_whole() {
    let lines: String = (1..=150_000).map(|n| format!("    %{n}:_(s32) = G_ADD %{}, %0\n", n - 1)).collect();
    assert_eq!(function(&format!("name: f\nbody: |\n  bb.0:\n{lines}")).body.instructions().count(), 150_000);
}

/// Whatever is accepted must also be accepted once it is printed.
#[test]
fn no_mutation_makes_the_parser_panic() {
    let alphabet: Vec<char> = "%$()<>,:=.;\"'-_ \n\t09xsé{}/*|".chars().collect();
    let mut accepted = 0;
    for seed in 0..20_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text: Vec<char> = SAMPLE.chars().collect();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..text.len());
            let end = text.len().min(start + random.usize(..6));
            let new: Vec<_> =
                (0..random.usize(..3)).filter_map(|_| random.choice(&alphabet).copied()).collect();
            text.splice(start..end, new);
        }
        let text: String = text.into_iter().collect();
        match Module::parse(&text) {
            Ok(module) => {
                accepted += 1;
                assert!(Module::parse(&module.to_string()).is_ok(), "seed {seed}:\n{module}");
            }
            Err(errors) => assert!(errors.render("mutant.mir", &text).contains("mutant.mir:"), "seed {seed}"),
        }
    }
    assert!(accepted > 1000);
}
