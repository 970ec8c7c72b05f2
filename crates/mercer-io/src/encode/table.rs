//! The features of a table's columns.

use mercer_core::Samples;
use mercer_models::{Affine, Scaling, Summary};
use serde::{Deserialize, Serialize};

use super::{Surprises, other_schema};
use crate::columns::Values;
use crate::error::counted;
use crate::{Labels, Reading, Reason, Result, Schema};

/// How one column becomes features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Encoding {
    None,
    /// (x − shift)/scale, with `fill` standing for a gap, of which training had `gaps`.
    Number {
        fill: f64,
        shift: f64,
        scale: f64,
        gaps: usize,
    },
    /// Whether the cell holds this number, for a column that is ticked or left blank.
    Tick(f64),
    /// A feature for each of these sorted keys. The empty one is a gap.
    OneHot(Vec<String>),
}

/// An encoding for each column. Those that turn out constant are marked as dropped in `schema`.
pub(super) fn fit(
    schema: &mut Schema,
    columns: &[Values],
    weights: Option<&[f64]>,
    scaling: Scaling,
) -> Vec<Encoding> {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let of_column = |(values, column): (&Values, &mut crate::Column)| {
        let encoding = match values {
            Values::Unread => return Encoding::None,
            Values::Numbers(numbers) => fit_numbers(numbers, weight, scaling, schema.raw),
            Values::Categories(categories) => {
                Encoding::of_categories(categories.occurring(weight).cloned().collect())
            }
        };
        if encoding == Encoding::None {
            column.reading = Reading::Dropped(Reason::Constant);
        }
        encoding
    };
    columns.iter().zip(&mut schema.columns).map(of_column).collect()
}

fn fit_numbers(
    numbers: &[f64],
    weight: impl Fn(usize) -> f64 + Copy,
    scaling: Scaling,
    keeps_constants: bool,
) -> Encoding {
    let rows = numbers.iter().enumerate().map(move |(row, &value)| (value, weight(row)));
    let rows = rows.filter(|&(_, weight)| weight > 0.0);
    let summary = Summary::of(rows.clone().filter(|(value, _)| !value.is_nan()));
    let gaps = rows.clone().filter(|(value, _)| value.is_nan()).count();
    Encoding::of_numbers(&summary, gaps, rows.count(), scaling, keeps_constants)
}

/// A column with its encoding: it gives at most one feature of each row that is not 0.
enum Source<'a> {
    Number { values: &'a [f64], fill: f64, map: Affine },
    Tick { values: &'a [f64], tick: f64 },
    OneHot { codes: &'a [usize], features: Vec<Option<usize>> },
}

pub(super) fn encode(
    plan: &[Encoding],
    schema: &Schema,
    columns: &[Values],
    rows: usize,
    surprises: &mut Surprises,
) -> Result<Samples<'static>> {
    let (mut sources, mut width) = (Vec::new(), 0);
    for (position, (encoding, column)) in plan.iter().zip(&schema.columns).enumerate() {
        let source = match (encoding, columns.get(position)) {
            (Encoding::None, _) => continue,
            (&Encoding::Number { fill, shift, scale, .. }, Some(Values::Numbers(values))) => {
                surprises.gaps += values.iter().filter(|value| value.is_nan()).count();
                Source::Number { values, fill, map: Affine { shift, scale } }
            }
            (&Encoding::Tick(tick), Some(Values::Numbers(values))) => Source::Tick { values, tick },
            (Encoding::OneHot(keys), Some(Values::Categories(Labels { classes, codes }))) => {
                let features: Vec<_> =
                    classes.iter().map(|key| keys.binary_search(key).ok()).collect();
                let mut unseen = codes.iter().filter(|&&code| features[code].is_none());
                if let Some(&first) = unseen.next() {
                    let entry = surprises.categories.entry(column.name.clone());
                    entry.or_insert((0, classes[first].clone())).0 += 1 + unseen.count();
                }
                Source::OneHot { codes, features }
            }
            _ => return Err(other_schema()),
        };
        sources.push((width, source));
        width += encoding.width();
    }
    let entries = |row: usize| {
        sources
            .iter()
            .filter_map(move |(first, source)| source.at(row).map(|(k, v)| (first + k, v)))
    };
    // Many categories make the features mostly zeros, which are then not stored.
    if width > 64 && width > 4 * sources.len() {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..rows {
            for (feature, value) in entries(row) {
                indices.push(feature as u32);
                values.push(value);
            }
            starts.push(values.len());
        }
        return Ok(Samples::sparse(width, starts, indices, values)?);
    }
    let mut values = vec![0.0; rows * width];
    for (row, features) in values.chunks_mut(width.max(1)).enumerate() {
        entries(row).for_each(|(feature, value)| features[feature] = value);
    }
    Ok(Samples::row_major(rows, width, values)?)
}

impl Source<'_> {
    #[inline]
    fn at(&self, row: usize) -> Option<(usize, f64)> {
        match self {
            Self::Number { values, fill, map } => {
                Some((0, map.apply(if values[row].is_nan() { *fill } else { values[row] })))
            }
            Self::Tick { values, tick } => (values[row] == *tick).then_some((0, 1.0)),
            Self::OneHot { codes, features } => features[codes[row]].map(|feature| (feature, 1.0)),
        }
    }
}

impl Encoding {
    /// For a column of so many `rows`, whose numbers have this summary.
    pub fn of_numbers(
        summary: &Summary,
        gaps: usize,
        rows: usize,
        scaling: Scaling,
        keeps_constants: bool,
    ) -> Self {
        let Affine { shift, scale } = scaling.affine(summary);
        if keeps_constants || !summary.is_constant() {
            Self::Number { fill: summary.mean, shift, scale, gaps }
        } else if gaps > 0 && gaps < rows {
            Self::Tick(summary.mean)
        } else {
            Self::None
        }
    }

    pub fn of_categories(keys: Vec<String>) -> Self {
        if keys.len() > 1 { Self::OneHot(keys) } else { Self::None }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Number { .. } | Self::Tick(_) => 1,
            Self::OneHot(keys) => keys.len(),
        }
    }

    pub fn names(&self, column: &str) -> Vec<String> {
        match self {
            Self::OneHot(keys) => keys.iter().map(|key| format!("{column}={key}")).collect(),
            _ => vec![column.into(); self.width()],
        }
    }

    pub fn remark(&self) -> String {
        match self {
            Self::None | Self::Number { gaps: 0, .. } => String::new(),
            Self::Number { gaps, .. } => format!("{} filled with the mean", counted(*gaps, "gap")),
            Self::Tick(tick) => format!("either {tick} or a gap"),
            Self::OneHot(keys) if keys.first().is_some_and(String::is_empty) => {
                format!("{}, and gaps as another", counted(keys.len() - 1, "value"))
            }
            Self::OneHot(keys) => counted(keys.len(), "value"),
        }
    }

    pub fn is_valid(&self) -> bool {
        match self {
            Self::Number { shift, scale, .. } => Affine::new(*shift, *scale).is_ok(),
            Self::OneHot(keys) => keys.is_sorted_by(|a, b| a < b),
            Self::None | Self::Tick(_) => true,
        }
    }
}
