//! Interval arithmetic on big integers. Every result is rounded outward, and every series carries a
//! bound on its tail, so the true value is always inside.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::{Rational, Signs};

/// [low, high] × 2^scale, with ends of about `bits` bits.
#[derive(Clone, Debug)]
pub(super) struct Interval {
    low: BigInt,
    high: BigInt,
    scale: i64,
    bits: u64,
}

/// Keeps sums of scales far from overflow.
const MAX_SCALE: i64 = 1 << 40;

impl Interval {
    pub fn of(number: &Rational, bits: u64) -> Self {
        let shift = if number.is_integer() { 0 } else { bits + number.denom().bits() };
        let top = number.numer() << shift;
        Self::new(
            top.div_floor(number.denom()),
            Integer::div_ceil(&top, number.denom()),
            -(shift as i64),
            bits,
        )
    }

    /// By Machin's formula.
    pub fn pi(bits: u64) -> Option<Self> {
        let atan = |n| Self::whole(n, bits).recip()?.odd_series(true);
        Some(atan(5)?.doubled(4).add(&atan(239)?.doubled(2).neg()))
    }

    pub fn checked(self) -> Option<Self> {
        (self.scale.abs() <= MAX_SCALE).then_some(self)
    }

    pub fn signs(&self) -> Signs {
        let [low, high] = [&self.low, &self.high].map(|end| Signs::from(end.cmp(&BigInt::ZERO)));
        if low == high { low } else { low | Signs::ZERO | high }
    }

    pub fn bounds(&self, bits: u64) -> Option<[Rational; 2]> {
        let short = self.with_bits(bits);
        let unit = crate::rational::power(&BigInt::from(2).into(), short.scale)?;
        Some([short.low, short.high].map(|end| crate::rational::mul(&end.into(), &unit)))
    }

    /// About its middle, as a fraction and a power of two.
    pub fn split(&self) -> (f64, f64) {
        if self.width() == 0 {
            return (0.0, 0.0);
        }
        let (low, high) = self.ends_at(self.top() - 61);
        ((low + high).to_f64().unwrap_or(f64::NAN) / 2f64.powi(61), self.top() as f64 - 1.0)
    }

    pub fn neg(&self) -> Self {
        Self { low: -&self.high, high: -&self.low, ..*self }
    }

    pub fn add(&self, other: &Self) -> Self {
        self.aligned(other, |(a, b), (c, d)| (a + c, b + d))
    }

    pub fn max(&self, other: &Self) -> Self {
        self.aligned(other, |(a, b), (c, d)| (a.max(c), b.max(d)))
    }

    pub fn hull(&self, other: &Self) -> Self {
        self.aligned(other, |(a, b), (c, d)| (a.min(c), b.max(d)))
    }

    pub fn mul(&self, other: &Self) -> Self {
        let (Self { low: a, high: b, .. }, Self { low: c, high: d, .. }) = (self, other);
        let mut corners = [a * c, a * d, b * c, b * d];
        corners.sort_unstable();
        let [low, _, _, high] = corners;
        Self::new(low, high, self.scale + other.scale, self.bits.max(other.bits))
    }

    pub fn recip(&self) -> Option<Self> {
        self.signs().within(Signs::NON_ZERO).then(|| {
            let shift = self.bits + self.width();
            let one = BigInt::one() << shift;
            let (low, high) = (one.div_floor(&self.high), Integer::div_ceil(&one, &self.low));
            Self::new(low, high, -self.scale - shift as i64, self.bits)
        })
    }

    pub fn powi(&self, exponent: i64) -> Option<Self> {
        let mut square = if exponent < 0 { self.recip()? } else { self.clone() };
        let (mut power, mut left) = (Self::whole(1, self.bits), exponent.unsigned_abs());
        while left > 0 {
            if left % 2 == 1 {
                power = power.mul(&square).checked()?;
            }
            (square, left) = (square.squared().checked()?, left / 2);
        }
        Some(power)
    }

    pub fn sqrt(&self) -> Option<Self> {
        (!self.low.is_negative()).then(|| {
            let half = self.scale.div_euclid(2) - self.bits as i64;
            let (low, high) = self.ends_at(2 * half);
            Self::new(low.sqrt(), high.sqrt() + 1, half, self.bits)
        })
    }

    pub fn exp(&self) -> Option<Self> {
        // Far below zero, all that matters is that the value is tiny: eˣ < 2ˣ there.
        const FAR: i64 = 1 << 30;
        if self.add(&Self::whole(FAR, self.bits)).signs() == Signs::NEGATIVE {
            return Some(Self::new(BigInt::zero(), BigInt::one(), -FAR, self.bits));
        }
        if self.top() > 32 {
            return None;
        }
        let (halvings, [a, b, c, d]) = self.taylor()?;
        let sum = a.add(&b).add(&c).add(&d);
        Some((0..halvings).fold(sum, |value, _| value.squared()).with_bits(self.bits))
    }

    pub fn sin_cos(&self) -> Option<(Self, Self)> {
        if self.top() > 100 {
            let any = Self::whole(1, self.bits).around_zero();
            return Some((any.clone(), any));
        }
        let (halvings, [a, b, c, d]) = self.taylor()?;
        let (mut sin, mut cos) = (b.add(&d.neg()), a.add(&c.neg()));
        for _ in 0..halvings {
            let next = cos.squared().add(&sin.squared().neg());
            (sin, cos) = (sin.mul(&cos).doubled(1).checked()?, next.checked()?);
        }
        Some((sin.with_bits(self.bits), cos.with_bits(self.bits)))
    }

    pub fn ln(&self) -> Option<Self> {
        if !self.low.is_positive() {
            return None;
        }
        let (bits, one) = (self.bits + 48, Self::whole(1, self.bits));
        let ln_two = Self::whole(3, bits).recip()?.odd_series(false)?.doubled(1);
        // With the end as m × 2ᵗ and ½ ≤ m < 1, ln m = 2 artanh((m − 1)/(m + 1)).
        let at = |end: &BigInt| {
            let m = Self::new(end.clone(), end.clone(), -(end.bits() as i64), bits);
            let series = m.add(&one.neg()).mul(&m.add(&one).recip()?).odd_series(false)?;
            Some(
                series
                    .doubled(1)
                    .add(&ln_two.mul(&Self::whole(self.scale + end.bits() as i64, bits))),
            )
        };
        Some(at(&self.low)?.hull(&at(&self.high)?).with_bits(self.bits))
    }

    /// Halves the value until it is below 2⁻⁸. Gives the number of halvings, and the sums of
    /// yⁿ/n! for each n modulo 4.
    fn taylor(&self) -> Option<(i64, [Self; 4])> {
        let halvings = (self.top() + 8).max(0);
        let bits = self.bits + 2 * halvings as u64 + 16;
        let y = self.with_bits(bits).doubled(-halvings);
        let mut sums = [1, 0, 0, 0].map(|n| Self::whole(n, bits));
        let mut term = sums[0].clone();
        for n in 1.. {
            term = term.mul(&y).mul(&Self::whole(n, bits).recip()?);
            sums[n as usize % 4] = sums[n as usize % 4].add(&term);
            if term.top() < -(bits as i64) {
                break;
            }
        }
        // Each term is less than half the one before, so the last one bounds the tail.
        Some((halvings, sums.map(|sum| sum.add(&term.around_zero()))))
    }

    /// Σ (±1)ⁿ u²ⁿ⁺¹/(2n + 1), which is arctan u or artanh u, for |u| ≤ ½.
    fn odd_series(&self, is_alternating: bool) -> Option<Self> {
        let step = if is_alternating { self.squared().neg() } else { self.squared() };
        let (mut power, mut sum) = (self.clone(), self.clone());
        for n in 1.. {
            power = power.mul(&step);
            sum = sum.add(&power.mul(&Self::whole(2 * n + 1, self.bits).recip()?));
            if power.top() < -(self.bits as i64) {
                break;
            }
        }
        Some(sum.add(&power.around_zero()))
    }

    fn new(low: BigInt, high: BigInt, scale: i64, bits: u64) -> Self {
        let wide = Self { low, high, scale, bits };
        match wide.width() {
            0 => Self { scale: 0, ..wide },
            width if width <= bits => wide,
            width => {
                let scale = scale + (width - bits) as i64;
                let (low, high) = wide.ends_at(scale);
                Self { low, high, scale, bits }
            }
        }
    }

    fn whole(n: i64, bits: u64) -> Self {
        Self::new(n.into(), n.into(), 0, bits)
    }

    fn with_bits(&self, bits: u64) -> Self {
        Self::new(self.low.clone(), self.high.clone(), self.scale, bits)
    }

    fn doubled(self, times: i64) -> Self {
        Self { scale: self.scale + times, ..self }
    }

    fn around_zero(&self) -> Self {
        self.hull(&self.neg())
    }

    fn squared(&self) -> Self {
        let square = self.mul(self);
        Self { low: square.low.clone().max(BigInt::zero()), ..square }
    }

    fn width(&self) -> u64 {
        self.low.bits().max(self.high.bits())
    }

    /// A power of two above its magnitude.
    fn top(&self) -> i64 {
        if self.width() == 0 { -4 * MAX_SCALE } else { self.scale + self.width() as i64 }
    }

    /// The ends in units of 2^scale, rounded outward. A right shift rounds down.
    fn ends_at(&self, scale: i64) -> (BigInt, BigInt) {
        let shift = scale.abs_diff(self.scale);
        if scale <= self.scale {
            (&self.low << shift, &self.high << shift)
        } else {
            (&self.low >> shift, -(-&self.high >> shift))
        }
    }

    fn aligned(&self, other: &Self, combine: fn(Ends, Ends) -> Ends) -> Self {
        let bits = self.bits.max(other.bits);
        let scale = self.top().max(other.top()) - bits as i64 - 2;
        let (low, high) = combine(self.ends_at(scale), other.ends_at(scale));
        Self::new(low, high, scale, bits)
    }
}

type Ends = (BigInt, BigInt);
