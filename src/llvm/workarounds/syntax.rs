//! Parses the functions of LLVM IR, in the layout that LLVM prints, into instructions and operands.
//!
//! Parsing never fails: a line in another layout yields an instruction that matches no pattern.

use hashbrown::HashMap;

use crate::llvm::Ir;
use crate::llvm::ir::Definition;
use crate::llvm::rewrite::text::{Type, split_top_level, take_flags};

/// Keywords between an opcode and its first type, other than fast-math flags and predicates.
const MODIFIERS: [&str; 8] = ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "atomic", "volatile"];

pub struct Function<'a> {
    pub name: &'a str,
    pub definition: &'a Definition<'a>,
    pub instructions: Vec<Instruction<'a>>,
    /// The index in `instructions` of the definition of each value.
    indices: HashMap<&'a str, usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Operand<'a> {
    /// The type and any parameter attributes. Empty if the syntax omits the type.
    pub prefix: &'a str,
    pub value: &'a str,
}

#[derive(Default)]
pub struct Instruction<'a> {
    /// The index of the instruction's line in the module.
    pub line: usize,
    /// The label of the parent block, without `%`. Empty for an unnamed entry block.
    pub block: &'a str,
    /// The name of the result, with `%`. Empty if there is no result.
    pub result: &'a str,
    /// The text after `=`, including metadata attachments.
    pub code: &'a str,
    /// The opcode or, for a direct call, the callee with `@`.
    pub opcode: &'a str,
    /// The fast-math flags, each followed by a space.
    pub flags: &'a str,
    /// The predicate of a compare, or the destination type of a cast.
    pub qualifier: &'a str,
    /// The arguments of a call, the `[ value, %block ]` pairs of a phi, or the operands.
    pub operands: Vec<Operand<'a>>,
    /// The `!dbg !N` attachment.
    pub debug_location: Option<&'a str>,
}

/// Returns the functions that `ir` defines, sorted by name.
pub fn parse_functions<'a>(ir: &'a Ir<'a>) -> Vec<Function<'a>> {
    ir.names().into_iter().filter_map(|name| Some(Function::parse(name, ir.definition(name)?))).collect()
}

impl<'a> Function<'a> {
    pub fn parse(name: &'a str, definition: &'a Definition<'a>) -> Self {
        let mut block = "";
        let mut instructions = Vec::new();
        for (line, text) in (definition.lines.start + 1..).zip(definition.body()) {
            let code = split_top_level(text, ';')[0];
            // Debug records and the cases of a `switch` are indented further than instructions.
            if let Some(label) = code.strip_suffix(':') {
                block = label;
            } else if !code.is_empty() && !code.starts_with(']') && !text.starts_with("    ") {
                instructions.push(Instruction { line, block, ..Instruction::parse(code) });
            }
        }
        let indices = instructions.iter().enumerate().map(|(index, it)| (it.result, index));
        let indices = indices.filter(|(result, _)| !result.is_empty()).collect();
        Self { name, definition, instructions, indices }
    }

    pub fn get_definition(&self, value: &str) -> Option<&Instruction<'a>> {
        self.indices.get(value).map(|&index| &self.instructions[index])
    }

    /// Returns the definition of `value` if its opcode is in `opcodes`, looking through an LCSSA phi.
    pub fn match_definition(&self, value: &str, opcodes: &[&str]) -> Option<&Instruction<'a>> {
        let mut definition = self.get_definition(value)?;
        if let [(source, _)] = definition.get_incoming()[..] {
            definition = self.get_definition(source)?;
        }
        definition.is_any(opcodes).then_some(definition)
    }

    pub fn find_users(&self, value: &str) -> impl Iterator<Item = &Instruction<'a>> {
        self.instructions.iter().filter(move |user| user.get_inputs().contains(&value))
    }

    /// Returns the last instruction of `block`. A label that no block has denotes the unnamed entry block.
    pub fn find_terminator(&self, block: &str) -> Option<&Instruction<'a>> {
        let find_last = |block| self.instructions.iter().rfind(|instruction| instruction.block == block);
        find_last(block).or_else(|| find_last(""))
    }

    /// Returns the type and the attributes of the parameter `value`.
    pub fn find_parameter(&self, value: &str) -> Option<&'a str> {
        let words = split_top_level(self.definition.head, ' ');
        let (_, parameters) = words.into_iter().find_map(split_call)?;
        parameters.into_iter().find(|parameter| parameter.value == value).map(|parameter| parameter.prefix)
    }
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Self {
        let (result, code) = match split_top_level(line, '=')[..] {
            [result, ..] if result.starts_with('%') => {
                (result, line[result.len()..].trim_start_matches([' ', '=']))
            }
            _ => ("", line),
        };
        let mut items = split_top_level(code, ',');
        let debug_location = items.iter().copied().find(|item| item.starts_with("!dbg "));
        let head = ["tail ", "musttail ", "notail "].iter().find_map(|marker| items[0].strip_prefix(marker));
        let (opcode, mut rest) = split_first_word(head.unwrap_or(items[0]));
        while MODIFIERS.contains(&split_first_word(rest).0) {
            rest = split_first_word(rest).1;
        }
        let (flags, mut rest) = take_flags(rest);
        let mut instruction = Self { result, code, opcode, flags, debug_location, ..Self::default() };
        let words = split_top_level(rest, ' ');
        if let Some((callee, arguments)) = words.iter().copied().find_map(split_call) {
            return Self { opcode: callee, operands: arguments, ..instruction };
        }
        if let [.., "to", destination] = words[..] {
            instruction.qualifier = destination;
            rest = rest[..rest.len() - destination.len()].trim_end().trim_end_matches("to").trim_end();
        } else if instruction.is_any(&["icmp", "fcmp"]) {
            (instruction.qualifier, rest) = split_first_word(rest);
        }
        items[0] = rest;
        let operands = items.into_iter().filter(|item| !item.starts_with('!')).map(Operand::parse);
        Self { operands: operands.collect(), ..instruction }
    }

    /// Whether the opcode is one of `opcodes`. An intrinsic matches with any type suffix.
    pub fn is_any(&self, opcodes: &[&str]) -> bool {
        let mut suffixes = opcodes.iter().filter_map(|opcode| self.opcode.strip_prefix(opcode));
        suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.split(' ').any(|word| word == flag || word == "fast")
    }

    /// Returns the value of operand `index`, or an empty string if there is no such operand.
    pub fn get_operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |operand| operand.value)
    }

    /// Returns the type of operand `index`, which must be a scalar or a vector of integers or floats.
    pub fn get_operand_type(&self, index: usize) -> Option<Type<'a>> {
        Some(Type::take(self.operands.get(index)?.prefix)?.0)
    }

    /// Returns the labels of the successors of a `br`.
    pub fn get_successors(&self) -> Vec<&'a str> {
        let labels = self.operands.iter().filter(|operand| operand.prefix == "label");
        labels.map(|label| label.value.trim_start_matches('%')).collect()
    }

    /// Returns the values that the instruction reads.
    pub fn get_inputs(&self) -> Vec<&'a str> {
        match self.opcode {
            "phi" => self.get_incoming().into_iter().map(|(value, _)| value).collect(),
            _ => self.operands.iter().map(|operand| operand.value).collect(),
        }
    }

    /// Returns the incoming values of a phi, each with its block label. Empty for any other instruction.
    pub fn get_incoming(&self) -> Vec<(&'a str, &'a str)> {
        let parse_pair = |operand: &Operand<'a>| {
            let pair = operand.value.strip_prefix('[')?.strip_suffix(']')?;
            let [value, block] = split_top_level(pair, ',')[..] else { return None };
            Some((value, block.strip_prefix('%')?))
        };
        if self.opcode == "phi" { self.operands.iter().filter_map(parse_pair).collect() } else { Vec::new() }
    }
}

impl<'a> Operand<'a> {
    fn parse(text: &'a str) -> Self {
        let last_word = |text: &'a str| split_top_level(text, ' ').pop().unwrap_or_default();
        let mut prefix = text[..text.len() - last_word(text).len()].trim_end();
        if last_word(prefix) == "splat" {
            prefix = prefix.trim_end_matches("splat").trim_end();
        }
        Self { prefix, value: text[prefix.len()..].trim_start() }
    }
}

fn split_first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// Splits `@callee(arguments)`.
fn split_call(word: &str) -> Option<(&str, Vec<Operand<'_>>)> {
    let name_end = word.strip_prefix("@\"").map_or(word.find('('), |name| Some(name.find('"')? + 3))?;
    let (callee, rest) = word.starts_with('@').then(|| word.split_at(name_end))?;
    let arguments = split_top_level(rest.strip_prefix('(')?.strip_suffix(')')?, ',');
    Some((callee, arguments.into_iter().map(Operand::parse).collect()))
}

/// Returns the width of the integer type `name`.
pub fn parse_integer_width(name: &str) -> Option<u32> {
    name.strip_prefix('i')?.parse().ok()
}

/// Returns the distinct elements of the scalar or vector constant `value`, or `None` if it is a variable.
pub fn parse_constant_elements(value: &str) -> Option<Vec<&str>> {
    let elements = value.strip_prefix("splat (").or_else(|| value.strip_prefix('<'));
    match (value, elements) {
        ("zeroinitializer", _) => Some(vec!["0"]),
        (_, Some(elements)) => {
            let elements = split_top_level(elements.trim_end_matches([')', '>']), ',');
            Some(elements.into_iter().map(|element| Operand::parse(element).value).collect())
        }
        _ => (!value.starts_with('%')).then(|| vec![value]),
    }
}

/// Returns the words of `text`, which may have any layout, that are names, keywords or numbers.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| c.is_whitespace() || "<>(),=".contains(c)).filter(|token| !token.is_empty())
}
