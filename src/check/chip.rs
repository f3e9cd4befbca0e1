//! What a processor allows, from the version number in its name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    /// Major, minor and stepping: gfx90a is (9, 0, 10).
    version: (u32, u32, u32),
    pub(super) wave_size: u32,
}

impl Chip {
    /// `None` unless `processor` is a name from `gfx600` to `gfx1201`, or a generic processor among them.
    pub fn new(processor: &str, wave_size: u32) -> Option<Self> {
        // A generic processor allows what its oldest member does.
        let processor = match processor {
            "gfx9-generic" => "gfx900",
            "gfx9-4-generic" => "gfx942",
            "gfx10-1-generic" => "gfx1010",
            "gfx10-3-generic" => "gfx1030",
            "gfx11-generic" => "gfx1100",
            "gfx12-generic" => "gfx1200",
            specific => specific,
        };
        let digits = processor.strip_prefix("gfx")?;
        let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
        let rest = u32::from_str_radix(rest, 16).ok()?;
        let version = (major.parse().ok()?, rest >> 4, rest & 15);
        ((6, 0, 0)..=(12, 0, 1)).contains(&version).then_some(Self { version, wave_size })
    }

    pub(super) fn generation(self) -> u32 {
        self.version.0
    }

    fn is_gfx940_family(self) -> bool {
        matches!(self.version, (9, 4 | 5, _))
    }

    /// gfx90a and its successors. They pair up VGPRs, for 64-bit and packed f32 operands.
    pub(super) fn has_paired_vgprs(self) -> bool {
        self.version == (9, 0, 10) || self.is_gfx940_family()
    }

    pub(super) fn constant_bus(self) -> usize {
        if self.generation() >= 10 { 2 } else { 1 }
    }

    pub(super) fn has_vop3_literal(self) -> bool {
        self.generation() >= 10
    }

    pub(super) fn has_inverse_two_pi(self) -> bool {
        self.generation() >= 8
    }

    pub(super) fn has_sdwa(self) -> bool {
        (8..=10).contains(&self.generation())
    }

    pub(super) fn has_op_sel(self) -> bool {
        self.generation() >= 9
    }

    /// gfx940 does not assemble it. From gfx11 on it assembles, and is reported to be ignored.
    pub(super) fn has_dot_op_sel(self) -> bool {
        !self.is_gfx940_family() && self.generation() < 11
    }

    pub(super) fn has_scalar_floats(self) -> bool {
        self.version >= (11, 5, 0)
    }
}
