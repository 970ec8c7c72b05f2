//! The data of a matrix and its plan, which every part of it shares in either precision.

use std::sync::{Arc, OnceLock};

use mercer_core::{Context, Result, Samples};
use mercer_simd::Real;

use crate::plan::{Plan, is_linear};
use crate::wholes::Wholes;

pub(crate) struct Source<'a> {
    pub plan: Arc<Plan>,
    pub rows: Arc<Samples<'a>>,
    pub columns: Arc<Samples<'a>>,
    /// The rows and the columns on the plan's grid, if both are on it.
    wholes: Option<[Arc<Wholes>; 2]>,
    pub context: Context,
    pub draft_error: OnceLock<Option<f64>>,
}

impl<'a> Source<'a> {
    /// `rows` must be the data that `plan` was made for.
    pub fn new(
        plan: Arc<Plan>,
        rows: &'a Samples<'a>,
        columns: &'a Samples<'a>,
        context: &Context,
    ) -> Result<Self> {
        if std::ptr::eq(rows, columns) {
            let (both, wholes) = (quick_to_read(rows, &plan, context), plan.wholes.clone());
            return Ok(Self::square(plan, both, wholes, context));
        }
        let wholes = plan.wholes.clone().zip(plan.on_grid(columns, context)?).map(Into::into);
        let [rows, columns] = [rows.view(), columns.view()].map(Arc::new);
        Ok(Self {
            plan,
            rows,
            columns,
            wholes,
            context: context.clone(),
            draft_error: OnceLock::new(),
        })
    }

    pub fn square(
        plan: Arc<Plan>,
        samples: Samples<'a>,
        wholes: Option<Arc<Wholes>>,
        context: &Context,
    ) -> Self {
        let (rows, wholes) =
            (Arc::new(samples), wholes.map(|wholes| [Arc::clone(&wholes), wholes]));
        let (context, draft_error) = (context.clone(), OnceLock::new());
        Self { plan, columns: Arc::clone(&rows), rows, wholes, context, draft_error }
    }

    pub fn transposed(self) -> Self {
        let wholes = self.wholes.map(|[rows, columns]| [columns, rows]);
        Self { rows: self.columns, columns: self.rows, wholes, ..self }
    }

    /// The rows and the columns as whole numbers, if tiles of `T` use them.
    pub fn wholes<T: Real>(&self) -> Option<[&Wholes; 2]> {
        let [rows, columns] = self.wholes.as_ref()?;
        (rows.serves::<T>() && columns.serves::<T>()).then_some([rows, columns])
    }
}

/// A solver packs its training rows again and again, so if they are scattered or mostly zeros, a
/// compact copy pays for itself.
fn quick_to_read<'a>(samples: &'a Samples<'_>, plan: &Plan, context: &Context) -> Samples<'a> {
    let affordable = |bytes_per_row: usize| samples.nrows() * bytes_per_row <= context.memory() / 6;
    if plan.wholes.is_some() && !is_linear(&plan.tape) {
        samples.view()
    } else if !samples.is_sparse()
        && plan.layout.mostly_zero
        && affordable(12 * plan.layout.non_zeros)
    {
        samples.compressed()
    } else if !samples.has_contiguous_rows() && affordable(8 * samples.ncols()) {
        samples.select(&Vec::from_iter(0..samples.nrows()))
    } else {
        samples.view()
    }
}
