//! The search for points on which a Gram matrix has a negative direction.
//!
//! Floats only suggest points and weights. They count once intervals confirm that cᵀKc < 0.

use std::collections::BTreeMap;
use std::rc::Rc;

use mercer_core::{DMatrix, DVector};
use mercer_symbolic::{Budget, Signs, Value, rational};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::patterns::{self, Pattern};
use super::space::{Space, lowest_direction, unit_diagonal};
use super::{Indefinite, Inputs, Subject};

/// An eigenvalue of the matrix scaled to a unit diagonal must be below minus this to be a lead.
const NOISE: f64 = 1e-11;

/// A lead below minus this is followed at once, since it makes a witness that floats can check.
const CLEAR: f64 = 1e-5;

/// The work that each stage may spend on confirming.
const EXACT_WORK: usize = 1_500_000;

const SCALES: [f64; 21] = [
    1.0, 0.5, 2.0, 0.25, 3.0, 0.1, 1.5, 0.7, 5.0, 10.0, 0.03, 30.0, 0.01, 100.0, 1e-3, 1e3, 1e-5,
    1e5, 1e-9, 1e9, 1e20,
];

pub(super) fn refute(subject: &Subject<'_>, inputs: Inputs) -> Option<Indefinite> {
    let mut search = Search {
        subject,
        inputs,
        spaces: BTreeMap::new(),
        leads: Vec::new(),
        floats: Budget::new(2_000_000),
        exact: Budget::new(EXACT_WORK),
    };
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let reach = search.reach();
    let around =
        |multiples: &[f64]| multiples.iter().map(|m| rounded(m * reach, 3)).collect::<Vec<_>>();
    let scales = [SCALES.to_vec(), around(&[0.01, 0.1, 0.3, 0.6, 1.0, 1.5, 2.5])].concat();
    let asymmetry = search.asymmetry(&mut rng);
    search
        .arrangements(&patterns::small(), &scales, &[0.0, 1.0, -1.0])
        .or(asymmetry)
        .or_else(|| search.at_random(&scales, &mut rng))
        .or_else(|| {
            search.arrangements(
                &patterns::large(),
                &around(&[0.25, 0.5, 0.75, 1.0, 1.2, 1.414, 2.0, 5.0]),
                &[0.0],
            )
        })
        .or_else(|| search.follow_leads())
        .or_else(|| search.differences(reach))
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    inputs: Inputs,
    spaces: BTreeMap<usize, Option<Rc<Space>>>,
    /// Points whose lowest eigenvalue is only faintly negative.
    leads: Vec<(f64, Rc<Space>, Pattern)>,
    floats: Budget,
    exact: Budget,
}

impl Search<'_> {
    /// Room for patterns of this dimension, if the inputs have it.
    fn space(&mut self, dimension: usize) -> Option<Rc<Space>> {
        let Subject { picked, reads_all, .. } = self.subject;
        let count = dimension.max(picked.len().min(32));
        let needed = picked.last().map_or(1, |last| last + 1);
        let width = self.inputs.dimension.unwrap_or(needed.max(count));
        (count <= width && width <= 10_000_000 && (*reads_all || count <= picked.len().max(1)))
            .then_some(())?;
        let make = || Space::new(self.subject, count, width).map(Rc::new);
        self.spaces.entry(count).or_insert_with(make).clone()
    }

    /// About how far from the origin the function first changes by half.
    fn reach(&mut self) -> f64 {
        let Some(space) = self.space(1) else { return 1.0 };
        let at = |step: f64| {
            space.estimate(&vec![0.0; space.columns.len()], &vec![step; space.columns.len()])
        };
        let steps = (-600..600)
            .map(|k| 1.1f64.powi(k))
            .take_while(|_| self.floats.spend(space.program.size() / 64).is_ok());
        let has_changed = |step: &f64| (at(*step) / at(0.0) - 1.0).abs() >= 0.5;
        let Some(coarse) = steps.into_iter().find(has_changed).filter(|&step| step > 1e-24) else {
            return 1.0;
        };
        (900..=1000)
            .map(|share| coarse * f64::from(share) / 1000.0)
            .find(has_changed)
            .unwrap_or(coarse)
    }

    /// Each pattern at each scale, moved along the diagonal by each offset, and on each axis.
    fn arrangements(
        &mut self,
        patterns: &[Pattern],
        scales: &[f64],
        offsets: &[f64],
    ) -> Option<Indefinite> {
        for pattern in patterns {
            let Some(space) = self.space(pattern[0].len()) else { continue };
            let (used, count) = (pattern[0].len(), space.columns.len());
            let lowest = if self.inputs.non_negative {
                pattern.iter().flatten().fold(0.0, |low: f64, &v| low.min(v))
            } else {
                0.0
            };
            let offsets: Vec<_> = offsets
                .iter()
                .filter(|&&offset| offset >= 0.0 || !self.inputs.non_negative)
                .collect();
            for (&scale, &offset) in
                scales.iter().flat_map(|scale| offsets.iter().map(move |offset| (scale, *offset)))
            {
                for turn in 0..(count - used + 1).min(4) {
                    let entry = |point: &[f64], k: usize| {
                        rounded(
                            (point.get(k.wrapping_sub(turn)).unwrap_or(&0.0) + offset - lowest)
                                * scale,
                            6,
                        )
                    };
                    let points: Pattern = pattern
                        .iter()
                        .map(|point| (0..count).map(|k| entry(point, k)).collect())
                        .collect();
                    if let Some(witness) = self.consider(&space, points) {
                        return Some(witness);
                    }
                }
            }
        }
        None
    }

    /// Random points, and then a random walk from them that lowers the lowest eigenvalue.
    fn at_random(&mut self, scales: &[f64], rng: &mut ChaCha8Rng) -> Option<Indefinite> {
        for trial in 0..240 {
            let Some(space) = self.space(1 + trial % 4) else { continue };
            let (scale, low) = (
                scales[trial / 4 % scales.len()],
                if self.inputs.non_negative || trial % 5 == 4 { 0.0 } else { -2.0 },
            );
            let mut entry = || rounded(scale * rng.random_range(low..2.0), 2);
            let mut points: Pattern = (0..4 + trial % 7)
                .map(|_| space.columns.iter().map(|_| entry()).collect())
                .collect();
            let lowest =
                |points: &Pattern| Some(lowest_direction(&space.gram(points, &self.floats)?)?.0);
            let mut best = lowest(&points).unwrap_or(f64::INFINITY);
            for _ in 0..if trial < 12 && best > -CLEAR { 60 } else { 0 } {
                let mut next = points.clone();
                let moved = rng.random_range(0..next.len());
                next[moved].iter_mut().for_each(|v| {
                    *v = rounded((*v + scale * rng.random_range(-0.5..0.5)).max(low * 1e30), 3)
                });
                if let Some(value) = lowest(&next).filter(|&value| value < best) {
                    (points, best) = (next, value);
                }
            }
            if let Some(witness) = self.consider(&space, points) {
                return Some(witness);
            }
        }
        None
    }

    fn consider(&mut self, space: &Rc<Space>, points: Pattern) -> Option<Indefinite> {
        let gram = space.gram(&points, &self.floats)?;
        // A Cholesky factorisation clears most matrices far more cheaply than their eigenvalues.
        let shifted =
            unit_diagonal(&gram).0 + DMatrix::identity(points.len(), points.len()) * NOISE;
        let (lowest, _) = shifted.cholesky().is_none().then(|| lowest_direction(&gram))??;
        if lowest < -CLEAR {
            return self.witness(space, points);
        }
        self.leads.push((lowest, space.clone(), points));
        None
    }

    fn follow_leads(&mut self) -> Option<Indefinite> {
        // Few points are cheaper to confirm, and less noisy.
        self.leads.sort_by(|a, b| (a.2.len() > 6).cmp(&(b.2.len() > 6)).then(a.0.total_cmp(&b.0)));
        self.exact = Budget::new(EXACT_WORK);
        self.leads.iter().take(8).find_map(|(_, space, points)| self.witness(space, points.clone()))
    }

    /// Keeps as few of the points as it can, gives them small whole weights, and confirms.
    fn witness(&self, space: &Space, points: Pattern) -> Option<Indefinite> {
        self.exact.spend(5000 + points.len().pow(3) / 32).ok()?;
        let gram = space.gram(&points, &self.exact)?;
        let part = |kept: &[usize]| gram.select_rows(kept).select_columns(kept);
        let (mut kept, (first, mut weights)) =
            (Vec::from_iter(0..points.len()), lowest_direction(&gram)?);
        let mut batch = kept.len() / 3;
        while batch > 0 {
            let mut order = Vec::from_iter(0..kept.len());
            order.sort_by(|&a, &b| {
                (weights[a].abs() * gram[(kept[a], kept[a])].abs().sqrt())
                    .total_cmp(&(weights[b].abs() * gram[(kept[b], kept[b])].abs().sqrt()))
            });
            let fewer: Vec<usize> = (0..kept.len())
                .filter(|at| !order[..batch].contains(at))
                .map(|at| kept[at])
                .collect();
            match lowest_direction(&part(&fewer)).filter(|(lowest, _)| *lowest < first / 20.0) {
                Some((_, direction)) => {
                    (batch, kept, weights) = (batch.min(fewer.len() - 1), fewer, direction)
                }
                None => batch /= 2,
            }
        }
        let (gram, weights) = (part(&kept), &weights / weights[weights.iamax()]);
        let form = |c: &DVector<f64>| c.dot(&(&gram * c)) / c.amax().powi(2);
        let whole = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 10.0, 20.0, 100.0, 1e3, 1e4, 1e6, 1e9]
            .map(|top| weights.map(|w| (w * top).round()));
        let chosen = whole
            .into_iter()
            .find(|c| form(c) < form(&weights) / 10.0)
            .unwrap_or_else(|| weights.clone());
        let (points, weights) = kept
            .iter()
            .zip(&chosen)
            .filter(|(_, w)| **w != 0.0)
            .map(|(&at, &w)| (points[at].clone(), w))
            .unzip();
        self.confirm(space, points, weights, if first < -CLEAR { 64 } else { Value::BITS })
    }

    fn confirm(
        &self,
        space: &Space,
        points: Pattern,
        mut weights: Vec<f64>,
        bits: u64,
    ) -> Option<Indefinite> {
        if *weights.first()? < 0.0 {
            weights.iter_mut().for_each(|w| *w = -*w);
        }
        let mut terms = Vec::new();
        for ((x, &a), (z, &b)) in points
            .iter()
            .zip(&weights)
            .flat_map(|x| points.iter().zip(&weights).map(move |z| (x, z)))
        {
            terms.push((
                rational::shortest(a)? * rational::shortest(b)?,
                space.enclose(x, z, bits, &self.exact)?,
            ));
        }
        let value =
            Value::combination(terms, bits).filter(|value| value.signs() == Signs::NEGATIVE)?;
        Some(Indefinite { points: space.in_full(&points), weights, value: value.to_string() })
    }

    fn asymmetry(&mut self, rng: &mut ChaCha8Rng) -> Option<Indefinite> {
        (0..24).find_map(|trial| {
            let space = self.space(1 + trial / 8)?;
            let low = if self.inputs.non_negative || trial % 2 == 0 { 0 } else { -3 };
            let [x, z] = [(); 2].map(|()| {
                Vec::from_iter(
                    space
                        .columns
                        .iter()
                        .map(|_| f64::from(rng.random_range(low..=3)) * SCALES[trial % 4]),
                )
            });
            let sides = [
                (1, space.enclose(&x, &z, Value::BITS, &self.exact)?),
                (-1, space.enclose(&z, &x, Value::BITS, &self.exact)?),
            ];
            let gap = Value::combination(
                sides.map(|(c, value)| (rational::ratio(c, 1), value)).into(),
                Value::BITS,
            )?;
            gap.signs().within(Signs::NON_ZERO).then(|| Indefinite {
                points: space.in_full(&[x, z]),
                weights: Vec::new(),
                value: gap.to_string(),
            })
        })
    }

    /// Finite differences along a line, which isolate one coefficient of a series. They find faults
    /// that are too faint for floats.
    fn differences(&mut self, reach: f64) -> Option<Indefinite> {
        let space = self.space(1)?;
        let mut weights = vec![1.0];
        self.exact = Budget::new(EXACT_WORK / 2);
        for _ in 0..9 {
            for step in [1e-30, 1e-2, 1e30].map(|step| rounded(step * reach, 1)) {
                let points = (0..weights.len())
                    .map(|k| vec![rounded(k as f64 * step, 6); space.columns.len()])
                    .collect();
                let bits =
                    if step < 1e-20 * reach { 208 * weights.len() as u64 } else { Value::BITS };
                if let Some(witness) = (bits <= 1100)
                    .then(|| self.confirm(&space, points, weights.clone(), bits))
                    .flatten()
                {
                    return Some(witness);
                }
            }
            weights = (0..=weights.len())
                .map(|k| {
                    weights.get(k).unwrap_or(&0.0) - weights.get(k.wrapping_sub(1)).unwrap_or(&0.0)
                })
                .collect();
        }
        None
    }
}

/// To this many significant digits, so that a witness is short.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
