//! The spectrum of a symmetric tridiagonal matrix: a few eigenvectors by bisection and inverse
//! iteration, or all of them by faer's divide and conquer.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use mercer_core::{Context, DMatrix, Error, Result};
use mercer_simd::faer::diag::{DiagMut, DiagRef};
use mercer_simd::faer::dyn_stack::{MemBuffer, MemStack};
use mercer_simd::faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use mercer_simd::faer::{Par, Spec};
use mercer_simd::{add_scaled, dot, multiversion};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Eigen;
use crate::linalg::dense::{largest, view_mut, zeros};

/// The eigenvalues that are bracketed side by side.
const TOGETHER: usize = 16;

#[derive(Clone)]
pub(super) struct Tridiagonal {
    pub diagonal: Vec<f64>,
    /// The entry below each diagonal one, and 0 for the last.
    pub beside: Vec<f64>,
}

impl Tridiagonal {
    /// The `count` largest eigenvalues.
    pub fn eigen(self, count: usize, ctx: &Context) -> Result<Eigen> {
        let size = self.diagonal.len();
        if 3 * count <= size
            && let Some(few) = self.few(count, ctx)?
        {
            return Ok(few);
        }
        if size <= 600 {
            return self.all(count);
        }
        // faer cannot be interrupted. On cancellation its thread is left to finish unheard.
        let (sender, receiver) = mpsc::channel();
        let worker =
            std::thread::Builder::new().spawn(move || sender.send(self.all(count)).is_ok());
        worker.map_err(|cause| Error::Numerical(format!("cannot start a thread: {cause}")))?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) => ctx.checkpoint()?,
                answer => return answer.unwrap_or_else(|_| Err(failure())),
            }
        }
    }

    fn all(mut self, count: usize) -> Result<Eigen> {
        let (size, wanted) = (self.diagonal.len(), ComputeEigenvectors::Yes);
        // faer sorts upwards.
        self.diagonal.iter_mut().chain(&mut self.beside).for_each(|value| *value = -*value);
        let (mut values, mut vectors) = (vec![0.0; size], zeros(size, size));
        let mut params = Spec::<SelfAdjointEvdParams, f64>::default();
        params.recursion_threshold = 32;
        // The routine has no formula of its own for this, but the one that calls it has.
        let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, params);
        evd::tridiagonal_self_adjoint_evd(
            DiagRef::from_slice(&self.diagonal),
            DiagRef::from_slice(&self.beside),
            DiagMut::from_slice_mut(&mut values),
            Some(view_mut(&mut vectors)),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            params,
        )
        .map_err(|_| failure())?;
        let (least, vectors) = (-values[size - 1], vectors.resize_horizontally(count, 0.0));
        Ok(Eigen { values: values[..count].iter().map(|value| -value).collect(), vectors, least })
    }

    /// `None` if inverse iteration fails, as it can in a tight cluster.
    fn few(&self, count: usize, ctx: &Context) -> Result<Option<Eigen>> {
        let (size, norm) =
            (self.diagonal.len(), largest(&self.diagonal) + 2.0 * largest(&self.beside));
        let mut values = Vec::new();
        for ranks in Vec::from_iter((0..count).map(|k| size - 1 - k).chain([0])).chunks(TOGETHER) {
            ctx.checkpoint()?;
            let ranks = std::array::from_fn(|lane| ranks[lane % ranks.len()] as f64);
            values.extend(self.bisect(ranks, norm));
        }
        let (mut vectors, mut rng) = (zeros(size, count), Xoshiro256PlusPlus::seed_from_u64(0));
        let rounding = f64::EPSILON * norm;
        for (j, &value) in values[..count].iter().enumerate() {
            ctx.checkpoint()?;
            let (earlier, x) = vectors.as_mut_slice()[..(j + 1) * size].split_at_mut(j * size);
            // Eigenvectors whose values are further apart come out orthogonal by themselves.
            let close = &earlier[size * values[..j].partition_point(|v| v - value > 1e-3 * norm)..];
            x.fill_with(|| rng.random_range(-1.0..1.0));
            let mut kept = 0.0;
            for _ in 0..3 {
                self.solve(value, rounding, x);
                normalise(x);
                for q in close.chunks(size) {
                    add_scaled(x, -dot(q, x), q);
                }
                kept = normalise(x);
            }
            if !(kept > 0.01 && self.residual(value, x) <= 16.0 * rounding) {
                return Ok(None);
            }
        }
        Ok(Some(Eigen { least: values[count], values: values[..count].into(), vectors }))
    }

    /// The eigenvalues that have so many others below them. As many pivots of T − xI are negative as
    /// there are eigenvalues below x (Sylvester).
    fn bisect(&self, ranks: [f64; TOGETHER], norm: f64) -> [f64; TOGETHER] {
        multiversion(
            #[inline(always)]
            || {
                let (mut x, mut step) = ([0.0; TOGETHER], norm);
                for _ in 0..60 {
                    let (mut pivots, mut below, mut square) =
                        ([1.0; TOGETHER], [0.0; TOGETHER], 0.0);
                    for (&diagonal, &beside) in self.diagonal.iter().zip(&self.beside) {
                        for lane in 0..TOGETHER {
                            pivots[lane] = (diagonal - x[lane]) - square / pivots[lane];
                            below[lane] += if pivots[lane].is_sign_negative() { 1.0 } else { 0.0 };
                        }
                        // A zero pivot then makes the next one infinite, which counts rightly.
                        square = beside * beside + f64::MIN_POSITIVE;
                    }
                    step /= 2.0;
                    for lane in 0..TOGETHER {
                        x[lane] += if below[lane] > ranks[lane] { -step } else { step };
                    }
                }
                x
            },
        )
    }

    /// x ← (T − shift·I)⁻¹x, by elimination with exchanges of rows. No pivot is let fall below `floor`.
    fn solve(&self, shift: f64, floor: f64, x: &mut [f64]) {
        let (size, held) = (x.len(), |pivot: f64| pivot.abs().max(floor).copysign(pivot).recip());
        let mut upper = Vec::with_capacity(size);
        let mut row = [self.diagonal[0] - shift, self.beside[0], 0.0];
        for i in 1..size {
            let mut next = [self.beside[i - 1], self.diagonal[i] - shift, self.beside[i]];
            if next[0].abs() > row[0].abs() {
                std::mem::swap(&mut row, &mut next);
                x.swap(i - 1, i);
            }
            upper.push([held(row[0]), row[1], row[2]]);
            let share = next[0] * upper[i - 1][0];
            x[i] -= share * x[i - 1];
            row = [next[1] - share * row[1], next[2] - share * row[2], 0.0];
        }
        upper.push([held(row[0]), 0.0, 0.0]);
        let mut later = [0.0; 2];
        for (x, [inverse, first, second]) in x.iter_mut().zip(upper).rev() {
            *x = (*x - second * later[1] - first * later[0]) * inverse;
            later = [*x, later[0]];
        }
    }

    /// ‖Tx − value·x‖.
    fn residual(&self, value: f64, x: &[f64]) -> f64 {
        let mut misses = DMatrix::from_fn(x.len(), 1, |i, _| (self.diagonal[i] - value) * x[i]);
        for i in 1..x.len() {
            misses[i] += self.beside[i - 1] * x[i - 1];
            misses[i - 1] += self.beside[i - 1] * x[i];
        }
        misses.norm()
    }
}

/// Scales `x` to length 1, and gives the length that it had.
fn normalise(x: &mut [f64]) -> f64 {
    let length = dot(x, x).sqrt();
    x.iter_mut().for_each(|value| *value *= length.recip());
    length
}

fn failure() -> Error {
    Error::Numerical("the eigenvalues did not converge".into())
}
