//! A kernel model's weights w = Σ cᵢφ(xᵢ) on the features of an explicit map.

use mercer_core::{DMatrix, Error, Result};
use mercer_features::{FeatureMap, TextFeatures, TextMap, Vocabulary};
use mercer_gram::{Basis, Items};
use mercer_solvers::linalg::transpose_times;

use super::LinearFunction;
use super::linear::for_each_block;
use crate::Expansion;

/// How far an exact map may move a score, as a share of the largest f − b.
const EXACT: f64 = 1e-8;

impl Expansion {
    /// The same function as weights w = Σ cᵢφ(xᵢ) on the features of `map`. Fails if `map` is not a
    /// map of the kernel, since the function would then be another.
    pub fn explicit<M: FeatureMap>(&self, map: M) -> Result<LinearFunction<M>> {
        self.explicit_within(map, EXACT)
    }

    /// Like [`explicit`](Self::explicit) for a map that only approximates the kernel. On the
    /// expansion's own rows, the scores may be out by this `share` of the largest f − b.
    pub fn explicit_within<M: FeatureMap>(&self, map: M, share: f64) -> Result<LinearFunction<M>> {
        let (samples, context, coefficients) =
            (self.basis().samples(), self.context(), self.weights());
        let (dimension, outputs) = (map.dimension(samples.ncols())?, self.outputs());
        let bytes = 8.0 * dimension as f64 * (2 * outputs + 1) as f64;
        context.afford(format_args!("w for {dimension} features"), bytes)?;
        let mut weights = DMatrix::zeros(dimension, outputs);
        for_each_block(&map, samples, context, |rows, features| {
            weights +=
                transpose_times(&features, &coefficients.rows_range(rows).into_owned(), context)?;
            Ok(())
        })?;
        let function =
            LinearFunction::new(map, samples.ncols(), weights, self.intercepts().to_vec())?;
        let function = function.with_context(context.clone());
        self.require_scores(&function.scores(samples)?, share).map(|()| function)
    }
}

impl Expansion<Items<str>> {
    /// For each output, the weight w of each string that `map` finds in the expansion's texts. Fails
    /// if `map` is not a map of the kernel.
    pub fn explicit_text(&self, map: impl TextMap) -> Result<Vec<TextFeatures>> {
        let (texts, context) = (self.basis().items(), self.context());
        let vocabulary = Vocabulary::new(map, texts, context)?;
        let (names, features) = (vocabulary.names(), vocabulary.transform(texts, context)?);
        let coefficients = self.weights();
        let mut weights = DMatrix::zeros(self.outputs(), names.len());
        features.for_each_row(|text, row| {
            for (name, value) in row.entries() {
                weights.column_mut(name).axpy(value, &coefficients.row(text).transpose(), 1.0);
            }
        });
        let score = |text, output| {
            let mut buffer = Default::default();
            let terms = features.row(text, &mut buffer).entries();
            self.intercepts()[output]
                + terms.map(|(name, value)| weights[(output, name)] * value).sum::<f64>()
        };
        self.require_scores(&DMatrix::from_fn(texts.len(), self.outputs(), score), EXACT)?;
        Ok(weights
            .row_iter()
            .map(|w| names.iter().cloned().zip(w.iter().copied()).collect())
            .collect())
    }
}

impl<B: Basis> Expansion<B> {
    /// Fails unless `scores` are this function's on its own rows.
    fn require_scores(&self, scores: &DMatrix<f64>, share: f64) -> Result<()> {
        let (gram, coefficients) = (self.basis().own_gram(self.context())?, self.weights());
        let inner = gram.multiply(&coefficients)?;
        let miss =
            |row, output| scores[(row, output)] - self.intercepts()[output] - inner[(row, output)];
        let error = DMatrix::<f64>::from_fn(inner.nrows(), inner.ncols(), miss).amax();
        let largest = gram.diagonal()?.into_iter().fold(0.0, f64::max) * coefficients.lp_norm(1);
        if error <= share * inner.amax() + 1e-14 * (largest + scores.amax()) {
            return Ok(());
        }
        Err(Error::Data(format!(
            "the map's inner products are not the model's kernel: its weights would move a score by {error:.3e}"
        )))
    }
}
