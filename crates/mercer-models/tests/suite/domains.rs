//! Every model takes strings, closures and precomputed matrices, and gives what it gives on the
//! explicit features of the same kernel.

use std::ops::Range;

use mercer_core::{Context, DMatrix, Result};
use mercer_features::{SpectrumMap, SubsequenceMap, TextMap, Vocabulary};
use mercer_gram::{Data, Domain, Pairwise, Precomputed};
use mercer_kernels::{Cosine, Linear, PairwiseKernel, Spectrum, Subsequence};
use mercer_models::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::least_squares::{assert_near, assert_refused};

const ROWS: usize = 24;

/// Training texts and then five queries.
fn texts(lengths: Range<usize>) -> Vec<String> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut text =
        |length| (0..length).map(|_| ['a', 'c', 'g', 'ü'][rng.random_range(0..4)]).collect();
    lengths.cycle().take(ROWS + 5).map(&mut text).collect()
}

/// What each model says of `query`.
fn answers<K: Domain + Clone, D: Data<K::Basis> + ?Sized>(
    kernel: K,
    x: &D,
    query: &D,
) -> Result<Vec<Vec<f64>>> {
    let y = Vec::from_iter((0..ROWS).map(|row| (row as f64).sin()));
    let (labels, k) = (Vec::from_iter((0..ROWS).map(|row| row % 3)), || kernel.clone());
    let flat = |matrix: DMatrix<f64>| matrix.as_slice().to_vec();
    let svr = Svr::new(k()).tolerance(1e-9).fit(x, &y)?;
    let huber = Representer::new(k(), Loss::Huber { delta: 0.3 }).tolerance(1e-10);
    let hinge = Representer::new(k(), Loss::Hinge01).intercept(false).tolerance(1e-12);
    let landmarks = Landmarks::uniform(8);
    let features =
        Nystroem::new(k(), landmarks.clone()).fit(x)?.features(query, &Context::default())?;
    Ok(vec![
        flat(Svc::new(k()).tolerance(1e-9).fit(x, &labels)?.scores(query)?),
        flat(Svc::new(k()).nu(0.3).tolerance(1e-9).fit(x, &labels)?.scores(query)?),
        svr.predict(query)?,
        svr.expansion().explain(query, 2)?.iter().map(|it| it.contributions[0].amount).collect(),
        Svr::new(k()).nu(0.5).tolerance(1e-9).fit(x, &y)?.predict(query)?,
        OneClassSvm::new(k()).tolerance(1e-9).fit(x)?.scores(query)?,
        KernelRidge::new(k()).fit(x, &y)?.predict(query)?,
        KernelRidge::new(k()).landmarks(landmarks).fit(x, &y)?.predict(query)?,
        flat(KernelLogistic::new(k()).tolerance(1e-10).fit(x, &labels)?.probabilities(query)?),
        GaussianProcess::new(k()).amplitude(1.0).noise(0.1).fit(x, &y)?.predict(query)?,
        flat(KernelPca::new(k()).components(2).fit(x)?.transform(query)?),
        flat(&features * features.transpose()),
        huber.fit(x, &y)?.predict(query)?,
        flat(hinge.fit_labels(x, &labels, None)?.scores(query)?),
        Knn::new(k()).neighbours(3).kernel_weighted(true).fit(x, &y)?.predict(query)?,
        flat(Knn::new(k()).neighbours(3).fit_labels(x, &labels, None)?.probabilities(query)?),
    ])
}

fn assert_every_route_agrees(
    texts: &[String],
    kernel: impl PairwiseKernel<str> + Copy + 'static,
    map: impl TextMap,
    on_features: impl Domain<Basis = Vectors> + Clone,
) -> Result<()> {
    let ((x, query), context) = (texts.split_at(ROWS), Context::default());
    let vocabulary = Vocabulary::new(map, texts, &context)?;
    let [features, query_features] = [x, query].map(|texts| vocabulary.transform(texts, &context));
    let expected = answers(on_features, &features?, &query_features?)?;
    let all =
        DMatrix::from_fn(texts.len(), texts.len(), |i, j| kernel.between(&texts[i], &texts[j]));
    let [values, query_values] =
        [0..ROWS, ROWS..texts.len()].map(|rows| all.view_range(rows, ..ROWS).into_owned());
    let (numbers, look_up) =
        (Vec::from_iter(0..texts.len()), move |&i: &usize, &j: &usize| all[(i, j)]);
    for found in [
        answers(Pairwise::<str>::new(kernel), x, query)?,
        answers(Pairwise::new(look_up), &numbers[..ROWS], &numbers[ROWS..])?,
        answers(Precomputed, &values, &query_values)?,
    ] {
        found
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_near(found, expected, 1e-5));
    }
    Ok(())
}

#[test]
fn every_model_takes_the_spectrum_kernel_in_every_form() -> Result<()> {
    assert_every_route_agrees(
        &texts(20..50),
        Spectrum::new(3)?.normalized(),
        SpectrumMap::new(3)?,
        Cosine,
    )
}

#[test]
fn every_model_takes_the_subsequence_kernel_in_every_form() -> Result<()> {
    assert_every_route_agrees(
        &texts(6..9),
        Subsequence::new(2, 0.7)?,
        SubsequenceMap::new(2, 0.7)?,
        Linear,
    )
}

#[test]
fn a_hard_margin_on_text_has_a_weight_for_each_substring() -> Result<()> {
    let kernel = Pairwise::<str>::new(Spectrum::new(2)?);
    let svm =
        Svc::new(kernel).c(f64::INFINITY).tolerance(1e-9).fit(&["cat", "car"], &[true, false])?;
    let weights = &svm.expansion().explicit_text(SpectrumMap::new(2)?)?[0];
    assert_near(&[weights["at"], weights["ar"], weights["ca"]], &[1.0, -1.0, 0.0], 1e-8);
    assert_refused(
        svm.expansion().explicit_text(SubsequenceMap::new(2, 0.5)?),
        "not the model's kernel",
    );
    Ok(())
}
