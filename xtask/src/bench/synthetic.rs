//! Seeded data, which needs no set-up.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{StandardNormal, Zipf};

use crate::Result;
use crate::data::{Dataset, Source, Split};

const TEST_ROWS: usize = 5_000;

/// Standard normal features, at least four, and a smooth function of them plus noise.
pub fn regression(rows: usize, columns: usize) -> Source {
    seeded(rows, move |count, rng| draw_normal(count, columns, noisy_signal, rng))
}

/// More rows like those of [`regression`], for data that is made a part at a time.
pub fn regression_rows(rows: usize, columns: usize, seed: u64) -> Result<Split> {
    draw_normal(rows, columns, noisy_signal, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// The sign of [`regression`]'s target, as classes 0 and 1: about one label in twenty is noise.
pub fn two_classes(rows: usize, columns: usize) -> Source {
    normal(rows, columns, |x, rng| f64::from(noisy_signal(x, rng) > 0.0))
}

/// A normal cloud for each class, overlapping a little.
pub fn clouds(rows: usize, columns: usize, classes: usize) -> Source {
    seeded(rows, move |count, rng| {
        let mut same_for_both_splits = ChaCha8Rng::seed_from_u64(1);
        let centres = gaussians(classes * columns, &mut same_for_both_splits);
        let noise = gaussians(count * columns, rng);
        let values = noise.iter().zip(centres.iter().cycle()).map(|(x, centre)| x + 0.8 * centre);
        Split::dense(columns, values.collect(), (0..count).map(|i| (i % classes) as f64).collect())
    })
}

/// Two [`clouds`], with one label in twenty flipped.
pub fn noisy(rows: usize, columns: usize) -> Source {
    clouds(rows, columns, 2).map(|mut data| {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let labels = data.train.y.iter_mut().chain(&mut data.test.y);
        labels.filter(|_| rng.random_bool(0.05)).for_each(|label| *label = 1.0 - *label);
        Ok(data)
    })
}

/// A normal cloud (class 1), in which every twentieth row is twice as far out (class −1).
pub fn outliers(rows: usize, columns: usize) -> Source {
    normal(rows, columns, |x, rng| {
        let is_outlier = rng.random_bool(0.05);
        x.iter_mut().filter(|_| is_outlier).for_each(|value| *value *= 2.0);
        if is_outlier { -1.0 } else { 1.0 }
    })
}

/// Damped word counts, scaled to length 1, of 100-word documents that follow Zipf's law. Among the
/// uncommon words, one class leans to the even ones and the other to the odd.
pub fn text(rows: usize, words: usize) -> Source {
    seeded(rows, move |count, rng| {
        let zipf = Zipf::new(words as f64, 1.0)?;
        let document = |row: usize| {
            let mut counts = BTreeMap::new();
            for _ in 0..100 {
                let word = rng.sample(zipf) as u32 - 1;
                let is_topical = word >= 50 && rng.random_bool(0.2);
                let word = if is_topical { word & !1 | (row % 2) as u32 } else { word };
                *counts.entry(word).or_insert(0.0) += 1.0;
            }
            let weights: Vec<(u32, f64)> =
                counts.into_iter().map(|(word, count)| (word, 1.0 + f64::ln(count))).collect();
            let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
            weights.into_iter().map(|(word, weight)| (word, weight / length)).collect()
        };
        let documents: Vec<_> = (0..count).map(document).collect();
        Split::sparse(words, &documents, (0..count).map(|row| (row % 2) as f64).collect())
    })
}

/// [`text`] with a rating: its class, plus noise.
pub fn rated_text(rows: usize, words: usize) -> Source {
    text(rows, words).map(|mut data| {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let ratings = data.train.y.iter_mut().chain(&mut data.test.y);
        ratings.for_each(|rating| *rating += 0.2 * gaussian(&mut rng));
        Ok(data)
    })
}

type Target = fn(&mut [f64], &mut ChaCha8Rng) -> f64;

fn noisy_signal(x: &mut [f64], rng: &mut ChaCha8Rng) -> f64 {
    (2.0 * x[0]).sin() + 0.5 * x[1] * x[2] + x[3] + 0.2 * gaussian(rng)
}

fn normal(rows: usize, columns: usize, target: Target) -> Source {
    seeded(rows, move |count, rng| draw_normal(count, columns, target, rng))
}

fn draw_normal(rows: usize, columns: usize, target: Target, rng: &mut ChaCha8Rng) -> Result<Split> {
    let mut values = gaussians(rows * columns, rng);
    let y = values.chunks_mut(columns).map(|x| target(x, rng)).collect();
    Split::dense(columns, values, y)
}

fn seeded(rows: usize, draw: impl Fn(usize, &mut ChaCha8Rng) -> Result<Split> + 'static) -> Source {
    Source::seeded(move |seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Ok(Dataset { train: draw(rows, &mut rng)?, test: draw(TEST_ROWS.min(rows), &mut rng)? })
    })
}

fn gaussian(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn gaussians(count: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
    (0..count).map(|_| gaussian(rng)).collect()
}
