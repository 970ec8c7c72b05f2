//! `mercer features`.

use mercer::check::{MapSettings, derive_map};
use mercer::io::Result;
use serde_json::json;

use super::check::formula;
use crate::options::finite;
use crate::print;

const EXAMPLES: &str = "\
Examples:
  mercer features '(1 + dot(x, z))^2' --dim 2
  mercer features 'rbf(gamma=0.5)' --dim 1 --degree 4 --radius 2";

/// Derive a kernel's explicit feature map, and prove it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kernel, as a function of the points x and z
    #[arg(allow_hyphen_values = true)]
    formula: String,

    /// How many coordinates a point has
    #[arg(long, value_name = "D")]
    dim: usize,

    /// The highest power of x·z to keep [default: all of a finite map, and 3 of a series]
    #[arg(long, value_name = "N")]
    degree: Option<u16>,

    /// Bound the error on points up to this length [default: 1, or less if the series needs it]
    #[arg(long, value_name = "R", value_parser = finite)]
    radius: Option<f64>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { dim: inputs, degree, radius, .. } = self;
        let map = derive_map(&formula(&self.formula)?, MapSettings { inputs, degree, radius })?;
        if !self.json {
            return print::text(&format!("{map}\n"));
        }
        let mut facts = vec![
            ("dimension", json!(map.features.len())),
            ("inputs", json!(inputs)),
            ("features", json!(map.features)),
            ("exact", json!(map.truncation.is_none())),
        ];
        if let Some(cut) = map.truncation {
            facts.extend([
                ("degree", json!(cut.degree)),
                ("radius", json!(cut.radius)),
                ("error_bound", json!(cut.error)),
            ]);
        }
        print::json(facts)
    }
}
