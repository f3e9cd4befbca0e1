//! Rule files, read into the one form that both the selector and the prover use.
//!
//! docs/rules.md describes the language. Everything here is already expanded: a rule that is
//! written for three widths is three [`Rule`]s of the same name, and every width is known.

mod declare;
mod expand;
mod formula;
mod inline;
mod load;
mod model;
mod rule;
mod source;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use eggsel_verify::{Instance, Library, Span, Syntax};
use hashbrown::HashMap;
use smallvec::SmallVec;

pub use formula::{Formula, Input};
pub use model::*;
pub use source::RuleErrors;
use source::Sources;

use crate::target::Encoding;

/// The semantics, and every rule over them.
#[derive(Debug, Default)]
pub struct RuleSet {
    pub rules: Vec<Rule>,
    pub lifts: Vec<Lift>,
    /// Indexed by [`OpId`].
    pub operations: Vec<Operation>,
    /// Indexed by [`FactId`].
    pub facts: Vec<Fact>,
    pub parameters: Vec<String>,
    pub encodings: Vec<Encoding>,
    /// The encodings that serve only to read code that LLVM selected.
    pub read_only: Vec<Encoding>,
    library: Library,
    roles: HashMap<FunctionId, Role>,
    sources: Sources,
}

/// What a function is to rules, when it does not just stand for its body.
#[derive(Clone, Copy, Debug)]
enum Role {
    Operation(OpId),
    Fact(FactId),
    Hint(Hint),
}

impl RuleSet {
    /// The rules that are built into the binary.
    pub fn builtin() -> Result<RuleSet, RuleErrors> {
        Self::with_files(&[])
    }

    /// The built-in rules and those of `paths`, which are files or folders of `*.sexp` files.
    ///
    /// The files may add rules and helper functions, but nothing that proofs take on trust. A form
    /// that repeats a built-in one word for word is no clash. Loading proves nothing:
    /// [`load_proved`](crate::prove::load_proved) does both.
    pub fn with_files(paths: &[PathBuf]) -> Result<RuleSet, RuleErrors> {
        load::load(Sources::read(paths)?)
    }

    /// The text of each file that [`with_files`](Self::with_files) would add. Nothing is parsed.
    pub fn added_texts(paths: &[PathBuf]) -> Result<Vec<String>, RuleErrors> {
        if paths.is_empty() { Ok(Vec::new()) } else { Ok(Sources::read(paths)?.added_texts()) }
    }

    /// The instances of one written rule, which is not added to the set. `None` if it is malformed.
    pub(crate) fn read(&self, text: &str) -> Option<Vec<Rule>> {
        let (mut expander, mut errors) = (expand::Expander::default(), Vec::new());
        // It belongs to no file, and so is not built in.
        expander.expand(Syntax::parse(usize::MAX, text).ok()?.pop()?, &mut errors);
        let origins = expander
            .forms
            .into_iter()
            .map(|form| (Origin { form: form.syntax, author: Author::User }, form.width));
        origins
            .map(|(origin, width)| self.read_rule(&origin, width).ok())
            .collect::<Option<_>>()
            .filter(|_| errors.is_empty())
    }

    /// Drops the built-in rules that `eggsel discover` made, unless a user's file repeats them.
    pub fn forget_discovered(&mut self) {
        let Self { rules, sources, .. } = self;
        rules.retain(|Rule { origin, .. }| {
            origin.author != Author::Builtin
                || !sources.place(origin.form.span).starts_with("rules/discovered/")
        });
    }

    pub fn op(&self, name: &str) -> Option<OpId> {
        match self.role(self.function(name)?)? {
            Role::Operation(op) => Some(op),
            _ => None,
        }
    }

    pub fn fact(&self, name: &str) -> Option<FactId> {
        match self.role(self.function(name)?)? {
            Role::Fact(fact) => Some(fact),
            _ => None,
        }
    }

    pub fn function(&self, name: &str) -> Option<FunctionId> {
        self.library.find(name)
    }

    pub fn function_name(&self, id: FunctionId) -> &str {
        &self.library[id].name
    }

    /// The widths of the arguments and of the result, for a function without width variables.
    pub fn signature(&self, id: FunctionId) -> Option<(Vec<Width>, Width)> {
        let signature = &self.library[id].signature;
        let mut widths = signature.variables.is_empty().then(|| signature.at(0))?;
        let result = widths.pop()?;
        Some((widths, result))
    }

    /// The value of an operation on constants. It is `None` if the operation does not exist at
    /// these widths, or if the value depends on an opaque function, as that of a new NaN does.
    pub fn fold(&self, op: OpId, width: Width, operands: &[(Width, u64)], parameters: &[u64]) -> Option<u64> {
        let widths: SmallVec<Width, 8> = operands.iter().map(|operand| operand.0).chain([width]).collect();
        let instance = self.instance(self.operations[usize::from(op.0)].function, &widths)?;
        let value = instance.program().evaluate(|index| Some(operands[index as usize].1), parameters)?;
        value.try_into().ok()
    }

    /// Like [`fold`](Self::fold), for a function without width variables.
    pub fn call(&self, function: FunctionId, arguments: &[u64], parameters: &[u64]) -> Option<u64> {
        let instance = self.only_instance(function)?;
        let value =
            instance.program().evaluate(|index| arguments.get(index as usize).copied(), parameters)?;
        value.try_into().ok()
    }

    /// The meaning of a function at the widths of its arguments and result.
    pub fn instance(&self, function: FunctionId, widths: &[Width]) -> Option<Arc<Instance>> {
        self.library.instance(function, widths, Span::default()).ok()
    }

    /// The meaning of a function without width variables.
    pub fn only_instance(&self, function: FunctionId) -> Option<Arc<Instance>> {
        self.instance(function, &self.library[function].signature.at(0))
    }

    /// What `flag` promises on `op`: a condition on the operands, followed by the result.
    pub fn promise(&self, flag: &str, op: OpId) -> Option<FunctionId> {
        self.function(&declare::promise_name(flag, &self.operations[usize::from(op.0)].name))
    }

    pub fn library(&self) -> &Library {
        &self.library
    }

    /// `file:line` of a form.
    pub fn place(&self, span: Span) -> String {
        self.sources.place(span)
    }

    fn role(&self, function: FunctionId) -> Option<Role> {
        self.roles.get(&function).copied()
    }
}
