//! The block Lanczos process, fully reorthogonalised.

use mercer_core::{Context, DMatrix, Result};
use mercer_simd::faer::MatRef;
use mercer_simd::{add_scaled, dot};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::linalg::dense::{add_product, product, unit_near, view, view_mut};
use crate::linalg::transpose_times;

/// Builds orthonormal columns Q for which QᵀAQ is block tridiagonal.
pub(super) struct Lanczos {
    size: usize,
    /// Q, column after column.
    basis: Vec<f64>,
    /// The next columns of Q: none once Q is square.
    next: DMatrix<f64>,
    pub blocks: Vec<Block>,
    rng: Xoshiro256PlusPlus,
}

/// One block column of QᵀAQ.
pub(super) struct Block {
    pub start: usize,
    pub diagonal: DMatrix<f64>,
    pub below: DMatrix<f64>,
}

impl Lanczos {
    pub fn new(size: usize, width: usize, ctx: &Context) -> Result<Self> {
        let (rng, next) = (Xoshiro256PlusPlus::seed_from_u64(0), DMatrix::zeros(size, 0));
        let mut this = Self { size, basis: Vec::new(), next, blocks: Vec::new(), rng };
        this.next = this.orthonormal(DMatrix::zeros(size, width.min(size)), ctx)?;
        Ok(this)
    }

    pub fn dimension(&self) -> usize {
        self.basis.len() / self.size
    }

    pub fn basis(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.basis, self.size, self.dimension())
    }

    /// Adds a block, with one product by A.
    pub fn extend(
        &mut self,
        multiply: &dyn Fn(&DMatrix<f64>) -> Result<DMatrix<f64>>,
        ctx: &Context,
    ) -> Result<()> {
        let (start, mut image) = (self.dimension(), multiply(&self.next)?);
        let diagonal = transpose_times(&self.next, &image, ctx)?;
        self.basis.extend_from_slice(self.next.as_slice());
        // In exact arithmetic the image leans on the last two blocks alone.
        let recent = self.blocks.last().map_or(0, |block| block.start);
        remove(self.basis().get(.., recent..), &mut image, ctx)?;
        let width = image.ncols().min(self.size - self.dimension());
        self.next = self.orthonormal(image.clone().resize_horizontally(width, 0.0), ctx)?;
        let below = transpose_times(&self.next, &image, ctx)?;
        self.blocks.push(Block { start, diagonal: diagonal.symmetric_part(), below });
        Ok(())
    }

    /// The lower triangle of QᵀAQ.
    pub fn projection(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.dimension(), self.dimension());
        for Block { start, diagonal, below } in &self.blocks {
            matrix.view_mut((*start, *start), diagonal.shape()).copy_from(diagonal);
            let end = start + diagonal.nrows();
            if end < self.dimension() {
                matrix.view_mut((end, *start), below.shape()).copy_from(below);
            }
        }
        matrix
    }

    /// Orthonormal columns, orthogonal to Q, that with Q span `block`. Random ones fill in for
    /// columns that add nothing.
    fn orthonormal(&mut self, mut block: DMatrix<f64>, ctx: &Context) -> Result<DMatrix<f64>> {
        block /= unit_near(block.amax());
        self.normalise(&mut block);
        // A column that keeps most of its length is orthogonal to rounding; twice is nearly always enough.
        for _ in 0..8 {
            remove(self.basis(), &mut block, ctx)?;
            if self.normalise(&mut block) > 0.5 {
                break;
            }
        }
        Ok(block)
    }

    /// Gram–Schmidt within the block. Gives the least length that a column was left with.
    fn normalise(&mut self, block: &mut DMatrix<f64>) -> f64 {
        let mut least = f64::INFINITY;
        for j in 0..block.ncols() {
            let (earlier, rest) = block.as_mut_slice().split_at_mut(j * self.size);
            let column = &mut rest[..self.size];
            for q in earlier.chunks(self.size) {
                let overlap = dot(q, column);
                add_scaled(column, -overlap, q);
            }
            let mut length = dot(column, column).sqrt();
            least = least.min(length);
            if length < 1e-15 {
                column.fill_with(|| self.rng.random_range(-1.0..1.0));
                length = dot(column, column).sqrt();
            }
            column.iter_mut().for_each(|value| *value *= length.recip());
        }
        least
    }
}

/// Removes from `block` its part in the span of the orthonormal `basis`.
fn remove(basis: MatRef<f64>, block: &mut DMatrix<f64>, ctx: &Context) -> Result<()> {
    let parts = product(basis.transpose(), view(block), ctx)?;
    add_product(view_mut(block), basis, view(&parts), -1.0, ctx)
}
