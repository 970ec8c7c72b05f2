//! A loss of your own, minimised through a kernel and over that kernel's features.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::PolynomialMap;
use mercer_kernels::{Polynomial, Result};
use mercer_models::{ConvexLoss, Primal, Representer};

/// Stocking too little costs the square of the shortage, and too much only the surplus.
struct Stock;

impl ConvexLoss for Stock {
    fn value(&self, y: f64, f: f64) -> f64 {
        if f < y { (y - f).powi(2) } else { f - y }
    }

    fn slope(&self, y: f64, f: f64) -> f64 {
        if f < y { 2.0 * (f - y) } else { 1.0 }
    }
}

fn main() -> Result<()> {
    let (day, demand) = ([[0.0], [1.0], [2.0], [3.0], [4.0]], [3.0, 9.0, 8.0, 17.0, 21.0]);
    let by_kernel = Representer::new(Polynomial::of_degree(2), Stock).fit(&day, &demand)?;
    let by_map = Primal::new(PolynomialMap::of_degree(2), Stock).fit(&day, &demand)?;
    println!("day 5: {:.2}; {}", by_kernel.predict(&[[5.0]])?[0], by_kernel.report());
    println!("day 5: {:.2}; {}", by_map.predict(&[[5.0]])?[0], by_map.report());
    Ok(())
}
