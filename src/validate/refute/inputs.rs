//! The inputs of one run: registers, memory, and what the outside answers to effects.
//!
//! Each is drawn from a seed when it is first read, in a way that suits its role. The source runs first
//! and knows which are pointers, and these get addresses far from each other.

use hashbrown::HashMap;

use super::memory::Place;
use super::roles::Role;
use crate::validate::approximate::encode;
use crate::validate::evaluate::{Bits, moderate, stir, stir_text};
use crate::validate::program::{Program, Space};

const INTEGER_EDGES: [u32; 12] =
    [0, 1, 31, 32, 0xff, 0x8000, 0xffff, 0x00ff_fffe, 0x0100_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];
/// The stack objects lie from here up, each in a range of its own.
const STACK: u64 = 0x80_0000;
const OBJECT_BITS: u32 = 16;
/// The high dwords of the addresses of symbols are from here up.
const SYMBOLS: u32 = 0x7000_0000;

/// The kinds of [`integer`] for indices and for other integers, and the kinds of [`float`], that each seed
/// draws from. Loops and guards want small numbers, and arithmetic does not.
const STYLES: [(&[u8], &[u8], &[u8]); 10] = [
    (&[0], &[3], &[0]),
    (&[0], &[4, 3], &[0, 0, 6]),
    (&[2], &[0, 3], &[1]),
    (&[0], &[4], &[4, 4, 0]),
    (&[0, 0, 1], &[3, 5], &[3]),
    (&[3], &[3], &[2]),
    (&[0, 2], &[2], &[6, 0]),
    (&[0, 1, 2, 3, 4, 5], &[0, 1, 2, 3, 4, 5], &[0, 1, 2, 3, 4, 5]),
    (&[0, 2], &[3], &[1, 7]),
    (&[4, 0], &[4], &[5, 2]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key<'a> {
    Register(&'a str, usize),
    /// An aligned dword.
    Memory(Place),
    Answer(u64),
}

/// What decides all the inputs of a run.
#[derive(Clone, Default)]
pub struct Trial<'a> {
    pub seed: u64,
    pub changes: HashMap<Key<'a>, u32>,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub key: Key<'a>,
    pub role: Role,
    pub value: u32,
}

pub struct Inputs<'a> {
    source: &'a Program,
    pub trial: Trial<'a>,
    /// In the order of their first reads.
    pub read: Vec<Input<'a>>,
    positions: HashMap<Key<'a>, usize>,
    objects: u64,
}

pub fn is_on_stack((space, address, _): Place) -> bool {
    space == Space::Private && (STACK..2 * STACK).contains(&address)
}

pub fn is_in_symbol((_, address, _): Place) -> bool {
    address >> 56 == u64::from(SYMBOLS >> 24)
}

fn integer(kind: u8, random: u64) -> u32 {
    let bits = random as u32;
    match kind {
        0 => 2 + bits % 10,
        1 => bits % 3,
        2 => bits % (32 << ((random >> 32) % 7)),
        3 => bits,
        4 => INTEGER_EDGES[bits as usize % INTEGER_EDGES.len()],
        _ => !(bits % 12),
    }
}

fn float(kind: u8, random: u64, width: u8) -> u128 {
    let (part, pick) = ((random >> 12) as f64 / (1u64 << 52) as f64, random >> 1 & 0x7ff);
    let scaled = |most: u64| (1.0 + part) * 2f64.powi((pick % (2 * most)) as i32 - most as i32);
    let size = match kind {
        0 => scaled(1),
        1 => return encode(part, width).unwrap_or(0),
        2 => scaled(7),
        // Sums and products of these are exact.
        3 => (pick % 12) as f64 / 2.0,
        4 if pick % 8 == 0 => {
            return u128::from(random >> 60) << (width / 2) | u128::from(random & 1) << (width - 1);
        }
        4 => [0.0, 1.0, 2.0, 0.5, f64::INFINITY, f64::NAN, f64::NAN][pick as usize % 7],
        5 => scaled([15, 126, 0, 600][usize::from(width / 16 - 1)]),
        6 => 0.0,
        _ => return encode(scaled(4), width).unwrap_or(0),
    };
    encode(size, width).unwrap_or(0) | u128::from(random & 1) << (width - 1)
}

/// A value for a role, in the style of `seed`.
pub fn draw(role: Role, seed: u64, random: u64) -> u32 {
    let (indices, integers, floats) = STYLES[seed as usize % STYLES.len()];
    let kind = |kinds: &[u8], salt| kinds[stir(random, salt) as usize % kinds.len()];
    let half = |salt| float(kind(floats, salt), stir(random, salt + 2), 16) as u32;
    match role {
        Role::Pointer => 0x10_0000 + (random as u32 & 0x3f_ff00),
        Role::Index => integer(kind(indices, 0), random),
        Role::Unknown if seed.is_multiple_of(4) => moderate(random) as u32,
        Role::Integer | Role::Unknown => integer(kind(integers, 0), random),
        Role::Halves => half(0) << 16 | half(1),
        Role::Single => float(kind(floats, 0), random, 32) as u32,
        Role::Double => (float(kind(floats, 0), random, 64) >> 32) as u32,
        Role::DoubleLow if floats.iter().any(|kind| matches!(kind, 3 | 4 | 6)) => 0,
        Role::DoubleLow => random as u32,
    }
}

impl<'a> Inputs<'a> {
    pub fn new(source: &'a Program, trial: Trial<'a>) -> Self {
        Self { source, trial, read: Vec::new(), positions: HashMap::new(), objects: 0 }
    }

    /// `usual` is its value unless the trial changes it. The bits in `zeros` are never set.
    fn input(&mut self, key: Key<'a>, role: Role, usual: impl FnOnce() -> u32, zeros: u32) -> Bits {
        let position = *self.positions.entry(key).or_insert_with(|| {
            let value = self.trial.changes.get(&key).copied().unwrap_or_else(usual) & !zeros;
            let mut formats = self.source.argument_formats.iter();
            let format =
                formats.find(|(register, _)| matches!(key, Key::Register(name, _) if name == register));
            let value = format.map_or(value, |(_, format)| format.make_valid(value));
            self.read.push(Input { key, role, value });
            self.read.len() - 1
        });
        let inputs = if role == Role::Pointer { 0 } else { 1 << (position % 64) };
        Bits { inputs, ..Bits::known(self.read[position].value.into()) }
    }

    pub fn register(&mut self, name: &'a str, lane: usize, role: Role) -> Bits {
        let (key, seed) = (Key::Register(name, lane), self.trial.seed);
        let drawn = draw(role, seed, stir(stir_text(lane as u64, name), seed));
        let usual = match name {
            _ if name.contains("stack.") => {
                self.objects += 1;
                (STACK + (self.objects << OBJECT_BITS)) as u32
            }
            _ if name.starts_with("dword 1 of") => SYMBOLS | drawn,
            _ if self.source.is_item_number(name) => lane as u32,
            "$vgpr1" | "$vgpr2" if self.source.is_kernel => 0,
            // These mostly number the groups, and most of the work is in the first.
            _ if self.source.is_kernel && role != Role::Pointer && name.starts_with("$sgpr") => {
                if seed % 3 == 2 { drawn % 3 } else { 0 }
            }
            _ => drawn,
        };
        self.input(key, role, || usual, self.source.zeros_of(name) as u32)
    }

    pub fn memory(&mut self, place @ (space, address, lane): Place, role: Role) -> Bits {
        let seed = self.trial.seed;
        let words = [(space == Space::Local).into(), address, lane as u64];
        self.input(Key::Memory(place), role, || draw(role, seed, words.into_iter().fold(seed, stir)), 0)
    }

    /// A dword that an effect gives back.
    pub fn answer(&mut self, key: u64, role: Role) -> Bits {
        let seed = self.trial.seed;
        self.input(Key::Answer(key), role, || draw(role, seed, stir(key, seed)), 0)
    }

    pub fn describe(&self) -> Vec<String> {
        let mut read = self.read.clone();
        read.sort_unstable_by_key(|input| input.key);
        let line = |Input { key, value, .. }| match key {
            Key::Register(name, lane) if name.starts_with("$vgpr") => {
                format!("{name} in lane {lane} = {value:#010x}")
            }
            Key::Register(name, _) => format!("{name} = {value:#010x}"),
            Key::Memory((space, address, _)) => format!("{space:?} memory at {address:#x} = {value:#010x}"),
            Key::Answer(_) => format!("an atomic or volatile access reads {value:#010x}"),
        };
        read.into_iter().map(line).collect()
    }
}
