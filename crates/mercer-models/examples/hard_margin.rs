//! Exclusive or: no line separates it, a quadratic kernel does, and its map says how.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::{FeatureMap, PolynomialMap};
use mercer_kernels::{Linear, Polynomial, Result};
use mercer_models::Svc;

fn main() -> Result<()> {
    let x = [[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]];
    let labels = ["same", "same", "differ", "differ"];
    if let Err(refusal) = Svc::new(Linear).c(f64::INFINITY).fit(&x, &labels) {
        println!("linear: {refusal}");
    }

    let svm =
        Svc::new(Polynomial::of_degree(2)).c(f64::INFINITY).tolerance(1e-9).fit(&x, &labels)?;
    let function = svm.expansion().explicit(PolynomialMap::of_degree(2))?;
    for (name, weight) in function.map().names(2)?.iter().zip(function.weights()) {
        println!("{weight:+.4} × {name}");
    }
    println!("b = {:.4}", function.intercepts()[0]);

    println!("the score at (2, 0.5) comes from");
    for part in &svm.expansion().explain(&[[2.0, 0.5]], 4)?[0].contributions {
        println!(
            "row {}: {:+.3} × {:.3} = {:+.3}",
            part.row, part.coefficient, part.kernel, part.amount
        );
    }
    Ok(())
}
