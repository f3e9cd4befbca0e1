//! Sums and products. A SAT solver is slow to regroup sums and to follow carries, and this is not.

use std::collections::BTreeMap;

use eggsel_verify::{Primitive, Width, mask, signed};

use super::dag::{Dag, Id, Ids, Kind, Node};

/// A longer sum is one term of the next, so that a chain of additions takes linear space.
const LONGEST: usize = 8;
/// How many terms a comparison may expand.
const FUEL: u32 = 4000;

/// A dword may be the high half of a sum.
pub const SHIFTS: [Width; 2] = [0, 32];

/// A sum modulo 2 to the `width`, of nodes that are read as unsigned numbers.
struct Form {
    width: Width,
    constant: u128,
    terms: BTreeMap<Id, u128>,
    /// While there is some, the high bits of a value are written as the value without its low bits.
    fuel: u32,
    /// With fuel, what could be opened waits here, since most of it cancels as it is.
    inner: BTreeMap<Id, u128>,
}

impl Form {
    fn new(width: Width) -> Self {
        Self { width, constant: 0, terms: BTreeMap::new(), fuel: 0, inner: BTreeMap::new() }
    }
}

impl Dag {
    pub fn combine(&mut self, terms: &[(u128, Id)], width: Width) -> Id {
        let mut form = Form::new(width);
        terms.iter().for_each(|&(factor, x)| self.add(&mut form, factor, x));
        self.sum(form)
    }

    pub fn truncated_sum(&mut self, factors: &[u128], operands: &[Id], width: Width) -> Id {
        let mut form = Form { constant: factors[0], ..Form::new(width) };
        for (&factor, &x) in factors[1..].iter().zip(operands) {
            let x =
                if matches!(width, 1 | 16) && self[x].width > width { self.slice(x, 0, width) } else { x };
            self.add(&mut form, factor, x);
        }
        self.sum(form)
    }

    /// Whether the difference of two values is the empty sum, alone or as the top of a longer number.
    pub fn cancel(&mut self, a: Id, b: Id) -> bool {
        SHIFTS.into_iter().any(|shift| self.difference(a, b, shift).is_some_and(|pairs| pairs.is_empty()))
    }

    /// The terms that are left of the difference of two values, as the top of a number with `shift` more bits.
    /// They come with their factors and the mask of that number. `None` if a constant is left.
    pub fn difference(&mut self, a: Id, b: Id, shift: Width) -> Option<Vec<(Id, u128, u128)>> {
        let width = self[a].width.checked_add(shift).filter(|&width| width <= 128)?;
        let mut form = Form { fuel: FUEL, ..Form::new(width) };
        self.add(&mut form, 1 << shift, a);
        self.add(&mut form, u128::MAX << shift, b);
        while let Some((x, factor)) = form.inner.pop_last() {
            self.open(&mut form, factor, x);
        }
        let terms = form.terms.into_iter().filter(|(_, factor)| factor & mask(width) != 0);
        (form.constant & mask(width) == 0)
            .then(|| terms.map(|(x, factor)| (x, factor, mask(width))).collect())
    }

    /// A value as another and a constant that is added to it.
    pub fn without_constant(&mut self, x: Id) -> (Id, u128) {
        let mut form = Form::new(self[x].width);
        self.add(&mut form, 1, x);
        let constant = std::mem::take(&mut form.constant) & mask(form.width);
        (self.sum(form), constant)
    }

    /// Two values without the terms that they share, if there are any. They are equal if these are.
    pub fn without_shared_terms(&mut self, a: Id, b: Id) -> Option<(Id, Id)> {
        let width = self[a].width;
        let [mut left, mut right] = [a, b].map(|x| {
            let mut form = Form::new(width);
            self.add(&mut form, 1, x);
            form
        });
        let before = left.terms.len();
        left.terms.retain(|x, factor| {
            right.terms.get(x).is_none_or(|other| (other ^ *factor) & mask(width) != 0)
                || right.terms.remove(x).is_none()
        });
        if left.constant == right.constant {
            (left.constant, right.constant) = (0, 0);
        }
        (left.terms.len() < before).then(|| (self.sum(left), self.sum(right)))
    }

    /// The most that a sum can be, if it is not taken modulo anything.
    fn bound(&self, factors: &[u128], operands: &[Id]) -> Option<u128> {
        let mut terms = factors[1..].iter().zip(operands);
        terms.try_fold(factors[0], |sum, (factor, &x)| {
            sum.checked_add(factor.checked_mul(mask(self[x].width))?)
        })
    }

    fn add(&mut self, form: &mut Form, factor: u128, x: Id) {
        if form.fuel == 0 || self[x].operands.is_empty() {
            return self.open(form, factor, x);
        }
        let own = form.inner.entry(x).or_default();
        *own = own.wrapping_add(factor);
    }

    fn open(&mut self, form: &mut Form, factor: u128, x: Id) {
        let factor = factor & mask(form.width);
        if factor == 0 {
            return;
        }
        form.fuel = form.fuel.saturating_sub(1);
        let (width, operands, zeros) = (self[x].width, self[x].operands.clone(), factor.trailing_zeros());
        // Adding a multiple of 2 to the `width` to `x` would change nothing.
        let wraps = zeros + u32::from(width) >= form.width.into();
        match self[x].kind.clone() {
            Kind::Constant(value) => form.constant = form.constant.wrapping_add(factor.wrapping_mul(value)),
            Kind::Concat if width > 32 || form.fuel > 0 || self.is_one_field(&operands) => {
                let mut shifted = factor;
                for piece in operands {
                    self.add(form, shifted, piece);
                    shifted = shifted.unbounded_shl(self[piece].width.into());
                }
            }
            Kind::Repeat => self.add(form, factor.wrapping_mul(mask(width)), operands[0]),
            Kind::Primitive(Primitive::Not) if form.fuel > 0 => {
                form.constant = form.constant.wrapping_add(factor.wrapping_mul(mask(width)));
                self.add(form, factor.wrapping_neg(), operands[0]);
            }
            Kind::Sum(factors)
                if (operands.len() <= LONGEST || form.fuel > 0)
                    && (wraps || self.bound(&factors, &operands).is_some_and(|most| most <= mask(width))) =>
            {
                self.distribute(form, factor, x);
            }
            Kind::Slice(0) if wraps => self.add(form, factor, operands[0]),
            Kind::Slice(start @ 1..) if form.fuel > 0 && zeros >= start.into() => {
                let [low, whole] = [start, start + width].map(|end| self.slice(operands[0], 0, end));
                let factor = (signed(factor, form.width) >> start) as u128;
                self.add(form, factor, whole);
                self.add(form, factor.wrapping_neg(), low);
            }
            _ => {
                let own = form.terms.entry(x).or_default();
                *own = own.wrapping_add(factor);
            }
        }
    }

    fn distribute(&mut self, form: &mut Form, factor: u128, sum: Id) {
        if let Node { kind: Kind::Sum(factors), operands, .. } = self[sum].clone() {
            form.constant = form.constant.wrapping_add(factor.wrapping_mul(factors[0]));
            factors[1..]
                .iter()
                .zip(operands)
                .for_each(|(own, x)| self.add(form, factor.wrapping_mul(*own), x));
        }
    }

    /// Whether it is one number among constant bits and copies of its sign, unlike a rotation.
    fn is_one_field(&self, pieces: &[Id]) -> bool {
        pieces.iter().filter(|&&piece| !matches!(self[piece].kind, Kind::Constant(_) | Kind::Repeat)).count()
            <= 1
    }

    fn sum(&mut self, Form { width, constant, mut terms, .. }: Form) -> Id {
        terms.values_mut().for_each(|factor| *factor &= mask(width));
        terms.retain(|_, factor| *factor != 0);
        let constant = constant & mask(width);
        let Some(shared) = terms.values().map(|factor| factor.trailing_zeros() as Width).min() else {
            return self.constant(constant, width);
        };
        if shared > 0 {
            terms.values_mut().for_each(|factor| *factor >>= shared);
            let high = Form { constant: constant >> shared, terms, ..Form::new(width - shared) };
            let pieces = [self.constant(constant, shared), self.sum(high)];
            return self.concat(&pieces);
        }
        let operands: Ids = terms.keys().copied().collect();
        let factors: Box<[u128]> = [constant].into_iter().chain(terms.into_values()).collect();
        if *factors == [0, 1] {
            return self.resize(operands[0], width);
        }
        let needed =
            self.bound(&factors, &operands).map_or(width, |most| width.min(most.ilog2() as Width + 1));
        let sum = self.node(Kind::Sum(factors), needed, &operands);
        self.pad(sum, 0, width)
    }

    /// Long multiplication in digits of 32 bits.
    pub fn multiply(&mut self, a: Id, b: Id) -> Id {
        let width = self[a].width;
        let mut form = Form::new(width);
        let places = || (0..width).step_by(32);
        match (self.value(a), self.value(b)) {
            (Some(factor), _) => self.add(&mut form, factor, b),
            (_, Some(factor)) => self.add(&mut form, factor, a),
            _ => {
                for (i, j) in
                    places().flat_map(|i| places().map(move |j| (i, j))).filter(|(i, j)| i + j < width)
                {
                    let digits = [(a, i), (b, j)].map(|(x, at)| self.slice(x, at, (width - at).min(32)));
                    let (factor, product) = self.product(digits);
                    self.add(&mut form, factor << (i + j), product);
                }
            }
        }
        self.sum(form)
    }

    /// The product of two digits, as a factor and a node.
    fn product(&mut self, digits: [Id; 2]) -> (u128, Id) {
        match digits.map(|digit| self.value(digit)) {
            [Some(factor), _] => return (factor, digits[1]),
            [_, Some(factor)] => return (factor, digits[0]),
            _ => {}
        }
        let mut factor = 1;
        let [a, b] = digits.map(|digit| {
            let (low, high) = self.zeros(digit);
            factor <<= low;
            self.slice(digit, low, self[digit].width - low - high)
        });
        (factor, self.node(Kind::Product, self[a].width + self[b].width, &[a.min(b), a.max(b)]))
    }
}
