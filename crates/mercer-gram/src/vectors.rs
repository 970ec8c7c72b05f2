//! The rows that a fitted model keeps, ready to meet queries.

use std::sync::{Arc, OnceLock};

use mercer_core::{Context, DMatrix, Error, Gram, Result, Samples, Term};
use mercer_kernels::{AnyKernel, Kernel};
use mercer_simd::{level, threads};

use crate::diagonal::diagonal;
use crate::distance::separation;
use crate::domain::combination;
use crate::kernel::{check_domain, check_query, engine};
use crate::nearest::Index;
use crate::plan::{Plan, is_linear};
use crate::source::Source;
use crate::sweep::Selection;
use crate::tiled::{Panels, Tiled, unpacked};
use crate::{Basis, Near, Search, linear};

/// With up to this many queries, the basis takes the column side of the tiles, to fill their lanes.
const FEW_QUERIES: usize = 12;

/// A kernel on vectors with the rows that a model is built on.
#[derive(Clone)]
pub struct Vectors(Arc<Shared>);

struct Shared {
    kernel: AnyKernel,
    samples: Arc<Samples<'static>>,
    plan: OnceLock<Result<Option<Arc<Plan>>>>,
    /// The rows packed as columns, for predicting a row at a time: as they are, and as whole numbers.
    panels: [Panels<f64>; 2],
    /// Whether these are weight vectors, each of which is one output.
    weights: Option<Vec<f64>>,
    /// Made for the first search.
    index: OnceLock<Option<Index>>,
}

impl Vectors {
    /// Fails if the kernel is not defined on such data.
    pub fn new(kernel: AnyKernel, samples: Samples<'static>) -> Result<Self> {
        check_domain(&kernel, &samples)?;
        Ok(Self::unchecked(kernel, Arc::new(samples), None))
    }

    /// The kernel.
    pub fn kernel(&self) -> &AnyKernel {
        &self.0.kernel
    }

    /// The rows.
    pub fn samples(&self) -> &Samples<'static> {
        &self.0.samples
    }

    fn unchecked(
        kernel: AnyKernel,
        samples: Arc<Samples<'static>>,
        weights: Option<Vec<f64>>,
    ) -> Self {
        let panels = [(); 2].map(|()| unpacked(samples.nrows()));
        let (plan, index) = (OnceLock::new(), OnceLock::new());
        Self(Arc::new(Shared { kernel, samples, plan, panels, weights, index }))
    }

    /// It depends on the basis alone, so a query's result does not depend on the rest of its batch,
    /// except in its rounding when only some of the batch is on the grid of the basis.
    fn plan(&self, width: usize, context: &Context) -> Result<Option<Arc<Plan>>> {
        let Shared { kernel, samples, plan, .. } = &*self.0;
        let make = || {
            let context = Context::default().with_threads(context.threads());
            Ok(Plan::new(kernel.as_tape(), samples, width, level(), &context)?.map(Arc::new))
        };
        if width == samples.ncols() { threads::once(plan, make).clone() } else { make() }
    }

    /// The index for queries of this `width`, if one helps and fits the budget.
    fn index(&self, width: usize, context: &Context) -> Result<Option<&Index>> {
        let Shared { samples, index, .. } = &*self.0;
        let bytes = Index::BYTES.saturating_mul(self.len()).saturating_mul(width + 2);
        if width != samples.ncols() || bytes > context.memory() {
            return Ok(None);
        }
        if index.get().is_none()
            && let Some(plan) = self.plan(width, context)?
        {
            let made = Index::new(&plan, samples, context)?;
            index.get_or_init(|| made);
        }
        Ok(index.get().and_then(Option::as_ref))
    }

    /// Adds in the same order as the tiles do, so it gives the same bits.
    fn evaluate_few(
        &self,
        plan: Arc<Plan>,
        query: &Samples<'_>,
        terms: &[Term],
        outputs: usize,
        context: &Context,
    ) -> Result<DMatrix<f64>> {
        let mut values = vec![0.0; query.nrows() * self.len()];
        let source = Arc::new(Source::new(plan, self.samples(), query, context)?.transposed());
        let panels = &self.0.panels[usize::from(source.wholes::<f64>().is_some())];
        let tiles = Tiled::sharing(source, Arc::clone(panels));
        let rows: [usize; FEW_QUERIES] = std::array::from_fn(|row| row);
        tiles.fill(&rows[..query.nrows()], &mut values)?;
        let mut sums = DMatrix::zeros(outputs, query.nrows());
        for (values, sums) in
            values.chunks(self.len().max(1)).zip(sums.as_mut_slice().chunks_mut(outputs.max(1)))
        {
            let add = |sum: f64, term: &Term| sum + term.weight * values[term.row];
            if let [only] = sums {
                *only = terms.iter().fold(0.0, add);
            } else {
                for term in terms {
                    sums[term.output] = add(sums[term.output], term);
                }
            }
        }
        Error::unless_finite(sums.as_slice())?;
        Ok(if query.nrows() == 1 {
            DMatrix::from_vec(1, outputs, sums.data.into())
        } else {
            sums.transpose()
        })
    }
}

impl Basis for Vectors {
    type Rows<'a> = Samples<'a>;

    fn count(rows: &Samples<'_>) -> usize {
        rows.nrows()
    }

    fn len(&self) -> usize {
        self.samples().nrows()
    }

    fn cross<'a>(
        &'a self,
        query: &'a Samples<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        check_query(self.kernel(), self.samples(), query)?;
        engine(self.kernel(), self.plan(query.ncols(), context)?, self.samples(), query, context)
    }

    fn plain_cross<'a>(
        &'a self,
        query: &'a Samples<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        check_query(self.kernel(), self.samples(), query)?;
        Ok(crate::plain(self.kernel(), self.samples(), query, context))
    }

    fn evaluate(
        &self,
        query: &Samples<'_>,
        terms: &[Term],
        outputs: usize,
        context: &Context,
    ) -> Result<DMatrix<f64>> {
        check_query(self.kernel(), self.samples(), query)?;
        let (count, width) = (query.nrows(), self.samples().ncols());
        if let Some(weights) = &self.0.weights {
            let mut values = DMatrix::zeros(count, outputs);
            linear::add_products(
                weights,
                width,
                query,
                &Selection::All(count),
                values.as_mut_slice(),
                context,
            )?;
            return Ok(values);
        }
        match self.plan(query.ncols(), context)? {
            Some(plan) if count <= FEW_QUERIES && query.ncols() == width => {
                self.evaluate_few(plan, query, terms, outputs, context)
            }
            plan => combination(
                &*engine(self.kernel(), plan, self.samples(), query, context)?,
                terms,
                outputs,
            ),
        }
    }

    fn own_gram(&self, context: &Context) -> Result<Box<dyn Gram + '_>> {
        self.cross(self.samples(), context)
    }

    fn query_diagonal(&self, query: &Samples<'_>, _: &Context) -> Result<Vec<f64>> {
        diagonal(self.kernel().as_tape(), query, &Selection::All(query.nrows()))
    }

    fn condensed(&self, terms: &[Term], outputs: usize) -> Option<(Self, Vec<Term>)> {
        let (samples, width) = (self.samples(), self.samples().ncols());
        if !is_linear(self.kernel().as_tape())
            || outputs.saturating_mul(width) > 8 * samples.stored() + (1 << 20)
        {
            return None;
        }
        let weights = linear::weights(samples, &Selection::All(self.len()), terms, outputs, width);
        let rows = Samples::row_major(outputs, width, weights.clone()).ok()?;
        let terms = (0..outputs).map(|row| Term { row, output: row, weight: 1.0 }).collect();
        Some((Self::unchecked(self.kernel().clone(), Arc::new(rows), Some(weights)), terms))
    }

    fn separations(&self) -> Option<Self> {
        let (kernel, samples) = (self.kernel(), self.samples());
        let tape = separation(kernel.as_tape(), samples)?;
        let kernel = AnyKernel::from_parts(tape, kernel.properties(), None);
        Some(Self::unchecked(kernel, Arc::clone(&self.0.samples), None))
    }

    fn nearest<R: Send>(
        &self,
        query: &Samples<'_>,
        search: &Search<'_>,
        context: &Context,
        finish: impl Fn(usize, Vec<Near>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        check_query(self.kernel(), self.samples(), query)?;
        match self.index(query.ncols(), context)?.filter(|_| search.diagonal.is_none()) {
            Some(index) => search.in_index(index, [self.samples(), query], context, finish),
            None => search.in_matrix(&*self.cross(query, context)?, context, finish),
        }
    }
}

impl std::fmt::Debug for Vectors {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shape = (self.len(), self.samples().ncols());
        f.debug_struct("Vectors")
            .field("kernel", &self.kernel().spelling())
            .field("shape", &shape)
            .finish()
    }
}
