//! The parts of the way through llc that no choice of input is sure to reach.

use super::{Ir, Llc, Machine, Unit};
use crate::mir::Module;

fn llc(cpu: &str) -> Llc {
    let machine = Machine { triple: Some("amdgcn-amd-amdhsa".into()), cpu: cpu.into(), ..Machine::default() };
    Llc::new("test", machine, true).unwrap()
}

fn function(name: &str, code: &str) -> String {
    format!(
        "---\nname: {name}\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $sgpr4
    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY $sgpr4{code}
    $vgpr0 = COPY %9\n    SI_RETURN implicit $vgpr0\n...\n"
    )
}

fn unit(functions: &[String]) -> Unit {
    Unit { module: Module::parse(&functions.concat()).unwrap(), ..Unit::default() }
}

const SELECTED: &str = "\n    %9:vgpr_32 = V_XOR_B32_e64 %1, %0, implicit $exec";

#[test]
fn a_lane_mask_crosses_a_border_as_a_lane_mask() {
    let code = "
    %2:sreg_64_xexec = V_CMP_EQ_U32_e64 %1, %0, implicit $exec
    %3:_(s1) = COPY %2
    %4:_(s1) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.wqm.vote), %3
    %5:sreg_64_xexec = COPY %4
    %9:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 7, %5, implicit $exec";
    let (llc, mut unit) = (llc("gfx942"), unit(&[function("f", code)]));
    llc.complete(&mut unit).unwrap();
    assert_eq!(unit.failures, [].into());
    let opcodes = unit.module.functions[0].body.instructions().map(|instruction| &*instruction.opcode);
    let opcodes: Vec<_> = opcodes.filter(|&opcode| opcode != "COPY").collect();
    assert_eq!(opcodes, ["V_CMP_EQ_U32_e64", "S_WQM_B64", "V_CNDMASK_B32_e64", "SI_RETURN"]);
    llc.finish(&unit, "-filetype=null").unwrap();
}

#[test]
fn narrow_values_and_copies_to_scc_survive_bank_selection() {
    let code = "
    $scc = COPY %1
    %2:sreg_32 = S_CSELECT_B32 3, 4, implicit $scc
    %3:_(s16) = COPY %0
    %4:_(s16) = COPY %2
    %5:_(s16) = G_FMUL %3, %4
    %9:vgpr_32 = COPY %5";
    let (llc, mut unit) = (llc("gfx942"), unit(&[function("partly", code), function("fully", SELECTED)]));
    llc.complete(&mut unit).unwrap();
    assert_eq!(unit.failures, [].into());
    let assembly = String::from_utf8(llc.finish(&unit, "-filetype=asm").unwrap()).unwrap();
    assert!(
        ["s_cselect_b32", "v_mul_f16", "v_xor_b32"].iter().all(|name| assembly.contains(name)),
        "{assembly}"
    );
}

#[test]
fn what_llc_cannot_select_fails_alone() {
    let code = "\n    %2:_(s32) = COPY %0\n    %3:_(s32) = G_FTAN %2\n    %9:vgpr_32 = COPY %3";
    let mut unit = unit(&[function("good", SELECTED), function("bad", code)]);
    llc("gfx942").complete(&mut unit).unwrap();
    assert_eq!(unit.failures.keys().collect::<Vec<_>>(), ["bad"]);
    assert_eq!(unit.failures["bad"].stage, "pass-through");
    assert!(unit.failures["bad"].instruction.as_ref().unwrap().contains("G_FTAN"));
    assert!(
        unit.module.functions[0].header.is("selected") && !unit.module.functions[0].header.is("failedISel")
    );
}

#[test]
fn code_that_llc_rejects_is_blamed_on_its_function() {
    let unknown = "\n    %9:vgpr_32 = V_NO_SUCH_THING %0";
    let unverifiable = "\n    %9:vgpr_32 = V_XOR_B32_e32 %0, %1, implicit $exec";
    for code in [unknown, unverifiable] {
        let (llc, mut unit) = (llc("gfx942"), unit(&[function("good", SELECTED), function("bad", code)]));
        llc.complete(&mut unit).unwrap();
        unit.run_isolating("finish", |unit| llc.finish(unit, "-filetype=null")).unwrap().unwrap();
        assert_eq!(unit.failures.keys().collect::<Vec<_>>(), ["bad"]);
    }
}

#[test]
fn quoted_names_and_attributes_are_read() {
    let ir = Ir::new(
        "define void @\"a \\22b\\C3\\A9\\\\\"(i32 %x) #1 !dbg !3 {\n  ret void\n}\n\
         attributes #1 = { \"target-cpu\"=\"gfx1100\" \"target-features\"=\"+wavefrontsize64\" }",
    );
    let function = ir.definition("a \"bé\\").unwrap();
    assert_eq!((function.cpu(), function.features()), (Some("gfx1100"), "+wavefrontsize64"));
    assert!(function.is_placeholder());
}

#[test]
fn unnamed_allocas_still_share_their_space() {
    let llc = llc("gfx942");
    let unit = llc.translate(&llc.prepare(include_str!("../../tests/inputs/resources.ll")).unwrap()).unwrap();
    let function = unit.module.functions.iter().find(|function| function.name == "unnamed_scratch").unwrap();
    let mut repaired = function.clone();
    super::repair::all(&mut repaired);
    assert_eq!(repaired.body.instructions().filter(|i| i.opcode == "LIFETIME_START").count(), 2);
}
