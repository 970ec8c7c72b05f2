//! The checks that every model makes of its weights, targets and labels.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Debug;

use mercer_core::{DMatrix, Error, Result, require};
use mercer_gram::{Basis, Data};
use mercer_kernels::Properties;

/// More classes than this are refused: such a target is a number or a name, not a label.
pub const MAX_CLASSES: usize = 2000;

/// Anything that can name a class: strings, integers, floats, booleans, enums.
pub trait Label: Clone + PartialOrd + Debug {}

impl<L: Clone + PartialOrd + Debug> Label for L {}

/// Labels as numbers from 0.
#[derive(Clone, Debug)]
pub struct Classes<L> {
    /// The distinct labels, rising.
    pub labels: Vec<L>,
    /// For each row, the position of its label; `None` for a label that has no weight at all.
    pub of_row: Vec<Option<usize>>,
}

/// Row weights for `rows` rows, all 1 if none are given. They must be finite, not negative and not
/// all zero. Weight 0 is the same as leaving a row out, and weight k the same as k copies of it.
pub fn weights(given: Option<&[f64]>, rows: usize) -> Result<Cow<'_, [f64]>> {
    if rows == 0 {
        return Err(Error::Data("there are no rows to fit".into()));
    }
    let Some(weights) = given else { return Ok(vec![1.0; rows].into()) };
    check_each_weight(weights, rows)?;
    match weights.iter().sum::<f64>() {
        0.0 => Err(Error::Data("every weight is zero, so there are no rows to fit".into())),
        f64::INFINITY => Err(Error::Data("the sum of the weights overflows".into())),
        _ => Ok(weights.into()),
    }
}

/// The checked rows of `x`, with their [`weights`].
pub(crate) fn rows_and_weights<'x, 'w, B: Basis>(
    x: &'x (impl Data<B> + ?Sized),
    given: Option<&'w [f64]>,
) -> Result<(B::Rows<'x>, Cow<'w, [f64]>)> {
    let rows = x.rows()?;
    let weights = weights(given, B::count(&rows))?;
    Ok((rows, weights))
}

pub(crate) fn check_each_weight(weights: &[f64], rows: usize) -> Result<()> {
    require::one_per_row("weights", weights.len(), rows)?;
    if let Some(row) = weights.iter().position(|weight| !(*weight >= 0.0 && weight.is_finite())) {
        let weight = weights[row];
        return Err(Error::Data(format!(
            "row {row}: the weight must be finite and not negative, but is {weight}"
        )));
    }
    Ok(())
}

/// Refuses a kernel that is known to be indefinite: the model would have no minimum.
pub fn require_semidefinite(kernel: Properties) -> Result<()> {
    if kernel.indefinite {
        return Err(Error::Data(
            "the kernel is not positive semidefinite, which only SVMs allow".into(),
        ));
    }
    Ok(())
}

/// Says that rounding has left too little of what tells the rows apart.
pub(crate) fn swamped() -> Error {
    Error::Numerical(
        "the kernel values differ too little for their size, so rounding swamps the scores; centre \
         and scale the features, or narrow the kernel"
            .into(),
    )
}

/// Checks that there is a finite target for each of `rows` rows.
pub fn targets(targets: &[f64], rows: usize) -> Result<()> {
    require::one_per_row("targets", targets.len(), rows)?;
    match targets.iter().position(|target| !target.is_finite()) {
        Some(row) => Err(Error::Data(format!(
            "row {row}: the target {} is not a finite number",
            targets[row]
        ))),
        None => Ok(()),
    }
}

/// The rows whose weight is not zero.
pub fn weighted_rows(weights: &[f64]) -> Vec<usize> {
    (0..weights.len()).filter(|&row| weights[row] > 0.0).collect()
}

impl<L: Label> Classes<L> {
    /// The classes among the rows that have weight. There must be at least two.
    pub fn new(labels: &[L], weights: &[f64]) -> Result<Self> {
        require::one_per_row("labels", labels.len(), weights.len())?;
        let find = |known: &[L], label: &L| {
            known.binary_search_by(|other| other.partial_cmp(label).unwrap_or(Ordering::Less))
        };
        let mut known = Vec::new();
        for (row, label) in labels.iter().enumerate() {
            if label.partial_cmp(label).is_none() {
                return Err(Error::Data(format!("row {row}: {label:?} cannot be a label")));
            }
            if let (Err(position), true) = (find(&known, label), weights[row] > 0.0) {
                known.insert(position, label.clone());
            }
            if known.len() > MAX_CLASSES {
                return Err(Error::Data(format!(
                    "there are more than {MAX_CLASSES} classes; to predict a number, use a regression model"
                )));
            }
        }
        if let [only] = &known[..] {
            return Err(Error::Data(format!(
                "there is only one class, {only:?}; a classifier needs two"
            )));
        }
        Ok(Self {
            of_row: labels.iter().map(|label| find(&known, label).ok()).collect(),
            labels: known,
        })
    }

    /// The same classes for a model of these `labels`, which must be theirs.
    pub(crate) fn of_model(self, labels: &[L]) -> Result<Self> {
        if self.labels == labels {
            return Ok(self);
        }
        Err(Error::Data("these are not the labels that the model was fitted to".into()))
    }

    /// The [`signs`] of the rows. A row with no class has no weight either.
    pub(crate) fn signs(&self) -> DMatrix<f64> {
        let classes = Vec::from_iter(self.of_row.iter().map(|class| class.unwrap_or_default()));
        signs(&classes, self.labels.len())
    }

    /// The rows of each class that have weight.
    pub fn members(&self, weights: &[f64]) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.labels.len()];
        for row in weighted_rows(weights) {
            if let Some(class) = self.of_row[row] {
                members[class].push(row);
            }
        }
        members
    }
}

/// Checks that the labels of a stored model rise, and that there are at least two.
pub fn check_labels<L: Label>(labels: &[L]) -> Result<()> {
    if (2..=MAX_CLASSES).contains(&labels.len()) && labels.is_sorted_by(|a, b| a < b) {
        Ok(())
    } else {
        Err(Error::Data(format!(
            "a classifier needs 2 to {MAX_CLASSES} distinct labels in rising order"
        )))
    }
}

/// Targets for regressing on classes: +1 in the column of a row's class, and −1 in the others. Two
/// classes share the column of the second.
pub fn signs(class_of_row: &[usize], classes: usize) -> DMatrix<f64> {
    let first = usize::from(classes == 2);
    let sign = |row: usize, output| if class_of_row[row] == first + output { 1.0 } else { -1.0 };
    DMatrix::from_fn(class_of_row.len(), classes - first, sign)
}

/// The position of the first of the largest values.
pub fn argmax(values: impl IntoIterator<Item = f64>) -> usize {
    let keep_first_largest =
        |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().reduce(keep_first_largest).map_or(0, |(position, _)| position)
}

/// The `values` of these `rows`, in their order.
pub fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}
