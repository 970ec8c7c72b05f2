//! Which of a model's functions explains a prediction, and in what units.

use mercer_core::{Context, Samples};
use mercer_models::input::argmax;
use mercer_models::{Affine, Expansion, Explanation, votes};

use super::Predicted;
use crate::Result;

/// A model's kernel expansion, by what its outputs stand for.
#[derive(Clone, Copy, Debug)]
pub enum Functions<'a> {
    /// One output: a number, or the score of a novelty detector.
    One(&'a Expansion),
    /// An output for each pair of this many classes, positive for the later class.
    Pairs(&'a Expansion, usize),
    /// An output for each class, or a single one for two classes.
    PerClass(&'a Expansion),
}

/// Predictions to be explained.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The features.
    pub x: &'a Samples<'a>,
    /// What the model predicted for them.
    pub predicted: &'a Predicted,
    /// How many training rows to name for each.
    pub count: usize,
    /// From the target, or its logarithm, to the model's numbers.
    pub target: Affine,
    /// Threads, memory and cancellation.
    pub ctx: &'a Context,
}

/// Predictions as sums over training rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanations {
    /// A sum for each prediction. It comes to the number that was predicted, or its logarithm; for
    /// two classes, to the score; and for more, to the evidence for the predicted class.
    pub sums: Vec<Explanation>,
    /// The most training rows that a sum could name, whatever the query.
    pub width: usize,
    /// Where more than two classes vote in pairs, the runner-up that each sum is evidence against.
    pub rivals: Option<Vec<usize>>,
}

impl Functions<'_> {
    pub(super) fn explain(self, question: &Question<'_>) -> Result<Explanations> {
        let Question { x, predicted, count, target, ctx } = *question;
        let (Self::One(expansion) | Self::Pairs(expansion, _) | Self::PerClass(expansion)) = self;
        let width = question.width(expansion.support().len())?;
        let expansion = expansion.clone().with_context(ctx.clone());
        let (sums, rivals) = match (self, predicted) {
            (Self::Pairs(_, classes @ 3..), Predicted::Classes(winners)) => {
                let scores = votes::scores(&expansion, classes, x)?;
                let runner_up = |(row, &winner): (usize, &usize)| {
                    let score = |class| scores[(row, class)];
                    argmax((0..classes).map(|c| if c == winner { f64::MIN } else { score(c) }))
                };
                let rivals: Vec<usize> = winners.iter().enumerate().map(runner_up).collect();
                let pairs = winners.iter().zip(&rivals);
                let outputs = pairs.clone().map(|(&a, &b)| votes::output_of_pair(classes, [a, b]));
                let sums = expansion.explain_outputs(x, &Vec::from_iter(outputs), count)?;
                let signs = pairs.map(|(winner, rival)| if winner > rival { 1.0 } else { -1.0 });
                let sums = sums.into_iter().zip(signs).map(|(sum, sign)| sum.rescaled(sign, 0.0));
                (sums.collect(), Some(rivals))
            }
            (Self::PerClass(_), Predicted::Classes(winners)) if expansion.outputs() > 1 => {
                (expansion.explain_outputs(x, winners, count)?, None)
            }
            _ => {
                let sums = expansion.explain(x, count)?.into_iter();
                (sums.map(|sum| sum.rescaled(target.scale, target.shift)).collect(), None)
            }
        };
        Ok(Explanations { sums, width, rivals })
    }
}

impl Question<'_> {
    /// How many rows a sum may name if at most `available` add to it. Fails if that is past the
    /// memory budget.
    pub(super) fn width(&self, available: usize) -> Result<usize> {
        let (rows, width) = (self.x.nrows(), self.count.min(available));
        let bytes = (size_of::<mercer_models::Contribution>() * width) as f64 * rows as f64;
        self.ctx.afford(format_args!("explaining {rows} rows by {width} each"), bytes)?;
        Ok(width)
    }
}
