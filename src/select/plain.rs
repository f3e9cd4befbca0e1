//! Leaves a whole module of IR to SelectionDAG, because eggsel does not know its target or cannot read its MIR.
//!
//! Nothing is validated here. The workarounds for LLVM's known miscompiles still apply.

use std::collections::BTreeMap;

use super::finish::emit_patched;
use super::input::Loaded;
use super::sdag::Sdag;
use super::{Emit, Error, Options, Output, as_text, is_mir, targets};
use crate::llvm::{self, Ir, Llc};
use crate::measure::Listing;
use crate::report::{Failure, FunctionReport, Report, Source, Validation};
use crate::target::Target;

/// Returns llc's code and a warning if `error` concerns the whole module and the options allow that.
/// If llc cannot compile the module either, its error is usually the clearer one.
pub(super) fn fall_back_to_llc(
    name: &str,
    input: &[u8],
    options: &Options,
    error: Error,
) -> Result<Output, Error> {
    let reason = match &error {
        Error::Llvm(cause) if cause.is_caused_by_input() => format!("it cannot pass through MIR: {cause}"),
        Error::SingleRunOption(_) | Error::UnnamedFunction => error.to_string(),
        Error::NoProcessor(_) if options.accept_any_target => {
            "no processor is named; give one with -mcpu".into()
        }
        Error::UnknownProcessor(cause) if options.accept_any_target => {
            format!("eggsel does not know the processor '{}'", cause.name())
        }
        Error::Triple { triple, .. } if options.accept_any_target => {
            format!("its target '{triple}' is not amdgcn")
        }
        _ => return Err(error),
    };
    if options.emit == Emit::Mir || options.function.is_some() || !options.may_use_llvm() {
        return Err(error);
    }
    let text = &as_text(name, input)?;
    if is_mir(text) {
        return Err(error);
    }
    let ir = Ir::new(text);
    let llc = Llc::new(name, targets::unchecked_machine(&ir, options)?, options.verify_machineinstrs)?;
    let (code, mut warnings) = match error {
        Error::Triple { .. } => match compile_unchanged(&llc, &[], text, &BTreeMap::new(), options.emit) {
            Err(cause) if cause.is_caused_by_input() => return Err(error),
            code => (code?, llc.into_warnings()),
        },
        Error::SingleRunOption(_) | Error::UnnamedFunction => {
            (compile_without_mir(&llc, text, options.emit)?, llc.into_warnings())
        }
        _ => compile_with_workarounds(llc, text, options.emit)?,
    };
    warnings.push(format!("LLVM compiles all of {name}, because {reason}"));
    let failure = Failure::general("module", reason);
    let functions = ir.names().into_iter().map(|function| report_left_to_llvm(function, &failure)).collect();
    Ok(Output { code, report: Report { functions }, warnings })
}

/// Returns the code and llc's warnings.
fn compile_with_workarounds(llc: Llc, text: &str, emit: Emit) -> Result<(Vec<u8>, Vec<String>), llvm::Error> {
    let (code, llc) = match llc.prepare(text) {
        Ok(prepared) => {
            let mut loaded = Loaded::without_generic_mir(llc, prepared);
            (compile_from_mir(&mut loaded, text, emit), loaded.llc)
        }
        Err(error) => (Err(error), llc),
    };
    let code = match code {
        Err(error) if error.is_caused_by_input() => compile_without_mir(&llc, text, emit)?,
        code => code?,
    };
    Ok((code, llc.into_warnings()))
}

/// Gives plain llc's code unless SelectionDAG's MIR shows that a function needs a workaround.
fn compile_from_mir(loaded: &mut Loaded, text: &str, emit: Emit) -> Result<Vec<u8>, llvm::Error> {
    let ir = Ir::new(text);
    let targets = collect_known_targets(&ir, &loaded.llc);
    let targets: BTreeMap<_, _> = targets.iter().map(|(&name, target)| (name, target)).collect();
    loaded.repair_errata(|name| targets.get(name).copied());
    let (llc, prepared) = (&loaded.llc, loaded.prepared.as_ref().expect("the input is IR"));
    let listings = Listing::all(&String::from_utf8_lossy(&llc.run_whole(prepared, llvm::COMMENTED)?));
    let (sdag, mut unit, mut matches_plain) = (Sdag::new(loaded), prepared.sdag.without_functions(), true);
    for function in &prepared.sdag.module.functions {
        let name = &*function.name;
        let code = match prepared.sdag.failures.get(name) {
            Some(failure) => Err(failure.clone()),
            None if sdag.may_be_miscompiled(name) => {
                sdag.select_behind_barriers(name, targets.get(name).copied())
            }
            None => {
                let has_sdwa = listings.iter().any(|listing| listing.name == name && listing.has_sdwa());
                Ok(sdag.finish_peephole(function, has_sdwa, |_, _| None))
            }
        };
        let code = code.map_err(|failure| llvm::Error::Failed { tool: "llc", log: failure.to_string() })?;
        matches_plain &= code.matches_plain;
        match code.to_resumable(emit, &ir) {
            Some(code) => unit.module.functions.push(code),
            None => unit.push_failed(function, Failure::general("select", "SelectionDAG compiles it")),
        }
    }
    sdag.into_result()?;
    if llc.start_recording_remarks() && !matches_plain {
        llc.rerun_ir_passes(prepared)?;
    }
    let run_llc =
        |goal: &str| if matches_plain { llc.run_whole(prepared, goal) } else { llc.finish(&unit, goal) };
    let code = emit_patched(llc, &targets, emit, run_llc)?;
    llc.write_remarks().map(|()| code)
}

/// One run of llc, without the passes and patterns that would need a guard.
fn compile_without_mir(llc: &Llc, text: &str, emit: Emit) -> Result<Vec<u8>, llvm::Error> {
    let ir = Ir::new(text);
    let targets = collect_known_targets(&ir, llc);
    let targets = targets.iter().map(|(&name, target)| (name, target)).collect();
    let rewritten = llc.apply_ir_workarounds(text)?;
    compile_unchanged(llc, &llvm::WITHOUT_UNSAFE_PASSES, rewritten.as_deref().unwrap_or(text), &targets, emit)
}

fn compile_unchanged(
    llc: &Llc,
    arguments: &[&str],
    text: &str,
    targets: &BTreeMap<&str, &Target>,
    emit: Emit,
) -> Result<Vec<u8>, llvm::Error> {
    llc.start_recording_remarks();
    let code = emit_patched(llc, targets, emit, |goal| {
        llc.run_plain(&[arguments, &[goal]].concat(), text.as_bytes())
    })?;
    llc.write_remarks().map(|()| code)
}

/// The target of each function whose processor eggsel knows.
fn collect_known_targets<'a>(ir: &'a Ir, llc: &Llc) -> BTreeMap<&'a str, Target> {
    let targets = ir.names().into_iter().filter_map(|name| {
        let function = ir.definition(name)?;
        let features = [function.features(), &llc.machine.features].join(",");
        Some((name, Target::new(function.cpu().unwrap_or(&llc.machine.cpu), &features).ok()?))
    });
    targets.collect()
}

fn report_left_to_llvm(name: &str, failure: &Failure) -> FunctionReport {
    FunctionReport {
        name: name.to_owned(),
        source: Source::Llvm,
        selected: 0,
        passed_through: 0,
        cost: None,
        lower_bound: None,
        optimal: false,
        saturation: None,
        seconds: 0.0,
        validation: Validation::Unknown,
        doubt: None,
        failure: Some(failure.clone()),
        candidates: Vec::new(),
        trace: None,
    }
}
