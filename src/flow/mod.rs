//! The control flow of a function: order, loops, divergent joins, and where a value is in scope.
//!
//! It takes structurized MIR, in which every divergent branch is an `SI_IF`, `SI_ELSE` or
//! `SI_LOOP`. Scope is dominance with one change: a value made inside a loop that lanes leave at
//! different times is not in scope after it. It gets out only through a phi.

mod uniformity;

use hashbrown::HashMap;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

pub use uniformity::{Uniformity, is_always_scalar};

use crate::extract::Cost;
use crate::function::Failure;
use crate::mir::{Body, Instruction, Operand};
use crate::target::CostModel;

/// A block, by its rank in reverse post-order. A block comes after those that dominate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub usize);

/// A point in the function. Points grow with [`BlockId`], and within a block with time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point(u32);

impl Point {
    pub const ENTRY: Self = Self(0);
    pub const NEVER: Self = Self(u32::MAX);
    /// Between two instructions there is room for phi inputs and for conversions.
    const STRIDE: u32 = 4;

    pub fn before(self) -> Self {
        Self(self.0 - 1)
    }

    /// How many instructions later `later` is.
    pub fn distance_to(self, later: Self) -> u32 {
        later.0.saturating_sub(self.0) / Self::STRIDE
    }

    pub fn after(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct Block<'a> {
    /// Its index in the function's layout.
    pub layout: usize,
    pub instructions: &'a [Instruction],
    pub predecessors: Vec<BlockId>,
    /// Where its phis are defined.
    pub start: Point,
    /// The last point before its terminators.
    pub end: Point,
    /// The point after them.
    pub last: Point,
    /// Lanes that took different paths meet here.
    pub divergent_join: bool,
    /// The header of the innermost loop that holds it.
    innermost: Option<BlockId>,
    /// For a loop header: the header of the loop around its loop.
    outer: Option<BlockId>,
    /// For a loop header: lanes leave its loop at different times.
    divergent_loop: bool,
    /// For a loop header: the last block of its loop.
    loop_end: BlockId,
    depth: u32,
    dominator: Option<BlockId>,
    /// The nearest block whose values are in scope here.
    pub scope: Option<BlockId>,
    /// The nearest block in the chain of scopes that is in fewer loops.
    shallower: Option<BlockId>,
    /// Its interval in a walk of the scope tree.
    span: (usize, usize),
}

pub struct Flow<'a> {
    costs: &'a CostModel,
    blocks: Vec<Block<'a>>,
    by_number: HashMap<u32, BlockId>,
    /// The block and instruction at every [`Point::STRIDE`]th point.
    points: Vec<(BlockId, Option<&'a Instruction>)>,
}

impl<'a> std::ops::Index<BlockId> for Flow<'a> {
    type Output = Block<'a>;

    fn index(&self, block: BlockId) -> &Block<'a> {
        &self.blocks[block.0]
    }
}

fn is_divergent_branch(instruction: &Instruction) -> bool {
    matches!(instruction.opcode.as_str(), "SI_IF" | "SI_ELSE" | "SI_LOOP")
}

fn is_terminator(instruction: &Instruction) -> bool {
    const PREFIXES: [&str; 7] =
        ["G_BR", "S_BRANCH", "S_CBRANCH", "S_ENDPGM", "SI_RETURN", "SI_TCRETURN", "SI_CS_CHAIN"];
    is_divergent_branch(instruction) || PREFIXES.iter().any(|prefix| instruction.opcode.starts_with(prefix))
}

impl<'a> Flow<'a> {
    pub fn new(body: &'a Body, costs: &'a CostModel) -> Result<Self, Failure> {
        let fail = |reason: String| Failure::new("control flow", None, reason);
        if body.blocks.is_empty() {
            return Err(fail("the function has no blocks".into()));
        }
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: HashMap<u32, NodeIndex> =
            body.blocks.iter().map(|b| (b.number, graph.add_node(()))).collect();
        for (layout, block) in body.blocks.iter().enumerate() {
            for (number, _) in &block.successors {
                let successor =
                    nodes.get(number).ok_or_else(|| fail(format!("bb.{number} does not exist")))?;
                graph.update_edge(NodeIndex::new(layout), *successor, ());
            }
        }
        let mut walk = DfsPostOrder::new(&graph, NodeIndex::new(0));
        let mut order: Vec<_> = std::iter::from_fn(|| walk.next(&graph)).collect();
        order.reverse();
        let by_number: HashMap<_, _> = order
            .iter()
            .enumerate()
            .map(|(rank, node)| (body.blocks[node.index()].number, BlockId(rank)))
            .collect();
        if let Some(block) = body.blocks.iter().find(|block| !by_number.contains_key(&block.number)) {
            return Err(fail(format!("bb.{} cannot be reached", block.number)));
        }

        let dominators = dominators::simple_fast(&graph, NodeIndex::new(0));
        let id = |node: NodeIndex| by_number[&body.blocks[node.index()].number];
        let mut flow = Self { costs, blocks: Vec::new(), by_number: by_number.clone(), points: Vec::new() };
        for &node in &order {
            let mut predecessors: Vec<_> =
                graph.neighbors_directed(node, petgraph::Incoming).map(id).collect();
            predecessors.sort_unstable();
            flow.push(body, node.index(), predecessors, dominators.immediate_dominator(node).map(id));
        }
        flow.find_loops().map_err(fail)?;
        flow.find_divergence(body);
        flow.find_scopes();
        Ok(flow)
    }

    fn push(
        &mut self,
        body: &'a Body,
        layout: usize,
        predecessors: Vec<BlockId>,
        dominator: Option<BlockId>,
    ) {
        let (id, first) = (BlockId(self.blocks.len()), self.points.len());
        let instructions = &body.blocks[layout].instructions[..];
        let point = |index: usize| Point((first + index) as u32 * Point::STRIDE);
        let before_terminators =
            instructions.iter().take_while(|instruction| !is_terminator(instruction)).count();
        self.points.push((id, None));
        self.points.extend(instructions.iter().map(|instruction| (id, Some(instruction))));
        self.points.push((id, None));
        self.blocks.push(Block {
            layout,
            instructions,
            predecessors,
            start: point(0),
            end: point(before_terminators + 1).before().before(),
            last: point(instructions.len() + 1),
            divergent_join: false,
            innermost: None,
            outer: None,
            divergent_loop: false,
            loop_end: id,
            depth: 0,
            dominator,
            scope: None,
            shallower: None,
            span: (0, 1),
        });
    }

    /// Finds natural loops, inner ones first.
    fn find_loops(&mut self) -> Result<(), String> {
        for header in self.ids().rev() {
            let mut pending: Vec<_> =
                self[header].predecessors.iter().copied().filter(|&p| p >= header).collect();
            if !pending.is_empty() {
                self.blocks[header.0].innermost = Some(header);
            }
            while let Some(block) = pending.pop() {
                if block < header {
                    return Err("a loop has more than one entry".into());
                }
                let entered = match self.loops(block).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(outermost) => {
                        self.blocks[outermost.0].outer = Some(header);
                        outermost
                    }
                    None => {
                        self.blocks[block.0].innermost = Some(header);
                        block
                    }
                };
                pending.extend(&self[entered].predecessors);
            }
        }
        for block in self.ids() {
            for header in self.loops(block).collect::<Vec<_>>() {
                self.blocks[header.0].loop_end = block;
                self.blocks[block.0].depth += 1;
            }
        }
        Ok(())
    }

    fn find_divergence(&mut self, body: &Body) {
        for block in self.ids() {
            for branch in
                self[block].instructions.iter().filter(|instruction| is_divergent_branch(instruction))
            {
                for (number, _) in &body.blocks[self[block].layout].successors {
                    let successor = self.by_number[number];
                    if branch.opcode != "SI_LOOP" && branch.operands.contains(&Operand::Block(*number)) {
                        self.blocks[successor.0].divergent_join = true;
                    }
                    for header in self.loops_left(block, successor).collect::<Vec<_>>() {
                        self.blocks[header.0].divergent_loop = true;
                    }
                }
            }
        }
        for block in self.ids() {
            if self[block].predecessors.iter().any(|&from| self.divergent_loop_left(from, block).is_some()) {
                self.blocks[block.0].divergent_join = true;
            }
        }
    }

    fn find_scopes(&mut self) {
        for block in self.ids() {
            let mut scope = self[block].dominator;
            while let Some(header) = scope.and_then(|from| self.divergent_loop_left(from, block)) {
                scope = self[header].dominator;
            }
            let shallower = std::iter::successors(scope, |&outer| self[outer].shallower)
                .find(|&outer| self[outer].depth < self[block].depth);
            (self.blocks[block.0].scope, self.blocks[block.0].shallower) = (scope, shallower);
        }
        let mut sizes = vec![1; self.blocks.len()];
        for block in self.ids().rev() {
            if let Some(scope) = self[block].scope {
                sizes[scope.0] += sizes[block.0];
            }
        }
        let mut next = vec![1; self.blocks.len()];
        self.blocks[0].span = (0, sizes[0]);
        for block in self.ids() {
            if let Some(scope) = self[block].scope {
                let first = next[scope.0];
                next[scope.0] += sizes[block.0];
                next[block.0] = first + 1;
                self.blocks[block.0].span = (first, first + sizes[block.0]);
            }
        }
    }

    /// The headers of the loops around a block, from the inside out.
    fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self[block].innermost, |&header| self[header].outer)
    }

    fn loops_left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = BlockId> {
        self.loops(from).take_while(move |&header| self.loops(to).all(|other| other != header))
    }

    fn divergent_loop_left(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        self.loops_left(from, to).filter(|&header| self[header].divergent_loop).last()
    }

    /// The last block of the outermost loop that holds `to` and not `from`.
    pub fn end_of_loop_entered(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        self.loops_left(to, from).last().map(|header| self[header].loop_end)
    }

    pub fn in_divergent_loop(&self, block: BlockId) -> bool {
        self.loops(block).any(|header| self[header].divergent_loop)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(BlockId)
    }

    pub fn numbered(&self, number: u32) -> Option<BlockId> {
        self.by_number.get(&number).copied()
    }

    /// Every instruction with its point, in the order of points.
    pub fn instructions(&self) -> impl Iterator<Item = (Point, &'a Instruction)> {
        let points = (0..).map(|index| Point(index * Point::STRIDE));
        points.zip(&self.points).filter_map(|(point, &(_, instruction))| Some((point, instruction?)))
    }

    pub fn block_of(&self, point: Point) -> BlockId {
        self.points[(point.0 / Point::STRIDE) as usize].0
    }

    pub fn instruction_at(&self, point: Point) -> Option<&'a Instruction> {
        self.points.get((point.0 / Point::STRIDE) as usize)?.1
    }

    /// Whether the values of `outer` are in scope in `inner`.
    pub fn encloses(&self, outer: BlockId, inner: BlockId) -> bool {
        (self[outer].span.0..self[outer].span.1).contains(&self[inner].span.0)
    }

    /// Whether a value made at `made` can be read at `read`.
    pub fn reaches(&self, made: Point, read: Point) -> bool {
        made < read && self.encloses(self.block_of(made), self.block_of(read))
    }

    /// The innermost block that encloses both.
    pub fn common_scope(&self, a: BlockId, b: BlockId) -> BlockId {
        let mut scopes = std::iter::successors(Some(a.min(b)), |&block| self[block].scope);
        scopes.find(|&block| self.encloses(block, a.max(b))).unwrap_or(BlockId(0))
    }

    /// The latest point by which a value must exist to be read at both points.
    pub fn meet(&self, a: Point, b: Point) -> Point {
        let scope = self.common_scope(self.block_of(a), self.block_of(b));
        a.min(b).min(self[scope].last)
    }

    /// The block in the fewest loops between `earliest` and `latest`; of those, the latest.
    pub fn cheapest_between(&self, earliest: BlockId, latest: BlockId) -> BlockId {
        let candidates = std::iter::successors(Some(latest), |&block| self[block].shallower);
        candidates.take_while(|&block| self.encloses(earliest, block)).last().unwrap_or(latest)
    }

    /// For a value of `made` that is read out of its scope in `read`: the block whose phi carries it.
    pub fn exit_towards(&self, made: BlockId, read: BlockId) -> Option<BlockId> {
        let dominators = || std::iter::successors(Some(read), |&block| self[block].dominator);
        dominators().take_while(|&block| block >= made).find(|&block| block == made)?;
        dominators().take_while(|&block| block > made && !self.encloses(made, block)).last()
    }

    /// How often a block is assumed to run.
    pub fn weight(&self, block: BlockId) -> Cost {
        self.costs.loop_weight(self[block].depth)
    }
}
