//! Kernel principal component analysis.

use mercer_core::{Context, DMatrix, Error, Gram, Report, Result};
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_solvers::ridge::Solution;
use mercer_solvers::spectrum::{Components, principal_components};

use crate::frame::Frame;
use crate::input::pick;
use crate::landmarks::fit_through;
use crate::{Coefficients, Expansion, Landmarks, input};

/// Kernel PCA: the directions in feature space along which the data varies most.
///
/// Each component's sign makes the training score of largest magnitude positive.
#[derive(Clone, Debug)]
pub struct KernelPca<K> {
    kernel: K,
    options: Options,
}

#[derive(Clone, Debug)]
struct Options {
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
    /// With two components. The tolerance, 1e-7, bounds the residual of each eigenvector, relative to
    /// its eigenvalue.
    pub fn new(kernel: K) -> Self {
        let options = Options {
            components: 2,
            landmarks: None,
            tolerance: 1e-7,
            allow_indefinite: false,
            context: Context::default(),
        };
        Self { kernel, options }
    }

    /// How many components to find: at most the number of rows.
    #[must_use]
    pub fn components(mut self, components: usize) -> Self {
        self.options.components = components;
        self
    }

    /// Takes a kernel that is not positive semidefinite, with a note, so long as none of the
    /// components asked for has a negative eigenvalue.
    #[must_use]
    pub fn allow_indefinite(mut self, allow_indefinite: bool) -> Self {
        self.options.allow_indefinite = allow_indefinite;
        self
    }

    setters!(landmarks, tolerance, context);

    fit_methods!(() -> PcaModel<K::Basis>);

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: &[f64],
    ) -> Result<PcaModel<K::Basis>> {
        let Self { kernel, options } = self;
        let Options { landmarks, context, .. } = options;
        if !options.allow_indefinite {
            input::require_semidefinite(kernel.kernel_properties())?;
        }
        let frame = Frame::new(kernel, rows, weights, true, context);
        let fit = |gram: &dyn Gram| solve(gram, weights, options);
        // The solver knows how large a component rounding can hide, and says so itself.
        let (coefficients, eigenvalues, report) =
            fit_through(landmarks.as_ref(), &*frame.gram()?, weights, f64::INFINITY, context, fit)?;
        PcaModel::from_parts(frame.expansion(coefficients)?, eigenvalues, report)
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
    options: &Options,
) -> Result<(Coefficients, Vec<f64>, Report)> {
    let Options { components: count, tolerance, allow_indefinite, .. } = *options;
    let rows = input::weighted_rows(weights);
    let Components { eigenvalues, projection, indefinite } = principal_components(
        &*gram.restrict(&rows, &rows),
        &pick(weights, &rows),
        count,
        tolerance,
        &options.context,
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
