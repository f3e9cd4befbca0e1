//! The cache. A hit is a run in which llc compiles nothing.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;

use eggsel::Options;
use eggsel::cache::{Cache, Entry, Key};

use crate::common::{Folder, SAXPY, eggsel};
use crate::{assert_has, shell, texts};

const LINE: &str = "select k.ll --mcpu gfx942";
const RULE: &str = "(rule my-or-of-and (or (and ?x ?y) ?x) ?x)";

struct Build {
    folder: Folder,
    llc: PathBuf,
}

impl Build {
    fn new() -> Self {
        let folder = Folder::with(&[("k.ll", SAXPY)]);
        Self { llc: folder.wrap_llc("echo run >> runs"), folder }
    }

    fn cached(&self, mut command: Command) -> Command {
        command.env_remove("EGGSEL_NO_CACHE").env_remove("EGGSEL_CACHE_SIZE").env("EGGSEL_LLC", &self.llc);
        command.env("EGGSEL_CACHE_DIR", self.folder.path("cache")).current_dir(self.folder.path(""));
        command
    }

    /// Whether it was a hit, and what it wrote to its output and its log.
    fn run(&self, command: &mut Command) -> (bool, (String, String)) {
        self.folder.write("runs", "");
        let written = texts(self.folder.run(command), 0);
        (self.folder.read("runs").is_empty(), written)
    }

    fn hits(&self, line: &str) -> bool {
        self.run(&mut self.cached(eggsel(line))).0
    }

    fn entries(&self) -> Vec<PathBuf> {
        let names = self.folder.list("cache").into_iter().filter(|name| name.ends_with(".eggsel"));
        names.map(|name| self.folder.path("cache").join(name)).collect()
    }
}

#[test]
fn a_hit_gives_the_same_code_warnings_and_report() {
    let build = Build::new();
    let line = format!("{LINE} --mattr +unheard-of --report r.json");
    let (hit, first) = build.run(&mut build.cached(eggsel(&line)));
    assert!(!hit);
    assert_has(&first.1, &["unheard-of"]);
    let report = build.folder.read("r.json");
    fs::remove_file(build.folder.path("r.json")).unwrap();
    assert_eq!(build.run(&mut build.cached(eggsel(&line))), (true, first));
    assert_eq!(build.folder.read("r.json"), report);
}

#[test]
fn what_cannot_change_the_output_is_not_in_the_key() {
    let build = Build::new();
    assert!(!build.hits(LINE));
    build.folder.write("moved/other.ll", SAXPY);
    assert!(build.hits("select moved/other.ll --mcpu gfx942 -j 1 -q -o elsewhere.s"));
}

#[test]
fn what_can_change_the_output_is_in_the_key() {
    let build = Build::new();
    let Build { folder, .. } = &build;
    folder.write("rules/mine.sexp", RULE);
    folder.write("model.toml", "version = 1\nscalar = 2");
    let with_files = format!("{LINE} --rules rules --cost-model model.toml");
    let options =
        ["", " --mcpu=gfx90a", " -mattr=-xnack", " -O1", " -function-sections", " --objective size"];
    let lines = options.map(|option| format!("llc k.ll -mcpu=gfx942{option}"));
    for line in lines.iter().map(String::as_str).chain([&with_files, "select k.ll --mcpu gfx942 -o k.o"]) {
        assert_eq!([build.hits(line), build.hits(line)], [false, true], "{line}");
    }
    assert!(!build.hits("select k.ll --mcpu gfx942 -o k.hsaco"));

    for (file, text) in [
        ("rules/mine.sexp", &*RULE.replace("?y", "?z")),
        ("model.toml", "version = 1\nscalar = 3"),
        ("k.ll", &SAXPY.replace("i32 %group, 8", "i32 %group, 7")),
    ] {
        folder.write(file, text);
        assert!(!build.hits(&with_files), "{file}");
    }
}

#[test]
fn another_build_of_a_program_is_a_miss() {
    let build = Build::new();
    assert!(!build.hits(LINE));
    build.folder.wrap_llc("echo another run >> runs");
    assert!(!build.hits(LINE));
    let copy = format!("cp \"$(command -v eggsel)\" copy; ./copy {LINE}");
    assert!(!build.run(&mut build.cached(shell(&copy))).0);

    // The script stays as it is, and the llc behind it says something else.
    build.folder.succeed(&mut shell("sed -i '2i [ \"$1\" != --version ] || exec cat version' llc"));
    for (version, hit) in [("22.1.0", false), ("22.1.0", true), ("22.1.1", false)] {
        build.folder.write("version", &format!("LLVM version {version}"));
        assert_eq!(build.hits(LINE), hit, "{version}");
    }
}

#[test]
fn response_files_and_files_that_llc_reads_are_in_the_key() {
    let build = Build::new();
    let line = format!("{LINE} --llc-option @outer.rsp");
    build.folder.write("outer.rsp", "-asm-verbose @inner.rsp");
    for (options, has_section) in [("-function-sections", true), ("-data-sections", false)] {
        build.folder.write("inner.rsp", options);
        for expected_hit in [false, true] {
            let (hit, (code, _)) = build.run(&mut build.cached(eggsel(&line)));
            assert_eq!((hit, code.contains(".text.saxpy")), (expected_hit, has_section), "{options}");
        }
    }
    build.folder.write("inner.rsp", "-chr-function-list names.txt");
    for names in ["first", "second"] {
        build.folder.write("names.txt", names);
        assert_eq!([build.hits(&line), build.hits(&line)], [false, true], "{names}");
    }
}

#[test]
fn another_build_of_a_library_that_llc_loads_is_a_miss() {
    // The copy is of a small library that llc loads through libLLVM, which is too large to copy.
    let llc = eggsel::find_llc().unwrap();
    let copy_library = format!("mkdir -p lib; cp \"$(ldd {llc:?} | grep -o '/.*libz.so.1')\" lib/");
    for is_script in [false, true] {
        let build = Build::new();
        let count_entries = || {
            let mut command = build.cached(eggsel(LINE));
            command.env("EGGSEL_LLC", if is_script { &build.llc } else { &llc });
            build.run(command.env("LD_LIBRARY_PATH", build.folder.path("lib")));
            build.entries().len()
        };
        assert_eq!([count_entries(), count_entries()], [1, 1]);
        build.folder.succeed(&mut shell(&copy_library));
        assert_eq!([count_entries(), count_entries()], [2, 2]);
        build.folder.succeed(&mut shell("echo >> lib/libz.so.1"));
        assert_eq!(count_entries(), 3);
    }
}

#[test]
fn a_run_that_writes_other_files_is_never_a_hit() {
    let build = Build::new();
    build.folder.write("options.rsp", "-pass-remarks-output remarks.yaml");
    for _ in 0..2 {
        assert!(!build.hits(&format!("{LINE} --llc-option @options.rsp")));
        fs::remove_file(build.folder.path("remarks.yaml")).unwrap();
    }
    let line = "llc k.ll -mcpu=gfx942 -time-passes -info-output-file=times -q";
    assert_eq!([build.hits(line), build.hits(line)], [false, false]);
}

#[test]
fn it_can_be_turned_off_or_be_out_of_reach() {
    let build = Build::new();
    assert!(!build.hits(&format!("{LINE} --no-cache")));
    assert!(!build.run(build.cached(eggsel(LINE)).env("EGGSEL_NO_CACHE", "1")).0);
    assert!(!build.folder.path("cache").exists());
    assert!(!build.hits(LINE));
    assert!(!build.hits(&format!("{LINE} --no-cache")));

    let (hit, (code, log)) = build.run(build.cached(eggsel(LINE)).env("EGGSEL_CACHE_DIR", "k.ll/cache"));
    assert!(!hit && code.contains("s_endpgm") && log.is_empty(), "{log}");
    let bad_size = build.folder.run(build.cached(eggsel(LINE)).env("EGGSEL_CACHE_SIZE", "lots"));
    assert_has(&texts(bad_size, 1).1, &["EGGSEL_CACHE_SIZE", "500M"]);
}

#[test]
fn its_default_place_is_under_home() {
    let build = Build::new();
    let mut command = build.cached(eggsel(LINE));
    build.run(
        command
            .env_remove("EGGSEL_CACHE_DIR")
            .env_remove("XDG_CACHE_HOME")
            .env("HOME", build.folder.path("me")),
    );
    assert_eq!(build.folder.list("me/.cache/eggsel").len(), 2);
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_mended() {
    let build = Build::new();
    assert!(!build.hits("select k.ll --mcpu gfx1100"));
    let other = build.entries().remove(0);
    let (_, expected) = build.run(&mut build.cached(eggsel(LINE)));
    let entry = build.entries().into_iter().find(|entry| *entry != other).unwrap();
    let sound = fs::read(&entry).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    for damaged in [Vec::new(), sound[..sound.len() - 1].to_vec(), flipped, fs::read(other).unwrap()] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(build.run(&mut build.cached(eggsel(LINE))), (false, expected.clone()));
        assert!(build.hits(LINE));
    }
}

#[test]
fn parallel_and_killed_runs_share_it() {
    let build = Build::new();
    let expected = build.folder.eggsel(LINE);
    let start = || build.cached(eggsel(LINE)).stdout(Stdio::piped()).spawn().unwrap();
    let mut runs: Vec<_> = (0..6).map(|_| start()).collect();
    let first = runs.remove(0).wait_with_output().unwrap();
    // The others are about as far as the first, so these die at about the time that they store.
    for mut run in runs.split_off(2) {
        run.kill().unwrap();
        run.wait().unwrap();
    }
    for output in runs.into_iter().map(|run| run.wait_with_output().unwrap()).chain([first]) {
        assert_eq!(texts(output, 0).0, expected);
    }
    assert_eq!(build.run(&mut build.cached(eggsel(LINE))), (true, (expected, String::new())));
    assert_eq!(build.entries().len(), 1);
}

fn key(number: u8) -> Key {
    Key::of(&[number], &Options::default(), &[], false).unwrap()
}

/// It takes two blocks.
fn entry(number: u8) -> Entry {
    Entry { name: "k.ll".into(), code: vec![number; 5000], ..Entry::default() }
}

#[test]
fn the_entries_used_longest_ago_make_room() {
    let folder = Folder::with(&[("notes.txt", "someone else's"), ("eggsel-size", "a damaged ledger")]);
    let cache = Cache { folder: folder.path(""), limit: 10 * 8192 };
    let age = |number: u8| {
        let file = fs::File::open(folder.path(&key(number).to_string())).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(number.into())).unwrap();
    };
    for number in 0..10 {
        cache.put(key(number), &entry(number)).unwrap();
        age(number);
    }
    assert_eq!(cache.get(key(0), "k.ll"), Some(entry(0)));
    cache.put(key(10), &entry(10)).unwrap();
    cache.put(key(11), &Entry { code: vec![0; 100_000], ..entry(11) }).unwrap();
    let kept: Vec<_> = (0..12).filter(|&number| cache.get(key(number), "k.ll").is_some()).collect();
    assert_eq!(kept, [0, 3, 4, 5, 6, 7, 8, 9, 10]);
    assert_eq!(folder.read("notes.txt"), "someone else's");
}

#[test]
fn readers_see_whole_entries_while_writers_evict() {
    let folder = Folder::with(&[]);
    let cache = Cache { folder: folder.path("cache"), limit: 6 * 8192 };
    let work = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        for number in (0..200).map(|_| random.u8(..12)) {
            match cache.get(key(number), "k.ll") {
                Some(found) => assert_eq!(found, entry(number)),
                None => cache.put(key(number), &entry(number)).unwrap(),
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || work(seed)))));
    let (entries, bytes) = cache.usage();
    assert!(entries > 0 && bytes <= cache.limit, "{entries} entries take {bytes} bytes");
}

#[test]
fn messages_about_one_file_are_not_shown_for_another() {
    let folder = Folder::with(&[]);
    let cache = Cache { folder: folder.path(""), limit: 1 << 20 };
    let warned = Entry { warnings: vec!["k.ll: something is odd".into()], ..entry(0) };
    cache.put(key(0), &warned).unwrap();
    assert_eq!([cache.get(key(0), "k.ll"), cache.get(key(0), "other.ll")], [Some(warned), None]);
}
