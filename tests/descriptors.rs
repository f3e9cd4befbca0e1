//! Leaving llc and coming back must not change how a kernel is launched.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use eggsel::{Options, RuleSet, Start};

/// What depends on the code that was selected.
const RESOURCE_COUNTS: &[&str] = &[
    "next_free_",
    "accum_offset",
    "reserve_vcc",
    "inst_pref_size",
    "gpr_count:",
    "spill_count:",
    "private_segment_fixed_size",
];

/// The kernel descriptors and the metadata.
fn launch_facts(assembly: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(assembly);
    let (code, metadata) = text.split_once(".amdgpu_metadata").unwrap();
    let directives = code.lines().filter(|line| line.contains(".amdhsa_") || line.contains(".amdgcn_target"));
    let is_count =
        |line: &str| RESOURCE_COUNTS.iter().any(|name| line.contains(name)) && !line.contains("user_sgpr");
    directives.chain(metadata.lines()).filter(|line| !is_count(line)).map(str::to_owned).collect()
}

fn direct_run(ir: &[u8], cpu: &str, features: &str) -> Vec<u8> {
    let mut llc = Command::new(eggsel::find_llc().unwrap())
        .args(["-O3", &format!("-mcpu={cpu}"), &format!("-mattr={features}")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    llc.stdin.take().unwrap().write_all(ir).unwrap();
    llc.wait_with_output().unwrap().stdout
}

fn agrees_with_llc(cpu: &str, features: &str) {
    let mixed = Options {
        mcpu: Some(cpu.into()),
        mattr: features.into(),
        verify_machineinstrs: true,
        ..Options::default()
    };
    let own = |from| Options { from, no_fallback: true, ..mixed.clone() };
    let rules = RuleSet::builtin().unwrap();
    for path in ["examples/saxpy.ll", "tests/inputs/resources.ll", "tests/inputs/leaves.ll"] {
        let ir = fs::read(path).unwrap();
        let theirs = launch_facts(&direct_run(&ir, cpu, features));
        assert!(theirs.iter().any(|line| line.contains(".amdhsa_user_sgpr_count")));
        for options in [&own(Start::Generic), &own(Start::Selected), &mixed] {
            let output = eggsel::select(path, &ir, &rules, options).unwrap_or_else(|error| panic!("{error}"));
            let ours = launch_facts(&output.code);
            let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
            assert_eq!((difference, ours.len()), (None, theirs.len()), "{path} from {:?}", options.from);
        }
    }
}

#[test]
fn gfx942() {
    agrees_with_llc("gfx942", "");
}

#[test]
fn gfx942_without_xnack() {
    agrees_with_llc("gfx942", "-xnack");
}

#[test]
fn gfx1100() {
    agrees_with_llc("gfx1100", "");
}

#[test]
fn gfx1100_in_wave64() {
    agrees_with_llc("gfx1100", "+wavefrontsize64");
}
