//! A kernel of your own, a guess at its map, and the laws that judge both.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_features::FeatureMap;
use mercer_kernels::{Kernel, Pair, Result, Scalar};
use mercer_laws::{Laws, Violation};

/// x·z + (x·z)².
struct Quadratic;

impl Kernel for Quadratic {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        pair.dot() + pair.dot().powi(2)
    }
}

/// The coordinates and then their squares, which forgets the products of two.
struct Squares;

impl FeatureMap for Squares {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        Ok(2 * inputs)
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        x.iter().cloned().chain(x.iter().map(|x| x.clone().powi(2))).collect()
    }
}

fn main() -> Result<(), Violation> {
    Laws::default().kernel(&Quadratic)?;
    println!("the kernel passed");
    Laws::default().inputs(1).pair(&Squares, &Quadratic)?;
    println!("the map passed on a line");
    if let Err(violation) = Laws::default().inputs(2).pair(&Squares, &Quadratic) {
        println!("the map failed in the plane: {violation}");
    }
    Ok(())
}
