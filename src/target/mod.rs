//! What the processors can do, and what it costs.

mod constant;
mod costs;
mod encoding;
mod limits;
mod place;
mod processor;
mod subtarget;

pub use constant::Format;
pub use costs::{CostModel, CostModelError, Objective, Prices};
pub use encoding::{Access, Encoding, Field, Source, Unit};
pub use limits::{Input, Limit, Read};
pub use place::{AddressMode, Place};
pub use processor::{Rate, Target, UnknownProcessor};
