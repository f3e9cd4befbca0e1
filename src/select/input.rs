//! Turns any accepted input into legalized generic MIR, selected MIR or both.

use std::collections::BTreeSet;

use super::functions::repair_errata_in_unit;
pub use super::text::{as_text, is_mir};
use super::{Error, Options, targets};
use crate::llvm::{Ir, Llc, Machine, Prepared, Unit, attach_signatures};
use crate::mir::{Function, Module};
use crate::report::Failure;
use crate::target::Target;

const GAVE_UP: &str = "it is marked failedISel";

pub struct Loaded {
    pub llc: Llc,
    /// Generic MIR. If the input is selected MIR, each function has failed.
    pub unit: Unit,
    /// If the input is IR.
    pub prepared: Option<Prepared>,
    /// The input, if it is selected MIR.
    given: Option<Unit>,
    /// The functions that SelectionDAG cannot compile, because they exist only as MIR.
    pub without_ir: BTreeSet<String>,
}

impl Loaded {
    /// SelectionDAG's MIR, or the input if that is selected.
    pub fn selected(&self) -> Option<&Unit> {
        self.prepared.as_ref().map(|prepared| &prepared.sdag).or(self.given.as_ref())
    }

    /// Wraps a module of IR that has no generic MIR.
    pub fn without_generic_mir(llc: Llc, prepared: Prepared) -> Self {
        let unit = prepared.sdag.without_functions();
        Self { llc, unit, prepared: Some(prepared), given: None, without_ir: BTreeSet::new() }
    }

    /// Removes the errata from the [selected](Self::selected) MIR. `get_target` takes the name of a function.
    pub fn repair_errata<'t>(&mut self, get_target: impl Fn(&str) -> Option<&'t Target>) {
        if let Some(prepared) = &mut self.prepared {
            prepared.repaired.extend(repair_errata_in_unit(&mut prepared.sdag, get_target));
        } else if let Some(given) = &mut self.given {
            repair_errata_in_unit(given, get_target);
        }
    }

    /// Drops the functions that `root` does not refer to.
    pub fn keep_only(&mut self, root: &str) -> Result<(), Error> {
        let functions = &self.unit.module.functions;
        if !functions.iter().any(|function| function.name == root) {
            let defined = functions.iter().map(|function| function.name.clone()).collect();
            return Err(Error::NoSuchFunction { name: root.to_owned(), defined });
        }
        let selected = self.prepared.iter_mut().map(|prepared| &mut prepared.sdag).chain(&mut self.given);
        selected.chain([&mut self.unit]).for_each(|unit| keep_only(unit, root));
        Ok(())
    }
}

/// llc, set up for the module that has this IR.
pub fn llc_for(name: &str, ir: &Ir, options: &Options) -> Result<Llc, Error> {
    Ok(Llc::new(name, targets::machine(name, ir, options)?, options.verify_machineinstrs)?)
}

pub fn load(name: &str, input: &[u8], options: &Options) -> Result<Loaded, Error> {
    let text = as_text(name, input)?;
    if is_mir(&text) {
        return load_mir(name, &text, options);
    }
    let llc = llc_for(name, &Ir::new(&text), options)?;
    let prepared = llc.prepare(&text)?;
    let mut unit = llc.translate(&prepared)?;
    attach_signatures(&mut unit.module);
    Ok(Loaded { llc, unit, prepared: Some(prepared), given: None, without_ir: BTreeSet::new() })
}

fn load_mir(name: &str, text: &str, options: &Options) -> Result<Loaded, Error> {
    let module = Module::parse(text)
        .map_err(|errors| Error::Syntax { file: name.to_owned(), errors: errors.render(name, text) })?;
    let ir_text = module.ir.clone().unwrap_or_default();
    let ir = Ir::new(&ir_text);
    let llc = llc_for(name, &ir, options)?;
    llc.reject_miscompiled_mir(&module)?;

    let functions = || module.functions.iter();
    let without_ir =
        functions().filter(|function| !has_ir(function, &ir)).map(|function| function.name.clone()).collect();
    let unusable: Vec<_> =
        functions().filter_map(|function| Some((function.name.clone(), unusable(function)?))).collect();
    let is_complete = functions().count() == ir.definitions()
        && functions().all(|function| is_complete(function, &ir, &llc.machine));
    if is_selected(&module) {
        let given = llc.normalize_selected(module, text)?;
        let mut unit = given.clone();
        unit.fail_all(&Failure::general("read", "it is already selected"));
        return Ok(Loaded { llc, unit, prepared: None, given: Some(given), without_ir });
    }
    let mut unit = Unit { module, ..Unit::default() };
    for (name, reason) in unusable {
        unit.fail(&name, Failure::general("read", reason));
    }
    if !is_complete {
        llc.normalize(&mut unit, Some(text))?;
    }
    attach_signatures(&mut unit.module);
    Ok(Loaded { llc, unit, prepared: None, given: None, without_ir })
}

/// SelectionDAG does not mark its functions, but they have no generic instructions.
fn is_selected(module: &Module) -> bool {
    let has =
        |function: &Function, start| function.body.instructions().any(|it| it.opcode.starts_with(start));
    let is_done = |function: &Function| !has(function, "G_") && unusable(function) != Some(GAVE_UP);
    let shows_it = |function: &Function| {
        function.header.is("selected") || has(function, "V_") || has(function, "S_LOAD")
    };
    module.functions.iter().all(is_done) && module.functions.iter().any(shows_it)
}

fn unusable(function: &Function) -> Option<&'static str> {
    if function.header.is("failedISel") {
        Some(GAVE_UP)
    } else if function.header.is("selected") {
        Some("it is already selected, and others in its module are not")
    } else {
        None
    }
}

/// Whether the MIR was translated from the IR that stands above it.
fn has_ir(function: &Function, ir: &Ir) -> bool {
    let blocks = &function.body.blocks;
    let refers_to_ir =
        blocks.iter().any(|block| block.label.starts_with('.') || block.label.contains("%ir-block."));
    (refers_to_ir || blocks.is_empty())
        && ir.definition(&function.name).is_some_and(|function| !function.is_placeholder())
}

/// Whether a run of llc would add nothing: the function is legal, and states its mode and its target.
fn is_complete(function: &Function, ir: &Ir, machine: &Machine) -> bool {
    let states_target = ir
        .definition(&function.name)
        .is_some_and(|function| function.cpu().is_some() && function.features().ends_with(&machine.features));
    states_target
        && function.header.is("legalized")
        && function.header.get(&["machineFunctionInfo", "mode"]).is_hash()
}

pub fn keep_only(Unit { module, failures }: &mut Unit, root: &str) {
    let text = module.ir.take().unwrap_or_default();
    let ir = Ir::new(&text);
    let kept = ir.reachable_from(root);
    module.ir = Some(ir.keeping_only(&kept));
    module.functions.retain(|function| kept.contains(&function.name));
    failures.retain(|name, _| kept.contains(name));
}
