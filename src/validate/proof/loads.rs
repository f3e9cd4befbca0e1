//! What a load gives, and whether the target may make it.
//!
//! An address is a base and a constant. The bytes of a load are those of the source's loads from that base
//! which must see the same memory, and nothing is known of any others. So loads may be split and merged,
//! and one of memory that does not change may come earlier. The target may read only bytes that the source
//! shows to exist.

use std::collections::BTreeMap;
use std::ops::Range;

use eggsel_verify::{Width, signed};
use hashbrown::HashMap;

use super::dag::{Id, Ids};
use super::sweep::Signature;
use super::{Execution, Proof};
use crate::validate::program::{Access, Bank, Cell, Space, Stability};

/// Memory exists in pages of at least this size, so all is there between two bytes that are no further apart.
const PAGE: i128 = 4096;

/// How many addresses that always agree with one are tried.
const ALIKE: usize = 4;

/// A block, and how many of its ordered steps are past.
pub type Moment = (usize, usize);
type Base = (Space, Ids);

#[derive(Clone, Copy)]
struct Load {
    moment: Moment,
    value: Id,
    bytes: u8,
    /// How many bytes from its address on are known to exist.
    extent: u16,
    /// They exist at any moment.
    dereferenceable: bool,
    stability: Stability,
    is_scalar: bool,
}

/// The source's loads.
#[derive(Default)]
pub struct Loads {
    /// Each is under its moment, and one that tells of other moments is under `None` as well.
    by_base: HashMap<(Base, Option<Moment>), BTreeMap<i128, Vec<Load>>>,
    /// The addresses that are not yet in `by_values`.
    addresses: Vec<(Space, Ids)>,
    by_values: HashMap<(Space, Vec<Signature>), Vec<Ids>>,
}

impl Proof<'_> {
    fn split(&mut self, space: Space, address: &[Id]) -> (Base, i128) {
        let (mut base, last) = (Ids::from(address), address.len() - 1);
        let constant;
        (base[last], constant) = self.sweeper.dag.without_constant(address[last]);
        ((space, base), signed(constant, self.sweeper.dag[address[last]].width))
    }

    /// Whether a lane that comes to `later` has been at `earlier`.
    fn precedes(&self, earlier: Moment, later: Moment) -> bool {
        if earlier.0 == later.0 { earlier.1 <= later.1 } else { self.source.dominates(earlier.0, later.0) }
    }

    /// The source's loads that begin within `offsets`, and that tell something of `moment`.
    fn near(&self, base: &Base, moment: Moment, offsets: Range<i128>) -> impl Iterator<Item = (i128, &Load)> {
        let lists = [Some(moment), None].map(|when| self.loads.by_base.get(&(base.clone(), when)));
        let all = lists.into_iter().flatten().flat_map(move |all| all.range(offsets.clone()));
        all.flat_map(|(&offset, loads)| loads.iter().map(move |load| (offset, load)))
    }

    /// For each byte, the load that has it and its place in that load.
    fn bytes(
        &self,
        (base, offset): &(Base, i128),
        count: u8,
        moment: Moment,
        fits: impl Fn(&Load) -> bool,
    ) -> Vec<Option<(Load, u8)>> {
        let byte = |byte: i128| {
            let has = |&(start, load): &(i128, &Load)| byte < start + i128::from(load.bytes) && fits(load);
            // An access takes its own start first, so that it is one piece.
            let found = self
                .near(base, moment, *offset..offset + 1)
                .find(has)
                .or_else(|| self.near(base, moment, byte - 3..byte + 1).find(has));
            found.map(|(start, load)| (*load, (byte - start) as u8))
        };
        (*offset..offset + i128::from(count)).map(byte).collect()
    }

    /// `others` has the bytes that no load has.
    fn assemble(&mut self, bytes: &[Option<(Load, u8)>], others: Id) -> Id {
        let places: Vec<_> = bytes
            .iter()
            .zip(0..)
            .map(|(byte, own)| byte.map_or((others, own), |(load, at)| (load.value, at)))
            .collect();
        let runs = places.chunk_by(|low, high| *high == (low.0, low.1 + 1));
        let pieces: Ids =
            runs.map(|run| self.sweeper.dag.slice(run[0].0, 8 * run[0].1, 8 * run.len() as Width)).collect();
        self.sweeper.dag.concat(&pieces)
    }

    pub(super) fn source_load(&mut self, cell: Cell, access: &Access, address: &[Id], moment: Moment) -> Id {
        let (place, &Access { space, bytes, extent, dereferenceable, stability, .. }) =
            (self.split(access.space, address), access);
        let is_stable = stability != Stability::Changing;
        let known = self.bytes(&place, bytes, moment, |load| match load.stability {
            Stability::Changing => load.moment == moment && !is_stable,
            _ => load.moment == moment || is_stable,
        });
        let when = if is_stable { [usize::MAX; 3] } else { [moment.0, moment.1, 0] };
        let others = self.unknown(&format!("load from {space:?}"), when, 32, address);
        let (value, is_scalar) = (self.assemble(&known, others), self.source[cell].bank == Bank::Scalar);
        let load = Load { moment, value, bytes, extent, dereferenceable, stability, is_scalar };
        for when in [Some(moment)].into_iter().chain((is_stable || dereferenceable).then_some(None)) {
            self.loads
                .by_base
                .entry((place.0.clone(), when))
                .or_default()
                .entry(place.1)
                .or_default()
                .push(load);
        }
        self.loads.addresses.push((space, address.into()));
        value
    }

    pub(super) fn target_load(
        &mut self,
        run: &Execution,
        cell: Cell,
        access: &Access,
        address: &[Id],
        moment: Moment,
    ) -> Result<Id, Flaw> {
        // What is unclobbered at a later moment is so now.
        let bytes = |proof: &Self, place: &(Base, i128)| {
            proof.bytes(place, access.bytes, moment, |load| match load.stability {
                Stability::Changing => load.moment == moment,
                Stability::Unclobbered => proof.precedes(moment, load.moment),
                Stability::Constant => true,
            })
        };
        let mut place = self.split(access.space, address);
        let mut known = bytes(self, &place);
        if known.iter().all(Option::is_none)
            && let Some(equal) = self.equal_address(access.space, address)
        {
            place = self.split(access.space, &equal);
            known = bytes(self, &place);
        }
        let is_read_now = |byte: &Option<(Load, u8)>| byte.is_some_and(|(load, _)| load.moment == moment);
        if !known.iter().all(is_read_now) && !self.exists(&place, access.bytes, moment) {
            return Err(Flaw::Address);
        }
        let may_change = |(load, _): &(Load, u8)| load.stability == Stability::Changing && !load.is_scalar;
        if run.program[cell].bank == Bank::Scalar && known.iter().flatten().any(may_change) {
            return Err(Flaw::Scalar);
        }
        let others = if known.iter().all(Option::is_some) { address[0] } else { self.private(run, cell, 32) };
        Ok(self.assemble(&known, others))
    }

    fn exists(&self, (base, offset): &(Base, i128), count: u8, moment: Moment) -> bool {
        let shows = |(_, load): &(i128, &Load)| {
            load.dereferenceable
                || load.moment == moment
                || load.stability == Stability::Constant && self.precedes(load.moment, moment)
        };
        let (end, last) =
            (offset + i128::from(count), |(start, load): (i128, &Load)| start + i128::from(load.extent));
        let starts = self.near(base, moment, offset - PAGE..offset + 1).filter(shows).map(|(start, _)| start);
        let Some(first) = starts.max() else { return false };
        self.near(base, moment, first - PAGE..first + PAGE).filter(shows).any(|load| last(load) >= end)
            && end - first <= PAGE
    }

    /// An address of the source that is another node, and is proved equal.
    fn equal_address(&mut self, space: Space, address: &[Id]) -> Option<Ids> {
        let (sweeper, loads) = (&mut self.sweeper, &mut self.loads);
        let mut key =
            |space, address: &[Id]| (space, address.iter().map(|&part| sweeper.signature(part)).collect());
        for (space, address) in loads.addresses.drain(..) {
            let alike = loads.by_values.entry(key(space, &address)).or_default();
            if !alike.contains(&address) {
                alike.push(address);
            }
        }
        let mut alike = loads.by_values.get(&key(space, address))?.iter().take(ALIKE);
        alike.find(|old| old.iter().zip(address).all(|(&old, &new)| sweeper.refines(old, new))).cloned()
    }
}

pub enum Flaw {
    Address,
    /// The scalar cache does not see the wave's own stores.
    Scalar,
}
