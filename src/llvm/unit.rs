//! A module on its way through the stages, and what went wrong with its functions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::ir::global_name;
use super::{Error, unfit};
use crate::mir::{Body, Function, Header, Module};
use crate::report::Failure;

/// A function that has failed has no body and is marked `failedISel`, so llc takes it from the IR.
#[derive(Clone, Default)]
pub struct Unit {
    pub module: Module,
    pub failures: BTreeMap<String, Failure>,
}

impl Unit {
    /// A function that has not failed.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let functions = self.module.functions.iter();
        functions.filter(|_| !self.failures.contains_key(name)).find(|function| function.name == name)
    }

    /// All such functions.
    pub fn by_name(&self) -> HashMap<&str, &Function> {
        let functions = self.module.functions.iter().map(|function| (&*function.name, function));
        functions.filter(|(name, _)| !self.failures.contains_key(*name)).collect()
    }

    /// A unit with the same IR, to be filled with other code.
    pub fn without_functions(&self) -> Self {
        Self { module: Module { ir: self.module.ir.clone(), functions: Vec::new() }, ..Self::default() }
    }

    /// The first failure of a function is the one that is kept.
    pub fn fail(&mut self, name: &str, failure: Failure) {
        self.failures.entry(name.to_owned()).or_insert(failure);
        if let Some(function) = self.module.functions.iter_mut().find(|function| function.name == name) {
            *function = emptied(function);
        }
    }

    pub fn fail_all(&mut self, failure: &Failure) {
        for function in std::mem::take(&mut self.module.functions) {
            self.push_failed(&function, failure.clone());
        }
    }

    pub fn push_failed(&mut self, function: &Function, failure: Failure) {
        self.failures.entry(function.name.clone()).or_insert(failure);
        self.module.functions.push(emptied(function));
    }

    /// Calls `run` until it succeeds, and after each failure fails the one function that caused it. The result is
    /// `None` if no function with code is left. It is an error if `run` also fails without any code.
    pub fn run_isolating<T>(
        &mut self,
        stage: &'static str,
        run: impl Fn(&Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        loop {
            let functions = self.module.functions.iter().filter(|function| !function.header.is("failedISel"));
            let names: Vec<_> = functions.map(|function| function.name.clone()).collect();
            if names.is_empty() {
                return Ok(None);
            }
            let error = match run(self) {
                Ok(result) => return Ok(Some(result)),
                Err(error) => error,
            };
            let Error::Failed { log, .. } = &error else { return Err(error) };
            let name = match culprit(log).filter(|name| names.contains(name)) {
                Some(name) => name,
                None => self.bisect(&names, &run)?.to_owned(),
            };
            self.fail(&name, explain(stage, log));
        }
    }

    /// Finds the first of `names` whose code makes `run` fail, given that it fails with all of them.
    fn bisect<'a, T>(
        &self,
        names: &'a [String],
        run: impl Fn(&Self) -> Result<T, Error>,
    ) -> Result<&'a str, Error> {
        let run_with_prefix = |count: usize| {
            let mut unit = self.clone();
            names[count..].iter().for_each(|name| unit.fail(name, Failure::general("select", "excluded")));
            run(&unit)
        };
        run_with_prefix(0)?;
        let (mut passing, mut failing) = (0, names.len());
        while failing - passing > 1 {
            let count = passing.midpoint(failing);
            match run_with_prefix(count) {
                Ok(_) => passing = count,
                Err(Error::Failed { .. }) => failing = count,
                Err(error) => return Err(error),
            }
        }
        Ok(&names[passing])
    }

    /// Returns this unit with the code of `fallback` for each function that has failed and has code there.
    pub fn with_fallback<'a>(&'a self, fallback: Option<&Self>) -> Cow<'a, Self> {
        let Some(fallback) = fallback.filter(|_| !self.failures.is_empty()) else {
            return Cow::Borrowed(self);
        };
        let (mut unit, substitutes) = (self.clone(), fallback.by_name());
        for function in &mut unit.module.functions {
            if let Some(&substitute) = substitutes.get(&*function.name)
                && unit.failures.remove(&function.name).is_some()
            {
                *function = unfit::with_wide_fences(substitute.clone());
            }
        }
        Cow::Owned(unit)
    }

    /// Makes a failed run of llc the failure of one function. It stays an error if llc names none, or
    /// one that has failed already, so a loop of runs and blames ends.
    pub fn blame(&mut self, stage: &'static str, error: Error) -> Result<(), Error> {
        let Error::Failed { log, .. } = &error else { return Err(error) };
        match culprit(log) {
            Some(name) if !self.failures.contains_key(&name) => {
                self.fail(&name, explain(stage, log));
                Ok(())
            }
            _ => Err(error),
        }
    }
}

fn emptied(function: &Function) -> Function {
    let mut header = Header::default();
    header.mark("failedISel", true);
    Function { name: function.name.clone(), header, frame: function.frame.clone(), body: Body::default() }
}

fn field<'a>(log: &'a str, start: &str) -> Option<&'a str> {
    log.lines().find_map(|line| line.strip_prefix(start)).map(str::trim)
}

/// The function that the verifier rejected, or that llc was working on when it crashed.
fn culprit(log: &str) -> Option<String> {
    let crashed = || Some(global_name(log.rsplit_once("' on function '@")?.1));
    field(log, "- function:").map(str::to_owned).or_else(crashed)
}

pub(super) fn explain(stage: &'static str, log: &str) -> Failure {
    let rejected = field(log, "*** Bad machine code:").map(|verdict| verdict.trim_end_matches([' ', '*']));
    let pass = log.rsplit_once("Running pass '").and_then(|(_, rest)| rest.split('\'').next());
    let reason = match (rejected, field(log, "LLVM ERROR:").or_else(|| field(log, "error:")), pass) {
        (Some(verdict), ..) => format!("LLVM's verifier says: {verdict}"),
        (None, Some(message), _) => format!("llc says: {message}"),
        (None, None, pass) => format!("llc crashed in its pass '{}'", pass.unwrap_or("unknown")),
    };
    Failure { stage, instruction: field(log, "- instruction:").map(str::to_owned), reason }
}
