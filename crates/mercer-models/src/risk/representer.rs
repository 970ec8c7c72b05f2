//! Any convex loss, through a kernel.

use mercer_core::{Certificate, Context, DMatrix, Gram, Report, Result, Term};
use mercer_gram::{Basis, Data, Domain, Vectors, threads};
use mercer_solvers::{ConvexLoss, Loss, Minimum, representer};

use super::{Margins, Pairs, Part, merged};
use crate::input::{self, Classes};
use crate::penalised::Penalised;
use crate::recall::Recall;
use crate::verify::fresh_scores;
use crate::votes::{self, class_pairs};
use crate::{Coefficients, Expansion, Label, Verification};

/// Minimises Σ weight × ℓ(y, f(x)) + λ‖f‖² over the kernel's functions, to a certified tolerance.
///
/// ℓ is a [`Loss`] or your own [`ConvexLoss`]. With a loss for classes, [`fit`](Self::fit) needs that
/// loss's own [targets](ConvexLoss::class_targets), while [`fit_labels`](Self::fit_labels) takes any.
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
    pub(crate) options: Penalised,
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
    /// With λ = 1 and an intercept. The tolerance, 1e-6, bounds the duality gap as a share of the
    /// objective.
    pub fn new(kernel: K, loss: C) -> Self {
        Self { kernel, loss, options: Penalised::default() }
    }

    setters!(lambda, intercept, tolerance, warm_start, context);

    fit_methods!((targets: &[f64]) -> RepresenterModel<K::Basis>);

    /// Fits a function to each pair of classes, which then vote as those of an [`Svc`](crate::Svc) do.
    pub fn fit_labels<L: Label>(
        &self,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<RepresenterClassifier<L, K::Basis>> {
        let Self { kernel, loss, options } = self;
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let (classes, frame) =
            (Classes::new(labels, &weights)?, options.frame(kernel, &rows, &weights)?);
        let pairs = Pairs::new(&classes, &weights, loss);
        let (coefficients, report) = solve_pairs(&*frame.gram()?, loss, options, &pairs)?;
        RepresenterClassifier::from_parts(classes.labels, frame.expansion(coefficients)?, report)
    }

    /// Recomputes the certificate of `model` for these settings, from the data that it was fitted to,
    /// in the same order.
    pub fn verify(
        &self,
        model: &RepresenterModel<K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        targets: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let part = &mut std::iter::once(Part::of_numbers(targets, &weights)?);
        self.verify_parts(&model.expansion, &rows, &weights, part, Margins::NONE)
    }

    /// [`verify`](Self::verify) for a classifier, summed over its pairs of classes.
    pub fn verify_labels<L: Label>(
        &self,
        model: &RepresenterClassifier<L, K::Basis>,
        x: &(impl Data<K::Basis> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let classes = Classes::new(labels, &weights)?.of_model(&model.labels)?;
        let (pairs, margins) =
            (Pairs::new(&classes, &weights, &self.loss), Margins::of(&self.loss));
        self.verify_parts(&model.expansion, &rows, &weights, &mut pairs.parts(), margins)
    }

    fn fit_rows(
        &self,
        rows: &<K::Basis as Basis>::Rows<'_>,
        targets: &[f64],
        weights: &[f64],
    ) -> Result<RepresenterModel<K::Basis>> {
        let Self { kernel, loss, options } = self;
        let (part, frame) =
            (Part::of_numbers(targets, weights)?, options.frame(kernel, rows, weights)?);
        let Minimum { coefficients, intercept, report } =
            solve(&*frame.gram()?, loss, options, (0, &part), Margins::NONE, &options.context)?;
        let coefficients = Coefficients::single(part.rows.into_iter().zip(coefficients), intercept);
        RepresenterModel::from_parts(frame.expansion(coefficients)?, report)
    }

    fn verify_parts(
        &self,
        expansion: &Expansion<K::Basis>,
        rows: &<K::Basis as Basis>::Rows<'_>,
        weights: &[f64],
        parts: &mut dyn Iterator<Item = Part>,
        margins: Margins,
    ) -> Result<Verification> {
        let Self { kernel, loss, options } = self;
        let (frame, fitted) = (options.frame(kernel, rows, weights)?, Recall::of(expansion));
        let (gram, scores) = (frame.gram()?, fresh_scores(expansion, rows)?);
        let mut total = Certificate::default();
        for (output, part) in parts.enumerate() {
            let (alpha, _) = recall(&fitted, output, &part, margins);
            let f = |&row: &usize| margins.middle + margins.unit * scores[(row, output)];
            let (f, risk) = (Vec::from_iter(part.rows.iter().map(f)), part.risk(loss, options));
            let gram = gram.restrict(&part.rows, &part.rows);
            total = total.merge(representer::certify(&*gram, &risk, alpha, &f, &options.context)?);
        }
        Ok(Verification::by_gap(total, options.tolerance()))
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
    options: &Penalised,
    (output, part): (usize, &Part),
    margins: Margins,
    context: &Context,
) -> Result<Minimum> {
    let (gram, risk) = (gram.restrict(&part.rows, &part.rows), part.risk(loss, options));
    let start = options.start.as_ref().map(|start| recall(start, output, part, margins));
    let start = start.as_ref().map(|(alpha, intercept)| (&alpha[..], *intercept));
    let minimum = representer::solve_from(start, &*gram, &risk, options.tolerance(), context)?;
    Ok(margins.scores_of(minimum))
}

fn solve_pairs(
    gram: &dyn Gram,
    loss: &dyn ConvexLoss,
    options: &Penalised,
    pairs: &Pairs,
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
            let minimum = solve(gram, loss, options, (output, &part), margins, &inner)?;
            let mut terms = Term::of_vector(part.rows.into_iter().zip(minimum.coefficients));
            terms.iter_mut().for_each(|term| term.output = output);
            Ok(((terms, minimum.intercept), minimum.report))
        })?;
    let ((terms, intercepts), reports): ((Vec<_>, _), Vec<_>) = solved.into_iter().unzip();
    Ok((Coefficients { terms: terms.concat(), intercepts }, merged(reports)?))
}

/// α on the rows of `part`, and b, from one output of a model's scores.
fn recall(model: &Recall, output: usize, part: &Part, margins: Margins) -> (Vec<f64>, f64) {
    let (Margins { middle, unit }, coefficient) = (margins, model.coefficients(output));
    let alpha = part.rows.iter().map(|&row| unit * coefficient(row)).collect();
    (alpha, middle + unit * model.intercept(output))
}
