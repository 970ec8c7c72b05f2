//! Ridge regression on 50,000 rows, with random features standing in for the RBF kernel.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::{RandomFourier, Result, SpectralDensity};
use mercer_models::{Loss, Primal};

fn main() -> Result<()> {
    let truth = |&[a, b]: &[f64; 2]| (3.0 * a).sin() * b;
    let x = Vec::from_iter((0..50_000).map(f64::from).map(|t| [t.sin(), (1.7 * t).cos()]));
    let y = Vec::from_iter(x.iter().map(truth));
    let query = [0.4, -0.8];
    for dimension in [8, 32, 128] {
        let map = RandomFourier::orthogonal(SpectralDensity::rbf(1.0)?, 2, dimension, 0)?;
        let model = Primal::new(map, Loss::Squared).lambda(1e-3).fit(&x, &y)?;
        let error = model.predict(&[query])?[0] - truth(&query);
        println!("{dimension:3} features: out by {:.1e}", error.abs());
    }
    Ok(())
}
