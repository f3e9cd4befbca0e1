//! Hands selected MIR back to llc.

use std::borrow::Cow;
use std::fmt::Write;

use hashbrown::HashSet;

use super::borders::Disguises;
use super::remarks::parse;
use super::{Error, Llc, Unit, alias_analysis, guards, order, repair};
use crate::mir::{Body, Function, Module, Register};

/// llc's SDWA peephole miscompiles correct input, and eggsel selects SDWA itself. `-amdgpu-sdwa-peephole=0`
/// would also remove the second MachineLICM, MachineCSE and SIFoldOperands.
pub(super) const NO_PEEPHOLE: &str = "-opt-disable=si-peephole-sdwa";
pub const NO_VOPD: &str = "-amdgpu-enable-vopd=0";
/// For a run of llc whose MIR is not seen, and so gets no guards.
pub const WITHOUT_UNSAFE_PASSES: [&str; 3] = [NO_PEEPHOLE, "-amdgpu-dpp-combine=0", "-mattr=-bitop3-insts"];
const AFTER_SELECTION: &str = "-start-after=instruction-select";

/// Asks for assembly that can be measured.
pub const COMMENTED: &str = "-asm-verbose=1";

impl Llc {
    /// Has llc select the instructions that were passed through. Afterwards every function is either
    /// selected and fit to be resumed, or has failed.
    ///
    /// This is a run of its own so that llc's bank selection never touches a fully selected function, and
    /// so that a failure here cannot become SelectionDAG's code unnoticed.
    pub fn complete(&self, unit: &mut Unit) -> Result<(), Error> {
        let dma_scopes = super::lds::DmaAliasScopes::collect(&unit.module);
        let mut disguises = Disguises::default();
        let mut finished = HashSet::new();
        for function in unit.module.functions.iter_mut().filter(|function| !function.header.is("failedISel"))
        {
            repair::all(function);
            let partly = has_generic_code(&function.body);
            mark_selected(function, !partly);
            if partly {
                disguises.apply(&mut function.body);
            } else {
                // Both passes skip a function that has this mark.
                function.header.mark("failedISel", true);
                finished.insert(function.name.clone());
            }
        }
        let outcome = unit.run_isolating("pass-through", |unit| {
            self.run_passes(
                &["-x=mir", "-run-pass=regbankselect,instruction-select"],
                &unit.module.to_string(),
            )
        })?;
        let (mut module, failures) =
            outcome.unwrap_or_else(|| (std::mem::take(&mut unit.module), <_>::default()));
        for function in
            module.functions.iter_mut().filter(|function| !unit.failures.contains_key(&function.name))
        {
            if finished.contains(&function.name) {
                function.header.mark("failedISel", false);
            }
            disguises.remove(&mut function.body);
            repair::all(function);
        }
        unit.accept((module, failures));
        dma_scopes.restore(unit);
        Ok(())
    }

    /// Runs llc from after instruction selection. `goal` is the argument that says where to stop or what to emit.
    pub fn finish(&self, unit: &Unit, goal: &str) -> Result<Vec<u8>, Error> {
        let arguments = ["-x=mir", NO_PEEPHOLE, goal];
        // SelectionDAG needs the real IR of a function that has no MIR.
        if unit.failures.is_empty() && self.has_alias_analysis() {
            let text = print_module(unit, alias_analysis::make_inert);
            self.run_plain(&[&arguments[..], &alias_analysis::ARGUMENTS].concat(), text.as_bytes())
        } else {
            let text = print_module(unit, order::callees_first);
            self.run(&[&arguments[..], &[AFTER_SELECTION]].concat(), text.as_bytes())
        }
    }

    fn has_alias_analysis(&self) -> bool {
        self.machine.is_optimizing() && self.machine.find_option("enable-amdgpu-aa").is_none()
    }

    /// Returns `unit` before and after the SDWA peephole.
    pub fn run_sdwa_peephole(&self, unit: &Unit) -> Result<[Unit; 2], Error> {
        let text = print_module(unit, str::to_owned);
        let run = |stop| {
            Ok(Unit::selected(parse(&self.run(&["-x=mir", AFTER_SELECTION, stop], text.as_bytes())?)?))
        };
        Ok([run("-stop-before=si-peephole-sdwa")?, run("-stop-after=si-peephole-sdwa")?])
    }

    /// The module as text, under a comment with the command that finishes it. `arguments` are added to that.
    pub fn resumable(&self, unit: &Unit, arguments: &[&str]) -> String {
        let resume = [&[AFTER_SELECTION, NO_PEEPHOLE], arguments].concat().join(" ");
        let text = print_module(unit, order::callees_first);
        format!("# Resume with: llc {} {resume}\n{text}", self.common_arguments().join(" "))
    }
}

/// Prints `unit` with the guards that llc's machine passes need, and with its IR transformed by `rewrite_ir`.
fn print_module(unit: &Unit, rewrite_ir: fn(&str) -> String) -> String {
    let is_selected = |name: &str| !unit.failures.contains_key(name);
    let ir = unit.module.ir.as_deref().map(|ir| repair::name_dynamic_lds(&rewrite_ir(ir), is_selected));
    let mut text = Module { ir, functions: Vec::new() }.to_string();
    for function in &unit.module.functions {
        let mut guarded = guards::insert_guards(function);
        if let Cow::Owned(guarded) = &mut guarded {
            mark_selected(guarded, true);
        }
        _ = write!(text, "{guarded}");
    }
    text
}

/// Makes a function that one of LLVM's selectors has finished fit to be resumed.
pub(super) fn adopt(function: &mut Function) {
    repair::all(function);
    function.header.mark("legalized", true);
    mark_selected(function, true);
}

fn has_generic_code(body: &Body) -> bool {
    let typed = |register: &Register| {
        register
            .as_virtual()
            .and_then(|register| body.registers.get(&register))
            .is_some_and(|info| info.ty.is_some())
    };
    body.instructions()
        .any(|instruction| instruction.opcode.starts_with("G_") || instruction.written().any(typed))
}

fn mark_selected(function: &mut Function, selected: bool) {
    function.header.mark("regBankSelected", selected);
    function.header.mark("selected", selected);
    // Selection may have added both, and llc rejects a claim that there are none.
    function.header.mark("noPhis", false);
    function.header.mark("noVRegs", false);
    let has_fake_uses = function.body.instructions().any(|instruction| instruction.opcode == "FAKE_USE");
    function.header.mark("hasFakeUses", has_fake_uses);
}
