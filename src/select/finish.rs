//! Runs llc to its end, and removes the errata that appear only in final code.

use std::collections::BTreeMap;

use super::pairs::IsOwn;
use super::{Emit, Job};
use crate::errata;
use crate::llvm::{self, Error, Unit};
use crate::measure::{Figures, Listing};
use crate::target::Target;

impl Job<'_> {
    /// Returns `unit` in the requested form.
    pub(super) fn emit(&self, unit: &Unit, is_own: IsOwn) -> Result<Vec<u8>, Error> {
        let (llc, emit) = (&self.loaded.llc, self.options.emit);
        if emit != Emit::Mir {
            return self.emit_patched(|goal| self.run_to_end(unit, is_own, goal));
        }
        if self.options.verify_machineinstrs {
            llc.finish(unit, emit.llc_argument())?;
        }
        // Whoever resumes the MIR does not patch the pairs that llc makes.
        let has_unsafe_pairs =
            self.tools_of.values().any(|it| it.target.dual_issues() && it.target.needs_assembly_patch());
        Ok(llc.resumable(unit, has_unsafe_pairs.then_some(llvm::NO_VOPD).as_slice()).into_bytes())
    }

    /// Whether a plain run of llc can give the requested output.
    pub(super) fn can_emit_plain(&self) -> bool {
        self.loaded.prepared.is_some() && self.options.emit != Emit::Mir && self.options.function.is_none()
    }

    /// Returns plain llc's code in the requested form.
    pub(super) fn emit_plain(&self) -> Result<Vec<u8>, Error> {
        let prepared = self.loaded.prepared.as_ref().expect("a plain run is planned only for IR");
        self.emit_patched(|goal| self.loaded.llc.run_whole(prepared, goal))
    }

    fn emit_patched(&self, run_llc: impl Fn(&str) -> Result<Vec<u8>, Error>) -> Result<Vec<u8>, Error> {
        let targets = self.tools_of.iter().map(|(name, tools)| (&**name, tools.target));
        emit_patched(&self.loaded.llc, &targets.collect(), self.options.emit, run_llc)
    }

    /// Returns the final assembly of `unit`, with the comments that measuring needs.
    pub(super) fn compile_to_assembly(&self, unit: &Unit, is_own: IsOwn) -> Result<Vec<u8>, Error> {
        Ok(self.patch_assembly(self.run_to_end(unit, is_own, llvm::COMMENTED)?))
    }

    pub(super) fn patch_assembly(&self, assembly: Vec<u8>) -> Vec<u8> {
        let get_target = |name: &str| self.tools_of.get(name).map(|tools| tools.target);
        errata::patch_assembly(&String::from_utf8_lossy(&assembly), get_target)
            .map_or(assembly, String::into_bytes)
    }

    pub(super) fn measure(&self, assembly: &[u8]) -> BTreeMap<String, Figures> {
        let listings = Listing::all(&String::from_utf8_lossy(assembly));
        let known = listings.into_iter().filter(|listing| self.tools_of.contains_key(&listing.name));
        known
            .map(|listing| (listing.name.clone(), Figures::of(&listing, self.tools(&listing.name).target)))
            .collect()
    }

    /// Returns assembly that was made to be measured, if it is the requested output.
    pub(super) fn as_output(&self, assembly: Vec<u8>) -> Option<Vec<u8>> {
        let keeps_comments = self.loaded.llc.machine.find_option("asm-verbose").is_none();
        (self.options.emit == Emit::Asm && keeps_comments).then_some(assembly)
    }
}

/// Returns assembly or an object without the errata of `targets`, which are keyed by function. `run_llc` takes
/// the argument that says what to emit. An object that needs a patch is assembled from the patched text.
pub fn emit_patched(
    llc: &llvm::Llc,
    targets: &BTreeMap<&str, &Target>,
    emit: Emit,
    run_llc: impl Fn(&str) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    let Some(affected) = targets.values().find(|target| target.needs_assembly_patch()) else {
        return run_llc(emit.llc_argument());
    };
    let assembly = run_llc(Emit::Asm.llc_argument())?;
    let patched =
        errata::patch_assembly(&String::from_utf8_lossy(&assembly), |name| targets.get(name).copied());
    match (patched, emit) {
        (None, Emit::Asm) => Ok(assembly),
        (Some(patched), Emit::Asm) => Ok(patched.into_bytes()),
        (None, _) => run_llc(emit.llc_argument()),
        (Some(patched), _) => llc.assemble(&patched, affected),
    }
}
