use fastrand::Rng;
use yaml_rust2::Yaml;

use super::registers::Vgprs;
use super::{Pairer, check};
use crate::mir::{Function, Module};
use crate::rules::RuleSet;
use crate::target::Target;

fn function(code: &str) -> Function {
    let code: String = code.lines().map(|line| format!("    {}\n", line.trim())).collect();
    Module::parse(&format!("---\nname: f\nbody: |\n  bb.0:\n{code}...\n")).unwrap().functions.remove(0)
}

fn with_pairer(test: impl FnOnce(&Pairer)) {
    test(&Pairer::new(&RuleSet::builtin().unwrap(), &Target::new("gfx1100", "").unwrap()));
}

fn pairs(pairer: &Pairer, code: &str) -> [usize; 2] {
    let mut function = function(code);
    let before = pairer.count(function.body.instructions());
    pairer.pair(&mut function).unwrap();
    [before, pairer.count(function.body.instructions())]
}

/// Two chains that share one temporary, with `between` in the middle.
fn chains(between: &str) -> String {
    format!(
        "$vgpr4 = V_MUL_F32_e32 $vgpr0, $vgpr0, implicit $exec
         $vgpr0 = V_ADD_F32_e32 $vgpr0, $vgpr4, implicit $exec
         {between}
         $vgpr4 = V_MUL_F32_e32 $vgpr1, $vgpr1, implicit $exec
         $vgpr1 = V_ADD_F32_e32 $vgpr1, $vgpr4, implicit $exec
         $vgpr5 = V_XOR_B32_e32 $vgpr0, $vgpr1, implicit $exec
         SI_RETURN implicit $vgpr5"
    )
}

#[test]
fn chains_are_interleaved_in_registers_that_are_overwritten_anyway() {
    with_pairer(|pairer| assert_eq!(pairs(pairer, &chains("")), [0, 2]));
}

/// The sources are live-in, so only commuting can change their positions.
fn pair_two_instructions(processor: &str, first: &str, second: &str) -> Vec<String> {
    let (rules, target) = (RuleSet::builtin().unwrap(), Target::new(processor, "").unwrap());
    let mut function =
        function(&format!("$vgpr8 = {first}\n$vgpr9 = {second}\nSI_RETURN implicit $vgpr8_vgpr9"));
    Pairer::new(&rules, &target).pair(&mut function).unwrap();
    let opcodes = function.body.instructions().map(|instruction| instruction.opcode.clone());
    opcodes.filter(|opcode| opcode != "SI_RETURN").collect()
}

#[test]
fn a_subtract_is_reversed_for_the_parity_rule_of_gfx11_only() {
    let (first, second) = ("V_SUB_F32_e32 $vgpr0, $vgpr1", "V_SUB_F32_e32 $vgpr2, $vgpr3");
    assert_eq!(pair_two_instructions("gfx1100", first, second), ["V_SUBREV_F32_e32", "V_SUB_F32_e32"]);
    assert_eq!(pair_two_instructions("gfx1201", first, second), ["V_SUB_F32_e32", "V_SUB_F32_e32"]);
}

#[test]
fn neighbors_that_break_the_parity_rule_are_separated() {
    let (first, second) = ("V_ADD_F32_e32 $vgpr0, $vgpr4", "V_MUL_F32_e32 $vgpr2, $vgpr6");
    assert_eq!(pair_two_instructions("gfx1100", first, second), ["V_ADD_F32_e32", "KILL", "V_MUL_F32_e32"]);
    assert_eq!(pair_two_instructions("gfx1201", first, second), ["V_ADD_F32_e32", "V_MUL_F32_e32"]);
}

#[test]
fn nothing_moves_across_memory_or_a_change_of_exec() {
    let barriers = [
        "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr6, 0, 0, implicit $exec",
        "$exec_lo = S_AND_B32 $exec_lo, $sgpr0, implicit-def $scc",
        "S_SETREG_IMM32_B32 1, 129, implicit-def $mode, implicit $mode",
    ];
    with_pairer(|pairer| {
        barriers.iter().for_each(|it| assert_eq!(pairs(pairer, &chains(it)), [0, 0], "{it}"))
    });
}

#[test]
fn a_function_with_registers_for_whole_waves_stays_as_it_is() {
    let mut old = function(&chains(""));
    let reserved = Yaml::Array(vec![Yaml::String("$vgpr4".into())]);
    old.header.set(&["machineFunctionInfo", "wwmReservedRegs"], reserved);
    let mut new = old.clone();
    with_pairer(|pairer| pairer.pair(&mut new).unwrap());
    assert_eq!(new, old);
}

#[test]
fn the_check_sees_each_kind_of_change() {
    let old = "$vgpr2 = V_SUB_F32_e32 $vgpr0, $vgpr1, implicit $exec
               V_CMP_LT_F32_e32 0, $vgpr2, implicit-def $vcc_lo, implicit $exec
               $vgpr3_hi16 = V_ADD_F16_t16_e32 $vgpr0_lo16, $vgpr1_hi16, implicit $exec";
    let agrees = |new: &str| {
        let [old, new] = [old, new].map(|code| function(code).body.blocks.remove(0).instructions);
        check::agree(&old, &new, Vgprs::from_iter([3, 4]))
    };
    assert!(agrees(&old.replace("$vgpr2", "$vgpr5")));
    assert!(agrees(&old.replace("SUB_F32_e32 $vgpr0, $vgpr1", "SUBREV_F32_e32 $vgpr1, $vgpr0")));
    assert!(!agrees(&old.replace("V_SUB_", "V_SUBREV_")));
    let changes =
        [("$vgpr2", "$vgpr4"), ("$vgpr2", "$vgpr3"), ("$vgpr2", "$vgpr0"), ("0, $vgpr2", "0, $vgpr1")];
    let others = [
        ("$vgpr0, $vgpr1,", "$vgpr1, $vgpr0,"),
        ("$vgpr3_hi16", "$vgpr3_lo16"),
        ("$vgpr1_hi16", "$vgpr1_lo16"),
    ];
    for (from, to) in changes.into_iter().chain(others) {
        assert!(!agrees(&old.replace(from, to)), "{from} to {to}");
    }
}

/// `pair` fails if the check does.
#[test]
fn random_runs_keep_their_meaning_and_their_ties() {
    const FORMS: [&str; 12] = [
        "$vgprD = V_SUB_F32_e32 $vgprA, $vgprB",
        "$vgprD = V_MUL_F32_e32 $vgprA, $vgprB",
        "$vgprD = V_SUB_F32_e32 $sgpr0, $vgprB",
        "$vgprD = V_FMAC_F32_e32 $vgprA, $vgprB, $vgprD",
        "$vgprD = V_FMAMK_F32 $vgprA, 1234, $vgprB",
        "$vgprD = V_AND_B32_e32 99, $vgprB",
        "$vgprD = V_CNDMASK_B32_e32 $vgprA, $vgprB, implicit $vcc_lo",
        "V_CMP_LT_F32_e32 $vgprA, $vgprB, implicit-def $vcc_lo",
        "$sgpr0 = S_ADD_I32 $sgpr0, $vcc_lo, implicit-def $scc",
        "$vgprD_hi16 = V_ADD_F16_t16_e32 $vgprA_lo16, $vgprB_hi16",
        "early-clobber $vgpr8_vgpr9, $sgpr_null = V_MAD_U64_U32_gfx11_e64 $vgprA, $vgprB, $vgpr2_vgpr3, 0",
        "$vgprD = GLOBAL_LOAD_DWORD $vgpr8_vgpr9, 0, 0",
    ];
    let mut random = Rng::with_seed(1);
    let mut gained = 0;
    with_pairer(|pairer| {
        for _ in 0..300 {
            let lines = (0..random.usize(2..200)).map(|_| {
                let form = random.choice(FORMS).unwrap().to_owned();
                ["vgprD", "vgprA", "vgprB"]
                    .iter()
                    .fold(form, |form, name| form.replace(name, &format!("vgpr{}", random.u8(..8))))
            });
            let mut function =
                function(&(lines.collect::<Vec<_>>().join("\n") + "\nSI_RETURN implicit $vgpr0_vgpr1"));
            let before = pairer.count(function.body.instructions());
            pairer.pair(&mut function).unwrap();
            gained += pairer.count(function.body.instructions()).checked_sub(before).unwrap();
            for instruction in function.body.instructions() {
                let reads_result = instruction.read().any(|it| {
                    instruction.defs.first().is_some_and(|result| {
                        super::vgprs(super::name(result)).any(|own| super::registers::single(it) == Some(own))
                    })
                });
                match &*instruction.opcode {
                    "V_FMAC_F32_e32" => {
                        assert_eq!(instruction.operands[2].as_register(), instruction.defs.first())
                    }
                    "V_MAD_U64_U32_gfx11_e64" => assert!(!reads_result, "{instruction}"),
                    _ => {}
                }
            }
        }
    });
    assert!(gained > 300, "{gained}");
}
