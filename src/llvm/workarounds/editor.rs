//! Replaces instructions of a module with sequences of new ones.
//!
//! Existing values keep their names, so no use has to change. New instructions inherit the debug location.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use super::syntax::{Function, Instruction, parse_functions};
use crate::llvm::Ir;
use crate::llvm::rewrite::builder::Builder;
use crate::llvm::rewrite::text::{Type, Value};

const NAME_PREFIX: &str = "eggsel.fix.";

pub const I32: Type = Type { lanes: None, lane: "i32" };
pub const I64: Type = Type { lanes: None, lane: "i64" };
pub const FLOAT: Type = Type { lanes: None, lane: "float" };

/// Whether a workaround defined `value`.
pub fn is_generated(value: &str) -> bool {
    value.strip_prefix('%').is_some_and(|name| name.starts_with(NAME_PREFIX))
}

/// Calls `edit` on each instruction of `text`. Returns the edited module, or `None` if nothing changed.
pub fn edit_module(
    text: &str,
    mut edit: impl FnMut(&mut Editor, &Function, &Instruction) -> Option<()>,
) -> Option<String> {
    let parse_number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let last_number = text.split(NAME_PREFIX).skip(1).filter_map(parse_number).max().unwrap_or(0);
    let mut editor = Editor { builder: Builder::with_names(NAME_PREFIX, last_number), ..Editor::default() };
    let ir = Ir::new(text);
    for function in &parse_functions(&ir) {
        for instruction in &function.instructions {
            edit(&mut editor, function, instruction);
            editor.clear();
        }
    }
    let Editor { insertions, replacements, .. } = editor;
    let lines = text.lines().enumerate().flat_map(|(index, line)| {
        let inserted = insertions.get(&index).map_or("", String::as_str);
        [inserted, replacements.get(&index).map_or(line, String::as_str), "\n"]
    });
    (!insertions.is_empty() || !replacements.is_empty()).then(|| lines.collect())
}

#[derive(Default)]
pub struct Editor {
    /// Holds the pending instructions, which are built and not yet inserted.
    builder: Builder,
    /// The text to insert before a line, by line index.
    insertions: BTreeMap<usize, String>,
    replacements: BTreeMap<usize, String>,
}

impl Deref for Editor {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Editor {
    /// Inserts the pending instructions before `position`.
    pub fn insert_before(&mut self, position: &Instruction) {
        let sequence = self.take_sequence();
        self.insert_sequence(&sequence, position);
    }

    /// Replaces `old` with the pending instructions. The last one defines the result of `old`.
    pub fn replace(&mut self, old: &Instruction) -> Option<()> {
        let sequence = self.take_sequence();
        let ((_, code), others) = sequence.split_last()?;
        self.insert_sequence(others, old);
        self.replace_code(old, code);
        Some(())
    }

    fn insert_sequence(&mut self, sequence: &[(Option<String>, String)], position: &Instruction) {
        let text = self.insertions.entry(position.line).or_default();
        for (name, code) in sequence {
            text.extend([&format_line(name.as_deref().unwrap_or_default(), code, position), "\n"]);
        }
    }

    /// Replaces the text of `old` after its result name.
    pub fn replace_code(&mut self, old: &Instruction, code: &str) {
        self.replacements.insert(old.line, format_line(old.result, code, old));
    }

    /// Builds a binary operation whose right operand is the scalar constant `right`, or a splat of it.
    pub fn build_immediate<'a>(&mut self, opcode: &str, left: &Value<'a>, right: impl Display) -> Value<'a> {
        self.build_binary(opcode, left, &make_constant(left.ty, right))
    }

    /// Builds a call of `llvm.{intrinsic}`, whose result has the type of the first argument.
    pub fn build_call<'a>(&mut self, flags: &str, intrinsic: &str, arguments: &[&Value<'a>]) -> Value<'a> {
        let ty = arguments[0].ty;
        let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        self.build(ty, format!("call {flags}{ty} @llvm.{intrinsic}({})", arguments.join(", ")))
    }
}

fn format_line(name: &str, code: &str, origin: &Instruction) -> String {
    let assignment = if name.is_empty() { "" } else { " = " };
    match origin.debug_location.filter(|_| !code.contains(", !dbg ")) {
        Some(location) => format!("  {name}{assignment}{code}, {location}"),
        None => format!("  {name}{assignment}{code}"),
    }
}

/// Returns the constant `scalar`, or a splat of it if `ty` is a vector.
pub fn make_constant(ty: Type, scalar: impl Display) -> Value {
    let text = if ty.lanes.is_some() { format!("splat ({} {scalar})", ty.lane) } else { scalar.to_string() };
    Value { ty, text }
}

pub fn make_value<'a>(ty: Type<'a>, text: &str) -> Value<'a> {
    Value { ty, text: text.to_owned() }
}
