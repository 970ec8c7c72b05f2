//! The two precisions, and faer's routines in each. They are slow to compile, so they are
//! instantiated here alone.

use std::ops::{AddAssign, Mul, SubAssign};

use mercer_simd::faer::dyn_stack::{MemBuffer, MemStack};
use mercer_simd::faer::linalg::cholesky::llt::factor as llt;
use mercer_simd::faer::linalg::matmul::triangular::{self, BlockStructure};
use mercer_simd::faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use mercer_simd::faer::reborrow::{Reborrow, ReborrowMut};
use mercer_simd::faer::{Accum, MatMut, MatRef, Par};
use mercer_simd::{LANES, aligned, multiversion};

use super::dense::spans;

/// `f64`, or `f32` where the result only steers a computation that is checked in `f64`.
pub trait Real: Routines {}

impl Real for f32 {}
impl Real for f64 {}

/// Sequential routines on one tile.
pub trait Routines: mercer_simd::Real + AddAssign + SubAssign + Mul<Output = Self> {
    /// Beside 1, a magnitude that changes no digit but whose square is still a normal number.
    /// Decaying kernels are full of smaller ones, and subnormal products are very slow.
    const NEGLIGIBLE: f64;

    /// out = scale·ab, plus out itself if `add`.
    fn matmul(out: MatMut<Self>, add: bool, a: MatRef<Self>, b: MatRef<Self>, scale: f64);

    /// The lower triangle of out += scale·aaᵀ.
    fn add_square(out: MatMut<Self>, a: MatRef<Self>, scale: f64);

    /// x ← L⁻¹x, reading the lower triangle of L.
    fn solve_lower(lower: MatRef<Self>, x: MatMut<Self>);

    /// Replaces the lower triangle by its Cholesky factor. False if a pivot is not positive and
    /// finite: faer adds nothing to it by default. It overwrites some entries above the diagonal.
    fn factor(matrix: MatMut<Self>) -> bool;
}

/// Up to this size a triangle is solved by [`substitute`]. faer halves it down to four rows, in
/// products too small to run at speed.
const SUBSTITUTED: usize = 64;

/// x ← L⁻¹x for 64 vectors side by side.
fn substitute<T: Routines>(lower: MatRef<T>, x: &mut [[T; LANES]]) {
    multiversion(
        #[inline(always)]
        || {
            for i in 0..x.len() {
                let mut rest = x[i];
                for (&entry, known) in lower.row(i).iter().zip(&x[..i]) {
                    for lane in 0..LANES {
                        rest[lane] -= entry * known[lane];
                    }
                }
                let share = T::of(lower[(i, i)].into().recip());
                for lane in 0..LANES {
                    x[i][lane] = rest[lane] * share;
                }
            }
        },
    );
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
                let size = lower.nrows();
                if x.ncols() < 12 {
                    solve_lower_triangular_in_place(lower, x, Par::Seq);
                } else if size > SUBSTITUTED {
                    let half = (size / 2).next_multiple_of(16);
                    let (first, _, link, second) = lower.split_at(half, half);
                    let (mut top, mut bottom) = x.split_at_row_mut(half);
                    Self::solve_lower(first, top.rb_mut());
                    Self::matmul(bottom.rb_mut(), true, link, top.rb(), -1.0);
                    Self::solve_lower(second, bottom);
                } else {
                    let (mut x, mut storage) = (x, Vec::new());
                    let lines = aligned::<Self>(&mut storage, size * LANES);
                    for (left, count) in spans(x.ncols(), LANES) {
                        let mut part = x.rb_mut().subcols_mut(left, count);
                        let copy = MatMut::from_row_major_slice_mut(lines, size, LANES);
                        copy.subcols_mut(0, count).copy_from(part.rb());
                        substitute(lower, lines.as_chunks_mut().0);
                        let copy = MatRef::from_row_major_slice(lines, size, LANES);
                        part.copy_from(copy.subcols(0, count));
                    }
                }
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
