//! The range file of `svm-scale`, which maps each feature's minimum and maximum to two bounds.

use std::collections::BTreeMap;

use mercer_models::Affine;

use super::text::{self, Line, entry};
use crate::{Place, Result};

/// The map of the target, if it has one, and of each feature by its index.
pub(super) struct Ranges {
    pub target: Option<Affine>,
    pub features: BTreeMap<u32, Affine>,
}

pub(super) fn read(file: (&str, &str)) -> Result<Ranges> {
    let mut lines = text::lines(file);
    let mut next =
        || lines.next().ok_or_else(|| Place::file(file.0).error("the range file ends too soon"));
    let (mut heading, mut target) = (next()?, None);
    if heading.words == ["y"] {
        target = Some(affine(&next()?.numbers(2)?, &next()?)?);
        heading = next()?;
    }
    if heading.words != ["x"] {
        return Err(heading.error("expected x, which opens the ranges of the features"));
    }
    let (bounds, mut features) = (next()?.numbers(2)?, BTreeMap::new());
    for mut line in lines {
        let range = Line { place: line.place.clone(), words: line.words.split_off(1) };
        if features.insert(line.numbers(1)?[0], affine(&bounds, &range)?).is_some() {
            return Err(line.error("this index has a range already"));
        }
    }
    Ok(Ranges { target, features })
}

/// With bounds of ±1, any map is that of the range shift ± scale.
pub(super) fn write(indices: &[u32], maps: &[Affine]) -> String {
    let line = |(index, Affine { shift, scale }): (&u32, &Affine)| {
        entry(&index.to_string(), [shift - scale, shift + scale])
    };
    format!("x\n-1 1\n{}", indices.iter().zip(maps).map(line).collect::<String>())
}

fn affine(bounds: &[f64], line: &Line<'_>) -> Result<Affine> {
    let range: Vec<f64> = line.numbers(2)?;
    let scale = (range[1] - range[0]) / (bounds[1] - bounds[0]);
    Affine::new(range[0] - bounds[0] * scale, scale)
        .map_err(|_| line.error("a range and its bounds must rise"))
}
