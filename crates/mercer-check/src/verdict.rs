//! The three answers.

use std::fmt;

/// What the checker found: a proof `P`, a witness `W`, or neither.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict<P, W> {
    /// It is true, of the formulas and not of their rounding.
    Proved(P),
    /// It is false.
    Refuted(W),
    /// Why neither could be shown.
    Unknown(String),
}

/// A [`Verdict`] without its evidence, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "as for `Verdict`")]
pub enum Outcome {
    Proved,
    Unknown,
    Refuted,
}

impl<P, W> Verdict<P, W> {
    /// Which of the three it is.
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Proved(_) => Outcome::Proved,
            Self::Refuted(_) => Outcome::Refuted,
            Self::Unknown(_) => Outcome::Unknown,
        }
    }

    /// `proved`, `refuted` or `unknown`.
    pub fn name(&self) -> &'static str {
        self.outcome().name()
    }
}

impl Outcome {
    /// `proved`, `refuted` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unknown => "unknown",
            Self::Refuted => "refuted",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
