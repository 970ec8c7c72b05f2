//! How held-out predictions are scored.

/// A score over *misses*: for labels, 1 where the prediction is wrong and otherwise 0; for numbers,
/// the target less the prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    /// The share of labels that are right.
    Accuracy,
    /// The root of the mean squared miss.
    Rmse,
    /// The mean of max(τ·miss, (τ − 1)·miss) for this τ, which is least at the τ-quantile.
    Pinball(f64),
}

impl Metric {
    /// What reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::Rmse => "rmse",
            Self::Pinball(_) => "pinball",
        }
    }

    /// The score of misses, each with its weight.
    pub fn score(self, misses: impl Iterator<Item = (f64, f64)>) -> f64 {
        let add = |(sum, total): (f64, f64), (miss, weight): (f64, f64)| {
            let sum = match self {
                Self::Accuracy => sum + weight * (1.0 - miss),
                Self::Rmse => sum.hypot(weight.sqrt() * miss),
                Self::Pinball(tau) => sum + weight * (tau * miss).max((tau - 1.0) * miss),
            };
            (sum, total + weight)
        };
        let (sum, total) = misses.fold((0.0, 0.0), add);
        sum / if self == Self::Rmse { total.sqrt() } else { total }
    }

    /// The miss of one prediction. For accuracy, a label is any number that stands for it.
    pub fn miss(self, target: f64, predicted: f64) -> f64 {
        if self == Self::Accuracy { f64::from(target != predicted) } else { target - predicted }
    }

    /// The score of the best [`constant`](Self::constant) on these targets, each with its weight.
    pub fn baseline(self, targets: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
        let constant = self.constant(targets.clone());
        self.score(targets.map(|(target, weight)| (self.miss(target, constant), weight)))
    }

    /// The one prediction that scores best on these targets, each with its weight.
    pub fn constant(self, targets: impl Iterator<Item = (f64, f64)>) -> f64 {
        let mut targets = Vec::from_iter(targets);
        targets.sort_by(|a, b| a.0.total_cmp(&b.0));
        let weight = |targets: &[(f64, f64)]| targets.iter().map(|target| target.1).sum::<f64>();
        let total = weight(&targets);
        match self {
            Self::Accuracy => {
                let classes = targets.chunk_by(|a, b| a.0 == b.0);
                classes
                    .max_by(|a, b| weight(a).total_cmp(&weight(b)))
                    .map_or(0.0, |class| class[0].0)
            }
            Self::Rmse => targets.iter().map(|(y, weight)| y * (weight / total)).sum(),
            Self::Pinball(tau) => {
                let mut below = 0.0;
                let quantile = targets.iter().find(|target| {
                    below += target.1;
                    below >= tau * total
                });
                quantile.or(targets.last()).map_or(0.0, |target| target.0)
            }
        }
    }

    /// `score` as something to minimise, whose least is 0.
    pub fn loss(self, score: f64) -> f64 {
        if self == Self::Accuracy { 1.0 - score } else { score }
    }
}
