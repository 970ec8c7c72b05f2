//! An exact linear program: find weights λ ≥ 0 with Σ λᵢpᵢ = 0 and some weight on a strict pᵢ.
//!
//! The constraints are homogeneous, so every basis is feasible with λ = 0, and a solution is a ray
//! along which the weight on the strict inequalities grows. Bland's rule finds one without cycling.

use std::collections::BTreeMap;

use num_traits::{One, Signed, Zero};

use super::combination::Inequality;
use crate::poly::Monomial;
use crate::{Budget, Rational, Result, rational};

type Row = BTreeMap<usize, Rational>;

/// How much work one program may take before it is given up.
const ALLOWANCE: usize = 150_000;

pub(super) fn cancels(inequalities: &[Inequality], budget: &Budget) -> Result<bool> {
    let mut rows = BTreeMap::<&Monomial, Row>::new();
    let mut gains = Row::new();
    for (column, (poly, is_strict)) in inequalities.iter().enumerate() {
        for (monomial, c) in &poly.0 {
            rows.entry(monomial).or_default().insert(column, c.clone());
        }
        gains.extend(is_strict.then(|| (column, Rational::one())));
    }
    let mut table = Table {
        basis: vec![usize::MAX; rows.len()],
        rows: rows.into_values().collect(),
        gains,
        work: 0,
    };
    let weights = table.solve(inequalities);
    budget.spend(table.work)?;
    // The answer is checked by adding up, so soundness does not rest on the pivoting.
    Ok(weights.is_some_and(|weights| {
        let mut sum = crate::poly::Poly::default();
        weights.iter().for_each(|(&column, weight)| {
            sum.add_multiple(weight, &Monomial::default(), &inequalities[column].0)
        });
        sum.is_zero()
            && weights.values().all(Signed::is_positive)
            && weights.keys().any(|&column| inequalities[column].1)
    }))
}

struct Table {
    rows: Vec<Row>,
    basis: Vec<usize>,
    gains: Row,
    work: usize,
}

impl Table {
    fn solve(&mut self, inequalities: &[Inequality]) -> Option<Row> {
        for row in 0..self.rows.len() {
            // Short polynomials make sparse pivots.
            if let Some(&column) =
                self.rows[row].keys().min_by_key(|&&column| inequalities[column].0.len())
            {
                self.pivot(row, column)?;
            }
        }
        loop {
            let (&entering, _) = self.gains.iter().find(|(_, gain)| gain.is_positive())?;
            let blocking = (0..self.rows.len())
                .filter(|&row| self.rows[row].get(&entering).is_some_and(Signed::is_positive));
            let Some(row) = blocking.min_by_key(|&row| self.basis[row]) else {
                let basic = self
                    .rows
                    .iter()
                    .zip(&self.basis)
                    .filter_map(|(row, &column)| Some((column, -row.get(&entering)?)));
                return Some(basic.chain([(entering, Rational::one())]).collect());
            };
            self.pivot(row, entering)?;
        }
    }

    fn pivot(&mut self, at: usize, column: usize) -> Option<()> {
        let mut pivot = std::mem::take(&mut self.rows[at]);
        let scale = pivot[&column].recip();
        pivot.values_mut().for_each(|c| *c = rational::mul(c, &scale));
        let cost: usize = pivot.values().map(rational::cost).sum();
        for row in self.rows.iter_mut().chain([&mut self.gains]) {
            let Some(multiple) = row.get(&column).map(|c| -c) else { continue };
            for (&each, c) in &pivot {
                let entry = row.entry(each).or_default();
                *entry = rational::add(entry, &rational::mul(&multiple, c));
            }
            row.retain(|_, c| !c.is_zero());
            self.work += cost;
        }
        (self.rows[at], self.basis[at]) = (pivot, column);
        (self.work < ALLOWANCE).then_some(())
    }
}
