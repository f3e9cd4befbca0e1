//! Reads the blocks of a function. Every block that is mentioned exists, and has its successors.

use hashbrown::HashSet;

use super::error::{Mistake, Parsed, mistake};
use super::module::Line;
use super::operand::Registers;
use super::text::{argument_of, items, take_number, take_while, without_comment};
use super::{Block, Instruction, Operand, instruction};

/// The opcodes after which control does not fall into the next block, by how they start.
const BARRIERS: &[&str] = &[
    "G_BRINDIRECT",
    "G_BRJT",
    "S_BRANCH",
    "S_ENDPGM",
    "S_SETPC",
    "SI_RETURN",
    "SI_TCRETURN",
    "SI_CS_CHAIN_TC",
];

#[derive(Default)]
struct Reader<'a> {
    blocks: Vec<Block>,
    numbers: HashSet<u32>,
    with_successors: HashSet<u32>,
    mentions: Vec<(u32, &'a str)>,
}

pub fn parse<'a>(
    lines: &[Line<'a>],
    registers: &mut Registers,
    mistakes: &mut Vec<Mistake<'a>>,
) -> Vec<Block> {
    let mut reader = Reader::default();
    for line in lines {
        let text = without_comment(line.text);
        if !text.is_empty() && !text.starts_with('#') {
            mistakes.extend(reader.line(text, line.number, registers).err());
        }
    }
    let Reader { mut blocks, numbers, with_successors, mentions } = reader;
    for (number, at) in mentions.into_iter().filter(|(number, _)| !numbers.contains(number)) {
        mistakes.push(mistake(at, format!("there is no block bb.{number}")));
    }
    for index in 0..blocks.len() {
        if !with_successors.contains(&blocks[index].number) {
            let successors = implied_successors(&blocks[index], blocks.get(index + 1));
            blocks[index].successors = successors.into_iter().map(|number| (number, None)).collect();
        }
    }
    blocks
}

impl<'a> Reader<'a> {
    fn line(&mut self, text: &'a str, line: u32, registers: &mut Registers) -> Parsed<'a, ()> {
        if let Some(rest) = text.strip_prefix("bb.") {
            return self.start_block(rest);
        }
        let block =
            self.blocks.last_mut().ok_or_else(|| mistake(text, "expected a block, such as 'bb.0:'"))?;
        if let Some(list) = text.strip_prefix("successors:") {
            self.with_successors.insert(block.number);
            for item in items(list) {
                let number = item.strip_prefix("%bb.").ok_or_else(|| mistake(item, "expected %bb.N"))?;
                let (number, rest) = take_number(number)?;
                let probability = argument_of(take_while(rest, |c| c != '(').1, "");
                block.successors.push((number, probability.map(str::to_owned)));
                self.mentions.push((number, item));
            }
        } else if let Some(list) = text.strip_prefix("liveins:") {
            for item in items(list) {
                if !item.starts_with('$') {
                    return Err(mistake(item, "expected a physical register"));
                }
                block.live_ins.push(item.to_owned());
            }
        } else {
            let instruction = instruction::parse(text, line, registers)?;
            self.mentions.extend(blocks_in(&instruction.operands).map(|number| (number, text)));
            block.instructions.push(instruction);
        }
        Ok(())
    }

    fn start_block(&mut self, text: &'a str) -> Parsed<'a, ()> {
        let (number, rest) = take_number(text)?;
        let label = rest.strip_suffix(':');
        // The block starts even if its label is wrong, so that its instructions are not errors too.
        self.blocks.push(Block { number, label: label.unwrap_or_default().to_owned(), ..Block::default() });
        if !self.numbers.insert(number) {
            return Err(mistake(text, format!("there is already a block bb.{number}")));
        }
        label.map(drop).ok_or_else(|| mistake(&rest[rest.len()..], "expected ':' after the block's name"))
    }
}

fn blocks_in(operands: &[Operand]) -> impl Iterator<Item = u32> {
    operands.iter().filter_map(|operand| match operand {
        Operand::Block(number) => Some(*number),
        _ => None,
    })
}

fn code(block: &Block) -> impl DoubleEndedIterator<Item = &Instruction> {
    block.instructions.iter().filter(|i| !i.opcode.ends_with("PHI") && !i.opcode.starts_with("DBG_"))
}

pub fn falls_through(block: &Block) -> bool {
    code(block).next_back().is_none_or(|last| {
        last.opcode != "G_BR" && !BARRIERS.iter().any(|start| last.opcode.starts_with(start))
    })
}

/// What llc takes for the successors of a block that lists none.
pub fn implied_successors(block: &Block, next: Option<&Block>) -> Vec<u32> {
    let fall_through = next.filter(|_| falls_through(block)).map(|next| next.number);
    let mut seen = HashSet::new();
    code(block).flat_map(|i| blocks_in(&i.operands)).chain(fall_through).filter(|&n| seen.insert(n)).collect()
}
