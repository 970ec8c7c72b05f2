//! Gaussian process regression.

use mercer_core::{Context, DMatrix, Report, Samples, require};
use mercer_formula::Formula;
use mercer_kernels::{AnyKernel, Kernel};
use mercer_models::{GaussianProcess, GpModel};
use serde_json::json;

use super::{
    Functions, Kind, Model, Outputs, Predicted, Settings, Training, Tunable, Wanted, restore,
};
use crate::{Facts, Goal, Result, Task};

pub(super) static GP: Kind = Kind {
    name: "gp",
    about: "Gaussian process regression, which learns its kernel and gives intervals",
    settings: &["amplitude", "noise", "length_scales", "learn_kernel", "no_intercept", "tol"],
    goal: |_| Goal::Only(Task::Regress),
    fit,
    tunable: Tunable { has_intervals: true, rows: 400, ..Tunable::NOTHING },
    restore: restore::<GpModel>,
};

fn fit(rows: &Training<'_>, settings: &mut Settings) -> Result<Box<dyn Model>> {
    let lengths = if settings.length_scales { rows.x.ncols() } else { 0 };
    let kernel = match lengths {
        0 => Formula::of(rows.kernel),
        _ => Formula::of(&rows.kernel.with_length_scales(vec![1.0; lengths])?),
    };
    let kernel = kernel.map_err(mercer_core::Error::from)?;
    // The length scales come first on the tape.
    let written = rows.written.iter().map(|position| lengths + position);
    let mut process = GaussianProcess::new(&kernel)
        .fixed_params(written.filter(|_| !settings.learn_kernel))
        .intercept(!settings.no_intercept)
        .context(rows.ctx.clone());
    if let Some(amplitude) = settings.amplitude {
        process = process.amplitude(require::positive("amplitude", amplitude)? / rows.unit.powi(2));
    }
    if let Some(noise) = settings.noise {
        process = process.noise(require::non_negative("noise", noise)? / rows.unit.powi(2));
    }
    let process = settings.tol.into_iter().fold(process, GaussianProcess::tolerance);
    let model = process.fit_weighted(rows.x, rows.values()?, &rows.weights_or_ones())?;
    let learnt = model.kernel().as_tape().params().iter().map(|param| param.value);
    let spelling = kernel.with_params(&Vec::from_iter(learnt))?.spelling();
    Ok(Box::new(model.with_spelling(spelling)?))
}

impl Model for GpModel {
    kernel_and_report!();

    fn functions(&self) -> Option<Functions<'_>> {
        Some(Functions::One(self.expansion()))
    }

    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        let Some(coverage) = wanted.interval else {
            return Ok(Predicted::Values(GpModel::predict(&model, x)?).into());
        };
        let belief = model.predict_with_variance(x)?;
        let ends = belief.interval(coverage)?;
        let interval = Some(DMatrix::from_row_slice(ends.len(), 2, ends.as_flattened()));
        Ok(Outputs { interval, ..Predicted::Values(belief.mean).into() })
    }

    fn facts(&self, unit: f64) -> Facts {
        let prior = self.prior();
        let likelihood = self.log_marginal_likelihood() - prior.weights.len() as f64 * unit.ln();
        vec![
            ("amplitude", json!(prior.amplitude * unit * unit)),
            ("noise", json!(prior.noise * unit * unit)),
            ("log_marginal_likelihood", json!(likelihood)),
        ]
    }
}
