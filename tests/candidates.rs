//! Selection from SelectionDAG's MIR, and the choice among eggsel's code and LLVM's.

mod llvm;

use std::fs;
use std::sync::LazyLock;

use eggsel::measure::{Figure, Figures, Listing};
use eggsel::report::{Candidate, FunctionReport, Origin, Source, Validation};
use eggsel::select::{Baseline, Subject, audit};
use eggsel::target::Target;
use eggsel::validate::Verdict;
use eggsel::{Effort, Objective, Options, RuleSet, Start};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::builtin().unwrap());
const BFLOAT: &str = include_str!("inputs/bfloat.ll");

fn on(cpu: &str) -> Options {
    Options { mcpu: Some(cpu.into()), verify_machineinstrs: true, ..Options::default() }
}

fn own(cpu: &str, from: Start) -> Options {
    Options { from, no_fallback: true, ..on(cpu) }
}

fn select(ir: &str, options: &Options) -> (String, Vec<FunctionReport>) {
    let output =
        eggsel::select("test", ir.as_bytes(), &RULES, options).unwrap_or_else(|error| panic!("{error}"));
    (String::from_utf8(output.code).unwrap(), output.report.functions)
}

fn case(name: &str) -> String {
    fs::read_to_string(format!("tests/cases/{name}.ll")).unwrap()
}

fn candidate(function: &FunctionReport, origin: Origin) -> &Candidate {
    function.candidates.iter().find(|candidate| candidate.origin == origin).unwrap()
}

fn figures(assembly: &str, cpu: &str) -> Vec<Figures> {
    let target = Target::new(cpu, "").unwrap();
    Listing::all(assembly).iter().map(|listing| Figures::of(listing, &target)).collect()
}

fn plain_llc(ir: &str, cpu: &str) -> String {
    llvm::succeeds("llc", &format!("-O3 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu}"), ir)
}

#[test]
fn selection_dag_s_code_is_selected_again_and_proved() {
    let kernels =
        ["masks_through_divergent_control", "uniform_booleans"].map(|name| case(&format!("kernels/{name}")));
    llvm::for_each(&["gfx942", "gfx1100"], |cpu| {
        // Generic MIR computes with bfloat by other operations, so SelectionDAG's MIR is the input and the reference.
        let flags = format!("-O3 -mtriple=amdgcn-amd-amdpal -mcpu={cpu} -stop-after=finalize-isel");
        let bfloat = llvm::succeeds("llc", &flags, BFLOAT);
        let inputs = [&kernels[0], &kernels[1], include_str!("inputs/validate.ll"), &bfloat];
        let options = Options { mtriple: Some("amdgcn-amd-amdpal".into()), ..own(cpu, Start::Selected) };
        for function in inputs.iter().flat_map(|ir| select(ir, &options).1) {
            let outcome = (function.source, function.validation);
            assert_eq!(outcome, (Source::Selected, Validation::Proved), "{cpu}: {function:?}");
        }
    });
}

#[test]
fn every_processor_selects_from_selection_dag() {
    let ir = case("kernels/masks_through_divergent_control");
    llvm::for_each(&llvm::PROCESSORS, |cpu| _ = select(&ir, &own(cpu, Start::Selected)));
}

#[test]
fn a_ballot_stays_a_number() {
    let ir = "define amdgpu_kernel void @count(ptr addrspace(1) %out, i32 %limit) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %below = icmp ult i32 %id, %limit
          %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %below)
          %any = icmp ne i64 %lanes, 0
          br i1 %any, label %some, label %end
        some:
          %count = call i64 @llvm.ctpop.i64(i64 %lanes)
          store i64 %count, ptr addrspace(1) %out
          br label %end
        end:
          ret void
        }";
    let (assembly, _) = select(ir, &own("gfx942", Start::Selected));
    assert!(assembly.contains("s_bcnt1_i32_b64"), "{assembly}");
}

/// The two share no code for `bfloat`, so each is a check of the other.
#[test]
fn bfloat_is_translated_as_selection_dag_computes_it() {
    for cpu in ["gfx942", "gfx1100"] {
        let subject = Subject::Llvm { ir: ("test", BFLOAT.as_bytes()), selector: Baseline::Sdag };
        for audit in audit(subject, &RULES, &on(cpu)).unwrap() {
            let must_prove = ["subvectors", "buffers", "returned"].contains(&&*audit.function);
            let is_fine = match &audit.verdict {
                Some(Verdict::Unknown(finding)) => !must_prove && finding.reason.contains("is not proved"),
                verdict => *verdict == Some(Verdict::Proved),
            };
            assert!(is_fine, "{cpu}: {audit:?}");
        }
        assert!(select(BFLOAT, &own(cpu, Start::Generic)).0.contains("v[0:3], v[0:1], off"));
    }
}

#[test]
fn a_vector_of_bfloat_in_a_returned_struct_has_the_abi_of_llc() {
    let ir = "%pair = type { <4 x bfloat>, i32 }
        define %pair @f(ptr addrspace(1) %p) {
          %r = load %pair, ptr addrspace(1) %p
          ret %pair %r
        }";
    let assembly = select(ir, &own("gfx942", Start::Generic)).0;
    assert!(!assembly.contains("v_lshrrev"), "{assembly}");
    let function = &select(ir, &on("gfx942")).1[0];
    assert_eq!(function.validation, Validation::Proved);
    assert!(!candidate(function, Origin::Gisel).chosen);
}

#[test]
fn preloaded_arguments_are_not_loaded() {
    let ir =
        "define amdgpu_kernel void @f(ptr addrspace(1) inreg %out, i16 inreg %a, i8 inreg %b, i32 inreg %c) {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %wide = sext i16 %a to i32
          %byte = zext i8 %b to i32
          %product = mul i32 %wide, %byte
          %mixed = xor i32 %product, %c
          %sum = add i32 %mixed, %group
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    let (assembly, _) = select(ir, &own("gfx942", Start::Generic));
    assert_eq!(figures(&assembly, "gfx942")[0].get(Figure::InUnit(eggsel::measure::Unit::Smem)), Some(0.0));
    // A proof needs SelectionDAG's code to agree with the generic MIR, which is what was rewritten.
    select(ir, &Options { require_proof: true, ..own("gfx942", Start::Selected) });
}

const MIXED: &str = "
    define <2 x half> @ours(<2 x half> %x, i1 %c) {
      %n = fneg <2 x half> %x
      %r = select i1 %c, <2 x half> %n, <2 x half> %x
      ret <2 x half> %r
    }
    define i32 @theirs(i32 %x, i32 %y) {
      %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 273, i32 15, i32 15, i1 true)
      %r = add i32 %moved, %y
      ret i32 %r
    }";

#[test]
fn no_function_costs_more_than_llc_s() {
    for ir in [MIXED, BFLOAT, include_str!("inputs/resources.ll"), include_str!("inputs/validate.ll")] {
        llvm::for_each(&["gfx942", "gfx1100"], |cpu| {
            let (assembly, functions) = select(ir, &on(cpu));
            let [ours, theirs] = [assembly, plain_llc(ir, cpu)].map(|assembly| figures(&assembly, cpu));
            assert_eq!((ours.len(), theirs.len()), (functions.len(), functions.len()));
            for ((ours, theirs), function) in ours.iter().zip(&theirs).zip(&functions) {
                let compare = |figure| ours.get(figure).partial_cmp(&theirs.get(figure)).unwrap();
                let is_right = candidate(function, Origin::Sdag).failure.is_none();
                assert!(!is_right || compare(Figure::Cycles).is_le(), "{cpu}: {function:?}");
                assert!(
                    compare(Figure::Occupancy).is_ge() && compare(Figure::Spills).is_le(),
                    "{function:?}"
                );
            }
        });
    }
}

#[test]
fn llc_s_code_is_the_output_where_it_is_cheapest() {
    let ir = "define float @f(float %x) {
          call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 -1)
          %r = fadd float %x, 1.5
          ret float %r
        }";
    let (assembly, functions) = select(ir, &on("gfx942"));
    assert_eq!((assembly, functions[0].source), (plain_llc(ir, "gfx942"), Source::Llvm));
}

#[test]
fn wrong_code_loses_however_short_it_is() {
    let ir = case("traps/fneg_of_med3_with_nan");
    let function = &select(&ir, &on("gfx942")).1[0];
    let ours = candidate(function, Origin::Generic);
    assert!(ours.chosen && function.validation == Validation::Proved);
    // SelectionDAG's candidate is selected again behind a barrier, and is then no shorter.
    assert!(candidate(function, Origin::Sdag).cycles >= ours.cycles);
    for theirs in [Origin::Selected, Origin::Gisel].map(|origin| candidate(function, origin)) {
        assert!(theirs.cycles < ours.cycles, "{theirs:?}");
        assert!(theirs.failure.as_ref().unwrap().reason.contains("code is wrong"), "{theirs:?}");
    }
    let error = eggsel::select("test", ir.as_bytes(), &RULES, &own("gfx942", Start::Selected)).unwrap_err();
    assert!(error.to_string().contains("SelectionDAG's code is wrong"), "{error}");
}

#[test]
fn the_sdwa_peephole_is_avoided_even_for_llc_s_own_code() {
    let trap = case("traps/signed_high_half_as_float");
    let unselectable =
        trap.replace("  ret ", "  call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 -1)\n  ret ");
    assert!(plain_llc(&unselectable, "gfx942").contains("_sdwa"));
    let (assembly, functions) = select(&unselectable, &on("gfx942"));
    assert_eq!(functions[0].source, Source::Llvm);
    assert!(assembly.contains("v_ashrrev_i32") && !assembly.contains("_sdwa"), "{assembly}");
}

#[test]
fn the_objective_decides_between_candidates() {
    let ir = include_str!("inputs/validate.ll");
    let bytes = |options: &Options| {
        figures(&select(ir, options).0, "gfx1100").into_iter().map(|it| it.get(Figure::Bytes))
    };
    let smallest = bytes(&Options { costs: Objective::Size.into(), ..on("gfx1100") });
    let theirs = figures(&plain_llc(ir, "gfx1100"), "gfx1100");
    assert!(smallest.zip(theirs).all(|(ours, theirs)| ours <= theirs.get(Figure::Bytes)));
}

#[test]
fn a_higher_effort_never_costs_more() {
    for ir in [BFLOAT, include_str!("inputs/validate.ll")] {
        let cycles = [Effort::Fast, Effort::Default, Effort::Max].map(|effort| {
            let (assembly, _) = select(ir, &Options { effort, ..on("gfx1100") });
            figures(&assembly, "gfx1100").iter().map(|it| it.get(Figure::Cycles)).collect::<Vec<_>>()
        });
        for (lower, higher) in cycles.iter().zip(&cycles[1..]) {
            assert!(lower.iter().zip(higher).all(|(lower, higher)| higher <= lower), "{cycles:?}");
        }
    }
}

#[test]
fn selection_dag_s_lost_minus_zero_is_mended() {
    let trap = case("traps/multiply_as_mix_fma_loses_minus_zero");
    let unselectable =
        trap.replace("  ret ", "  call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 -1)\n  ret ");
    let addend = |assembly: String| {
        let line = assembly.lines().find(|line| line.contains("v_fma_mix")).unwrap();
        line.split(", ").nth(3).unwrap().split(' ').next().unwrap().to_owned()
    };
    assert_eq!(addend(plain_llc(&trap, "gfx1100")), "0");
    assert_eq!(addend(select(&trap, &own("gfx1100", Start::Selected)).0), "neg(0)");
    assert_eq!(addend(select(&unselectable, &on("gfx1100")).0), "neg(0)");
}

/// Eight chains of short instructions, which llc alone allocates to clashing banks.
#[test]
fn dual_issue_pairs_are_made_without_more_registers() {
    let ir = "
        define amdgpu_kernel void @f(ptr addrspace(1) %data) {
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %p = getelementptr <8 x float>, ptr addrspace(1) %data, i32 %item
          %x = load <8 x float>, ptr addrspace(1) %p
          %a = fmul <8 x float> %x, %x
          %b = fadd <8 x float> %a, %x
          %c = fmul <8 x float> %b, %a
          %d = fsub <8 x float> %c, %b
          %e = fmul <8 x float> %d, %x
          store <8 x float> %e, ptr addrspace(1) %p
          ret void
        }";
    llvm::for_each(&["gfx1100", "gfx1201"], |cpu| {
        let code = |effort| select(ir, &Options { effort, ..own(cpu, Start::Generic) }).0;
        let (alone, paired) = (code(Effort::Fast), code(Effort::Default));
        let pairs = [&alone, &paired].map(|code| code.matches(" :: v_dual").count());
        assert!(pairs[1] > pairs[0] && pairs[1] >= 18, "{cpu}: {pairs:?} of 20");
        let off = Options { llc_arguments: vec!["-amdgpu-enable-vopd=0".into()], ..own(cpu, Start::Generic) };
        assert_eq!(select(ir, &off).0, select(ir, &Options { effort: Effort::Fast, ..off.clone() }).0);
        let [alone, paired] = [alone, paired].map(|code| figures(&code, cpu)[0].get(Figure::Vgprs));
        assert!(paired <= alone);
    });
}
