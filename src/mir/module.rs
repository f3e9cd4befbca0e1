//! Reads a MIR file: YAML documents, of which the first may be LLVM IR and the others are functions.
//!
//! The two kinds of block text, IR and bodies, are cut out by lines before YAML sees the rest. That is
//! much faster, and it keeps their places in the file.

use hashbrown::HashSet;

use super::error::{Mistake, ParseErrors, Parsed, mistake};
use super::operand::Registers;
use super::text::offset_in;
use super::{Body, Frame, Header, VReg, attributes, body};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The IR section, without its indentation.
    pub ir: Option<String>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub header: Header,
    /// Read from the header and from the IR attributes, and not printed.
    pub frame: Frame,
    pub body: Body,
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
}

impl Line<'_> {
    fn is_blank(&self) -> bool {
        self.text.trim_start().chars().next().is_none_or(|c| c == '#')
    }

    /// Whether this starts a field of the document, and so ends a block of text.
    fn is_field(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic())
    }

    fn is_marker(&self) -> bool {
        let ends_document =
            self.text.strip_prefix("...").is_some_and(|text| Line { text, ..*self }.is_blank());
        self.text.starts_with("---") || ends_document
    }
}

impl Module {
    pub fn parse(text: &str) -> Result<Self, ParseErrors> {
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let lines: Vec<_> = lines.map(|(text, number)| Line { number, text }).collect();
        let mut module = Self::default();
        let mut mistakes = Vec::new();
        let mut names = HashSet::new();
        for document in lines.chunk_by(|_, next| !next.is_marker()) {
            let start = document[0].text;
            let content = &document[usize::from(document[0].is_marker())..];
            if start.strip_prefix("---").is_some_and(|rest| rest.trim_start().starts_with('|')) {
                if module != Self::default() {
                    mistakes.push(mistake(start, "the IR section must come first"));
                }
                module.ir = Some(unindent(content));
            } else if !content.iter().all(Line::is_blank) {
                match Function::parse(text, start, content, &mut mistakes) {
                    Ok(function) if names.insert(function.name.clone()) => module.functions.push(function),
                    Ok(Function { name, .. }) => {
                        mistakes.push(mistake(start, format!("there is already a function '{name}'")));
                    }
                    Err(mistake) => mistakes.push(mistake),
                }
            }
        }
        if let Some(ir) = &module.ir {
            attributes::read_attributes(ir, &mut module.functions);
        }
        let last_block = module.functions.last().and_then(|function| function.body.blocks.last());
        if lacks_its_end(&lines) && (!mistakes.is_empty() || last_block.is_none_or(body::falls_through)) {
            let end = &text[text.trim_end().len()..];
            mistakes = vec![mistake(&end[..0], "the file is cut short in this function; make it again")];
        }
        if mistakes.is_empty() { Ok(module) } else { Err(ParseErrors::locate(text, mistakes)) }
    }
}

/// Whether llc printed the last function, and the `...` with which llc ends each is missing.
fn lacks_its_end(lines: &[Line]) -> bool {
    let mut last = lines.iter().rev().take_while(|line| !line.is_marker());
    last.any(|line| line.text.starts_with("exposesReturnsTwice:"))
}

fn unindent(lines: &[Line]) -> String {
    let indent = |line: &Line| line.text.len() - line.text.trim_start_matches([' ', '\t']).len();
    let common = lines.iter().find(|line| !line.is_blank()).map_or(0, indent);
    let code = lines.iter().filter(|line| !line.text.starts_with('#'));
    code.flat_map(|line| [&line.text[indent(line).min(common)..], "\n"]).collect()
}

impl Function {
    /// Errors in the body go to `mistakes`, so that the lines after them are still read.
    fn parse<'a>(
        file: &'a str,
        start: &'a str,
        lines: &[Line<'a>],
        mistakes: &mut Vec<Mistake<'a>>,
    ) -> Parsed<'a, Self> {
        let position = |key: &str| lines.iter().position(|line| line.text.starts_with(key));
        let field = |key: &str| position(key).map_or(start, |index| lines[index].text);
        let (before, rest) = lines.split_at(position("body:").unwrap_or(lines.len()));
        let rest = rest.get(1..).unwrap_or_default();
        let (code, after) = rest.split_at(rest.iter().position(Line::is_field).unwrap_or(rest.len()));

        let mut header = Header::parse(start, &[before, after].concat())?;
        if !header.get(&["body"]).is_badvalue() {
            let line = lines.iter().find(|line| line.text.contains("body")).map_or(start, |line| line.text);
            return Err(mistake(line, "expected one 'body:', at the very start of its line"));
        }
        let name = header.take_name().ok_or_else(|| mistake(field("name:"), "the function has no name"))?;
        let listed = header.take_registers();
        let listed = listed.ok_or_else(|| mistake(field("registers:"), "a register has no valid 'id'"))?;
        let end = lines.last().map_or(0, |line| offset_in(file, line.text) + line.text.len());
        let mut registers = Registers::new(file.get(offset_in(file, start)..end).unwrap_or(file), listed);
        let live_ins = live_ins(&mut header, &mut registers).ok_or_else(|| {
            mistake(field("liveins:"), "expected entries like { reg: '$vgpr0', virtual-reg: '%0' }")
        })?;
        // What GlobalISel leaves of a function that it gave up on need not be well formed.
        let mut ignored = Vec::new();
        let mistakes = if header.is("failedISel") { &mut ignored } else { mistakes };
        let blocks = body::parse(code, &mut registers, mistakes);
        Ok(Self {
            name,
            frame: header.frame(),
            header,
            body: Body { registers: registers.info, live_ins, blocks },
        })
    }
}

fn live_ins(header: &mut Header, registers: &mut Registers) -> Option<Vec<(String, Option<VReg>)>> {
    let entries = header.take_live_ins()?.into_iter().map(|(physical, copy)| {
        Some((physical, copy.as_deref().map(|name| registers.lookup(name)).transpose().ok()?))
    });
    entries.collect()
}
