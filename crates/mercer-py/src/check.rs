//! The checker's verdicts, as the arguments of Python's classes for them.

use std::collections::BTreeMap;

use mercer::check::{self, Indefinite, Inputs, Verdict};
use pyo3::prelude::*;

use crate::kernel::Kernel;
use crate::run::run_abandonable;

#[derive(IntoPyObject)]
pub struct Claim {
    name: String,
    verdict: &'static str,
    step: Option<usize>,
    witness: BTreeMap<String, String>,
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

/// Judges each claim of `text`, which came from `path`. Gives the worst verdict, the report and
/// the claims.
#[pyfunction]
pub fn check_derivation(
    py: Python<'_>,
    text: String,
    path: Option<String>,
) -> PyResult<(&'static str, String, Vec<Claim>)> {
    run_abandonable(py, move || {
        let report = check::check_source(&text, path.as_deref())?;
        let describe = |claim: &check::Claim| {
            let verdict = claim.verdict();
            let values = match &verdict {
                Verdict::Refuted(witness) => &witness.values[..],
                _ => &[],
            };
            Claim {
                name: claim.name.clone(),
                verdict: verdict.name(),
                step: claim.failing_step(),
                witness: values.iter().map(|(name, it)| (name.clone(), it.to_string())).collect(),
                text: claim.to_string(),
            }
        };
        let claims = report.claims.iter().map(describe).collect();
        Ok((report.outcome().name(), report.to_string(), claims))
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
