//! Kernels on text. A letter is a Unicode scalar value, compared exactly.

use std::collections::HashMap;

use mercer_core::{Result, Scalar, require};

use crate::{ByPosition, PairwiseKernel};

/// Σᵤ #(u in x) × #(u in z) over the strings u of one length, counting overlapping occurrences
/// (Leslie, Eskin and Noble, 2002).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spectrum {
    length: usize,
}

impl Spectrum {
    /// Compares substrings of `length` letters, which must be at least 1.
    pub fn new(length: usize) -> Result<Self> {
        Ok(Self { length: require::that("length", length, length > 0, "at least 1")? })
    }

    /// The cosine of the angle between the features, so that long texts do not dominate.
    pub fn normalized(self) -> NormalizedPairwise<Self> {
        NormalizedPairwise(self)
    }

    /// How often each substring occurs in `text`, by its number. New ones get the next numbers.
    fn counts<'a>(
        &self,
        text: &'a str,
        numbers: &mut HashMap<&'a str, usize>,
    ) -> Vec<(usize, f64)> {
        let boundaries = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        let number = |(start, end)| {
            let next = numbers.len();
            *numbers.entry(&text[start..end]).or_insert(next)
        };
        let mut found: Vec<usize> =
            boundaries().zip(boundaries().skip(self.length)).map(number).collect();
        found.sort_unstable();
        found.chunk_by(PartialEq::eq).map(|same| (same[0], same.len() as f64)).collect()
    }
}

impl<T: AsRef<str> + ?Sized> PairwiseKernel<T> for Spectrum {
    fn between(&self, x: &T, z: &T) -> f64 {
        let numbers = &mut HashMap::new();
        matches(&self.counts(x.as_ref(), numbers), &self.counts(z.as_ref(), numbers))
    }

    fn prepare<'a>(&self, x: &[&'a T], z: &[&'a T]) -> Option<ByPosition<'a>> {
        let numbers = &mut HashMap::new();
        let [x, z] = [x, z].map(|texts| {
            Vec::from_iter(texts.iter().map(|&text| self.counts(text.as_ref(), numbers)))
        });
        Some(Box::new(move |i, j| matches(&x[i], &z[j])))
    }
}

/// The inner product of two lists of counts, merged with no branch to mispredict.
fn matches(x: &[(usize, f64)], z: &[(usize, f64)]) -> f64 {
    let (mut i, mut j, mut sum) = (0, 0, 0.0);
    while let (Some(&(ours, a)), Some(&(theirs, b))) = (x.get(i), z.get(j)) {
        sum += f64::from(ours == theirs) * a * b;
        i += usize::from(ours <= theirs);
        j += usize::from(theirs <= ours);
    }
    sum
}

/// The gap-weighted subsequence kernel: Σ λ^(span in x + span in z) over all pairs of occurrences
/// of a common subsequence of one length (Lodhi and others, 2002).
///
/// A pair takes time in proportion to length × |x| × |z|.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subsequence {
    length: usize,
    decay: f64,
}

impl Subsequence {
    /// Compares subsequences of `length` letters, at least 1, with 0 < λ = `decay` ≤ 1.
    pub fn new(length: usize, decay: f64) -> Result<Self> {
        Ok(Self {
            length: require::that("length", length, length > 0, "at least 1")?,
            decay: require::that("decay", decay, decay > 0.0 && decay <= 1.0, "in (0, 1]")?,
        })
    }

    /// The cosine of the angle between the features, so that long texts do not dominate.
    pub fn normalized(self) -> NormalizedPairwise<Self> {
        NormalizedPairwise(self)
    }

    fn weigh_matches(&self, x: &[char], z: &[char]) -> f64 {
        // One order for both ways round, so that the kernel is symmetric to the last bit.
        let (x, z) = if (x.len(), x) < (z.len(), z) { (z, x) } else { (x, z) };
        if self.length > z.len() {
            return 0.0;
        }
        // open[m][j] weighs the common subsequences of m letters in the x read so far and the first
        // j letters of z, with their spans running on to the end of both.
        let mut open = vec![vec![0.0; z.len()]; self.length];
        open[0].fill(1.0);
        let (decay, both, mut sum) = (self.decay, self.decay.powi(2), 0.0);
        for &letter in x {
            let closed = |other: char, open: f64| if other == letter { both * open } else { 0.0 };
            sum += z.iter().zip(&open[self.length - 1]).map(|(&c, &w)| closed(c, w)).sum::<f64>();
            for m in (1..self.length).rev() {
                let (shorter, longer) = open.split_at_mut(m);
                let mut ending_here = 0.0;
                for ((&other, &before), after) in
                    z.iter().zip(&shorter[m - 1]).zip(&mut longer[0][1..])
                {
                    ending_here = decay * ending_here + closed(other, before);
                    *after = decay * *after + ending_here;
                }
            }
        }
        sum
    }
}

impl<T: AsRef<str> + ?Sized> PairwiseKernel<T> for Subsequence {
    fn between(&self, x: &T, z: &T) -> f64 {
        self.weigh_matches(&letters(x), &letters(z))
    }

    fn prepare<'a>(&self, x: &[&'a T], z: &[&'a T]) -> Option<ByPosition<'a>> {
        let (kernel, [x, z]) =
            (*self, [x, z].map(|texts| Vec::from_iter(texts.iter().map(letters))));
        Some(Box::new(move |i, j| kernel.weigh_matches(&x[i], &z[j])))
    }
}

fn letters(text: &(impl AsRef<str> + ?Sized)) -> Vec<char> {
    text.as_ref().chars().collect()
}

/// k(x, z) / √(k(x, x) k(z, z)), and 0 where either is 0, for any [`PairwiseKernel`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalizedPairwise<K>(pub K);

impl<T: ?Sized, K: PairwiseKernel<T>> PairwiseKernel<T> for NormalizedPairwise<K> {
    fn between(&self, x: &T, z: &T) -> f64 {
        let norm = |point| self.0.between(point, point).sqrt();
        self.0.between(x, z).div_or_zero(norm(x) * norm(z))
    }

    fn prepare<'a>(&self, x: &[&'a T], z: &[&'a T]) -> Option<ByPosition<'a>> {
        let inner = self.0.prepare(x, z)?;
        let norm = |&point: &&T| self.0.between(point, point).sqrt();
        let [x, z] = [x, z].map(|points| Vec::from_iter(points.iter().map(norm)));
        Some(Box::new(move |i, j| inner(i, j).div_or_zero(x[i] * z[j])))
    }
}
