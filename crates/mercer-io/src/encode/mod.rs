//! Everything that is learnt from the training rows before a model sees them.

mod indexed;
mod preprocessor;
mod table;
mod totals;

use std::collections::BTreeMap;

use mercer_core::{Context, Samples};
use mercer_models::{Affine, Scaler, Scaling};
use serde::Serialize;

use indexed::Indexed;
pub use preprocessor::{Examples, Preprocessor, TargetCoding};
use table::Encoding;
pub(crate) use totals::Totals;

use crate::columns::Features;
use crate::error::{counted, quoted};
use crate::file::{Node, Stored, damaged};
use crate::{Dataset, Error, Reading, Result, Schema, Task};

/// Turns a [`Dataset`]'s columns into features: numbers scaled with their gaps filled by the mean,
/// a 0-or-1 feature for each category, and constants dropped.
#[derive(Clone, Debug)]
pub struct Encoder {
    schema: Schema,
    scaling: Scaling,
    plan: Plan,
}

#[derive(Clone, Debug)]
enum Plan {
    /// One for each of the schema's columns.
    Table(Vec<Encoding>),
    Sparse(Indexed),
}

/// What became of one column, in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Treatment {
    /// The column.
    pub name: String,
    /// What it is read as.
    pub kind: String,
    /// What is special about it; empty for numbers that are only scaled.
    pub remark: String,
}

/// Counts what an [`Encoder`] meets that it has to make do with.
#[derive(Clone, Debug, Default)]
pub struct Surprises {
    /// By column: the rows with a category that training did not have, and the first of those.
    categories: BTreeMap<String, (usize, String)>,
    gaps: usize,
    rows_with_new_indices: usize,
}

impl Encoder {
    /// Learns from these rows, by their weights.
    pub fn fit(dataset: &Dataset, scaling: Scaling) -> Result<Self> {
        let mut schema = dataset.schema().clone();
        let plan = match &dataset.features {
            Features::Sparse(x) => Plan::Sparse(Indexed::fit(x, dataset.weights(), scaling)?),
            Features::Columns(columns) => {
                Plan::Table(table::fit(&mut schema, columns, dataset.weights(), scaling))
            }
        };
        let encoder = Self { schema, scaling, plan };
        if encoder.width() == 0 {
            let treatments = encoder.treatments().into_iter().take(10);
            let reasons = treatments.map(|it| format!("; {}: {}", quoted(&it.name), it.remark));
            let reasons: String = reasons.collect();
            return Err(dataset.file().error(format!("no feature is left to learn from{reasons}")));
        }
        Ok(encoder)
    }

    /// An encoder of LIBSVM data whose feature k has the index `indices[k]`, in rising order, and
    /// is scaled by column k of `scaler`. `scaling` only describes that.
    pub fn libsvm(task: Task, indices: Vec<u32>, scaling: Scaling, scaler: Scaler) -> Result<Self> {
        let plan = Plan::Sparse(Indexed::new(indices, scaler)?);
        Ok(Self { schema: Schema::libsvm(task), scaling, plan })
    }

    /// The features of rows that were read by this encoder's [`schema`](Self::schema), or by the
    /// one that it was fitted with.
    pub fn encode(
        &self,
        dataset: &Dataset,
        surprises: &mut Surprises,
        ctx: &Context,
    ) -> Result<Samples<'static>> {
        let encoded = match (&self.plan, &dataset.features) {
            (Plan::Sparse(plan), Features::Sparse(x)) => plan.encode(x, surprises, ctx),
            (Plan::Table(plan), Features::Columns(columns)) => {
                table::encode(plan, &self.schema, columns, dataset.len(), surprises)
            }
            _ => Err(other_schema()),
        };
        encoded.map_err(|error| self.locate(error, dataset))
    }

    /// How to read a file for this encoder. Columns that it does not use are marked as dropped.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// How numbers are scaled.
    pub fn scaling(&self) -> Scaling {
        self.scaling
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match &self.plan {
            Plan::Table(plan) => plan.iter().map(Encoding::width).sum(),
            Plan::Sparse(plan) => plan.indices.len(),
        }
    }

    /// For LIBSVM data, each feature's index and scaling.
    pub fn indexed(&self) -> Option<(&[u32], &Scaler)> {
        match &self.plan {
            Plan::Table(_) => None,
            Plan::Sparse(plan) => Some((&plan.indices, &plan.scaler)),
        }
    }

    /// Whether the features of LIBSVM data that have no column here are left out. By default they
    /// count as they are.
    #[must_use]
    pub fn dropping_unseen(mut self, drops_unseen: bool) -> Self {
        if let Plan::Sparse(plan) = &mut self.plan {
            plan.drops_unseen = drops_unseen;
        }
        self
    }

    /// See [`dropping_unseen`](Self::dropping_unseen).
    pub fn drops_unseen(&self) -> bool {
        matches!(&self.plan, Plan::Sparse(plan) if plan.drops_unseen)
    }

    /// The scaling of each feature, if every one is just a number of the file, scaled.
    pub fn affine_maps(&self) -> Option<Vec<Affine>> {
        let plan = match &self.plan {
            Plan::Sparse(plan) => return Some(plan.scaler.columns().to_vec()),
            Plan::Table(plan) => plan.iter().zip(&self.schema.columns),
        };
        let map =
            |(encoding, column): (&Encoding, &crate::Column)| match (encoding, &column.reading) {
                (&Encoding::Number { shift, scale, .. }, Reading::Number { .. }) => {
                    Some(Affine { shift, scale })
                }
                _ => None,
            };
        plan.filter(|(encoding, _)| encoding.width() > 0).map(map).collect()
    }

    /// A name for each feature: the column's, `column=category`, or a LIBSVM index.
    pub fn feature_names(&self) -> Vec<String> {
        match &self.plan {
            Plan::Table(plan) => {
                let columns = plan.iter().zip(&self.schema.columns);
                columns.flat_map(|(encoding, column)| encoding.names(&column.name)).collect()
            }
            Plan::Sparse(plan) => plan.indices.iter().map(u32::to_string).collect(),
        }
    }

    /// What became of each column of a table.
    pub fn treatments(&self) -> Vec<Treatment> {
        let Plan::Table(plan) = &self.plan else { return Vec::new() };
        let treatment = |(encoding, column): (&Encoding, &crate::Column)| Treatment {
            name: column.name.clone(),
            kind: column.reading.to_string(),
            remark: match column.reading {
                Reading::Dropped(reason) => reason.to_string(),
                _ => encoding.remark(),
            },
        };
        plan.iter().zip(&self.schema.columns).map(treatment).collect()
    }

    /// Restates an error about a row and a feature as one about a line and a column of the file.
    pub fn locate(&self, error: Error, dataset: &Dataset) -> Error {
        let Error::Core(mercer_core::Error::Value { row, column, cause }) = error else {
            return error;
        };
        let place = crate::Place {
            column: self.feature_names().get(column).cloned(),
            ..dataset.place(row)
        };
        match self.scaling {
            Scaling::None => place.error(cause),
            scaling => place.error(format!("after {scaling} scaling, {cause}")),
        }
    }
}

impl Stored for Encoder {
    fn store(&self) -> Node {
        let node = Node::record().with_node("schema", Node::json(&self.schema));
        let node = node.with("scaling", &self.scaling);
        match &self.plan {
            Plan::Table(plan) => node.with_node("columns", Node::json(plan)),
            Plan::Sparse(plan) => node
                .with("indices", &plan.indices)
                .with("scaler", &plan.scaler)
                .with_some("drops_unseen", plan.drops_unseen.then_some(&true)),
        }
    }

    fn restore(node: &Node) -> Result<Self> {
        let schema: Schema = node.field("schema").parse()?;
        let plan = if schema.sparse {
            Plan::Sparse(Indexed::new(node.get("indices")?, node.get("scaler")?)?)
        } else {
            let plan: Vec<Encoding> = node.field("columns").parse()?;
            if plan.len() != schema.columns.len() || !plan.iter().all(Encoding::is_valid) {
                return Err(damaged("its columns and their encodings do not agree"));
            }
            Plan::Table(plan)
        };
        let drops_unseen = node.get::<Option<bool>>("drops_unseen")?.unwrap_or(false);
        Ok(Self { schema, scaling: node.get("scaling")?, plan }.dropping_unseen(drops_unseen))
    }
}

impl Surprises {
    /// The counts, in words.
    pub fn notes(&self) -> Vec<String> {
        let unseen = |(column, (rows, first)): (&String, &(usize, String))| {
            let (column, rows) = (quoted(column), counted(*rows, "row"));
            let first = if first.is_empty() { "a gap".into() } else { quoted(first) };
            format!("column {column}: {rows} with a category unseen in training, such as {first}")
        };
        let mut notes: Vec<String> = self.categories.iter().map(unseen).collect();
        if self.gaps > 0 {
            notes.push(format!("filled {} with the training mean", counted(self.gaps, "gap")));
        }
        if self.rows_with_new_indices > 0 {
            let rows = counted(self.rows_with_new_indices, "row");
            notes.push(format!("{rows} with features unseen in training, which count as they are"));
        }
        notes
    }
}

fn other_schema() -> Error {
    Error::Usage("the rows were not read with this encoder's schema".into())
}
