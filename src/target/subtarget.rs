//! Applies a list of LLVM's subtarget features, such as `-dl-insts,+cumode`, to a row of the processor table.
//!
//! As in llc, a later entry overrides an earlier one, enabling a feature enables those that it implies, and
//! disabling a feature disables those that imply it. A feature that no table here names has no effect on
//! selection: it gates an instruction that eggsel passes through, or it is handled by one of llc's own passes.

use std::collections::{BTreeMap, BTreeSet};

/// How the selector follows one LLVM feature.
enum Effect {
    /// Disabling the LLVM feature removes these features of eggsel.
    Features(&'static str),
    /// Disabling the LLVM feature removes the encodings whose opcodes have one of these prefixes.
    Opcodes(&'static str),
    /// The LLVM feature sets and clears `feature` on the processors that have `requires`.
    Switch { feature: &'static str, requires: &'static str },
    /// The LLVM feature is on exactly if the processor has this feature of eggsel. No other setting is modelled.
    Fixed(&'static str),
}

use Effect::{Features, Fixed, Opcodes};

const fn switch(feature: &'static str, requires: &'static str) -> Effect {
    Effect::Switch { feature, requires }
}

/// The argument of [`Fixed`] for an LLVM feature that no processor of the table has.
const NEVER: &str = "";

#[rustfmt::skip]
const EFFECTS: &[(&str, Effect)] = &[
    ("dl-insts", Features("xnor fmac32")),
    ("fma-mix-insts", Features("fma-mix")),
    ("fmacf64-inst", Features("fmac64")),
    ("fp8-conversion-insts", Features("fp8")),
    ("mad-mac-f32-insts", Features("mad32")),
    ("mad-mix-insts", Features("mad-mix")),
    ("packed-fp32-ops", Features("packed32")),
    ("salu-float", Features("scalar-float")),
    ("scalar-dwordx3-loads", Features("smem-dwordx3")),
    ("xnack", Features("xnack")),

    ("ashr-pk-insts", Opcodes("V_ASHR_PK_")),
    ("bf16-cvt-insts", Opcodes("V_CVT_PK_BF16_F32")),
    ("bitop3-insts", Opcodes("V_BITOP3_")),
    ("cube-insts", Opcodes("V_CUBE")),
    ("cvt-pk-f16-f32-inst", Opcodes("V_CVT_PK_F16_F32")),
    ("cvt-pknorm-vop2-insts", Opcodes("V_CVT_PKNORM_")),
    ("dot1-insts", Opcodes("V_DOT4_I32_I8 V_DOT8_I32_I4")),
    ("dot2-insts", Opcodes("V_DOT2_I32_I16 V_DOT2_U32_U16")),
    ("dot7-insts", Opcodes("V_DOT4_U32_U8 V_DOT8_U32_U4")),
    ("dot8-insts", Opcodes("V_DOT4_I32_IU8 V_DOT8_I32_IU4")),
    ("dot9-insts", Opcodes("V_DOT2_F16_F16 V_DOT2_BF16_BF16")),
    ("dot10-insts", Opcodes("V_DOT2_F32_F16")),
    ("dot11-insts", Opcodes("V_DOT4_F32_")),
    ("dot12-insts", Opcodes("V_DOT2_F32_BF16")),
    ("lerp-inst", Opcodes("V_LERP_")),
    ("lshl-add-u64-inst", Opcodes("V_LSHL_ADD_U64")),
    ("prng-inst", Opcodes("V_PRNG_")),
    ("pseudo-scalar-trans", Opcodes("V_S_")),
    ("qsad-insts", Opcodes("V_QSAD_")),
    ("sad-insts", Opcodes("V_SAD_")),

    ("cumode", switch("cu-mode", "gcn")),
    ("enable-flat-scratch", switch("flat-scratch", "flat-scratch-choice")),
    ("fast-fmaf", switch("fast-fma", "gcn")),
    ("image-gather4-d16-bug", switch("gather4-d16-bug", "gfx8-alu")),
    ("lds-misaligned-bug", switch("lds-misaligned-bug", "gcn")),
    ("mad-intra-fwd-bug", switch("mad64-forwarding-bug", "true16-choice")),
    ("real-true16", switch("true16", "true16-choice")),
    ("xnack-support", switch("xnack", "gcn")),

    ("16-bit-insts", Fixed("gfx8-alu")),
    ("add-no-carry-insts", Fixed("add-no-carry")),
    ("architected-flat-scratch", Fixed("scratch-svs")),
    ("ci-insts", Fixed("gfx7-alu")),
    ("flat-address-space", Fixed("flat-memory")),
    ("flat-global-insts", Fixed("global-memory")),
    ("flat-scratch-insts", Fixed("global-memory")),
    ("gfx8-insts", Fixed("gfx8-alu")),
    ("gfx9-insts", Fixed("gfx9-alu")),
    ("gfx90a-insts", Fixed("aligned-vgprs")),
    ("gfx940-insts", Fixed("gfx940-alu")),
    ("gfx10-insts", Fixed("gfx10-alu")),
    ("gfx10-3-insts", Fixed("gfx10-3-alu")),
    ("gfx10_b-encoding", Fixed("gfx10-3-alu")),
    ("gfx11-insts", Fixed("gfx11-alu")),
    ("gfx12-insts", Fixed("gfx12-alu")),
    ("gfx1250-insts", Fixed(NEVER)),
    ("globally-addressable-scratch", Fixed(NEVER)),
    ("minimum3-maximum3-pkf16", Fixed("gfx950-alu")),
    ("restricted-soffset", Fixed("vbuffer")),
    ("true16", Fixed("fake16")),
    ("vgpr-align2", Fixed("aligned-vgprs")),
    ("vop3p", Fixed("gfx9-alu")),
    ("vopd", Fixed("dual-issue")),
    ("wavefrontsize16", Fixed(NEVER)),
];

/// The features of [`EFFECTS`] that a feature other than a generation implies.
const IMPLICATIONS: &[(&str, &str)] = &[
    ("cvt-fp8-vop1-bug", "fp8-conversion-insts"),
    ("gfx950-insts", "ashr-pk-insts cvt-pk-f16-f32-inst minimum3-maximum3-pkf16"),
];

/// LLVM's names for the generations from gfx6 on.
const GENERATIONS: [&str; 7] =
    ["southern-islands", "sea-islands", "volcanic-islands", "gfx9", "gfx10", "gfx11", "gfx12"];

/// The features that generations imply. Disabling one also disables the generation, and llc then takes the
/// processor for a gfx6 or gfx7 with the remaining features.
#[rustfmt::skip]
const IMPLIED_BY_GENERATIONS: &[(&[u8], &str)] = &[
    (&[6], "addressablelocalmemorysize32768 ldsbankcount32"),
    (&[6, 7, 8], "ds-src2-insts mad-mac-f32-insts trig-reduced-range"),
    (&[6, 7, 8, 9], "wavefrontsize64"),
    (&[6, 7, 8, 9, 10], "s-memtime-inst"),
    (&[6, 7, 8, 9, 10, 11], "cube-insts cvt-pknorm-vop2-insts default-component-zero gws lerp-inst sad-insts \
                             vmem-write-vgpr-in-order"),
    (&[6, 7, 8, 9, 10, 11, 12], "fp64"),
    (&[6, 7, 8, 10], "image-insts"),
    (&[6, 7, 8, 10, 11], "extended-image-insts gds"),
    (&[6, 7, 8, 10, 11, 12], "mimg-r128 movrel"),
    (&[6, 7, 10], "atomic-fmin-fmax-global-f64"),
    (&[6, 7, 10, 11, 12], "atomic-fmin-fmax-global-f32"),
    (&[7, 8, 9], "gfx7-gfx8-gfx9-insts"),
    (&[7, 8, 9, 10, 11], "qsad-insts"),
    (&[7, 8, 9, 10, 11, 12], "ci-insts flat-address-space unaligned-buffer-access"),
    (&[7, 8, 10, 11], "addressablelocalmemorysize65536"),
    (&[7, 10], "atomic-fmin-fmax-flat-f64"),
    (&[7, 10, 11, 12], "atomic-fmin-fmax-flat-f32"),
    (&[8], "sdwa-mav sdwa-out-mods-vopc"),
    (&[8, 9], "gcn3-encoding scalar-stores vgpr-index-mode"),
    (&[8, 9, 10], "s-memrealtime sdwa"),
    (&[8, 9, 10, 11, 12], "16-bit-insts dpp fast-denormal-f32 gfx8-insts int-clamp-insts inv-2pi-inline-imm"),
    (&[9], "negative-scratch-offset-bug r128-a16 scalar-atomics scalar-flat-scratch-insts xnack-support"),
    (&[9, 10], "sdwa-omod sdwa-scalar sdwa-sdst vmem-to-lds-load-insts"),
    (&[9, 10, 11], "cvt-norm-insts cvt-pknorm-vop3-insts"),
    (&[9, 10, 11, 12], "a16 add-no-carry-insts aperture-regs fast-fmaf flat-global-insts flat-inst-offsets \
                        flat-scratch-insts gfx9-insts unaligned-ds-access unaligned-scratch-access vop3p"),
    (&[10], "max-hard-clause-length-63"),
    (&[10, 11, 12], "dpp8 fma-mix-insts g16 gfx10-insts no-data-dep-hazard no-sdst-cmpx pk-fmac-f16-inst \
                     vop3-literal vscnt"),
    (&[11, 12], "gfx10-3-insts gfx10_a-encoding gfx10_b-encoding gfx11-insts max-hard-clause-length-32 true16 vopd"),
    (&[12], "agent-scope-fine-grained-remote-memory-atomics default-component-broadcast gfx12-insts \
             ieee-minimum-maximum-insts minimum3-maximum3-f16 minimum3-maximum3-f32"),
];

/// The features of one function.
#[derive(Clone)]
pub(super) struct Subtarget {
    pub features: BTreeSet<&'static str>,
    pub disabled_opcode_prefixes: Vec<&'static str>,
    /// An entry of the feature list that makes llc compile for something that the table does not describe.
    pub unmodelled_feature: Option<String>,
}

impl Subtarget {
    /// `defaults` are the features of a processor of `generation`, and `feature_list` is in LLVM's syntax.
    pub fn new(generation: u8, defaults: &BTreeSet<&'static str>, feature_list: &str) -> Self {
        let mut subtarget = Self {
            features: defaults.clone(),
            disabled_opcode_prefixes: Vec::new(),
            unmodelled_feature: None,
        };
        let feature_list = feature_list.to_ascii_lowercase();
        let mut settings = BTreeMap::new();
        for entry in feature_list.split(',').map(str::trim) {
            let (name, enabled) = (entry.trim_start_matches(['+', '-']), !entry.starts_with('-'));
            if changes_generation(generation, name, enabled) {
                subtarget.reject(name, enabled);
            }
            settings.insert(name, enabled);
            let implied = IMPLICATIONS.iter().filter(|row| enabled && row.0 == name);
            settings.extend(implied.flat_map(|row| row.1.split_whitespace()).map(|implied| (implied, true)));
        }
        // Switches come first, so that `-xnack` overrides `+xnack-support`.
        for (name, effect) in EFFECTS.iter().rev() {
            let Some(&enabled) = settings.get(name) else { continue };
            match *effect {
                Features(features) if !enabled => {
                    features.split_whitespace().for_each(|feature| _ = subtarget.features.remove(feature));
                }
                Opcodes(prefixes) if !enabled => {
                    subtarget.disabled_opcode_prefixes.extend(prefixes.split_whitespace());
                }
                Effect::Switch { feature, requires } if defaults.contains(requires) => {
                    subtarget.set_feature(feature, enabled);
                }
                Fixed(feature) if defaults.contains(feature) != enabled => subtarget.reject(name, enabled),
                _ => {}
            }
        }
        let is_enabled = |name| settings.get(name) == Some(&true);
        // These two rows of `EFFECTS` would depend on more than one feature of the processor.
        if defaults.contains("gfx950-alu") && settings.get("minimum3-maximum3-f32") == Some(&false) {
            subtarget.reject("minimum3-maximum3-f32", false);
        }
        if is_enabled("mad-intra-fwd-bug") && !defaults.contains("true16-choice") {
            subtarget.reject("mad-intra-fwd-bug", true);
        }
        match (is_enabled("wavefrontsize32"), is_enabled("wavefrontsize64")) {
            (true, wave64) if wave64 || !defaults.contains("wave-choice") => {
                subtarget.reject("wavefrontsize32", true);
            }
            (false, true) => {
                subtarget.set_feature("wave32", false);
                subtarget.set_feature("wave64", true);
            }
            _ => {}
        }
        subtarget
    }

    /// The features of eggsel that a feature list can enable.
    pub fn list_switchable_features() -> impl Iterator<Item = &'static str> {
        EFFECTS.iter().filter_map(|(_, effect)| match effect {
            Effect::Switch { feature, .. } => Some(*feature),
            _ => None,
        })
    }

    fn set_feature(&mut self, feature: &'static str, enabled: bool) {
        if enabled {
            self.features.insert(feature);
        } else {
            self.features.remove(feature);
        }
    }

    fn reject(&mut self, name: &str, enabled: bool) {
        self.unmodelled_feature.get_or_insert_with(|| format!("{}{name}", if enabled { '+' } else { '-' }));
    }
}

/// Whether setting the LLVM feature `name` to `enabled` disables `generation` or enables another one.
fn changes_generation(generation: u8, name: &str, enabled: bool) -> bool {
    let is_own_generation = GENERATIONS[usize::from(generation) - 6] == name;
    if enabled {
        return GENERATIONS.contains(&name) && !is_own_generation;
    }
    let rows = IMPLIED_BY_GENERATIONS.iter().filter(|row| row.0.contains(&generation));
    is_own_generation || rows.flat_map(|row| row.1.split_whitespace()).any(|implied| implied == name)
}
