//! Estimates how many registers a function needs, before llc schedules it.
//!
//! A register is taken to live from its definition to its last reader, in the order of blocks, and
//! on to the end of any loop that only the reader is in. A wave runs both sides of a divergent
//! branch, so that is close to the truth.

use std::collections::BTreeMap;

use crate::flow::{BlockId, Flow};
use crate::mir::{Block, VReg, VRegInfo};

/// The most dwords that are live at once.
#[derive(Clone, Copy, Debug)]
pub struct Pressure {
    pub vector: u32,
    pub scalar: u32,
}

/// `chains` has the code of each source block, in layout order. Registers are numbered from 0.
pub fn measure(flow: &Flow, chains: &[Vec<Block>], registers: &BTreeMap<VReg, VRegInfo>) -> Pressure {
    let code = |block: BlockId| chains[flow[block].layout].iter().flat_map(|block| &block.instructions);
    let mut defined = vec![(0, BlockId(0)); registers.len()];
    let mut ends = Vec::new();
    let mut time = 0;
    for block in flow.ids() {
        for instruction in code(block) {
            instruction.virtual_defs().for_each(|def| defined[def.0 as usize] = (time, block));
            time += 1;
        }
        ends.push(time);
    }

    let mut last_read: Vec<_> = defined.iter().map(|&(time, _)| time).collect();
    let instructions = flow.ids().flat_map(|block| code(block).map(move |instruction| (block, instruction)));
    for (time, (block, instruction)) in instructions.enumerate() {
        let mut read = |register: VReg, block, time: usize| {
            let repeated = flow.end_of_loop_entered(defined[register.0 as usize].1, block);
            let last = &mut last_read[register.0 as usize];
            *last = time.max(*last).max(repeated.map_or(0, |end| ends[end.0]));
        };
        if instruction.is_phi() {
            let incoming =
                instruction.incoming().filter_map(|(register, from)| Some((register, flow.numbered(from)?)));
            incoming.for_each(|(register, from)| read(register, from, ends[from.0]));
        } else {
            instruction.virtual_uses().for_each(|register| read(register, block, time));
        }
    }

    let peak = |bank: char| {
        let mut changes = vec![0_i64; time + 1];
        for (info, (&(first, _), &last)) in registers.values().zip(defined.iter().zip(&last_read)) {
            let words =
                info.class.as_ref().filter(|class| class.starts_with(bank)).and(info.bits()).unwrap_or(0)
                    / 32;
            changes[first] += i64::from(words);
            changes[last] -= i64::from(words);
        }
        let live = changes.into_iter().scan(0, |live, change| {
            *live += change;
            Some(*live as u32)
        });
        live.max().unwrap_or(0)
    };
    Pressure { vector: peak('v'), scalar: peak('s') }
}
