//! Going through a file a chunk at a time, with the same rows held out in every pass.

use foldhash::HashSet;
use mercer_core::Context;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::cell::number;
use crate::columns::drop_totals;
use crate::{Data, FitOptions, Rereadable, Result, limits};

/// A feature with more distinct cells than this is left to chance in a sample.
const FEW_VALUES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Passes<'a> {
    pub file: &'a Rereadable,
    pub options: &'a FitOptions,
    pub ctx: &'a Context,
}

/// A run of rows.
pub(super) struct Chunk {
    pub data: Data,
    /// The positions in `data` of the rows to fit to, and of those to score on.
    pub kept: Vec<usize>,
    pub held: Vec<usize>,
    /// What was left out of it, in words.
    pub note: Option<String>,
}

/// What one look at the text shows. Only rows that will be fitted to count, and are numbered.
#[derive(Default)]
pub(super) struct Census {
    pub rows: usize,
    /// What the file would take in memory.
    pub bytes: f64,
    /// The first row with each class, and with each value of a column that has few.
    pub witnesses: Vec<usize>,
}

impl Passes<'_> {
    /// Visits each chunk in turn.
    pub fn each(&self, mut visit: impl FnMut(Chunk) -> Result<()>) -> Result<()> {
        let (mut chunks, mut first) = (self.file.reader(self.ctx)?.peekable(), 0);
        while let Some(data) = chunks.next() {
            let mut data = data?;
            let note = chunks.peek().is_none().then(|| drop_totals(&mut data)).flatten();
            let group = data.column_of(&self.options.columns.group)?;
            let is_held = |row: usize, share: f64| {
                let hash = |column| crc32fast::hash(data.cell(row, column).as_bytes()).into();
                let key = group.map_or((first + row) as u64, hash);
                let seed = self.options.seed.rotate_left(32) ^ key;
                Xoshiro256PlusPlus::seed_from_u64(seed).random::<f64>() < share
            };
            let (held, kept) = (0..data.len())
                .partition(|&row| self.options.holdout.is_some_and(|share| is_held(row, share)));
            first += data.len();
            visit(Chunk { data, kept, held, note })?;
        }
        Ok(())
    }

    pub fn census(&self) -> Result<Census> {
        // For each column, until it has too many, its distinct cells and their first rows.
        let mut columns: Vec<Option<(HashSet<String>, Vec<usize>)>> = Vec::new();
        let mut census = Census::default();
        self.each(|chunk| {
            let (rows, target) = (self.usable(&chunk)?, self.target(&chunk.data)?);
            columns.resize(chunk.data.names().len(), Some(Default::default()));
            for (column, seen) in columns.iter_mut().enumerate() {
                let most = if Some(column) == target { 2 * limits::CLASSES } else { FEW_VALUES };
                for (number, &row) in (census.rows..).zip(&rows) {
                    let Some((cells, firsts)) = seen else { break };
                    let cell = chunk.data.cell(row, column);
                    if firsts.len() > most {
                        *seen = None;
                    } else if !cells.contains(cell) {
                        cells.insert(cell.into());
                        firsts.push(number);
                    }
                }
            }
            census.rows += rows.len();
            census.bytes += chunk.data.bytes_to_fit() as f64;
            Ok(())
        })?;
        census.witnesses = columns.into_iter().flatten().flat_map(|(_, firsts)| firsts).collect();
        Ok(census)
    }

    /// For each list of rows, rising and numbered as in the [`Census`], a copy of those rows.
    pub fn gather<const N: usize>(&self, mut lists: [&[usize]; N]) -> Result<[Vec<Data>; N]> {
        let (mut parts, mut first) = ([(); N].map(|()| Vec::new()), 0);
        self.each(|chunk| {
            let rows = self.usable(&chunk)?;
            for (list, parts) in lists.iter_mut().zip(&mut parts) {
                let (here, later) =
                    list.split_at(list.partition_point(|&n| n < first + rows.len()));
                parts.push(
                    chunk.data.select(&Vec::from_iter(here.iter().map(|n| rows[n - first])))?,
                );
                *list = later;
            }
            first += rows.len();
            Ok(())
        })?;
        Ok(parts)
    }

    /// The kept rows that have a target and some weight, as far as their text shows.
    fn usable(&self, Chunk { data, kept, .. }: &Chunk) -> Result<Vec<usize>> {
        let columns = &self.options.columns;
        let (target, weight) = (self.target(data)?, data.column_of(&columns.weight)?);
        let is_usable = |&row: &usize| {
            target.is_none_or(|column| !columns.gaps.in_text(data.cell(row, column)))
                && weight.is_none_or(|column| number::plain(data.cell(row, column)) != Some(0.0))
        };
        Ok(kept.iter().copied().filter(is_usable).collect())
    }

    fn target(&self, data: &Data) -> Result<Option<usize>> {
        Ok(data.column_of(&self.options.columns.target)?.or(data.sparse().map(|_| 0)))
    }
}

impl Chunk {
    /// The rows to fit to.
    pub fn training(mut self) -> Data {
        if !self.held.is_empty() {
            self.data.keep(&self.kept);
        }
        self.data
    }
}
