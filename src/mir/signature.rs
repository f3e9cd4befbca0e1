//! The IR types of a function's parameters and results, which legalized MIR no longer shows.

/// The scalars and vectors that a function receives and returns, with aggregates flattened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// Excludes parameters that are passed in memory, such as a kernel's.
    pub parameters: Vec<AbiValue>,
    pub results: Vec<AbiValue>,
}

/// One scalar or vector of a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbiValue {
    pub element_bits: u32,
    /// 1 for a scalar.
    pub element_count: u32,
    pub kind: AbiKind,
    /// It has the attribute `inreg`.
    pub in_sgpr: bool,
}

/// What decides how an [`AbiValue`] fills a register that is wider than it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbiKind {
    Plain,
    ZeroExtended,
    SignExtended,
    Half,
    BFloat,
}
