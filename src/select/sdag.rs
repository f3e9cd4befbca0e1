//! Gives SelectionDAG's code for a function in a form that avoids LLVM's known miscompiles.
//!
//! A plain run of llc gives its best code. That code is usable unless the function's MIR needed a repair, a
//! barrier or a guard, or the SDWA peephole may have damaged it. Otherwise the function is finished from MIR.

use std::borrow::Cow;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::Emit;
use super::functions::repair_errata;
use super::input::Loaded;
use crate::llvm::{self, Ir, Unit, dag_barriers, faults, guards, unfit};
use crate::mir::Function;
use crate::report::Failure;
use crate::target::Target;
use crate::validate::Verdict;

pub struct SdagCode<'a> {
    pub function: Cow<'a, Function>,
    /// Whether plain llc's code for the function is this code.
    pub matches_plain: bool,
}

impl SdagCode<'_> {
    /// The MIR for a module that eggsel finishes, or `None` if llc should select the function again from its IR.
    pub fn to_resumable(&self, emit: Emit, ir: &Ir) -> Option<Function> {
        // Read from MIR, a call counts as writing every register that the convention allows, even if llc knows
        // that its callee writes fewer.
        let has_calls = self.function.header.get(&["frameInfo", "hasCalls"]).as_bool() == Some(true);
        let calls_into_module = || {
            ir.definition(&self.function.name)
                .is_some_and(|it| it.callees().any(|callee| ir.definition(&callee).is_some()))
        };
        let uses_sdwa = || self.function.body.instructions().any(|it| it.opcode.ends_with("_sdwa"));
        let is_lossy = unfit::has_narrow_fence(&self.function)
            || has_calls && emit != Emit::Mir && calls_into_module() && !uses_sdwa();
        (!is_lossy || !self.matches_plain)
            .then(|| unfit::with_wide_fences(self.function.clone().into_owned()))
    }
}

pub struct Sdag<'a> {
    loaded: &'a Loaded,
    ir: Ir<'a>,
    functions: HashMap<&'a str, &'a Function>,
    behind_barriers: OnceLock<Result<Unit, llvm::Error>>,
    /// The module before and after the SDWA peephole.
    peephole: OnceLock<Result<[Unit; 2], llvm::Error>>,
}

impl<'a> Sdag<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Self {
            loaded,
            ir: Ir::new(loaded.unit.module.ir.as_deref().unwrap_or_default()),
            functions: loaded.selected().map(Unit::by_name).unwrap_or_default(),
            behind_barriers: OnceLock::new(),
            peephole: OnceLock::new(),
        }
    }

    /// SelectionDAG's MIR for a function, or the input if that is selected.
    pub fn get(&self, name: &str) -> Option<&'a Function> {
        self.functions.get(name).copied()
    }

    pub fn may_be_miscompiled(&self, name: &str) -> bool {
        self.loaded.prepared.is_some()
            && self.get(name).is_some_and(|code| dag_barriers::may_be_miscompiled(code, &self.ir))
    }

    /// The code of a function that [may be miscompiled](Self::may_be_miscompiled).
    pub fn select_behind_barriers(
        &self,
        name: &str,
        target: Option<&Target>,
    ) -> Result<SdagCode<'a>, Failure> {
        let Loaded { llc, prepared, .. } = self.loaded;
        let unit =
            prepared.as_ref().map(|it| self.behind_barriers.get_or_init(|| llc.select_behind_barriers(it)));
        let function = unit.and_then(|unit| unit.as_ref().ok()?.function(name));
        let reason = "SelectionDAG is known to miscompile such IR, and fails on it behind barriers";
        let mut function = function.ok_or_else(|| Failure::general("sdag", reason))?.clone();
        if let Some(target) = target {
            repair_errata(&mut function, target, &self.ir)?;
        }
        Ok(SdagCode { function: Cow::Owned(function), matches_plain: false })
    }

    /// Returns `code` after the SDWA peephole if plain llc's code `has_sdwa` and the peephole can be trusted.
    /// `validate` compares the MIR before and after it, and returns `None` if there is no validator.
    pub fn finish_peephole(
        &'a self,
        code: &'a Function,
        has_sdwa: bool,
        validate: impl FnOnce(&Function, &Function) -> Option<Verdict>,
    ) -> SdagCode<'a> {
        let Some(prepared) = &self.loaded.prepared else {
            return SdagCode { function: Cow::Borrowed(code), matches_plain: true };
        };
        let is_unchanged = !prepared.repaired.contains(&code.name)
            && matches!(guards::insert_guards(code), Cow::Borrowed(_));
        if !has_sdwa {
            return SdagCode { function: Cow::Borrowed(code), matches_plain: is_unchanged };
        }
        let units =
            self.peephole.get_or_init(|| self.loaded.llc.run_sdwa_peephole(&prepared.sdag)).as_ref().ok();
        let versions =
            units.and_then(|[before, after]| before.function(&code.name).zip(after.function(&code.name)));
        let trusted = versions.filter(|(before, after)| match validate(before, after) {
            Some(Verdict::Proved) => true,
            Some(Verdict::Refuted(_)) => false,
            _ => !faults::may_drop_sign(&before.body),
        });
        // The passes before the peephole will run again, which they may not if there is a stack to lay out.
        let can_resume = |after: &&Function| after.frame.stack.is_empty() && !unfit::has_narrow_fence(code);
        let function = trusted.map(|(_, after)| after).filter(can_resume).unwrap_or(code);
        SdagCode { function: Cow::Borrowed(function), matches_plain: is_unchanged && trusted.is_some() }
    }

    /// Fails if a decision rests on a run of llc that was killed or could not start.
    pub fn into_result(self) -> Result<(), llvm::Error> {
        let errors = [
            self.behind_barriers.into_inner().and_then(Result::err),
            self.peephole.into_inner().and_then(Result::err),
        ];
        errors.into_iter().flatten().find(|error| !error.is_caused_by_input()).map_or(Ok(()), Err)
    }
}
