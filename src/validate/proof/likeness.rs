//! Guesses which phi of the source each phi of a loop in the target is, and which products were fused.
//!
//! Both programs run all their blocks a few times, on made-up inputs and edges, and with every
//! multiply-add rounded twice. A wrong guess can only make the proof fail.

use std::cell::RefCell;

use eggsel_verify::{FunctionId, Op, Primitive, Width, mask};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::validate::evaluate::{Bits, World, evaluate, moderate, stir, stir_text};
use crate::validate::program::{ANY, Action, Cell, CellInfo, Formula, Origin, Program};
use crate::validate::semantics::{Guess, Meaning};

const SAMPLES: u64 = 3;
const ROUNDS: u64 = 4;

#[derive(Default)]
pub struct Likeness {
    /// For each phi of a loop in the target, the parts of it that the source has, from the low bits up.
    pub phis: HashMap<Cell, Vec<Share>>,
    /// For a phi of the source, an earlier one that always had the same value.
    pub twins: HashMap<Cell, Cell>,
    /// For each sum of the source that the target fuses, which operands may be the product.
    pub fused: HashMap<Cell, [bool; 2]>,
}

/// `width` bits of a phi from bit `at` are those of `source` from bit `from`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Share {
    pub at: Width,
    pub source: Cell,
    pub from: Width,
    pub width: Width,
}

/// What one program did.
#[derive(Default)]
struct History {
    phis: HashMap<Cell, Vec<Bits>>,
    /// For the additions in each cell's formula, by their order, a hash of each operand's sizes.
    sums: HashMap<(Cell, usize), [u64; 2]>,
    /// Likewise of the product and the addend of each fused one.
    fused: HashMap<(Cell, usize), [u64; 2]>,
}

/// Evaluates one cell's formula with every multiply-add rounded twice, and takes note of its additions.
struct Unfused<'u> {
    meaning: &'u Meaning<'u>,
    values: &'u [Bits],
    history: &'u mut History,
    /// `fadd`, `fmul` and `fma`.
    functions: [Option<FunctionId>; 3],
    cell: Cell,
    count: usize,
    noisy: bool,
}

impl Unfused<'_> {
    fn value(&mut self, function: FunctionId, widths: &[Width], operands: &[u128]) -> Option<u128> {
        let Self { functions: [fadd, fmul, fma], meaning, noisy, .. } = *self;
        let exact = |function, widths: &[Width], operands: &[u128]| {
            let value = meaning.call(function, widths, operands, Guess::Anything)?;
            let noise = u128::from(stir(0, (value >> 8 & mask(55)) as u64) as u8);
            Some(if noisy && widths[widths.len() - 1] == 64 { value & !0xff | noise } else { value })
        };
        let History { sums, fused, .. } = self.history;
        let (pair, table) = match Some(function) {
            same if same == fadd => ([operands[0], operands[1]], sums),
            same if same == fma => ([exact(fmul?, &widths[1..], &operands[..2])?, operands[2]], fused),
            _ => return exact(function, widths, operands),
        };
        let hashes = table.entry((self.cell, self.count)).or_default();
        hashes
            .iter_mut()
            .zip(pair)
            .for_each(|(hash, x)| *hash = stir(*hash, (x & mask(widths[0] - 1)) as u64));
        self.count += 1;
        exact(fadd?, &widths[..3], &pair)
    }
}

impl World for Unfused<'_> {
    const GUESSES: bool = true;

    fn cell(&self, cell: Cell) -> Bits {
        self.values[cell.index()]
    }

    fn parameter(&self, number: u32) -> u64 {
        self.meaning.parameters[number as usize]
    }

    fn test(&mut self, _: usize, op: Op, _: Width, operands: &[Bits], result: Bits) -> Bits {
        match (op, operands) {
            (Op::Primitive(Primitive::Eq), [a, b]) if self.noisy && a.value != b.value => {
                Bits::known((stir(0, (a.value ^ b.value) as u64) & 1).into())
            }
            _ => result,
        }
    }

    fn call(&mut self, function: FunctionId, widths: &[Width], operands: &[Bits]) -> Bits {
        let operands: SmallVec<_, 4> = operands.iter().map(|bits| bits.value).collect();
        self.value(function, widths, &operands)
            .map_or(Bits::unspecified(widths[widths.len() - 1]), Bits::known)
    }
}

/// With `noisy`, a second simulation decides between phis that the first does not tell apart. In it, half
/// of all tests for equality hold, and each f64 has noise in its low bits.
pub fn compare(programs: [&Program; 2], live: [&[bool]; 2], meaning: &Meaning, noisy: bool) -> Likeness {
    let [source, target] = programs;
    let has_loops = source.blocks.iter().any(|block| block.is_header);
    let mut likeness = Likeness::default();
    if !has_loops && !source.cells.iter().any(|cell| cell.contract) {
        return likeness;
    }
    let (rounds, pointers) = (if has_loops { ROUNDS } else { 1 }, RefCell::default());
    let run = |noisy| {
        [0, 1].map(|side| history(programs[side], live[side], source, &pointers, meaning, rounds, noisy))
    };
    let ([old, new], second) = (run(false), noisy.then(|| run(true)));

    let fused: HashSet<_> = new.fused.into_values().collect();
    for ((cell, _), [a, b]) in old.sums.into_iter().filter(|((cell, _), _)| source[*cell].contract) {
        let sides = [[a, b], [b, a]].map(|pair| fused.contains(&pair));
        if sides != [false; 2] {
            likeness.fused.insert(cell, sides);
        }
    }
    for (before, after) in source.blocks.iter().zip(&target.blocks) {
        let olds: Vec<_> =
            before.phis.iter().filter_map(|phi| Some((phi.cell, old.phis.get(&phi.cell)?))).collect();
        let mut firsts = HashMap::new();
        for &(cell, values) in &olds {
            let values: Vec<_> = values.iter().map(|bits| (bits.value, bits.open)).collect();
            let first = *firsts.entry((source[cell].width, values)).or_insert(cell);
            likeness.twins.extend((first != cell).then_some((cell, first)));
        }
        let mut taken = HashSet::new();
        for (cell, values) in after.phis.iter().filter_map(|phi| Some((phi.cell, new.phis.get(&phi.cell)?))) {
            let size = target[cell].width;
            let mut find = |at: Width, widest: Width, narrowest: Width| {
                let parts = olds.iter().flat_map(|&(other, old)| {
                    let width = source[other].width.min(widest);
                    let starts =
                        (0..=source[other].width - width).step_by(16).filter(move |_| width >= narrowest);
                    starts.map(move |from| (Share { at, source: other, from, width }, old))
                });
                let agrees = |(share, old): &(Share, &Vec<Bits>)| {
                    let fixed = |old: &Bits| !old.open >> share.from & mask(share.width);
                    let same = |(old, new): (&Bits, &Bits)| {
                        (old.value >> share.from ^ new.value >> at) & fixed(old) == 0
                    };
                    old.iter().zip(values).all(same)
                        && (widest == size || old.iter().any(|old| fixed(old) != 0))
                };
                let found = parts.filter(agrees).min_by_key(|(share, old)| {
                    let unlike = old
                        .iter()
                        .zip(values)
                        .filter(|(old, new)| (old.open >> share.from ^ new.open >> at) & 1 != 0);
                    let is_taken = taken.contains(&(share.source, share.from));
                    let in_noise = second
                        .iter()
                        .flat_map(|[old, new]| old.phis[&share.source].iter().zip(&new.phis[&cell]));
                    let apart = in_noise.filter(|(old, new)| {
                        (old.value >> share.from ^ new.value >> at) & mask(share.width) != 0
                    });
                    (
                        widest - share.width,
                        unlike.count() + apart.count(),
                        source[share.source].width,
                        is_taken,
                    )
                });
                let found = found.map(|(share, _)| share);
                taken.extend(found.map(|share| (share.source, share.from)));
                found
            };
            // A register may hold two short values.
            let low = find(0, size, 1).or_else(|| (size == 32).then(|| find(0, 16, 16))?);
            let varies = values.iter().any(|bits| bits.value >> 16 != values[0].value >> 16);
            let high = (varies && low.is_none_or(|low| low.width <= 16)).then(|| find(16, 16, 16));
            likeness.phis.insert(cell, low.into_iter().chain(high.flatten()).collect());
        }
    }
    likeness
}

/// `pointers` has the hashes of the inputs that the source takes for pointers, which are aligned.
fn history(
    program: &Program,
    live: &[bool],
    source: &Program,
    pointers: &RefCell<HashSet<u64>>,
    meaning: &Meaning,
    rounds: u64,
    noisy: bool,
) -> History {
    let history = RefCell::new(History::default());
    let functions = ["fadd", "fmul", "fma"].map(|name| meaning.semantics.rules.function(name));
    for sample in 0..SAMPLES {
        let draw = |hash: u64, cell: &CellInfo| {
            let (random, mut pointers) = (stir(hash, sample), pointers.borrow_mut());
            pointers.extend((cell.pointer && std::ptr::eq(program, source)).then_some(hash));
            let floats = moderate(random) | moderate(random >> 32) << 32;
            let value = match sample % 3 {
                0 => (random % 8).into(),
                1 => floats,
                // Small and positive, for what a function clamps.
                _ => floats & 0x3e7f_37ff_3e7f_37ff,
            };
            if pointers.contains(&hash) { u128::from(random) & !0xff } else { value }
        };
        let start = program.cells.iter().map(|cell| match &cell.origin {
            Origin::Input(name) => {
                Bits::known(draw(stir_text(0, name), cell) & mask(cell.width) & !source.zeros_of(name))
            }
            Origin::Constant(value) => Bits::known(*value),
            Origin::Wave => Bits::known(1),
            Origin::Undefined | Origin::Block(_) => Bits::unspecified(cell.width),
        });
        let mut values: Vec<_> = start.collect();
        let run = |values: &[Bits], formula: &Formula, cell: Cell| {
            let history = &mut *history.borrow_mut();
            evaluate(formula, &mut Unfused { meaning, values, history, functions, cell, count: 0, noisy })
        };
        for (round, &position) in
            (0..rounds).flat_map(|round| program.order.iter().map(move |block| (round, block)))
        {
            let block = &program.blocks[position];
            let is_forward = |edge: &usize| !program.dominates(position, block.predecessors[*edge]);
            let edges = (0..block.predecessors.len())
                .filter(|edge| !block.is_header || is_forward(edge) == (round == 0));
            let edges: Vec<_> = edges.collect();
            let phis =
                block.phis.iter().filter(|phi| live[phi.cell.index()] && !edges.is_empty()).map(|phi| {
                    (
                        phi.cell,
                        values[phi.inputs
                            [edges[stir(stir(position as u64, sample), round) as usize % edges.len()]]
                        .index()],
                    )
                });
            for (cell, value) in phis.collect::<Vec<_>>() {
                values[cell.index()] = value;
                if block.is_header {
                    history.borrow_mut().phis.entry(cell).or_default().push(value);
                }
            }
            let mut effects = stir(position as u64, round);
            for action in block.statements.iter().map(|statement| &statement.action) {
                effects = effects.wrapping_add(action.is_ordered().into());
                for (&cell, index) in action.results().iter().zip(0..).filter(|(cell, _)| live[cell.index()])
                {
                    let operands = || {
                        action.formulas().into_iter().map(|formula| run(&values, formula, cell).value as u64)
                    };
                    let drawn = |hash| Bits::known(draw(hash, &program[cell]) & mask(program[cell].width));
                    values[cell.index()] = match action {
                        Action::Assign { value, .. } => run(&values, value, cell),
                        Action::Across { name, operands, .. } if name == ANY => {
                            run(&values, &operands[0], cell)
                        }
                        Action::Across { name, .. } => drawn(operands().fold(stir_text(0, name), stir)),
                        Action::Load { .. } => {
                            let address = operands().reduce(stir).unwrap_or(0);
                            let dword = draw(stir(0, address & !3), &program[cell]) as u32;
                            Bits::known(
                                u128::from(dword.rotate_right(8 * (address as u32 & 3)))
                                    & mask(program[cell].width),
                            )
                        }
                        _ => drawn(stir(effects, index)),
                    };
                }
            }
        }
    }
    history.into_inner()
}
