//! Rewrites LLVM IR so that llc 22 compiles it correctly. `docs/workarounds.md` lists the miscompiles.
//!
//! Each workaround maps a module to an equivalent module, and returns `None` unless the module has an
//! operation that llc may miscompile. It does not apply to its own output. The result is input for a plain
//! run of llc, so it serves every selector.

mod bfloat_truncation;
pub mod dag_barriers;
mod division;
mod editor;
mod fract;
mod hoisted_phi;
mod int_to_float;
mod pow;
mod range;
mod syntax;

use std::cell::OnceCell;

use self::syntax::{Function, parse_functions};
use super::remarks::parse;
use super::{Error, Ir, Llc};
use crate::mir::Module;

type Workaround = fn(&Compilation) -> Result<Option<String>, Error>;

/// The phi check comes last because the other workarounds can change the control flow.
const WORKAROUNDS: [Workaround; 5] =
    [apply_to_lowerings, bfloat_truncation::apply, fract::apply, division::apply, hoisted_phi::apply];

/// One module and what llc made of it.
struct Compilation<'a> {
    /// An llc whose warnings are discarded.
    llc: &'a Llc,
    /// The module, in any layout.
    text: &'a str,
    normalized: OnceCell<String>,
    /// The functions after llc's IR passes.
    lowered: Vec<Function<'a>>,
    /// SelectionDAG's MIR. A function is missing if its MIR could not be read.
    mir: &'a Module,
}

impl Compilation<'_> {
    /// Returns the module in the layout that LLVM prints.
    fn normalize(&self) -> Result<&str, Error> {
        if let Some(text) = self.normalized.get() {
            return Ok(text);
        }
        let (text, _) = self.run_opt(&["-passes=verify"], self.text)?;
        Ok(self.normalized.get_or_init(|| text))
    }

    /// Returns the output and the log of opt. The triple determines default alignments.
    fn run_opt(&self, arguments: &[&str], text: &str) -> Result<(String, String), Error> {
        let triple = self.llc.machine.triple.as_ref().map(|triple| format!("-mtriple={triple}"));
        let arguments: Vec<_> =
            ["-S"].into_iter().chain(triple.as_deref()).chain(arguments.iter().copied()).collect();
        Llc::run_opt(&self.llc.file, &arguments, text.as_bytes())
    }

    /// Returns the IR of `text` at the pass where `arguments` stop llc.
    fn run_ir_passes(&self, text: &str, arguments: &[&str]) -> Result<String, Error> {
        let output = self.llc.run_plain(arguments, text.as_bytes())?;
        Ok(parse_embedded_ir(&output)?.ir.unwrap_or_default())
    }
}

/// Applies the workarounds for operations that both selectors lower incorrectly wherever they occur.
fn apply_to_lowerings(compilation: &Compilation) -> Result<Option<String>, Error> {
    if !pow::may_apply(compilation.text) && !int_to_float::may_apply(compilation.text) {
        return Ok(None);
    }
    let text = compilation.normalize()?;
    let with_pow = pow::rewrite(text);
    Ok(int_to_float::rewrite(with_pow.as_deref().unwrap_or(text)).or(with_pow))
}

/// Parses the output of llc up to the first machine function.
fn parse_embedded_ir(output: &[u8]) -> Result<Module, Error> {
    let output = String::from_utf8_lossy(output);
    parse(output.split_inclusive("\n...\n").next().unwrap_or_default().as_bytes())
}

impl Llc {
    /// Returns IR equivalent to `ir` that a plain run of this llc compiles correctly, at the optimization level
    /// in its arguments, or `None` if `ir` needs no change. If llc rejects `ir`, the caller's run reports that.
    pub fn apply_ir_workarounds(&self, ir: &str) -> Result<Option<String>, Error> {
        let llc = self.without_warnings()?;
        let mut rewritten = None;
        loop {
            let text = rewritten.as_deref().unwrap_or(ir);
            let mir = match llc.select_for_inspection(text) {
                Err(error) if error.is_caused_by_input() => return Ok(rewritten),
                mir => mir?,
            };
            match self.apply_next_workaround(text, &mir)? {
                Some(next) => rewritten = Some(next),
                None => return Ok(rewritten),
            }
        }
    }

    /// Returns SelectionDAG's MIR for `text`, or as much of it as llc can make and eggsel can read.
    fn select_for_inspection(&self, text: &str) -> Result<Module, Error> {
        let output = match self.run_plain(&["-stop-after=finalize-isel"], text.as_bytes()) {
            Err(Error::Failed { .. }) => self.run_plain(&["-stop-before=amdgpu-isel"], text.as_bytes())?,
            output => output?,
        };
        parse(&output).or_else(|_| parse_embedded_ir(&output))
    }

    /// Applies the first workaround that `text` needs, given SelectionDAG's `mir` for it. The caller repeats
    /// this on the result until it returns `None`.
    pub(super) fn apply_next_workaround(&self, text: &str, mir: &Module) -> Result<Option<String>, Error> {
        let (llc, ir) = (&self.without_warnings()?, Ir::new(mir.ir.as_deref().unwrap_or_default()));
        let compilation =
            Compilation { llc, text, normalized: OnceCell::new(), lowered: parse_functions(&ir), mir };
        WORKAROUNDS.iter().find_map(|apply| apply(&compilation).transpose()).transpose()
    }

    fn without_warnings(&self) -> Result<Self, Error> {
        Self::new(&self.file, self.machine.clone(), false)
    }

    /// Rejects MIR input that llc has already miscompiled, as far as the MIR or its embedded IR shows that.
    pub fn reject_miscompiled_mir(&self, module: &Module) -> Result<(), Error> {
        let ir = Ir::new(module.ir.as_deref().unwrap_or_default());
        let functions = parse_functions(&ir);
        for machine_function in &module.functions {
            let function = functions.iter().find(|function| function.name == machine_function.name);
            let function = function.filter(|function| !function.definition.is_placeholder());
            let has_pow = || machine_function.body.instructions().any(|it| it.opcode.starts_with("G_FPOW"));
            let operation = match function {
                Some(function) => find_miscompiled_operation(function, module),
                None => has_pow().then_some(POW),
            };
            if let Some(operation) = operation {
                let (file, name) = (&self.file, &machine_function.name);
                return Err(Error::Miscompiled(format!(
                    "function '{name}' in {file} has {operation}; compile the LLVM IR that the MIR was made from"
                )));
            }
        }
        Ok(())
    }
}

const POW: &str = "a pow or powi whose base may be negative";

fn find_miscompiled_operation(function: &Function, module: &Module) -> Option<&'static str> {
    let ir = module.ir.as_deref().unwrap_or_default();
    let division = division::recognize::has_faulty_expansion(function, module);
    division.then_some("a narrowed division or remainder that can be wrong").or_else(|| {
        function.instructions.iter().find_map(|instruction| match instruction {
            _ if pow::is_affected(function, instruction) => Some(POW),
            _ if division::recognize::is_narrowed_quotient(function, instruction) => {
                Some("a 64-bit signed division that is narrowed to 32 bits")
            }
            _ if fract::is_faulty_replacement(function, instruction, ir) => {
                Some("a fract that is wrong for an infinity")
            }
            _ if int_to_float::rounds_twice(function, instruction) => {
                Some("a conversion to bfloat that rounds twice")
            }
            _ if int_to_float::is_overflowing_expansion(instruction) => {
                Some("a conversion of a wide integer whose exponent can overflow")
            }
            _ => None,
        })
    })
}
