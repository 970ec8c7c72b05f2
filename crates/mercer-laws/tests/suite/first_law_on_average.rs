//! The first law for random maps: E⟨φ(x), φ(z)⟩ = K(x, z), with a variance that falls as 1/D.

use mercer_features::*;
use mercer_kernels::{AnyKernel, Kernel, Laplacian, Matern, Polynomial, Rbf};
use mercer_laws::inner_product;

use crate::{Outcome, assert_close};

const X: [f64; 3] = [0.9, -0.4, 0.3];
const Z: [f64; 3] = [0.2, 0.1, 0.8];

/// The point twice as far from `X` as `Z` is.
const FAR: [f64; 3] = [-0.5, 0.6, 1.3];

/// Draws a map for each of many seeds, asserts that its error has mean 0 to within four standard
/// errors, and returns its mean squared error.
#[track_caller]
fn unbiased<M: FeatureMap>(
    kernel: &impl Kernel,
    seeds: u64,
    draw: impl Fn(u64) -> Result<M>,
) -> f64 {
    let truth = kernel.eval(&X, &Z).unwrap();
    let error = |seed| inner_product(&draw(seed).unwrap(), &X, &Z).unwrap() - truth;
    let (errors, count) = ((0..seeds).map(error).collect::<Vec<_>>(), seeds as f64);
    let mean_square = errors.iter().map(|error| error * error).sum::<f64>() / count;
    assert_close(errors.iter().sum::<f64>() / count, 0.0, 4.0 * (mean_square / count).sqrt());
    mean_square
}

/// The variance of cos ω·(x − z) is ½(1 + K(2(x − z))) − K(x − z)², and D features hold D/2 of them.
fn fourier_variance(kernel: &impl Kernel, dimension: usize) -> f64 {
    let (near, far) = (kernel.eval(&X, &Z).unwrap(), kernel.eval(&X, &FAR).unwrap());
    (1.0 + far - 2.0 * near * near) / dimension as f64
}

fn densities() -> Result<Vec<(SpectralDensity, AnyKernel)>> {
    let mut pairs = vec![
        (SpectralDensity::laplacian(0.4)?, AnyKernel::new(&Laplacian::new(0.4)?)),
        (SpectralDensity::rbf(0.6)?, AnyKernel::new(&Rbf::with_gamma(0.6)?)),
    ];
    for nu in [0.5, 1.5, 2.5] {
        pairs.push((SpectralDensity::matern(nu, 0.8)?, AnyKernel::new(&Matern::new(nu, 0.8)?)));
    }
    Ok(pairs)
}

#[test]
fn fourier_features_are_unbiased_with_the_variance_that_theory_gives() -> Outcome {
    for (density, kernel) in densities()? {
        for dimension in [4, 64] {
            let found =
                unbiased(&kernel, 250, |seed| RandomFourier::new(density, 3, dimension, seed));
            // A variance from 250 draws has a relative standard error of √(2/250), or 9%.
            assert_close(found / fourier_variance(&kernel, dimension), 1.0, 4.0 * 0.09);
        }
    }
    Ok(())
}

#[test]
fn half_of_the_laplacian_frequencies_are_within_gamma() -> Outcome {
    let map = RandomFourier::new(SpectralDensity::laplacian(0.4)?, 200, 400, 0)?;
    let within = map.parts().0.map(|omega| f64::from(omega.abs() < 0.4));
    assert_close(within.mean(), 0.5, 4.0 * 0.5 / 200.0);
    Ok(())
}

#[test]
fn a_cosine_without_its_sine_is_unbiased_too() -> Outcome {
    let (density, kernel) = (SpectralDensity::rbf(0.6)?, Rbf::with_gamma(0.6)?);
    unbiased(&kernel, 1000, |seed| RandomFourier::new(density, 3, 1, seed));
    Ok(())
}

#[test]
fn orthogonal_features_are_unbiased_and_vary_less() -> Outcome {
    for (index, (density, kernel)) in densities()?.into_iter().enumerate().skip(1) {
        let found = unbiased(&kernel, 200, |seed| RandomFourier::orthogonal(density, 3, 12, seed));
        // Matérn's variance comes mostly from the lengths of its frequencies, not their directions.
        let most = if index == 1 { 0.8 } else { 1.0 + 4.0 * 0.1 };
        assert!(found < most * fourier_variance(&kernel, 12), "{kernel:?}");
    }
    Ok(())
}

#[test]
fn orthogonal_frequencies_are_at_right_angles_in_each_block() -> Outcome {
    let map = RandomFourier::orthogonal(SpectralDensity::rbf(1.0)?, 3, 16, 0)?;
    let angles = map.parts().0 * map.parts().0.transpose();
    for (i, j) in (0..8).flat_map(|i| (0..i).map(move |j| (i, j))) {
        assert_eq!(angles[(i, j)].abs() < 1e-13, i / 3 == j / 3, "frequencies {i} and {j}");
    }
    assert_eq!(RandomFourier::orthogonal(SpectralDensity::rbf(1.0)?, 0, 4, 0)?.dimension(0)?, 4);
    let refusal =
        RandomFourier::orthogonal(SpectralDensity::laplacian(1.0)?, 3, 16, 0).unwrap_err();
    assert!(refusal.to_string().ends_with("for orthogonal features, but is Laplacian"));
    Ok(())
}

#[test]
fn tensor_sketch_is_unbiased_and_its_variance_falls_as_one_over_d() -> Outcome {
    let (exact, kernel) = (PolynomialMap::new(2, 0.7, 0.4)?, Polynomial::new(2, 0.7, 0.4)?);
    let sizes = kernel.eval(&X, &X)? * kernel.eval(&Z, &Z)?;
    for dimension in [3, 24] {
        let found = unbiased(&kernel, 400, |seed| TensorSketch::new(exact, 3, dimension, seed));
        // Avron, Nguyen and Woodruff bound the variance by (2 + 3ⁿ) K(x, x) K(z, z) / D.
        assert!(found <= 11.0 * sizes / dimension as f64);
    }
    // With this many buckets no two of the 16 products share one, and the sketch is exact.
    let roomy = TensorSketch::new(exact, 3, 5000, 0)?;
    assert_close(inner_product(&roomy, &X, &Z)?, kernel.eval(&X, &Z)?, 1e-15);
    Ok(())
}
