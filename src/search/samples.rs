//! Test vectors for a window, and the constants that its behaviour on them suggests.

use fastrand::Rng;

use super::circuit::{Circuit, Kind, ones};
use super::invert::{Bits, Inverter};
use super::window::{MAX_INPUTS, Meaning, Source};

/// How many groups guide the search. A group is one vector, and then a copy of it for each input in
/// which only that input differs.
const GROUPS: usize = 6;
/// How many single vectors guide it too.
const SINGLES: usize = 12;
/// How many more a candidate must pass before Z3 sees it.
const TRIALS: usize = 256;
/// How many comparisons get a vector that is aimed at them.
const AIMED: usize = 16;
const BOTH: u8 = 3;
/// How many constants of each origin are tried.
const CONSTANTS: usize = 3;

pub type Inputs = [u64; MAX_INPUTS];

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub inputs: Inputs,
    pub result: u64,
}

/// A word that is likely to be at an edge, as a whole or in its lanes. `near` has more edges.
pub fn draw(random: &mut Rng, near: &[u64]) -> u64 {
    let lane = |random: &mut Rng, width: u8| {
        let sign = 1_u64 << (width - 1);
        let value = match random.u8(..8) {
            0 => 0,
            1 => [1, sign - 1, sign, u64::MAX][random.usize(..4)],
            2 if !near.is_empty() => {
                let constant = near[random.usize(..near.len())];
                [constant, constant, constant + 1, constant.wrapping_sub(1), constant.wrapping_neg()]
                    [random.usize(..5)]
            }
            2 | 3 => random.u64(..16),
            4 | 5 => (random.i64(..) >> (64 - random.u8(1..=width))) as u64,
            _ => random.u64(..),
        };
        value & ones(width)
    };
    match random.u8(..8) {
        0 => random.u32(..).into(),
        1..=3 => lane(random, 32),
        4 | 5 => lane(random, 16) << 16 | lane(random, 16),
        _ => (0..4).fold(0, |word, _| word << 8 | lane(random, 8)),
    }
}

impl Source {
    /// The nearest value of which all that is known holds. Bits above a narrow value stay as they are.
    fn fit(&self, value: u64) -> u64 {
        let value = value & !self.zeros | self.ones;
        let signed =
            if value >> (self.width - 1) & 1 == 1 { value | self.signs } else { value & !self.signs };
        (signed & !self.zeros | self.ones) & ones(self.register_width())
    }
}

pub struct Samples<'m> {
    meaning: &'m Meaning,
    circuit: Circuit,
    random: Rng,
    values: Vec<u64>,
    /// For each gate, bit 0 if its low bit was ever 0, and bit 1 if it was ever 1.
    seen: Vec<u8>,
    /// The groups, those with the most different results first. Then the single vectors.
    pub guides: Vec<Sample>,
    trials: Vec<Sample>,
    /// A bit for each input that was seen to matter.
    pub needed: u8,
    /// How many gates were run.
    pub work: u64,
}

impl<'m> Samples<'m> {
    pub fn new(meaning: &'m Meaning, circuit: Circuit) -> Self {
        let (random, values, guides, trials) = (Rng::with_seed(7), Vec::new(), Vec::new(), Vec::new());
        let seen = vec![0; circuit.gates.len()];
        let mut this = Self { meaning, circuit, random, values, seen, guides, trials, needed: 0, work: 0 };
        let mut groups: Vec<_> = (0..GROUPS).map(|index| this.any_group(index < 2)).collect();
        for _ in 0..4 * GROUPS {
            if this.needed.count_ones() as usize == meaning.sources.len() {
                break;
            }
            let before = this.needed;
            let group = this.any_group(false);
            groups.extend((this.needed != before).then_some(group));
        }
        let repeats = |group: &Vec<Sample>| {
            group[1..].iter().filter(|other| other.result == group[0].result).count()
                + usize::from(group[0].result == 0)
        };
        groups.sort_by_key(repeats);
        this.guides = groups.into_iter().take(GROUPS).flatten().collect();
        for _ in 0..SINGLES {
            let single = this.any();
            this.guides.push(single);
        }
        this.aim();
        this
    }

    /// Adds vectors that are solved for, to turn the comparisons that no drawn vector has turned.
    fn aim(&mut self) {
        let gates = self.circuit.gates.clone();
        let compares =
            |&index: &usize| matches!(gates[index].kind, Kind::Primitive(_)) && gates[index].width == 1;
        let unturned = (0..gates.len()).filter(compares).filter(|&index| self.seen[index] != BOTH);
        let unturned: Vec<_> = unturned.take(AIMED).collect();
        let mut inverter = Inverter::default();
        for gate in &unturned {
            // Each starts from the last, which may have turned an operand of this one.
            let mut inputs = self.guides[self.guides.len() - 1].inputs;
            let wanted = Bits::new(1, (self.seen[*gate] & 1).into());
            for hole in (0..self.meaning.sources.len()).filter(|hole| gates[*gate].support >> hole & 1 == 1) {
                if self.seen[*gate] != BOTH
                    && let Some(bits) = inverter.solve_at(&self.circuit, *gate, &inputs, hole, wanted)
                    && bits != Bits::ANY
                {
                    inputs[hole] = inputs[hole] & !bits.mask | bits.value;
                    self.learn(inputs);
                }
            }
        }
        self.work += inverter.work;
    }

    /// Makes a vector a guide, and looks which inputs matter near it.
    pub fn learn(&mut self, inputs: Inputs) {
        let sample = self.group(inputs, true)[0];
        self.guides.push(sample);
    }

    /// Where each group starts.
    pub fn groups(&self) -> impl Iterator<Item = usize> + use<> {
        let size = self.meaning.sources.len() + 1;
        (0..GROUPS).map(move |group| group * size)
    }

    pub fn has_floats(&self) -> bool {
        self.circuit.has_floats()
    }

    fn at(&mut self, mut inputs: Inputs) -> Sample {
        inputs.iter_mut().zip(&self.meaning.sources).for_each(|(input, source)| *input = source.fit(*input));
        self.work += self.circuit.active.len() as u64 + 16;
        let result = self.circuit.run(&inputs, &mut self.values);
        self.seen.iter_mut().zip(&self.values).for_each(|(seen, value)| *seen |= 1 << (value & 1));
        Sample { inputs, result }
    }

    fn word(&mut self, plain: bool) -> u64 {
        if plain { self.random.u32(..).into() } else { draw(&mut self.random, &self.meaning.constants) }
    }

    fn any_group(&mut self, plain: bool) -> Vec<Sample> {
        let inputs = std::array::from_fn(|_| self.word(plain));
        self.group(inputs, plain)
    }

    fn group(&mut self, inputs: Inputs, plain: bool) -> Vec<Sample> {
        let mut group = vec![self.at(inputs)];
        for (index, source) in self.meaning.sources.iter().enumerate() {
            let mut inputs = group[0].inputs;
            inputs[index] = if source.width == 1 { !inputs[index] } else { self.word(plain) };
            group.push(self.at(inputs));
            self.needed |= u8::from(group[index + 1].result != group[0].result) << index;
        }
        group
    }

    fn any(&mut self) -> Sample {
        let mut inputs: Inputs = std::array::from_fn(|_| self.word(false));
        // Operands that are equal, wholly or in some lanes, would hardly ever come up.
        if self.random.u8(..4) == 0 {
            let [from, to] = [(); 2].map(|()| self.random.usize(..self.meaning.sources.len().max(1)));
            let kept = [0, 0, 0xffff, 0xff00_ff00][self.random.usize(..4)];
            inputs[to] = inputs[to] & kept | inputs[from] & !kept;
        }
        self.at(inputs)
    }

    pub fn trial(&mut self, index: usize) -> Option<Sample> {
        if index == self.trials.len() && index < TRIALS {
            let sample = self.any();
            self.trials.push(sample);
        }
        self.trials.get(index).copied()
    }

    /// The constants to try where none can be solved for: whole words, and shift amounts.
    pub fn constants(&mut self) -> (Vec<u64>, Vec<u64>) {
        let results: Vec<_> = self.guides.iter().map(|sample| sample.result).collect();
        let varying = results.iter().fold(0, |all, result| all | result ^ results[0]);
        let own = &self.meaning.constants;

        let mut words = vec![0, ones(32)];
        words.extend(own.iter().take(CONSTANTS));
        // A result that comes up often is a bound, or an arm of a select.
        let often = |&&result: &&u64| results.iter().filter(|&&other| other == result).count() > 2;
        let spare = 64 - self.circuit.width();
        words.extend(results.iter().filter(often).max());
        words.extend(results.iter().filter(often).min_by_key(|&&result| (result << spare) as i64));
        words.extend(results.iter().filter(often).max_by_key(|&&result| (result << spare) as i64));

        let mut amounts: Vec<u64> =
            own.iter().copied().filter(|&constant| constant < 32).take(CONSTANTS).collect();
        amounts.extend([varying.trailing_zeros(), varying.count_ones()].map(u64::from));
        for index in (0..self.meaning.sources.len()).filter(|&index| self.meaning.sources[index].width > 1) {
            let (first, mut inputs) = (self.guides[0], self.guides[0].inputs);
            let mut matters = |bit: &u64| {
                inputs[index] = first.inputs[index] ^ 1 << bit;
                self.at(inputs).result != first.result
            };
            amounts.extend((0..32).find(&mut matters));
            words.extend([8, 16, 32].into_iter().find_map(|lane| self.factors(index, lane)));
        }
        amounts.retain(|amount| (1..32).contains(amount));
        (distinct(words), distinct(amounts))
    }

    /// If the result is a weighted sum of the lanes of an input, the word of the weights.
    fn factors(&mut self, index: usize, lane: u8) -> Option<u64> {
        let origin = self.at([0; MAX_INPUTS]).result;
        let mut slope = |value: u64| {
            let mut inputs = [0; MAX_INPUTS];
            inputs[index] = value;
            self.at(inputs).result.wrapping_sub(origin) & ones(32)
        };
        (0..32).step_by(lane.into()).try_fold(0, |word, shift| {
            let factor = slope(1 << shift);
            let fits = factor >> lane == 0 || (factor ^ ones(32)) >> (lane - 1) == 0;
            (fits && slope(5 << shift) == (5 * factor) & ones(32))
                .then_some(word | (factor & ones(lane)) << shift)
        })
    }
}

fn distinct(mut values: Vec<u64>) -> Vec<u64> {
    let mut seen = hashbrown::HashSet::new();
    values.retain(|&value| seen.insert(value));
    values
}
