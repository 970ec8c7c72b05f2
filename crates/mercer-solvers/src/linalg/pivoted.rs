//! Randomly pivoted partial Cholesky factorisation.
//!
//! Each pivot is drawn with probability proportional to the diagonal of what is still unexplained
//! (Chen, Epperly, Tropp and Webber). Candidates are drawn in blocks and thinned by rejection,
//! which keeps that distribution and turns the work into matrix products.

use mercer_core::{Context, DMatrix, Error, Gram, Result, require};
use mercer_simd::faer::MatMut;
use mercer_simd::faer::reborrow::{Reborrow, ReborrowMut};
use mercer_simd::threads;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Cholesky;
use super::dense::{add_product, largest, scale_rows, tiles, view, view_mut, zeros};
use super::real::Routines;

/// An unexplained share below minus this is more than rounding.
const INDEFINITE: f64 = 1e-6;
const CANDIDATES: usize = 192;

/// How far a [`PivotedCholesky`] factorisation goes. It also ends when nothing is left to explain.
#[derive(Clone, Copy, Debug)]
pub struct Pivoting {
    /// The most columns.
    pub rank: usize,
    /// Ends once [`PivotedCholesky::strength`] is below this.
    pub strength: f64,
    /// Seeds the choice of pivots.
    pub seed: u64,
}

/// F with FFᵀ ≈ A, exact on the rows and columns of the pivots: the Nyström approximation.
#[derive(Clone, Debug)]
pub struct PivotedCholesky {
    /// F, with a column for each pivot.
    pub factor: DMatrix<f64>,
    /// The rows chosen, in order.
    pub pivots: Vec<usize>,
    /// The diagonal of A − FFᵀ.
    pub unexplained: Vec<f64>,
    /// The mean squared length of the last columns: an estimate of the leading eigenvalues of
    /// A − FFᵀ.
    pub strength: f64,
}

impl Pivoting {
    /// Goes on to `rank` columns.
    pub fn to_rank(rank: usize) -> Self {
        Self { rank, strength: 0.0, seed: 0 }
    }
}

impl PivotedCholesky {
    /// A row with less than this share of its diagonal entry unexplained is explained up to rounding.
    pub const EXPLAINED: f64 = 1e-13;

    /// Factors A = SKS, where K is `gram` and S has `scales` on its diagonal. Fails if A turns out
    /// not to be positive semidefinite.
    pub fn new(gram: &dyn Gram, scales: &[f64], until: Pivoting, ctx: &Context) -> Result<Self> {
        let (size, limit) = (gram.nrows(), until.rank.min(gram.nrows()));
        require::one_per_row("columns", gram.ncols(), size)?;
        require::one_per_row("scales", scales.len(), size)?;
        let bytes = 8.0 * size as f64 * limit as f64;
        ctx.afford(format_args!("a factor of {size} rows and {limit} columns"), bytes)?;
        let diagonal: Vec<f64> =
            gram.diagonal()?.iter().zip(scales).map(|(k, s)| k * s * s).collect();
        let (factor, unexplained) = (zeros(size, limit), diagonal.clone());
        let mut this = Self { factor, pivots: Vec::new(), unexplained, strength: f64::INFINITY };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(until.seed);
        let negligible = f64::NEGLIGIBLE * largest(&diagonal).sqrt();
        loop {
            this.settle(&diagonal, negligible)?;
            // The only weights that it refuses here are all zero.
            let Ok(chances) = WeightedIndex::new(&this.unexplained) else {
                this.strength = 0.0;
                // With no diagonal, only the zero matrix is semidefinite.
                if this.pivots.is_empty() && !scales.contains(&0.0) {
                    let sums = gram.multiply(&DMatrix::from_fn(size, 1, |i, _| (1 + i) as f64))?;
                    (sums.amax() <= f64::MIN_POSITIVE * (size as f64).powi(2))
                        .then_some(())
                        .ok_or_else(not_semidefinite)?;
                }
                break;
            };
            if this.pivots.len() == limit || this.strength < until.strength {
                break;
            }
            ctx.progress("choosing pivots", (this.pivots.len() as f64 / limit as f64).powi(2))?;
            let count = CANDIDATES.min(2 * limit);
            let candidates: Vec<usize> = chances.sample_iter(&mut rng).take(count).collect();
            let block = this.unexplained_block(gram, scales, &candidates, ctx)?;
            let (accepted, corner) = this.thin(&candidates, block, &diagonal, &mut rng);
            this.extend(gram, scales, &accepted, &corner, negligible, ctx)?;
        }
        let mut values: Vec<f64> = this.factor.data.into();
        values.truncate(size * this.pivots.len());
        Ok(Self { factor: DMatrix::from_vec(size, this.pivots.len(), values), ..this })
    }

    /// The Cholesky factor of A on the rows and columns of the pivots.
    pub fn triangle(&self) -> Cholesky {
        Cholesky::from_factor(self.pivots.len(), |i, j| self.factor[(self.pivots[i], j)])
    }

    fn settle(&mut self, diagonal: &[f64], negligible: f64) -> Result<()> {
        // A pivot must stand well clear of what is dropped from the factor, and have all its digits.
        let least = (1e20 * negligible).powi(2).max(f64::MIN_POSITIVE);
        for (left, whole) in self.unexplained.iter_mut().zip(diagonal) {
            if !(whole * diagonal.len() as f64).is_finite() {
                return Err(Error::kernel_not_finite());
            }
            if !(*left >= -(INDEFINITE * whole.abs()).max(least)) {
                return Err(not_semidefinite());
            }
            if *left <= (Self::EXPLAINED * whole).max(least) {
                *left = 0.0;
            }
        }
        Ok(())
    }

    /// A − FFᵀ on `rows` and the same columns.
    fn unexplained_block(
        &self,
        gram: &dyn Gram,
        scales: &[f64],
        rows: &[usize],
        ctx: &Context,
    ) -> Result<DMatrix<f64>> {
        let mut block = zeros(rows.len(), rows.len());
        gram.columns(rows).fill(rows, block.as_mut_slice())?;
        let scales: Vec<f64> = rows.iter().map(|&row| scales[row]).collect();
        let mut block = scale_rows(scale_rows(block, &scales).transpose(), &scales);
        let known = self.factor.columns(0, self.pivots.len()).select_rows(rows);
        add_product(view_mut(&mut block), view(&known), view(&known).transpose(), -1.0, ctx)?;
        Ok(block)
    }

    /// Accepts each candidate with the share of its chance that those before it have left. Gives
    /// the accepted ones and the Cholesky factor of their block.
    fn thin(
        &mut self,
        candidates: &[usize],
        block: DMatrix<f64>,
        diagonal: &[f64],
        rng: &mut Xoshiro256PlusPlus,
    ) -> (Vec<usize>, DMatrix<f64>) {
        let (count, room) = (candidates.len(), self.factor.ncols() - self.pivots.len());
        let (mut factor, mut lefts) = (zeros(count, room.min(count)), block.diagonal());
        let mut kept: Vec<usize> = Vec::new();
        for (at, &row) in candidates.iter().enumerate() {
            let (left, floor) = (lefts[at], Self::EXPLAINED * diagonal[row]);
            if kept.is_empty() {
                // The fresh value replaces the running one, so each round settles some row.
                self.unexplained[row] = left;
            }
            let is_new = kept.iter().all(|&earlier| candidates[earlier] != row);
            if is_new && left > floor.max(rng.random::<f64>() * self.unexplained[row]) {
                let (done, new) =
                    view_mut(&mut factor).get_mut(at.., ..).split_at_col_mut(kept.len());
                let (done, mut new) = (done.rb(), new.subcols_mut(0, 1));
                new.copy_from(view(&block).submatrix(at, at, count - at, 1));
                f64::matmul(new.rb_mut(), true, done, done.subrows(0, 1).transpose(), -1.0);
                new[(0, 0)] = left;
                let share = left.sqrt().recip();
                for (value, left) in new.col_mut(0).iter_mut().zip(&mut lefts.as_mut_slice()[at..])
                {
                    *value *= share;
                    *left -= *value * *value;
                }
                kept.push(at);
            }
            if kept.len() == room {
                break;
            }
        }
        let corner = factor.columns(0, kept.len()).select_rows(&kept);
        (kept.iter().map(|&at| candidates[at]).collect(), corner)
    }

    fn extend(
        &mut self,
        gram: &dyn Gram,
        scales: &[f64],
        accepted: &[usize],
        corner: &DMatrix<f64>,
        negligible: f64,
        ctx: &Context,
    ) -> Result<()> {
        const HEIGHT: usize = 512;
        let (size, rank, count) = (self.factor.nrows(), self.pivots.len(), accepted.len());
        if count == 0 {
            return Ok(());
        }
        let known = self.factor.columns(0, rank).select_rows(accepted);
        let new = &mut self.factor.as_mut_slice()[size * rank..][..size * count];
        gram.fill(accepted, new)?;
        let (old, new) = view_mut(&mut self.factor).split_at_col_mut(rank);
        let (old, new) = (old.rb(), tiles(new.subcols_mut(0, count), HEIGHT, count));
        let jobs = new.into_iter().zip(self.unexplained.chunks_mut(HEIGHT));
        let finish = |((top, _, mut tile), unexplained): ((_, _, MatMut<f64>), &mut [f64])| {
            for (column, &pivot) in tile.rb_mut().col_iter_mut().zip(accepted) {
                column.iter_mut().zip(&scales[top..]).for_each(|(k, s)| *k *= s * scales[pivot]);
            }
            let old = old.subrows(top, tile.nrows());
            f64::matmul(tile.rb_mut(), true, old, view(&known).transpose(), -1.0);
            f64::solve_lower(view(corner), tile.rb_mut().transpose_mut());
            let mut squares = vec![0.0; unexplained.len()];
            for column in tile.col_iter_mut() {
                for (value, square) in column.iter_mut().zip(&mut squares) {
                    *value = if value.abs() < negligible { 0.0 } else { *value };
                    *square += *value * *value;
                }
            }
            unexplained.iter_mut().zip(&squares).for_each(|(left, square)| *left -= square);
            Ok(squares.iter().sum::<f64>())
        };
        let explained = threads::map(ctx, size * count * (rank + count), jobs, finish)?;
        self.strength = explained.iter().sum::<f64>() / count as f64;
        accepted.iter().for_each(|&pivot| self.unexplained[pivot] = 0.0);
        self.pivots.extend(accepted);
        Ok(())
    }
}

/// The rank for a preconditioner of `size` rows that leaves room for `vectors` more columns. Fails
/// if the budget allows none that is worth iterating with.
pub(crate) fn preconditioner_rank(size: usize, vectors: usize, ctx: &Context) -> Result<usize> {
    /// A larger factor saves little more time.
    const LARGEST: f64 = (1u64 << 30) as f64;
    let (n, vectors) = (size as f64, vectors as f64);
    ctx.afford(format_args!("an exact fit of {size} rows"), 8.0 * n * (vectors + n.sqrt() + 1.0))?;
    let room = (0.5 * (ctx.memory() as f64 - 8.0 * n * vectors)).min(LARGEST);
    Ok((12.0 * n.sqrt()).max(1000.0).min(room / 8.0 / n).max(n.sqrt()).min(n) as usize)
}

pub(crate) fn not_semidefinite() -> Error {
    Error::Numerical("the kernel is not positive semidefinite on this data".into())
}
