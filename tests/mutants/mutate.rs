//! Makes one small change to a selected function.

use eggsel::RuleSet;
use eggsel::mir::{Body, Operand, RegName, Register};
use eggsel::target::Field;
use fastrand::Rng;

pub struct Change {
    /// The instruction before and after.
    pub text: String,
    /// It is to one of the flags that follow the sources: clamp, omod, or a copy of op_sel that llc ignores.
    pub is_to_flag: bool,
}

/// Changes an operand, a modifier, an opcode or a bank. Gives `None` if the change that it drew does not apply.
pub fn mutate(body: &mut Body, rules: &RuleSet, random: &mut Rng) -> Option<Change> {
    let places = body
        .blocks
        .iter()
        .zip(0..)
        .flat_map(|(block, number)| (0..block.instructions.len()).map(move |index| (number, index)));
    let (block, position) = random.choice(places.collect::<Vec<(usize, usize)>>())?;
    let before = body.show(&body.blocks[block].instructions[position]).to_string();
    let (earlier, rest) = body.blocks[block].instructions.split_at_mut(position);
    let instruction = &mut rest[0];
    let index = random.choice(0..instruction.operands.len())?;
    let is_explicit = |operand: &&Operand| !operand.as_register().is_some_and(Register::is_implicit);
    let explicit = instruction.operands.iter().filter(is_explicit).count();
    let is_flag =
        rules.encodings.iter().filter(|encoding| encoding.opcode == instruction.opcode).any(|encoding| {
            let flags =
                encoding.fields.iter().rev().take_while(|field| matches!(field, Field::Fixed(0 | 1))).count();
            index + flags >= explicit
        });
    let kind = random.u8(..8);
    match kind {
        0 => {
            let info = body.registers.get_mut(&instruction.virtual_defs().next()?)?;
            info.class.take_if(|class| class == "vgpr_32")?;
            info.class = Some("sgpr_32".into());
        }
        1 | 2 => {
            let shape = |opcode: &str| {
                let encoding = rules.encodings.iter().find(|encoding| encoding.opcode == opcode)?;
                let widths: Vec<_> =
                    encoding.sources.iter().map(|source| (source.width, source.reader)).collect();
                let results: Vec<_> = encoding.results.iter().map(|result| (result.0, result.1)).collect();
                Some((encoding.fields.len(), widths, results))
            };
            let own = shape(&instruction.opcode)?;
            let others = rules
                .encodings
                .iter()
                .filter(|other| other.opcode != instruction.opcode && other.when.is_empty());
            let others: Vec<_> = others.filter(|other| shape(&other.opcode).as_ref() == Some(&own)).collect();
            instruction.opcode = random.choice(others)?.opcode.clone();
        }
        // An access ends with its cache policy. Neither that nor the last instruction's code changes a value.
        _ if instruction.opcode == "S_ENDPGM" || !instruction.memory.is_empty() && index + 1 == explicit => {
            return None;
        }
        _ => match &mut instruction.operands[index] {
            // The fields that follow the sources are mostly flags, which have no other bits.
            Operand::Immediate(value) => *value ^= 1 << if is_flag { 0 } else { random.u8(..3) },
            Operand::Register(register) => {
                let old = register.as_virtual()?;
                let defs = earlier.iter().flat_map(|earlier| earlier.virtual_defs());
                let alike = defs.filter(|def| *def != old && body.registers[def] == body.registers[&old]);
                register.name = RegName::Virtual(random.choice(alike.collect::<Vec<_>>())?);
            }
            _ => return None,
        },
    }
    let text = format!("{before}\n    to {}", body.show(&body.blocks[block].instructions[position]));
    Some(Change { text, is_to_flag: kind > 2 && is_flag })
}
