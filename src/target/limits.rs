//! Whether an instruction can be encoded with given operands, and what it then costs.

use smallvec::SmallVec;

use super::{Access, Encoding, Place, Source, Target, Unit};
use crate::extract::Cost;
use crate::rules::Width;

/// A limit of the encodings that an instruction's operands exceed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It would read `reads` different scalar registers and literals.
    ConstantBus { reads: usize, allowed: usize },
    /// It would hold this many different literals.
    Literals(usize),
}

/// What an operand is given. `V` names a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input<V> {
    Register(V, Place),
    /// An inline constant or a field of the instruction.
    Immediate(i64),
    Literal(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read<V> {
    pub input: Input<V>,
    pub modifiers: u8,
}

impl<V: Copy> Read<V> {
    pub fn register(&self) -> Option<V> {
        let Input::Register(value, _) = self.input else { return None };
        Some(value)
    }
}

impl<V> Read<V> {
    /// The modifier bits from here up hold an SDWA selector, plus one so that zero means the dword.
    const SELECTOR_SHIFT: u8 = 5;

    /// The byte or word that is read, as SDWA numbers them, unless it is the whole register.
    pub fn selector(&self) -> Option<u8> {
        (self.modifiers >> Self::SELECTOR_SHIFT).checked_sub(1)
    }

    /// The modifiers that MIR has in an operand of their own.
    pub fn flags(&self) -> u8 {
        self.modifiers & ((1 << Self::SELECTOR_SHIFT) - 1)
    }
}

impl Source {
    /// Whether this operand can take a read from one of its places. An SGPR has no named halves.
    pub fn takes<V>(&self, read: &Read<V>) -> bool {
        self.access != Access::Half
            || read.selector().is_none()
            || matches!(read.input, Input::Register(_, Place::Vgpr))
    }

    /// The places that this operand can read.
    pub fn places(&self, target: &Target) -> &'static [Place] {
        match self.access {
            Access::Any | Access::Half | Access::NoLiteral | Access::Register => &[Place::Vgpr, Place::Sgpr],
            Access::Sdwa if target.has("sdwa-scalar") => &[Place::Vgpr, Place::Sgpr],
            Access::Vgpr | Access::Tied | Access::Sdwa => &[Place::Vgpr],
            Access::Scalar | Access::Sgpr => &[Place::Sgpr],
            Access::Mask | Access::Vcc => &[Place::Mask],
            Access::Scc => &[Place::Scc],
            Access::Literal | Access::Inline | Access::Constant | Access::Range { .. } => &[],
        }
    }

    /// How this operand can hold a constant of `width` bits without a register.
    pub fn constant<V>(&self, bits: u64, width: Width, target: &Target) -> Option<Input<V>> {
        let inline = self.format.inline(bits, width, target).map(Input::Immediate);
        let literal = || self.format.literal(bits, width).map(Input::Literal);
        match self.access {
            Access::Any | Access::Half if target.has("vop3-literal") => inline.or_else(literal),
            Access::Scalar => inline.or_else(literal),
            Access::Any | Access::Half | Access::NoLiteral | Access::Inline => inline,
            Access::Literal if inline.is_none() => literal(),
            Access::Constant => self.format.unrestricted(bits, width).map(Input::Literal),
            Access::Range { min, max, step } => {
                let value = self.format.unrestricted(bits, width)?;
                ((min..=max).contains(&value) && value % step == 0).then_some(Input::Immediate(value / step))
            }
            _ => None,
        }
    }
}

impl Encoding {
    /// The cost of this instruction, unless its operands exceed the constant bus or hold two
    /// different literals. Each operand must be one that its [`Source`] accepts.
    pub fn cost<V: Copy + Eq>(&self, reads: &[Read<V>], target: &Target) -> Result<Cost, Limit> {
        let mut on_bus = SmallVec::<Input<V>, 4>::new();
        for &Read { input, .. } in reads {
            let scalar = matches!(input, Input::Literal(_) | Input::Register(_, Place::Sgpr | Place::Mask));
            if scalar && !on_bus.contains(&input) {
                on_bus.push(input);
            }
        }
        let literals = on_bus.iter().filter(|input| matches!(input, Input::Literal(_))).count();
        // A literal takes the bus twice if operands of 32 and of 64 bits both read it.
        let has_literal = |wide| {
            let mut operands = reads.iter().zip(&self.sources);
            operands
                .any(|(read, source)| matches!(read.input, Input::Literal(_)) && (source.width == 64) == wide)
        };
        let carried = on_bus.len() + usize::from(literals > 0 && has_literal(false) && has_literal(true));
        let allowed = if self.narrow_bus { 1 } else { target.constant_bus() };
        match self.unit {
            _ if literals > 1 => Err(Limit::Literals(literals)),
            Unit::Vector if carried > allowed => Err(Limit::ConstantBus { reads: carried, allowed }),
            _ => Ok(self.price(reads, target)),
        }
    }

    /// What this instruction costs, or would cost if it could be encoded.
    pub fn price<V>(&self, reads: &[Read<V>], target: &Target) -> Cost {
        let costs = &target.costs;
        let issue = match self.unit {
            Unit::Address if self.far => return costs.vector / 2,
            Unit::Address => return 0,
            Unit::Scalar => costs.scalar + costs.dword,
            Unit::Vector => {
                let cycles = costs.cycles(self.rate).unwrap_or_else(|| target.cycles(self.rate));
                let short = costs.vector * Cost::from(cycles) + costs.dword;
                match self.is_short(reads) {
                    true if self.dual && target.dual_issues() => short.saturating_sub(costs.dual_issue),
                    true => short,
                    false => short + costs.dword,
                }
            }
        };
        let has_literal = reads.iter().any(|read| matches!(read.input, Input::Literal(_)));
        // There is one VCC, so a result that waits for its reader is often moved out of it.
        let moved = if self.result_in_vcc { costs.possible_copy(costs.scalar_move, true) } else { 0 };
        issue * Cost::from(self.times) + moved + Cost::from(has_literal) * costs.dword
    }

    fn is_short<V>(&self, reads: &[Read<V>]) -> bool {
        let others =
            reads.iter().filter(|read| !matches!(read.input, Input::Register(_, Place::Vgpr | Place::Mask)));
        // The arms of a select cannot be exchanged, and only the first takes anything but a VGPR.
        let is_select = self.sources.iter().any(|source| source.access == Access::Mask);
        let in_order = !is_select
            || reads.get(1).is_some_and(|read| matches!(read.input, Input::Register(_, Place::Vgpr)));
        self.short && in_order && others.count() <= 1 && reads.iter().all(|read| read.modifiers == 0)
    }
}
