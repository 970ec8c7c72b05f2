//! Each built-in loss, against one Cholesky factorisation of the same rows.

use mercer::kernels::Rbf;
use mercer::models::{ConvexLoss, KernelRidge, Loss, Representer, RidgeMethod};

use crate::data::Dataset;
use crate::row::Row;
use crate::run::Run;
use crate::{Result, public, synthetic};

const LAMBDA: f64 = 0.1;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("representer-housing", public::housing().first(10_000), each_loss),
        Row::new("representer-2k", synthetic::regression(2000, 8), each_loss),
    ]
}

/// The losses for classes tell the targets above the median from the rest.
fn each_loss(run: &mut Run<'_>, Dataset { train, .. }: &Dataset) -> Result<()> {
    let (kernel, context) = (Rbf::with_gamma(0.5)?, run.context.clone());
    let median = *train.y.clone().select_nth_unstable_by(train.y.len() / 2, f64::total_cmp).1;
    let labels: Vec<bool> = train.y.iter().map(|&y| y > median).collect();

    let ridge = KernelRidge::new(kernel).lambda(LAMBDA).method(RidgeMethod::Cholesky);
    let ridge = ridge.context(context.clone());
    let optimum = run.time("Cholesky", || ridge.fit(&train.x, &train.y))?.report().objective;
    let (cholesky, mut slowest) = (run.seconds(), 0.0f64);
    for loss in Loss::ALL {
        let representer = Representer::new(kernel, loss).lambda(LAMBDA).context(context.clone());
        let report = run.time(loss.name(), || match loss.class_targets() {
            Some(_) => {
                representer.fit_labels(&train.x, &labels, None).map(|it| it.report().clone())
            }
            None => representer.fit(&train.x, &train.y).map(|it| it.report().clone()),
        })?;
        slowest = slowest.max(run.seconds());
        run.require(report.is_converged(), report.to_string());
        run.digest(&[report.objective]);
        if loss == Loss::Squared {
            let is_ridge = (report.objective - optimum).abs() <= 1e-6 * optimum;
            run.require(is_ridge, "the squared loss does not reach ridge's objective");
        }
    }
    run.note(format!("the slowest loss takes {:.2} times Cholesky's time", slowest / cholesky));
    Ok(())
}
