//! Takes a module out of llc's pipeline once more, just before llc joins dual-issue pairs, and puts it back.

use super::remarks::parse;
use super::{Error, Llc, Unit, repair};
use crate::mir::{Function, Module};

impl Llc {
    /// The module after register allocation and scheduling, unless MIR would lose something of it there.
    ///
    /// It would lose what a caller knows of its callees' registers, the counts of spills, a realigned stack,
    /// the scratch memory reserved for dynamic VGPRs, and what the repairs put back for a function that llc has only just selected.
    pub fn allocate(&self, unit: &Unit) -> Result<Option<Module>, Error> {
        let is_plain = |module: &Module| module.functions.iter().all(is_resumable);
        // If the pass is missing, llc does not stop, and it would be too late to move anything.
        let may_lack_pass =
            self.machine.find_option("amdgpu-enable-vopd").is_some() || !self.machine.is_optimizing();
        if may_lack_pass || !unit.failures.is_empty() || !is_plain(&unit.module) {
            return Ok(None);
        }
        let printed = self.finish(unit, "-stop-before=gcn-create-vopd")?;
        Ok(Some(parse(&printed)?).filter(is_plain))
    }

    /// Runs the rest of llc. `output` is the argument that says what to make.
    pub fn finish_allocated(&self, mut module: Module, output: &str) -> Result<Vec<u8>, Error> {
        for function in &mut module.functions {
            repair::widen_implicit_vcc(function);
            repair::forget_user_sgprs_of_callee(&mut function.header);
        }
        self.run(&["-x=mir", output, "-start-before=gcn-create-vopd"], module.to_string().as_bytes())
    }
}

fn is_resumable(function: &Function) -> bool {
    let is = |path: [&str; 2]| function.header.get(&path).as_bool() == Some(true);
    // Only a callable function realigns its stack or saves registers there.
    (function.frame.is_entry || function.frame.stack.is_empty())
        && function.header.get(&[repair::INFO, "scratchReservedForDynamicVGPRs"]).as_i64().unwrap_or(0) == 0
        && !["hasCalls", "hasTailCall"].into_iter().any(|key| is(["frameInfo", key]))
        && !["hasSpilledSGPRs", "hasSpilledVGPRs"].into_iter().any(|key| is([repair::INFO, key]))
        && !function
            .body
            .instructions()
            .any(|it| it.opcode.starts_with("SI_TCRETURN") || it.opcode.starts_with("SI_CS_CHAIN"))
}
