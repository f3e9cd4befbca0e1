//! Runs the selector on one function, and the checks on anyone's code for it.

use std::iter::successors;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Options;
use crate::check::{Chip, check};
use crate::dual::Pairer;
use crate::errata;
use crate::function::{self, Effort, Method, Selection, Selector};
use crate::llvm::{Ir, Unit};
use crate::mir::{Body, Function};
use crate::raise::{Decoder, raise};
use crate::report::{BUG, Failure};
use crate::rules::{RuleSet, Shape};
use crate::target::Target;
use crate::validate::{Budget, Lineage, Validator, Verdict, without_leeway};

/// The name of the threads that select. A panic on one of them is caught and becomes a `Failure`.
pub const THREAD_NAME: &str = "eggsel-select";

/// Walks over a function recurse along chains of values, which can be as long as the function.
const STACK_BYTES: usize = 256 << 20;

pub fn pool(options: &Options) -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs.map_or(0, NonZeroUsize::get))
        .stack_size(STACK_BYTES)
        .thread_name(|_| THREAD_NAME.to_owned())
        .build()
}

/// What works on the functions of one processor.
pub struct Tools<'a> {
    pub target: &'a Target,
    validator: Validator<'a>,
    pub pairer: Pairer<'a>,
    /// Whether one of the user's rules takes the freedom of `reassoc`. No built-in one does.
    reassociates: bool,
    selector: Selector<'a>,
    decoder: Decoder<'a>,
}

impl<'a> Tools<'a> {
    pub fn new(rules: &'a RuleSet, target: &'a Target) -> Self {
        let mut reassociates = false;
        for rule in &rules.rules {
            rule.pattern.visit(&mut |part| {
                reassociates |= matches!(&part.shape, Shape::Operation { flags, .. } if flags.iter().any(|flag| flag == "reassoc"));
            });
        }
        Self {
            target,
            reassociates,
            validator: Validator::new(rules, target),
            pairer: Pairer::new(rules, target),
            selector: Selector::new(rules, target),
            decoder: Decoder::new(rules, target),
        }
    }

    /// Takes generic or selected MIR, and gives legal code.
    pub fn select(&self, function: &Function, method: Method) -> Result<Selection, Failure> {
        if let Some(feature) = self.target.unmodelled_feature() {
            return Err(Failure::general(
                "read",
                format!("the subtarget feature {feature} is not supported"),
            ));
        }
        catch_panic(|| {
            if function.header.is("selected") {
                self.check(&function.body, "the selected MIR is illegal")?;
            }
            let selection = self.select_unchecked(function, method).map_err(|it| describe(it, function))?;
            let blame = format!("{BUG} made illegal code");
            successors(Some(&selection), |it| it.plainer.as_deref())
                .try_for_each(|it| self.check(&it.body, &blame))?;
            Ok(selection)
        })
    }

    fn select_unchecked(&self, function: &Function, method: Method) -> Result<Selection, function::Failure> {
        let Function { body, frame, header, .. } = function;
        if body.blocks.is_empty() {
            return Err(function::Failure::new("read", None, "it has no MIR body".into()));
        }
        let raised = header.is("selected").then(|| raise(body, &self.decoder)).transpose()?;
        let select = |effort| {
            self.selector.select(raised.as_ref().unwrap_or(body), frame, Method { effort, ..method })
        };
        let mut selection = select(method.effort)?;
        if method.effort == Effort::Max {
            selection.keep_if_other(select(Effort::Default)?);
        }
        let mut next = Some(&mut selection);
        while let Some(Selection { selected, passed_through, plainer, .. }) = next {
            *selected = body.instructions().count().saturating_sub(*passed_through);
            next = plainer.as_deref_mut();
        }
        Ok(selection)
    }

    /// Compares eggsel's code with its source. Unless a rule reassociates, it is allowed nothing for that.
    pub fn validate_own(&self, source: &Function, code: &Body, budget: Budget) -> Result<Verdict, Failure> {
        let strict = (!self.reassociates).then(|| without_leeway(&source.body));
        let old = (strict.as_ref().unwrap_or(&source.body), &source.frame);
        catch_panic(|| Ok(self.validator.validate(old, (code, &source.frame), Lineage::Derived, budget)))
    }

    /// Compares two functions. Like the other methods that run the validator, it fails only if that panics.
    pub fn validate(
        &self,
        source: &Function,
        code: &Function,
        lineage: Lineage,
        budget: Budget,
    ) -> Result<Verdict, Failure> {
        let [source, code] = [source, code].map(|function| (&function.body, &function.frame));
        catch_panic(|| Ok(self.validator.validate(source, code, lineage, budget)))
    }

    /// Searches for an input on which LLVM's `code` differs from `source`, and attempts no proof.
    pub fn refute(&self, source: &Function, code: &Function, budget: Budget) -> Result<Verdict, Failure> {
        let [source, code] = [source, code].map(|function| (&function.body, &function.frame));
        let finding = catch_panic(|| Ok(self.validator.refute(source, code, Lineage::Sibling, budget)))?;
        Ok(finding.map_or_else(|| Verdict::unknown("no proof was attempted".into()), Verdict::Refuted))
    }

    /// `blame` opens the reason if the code is not legal.
    pub fn check(&self, body: &Body, blame: &str) -> Result<(), Failure> {
        // The checker's tables do not describe such a target, and only LLVM selects for it.
        if self.target.unmodelled_feature().is_some() {
            return Ok(());
        }
        let unknown = || Failure::general("check", format!("the checker does not know {}", self.target.name));
        let violations =
            check(body, Chip::new(self.target.name, self.target.wave_size()).ok_or_else(unknown)?);
        let Some((first, others)) = violations.split_first() else { return Ok(()) };
        let mut reason = format!("{blame}: {}: {}", first.place(), first.message);
        reason.extend((!others.is_empty()).then(|| format!(", and {} more", others.len())));
        Err(Failure { stage: "check", instruction: Some(first.instruction.clone()), reason })
    }
}

/// Rewrites the instructions of a selected function that an erratum affects. Returns whether there were any.
pub fn repair_errata(function: &mut Function, target: &Target, ir: &Ir) -> Result<bool, Failure> {
    let ir_body = ir.definition(&function.name).map(|definition| definition.body()).unwrap_or_default();
    catch_panic(|| errata::repair_selected(function, target, ir_body).map_err(|it| describe(it, function)))
}

/// The same for each function that has code and a target. One that cannot be repaired fails. Returns the names of
/// the functions that changed.
pub fn repair_errata_in_unit<'t>(
    unit: &mut Unit,
    get_target: impl Fn(&str) -> Option<&'t Target>,
) -> Vec<String> {
    let ir = Ir::new(unit.module.ir.as_deref().unwrap_or_default());
    let functions =
        unit.module.functions.iter_mut().filter(|function| !unit.failures.contains_key(&function.name));
    let outcomes =
        functions.filter_map(|it| Some((repair_errata(it, get_target(&it.name)?, &ir), it.name.clone())));
    let (outcomes, mut repaired) = (outcomes.collect::<Vec<_>>(), Vec::new());
    drop(ir);
    for (outcome, name) in outcomes {
        match outcome {
            Ok(is_changed) => repaired.extend(is_changed.then_some(name)),
            Err(failure) => unit.fail(&name, failure),
        }
    }
    repaired
}

fn describe(failure: function::Failure, function: &Function) -> Failure {
    let instruction = failure.instruction.map(|instruction| function.body.show(&instruction).to_string());
    Failure { stage: failure.stage, instruction, reason: failure.reason }
}

/// Turns a panic in `work` into a failure at the stage `internal`.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Failure::general("internal", format!("{BUG}: {}", message.unwrap_or("it panicked"))))
    })
}
