//! What came of the proofs, for people and as JSON.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Proved,
    Refuted,
    Unknown,
}

/// The result for all the instances of one name.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    pub instances: usize,
    /// The proof is about real numbers, as `reassoc` allows.
    pub over_reals: bool,
    #[serde(flatten)]
    pub failure: Option<Failure>,
}

/// The first instance that is not proved.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// `file:line`.
    pub place: String,
    pub instance: String,
    pub reason: &'static str,
    pub counterexample: Vec<Value>,
}

/// One line of a counterexample.
#[derive(Clone, Debug, Serialize)]
pub struct Value {
    pub name: String,
    pub width: u8,
    /// In hexadecimal, unless it is one bit.
    pub bits: String,
    /// The same bits as a float, in a rule about floats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub float: Option<String>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = match self.status {
            Status::Proved if self.over_reals => "proved over the reals",
            Status::Proved => "proved",
            Status::Refuted => "refuted",
            Status::Unknown => "unknown",
        };
        write!(f, "{}: {status}", self.name)?;
        let Some(Failure { place, instance, reason, counterexample }) = &self.failure else { return Ok(()) };
        write!(f, ": {reason}\n  {place}: {instance}")?;
        let column = counterexample.iter().map(|value| value.name.len()).max().unwrap_or(0);
        for Value { name, bits, float, .. } in counterexample {
            write!(f, "\n    {name:column$} = {bits}")?;
            float.iter().try_for_each(|float| write!(f, " ({float})"))?;
        }
        Ok(())
    }
}

/// How many names have each status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub proved: usize,
    pub refuted: usize,
    pub unknown: usize,
}

impl Summary {
    pub fn of(outcomes: &[Outcome]) -> Summary {
        let count = |status| outcomes.iter().filter(|outcome| outcome.status == status).count();
        Summary {
            proved: count(Status::Proved),
            refuted: count(Status::Refuted),
            unknown: count(Status::Unknown),
        }
    }

    pub fn all_proved(self) -> bool {
        self.refuted == 0 && self.unknown == 0
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} proved, {} refuted, {} unknown", self.proved, self.refuted, self.unknown)
    }
}
