//! Any convex loss, through a kernel.

use std::sync::Arc;

use mercer_core::{Certificate, Context, DMatrix, Error, Gram, Report, Result, Term};
use mercer_gram::{Basis, Data, Domain, Vectors, threads};
use mercer_solvers::representer::Certified;
use mercer_solvers::{ConvexLoss, Loss, Minimum, representer};

use super::{Margins, Options, Pairs, Part, merged, risk_setters};
use crate::penalised::fitted_accessors;
use crate::svm::class_pairs;
use crate::{Coefficients, Expansion, Label, input, votes};

/// Minimises Σ weight × ℓ(y, f(x)) + λ‖f‖² over the kernel's functions, to a certified tolerance.
///
/// ℓ is a [`Loss`] or your own [`ConvexLoss`].
///
/// ```
/// use mercer_kernels::Linear;
/// use mercer_models::{Loss, Representer};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0]], [0.0, 1.0, 50.0, 3.0, 4.0]);
/// let median = Representer::new(Linear, Loss::Quantile { tau: 0.5 }).lambda(0.01).fit(&x, &y)?;
/// assert!((median.predict(&[[2.0]])?[0] - 2.0).abs() < 1e-3);
/// # Ok::<(), mercer_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Representer<K, C = Loss> {
    kernel: K,
    loss: C,
    options: Options,
    /// An earlier answer, naming rows of the training data, by output and then by row.
    start: Option<Arc<Coefficients>>,
}

/// What [`Representer::fit`] gives.
#[derive(Clone, Debug)]
pub struct RepresenterModel<B = Vectors> {
    expansion: Expansion<B>,
    report: Report,
}

/// What [`Representer::fit_labels`] gives. Its expansion has an output for each of the
/// [`class_pairs`], positive for the later class.
#[derive(Clone, Debug)]
pub struct RepresenterClassifier<L, B = Vectors> {
    labels: Vec<L>,
    expansion: Expansion<B>,
    report: Report,
}

impl<K: Domain, C: ConvexLoss> Representer<K, C> {
    /// With λ = 1 and an intercept.
    pub fn new(kernel: K, loss: C) -> Self {
        Self { kernel, loss, options: Options::default(), start: None }
    }

    risk_setters!();

    /// Starts from the expansion of a model fitted to the same rows with other settings. That changes
    /// how soon the answer comes, not what it is.
    #[must_use]
    pub fn warm_start<B: Basis>(self, earlier: &Expansion<B>) -> Self {
        Self { start: Some(Arc::new(by_output(earlier))), ..self }
    }

    /// Fits f to a target for each row of `x`. A loss for classes needs its own
    /// [targets](ConvexLoss::class_targets) here; [`fit_labels`](Self::fit_labels) takes any.
    pub fn fit(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &[f64],
    ) -> Result<RepresenterModel<K::Basis>> {
        self.fit_rows(&x.rows()?, targets, None)
    }

    /// Fits with a [weight](input::weights) for each row.
    pub fn fit_weighted(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &[f64],
        weights: &[f64],
    ) -> Result<RepresenterModel<K::Basis>> {
        self.fit_rows(&x.rows()?, targets, Some(weights))
    }

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<RepresenterModel<K::Basis>> {
        let context = &self.options.context;
        let part = Part::of_numbers(K::Basis::count(rows), targets, weights)?;
        let start = self.start.as_deref().and_then(|start| recall(start, 0, &part, Margins::NONE));
        let Minimum { coefficients, intercept, report } =
            solve(&*self.gram(rows)?, &self.loss, &self.options, &part, start, context)?;
        let coefficients = Coefficients::single(part.rows.into_iter().zip(coefficients), intercept);
        RepresenterModel::from_parts(
            Expansion::fitted(&self.kernel, rows, coefficients, context)?,
            report,
        )
    }

    /// Fits a function to each pair of classes, which then vote as those of an [`Svc`](crate::Svc) do.
    pub fn fit_labels<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<RepresenterClassifier<L, K::Basis>> {
        let (rows, Self { kernel, loss, options, start }) = (x.rows()?, self);
        let (labels, pairs) = Pairs::new(K::Basis::count(&rows), labels, weights, loss)?;
        let (coefficients, report) =
            solve_pairs(&*self.gram(&rows)?, loss, options, &pairs, start.as_deref())?;
        let expansion = Expansion::fitted(kernel, &rows, coefficients, &options.context)?;
        RepresenterClassifier::from_parts(labels, expansion, report)
    }

    /// Recomputes from scratch how far `model` is from the minimum of these settings on this data.
    pub fn certify(
        &self,
        model: &RepresenterModel<K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Certificate> {
        let rows = x.rows()?;
        let part = Part::of_numbers(K::Basis::count(&rows), targets, weights)?;
        self.certify_parts(&model.expansion, &rows, &mut std::iter::once(part), Margins::NONE)
    }

    /// [`certify`](Self::certify) for a classifier, summed over its pairs of classes.
    pub fn certify_labels<L: Label>(
        &self,
        model: &RepresenterClassifier<L, K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Certificate> {
        let rows = x.rows()?;
        let (labels, pairs) = Pairs::new(K::Basis::count(&rows), labels, weights, &self.loss)?;
        if labels != model.labels {
            return Err(not_its_data());
        }
        self.certify_parts(&model.expansion, &rows, &mut pairs.parts(), Margins::of(&self.loss))
    }

    fn certify_parts(
        &self,
        expansion: &Expansion<K::Basis>,
        rows: &<K::Basis as Basis>::Rows<'_>,
        parts: &mut dyn Iterator<Item = Part>,
        margins: Margins,
    ) -> Result<Certificate> {
        let context = &self.options.context;
        let (gram, fitted) = (self.kernel.gram(rows, context)?, by_output(expansion));
        let scores = expansion.scores_of_rows(rows)?;
        let mut total = Certificate::default();
        for (output, part) in parts.enumerate() {
            let (alpha, intercept) =
                recall(&fitted, output, &part, margins).ok_or_else(not_its_data)?;
            let (gram, risk) =
                (gram.restrict(&part.rows, &part.rows), self.options.risk(&self.loss, &part));
            let Certified { certificate, scores: found, rounding } =
                representer::certify(&*gram, &risk, alpha, intercept, context)?;
            // The certificate is of α on these rows, which is the model only if they are its rows.
            let size = found.iter().fold(0.0, |size, f| f.abs().max(size));
            let agrees = |(&row, f): (&usize, &f64)| {
                (margins.middle + margins.unit * scores[(row, output)] - f).abs()
                    <= 1e-6 * size + 64.0 * rounding
            };
            if !part.rows.iter().zip(&found).all(agrees) {
                return Err(not_its_data());
            }
            total = total.merge(certificate);
        }
        Ok(total)
    }

    fn gram<'a>(&self, rows: &'a <K::Basis as Basis>::Rows<'_>) -> Result<Box<dyn Gram + 'a>> {
        input::require_semidefinite(self.kernel.kernel_properties())?;
        self.kernel.gram(rows, &self.options.context)
    }
}

impl<B: Basis> RepresenterModel<B> {
    /// A model from what its accessors returned.
    pub fn from_parts(expansion: Expansion<B>, report: Report) -> Result<Self> {
        expansion.require_outputs(1).map(|()| Self { expansion, report })
    }

    /// f(z) for each row z of `x`.
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<f64>> {
        Ok(self.expansion.scores(x)?.data.into())
    }

    fitted_accessors!();
}

impl<L: Label, B: Basis> RepresenterClassifier<L, B> {
    /// A model from what its accessors returned.
    pub fn from_parts(labels: Vec<L>, expansion: Expansion<B>, report: Report) -> Result<Self> {
        input::check_labels(&labels)?;
        expansion.require_outputs(class_pairs(labels.len()).count())?;
        Ok(Self { labels, expansion, report })
    }

    /// The label of each row of `x`: the one with the top [score](Self::scores).
    pub fn predict(&self, x: &(impl Data<B> + ?Sized)) -> Result<Vec<L>> {
        votes::predict(&self.expansion, &self.labels, &x.rows()?)
    }

    /// As [`SvcModel::scores`](crate::SvcModel::scores). For [`Loss::Hinge01`] a pair's score is 2f − 1.
    pub fn scores(&self, x: &(impl Data<B> + ?Sized)) -> Result<DMatrix<f64>> {
        votes::scores(&self.expansion, self.labels.len(), &x.rows()?)
    }

    /// The labels, rising.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    fitted_accessors!();
}

fn solve(
    gram: &dyn Gram,
    loss: &dyn ConvexLoss,
    options: &Options,
    part: &Part,
    start: Option<(Vec<f64>, f64)>,
    context: &Context,
) -> Result<Minimum> {
    let (gram, risk) = (gram.restrict(&part.rows, &part.rows), options.risk(loss, part));
    let start = start.as_ref().map(|(alpha, intercept)| (&alpha[..], *intercept));
    representer::solve_from(start, &*gram, &risk, options.tolerance, context)
}

fn solve_pairs(
    gram: &dyn Gram,
    loss: &dyn ConvexLoss,
    options: &Options,
    pairs: &Pairs,
    start: Option<&Coefficients>,
) -> Result<(Coefficients, Report)> {
    let (context, margins, classes) = (&options.context, Margins::of(loss), pairs.members.len());
    let inner = if classes == 2 { context.clone() } else { context.quiet() };
    // A large pair may take the whole memory budget, and is parallel inside.
    let is_large = gram.nrows() > 1000 * classes;
    let work = if is_large { 0 } else { gram.nrows().pow(2).saturating_mul(gram.cost()) };
    let count = class_pairs(classes).count();
    let solved =
        threads::map(context, work, class_pairs(classes).enumerate(), |(output, pair)| {
            context.progress("solving", output as f64 / count as f64)?;
            let part = pairs.part(pair);
            let start = start.and_then(|start| recall(start, output, &part, margins));
            let minimum = margins.scores_of(solve(gram, loss, options, &part, start, &inner)?);
            let mut terms = Term::of_vector(part.rows.into_iter().zip(minimum.coefficients));
            terms.iter_mut().for_each(|term| term.output = output);
            Ok(((terms, minimum.intercept), minimum.report))
        })?;
    let ((terms, intercepts), reports): ((Vec<_>, _), Vec<_>) = solved.into_iter().unzip();
    Ok((Coefficients { terms: terms.concat(), intercepts }, merged(reports)?))
}

fn by_output<B: Basis>(expansion: &Expansion<B>) -> Coefficients {
    let mut terms: Vec<Term> = expansion.training_terms().collect();
    terms.sort_by_key(|term| (term.output, term.row));
    Coefficients { terms, intercepts: expansion.intercepts().to_vec() }
}

/// α on the rows of `part`, and b, from one output of a model's scores.
fn recall(
    model: &Coefficients,
    output: usize,
    part: &Part,
    Margins { middle, unit }: Margins,
) -> Option<(Vec<f64>, f64)> {
    let alpha = |&row: &usize| {
        let found =
            model.terms.binary_search_by_key(&(output, row), |term| (term.output, term.row));
        found.map_or(0.0, |at| unit * model.terms[at].weight)
    };
    Some((part.rows.iter().map(alpha).collect(), middle + unit * model.intercepts.get(output)?))
}

fn not_its_data() -> Error {
    Error::Data("these are not the rows that the model was fitted to, in their order".into())
}
