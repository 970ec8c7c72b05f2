//! The features that a polynomial kernel stands for, and how quickly their number grows.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::{AllSubsetsMap, Context, FeatureMap, PolynomialMap, Result};

fn main() -> Result<()> {
    let map = PolynomialMap::of_degree(2);
    for (name, value) in map.names(2)?.iter().zip(map.eval(&[3.0, 4.0])?) {
        println!("{name:>9} = {value:.3}");
    }
    for (inputs, degree) in [(10, 2), (10, 5), (100, 5), (784, 5)] {
        let count = PolynomialMap::of_degree(degree).dimension(inputs)?;
        println!("degree {degree} in {inputs} coordinates: {count} features");
    }
    if let Err(refusal) = AllSubsetsMap.transform(&[[1.0; 60]], &Context::default()) {
        println!("all interactions of 60 coordinates: {refusal}");
    }
    Ok(())
}
