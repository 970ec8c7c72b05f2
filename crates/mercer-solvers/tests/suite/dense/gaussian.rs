use mercer_core::{Gram, Result};
use mercer_solvers::gaussian::{Likelihood, Posterior, Slope, maximise};

use super::*;

/// A point is (ln γ, ln of a factor on K, ln σ²).
struct RbfFamily {
    x: DMatrix<f64>,
    y: Vec<f64>,
    weights: Vec<f64>,
}

impl Likelihood for RbfFamily {
    fn posterior(&self, point: &[f64]) -> Result<Option<Posterior>> {
        let gram = rbf(&self.x, &self.x, point[0].exp()) * point[1].exp();
        Posterior::new(&gram, &self.y, &self.weights, point[2].exp(), &ctx())
    }

    fn slope(&self, point: &[f64], posterior: &Posterior) -> Result<Slope> {
        let change = rbf(&self.x, &self.x, point[0].exp()).map(|k| k * k.ln() * point[1].exp());
        posterior.slope(1, &|_| Ok(Box::new(change.clone()) as Box<dyn Gram>), &ctx())
    }
}

fn family(size: usize) -> RbfFamily {
    let x = random(size, 1, 1);
    let y = x.zip_map(&random(size, 1, 2), |x, noise| (4.0 * x).sin() + 0.2 * noise).data.into();
    RbfFamily { x, y, weights: weights(size, 3) }
}

#[test]
fn the_likelihood_its_gradient_and_the_variance_match_their_definitions() {
    let family = family(270);
    let posterior = family.posterior(&[0.0, 0.0, 0.1f64.ln()]).unwrap().unwrap();
    let gram = rbf(&family.x, &family.x, 1.0);
    let noisy = gram.map_with_location(|i, j, k| k + f64::from(i == j) * 0.1 / family.weights[i]);
    let (plain, y) = (noisy.cholesky().unwrap(), DMatrix::from_column_slice(270, 1, &family.y));
    let expected =
        y.dot(&plain.solve(&y)) + plain.ln_determinant() + 270.0 * std::f64::consts::TAU.ln();
    assert!((posterior.log_likelihood + expected / 2.0).abs() < 1e-9);

    let cross = rbf(&family.x, &random(3, 1, 4), 1.0);
    let explained = posterior.covariance.explained(&cross, &ctx()).unwrap();
    let expected = cross.tr_mul(&plain.solve(&cross)).diagonal();
    assert!(explained.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-11));

    let point = [0.0, 0.0, 0.1f64.ln()];
    for (j, slope) in family.slope(&point, &posterior).unwrap().gradient.iter().enumerate() {
        let at = |step: f64| {
            let mut point = point;
            point[j] += step;
            family.posterior(&point).unwrap().unwrap().log_likelihood
        };
        assert!((slope - (at(1e-5) - at(-1e-5)) / 2e-5).abs() < 1e-5, "{j}");
    }
}

#[test]
fn the_search_ends_where_the_slope_is_flat_or_at_a_bound() {
    let family = family(80);
    for least_noise in [-20.0, -2.0] {
        let start = (&[-2.0, 0.0, 0.0][..], family.posterior(&[-2.0, 0.0, 0.0]).unwrap().unwrap());
        let found =
            maximise(&family, start, &[(-9.0, 9.0), (0.0, 0.0), (least_noise, 9.0)], 1e-9, &ctx())
                .unwrap();
        let gradient = family.slope(&found.point, &found.posterior).unwrap().gradient;
        assert!(gradient[0].abs() < 1e-3, "{gradient}");
        assert!(if least_noise == -2.0 {
            found.point[2] == -2.0
        } else {
            gradient[2].abs() < 1e-3
        });
    }
}
