//! Kernels as Python names them, and their matrices.

use mercer::formula::{Formula, Template};
use mercer::kernels::{AnyKernel, Properties};
use mercer::{Result, gram, require};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Output};
use crate::run::{Resources, exception};

/// A formula, the γ of each width that it leaves open, and whether it refuses negative data.
#[derive(FromPyObject)]
pub struct Kernel(String, f64, bool);

impl Kernel {
    pub fn formula(&self) -> Result<Formula> {
        let Self(text, gamma, non_negative_input) = self;
        let template = Template::parse(text)?;
        let known = Properties { non_negative_input: *non_negative_input, ..Properties::default() };
        Ok(template.bind(&vec![*gamma; template.open_widths().len()])?.with_properties(known))
    }

    /// This formula, written with the hyperparameters of `learnt`.
    pub fn as_learnt(&self, learnt: &AnyKernel) -> PyResult<String> {
        let values = Vec::from_iter(learnt.as_tape().params().iter().map(|param| param.value));
        let formula = self.formula().and_then(|formula| formula.with_params(&values));
        Ok(formula.map_err(exception)?.to_string())
    }
}

/// Whether `formula` leaves a width to the estimator's `gamma`.
#[pyfunction]
pub fn has_open_width(formula: &str) -> PyResult<bool> {
    Ok(!template(formula)?.open_widths().is_empty())
}

/// Whether a fit should ask the checker about `formula`.
#[pyfunction]
pub fn needs_screening(formula: &str) -> PyResult<bool> {
    Ok(template(formula)?.needs_screening())
}

fn template(formula: &str) -> PyResult<Template> {
    Template::parse(formula).map_err(|error| exception(error.into()))
}

/// Overwrites `out`, which is in C order, with k(xᵢ, zⱼ).
#[pyfunction]
pub fn fill_kernel_matrix(
    py: Python<'_>,
    kernel: Kernel,
    x: Matrix<'_>,
    z: Matrix<'_>,
    mut out: Output<'_>,
    resources: Resources,
) -> PyResult<()> {
    let (x, z) = (x.borrowed()?, z.borrowed()?);
    let (wide, narrow) = out.slices()?;
    resources.run_sized(py, x.nrows.saturating_mul(z.stored.max(z.nrows)), |context| {
        let (x, z, room) = (x.samples()?, z.samples()?, wide.len() + narrow.len());
        require::that("the room", room, room == x.nrows() * z.nrows(), "a value for each pair")?;
        let matrix = gram::cross(&kernel.formula()?, &x, &z, context)?;
        let rows = Vec::from_iter(0..x.nrows());
        if narrow.is_empty() { matrix.fill(&rows, wide) } else { matrix.fill_f32(&rows, narrow) }
    })
}
