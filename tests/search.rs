//! The window search: what it finds, and that it gives back machine code from that code's meaning.

mod sequences;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use eggsel::measure::{Listing, cycles};
use eggsel::report::Validation;
use eggsel::target::Target;
use eggsel::{Effort, Options, Output, RuleSet, Start};
use sequences::{Generator, Sequence};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());

const KINDS: &str = include_str!("inputs/search.ll");

fn options(cpu: &str) -> Options {
    Options { mcpu: Some(cpu.into()), from: Start::Generic, no_fallback: true, ..Options::default() }
}

fn select(ir: &str, options: &Options) -> (Vec<Listing>, Output) {
    let ir = format!("target triple = \"amdgcn-amd-amdpal\"\n{ir}");
    let output = eggsel::select("input.ll", ir.as_bytes(), &RULES, options).unwrap();
    (Listing::all(str::from_utf8(&output.code).unwrap()), output)
}

/// The sequences that cost more when their IR is selected.
fn lost(sequences: &[Sequence], target: &Target) -> Vec<String> {
    let ir: String = sequences.iter().map(|sequence| &*sequence.ir).collect();
    let (listings, _) = select(&ir, &options(target.name));
    assert_eq!(listings.len(), sequences.len());
    let lost = sequences.iter().zip(&listings).filter_map(|(Sequence { text, cycles: own, .. }, listing)| {
        let got = cycles(listing.instructions(), target);
        (got > *own).then(|| format!("{}: {text} takes {own}, and came back as {got}", target.name))
    });
    lost.collect()
}

#[test]
fn nine_in_ten_random_sequences_come_back_at_no_higher_cost() {
    const EACH: usize = 80;
    let mut all = Vec::new();
    for (cpu, seed) in [("gfx950", 1), ("gfx1030", 2), ("gfx1100", 3)] {
        let target = Target::new(cpu, "").unwrap();
        let mut generator = Generator::new(&RULES, &target, seed);
        let sequences = (0..EACH).map(|index| generator.sequence(&format!("f{index}"), 1 + index % 2));
        all.extend(lost(&sequences.collect::<Vec<_>>(), &target));
    }
    println!("{} of {} came back\n{}", 3 * EACH - all.len(), 3 * EACH, all.join("\n"));
    assert!(10 * all.len() <= 3 * EACH);
}

#[test]
fn every_instruction_comes_back_from_its_meaning() {
    let lost = ["gfx950", "gfx1100"].map(|cpu| {
        let target = Target::new(cpu, "").unwrap();
        lost(&Generator::new(&RULES, &target, 0).each(), &target)
    });
    assert!(lost.concat().is_empty(), "{}", lost.concat().join("\n"));
}

/// The mnemonics of a function of `KINDS`, without its return and its waits.
fn mnemonics(output: &Output, function: &str) -> Vec<String> {
    let code = str::from_utf8(&output.code).unwrap();
    let body = code.split_once(&format!("\n{function}:")).unwrap().1.split_once(".Lfunc_end").unwrap().0;
    let words = body.lines().filter_map(|line| line.split_whitespace().next());
    let is_work = |word: &&str| {
        (word.starts_with("v_") || word.starts_with("s_"))
            && !["s_wait", "s_setpc", "s_delay", "s_nop"].iter().any(|start| word.starts_with(start))
    };
    words
        .filter(is_work)
        .map(|word| word.trim_end_matches("_e32").trim_end_matches("_e64").to_owned())
        .collect()
}

#[test]
fn constants_are_solved_for_and_the_result_is_validated() {
    let (_, output) = select(KINDS, &options("gfx1030"));
    let expected: &[(_, &[_])] = &[
        ("shuffle_bytes", &["v_perm_b32"]),
        ("constant_table", &["v_and_b32", "s_mov_b32", "v_perm_b32"]),
        ("floor_average", &["v_lerp_u8"]),
        ("halfword_distances", &["v_sad_u16"]),
        ("signed_dot4", &["v_dot4_i32_i8"]),
        ("zero_bytes", &["v_xor_b32", "v_perm_b32"]),
        ("add_bytes", &["v_and_b32", "v_pk_add_u16", "v_pk_add_u16", "v_bfi_b32"]),
        ("saturate_pair", &["v_cvt_u32_f32", "v_cvt_u32_f32", "v_cvt_pk_u16_u32"]),
        ("clear_bit", &["s_bitset0_b32"]),
    ];
    for (function, expected) in expected {
        let (mut got, mut expected) = (mnemonics(&output, function), expected.to_vec());
        got.sort();
        expected.sort_unstable();
        assert_eq!(got, expected, "{function}");
    }
    for function in &output.report.functions {
        assert_eq!(function.validation, Validation::Proved, "{}: {:?}", function.name, function.doubt);
    }
}

/// Only Z3 can find the one input on which this differs from `v_sad_u16`.
#[test]
fn a_difference_that_no_test_vector_shows_is_kept() {
    let (_, output) =
        select(KINDS, &Options { function: Some("almost_distances".into()), ..options("gfx1030") });
    let code = mnemonics(&output, "almost_distances");
    assert!(code.iter().any(|word| word.starts_with("v_cmp")), "{code:?}");
}

#[test]
fn effort_decides_how_long_the_chains_are() {
    let length = |effort| {
        let options = Options { effort, function: Some("three_in_a_chain".into()), ..options("gfx1030") };
        mnemonics(&select(KINDS, &options).1, "three_in_a_chain").len()
    };
    let [fast, default, max] = [Effort::Fast, Effort::Default, Effort::Max].map(length);
    assert!(fast >= default && default > max && max == 3, "{fast} {default} {max}");
}

#[test]
fn the_code_does_not_depend_on_the_number_of_threads() {
    let code = |jobs| select(KINDS, &Options { jobs: NonZeroUsize::new(jobs), ..options("gfx942") }).1.code;
    assert!(code(1) == code(3));
    // With threads to spare, the search of one function uses them too.
    assert!(code(1) == code(32));
}
