//! Checking a fitted SVM against its training data, with nothing taken from the solver.
//! The certificate follows from fresh scores and each model's own loss.

use mercer_core::{Certificate, Error, Result, Term, require};
use mercer_gram::{Basis, Data};

use super::pairs::{Penalty, is_feasible};
use super::{OneClassModel, SvcModel, SvrModel};
use crate::verify::rescore;
use crate::votes::class_pairs;
use crate::{Label, Verification, input};

/// The relative slack in bounds and sums that rounding can account for.
const ROUNDING: f64 = 1e-9;

/// What one problem's rows add up to.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// ‖w‖².
    square: f64,
    /// Σ weight × loss.
    loss: f64,
    weight: f64,
    /// Σβ, and Σ|β|.
    sum: f64,
    size: f64,
    /// Σβy.
    gain: f64,
    /// The largest loss of any row.
    worst_loss: f64,
    violation: f64,
    out_of_bounds: bool,
}

impl Totals {
    /// Counts a row whose coefficient is `beta` and whose score, less the intercept, is `bare`.
    fn count(&mut self, beta: f64, bare: f64, target: f64, weight: f64, loss: f64) {
        self.square += beta * bare;
        self.loss += weight * loss;
        self.weight += weight;
        self.sum += beta;
        self.size += beta.abs();
        self.gain += beta * target;
        self.worst_loss = self.worst_loss.max(if weight > 0.0 { loss } else { 0.0 });
    }

    /// Checks a hinge whose multiplier `alpha` is at most `bound`, and whose argument is `excess`: it
    /// may be positive only at the bound, and negative only at 0.
    fn hinge(&mut self, alpha: f64, bound: f64, excess: f64) {
        self.out_of_bounds |= alpha < 0.0 || alpha > bound * (1.0 + ROUNDING);
        let unless = |is_excused: bool, violation: f64| if is_excused { 0.0 } else { violation };
        self.violation = self
            .violation
            .max(unless(alpha >= bound * (1.0 - ROUNDING), excess))
            .max(unless(alpha <= 0.0, -excess));
    }

    fn sums_to(&self, sum: f64) -> bool {
        (self.sum - sum).abs() <= ROUNDING * self.size
    }

    fn verdict(&self, primal: f64, dual: f64, feasible: bool, tolerance: f64) -> Verification {
        let optimal = feasible && !self.out_of_bounds && self.violation <= 2.0 * tolerance;
        Verification {
            optimal,
            certificate: Certificate { primal, dual, kkt_violation: self.violation },
        }
    }
}

impl<L: Label, B: Basis> SvcModel<L, B> {
    /// Recomputes the certificate from the data that the model was fitted to, in the same order.
    pub fn verify(
        &self,
        x: &(impl Data<B> + ?Sized),
        labels: &[L],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        require::one_per_row("labels", labels.len(), weights.len())?;
        let (training, classes) = (self.training(), self.labels().len());
        let class_of =
            |row: usize| match self.labels().iter().position(|label| *label == labels[row]) {
                None if weights[row] > 0.0 => Err(Error::Data(format!(
                    "row {row}: the model was not fitted to the label {:?}",
                    labels[row]
                ))),
                class => Ok(class),
            };
        let class_of = (0..labels.len()).map(class_of).collect::<Result<Vec<_>>>()?;
        let mut class_totals = vec![0.0; classes];
        class_of.iter().zip(weights.iter()).for_each(|(class, weight)| {
            class
                .iter()
                .for_each(|&class| class_totals[class] += weight * training.class_weights[class])
        });
        // For each pair, Σ|β| and the largest |β|/weight.
        let mut sizes = vec![(0.0, 0.0); self.expansion().outputs()];
        for Term { row, output, weight: beta } in self.expansion().training_terms() {
            let (sum, peak) = &mut sizes[output];
            *sum += beta.abs();
            if let Some(&Some(class)) = class_of.get(row) {
                *peak =
                    f64::max(*peak, beta.abs() / (weights[row] * training.class_weights[class]));
            }
        }
        // ν-SVC is the C-SVC whose multipliers sum to C × ν × the total weight.
        let c_of = |((a, b), &(size, peak)): ((usize, usize), &(f64, f64))| match training.penalty {
            Penalty::C(c) => c,
            Penalty::Nu(nu) if !is_feasible(nu, [class_totals[a], class_totals[b]]) => peak,
            Penalty::Nu(nu) => size / (nu * (class_totals[a] + class_totals[b])),
        };
        let c: Vec<f64> = class_pairs(classes).zip(&sizes).map(c_of).collect();

        let mut totals = vec![Totals::default(); c.len()];
        let pairs: Vec<_> = class_pairs(classes).collect();
        rescore(self.expansion(), &rows, |row, pair, beta, score, bare| {
            let (a, b) = pairs[pair];
            let Some(class) =
                class_of[row].filter(|&class| (class == a || class == b) && weights[row] > 0.0)
            else {
                return totals[pair].out_of_bounds |= beta != 0.0;
            };
            let (y, weight) =
                (if class == b { 1.0 } else { -1.0 }, weights[row] * training.class_weights[class]);
            totals[pair].count(beta, bare, y, weight, (1.0 - y * score).max(0.0));
            totals[pair].hinge(y * beta, c[pair] * weight, 1.0 - y * score);
        })?;
        let verdicts = totals.iter().zip(c).map(|(totals, c)| {
            let half_square = totals.square / 2.0;
            let (primal, dual) = match training.penalty {
                Penalty::C(f64::INFINITY) => (
                    half_square / (1.0 - totals.worst_loss).max(f64::EPSILON).powi(2),
                    totals.gain - half_square,
                ),
                Penalty::C(_) => (half_square + c * totals.loss, totals.gain - half_square),
                Penalty::Nu(_) => (half_square + c * totals.loss - totals.gain, -half_square),
            };
            totals.verdict(
                primal,
                dual,
                !training.intercept || totals.sums_to(0.0),
                training.tolerance,
            )
        });
        let both = |a: Verification, b: Verification| Verification {
            optimal: a.optimal && b.optimal,
            certificate: a.certificate.merge(b.certificate),
        };
        Ok(verdicts.fold(Verification { optimal: true, certificate: Certificate::default() }, both))
    }
}

impl<B: Basis> SvrModel<B> {
    /// Recomputes the certificate from the data that the model was fitted to, in the same order.
    pub fn verify(
        &self,
        x: &(impl Data<B> + ?Sized),
        targets: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        input::targets(targets, weights.len())?;
        let (training, mut totals) = (self.training(), Totals::default());
        let (c, epsilon) = (training.c, training.epsilon);
        rescore(self.expansion(), &rows, |row, _, beta, score, bare| {
            let error = targets[row] - score;
            totals.count(beta, bare, targets[row], weights[row], (error.abs() - epsilon).max(0.0));
            totals.hinge(beta.max(0.0), c * weights[row], error - epsilon);
            totals.hinge((-beta).max(0.0), c * weights[row], -error - epsilon);
        })?;
        let cost = if totals.loss > 0.0 { c * totals.loss } else { 0.0 };
        let (primal, dual) = (totals.square / 2.0 + cost, totals.gain - totals.square / 2.0);
        let balanced = !training.intercept || totals.sums_to(0.0);
        Ok(match training.nu {
            None => {
                totals.verdict(primal, dual - epsilon * totals.size, balanced, training.tolerance)
            }
            Some(nu) => {
                // ε is the multiplier of the budget on Σ|β|, so it may be positive only if that is spent.
                let budget = c * nu * totals.weight;
                totals.hinge(totals.size, budget, epsilon);
                totals.verdict(primal + epsilon * budget, dual, balanced, training.tolerance)
            }
        })
    }
}

impl<B: Basis> OneClassModel<B> {
    /// Recomputes the certificate from the data that the model was fitted to, in the same order.
    pub fn verify(
        &self,
        x: &(impl Data<B> + ?Sized),
        weights: Option<&[f64]>,
    ) -> Result<Verification> {
        let (rows, weights) = input::rows_and_weights(x, weights)?;
        let mut totals = Totals::default();
        rescore(self.expansion(), &rows, |row, _, beta, score, bare| {
            totals.count(beta, bare, 0.0, weights[row], (-score).max(0.0));
            totals.hinge(beta, weights[row], -score);
        })?;
        let (sum, half_square) = (self.training().nu * totals.weight, totals.square / 2.0);
        let primal = half_square + totals.loss + self.expansion().intercepts()[0] * sum;
        Ok(totals.verdict(primal, -half_square, totals.sums_to(sum), self.training().tolerance))
    }
}
