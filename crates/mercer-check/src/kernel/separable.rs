//! Sums Σ Cᵢⱼ fᵢ(x) fⱼ(z). If C = LDLᵀ with D ≥ 0, they are kernels with the features √D·Lᵀf.

use std::collections::BTreeMap;

use mercer_core::Scalar;
use mercer_symbolic::{Exact, Expansion, Form, Op, Signs};
use num_traits::{One, Zero};

use super::rules::Rules;
use super::shape::{DIAGONAL, Sides, on, sides};

/// The terms that share a factor which cannot be split between the points.
pub(crate) struct Group {
    pub shared: Exact,
    /// The functions fᵢ, of x.
    basis: Vec<Exact>,
    positions: BTreeMap<Form, usize>,
    /// The rows of C.
    rows: BTreeMap<usize, BTreeMap<usize, Exact>>,
}

/// The factors of a term, by [`Sides`].
type Parts = [Exact; 4];

impl Rules {
    pub fn separate(&self, value: &Exact) -> Option<Vec<Group>> {
        let Expansion { terms, divisors } = self.ring.borrow_mut().expand(value).ok()?;
        let mut groups = BTreeMap::<Form, Group>::new();
        for (c, factors) in terms {
            let mut products = vec![[c.into(), Exact::one(), Exact::one(), Exact::one()]];
            for factor in factors.iter().chain(&divisors) {
                let ways = self.split(factor)?;
                products = products
                    .iter()
                    .flat_map(|a| {
                        ways.iter().map(|b| std::array::from_fn(|i| a[i].clone() * b[i].clone()))
                    })
                    .collect();
            }
            for [scale, left, right, shared] in products {
                let empty = || Group {
                    shared: shared.clone(),
                    basis: Vec::new(),
                    positions: BTreeMap::new(),
                    rows: BTreeMap::new(),
                };
                let group = groups
                    .entry(self.ring.borrow_mut().normal(&shared).ok()?)
                    .or_insert_with(empty);
                let (left, right) = (
                    self.coordinates(&left, group)?,
                    self.coordinates(&on(&right, DIAGONAL), group)?,
                );
                for ((i, a), (j, b)) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b)))
                {
                    self.add_entry(
                        group.rows.entry(*i).or_default(),
                        *j,
                        scale.clone() * a.clone() * b.clone(),
                    )?;
                }
            }
        }
        Some(groups.into_values().collect())
    }

    /// The features of `scale` times the group's sum, if its matrix is positive semidefinite.
    pub fn features(&self, group: &Group, scale: &Exact) -> Option<Vec<Exact>> {
        let mut rows = group.rows.clone();
        let entry = |i: &usize, j: &usize| group.rows.get(i)?.get(j).cloned();
        let is_mirrored = |(i, j, c): (&usize, &usize, &Exact)| {
            i == j || entry(j, i).is_some_and(|other| self.is_zero(&(other - c.clone())))
        };
        group
            .rows
            .iter()
            .flat_map(|(i, row)| row.iter().map(move |(j, c)| (i, j, c)))
            .all(is_mirrored)
            .then_some(())?;
        let mut features = Vec::new();
        while let Some((k, row)) = rows.pop_first() {
            let later = || row.range(k + 1..);
            let Some(pivot) = row.get(&k) else {
                later().next().is_none().then_some(())?;
                continue;
            };
            let weight = self
                .tidy(&(scale.clone() * pivot.clone()))
                .filter(|weight| self.shows(weight, Signs::POSITIVE))?;
            let mut feature = group.basis[k].clone();
            for (&i, c) in later() {
                let multiple = self.tidy(&(c.clone() / pivot.clone()))?;
                for (&j, other) in row.range(i..) {
                    self.add_entry(
                        rows.entry(i).or_default(),
                        j,
                        -multiple.clone() * other.clone(),
                    )?;
                }
                feature = feature + multiple * group.basis[i].clone();
            }
            features.push(self.tidy(&weight.sqrt())? * feature);
        }
        Some(features)
    }

    /// `factor` as a sum of products of parts.
    fn split(&self, factor: &Exact) -> Option<Vec<Parts>> {
        let whole = || {
            let mut parts: Parts = std::array::from_fn(|_| Exact::one());
            parts[sides(factor) as usize] = factor.clone();
            Some(vec![parts])
        };
        if !matches!(factor.op(), Op::Exp | Op::Sin | Op::Cos) {
            return whole();
        }
        let expansion = self.ring.borrow_mut().expand(&factor.operands()[0]).ok()?;
        let mut sums: Parts = std::array::from_fn(|_| Exact::zero());
        for term in expansion.products() {
            let sum = &mut sums[sides(&term) as usize];
            *sum = std::mem::replace(sum, Exact::zero()) + term;
        }
        if *factor.op() == Op::Exp {
            return Some(vec![
                sums.map(|sum| if sum.is_zero() { Exact::one() } else { sum.exp() }),
            ]);
        }
        let [constant, a, b, mixed] = sums;
        if !mixed.is_zero() {
            return whole();
        }
        let (a, one) = (a + constant, Exact::one);
        let (sin, cos) = (a.clone().sin(), a.cos());
        let [first, second] = if *factor.op() == Op::Sin { [sin, cos] } else { [cos, -sin] };
        Some(vec![[one(), first, b.clone().cos(), one()], [one(), second, b.sin(), one()]])
    }

    /// A function of x in the group's basis, which grows to hold it.
    fn coordinates(&self, function: &Exact, group: &mut Group) -> Option<Vec<(usize, Exact)>> {
        let Expansion { terms, divisors } = self.ring.borrow_mut().expand(function).ok()?;
        let each = |(c, factors): (mercer_symbolic::Rational, Vec<Exact>)| {
            let (constants, varying): (Vec<_>, Vec<_>) = factors
                .into_iter()
                .chain(divisors.clone())
                .partition(|f| sides(f) == Sides::Neither);
            let element: Exact = varying.into_iter().product();
            let position = *group
                .positions
                .entry(self.ring.borrow_mut().normal(&element).ok()?)
                .or_insert_with(|| {
                    group.basis.push(element);
                    group.basis.len() - 1
                });
            Some((position, constants.into_iter().fold(Exact::from(c), |a, b| a * b)))
        };
        terms.into_iter().map(each).collect()
    }

    fn add_entry(
        &self,
        row: &mut BTreeMap<usize, Exact>,
        column: usize,
        term: Exact,
    ) -> Option<()> {
        let sum = self.tidy(&(row.remove(&column).unwrap_or_else(Exact::zero) + term))?;
        self.budget.spend(4 * crate::meaning::tensor::cost(&sum)).ok()?;
        row.extend((!sum.is_zero()).then_some((column, sum)));
        Some(())
    }
}
