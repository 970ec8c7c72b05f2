//! An inverted index over rare features, so that a pair of points costs only what they share.

use mercer_simd::tile::Summand;
use mercer_simd::{Line, Real};

#[derive(Clone, Copy, Default)]
pub(super) struct RareEntry<T> {
    pub feature: u32,
    pub point: u32,
    pub value: T,
}

pub(super) struct RareIndex<T> {
    /// Where each feature starts in `postings`.
    starts: Vec<u32>,
    /// A bit for each feature that has postings: small enough to stay in cache, unlike `starts`.
    present: Vec<u64>,
    postings: Vec<(u32, T)>,
}

impl<T: Real> RareIndex<T> {
    pub fn new(features: usize, entries: &[RareEntry<T>]) -> Self {
        let (mut starts, mut present) = (vec![0; features + 1], vec![0; features.div_ceil(64)]);
        for entry in entries {
            starts[entry.feature as usize] += 1;
            present[entry.feature as usize / 64] |= 1 << (entry.feature % 64);
        }
        let mut end = 0;
        for count in &mut starts {
            end += *count;
            *count = end;
        }
        let mut postings = vec![(0, T::default()); entries.len()];
        for entry in entries.iter().rev() {
            let start = &mut starts[entry.feature as usize];
            *start -= 1;
            postings[*start as usize] = (entry.point, entry.value);
        }
        Self { starts, present, postings }
    }

    /// Adds the summand of each feature that an indexed point shares with one of a panel's.
    pub fn add_matches(&self, summand: Summand, panel: &[RareEntry<T>], sums: &mut [Line<T>]) {
        for &RareEntry { feature, point: lane, value: z } in panel {
            let (feature, lane) = (feature as usize, lane as usize % mercer_simd::LANES);
            if self.present[feature / 64] >> (feature % 64) & 1 == 0 {
                continue;
            }
            for &(row, x) in
                &self.postings[self.starts[feature] as usize..self.starts[feature + 1] as usize]
            {
                sums[row as usize].0[lane] += match summand {
                    Summand::Product => x * z,
                    other => T::of(other.of(x.into(), z.into())),
                };
            }
        }
    }
}
