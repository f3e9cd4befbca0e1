//! Short copies of memory. The legalizer moves eight bytes at a time, where one access takes sixteen.

use hashbrown::HashMap;

use super::Expander;
use crate::mir::{Type, VReg};

/// llc has made loops of the longer ones.
const MAX_BYTES: u128 = 1024;

/// Each load holds four registers until its store.
const MAX_LOADS_IN_FLIGHT: usize = 8;

pub fn mentions_one(line: &str) -> bool {
    line.contains("@llvm.memcpy.")
}

impl Expander<'_> {
    pub(super) fn copy_memory(&mut self, constants: &HashMap<VReg, Vec<u128>>) -> Option<()> {
        let ([to, from, length], [write, read]) =
            (&self.source.virtual_uses().collect::<Vec<_>>()[..], &self.source.memory[..])
        else {
            return None;
        };
        let bytes =
            *constants.get(length)?.first().filter(|&&bytes| bytes <= MAX_BYTES && bytes % 4 == 0)? as u64;
        if [write, read].iter().any(|access| access.volatile || access.align < 4)
            || !write.store
            || !read.load
        {
            return None;
        }
        // The pieces have no alias information, so llc cannot move a load above a store.
        let offsets: Vec<_> = (0..bytes).step_by(16).collect();
        for batch in offsets.chunks(MAX_LOADS_IN_FLIGHT) {
            let mut values = Vec::new();
            for &offset in batch {
                let ty = Type { lanes: (bytes - offset).min(16) as u32 / 4, ..Type::scalar(32) };
                values.push(self.build_load(read, *from, offset, ty)?);
            }
            for (&offset, value) in batch.iter().zip(values) {
                self.build_store(write, *to, offset, value)?;
            }
        }
        Some(())
    }
}
