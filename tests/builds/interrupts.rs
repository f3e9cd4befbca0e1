//! A run that is cut short leaves no partial output, no temporary file and no process.

use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;

use crate::common::{Folder, SAXPY, eggsel};
use crate::{assert_has, shell, texts};

const LINE: &str = "select k.ll --mcpu gfx942 -o k.s --report k.json";

fn folder() -> Folder {
    let folder = Folder::with(&[("k.ll", SAXPY), ("k.s", "old code")]);
    fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    let mut names = folder.list("");
    names.retain(|name| !["llc", "alive"].contains(&name.as_str()));
    assert_eq!(names, ["k.ll", "k.s", "tmp"]);
    assert_eq!(folder.list("tmp"), [""; 0]);
    assert_eq!(folder.read("k.s"), "old code");
}

/// The signal goes to eggsel alone, as a build tool sends it. A terminal would send it to llc as well.
#[test]
fn a_signal_ends_eggsel_and_its_llc() {
    for (name, number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let folder = folder();
        folder.succeed(&mut shell("mkfifo alive"));
        // This llc holds the pipe for as long as it lives, and writes to it only if it outlives eggsel.
        let llc =
            folder.wrap_llc(&format!("exec 3> alive; kill -{name} $PPID; sleep 20 3>&-; echo orphan >&3"));
        // A test that runs in the background of a shell has inherited an ignored SIGINT.
        let mut command = shell(&format!("exec env --default-signal=INT eggsel {LINE}"));
        command.current_dir(folder.path("")).env("EGGSEL_LLC", llc).env("TMPDIR", folder.path("tmp"));
        let mut run = command.spawn().unwrap();
        let mut written = String::new();
        fs::File::open(folder.path("alive")).unwrap().read_to_string(&mut written).unwrap();
        assert_eq!(written, "");
        assert_eq!(run.wait().unwrap().signal(), Some(number));
        assert_untouched(&folder);
    }
}

/// Whichever run of llc it hits, the kill must not pass for a function that needs a fallback.
#[test]
fn an_llc_that_is_killed_fails_the_run() {
    let counted = Folder::with(&[("k.ll", SAXPY)]);
    counted.succeed(eggsel(LINE).env("EGGSEL_LLC", counted.wrap_llc("echo >> runs")));
    for victim in 1..=counted.read("runs").len() {
        let (folder, tickets) = (folder(), Folder::with(&[]));
        let ticket = format!("n=1; until mkdir {:?}$n 2>/dev/null; do n=$((n + 1)); done", tickets.path(""));
        let llc = folder.wrap_llc(&format!("{ticket}; [ $n != {victim} ] || kill -KILL $$"));
        assert_has(&texts(folder.run(eggsel(LINE).env("EGGSEL_LLC", llc)), 1).1, &["llc was killed"]);
        assert_untouched(&folder);
    }
}

/// A limit on the size of files makes a write fail halfway, as a full disk does.
#[test]
fn a_write_that_fails_halfway_leaves_the_old_files() {
    let folder = folder();
    let run = |trap: &str| {
        folder.run(
            shell(&format!("{trap} ulimit -c 0; ulimit -f 2; exec eggsel {LINE}"))
                .env("TMPDIR", folder.path("tmp")),
        )
    };
    assert_has(&texts(run("trap '' XFSZ;"), 1).1, &["cannot write k.s", "too large"]);
    assert_untouched(&folder);
    // Without the trap, the kernel kills eggsel in the middle of the write.
    assert!(run("").status.signal().is_some());
    assert_untouched(&folder);
}

#[test]
fn a_full_device_is_an_error() {
    let folder = folder();
    for line in ["-o /dev/full --report k.json", "--report k.json > /dev/full", "-o k.s --report /dev/full"] {
        let output = folder.run(&mut shell(&format!("eggsel select k.ll --mcpu gfx942 {line}")));
        assert_has(&texts(output, 1).1, &["cannot write", "No space left on device"]);
        assert_untouched(&folder);
    }
}
