//! The expansion of `(for ...)` and `:for`, within limits.

use std::borrow::Cow;

use eggsel_verify::{Error, MAX_NESTING, Span, Syntax, SyntaxKind};

use super::Width;

/// How many atoms and lists all expansions together may make.
const MAX_EXPANSION: usize = 4_000_000;
/// How long `{NAME}` may make an atom.
const MAX_ATOM: usize = 1_000;
/// The width of open values where no `w` is bound.
const DEFAULT_WIDTH: Width = 32;

/// A form with no `for` left in it.
#[derive(Clone)]
pub struct Form {
    pub syntax: Syntax,
    /// The width that values get when inference leaves them open.
    pub width: Width,
}

type Row<'a> = Vec<(&'a str, &'a Syntax)>;

#[derive(Default)]
pub struct Expander {
    pub forms: Vec<Form>,
    made: usize,
}

fn list(span: Span, items: impl IntoIterator<Item = Syntax>) -> Syntax {
    Syntax { span, kind: SyntaxKind::List(items.into_iter().collect()) }
}

/// Reads `(NAME VALUE...)` or `((NAME...) (VALUE...)...)`.
fn rows(table: &Syntax) -> Result<Vec<Row<'_>>, Error> {
    let expected = "(NAME VALUE...) or ((NAME...) (VALUE...)...)";
    let Some((head, rows @ [_, ..])) = table.list(expected)?.split_first() else {
        return Err(table.span.error(format!("expected {expected}")));
    };
    if let Some(name) = head.as_atom() {
        return Ok(rows.iter().map(|value| vec![(name, value)]).collect());
    }
    let names = head.list("names")?.iter().map(|name| name.atom("a name")).collect::<Result<Vec<_>, _>>()?;
    let mut table = Vec::new();
    for row in rows {
        let values = row.list("a row of values")?;
        if values.len() != names.len() {
            return Err(row.span.error(format!("this row needs {} values", names.len())));
        }
        table.push(names.iter().copied().zip(values).collect());
    }
    Ok(table)
}

fn lookup<'a>(row: &Row<'a>, word: &str) -> Option<&'a Syntax> {
    row.iter().find(|(name, _)| *name == word).map(|&(_, value)| value)
}

/// Replaces `{NAME}`, and `NAME` on either side of a colon.
fn respell<'t>(text: &'t str, row: &Row) -> Cow<'t, str> {
    let mut text = Cow::Borrowed(text);
    for (name, value) in row {
        if text.contains('{') && text.len() <= MAX_ATOM {
            text = text.replace(&format!("{{{name}}}"), &value.to_string()).into();
        }
    }
    let Some((base, suffix)) = text.split_once(':').filter(|(base, _)| !base.is_empty()) else {
        return text;
    };
    let atom = |word| lookup(row, word).and_then(Syntax::as_atom);
    let twice =
        || Some((atom(suffix.strip_prefix('2')?)?.parse::<u16>().ok()?.saturating_mul(2)).to_string());
    let suffix = atom(suffix).map(str::to_string).or_else(twice).unwrap_or_else(|| suffix.to_string());
    format!("{}:{suffix}", atom(base).unwrap_or(base)).into()
}

impl Expander {
    /// Adds the forms that a top-level form stands for.
    pub fn expand(&mut self, form: Syntax, errors: &mut Vec<Error>) {
        self.form(form, DEFAULT_WIDTH, 0, errors);
    }

    fn form(&mut self, form: Syntax, width: Width, depth: usize, errors: &mut Vec<Error>) {
        if self.made <= MAX_EXPANSION
            && let Err(error) = self.try_form(form, width, depth, errors)
        {
            errors.push(error);
        }
    }

    fn try_form(
        &mut self,
        form: Syntax,
        width: Width,
        depth: usize,
        errors: &mut Vec<Error>,
    ) -> Result<(), Error> {
        if depth > MAX_NESTING {
            return Err(form.span.error(format!("`for` may nest at most {MAX_NESTING} deep")));
        }
        let (head, rest) = form.call("a form such as (rule NAME PATTERN RESULT)")?;
        if head == "for" {
            let (table, body) =
                rest.split_first().ok_or_else(|| form.span.error("expected (for TABLE FORM...)"))?;
            return self.repeat(table, body, width, depth, errors);
        }
        let mut items = form.as_list().unwrap_or_default().to_vec();
        let Some(at) = items.iter().position(|item| item.as_atom() == Some(":for")) else {
            self.forms.push(Form { syntax: form, width });
            return Ok(());
        };
        let tables =
            items.get(at + 1).cloned().ok_or_else(|| items[at].span.error("`:for` needs its tables"))?;
        let Some((first, others)) = tables.list("(TABLE...)")?.split_first() else {
            return Err(tables.span.error("`:for` needs at least one table"));
        };
        if others.is_empty() {
            items.drain(at..at + 2);
        } else {
            items[at + 1] = list(tables.span, others.iter().cloned());
        }
        self.repeat(first, &[list(form.span, items)], width, depth, errors)
    }

    fn repeat(
        &mut self,
        table: &Syntax,
        body: &[Syntax],
        width: Width,
        depth: usize,
        errors: &mut Vec<Error>,
    ) -> Result<(), Error> {
        for row in rows(table)? {
            let width = match lookup(&row, "w") {
                Some(value) => {
                    let width = value.as_atom().and_then(|text| text.parse().ok());
                    let width = width.filter(|width| (1..=eggsel_verify::MAX_WIDTH).contains(width));
                    width.ok_or_else(|| value.span.error("`w` must be a width"))?
                }
                None => width,
            };
            for form in body {
                if self.made > MAX_EXPANSION {
                    return Ok(());
                }
                let copy = self.substitute(form, &row, 0).map_err(|why| table.span.error(why))?;
                self.form(copy, width, depth + 1, errors);
            }
        }
        Ok(())
    }

    fn substitute(&mut self, syntax: &Syntax, row: &Row, depth: usize) -> Result<Syntax, String> {
        self.made += 1;
        if self.made > MAX_EXPANSION {
            return Err(format!("`for` may make at most {MAX_EXPANSION} atoms and lists in all"));
        } else if depth > MAX_NESTING {
            return Err(format!("lists may nest at most {MAX_NESTING} deep"));
        }
        let kind = match &syntax.kind {
            SyntaxKind::List(items) => {
                let items = items.iter().map(|item| self.substitute(item, row, depth + 1));
                SyntaxKind::List(items.collect::<Result<Vec<_>, _>>()?.into())
            }
            SyntaxKind::Atom(text) => match lookup(row, text) {
                // Copied, not shared, so that the limits see its size and depth.
                Some(value) => return self.substitute(value, &Row::new(), depth),
                None => match respell(text, row) {
                    Cow::Borrowed(_) => syntax.kind.clone(),
                    Cow::Owned(text) if text.len() <= MAX_ATOM => SyntaxKind::Atom(text.into()),
                    Cow::Owned(_) => return Err(format!("an atom may grow to at most {MAX_ATOM} bytes")),
                },
            },
        };
        Ok(Syntax { span: syntax.span, kind })
    }
}
