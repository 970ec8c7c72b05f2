//! The three answers.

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

impl<P, W> Verdict<P, W> {
    /// `proved`, `refuted` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved(_) => "proved",
            Self::Refuted(_) => "refuted",
            Self::Unknown(_) => "unknown",
        }
    }
}
