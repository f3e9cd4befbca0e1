use eggsel_verify::{Op, Terms, mask, signed};
use fastrand::Rng;

use super::catalog::{Bank, Catalog};
use super::circuit::ones;
use super::invert::{Bits, Inverter};
use super::proof::exact_product;
use super::samples::draw;
use crate::graph::Rulebook;
use crate::rules::RuleSet;
use crate::target::Target;

/// Otherwise the search would turn down right answers, and nothing else would show it.
#[test]
fn running_backwards_never_excludes_the_operand_that_gave_the_result() {
    let (rules, mut random) = (RuleSet::builtin().unwrap(), Rng::with_seed(1));
    let catalog = Catalog::new(&Rulebook::new(&rules, &Target::new("gfx950", "").unwrap()));
    let (mut inverter, mut told) = (Inverter::default(), 0);
    for instruction in [Bank::Scalar, Bank::Vector].into_iter().flat_map(|bank| catalog.of(bank)) {
        for (hole, _) in (0..instruction.slots.len()).flat_map(|hole| (0..200).map(move |run| (hole, run))) {
            let inputs: Vec<_> =
                instruction.slots.iter().map(|slot| draw(&mut random, &[]) & ones(slot.width)).collect();
            let result = rules.call(instruction.function, &inputs, &[]).unwrap();
            assert_eq!(instruction.circuit.run(&inputs, &mut Vec::new()), result);
            let wanted = Bits::new(ones(instruction.circuit.width()) & !draw(&mut random, &[]), result);
            let bits = inverter.solve(&instruction.circuit, &inputs, hole, wanted);
            let name = rules.function_name(instruction.function);
            assert!(
                bits.is_some_and(|bits| bits.admits(inputs[hole])),
                "{name} {inputs:x?}, operand {hole}: {bits:x?}"
            );
            told += usize::from(bits != Some(Bits::ANY));
        }
    }
    assert!(told > 10_000, "{told}");
}

/// Proofs take this identity on trust.
#[test]
fn a_product_of_short_factors_fits_in_the_sum_of_their_lengths() {
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let mut terms = Terms::default();
        let width = [16, 32, 64][random.usize(..3)];
        let factors = [(); 2].map(|()| {
            let (bits, is_signed) = ([4, 8, 16, 24, 32][random.usize(..5)], random.bool());
            let edges = [mask(bits), 1 << (bits - 1), mask(bits) >> 1, random.u128(..)];
            let value = edges[random.usize(..4)] & mask(bits);
            (
                terms.constant(value, bits),
                is_signed,
                if is_signed { signed(value, bits) } else { value as i128 },
            )
        });
        let product = exact_product(&mut terms, factors.map(|(term, is_signed, _)| (term, is_signed)), width);
        assert_eq!(terms[product].op, Op::Constant((factors[0].2 * factors[1].2) as u128 & mask(width)));
    }
}
