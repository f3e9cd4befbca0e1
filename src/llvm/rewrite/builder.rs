//! Builds the sequence of IR instructions that replaces one instruction.

use super::Instruction;
use super::text::{Type, Value};

#[derive(Default)]
pub struct Builder {
    /// The result name and the code of each instruction of the current sequence.
    sequence: Vec<(Option<String>, String)>,
    name_count: usize,
    /// Replaces the default prefix of new names.
    name_prefix: Option<&'static str>,
}

impl Builder {
    /// The default prefix of new names.
    pub const NAME_PREFIX: &str = "eggsel.translated.";

    /// Returns the lines that `build` makes, of which the last takes the name and the metadata of `original`.
    pub(super) fn replace(
        &mut self,
        original: &Instruction,
        build: impl FnOnce(&mut Self, &Instruction) -> Option<()>,
    ) -> Option<String> {
        self.sequence.clear();
        build(self, original)?;
        let location = original.metadata.split(", ").find(|item| item.starts_with("!dbg "));
        let (last, others) = self.sequence.split_last_mut()?;
        last.0 = original.result.map(str::to_owned);
        last.1 += original.metadata;
        for (_, code) in others {
            code.extend(location.into_iter().flat_map(|location| [", ", location]));
        }
        Some(self.take_lines())
    }

    /// Returns the instructions that were built since the last call.
    pub fn take_lines(&mut self) -> String {
        let lines = self.sequence.drain(..).map(|(name, code)| match name {
            Some(name) => format!("  {name} = {code}"),
            None => format!("  {code}"),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Returns a builder whose names are `name_prefix` followed by a number above `name_count`.
    pub fn with_names(name_prefix: &'static str, name_count: usize) -> Self {
        Self { sequence: Vec::new(), name_count, name_prefix: Some(name_prefix) }
    }

    /// Returns the result name and the code of each instruction that was built since the last call.
    pub fn take_sequence(&mut self) -> Vec<(Option<String>, String)> {
        std::mem::take(&mut self.sequence)
    }

    pub fn clear(&mut self) {
        self.sequence.clear();
    }

    pub fn build<'a>(&mut self, ty: Type<'a>, code: String) -> Value<'a> {
        self.name_count += 1;
        let text = format!("%{}{}", self.name_prefix.unwrap_or(Self::NAME_PREFIX), self.name_count);
        self.sequence.push((Some(text.clone()), code));
        Value { ty, text }
    }

    /// Appends an instruction without a result.
    pub fn build_void(&mut self, code: String) {
        self.sequence.push((None, code));
    }

    pub fn build_cast<'a>(&mut self, opcode: &str, value: &Value, ty: Type<'a>) -> Value<'a> {
        self.build(ty, format!("{opcode} {value} to {ty}"))
    }

    pub fn build_binary<'a>(&mut self, opcode: &str, left: &Value<'a>, right: &Value) -> Value<'a> {
        self.build(left.ty, format!("{opcode} {left}, {}", right.text))
    }

    pub fn build_with_constant<'a>(&mut self, opcode: &str, value: &Value<'a>, constant: u32) -> Value<'a> {
        self.build(value.ty, format!("{opcode} {value}, {}", value.ty.constant(constant)))
    }

    /// `comparison` is the opcode and the predicate.
    pub fn build_compare<'a>(&mut self, comparison: &str, left: &Value<'a>, right: &Value) -> Value<'a> {
        self.build(left.ty.of("i1"), format!("{comparison} {left}, {}", right.text))
    }

    pub fn build_select<'a>(
        &mut self,
        condition: &Value,
        if_true: &Value<'a>,
        if_false: &Value,
    ) -> Value<'a> {
        self.build(if_true.ty, format!("select {condition}, {if_true}, {if_false}"))
    }

    /// An element of `mask` that is `None` selects poison.
    pub fn build_shuffle<'a>(
        &mut self,
        first: &Value<'a>,
        second: &str,
        mask: impl Iterator<Item = Option<u32>>,
    ) -> Value<'a> {
        let mask: Vec<_> =
            mask.map(|index| index.map_or("i32 poison".into(), |index| format!("i32 {index}"))).collect();
        let ty = Type { lanes: Some(mask.len() as u32), ..first.ty };
        let mask = format!("{} <{}>", ty.of("i32"), mask.join(", "));
        self.build(ty, format!("shufflevector {first}, {} {second}, {mask}", first.ty))
    }
}
