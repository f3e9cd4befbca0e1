//! Runs each expansion on an interpreter of generic MIR, and compares it with Rust's arithmetic.

use std::cmp::Ordering;

use hashbrown::HashMap;

use super::{expand, has_work};
use crate::mir::{Body, Module, Operand, VReg};

fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn truncate(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}

/// The expansion of `%2 = operation %0, %1`, where `%1` is the constant if there is one.
fn expansion(operation: &str, bits: u32, result_bits: u32, constant: Option<u128>) -> Body {
    expand_instruction(&format!("%2:_(s{result_bits}) = {operation} %0, %1"), bits, constant)
}

/// The expansion of `instruction`, in which `%0` and `%1` are `bits` wide.
fn expand_instruction(instruction: &str, bits: u32, constant: Option<u128>) -> Body {
    let second = constant
        .map_or("G_IMPLICIT_DEF".to_owned(), |value| format!("G_CONSTANT i{bits} {}", signed(value, bits)));
    let text = format!(
        "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s{bits}) = G_IMPLICIT_DEF\n    %1:_(s{bits}) = {second}\n    \
         {instruction}\n"
    );
    let mut body = Module::parse(&text).expect("the test's MIR is valid").functions.remove(0).body;
    expand(&mut body);
    let last = body.instructions().last().unwrap().name();
    assert!(["COPY", "amdgcn.s.setreg"].contains(&last), "{instruction} was not expanded");
    body
}

/// Returns `%2`. A read of a hardware register gives `a`, and a write of one sets `%2`.
fn run(body: &Body, a: u128, b: u128) -> u128 {
    let bits = |register: VReg| body.registers[&register].ty.unwrap().bits();
    let mut values = HashMap::<VReg, u128>::from([(VReg(0), a), (VReg(1), b)]);
    for instruction in body.instructions().filter(|instruction| instruction.opcode != "G_IMPLICIT_DEF") {
        let x: Vec<u128> = instruction.virtual_uses().map(|register| values[&register]).collect();
        let width = instruction.virtual_uses().next().map_or(0, bits);
        let carry = x.get(2).copied().unwrap_or(0);
        let results = match (instruction.name(), &instruction.operands[0]) {
            ("G_CONSTANT" | "G_FCONSTANT", Operand::Constant { bits, .. }) => vec![*bits],
            ("COPY" | "G_ZEXT" | "G_TRUNC" | "amdgcn.readfirstlane", _) => vec![x[0]],
            ("amdgcn.s.getreg", _) => vec![a],
            ("amdgcn.s.setreg", _) => return x[0],
            ("G_UDIV", _) => vec![x[0] / x[1]],
            ("G_SDIV", _) => vec![(signed(x[0], width) / signed(x[1], width)) as u128],
            ("G_UMIN", _) => vec![x[0].min(x[1])],
            ("G_SHL", _) => vec![x[0] << x[1]],
            ("G_CTLZ", _) => vec![(x[0] as u32).leading_zeros().into()],
            ("G_CTTZ", _) => vec![(x[0] as u32).trailing_zeros().into()],
            ("G_CTPOP", _) => vec![x[0].count_ones().into()],
            ("G_BITREVERSE", _) => vec![(x[0] as u32).reverse_bits().into()],
            // A conversion out of range has no defined result, so this one wraps.
            ("G_FPTOSI" | "G_FPTOUI", _) => vec![
                f64::from_bits(x[0] as u64) as i128 as u128
                    ^ u128::from(f64::from_bits(x[0] as u64).is_nan()),
            ],
            ("G_FCMP", Operand::Predicate { name, .. }) => {
                let order = f64::from_bits(x[0] as u64).partial_cmp(&f64::from_bits(x[1] as u64));
                vec![order.map_or(name == "uno", |order| name != "uno" && satisfies(order, name)).into()]
            }
            ("G_SEXT", _) => vec![signed(x[0], width) as u128],
            ("G_ADD", _) => vec![x[0].wrapping_add(x[1])],
            ("G_SUB", _) => vec![x[0].wrapping_sub(x[1])],
            ("G_MUL", _) => vec![x[0].wrapping_mul(x[1])],
            ("G_UMULH", _) => vec![(x[0] * x[1]) >> width],
            ("G_SMULH", _) => vec![((signed(x[0], width) * signed(x[1], width)) >> width) as u128],
            ("G_AND", _) => vec![x[0] & x[1]],
            ("G_XOR", _) => vec![x[0] ^ x[1]],
            ("G_LSHR", _) => vec![x[0] >> x[1]],
            ("G_ASHR", _) => vec![(signed(x[0], width) >> x[1]) as u128],
            ("G_SELECT", _) => vec![if x[0] == 1 { x[1] } else { x[2] }],
            ("G_ICMP", Operand::Predicate { name, .. }) => {
                let signed_order = signed(x[0], width).cmp(&signed(x[1], width));
                vec![
                    satisfies(if name.starts_with('s') { signed_order } else { x[0].cmp(&x[1]) }, name)
                        .into(),
                ]
            }
            ("G_UADDO" | "G_UADDE", _) => vec![x[0] + x[1] + carry, (x[0] + x[1] + carry) >> 32],
            ("G_USUBO" | "G_USUBE", _) => vec![x[0].wrapping_sub(x[1] + carry), (x[0] < x[1] + carry).into()],
            ("G_UNMERGE_VALUES", _) => (0..width).step_by(32).map(|at| x[0] >> at).collect(),
            ("G_MERGE_VALUES", _) => vec![x.iter().rev().fold(0, |whole, word| whole << 32 | word)],
            _ => panic!("unexpected {instruction}"),
        };
        values.extend(
            instruction.virtual_defs().zip(results).map(|(def, value)| (def, truncate(value, bits(def)))),
        );
    }
    values[&VReg(2)]
}

fn satisfies(order: Ordering, predicate: &str) -> bool {
    match &predicate[predicate.len() - 2..] {
        "lt" => order.is_lt(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        "ne" => order.is_ne(),
        _ => panic!("unexpected predicate {predicate}"),
    }
}

/// Values at and around the powers of two and their negations, and random ones of every length.
fn samples(bits: u32, rng: &mut fastrand::Rng) -> Vec<u128> {
    let powers = (0..bits).step_by(bits as usize / 8).chain([bits - 1]).map(|bit| 1_u128 << bit);
    let edges = powers.flat_map(|power| [power - 1, power, power + 1]).flat_map(|x| [x, x.wrapping_neg()]);
    let random: Vec<_> = (0..40).map(|_| rng.u128(..) >> rng.u32(128 - bits..128)).collect();
    edges.chain(random).chain(3..15).map(|value| truncate(value, bits)).collect()
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut rng = fastrand::Rng::with_seed(1);
    for bits in [8, 16, 24, 32, 48, 64] {
        for d in samples(bits, &mut rng).into_iter().filter(|&divisor| divisor != 0) {
            let bodies =
                ["G_UDIV", "G_UREM", "G_SDIV", "G_SREM"].map(|op| expansion(op, bits, bits, Some(d)));
            // The largest multiples of the divisor, and the values just below, are the first to go wrong.
            let last = [bits, bits - 1].map(|bits| truncate(u128::MAX, bits) / d * d);
            let hardest = last.into_iter().flat_map(|x| [x, x.wrapping_sub(1), x.wrapping_neg()]);
            for x in samples(bits, &mut rng).into_iter().chain(hardest).map(|x| truncate(x, bits)) {
                let (sx, sd) = (signed(x, bits), signed(d, bits));
                let expected =
                    [x / d, x % d, (sx / sd) as u128, (sx % sd) as u128].map(|value| truncate(value, bits));
                assert_eq!(
                    bodies.each_ref().map(|body| run(body, x, d)),
                    expected,
                    "{x} by {d} in {bits} bits"
                );
            }
        }
    }
}

#[test]
fn wide_division_by_a_power_of_two_is_exact() {
    let dividends = samples(128, &mut fastrand::Rng::with_seed(4));
    for (power, dividend) in
        [0, 1, 33, 127].into_iter().flat_map(|shift| dividends.iter().map(move |&it| (1 << shift, it)))
    {
        let divide = |opcode, divisor| run(&expansion(opcode, 128, 128, Some(divisor)), dividend, divisor);
        assert_eq!([divide("G_UDIV", power), divide("G_UREM", power)], [dividend / power, dividend % power]);
        for divisor in [power, power.wrapping_neg()] {
            let expected = [i128::wrapping_div, i128::wrapping_rem]
                .map(|it| it(dividend as i128, divisor as i128) as u128);
            assert_eq!([divide("G_SDIV", divisor), divide("G_SREM", divisor)], expected);
        }
    }
}

#[test]
fn wide_operations_are_exact() {
    type Reference = fn(u128, u128) -> u128;
    let operations: [(&str, Reference); 12] = [
        ("G_UADDSAT", u128::saturating_add),
        ("G_USUBSAT", u128::saturating_sub),
        ("G_SADDSAT", |a, b| (a as i128).saturating_add(b as i128) as u128),
        ("G_SSUBSAT", |a, b| (a as i128).saturating_sub(b as i128) as u128),
        ("G_UMIN", u128::min),
        ("G_UMAX", u128::max),
        ("G_SMIN", |a, b| (a as i128).min(b as i128) as u128),
        ("G_SMAX", |a, b| (a as i128).max(b as i128) as u128),
        ("G_ICMP intpred(ule),", |a, b| (a <= b).into()),
        ("G_ICMP intpred(uge),", |a, b| (a >= b).into()),
        ("G_ICMP intpred(sle),", |a, b| (a as i128 <= b as i128).into()),
        ("G_ICMP intpred(sge),", |a, b| (a as i128 >= b as i128).into()),
    ];
    let values = samples(128, &mut fastrand::Rng::with_seed(2));
    for (operation, reference) in operations {
        let body = expansion(operation, 128, if operation.starts_with("G_ICMP") { 1 } else { 128 }, None);
        for (&a, &b) in values.iter().flat_map(|a| values.iter().step_by(3).map(move |b| (a, b))) {
            assert_eq!(run(&body, a, b), reference(a, b), "{operation} {a:#x} {b:#x}");
        }
    }
}

/// Compares `%2` of `instruction` with `reference`, which returns `None` where the result is undefined.
fn assert_expansion(instruction: &str, bits: u32, reference: impl Fn(u128, u128) -> Option<i128>) {
    let (body, values) =
        (expand_instruction(instruction, bits, None), samples(bits, &mut fastrand::Rng::with_seed(3)));
    let result_bits = body.registers[&VReg(2)].ty.unwrap().bits();
    for (&a, &b) in values.iter().flat_map(|a| values.iter().step_by(3).map(move |b| (a, b))) {
        if let Some(expected) = reference(a, b) {
            assert_eq!(
                run(&body, a, b),
                truncate(expected as u128, result_bits),
                "{instruction}: {a:#x}, {b:#x}"
            );
        }
    }
}

#[test]
fn three_way_compares_are_exact() {
    for (bits, result_bits) in [(8, 2), (32, 8), (33, 64), (128, 32)] {
        let instruction = |opcode| format!("%2:_(s{result_bits}) = {opcode} %0, %1");
        assert_expansion(&instruction("G_UCMP"), bits, |a, b| Some(a.cmp(&b) as i128));
        assert_expansion(&instruction("G_SCMP"), bits, |a, b| {
            Some(signed(a, bits).cmp(&signed(b, bits)) as i128)
        });
    }
}

#[test]
fn multiplies_and_fixed_point_operations_are_exact() {
    for (bits, sign) in [33, 48, 63].into_iter().flat_map(|bits| [(bits, 'S'), (bits, 'U')]) {
        let read = |value: u128| if sign == 'S' { signed(value, bits) } else { value as i128 };
        let minimum = if sign == 'S' { -1 << (bits - 1) } else { 0 };
        let clamp = |value: i128| value.clamp(minimum, minimum + (1 << bits) - 1);
        let product = |a, b| read(a) * read(b);
        let quotient = |a, b| (b != 0).then(|| (read(a) * 32 * read(b).signum()).div_euclid(read(b).abs()));
        let check = |operation: &str, reference: &dyn Fn(u128, u128) -> Option<i128>| {
            assert_expansion(&format!("%2:_(s{bits}) = G_{sign}{operation}"), bits, reference);
        };
        check("MULH %0, %1", &|a, b| Some(product(a, b) >> bits));
        check("MULFIX %0, %1, 5", &|a, b| Some(product(a, b) >> 5));
        check("MULFIXSAT %0, %1, 5", &|a, b| Some(clamp(product(a, b) >> 5)));
        check("DIVFIX %0, %1, 5", &quotient);
        check("DIVFIXSAT %0, %1, 5", &|a, b| quotient(a, b).map(clamp));
        let overflow = format!("%3:_(s{bits}), %2:_(s1) = G_{sign}MULO %0, %1");
        assert_expansion(&overflow, bits, |a, b| Some((clamp(product(a, b)) != product(a, b)).into()));
    }
}

#[test]
fn wide_bit_operations_are_exact() {
    for bits in [65, 96, 127] {
        let check =
            |opcode: &str, reference: &dyn Fn(u128) -> u128| {
                assert_expansion(&format!("%2:_(s{bits}) = {opcode} %0"), bits, |a, _| {
                    Some(reference(a) as i128)
                });
            };
        check("G_CTLZ", &|value| (value.leading_zeros() + bits - 128).into());
        check("G_CTTZ", &|value| value.trailing_zeros().min(bits).into());
        check("G_CTPOP", &|value| value.count_ones().into());
        check("G_BITREVERSE", &|value| value.reverse_bits() >> (128 - bits));
    }
}

#[test]
fn wide_conversions_saturate() {
    let limits = [47, 48, 63, 64].map(|exponent| 2_f64.powi(exponent));
    let magnitudes = limits.into_iter().flat_map(|limit| [limit.next_down(), limit]).chain([
        0.5,
        1.5,
        f64::INFINITY,
        f64::NAN,
    ]);
    for value in magnitudes.flat_map(|magnitude| [magnitude, -magnitude]) {
        for (opcode, bits, expected) in [
            ("G_FPTOSI_SAT", 64, value as i64 as u128),
            ("G_FPTOUI_SAT", 64, (value as u64).into()),
            ("G_FPTOSI_SAT", 48, (value as i64).clamp(-1 << 47, (1 << 47) - 1) as u128),
            ("G_FPTOUI_SAT", 48, (value as u128).min((1 << 48) - 1)),
        ] {
            let body = expand_instruction(&format!("%2:_(s{bits}) = {opcode} %0"), 64, None);
            assert_eq!(run(&body, value.to_bits().into(), 0), truncate(expected, bits), "{opcode} {value}");
        }
    }
}

#[test]
fn rounding_modes_map_to_the_hardware_field_and_back() {
    let get = expand_instruction("%2:_(s32) = G_GET_ROUNDING", 32, None);
    let set = expand_instruction("G_SET_ROUNDING %1", 32, None);
    // Toward zero, to nearest, upward and downward, for `float` in bits 0 and 1 and for the others above.
    assert_eq!([0, 1, 2, 3].map(|mode| run(&set, 0, mode)), [0b1111, 0b0000, 0b0101, 0b1010]);
    for mode in (0..4).chain(8..20) {
        let field = run(&set, 0, mode);
        assert_eq!(run(&expand_instruction("G_SET_ROUNDING %1", 32, Some(mode)), 0, mode), field);
        assert_eq!(run(&get, field, 0), mode);
    }
}

#[test]
fn only_ir_with_something_to_expand_pays_for_it() {
    assert!(has_work("  %q = udiv exact i32 %x, 7"));
    assert!(has_work("  %q = srem <2 x i32> %x, splat (i32 3)"));
    assert!(has_work("  %s = call i128 @llvm.ssub.sat.i128(i128 %a, i128 %b)"));
    assert!(!has_work("  %q = udiv i32 7, %x"));
    assert!(!has_work("target datalayout = \"e-i128:128\""));
}
