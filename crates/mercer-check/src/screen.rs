//! Checking a typed formula before a model is fitted with it.

use mercer_core::{Error, Result, Samples};
use mercer_formula::Formula;

use crate::{Inputs, KernelVerdict, Verdict, check_formula};

/// Fails, with the witness, if `formula` is shown to be no kernel on points like the rows of `x`.
/// Returns a note for the user if that is not settled.
///
/// Such points have the dimension of `x`, and no negative coordinate if `x` has none. A formula
/// passes at once unless it [needs screening](Formula::needs_screening).
pub fn refuse_indefinite(formula: &Formula, x: &Samples<'_>) -> Result<Option<String>> {
    match verdict(formula, x)? {
        Some(Verdict::Refuted(witness)) => Err(Error::Data(format!(
            "{formula} is not a kernel: {witness}; to fit it anyway, pass --allow-indefinite"
        ))),
        verdict => Ok(verdict.and_then(|verdict| note(formula, verdict))),
    }
}

/// Like [`refuse_indefinite`], but a function that is no kernel gets only a note.
pub fn note_indefinite(formula: &Formula, x: &Samples<'_>) -> Result<Option<String>> {
    Ok(verdict(formula, x)?.and_then(|verdict| note(formula, verdict)))
}

fn verdict(formula: &Formula, x: &Samples<'_>) -> Result<Option<KernelVerdict>> {
    if !formula.needs_screening() || x.ncols() == 0 {
        return Ok(None);
    }
    let non_negative = x.require_all(|value| value >= 0.0, "is negative").is_ok();
    check_formula(formula, Inputs { dimension: Some(x.ncols()), non_negative }).map(Some)
}

fn note(formula: &Formula, verdict: KernelVerdict) -> Option<String> {
    match verdict {
        Verdict::Proved(_) => None,
        Verdict::Refuted(witness) => Some(format!(
            "{formula} is not a kernel, so the fit may not be the best one: {witness}"
        )),
        Verdict::Unknown(reason) => {
            Some(format!("{formula} is not proved to be a kernel: {reason}"))
        }
    }
}
