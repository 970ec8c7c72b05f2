//! From our model to LIBSVM's, whose pairs are positive for the earlier class and subtract rho.

use std::fmt::{self, Write};

use mercer_core::RowBuffer;
use mercer_models::votes::class_pairs;
use mercer_models::{Affine, Expansion, SvcModel};

use super::text::entry;
use super::{TYPES, kernel, range};
use crate::error::{listed, quoted};
use crate::file::formula_of;
use crate::{Encoder, Error, Pipeline, Result, TargetCoding};

/// A model as LIBSVM's tools read it.
#[derive(Clone, Debug)]
pub struct Exported {
    /// The file for `svm-predict`.
    pub model: String,
    /// The file for `svm-scale -r`, if the features are scaled.
    pub range: Option<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// Fails, with the reason, for a model that LIBSVM's format cannot express.
pub fn export(pipeline: &Pipeline) -> Result<Exported> {
    let name = pipeline.kind.name;
    let svm_type = TYPES.iter().find(|(_, ours)| *ours == name);
    let Some(((svm_type, _), expansion)) = svm_type.zip(pipeline.support_vectors()) else {
        return Err(refusal(format!("it holds only SVMs, and this model is {name}")));
    };
    let formula = formula_of(pipeline.model.kernel()).unwrap_or_default();
    let kernel = kernel::write(&formula).ok_or_else(|| {
        refusal(format!(
            "its kernels are linear, poly, rbf and sigmoid, each alone, and this one is {formula}"
        ))
    })?;
    let (indices, range, notes) = features(&pipeline.preprocessor.encoder)?;
    let layout = match (&pipeline.preprocessor.target, pipeline.model_as()) {
        (TargetCoding::Classes(labels), Some(svc)) => Layout::of_classifier(svc, labels)?,
        (TargetCoding::Scaled { log: true, .. }, _) => {
            return Err(refusal("it cannot undo --log-target"));
        }
        (TargetCoding::Scaled { map, .. }, _) => Layout::of_function(expansion, *map),
        _ => Layout::of_function(expansion, Affine::IDENTITY),
    };
    let total = entry("total_sv", [layout.rows.len()]);
    let mut model = format!("svm_type {svm_type}\n{kernel}{total}{}SV\n", layout.header);
    layout.write_vectors(expansion, &indices, &mut model).map_err(refusal)?;
    Ok(Exported { model, range, notes })
}

/// Each feature's index, the range file, and notes on how data must be laid out.
fn features(encoder: &Encoder) -> Result<(Vec<u32>, Option<String>, Vec<String>)> {
    let maps = encoder.affine_maps().ok_or_else(|| {
        refusal("it reads only plain numbers, and this model encodes categories, dates or ticks")
    })?;
    let (indices, mut notes) = match encoder.indexed() {
        Some((indices, _)) => (indices.to_vec(), Vec::new()),
        None => {
            let names = listed(encoder.feature_names(), 30);
            let note = format!(
                "features 1 to {} are the columns {names}; LIBSVM does not fill gaps",
                maps.len()
            );
            ((1..).take(maps.len()).collect(), vec![note])
        }
    };
    let is_scaled = maps.iter().any(|&map| map != Affine::IDENTITY) || encoder.drops_unseen();
    if let Some(index) = indices.iter().find(|&&index| index > i32::MAX as u32) {
        return Err(refusal(format!(
            "its indices stop at {}, and this model has {index}",
            i32::MAX
        )));
    }
    if is_scaled && indices.first() == Some(&0) {
        return Err(refusal("svm-scale does not scale feature 0; fit with --scale none"));
    }
    if is_scaled && encoder.indexed().is_some() && !encoder.drops_unseen() {
        notes.push("svm-scale drops features unseen in training, which mercer counts".into());
    }
    let range = is_scaled.then(|| range::write(&indices, &maps));
    Ok((indices, range, notes))
}

struct Layout {
    header: String,
    /// In the order of the file: a row of the basis, and its coefficients.
    rows: Vec<(usize, Vec<f64>)>,
}

impl Layout {
    /// One function, with the scaling of its `target` undone.
    fn of_function(expansion: &Expansion, target: Affine) -> Self {
        let rho = -target.invert(expansion.intercepts()[0]);
        let rows =
            expansion.terms().iter().map(|term| (term.row, vec![term.weight * target.scale]));
        Self { header: entry("nr_class", [2]) + &entry("rho", [rho]), rows: rows.collect() }
    }

    fn of_classifier(svc: &SvcModel<usize>, labels: &[String]) -> Result<Self> {
        let (expansion, count) = (svc.expansion(), svc.labels().len());
        let pairs: Vec<_> = class_pairs(count).collect();
        let mut classes = vec![Vec::new(); count];
        for terms in expansion.terms().chunk_by(|a, b| a.row == b.row) {
            let (earlier, later) = pairs[terms[0].output];
            let own = if terms[0].weight > 0.0 { later } else { earlier };
            let mut coefficients = vec![0.0; count - 1];
            for term in terms {
                let column = match pairs[term.output] {
                    (earlier, later) if later == own => earlier,
                    (earlier, later) if earlier == own => later - 1,
                    _ => return Err(refusal("each of its vectors belongs to one class")),
                };
                coefficients[column] = -term.weight;
            }
            classes[own].push((terms[0].row, coefficients));
        }
        let mut header = entry("nr_class", [count]) + &entry("rho", expansion.intercepts());
        header +=
            &entry("label", labels.iter().map(|label| whole(label)).collect::<Result<Vec<_>>>()?);
        if let Some(sigmoids) = svc.sigmoids() {
            header += &entry("probA", sigmoids.iter().map(|sigmoid| -sigmoid.slope));
            header += &entry("probB", sigmoids.iter().map(|sigmoid| sigmoid.shift));
        }
        header += &entry("nr_sv", classes.iter().map(Vec::len));
        Ok(Self { header, rows: classes.into_iter().flatten().collect() })
    }

    fn write_vectors(
        &self,
        expansion: &Expansion,
        indices: &[u32],
        text: &mut String,
    ) -> fmt::Result {
        let mut buffer = RowBuffer::default();
        for (row, coefficients) in &self.rows {
            coefficients.iter().try_for_each(|coefficient| write!(text, "{coefficient:?} "))?;
            let entries = expansion.basis().samples().row(*row, &mut buffer).entries();
            for (column, value) in entries.filter(|&(_, value)| value != 0.0) {
                write!(text, "{}:{value:?} ", indices.get(column).ok_or(fmt::Error)?)?;
            }
            text.push('\n');
        }
        Ok(())
    }
}

fn whole(label: &str) -> Result<i32> {
    let exact = label.parse::<f64>().ok().filter(|&value| f64::from(value as i32) == value);
    let refuse = || {
        refusal(format!("its labels are 32-bit whole numbers, and {} is not one", quoted(label)))
    };
    exact.map(|value| value as i32).ok_or_else(refuse)
}

fn refusal(reason: impl fmt::Display) -> Error {
    Error::ModelFile(format!("LIBSVM's format cannot express this model: {reason}"))
}
