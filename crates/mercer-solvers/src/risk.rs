//! The regularised risk that [`representer`](crate::representer) and [`primal`](crate::primal) both
//! minimise, and the duality gap that certifies either answer.
//!
//! For any α that is feasible (−2λαᵢ/cᵢ is a slope sᵢ that the loss takes, and Σα = 0 if there is
//! an intercept), the distance from E(w, b) down to the dual's value at α is
//!
//! ```text
//! Σ cᵢ·max over u of [ℓ(yᵢ, fᵢ) − ℓ(yᵢ, u) − sᵢ(fᵢ − u)]  +  λ‖w − Σ αᵢφ(xᵢ)‖².
//! ```
//!
//! No term is negative, so nothing cancels, and u is found by bisection, so a loss need not supply
//! its conjugate.

use mercer_core::{Certificate, Ending, Error, Report, Result, require};

use crate::ConvexLoss;

/// E(w, b) = Σ cᵢ·ℓ(yᵢ, fᵢ) + λ‖w‖², where fᵢ = ⟨w, φ(xᵢ)⟩ + b.
#[derive(Clone, Copy)]
pub struct Risk<'a> {
    /// ℓ.
    pub loss: &'a dyn ConvexLoss,
    /// y.
    pub targets: &'a [f64],
    /// c, all above zero.
    pub weights: &'a [f64],
    /// λ, above zero.
    pub lambda: f64,
    /// Whether b is free. Otherwise it is 0.
    pub intercept: bool,
}

/// A minimiser of a [`Risk`].
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum {
    /// α from the kernel side, or w from the primal side.
    pub coefficients: Vec<f64>,
    /// b.
    pub intercept: f64,
    /// `objective` is E, and `gap` the duality gap as a share of it.
    pub report: Report,
}

/// How far one function is from the minimum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    objective: f64,
    /// The duality gap.
    pub(crate) width: f64,
    /// How much the objective moves when the scores move by their rounding.
    noise: f64,
    kkt_violation: f64,
}

impl Risk<'_> {
    /// The duality gap, as a share of the objective, that is accepted unless another is asked for.
    pub const DEFAULT_TOLERANCE: f64 = 1e-6;

    /// E, from the scores f and ‖w‖².
    pub fn objective(&self, scores: &[f64], sq_norm: f64) -> f64 {
        let loss: f64 = self.rows(scores).map(|(y, c, f)| c * self.loss.value(y, f)).sum();
        loss + self.lambda * sq_norm
    }

    /// Each row's target and weight, with its entry of `values`.
    pub(crate) fn rows(&self, values: &[f64]) -> impl Iterator<Item = (f64, f64, f64)> {
        self.targets.iter().zip(self.weights).zip(values).map(|((&y, &c), &value)| (y, c, value))
    }

    pub(crate) fn validate(&self, nrows: usize, tolerance: f64) -> Result<()> {
        require::positive("lambda", self.lambda)?;
        require::positive("tolerance", tolerance)?;
        require::one_per_row("targets", self.targets.len(), nrows)?;
        require::one_per_row("weights", self.weights.len(), nrows)?;
        require::that("the number of rows", nrows, nrows > 0, "at least 1")?;
        self.loss.validate()?;
        let classes = self.loss.class_targets();
        for (row, (&y, &weight)) in self.targets.iter().zip(self.weights).enumerate() {
            require::finite("a target", y)?;
            require::positive("a weight", weight)?;
            if let Some([low, high]) = classes.filter(|classes| !classes.contains(&y)) {
                let cause = format!("the target of row {row} is {y}, but the loss needs");
                return Err(Error::Data(format!("{cause} {low} or {high}")));
            }
        }
        self.targets.iter().step_by(nrows.div_ceil(16)).try_for_each(|&y| self.probe(y))
    }

    /// The certificate rests on the loss lying above its tangents, so try that at a few scores.
    fn probe(&self, y: f64) -> Result<()> {
        let scores = [-2.0, -0.7, -0.1, 0.0, 0.1, 0.7, 2.0].map(|offset| [offset, y + offset]);
        let mut scores = scores.concat();
        scores.sort_by(f64::total_cmp);
        for (a, b) in scores.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]) {
            let (from, to) = (self.loss.value(y, a), self.loss.value(y, b));
            let rise = self.loss.slope(y, a) * (b - a);
            let is_finite = from.is_finite() && rise.is_finite();
            if is_finite && to < from + rise - 1e-9 * (1.0 + from.abs() + rise.abs()) {
                return Err(Error::Data(format!(
                    "the loss is not convex, or its slope is not its derivative: for the target \
                     {y}, its value at the score {b} lies below its tangent at {a}"
                )));
            }
        }
        Ok(())
    }

    /// The largest magnitude of a target, or 1 if all are 0.
    pub(crate) fn scale(&self) -> f64 {
        let largest = self.targets.iter().fold(0.0, |largest, y| y.abs().max(largest));
        if largest > 0.0 { largest } else { 1.0 }
    }

    /// The constant score with the least loss if there is an intercept, and otherwise 0.
    pub(crate) fn best_constant(&self) -> f64 {
        if !self.intercept {
            return 0.0;
        }
        let slope = |b| self.rows(self.targets).map(|(y, c, _)| c * self.loss.slope(y, b)).sum();
        crossing(slope, self.targets[0], 1e-3 * self.scale(), 60).map_or(0.0, |[_, past]| past)
    }

    /// A feasible dual point near `alpha`.
    pub(crate) fn feasible(&self, alpha: &[f64]) -> Vec<f64> {
        let clamp = |(y, c, alpha): (f64, f64, f64)| {
            // A loss written without care for overflow is NaN far out: then look less far.
            let [lowest, highest] = [-1.0, 1.0].map(|side| {
                let slopes = [1e150, 1e30, 5e2].into_iter().map(|f| self.loss.slope(y, side * f));
                slopes.fold(f64::NAN, |far, near| if far.is_nan() { near } else { far })
            });
            let per_slope = -c / (2.0 * self.lambda);
            alpha.max(highest * per_slope).min(lowest * per_slope)
        };
        let mut alpha: Vec<f64> = self.rows(alpha).map(clamp).collect();
        let excess: f64 = alpha.iter().sum();
        if self.intercept && excess != 0.0 {
            // A loss that is bounded below takes the slope 0, so shrinking stays feasible.
            let is_heavy = |alpha: f64| (alpha > 0.0) == (excess > 0.0);
            let heavy: f64 = alpha.iter().filter(|&&alpha| is_heavy(alpha)).sum();
            let share = 1.0 - excess / heavy;
            alpha.iter_mut().filter(|alpha| is_heavy(**alpha)).for_each(|alpha| *alpha *= share);
        }
        alpha
    }

    /// How much the objective can rise when each of `scores` moves by `blur`.
    pub(crate) fn noise(&self, scores: &[f64], blur: f64) -> f64 {
        self.rows(scores).map(|(y, c, f)| c * self.rise(y, f, blur)).sum()
    }

    fn rise(&self, y: f64, f: f64, blur: f64) -> f64 {
        self.loss.value(y, f - blur).max(self.loss.value(y, f + blur)) - self.loss.value(y, f)
    }

    /// The gap between a function, given by its `scores` and ‖w‖², and a [feasible](Self::feasible)
    /// `alpha`. `sq_distance` is at least ‖w − Σ αᵢφ(xᵢ)‖².
    pub(crate) fn gap(
        &self,
        scores: &[f64],
        sq_norm: f64,
        alpha: &[f64],
        sq_distance: f64,
    ) -> Result<Gap> {
        let objective = self.objective(scores, sq_norm);
        if !objective.is_finite() {
            return Err(Error::Numerical(
                "the loss overflows or is undefined on this data; scale the target".into(),
            ));
        }
        let width = self.lambda * sq_distance;
        let mut gap = Gap { objective, width, noise: 0.0, kkt_violation: 0.0 };
        let (loss, scale) = (self.loss, self.scale());
        for ((y, c, f), alpha) in self.rows(scores).zip(alpha) {
            let (value, size) = (loss.value(y, f), scale.max(f.abs()));
            let blur = 16.0 * f64::EPSILON * size;
            gap.noise += c * self.rise(y, f, blur);

            // Undoing the clamp's product may round just past the last slope that the loss takes.
            let slope = -2.0 * self.lambda * alpha / c * (1.0 - 4.0 * f64::EPSILON);
            let excess = |u| loss.slope(y, u) - slope;
            let Some([near, past]) = crossing(excess, f, blur, 24) else {
                (gap.width, gap.kkt_violation) = (f64::INFINITY, f64::INFINITY);
                continue;
            };
            let at_near = value - loss.value(y, near) - slope * (f - near);
            gap.width += c * (at_near.max(0.0) + (excess(near) * (past - near)).abs());
            gap.kkt_violation = gap.kkt_violation.max((f - past).abs().min(excess(f).abs()));
        }
        Ok(gap)
    }
}

impl Gap {
    /// The same gap, of which rounding may also account for `noise`.
    pub(crate) fn allowing(self, noise: f64) -> Self {
        Self { noise: self.noise + noise, ..self }
    }

    /// The gap beyond rounding, as a share of the objective.
    pub(crate) fn relative(&self) -> f64 {
        if self.width <= self.noise { 0.0 } else { self.width / self.objective.abs() }
    }

    pub(crate) fn objective(&self) -> f64 {
        self.objective
    }

    /// Whether a Newton method should stop, its gap having been `before` one step ago.
    ///
    /// A smooth loss's gap is the square of the error in the scores, so aim at the square of the
    /// tolerance for as long as that comes quickly.
    pub(crate) fn satisfies_newton(&self, tolerance: f64, before: f64) -> bool {
        let gap = self.relative();
        gap <= tolerance && (gap <= tolerance * tolerance || gap > 0.5 * before)
    }

    pub(crate) fn certificate(&self) -> Certificate {
        let Self { objective: primal, width, noise, kkt_violation } = *self;
        Certificate {
            primal,
            dual: if width <= noise { primal } else { primal - width },
            kkt_violation,
        }
    }

    /// The report of a solve that ended here, or the error that it fell short.
    pub(crate) fn report(&self, method: &str, iterations: u64, tolerance: f64) -> Result<Report> {
        let mut report = Report::converged(method, iterations, self.objective, self.relative());
        report.certificate = Some(self.certificate());
        if report.gap <= tolerance {
            return Ok(report);
        }
        report.ending = Ending::Stalled;
        Err(Error::NotConverged(Box::new(report)))
    }
}

/// Where a function that never falls reaches 0: the last point short of that, going from `start`,
/// and the first that is not. It strides out from `step`, then halves the bracket.
pub(crate) fn crossing(
    rising: impl Fn(f64) -> f64,
    start: f64,
    step: f64,
    halvings: usize,
) -> Option<[f64; 2]> {
    let first = rising(start);
    if first == 0.0 {
        return Some([start; 2]);
    }
    let is_short = |at: f64| rising(at) * first.signum() > 0.0;
    let mut step = -step.copysign(first);
    let [mut near, mut past] = [start, start + step];
    while is_short(past) {
        step *= 8.0;
        [near, past] = [past, start + step];
        if !past.is_finite() {
            return None;
        }
    }
    for _ in 0..halvings {
        let middle = 0.5 * (near + past);
        *(if is_short(middle) { &mut near } else { &mut past }) = middle;
    }
    Some([near, past])
}

/// How much of a Newton step to take, from the objective's derivative along it. It is 0 if the step
/// leads uphill.
pub(crate) fn step_length(derivative: impl Fn(f64) -> f64) -> f64 {
    let (at_start, at_end) = (derivative(0.0), derivative(1.0));
    // Near the minimum the whole step is right, and searching would only blur it.
    if at_end.abs() <= 0.01 * at_start.abs() {
        1.0
    } else if at_start < 0.0 {
        crossing(derivative, 0.0, 8f64.powi(-12), 12).map_or(1.0, |[short, _]| short)
    } else {
        0.0
    }
}
