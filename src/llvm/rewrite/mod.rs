//! Rewrites IR that LLVM 22's translator rejects or mistranslates into IR that it translates correctly.
//!
//! Each instruction becomes a sequence whose last instruction keeps its name. Values, blocks and metadata
//! keep their numbers, so the resulting MIR also fits the original IR. Once no arithmetic on `bfloat` is
//! left, that type is renamed to `half`: both are `s16` in MIR. A function that cannot be rewritten fails.

pub(super) mod abi;
pub(super) mod bfloat;
pub(super) mod builder;
pub(super) mod hidden_arguments;
mod intrinsics;
#[cfg(test)]
mod tests;
pub(super) mod text;
mod tokens;

use std::borrow::Cow;
use std::collections::BTreeMap;

use abi::Abi;
use builder::Builder;
use text::{Type, Value, items, split_top_level, take_flags};

use super::{Ir, Machine};
use crate::report::Failure;

pub struct Rewritten<'a> {
    /// Intrinsics may have `half` where their signature has `bfloat`, so llc must not verify this.
    pub ir: Cow<'a, str>,
    /// The functions that must not be translated, because their text in `ir` has another meaning.
    pub failures: BTreeMap<String, Failure>,
}

pub fn rewrite_for_translator<'a>(text: &'a str, machine: &Machine) -> Rewritten<'a> {
    let ir = Ir::new(text);
    let has_bfloat = text.lines().any(bfloat::is_mentioned);
    let abis = Abi::collect(&ir, machine);
    let mut failures = BTreeMap::new();
    let has_work = has_bfloat || intrinsics::is_mentioned(text) || text.contains(hidden_arguments::ATTRIBUTE);
    if !has_work && !abis.iter().any(Abi::differs_in_global_isel) {
        return Rewritten { ir: text.into(), failures };
    }
    let mut lines: Vec<Cow<str>> = text.lines().map(Cow::from).collect();
    let mut builder = Builder::default();
    for abi in &abis {
        let function = &mut lines[abi.definition.lines.clone()];
        if let Err(failure) = rewrite_function(function, abi, &mut builder) {
            failures.insert(abi.function_name.to_owned(), failure);
        }
    }
    if abis.iter().any(|abi| abi.passes_half_as_float) {
        for line in lines.iter_mut().filter(|line| line.starts_with("declare ")) {
            abi::promote_declaration(line).into_iter().for_each(|promoted| *line = promoted.into());
        }
    }
    let ir: String = lines.iter().flat_map(|line| [bfloat::rename_to_half(line), "\n".into()]).collect();
    Rewritten { ir: ir.into(), failures }
}

/// Rewrites `lines`, which span one definition. They remain valid IR if this fails.
fn rewrite_function(lines: &mut [Cow<str>], abi: &Abi, builder: &mut Builder) -> Result<(), Failure> {
    abi.check_signatures()?;
    let mut unsupported = None;
    for line in lines.iter_mut().filter(|line| line.starts_with("  ")) {
        if !bfloat::is_mentioned(line) && !intrinsics::is_mentioned(line) {
            continue;
        }
        let instruction = Instruction::parse(line);
        if let Some(replacement) = builder.replace(&instruction, rewrite_instruction) {
            *line = replacement.into();
        } else if bfloat::is_mentioned(line) && !bfloat::is_independent_of_format(&instruction) {
            unsupported.get_or_insert_with(|| line.trim().to_owned());
        }
    }
    if unsupported.is_some() {
        let failure = Failure::general("translate", "generic MIR cannot express this operation on bfloat");
        return Err(Failure { instruction: unsupported, ..failure });
    }
    abi.promote_halves(lines, builder);
    hidden_arguments::replace_with_loads(lines, builder);
    Ok(())
}

fn rewrite_instruction(builder: &mut Builder, instruction: &Instruction) -> Option<()> {
    match instruction.parse_intrinsic_call() {
        Some(call) => {
            intrinsics::rewrite_call(builder, &call).or_else(|| bfloat::rewrite_call(builder, &call))
        }
        None => bfloat::rewrite_operator(builder, instruction).map(drop),
    }
}

/// One line of a function body.
struct Instruction<'a> {
    /// The name of the result, with `%`.
    result: Option<&'a str>,
    /// The text between `=` and the metadata attachments.
    code: &'a str,
    opcode: &'a str,
    /// The fast-math flags, each followed by a space.
    flags: &'a str,
    /// The text between the flags and the metadata attachments.
    operands: &'a str,
    /// The attachments, each preceded by a comma.
    metadata: &'a str,
}

struct IntrinsicCall<'a> {
    /// The callee without `@llvm.`, including its type suffixes.
    name: &'a str,
    flags: &'a str,
    result_type: &'a str,
    arguments: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Self {
        let (code, metadata) = line.split_at(line.find(", !").unwrap_or(line.len()));
        let (result, code) = match split_top_level(code, '=')[..] {
            [result, code] => (Some(result), code),
            _ => (None, code.trim()),
        };
        let unmarked = ["tail ", "musttail ", "notail "].iter().find_map(|marker| code.strip_prefix(marker));
        let (opcode, rest) = unmarked.unwrap_or(code).split_once(' ').unwrap_or((code, ""));
        let (flags, operands) = take_flags(rest);
        Self { result, code, opcode, flags, operands, metadata }
    }

    fn parse_intrinsic_call(&self) -> Option<IntrinsicCall<'a>> {
        let signature = Signature::parse(self.operands).filter(|_| self.opcode == "call")?;
        let Signature { name, result_type, parameters: arguments, .. } = signature;
        Some(IntrinsicCall { name: name.strip_prefix("@llvm.")?, flags: self.flags, result_type, arguments })
    }
}

impl<'a> IntrinsicCall<'a> {
    /// Returns argument `index` without its attributes, if it is a scalar or a vector.
    fn get_argument(&self, index: usize) -> Option<Value<'a>> {
        parse_argument(self.arguments.get(index)?)
    }

    fn get_result_type(&self) -> Option<Type<'a>> {
        Some(Type::take(self.result_type)?.0)
    }

    /// Whether the callee is `operation`, with any type suffixes.
    fn is_operation(&self, operation: &str) -> bool {
        self.name.strip_prefix(operation).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    }
}

/// Parses `TYPE ATTRIBUTES VALUE`, where the type is a scalar or a vector of integers or floats.
fn parse_argument(text: &str) -> Option<Value<'_>> {
    let (ty, rest) = Type::take(text)?;
    let words = split_top_level(rest, ' ');
    // A constant expression or a splat is a keyword followed by parentheses.
    let word_count = if words.last()?.starts_with('(') { 2 } else { 1 };
    Some(Value { ty, text: words[words.len().checked_sub(word_count)?..].join(" ") })
}

/// The parts of a call, a declaration or the first line of a definition.
struct Signature<'a> {
    /// The words before `result_type`.
    prefix: Vec<&'a str>,
    /// For a variadic call, this is the parenthesized part of the function type.
    result_type: &'a str,
    /// The function or the callee, with its sigil.
    name: &'a str,
    parameters: Vec<&'a str>,
    /// The words after the parameters.
    suffix: Vec<&'a str>,
}

impl<'a> Signature<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let words = split_top_level(text, ' ');
        let index = words.iter().position(|word| word.starts_with(['@', '%']) && word.ends_with(')'))?;
        let word = words[index];
        let name_length = match word[1..].strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 3,
            None => word.find('(')?,
        };
        let mut parameters = items(word.get(name_length + 1..word.len() - 1)?);
        parameters.retain(|parameter| !parameter.is_empty());
        let (&result_type, prefix) = words[..index].split_last()?;
        let (prefix, suffix) = (prefix.to_vec(), words[index + 1..].to_vec());
        Some(Self { prefix, result_type, name: &word[..name_length], parameters, suffix })
    }

    /// Prints the signature with another result type and other parameters.
    fn print_with(&self, result_type: &str, parameters: &[String]) -> String {
        let function = format!("{}({})", self.name, parameters.join(", "));
        [&self.prefix[..], &[result_type, &function], &self.suffix].concat().join(" ")
    }
}
