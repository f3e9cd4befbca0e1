//! The instructions that the search may use on one processor, and what it finds out about each by
//! running it. No instruction is named here: a new one needs only its semantics and its encoding.

use fastrand::Rng;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::circuit::{Circuit, Kind, ones};
use super::invert::{Bits, Inverter};
use super::samples::draw;
use crate::extract::Cost;
use crate::graph::Rulebook;
use crate::rules::{FunctionId, MAX_ARITY, Width};
use crate::target::{Access, Encoding, Field, Input, Place, Read, Target};

/// How often an instruction is run to learn one thing about it.
const PROBES: usize = 24;
/// An operand of which no more bits matter is a shift amount, an offset or a length.
const AMOUNT_BITS: u32 = 6;

/// Which registers a sequence works on. A lane mask belongs with the vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar,
    Vector,
}

impl Bank {
    pub fn of(place: Place) -> Option<Self> {
        match place {
            Place::Sgpr | Place::Scc => Some(Self::Scalar),
            Place::Vgpr | Place::Mask => Some(Self::Vector),
            Place::Address(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Word,
    Amount,
    /// A lane mask or SCC.
    Condition,
    /// A part of the instruction, and so a constant.
    Field,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub role: Role,
    pub width: Width,
    /// The bits that can change the result.
    pub live: u64,
    /// It can read the high half of a register.
    pub reads_halves: bool,
    /// The nearest earlier operand that it may be exchanged with.
    pub twin: Option<usize>,
    /// Running the instruction backwards says something about it.
    pub solvable: bool,
}

pub struct Instruction {
    pub function: FunctionId,
    pub circuit: Circuit,
    pub slots: SmallVec<Slot, MAX_ARITY>,
    pub place: Place,
    pub has_floats: bool,
    /// It takes the bits of its first operand from its second, and the others from its third.
    pub joins: bool,
    /// The least that it can cost.
    pub price: Cost,
    encodings: Vec<Encoding>,
}

/// What an operand is given, as far as its cost goes. A register is named by a number.
#[derive(Clone, Copy)]
pub enum Given {
    Register(usize, Place),
    Constant(u64),
}

pub struct Catalog {
    scalar: Vec<Instruction>,
    vector: Vec<Instruction>,
}

impl Catalog {
    pub fn new(book: &Rulebook) -> Self {
        let mut all: Vec<_> = book.encodings.iter().collect();
        all.sort_by_key(|(function, _)| **function);
        let all =
            all.into_iter().filter_map(|(&function, encodings)| Instruction::new(book, function, encodings));
        let mut all: Vec<_> = all.collect();
        // Among equals, what is quick to run goes first.
        all.sort_by_key(|instruction| (instruction.price, instruction.circuit.active.len()));
        let mut seen = HashSet::new();
        all.retain(|instruction| seen.insert((instruction.place, instruction.fingerprint())));
        let (scalar, vector) = all.into_iter().partition(|it| Bank::of(it.place) == Some(Bank::Scalar));
        Self { scalar, vector }
    }

    /// The cheapest first.
    pub fn of(&self, bank: Bank) -> &[Instruction] {
        match bank {
            Bank::Scalar => &self.scalar,
            Bank::Vector => &self.vector,
        }
    }
}

fn probes() -> impl Iterator<Item = [u64; MAX_ARITY]> {
    let mut random = Rng::with_seed(1);
    (0..PROBES).map(move |_| std::array::from_fn(|_| draw(&mut random, &[])))
}

impl Instruction {
    /// `None` for what the search leaves alone: moves, values of 64 bits, and whatever depends on the
    /// floating-point mode or on EXEC.
    fn new(book: &Rulebook, function: FunctionId, encodings: &[(&Encoding, usize)]) -> Option<Self> {
        let &(first, result) = encodings.first()?;
        let (place, width, _) = first.results[result];
        let bank = Bank::of(place)?;
        let in_bank = |access| match access {
            Access::Mask | Access::Vcc => bank == Bank::Vector,
            Access::Scc => bank == Bank::Scalar,
            _ => true,
        };
        let fits = width <= 32
            && first.sources.iter().all(|source| source.width <= 32 && in_bank(source.access))
            && !first.fields.iter().any(|field| matches!(field, Field::Exec))
            && !(first.reads_mode && first.sources.len() > 1);
        let circuit = Circuit::new(book.rules.only_instance(function).filter(|_| fits)?.program())?;
        if circuit.has(|kind| kind == Kind::Opaque) || circuit.active.len() < 2 {
            return None;
        }
        let encodings: Vec<_> = encodings.iter().map(|&(encoding, _)| encoding.clone()).collect();
        let plain = vec![Read { input: Input::Register((), Place::Vgpr), modifiers: 0 }; first.sources.len()];
        let price = encodings.iter().map(|encoding| encoding.price(&plain, &book.target)).min()?;
        let mut this = Self {
            function,
            has_floats: circuit.has_floats(),
            joins: first.sources.len() == 3
                && probes().all(|[mask, a, b, _]| {
                    circuit.run(&[mask, a, b], &mut Vec::new()) == mask & a | !mask & b
                }),
            circuit,
            slots: SmallVec::new(),
            place,
            price: price + result_cost(place, &book.target),
            encodings,
        };
        this.slots = (0..first.sources.len()).map(|index| this.slot(index)).collect();
        Some(this)
    }

    fn slot(&self, index: usize) -> Slot {
        let (sources, mut values) = (&self.encodings[0].sources, Vec::new());
        let source = &sources[index];
        let mut inverter = Inverter::default();
        let solvable = probes().take(PROBES / 4).any(|inputs| {
            let result = Bits::new(ones(self.circuit.width()), self.circuit.run(&inputs, &mut values));
            inverter.solve(&self.circuit, &inputs, index, result) != Some(Bits::ANY)
        });
        let mut differs = |change: &dyn Fn(&mut [u64; MAX_ARITY])| {
            probes().any(|mut inputs| {
                let before = self.circuit.run(&inputs, &mut values);
                change(&mut inputs);
                self.circuit.run(&inputs, &mut values) != before
            })
        };
        let is_amount = !differs(&|inputs| inputs[index] ^= u64::MAX << AMOUNT_BITS);
        let role = match source.access {
            Access::Mask | Access::Vcc | Access::Scc => Role::Condition,
            Access::Range { .. } => Role::Field,
            _ if is_amount && sources.len() > 1 => Role::Amount,
            _ => Role::Word,
        };
        let live = match role {
            Role::Amount => (0..AMOUNT_BITS)
                .map(|bit| 1 << bit)
                .filter(|bit| differs(&|inputs| inputs[index] ^= bit))
                .sum(),
            _ => ones(source.width),
        };
        let twin = (0..index).rfind(|&other| {
            sources[other].width == source.width && !differs(&|inputs| inputs.swap(other, index))
        });
        let has_reader = |encoding: &Encoding| encoding.sources[index].reader.is_some();
        let reads_halves = source.width == 16 && self.encodings.iter().any(has_reader);
        Slot { role, width: source.width, live, reads_halves, twin, solvable }
    }

    /// Equal for instructions that compute the same, as far as a few runs tell.
    fn fingerprint(&self) -> (Vec<(Width, bool)>, Width, Vec<u64>) {
        let mut values = Vec::new();
        // Comparisons differ only on operands that are equal or close.
        let close =
            probes().flat_map(|inputs| [inputs, [inputs[0]; MAX_ARITY], inputs.map(|input| input & 1)]);
        let results = close.map(|inputs| self.circuit.run(&inputs, &mut values)).collect();
        let slots = self.slots.iter().map(|slot| (slot.width, slot.role == Role::Condition)).collect();
        (slots, self.circuit.width(), results)
    }

    /// About what it costs with these operands, and with the moves that they need.
    pub fn cost(&self, operands: &[Given], target: &Target) -> Option<Cost> {
        let costs = &target.costs;
        let with = |encoding: &Encoding| {
            let mut moves = 0;
            let reads = encoding.sources.iter().zip(operands).map(|(source, &given)| {
                let places = source.places(target);
                let input = match given {
                    Given::Register(name, place) if places.contains(&place) => {
                        Some(Input::Register(name as u64, place))
                    }
                    Given::Register(..) => None,
                    Given::Constant(bits) => source.constant(bits, source.width, target),
                };
                let input = input.or_else(|| {
                    let (name, place) = match given {
                        Given::Register(name, _) => (name as u64, *places.first()?),
                        Given::Constant(bits) => (!bits, *places.last()?),
                    };
                    moves += if place == Place::Vgpr { costs.vector_move } else { costs.scalar_move };
                    Some(Input::Register(name, place))
                });
                Some(Read { input: input?, modifiers: 0 })
            });
            let reads: SmallVec<_, MAX_ARITY> = reads.collect::<Option<_>>()?;
            let copy = if self.place == Place::Sgpr { costs.scalar_move } else { costs.vector_move };
            Some(
                moves
                    + encoding.cost(&reads, target).unwrap_or_else(|_| encoding.price(&reads, target) + copy),
            )
        };
        Some(self.encodings.iter().filter_map(with).min()? + result_cost(self.place, target))
    }
}

fn result_cost(place: Place, target: &Target) -> Cost {
    if place == Place::Vgpr { target.costs.vgpr_result } else { 0 }
}
