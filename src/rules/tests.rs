use super::*;

/// IEEE mode and DX10 clamping on, and denormals kept or flushed.
fn mode(rules: &RuleSet, keep_denormals: bool) -> Vec<u64> {
    rules.parameters.iter().map(|name| u64::from(keep_denormals || !name.starts_with("denormal"))).collect()
}

fn float(value: f32) -> (Width, u64) {
    (32, value.to_bits().into())
}

#[test]
fn operations_fold_to_known_values() {
    let rules = RuleSet::builtin().unwrap();
    let fold = |name, width, operands: &[_]| {
        rules.fold(rules.op(name).unwrap(), width, operands, &mode(&rules, true))
    };
    assert_eq!(fold("shl", 16, &[(16, 1), (32, 17)]), Some(2));
    assert_eq!(fold("fshr", 32, &[(32, 1), (32, 0x10), (32, 36)]), Some(0x1000_0001));
    assert_eq!(fold("smulh", 64, &[(64, u64::MAX), (64, 2)]), Some(u64::MAX));
    assert_eq!(fold("smul24", 32, &[(32, 0x01ff_ffff), (32, 3)]), Some(0xffff_fffd));
    assert_eq!(fold("sbfe", 32, &[(32, 0xa50), (32, 8), (32, 4)]), Some(0xffff_fffa));
    assert_eq!(fold("ffbh", 32, &[(64, 1)]), Some(63));
    assert_eq!(fold("bswap", 16, &[(16, 0x1234)]), Some(0x3412));
    assert_eq!(fold("bswap", 64, &[(64, 0x0102_0304_0506_0708)]), Some(0x0807_0605_0403_0201));
    assert_eq!(
        fold("perm", 32, &[(32, 0x8765_4321), (32, 0xaabb_ccdd), (32, 0x0c0b_0401)]),
        Some(0x00ff_21cc)
    );
    assert_eq!(fold("fma", 32, &[float(2.0), float(3.0), float(0.5)]), Some(float(6.5).1));
    assert_eq!(fold("fmin", 32, &[float(0.0), float(-0.0)]), Some(float(-0.0).1));
    assert_eq!(fold("fmed3", 32, &[float(5.0), float(-1.0), float(2.0)]), Some(float(2.0).1));
    assert_eq!(fold("fconv", 16, &[float(1.0)]), Some(0x3c00));
    assert_eq!(fold("fptosi", 16, &[float(-1e9)]), Some(0x8000));
    assert_eq!(fold("fptoui", 32, &[float(-2.0)]), Some(0));
}

#[test]
fn unknown_values_and_impossible_widths_do_not_fold() {
    let rules = RuleSet::builtin().unwrap();
    let fold = |name, width, operands: &[_]| {
        rules.fold(rules.op(name).unwrap(), width, operands, &mode(&rules, true))
    };
    assert_eq!(fold("fmul", 32, &[float(0.0), float(f32::INFINITY)]), None);
    assert_eq!(fold("rcp", 32, &[float(2.0)]), None);
    assert_eq!(fold("fadd", 8, &[(8, 1), (8, 1)]), None);
    assert_eq!(fold("add", 32, &[(32, 1), (16, 1)]), None);
}

#[test]
fn folding_honours_the_denormal_mode() {
    let rules = RuleSet::builtin().unwrap();
    let double = |keep| rules.fold(rules.op("fadd").unwrap(), 32, &[(32, 1), (32, 1)], &mode(&rules, keep));
    assert_eq!((double(true), double(false)), (Some(2), Some(0)));
}
