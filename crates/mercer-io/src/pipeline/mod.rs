//! A model together with the column handling that feeds it.

mod evaluate;
mod fit;
mod holdout;
mod metrics;
mod predict;
mod screen;
mod sheet;
mod stream;
mod verify;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use mercer_models::{Expansion, OneClassModel, SvcModel, SvrModel};
use serde_json::{Value, json};

pub use fit::{Fit, FitOptions};
pub use metrics::{ClassScores, Confusion, Evaluation, Metrics};
pub use screen::Screen;
pub use sheet::PredictOptions;
pub use verify::verification_facts;

use crate::file::{self, Node, Stored};
use crate::kinds::{Kind, Model, Settings};
use crate::{Preprocessor, Result, TargetCoding, Validation};

/// Named results in the order to show them: what `--json` prints.
pub type Facts = Vec<(&'static str, Value)>;

/// What a model file written by `mercer fit` holds.
pub struct Pipeline {
    /// The kind of model.
    pub kind: &'static Kind,
    /// Its settings, with the defaults that the fit took.
    pub settings: Settings,
    /// From a file's columns to the model's features, and from its outputs to the target.
    pub preprocessor: Preprocessor,
    /// The model.
    pub model: Box<dyn Model>,
    /// Where it came from, unless it was fitted elsewhere.
    pub origin: Option<Origin>,
    /// Its cross-validated score and tuning grid, if it has them.
    pub validation: Option<Validation>,
}

/// Which rows of its file a model was fitted to.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// How many it was fitted to.
    pub rows: usize,
    /// The positions of the others, rising: held out, of weight 0, or without a target. A streamed
    /// fit does not list them.
    pub left_out: Vec<usize>,
    /// The seed of the fit.
    pub seed: u64,
}

impl Pipeline {
    /// What a model file says that it holds, if it is one of these.
    pub const FILE_KIND: &str = "pipeline";

    /// A pipeline around a model that was fitted elsewhere.
    pub fn new(
        kind: &'static Kind,
        settings: Settings,
        preprocessor: Preprocessor,
        model: Box<dyn Model>,
    ) -> Self {
        Self { kind, settings, preprocessor, model, origin: None, validation: None }
    }

    /// Loads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(Self::FILE_KIND, path)
    }

    /// Loads a model file from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::from_bytes(Self::FILE_KIND, bytes)
    }

    /// Writes the model file. Whatever happens, `path` is never left half written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::write_file(path, &self.to_bytes()?)
    }

    /// The model file. The same fit always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::to_bytes(Self::FILE_KIND, self)
    }

    /// The model as its own type, if it is an `M`.
    pub fn model_as<M: Model>(&self) -> Option<&M> {
        (&*self.model as &dyn Any).downcast_ref()
    }

    /// The labels that predicted classes stand for. A model with no target tells outliers, `-1`,
    /// from inliers, `1`.
    pub fn classes(&self) -> Arc<[String]> {
        match &self.preprocessor.target {
            TargetCoding::Classes(classes) => classes.clone(),
            TargetCoding::None => ["-1".into(), "1".into()].into(),
            TargetCoding::Scaled { .. } => [].into(),
        }
    }

    /// The support vectors' positions among all the rows of the training file, counted from 0.
    pub fn support(&self) -> Option<Vec<usize>> {
        let origin = self.origin.as_ref()?;
        self.model.support().map(|rows| rows.iter().map(|&row| origin.position(row)).collect())
    }

    /// An SVM's function over its support vectors, which are rows of scaled features.
    pub fn support_vectors(&self) -> Option<&Expansion> {
        let of_classifier = self.model_as().map(SvcModel::<usize>::expansion);
        let of_regressor = self.model_as().map(<SvrModel>::expansion);
        of_classifier.or(of_regressor).or(self.model_as().map(<OneClassModel>::expansion))
    }

    /// What the model is and how its fit ended.
    pub fn facts(&self) -> Facts {
        let Preprocessor { encoder, target } = &self.preprocessor;
        let mut facts = vec![
            ("model", json!(self.kind.name)),
            ("kernel", json!(file::formula_of(self.model.kernel()))),
            ("settings", self.settings.given().into()),
        ];
        facts.extend(encoder.schema().target.as_ref().map(|column| ("target", json!(column.name))));
        match target {
            TargetCoding::Classes(classes) => facts.push(("classes", json!(**classes))),
            TargetCoding::Scaled { log: true, .. } => facts.push(("log_target", json!(true))),
            _ => {}
        }
        facts.extend(self.origin.as_ref().map(|origin| ("rows", json!(origin.rows))));
        facts.extend([
            ("features", json!(encoder.width())),
            ("scale", json!(encoder.scaling().name())),
        ]);
        facts.extend(self.model.support().map(|rows| ("support_vectors", json!(rows.len()))));
        facts.extend(self.model.facts(target.unit()));
        facts.extend(self.validation.iter().flat_map(Validation::facts));
        let report = self.model.report();
        facts.push(("converged", json!(report.is_none_or(|report| report.is_converged()))));
        facts.push(("objective", json!(report.map(|report| report.objective))));
        if let Some(report) = report {
            facts.push(("method", json!(report.method)));
            facts.extend([("iterations", json!(report.iterations)), ("gap", json!(report.gap))]);
            facts.extend(report.certificate.iter().flat_map(verify::certificate_facts));
        }
        facts
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.facts()).finish()
    }
}

impl Stored for Pipeline {
    fn store(&self) -> Node {
        Node::record()
            .with("kind", self.kind.name)
            .with_node("settings", Node::json(&self.settings.given()))
            .with("preprocessor", &self.preprocessor)
            .with("model", &*self.model)
            .with("origin", &self.origin)
            .with_some("validation", self.validation.as_ref())
    }

    fn restore(node: &Node) -> Result<Self> {
        let name: String = node.get("kind")?;
        let unknown = |_| crate::Error::ModelFile(format!("this mercer has no model {name:?}"));
        let kind = Kind::named(&name).map_err(unknown)?;
        Ok(Self {
            kind,
            settings: node.field("settings").parse()?,
            preprocessor: node.get("preprocessor")?,
            model: (kind.restore)(node.field("model"))?,
            origin: node.get("origin")?,
            validation: node.get("validation")?,
        })
    }
}

impl Origin {
    /// The origin of a fit to the rows at these rising `positions`, in a file of `total` rows.
    pub fn new(positions: &[usize], total: usize, seed: u64) -> Self {
        let mut used = positions.iter().peekable();
        let left_out = (0..total).filter(|position| used.next_if_eq(&position).is_none()).collect();
        Self { rows: positions.len(), left_out, seed }
    }

    /// The position in the file of the model's training row `row`.
    pub fn position(&self, row: usize) -> usize {
        // Before the k-th row that was left out, `left_out[k] − k` rows were used.
        let (mut low, mut high) = (0, self.left_out.len());
        while low < high {
            let middle = low.midpoint(high);
            let used = self.left_out[middle].saturating_sub(middle);
            if used <= row { low = middle + 1 } else { high = middle }
        }
        row.saturating_add(low)
    }
}

impl Stored for Origin {
    fn store(&self) -> Node {
        let rows = Node::record().with("rows", &self.rows).with("left_out", &self.left_out);
        rows.with("seed", &self.seed)
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self {
            rows: node.get("rows")?,
            left_out: node.get("left_out")?,
            seed: node.get("seed")?,
        })
    }
}
