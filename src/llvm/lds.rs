//! Restores the facts about LDS that GlobalISel loses: absolute addresses, and the alias scopes of LDS DMA.

use hashbrown::HashMap;

use super::Unit;
use super::ir::{Definition, global_name};
use super::rewrite::text::items;
use crate::mir::{Function, Instruction, Module, Operand};
use crate::report::Failure;

/// The addresses that llc's LDS lowering has assigned, by variable name. Outside a kernel the legalizer
/// ignores them, and emits a trap.
pub struct LdsAddresses(HashMap<String, u32>);

impl LdsAddresses {
    pub fn parse(ir: &str) -> Self {
        let parse_variable = |line: &str| {
            let (definition, node) = line.strip_prefix('@')?.split_once(", !absolute_symbol ")?;
            let prefix = format!("{} = !{{i32 ", node.split(',').next()?);
            let range = ir.lines().find_map(|line| line.strip_prefix(&prefix))?;
            // The legalizer handles these two kinds, and must count the named barriers.
            let is_handled =
                ["llvm.amdgcn.module.lds ", "amdgcn.named.barrier"].iter().any(|it| line.contains(it));
            let address = range.split(',').next()?.parse().ok()?;
            (definition.contains(" addrspace(3) ") && !is_handled).then(|| (global_name(definition), address))
        };
        Self(ir.lines().filter_map(parse_variable).collect())
    }

    /// Whether `definition` is not a kernel and uses one of the variables.
    pub fn is_needed_by(&self, definition: &Definition) -> bool {
        !self.0.is_empty()
            && !definition.head.contains(" amdgpu_kernel ")
            && definition.globals().any(|name| self.0.contains_key(&name))
    }

    /// Replaces the variables by their addresses in `function`, which is not legalized yet.
    pub fn substitute(&self, function: &mut Function) {
        if function.frame.is_entry {
            return;
        }
        for instruction in function.body.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            if let ("G_GLOBAL_VALUE", [Operand::Other(variable)]) =
                (&*instruction.opcode, &*instruction.operands)
                && let Some(&address) =
                    variable.strip_prefix('@').and_then(|name| self.0.get(&global_name(name)))
            {
                instruction.opcode = "G_CONSTANT".into();
                instruction.operands =
                    vec![Operand::Constant { bits: address.into(), text: format!("i32 {address}") }];
            }
        }
    }
}

/// The alias metadata of each LDS DMA instruction of each function, in layout order.
///
/// GlobalISel's selector drops it. SIInsertWaitcnts then takes every LDS access that has alias metadata to be
/// independent of the DMA, and inserts no wait.
pub struct DmaAliasScopes(Vec<(String, Vec<String>)>);

impl DmaAliasScopes {
    pub fn collect(module: &Module) -> Self {
        let collect_metadata = |function: &Function| {
            let dmas = function.body.instructions().filter(|instruction| is_dma(instruction));
            let accesses = dmas.map(|dma| dma.memory.last().map_or("()", |access| &access.text));
            (function.name.clone(), accesses.map(extract_alias_metadata).collect::<Vec<_>>())
        };
        Self(module.functions.iter().map(collect_metadata).filter(|(_, all)| !all.is_empty()).collect())
    }

    /// Attaches the metadata to the selected instructions. A function fails if their number has changed.
    pub fn restore(&self, unit: &mut Unit) {
        for (name, all_metadata) in &self.0 {
            let function = unit.module.functions.iter_mut().filter(|function| function.name == *name);
            let blocks = function.flat_map(|function| &mut function.body.blocks);
            let dmas: Vec<_> =
                blocks.flat_map(|block| &mut block.instructions).filter(|it| is_dma(it)).collect();
            if dmas.len() != all_metadata.len() {
                unit.fail(
                    name,
                    Failure::general("pass-through", "the number of LDS DMA instructions changed"),
                );
                continue;
            }
            for (dma, metadata) in dmas.into_iter().zip(all_metadata) {
                for access in dma.memory.iter_mut().filter(|it| extract_alias_metadata(&it.text).is_empty()) {
                    access.text.insert_str(access.text.len() - 1, metadata);
                }
            }
        }
    }
}

/// Whether `text` names an LDS DMA intrinsic.
pub fn mentions_dma(text: &str) -> bool {
    ["amdgcn.global.load.lds", "amdgcn.load.to.lds", ".buffer.load.lds"]
        .iter()
        .any(|name| text.contains(name))
}

fn is_dma(instruction: &Instruction) -> bool {
    let name = instruction.name();
    mentions_dma(name)
        || name.starts_with("GLOBAL_LOAD_LDS_")
        || name.starts_with("BUFFER_LOAD_") && name.contains("_LDS_")
}

/// Returns the alias fields of the memory operand `text`, each preceded by a comma.
fn extract_alias_metadata(text: &str) -> String {
    let is_alias_field =
        |field: &&str| ["!tbaa ", "!alias.scope ", "!noalias"].iter().any(|it| field.starts_with(it));
    items(&text[1..text.len() - 1])
        .into_iter()
        .filter(is_alias_field)
        .flat_map(|field| [", ", field])
        .collect()
}
