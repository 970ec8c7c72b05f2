//! k-nearest neighbours.

use mercer_core::{Context, Report, Samples};
use mercer_kernels::AnyKernel;
use mercer_models::{Knn, KnnClassifier, KnnModel, Neighbourhood};

use super::{
    Explanations, Kind, Knob, Model, Outputs, Predicted, Question, Tunable, Wanted, restore,
};
use crate::{Goal, Result, Target};

const NEIGHBOURS: usize = 5;

pub(super) static KNN: Kind = Kind {
    name: "knn",
    about: "the nearest training rows, in the kernel's own distance",
    settings: &["neighbours", "kernel_weighted"],
    goal: |_| Goal::ByTarget,
    fit: |rows, settings| {
        let knn = Knn::new(rows.kernel)
            .neighbours(*settings.neighbours.get_or_insert(NEIGHBOURS.min(rows.x.nrows())))
            .kernel_weighted(settings.kernel_weighted)
            .context(rows.ctx.clone());
        Ok(match rows.y {
            Target::Labels(labels) => {
                Box::new(knn.fit_labels(rows.x, &labels.codes, rows.weights)?)
            }
            _ => Box::new(knn.fit_weighted(rows.x, rows.values()?, &rows.weights_or_ones())?),
        })
    },
    tunable: Tunable {
        // A width does not change which rows are nearest, only how much each one counts.
        knobs: |settings| match settings.kernel_weighted {
            true => &[Knob::Width, Knob::Neighbours],
            false => &[Knob::Neighbours],
        },
        rows: 20_000,
        ..Tunable::NOTHING
    },
    restore: |node| match node.has("labels") {
        true => restore::<KnnClassifier<usize>>(node),
        false => restore::<KnnModel>(node),
    },
};

impl Model for KnnModel {
    fn kernel(&self) -> &AnyKernel {
        self.neighbourhood().basis().kernel()
    }

    fn report(&self) -> Option<&Report> {
        None
    }

    fn predict(&self, x: &Samples<'_>, _: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        Ok(Predicted::Values(KnnModel::predict(&model, x)?).into())
    }

    fn explanations(&self, question: &Question<'_>) -> Result<Option<Explanations>> {
        let (rows, width) = (self.neighbourhood().clone(), width(self.neighbourhood(), question)?);
        // A share has no unit, so it is the targets that go back to the user's.
        let targets = self.targets().iter().map(|&y| question.target.invert(y)).collect();
        let model = Self::from_parts(targets, rows)?.with_context(question.ctx.clone());
        Ok(Some(Explanations { sums: model.explain(question.x, width)?, width, rivals: None }))
    }
}

impl Model for KnnClassifier<usize> {
    fn kernel(&self) -> &AnyKernel {
        self.neighbourhood().basis().kernel()
    }

    fn report(&self) -> Option<&Report> {
        None
    }

    fn predict(&self, x: &Samples<'_>, wanted: Wanted, ctx: &Context) -> Result<Outputs> {
        let model = self.clone().with_context(ctx.clone());
        if !(wanted.scores || wanted.probabilities) {
            return Ok(Predicted::Classes(KnnClassifier::predict(&model, x)?).into());
        }
        let shares = model.probabilities(x)?;
        let (predicted, scores) = (Predicted::by_scores(&shares), model.scores_of(&shares));
        Ok(Outputs { scores: Some(scores), probabilities: Some(shares), ..predicted.into() })
    }

    fn explanations(&self, question: &Question<'_>) -> Result<Option<Explanations>> {
        let width = width(self.neighbourhood(), question)?;
        let model = self.clone().with_context(question.ctx.clone());
        Ok(Some(Explanations { sums: model.explain(question.x, width)?, width, rivals: None }))
    }
}

/// It takes more than k light rows to weigh as much as k neighbours.
fn width(rows: &Neighbourhood, question: &Question<'_>) -> Result<usize> {
    let lightest = rows.weights().iter().copied().fold(f64::INFINITY, f64::min);
    let most = (rows.rule().neighbours as f64 / lightest).ceil() as usize;
    question.width(most.min(rows.weights().len()))
}
