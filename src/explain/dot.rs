//! Draws the e-graph around a value, for Graphviz. A box is a class, and the nodes in it are equal.

use std::collections::{BTreeMap, VecDeque};

use super::Explanation;
use super::source::Statement;
use crate::compare::printable;
use crate::trace::{Member, Value};

/// More than this cannot be read, and takes Graphviz long to lay out.
const MOST_CLASSES: usize = 60;

#[derive(Debug, thiserror::Error)]
pub enum NoSuchValue {
    #[error("'{0}' has no e-graph, because eggsel fell back to SelectionDAG: {1}")]
    FellBack(String, String),
    #[error("'{function}' computes no value {name}; it has: {}", some.join(", "))]
    Unknown { function: String, name: String, some: Vec<String> },
    #[error("'{0}' computes no value that is in the e-graph")]
    Empty(String),
}

/// A string in DOT, with a line for each of `lines`.
fn quoted<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    let escape =
        |line: S| printable(line.as_ref()).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join("\\n"))
}

impl Explanation {
    /// The classes up to `depth` operands below a value, which by default is the last of the largest win.
    pub fn dot(&self, value: Option<&str>, depth: usize) -> Result<String, NoSuchValue> {
        let function = printable(&self.name);
        let trace =
            self.trace.as_ref().map_err(|why| NoSuchValue::FellBack(function.clone(), why.to_string()))?;
        let values = &trace.values;
        let candidates = match value {
            Some(name) => vec![self.statement_named(name)?],
            None => self.interesting_statements(),
        };
        let mut rooted =
            candidates.into_iter().map(|statement| (statement, self.classes_of(statement, values)));
        let (statement, roots) = rooted.find(|it| !it.1.is_empty()).ok_or(NoSuchValue::Empty(function))?;

        let mut depths: BTreeMap<_, _> = roots.iter().take(MOST_CLASSES).map(|&root| (root, 0)).collect();
        let mut queue: VecDeque<_> = depths.keys().copied().collect();
        while let Some(class) = queue.pop_front() {
            let (below, mut members) = (depths[&class] + 1, values[class].members.iter().collect::<Vec<_>>());
            members.sort_by_key(|member| !member.chosen);
            for &operand in members.iter().flat_map(|member| &member.operands) {
                if below <= depth && depths.len() < MOST_CLASSES && !depths.contains_key(&operand) {
                    depths.insert(operand, below);
                    queue.push_back(operand);
                }
            }
        }

        let title = [format!("{} on {}", self.name, self.target.name), self.source[statement].to_string()];
        let mut lines = vec![
            format!(
                "graph [compound=true, ranksep=1, labelloc=t, fontname=Helvetica, label={}]",
                quoted(title)
            ),
            "node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica]".into(),
            "edge [fontname=Helvetica, fontsize=10]".into(),
        ];
        for &class in depths.keys() {
            lines.push(format!(
                "subgraph cluster_{class} {{ style=dashed; label={}",
                self.caption(&values[class], values)
            ));
            lines.extend(values[class].members.iter().enumerate().map(|(index, it)| node(class, index, it)));
            lines.push("}".into());
        }
        for &class in depths.keys() {
            for (index, member) in values[class].members.iter().enumerate() {
                let drawn =
                    member.operands.iter().enumerate().filter(|(_, operand)| depths.contains_key(operand));
                lines.extend(drawn.map(|(position, &operand)| {
                    let head =
                        if operand == class { String::new() } else { format!(", lhead=cluster_{operand}") };
                    let style = if member.chosen { "penwidth=2" } else { "color=gray" };
                    format!("n{class}_{index} -> n{operand}_0 [taillabel={position}, {style}{head}]")
                }));
            }
        }
        Ok(format!("digraph egraph {{\n  {}\n}}\n", lines.join("\n  ")))
    }

    fn statement_named(&self, name: &str) -> Result<usize, NoSuchValue> {
        const MOST_NAMES: usize = 30;
        let name = format!("%{}", name.trim_start_matches('%'));
        let statements = || self.source.statements.iter();
        statements().position(|it| it.result.as_ref() == Some(&name)).ok_or_else(|| {
            let mut some: Vec<_> =
                statements().filter_map(|it| it.result.clone()).take(MOST_NAMES + 1).collect();
            some.iter_mut().skip(MOST_NAMES).for_each(|last| *last = "...".into());
            NoSuchValue::Unknown { function: printable(&self.name), name, some }
        })
    }

    /// Those of the places, the largest win first, and then all from the last on.
    fn interesting_statements(&self) -> Vec<usize> {
        let mut places: Vec<_> = self.places.iter().collect();
        places.sort_by(|a, b| b.saving(&self.target).total_cmp(&a.saving(&self.target)));
        let differing = places.into_iter().flat_map(|place| place.differing.iter().rev().copied());
        let all = differing.chain((0..self.source.statements.len()).rev());
        all.filter(|&statement| self.source[statement].result.is_some()).collect()
    }

    /// The classes that a statement computes. One that only renames bits has those of its operand.
    fn classes_of(&self, mut statement: usize, values: &[Value]) -> Vec<usize> {
        loop {
            let line = self.source[statement].line;
            let own =
                (0..values.len()).filter(|&it| values[it].in_source && values[it].location.line == line);
            let own: Vec<_> = own.collect();
            match self.source[statement].operands().find(|&operand| operand < statement) {
                Some(operand) if own.is_empty() => statement = operand,
                _ => return own,
            }
        }
    }

    /// The statement whose value a class is. The arguments of a kernel are loaded under the line of its
    /// first instruction, so several inputs on one line are its own only if it can have several.
    fn statement_of(&self, value: &Value, values: &[Value]) -> Option<&Statement> {
        let line = value.location.line;
        let statement = self.source.statements.iter().find(|it| value.in_source && it.line == line)?;
        let is_shared = values.iter().filter(|it| it.is_input && it.location.line == line).count() > 1;
        (!is_shared || matches!(statement.operation(), "load" | "phi")).then_some(statement)
    }

    fn caption(&self, value: &Value, values: &[Value]) -> String {
        let statement = self.statement_of(value, values);
        let name =
            statement.and_then(|it| it.result.as_ref()).map_or(String::new(), |name| format!("{name}: "));
        let kind =
            format!("{name}{} bits, {}", value.width, if value.uniform { "uniform" } else { "divergent" });
        quoted([&kind].into_iter().chain(&value.instructions))
    }
}

fn node(class: usize, index: usize, member: &Member) -> String {
    let label =
        quoted([member.name.clone()].into_iter().chain(member.rule.iter().map(|rule| format!("({rule})"))));
    let mark = if member.chosen { ", fillcolor=gold, penwidth=2" } else { "" };
    format!("  n{class}_{index} [label={label}{mark}]")
}
