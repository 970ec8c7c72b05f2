//! Which methods to try, in what order. Costs are counted, never timed, so that the choice is the
//! same on every run. Their unit is one multiplication inside a large `f64` matrix product.

use mercer_core::{Context, Gram, Result};

use super::Method;
use crate::linalg::{Symmetric, preconditioner_rank};

/// Reading one byte from main memory.
const BYTE: f64 = 2.5;
const SMALL: usize = 1500;

pub(super) struct Plan {
    pub methods: Vec<Method>,
    /// The most columns in the preconditioner of conjugate gradients.
    pub rank: usize,
    /// Whether they should keep the matrix in `f32` instead of recomputing it.
    pub store: bool,
    /// The number of their iterations that cost as much as the next method.
    pub patience: Option<u64>,
}

impl Plan {
    pub fn new(
        gram: &dyn Gram,
        outputs: usize,
        choice: Option<Method>,
        ctx: &Context,
    ) -> Result<Self> {
        let largest_rank = preconditioner_rank(gram.nrows(), 10 * outputs, ctx)?;
        let (size, budget) = (gram.nrows(), ctx.memory() as f64);
        let (n, outputs) = (size as f64, outputs as f64);
        let (double, single) = (Symmetric::<f64>::bytes(size), Symmetric::<f32>::bytes(size));
        let vectors = 10.0 * 8.0 * n * outputs;
        let low_rank = |rank: f64| 8.0 * rank * (n + rank);
        let bytes = |method| match method {
            Method::Cholesky => vectors + double,
            Method::MixedPrecision => vectors + single,
            Method::ConjugateGradients => vectors,
        };

        let pass = n * n * (gram.cost() as f64 / 2.0 + outputs);
        let cost = |method| match method {
            Method::Cholesky => n.powi(3) / 6.0 + 2.0 * pass,
            _ => n.powi(3) / 12.0 + 8.0 * pass,
        };
        let mut methods =
            vec![Method::ConjugateGradients, Method::MixedPrecision, Method::Cholesky];
        if let Some(method) = choice {
            methods = vec![method];
        } else if size <= SMALL && bytes(Method::Cholesky) <= budget {
            methods = vec![Method::Cholesky];
        } else if cost(Method::Cholesky) < cost(Method::MixedPrecision)
            && bytes(Method::Cholesky) <= budget
        {
            methods = vec![Method::ConjugateGradients, Method::Cholesky];
        }
        if let Some(method) = choice {
            ctx.afford(format_args!("an exact fit of {size} rows by {method}"), bytes(method))?;
        }
        methods.retain(|&method| bytes(method) <= budget);

        let rank = (largest_rank as f64).min(n / 4.0).max(n.sqrt());
        let stored_pass = single * BYTE + n * n * outputs / 2.0;
        let store = vectors + low_rank(rank) + single <= budget && stored_pass < pass / 2.0;
        let iteration = if store { stored_pass } else { pass / 2.0 } + 2.0 * low_rank(rank) * BYTE;
        let patience = methods.get(1).map(|&next| (cost(next) / iteration) as u64);
        Ok(Self { methods, rank: rank as usize, store, patience })
    }
}
