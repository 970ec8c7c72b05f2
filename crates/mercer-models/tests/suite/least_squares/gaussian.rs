use mercer_gram::Pairwise;
use mercer_kernels::{AnyKernel, Matern};
use mercer_models::GaussianProcess;

use super::*;

#[test]
fn the_unnormalised_mean_is_ridge_without_an_intercept() -> Result<()> {
    let ((x, y), query) = (wave(40, 1), uniform(5, 2, 2));
    let weights = Vec::from_iter((0..40).map(|row| f64::from(row % 3)));
    let process = GaussianProcess::new(rbf(2.0)).intercept(false).fit_weighted(&x, &y, &weights)?;
    let (kernel, prior) = (process.expansion().basis().kernel(), process.prior());
    let ridge = KernelRidge::new(kernel).intercept(false).lambda(prior.noise / prior.amplitude);
    assert_near(
        &process.predict(&query)?,
        &ridge.fit_weighted(&x, &y, &weights)?.predict(&query)?,
        1e-8,
    );
    Ok(())
}

#[test]
fn one_observation_gives_the_textbook_posterior() -> Result<()> {
    let kernel = Pairwise::new(|a: &f64, b: &f64| (-(a - b).powi(2)).exp());
    let model = GaussianProcess::new(kernel)
        .amplitude(3.0)
        .noise(1.0)
        .intercept(false)
        .fit(&[0.0], &[2.0])?;
    let belief = model.predict_with_variance(&[0.0, 100.0])?;
    assert_near(&belief.mean, &[1.5, 0.0], 1e-14);
    assert_near(&belief.function_variance, &[0.75, 3.0], 1e-14);
    assert_near(&belief.observation_variance, &[1.75, 4.0], 1e-14);
    assert_near(
        &belief.interval(0.95)?[1],
        &[-2.0 * 1.959963984540054, 2.0 * 1.959963984540054],
        1e-12,
    );
    assert_near(
        &[model.log_marginal_likelihood()],
        &[-0.5 - 0.5 * (8.0 * std::f64::consts::PI).ln()],
        1e-14,
    );
    Ok(())
}

#[test]
fn no_nudge_improves_what_was_learnt_and_an_idle_feature_is_ignored() -> Result<()> {
    let (x, y) = wave(90, 3);
    let x =
        DMatrix::from_fn(90, 3, |i, k| if k < 2 { x[(i, k)] } else { (i * 37 % 90) as f64 / 45.0 });
    let kernel = Matern::new(2.5, 1.0)?.with_length_scales([1.0; 3])?;
    let model = GaussianProcess::new(kernel).fixed_params([3]).fit(&x, &y)?;
    let (learnt, prior): (&AnyKernel, _) = (model.expansion().basis().kernel(), model.prior());
    let values: Vec<f64> = learnt.tape().params().iter().map(|param| param.value).collect();
    assert!(values[2] > 5.0 * values[0] && values[3] == 1.0, "{values:?}");
    for (at, factor) in [0, 1, 2, 4, 5].into_iter().flat_map(|at| [(at, 0.98), (at, 1.02)]) {
        let mut point = [&values[..], &[prior.amplitude, prior.noise]].concat();
        point[at] *= factor;
        let nudged = GaussianProcess::new(learnt.with_params(&point[..4])?)
            .fixed_kernel()
            .amplitude(point[4])
            .noise(point[5]);
        assert!(
            nudged.fit(&x, &y)?.log_marginal_likelihood() < model.log_marginal_likelihood() + 1e-5
        );
    }
    Ok(())
}

#[test]
fn intervals_cover_new_observations_whatever_the_units() -> Result<()> {
    let ((x, y), (query, truth)) = (wave(400, 4), wave(3000, 5));
    let model = GaussianProcess::new(rbf(1.0))
        .fit(&(x * 1e4), &Vec::from_iter(y.iter().map(|y| y * 1e-6)))?;
    let intervals = model.predict_with_variance(&(query * 1e4))?.interval(0.95)?;
    let covered =
        intervals.iter().zip(truth).filter(|([low, high], y)| (*low..*high).contains(&(y * 1e-6)));
    assert!((2790..=2910).contains(&covered.count()));
    assert_near(&[model.prior().noise.sqrt() * 1e6], &[0.1], 0.01);
    Ok(())
}

#[test]
fn noiseless_and_constant_targets_are_fitted() -> Result<()> {
    let x = uniform(30, 1, 6);
    for y in [x.map(f64::sin), x.map(|_| 0.1), &x * 2.0] {
        let model = GaussianProcess::new(rbf(1.0)).fit(&x, y.as_slice())?;
        assert_near(&model.predict_with_variance(&x)?.mean, y.as_slice(), 1e-4);
    }
    assert_refused(
        GaussianProcess::new(Linear).amplitude(1.0).noise(0.0).fit(&x, x.as_slice()),
        "singular",
    );
    Ok(())
}
