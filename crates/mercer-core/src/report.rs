//! How a solve ended, and how far from optimal it was.

use std::fmt;

/// What every fit returns beside its model.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The method that ran, in words.
    pub method: String,
    /// Why it stopped.
    pub ending: Ending,
    /// Steps taken, in the method's own unit.
    pub iterations: u64,
    /// The value reached. For SVMs this is the dual value, summed over class pairs.
    pub objective: f64,
    /// The distance from optimality that the tolerance bounds: the worst violation of the
    /// optimality conditions for SVMs, the relative residual for linear systems.
    pub gap: f64,
    /// Bounds on the optimum, from methods that solve a dual.
    pub certificate: Option<Certificate>,
    /// What the user should know about this fit.
    pub notes: Vec<String>,
}

/// Why a solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// The gap is within the tolerance.
    Converged,
    /// The caller's iteration limit was reached.
    IterationLimit,
    /// The caller's time limit was reached.
    TimeLimit,
    /// No further progress was possible. Seen only inside [`Error::NotConverged`](crate::Error).
    Stalled,
}

/// Evidence of optimality: the true minimum lies between `dual` and `primal`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Certificate {
    /// The objective of the fitted function.
    pub primal: f64,
    /// The value of the dual variables.
    pub dual: f64,
    /// The worst violation of the Karush–Kuhn–Tucker conditions, in the units of the scores.
    pub kkt_violation: f64,
}

impl Report {
    /// The report of a solve that met its tolerance.
    pub fn converged(method: impl Into<String>, iterations: u64, objective: f64, gap: f64) -> Self {
        let (method, ending) = (method.into(), Ending::Converged);
        Self { method, ending, iterations, objective, gap, certificate: None, notes: Vec::new() }
    }

    /// Whether the solve met its tolerance.
    pub fn is_converged(&self) -> bool {
        self.ending == Ending::Converged
    }

    /// The report of two independent problems taken as one: values add, the worse gap counts, and
    /// the first one's method stands for both.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.ending = self.ending.max(other.ending);
        self.iterations += other.iterations;
        self.objective += other.objective;
        self.gap = self.gap.max(other.gap);
        self.certificate = self.certificate.zip(other.certificate).map(|(a, b)| a.merge(b));
        for note in other.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        self
    }
}

impl Certificate {
    /// The certificate of two independent problems taken as one.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self {
            primal: self.primal + other.primal,
            dual: self.dual + other.dual,
            kkt_violation: self.kkt_violation.max(other.kkt_violation),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "reached the iteration limit",
            Self::TimeLimit => "reached the time limit",
            Self::Stalled => "stalled",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, ending, iterations, objective, gap, .. } = self;
        write!(f, "{method} {ending} after {iterations} iterations")?;
        write!(f, " with objective {objective:.6e} and gap {gap:.1e}")
    }
}
