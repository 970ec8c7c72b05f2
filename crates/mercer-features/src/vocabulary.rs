//! From the features of texts to a sparse matrix.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use mercer_core::{Context, Result, Samples};
use mercer_simd::threads;

use crate::TextMap;
use crate::strings::ENTRY_BYTES;

/// A column for each feature that a [`TextMap`] finds in some texts.
///
/// Other features are dropped from later texts. That changes no inner product with the first
/// texts, so a model fitted to those predicts exactly as it would with the kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary<M> {
    map: M,
    names: Vec<String>,
}

impl<M: TextMap> Vocabulary<M> {
    /// Collects the features of `texts`.
    pub fn new(map: M, texts: &[impl AsRef<str>], ctx: &Context) -> Result<Self> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let found = Mutex::new((BTreeSet::new(), 0.0));
        threads::for_each(ctx, work(&texts), texts, |text| {
            let features = map.features(text, ctx)?;
            let (names, bytes) = &mut *found.lock().unwrap_or_else(PoisonError::into_inner);
            for name in features.into_keys() {
                let size = ENTRY_BYTES + name.len() as f64;
                *bytes += if names.insert(name) { size } else { 0.0 };
            }
            ctx.afford("the vocabulary so far", *bytes)
        })?;
        let (names, _) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { map, names: names.into_iter().collect() })
    }

    /// The string that each column stands for, in rising order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The sparse matrix with a row for each text.
    pub fn transform(&self, texts: &[impl AsRef<str>], ctx: &Context) -> Result<Samples<'static>> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let stored = AtomicUsize::new(0);
        let rows = threads::map(ctx, work(&texts), texts, |text| {
            let known = |(name, value)| Some((self.names.binary_search(&name).ok()? as u32, value));
            let row: (Vec<u32>, Vec<f64>) =
                self.map.features(text, ctx)?.into_iter().filter_map(known).unzip();
            // Each value and its column are held twice while the rows are joined.
            let so_far = stored.fetch_add(row.0.len(), Ordering::Relaxed) + row.0.len();
            ctx.afford("the features of the texts so far", 24.0 * so_far as f64)?;
            Ok(row)
        })?;
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for (row_columns, row_values) in rows {
            columns.extend(row_columns);
            values.extend(row_values);
            starts.push(values.len());
        }
        Samples::sparse(self.names.len(), starts, columns, values)
    }
}

fn work(texts: &[&str]) -> usize {
    texts.iter().map(|text| text.len()).sum::<usize>().saturating_mul(1000)
}
