//! The passes that turn sources into a [`RuleSet`], and the line between built-in and user's forms.
//!
//! Declarations go before their uses whatever the order of files. A bad form is skipped, so that
//! one run reports all of them.

use eggsel_verify::{Error, Span};
use hashbrown::HashSet;

use super::expand::{Expander, Form};
use super::{Author, Origin, RuleErrors, RuleSet, Sources};

/// The kinds of form, in the order of their passes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Parameter,
    Function,
    Fact,
    Operation,
    Promise,
    Encoding,
    Lift,
    Rule,
}

fn classify(form: &Form, author: Author) -> Result<Kind, Error> {
    let span = form.syntax.span;
    let (head, _) = form.syntax.call("a form")?;
    let kind = match head {
        "define" | "opaque" => return Ok(Kind::Function),
        "rule" | "refine" | "derive" | "lower" | "view" => return Ok(Kind::Rule),
        "parameter" => Kind::Parameter,
        "fact" => Kind::Fact,
        "operation" => Kind::Operation,
        "promise" => Kind::Promise,
        "encoding" => Kind::Encoding,
        "lift" => Kind::Lift,
        _ => return Err(span.error(format!("there is no form `{head}`"))),
    };
    if author == Author::User {
        return Err(
            span.error(format!("proofs take `{head}` on trust, so only the built-in rules may have it"))
        );
    }
    Ok(kind)
}

/// Each form with its author, without the user's repetitions of built-in forms.
fn attribute(forms: Vec<Form>) -> Vec<(Form, Author)> {
    let (builtin, user): (Vec<_>, Vec<_>) =
        forms.into_iter().partition(|form| Sources::is_builtin(form.syntax.span));
    let key = |form: &Form| (form.syntax.to_string(), form.width);
    let given: HashSet<_> = user.iter().map(key).collect();
    let mut repeated = HashSet::new();
    let mut all = Vec::new();
    for form in builtin {
        let both = (!given.is_empty()).then(|| key(&form)).filter(|key| given.contains(key));
        all.push((form, if both.is_some() { Author::Both } else { Author::Builtin }));
        repeated.extend(both);
    }
    all.extend(
        user.into_iter().filter(|form| !repeated.contains(&key(form))).map(|form| (form, Author::User)),
    );
    all
}

/// At most one error for each written form, and for each mistake that several forms run into.
#[derive(Default)]
struct Errors {
    errors: Vec<Error>,
    seen: HashSet<Span>,
}

impl Errors {
    fn note(&mut self, form: Span, error: Error) {
        if !self.seen.contains(&form) && !self.seen.contains(&error.origin) {
            self.seen.extend([form, error.span]);
            self.errors.push(error);
        }
    }

    fn check<T>(&mut self, form: Span, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.note(form, error)).ok()
    }
}

pub fn load(sources: Sources) -> Result<RuleSet, RuleErrors> {
    let mut expander = Expander::default();
    let mut malformed = Vec::new();
    for file in sources.parse() {
        match file {
            Ok(forms) => forms.into_iter().for_each(|form| expander.expand(form, &mut malformed)),
            Err(error) => malformed.push(error),
        }
    }
    let mut errors = Errors::default();
    malformed.into_iter().for_each(|error| errors.note(error.span, error));

    let mut forms = Vec::new();
    for (form, author) in attribute(expander.forms) {
        if let Some(kind) = errors.check(form.syntax.span, classify(&form, author)) {
            forms.push((kind, Origin { form: form.syntax, author }, form.width));
        }
    }
    forms.sort_by_key(|&(kind, ..)| kind);
    let (declarations, uses) = forms.split_at(forms.partition_point(|&(kind, ..)| kind <= Kind::Promise));

    let mut set = RuleSet { sources, ..RuleSet::default() };
    set.declare_hints();
    let mut functions = Vec::new();
    for (kind, origin, _) in declarations {
        let declared = match kind {
            Kind::Parameter => set.declare_parameter(&origin.form).map(|()| None),
            Kind::Function => set.declare_function(&origin.form).map(Some),
            Kind::Fact => set.declare_fact(origin).map(Some),
            Kind::Operation => set.declare_operations(origin).map(|()| None),
            _ => set.declare_promise(&origin.form).map(Some),
        };
        functions.extend(errors.check(origin.form.span, declared).flatten().map(|id| (id, origin.form.span)));
    }
    for (function, span) in functions {
        errors.check(span, set.library.check(function));
    }
    for (kind, origin, width) in uses {
        let loaded = match kind {
            Kind::Encoding => set.read_encoding(&origin.form).map(|encoding| {
                if encoding.read_only { &mut set.read_only } else { &mut set.encodings }.push(encoding)
            }),
            Kind::Lift => set.read_lift(&origin.form, *width).map(|lift| set.lifts.push(lift)),
            _ => set.read_rule(origin, *width).map(|rule| set.rules.push(rule)),
        };
        errors.check(origin.form.span, loaded);
    }
    if errors.errors.is_empty() { Ok(set) } else { Err(set.sources.report(errors.errors)) }
}
