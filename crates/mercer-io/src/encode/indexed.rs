//! The features of a LIBSVM file.
//!
//! An index is a name. Those that occur in training are numbered from 0, so that nothing is ever
//! sized by the largest index.

use foldhash::{HashMap, HashSet};
use mercer_core::{Context, Error, Samples, require};
use mercer_models::{Affine, Scaler, Scaling};

use super::Surprises;
use crate::Result;

#[derive(Clone, Debug)]
pub(super) struct Indexed {
    pub indices: Vec<u32>,
    pub scaler: Scaler,
    pub drops_unseen: bool,
    columns: HashMap<u32, u32>,
}

impl Indexed {
    pub fn new(indices: Vec<u32>, scaler: Scaler) -> Result<Self> {
        require::one_per_row("scales", scaler.columns().len(), indices.len())?;
        if !indices.is_sorted_by(|a, b| a < b) {
            return Err(Error::Data("the feature indices must rise".into()).into());
        }
        let columns = indices.iter().copied().zip(0..).collect();
        Ok(Self { indices, scaler, drops_unseen: false, columns })
    }

    pub fn fit(x: &Samples<'_>, weights: Option<&[f64]>, scaling: Scaling) -> Result<Self> {
        let mut seen = HashSet::default();
        x.for_each_row(|_, row| seen.extend(row.entries().map(|(index, _)| index as u32)));
        let mut indices = Vec::from_iter(seen);
        indices.sort_unstable();
        let unscaled = Scaler::from_parts(vec![Affine::IDENTITY; indices.len()])?;
        let mut indexed = Self::new(indices, unscaled)?;
        if scaling != Scaling::None {
            indexed.scaler =
                scaling.fit(&indexed.number(x, &mut Surprises::default())?, weights)?;
        }
        Ok(indexed)
    }

    pub fn encode(
        &self,
        x: &Samples<'_>,
        surprises: &mut Surprises,
        ctx: &Context,
    ) -> Result<Samples<'static>> {
        let numbered = self.number(x, surprises)?;
        if self.scaler.columns().iter().all(|&map| map == Affine::IDENTITY) {
            return Ok(numbered);
        }
        Ok(self.scaler.transform(&numbered, ctx)?)
    }

    /// A row's unseen features go in further columns, where every training row is 0. They count in
    /// distances, and which of those columns each one gets does not matter.
    fn number(&self, x: &Samples<'_>, surprises: &mut Surprises) -> Result<Samples<'static>> {
        let known = self.indices.len();
        let (mut columns, mut values) =
            (Vec::with_capacity(x.stored()), Vec::with_capacity(x.stored()));
        let (mut starts, mut unseen, mut width) = (vec![0], Vec::new(), known);
        x.for_each_row(|_, row| {
            for (index, value) in row.entries() {
                match self.columns.get(&(index as u32)) {
                    Some(&column) => {
                        columns.push(column);
                        values.push(value);
                    }
                    None if value == 0.0 || self.drops_unseen => {}
                    None => unseen.push(value),
                }
            }
            surprises.rows_with_new_indices += usize::from(!unseen.is_empty());
            width = width.max(known + unseen.len());
            columns.extend((known..known + unseen.len()).map(|column| column as u32));
            values.append(&mut unseen);
            starts.push(values.len());
        });
        Ok(Samples::sparse(width, starts, columns, values)?)
    }
}
