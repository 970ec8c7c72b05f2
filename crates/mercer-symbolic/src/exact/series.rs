//! Closed forms of infinite series, and of finite sums of any length.
//!
//! The term is split into pieces c·nᵏ·rⁿ/D(n), where D is 1 (geometric), n + s (logarithm),
//! (n + s)! (exponential) or (2n + s)! (sine, cosine and their hyperbolic kin).

use mercer_core::Scalar;
use num_traits::{One, Signed, Zero};

use super::terms::{Part, Term, product};
use crate::rational::{self, ratio};
use crate::{Exact, Op, Rational, Signs, Symbol};

const MAX_DEGREE: i32 = 20;
const MAX_SHIFT: i64 = 1000;

/// scale × n^degree × Π base^(slope·n + offset) × growth^power.
#[derive(Clone)]
struct Piece {
    scale: Exact,
    degree: i32,
    powers: Vec<[Exact; 3]>,
    growth: Option<(Growth, Rational)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Growth {
    /// n + shift.
    Linear { shift: i64 },
    /// (step·n + shift)!.
    Factorial { step: i64, shift: i64 },
}

impl Exact {
    /// The sum of this term over `index` = `start`, `start` + 1, …, defined where it is sure to
    /// converge.
    #[must_use]
    pub fn series(&self, index: &Symbol, start: i64) -> Self {
        let closed =
            || self.pieces(index)?.iter().map(|piece| piece.sum(start)).sum::<Option<Self>>();
        let Some(sum) = (start.abs() <= MAX_SHIFT).then(closed).flatten() else {
            return Self::beyond(&format!(
                "the series of `{self}` is not exponential, geometric, logarithmic or trigonometric"
            ));
        };
        // Rearranging the term must not hide a pole in it.
        (start..start + 2).fold(sum, |sum, n| sum.provided(self.at(index, &n.into()), Signs::ANY))
    }

    /// The sum of this term over `index` from `first` to `last`, which must have whole values.
    #[must_use]
    pub fn partial_sum(&self, index: &Symbol, first: &Self, last: &Self) -> Self {
        let end = last.clone() + Self::one();
        // An inner sum needs a length that is not negative. If that is linear, the ends decide.
        let mut lengths = vec![end.clone() - first.clone()];
        let term = self.replace(|part| {
            let (Op::Guard(Signs::NON_NEGATIVE), [value, length]) = (part.op(), part.operands())
            else {
                return None;
            };
            linear(&length.pieces(index)?)?;
            lengths.extend([first, last].map(|n| length.at(index, n)));
            Some(value.clone())
        });
        let closed = || {
            term.pieces(index)?.iter().map(|piece| piece.between(first, &end)).sum::<Option<Self>>()
        };
        match closed() {
            Some(sum) => {
                lengths.into_iter().fold(sum, |sum, n| sum.provided(n, Signs::NON_NEGATIVE))
            }
            None => Self::beyond(&format!("the sum of `{self}` is not polynomial or geometric")),
        }
    }

    fn pieces(&self, index: &Symbol) -> Option<Vec<Piece>> {
        let n = || Piece { degree: 1, ..Piece::constant(Self::one()) };
        self.terms(|part| (part.symbol() == Some(index)).then(n))
    }
}

impl Term for Piece {
    const MAX_TERMS: usize = 200;

    fn constant(scale: Exact) -> Self {
        Self { scale, degree: 0, powers: Vec::new(), growth: None }
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let growth = match (&self.growth, &other.growth) {
            (Some((a, m)), Some((b, n))) => Some((a == b).then(|| (*a, rational::add(m, n)))?),
            (a, b) => a.clone().or(b.clone()),
        };
        let (degree, powers) =
            (self.degree + other.degree, [&*self.powers, &other.powers].concat());
        let scale = self.scale.clone() * other.scale.clone();
        (degree <= MAX_DEGREE && powers.len() <= 50).then_some(Self {
            scale,
            degree,
            powers,
            growth,
        })
    }

    fn of_other(part: &Part<'_, Self>) -> Option<Vec<Self>> {
        let one = Self::constant(Exact::one());
        let exponential = |base: Exact, exponent: &[Self]| {
            let [slope, offset] = linear(exponent)?;
            Some(vec![Self { powers: vec![[base, slope, offset]], ..one.clone() }])
        };
        match part.value.op() {
            Op::Div => product(&part.operand(0)?, &[power(&part.operand(1)?, &-Rational::one())?]),
            // The power 0 would hide a pole of its base.
            Op::Power(n) if !n.is_zero() => Some(vec![power(&part.operand(0)?, n)?]),
            Op::Pow => exponential(part.constant(0)?, &part.operand(1)?),
            Op::Exp => exponential(Exact::one().exp(), &part.operand(0)?),
            Op::Factorial => {
                let [step, shift] = linear(&part.operand(0)?)?.map(|number| number.whole());
                let growth = Growth::Factorial { step: step?, shift: shift? };
                Some(vec![Self { growth: Some((growth, Rational::one())), ..one }])
            }
            _ => None,
        }
    }

    /// One plain power of n for each degree, so that polynomials stay short.
    fn merged(pieces: Vec<Self>) -> Vec<Self> {
        let plain_degree =
            |p: &Self| (p.powers.is_empty() && p.growth.is_none()).then_some(p.degree);
        let mut all: Vec<Self> = Vec::new();
        for piece in pieces {
            let degree = plain_degree(&piece);
            match all.iter_mut().find(|other| degree.is_some() && plain_degree(other) == degree) {
                Some(alike) => alike.scale = alike.scale.clone() + piece.scale,
                None => all.push(piece),
            }
        }
        all
    }
}

/// `[slope, offset]`, if the pieces add up to slope·n + offset.
fn linear(pieces: &[Piece]) -> Option<[Exact; 2]> {
    let is_linear = |p: &Piece| p.degree <= 1 && p.powers.is_empty() && p.growth.is_none();
    let coefficient = |k| pieces.iter().filter(|p| p.degree == k).map(|p| p.scale.clone()).sum();
    pieces.iter().all(is_linear).then(|| [1, 0].map(coefficient))
}

/// A negative or fractional power of a single piece, or of a multiple of n + shift.
fn power(pieces: &[Piece], exponent: &Rational) -> Option<Piece> {
    let raise = |value: &Exact| value.clone().power(exponent.clone());
    if let [Piece { scale, degree: 0, powers, growth }] = pieces {
        let each =
            |[base, slope, offset]: &[Exact; 3]| [raise(base), slope.clone(), offset.clone()];
        let growth = growth.as_ref().map(|(growth, n)| (*growth, rational::mul(n, exponent)));
        return Some(Piece {
            scale: raise(scale),
            degree: 0,
            powers: powers.iter().map(each).collect(),
            growth,
        });
    }
    let [slope, offset] = linear(pieces)?;
    let growth = Growth::Linear { shift: (offset / slope.clone()).whole()? };
    Some(Piece { growth: Some((growth, exponent.clone())), ..Piece::constant(raise(&slope)) })
}

impl Piece {
    /// Π base^(slope·n + offset).
    fn weight(&self, n: impl Into<Exact>) -> Exact {
        let n = n.into();
        let each = |[base, slope, offset]: [Exact; 3]| base.powf(slope * n.clone() + offset);
        self.powers.iter().cloned().map(each).product()
    }

    fn ratio(&self) -> Exact {
        self.powers.iter().map(|[base, slope, _]| base.clone().powf(slope.clone())).product()
    }

    /// The aᵢ in n^degree = Σ aᵢ·binomial(n − origin, i), leaving out zeros: Newton's differences.
    fn differences(&self, origin: &Exact) -> Vec<(i64, Exact)> {
        let values =
            (0..=self.degree).map(|j| (origin.clone() + i64::from(j).into()).powi(self.degree));
        let rows = std::iter::successors(Some(values.collect::<Vec<_>>()), |row| {
            (row.len() > 1)
                .then(|| row.windows(2).map(|pair| pair[1].clone() - pair[0].clone()).collect())
        });
        (0..).zip(rows.map(|row| row[0].clone())).filter(|(_, a)| !a.is_zero()).collect()
    }

    /// The sum from `start` on, without scale or growth, if the ratio is small. For any ratio but
    /// 1, two of these differ by the terms between their starts.
    fn geometric(&self, start: &Exact) -> Exact {
        let each = |(i, a): (i64, Exact)| {
            let rest = Exact::one() - self.ratio();
            a * self.weight(start.clone() + i.into()) / rest.powi(i as i32 + 1)
        };
        self.differences(start).into_iter().map(each).sum()
    }

    /// The sum from `first` up to just before `end`.
    fn between(&self, first: &Exact, end: &Exact) -> Option<Exact> {
        let count = end.clone() - first.clone();
        let choose = |k: i64| {
            (0..k).map(|j| count.clone() - j.into()).product::<Exact>() / Exact::from(k).factorial()
        };
        let sum = match self.powers.is_empty() {
            true => self.differences(first).into_iter().map(|(i, a)| a * choose(i + 1)).sum(),
            false => self.geometric(first) - self.geometric(end),
        };
        self.growth.is_none().then(|| self.scale.clone() * sum)
    }

    fn sum(&self, start: i64) -> Option<Exact> {
        let (r, one) = (self.ratio(), Exact::one());
        // `lower` says whether a ratio of −1 will do.
        let converging = |sum: Exact, lower: Signs| {
            sum.provided(one.clone() - r.clone(), Signs::POSITIVE)
                .provided(one.clone() + r.clone(), lower)
        };
        let Some((growth, exponent)) = &self.growth else {
            let sum = converging(self.geometric(&start.into()), Signs::POSITIVE);
            return Some(self.scale.clone() * sum);
        };
        let (Growth::Linear { shift } | Growth::Factorial { shift, .. }) = *growth;
        if *exponent != -Rational::one() || !(-MAX_SHIFT..=MAX_SHIFT).contains(&shift) {
            return None;
        }
        // The sum from the first n at which the term makes sense, and that n.
        let (whole, first) = match *growth {
            Growth::Linear { .. } if self.degree == 0 => {
                let sum = -self.weight(-shift) * (one.clone() - r.clone()).ln();
                (converging(sum, Signs::NON_NEGATIVE), 1 - shift)
            }
            Growth::Factorial { step: 1, .. } => {
                let each =
                    |(i, a): (i64, Exact)| a * self.weight(i - shift) / Exact::from(i).factorial();
                (
                    self.differences(&(-shift).into()).into_iter().map(each).sum::<Exact>()
                        * r.exp(),
                    -shift,
                )
            }
            Growth::Factorial { step: 2, .. } if self.degree == 0 => {
                let first = -shift.div_euclid(2);
                (self.alternate_powers(first, shift.rem_euclid(2) == 1)?, first)
            }
            _ => return None,
        };
        let term = |n: i64| {
            let divisor = match *growth {
                Growth::Linear { .. } => Exact::from(n + shift),
                Growth::Factorial { step, .. } => Exact::from(step * n + shift).factorial(),
            };
            Exact::from(n).powi(self.degree) * self.weight(n) / divisor
        };
        let head: Exact = (first..start).filter(|&n| n != 0 || self.degree == 0).map(term).sum();
        (start >= first).then(|| self.scale.clone() * (whole - head))
    }

    /// Σ weight(first + m)/(2m)!, or with (2m + 1)!, by writing the ratio as ±s².
    fn alternate_powers(&self, first: i64, is_odd: bool) -> Option<Exact> {
        let (mut s, mut lead, mut is_alternating) = (Exact::one(), Exact::one(), false);
        for [base, slope, offset] in self.powers.iter().cloned() {
            let (half, exponent) =
                (slope.clone() * ratio(1, 2).into(), slope.clone() * first.into() + offset);
            let mut root = base.clone();
            if base.number().is_some_and(Signed::is_negative) && slope.whole()? % 2 != 0 {
                (root, is_alternating) = (-root, !is_alternating);
                lead = lead * Exact::from(-1).powf(exponent.clone());
            }
            // An odd series starts at s, which the lead must not count again.
            lead =
                lead * root.clone().powf(if is_odd { exponent - half.clone() } else { exponent });
            s = s * root.powf(half);
        }
        Some(
            lead * match (is_alternating, is_odd) {
                (true, true) => s.sin(),
                (true, false) => s.cos(),
                (false, true) => (s.clone().exp() - (-s).exp()) / 2.into(),
                (false, false) => (s.clone().exp() + (-s).exp()) / 2.into(),
            },
        )
    }
}
