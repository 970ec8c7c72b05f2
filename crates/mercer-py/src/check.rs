//! The checker's verdicts, as the arguments of Python's classes for them.

use mercer::check::{self, Indefinite, Inputs, Verdict};
use pyo3::prelude::*;

use crate::kernel::Kernel;
use crate::run::run_abandonable;

#[derive(IntoPyObject)]
pub struct Claim {
    name: String,
    verdict: &'static str,
    step: Option<usize>,
    witness: Vec<(String, String)>,
    text: String,
}

#[derive(Default, IntoPyObject)]
pub struct KernelVerdict {
    verdict: &'static str,
    rules: Vec<String>,
    points: Vec<Vec<f64>>,
    weights: Vec<f64>,
    text: String,
}

/// Judges each claim of `text`, which came from `path`.
#[pyfunction]
pub fn check_derivation(
    py: Python<'_>,
    text: String,
    path: Option<String>,
) -> PyResult<Vec<Claim>> {
    run_abandonable(py, move || {
        let path = path.as_deref();
        let claims = check::check_derivation(&text).map_err(|error| error.in_text(&text, path))?;
        let describe = |claim: check::Claim| {
            let verdict = claim.verdict();
            let values = match &verdict {
                Verdict::Refuted(witness) => &witness.values[..],
                _ => &[],
            };
            Claim {
                verdict: verdict.name(),
                step: claim.failing_step(),
                witness: values.iter().map(|(name, it)| (name.clone(), it.to_string())).collect(),
                text: claim.report(&text, path),
                name: claim.name,
            }
        };
        Ok(claims.into_iter().map(describe).collect())
    })
}

/// Judges whether a formula is a kernel, on points of any dimension or of one.
#[pyfunction]
pub fn check_kernel(
    py: Python<'_>,
    kernel: Kernel,
    dimension: Option<usize>,
    non_negative: bool,
) -> PyResult<KernelVerdict> {
    run_abandonable(py, move || {
        let verdict = check::check_formula(&kernel.formula()?, Inputs { dimension, non_negative })?;
        let text = verdict.to_string();
        let found = KernelVerdict { verdict: verdict.name(), text, ..KernelVerdict::default() };
        Ok(match verdict {
            Verdict::Proved(proof) => KernelVerdict { rules: proof.rules, ..found },
            Verdict::Refuted(Indefinite { points, weights, .. }) => {
                KernelVerdict { points, weights, ..found }
            }
            Verdict::Unknown(_) => found,
        })
    })
}
