//! The product with a symmetric matrix, from half of its values.

use mercer_core::{DMatrix, Error, Gram, Result, Term};
use mercer_simd::{LANES, Line, Real, threads, tile};

use super::{Source, Tiled};
use crate::sweep::{Rows, Sweep, TILE_ROWS};

impl<T: Real> Tiled<'_, T> {
    /// Each square block above the diagonal is computed once, and used as itself and as its mirror.
    pub(super) fn multiply_by_halves(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let Source { plan, context, .. } = &*self.source;
        let (n, count, block) =
            (self.nrows(), vectors.ncols(), self.block_rows().min(1024).next_multiple_of(LANES));
        let mut product = DMatrix::zeros(n, count);
        for first in (0..n).step_by(block) {
            let end = n.min(first + block);
            let packed =
                Rows::pack(&self.source, (first..end).map(|row| self.rows.get(row)).collect())?;
            let term =
                |row, output| Term { row: row - first, output, weight: vectors[(row, output)] };
            let tile_terms = |top: usize| {
                (0..count)
                    .flat_map(|output| {
                        (top..end.min(top + TILE_ROWS)).map(move |row| term(row, output))
                    })
                    .collect()
            };
            let by_tile: Vec<Vec<Term>> = (first..end).step_by(TILE_ROWS).map(tile_terms).collect();
            let mut tasks = threads::spans(product.as_mut_slice(), n, block);
            tasks.retain(|&(start, _)| start >= first);
            let work = (block * (n - first)).saturating_mul(self.cost());
            let mirrored = threads::map(context, work, tasks, |(start, mut out)| {
                let mut sweep = Sweep::new(plan, &packed, &self.source.columns);
                let mut row_sums = vec![vec![[0.0; tile::PARTIAL_SUMS]; end - first]; count];
                for offset in (0..out[0].len()).step_by(LANES) {
                    let columns = self.panel((start + offset) / LANES)?;
                    let lanes = columns.indices.len();
                    let weight = |output, lane| {
                        if lane < lanes {
                            T::of(vectors[(start + offset + lane, output)])
                        } else {
                            T::of(0.0)
                        }
                    };
                    let weights: Vec<_> = (0..count)
                        .map(|output| Line(std::array::from_fn(|lane| weight(output, lane))))
                        .collect();
                    let mut sums = vec![Line::splat(0.0); count];
                    sweep.over(&columns, |rows, lines| {
                        tile::accumulate(
                            plan.level,
                            &by_tile[rows.start / TILE_ROWS],
                            rows.start,
                            lines,
                            &mut sums,
                        );
                        for (weights, row_sums) in
                            weights.iter().zip(&mut row_sums).filter(|_| start > first)
                        {
                            tile::accumulate_across(
                                plan.level,
                                lines,
                                weights,
                                &mut row_sums[rows.clone()],
                            );
                        }
                    });
                    for (out, sum) in out.iter_mut().zip(&sums) {
                        mercer_simd::add_scaled(&mut out[offset..], 1.0, &sum.0[..lanes]);
                    }
                }
                Ok(DMatrix::from_fn(end - first, count, |row, output| {
                    row_sums[output][row].iter().sum::<f64>()
                }))
            })?;
            let mut own_rows = product.rows_mut(first, end - first);
            mirrored.iter().for_each(|sums| own_rows += sums);
        }
        Error::unless_finite(product.as_slice()).map(|()| product)
    }
}
