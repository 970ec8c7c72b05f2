//! From LIBSVM's model to ours.
//!
//! LIBSVM orders classes as it met them, makes the earlier of a pair positive, and subtracts rho.
//! We sort them, make the later positive, and add an intercept.

use std::collections::BTreeSet;

use mercer_core::{Report, Samples, Term};
use mercer_models::svm::{OneClassTraining, Penalty, Sigmoid, SvcTraining, SvrTraining};
use mercer_models::votes::class_pairs;
use mercer_models::{
    Affine, Coefficients, Expansion, OneClassModel, Scaler, Scaling, SvcModel, SvrModel,
};

use super::range::{self, Ranges};
use super::text::{self, Header};
use super::{TYPES, kernel};
use crate::error::quoted;
use crate::kinds::{Kind, Model, Settings};
use crate::{Encoder, Goal, Pipeline, Place, Preprocessor, Result, TargetCoding, Task, limits};

/// The model in LIBSVM's `model` file, and what the user should know about it. With the `range`
/// file that its training data was scaled by, it reads unscaled data. Each is a name and a text.
pub fn import(model: (&str, &str), range: Option<(&str, &str)>) -> Result<(Pipeline, Vec<String>)> {
    let (file, mut lines) = (Place::file(model.0), text::lines(model));
    let header = Header::read(model.0, &mut lines)?;
    if !model.1.ends_with('\n') {
        return Err(file.error("its last line has no end, so it may have been cut short"));
    }
    let (kind, task) = kind_of(&header)?;
    let classes = if task == Task::Classify { Some(Classes::read(&header)?) } else { None };
    let width = classes.as_ref().map_or(1, |classes| classes.sizes.len() - 1);
    let kernel = kernel::read(&header)?;
    let (coefficients, vectors) = header.read_vectors(lines, width)?;

    let ranges = range.map(range::read).transpose()?;
    let (encoder, vectors) = number_features(task, &vectors, ranges.as_ref(), &file)?;
    let target = match (&classes, task, ranges.and_then(|ranges| ranges.target)) {
        (_, Task::Regress, map) => {
            TargetCoding::Scaled { map: map.unwrap_or(Affine::IDENTITY), log: false }
        }
        (Some(_), _, Some(_)) => return Err(file.error("its range file scales the class labels")),
        (Some(classes), ..) => {
            TargetCoding::Classes(classes.sorted_labels.iter().map(i32::to_string).collect())
        }
        _ => TargetCoding::None,
    };

    let coefficients = match &classes {
        Some(classes) => classes.coefficients(&header, &coefficients)?,
        None => Coefficients::single(
            coefficients.into_iter().enumerate(),
            -header.number::<f64>("rho")?,
        ),
    };
    let expansion = Expansion::fitted(&kernel, &vectors, coefficients, &Default::default())?;
    let sigmoids = classes
        .as_ref()
        .filter(|_| header.has("probA"))
        .map(|it| it.sigmoids(&header))
        .transpose()?;
    let mut notes = Vec::new();
    if sigmoids.is_some() {
        notes.push("the model has probabilities, so it predicts as svm-predict -b 1 does".into());
    } else if header.has("probA") || header.has("prob_density_marks") {
        notes.push(
            "probabilities are kept only for classifiers, so this model's are dropped".into(),
        );
    }
    let model = model_of(task, expansion, width + 1, sigmoids)?;
    let preprocessor = Preprocessor { encoder, target };
    Ok((Pipeline::new(kind, Settings::default(), preprocessor, model), notes))
}

fn kind_of(header: &Header<'_>) -> Result<(&'static Kind, Task)> {
    let line = header.line("svm_type")?;
    let unknown = || line.error(format!("{} is not a type of SVM", quoted(&line.words.join(" "))));
    let kind = Kind::named(
        TYPES.iter().find(|(theirs, _)| line.words == [*theirs]).ok_or_else(unknown)?.1,
    )?;
    match (kind.goal)(&Settings::default()) {
        Goal::Only(task) => Ok((kind, task)),
        _ => Err(unknown()),
    }
}

/// The file records neither the problem nor how its fit ended. Only `verify` would read what
/// stands in for them here, and it refuses a model whose training rows are unknown.
fn model_of(
    task: Task,
    expansion: Expansion,
    classes: usize,
    sigmoids: Option<Vec<Sigmoid>>,
) -> Result<Box<dyn Model>> {
    let (report, tolerance) = (Report::converged("LIBSVM", 0, f64::NAN, f64::NAN), 1e-3);
    Ok(match task {
        Task::Classify => {
            let (penalty, class_weights) = (Penalty::C(1.0), vec![1.0; classes]);
            let training = SvcTraining { penalty, intercept: true, class_weights, tolerance };
            Box::new(SvcModel::from_parts(
                Vec::from_iter(0..classes),
                expansion,
                sigmoids,
                training,
                report,
            )?)
        }
        Task::Regress => {
            let training =
                SvrTraining { c: 1.0, epsilon: 0.0, nu: None, intercept: true, tolerance };
            Box::new(SvrModel::from_parts(expansion, training, report)?)
        }
        Task::Describe => Box::new(OneClassModel::from_parts(
            expansion,
            OneClassTraining { nu: 0.5, tolerance },
            report,
        )?),
    })
}

/// An encoder for the indices that occur, and the vectors in its columns.
fn number_features(
    task: Task,
    vectors: &Samples<'_>,
    ranges: Option<&Ranges>,
    file: &Place,
) -> Result<(Encoder, Samples<'static>)> {
    let mut used = BTreeSet::new();
    vectors.for_each_row(|_, row| used.extend(row.entries().map(|(index, _)| index as u32)));
    let (indices, maps): (Vec<u32>, Vec<Affine>) = match ranges {
        None => used.iter().map(|&index| (index, Affine::IDENTITY)).unzip(),
        Some(ranges) => ranges.features.iter().map(|(&index, &map)| (index, map)).unzip(),
    };
    if let Some(index) = used.iter().find(|index| indices.binary_search(index).is_err()) {
        return Err(file
            .clone()
            .error(format!("it uses feature {index}, which the range file lacks")));
    }
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    vectors.for_each_row(|_, row| {
        let column = |(index, _)| indices.partition_point(|&known| (known as usize) < index) as u32;
        columns.extend(row.entries().map(column));
        values.extend(row.values());
        starts.push(values.len());
    });
    let vectors = Samples::sparse::<f64>(indices.len(), starts, columns, values)?;
    let scaling = if ranges.is_some() { Scaling::MinMax } else { Scaling::None };
    let encoder = Encoder::libsvm(task, indices, scaling, Scaler::from_parts(maps)?)?;
    // `svm-scale` drops every feature that has no range.
    Ok((encoder.dropping_unseen(ranges.is_some()), vectors))
}

struct Classes {
    sorted_labels: Vec<i32>,
    /// For each of LIBSVM's classes: its place in our order, and how many vectors it has.
    ranks: Vec<usize>,
    sizes: Vec<usize>,
}

impl Classes {
    fn read(header: &Header<'_>) -> Result<Self> {
        let (count, limit) = (header.number("nr_class")?, limits::CLASSES);
        if !(2..=limit).contains(&count) {
            let cause = format!("a classifier needs 2 to {limit} classes, but this has {count}");
            return Err(header.line("nr_class")?.error(cause));
        }
        let labels: Vec<i32> = header.line("label")?.numbers(count)?;
        let sorted_labels = Vec::from_iter(BTreeSet::from_iter(labels.iter().copied()));
        if sorted_labels.len() != count {
            return Err(header.line("label")?.error("a label is repeated"));
        }
        let sizes: Vec<u32> = header.line("nr_sv")?.numbers(count)?;
        if sizes.iter().copied().map(u64::from).sum::<u64>() != header.number::<u64>("total_sv")? {
            return Err(header.line("nr_sv")?.error("these do not add up to total_sv"));
        }
        let ranks = labels.iter().map(|label| sorted_labels.partition_point(|other| other < label));
        Ok(Self {
            ranks: ranks.collect(),
            sizes: sizes.into_iter().map(|size| size as usize).collect(),
            sorted_labels,
        })
    }

    /// Our output for LIBSVM's pair of classes i < j, and the sign that takes its score to ours.
    fn output(&self, i: usize, j: usize) -> (usize, f64) {
        let (a, b) = (self.ranks[i].min(self.ranks[j]), self.ranks[i].max(self.ranks[j]));
        let before = a * (2 * self.ranks.len() - a - 1) / 2;
        (before + b - a - 1, if self.ranks[i] == b { 1.0 } else { -1.0 })
    }

    /// The numbers of `key`, which has one for each pair, in our order and each with its sign.
    fn by_output(&self, header: &Header<'_>, key: &str) -> Result<Vec<(f64, f64)>> {
        let pairs = class_pairs(self.ranks.len());
        let values: Vec<f64> = header.line(key)?.numbers(pairs.clone().count())?;
        let mut ordered = vec![(0.0, 0.0); values.len()];
        for ((i, j), value) in pairs.zip(values) {
            let (output, sign) = self.output(i, j);
            ordered[output] = (value, sign);
        }
        Ok(ordered)
    }

    /// A vector has a coefficient against each class but its own, in order.
    fn coefficients(&self, header: &Header<'_>, table: &[f64]) -> Result<Coefficients> {
        let count = self.sizes.len();
        let class_of_row =
            (0..count).flat_map(|class| std::iter::repeat_n(class, self.sizes[class]));
        let mut terms = Vec::new();
        for (row, (own, weights)) in class_of_row.zip(table.chunks(count - 1)).enumerate() {
            for (other, weight) in (0..count).filter(|&other| other != own).zip(weights) {
                let (output, sign) = self.output(own.min(other), own.max(other));
                terms.extend((*weight != 0.0).then_some(Term {
                    row,
                    output,
                    weight: sign * weight,
                }));
            }
        }
        let intercepts = self.by_output(header, "rho")?.into_iter().map(|(rho, sign)| -sign * rho);
        Ok(Coefficients { terms, intercepts: intercepts.collect() })
    }

    /// LIBSVM has P(earlier class) = 1 / (1 + exp(A f + B)).
    fn sigmoids(&self, header: &Header<'_>) -> Result<Vec<Sigmoid>> {
        let both =
            self.by_output(header, "probA")?.into_iter().zip(self.by_output(header, "probB")?);
        Ok(both.map(|((a, _), (b, sign))| Sigmoid { slope: -a, shift: -sign * b }).collect())
    }
}
