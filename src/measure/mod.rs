//! Measures final assembly, whichever selector it came from. docs/cost-model.md defines the figures.
//!
//! The assembly must have llc's comments, which give loop depths and resources.

mod instruction;
mod listing;

pub use instruction::{Instruction, Unit};
pub(crate) use listing::function_name;
pub use listing::{Line, Listing};

use crate::target::{CostModel, Target};

/// Something that is measured of each function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Cycles,
    Instructions,
    InUnit(Unit),
    Bytes,
    Vgprs,
    Sgprs,
    Spills,
    Scratch,
    Occupancy,
}

impl Figure {
    pub const ALL: [Self; 13] = [
        Self::Cycles,
        Self::Instructions,
        Self::InUnit(Unit::Valu),
        Self::InUnit(Unit::Salu),
        Self::InUnit(Unit::Vmem),
        Self::InUnit(Unit::Smem),
        Self::InUnit(Unit::Lds),
        Self::Bytes,
        Self::Vgprs,
        Self::Sgprs,
        Self::Spills,
        Self::Scratch,
        Self::Occupancy,
    ];

    /// The figure that decides between two pieces of final code under a cost model.
    pub fn priced_highest_by(costs: &CostModel) -> Self {
        let prices =
            [(Self::Vgprs, costs.vgpr_phi), (Self::Bytes, costs.dword), (Self::Cycles, costs.vector)];
        prices.into_iter().max_by_key(|&(_, price)| price).map_or(Self::Cycles, |(figure, _)| figure)
    }

    /// Its key in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::InUnit(Unit::Valu) => "valu",
            Self::InUnit(Unit::Salu) => "salu",
            Self::InUnit(Unit::Vmem) => "vmem",
            Self::InUnit(Unit::Smem) => "smem",
            Self::InUnit(Unit::Lds) => "lds",
            Self::Bytes => "bytes",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Spills => "spills",
            Self::Scratch => "scratch",
            Self::Occupancy => "occupancy",
        }
    }

    /// Its name over a narrow column.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Instructions => "insts",
            Self::Occupancy => "occ",
            _ => self.name(),
        }
    }
}

/// Every figure of one function.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    values: [Option<f64>; Figure::ALL.len()],
    has_sdwa: bool,
    reserves_flat_scratch: bool,
}

impl Figures {
    pub fn of(listing: &Listing, target: &Target) -> Self {
        let count = |unit: Option<Unit>| {
            let chosen = listing.instructions().filter(|it| unit.is_none_or(|unit| it.unit() == unit));
            chosen.map(|instruction| instruction.operations().count()).sum::<usize>() as f64
        };
        let stated = |name| listing.resource(name).map(f64::from);
        let values = Figure::ALL.map(|figure| match figure {
            Figure::Cycles => Some(cycles(listing.instructions(), target)),
            Figure::Instructions => Some(count(None)),
            Figure::InUnit(unit) => Some(count(Some(unit))),
            Figure::Bytes => stated("codeLenInByte"),
            Figure::Vgprs => stated("NumVgprs"),
            Figure::Sgprs => stated("TotalNumSgprs"),
            Figure::Spills => Some(listing.spills.into()),
            Figure::Scratch => stated("ScratchSize"),
            Figure::Occupancy => stated("Occupancy"),
        });
        Self { values, has_sdwa: listing.has_sdwa(), reserves_flat_scratch: listing.reserves_flat_scratch }
    }

    pub fn reserves_flat_scratch(&self) -> bool {
        self.reserves_flat_scratch
    }

    pub fn has_sdwa(&self) -> bool {
        self.has_sdwa
    }

    /// `None` where llc states no number: the occupancy of a function that is not a kernel, and the
    /// registers of one that calls out of the module.
    pub fn get(&self, figure: Figure) -> Option<f64> {
        Figure::ALL.iter().zip(self.values).find(|&(&own, _)| own == figure)?.1
    }
}

/// The estimated cycles of some instructions, each weighted by the depth of its loop.
pub fn cycles<'a>(instructions: impl IntoIterator<Item = &'a Instruction>, target: &Target) -> f64 {
    instructions.into_iter().fold(0.0, |sum, it| sum + it.cycles(target) * it.frequency())
}
