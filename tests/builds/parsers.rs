//! Properties of the MIR and rule parsers, on seeded mutants of real text.
//! `EGGSEL_FUZZ=N` tries N times as many.

use std::ops::Range;
use std::panic;
use std::path::Path;

use eggsel::RuleSet;
use eggsel::mir::Module;
use eggsel_verify::Syntax;
use fastrand::Rng;

use crate::common::{Folder, SAXPY};
use crate::{assert_has, llvm};

/// What a parser is likely to be careless of.
const ODD_TOKENS: &str = "0 -1 4294967296 18446744073709551616 340282366920938463463374607431768211456 0x 1e999 \
    é \u{feff} \u{2028} \" ' ( ) { } [ ] < > : :: ; , = % $ ? _ * & ! # /* \t \n \r --- ...";

fn for_each_seed(count: u64, check: impl Fn(&mut Rng) + panic::RefUnwindSafe) {
    let scale = std::env::var("EGGSEL_FUZZ").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..count * scale {
        assert!(panic::catch_unwind(|| check(&mut Rng::with_seed(seed))).is_ok(), "seed {seed}");
    }
}

/// Words and numbers, and each other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = text.split_inclusive(|c| !is_word(c)).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
        [word, mark]
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// Drops, repeats or replaces a few tokens. New ones come from `donors`.
fn mutate<'a>(random: &mut Rng, mut tokens: Vec<&'a str>, donors: &[&'a str]) -> String {
    let mut run = |length: usize, longest: usize| -> Range<usize> {
        let start = random.usize(..=length);
        start..length.min(start + random.usize(..=longest))
    };
    for _ in 0..=run(2, 0).start {
        let (old, new) = (run(tokens.len(), 2), run(donors.len(), 3));
        tokens.splice(old, donors[new].iter().copied());
    }
    tokens.concat()
}

fn with_odd_tokens<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let odd = ODD_TOKENS.split(' ').cycle().take(tokens.len() / 3);
    tokens.iter().copied().chain(odd).collect()
}

/// What llc prints for the example before and after selection.
fn real_mir() -> [String; 2] {
    let folder = Folder::with(&[("k.ll", SAXPY)]);
    ["-global-isel -stop-after=legalizer", "-stop-after=finalize-isel"]
        .map(|stage| folder.succeed(&mut llvm("llc", &format!("k.ll -mcpu=gfx942 {stage} -o -"))))
}

#[test]
fn mutated_mir_is_refused_with_a_place_or_is_printed_as_it_was_read() {
    for text in real_mir() {
        let sound = tokens(&text);
        let donors = with_odd_tokens(&sound);
        for_each_seed(1500, |random| {
            let text = mutate(random, sound.clone(), &donors);
            match Module::parse(&text) {
                Ok(module) => {
                    let printed = module.to_string();
                    assert_eq!(Module::parse(&printed).unwrap().to_string(), printed);
                }
                Err(errors) => {
                    assert!(errors.0.iter().all(|error| error.line <= text.lines().count() + 1));
                    assert_has(&errors.render("k.mir", &text), &["k.mir:"]);
                }
            }
        });
    }
}

#[test]
fn mir_that_is_cut_anywhere_in_its_code_says_so() {
    let [text, _] = real_mir();
    for end in text.find("\nbody:").unwrap()..text.find("S_ENDPGM").unwrap() {
        assert_has(&Module::parse(&text[..end]).unwrap_err().to_string(), &["cut short"]);
    }
}

#[test]
fn a_body_is_never_overlooked() {
    for text in [" name: f\n body: |\n  bb.0:", "name: f\nbody : |\n  bb.0:", "name: f\n'body': |\n  bb.0:"] {
        assert_has(&Module::parse(text).unwrap_err().to_string(), &["2:1", "'body:'"]);
    }
}

#[test]
fn yaml_that_would_explode_is_refused() {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let aliases = format!("name: f\na0: &a0 x\n{}", levels.collect::<String>());
    assert_has(&Module::parse(&aliases).unwrap_err().to_string(), &["3:10", "alias"]);
    for nested in ["[".repeat(100_000), "{a: ".repeat(100_000), format!("\n{}", "- ".repeat(100_000))] {
        assert!(Module::parse(&format!("name: f\nstack: {nested}")).is_err());
    }
}

/// Each form of the built-in files that a user could have written.
fn real_rules() -> Vec<String> {
    let files =
        walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).sort_by_file_name();
    let texts = files.into_iter().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    let forms =
        texts.flat_map(|text| Syntax::parse(0, &text).unwrap_or_default()).map(|form| form.to_string());
    let heads = ["(rule ", "(refine ", "(derive ", "(lower ", "(view ", "(define "];
    forms.filter(|form| heads.iter().any(|head| form.contains(head))).collect()
}

#[test]
fn mutated_syntax_is_refused_with_a_place_or_is_printed_as_it_was_read() {
    let forms = real_rules();
    let print = |forms: Vec<Syntax>| forms.iter().map(|form| format!("{form}\n")).collect::<String>();
    for_each_seed(20_000, |random| {
        let sound = tokens(random.choice(&forms).unwrap());
        let text = mutate(random, sound.clone(), &with_odd_tokens(&sound));
        match Syntax::parse(0, &text).map(print) {
            Ok(printed) => assert_eq!(print(Syntax::parse(0, &printed).unwrap()), printed),
            Err(error) => assert!(text.get(error.span.start..error.span.end).is_some()),
        }
    });
}

/// A bad form does not stop the others, so one load tries many.
#[test]
fn mutated_rules_are_loaded_or_refused_with_a_place() {
    // With other names, they neither repeat the built-in forms nor clash with them.
    let rename = |form: &String| {
        let heads = ["(rule ", "(refine ", "(derive ", "(lower ", "(view ", "(define ("];
        heads.iter().fold(form.clone(), |form, head| form.replace(head, &format!("{head}MUTANT-")))
    };
    let forms: Vec<_> = real_rules().iter().map(rename).collect();
    let all = forms.concat();
    let donors = with_odd_tokens(&tokens(&all));
    for_each_seed(20, |random| {
        let mutants = (0..500).map(|number| {
            let sound = tokens(random.choice(&forms).unwrap());
            mutate(random, sound, &donors).replace("MUTANT", &format!("m{number}")) + "\n"
        });
        let text: String = mutants.filter(|mutant| Syntax::parse(0, mutant).is_ok()).collect();
        let folder = Folder::with(&[("mutants.sexp", &text)]);
        let errors = RuleSet::with_files(&[folder.path("mutants.sexp")]).map(drop).unwrap_err().to_string();
        assert_eq!(
            errors.matches("mutants.sexp:").count(),
            errors.matches("\nerror: ").count() + 1,
            "{errors}"
        );
    });
}
