//! All eigenvalues and eigenvectors of a dense symmetric matrix.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use mercer_core::{Context, DMatrix, Error, Result};
use mercer_simd::faer::diag::DiagMut;
use mercer_simd::faer::dyn_stack::{MemBuffer, MemStack};
use mercer_simd::faer::linalg::evd::{self, ComputeEigenvectors};
use mercer_simd::faer::{Par, Spec};

use super::dense::{unit_near, view, view_mut, zeros};

type Eigen = (Vec<f64>, DMatrix<f64>);

/// The eigenvalues, largest first, and a unit eigenvector for each. Reads the lower triangle.
pub(crate) fn symmetric_eigen(matrix: DMatrix<f64>, ctx: &Context) -> Result<Eigen> {
    if matrix.nrows() <= 400 {
        return decompose(matrix);
    }
    // faer cannot be interrupted. On cancellation its thread is left to finish unheard.
    let (sender, receiver) = mpsc::channel();
    let worker = std::thread::Builder::new().spawn(move || sender.send(decompose(matrix)).is_ok());
    worker.map_err(|cause| Error::Numerical(format!("cannot start a thread: {cause}")))?;
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Err(RecvTimeoutError::Timeout) => ctx.checkpoint()?,
            answer => return answer.unwrap_or_else(|_| Err(failure())),
        }
    }
}

fn decompose(mut matrix: DMatrix<f64>) -> Result<Eigen> {
    let (size, unit) = (matrix.nrows(), unit_near(matrix.amax()));
    // faer sorts upwards.
    matrix /= -unit;
    let (mut values, mut vectors) = (vec![0.0; size], zeros(size, size));
    let wanted = ComputeEigenvectors::Yes;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Spec::default());
    evd::self_adjoint_evd(
        view(&matrix),
        DiagMut::from_slice_mut(&mut values),
        Some(view_mut(&mut vectors)),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Spec::default(),
    )
    .map_err(|_| failure())?;
    Ok((values.iter().map(|value| -unit * value).collect(), vectors))
}

fn failure() -> Error {
    Error::Numerical("the eigenvalues did not converge".into())
}
