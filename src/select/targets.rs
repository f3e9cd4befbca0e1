//! Decides what each function is compiled for, the way llc does: a function's `target-cpu` wins over
//! `--mcpu`, and `--mattr` wins over its `target-features`.

use std::collections::BTreeMap;

use super::{Error, Options};
use crate::llvm::{Ir, Machine, Unit, find_option};
use crate::target::{CostModel, Target};

pub const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// What llc is told. It needs a processor even if every function has one, for the module's own header.
pub fn machine(file: &str, ir: &Ir, options: &Options) -> Result<Machine, Error> {
    let triple = options.mtriple.as_deref().or(ir.triple());
    let architecture = find_option(&options.llc_arguments, "march").or_else(|| triple?.split('-').next());
    if let Some(architecture) = architecture.filter(|&architecture| architecture != "amdgcn") {
        let triple = triple.filter(|triple| triple.starts_with(architecture)).unwrap_or(architecture);
        let (file, triple) = (file.to_owned(), triple.to_owned());
        let is_newer = triple.starts_with("amdgpu");
        return Err(if is_newer {
            Error::NewerTriple { file, triple }
        } else {
            Error::Triple { file, triple }
        });
    }
    let machine = unchecked_machine(ir, options)?;
    if machine.cpu.is_empty() {
        return Err(Error::NoProcessor(file.to_owned()));
    }
    ir.processors().chain([&*machine.cpu]).try_for_each(|processor| Target::new(processor, "").map(drop))?;
    Ok(machine)
}

/// The same for any target. The processor is empty if neither the options nor the module name one.
pub fn unchecked_machine(ir: &Ir, options: &Options) -> Result<Machine, Error> {
    let id = options.mcpu.as_deref().or_else(|| ir.processors().next()).unwrap_or_default();
    let (cpu, mut features) = split_target_id(id).ok_or_else(|| Error::TargetId(id.to_owned()))?;
    features.extend(
        options.mattr.split(',').map(str::trim).filter(|feature| !feature.is_empty()).map(str::to_owned),
    );
    // With `-march` llc takes the rest of the triple from its host, which selects another ABI than amdhsa.
    let has_triple = ir.triple().is_some() || find_option(&options.llc_arguments, "march").is_some();
    Ok(Machine {
        triple: options.mtriple.clone().or_else(|| (!has_triple).then(|| DEFAULT_TRIPLE.to_owned())),
        cpu: cpu.to_owned(),
        features: features.join(","),
        arguments: options.llc_arguments.clone(),
    })
}

/// `gfx942:xnack-` is the processor `gfx942` with the feature `-xnack`.
fn split_target_id(id: &str) -> Option<(&str, Vec<String>)> {
    let feature = |part: &str| match part.split_at_checked(part.len().checked_sub(1)?)? {
        (name @ ("sramecc" | "xnack"), sign @ ("+" | "-")) => Some(format!("{sign}{name}")),
        _ => None,
    };
    let mut parts = id.split(':');
    Some((parts.next()?, parts.map(feature).collect::<Option<_>>()?))
}

pub struct Targets {
    pub distinct: Vec<Target>,
    /// For each function of the module, an index into `distinct`.
    pub of_function: Vec<usize>,
}

impl Targets {
    pub fn of(unit: &Unit, machine: &Machine, costs: &CostModel) -> Result<Self, Error> {
        let ir = Ir::new(unit.module.ir.as_deref().unwrap_or_default());
        let mut targets = Self { distinct: Vec::new(), of_function: Vec::new() };
        let mut indices = BTreeMap::new();
        for function in &unit.module.functions {
            let definition = ir.definition(&function.name);
            let cpu = definition.and_then(|function| function.cpu()).unwrap_or(&machine.cpu);
            let features = definition.map_or(&*machine.features, |function| function.features());
            let index = *indices.entry((cpu, features)).or_insert(targets.distinct.len());
            if index == targets.distinct.len() {
                let mut target = Target::new(cpu, features)?.under(ir.triple().unwrap_or(DEFAULT_TRIPLE));
                target.costs = costs.clone();
                targets.distinct.push(target);
            }
            targets.of_function.push(index);
        }
        Ok(targets)
    }
}
