//! The legality checker: each violation beside the nearest code that is legal.

use eggsel::check::{Chip, Kind, Violation, check};
use eggsel::mir::Module;

const PRELUDE: &str = "\
name: f
body: |
  bb.0:
    %s:sreg_32 = IMPLICIT_DEF
    %t:sreg_32 = IMPLICIT_DEF
    %u:sreg_32 = IMPLICIT_DEF
    %pair:sreg_64 = IMPLICIT_DEF
    %quad:sgpr_128 = IMPLICIT_DEF
    %v:vgpr_32 = IMPLICIT_DEF
    %wide:vreg_64_align2 = IMPLICIT_DEF
    %any:vreg_64 = IMPLICIT_DEF
    %four:vreg_128_align2 = IMPLICIT_DEF
";

/// `code` has `|` between its lines. The waves are 64 lanes wide.
fn violations(processor: &str, code: &str) -> Vec<Violation> {
    let text = format!("{PRELUDE}    {}", code.replace('|', "\n   "));
    check(&Module::parse(&text).unwrap().functions[0].body, Chip::new(processor, 64).unwrap())
}

#[track_caller]
fn legal(processor: &str, code: &str) {
    assert_eq!(violations(processor, code), []);
}

#[track_caller]
fn illegal(processor: &str, kind: Kind, code: &str) {
    let kinds: Vec<_> = violations(processor, code).iter().map(|violation| violation.kind).collect();
    assert_eq!(kinds, [kind], "{code}");
}

/// Legal on one processor and not on the other.
#[track_caller]
fn differs(allows: &str, forbids: &str, kind: Kind, code: &str) {
    legal(allows, code);
    illegal(forbids, kind, code);
}

#[test]
fn a_violation_names_its_instruction_and_line() {
    let found = violations("gfx942", "%0:sreg_32 = COPY %v");
    assert_eq!(
        found[0].to_string(),
        "bb.0, line 13: %6 has a value for each lane, and is moved to a scalar register: %0:sreg_32 = COPY %6"
    );
}

#[test]
fn only_known_processors_have_a_chip() {
    assert!(["gfx600", "gfx90a", "gfx950", "gfx1201"].iter().all(|name| Chip::new(name, 64).is_some()));
    assert!(["gfx", "gfx9", "gfx1250", "gfx9é", "sm_80"].iter().all(|name| Chip::new(name, 64).is_none()));
}

#[test]
fn vector_values_do_not_move_to_scalar_registers() {
    legal("gfx942", "%r:vgpr_32 = COPY %s | %q:sreg_32 = V_READFIRSTLANE_B32 %v, implicit $exec");
    for code in [
        "%r:sreg_32 = COPY %wide.sub1",
        "$sgpr4 = COPY %v",
        "%r:sreg_32 = COPY $vgpr0",
        "%r:sreg_64 = REG_SEQUENCE %s, %subreg.sub0, %v, %subreg.sub1",
        "bb.1: | %r:sreg_32 = PHI %v, %bb.0",
    ] {
        illegal("gfx942", Kind::VectorToScalarCopy, code);
    }
}

#[test]
fn operands_are_in_their_banks() {
    for code in [
        "%r:sreg_32 = S_MUL_I32 %s, %v",
        "%r:vgpr_32 = S_MUL_I32 %s, %t",
        "%r:sreg_32 = S_LOAD_DWORD_IMM %wide, 0, 0",
        "SI_END_CF %wide",
        "%r:sreg_32 = V_NOT_B32_e32 %v",
        "%r:vgpr_32 = V_AND_B32_e32 %v, %s",
        "%r:vgpr_32 = V_AND_B32_e32 %v, 1",
        "%r:vgpr_32 = V_CNDMASK_B32_e64 0, %v, 0, %v, %wide",
        "%r:vgpr_32 = V_CNDMASK_B32_e64 0, %v, 0, %v, %s",
        "%r:sreg_32 = V_CMP_EQ_U32_e64 %v, %v",
        "%r:sreg_32 = V_READLANE_B32 %v, %v",
        "%r:sreg_32 = V_READFIRSTLANE_B32 %s",
    ] {
        illegal("gfx942", Kind::Bank, code);
    }
}

#[test]
fn the_constant_bus_carries_one_value_and_from_gfx10_two() {
    legal("gfx600", "%r:vgpr_32 = V_BFI_B32_e64 %s, %s, %s | %q:vgpr_32 = V_BFI_B32_e64 %s, 64, -16");
    for code in [
        "%r:vgpr_32 = V_BFI_B32_e64 %s, %t, %v",
        "%r:vgpr_32 = V_BFI_B32_e64 %pair.sub0, %pair.sub1, %v",
        "%r:vgpr_32 = V_CNDMASK_B32_e64 0, %s, 0, %v, %pair",
        "$vcc = COPY %pair | %r:vgpr_32 = V_CNDMASK_B32_e32 1000, %v, implicit $vcc, implicit $exec",
        "$vcc = COPY %pair | %r:vgpr_32 = V_DIV_FMAS_F32_e64 0, %s, 0, %v, 0, %v, 0, 0, implicit $vcc",
        "$m0 = COPY %t | V_MOVRELD_B32_e32 %v, %s, implicit $m0",
        "%r:vgpr_32 = V_FMAAK_F32 %s, %v, 1",
        "%r:vgpr_32 = V_WRITELANE_B32 %s, %t, %v",
    ] {
        differs("gfx1030", "gfx803", Kind::ConstantBus, code);
    }
    legal("gfx803", "$m0 = COPY %t | %r:vgpr_32 = V_WRITELANE_B32 %s, $m0, %v");
    legal("gfx1100", "%r:vgpr_32 = V_BFI_B32_e64 %s, 1000, 1000");
    for code in [
        "%r:vgpr_32 = V_BFI_B32_e64 %s, %t, %u",
        "%r:vgpr_32 = V_BFI_B32_e64 %s, %t, 1000",
        "%r:vreg_64 = V_LSHLREV_B64_e64 %s, %pair",
        "%r:vreg_64 = V_LSHLREV_B64_e64 %s, 1000",
    ] {
        illegal("gfx1100", Kind::ConstantBus, code);
    }
}

#[test]
fn an_instruction_has_one_literal_where_its_encoding_has_any() {
    differs("gfx1010", "gfx950", Kind::Literal, "%r:vgpr_32 = V_AND_B32_e64 65, %v");
    legal("gfx950", "%r:vgpr_32 = V_AND_B32_e32 65, %v | %q:vgpr_32 = V_BITOP3_B32_e64 %v, %v, %v, 200");
    legal("gfx600", "%r:sreg_32 = S_MUL_I32 1000, 1000 | %q:sreg_64 = S_MOV_B64 4294967295");
    legal("gfx600", &format!("%r:vreg_64 = V_RCP_F64_e32 {}", 3.25f64.to_bits()));
    for code in [
        "%r:sreg_32 = S_MUL_I32 1000, 1001",
        "%r:sreg_32 = S_MUL_I32 1000, %stack.0",
        "%r:vgpr_32 = V_BFI_B32_e64 1000, 1001, %v",
        "%r:sreg_64 = S_MOV_B64 4294967296",
        "%r:sreg_64 = S_AND_B64 %pair, -17",
        "%r:vreg_64 = V_RCP_F64_e32 4614256656552045848",
        "%r:vgpr_32 = V_MOV_B32_sdwa 0, 1000, 0, 6, 0, 4",
    ] {
        illegal("gfx1030", Kind::Literal, code);
    }
}

#[test]
fn inline_constants_depend_on_the_type_of_the_operand() {
    let cases: [(&str, &[i64], &[i64]); 8] = [
        (
            "V_ADD_F32_e64 0, #, 0, %v, 0, 0",
            &[-16, 64, 0xffff_ffff, 0xc080_0000, 0x3e22_f983],
            &[-17, 0x3c00, 0xbe22_f983],
        ),
        ("V_ADD_F16_e64 0, #, 0, %v, 0, 0", &[0x3c00, 0xbc00, 0xffff, 0x3118], &[0x3c01, 0x8000]),
        ("V_ADD_U16_e64 #, %v, 0", &[-1, 64], &[0x3c00, 0xffff]),
        ("V_LDEXP_F64_e64 0, #, 0, %v, 0, 0", &[0x3ff0 << 48, -1], &[0x3ff8 << 48]),
        ("V_LDEXP_F64_e64 0, %wide, 0, #, 0, 0", &[0x3f80_0000], &[0x3ff0 << 48]),
        ("V_PK_ADD_F16 8, #, 8, %v, 0, 0, 0, 0, 0", &[0x3c00, 0xffff_ffff], &[0x3c00_3c00, 0x3f80_0000]),
        ("V_PK_ADD_U16 8, #, 8, %v, 0, 0, 0, 0, 0", &[1, -1, 0x3f80_0000], &[0x1_0001, 0xffff, 0x3c00]),
        ("V_DOT2_F32_BF16 8, #, 8, %v, 8, 1065353216, 0, 0, 0, 0, 0", &[0x3f80], &[0x3c00]),
    ];
    for (pattern, inline, others) in cases {
        let code = |value: &i64| format!("%r:vgpr_32 = {}", pattern.replace('#', &value.to_string()));
        inline.iter().for_each(|value| legal("gfx950", &code(value)));
        others.iter().for_each(|value| illegal("gfx950", Kind::Literal, &code(value)));
    }
    differs("gfx803", "gfx700", Kind::Literal, "%r:vgpr_32 = V_ADD_F32_e64 0, 1042479491, 0, %v, 0, 0");
}

#[test]
fn sdwa_has_its_limits() {
    let plain = "%r:vgpr_32 = V_OR_B32_sdwa 0, %v, 0, %v, 0, 6, 0, 4, 5";
    differs("gfx803", "gfx700", Kind::Sdwa, plain);
    differs("gfx1030", "gfx1100", Kind::Sdwa, plain);
    differs("gfx900", "gfx803", Kind::Sdwa, "%r:vgpr_32 = V_OR_B32_sdwa 0, %v, 0, %s, 0, 6, 0, 4, 5");
    differs("gfx900", "gfx803", Kind::Sdwa, "%r:vgpr_32 = V_OR_B32_sdwa 0, 1, 0, %v, 0, 6, 0, 4, 5");
    differs("gfx900", "gfx803", Kind::Sdwa, "%r:vgpr_32 = V_ADD_F32_sdwa 0, %v, 0, %v, 0, 1, 6, 0, 4, 5");
    differs("gfx803", "gfx900", Kind::Sdwa, "%r:vgpr_32 = V_MAC_F16_sdwa 0, %v, 0, %v, %v, 0, 0, 6, 0, 4, 5");
    illegal("gfx900", Kind::Sdwa, "%r:vgpr_32 = V_OR_B32_sdwa 0, %v, 0, %v, 0, 6, 0, 7, 5");
    illegal("gfx900", Kind::Sdwa, "%r:vgpr_32 = V_MOV_B32_sdwa 0, %v, 0, 5, 2, 4");
    legal("gfx900", "%r:vgpr_32 = V_MOV_B32_sdwa 0, %v, 0, 5, 2, 4, implicit %v(tied-def 0)");
}

#[test]
fn op_sel_is_only_where_it_works() {
    for sources in ["12, %v, 8, %v", "8, %v, 0, 1"] {
        let dot = format!("%r:vgpr_32 = V_DOT2_F32_F16 {sources}, 8, %v, 0, 0, 0, 0, 0");
        differs("gfx90a", "gfx942", Kind::OpSel, &dot);
        differs("gfx1030", "gfx1100", Kind::OpSel, &dot);
    }
    legal("gfx942", "%r:vgpr_32 = V_FMA_F16_gfx9_e64 0, %v, 0, %v, 4, %v, 0, 0, 0");
    illegal("gfx942", Kind::OpSel, "%r:vgpr_32 = V_ADD_F16_e64 0, %v, 4, %v, 0, 0");
    illegal("gfx1100", Kind::OpSel, "%r:vgpr_32 = V_ADD_F16_fake16_e64 4, %v, 0, %v, 0, 0");
}

#[test]
fn packed_integers_are_not_negated() {
    legal("gfx942", "%r:vgpr_32 = V_PK_ADD_F16 8, %v, 11, %v, 0, 0, 0, 0, 0");
    legal("gfx942", "%r:vgpr_32 = V_PK_ADD_U16 8, %v, 8, %v, 1, 0, 0, 0, 0");
    illegal("gfx942", Kind::PackedIntegerNegation, "%r:vgpr_32 = V_PK_ADD_U16 8, %v, 10, %v, 0, 0, 0, 0, 0");
}

#[test]
fn some_sorts_of_instruction_are_not_everywhere() {
    differs("gfx900", "gfx803", Kind::Unavailable, "%r:vgpr_32 = V_PK_ADD_F16 8, %v, 8, %v, 0, 0, 0, 0, 0");
    let packed_f32 = "%r:vreg_64_align2 = V_PK_ADD_F32 8, %wide, 8, %wide, 0, 0, 0, 0, 0";
    differs("gfx90a", "gfx1201", Kind::Unavailable, packed_f32);
    differs("gfx1150", "gfx1100", Kind::Unavailable, "%r:sreg_32 = S_ADD_F32 %s, %t");
}

#[test]
fn special_registers_are_live_where_they_are_read() {
    let compare = "S_CMP_EQ_U32 %s, %t, implicit-def $scc";
    let select = "%r:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc";
    legal("gfx942", &format!("{compare} | %q:sreg_32 = S_MUL_I32 %s, %t | {select}"));
    legal("gfx942", &format!("{compare} | bb.1: | liveins: $scc | {select}"));
    for between in
        ["%q:sreg_32 = S_NOT_B32 %s, implicit-def dead $scc", "bb.1:", "%g:_(s32) = G_IMPLICIT_DEF"]
    {
        illegal("gfx942", Kind::DeadRegister, &format!("{compare} | {between} | {select}"));
    }
    illegal("gfx942", Kind::DeadRegister, "%r:vgpr_32 = V_CNDMASK_B32_e32 0, %v, implicit $vcc");
    illegal("gfx942", Kind::DeadRegister, "%r:sreg_32 = S_MOVRELS_B32 %quad.sub0, implicit $m0");
}

#[test]
fn m0_may_be_set_in_an_earlier_block_on_every_path() {
    let (set, read) = ("$m0 = S_MOV_B32 -1", "%r:sreg_32 = S_MOVRELS_B32 %quad.sub0, implicit $m0");
    let branch = "S_CMP_EQ_U32 %s, %t, implicit-def $scc | S_CBRANCH_SCC1 %bb.2, implicit $scc | bb.1:";
    legal("gfx803", &format!("{set} | {branch} | bb.2: | {read}"));
    illegal("gfx803", Kind::DeadRegister, &format!("{branch} | {set} | bb.2: | {read}"));
    legal("gfx1100", "$ttmp2 = S_MOV_B32 $m0");
}

#[test]
fn a_register_of_two_halves_is_no_half() {
    let pair = "%h:vgpr_16 = COPY %v.lo16 | %p:vgpr_32 = REG_SEQUENCE %h, %subreg.lo16, %h, %subreg.hi16";
    let with = |part| format!("{pair} | %r:vgpr_32 = REG_SEQUENCE {part}, %subreg.lo16, %h, %subreg.hi16");
    legal("gfx1100", &with("%p.lo16"));
    legal("gfx1100", &with("%v"));
    illegal("gfx1100", Kind::Half, &with("%p"));
}

#[test]
fn tuples_are_aligned() {
    legal(
        "gfx942",
        "%r:vgpr_32 = V_CVT_F32_F64_e32 %four.sub2_sub3 | %q:sreg_64 = S_MOV_B64 %quad.sub2_sub3",
    );
    for source in ["%any", "%four.sub1_sub2", "$vgpr1_vgpr2"] {
        differs("gfx908", "gfx90a", Kind::Alignment, &format!("%r:vgpr_32 = V_CVT_F32_F64_e32 {source}"));
    }
    differs("gfx1100", "gfx942", Kind::Alignment, "%r:vreg_64 = GLOBAL_LOAD_DWORDX2 %wide, 0, 0");
    illegal("gfx1100", Kind::Alignment, "%r:sreg_64 = S_MOV_B64 %quad.sub1_sub2");
}

#[test]
fn definitions_dominate_their_uses() {
    let diamond = "S_CBRANCH_EXECZ %bb.2 | bb.1: | %x:vgpr_32 = COPY %v | bb.2:";
    legal("gfx942", &format!("{diamond} | %r:vgpr_32 = PHI %v, %bb.0, %x, %bb.1"));
    legal("gfx942", "bb.1: | %r:vgpr_32 = PHI %v, %bb.0, %x, %bb.1 | %x:vgpr_32 = COPY %r | S_BRANCH %bb.1");
    legal("gfx942", "%r:vgpr_32 = COPY undef %nothing:vgpr_32");
    illegal("gfx942", Kind::Dominance, &format!("{diamond} | %r:vgpr_32 = COPY %x"));
    illegal("gfx942", Kind::Dominance, &format!("{diamond} | %r:vgpr_32 = PHI %x, %bb.0, %v, %bb.1"));
    illegal("gfx942", Kind::Dominance, "%r:vgpr_32 = COPY %x | %x:vgpr_32 = COPY %v");
    illegal("gfx942", Kind::Dominance, "%r:vgpr_32 = COPY %r");
    illegal("gfx942", Kind::Dominance, "%r:vgpr_32 = COPY %nothing");
    illegal("gfx942", Kind::Dominance, "%v:vgpr_32 = COPY %s");
}
