//! One kernel matrix for every fold of a search.

use mercer_core::{Context, DMatrix, Gram, Result};
use mercer_gram::{Basis, Data, Domain};
use mercer_kernels::Properties;

/// From this many multiplications, a kernel value is dearer to compute than to look up.
const DEAR: usize = 256;

/// What [`Search::fit`](super::Search::fit) gives a model in place of a kernel. Its data is some rows
/// of a kernel matrix that all folds share.
#[derive(Clone, Copy, Debug)]
pub struct Shared(pub(super) Properties);

/// Some rows of the shared matrix.
#[derive(Clone, Copy)]
pub struct SharedRows<'a> {
    pub(super) gram: &'a dyn Gram,
    pub(super) rows: &'a [usize],
}

/// The rows of the shared matrix that a model is built on.
#[derive(Clone, Debug)]
pub struct SharedBasis(Vec<usize>);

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

/// `gram`, stored if its values are dear, they fit the budget, and fits of `rows` rows in all would
/// read most of them. Cheap values come faster from the engine than from memory.
pub(super) fn for_reuse<'a>(
    gram: Box<dyn Gram + 'a>,
    rows: usize,
    context: &Context,
) -> Result<Box<dyn Gram + 'a>> {
    let size = gram.nrows();
    if gram.cost() < DEAR || rows < size || size.saturating_pow(2) > context.memory() / 16 {
        return Ok(gram);
    }
    let mut values = vec![0.0; size * size];
    gram.fill(&Vec::from_iter(0..size), &mut values)?;
    Ok(Box::new(DMatrix::from_vec(size, size, values)))
}
