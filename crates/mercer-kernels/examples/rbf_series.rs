//! The RBF kernel's series, cut off at the degree that each error needs.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_kernels::{Kernel, Rbf, RbfSeries, Result, SeriesForm};

fn main() -> Result<()> {
    let (rbf, radius) = (Rbf::with_sigma(1.5)?, 2.5);
    let (x, z) = ([1.5, 2.0], [2.0, 1.0]);
    for form in [SeriesForm::Taylor, SeriesForm::Polynomials] {
        for allowed in [1e-2, 1e-6, 1e-12] {
            let series = RbfSeries::within(rbf, form, allowed, radius)?;
            let error: f64 = rbf.eval(&x, &z)? - series.eval(&x, &z)?;
            let (degree, bound) = (series.degree(), series.error_bound(radius)?);
            assert!(error.abs() <= bound && bound <= allowed);
            println!("{form:?}, degree {degree}: the error {error:.1e} is within {bound:.1e}");
        }
    }
    Ok(())
}
