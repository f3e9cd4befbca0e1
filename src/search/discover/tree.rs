//! A rule while it is being made: terms that can be evaluated, changed and printed.

use std::fmt::Write;

use crate::rules::{FunctionId, RuleSet, Width};
use crate::search::circuit::ones;

const VALUES: [&str; 4] = ["a", "b", "c", "d"];
pub const SYMBOLS: [&str; 4] = ["#k", "#m", "#n", "#p"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tree {
    Value(usize, Width),
    Literal(u64, Width),
    /// A constant that the rule leaves open.
    Symbol(usize, Width),
    /// One of [`Draft::constants`].
    Constant(usize, Width),
    Call(FunctionId, Width, Vec<Tree>),
}

/// What a rule's variables stand for.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub rules: &'s RuleSet,
    pub parameters: &'s [u64],
    pub values: &'s [u64],
    pub symbols: &'s [u64],
    pub constants: &'s [u64],
}

impl Tree {
    pub fn call(rules: &RuleSet, name: &str, width: Width, operands: &[&Tree]) -> Option<Self> {
        let widths: Vec<_> = operands.iter().map(|operand| operand.width()).chain([width]).collect();
        let function = rules.instance(rules.function(name)?, &widths)?.function;
        Some(Self::Call(function, width, operands.iter().copied().cloned().collect()))
    }

    pub fn width(&self) -> Width {
        let (Self::Value(_, width)
        | Self::Literal(_, width)
        | Self::Symbol(_, width)
        | Self::Constant(_, width)
        | Self::Call(_, width, _)) = *self;
        width
    }

    pub fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |_| size += 1);
        size
    }

    pub fn visit<'t>(&'t self, visit: &mut impl FnMut(&'t Tree)) {
        visit(self);
        if let Self::Call(.., operands) = self {
            operands.iter().for_each(|operand| operand.visit(visit));
        }
    }

    pub fn has(&self, wanted: impl Fn(&Tree) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |part| found |= wanted(part));
        found
    }

    /// A copy in which `replace` has had its way with each leaf.
    pub fn map(&self, replace: &mut impl FnMut(&Tree) -> Option<Tree>) -> Tree {
        match self {
            Self::Call(function, width, operands) => {
                Self::Call(*function, *width, operands.iter().map(|operand| operand.map(replace)).collect())
            }
            leaf => replace(leaf).unwrap_or_else(|| leaf.clone()),
        }
    }

    /// An operand of another width than its function takes is cut, or gets zeros.
    pub fn evaluate(&self, scope: &Scope) -> Option<u64> {
        let value = match self {
            Self::Value(index, _) => scope.values[*index],
            Self::Literal(value, _) => *value,
            Self::Symbol(index, _) => scope.symbols[*index],
            Self::Constant(index, _) => scope.constants[*index],
            Self::Call(function, width, operands) => {
                let (mut values, mut widths) = ([0; 4], [*width; 5]);
                for (index, operand) in operands.iter().enumerate() {
                    (values[index], widths[index]) = (operand.evaluate(scope)?, operand.width());
                }
                let instance = match scope.rules.library()[*function].signature.variables.is_empty() {
                    true => scope.rules.only_instance(*function)?,
                    false => scope.rules.instance(*function, &widths[..=operands.len()])?,
                };
                instance.program().evaluate(|index| Some(values[index as usize]), scope.parameters)? as u64
            }
        };
        Some(value & ones(self.width()))
    }
}

/// Writes terms with the widths that inference would not find by itself.
pub struct Printer<'p> {
    pub rules: &'p RuleSet,
    /// What to write for a width of 32, which is otherwise left to inference.
    pub word: Option<&'p str>,
    /// The variables whose width was given.
    pub declared: Vec<Tree>,
}

impl Printer<'_> {
    fn suffix(&self, width: Width) -> String {
        match self.word {
            Some(word) if width == 32 => format!(":{word}"),
            _ => format!(":{width}"),
        }
    }

    pub fn print(&mut self, tree: &Tree) -> String {
        let name = match tree {
            Tree::Value(index, _) => VALUES[*index],
            Tree::Symbol(index, _) => SYMBOLS[*index],
            &Tree::Literal(value, width) => {
                let negative = ones(width) - value;
                return match value {
                    0..=64 => value.to_string(),
                    _ if negative < 16 => format!("-{}", negative + 1),
                    _ => format!("{value:#x}"),
                };
            }
            Tree::Constant(..) => unreachable!("a draft resolves its constants before it is printed"),
            Tree::Call(function, width, operands) => {
                let mut text = format!("({}", self.rules.function_name(*function));
                let sizes = &self.rules.library()[*function].signature.sizes;
                let (result, arguments) = (sizes[operands.len()], &sizes[..operands.len()]);
                let is_open = match result {
                    eggsel_verify::Size::Variable(variable) => {
                        !arguments.contains(&result)
                            && !arguments.contains(&eggsel_verify::Size::Twice(variable))
                    }
                    _ => false,
                };
                // Literals alone fix no width.
                let is_unfixed = !self.rules.library()[*function].signature.variables.is_empty()
                    && operands.iter().zip(arguments).all(|(operand, size)| {
                        matches!(operand, Tree::Literal(..)) || matches!(size, eggsel_verify::Size::Fixed(_))
                    });
                text.extend((is_open || is_unfixed).then(|| self.suffix(*width)));
                for operand in operands {
                    // Writing to a string cannot fail.
                    let _ = write!(text, " {}", self.print(operand));
                }
                return text + ")";
            }
        };
        if self.declared.contains(tree) {
            return name.to_owned();
        }
        self.declared.push(tree.clone());
        format!("{name}{}", self.suffix(tree.width()))
    }
}
