//! Gets legalized generic MIR out of llc, untouched by its combiners.

use std::collections::BTreeMap;

use super::lds::{self, LdsAddresses};
use super::remarks::Outcome;
use super::rewrite::abi::Abi;
use super::rewrite::hidden_arguments;
use super::{Error, Ir, Llc, Prepared, Unit, multiply, preload, repair, rewrite, unfit};
use crate::expand;
use crate::mir::Module;
use crate::report::Failure;

/// The IR is llc's own output, after rewrites that its verifier would reject. See [`rewrite::Rewritten`].
const TRANSLATE: [&str; 3] =
    ["-start-before=irtranslator", "-disable-verify", "-disable-auto-upgrade-debug-info"];
/// The legalizer can leave an operand that eggsel repairs afterwards. The next run of llc verifies its input.
const NO_VERIFIER: &str = "-verify-machineinstrs=0";
const NO_COMBINES: &str = "-amdgpuprelegalizercombiner-disable-rule=*";

impl Llc {
    pub fn disassemble(file: &str, bitcode: &[u8]) -> Result<String, Error> {
        Self::opt(file, "verify", bitcode)
    }

    /// Runs the translator and the legalizer.
    pub fn translate(&self, prepared: &Prepared) -> Result<Unit, Error> {
        let granted = self.with_granted_contraction(prepared.ir());
        let rewrite::Rewritten { ir, failures } = rewrite::rewrite_for_translator(&granted, &self.machine);
        let needs_expansion = expand::has_work(&ir) || !find_lds_users(prepared.ir()).is_empty();
        let run_until =
            |stop| self.run_translator(&[stop, NO_COMBINES, NO_VERIFIER], &ir, failures.clone(), prepared);
        let is_translated = |unit: &Unit| unit.failures.len() == failures.len();
        let direct = (!needs_expansion).then(|| run_until("-stop-after=legalizer")).transpose()?;
        let mut unit = match direct.filter(is_translated) {
            Some(unit) => unit,
            None => {
                let mut unit = run_until("-stop-before=legalizer")?;
                self.normalize(&mut unit, None)?;
                unit
            }
        };
        let selected = prepared.sdag.by_name();
        for function in &mut unit.module.functions {
            repair::mark_constant_loads(function);
            selected.get(&*function.name).inspect(|sdag| preload::follow(function, sdag));
        }
        Ok(unit)
    }

    /// Runs GlobalISel on the original IR. A function fails if its code would lack a repair that generic MIR gets.
    pub fn global_isel(&self, prepared: &Prepared) -> Result<Unit, Error> {
        let (ir, lds_users) = (Ir::new(prepared.ir()), find_lds_users(prepared.ir()));
        let find_failure = |abi: Abi| {
            let reason = if abi.differs_in_global_isel() {
                "GlobalISel's ABI for a signature is not llc's"
            } else if lds_users.iter().any(|name| name == abi.function_name) {
                "GlobalISel traps on a kernel's LDS in a called function"
            } else if abi.definition.body().iter().any(|line| lds::mentions_dma(line)) {
                "GlobalISel drops the alias scopes of LDS DMA"
            } else {
                return None;
            };
            Some((abi.function_name.to_owned(), Failure::general("translate", reason)))
        };
        let failures = Abi::collect(&ir, &self.machine).into_iter().filter_map(find_failure).collect();
        let unit =
            self.run_translator(&["-stop-after=instruction-select"], prepared.ir(), failures, prepared)?;
        Ok(Unit { failures: unit.failures, ..Unit::selected(unit.module) })
    }

    /// Runs GlobalISel on the functions of `ir` that have no entry in `failures`. A crash fails one function.
    fn run_translator(
        &self,
        options: &[&str],
        ir: &str,
        failures: BTreeMap<String, Failure>,
        prepared: &Prepared,
    ) -> Result<Unit, Error> {
        let (options, definitions) = ([&TRANSLATE, options].concat(), Ir::new(ir));
        let mut unit = Unit { failures, ..Unit::default() };
        let module_failure = loop {
            let names = definitions.names().into_iter().filter(|&name| !unit.failures.contains_key(name));
            let remaining = (!unit.failures.is_empty())
                .then(|| definitions.keeping_only(&names.map(str::to_owned).collect()));
            let error = match self.run_passes(&options, remaining.as_deref().unwrap_or(ir)) {
                Ok(outcome) => {
                    unit.accept(outcome);
                    break None;
                }
                Err(error) => error,
            };
            match unit.blame("translate", error) {
                Ok(()) => {}
                Err(error @ Error::Failed { .. }) => {
                    break Some(Failure::general("translate", error.to_string()));
                }
                Err(error) => return Err(error),
            }
        };
        if prepared.ir().contains(hidden_arguments::ATTRIBUTE) {
            let blocks = unit.module.functions.iter_mut().flat_map(|function| &mut function.body.blocks);
            for access in blocks.flat_map(|block| &mut block.instructions).flat_map(|it| &mut it.memory) {
                access.text = hidden_arguments::remove_address(&access.text);
            }
        }
        // Only SelectionDAG is left to read the IR, and it gets what it would have without eggsel.
        unit.module.ir.clone_from(&prepared.sdag.module.ir);
        for (index, function) in prepared.sdag.module.functions.iter().enumerate() {
            let failure = unit.failures.get(&function.name).or(module_failure.as_ref()).cloned();
            if let Some(failure) =
                failure.filter(|_| unit.module.functions.iter().all(|it| it.name != function.name))
            {
                unit.push_failed(function, failure);
                let start = index.min(unit.module.functions.len() - 1);
                unit.module.functions[start..].rotate_right(1);
            }
        }
        Ok(unit)
    }

    /// Has llc verify and complete MIR, and legalize it if it is not yet. `source` is its text if a user wrote it.
    pub fn normalize(&self, unit: &mut Unit, source: Option<&str>) -> Result<(), Error> {
        let legal = unit.module.functions.iter().all(|function| function.header.is("legalized"));
        let pass = if legal { "-run-pass=none" } else { "-run-pass=legalizer" };
        let lds_addresses = LdsAddresses::parse(unit.module.ir.as_deref().unwrap_or_default());
        let illegal = unit.module.functions.iter_mut().filter(|function| !function.header.is("legalized"));
        for function in illegal {
            lds_addresses.substitute(function);
            repair::define_live_ins(function);
            expand::expand(&mut function.body);
        }
        // llc cannot read these back.
        let unreadable = unit
            .module
            .functions
            .iter()
            .filter_map(|it| Some((it.name.clone(), unfit::find_unreadable(it)?)));
        unreadable.collect::<Vec<_>>().into_iter().for_each(|(name, failure)| unit.fail(&name, failure));
        let run = |unit: &Unit| self.run_passes(&["-x=mir", pass, NO_VERIFIER], &unit.module.to_string());
        let outcome = match run(unit) {
            Err(error) if error.is_caused_by_input() => {
                // If the user's text is at fault, llc's message about it has the right lines.
                source
                    .map(|text| self.run(&["-x=mir", "-run-pass=none"], text.replace('\t', "  ").as_bytes()))
                    .transpose()?;
                unit.run_isolating("legalize", run)?
            }
            outcome => Some(outcome?),
        };
        outcome.into_iter().for_each(|outcome| unit.accept(outcome));
        Ok(())
    }

    /// The same for MIR that is selected.
    pub fn normalize_selected(&self, module: Module, source: &str) -> Result<Unit, Error> {
        let mut unit = Unit::selected(module);
        self.normalize(&mut unit, Some(source))?;
        Ok(Unit { failures: unit.failures, ..Unit::selected(unit.module) })
    }
}

/// Returns the names of the functions that use a kernel's LDS and are not kernels.
fn find_lds_users(text: &str) -> Vec<String> {
    let (ir, addresses) = (Ir::new(text), LdsAddresses::parse(text));
    let is_user =
        |name: &&str| ir.definition(name).is_some_and(|definition| addresses.is_needed_by(definition));
    ir.names().into_iter().filter(is_user).map(str::to_owned).collect()
}

impl Unit {
    /// Replaces the module with what a run made of it.
    pub(super) fn accept(&mut self, (module, mut failures): Outcome) {
        let failed = module.functions.iter().filter(|function| function.header.is("failedISel"));
        let failed: Vec<_> = failed.map(|function| function.name.clone()).collect();
        self.module = module;
        for function in &mut self.module.functions {
            multiply::define_skipped_products(&mut function.body);
        }
        self.module.functions.iter_mut().for_each(crate::mode::preserve_mode_in_divisions);
        for name in failed {
            let unexplained = Failure::general("translate", "LLVM's GlobalISel gave up on it");
            self.fail(&name, failures.remove(&name).unwrap_or(unexplained));
        }
    }
}
