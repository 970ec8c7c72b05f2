//! The two precisions, and faer's routines in each. They are slow to compile, so they are
//! instantiated here alone.

use std::ops::{AddAssign, Mul};

use mercer_simd::faer::dyn_stack::{MemBuffer, MemStack};
use mercer_simd::faer::linalg::cholesky::llt::factor as llt;
use mercer_simd::faer::linalg::matmul::triangular::{self, BlockStructure};
use mercer_simd::faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use mercer_simd::faer::{Accum, MatMut, MatRef, Par};

/// `f64`, or `f32` where the result only steers a computation that is checked in `f64`.
pub trait Real: Routines {}

impl Real for f32 {}
impl Real for f64 {}

/// Sequential routines on one tile.
pub trait Routines: mercer_simd::Real + AddAssign + Mul<Output = Self> {
    /// Beside 1, a magnitude that changes no digit but whose square is still a normal number.
    /// Decaying kernels are full of smaller ones, and subnormal products are very slow.
    const NEGLIGIBLE: f64;

    /// out = scale·ab, plus out itself if `add`.
    fn matmul(out: MatMut<Self>, add: bool, a: MatRef<Self>, b: MatRef<Self>, scale: f64);

    /// The lower triangle of out += scale·aaᵀ.
    fn add_square(out: MatMut<Self>, a: MatRef<Self>, scale: f64);

    /// x ← L⁻¹x, reading the lower triangle of L.
    fn solve_lower(lower: MatRef<Self>, x: MatMut<Self>);

    /// Replaces the lower triangle by its Cholesky factor. False if a pivot is not positive.
    fn factor(matrix: MatMut<Self>) -> bool;
}

macro_rules! routines {
    ($float:ty, $negligible:expr) => {
        impl Routines for $float {
            const NEGLIGIBLE: f64 = $negligible;

            fn matmul(out: MatMut<Self>, add: bool, a: MatRef<Self>, b: MatRef<Self>, scale: f64) {
                mercer_simd::product(out, add, a, b, scale as $float);
            }

            fn add_square(out: MatMut<Self>, a: MatRef<Self>, scale: f64) {
                use BlockStructure::{Rectangular as Full, TriangularLower as Lower};
                let (b, scale) = (a.transpose(), scale as $float);
                triangular::matmul(out, Lower, Accum::Add, a, Full, b, Full, scale, Par::Seq);
            }

            fn solve_lower(lower: MatRef<Self>, x: MatMut<Self>) {
                solve_lower_triangular_in_place(lower, x, Par::Seq);
            }

            fn factor(matrix: MatMut<Self>) -> bool {
                let (size, par) = (matrix.nrows(), Par::Seq);
                let scratch = llt::cholesky_in_place_scratch::<Self>(size, par, Default::default());
                let mut buffer = MemBuffer::new(scratch);
                let stack = MemStack::new(&mut buffer);
                llt::cholesky_in_place(matrix, Default::default(), par, stack, Default::default())
                    .is_ok()
            }
        }
    };
}

routines!(f32, 1e-16);
routines!(f64, 1e-140);
