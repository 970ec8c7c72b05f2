//! Features and target together, as a model takes them.

use std::sync::Arc;

use mercer_core::{Context, Samples};
use mercer_models::{Affine, Scaling, Summary};

use super::{Encoder, Surprises};
use crate::error::{listed, quoted};
use crate::file::{Node, Stored};
use crate::{Dataset, FitOptions, Labels, Result, Target, limits};

/// All that stands between a [`Dataset`] and a model. Fit one to each fold's training rows.
#[derive(Clone, Debug)]
pub struct Preprocessor {
    /// For the features.
    pub encoder: Encoder,
    /// For the target.
    pub target: TargetCoding,
}

/// What a model's outputs stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum TargetCoding {
    /// There is no target.
    None,
    /// Class k is the label at position k. Each occurs in training, and there are at least two.
    Classes(Arc<[String]>),
    /// The model fits a scaled target.
    Scaled {
        /// From the target, or its logarithm, to what the model fits.
        map: Affine,
        /// Whether it is the logarithm.
        log: bool,
    },
}

/// Rows in a model's own terms.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The features.
    pub x: Samples<'static>,
    /// Classes as the [`TargetCoding`] numbers them, or values as it scales them.
    pub y: Target,
    /// Row weights, if there are any.
    pub weights: Option<Vec<f64>>,
}

impl Preprocessor {
    /// Learns the scaling, fills, categories and classes of these rows.
    pub fn fit(dataset: &Dataset, options: &FitOptions) -> Result<Self> {
        let target = TargetCoding::fit(dataset, options)?;
        Ok(Self { encoder: Encoder::fit(dataset, options.scaling(dataset.schema()))?, target })
    }

    /// Rows to fit to. Fails for a label that is not one of the classes; held-out rows, which may
    /// have those, go through the [`encoder`](Self::encoder) alone.
    pub fn examples(&self, dataset: &Dataset, ctx: &Context) -> Result<Examples> {
        let y = match (&self.target, dataset.target()) {
            (TargetCoding::Classes(classes), Target::Labels(labels)) => {
                let positions = labels.positions_in(classes);
                let code = |(row, &code): (usize, &usize)| {
                    let label = || quoted(&labels.classes[code]);
                    let unknown =
                        || dataset.place(row).error(format!("{} is not a class", label()));
                    positions[code].ok_or_else(unknown)
                };
                let codes = labels.codes.iter().enumerate().map(code).collect::<Result<_>>()?;
                Target::Labels(Labels { classes: classes.clone(), codes })
            }
            (&TargetCoding::Scaled { map, log }, Target::Values(values)) => {
                let values = logarithms(values, log, dataset)?;
                Target::Values(values.into_iter().map(|value| map.apply(value)).collect())
            }
            _ => Target::None,
        };
        let x = self.encoder.encode(dataset, &mut Surprises::default(), ctx)?;
        Ok(Examples { x, y, weights: dataset.weights().map(<[f64]>::to_vec) })
    }
}

impl TargetCoding {
    /// A value of the model's in the target's own units.
    pub fn decode(&self, value: f64) -> f64 {
        match self {
            Self::Scaled { map, log: true } => map.invert(value).exp(),
            Self::Scaled { map, log: false } => map.invert(value),
            _ => value,
        }
    }

    /// From the target, or its logarithm, to the model's numbers.
    pub fn affine(&self) -> Affine {
        if let Self::Scaled { map, .. } = self { *map } else { Affine::IDENTITY }
    }

    /// How much of the target, or of its logarithm, is 1 to the model.
    pub fn unit(&self) -> f64 {
        self.affine().scale
    }

    fn fit(dataset: &Dataset, options: &FitOptions) -> Result<Self> {
        let weight = |row: usize| dataset.weights().map_or(1.0, |weights| weights[row]);
        match dataset.target() {
            Target::None => Ok(Self::None),
            Target::Labels(labels) => {
                let classes: Arc<[String]> = labels.occurring(weight).cloned().collect();
                let (count, found, limit) = (classes.len(), listed(&*classes, 3), limits::CLASSES);
                let cause = match count {
                    0 | 1 => {
                        format!("the target has only one class, {found}; it takes two to learn")
                    }
                    2..=limits::CLASSES => return Ok(Self::Classes(classes)),
                    _ => format!(
                        "the target has {count} classes, past the limit of {limit}: {found}"
                    ),
                };
                Err(dataset.file().error(cause))
            }
            Target::Values(values) => {
                let values = logarithms(values, options.log_target, dataset)?;
                let summary = Summary::of(values.iter().enumerate().map(|(i, &y)| (y, weight(i))));
                Ok(Self::scaled(&summary, options))
            }
        }
    }

    /// The coding of a target, or of its logarithm, that has this summary.
    pub(super) fn scaled(summary: &Summary, options: &FitOptions) -> Self {
        let scaling = if options.columns.raw { Scaling::None } else { Scaling::Standard };
        let map = scaling.affine(summary);
        // Taking the mean away would be an intercept by another name.
        let shift = if options.settings.no_intercept { 0.0 } else { map.shift };
        Self::Scaled { map: Affine { shift, ..map }, log: options.log_target }
    }
}

pub(super) fn logarithms(values: &[f64], log: bool, dataset: &Dataset) -> Result<Vec<f64>> {
    let of_row = |(row, &value): (usize, &f64)| match log {
        false => Ok(value),
        true if value > 0.0 => Ok(value.ln()),
        true => {
            Err(dataset.place(row).error(format!("--log-target cannot take the target {value}")))
        }
    };
    values.iter().enumerate().map(of_row).collect()
}

impl Stored for Preprocessor {
    fn store(&self) -> Node {
        let node = Node::record().with("encoder", &self.encoder);
        match &self.target {
            TargetCoding::None => node,
            TargetCoding::Classes(classes) => node.with("classes", &classes.to_vec()),
            TargetCoding::Scaled { map, log } => node.with("target", map).with("log_target", log),
        }
    }

    fn restore(node: &Node) -> Result<Self> {
        let target = match (node.get::<Option<Vec<String>>>("classes")?, node.get("target")?) {
            (Some(classes), _) => TargetCoding::Classes(classes.into()),
            (None, Some(map)) => TargetCoding::Scaled { map, log: node.get("log_target")? },
            (None, None) => TargetCoding::None,
        };
        Ok(Self { encoder: node.get("encoder")?, target })
    }
}
