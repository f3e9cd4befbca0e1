//! A few instructions of a function, as a function of their own.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::HashMap;

use super::source::Function;

/// What a cut's text has in place of its name.
pub const NAME: &str = "@eggsel.cut";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cut {
    pub statements: BTreeSet<usize>,
    /// Those whose values it returns.
    results: BTreeSet<usize>,
}

/// What a cut needs to know of the function that it is from.
pub struct Origin<'a> {
    pub function: &'a Function,
    /// All other values are passed in SGPRs.
    pub divergent: BTreeSet<&'a str>,
    /// The attributes for every cut, and those for a cut with floats.
    pub features: String,
    pub modes: String,
}

impl Cut {
    /// It returns `results`, and whatever none of its statements reads.
    fn new(function: &Function, statements: BTreeSet<usize>, results: &BTreeSet<usize>) -> Self {
        let is_result = |index: &usize| {
            let is_read = function[*index].readers.iter().any(|reader| statements.contains(reader));
            function[*index].result.is_some() && (!is_read || results.contains(index))
        };
        Self { results: statements.iter().copied().filter(is_result).collect(), statements }
    }

    /// The `size` statements that are nearest to `roots` among those that they are computed from.
    fn nearest(function: &Function, roots: &[usize], size: usize) -> BTreeSet<usize> {
        let (mut statements, mut queue) = (BTreeSet::new(), VecDeque::from(roots.to_vec()));
        while let Some(next) = queue.pop_front().filter(|_| statements.len() < size) {
            if function[next].is_portable() && statements.insert(next) {
                queue.extend(function[next].operands());
            }
        }
        statements
    }

    /// The computation of one statement, from as few others as `size` allows.
    pub fn cone(function: &Function, root: usize, size: usize) -> Self {
        Self::new(function, Self::nearest(function, &[root], size), &BTreeSet::new())
    }

    /// Like a cone, but of several statements, and it returns all that the rest of the function reads.
    pub fn region(function: &Function, roots: &[usize], size: usize) -> Self {
        let statements = Self::nearest(function, roots, size);
        let escapes = |index: &usize| function[*index].readers.iter().any(|it| !statements.contains(it));
        let results = statements.iter().copied().filter(escapes).collect();
        Self::new(function, statements, &results)
    }

    /// Every cut that lacks one statement or one result, with and without what only that one read. The
    /// smallest come first.
    pub fn smaller(&self, function: &Function) -> Vec<Self> {
        let mut cuts = Vec::new();
        for removed in &self.statements {
            let without = |set: &BTreeSet<usize>| set.iter().copied().filter(|it| it != removed).collect();
            let (rest, results): (BTreeSet<_>, _) = (without(&self.statements), without(&self.results));
            for statements in [rest, self.statements.clone()] {
                let live = Self::live(function, &statements, &results);
                cuts.extend([statements, live].map(|statements| Self::new(function, statements, &results)));
            }
        }
        let size = |cut: &Self| (cut.statements.len(), cut.results.len());
        cuts.retain(|cut| !cut.statements.is_empty() && size(cut) < size(self));
        cuts.sort_by(|a, b| (size(a), a).cmp(&(size(b), b)));
        cuts.dedup();
        cuts
    }

    /// The statements that a result or a store depends on.
    fn live(function: &Function, statements: &BTreeSet<usize>, results: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut live = BTreeSet::new();
        for &index in statements.iter().rev() {
            let is_read = function[index].readers.iter().any(|reader| live.contains(reader));
            if is_read || results.contains(&index) || function[index].result.is_none() {
                live.insert(index);
            }
        }
        live
    }

    /// Its definition, under [`NAME`]. Values are named by position, so equal cuts have equal text. It is
    /// `None` if the order of the source is no order to compute them in, or a type is not known.
    pub fn text(&self, origin: &Origin) -> Option<String> {
        let function = origin.function;
        let (mut names, mut parameters, mut body) = (HashMap::new(), Vec::new(), Vec::new());
        for &index in &self.statements {
            let (statement, mut text, mut done) = (&function[index], String::new(), 0);
            if statement.operands().any(|operand| operand >= index && self.statements.contains(&operand)) {
                return None;
            }
            for used in &statement.uses {
                let old = &statement.text[used.span.clone()];
                let new = names.entry(old).or_insert_with(|| {
                    let new = format!("%a{}", parameters.len());
                    let bank = if origin.divergent.contains(old) { "" } else { " inreg" };
                    parameters.push(format!("{}{bank} {new}", used.ty));
                    new
                });
                text.extend([&statement.text[done..used.span.start], new]);
                done = used.span.end;
            }
            text.push_str(&statement.text[done..]);
            if let Some(old) = &statement.result {
                text = format!("%v{} = {text}", body.len());
                names.insert(old, format!("%v{}", body.len()));
            }
            body.push(text);
        }
        let typed = |&index: &usize| {
            Some((function[index].ty.as_deref()?, &names[function[index].result.as_deref()?]))
        };
        let ty = returning(&self.results.iter().map(typed).collect::<Option<Vec<_>>>()?, &mut body);
        let (parameters, body) = (parameters.join(", "), body.join("\n  "));
        let has_floats = ["half", "float", "double"].iter().any(|ty| body.contains(ty));
        let (features, modes) = (&origin.features, if has_floats { &*origin.modes } else { "" });
        let text = format!("define {ty} {NAME}({parameters}){modes}{features} {{\n  {body}\n}}\n");
        (!self.statements.is_empty()).then_some(text)
    }
}

/// Ends a body so that it returns values, each given as its type and its name. Returns the function's type.
fn returning(values: &[(&str, &String)], body: &mut Vec<String>) -> String {
    let (ty, value) = match values {
        [] => ("void".to_owned(), String::new()),
        [(ty, name)] => ((*ty).to_owned(), format!(" {name}")),
        _ => {
            let whole =
                format!("{{ {} }}", values.iter().map(|value| value.0).collect::<Vec<_>>().join(", "));
            let mut last = "poison".to_owned();
            for (index, (ty, name)) in values.iter().enumerate() {
                body.push(format!("%r{index} = insertvalue {whole} {last}, {ty} {name}, {index}"));
                last = format!("%r{index}");
            }
            (whole, format!(" {last}"))
        }
    };
    body.push(format!("ret {ty}{value}"));
    ty
}
