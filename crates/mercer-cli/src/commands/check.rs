//! `mercer check`.

use std::io::{ErrorKind, Read, read_to_string};
use std::path::PathBuf;
use std::process::ExitCode;

use mercer::check::{
    Assignment, Claim, Inputs, KernelVerdict, MAX_BYTES, Outcome, Report, Step, Verdict, Witness,
    check_formula, check_source,
};
use mercer::formula::{Formula, Template};
use mercer::io::{Error, Facts, Result};
use serde_json::{Value, json};

use crate::options::open;
use crate::{print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer check notes.drv
  echo 'scalar a, b  claim slip: (a + b)^2 = a^2 + b^2' | mercer check -
  mercer check --kernel 'exp(-dist(x, z)^3)'
  mercer check --kernel 'max(0, 1 - dist(x, z))^2' --dim 3

The exit status is 0 if everything is proved, 1 if anything is refuted, 3 if anything else is
unknown, and 2 if the input cannot be read.";

/// Prove or refute each step of a derivation, or that a formula is a kernel
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Derivations; - is stdin
    #[arg(value_name = "FILE.drv", required_unless_present = "kernel", conflicts_with = "kernel")]
    files: Vec<PathBuf>,

    /// A function of the points x and z
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    kernel: Option<String>,

    /// Judge the kernel only on points with this many coordinates
    #[arg(long, value_name = "D", conflicts_with = "files")]
    dim: Option<usize>,

    /// Judge the kernel only on points with no negative coordinate
    #[arg(long, conflicts_with = "files")]
    non_negative: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let (outcome, text, mut facts) = match &self.kernel {
            Some(formula) => self.kernel(formula)?,
            None => self.derivations()?,
        };
        facts.push(("verdict", json!(outcome.name())));
        match if self.json { print::json(facts) } else { print::text(&text) } {
            // The status is the verdict, even if the reader has stopped listening.
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => {}
            printed => printed.map_err(unusable)?,
        }
        Ok(ExitCode::from(match outcome {
            Outcome::Proved => 0,
            Outcome::Refuted => 1,
            Outcome::Unknown => 3,
        }))
    }

    fn kernel(&self, text: &str) -> Result<(Outcome, String, Facts)> {
        let formula = formula(text)?;
        let inputs = Inputs { dimension: self.dim, non_negative: self.non_negative };
        let verdict = check_formula(&formula, inputs).map_err(unusable)?;
        let mut facts = vec![("kernel", json!(formula.to_string()))];
        facts.extend(kernel_facts(&verdict));
        Ok((verdict.outcome(), format!("{verdict}\n"), facts))
    }

    fn derivations(&self) -> Result<(Outcome, String, Facts)> {
        let (mut all, mut claims) = (Report { claims: Vec::new() }, Vec::new());
        for path in &self.files {
            let (name, input) = open(path).map_err(unusable)?;
            let text = read_to_string(input.take(MAX_BYTES as u64 + 1))
                .map_err(|cause| unusable(Error::io(&name, cause)))?;
            let report = check_source(&text, Some(&name)).map_err(unusable)?;
            claims.extend(report.claims.iter().map(|claim| claim_json(claim, &name)));
            all.claims.extend(report.claims);
        }
        Ok((all.outcome(), format!("{all}\n"), vec![("claims", claims.into())]))
    }
}

/// Reads a kernel. With no data to choose them from, any widths that it leaves open are 1.
pub fn formula(text: &str) -> Result<Formula> {
    let template = Template::parse(text).map_err(unusable)?;
    let widths = vec![1.0; template.open_widths().len()];
    let formula = template.bind(&widths).map_err(unusable)?;
    if !widths.is_empty() {
        terminal::notes(&[format!("no width is given, so this is about {formula}")]);
    }
    Ok(formula)
}

/// Status 1 means refuted here, so every failure takes the status of wrong usage.
fn unusable(error: impl ToString) -> Error {
    Error::Usage(error.to_string())
}

fn kernel_facts(verdict: &KernelVerdict) -> Facts {
    match verdict {
        Verdict::Proved(proof) => {
            vec![("scope", json!(proof.scope)), ("rules", json!(proof.rules))]
        }
        Verdict::Refuted(witness) => vec![
            ("points", json!(witness.points)),
            ("weights", json!(witness.weights)),
            ("value", json!(witness.value)),
            ("reason", json!(witness.to_string())),
        ],
        Verdict::Unknown(reason) => vec![("reason", json!(reason))],
    }
}

fn claim_json(claim: &Claim, file: &str) -> Value {
    let step = |Step { line, verdict, .. }: &Step| object(verdict, vec![("line", json!(line))]);
    let facts = vec![
        ("name", json!(claim.name)),
        ("file", json!(file)),
        ("step", json!(claim.failing_step())),
        ("steps", claim.steps.iter().map(step).collect()),
    ];
    object(&claim.verdict(), facts)
}

/// The `facts`, and those of the verdict.
fn object(verdict: &Verdict<String, Witness>, mut facts: Facts) -> Value {
    facts.extend([("verdict", json!(verdict.name())), ("witness", Value::Null)]);
    facts.extend(match verdict {
        Verdict::Proved(scope) => vec![("scope", json!(scope))],
        Verdict::Unknown(reason) => vec![("reason", json!(reason))],
        Verdict::Refuted(Witness { values, left, right, difference, .. }) => vec![
            ("witness", values.iter().map(|(name, value)| (name, value_json(value))).collect()),
            ("left", json!(left)),
            ("right", json!(right)),
            ("difference", json!(difference)),
        ],
    });
    facts.into_iter().collect()
}

/// A number that JSON cannot hold exactly, such as 1/3, is text.
fn value_json(value: &Assignment) -> Value {
    let number = |number: &_| {
        let text = Assignment::Number(Clone::clone(number)).to_string();
        let is_exact = text.contains(['.', 'e']) || text.len() <= 15;
        text.parse().ok().filter(|_| is_exact).map_or(Value::String(text), Value::Number)
    };
    let vector = |entries: &Vec<_>| entries.iter().map(number).collect();
    match value {
        Assignment::Number(value) => number(value),
        Assignment::Vector(entries) => vector(entries),
        Assignment::Matrix(rows) => Value::Array(rows.iter().map(vector).collect()),
        Assignment::Function(formula) => json!(formula),
    }
}
