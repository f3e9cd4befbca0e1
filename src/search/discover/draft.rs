//! Turns a finding into a rule: a pattern from the graph, the answer as its result, and a guard.

use egg::{Id, Language};
use hashbrown::HashMap;

use super::tree::{Printer, SYMBOLS, Tree};
use crate::graph::{Graph, Head};
use crate::rules::{RuleSet, Width};
use crate::search::Finding;
use crate::search::sequence::{Answer, Operand};

/// How many operations and leaves a pattern may have.
const LARGEST: usize = 24;
/// How many classes below the root are looked at for one.
const REACH: usize = 400;
/// The facts that a guard may ask for. Each is a mask.
pub const FACTS: [&str; 3] = ["zeros", "ones", "signs"];

/// Where one of a draft's constants stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Pattern,
    Result,
    /// It is the bits of a value of which a fact must hold.
    Fact {
        value: usize,
        fact: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Draft {
    pub pattern: Tree,
    pub result: Tree,
    /// Whether the result is an instruction, and not an equal value.
    pub lowers: bool,
    /// The widths of the pattern's values.
    pub values: Vec<Width>,
    /// Each is a literal, or a term of literals and symbols.
    pub constants: Vec<(Site, Tree)>,
    /// The value that each symbol had in the finding.
    pub symbols: Vec<u64>,
    pub conditions: Vec<Tree>,
    /// The mode of the function that it was found in. The rule must hold in any.
    pub parameters: Vec<u64>,
}

/// The smallest term for `root` whose leaves are constants and classes of `leaves`.
fn smallest_term(graph: &Graph, root: Id, leaves: &[Id]) -> Option<Tree> {
    let mut terms = HashMap::new();
    let mut classes = vec![root];
    for next in 0..REACH {
        let Some(&class) = classes.get(next) else { break };
        let known = graph[class];
        let leaf = leaves.iter().position(|&leaf| leaf == class).map(|index| Tree::Value(index, known.width));
        match known.constant.map(|bits| Tree::Literal(bits, known.width)).or(leaf) {
            Some(leaf) => drop(terms.insert(class, leaf)),
            None => {
                for child in
                    graph.nodes(class).iter().flat_map(|node| node.children()).map(|&child| graph.find(child))
                {
                    classes.extend((!classes.contains(&child)).then_some(child));
                }
            }
        }
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (&class, node) in
            classes.iter().rev().flat_map(|class| graph.nodes(*class).iter().map(move |node| (class, node)))
        {
            let Head::Operation(op) = node.head else { continue };
            let operands = node.children().iter().map(|&child| terms.get(&graph.find(child)).cloned());
            let function = graph.book().rules.operations[usize::from(op.0)].function;
            let term =
                operands.collect::<Option<_>>().map(|operands| Tree::Call(function, node.width, operands));
            let limit = terms.get(&class).map_or(LARGEST + 1, Tree::size);
            if let Some(term) = term.filter(|term| term.size() < limit) {
                terms.insert(class, term);
                has_changed = true;
            }
        }
    }
    terms.remove(&root).filter(|term| matches!(term, Tree::Call(..)))
}

impl Draft {
    /// `None` if the graph has no small term for the window. The machine code may have a structure
    /// that it lacks.
    pub fn of(finding: &Finding, graph: &Graph) -> Option<Self> {
        let rules = graph.book().rules;
        let leaves: Vec<_> = finding.leaves.iter().map(|leaf| graph.find(leaf.class)).collect();
        let pattern = smallest_term(graph, graph.find(finding.class), &leaves)?;

        // Values are named in the order of the pattern, so that equal findings give equal drafts.
        let (mut order, mut constants) = (Vec::new(), Vec::new());
        let mut constant = |site, literal: &Tree| {
            let entry = (site, literal.clone());
            let index = constants.iter().position(|known| site == Site::Pattern && *known == entry);
            let index = index.unwrap_or_else(|| {
                constants.push(entry);
                constants.len() - 1
            });
            Tree::Constant(index, literal.width())
        };
        let pattern = pattern.map(&mut |leaf| {
            let &Tree::Value(index, width) = leaf else { return Some(constant(Site::Pattern, leaf)) };
            order.extend((!order.contains(&leaves[index])).then_some(leaves[index]));
            Some(Tree::Value(order.iter().position(|&class| class == leaves[index])?, width))
        });
        let result = Self::result(finding, graph, &order, pattern.width())?;
        let result =
            result.map(&mut |leaf| matches!(leaf, Tree::Literal(..)).then(|| constant(Site::Result, leaf)));
        for (value, &class) in order.iter().enumerate() {
            for (fact, name) in FACTS.into_iter().enumerate() {
                let bits = graph[class].facts[usize::from(rules.fact(name)?.0)];
                if bits != 0 {
                    constant(Site::Fact { value, fact }, &Tree::Literal(bits, graph[class].width));
                }
            }
        }
        Some(Self {
            pattern,
            result,
            lowers: matches!(finding.answer, Answer::Chain(_)),
            values: order.iter().map(|&class| graph[class].width).collect(),
            constants,
            symbols: Vec::new(),
            conditions: Vec::new(),
            parameters: graph.parameters().to_vec(),
        })
    }

    fn result(finding: &Finding, graph: &Graph, order: &[Id], width: Width) -> Option<Tree> {
        let rules = graph.book().rules;
        // Only the last instruction may read a value that is narrower than its operand.
        let operand = |operand: Operand, results: &[Tree], width: Width, is_last: bool| {
            let mut tree = match operand {
                Operand::Constant(bits) => Tree::Literal(bits, width),
                Operand::Earlier(index) => results.get(index)?.clone(),
                Operand::Previous => results.last()?.clone(),
                Operand::Input(index) | Operand::High(index) => {
                    let leaf = finding.leaves[index];
                    match order.iter().position(|&class| class == graph.find(leaf.class)) {
                        Some(value) if graph[leaf.class].width == 64 => Tree::call(
                            rules,
                            if leaf.is_high { "hi" } else { "lo" },
                            32,
                            &[&Tree::Value(value, 64)],
                        )?,
                        Some(value) => Tree::Value(value, graph[leaf.class].width),
                        None => return None,
                    }
                }
            };
            if matches!(operand, Operand::High(_)) {
                tree = Tree::call(rules, "hi", 16, &[&tree])?;
            }
            match tree.width() {
                own if own > width => Tree::call(rules, "trunc", width, &[&tree]),
                own if own < width && !is_last => Tree::call(rules, "zext", width, &[&tree]),
                _ => Some(tree),
            }
        };
        let calls = match &finding.answer {
            Answer::Same(same) => return operand(*same, &[], width, false),
            Answer::Chain(calls) => calls,
        };
        let mut results = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let (widths, result) = rules.signature(call.function)?;
            let operands = call.operands.iter().zip(widths);
            let operands =
                operands.map(|(&own, width)| operand(own, &results, width, index + 1 == calls.len()));
            results.push(Tree::Call(call.function, result, operands.collect::<Option<_>>()?));
        }
        results.pop()
    }

    /// Says what it matches and gives, whatever its constants are.
    pub fn name(&self, rules: &RuleSet) -> String {
        let mut words = Vec::new();
        for (tree, most) in [(&self.pattern, 2), (&self.result, 1)] {
            let mut names = Vec::new();
            tree.visit(&mut |part| {
                if let Tree::Call(function, ..) = part {
                    names.push(rules.function_name(*function).to_lowercase().replace(['_', '.'], "-"));
                }
            });
            names.truncate(most);
            words.push(names.join("-"));
        }
        words.retain(|word| !word.is_empty());
        words.join("-by-")
    }

    /// The form without its name. With `word`, that stands for the width 32.
    pub fn body(&self, rules: &RuleSet, word: Option<&str>) -> Option<String> {
        let mut printer = Printer { rules, word, declared: Vec::new() };
        // A constant of the pattern that follows from others is one more symbol, which the guard ties down.
        let (mut spare, mut ties, mut shown) = (self.symbols.len()..SYMBOLS.len(), Vec::new(), Vec::new());
        for (site, term) in &self.constants {
            shown.push(match (site, term) {
                (Site::Pattern, Tree::Call(..)) => {
                    let symbol = Tree::Symbol(spare.next()?, term.width());
                    ties.push(Tree::call(rules, "eq", 1, &[&symbol, term])?);
                    symbol
                }
                _ => term.clone(),
            });
        }
        let [pattern, result] = [&self.pattern, &self.result].map(|tree| {
            printer.print(&tree.map(&mut |leaf| {
                if let Tree::Constant(index, _) = leaf { Some(shown[*index].clone()) } else { None }
            }))
        });
        let mut guards: Vec<_> =
            self.conditions.iter().chain(&ties).map(|condition| printer.print(condition)).collect();
        for (site, term) in &self.constants {
            let &Site::Fact { value, fact } = site else { continue };
            if !matches!(term, Tree::Literal(0, _)) {
                let value = printer.print(&Tree::Value(value, self.values[value]));
                guards.push(format!("(has-all-bits ({} {value}) {})", FACTS[fact], printer.print(term)));
            }
        }
        let guard = guards.into_iter().reduce(|all, one| format!("(and {all} {one})"));
        Some(format!(
            "{pattern}\n  {result}{}",
            guard.map(|guard| format!("\n  :if {guard}")).unwrap_or_default()
        ))
    }

    pub fn verb(&self) -> &'static str {
        if self.lowers { "lower" } else { "rule" }
    }
}
