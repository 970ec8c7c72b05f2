//! The ways of writing that a value is missing.

use serde::{Deserialize, Serialize};

/// Gaps in any column. They match exactly, since `Na` and `Nan` are names.
const ANYWHERE: [&str; 9] = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?"];

/// Gaps in any letter case, but only among numbers or dates: `-` and `None` can be categories.
const AMONG_NUMBERS: [&str; 11] =
    ["na", "n/a", "n.a.", "nan", "nat", "null", "none", "-", "–", "—", "."];

/// Which cells are gaps: empty ones and the usual markers, such as `NA` and `?`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    /// More markers, such as `-999`.
    pub missing: Vec<String>,
    /// Usual markers that are values here, such as `NA` for Namibia.
    pub not_missing: Vec<String>,
}

impl Gaps {
    pub(crate) fn in_text(&self, cell: &str) -> bool {
        self.includes(cell, ANYWHERE.contains(&cell))
    }

    pub(crate) fn in_numbers(&self, cell: &str) -> bool {
        let is_marker = |marker: &&str| marker.eq_ignore_ascii_case(cell);
        self.includes(cell, ANYWHERE.contains(&cell) || AMONG_NUMBERS.iter().any(is_marker))
    }

    /// The markers that are numbers, so that `-999` also covers `-999.0`.
    pub(crate) fn sentinels(&self) -> Vec<f64> {
        self.missing.iter().filter_map(|marker| super::number::plain(marker)).collect()
    }

    fn includes(&self, cell: &str, is_usual: bool) -> bool {
        let is_in = |markers: &[String]| markers.iter().any(|marker| marker == cell);
        cell.is_empty() || is_in(&self.missing) || (is_usual && !is_in(&self.not_missing))
    }
}
