//! What the spectrum of a kernel matrix gives: principal components, and the leave-one-out errors
//! of ridge regression at every penalty.

mod components;
mod lanczos;
mod leave_one_out;

use mercer_core::{Context, DMatrix, Gram, Result};

pub use self::components::{Components, principal_components};
pub use self::leave_one_out::leave_one_out;
use crate::linalg::dense::scale_rows;
use crate::linalg::{Operator, Symmetric};

/// Multiplies by SKS, from a stored copy if that leaves `spare` bytes.
fn operator<'a>(
    gram: &'a dyn Gram,
    scales: &'a [f64],
    spare: f64,
    ctx: &'a Context,
) -> Result<Operator<'a>> {
    if Symmetric::<f64>::bytes(scales.len()) + spare <= ctx.memory() as f64 {
        let matrix = Symmetric::<f64>::from_gram(gram, scales, 0.0, ctx)?;
        return Ok(Box::new(move |vectors| matrix.multiply(vectors, ctx)));
    }
    Ok(Box::new(|vectors: &DMatrix<f64>| {
        Ok(scale_rows(gram.multiply_symmetric(&scale_rows(vectors.clone(), scales))?, scales))
    }))
}
