//! The table of processors. Every fact that differs between them is here.

use std::collections::BTreeSet;

use super::subtarget::Subtarget;
use super::{CostModel, Encoding};

/// A class of instructions that issue at one rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Full,
    Transcendental,
    Double,
    DoubleTranscendental,
    Multiply,
    /// 64-bit shifts and compares.
    Wide,
}

/// Processors that eggsel need not tell apart.
struct Family {
    /// The major version: 9 for gfx90a.
    generation: u8,
    /// Each is a canonical name, and then LLVM's other names for it behind slashes.
    names: &'static str,
    /// Issue cycles of f64 arithmetic, 32-bit multiplies and 64-bit shifts.
    rates: [u32; 3],
    /// What rules and encodings can ask for with `:when`. docs/processors.md lists the meanings.
    features: &'static [&'static str],
}

/// Follows from the rates: an f64 instruction takes longer than a few integer ones.
const SLOW_F64: &str = "slow-f64";

const GFX6: &str = "gcn wave64 mad32 movrel ds-bounds-bug";
const GFX7: &str = "gcn gfx7-alu wave64 mad32 movrel flat-memory smem-literal";
const GFX8: &str = "gcn gfx7-alu gfx8-alu wave64 mad32 movrel flat-memory inv2pi sdwa";
const FROM_GFX9: &str = "gcn gfx7-alu gfx8-alu gfx9-alu flat-memory global-memory ds-no-m0 add-no-carry inv2pi min-max-flush fast-fma";
const GFX9: &str = "wave64 sdwa sdwa-scalar offset13 xnack";
const UNTIL_GFX908: &str = "mad32 flat-scratch-choice gather4-d16-bug";
const FROM_GFX906: &str = "fma-mix fmac32 xnor";
const DOTS: &str = "dot dot2-int dot-signed";
const FROM_GFX90A: &str = "aligned-vgprs packed32 fmac64";
const FROM_GFX942: &str =
    "gfx940-alu fmaak flat-scratch scratch-svs buffer-store-data-hazard shift64-last-vgpr-bug";
const FROM_GFX10: &str = "gfx10-alu wave32 wave-choice wide-bus vop3-literal fmaak movrel";
const GFX10: &str = "sdwa sdwa-scalar offset12 flat-scratch-choice";
const GFX10_1: &str = "mad32 xnack lds-misaligned-bug";
const FROM_GFX11: &str =
    "gfx10-3-alu gfx11-alu fake16 dual-issue flat-scratch scratch-svs dot dot-mixed-sign dot2-inline-bug";
const GFX11: &str = "offset13 true16 true16-choice vopd-parity-bug";
const GFX12: &str = "gfx12-alu fp8 offset24 minimum-number smem-all-sizes smem-dwordx3 vbuffer split-barrier";

const fn family(
    generation: u8,
    names: &'static str,
    rates: [u32; 3],
    features: &'static [&'static str],
) -> Family {
    Family { generation, names, rates, features }
}

/// A generic processor has the instructions that all of its members have, and the errata of any of them.
#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    family(6, "gfx600/tahiti", [4, 4, 2], &[GFX6, "fast-fma"]),
    family(6, "gfx601/pitcairn/verde gfx602/hainan/oland", [8, 4, 2], &[GFX6]),
    family(7, "gfx701/hawaii", [4, 4, 2], &[GFX7, "fast-fma"]),
    family(7, "gfx702", [8, 4, 2], &[GFX7, "fast-fma"]),
    family(7, "gfx700/kaveri gfx703/kabini/mullins gfx704/bonaire gfx705", [8, 4, 2], &[GFX7]),
    family(8, "gfx801/carrizo", [8, 4, 2], &[GFX8, "xnack fast-fma"]),
    family(8, "gfx810/stoney", [8, 4, 2], &[GFX8, "xnack gather4-d16-bug"]),
    family(8, "gfx802/iceland/tonga gfx803/fiji/polaris10/polaris11 gfx805/tongapro", [8, 4, 2], &[GFX8]),
    family(9, "gfx9-generic", [8, 4, 2], &[FROM_GFX9, GFX9, UNTIL_GFX908]),
    family(9, "gfx900 gfx902 gfx909 gfx90c", [8, 4, 2], &[FROM_GFX9, GFX9, UNTIL_GFX908, "mad-mix"]),
    family(9, "gfx904", [8, 4, 2], &[FROM_GFX9, GFX9, UNTIL_GFX908, "fma-mix"]),
    family(9, "gfx906 gfx908", [8, 4, 2], &[FROM_GFX9, GFX9, UNTIL_GFX908, FROM_GFX906, DOTS, "dot-op-sel"]),
    family(9, "gfx90a", [1, 1, 1],
        &[FROM_GFX9, GFX9, FROM_GFX906, DOTS, FROM_GFX90A, "mad32 dot-op-sel flat-scratch-choice dot2-flush-bug"]),
    family(9, "gfx9-4-generic", [1, 1, 1], &[FROM_GFX9, GFX9, FROM_GFX906, DOTS, FROM_GFX90A, FROM_GFX942]),
    family(9, "gfx942", [1, 1, 1], &[FROM_GFX9, GFX9, FROM_GFX906, DOTS, FROM_GFX90A, FROM_GFX942, "fp8"]),
    family(9, "gfx950", [1, 1, 1], &[FROM_GFX9, GFX9, FROM_GFX906, DOTS, FROM_GFX90A, FROM_GFX942, "fp8 gfx950-alu"]),
    family(10, "gfx1010 gfx1013 gfx10-1-generic", [16, 4, 2], &[FROM_GFX9, FROM_GFX906, FROM_GFX10, GFX10, GFX10_1]),
    family(10, "gfx1011 gfx1012", [16, 4, 2], &[FROM_GFX9, FROM_GFX906, FROM_GFX10, GFX10, GFX10_1, DOTS, "dot-op-sel"]),
    family(10, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic", [16, 4, 2],
        &[FROM_GFX9, FROM_GFX906, FROM_GFX10, GFX10, DOTS, "gfx10-3-alu dot-op-sel"]),
    family(11, "gfx1100 gfx1101 gfx1102 gfx1103 gfx11-generic", [32, 4, 2],
        &[FROM_GFX9, FROM_GFX906, FROM_GFX10, FROM_GFX11, GFX11, "mad64-forwarding-bug"]),
    family(11, "gfx1150 gfx1151 gfx1152 gfx1153", [32, 4, 2],
        &[FROM_GFX9, FROM_GFX906, FROM_GFX10, FROM_GFX11, GFX11, "scalar-float"]),
    family(12, "gfx1200 gfx1201 gfx12-generic", [32, 4, 2],
        &[FROM_GFX9, FROM_GFX906, FROM_GFX10, FROM_GFX11, "scalar-float", GFX12]),
];

/// The operating systems of triples that are features too.
const SYSTEMS: &[&str] = &["amdhsa", "amdpal"];

impl Family {
    fn features(&self) -> impl Iterator<Item = &'static str> {
        self.features.iter().flat_map(|group| group.split_whitespace())
    }

    /// Every name of its processors, each with the canonical one.
    fn names(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.names.split_whitespace().flat_map(|names| {
            let canonical = names.split('/').next().unwrap_or(names);
            names.split('/').map(move |name| (name, canonical))
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown processor '{0}'; the known ones are {known}", known = Target::names().collect::<Vec<_>>().join(", "))]
pub struct UnknownProcessor(String);

impl UnknownProcessor {
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// One processor, with the features that a function is compiled for.
#[derive(Clone)]
pub struct Target {
    /// The `gfx` name, whichever name was asked for.
    pub name: &'static str,
    pub costs: CostModel,
    family: &'static Family,
    subtarget: Subtarget,
}

impl Target {
    /// `attributes` is a list of LLVM's features, such as `+wavefrontsize64,-xnack`.
    pub fn new(processor: &str, attributes: &str) -> Result<Self, UnknownProcessor> {
        let (name, family) = FAMILIES
            .iter()
            .find_map(|family| Some((family.names().find(|names| names.0 == processor)?.1, family)))
            .ok_or_else(|| UnknownProcessor(processor.to_owned()))?;
        let mut features: BTreeSet<_> = family.features().collect();
        features.extend((family.rates[0] >= 8).then_some(SLOW_F64));
        let subtarget = Subtarget::new(family.generation, &features, attributes);
        Ok(Self { name, costs: CostModel::default(), family, subtarget })
    }

    /// An entry of the feature list, such as `-dpp`, that eggsel cannot follow. It must not select for this target.
    pub fn unmodelled_feature(&self) -> Option<&str> {
        self.subtarget.unmodelled_feature.as_deref()
    }

    /// The same processor under the operating system of `triple`.
    pub fn under(mut self, triple: &str) -> Self {
        self.subtarget
            .features
            .extend(SYSTEMS.iter().filter(|&&system| triple.split('-').any(|part| part == system)));
        self
    }

    /// The canonical names.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let names = FAMILIES.iter().flat_map(Family::names).map(|names| names.1);
        // Those with three digits come first.
        names.map(|name| (name.len(), name)).collect::<BTreeSet<_>>().into_iter().map(|entry| entry.1)
    }

    /// Every feature that some target has.
    pub fn all_features() -> impl Iterator<Item = &'static str> {
        FAMILIES
            .iter()
            .flat_map(Family::features)
            .chain(SYSTEMS.iter().copied())
            .chain([SLOW_F64])
            .chain(Subtarget::list_switchable_features())
    }

    pub fn is_feature(name: &str) -> bool {
        Self::all_features().any(|feature| feature == name)
    }

    pub fn has(&self, feature: &str) -> bool {
        self.subtarget.features.contains(feature)
    }

    /// Whether every `feature` is present and every `!feature` absent.
    pub fn meets(&self, conditions: &[String]) -> bool {
        conditions.iter().all(|condition| match condition.strip_prefix('!') {
            Some(feature) => !self.has(feature),
            None => self.has(condition),
        })
    }

    /// Whether the processor has `encoding`, and no disabled feature gates its opcode.
    pub fn has_encoding(&self, encoding: &Encoding) -> bool {
        let mut prefixes = self.subtarget.disabled_opcode_prefixes.iter();
        self.meets(&encoding.when) && !prefixes.any(|prefix| encoding.opcode.starts_with(prefix))
    }

    /// Whether [`crate::errata::patch_assembly`] can change the code of a function for this target.
    pub fn needs_assembly_patch(&self) -> bool {
        self.has("buffer-store-data-hazard")
            || self.has("shift64-last-vgpr-bug")
            || self.has("dot2-inline-bug")
            || self.has("vopd-parity-bug") && self.dual_issues()
    }

    /// The most dwords that one flat access may move at `alignment` bytes, if an erratum limits that.
    pub fn max_flat_dwords(&self, alignment: u64) -> Option<u32> {
        let is_limited = self.has("lds-misaligned-bug") && !self.has("cu-mode");
        is_limited.then(|| (alignment / 4).clamp(1, 4) as u32)
    }

    pub fn wave_size(&self) -> u32 {
        if self.has("wave32") { 32 } else { 64 }
    }

    pub fn dual_issues(&self) -> bool {
        self.has("dual-issue") && self.has("wave32")
    }

    /// How many scalar registers and literals one vector instruction may read.
    pub fn constant_bus(&self) -> usize {
        if self.has("wide-bus") { 2 } else { 1 }
    }

    /// Issue cycles of one vector instruction.
    pub fn cycles(&self, rate: Rate) -> u32 {
        let [double, multiply, wide] = self.family.rates;
        match rate {
            Rate::Full => 1,
            Rate::Transcendental => 4,
            Rate::Double => double,
            Rate::DoubleTranscendental => double.max(4),
            Rate::Multiply => multiply,
            Rate::Wide => wide,
        }
    }
}
