//! The third law: minimising through the kernel finds the function that minimising over explicit
//! features finds. α is not unique, and nor is b for a loss with a kink, so the tests compare
//! w = Φᵀα, the objective and f − b.

use mercer_core::{Context, DMatrix, DVector, ToSamples};
use mercer_features::{AnyMap, FeatureMap, PolynomialMap};
use mercer_kernels::{AnyKernel, Polynomial};
use mercer_laws::proptest::collection::vec;
use mercer_laws::proptest::prelude::*;
use mercer_laws::strategies::{composition, points};
use mercer_models::Svc;
use mercer_solvers::descent::Descent;
use mercer_solvers::{ConvexLoss, Loss, Minimum, Risk, primal, representer};

use crate::{Outcome, assert_close, seeded};

const ROWS: usize = 14;

/// The duality gap that both sides are solved to, as a share of the objective.
const GAP: f64 = 1e-9;

/// Training rows, and a map and kernel of its own for each side.
#[derive(Clone, Debug)]
struct Problem {
    map: AnyMap,
    kernel: AnyKernel,
    x: Vec<Vec<f64>>,
    /// Numbers, whose signs are the two classes.
    y: Vec<f64>,
    weights: Vec<f64>,
    lambda: f64,
    intercept: bool,
}

fn problem() -> impl Strategy<Value = Problem> {
    let rows = (points(ROWS, 2, 1.5), vec(0.1..2.0, ROWS), vec(0.5..2.0, ROWS));
    (composition(2, 30), rows, 0.05..2.0, any::<bool>()).prop_map(
        |((map, kernel), (x, sizes, weights), lambda, intercept)| {
            let y = sizes.iter().zip([1.0, -1.0, 1.0].repeat(ROWS)).map(|(a, b)| a * b).collect();
            Problem { map, kernel, x, y, weights, lambda, intercept }
        },
    )
}

impl Problem {
    fn features(&self) -> DMatrix<f64> {
        self.map.transform(&self.x, &Context::default()).unwrap()
    }

    fn targets(&self, loss: &dyn ConvexLoss) -> Vec<f64> {
        let code = |&y: &f64| loss.class_targets().map_or(y, |codes| codes[usize::from(y > 0.0)]);
        self.y.iter().map(code).collect()
    }

    fn risk<'a>(&'a self, loss: &'a dyn ConvexLoss, targets: &'a [f64]) -> Risk<'a> {
        Risk {
            loss,
            targets,
            weights: &self.weights,
            lambda: self.lambda,
            intercept: self.intercept,
        }
    }

    /// α, from the kernel alone.
    fn through_the_kernel(&self, loss: &dyn ConvexLoss) -> Outcome<Minimum> {
        let (ctx, x) = (Context::default(), self.x.to_samples()?);
        let gram = mercer_gram::gram(&self.kernel, &x, &ctx)?;
        Ok(representer::solve(&*gram, &self.risk(loss, &self.targets(loss)), GAP, &ctx)?)
    }

    /// w, from the features alone.
    fn over_the_features(&self, loss: &dyn ConvexLoss) -> Outcome<Minimum> {
        let targets = self.targets(loss);
        Ok(primal::solve(&self.features(), &self.risk(loss, &targets), GAP, &Context::default())?)
    }

    /// E(w, b), straight from its definition.
    fn objective(&self, loss: &dyn ConvexLoss, w: &DVector<f64>, b: f64) -> f64 {
        let (scores, targets) = (self.features() * w, self.targets(loss));
        let losses = (0..ROWS).map(|i| self.weights[i] * loss.value(targets[i], scores[i] + b));
        losses.sum::<f64>() + self.lambda * w.norm_squared()
    }

    /// E rises by at least λ‖w − w*‖², so two near-minimisers are at most this far apart.
    fn radius(&self, objective: f64) -> f64 {
        2.0 * (GAP * objective / self.lambda).sqrt()
    }

    fn both_sides_agree(&self, loss: &dyn ConvexLoss) -> Outcome {
        let (dual, primal) = (self.through_the_kernel(loss)?, self.over_the_features(loss)?);
        let (alpha, w) = (DVector::from(dual.coefficients), DVector::from(primal.coefficients));
        let expansion = self.features().tr_mul(&alpha);
        let minimum = self.objective(loss, &w, primal.intercept);

        assert_close((&expansion - &w).norm(), 0.0, self.radius(minimum));
        assert_close(
            self.objective(loss, &expansion, dual.intercept),
            minimum,
            2.0 * GAP * minimum,
        );
        assert_close(dual.report.objective, minimum, 2.0 * GAP * minimum);
        assert_close(primal.report.objective, minimum, 2.0 * GAP * minimum);

        // At a new point z, Σ αᵢK(xᵢ, z) = ⟨w, φ(z)⟩.
        let z = [[0.3, -1.1]];
        let similarities = mercer_gram::matrix(&self.kernel, &z, &self.x, &Context::default())?;
        let features = self.map.transform(&z, &Context::default())?;
        let tolerance = self.radius(minimum) * features.norm();
        assert_close((similarities * alpha)[0], (features * w)[0], tolerance);
        Ok(())
    }
}

/// A user's loss, with a kink and curvature too: |r| + r².
struct Elastic;

impl ConvexLoss for Elastic {
    fn value(&self, y: f64, f: f64) -> f64 {
        (f - y).abs() + (f - y).powi(2)
    }

    fn slope(&self, y: f64, f: f64) -> f64 {
        (f - y).signum() + 2.0 * (f - y)
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_representer_solution_is_the_primal_one_for_every_loss(problem in problem()) {
        for loss in Loss::ALL {
            problem.both_sides_agree(&loss).unwrap_or_else(|cause| panic!("{loss:?}: {cause}"));
        }
        problem.both_sides_agree(&Elastic).unwrap();
    }

    #[test]
    fn the_two_gradient_descents_agree_at_every_step(problem in problem()) {
        let (ctx, x, features) = (Context::default(), problem.x.to_samples()?, problem.features());
        let gram = mercer_gram::gram(&problem.kernel, &x, &ctx)?;
        let descent = Descent { step: None, lambda: problem.lambda, intercept: problem.intercept };
        let on_w = descent.primal(&features, &problem.y, &ctx)?;
        let on_alpha = Descent { step: Some(on_w.step()), ..descent }.kernel(&*gram, &problem.y, &ctx)?;
        for (steps, (w, alpha)) in on_w.zip(on_alpha).take(30).enumerate() {
            let (w, alpha) = (w?, alpha?);
            // A step contracts, so rounding only adds up: a sum over rows and one over features each time.
            let rounding = (steps * (ROWS + features.ncols())) as f64 * f64::EPSILON;
            let size = features.norm() * alpha.coefficients.norm();
            assert_close((features.tr_mul(&alpha.coefficients) - w.coefficients).norm(), 0.0, rounding * size);
            assert_close(alpha.intercept, w.intercept, rounding * (1.0 + size));
            assert_close(alpha.objective, w.objective, rounding * w.objective);
        }
    }

    #[test]
    fn adding_v_with_xv_zero_costs_exactly_lambda_v_squared(
        problem in problem(), alpha in vec(-1.0..1.0, ROWS), direction in vec(-1.0..1.0, 21),
    ) {
        // With 21 features and 14 rows, at least 7 directions are invisible to the data.
        let problem = Problem { map: PolynomialMap::of_degree(5).into(), ..problem };
        let (features, direction) = (problem.features(), DVector::from(direction));
        let rows = features.transpose().qr().q();
        let v = &direction - &rows * rows.tr_mul(&direction);
        let w = features.tr_mul(&DVector::from(alpha)) / features.norm_squared();
        prop_assert!(v.norm() > 0.1);
        for loss in Loss::ALL {
            let (plain, moved) = (problem.objective(&loss, &w, 0.2), problem.objective(&loss, &(&w + &v), 0.2));
            let rounding = 21.0 * f64::EPSILON * features.norm() * moved;
            assert_close(moved - plain, problem.lambda * v.norm_squared(), rounding);
        }
    }

    #[test]
    fn the_primal_and_dual_values_of_the_svm_meet(problem in problem()) {
        // The hinge loss plus λ‖w‖² is 2λ times the SVM's objective with C = 1/(2λ).
        let primal = problem.over_the_features(&Loss::Hinge).unwrap().report.objective / (2.0 * problem.lambda);
        let svm = Svc::new(&problem.kernel).c(0.5 / problem.lambda).intercept(problem.intercept);
        let labels: Vec<bool> = problem.y.iter().map(|&y| y > 0.0).collect();
        let model = svm.tolerance(GAP / 100.0).fit_weighted(&problem.x, &labels, &problem.weights)?;
        assert_close(model.report().objective, primal, 2.0 * GAP * primal);
    }

    #[test]
    fn hinge01_with_an_intercept_is_the_svm_with_c_one_over_lambda(problem in problem()) {
        let (map, kernel) = (PolynomialMap::of_degree(2).into(), AnyKernel::new(&Polynomial::of_degree(2)));
        let problem = Problem { map, kernel, intercept: true, ..problem };
        let hinge01 = problem.over_the_features(&Loss::Hinge01).unwrap();
        let svm = Svc::new(&problem.kernel).c(1.0 / problem.lambda).tolerance(GAP / 100.0);
        let labels: Vec<bool> = problem.y.iter().map(|&y| y > 0.0).collect();
        let model = svm.fit_weighted(&problem.x, &labels, &problem.weights)?;

        // E = (λ/2) × the SVM's objective, the SVM's w is 2w, and its b is 2b − 1 for a best b.
        let (minimum, expansion) = (hinge01.report.objective, model.expansion());
        assert_close(problem.lambda / 2.0 * model.report().objective, minimum, 2.0 * GAP * minimum);
        let features = problem.features();
        let halved: DVector<f64> =
            expansion.training_terms().map(|term| features.row(term.row).transpose() * term.weight / 2.0).sum();
        assert_close((&halved - DVector::from(hinge01.coefficients)).norm(), 0.0, problem.radius(minimum));
        let b = (expansion.intercepts()[0] + 1.0) / 2.0;
        assert_close(problem.objective(&Loss::Hinge01, &halved, b), minimum, 2.0 * GAP * minimum);
    }
}
