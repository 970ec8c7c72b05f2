//! One kernel matrix for many fits.

use mercer_core::{Context, Error, Gram, Result};
use mercer_gram::{Basis, Data, Domain, Stored, all_values};
use mercer_kernels::Properties;

use super::{Learner, Split};

/// From this many multiplications, a kernel value is dearer to compute than to look up.
const DEAR: usize = 192;
/// A fit computes only some of the matrix, so it takes this many for storing it all to pay.
const REUSES: usize = 3;

/// The kernel matrix of some rows, for fits to any of them with any settings.
pub struct SharedKernel<'a> {
    gram: Box<dyn Gram + 'a>,
    properties: Properties,
}

/// What [`Search::fit`](super::Search::fit) gives a model in place of a kernel. Its data is some rows
/// of a kernel matrix that all folds share.
#[derive(Clone, Copy, Debug)]
pub struct Shared(pub(super) Properties);

/// Some rows of the shared matrix.
#[derive(Clone, Copy)]
pub struct SharedRows<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
}

/// The rows of the shared matrix that a model is built on.
#[derive(Clone, Debug)]
pub struct SharedBasis(Vec<usize>);

impl<'a> SharedKernel<'a> {
    /// The matrix of `rows`, for `fits` fits to each of `splits`. Its training rows are computed once
    /// and stored if their values are dear and the budget allows. Cheap values come faster from the
    /// engine than from memory.
    pub fn new<'s, K: Domain>(
        kernel: &K,
        rows: &'a <K::Basis as Basis>::Rows<'_>,
        splits: impl IntoIterator<Item = &'s Split>,
        fits: usize,
        context: &Context,
    ) -> Result<Self> {
        let (gram, properties) = (kernel.gram(rows, context)?, kernel.kernel_properties());
        let mut used = Vec::from_iter(splits.into_iter().flat_map(|split| &split.train).copied());
        let (reads, size) = (fits * used.len(), gram.ncols());
        used.sort_unstable();
        used.dedup();
        let is_affordable = used.len().saturating_mul(size) <= context.memory() / 128;
        if gram.cost() < DEAR || reads < REUSES * used.len() || !is_affordable {
            return Ok(Self { gram, properties });
        }
        let values = all_values(&*gram.restrict(&used, &Vec::from_iter(0..size)), context)?;
        let slots = Vec::from_iter((0..size).map(|row| used.binary_search(&row).unwrap_or(0)));
        let stored = Stored::new(values, size, context).with_rows(&slots);
        Ok(Self { gram: Box::new(stored), properties })
    }

    /// What to build each model's settings on.
    pub fn kernel(&self) -> Shared {
        Shared(self.properties)
    }

    /// Fits each of `path` to the training rows of `split`, one of those that this was made for, and
    /// predicts its test rows. `y` and `weights` are those of the training rows.
    ///
    /// Each fit starts from the one before. Once one stops short, so would the harder ones after it,
    /// and they get its error.
    pub fn follow<Y, L: Learner<Y>>(
        &self,
        split: &Split,
        y: &[Y],
        weights: &[f64],
        path: impl IntoIterator<Item = L>,
        context: &Context,
    ) -> Vec<Result<Vec<Y>>> {
        let [train, test] =
            [&split.train, &split.test].map(|rows| SharedRows { gram: &*self.gram, rows });
        let (mut earlier, mut too_hard) = (None, None);
        let predict = |settings: L| {
            too_hard.clone().map_or(Ok(()), Err)?;
            let model = settings.learn(&train, y, weights, earlier.as_ref(), context.clone())?;
            if !L::report(&model).is_converged() {
                let error = Error::NotConverged(Box::new(L::report(&model).clone()));
                return Err(too_hard.insert(error).clone());
            }
            L::predict(earlier.insert(model), &test)
        };
        path.into_iter().map(predict).collect()
    }
}

impl Domain for Shared {
    type Basis = SharedBasis;

    fn gram<'a>(&self, data: &'a SharedRows<'_>, _: &Context) -> Result<Box<dyn Gram + 'a>> {
        Ok(data.gram.restrict(data.rows, data.rows))
    }

    fn basis(&self, data: &SharedRows<'_>, keep: &[usize]) -> Result<SharedBasis> {
        Ok(SharedBasis(keep.iter().map(|&at| data.rows[at]).collect()))
    }

    fn kernel_properties(&self) -> Properties {
        self.0
    }
}

impl Basis for SharedBasis {
    type Rows<'a> = SharedRows<'a>;

    fn count(data: &SharedRows<'_>) -> usize {
        data.rows.len()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn cross<'a>(&'a self, query: &'a SharedRows<'_>, _: &Context) -> Result<Box<dyn Gram + 'a>> {
        Ok(query.gram.restrict(&self.0, query.rows))
    }
}

impl Data<SharedBasis> for SharedRows<'_> {
    fn rows(&self) -> Result<SharedRows<'_>> {
        Ok(*self)
    }
}
