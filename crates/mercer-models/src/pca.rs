//! Kernel principal component analysis.

use mercer_core::{Context, DMatrix, Error, Gram, Report, Result};
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_solvers::ridge::Solution;
use mercer_solvers::spectrum::{Components, principal_components};

use crate::input::pick;
use crate::landmarks::fit_through;
use crate::penalised::fitted_accessors;
use crate::{Coefficients, Expansion, Landmarks, input};

/// Kernel PCA: the directions in feature space along which the data varies most.
///
/// Each component's sign makes the training score of largest magnitude positive.
#[derive(Clone, Debug)]
pub struct KernelPca<K> {
    kernel: K,
    components: usize,
    landmarks: Option<Landmarks>,
    tolerance: f64,
    allow_indefinite: bool,
    context: Context,
}

/// What [`KernelPca`] fits.
#[derive(Clone, Debug)]
pub struct PcaModel<B = Vectors> {
    expansion: Expansion<B>,
    eigenvalues: Vec<f64>,
    report: Report,
}

impl<K: Domain> KernelPca<K> {
    /// With two components.
    pub fn new(kernel: K) -> Self {
        Self {
            kernel,
            components: 2,
            landmarks: None,
            tolerance: 1e-7,
            allow_indefinite: false,
            context: Context::default(),
        }
    }

    /// How many components to find: at most the number of rows.
    #[must_use]
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// Makes it a Nyström model, which holds rows × landmarks numbers while it is fitted.
    #[must_use]
    pub fn landmarks(self, landmarks: impl Into<Option<Landmarks>>) -> Self {
        Self { landmarks: landmarks.into(), ..self }
    }

    /// The residual of each eigenvector to accept, relative to its eigenvalue; 1e-7 by default.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Takes a kernel that is not positive semidefinite, with a note, so long as none of the
    /// components asked for has a negative eigenvalue.
    #[must_use]
    pub fn allow_indefinite(self, allow_indefinite: bool) -> Self {
        Self { allow_indefinite, ..self }
    }

    /// The threads, memory and monitor to use.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Fits to the rows of `x`.
    pub fn fit(&self, x: &(impl Data<K::Basis> + ?Sized)) -> Result<PcaModel<K::Basis>> {
        self.fit_rows(&x.rows()?, None)
    }

    /// Fits with a [weight](input::weights) for each row.
    pub fn fit_weighted(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        weights: &[f64],
    ) -> Result<PcaModel<K::Basis>> {
        self.fit_rows(&x.rows()?, Some(weights))
    }

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: Option<&[f64]>,
    ) -> Result<PcaModel<K::Basis>> {
        let Self { kernel, components, landmarks, tolerance, allow_indefinite, context } = self;
        if !allow_indefinite {
            input::require_semidefinite(kernel.kernel_properties())?;
        }
        let (weights, gram) =
            (input::weights(weights, K::Basis::count(rows))?, kernel.gram(rows, context)?);
        let fit = |gram: &dyn Gram| {
            solve(gram, &weights, *components, *tolerance, *allow_indefinite, context)
        };
        let (coefficients, eigenvalues, report) =
            fit_through(landmarks.as_ref(), &*gram, &weights, 0.0, context, fit)?;
        PcaModel::from_parts(
            Expansion::fitted(kernel, rows, coefficients, context)?,
            eigenvalues,
            report,
        )
    }
}

impl<B: Basis> PcaModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(
        expansion: Expansion<B>,
        eigenvalues: Vec<f64>,
        report: Report,
    ) -> Result<Self> {
        expansion.require_outputs(eigenvalues.len())?;
        if !eigenvalues.iter().all(|value| *value >= 0.0 && value.is_finite()) {
            return Err(Error::Data("an eigenvalue is negative or not finite".into()));
        }
        Ok(Self { expansion, eigenvalues, report })
    }

    /// The scores of each row of `x`, with a column for each component.
    pub fn transform(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        self.expansion.scores(x)
    }

    /// The eigenvalues of the centred kernel matrix, largest first. Each is the weighted sum of its
    /// component's squared training scores. A component that the data does not have is all zero.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// For an exact fit, the unit eigenvectors as columns, with a row for each of `rows` training
    /// rows that all had weight 1.
    pub fn eigenvectors(&self, rows: usize) -> DMatrix<f64> {
        let mut vectors = DMatrix::zeros(rows, self.eigenvalues.len());
        for term in self.expansion.training_terms().filter(|term| term.row < rows) {
            vectors[(term.row, term.output)] = term.weight * self.eigenvalues[term.output].sqrt();
        }
        vectors
    }

    fitted_accessors!();
}

fn solve(
    gram: &dyn Gram,
    weights: &[f64],
    count: usize,
    tolerance: f64,
    allow_indefinite: bool,
    ctx: &Context,
) -> Result<(Coefficients, Vec<f64>, Report)> {
    let rows = input::weighted_rows(weights);
    let Components { eigenvalues, projection, indefinite } = principal_components(
        &*gram.restrict(&rows, &rows),
        &pick(weights, &rows),
        count,
        tolerance,
        ctx,
    )?;
    let Solution { coefficients, intercepts, mut report } = projection;
    if indefinite {
        let cause = "the kernel is not positive semidefinite on this data".into();
        if !allow_indefinite {
            return Err(Error::Numerical(cause));
        }
        report.notes.push(cause);
    }
    if let Some(found) = eigenvalues.iter().position(|&value| value == 0.0) {
        report.notes.push(format!(
            "beyond rounding, the data varies in only {found} of the {count} components; the rest are 0"
        ));
    }
    Ok((Coefficients::on_rows(&rows, &coefficients, intercepts), eigenvalues, report))
}
