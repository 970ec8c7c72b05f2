//! Kernel rows kept for reuse, where computing a value costs far more than reading it.

mod store;

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use mercer_core::{Context, Draft, Gram, Result, Term};
use mercer_simd::{Stored, threads};

use self::store::{Segment, Store};

/// The multiplications that take as long as reading a kept value.
const READ: usize = 48;

/// Keeping a value takes fresh memory, which is worth it only for values that cost this much, or
/// that several pairs of groups will read.
const DEAR: usize = 400;
const DEAR_IF_SHARED: usize = 160;

/// Rows computed in one task.
const CHUNK: usize = 96;

/// The most numbers computed at once, before they are moved into the cache.
const BATCH: usize = 4 << 20;

/// The single-precision rows of a square matrix, within half of the memory budget.
///
/// The points are divided into groups, such as classes, and a row is kept a group at a time. So a
/// row's values against its own class, computed for one pair of classes, serve all other pairs.
/// What is cached never changes a result, only how soon it comes.
pub struct RowCache<'a> {
    exact: &'a dyn Gram,
    groups: &'a [Vec<usize>],
    /// For each group, the draft of every row against it.
    drafts: Vec<Box<dyn Gram + 'a>>,
    draft: Option<&'a Draft<'a>>,
    store: Mutex<Store>,
    context: Context,
}

struct CachedGram<'a> {
    draft: &'a Draft<'a>,
    cache: &'a RowCache<'a>,
    groups: Vec<usize>,
    points: Vec<usize>,
    exact: Box<dyn Gram + 'a>,
}

/// Some columns of the draft of a [`CachedGram`].
struct CachedDraft<'a> {
    whole: &'a CachedGram<'a>,
    columns: Option<Vec<usize>>,
    /// The draft of every point against these columns, with no cache.
    direct: Box<dyn Gram + 'a>,
}

impl RowCache<'_> {
    /// Runs `work` with an empty cache of `gram`, or, if its values are cheap or it has no draft,
    /// with one that keeps nothing. No point may be in two `groups`.
    pub fn with<R>(
        gram: &dyn Gram,
        groups: &[Vec<usize>],
        context: &Context,
        work: impl FnOnce(&RowCache<'_>) -> R,
    ) -> R {
        // A solver goes over a small matrix several times, and takes all of it each time.
        let is_small = gram.nrows() <= Draft::WORTHWHILE;
        let stored = is_small.then(|| Stored::if_quicker(gram, context).ok().flatten()).flatten();
        let gram = Stored::or(&stored, gram);
        let draft = if gram.cost() >= if groups.len() > 2 { DEAR_IF_SHARED } else { DEAR }
            && gram.nrows() > Draft::WORTHWHILE
        {
            gram.draft()
        } else {
            None
        };
        let drafts = draft
            .iter()
            .flat_map(|draft| groups.iter().map(|group| draft.gram.columns(group)))
            .collect();
        work(&RowCache {
            exact: gram,
            groups,
            drafts,
            draft: draft.as_ref(),
            store: Mutex::default(),
            context: context.clone(),
        })
    }

    /// The square matrix of these groups, one after another, whose [`draft`](Gram::draft) goes through
    /// the cache. When it is dropped, so are the values between different groups.
    pub fn of_groups(&self, groups: &[usize]) -> Box<dyn Gram + '_> {
        let points: Vec<usize> =
            groups.iter().flat_map(|&group| &self.groups[group]).copied().collect();
        let exact = self.exact.restrict(&points, &points);
        match self.draft {
            Some(draft) => {
                Box::new(CachedGram { cache: self, draft, groups: groups.to_vec(), points, exact })
            }
            None => exact,
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The rows of `points` against `group`, computing together those that are not kept.
    fn fetch(&self, points: &[usize], group: usize) -> Result<Vec<Segment>> {
        let kept = self.store().look_up(points, group);
        let missing: Vec<usize> = points
            .iter()
            .zip(&kept)
            .filter(|(_, kept)| kept.is_none())
            .map(|(&point, _)| point)
            .collect();
        let (len, draft) = (self.groups[group].len(), &self.drafts[group]);
        let work = (missing.len() * len).saturating_mul(draft.cost());
        // Fresh memory is slow to touch, so each thread moves its own rows into it.
        let computed = threads::map(&self.context, work, missing.chunks(CHUNK), |rows| {
            let mut values = vec![0.0; rows.len() * len];
            draft.fill_f32(rows, &mut values)?;
            Ok(Vec::from_iter(
                (0..rows.len()).map(|row| Segment::from(&values[row * len..][..len])),
            ))
        })?;
        let computed = computed.concat();
        let mut store = self.store();
        for (&point, segment) in missing.iter().zip(&computed) {
            store.insert((point, group), segment, self.context.memory() / 2);
        }
        let mut computed = computed.into_iter();
        Ok(kept.into_iter().filter_map(|kept| kept.or_else(|| computed.next())).collect())
    }
}

impl Drop for CachedGram<'_> {
    fn drop(&mut self) {
        let mut store = self.cache.store();
        for &own in &self.groups {
            for &other in self.groups.iter().filter(|&&other| other != own) {
                self.cache.groups[own].iter().for_each(|&point| store.remove(&(point, other)));
            }
        }
    }
}

impl Gram for CachedGram<'_> {
    fn nrows(&self) -> usize {
        self.points.len()
    }

    fn ncols(&self) -> usize {
        self.points.len()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        self.exact.entry(row, column)
    }

    fn fill(&self, rows: &[usize], out: &mut [f64]) -> Result<()> {
        self.exact.fill(rows, out)
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        self.exact.combine(terms, out)
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        self.exact.columns(columns)
    }

    fn restrict(&self, rows: &[usize], columns: &[usize]) -> Box<dyn Gram + '_> {
        self.exact.restrict(rows, columns)
    }

    fn draft(&self) -> Option<Draft<'_>> {
        Some(Draft {
            gram: Box::new(CachedDraft {
                whole: self,
                columns: None,
                direct: self.draft.gram.columns(&self.points),
            }),
            error: self.draft.error,
        })
    }

    fn features(&self, at_most: usize) -> Option<Vec<Cow<'_, [f64]>>> {
        self.exact.features(at_most)
    }

    fn cost(&self) -> usize {
        self.exact.cost()
    }
}

impl CachedDraft<'_> {
    fn column(&self, column: usize) -> usize {
        self.columns.as_ref().map_or(column, |columns| columns[column])
    }
}

impl Gram for CachedDraft<'_> {
    fn nrows(&self) -> usize {
        self.whole.nrows()
    }

    fn ncols(&self) -> usize {
        self.columns.as_ref().map_or(self.whole.ncols(), Vec::len)
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        self.whole.entry(row, self.column(column))
    }

    /// Reads the rows that are kept. The rest are computed for these columns alone and not kept,
    /// since a solver asks for rows that it then has no use for.
    fn fill_f32(&self, rows: &[usize], out: &mut [f32]) -> Result<()> {
        let CachedGram { cache, groups, points, .. } = self.whole;
        let ncols = self.ncols().max(1);
        let row_points: Vec<usize> = rows.iter().map(|&row| points[row]).collect();

        // Picking values out of kept rows misses the processor's caches on nearly every one.
        if self.cost() < DEAR {
            return self.direct.fill_f32(&row_points, out);
        }
        let kept: Vec<_> =
            groups.iter().map(|&group| cache.store().look_up(&row_points, group)).collect();
        // For each group, the offsets to read and their columns, in the order of memory.
        let mut places = vec![Vec::new(); groups.len()];
        for column in 0..self.ncols() {
            let (mut part, mut offset) = (0, self.column(column));
            while offset >= cache.groups[groups[part]].len() {
                offset -= cache.groups[groups[part]].len();
                part += 1;
            }
            places[part].push((offset as u32, column as u32));
        }
        places.iter_mut().for_each(|places| places.sort_unstable());
        let (present, gaps): (Vec<_>, Vec<_>) = out
            .chunks_mut(ncols)
            .enumerate()
            .partition(|&(row, _)| kept.iter().all(|kept| kept[row].is_some()));
        threads::for_each(&cache.context, 64 * present.len() * ncols, present, |(row, out)| {
            for (segment, places) in
                kept.iter().filter_map(|kept| kept[row].as_deref()).zip(&places)
            {
                places
                    .iter()
                    .for_each(|&(offset, column)| out[column as usize] = segment[offset as usize]);
            }
            Ok(())
        })?;
        let missing = Vec::from_iter(gaps.iter().map(|&(row, _)| row_points[row]));
        let mut values = vec![0.0; missing.len() * ncols];
        self.direct.fill_f32(&missing, &mut values)?;
        gaps.into_iter()
            .zip(values.chunks(ncols))
            .for_each(|((_, gap), values)| gap.copy_from_slice(values));
        Ok(())
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        const SPAN: usize = 2048;
        let CachedGram { cache, groups, points, .. } = self.whole;
        // A kept row is read whole, so a few of its values are quicker to compute again.
        if self.ncols() * self.cost() <= points.len() * READ {
            let of_points = terms.iter().map(|term| Term { row: points[term.row], ..*term });
            return self.direct.combine(&Vec::from_iter(of_points), out);
        }
        let outputs = out.len() / self.ncols().max(1);
        let mut all = vec![0.0; outputs * points.len()];
        let mut start = 0;
        for &group in groups {
            let len = cache.groups[group].len();
            let batch = BATCH.min(cache.context.memory() / 128) / len.max(1);
            for terms in terms.chunks(batch.max(1)) {
                let segments = cache
                    .fetch(&Vec::from_iter(terms.iter().map(|term| points[term.row])), group)?;
                for (output, all) in all.chunks_mut(points.len()).enumerate() {
                    let rows =
                        terms.iter().zip(&segments).filter(|(term, _)| term.output == output);
                    let rows =
                        Vec::from_iter(rows.map(|(term, segment)| (term.weight, &**segment)));
                    let spans = all[start..][..len].chunks_mut(SPAN).enumerate();
                    threads::for_each(
                        &cache.context,
                        READ * rows.len() * len,
                        spans,
                        |(span, sums)| {
                            mercer_simd::add_rows(sums, &rows, span * SPAN);
                            Ok(())
                        },
                    )?;
                }
            }
            start += len;
        }
        for (out, all) in out.chunks_mut(self.ncols().max(1)).zip(all.chunks(points.len().max(1))) {
            out.iter_mut().enumerate().for_each(|(column, sum)| *sum += all[self.column(column)]);
        }
        Ok(())
    }

    fn columns(&self, columns: &[usize]) -> Box<dyn Gram + '_> {
        let direct = self.direct.columns(columns);
        let columns = Some(columns.iter().map(|&column| self.column(column)).collect());
        Box::new(CachedDraft { whole: self.whole, columns, direct })
    }

    fn cost(&self) -> usize {
        self.whole.cost()
    }
}
