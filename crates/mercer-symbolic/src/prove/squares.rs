//! Sums of squares: p = mᵀGm for a vector m of monomials and a positive semidefinite G.
//!
//! G is sought in floating point by projecting in turn onto the two constraints, then rounded to
//! fractions, made to give p exactly, and checked exactly. The float search is only a guess.

use std::collections::{BTreeMap, BTreeSet};

use mercer_core::DMatrix;
use num_traits::{Signed, Zero};

use crate::poly::{Monomial, Poly, UNIT};
use crate::rational::{self, ratio};
use crate::{Rational, Result, Ring, Signs};

const MAX_BASIS: usize = 36;

/// The entries of G that add up to each coefficient of p.
type Classes = Vec<(Rational, Vec<(usize, usize)>)>;

impl Ring {
    pub(super) fn is_sum_of_squares(&self, poly: &Poly, is_strict: bool) -> Result<bool> {
        let Some(basis) = self.basis(poly)? else { return Ok(false) };
        let size = basis.len();
        let mut classes = BTreeMap::<Monomial, Vec<(usize, usize)>>::new();
        for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            classes.entry(basis[i].times(&basis[j])).or_default().push((i, j));
        }
        if !poly.0.keys().all(|monomial| classes.contains_key(monomial)) {
            return Ok(false);
        }
        let scaled = poly.scaled(&poly.primitive().0.abs().recip());
        let classes: Classes = classes
            .into_iter()
            .map(|(m, entries)| (scaled.0.get(&m).cloned().unwrap_or_default(), entries))
            .collect();
        // The last pivot is what is left of the last monomial once every square is taken out.
        let last_is_positive =
            basis.last().is_some_and(|m| self.monomial_signs(&m.times(m)) == Signs::POSITIVE);
        for margin in [0.0, 1e-3] {
            self.budget.spend(size * size * (size + 20))?;
            let Some(guess) = search(&classes, size, margin) else { continue };
            for denominator in [1, 2, 4, 12, 120, 1 << 12, 1 << 20] {
                self.budget.spend(size * size * 4)?;
                let pivot = last_pivot(rounded(&guess, &classes, denominator));
                if pivot
                    .is_some_and(|pivot| !is_strict || (last_is_positive && pivot.is_positive()))
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The monomials that can occur in the squares, highest first.
    fn basis(&self, poly: &Poly) -> Result<Option<Vec<Monomial>>> {
        let top = poly.0.keys().map(Monomial::degree).max().unwrap_or(0);
        if poly.0.keys().flat_map(|m| &m.0).any(|power| power.1 < 0 || power.1 % UNIT != 0) {
            return Ok(None);
        }
        let mut candidates = BTreeSet::from([Monomial::default()]);
        for at in poly.atoms() {
            // What is not negative has a square root.
            let step =
                if self.atoms[at].signs.within(Signs::NON_NEGATIVE) { UNIT / 2 } else { UNIT };
            let steps = poly.0.keys().map(|m| m.exponent(at)).max().unwrap_or(0) / 2 / step;
            if candidates.len() * (steps as usize + 1) > 4000 {
                return Ok(None);
            }
            let longer = candidates
                .iter()
                .flat_map(|m| (0..=steps).map(|k| m.times(&Monomial::power(at, k * step))));
            candidates = longer.filter(|m| 2 * m.degree() <= top).collect();
        }
        let bottom = poly.0.keys().map(Monomial::degree).min().unwrap_or(0);
        candidates.retain(|m| 2 * m.degree() >= bottom);
        // A square that neither occurs in p nor can be cancelled has weight zero.
        loop {
            self.budget.spend(candidates.len().pow(2).min(200_000) / 4)?;
            let is_needed = |m: &&Monomial| {
                let square = m.times(m);
                poly.0.contains_key(&square)
                    || candidates.range(..*m).any(|other| candidates.contains(&square.over(other)))
            };
            if candidates.len() > 500 {
                return Ok(None);
            }
            let needed: BTreeSet<_> = candidates.iter().filter(is_needed).cloned().collect();
            if needed.len() == candidates.len() {
                return Ok((1..=MAX_BASIS)
                    .contains(&needed.len())
                    .then(|| needed.into_iter().rev().collect()));
            }
            candidates = needed;
        }
    }
}

/// Douglas–Rachford iteration between the matrices that give p and those with eigenvalues of at
/// least `margin`.
fn search(classes: &Classes, size: usize, margin: f64) -> Option<DMatrix<f64>> {
    let targets: Vec<f64> = classes.iter().map(|(c, _)| rational::to_f64(c)).collect();
    let fit = |mut matrix: DMatrix<f64>| {
        for ((_, entries), target) in classes.iter().zip(&targets) {
            let excess =
                (entries.iter().map(|&at| matrix[at]).sum::<f64>() - target) / entries.len() as f64;
            entries.iter().for_each(|&at| matrix[at] -= excess);
        }
        matrix
    };
    let mut state = DMatrix::zeros(size, size);
    for _ in 0..200 {
        let fitted = fit(state.clone());
        let mut eigen = (&fitted * 2.0 - &state).try_symmetric_eigen(1e-13, 1000)?;
        eigen.eigenvalues.apply(|value| *value = value.max(margin));
        let step = eigen.recompose() - fitted;
        state += &step;
        if step.amax() < 1e-9 {
            break;
        }
    }
    Some(fit(state))
}

/// A symmetric matrix of fractions near `guess` that gives p exactly.
fn rounded(guess: &DMatrix<f64>, classes: &Classes, denominator: i64) -> Vec<Vec<Rational>> {
    let mut matrix = vec![vec![Rational::zero(); guess.nrows()]; guess.nrows()];
    let near = |(i, j): (usize, usize)| {
        ratio((guess[(i.min(j), i.max(j))] * denominator as f64).round() as i64, denominator)
    };
    for (target, entries) in classes {
        let total = entries.iter().fold(-target, |sum, &at| rational::add(&sum, &near(at)));
        let excess = rational::mul(&total, &ratio(-1, entries.len() as i64));
        entries.iter().for_each(|&(i, j)| matrix[i][j] = rational::add(&near((i, j)), &excess));
    }
    matrix
}

/// The last pivot of the LDLᵀ factorisation, if the matrix is positive semidefinite.
fn last_pivot(mut rows: Vec<Vec<Rational>>) -> Option<Rational> {
    for k in 0..rows.len() {
        let (done, rest) = rows.split_at_mut(k + 1);
        let row = &done[k];
        if row[k].is_negative() || (row[k].is_zero() && row[k..].iter().any(|c| !c.is_zero())) {
            return None;
        }
        for (i, other) in (k + 1..).zip(rest).filter(|(i, _)| !row[*i].is_zero()) {
            let multiple = rational::mul(&row[i], &-row[k].recip());
            for (entry, c) in other[i..].iter_mut().zip(&row[i..]) {
                *entry = rational::add(entry, &rational::mul(&multiple, c));
            }
        }
    }
    rows.pop()?.pop()
}
