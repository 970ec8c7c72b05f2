//! `mercer plot`.

use std::path::PathBuf;

use mercer::io::{Result, check_output, write_file};

use crate::options::{DataFile, ModelFile, Resources, is_dash};
use crate::{picture, print, terminal};

const EXAMPLES: &str = "\
Examples:
  mercer plot penguins.mercer penguins.csv -o penguins.svg
  mercer plot penguins.mercer --tuning -o tuning.svg

A classifier of two numbers shows its decision regions, and one of more a kernel-PCA view.
A regressor shows predicted against actual.";

/// Draw a model and some data, as SVG
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("data_file", |data| data.required(false).required_unless_present("tuning")))]
pub struct Args {
    #[command(flatten)]
    model: ModelFile,

    /// Where to write the picture; - is stdout
    #[arg(short, long, value_name = "FILE.svg")]
    output: PathBuf,

    /// Draw a heat map of the scores that tuning found, which needs no data
    #[arg(long, conflicts_with = "DataFile")]
    tuning: bool,

    #[command(flatten)]
    data: Option<DataFile>,

    #[command(flatten)]
    resources: Resources,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let data_path = self.data.as_ref().map_or(&self.model.path, |data| &data.path);
        check_output(&self.output, &[&self.model.path, data_path])?;
        let (model, ctx) = (self.model.load()?, self.resources.context());
        let svg = match &self.data {
            None => picture::of_tuning(&model)?,
            Some(data) => {
                let (scatter, notes) =
                    picture::of_data(&model, data.open(&ctx)?.read_all()?, &ctx)?;
                terminal::notes(&notes);
                scatter.svg()?
            }
        };
        match is_dash(&self.output) {
            true => print::text(&svg),
            false => write_file(&self.output, svg.as_bytes()),
        }
    }
}
