//! The general matrix product, which is faer's.

use faer::linalg::matmul::matmul;
use faer::traits::RealField;
use faer::{Accum, MatMut, MatRef, Par};

/// Sets `out` to `scale × a × b`, or adds that to it, on this thread. The shapes must agree.
pub fn product<T: RealField>(
    out: MatMut<'_, T>,
    accumulate: bool,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    scale: T,
) {
    matmul(out, if accumulate { Accum::Add } else { Accum::Replace }, a, b, scale, Par::Seq);
}
