//! The RBF kernel's power series, cut off at a degree, and how much the cut can lose.

use mercer_core::{Error, Pair, Result, Scalar, require};

use crate::{Kernel, Rbf};

/// The terms up to degree N of exp(−γ‖x − z‖²) = c(x) c(z) Σₙ (2γ)ⁿ (s + x·z)ⁿ / n!, where
/// c(x) = exp(−γ(s + ‖x‖²)) and the [form](SeriesForm) chooses s.
///
/// ```
/// use mercer_kernels::{Kernel, Rbf, RbfSeries, SeriesForm};
///
/// let rbf = Rbf::with_sigma(2.0)?;
/// let series = RbfSeries::within(rbf, SeriesForm::Taylor, 1e-9, 3.0)?;
/// let (x, z) = ([1.0, 2.0], [2.5, 0.0]);
/// let error: f64 = rbf.eval(&x, &z)? - series.eval(&x, &z)?;
/// assert!(error.abs() <= 1e-9 && series.degree() == 16);
/// # Ok::<(), mercer_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RbfSeries {
    rbf: Rbf,
    form: SeriesForm,
    degree: u16,
}

/// What an [`RbfSeries`] is a series in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesForm {
    /// Powers of x·z (s = 0). It needs the lower degree.
    Taylor,
    /// Powers of 1 + x·z (s = 1): a weighted and normalised sum of polynomial kernels.
    Polynomials,
}

impl SeriesForm {
    fn shift<S: Scalar>(self) -> S {
        match self {
            Self::Taylor => S::zero(),
            Self::Polynomials => S::one(),
        }
    }
}

impl RbfSeries {
    /// The highest degree. Up to it, no term leaves the range of `f64` while it still matters.
    pub const MAX_DEGREE: u16 = 1000;

    /// The series of `rbf`, from degree 0 to `degree`.
    pub fn new(rbf: Rbf, form: SeriesForm, degree: u16) -> Result<Self> {
        let rule = format!("at most {}", Self::MAX_DEGREE);
        require::that("degree", degree, degree <= Self::MAX_DEGREE, &rule)?;
        Ok(Self { rbf, form, degree })
    }

    /// The series of the lowest degree whose [`error_bound`](Self::error_bound) within `radius` is
    /// at most `error`.
    pub fn within(rbf: Rbf, form: SeriesForm, error: f64, radius: f64) -> Result<Self> {
        require::positive("error", error)?;
        let bounds = Self { rbf, form, degree: 0 }.bounds_by_degree(radius)?;
        match (0..=Self::MAX_DEGREE).zip(bounds).find(|&(_, bound)| bound <= error) {
            Some((degree, _)) => Self::new(rbf, form, degree),
            None => Err(Error::Numerical(format!(
                "an error of {error:?} within radius {radius:?} needs a degree above {}; \
                 centre the data or widen the kernel",
                Self::MAX_DEGREE
            ))),
        }
    }

    /// The degree of the last term.
    pub fn degree(&self) -> u16 {
        self.degree
    }

    /// The most that the series differs from the RBF kernel when ‖x‖ and ‖z‖ are at most `radius`:
    /// the chance that a Poisson variable with mean ρ = 2γ(s + radius²) exceeds N, rounded up.
    ///
    /// The terms left out are at most e⁻ᵃ aⁿ/n! in size, with a = γ(2s + ‖x‖² + ‖z‖²) ≤ ρ, and a
    /// Poisson tail rises with its mean. Any x = z at that radius reaches the bound. It is about the
    /// formulas; evaluating them adds rounding errors of about (N + ρ) × 2⁻⁵².
    pub fn error_bound(&self, radius: f64) -> Result<f64> {
        Ok(self.bounds_by_degree(radius)?[usize::from(self.degree)])
    }

    fn bounds_by_degree(&self, radius: f64) -> Result<Vec<f64>> {
        let reach = self.form.shift::<f64>() + require::non_negative("radius", radius)?.powi(2);
        // A square that underflows is still at most the smallest normal number.
        let reach = reach.max(f64::MIN_POSITIVE);
        Ok(poisson_tails(2.0 * self.rbf.gamma::<f64>() * reach))
    }
}

impl Kernel for RbfSeries {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let (gamma, shift, two) = (self.rbf.gamma::<S>(), self.form.shift::<S>(), S::constant(2.0));
        let (xx, zz) = pair.sq_norms();
        let base = two.clone() * gamma.clone() * (shift.clone() + pair.dot());
        // Half of c(x)c(z) goes in before the sum and half after, so that neither it nor a term
        // leaves the range of `f64`.
        let half = (-gamma * (shift + (xx + zz) / two)).exp();
        let (mut term, mut sum) = (half.clone(), half.clone());
        for n in 1..=self.degree {
            term = term * (base.clone() / S::constant(n.into()));
            sum = sum + term.clone();
        }
        sum * half
    }

    fn spelling(&self) -> Option<String> {
        let rbf = self.rbf.spelling()?;
        let width = rbf.strip_prefix("rbf(")?.strip_suffix(')')?;
        let shift: f64 = self.form.shift();
        Some(format!("rbf_series(degree={}, {width}, shift={shift})", self.degree))
    }
}

/// Upper bounds on P(X > n) for n = 0, 1, 2, …, past the highest degree, where X is Poisson.
fn poisson_tails(mean: f64) -> Vec<f64> {
    /// For every mean up to `LARGEST_MEAN`, the terms from here on sum to under 1e-600.
    const TERMS: u16 = 4000;
    /// Beyond it e^(−mean/2) underflows, and every tail of interest is 1 to 27 digits.
    const LARGEST_MEAN: f64 = 1400.0;
    /// Each term carries at most ten roundings of 2⁻⁵³ for each step: under 5e-12 in all.
    const ROUND_UP: f64 = 1.0 + 1e-11;
    if !(mean <= LARGEST_MEAN) {
        return vec![1.0; TERMS.into()];
    }
    let half = (-mean / 2.0).exp();
    let next = |term: &mut f64, n: u16| {
        *term *= mean / f64::from(n);
        Some(*term)
    };
    let mut tails: Vec<f64> = (1..=TERMS).scan(half, next).collect();
    // Summing the tail itself, smallest first, keeps the digits that 1 − Σ would cancel.
    let mut sum = 0.0;
    for tail in tails.iter_mut().rev() {
        sum += *tail;
        *tail = (sum * half * ROUND_UP + f64::MIN_POSITIVE).min(1.0);
    }
    tails
}
