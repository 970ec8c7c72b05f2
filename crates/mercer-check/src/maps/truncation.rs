//! A kernel as a power series in x·z, and a bound on what cutting it loses.
//!
//! Write K(t) for the kernel with t·(x·z) in place of x·z, so K = K(1) = Σ aₙ. If K(t) is smooth on
//! [0, 1], and is a kernel when t is the product of an extra coordinate of each point, then every aₙ
//! is a kernel. So is the remainder R, and |R(x, z)| is at most the largest R(x, x).

use mercer_core::Scalar;
use mercer_symbolic::{
    Budget, Condition, Exact, Op, Program, Prover, Rational, Result, Ring, Signs, Stuck, Symbol,
    Value, rational,
};
use num_traits::{One, Zero};

use crate::kernel::Subject;
use crate::kernel::rules::Rules;
use crate::kernel::shape::{DIAGONAL, SWAPPED, Sides, on, sides};
use crate::meaning::pair::ExactPair;
use crate::meaning::tensor::Size;
use crate::meaning::words::Words;

/// What a truncated map leaves out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truncation {
    /// The highest power of x·z that is kept.
    pub degree: u16,
    /// The bound covers all points of at most this length.
    pub radius: f64,
    /// |K(x, z) − ⟨φ(x), φ(z)⟩| is at most this there.
    pub error: f64,
}

/// K(t).
pub(super) struct Series {
    kernel: Exact,
    dial: Symbol,
    budget: Budget,
}

impl Series {
    pub fn new(subject: &Subject<'_>, size: &Size, budget: &Budget) -> Self {
        let dial = Symbol::Real("t".into());
        let kernel =
            subject
                .on(&ExactPair::unknown(size, &Words::default(), budget)
                    .with_dial(dial.clone().into()));
        // An exponential may spell its x·z out in coordinates.
        let mut ring = Ring::new(budget);
        let kernel = kernel.replace(|part| {
            (*part.op() == Op::Exp && sides(part) == Sides::Both).then_some(())?;
            let exponent = Some(&part.operands()[0]).filter(|it| !it.symbols().contains(&dial))?;
            exponent.domain().ok().filter(Vec::is_empty)?;
            let terms = ring.expand(exponent).ok().filter(|it| it.divisors.is_empty())?.products();
            let dialled = |term: Exact| {
                if sides(&term) == Sides::Both { term * dial.clone().into() } else { term }
            };
            Some(terms.map(dialled).sum::<Exact>().exp())
        });
        Self { kernel, dial, budget: budget.clone() }
    }

    /// The terms up to `degree`.
    pub fn head(&self, degree: u16) -> Result<Exact> {
        Ok(self.expand(degree)?.0)
    }

    /// The terms up to `degree`, and the last derivative over its factorial.
    fn expand(&self, degree: u16) -> Result<(Exact, Exact)> {
        let mut ring = Ring::new(&self.budget);
        let mut slope = self.kernel.clone();
        let mut head = slope.at(&self.dial, &Exact::zero());
        for n in 1..=i64::from(degree) {
            slope = ring.tidy(&(slope.derivative(&self.dial) / n.into()))?;
            head = head + slope.at(&self.dial, &Exact::zero());
        }
        Ok((ring.tidy(&head)?, slope))
    }

    /// Whether the terms are kernels that add up to K, on the ball of this squared radius.
    fn converges(&self, size: &Size, reach: &Exact) -> Result<bool> {
        let extra = Exact::from(Symbol::Entry("x".into(), 0));
        let length =
            mercer_core::Pair::sq_norms(&ExactPair::unknown(size, &Words::default(), &self.budget))
                .0;
        let bounds = [reach.clone() - length, extra.clone(), Exact::one() - extra.clone()];
        let facts: Vec<_> = bounds
            .iter()
            .flat_map(|b| [b.clone(), on(b, SWAPPED)])
            .map(|value| Condition { value, signs: Signs::NON_NEGATIVE })
            .collect();
        let rules = Rules::new(&facts, None, &self.budget)?;
        let extended = |value: &Exact| value.at(&self.dial, &(extra.clone() * on(&extra, SWAPPED)));
        // Where two derivatives exist, no root or magnitude is at its kink, so all of them do.
        let curvature = self.kernel.derivative(&self.dial).derivative(&self.dial);
        let is_smooth = !self.has_kinks() && rules.first_gap(&extended(&curvature))?.is_none();
        Ok(is_smooth && rules.prove(&extended(&self.kernel)).is_ok())
    }

    /// Whether t passes through anything but arithmetic, exponentials, logarithms, waves and
    /// powers whose derivatives rule out a base of zero.
    fn has_kinks(&self) -> bool {
        self.kernel.parts().iter().any(|part| {
            let is_kink = match part.op() {
                Op::Abs | Op::Min | Op::Max => true,
                Op::Power(n) => !n.is_integer() && *n > rational::ratio(2, 1),
                _ => false,
            };
            is_kink && part.symbols().contains(&self.dial)
        })
    }

    /// An upper bound on R(x, x) over the ball.
    fn bound(&self, degree: u16, radius: &Rational) -> Result<Option<Rational>> {
        let reach = radius * radius;
        let whole = self.kernel.at(&self.dial, &Exact::one());
        let mut ring = Ring::new(&self.budget);
        let remainder = ring.tidy(&on(&(whole.clone() - self.head(degree)?), DIAGONAL))?;
        let length = Symbol::dot(&"x".into(), &"x".into());
        if remainder.symbols().iter().all(|symbol| *symbol == length) {
            // A series in x·z alone has a remainder that rises with ‖x‖; otherwise ask the prover.
            let is_plain = self
                .kernel
                .symbols()
                .iter()
                .all(|s| *s == self.dial || *s == Symbol::dot(&"x".into(), &"z".into()));
            let inside = Condition {
                value: Exact::from(reach.clone()) - length.clone().into(),
                signs: Signs::NON_NEGATIVE,
            };
            let (slope, prover) =
                (remainder.derivative(&length), Prover::new(&[inside], &Budget::new(200_000))?);
            if is_plain
                || (prover.gaps(&slope).is_ok_and(|gaps| gaps.is_empty())
                    && prover.shows(&slope, Signs::NON_NEGATIVE) == Ok(true))
            {
                return Ok(self.highest(&remainder, |_| reach.clone().into()));
            }
        }
        // Lagrange's form: on the diagonal every derivative rises with t, so t = 1 bounds it.
        let next = self.expand(degree.saturating_add(1))?.1.at(&self.dial, &Exact::one());
        let range = |symbol: &Symbol| match symbol {
            Symbol::Dot(..) => Value::between(&Rational::zero(), &reach),
            _ => Value::between(&-radius, radius),
        };
        let [next, whole] = [next, whole].map(|value| ring.tidy(&on(&value, DIAGONAL)));
        Ok([next?, whole?].iter().filter_map(|value| self.highest(value, range)).min())
    }

    fn highest(&self, value: &Exact, range: impl Fn(&Symbol) -> Value) -> Option<Rational> {
        let program = Program::new(std::slice::from_ref(value));
        let point: Vec<Value> = program.symbols().iter().map(range).collect();
        let [_, high] =
            program.enclose(&point, 4 * Value::BITS, &self.budget).pop()??.bounds(64)?;
        Some(high)
    }
}

impl Truncation {
    pub(super) fn new(
        subject: &Subject<'_>,
        size: &Size,
        degree: u16,
        radius: Option<f64>,
    ) -> Result<Self> {
        let radii = radius.map_or_else(|| vec![1.0, 0.5, 0.25, 0.1, 0.01], |radius| vec![radius]);
        // Dot products keep the formulas short, but cannot show single coordinates.
        let size = if subject.is_isotropic() { &Size::any() } else { size };
        for &radius in &radii {
            let series = Series::new(subject, size, &Budget::new(1_000_000));
            let Some(exact) = rational::shortest(radius) else { continue };
            if series.converges(size, &Exact::from(exact.clone()).powi(2)) == Ok(true)
                && let Some(error) =
                    series.bound(degree, &exact)?.and_then(|bound| rounded_up(&bound))
            {
                return Ok(Self { degree, radius, error });
            }
        }
        Err(Stuck(format!(
            "its series is not shown to converge, with a bounded error, within radius {}",
            radii[0]
        )))
    }
}

/// A float of three digits that is at least `bound`.
fn rounded_up(bound: &Rational) -> Option<f64> {
    let near = rational::to_f64(bound).max(1e-300);
    let mut candidates = [1.0, 1.001, 1.002, 1.005, 1.01]
        .into_iter()
        .filter_map(|slack| format!("{:.2e}", near * slack).parse().ok());
    candidates.find(|&value| rational::shortest(value).is_some_and(|value| value >= *bound))
}
