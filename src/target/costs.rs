//! The cost model: what extraction minimizes. It is read from TOML, and docs/cost-model.md
//! describes the format. The built-in models are the files in `models/`.

use std::ops::RangeInclusive;

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::Rate;
use crate::extract::Cost;

const VERSION: i64 = 1;

/// A built-in cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// Estimated issue cycles, weighted by loop depth
    #[default]
    Cycles,
    /// Bytes of code
    Size,
    /// Cycles, with a price on every VGPR
    Registers,
}

impl Objective {
    pub fn name(self) -> &'static str {
        self.source().0
    }

    fn source(self) -> (&'static str, &'static str) {
        match self {
            Self::Cycles => ("cycles", include_str!("../../models/cycles.toml")),
            Self::Size => ("size", include_str!("../../models/size.toml")),
            Self::Registers => ("registers", include_str!("../../models/registers.toml")),
        }
    }

    /// Its own keys, over those of `cycles`.
    fn table(self) -> toml::Table {
        let parse = |model: Self| model.source().1.parse::<toml::Table>().expect("built-in models are TOML");
        parse(Self::Cycles).into_iter().chain(parse(self)).collect()
    }
}

/// A mistake in a cost model, with its line, column and source line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CostModelError(String);

/// Prices, in thousandths of the model's unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CostModel(Prices);

/// The keys of a model. Its `Default` is all zeros, and serves only to check a file that omits some.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Prices {
    version: i64,
    base: Objective,
    /// One issue cycle of a vector instruction.
    #[serde(deserialize_with = "price")]
    pub vector: Cost,
    #[serde(deserialize_with = "price")]
    pub scalar: Cost,
    /// Four bytes of code.
    #[serde(deserialize_with = "price")]
    pub dword: Cost,
    /// What an instruction is expected to save by being able to issue with another.
    #[serde(deserialize_with = "price")]
    pub dual_issue: Cost,
    /// A load, a store or an atomic operation.
    #[serde(deserialize_with = "price")]
    pub access: Cost,
    /// The wait for the vector cache when the scalar one has the data.
    #[serde(deserialize_with = "price")]
    pub slower_cache: Cost,
    /// A copy of one VGPR, or a vector instruction of the skeleton, with its bytes.
    #[serde(deserialize_with = "price")]
    pub vector_move: Cost,
    /// The same for the scalar unit.
    #[serde(deserialize_with = "price")]
    pub scalar_move: Cost,
    /// Added to a move from an SGPR to a VGPR.
    #[serde(deserialize_with = "price")]
    pub broadcast: Cost,
    /// Added to a move from a VGPR to an SGPR, for which the scalar unit has to wait.
    #[serde(deserialize_with = "price")]
    pub first_lane: Cost,
    /// The address of a stack object in an SGPR, which llc mostly folds into the accesses.
    #[serde(deserialize_with = "price")]
    pub stack_address: Cost,
    #[serde(deserialize_with = "chance")]
    constant_copy_chance: Cost,
    #[serde(deserialize_with = "chance")]
    value_copy_chance: Cost,
    /// Each VGPR that is written.
    #[serde(deserialize_with = "price")]
    pub vgpr_result: Cost,
    /// Added to that if it holds a constant.
    #[serde(deserialize_with = "price")]
    pub vgpr_constant: Cost,
    /// Each VGPR of a phi.
    #[serde(deserialize_with = "price")]
    pub vgpr_phi: Cost,
    #[serde(deserialize_with = "whole::<_, 1, 16>")]
    loop_factor: u32,
    #[serde(deserialize_with = "whole::<_, 0, 4>")]
    loop_levels: u32,
    rates: Rates,
}

/// Issue cycles that replace those of the processor table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Rates {
    transcendental: Option<Cycles>,
    double: Option<Cycles>,
    double_transcendental: Option<Cycles>,
    multiply: Option<Cycles>,
    wide: Option<Cycles>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
struct Cycles(#[serde(deserialize_with = "whole::<_, 1, 256>")] u32);

/// The bounds keep the cost of the largest function within a [`Cost`].
fn number<'de, D: Deserializer<'de>>(from: D, range: RangeInclusive<f64>) -> Result<f64, D::Error> {
    f64::deserialize(from).ok().filter(|value| range.contains(value)).ok_or_else(|| {
        D::Error::custom(format_args!("expected a number from {} to {}", range.start(), range.end()))
    })
}

fn thousandths(value: f64) -> Cost {
    (value * CostModel::UNIT as f64).round() as Cost
}

fn price<'de, D: Deserializer<'de>>(from: D) -> Result<Cost, D::Error> {
    number(from, 0.0..=1000.0).map(thousandths)
}

fn chance<'de, D: Deserializer<'de>>(from: D) -> Result<Cost, D::Error> {
    number(from, 0.0..=1.0).map(thousandths)
}

fn whole<'de, D: Deserializer<'de>, const MIN: u32, const MAX: u32>(from: D) -> Result<u32, D::Error> {
    let value = number(from, MIN.into()..=MAX.into())?;
    if value.fract() == 0.0 { Ok(value as u32) } else { Err(D::Error::custom("expected a whole number")) }
}

impl Default for CostModel {
    fn default() -> Self {
        Objective::default().into()
    }
}

impl From<Objective> for CostModel {
    fn from(objective: Objective) -> Self {
        Self(objective.table().try_into().expect("built-in models are valid"))
    }
}

impl std::ops::Deref for CostModel {
    type Target = Prices;

    fn deref(&self) -> &Prices {
        &self.0
    }
}

impl CostModel {
    /// The [`Cost`] of what a file writes as 1.
    pub const UNIT: Cost = 1000;

    /// Reads a model. The keys that it omits are those of its `base`. `file` is used in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self, CostModelError> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<toml::Spanned<i64>>,
        }
        let report = |message: &str, span: Option<std::ops::Range<usize>>| {
            let label = Label::primary((), span.unwrap_or_default());
            let diagnostic = Diagnostic::error().with_message(message).with_label(label);
            let shown = term::emit_into_string(&<_>::default(), &SimpleFile::new(file, text), &diagnostic);
            CostModelError(shown.map_or(format!("{file}: {message}"), |shown| shown.trim_end().to_owned()))
        };
        let invalid = |error: toml::de::Error| report(error.message(), error.span());
        // The version comes first, because a later one may have other keys.
        match toml::from_str::<Header>(text).map_err(invalid)?.version {
            None => return Err(report(&format!("a cost model starts with `version = {VERSION}`"), None)),
            Some(found) if *found.get_ref() != VERSION => {
                let message = format!("this eggsel reads cost models of version {VERSION}");
                return Err(report(&message, Some(found.span())));
            }
            Some(_) => {}
        }
        let mut table = toml::from_str::<Prices>(text).map_err(invalid)?.base.table();
        table.extend(text.parse::<toml::Table>().map_err(invalid)?);
        table.remove("base");
        table.try_into().map(Self).map_err(invalid)
    }

    /// A cost in the unit of the file.
    pub fn in_units(cost: Cost) -> f64 {
        cost as f64 / Self::UNIT as f64
    }

    /// How often code at a loop depth is assumed to run.
    pub fn loop_weight(&self, depth: u32) -> Cost {
        Cost::from(self.loop_factor).pow(depth.min(self.loop_levels))
    }

    /// What to expect to pay for a copy that llc may be able to avoid.
    pub fn possible_copy(&self, copy: Cost, of_constant: bool) -> Cost {
        copy * if of_constant { self.constant_copy_chance } else { self.value_copy_chance } / Self::UNIT
    }

    /// The issue cycles of a class of instructions, if the model overrides the processor's.
    pub fn cycles(&self, rate: Rate) -> Option<u32> {
        let cycles = match rate {
            Rate::Full => None,
            Rate::Transcendental => self.rates.transcendental,
            Rate::Double => self.rates.double,
            Rate::DoubleTranscendental => self.rates.double_transcendental,
            Rate::Multiply => self.rates.multiply,
            Rate::Wide => self.rates.wide,
        };
        cycles.map(|cycles| cycles.0)
    }
}
