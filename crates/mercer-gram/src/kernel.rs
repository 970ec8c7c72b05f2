//! Kernels on vectors: the way into the engine.

use std::sync::Arc;

use mercer_core::tape::Param;
use mercer_core::{Context, DMatrix, Error, Gram, Result, Samples, ToSamples};
use mercer_kernels::{AnyKernel, Kernel, Properties};
use mercer_simd::{Level, level};

use crate::plain::plain_of_tape;
use crate::plan::{Plan, is_linear};
use crate::source::Source;
use crate::tiled::Tiled;
use crate::{Basis, Data, Domain, Vectors, centre};

/// The kernel matrix of `samples` with themselves.
pub fn gram<'a>(
    kernel: &impl Kernel,
    samples: &'a Samples<'_>,
    context: &Context,
) -> Result<Box<dyn Gram + 'a>> {
    cross(kernel, samples, samples, context)
}

/// The matrix k(rowsᵢ, columnsⱼ).
///
/// Both need the same number of features, except that sparse `columns` may have more, which count
/// as zero in `rows`.
pub fn cross<'a>(
    kernel: &impl Kernel,
    rows: &'a Samples<'_>,
    columns: &'a Samples<'_>,
    context: &Context,
) -> Result<Box<dyn Gram + 'a>> {
    cross_at_level(&AnyKernel::new(kernel), rows, columns, level(), context)
}

/// [`cross`] with a chosen level of vector instructions.
pub fn cross_at_level<'a>(
    kernel: &AnyKernel,
    rows: &'a Samples<'_>,
    columns: &'a Samples<'_>,
    level: Level,
    context: &Context,
) -> Result<Box<dyn Gram + 'a>> {
    check_domain(kernel, rows)?;
    check_query(kernel, rows, columns)?;
    let plan = Plan::new(kernel.as_tape(), rows, columns.ncols(), level, context)?;
    engine(kernel, plan.map(Arc::new), rows, columns, context)
}

/// The whole matrix k(xᵢ, zⱼ), if it fits the memory budget.
pub fn matrix(
    kernel: &impl Kernel,
    x: &(impl ToSamples + ?Sized),
    z: &(impl ToSamples + ?Sized),
    context: &Context,
) -> Result<DMatrix<f64>> {
    let (x, z) = (x.to_samples()?, z.to_samples()?);
    let (nrows, ncols) = (x.nrows(), z.nrows());
    context.afford(
        format_args!("a {nrows} × {ncols} kernel matrix"),
        8.0 * nrows as f64 * ncols as f64,
    )?;
    // nalgebra stores columns, so each of them is a row of the transpose.
    let mut values = vec![0.0; nrows * ncols];
    cross(kernel, &z, &x, context)?.fill(&Vec::from_iter(0..ncols), &mut values)?;
    Ok(DMatrix::from_vec(nrows, ncols, values))
}

impl<K: Kernel> Domain for K {
    type Basis = Vectors;

    fn gram<'a>(&self, rows: &'a Samples<'_>, context: &Context) -> Result<Box<dyn Gram + 'a>> {
        gram(self, rows, context)
    }

    fn basis(&self, rows: &Samples<'_>, keep: &[usize]) -> Result<Vectors> {
        Vectors::new(AnyKernel::new(self), rows.select(keep))
    }

    fn kernel_properties(&self) -> Properties {
        self.properties()
    }

    fn centred<'a>(
        &self,
        rows: &<Vectors as Basis>::Rows<'a>,
        among: &[usize],
        spared: bool,
    ) -> Option<(<Vectors as Basis>::Rows<'a>, usize)> {
        if !centre::is_far(rows, among) || !is_linear(&self.tape()) {
            return None;
        }
        let origin = centre::shortest(rows, among)?;
        Some((centre::less_row(rows, origin, spared).ok()?, origin))
    }

    fn hyperparameters(&self) -> Vec<Param> {
        self.tape().params().to_vec()
    }

    fn with_hyperparameters(
        &self,
        values: &[f64],
    ) -> Result<Option<Box<dyn Domain<Basis = Vectors>>>> {
        let kernel = AnyKernel::new(self);
        if kernel.as_tape().params().iter().map(|param| &param.value).eq(values) {
            return Ok(None);
        }
        Ok(Some(Box::new(kernel.with_params(values)?)))
    }

    fn log_derivative<'a>(
        &self,
        position: usize,
        rows: &'a Samples<'_>,
        context: &Context,
    ) -> Result<Box<dyn Gram + 'a>> {
        let tape = self.tape().log_derivative(position, rows.ncols());
        gram(&AnyKernel::from_parts(tape, self.properties(), None), rows, context)
    }
}

impl<D: ToSamples + ?Sized> Data<Vectors> for D {
    fn rows(&self) -> Result<Samples<'_>> {
        self.to_samples()
    }
}

pub(crate) fn engine<'a>(
    kernel: &AnyKernel,
    plan: Option<Arc<Plan>>,
    rows: &'a Samples<'_>,
    columns: &'a Samples<'_>,
    context: &Context,
) -> Result<Box<dyn Gram + 'a>> {
    Ok(match plan {
        Some(plan) => {
            Box::new(Tiled::<f64>::new(&Arc::new(Source::new(plan, rows, columns, context)?)))
        }
        None => plain_of_tape(kernel.tape(), rows, columns, context),
    })
}

pub(crate) fn check_domain(kernel: &AnyKernel, samples: &Samples<'_>) -> Result<()> {
    if kernel.properties().non_negative_input {
        samples
            .require_all(|value| value >= 0.0, "is negative, which this kernel does not allow")?;
    }
    Ok(())
}

pub(crate) fn check_query(
    kernel: &AnyKernel,
    known: &Samples<'_>,
    query: &Samples<'_>,
) -> Result<()> {
    let (expected, given) = (known.ncols(), query.ncols());
    if given < expected || (given > expected && !query.is_sparse()) {
        return Err(Error::Data(format!(
            "the data has {given} features, but {expected} are expected"
        )));
    }
    check_domain(kernel, query)
}
