//! The Nyström feature map.

use mercer_core::{Context, DMatrix, Error, Result, Samples, Scalar, require};
use mercer_features::FeatureMap;
use mercer_gram::{Basis, Data, Domain, Vectors};
use mercer_kernels::Kernel;
use mercer_solvers::landmark::Span;

use crate::landmarks::{Chosen, Hidden, sample};
use crate::{Landmarks, input};

/// The most rows that the error of the approximation is measured on.
const MEASURED: usize = 1000;

/// Learns features whose inner products approximate a kernel, and equal it whenever one of the two
/// points is a landmark.
#[derive(Clone, Debug)]
pub struct Nystroem<K> {
    kernel: K,
    landmarks: Landmarks,
    symmetric: bool,
    context: Context,
}

/// φ(x) = Wk(x), where k(x) holds the kernel values of x with the landmarks. On vectors it is a
/// [`FeatureMap`].
#[derive(Clone, Debug)]
pub struct NystroemMap<B = Vectors> {
    basis: B,
    support: Vec<usize>,
    span: Span,
    error: f64,
    pub(crate) hidden: Hidden,
}

impl<K: Domain> Nystroem<K> {
    /// To use points of your own as the landmarks, fit to them and ask for as many as there are.
    pub fn new(kernel: K, landmarks: Landmarks) -> Self {
        Self { kernel, landmarks, symmetric: false, context: Context::default() }
    }

    /// Makes W the symmetric inverse square root of the landmarks' matrix, with a feature for every
    /// landmark. By default W is triangular, which is faster, and repeated landmarks are dropped.
    #[must_use]
    pub fn symmetric(self, symmetric: bool) -> Self {
        Self { symmetric, ..self }
    }

    /// The threads, memory and monitor to use.
    #[must_use]
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Chooses the landmarks among the rows of `x`.
    pub fn fit(&self, x: &(impl Data<K::Basis> + ?Sized)) -> Result<NystroemMap<K::Basis>> {
        let Self { kernel, landmarks, symmetric, context } = self;
        input::require_semidefinite(kernel.kernel_properties())?;
        let (data, weights) = input::rows_and_weights(x, None)?;
        // One landmark and its differences from the rest have the same span, and keep their digits.
        let pool = landmarks.pool(&weights)?;
        let centred = if *symmetric { None } else { kernel.centred(&data, &pool, true) };
        let source = centred.as_ref().map_or(&data, |(rows, _)| rows);
        let gram = kernel.gram(source, context)?;
        let span_of = if *symmetric { Span::symmetric } else { Span::new };
        let Chosen { span, rows, hidden } =
            landmarks.choose_with(span_of, &*gram, &weights, context)?;
        // A symmetric W leaves out directions and not landmarks, so any of them may be a repeat.
        let hidden = if *symmetric { Hidden::among(&*gram, &rows)? } else { hidden };

        let basis = kernel.basis(source, &rows)?;
        let measured = sample(&weights, MEASURED, u64::MAX);
        let features = span.features(&*basis.cross(&data, context)?.columns(&measured), context)?;
        let whole = if centred.is_some() { kernel.gram(&data, context)? } else { gram };
        let trace: f64 = whole.restrict(&measured, &measured).diagonal()?.iter().sum();
        let error =
            if trace > 0.0 { (1.0 - features.norm_squared() / trace).max(0.0) } else { 0.0 };
        Ok(NystroemMap { basis, support: rows, span, error, hidden })
    }
}

impl<B: Basis> NystroemMap<B> {
    /// A map from what its accessors returned.
    pub fn from_parts(
        basis: B,
        support: Vec<usize>,
        normalization: DMatrix<f64>,
        error: f64,
        hidden: f64,
    ) -> Result<Self> {
        let span = Span::from_parts(normalization)?;
        if [basis.len(), support.len()] != [span.dimension(); 2] {
            return Err(Error::Data("the map's matrix does not match its landmarks".into()));
        }
        let hidden = Hidden(require::non_negative("a hidden kernel value", hidden)?);
        Ok(Self { basis, support, span, error, hidden })
    }

    /// φ of each row of `x`, for any kind of data.
    pub fn features(&self, x: &(impl Data<B> + ?Sized), context: &Context) -> Result<DMatrix<f64>> {
        self.span.features(&*self.basis.cross(&x.rows()?, context)?, context)
    }

    /// The share of Σ k(x, x) that the features miss, from 0 to 1: the relative error of the kernel
    /// matrix in the trace norm. It is measured on the training rows, or on 1,000 drawn from them.
    pub fn approximation_error(&self) -> f64 {
        self.error
    }

    /// The largest kernel value that rounding may hide from the features, in landmarks that look like
    /// repeats of others. A fit in which that could matter is refused.
    pub fn hidden(&self) -> f64 {
        self.hidden.0
    }

    /// The kernel and the landmarks.
    pub fn basis(&self) -> &B {
        &self.basis
    }

    /// For each landmark, its position in the training data.
    pub fn support(&self) -> &[usize] {
        &self.support
    }

    /// W, with a row for each feature and a column for each landmark.
    pub fn normalization(&self) -> &DMatrix<f64> {
        self.span.whitening()
    }

    pub(crate) fn span(&self) -> &Span {
        &self.span
    }
}

impl FeatureMap for NystroemMap {
    fn dimension(&self, inputs: usize) -> Result<usize> {
        match self.basis.samples().ncols() {
            width if width == inputs => Ok(self.span.dimension()),
            width => Err(Error::Data(format!(
                "the data has {inputs} features, but {width} are expected"
            ))),
        }
    }

    fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
        let (mut values, mut dense) = (Vec::new(), vec![0.0; self.basis.samples().ncols()]);
        self.basis.samples().for_each_row(|_, row| {
            row.write_dense(&mut dense);
            let landmark: Vec<S> = dense.iter().copied().map(S::constant).collect();
            values.push(
                self.basis.kernel().eval(&landmark, x).unwrap_or_else(|_| S::constant(f64::NAN)),
            );
        });
        let feature = |j| {
            let terms = values
                .iter()
                .enumerate()
                .map(|(i, k)| S::constant(self.normalization()[(j, i)]) * k.clone());
            terms.fold(S::zero(), |sum, term| sum + term)
        };
        (0..self.span.dimension()).map(feature).collect()
    }

    fn transform_into(&self, x: &Samples<'_>, out: &mut [f64], context: &Context) -> Result<()> {
        self.span.features_into(&*self.basis.cross(x, context)?, out, context)
    }

    fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
        let features = self.features(x, &Context::default().with_threads(1))?;
        columns
            .iter_mut()
            .zip(features.column_iter())
            .for_each(|(out, values)| out.copy_from_slice(values.as_slice()));
        Ok(())
    }
}

/// Equal maps give equal features, wherever their landmarks were found.
impl PartialEq for NystroemMap {
    fn eq(&self, other: &Self) -> bool {
        let entries = |map: &Self| {
            let mut entries = Vec::new();
            map.basis
                .samples()
                .for_each_row(|i, row| entries.extend(row.entries().map(|entry| (i, entry))));
            entries
        };
        self.basis.kernel().as_tape() == other.basis.kernel().as_tape()
            && self.normalization() == other.normalization()
            && entries(self) == entries(other)
    }
}
