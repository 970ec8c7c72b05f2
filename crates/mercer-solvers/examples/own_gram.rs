//! Two solvers on a matrix of your own, which takes three methods and is never stored.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_solvers::{Context, DMatrix, Gram, Result, ridge, svm};

/// The covariance of a random walk at this many times: Kᵢⱼ = 1 + min(i, j).
struct Walk(usize);

impl Gram for Walk {
    fn nrows(&self) -> usize {
        self.0
    }

    fn ncols(&self) -> usize {
        self.0
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(1.0 + row.min(column) as f64)
    }
}

fn main() -> Result<()> {
    let (gram, context) = (Walk(100), Context::default());
    let y = DMatrix::from_fn(100, 1, |time, _| if time < 40 { -1.0 } else { 1.0 });

    // Ridge regression solves (K + λI)α = y.
    let problem =
        ridge::Problem { targets: &y, weights: &[1.0; 100], lambda: 0.5, intercept: false };
    let ridge = ridge::solve(&gram, &problem, &ridge::Settings::default(), &context)?;
    assert!((gram.multiply(&ridge.coefficients)? + 0.5 * &ridge.coefficients - &y).amax() < 1e-6);
    println!("{}", ridge.report);

    // In an SVM with C = 10, βᵢ lies between 0 and Cyᵢ. Only the two times at the jump matter.
    let bound = |side: fn(f64, f64) -> f64| y.iter().map(|y| side(10.0 * y, 0.0)).collect();
    let problem = svm::Problem::new(y.as_slice().to_vec(), bound(f64::min), bound(f64::max));
    let svm = svm::solve(&gram, &problem, &svm::Settings::default(), &context)?;
    let support = (0..100).filter(|&time| svm.coefficients[time].abs() > 0.01);
    assert!(support.eq([39, 40]));
    println!("{}", svm.report);
    Ok(())
}
