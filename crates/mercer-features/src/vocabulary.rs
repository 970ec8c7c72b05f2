//! From the features of texts to a sparse matrix.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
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
    columns: HashMap<String, u32>,
}

/// Texts in one task.
const TEXTS_AT_ONCE: usize = 64;

/// Different strings, and the bytes that they will take in a vocabulary, which holds each twice.
#[derive(Default)]
struct Found {
    names: HashSet<String>,
    bytes: f64,
}

impl<M: TextMap> Vocabulary<M> {
    /// Collects the features of `texts`.
    pub fn new(map: M, texts: &[impl AsRef<str>], ctx: &Context) -> Result<Self> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let found = Mutex::new(Found::default());
        threads::for_each(ctx, work(&texts), texts.chunks(TEXTS_AT_ONCE), |texts| {
            let mut own = Found::default();
            for text in texts {
                map.terms(text, ctx, &mut |name, _| {
                    if !own.names.contains(name) {
                        own.insert(name.into());
                    }
                })?;
                own.afford(ctx)?;
            }
            let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
            own.names.into_iter().for_each(|name| found.insert(name));
            found.afford(ctx)
        })?;
        let found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut names = Vec::from_iter(found.names);
        names.sort_unstable();
        Ok(Self { map, columns: names.iter().cloned().zip(0..=u32::MAX).collect(), names })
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
            let mut terms = Vec::new();
            self.map.terms(text, ctx, &mut |name, term| {
                terms.extend(self.columns.get(name).map(|&column| (column, term)));
            })?;
            terms.sort_by_key(|&(column, _)| column);
            let total =
                |same: &[(u32, f64)]| (same[0].0, same.iter().map(|term| term.1).sum::<f64>());
            let row: (Vec<u32>, Vec<f64>) = terms.chunk_by(|a, b| a.0 == b.0).map(total).unzip();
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

impl Found {
    fn insert(&mut self, name: String) {
        let size = 2.0 * (ENTRY_BYTES + name.len() as f64);
        self.bytes += if self.names.insert(name) { size } else { 0.0 };
    }

    fn afford(&self, ctx: &Context) -> Result<()> {
        ctx.afford("the vocabulary so far", self.bytes)
    }
}

fn work(texts: &[&str]) -> usize {
    texts.iter().map(|text| text.len()).sum::<usize>().saturating_mul(1000)
}
