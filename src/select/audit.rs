//! Checks code that is already selected, by anyone: the job of `eggsel check`.

use std::borrow::Cow;

use rayon::prelude::*;

use super::targets::{self, Targets};
use super::{Baseline, Error, Options, functions, input};
use crate::check::{Chip, Violation, check};
use crate::llvm::{Ir, Unit, make_reference};
use crate::mir::{Function, Module, Register};
use crate::rules::RuleSet;
use crate::validate::{Budget, Lineage, Validator, Verdict};

/// MIR writes these in the position of a register class.
const REGISTER_BANKS: [&str; 4] = ["sgpr", "vgpr", "agpr", "vcc"];

/// A file's name, for messages, and its content.
pub type File<'a> = (&'a str, &'a [u8]);

#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// Selected MIR, and the generic MIR or the IR that it was selected from.
    Selected { code: File<'a>, against: Option<File<'a>> },
    /// What one of LLVM's selectors makes of this IR.
    Llvm { ir: File<'a>, selector: Baseline },
}

#[derive(Clone, Debug)]
pub struct Audit {
    pub function: String,
    pub violations: Vec<Violation>,
    /// `None` if there is no source to compare it with.
    pub verdict: Option<Verdict>,
}

/// Audits each function of the selected code, in its order.
pub fn audit(subject: Subject, rules: &RuleSet, options: &Options) -> Result<Vec<Audit>, Error> {
    let is_requested =
        |function: &Function| options.function.as_ref().is_none_or(|name| *name == function.name);
    let (module, source, machine, lineage) = match subject {
        Subject::Selected { code: (name, bytes), against } => {
            let text = input::as_text(name, bytes)?;
            if !input::is_mir(&text) {
                return Err(Error::Unchecked(format!(
                    "{name} is not MIR; for IR, name a selector with --selector"
                )));
            }
            let module = parse(name, &text)?;
            if let Some(function) = module.functions.iter().find(|it| is_requested(it) && is_generic(it)) {
                return Err(Error::Unchecked(format!(
                    "{name}: '{}' is not selected; give generic MIR as the value of --against",
                    function.name
                )));
            }
            let machine =
                targets::machine(name, &Ir::new(module.ir.as_deref().unwrap_or_default()), options)?;
            let options =
                Options { mcpu: options.mcpu.clone().or(Some(machine.cpu.clone())), ..options.clone() };
            let source = against.map(|(name, bytes)| input::load(name, bytes, &options)).transpose()?;
            // From IR, each selector makes its own expansions.
            let is_ir = against
                .map(|(name, bytes)| input::as_text(name, bytes))
                .transpose()?
                .is_some_and(|text| !input::is_mir(&text));
            (
                module,
                source.map(|source| source.unit),
                machine,
                if is_ir { Lineage::Sibling } else { Lineage::Derived },
            )
        }
        Subject::Llvm { ir: (name, bytes), selector } => {
            let text = input::as_text(name, bytes)?;
            if input::is_mir(&text) {
                return Err(Error::Unchecked(format!("{name} is MIR, and --selector takes IR")));
            }
            let input::Loaded { llc, unit, .. } = input::load(name, bytes, options)?;
            let flags: &[&str] = match selector {
                Baseline::Sdag => &["-stop-after=finalize-isel"],
                Baseline::Gisel => {
                    &["-global-isel", "-global-isel-abort=0", "-stop-after=instruction-select"]
                }
            };
            let selected = llc.run_plain(flags, text.as_bytes())?;
            (
                parse("llc's output", &String::from_utf8_lossy(&selected))?,
                Some(unit),
                llc.machine,
                Lineage::Sibling,
            )
        }
    };
    let selected = Unit { module, ..Unit::default() };
    let targets = Targets::of(&selected, &machine, &options.costs)?;
    let validators: Vec<_> = targets.distinct.iter().map(|target| Validator::new(rules, target)).collect();
    let ir = Ir::new(source.as_ref().and_then(|source| source.module.ir.as_deref()).unwrap_or_default());
    let one = |(function, &index): (&Function, &usize)| {
        let target = &targets.distinct[index];
        let chip = Chip::new(target.name, target.wave_size());
        let chip =
            chip.ok_or_else(|| Error::Unchecked(format!("the checker does not know {}", target.name)))?;
        let verdict = if function.header.is("failedISel") {
            Some(Verdict::unknown("the selector gave up on it".to_owned()))
        } else if function.body.blocks.is_empty() {
            Some(Verdict::unknown("it has no body".to_owned()))
        } else {
            let validate = |source| compare(source, &ir, function, &validators[index], lineage);
            let verdict = functions::catch_panic(|| Ok(source.as_ref().map(validate)));
            verdict.map_err(|failure| {
                Error::Unchecked(format!("cannot validate '{}': {failure}", function.name))
            })?
        };
        Ok(Audit { function: function.name.clone(), violations: check(&function.body, chip), verdict })
    };
    let all = selected.module.functions.par_iter().zip(&targets.of_function).with_max_len(1);
    let requested = all.filter(|(function, _)| is_requested(function));
    let audits: Vec<_> =
        functions::pool(options)?.install(|| requested.map(one).collect::<Result<_, Error>>())?;
    match &options.function {
        Some(name) if audits.is_empty() => {
            let defined = selected.module.functions.into_iter().map(|function| function.name).collect();
            Err(Error::NoSuchFunction { name: name.clone(), defined })
        }
        _ => Ok(audits),
    }
}

/// Whether `function` awaits selection: it has a generic instruction, or defines a register without a class.
fn is_generic(function: &Function) -> bool {
    let lacks_class = |register: &Register| {
        let info = register.as_virtual().and_then(|register| function.body.registers.get(&register));
        info.is_some_and(|info| info.class.as_deref().is_none_or(|class| REGISTER_BANKS.contains(&class)))
    };
    let mut instructions = function.body.instructions();
    !function.header.is("failedISel")
        && instructions.any(|it| it.opcode.starts_with("G_") || it.defs.iter().any(lacks_class))
}

fn parse(name: &str, text: &str) -> Result<Module, Error> {
    Module::parse(text)
        .map_err(|errors| Error::Syntax { file: name.to_owned(), errors: errors.render(name, text) })
}

fn compare(source: &Unit, ir: &Ir, selected: &Function, validator: &Validator, lineage: Lineage) -> Verdict {
    let original = source.module.functions.iter().find(|function| function.name == selected.name);
    let reason = match (original, source.failures.get(&selected.name)) {
        (_, Some(failure)) => format!("there is no generic MIR for it: {failure}"),
        (None, None) => "the source has no function of this name".to_owned(),
        (Some(original), None) => {
            let original = match lineage {
                Lineage::Sibling => make_reference(original, ir),
                Lineage::Derived => Cow::Borrowed(original),
            };
            let (old, new) = ((&original.body, &original.frame), (&selected.body, &selected.frame));
            return validator.validate(old, new, lineage, Budget::THOROUGH);
        }
    };
    Verdict::unknown(reason)
}
