//! Kernels on text. A letter is a Unicode scalar value, compared exactly.

use std::cmp::Ordering;

use mercer_core::{Result, Scalar, require};

use crate::PairwiseKernel;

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

    fn sorted_substrings<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let boundaries = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        let spans = boundaries().zip(boundaries().skip(self.length));
        let mut substrings: Vec<&str> = spans.map(|(start, end)| &text[start..end]).collect();
        substrings.sort_unstable();
        substrings
    }

    fn count_matches(&self, x: &str, z: &str) -> f64 {
        let (x, z) = (self.sorted_substrings(x), self.sorted_substrings(z));
        let (mut x, mut z) = (x.chunk_by(PartialEq::eq), z.chunk_by(PartialEq::eq));
        let (mut sum, mut heads) = (0.0, (x.next(), z.next()));
        while let (Some(ours), Some(theirs)) = heads {
            match ours[0].cmp(theirs[0]) {
                Ordering::Less => heads.0 = x.next(),
                Ordering::Greater => heads.1 = z.next(),
                Ordering::Equal => {
                    sum += ours.len() as f64 * theirs.len() as f64;
                    heads = (x.next(), z.next());
                }
            }
        }
        sum
    }
}

impl<T: AsRef<str> + ?Sized> PairwiseKernel<T> for Spectrum {
    fn between(&self, x: &T, z: &T) -> f64 {
        self.count_matches(x.as_ref(), z.as_ref())
    }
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

    fn weigh_matches(&self, x: &str, z: &str) -> f64 {
        // One order for both ways round, so that the kernel is symmetric to the last bit.
        let (x, z) = if (x.len(), x) < (z.len(), z) { (z, x) } else { (x, z) };
        let z: Vec<char> = z.chars().collect();
        if self.length > z.len() {
            return 0.0;
        }
        // open[m][j] weighs the common subsequences of m letters in the x read so far and the first
        // j letters of z, with their spans running on to the end of both.
        let mut open = vec![vec![0.0; z.len()]; self.length];
        open[0].fill(1.0);
        let (decay, both, mut sum) = (self.decay, self.decay.powi(2), 0.0);
        for letter in x.chars() {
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
        self.weigh_matches(x.as_ref(), z.as_ref())
    }
}

/// k(x, z) / √(k(x, x) k(z, z)), and 0 where either is 0, for any [`PairwiseKernel`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalizedPairwise<K>(pub K);

impl<T: ?Sized, K: PairwiseKernel<T>> PairwiseKernel<T> for NormalizedPairwise<K> {
    fn between(&self, x: &T, z: &T) -> f64 {
        let norm = |point| self.0.between(point, point).sqrt();
        self.0.between(x, z).div_or_zero(norm(x) * norm(z))
    }
}
