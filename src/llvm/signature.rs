//! Reads each function's [`Signature`] from the IR of a MIR module, in the layout that LLVM prints.
//!
//! A signature that has an unsupported type stays empty, and then says nothing about any register.

use hashbrown::HashMap;

use super::Ir;
use super::ir::global_name;
use crate::mir::{AbiKind, AbiValue, Module, Signature};

/// Ends the recursion through a named type that contains itself.
const MAX_TYPE_DEPTH: usize = 16;
/// More values than this do not fit in registers.
const MAX_VALUES: usize = 1024;

type NamedTypes<'a> = HashMap<&'a str, &'a str>;

/// Sets `frame.signature` of each function in `module` that its IR defines.
pub fn attach_signatures(module: &mut Module) {
    let text = module.ir.as_deref().unwrap_or_default();
    let named_types = Ir::new(text).named_types();
    let headers = text.lines().filter_map(|line| line.strip_prefix("define "));
    let mut signatures: HashMap<_, _> =
        headers.filter_map(|header| parse_header(header, &named_types)).collect();
    for function in &mut module.functions {
        function.frame.signature = signatures.remove(&function.name).unwrap_or_default();
    }
}

fn parse_header(header: &str, named_types: &NamedTypes) -> Option<(String, Signature)> {
    let words = split_outside_brackets(header, ' ');
    let name_index = words.iter().position(|word| word.starts_with('@'))?;
    let (prefix, declarator) = (&words[..name_index], &words[name_index][1..]);
    // A pointer's address space is a second word of its type.
    let type_index = prefix.iter().rposition(|word| !word.starts_with("addrspace("))?;
    let results = parse_value(&prefix[type_index..], prefix, named_types)?;
    let name_length = match declarator.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => declarator.find('(')?,
    };
    let list = declarator[name_length..].strip_prefix('(')?.strip_suffix(')')?;
    let mut parameters = Vec::new();
    for parameter in split_outside_brackets(list, ',') {
        let words = split_outside_brackets(parameter, ' ');
        let is_in_memory =
            prefix.contains(&"amdgpu_kernel") || words.iter().any(|word| word.starts_with("byval("));
        if !is_in_memory && parameter != "..." {
            parameters.extend(parse_value(&words, &words, named_types)?);
        }
    }
    Some((global_name(declarator), Signature { parameters, results }))
}

/// Flattens the type at the start of `words`, and applies `attributes` to it.
fn parse_value(words: &[&str], attributes: &[&str], named_types: &NamedTypes) -> Option<Vec<AbiValue>> {
    let mut values = parse_type(words, named_types, 0)?;
    for value in &mut values {
        value.in_sgpr = attributes.contains(&"inreg");
        if attributes.contains(&"zeroext") {
            value.kind = AbiKind::ZeroExtended;
        } else if attributes.contains(&"signext") {
            value.kind = AbiKind::SignExtended;
        }
    }
    Some(values)
}

fn parse_type(words: &[&str], named_types: &NamedTypes, depth: usize) -> Option<Vec<AbiValue>> {
    let word = *words.first().filter(|_| depth <= MAX_TYPE_DEPTH)?;
    let parse_inner = |text| parse_type(&split_outside_brackets(text, ' '), named_types, depth + 1);
    let get_inside = |open, close| word.strip_prefix(open)?.strip_suffix(close);
    if let Some(fields) = get_inside("{", "}").or_else(|| get_inside("<{", "}>")) {
        let mut values = Vec::new();
        for field in split_outside_brackets(fields, ',') {
            values.extend(parse_inner(field).filter(|_| values.len() <= MAX_VALUES)?);
        }
        return Some(values);
    }
    if let Some(sequence) = get_inside("[", "]").or_else(|| get_inside("<", ">")) {
        let (count, element) = sequence.split_once(" x ")?;
        let (count, values) = (count.parse::<u16>().ok()?, parse_inner(element)?);
        return match values[..] {
            [element] if word.starts_with('<') => {
                Some(vec![AbiValue { element_count: count.into(), ..element }])
            }
            _ => (values.len() * usize::from(count) <= MAX_VALUES).then(|| values.repeat(count.into())),
        };
    }
    let (element_bits, kind) = match (word, words.get(1).copied().unwrap_or_default()) {
        ("void", _) => return Some(Vec::new()),
        ("half", _) => (16, AbiKind::Half),
        ("bfloat", _) => (16, AbiKind::BFloat),
        ("float", _) | ("ptr", "addrspace(2)" | "addrspace(3)" | "addrspace(5)" | "addrspace(6)") => {
            (32, AbiKind::Plain)
        }
        ("ptr", "addrspace(7)") => (160, AbiKind::Plain),
        ("ptr", "addrspace(9)") => (192, AbiKind::Plain),
        ("fp128", _) | ("ptr", "addrspace(8)") => (128, AbiKind::Plain),
        ("double" | "ptr", _) => (64, AbiKind::Plain),
        _ if word.starts_with('%') => return parse_inner(named_types.get(word)?),
        _ => (word.strip_prefix('i')?.parse::<u16>().ok()?.into(), AbiKind::Plain),
    };
    Some(vec![AbiValue { element_bits, element_count: 1, kind, in_sgpr: false }])
}

/// Splits `text` at each `separator` outside brackets and quotes. The parts are trimmed and not empty.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut in_quotes) = (0i32, false);
    let parts = text.split(|character| {
        match character {
            '"' => in_quotes = !in_quotes,
            '(' | '[' | '{' | '<' if !in_quotes => depth += 1,
            ')' | ']' | '}' | '>' if !in_quotes => depth -= 1,
            _ => {}
        }
        character == separator && depth == 0 && !in_quotes
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
