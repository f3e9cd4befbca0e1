//! A generic register as a row of classes. Vectors, bitcasts, merges and undefined bits end here:
//! the e-graph sees only scalars of at most 64 bits, and all of their bits are defined.

use egg::Id;
use smallvec::SmallVec;

use crate::graph::Graph;
use crate::mir::Type;
use crate::rules::Width;
use crate::skeleton::Tuple;

#[derive(Clone, Debug)]
pub struct Value {
    /// The width of each part.
    pub width: Width,
    /// From the low bits up. `None` is undefined.
    pub parts: SmallVec<Option<Id>, 4>,
}

/// The widest part that `bits` bits divide into.
pub fn grain(bits: u32) -> Result<Width, String> {
    match bits {
        1 | 8 | 16 | 32 | 64 => Ok(bits as Width),
        _ if bits.is_multiple_of(32) && bits > 0 => Ok(32),
        _ if bits.is_multiple_of(16) && bits > 0 => Ok(16),
        _ => Err(format!("values of {bits} bits are not supported")),
    }
}

/// The width of the parts in which registers hold a type: short lanes go together.
pub fn register_grain(ty: Type) -> Result<Width, String> {
    if ty.lanes > 1 && ty.lane_bits < 32 { Ok(32) } else { grain(ty.lane_bits) }
}

impl Value {
    pub fn scalar(class: Id, graph: &Graph) -> Self {
        Self { width: graph[class].width, parts: SmallVec::from([Some(class)]) }
    }

    pub fn undefined(bits: u32, width: Width) -> Self {
        Self { width, parts: std::iter::repeat_n(None, bits.div_ceil(width.into()) as usize).collect() }
    }

    /// Adds undefined bits at the top.
    pub fn widen(mut self, bits: u32) -> Self {
        self.parts.resize(bits.div_ceil(self.width.into()) as usize, None);
        self
    }

    /// The same bits in parts of another width. Undefined bits that share a part become zeros.
    pub fn regroup(&self, width: Width, graph: &mut Graph) -> Self {
        let mut parts = self.parts.clone();
        if width > self.width {
            let groups = self.parts.chunks((width / self.width).into());
            parts = groups.map(|group| join(group, self.width, width, graph)).collect();
        }
        let mut current = self.width;
        while current > width {
            current /= 2;
            parts = parts
                .iter()
                .flat_map(|part| part.map_or([None; 2], |part| halves(part, graph).map(Some)))
                .collect();
        }
        Self { width, parts }
    }

    /// Its parts, with a zero for each that is undefined.
    pub fn defined(&self, graph: &mut Graph) -> SmallVec<Id, 4> {
        self.parts.iter().map(|part| part.unwrap_or_else(|| graph.constant(0, self.width))).collect()
    }

    /// The whole value as one class.
    pub fn class(&self, width: Width, graph: &mut Graph) -> Id {
        self.regroup(width, graph).defined(graph)[0]
    }

    /// `bits` bits from bit `offset`.
    pub fn slice(&self, offset: u32, bits: u32, graph: &mut Graph) -> Result<Self, String> {
        let own = u32::from(self.width);
        if offset + bits > own * self.parts.len() as u32 {
            return Err("the bits lie outside the value".into());
        }
        if offset == 0 && bits < own && grain(bits)? as u32 == bits {
            let (trunc, width) = (graph.book().words.trunc, bits as Width);
            return Ok(Self {
                width,
                parts: SmallVec::from([self.parts[0].map(|part| graph.apply(trunc, width, &[part]))]),
            });
        }
        let width = 1 << (own | offset | bits).trailing_zeros();
        if width < own.min(8) {
            return Err("the bits do not start and end on a byte".into());
        }
        let parts = self.regroup(width as Width, graph).parts;
        Ok(Self {
            width: width as Width,
            parts: parts[(offset / width) as usize..][..(bits / width) as usize].into(),
        })
    }

    /// Values side by side, each of which has `bits` bits.
    pub fn concatenate(values: &[Self], bits: u32, graph: &mut Graph) -> Result<Self, String> {
        let width = match values {
            [first, ..] if values.iter().all(|value| value.width == first.width) => first.width,
            _ => grain(bits)?,
        };
        let count = (bits / u32::from(width)) as usize;
        let parts = values.iter().flat_map(|value| value.regroup(width, graph).parts.into_iter().take(count));
        Ok(Self { width, parts: parts.collect() })
    }

    /// The value as the contents of a register. Undefined bits stay so, and cost nothing.
    pub fn tuple(&self, graph: &mut Graph) -> Tuple {
        let size = u32::from(self.width).div_ceil(32);
        let groups = self.parts.chunks(usize::from(32 / self.width).max(1));
        let words = size * groups.len() as u32;
        let pieces = groups.zip(0..).filter_map(|(group, index)| {
            let piece = if group[1..].iter().all(Option::is_none) {
                group[0]
            } else {
                join(group, self.width, 32, graph)
            };
            Some((index * size, piece?))
        });
        Tuple { words, pieces: pieces.collect() }
    }
}

/// The low and the high half of a class.
fn halves(class: Id, graph: &mut Graph) -> [Id; 2] {
    let (words, width) = (&graph.book().words, graph[class].width / 2);
    let joined = graph.operands(class, words.concat).next().map(|halves| [halves[1], halves[0]]);
    joined.unwrap_or_else(|| [words.trunc, words.hi].map(|op| graph.apply(op, width, &[class])))
}

/// One class of `to` bits from parts of `from` bits. Parts may be missing at the top.
fn join(parts: &[Option<Id>], from: Width, to: Width, graph: &mut Graph) -> Option<Id> {
    let words = &graph.book().words;
    match parts {
        [] => None,
        [only] if from == to => *only,
        [first, rest @ ..] if rest.iter().all(Option::is_none) => {
            first.map(|low| graph.apply(words.zext, to, &[low]))
        }
        _ => {
            let (low, high) = parts.split_at(parts.len().min((to / 2 / from).into()));
            let halves = [high, low]
                .map(|half| join(half, from, to / 2, graph).unwrap_or_else(|| graph.constant(0, to / 2)));
            Some(graph.apply(words.concat, to, &halves))
        }
    }
}
