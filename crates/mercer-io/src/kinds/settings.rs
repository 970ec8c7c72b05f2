//! The options that belong to one kind of model or another.

use std::collections::BTreeMap;
use std::str::FromStr;

use mercer_models::{ClassWeights, Landmarks};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::Kind;
use crate::error::{listed, quoted};
use crate::{Error, Labels, Result};

/// Model settings as the user gave them; a fit fills in the defaults that it takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The price of an SVM's loss. Infinity is the hard margin.
    #[serde(serialize_with = "write_unbounded", deserialize_with = "read_unbounded")]
    pub c: Option<f64>,
    /// The price of ‖w‖².
    pub lambda: Option<f64>,
    /// The error that costs nothing, in the units of the target or of its logarithm.
    pub epsilon: Option<f64>,
    /// A ν-SVM's bound on the share of margin errors.
    pub nu: Option<f64>,
    /// The name of a loss.
    pub loss: Option<String>,
    /// The error past which the Huber loss is linear, in the same units as `epsilon`.
    pub delta: Option<f64>,
    /// The quantile that the quantile loss predicts.
    pub quantile: Option<f64>,
    /// How many neighbours vote.
    pub neighbours: Option<usize>,
    /// Let each neighbour count in proportion to its kernel value.
    pub kernel_weighted: bool,
    /// How many landmarks a Nyström model has.
    pub landmarks: Option<usize>,
    /// How they are chosen.
    pub landmarks_by: Option<LandmarksBy>,
    /// How many principal components to find.
    pub components: Option<usize>,
    /// What a Gaussian process multiplies its kernel by, in squared units of the target.
    pub amplitude: Option<f64>,
    /// The variance of its noise, in the same units.
    pub noise: Option<f64>,
    /// Learn a length scale for each feature.
    pub length_scales: bool,
    /// Learn the numbers that are written in the kernel too, starting from them.
    pub learn_kernel: bool,
    /// Fit no intercept.
    pub no_intercept: bool,
    /// Calibrate probabilities.
    pub probability: bool,
    /// Weights for whole classes.
    pub class_weight: Option<ClassWeight>,
    /// The solver's tolerance.
    pub tol: Option<f64>,
}

/// How landmarks are chosen among the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LandmarksBy {
    /// With equal chances.
    Uniform,
    /// By randomly pivoted Cholesky factorisation.
    Pivoted,
    /// They are the first rows, so whoever orders the file chooses them.
    First,
}

/// Weights for whole classes, on top of any row weights. As text: `balanced`, or `yes=5,no=1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassWeight {
    /// Every class weighs the same in total.
    Balanced,
    /// A weight for each of these labels, and 1 for any other.
    #[serde(untagged)]
    Given(BTreeMap<String, f64>),
}

impl Settings {
    /// The fields that are set, by name.
    pub fn given(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else { return Map::new() };
        fields.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
        fields
    }

    /// How the command line spells a field.
    pub fn option(field: &str) -> String {
        if field == "c" { "-C".into() } else { format!("--{}", field.replace('_', "-")) }
    }

    /// The landmarks that are asked for, if any, among this many `rows`.
    pub(crate) fn landmarks_among(&self, rows: usize, seed: u64) -> Result<Option<Landmarks>> {
        if self.landmarks.is_none() && self.landmarks_by.is_some() {
            return Err(Error::Usage("--landmarks-by needs --landmarks".into()));
        }
        Ok(self.landmarks.map(|count| match self.landmarks_by {
            None | Some(LandmarksBy::Uniform) => Landmarks::Uniform { count, seed },
            Some(LandmarksBy::Pivoted) => Landmarks::Pivoted { count, seed },
            Some(LandmarksBy::First) => Landmarks::Rows(Vec::from_iter(0..count.min(rows))),
        }))
    }

    /// Fails if a field is set that `kind` would not read.
    pub(crate) fn check(&self, kind: &Kind) -> Result<()> {
        let given = self.given();
        let Some(field) = given.keys().find(|field| !kind.settings.contains(&field.as_str()))
        else {
            return Ok(());
        };
        let takers = super::KINDS.iter().filter(|kind| kind.settings.contains(&field.as_str()));
        let takers: Vec<_> = takers.map(|kind| kind.name).collect();
        let (option, name, takers) = (Self::option(field), kind.name, takers.join(", "));
        Err(Error::Usage(format!("{option} does not apply to {name}; it is for --model {takers}")))
    }
}

impl ClassWeight {
    /// The weights in the order of `classes`. Fails if a label is not one of them.
    pub(crate) fn of_classes(&self, classes: &[String]) -> Result<ClassWeights> {
        let Self::Given(given) = self else { return Ok(ClassWeights::Balanced) };
        let named = Labels { classes: given.keys().cloned().collect(), codes: Vec::new() };
        let mut weights = vec![1.0; classes.len()];
        for ((label, &weight), position) in given.iter().zip(named.positions_in(classes)) {
            let unknown = || {
                let (label, classes) = (quoted(label), listed(classes, 20));
                Error::Usage(format!("--class-weight names {label}, but the classes are {classes}"))
            };
            weights[position.ok_or_else(unknown)?] = weight;
        }
        Ok(ClassWeights::Given(weights))
    }
}

impl FromStr for ClassWeight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        let misspelt =
            || Error::Usage("expected balanced, or positive weights as in yes=5,no=1".into());
        let (mut weights, mut rest) = (BTreeMap::new(), text);
        // A label may hold `,` or `=`, so each one runs up to the first `=` that a number follows.
        while !rest.is_empty() {
            let entry = |(at, _): (usize, &str)| {
                let (weight, after) =
                    rest[at + 1..].split_once(',').unwrap_or((&rest[at + 1..], ""));
                Some((rest[..at].trim(), weight.trim().parse::<f64>().ok()?, after))
            };
            let (label, weight, after) =
                rest.match_indices('=').find_map(entry).ok_or_else(misspelt)?;
            if !(weight > 0.0 && weight.is_finite())
                || weights.insert(label.into(), weight).is_some()
            {
                return Err(misspelt());
            }
            rest = after;
        }
        Ok(Self::Given(weights))
    }
}

/// JSON has no infinity, so that is the text `inf`.
fn write_unbounded<S: Serializer>(value: &Option<f64>, to: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) if !value.is_finite() => to.collect_str(value),
        _ => value.serialize(to),
    }
}

fn read_unbounded<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) => text.parse().map(Some).map_err(serde::de::Error::custom),
        other => Ok(other.as_f64()),
    }
}
