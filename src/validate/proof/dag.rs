//! Shared terms in a normal form, so that most equal values are the same node.
//!
//! Whatever only moves bits is a concatenation of slices, and sums are flat (see `linear`). Bits that
//! are known to be zero at either end of a value are a constant piece of it, so there is no separate
//! analysis of them. Proofs trust these identities, and a test compares them with the evaluator.

use eggsel_verify::{FunctionId, Primitive, Width, mask};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

pub type Ids = SmallVec<Id, 4>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u128),
    /// Bits that the source leaves to the selector.
    Undefined,
    /// A function of the operands of which nothing is known but this number.
    Unknown(u64),
    /// The operand's bits from this one up.
    Slice(Width),
    /// From the low bits up.
    Concat,
    /// Copies of one bit.
    Repeat,
    /// A constant, and then a factor for each operand, which is read as unsigned.
    Sum(Box<[u128]>),
    /// Of two unsigned numbers, without overflow.
    Product,
    Primitive(Primitive),
    Call(FunctionId),
    /// The operand for the predecessor from which a lane last entered this block.
    Choice(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub width: Width,
    pub operands: Ids,
}

#[derive(Default)]
pub struct Dag {
    nodes: Vec<Node>,
    ids: HashMap<Node, Id>,
    slices: HashMap<(Id, Width, Width), Id>,
}

impl std::ops::Index<Id> for Dag {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Dag {
    /// The id that the next new node gets.
    pub fn end(&self) -> Id {
        Id(self.nodes.len() as u32)
    }

    /// A node exactly as it is given.
    pub fn node(&mut self, kind: Kind, width: Width, operands: &[Id]) -> Id {
        *self.ids.entry(Node { kind, width, operands: operands.into() }).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: u128, width: Width) -> Id {
        self.node(Kind::Constant(value & mask(width)), width, &[])
    }

    pub fn value(&self, id: Id) -> Option<u128> {
        if let Kind::Constant(value) = self[id].kind { Some(value) } else { None }
    }

    pub fn pieces(&self, id: Id) -> Ids {
        if self[id].kind == Kind::Concat { self[id].operands.clone() } else { SmallVec::from([id]) }
    }

    pub fn is_undefined(&self, id: Id) -> bool {
        self[id].kind == Kind::Undefined
    }

    /// `id` with zeros for its undefined bits.
    pub fn defined(&mut self, id: Id) -> Id {
        let mut pieces = self.pieces(id);
        if !pieces.iter().any(|&piece| self.is_undefined(piece)) {
            return id;
        }
        for piece in &mut pieces {
            if self.is_undefined(*piece) {
                *piece = self.constant(0, self[*piece].width);
            }
        }
        self.concat(&pieces)
    }

    /// How many bits are seen to be zero at the low end and at the high end.
    pub fn zeros(&self, id: Id) -> (Width, Width) {
        let pieces = self.pieces(id);
        let count = |piece: Id, count: fn(u128, Width) -> u32| {
            let width = self[piece].width;
            self.value(piece).map_or(0, |value| count(value, width).min(width.into()) as Width)
        };
        (
            count(pieces[0], |value, _| value.trailing_zeros()),
            count(pieces[pieces.len() - 1], |value, width| (value << (128 - width)).leading_zeros()),
        )
    }

    /// `id` moved up by `low` bits, among zeros.
    pub fn pad(&mut self, id: Id, low: Width, width: Width) -> Id {
        let high = width - low - self[id].width;
        let mut pieces = Ids::new();
        pieces.extend((low > 0).then(|| self.constant(0, low)));
        pieces.push(id);
        pieces.extend((high > 0).then(|| self.constant(0, high)));
        self.concat(&pieces)
    }

    pub fn resize(&mut self, id: Id, width: Width) -> Id {
        if width <= self[id].width { self.slice(id, 0, width) } else { self.pad(id, 0, width) }
    }

    /// Whether `part` has been found to be the low bits of `whole`.
    pub fn is_low_part(&self, part: Id, whole: Id) -> bool {
        self.slices.get(&(whole, 0, self[part].width)) == Some(&part)
    }

    pub fn sign(&mut self, id: Id) -> Id {
        self.slice(id, self[id].width - 1, 1)
    }

    pub fn repeat(&mut self, bit: Id, width: Width) -> Id {
        match self[bit].kind {
            _ if width == 1 => bit,
            Kind::Constant(value) => self.constant(value.wrapping_neg(), width),
            _ => self.node(Kind::Repeat, width, &[bit]),
        }
    }

    pub fn slice(&mut self, id: Id, offset: Width, width: Width) -> Id {
        if width == self[id].width {
            return id;
        }
        if let Some(&known) = self.slices.get(&(id, offset, width)) {
            return known;
        }
        let (Node { kind, operands, width: own }, end) = (self[id].clone(), offset + width);
        // A short value may have been computed alone, or in a register with something else.
        let is_short = matches!((offset, width), (0, 1 | 16) | (16, 16));
        let sliced = |dag: &mut Self, operands: &[Id]| -> Ids {
            operands.iter().map(|&operand| dag.slice(operand, offset, width)).collect()
        };
        let slice = match kind {
            Kind::Constant(value) => self.constant(value >> offset, width),
            Kind::Undefined => self.node(Kind::Undefined, width, &[]),
            Kind::Repeat => self.repeat(operands[0], width),
            Kind::Slice(start) => self.slice(operands[0], start + offset, width),
            Kind::Concat => {
                let (mut start, mut pieces) = (0, Ids::new());
                for piece in operands {
                    let (from, to) = (start.max(offset), end.min(start + self[piece].width));
                    pieces.extend((from < to).then(|| self.slice(piece, from - start, to - from)));
                    start += self[piece].width;
                }
                self.concat(&pieces)
            }
            Kind::Sum(factors) if end < own => {
                let low = self.truncated_sum(&factors, &operands, end);
                self.slice(low, offset, width)
            }
            Kind::Product if is_short && offset == 0 && operands.iter().any(|&x| self[x].width > width) => {
                let [a, b] = [0, 1].map(|index| self.resize(operands[index], width));
                self.multiply(a, b)
            }
            Kind::Primitive(Primitive::Not) => {
                let inner = self.slice(operands[0], offset, width);
                self.not(inner)
            }
            Kind::Primitive(op @ (Primitive::And | Primitive::Or | Primitive::Xor)) if is_short => {
                let operands = sliced(self, &operands);
                self.bitwise(op, operands[0], operands[1])
            }
            Kind::Primitive(Primitive::Select) if is_short => {
                let arms = sliced(self, &operands[1..]);
                self.select(operands[0], arms[0], arms[1])
            }
            Kind::Choice(block) if is_short => {
                let inputs = sliced(self, &operands);
                self.choice(block, &inputs)
            }
            _ => self.node(Kind::Slice(offset), width, &[id]),
        };
        self.slices.insert((id, offset, width), slice);
        slice
    }

    pub fn concat(&mut self, parts: &[Id]) -> Id {
        let mut pieces = Ids::new();
        for mut high in parts.iter().flat_map(|&part| self.pieces(part)).collect::<Ids>() {
            while let Some(fused) = pieces.last().copied().and_then(|low| self.fuse(low, high)) {
                pieces.pop();
                high = fused;
            }
            pieces.push(high);
        }
        match pieces[..] {
            [only] => only,
            _ => self.node(Kind::Concat, pieces.iter().map(|&piece| self[piece].width).sum(), &pieces),
        }
    }

    /// One piece for two that follow each other.
    fn fuse(&mut self, low: Id, high: Id) -> Option<Id> {
        let (below, width) = (self[low].width, self[low].width + self[high].width);
        let repeated = |id: Id| match self[id].kind {
            Kind::Repeat => Some(self[id].operands[0]),
            _ => (self[id].width == 1).then_some(id),
        };
        let fused = match (&self[low].kind, &self[high].kind) {
            (&Kind::Constant(a), &Kind::Constant(b)) => self.constant(a | b << below, width),
            (Kind::Undefined, Kind::Undefined) => self.node(Kind::Undefined, width, &[]),
            _ if repeated(low).is_some() && repeated(low) == repeated(high) => {
                self.repeat(repeated(low)?, width)
            }
            (Kind::Primitive(Primitive::Not), Kind::Primitive(Primitive::Not)) => {
                let fused = self.fuse(self[low].operands[0], self[high].operands[0])?;
                self.not(fused)
            }
            (_, &Kind::Slice(start)) if start >= below => {
                let whole = self[high].operands[0];
                (self.slice(whole, start - below, below) == low)
                    .then(|| self.slice(whole, start - below, width))?
            }
            _ => return None,
        };
        (self[fused].kind != Kind::Concat).then_some(fused)
    }

    /// Builds `make` on the bits between the zeros that `count` finds in the operands.
    pub fn between_zeros(
        &mut self,
        operands: &[Id],
        count: fn(Width, Width) -> Width,
        make: impl FnOnce(&mut Self, &[Id]) -> Id,
    ) -> Option<Id> {
        let width = self[operands[0]].width;
        let zeros = operands.iter().map(|&operand| self.zeros(operand));
        let (low, high) =
            zeros.reduce(|a, b| (count(a.0, b.0), count(a.1, b.1))).filter(|&zeros| zeros != (0, 0))?;
        if u32::from(low) + u32::from(high) >= width.into() {
            return Some(self.constant(0, width));
        }
        let inner: Ids =
            operands.iter().map(|&operand| self.slice(operand, low, width - low - high)).collect();
        let made = make(self, &inner);
        Some(self.pad(made, low, width))
    }

    pub fn choice(&mut self, block: usize, inputs: &[Id]) -> Id {
        if inputs.iter().all(|&input| input == inputs[0]) {
            return inputs[0];
        }
        let width = self[inputs[0]].width;
        let undefined_on_top = |&input: &Id| {
            self.pieces(input).last().filter(|&&top| self.is_undefined(top)).map_or(0, |&top| self[top].width)
        };
        if let Some(open @ 1..) = inputs.iter().map(undefined_on_top).min() {
            let low: Ids = inputs.iter().map(|&input| self.slice(input, 0, width - open)).collect();
            let pieces = [self.choice(block, &low), self.node(Kind::Undefined, open, &[])];
            return self.concat(&pieces);
        }
        let inputs: Ids = inputs
            .iter()
            .map(|&input| if self.is_undefined(input) { input } else { self.defined(input) })
            .collect();
        self.between_zeros(&inputs, Ord::min, |dag, inner| dag.choice(block, inner))
            .unwrap_or_else(|| self.node(Kind::Choice(block), width, &inputs))
    }
}
