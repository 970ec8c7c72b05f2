//! Probabilities from scores: a sigmoid for each pair of classes (Platt, 1999), fitted to held-out
//! scores, and the pairs then coupled (Wu, Lin and Weng, 2004).

use mercer_core::{Context, DMatrix, DVector, Result, Term};
use mercer_solvers::svm::Settings;

use super::pairs::{Binary, Penalty, Separator};
use crate::input::pick;
use crate::votes::class_pairs;

pub(super) const FOLDS: usize = 5;

/// No pair is more certain than this from 0 or 1, which keeps the coupling well posed.
const LEAST_PROBABILITY: f64 = 1e-7;

/// P(the later class of a pair) = 1 / (1 + exp(−(slope × score + shift))).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid {
    /// What the score is multiplied by.
    pub slope: f64,
    /// What is then added.
    pub shift: f64,
}

impl Sigmoid {
    /// The probability at `score`.
    pub fn probability(self, score: f64) -> f64 {
        1.0 / (1.0 + (-self.logit(score)).exp())
    }

    fn logit(self, score: f64) -> f64 {
        self.slope * score + self.shift
    }
}

/// The sigmoid of `binary`, whose rows are in these `folds`. Each fold starts from the `whole` solution.
pub(super) fn fit(
    binary: &Binary<'_>,
    whole: &Separator,
    folds: &[usize],
    settings: &Settings,
    context: &Context,
) -> Result<Sigmoid> {
    let mut scores = vec![0.0; folds.len()];
    for fold in 0..FOLDS {
        let (held, kept): (Vec<usize>, Vec<usize>) =
            (0..folds.len()).partition(|&row| folds[row] == fold);
        let negatives = kept.partition_point(|&row| row < binary.negatives);
        if held.is_empty() {
            continue;
        }

        let (terms, intercept) = if negatives == 0 || negatives == kept.len() {
            // A class of one row cannot be held out: nothing would be left to learn it from.
            (Term::of_vector(whole.beta.iter().copied().enumerate()), whole.intercept)
        } else {
            let (gram, weights) =
                (binary.gram.restrict(&kept, &kept), pick(&binary.weights, &kept));
            let mut part = Binary { gram: &*gram, weights, negatives, ..*binary };
            if let Penalty::Nu(nu) = part.penalty {
                part.penalty = Penalty::Nu(nu.min(part.largest_nu()));
            }
            let separator = part.solve(Some(&pick(&whole.beta, &kept)), settings, context)?;
            (Term::of_vector(kept.iter().copied().zip(separator.beta)), separator.intercept)
        };
        let mut held_scores = vec![intercept; held.len()];
        binary.gram.columns(&held).combine(&terms, &mut held_scores)?;
        held.into_iter().zip(held_scores).for_each(|(row, score)| scores[row] = score);
    }
    Ok(platt(&scores, &binary.weights, binary.negatives))
}

/// Minimises the weighted cross-entropy against targets pulled slightly in from 0 and 1, by Newton's
/// method with backtracking.
fn platt(scores: &[f64], weights: &[f64], negatives: usize) -> Sigmoid {
    // The pull fades with the number of observations, and even a light row is one of those. The
    // cap keeps a target from rounding to 1.
    let count = |weights: &[f64]| weights.iter().sum::<f64>().max(weights.len() as f64).min(1e12);
    let (negative, positive) = (count(&weights[..negatives]), count(&weights[negatives..]));
    let target = |row: usize| {
        if row < negatives { 1.0 / (negative + 2.0) } else { (positive + 1.0) / (positive + 2.0) }
    };
    let rows = || {
        scores
            .iter()
            .zip(weights)
            .enumerate()
            .map(|(row, (&score, &weight))| (score, weight, target(row)))
    };
    let loss = |sigmoid: Sigmoid| -> f64 {
        let softplus = |t: f64| t.max(0.0) + (-t.abs()).exp().ln_1p();
        rows()
            .map(|(score, weight, target)| {
                weight * (softplus(sigmoid.logit(score)) - target * sigmoid.logit(score))
            })
            .sum()
    };
    let total = |share: fn(f64) -> f64| {
        rows().map(|(_, weight, target)| weight * share(target)).sum::<f64>()
    };
    let flat = Sigmoid {
        slope: 0.0,
        shift: total(|target| target).ln() - total(|target| 1.0 - target).ln(),
    };
    let (mut sigmoid, mut least) = (flat, loss(flat));
    for _ in 0..100 {
        // Measuring scores from their mean under the Hessian's weights makes it diagonal.
        let terms: Vec<_> = rows()
            .map(|(score, weight, target)| {
                let probability = sigmoid.probability(score);
                (score, weight * (target - probability), weight * probability * (1.0 - probability))
            })
            .collect();
        let bend: f64 = terms.iter().map(|term| term.2).sum();
        let mean = terms.iter().map(|&(score, _, bend)| score * bend).sum::<f64>() / bend;
        let spread: f64 = terms.iter().map(|&(score, _, bend)| bend * (score - mean).powi(2)).sum();
        let pull: f64 = terms.iter().map(|&(score, error, _)| error * (score - mean)).sum();
        let slope = if spread > 1e-20 * bend * mean * mean { pull / spread } else { 0.0 };
        let shift = terms.iter().map(|term| term.1).sum::<f64>() / bend - slope * mean;
        let tries = (0..30).map(|halvings| 0.5f64.powi(halvings));
        let tries = tries.map(|step| Sigmoid {
            slope: sigmoid.slope + step * slope,
            shift: sigmoid.shift + step * shift,
        });
        let Some((better, value)) =
            tries.map(|trial| (trial, loss(trial))).find(|&(_, value)| value < least)
        else {
            break;
        };
        let gain = least - value;
        (sigmoid, least) = (better, value);
        if gain <= 1e-12 * value {
            break;
        }
    }
    // Held-out scores of a weak machine lean the wrong way, which must not turn its answers round.
    if sigmoid.slope > 0.0 { sigmoid } else { flat }
}

/// The class probabilities p that best explain those of the pairs: with rₐᵦ = P(a | a or b), they
/// minimise Σ (rᵦₐpₐ − rₐᵦpᵦ)² subject to Σp = 1.
pub(super) fn couple(classes: usize, later: impl Iterator<Item = f64>) -> DVector<f64> {
    // Adding 11ᵀ changes nothing where Σp = 1, and makes the matrix definite.
    let mut matrix = DMatrix::repeat(classes, classes, 1.0);
    for ((a, b), of_b) in class_pairs(classes).zip(later) {
        let of_b = of_b.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
        let of_a = 1.0 - of_b;
        if classes == 2 {
            return DVector::from_vec(vec![of_a, of_b]);
        }
        matrix[(a, a)] += of_b * of_b;
        matrix[(b, b)] += of_a * of_a;
        matrix[(b, a)] -= of_a * of_b;
    }
    let ones = DVector::repeat(classes, 1.0);
    let shares = matrix
        .cholesky()
        .map_or_else(|| ones.clone(), |factor| factor.solve(&ones))
        .map(|share: f64| share.max(0.0));
    &shares / shares.sum()
}
