//! Kernel rows kept for reuse, where computing a value costs far more than reading it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mercer_core::{Context, Draft, Gram, Result, Term};
use mercer_simd::threads;

/// Below this many multiplications, a value is recomputed as fast as it is read from memory.
const DEAR: usize = 96;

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
}

type Segment = Arc<[f32]>;

#[derive(Default)]
struct Store {
    /// By point and group, with the time of its last use.
    segments: HashMap<(usize, usize), (Segment, u64)>,
    clock: u64,
    bytes: usize,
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
        let draft = if gram.cost() >= DEAR && gram.nrows() > Draft::WORTHWHILE {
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
        let len = self.groups[group].len();
        let mut values = vec![0.0; missing.len() * len];
        self.drafts[group].fill_f32(&missing, &mut values)?;
        let computed: Vec<Segment> =
            (0..missing.len()).map(|row| values[row * len..][..len].into()).collect();
        let mut store = self.store();
        for (&point, segment) in missing.iter().zip(&computed) {
            store.insert((point, group), segment, self.context.memory() / 2);
        }
        let mut computed = computed.into_iter();
        Ok(kept.into_iter().filter_map(|kept| kept.or_else(|| computed.next())).collect())
    }
}

impl Store {
    fn look_up(&mut self, points: &[usize], group: usize) -> Vec<Option<Segment>> {
        self.clock += 1;
        let look_up = |&point| {
            let (segment, used) = self.segments.get_mut(&(point, group))?;
            *used = self.clock;
            Some(Arc::clone(segment))
        };
        points.iter().map(look_up).collect()
    }

    fn insert(&mut self, key: (usize, usize), segment: &Segment, budget: usize) {
        if self.segments.insert(key, (Arc::clone(segment), self.clock)).is_none() {
            self.bytes += size_of_val(&**segment);
        }
        if self.bytes > budget {
            // Dropping the least recently used eighth at once spreads the cost of finding it.
            let mut by_age: Vec<_> =
                self.segments.iter().map(|(&key, &(_, used))| (used, key)).collect();
            let eighth = by_age.len() / 8;
            by_age.select_nth_unstable(eighth);
            by_age[..=eighth].iter().for_each(|(_, key)| self.remove(key));
        }
    }

    fn remove(&mut self, key: &(usize, usize)) {
        if let Some((segment, _)) = self.segments.remove(key) {
            self.bytes -= size_of_val(&*segment);
        }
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
            gram: Box::new(CachedDraft { whole: self, columns: None }),
            error: self.draft.error,
        })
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
        let kept: Vec<_> =
            groups.iter().map(|&group| cache.store().look_up(&row_points, group)).collect();
        let locate = |column: usize| {
            let (mut part, mut offset) = (0, self.column(column));
            while offset >= cache.groups[groups[part]].len() {
                offset -= cache.groups[groups[part]].len();
                part += 1;
            }
            (part, offset)
        };
        let places: Vec<(usize, usize)> = (0..self.ncols()).map(locate).collect();
        let (mut missing, mut gaps) = (Vec::new(), Vec::new());
        for (row, out) in out.chunks_mut(ncols).enumerate() {
            match kept.iter().map(|kept| kept[row].as_deref()).collect::<Option<Vec<&[f32]>>>() {
                Some(parts) => out
                    .iter_mut()
                    .zip(&places)
                    .for_each(|(value, &(part, offset))| *value = parts[part][offset]),
                None => {
                    missing.push(row_points[row]);
                    gaps.push(out);
                }
            }
        }
        let column_points: Vec<usize> =
            (0..self.ncols()).map(|column| points[self.column(column)]).collect();
        let mut values = vec![0.0; missing.len() * ncols];
        self.whole.draft.gram.columns(&column_points).fill_f32(&missing, &mut values)?;
        gaps.into_iter()
            .zip(values.chunks(ncols))
            .for_each(|(gap, values)| gap.copy_from_slice(values));
        Ok(())
    }

    fn combine(&self, terms: &[Term], out: &mut [f64]) -> Result<()> {
        const SPAN: usize = 2048;
        let CachedGram { cache, groups, points, .. } = self.whole;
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
                    let spans = all[start..][..len].chunks_mut(SPAN).enumerate();
                    threads::for_each(
                        &cache.context,
                        8 * terms.len() * len,
                        spans,
                        |(span, sums)| {
                            for (term, segment) in terms
                                .iter()
                                .zip(&segments)
                                .filter(|(term, _)| term.output == output)
                            {
                                mercer_simd::add_scaled(sums, term.weight, &segment[span * SPAN..]);
                            }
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
        let columns = Some(columns.iter().map(|&column| self.column(column)).collect());
        Box::new(Self { whole: self.whole, columns })
    }

    fn cost(&self) -> usize {
        self.whole.cost()
    }
}
