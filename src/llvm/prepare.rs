//! Runs llc's IR passes, and gets the code of LLVM's own selectors.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::enter::{COMMENTED, adopt};
use super::remarks::parse;
use super::unit::explain;
use super::{Error, Ir, Llc, Unit, faults};
use crate::mir::Module;

/// A module of IR that has been through the IR passes and SelectionDAG.
pub struct Prepared {
    /// The input of those passes, with the IR workarounds applied.
    input: String,
    /// Whether a plain run of llc on the user's own text gives the same functions and the same code.
    pub is_plain: bool,
    /// If SelectionDAG crashed, each function has failed.
    pub sdag: Unit,
    /// The functions in which that is not what SelectionDAG selected, because it was wrong.
    pub repaired: BTreeSet<String>,
}

impl Prepared {
    pub(super) fn ir(&self) -> &str {
        self.sdag.module.ir.as_deref().unwrap_or_default()
    }
}

/// The assembly of a plain run of llc on a module of IR. It is begun before anything is known of the module,
/// because most need no more than that.
pub struct PlainRun<'a> {
    input: &'a str,
    /// `None` if the run did not go quietly. It is then made again, by the llc that keeps the warnings.
    assembly: OnceLock<Result<Option<Vec<u8>>, Error>>,
}

impl<'a> PlainRun<'a> {
    pub fn new(input: &'a str) -> Self {
        Self { input, assembly: OnceLock::new() }
    }

    pub fn start(&self, llc: &Llc) {
        self.assembly.get_or_init(|| match llc.run_plain(&[COMMENTED], self.input.as_bytes()) {
            Ok(assembly) => Ok((!llc.has_warnings()).then_some(assembly)),
            Err(Error::Failed { .. }) => Ok(None),
            Err(error) => Err(error),
        });
    }

    /// It is an error if llc was killed or could not start, as for any other run.
    pub fn finish(self) -> Result<(), Error> {
        self.assembly.into_inner().transpose().map(drop)
    }
}

impl Llc {
    pub fn prepare(&self, text: &str) -> Result<Prepared, Error> {
        let input = match Ir::new(text).needs_names() {
            true => Ir::new(&Self::name_globals(&self.file, text)?).with_named_allocas(),
            false => text.to_owned(),
        };
        let mut prepared = Prepared {
            input,
            is_plain: !Ir::new(text).has_unnamed_function(),
            sdag: Unit::default(),
            repaired: BTreeSet::new(),
        };
        prepared.sdag = self.selection_dag(&prepared)?;
        while let Some(input) = self.apply_next_workaround(&prepared.input, &prepared.sdag.module)? {
            (prepared.input, prepared.is_plain) = (input, false);
            prepared.sdag = self.selection_dag(&prepared)?;
        }
        for function in &mut prepared.sdag.module.functions {
            prepared
                .repaired
                .extend(faults::repair_products(&mut function.body).then(|| function.name.clone()));
        }
        Ok(prepared)
    }

    /// Runs llc from the start, as its users do.
    pub fn run_whole(&self, prepared: &Prepared, argument: &str) -> Result<Vec<u8>, Error> {
        self.run_plain(&[argument], prepared.input.as_bytes())
    }

    /// The assembly of such a run, with llc's comments.
    pub fn plain_assembly(&self, prepared: &Prepared, early: &PlainRun) -> Result<Vec<u8>, Error> {
        let known = prepared
            .is_plain
            .then(|| early.assembly.get_or_init(|| Ok(None)).as_ref().ok()?.clone())
            .flatten();
        known.map_or_else(|| self.run_whole(prepared, COMMENTED), Ok)
    }

    /// The MIR of such a run where `stop` ends it, fit to be resumed.
    pub fn run_until(&self, prepared: &Prepared, stop: &str) -> Result<Unit, Error> {
        Ok(Unit::selected(parse(&self.run_whole(prepared, stop)?)?))
    }

    fn selection_dag(&self, prepared: &Prepared) -> Result<Unit, Error> {
        self.run_until(prepared, "-stop-after=finalize-isel").or_else(|error| {
            let Error::Failed { log, .. } = &error else { return Err(error) };
            let mut unit = self.run_until(prepared, "-stop-before=amdgpu-isel")?;
            unit.fail_all(&explain("sdag", log));
            Ok(unit)
        })
    }
}

impl Unit {
    /// A module that some selector has finished, made fit to be resumed.
    pub fn selected(mut module: Module) -> Self {
        module.functions.iter_mut().filter(|function| !function.header.is("failedISel")).for_each(adopt);
        Self { module, ..Self::default() }
    }
}
