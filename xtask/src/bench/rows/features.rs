//! Explicit feature maps, alone and against their kernels.

use mercer::features::{
    FeatureMap, MonomialMap, PolynomialMap, RandomFourier, SpectralDensity, SpectrumMap,
    TensorSketch, Vocabulary,
};
use mercer::kernels::{Polynomial, Rbf};
use mercer::models::{KernelRidge, Loss, Primal};
use mercer::{DVector, gram};

use crate::data::{Dataset, Source, Split};
use crate::row::Row;
use crate::run::Run;
use crate::score::Score;
use crate::{Result, public, synthetic};

/// The rows on which random features are compared with their kernel.
const SAMPLE: usize = 500;

pub fn rows() -> Vec<Row> {
    vec![
        fourier("fourier-housing", public::housing(), 0.5, 2048),
        fourier("fourier-small", synthetic::regression(500, 8), 0.5, 256),
        fourier("fourier-wide", synthetic::regression(10_000, 500), 0.001, 1024),
        monomials("monomials-housing", public::housing(), 3),
        monomials("monomials-quintic", public::housing(), 5),
        monomials("monomials-small", synthetic::regression(500, 8), 2),
        monomials("monomials-wide", synthetic::regression(10_000, 60), 2),
        sketch("sketch-narrow", 54, 4),
        sketch("sketch-wide", 784, 2),
        substrings("substrings-few", 4, 5),
        substrings("substrings-many", 26, 4),
        map_or_kernel(4, &[2, 6, 9, 12]),
        map_or_kernel(8, &[2, 3, 4, 5]),
        map_or_kernel(32, &[1, 2]),
        map_or_kernel(64, &[1, 2]),
    ]
}

/// Drawing the frequencies is timed too.
fn fourier(name: &str, source: Source, gamma: f64, dimension: usize) -> Row {
    Row::new(name, source, move |run, Dataset { train, .. }| {
        let (density, context) = (SpectralDensity::rbf(gamma)?, run.context.clone());
        let features = run.time("transform", || {
            RandomFourier::new(density, train.x.ncols(), dimension, 0)?
                .transform(&train.x, &context)
        })?;
        let (x, features) = (train.keep(|row| row < SAMPLE).x, features.rows(0, SAMPLE));
        let exact = gram::matrix(&Rbf::with_gamma(gamma)?, &x, &x, &context)?;
        let error = Score::rmse((features * features.transpose()).as_slice(), exact.as_slice());
        // Each estimate has a variance of at most 1/D.
        run.require(error.value() < 1.1 / (dimension as f64).sqrt(), "the error is above 1/√D");
        run.score(error);
        Ok(())
    })
    .peers(format!(
        "call('transform', RBFSampler(gamma={gamma}, n_components={dimension}).fit_transform)"
    ))
}

fn monomials(name: &str, source: Source, degree: u16) -> Row {
    Row::new(name, source, move |run, Dataset { train, .. }| {
        let (map, context) = (MonomialMap::of_degree(degree), run.context.clone());
        let features = run.time("transform", || map.transform(&train.x, &context))?;
        run.score(Score::Value(features.sum()));
        Ok(())
    })
    .peers(format!("call('transform', PolynomialFeatures({degree}).fit_transform, np.sum)"))
}

/// 1,000 random features of a polynomial kernel, for 2,000 rows. Drawing the tables is timed too.
fn sketch(name: &str, inputs: usize, degree: u16) -> Row {
    const DIMENSION: usize = 1000;
    let gamma = 1.0 / inputs as f64;
    Row::new(name, synthetic::regression(2000, inputs), move |run, Dataset { train, .. }| {
        let (exact, context) = (PolynomialMap::new(degree, gamma, 1.0)?, run.context.clone());
        let features = run.time("transform", || {
            TensorSketch::new(exact, inputs, DIMENSION, 0)?.transform(&train.x, &context)
        })?;
        let (x, features) = (train.keep(|row| row < SAMPLE).x, features.rows(0, SAMPLE));
        let exact = gram::matrix(&Polynomial::new(degree, gamma, 1.0)?, &x, &x, &context)?;
        let error = Score::rmse((features * features.transpose()).as_slice(), exact.as_slice());
        // Each estimate has a variance of at most (2 + 3ⁿ) K(x, x) K(z, z) / D.
        let spread = ((2.0 + 3f64.powi(degree.into())) / DIMENSION as f64).sqrt();
        run.require(
            error.value() < spread * exact.diagonal().mean(),
            "the error is above its bound",
        );
        run.score(error);
        Ok(())
    })
    .peers(format!(
        "call('transform', PolynomialCountSketch(gamma={gamma}, degree={degree}, coef0=1, \
         n_components={DIMENSION}).fit_transform)"
    ))
}

/// The counts of substrings in 2,000 texts of 300 letters, which the data holds as their codes.
fn substrings(name: &str, letters: u8, length: usize) -> Row {
    let source = synthetic::regression(2000, 300).map(move |Dataset { train, test }| {
        let code = |value: &f64| 97.0 + (1e6 * value).floor().rem_euclid(letters.into());
        let codes = train.x.to_matrix().iter().map(code).collect();
        Ok(Dataset { train: Split::dense(300, codes, train.y)?, test })
    });
    Row::new(name, source, move |run, Dataset { train, .. }| {
        let (map, context, mut texts) =
            (SpectrumMap::new(length)?, run.context.clone(), Vec::new());
        train.x.for_each_row(|_, row| {
            texts.push(String::from_iter(row.values().iter().map(|&code| char::from(code as u8))));
        });
        let counts = run.time("transform", || {
            Vocabulary::new(map, &texts, &context)?.transform(&texts, &context)
        })?;
        run.score(Score::Value(counts.stored() as f64));
        Ok(())
    })
    .peers(format!("substrings({length})"))
}

/// The same ridge fit of 2,000 rows, over the features of a polynomial kernel and through it.
fn map_or_kernel(inputs: usize, degrees: &'static [u16]) -> Row {
    Row::new(
        format!("map-or-kernel-d{inputs}"),
        synthetic::regression(2000, inputs),
        move |run, data| {
            let mut crossing = None;
            for &degree in degrees {
                let (features, map_wins) = fit_both_ways(run, data, degree)?;
                run.note(format!("degree {degree} has {features} features"));
                crossing = crossing.or((!map_wins).then_some(degree));
            }
            run.note(match crossing {
                Some(degree) => format!("the kernel is first quicker at degree {degree}"),
                None => "the map is quicker throughout".into(),
            });
            Ok(())
        },
    )
}

/// The number of features, and whether the map was quicker.
fn fit_both_ways(run: &mut Run<'_>, data: &Dataset, degree: u16) -> Result<(usize, bool)> {
    let (Dataset { train, test }, inputs) = (data, data.train.x.ncols());
    // This γ keeps the kernel's values of one size as the degree and the dimension grow.
    let gamma = 1.0 / (inputs as f64 * f64::from(degree));
    let (map, kernel) =
        (PolynomialMap::new(degree, gamma, 1.0)?, Polynomial::new(degree, gamma, 1.0)?);
    let primal = Primal::new(map, Loss::Squared).context(run.context.clone());
    let ridge = KernelRidge::new(kernel).context(run.context.clone());
    let by_map = run.time(&format!("map {degree}"), || primal.fit(&train.x, &train.y))?;
    let map_seconds = run.seconds();
    let by_kernel = run.time(&format!("kernel {degree}"), || ridge.fit(&train.x, &train.y))?;
    let difference =
        DVector::from(by_map.predict(&test.x)?) - DVector::from(by_kernel.predict(&test.x)?);
    run.require(difference.amax() < 1e-6, format!("the two fits of degree {degree} differ"));
    run.digest(difference.as_slice());
    Ok((map.dimension(inputs)?, map_seconds < run.seconds()))
}
