//! All that ridge regression on explicit features needs to know of the data.

use mercer_core::{Context, DMatrix, DVector, Error, Report, Result, require};
use mercer_simd::{dot, threads};

use crate::linalg::Symmetric;
use crate::linalg::dense::view;
use crate::ridge::{Solution, USABLE, singular};

/// The weighted means of features and targets, and their sums of products about those means. Its
/// size does not depend on the number of rows, and the moments of two sets of rows merge into those
/// of their union (Chan, Golub and LeVeque).
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    features: usize,
    weight: f64,
    means: DVector<f64>,
    products: Symmetric,
}

impl Moments {
    /// The moments of no rows.
    pub fn new(features: usize, outputs: usize, ctx: &Context) -> Result<Self> {
        let size = features.saturating_add(outputs);
        let bytes = 6.0 * Symmetric::<f64>::bytes(size);
        ctx.afford(format_args!("ridge regression on {features} features"), bytes)?;
        let (means, products) = (DVector::zeros(size), Symmetric::zeros(size));
        Ok(Self { features, weight: 0.0, means, products })
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of targets in a row.
    pub fn outputs(&self) -> usize {
        self.means.len() - self.features
    }

    /// The total weight of the rows so far.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// Takes in `rows`, whose columns are the features and then the targets, and overwrites them.
    /// After an error the moments are of no use.
    pub fn add(&mut self, rows: &mut DMatrix<f64>, weights: &[f64], ctx: &Context) -> Result<()> {
        self.require_shape(rows.ncols().saturating_sub(self.outputs()), self.outputs())?;
        require::one_per_row("weights", weights.len(), rows.nrows())?;
        weights.iter().try_for_each(|&w| require::non_negative("a weight", w).map(drop))?;
        let weight: f64 = weights.iter().sum();
        if weight == 0.0 {
            return Ok(());
        }
        let (shares, roots): (Vec<f64>, Vec<f64>) =
            weights.iter().map(|w| (w / weight, w.sqrt())).unzip();
        let (work, columns) = (8 * rows.len(), rows.as_mut_slice().chunks_mut(weights.len()));
        let means = threads::map(ctx, work, columns, |column| {
            let mean = dot(column, &shares);
            column.iter_mut().zip(&roots).for_each(|(value, root)| *value = (*value - mean) * root);
            Ok(mean)
        })?;
        self.products.add_square_of(view(rows).transpose(), ctx)?;
        self.move_means(weight, &means.into(), ctx)
    }

    /// Takes in the rows that `other` has seen.
    pub fn merge(&mut self, other: &Self, ctx: &Context) -> Result<()> {
        self.require_shape(other.features, other.outputs())?;
        if other.weight == 0.0 {
            return Ok(());
        }
        self.products.add(&other.products);
        self.move_means(other.weight, &other.means, ctx)
    }

    /// Minimises Σ weight·(y − w·φ − b)² + λ‖w‖². The coefficients of the solution are w.
    pub fn solve(&self, lambda: f64, intercept: bool, ctx: &Context) -> Result<Solution> {
        require::non_negative("lambda", lambda)?;
        if self.weight == 0.0 {
            return Err(Error::Data("there are no rows with a positive weight".into()));
        }
        let (size, outputs) = (self.features, self.outputs());
        let about_zero = if intercept { 0.0 } else { self.weight };
        let entry = |i, j| self.products.get(i, j) + about_zero * self.means[i] * self.means[j];
        let rhs = DMatrix::from_fn(size, outputs, |i, j| entry(i, size + j));
        let mut matrix = Symmetric::<f64>::from_fn(size, entry);
        matrix.add_diagonal(|_| lambda);
        let factor = matrix.clone().cholesky(ctx)?.ok_or_else(|| singular(lambda))?;
        let coefficients = factor.solve(&rhs, ctx)?;

        let residual = &rhs - matrix.multiply(&coefficients, ctx)?;
        let errors = factor.solve_lower(&residual, ctx)?;
        let (mut objective, mut gap, mut intercepts) = (0.0, 0.0, vec![0.0; outputs]);
        for (j, w) in coefficients.column_iter().enumerate() {
            let total = entry(size + j, size + j);
            objective += (total - w.dot(&rhs.column(j))).max(0.0);
            gap = f64::max(gap, errors.column(j).norm() / total.sqrt());
            if intercept {
                intercepts[j] = self.means[size + j] - w.dot(&self.means.rows(0, size));
            }
        }
        if gap > USABLE || !coefficients.iter().all(|w| w.is_finite()) {
            return Err(singular(lambda));
        }
        let method = format!("Cholesky factorisation of the moments of {size} features");
        Ok(Solution {
            coefficients,
            intercepts,
            report: Report::converged(method, 1, objective, gap),
        })
    }

    /// The moments as numbers: the weight, the means, and the lower triangle column by column.
    pub fn to_values(&self) -> Vec<f64> {
        let size = self.means.len();
        let triangle = (0..size).flat_map(|j| (j..size).map(move |i| self.products.get(i, j)));
        [self.weight].into_iter().chain(self.means.iter().copied()).chain(triangle).collect()
    }

    /// The reverse of [`to_values`](Self::to_values).
    pub fn from_values(features: usize, outputs: usize, values: &[f64]) -> Result<Self> {
        let size = features.saturating_add(outputs);
        let is_whole = (size as f64 + 1.0) * (size as f64 + 2.0) / 2.0 == values.len() as f64;
        if !is_whole || !(values[0] >= 0.0) || !values.iter().all(|value| value.is_finite()) {
            return Err(Error::Data(format!(
                "these are not the moments of {features} features and {outputs} targets"
            )));
        }
        let (means, triangle) = values[1..].split_at(size);
        let mut products = Symmetric::zeros(size);
        products.fill(|i, j| triangle[j * (2 * size - j - 1) / 2 + i]);
        Ok(Self { features, weight: values[0], means: means.to_vec().into(), products })
    }

    /// Moves to the joint mean with rows whose products about their own mean are already added.
    fn move_means(&mut self, weight: f64, means: &DVector<f64>, ctx: &Context) -> Result<()> {
        let (shift, share) = (means - &self.means, weight / (self.weight + weight));
        let spread = &shift * (self.weight * share).sqrt();
        self.products.add_square(&DMatrix::from_vec(shift.len(), 1, spread.data.into()), ctx)?;
        self.means += shift * share;
        self.weight += weight;
        if self.weight.is_finite() && (0..means.len()).all(|i| self.products.get(i, i).is_finite())
        {
            Ok(())
        } else {
            Err(Error::Numerical(
                "a sum of squares overflows; scale the features or targets".into(),
            ))
        }
    }

    fn require_shape(&self, features: usize, outputs: usize) -> Result<()> {
        let (ours, theirs) = ((self.features, self.outputs()), (features, outputs));
        if ours == theirs {
            return Ok(());
        }
        Err(Error::Data(format!("expected (features, targets) = {ours:?}, but got {theirs:?}")))
    }
}
