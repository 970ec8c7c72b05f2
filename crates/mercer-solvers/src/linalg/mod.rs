//! Dense linear algebra for kernel matrices.
//!
//! faer's sequential routines do the arithmetic, on tiles whose bounds depend on the shapes alone.
//! So any number of threads gives the same bits, and any tile is a place to cancel.

mod cholesky;
mod conjugate;
pub(crate) mod dense;
mod eigen;
mod pivoted;
pub(crate) mod real;

mod symmetric;

pub use cholesky::Cholesky;
pub(crate) use conjugate::{Iterate, Norm, Operator, Stop, conjugate_gradients};
pub(crate) use dense::transposed;
pub use dense::{times, transpose_times};
pub(crate) use eigen::{Eigen, symmetric_eigen};
pub use pivoted::{PivotedCholesky, Pivoting};
pub(crate) use pivoted::{not_semidefinite, preconditioner_rank};
pub use real::Real;

pub use symmetric::Symmetric;
pub(crate) use symmetric::rows_per_fill;
