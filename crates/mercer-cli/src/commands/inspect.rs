//! `mercer inspect`.

use mercer::io::Result;
use serde_json::json;

use crate::options::ModelFile;
use crate::{print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer inspect penguins.mercer
  mercer inspect penguins.mercer --json | jq .support";

/// Show what a model file holds
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Print one JSON object, with the features' names, the support vectors' rows and the tuning grid
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let pipeline = self.model.load()?;
        let (mut facts, encoder) = (pipeline.facts(), &pipeline.preprocessor.encoder);
        terminal::notes(pipeline.model.report().map_or(&[], |report| &report.notes));
        if self.json {
            facts.push(("columns", json!(encoder.treatments())));
            facts.push(("feature_names", json!(encoder.feature_names())));
            facts.extend(pipeline.support().map(|rows| ("support", json!(rows))));
            facts.extend(pipeline.validation.as_ref().map(|it| ("grid", json!(it.grid))));
            print::json(facts)
        } else {
            let columns = print::treatments(encoder.treatments(), usize::MAX);
            print::sections(&[print::facts(&facts, &[]), columns])
        }
    }
}
