//! `mercer evaluate`.

use mercer::io::{Confusion, Metrics, Result};

use crate::options::{DataFile, ModelFile, Resources};
use crate::{print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer evaluate penguins.mercer test.csv
  mercer evaluate a9a.mercer a9a.t --json";

/// A confusion matrix of more classes than this is printed only as JSON.
const SHOWN_CLASSES: usize = 30;

/// Score a model on rows whose target is known
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    data: DataFile,

    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let ctx = self.resources.context();
        let evaluation = self.model.load()?.evaluate(self.data.open(&ctx)?, &ctx)?;
        terminal::notes(&evaluation.notes);
        if self.json {
            return print::json(evaluation.facts());
        }
        let mut sections = vec![print::facts(&evaluation.facts(), &["per_class", "confusion"])];
        if let Metrics::Labels { confusion, .. } = &evaluation.metrics {
            sections.extend([per_class(confusion), matrix(confusion)]);
        }
        print::sections(&sections)
    }
}

fn per_class(confusion: &Confusion) -> String {
    let mut lines = vec![["class", "rows", "precision", "recall", "f1"].map(String::from).to_vec()];
    for class in confusion.classes() {
        let shares = [class.precision, class.recall, class.f1].map(|share| format!("{share:.4}"));
        lines.push([class.label, class.rows.to_string()].into_iter().chain(shares).collect());
    }
    print::table(lines, 1)
}

fn matrix(Confusion { labels, counts }: &Confusion) -> String {
    if labels.len() > SHOWN_CLASSES {
        return "--json gives the confusion matrix\n".into();
    }
    let mut lines = vec![[&["true \\ predicted".to_owned()], labels.as_slice()].concat()];
    for (label, counts) in labels.iter().zip(counts) {
        lines
            .push([label.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect());
    }
    print::table(lines, 1)
}
