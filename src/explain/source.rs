//! The instructions of a function of IR, read from the text that opt prints with a line table.

use std::ops::Range;

use hashbrown::HashMap;

use crate::llvm::{Ir, LineTable};

pub struct Function {
    pub statements: Vec<Statement>,
}

/// One instruction of IR.
pub struct Statement {
    /// Its line in the line table.
    pub line: u32,
    /// The name of its value, with the `%`.
    pub result: Option<String>,
    /// What follows the name, without the metadata and attribute groups that only the module defines.
    pub text: String,
    pub uses: Vec<Use>,
    /// The statements that read it.
    pub readers: Vec<usize>,
    /// Its type, as its readers spell it.
    pub ty: Option<String>,
}

pub struct Use {
    /// Where the name is in the statement's text.
    pub span: Range<usize>,
    pub ty: String,
    /// The statement that defines it, which an argument and a label do not have.
    pub definition: Option<usize>,
}

impl Function {
    pub fn read(ir: &Ir, lines: &LineTable, name: &str) -> Option<Self> {
        let types = ir.named_types();
        let (mut statements, mut text) = (Vec::new(), String::new());
        for part in ir.definition(name)?.body().iter().filter(|part| part.starts_with(' ')) {
            // A switch takes several lines, and has its location on the last.
            text.extend([" ", part.trim()]);
            let Some((_, location)) = part.split_once(", !dbg ") else { continue };
            let line = lines.line(location.split(',').next().unwrap_or_default());
            statements.push(Statement::read(line, std::mem::take(&mut text).trim(), lines, &types));
        }
        let named = statements.iter().enumerate().filter_map(|(index, it)| Some((it.result.clone()?, index)));
        let definitions: HashMap<_, _> = named.collect();
        for reader in 0..statements.len() {
            let mut uses = std::mem::take(&mut statements[reader].uses);
            for used in &mut uses {
                used.definition = definitions.get(&statements[reader].text[used.span.clone()]).copied();
                if let Some(definition) = used.definition {
                    statements[definition].readers.push(reader);
                    statements[definition].ty.get_or_insert_with(|| used.ty.clone());
                }
            }
            statements[reader].uses = uses;
        }
        Some(Self { statements })
    }
}

impl std::ops::Index<usize> for Function {
    type Output = Statement;

    fn index(&self, index: usize) -> &Statement {
        &self.statements[index]
    }
}

impl Statement {
    fn read(line: u32, whole: &str, lines: &LineTable, types: &HashMap<&str, &str>) -> Self {
        let (result, rest) = match whole.starts_with('%') {
            true => whole.split_at(name_length(whole)),
            false => ("", whole),
        };
        let (code, metadata) = rest.trim_start_matches(" = ").split_once(", !dbg ").unwrap_or((rest, ""));
        let group = code.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
        let mut text = group.map_or(code, |(code, _)| code).trim_start_matches("tail ").to_owned();
        let uses = uses(&text, types);
        // The accuracy that is asked for decides how a division or a root is expanded.
        let accuracy = metadata.split(", ").find_map(|item| lines.node(item.strip_prefix("!fpmath ")?));
        text.extend(accuracy.map(|node| format!(", !fpmath {node}")));
        let result = Some(result.to_owned()).filter(|name| !name.is_empty());
        Self { line, result, text, uses, readers: Vec::new(), ty: None }
    }

    /// The opcode, or for a call of an intrinsic its name without the prefixes and types.
    pub fn operation(&self) -> &str {
        let intrinsic = self.text.split_once("@llvm.").map(|(_, name)| name.trim_start_matches("amdgcn."));
        let name = intrinsic.unwrap_or(&self.text);
        name.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
    }

    pub fn is_phi(&self) -> bool {
        self.text.starts_with("phi ")
    }

    pub fn operands(&self) -> impl Iterator<Item = usize> {
        self.uses.iter().filter_map(|used| used.definition)
    }

    /// Whether it means the same in another function, given its operands.
    pub fn is_portable(&self) -> bool {
        const BOUND: [&str; 8] = ["phi", "br", "switch", "ret", "unreachable", "alloca", "call", "invoke"];
        let globals = self.text.matches('@').count();
        !BOUND.contains(&self.operation())
            && !self.uses.is_empty()
            && globals == self.text.matches("@llvm.").count()
            && !self.text.contains("metadata ")
    }
}

impl std::fmt::Display for Statement {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.result.iter().try_for_each(|name| write!(f, "{name} = "))?;
        f.write_str(&self.text)
    }
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).unwrap_or(text.len())
}

/// The length of the name at the start of `text`, with its `%` or `@`.
fn name_length(text: &str) -> usize {
    match text[1..].strip_prefix('"') {
        Some(quoted) => quoted.find('"').map_or(text.len(), |end| end + 3),
        None => 1 + word_length(&text[1..]),
    }
}

/// The length of `text` up to the bracket that closes its first.
fn bracket_length(text: &str) -> usize {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from("([{<".contains(c)) - i32::from(")]}>".contains(c));
        depth == 0 && ")]}>".contains(c)
    };
    text.find(closes).map_or(text.len(), |end| end + 1)
}

/// The local names in an instruction. LLVM prints each after its type, or after a value of that type.
fn uses(text: &str, types: &HashMap<&str, &str>) -> Vec<Use> {
    let (mut uses, mut ty, mut start) = (Vec::new(), "", 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let word = &rest[..word_length(rest)];
        let counted = rest[first.len_utf8()..].starts_with(|c: char| c.is_ascii_digit());
        let (length, is_type) = match (first, word) {
            ('%' | '@', _) => (name_length(rest), types.contains_key(&rest[..name_length(rest)])),
            ('<' | '[', _) if counted => (bracket_length(rest), true),
            ('{', _) => (bracket_length(rest), true),
            ('<', _) | (_, "splat" | "range") => (bracket_length(rest), false),
            (_, "ptr") if rest.starts_with("ptr addrspace(") => (bracket_length(rest), true),
            (_, "ptr" | "half" | "bfloat" | "float" | "double" | "label") => (word.len(), true),
            _ => (word.len().max(first.len_utf8()), first == 'i' && counted),
        };
        if is_type {
            ty = &rest[..length];
        } else if first == '%' {
            uses.push(Use { span: start..start + length, ty: ty.to_owned(), definition: None });
        }
        start += length;
    }
    uses
}
