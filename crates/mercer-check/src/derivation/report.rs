//! The verdicts on a derivation, and how they read.

use std::fmt;

use mercer_formula::excerpt;
use mercer_formula::syntax::Span;

use super::Witness;
use crate::{Outcome, Verdict};

/// The verdicts on a derivation. It prints as each claim's verdict and then a count of them.
#[derive(Clone, Debug)]
pub struct Report {
    /// The claims, in the order of the text.
    pub claims: Vec<Claim>,
}

/// A claim and the verdict on each of its relations. It prints with each failing step quoted.
#[derive(Clone, Debug)]
pub struct Claim {
    /// Its name.
    pub name: String,
    /// One for each relation, so at least one.
    pub steps: Vec<Step>,
}

/// One relation of a claim, judged on its own.
#[derive(Clone, Debug)]
pub struct Step {
    /// The relation and its right side.
    pub span: Span,
    /// The line on which the relation stands, from 1.
    pub line: usize,
    /// If proved, the scope of the proof, which is empty when there is nothing to add.
    pub verdict: Verdict<String, Witness>,
    /// The source with the step marked, unless it is proved.
    excerpt: String,
}

impl Report {
    /// Locates each step of the `claims` in `text`.
    pub(super) fn new(mut claims: Vec<Claim>, text: &str, path: Option<&str>) -> Self {
        let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        for (number, step) in claims.iter_mut().flat_map(|claim| (1..).zip(&mut claim.steps)) {
            step.line = 1 + breaks.partition_point(|&at| at < step.span.start);
            let label = match step.verdict.outcome() {
                Outcome::Proved => continue,
                Outcome::Unknown => format!("step {number} is unknown"),
                Outcome::Refuted => format!("step {number} is false"),
            };
            step.excerpt = excerpt(text, path, step.span, &label);
        }
        Self { claims }
    }

    /// The worst outcome of any claim.
    pub fn outcome(&self) -> Outcome {
        self.claims.iter().map(Claim::outcome).max().unwrap_or(Outcome::Proved)
    }

    /// The first claim called `name`.
    pub fn claim(&self, name: &str) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.name == name)
    }
}

impl Claim {
    /// The worst outcome of any step.
    pub fn outcome(&self) -> Outcome {
        self.steps.iter().map(|step| step.verdict.outcome()).max().unwrap_or(Outcome::Proved)
    }

    /// The first refuted step, or else the first unknown one, counted from 1.
    pub fn failing_step(&self) -> Option<usize> {
        let worst = Some(self.outcome()).filter(|&worst| worst != Outcome::Proved)?;
        Some(1 + self.steps.iter().position(|step| step.verdict.outcome() == worst)?)
    }

    /// The verdict on the [failing step](Self::failing_step), or else a proof with every scope.
    pub fn verdict(&self) -> Verdict<String, Witness> {
        if let Some(step) = self.failing_step() {
            return self.steps[step - 1].verdict.clone();
        }
        let mut scopes: Vec<&str> = Vec::new();
        for step in &self.steps {
            let Verdict::Proved(scope) = &step.verdict else { continue };
            for part in scope.split_terminator("; ") {
                scopes.extend((!scopes.contains(&part)).then_some(part));
            }
        }
        Verdict::Proved(scopes.join("; "))
    }
}

impl Step {
    pub(super) fn new(span: Span, verdict: Verdict<String, Witness>) -> Self {
        Self { span, line: 0, verdict, excerpt: String::new() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for claim in &self.claims {
            writeln!(f, "{claim}{}", if claim.outcome() == Outcome::Proved { "" } else { "\n" })?;
        }
        let count = |outcome: Outcome| {
            let count = self.claims.iter().filter(|claim| claim.outcome() == outcome).count();
            format!("{count} {outcome}")
        };
        f.write_str(&[Outcome::Proved, Outcome::Refuted, Outcome::Unknown].map(count).join(", "))
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(failing) = self.failing_step() else {
            return write!(f, "{}: {}", self.name, self.verdict());
        };
        write!(f, "{}: {} at step {failing}", self.name, self.outcome())?;
        for Step { verdict, excerpt, .. } in &self.steps {
            let notes = match verdict {
                Verdict::Proved(_) => continue,
                Verdict::Refuted(witness) => witness.to_string(),
                Verdict::Unknown(reason) => reason.clone(),
            };
            write!(f, "\n{excerpt}\n    {}", notes.replace('\n', "\n    "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Verdict<String, Witness> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved(scope) if scope.is_empty() => f.write_str("proved"),
            Self::Proved(scope) => write!(f, "proved {scope}"),
            Self::Refuted(witness) => write!(f, "refuted: {witness}"),
            Self::Unknown(reason) => write!(f, "unknown: {reason}"),
        }
    }
}
