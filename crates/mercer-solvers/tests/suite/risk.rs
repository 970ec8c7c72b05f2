//! The kernel side and the primal side of a regularised risk, against each other and by hand.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mercer_core::{Context, DMatrix, DVector, Error};
use mercer_solvers::descent::Descent;
use mercer_solvers::{ConvexLoss, Loss, Minimum, Risk, primal, representer};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SEEDS: u64 = 24;

/// A built-in loss that tells only what a user's must.
struct Opaque(Loss);

impl ConvexLoss for Opaque {
    fn value(&self, y: f64, f: f64) -> f64 {
        self.0.value(y, f)
    }

    fn slope(&self, y: f64, f: f64) -> f64 {
        self.0.slope(y, f)
    }
}

/// A loss from two functions of the miss f − y.
struct OfMiss(fn(f64) -> f64, fn(f64) -> f64, bool);

impl ConvexLoss for OfMiss {
    fn value(&self, y: f64, f: f64) -> f64 {
        self.0(f - y)
    }

    fn slope(&self, y: f64, f: f64) -> f64 {
        self.1(f - y)
    }

    fn is_smooth(&self) -> bool {
        self.2
    }
}

struct Case {
    features: DMatrix<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
    lambda: f64,
    intercept: bool,
}

impl Case {
    /// Often with fewer features than rows, and always with a repeated row, so that K is singular.
    fn random(seed: u64, classes: Option<[f64; 2]>) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (rows, columns) = (rng.random_range(4..40), rng.random_range(1..20));
        let mut features = DMatrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0));
        features.set_row(1, &features.row(0).into_owned());
        let mut target = |i: usize| {
            let value: f64 = 2.0 * features[(i, 0)] + rng.random_range(-1.0..1.0);
            classes.map_or(value + 1.0, |c| c[if i < 2 { i } else { usize::from(value > 0.0) }])
        };
        let targets = (0..rows).map(&mut target).collect();
        let weights = (0..rows).map(|_| rng.random_range(0.2..3.0)).collect();
        let lambda = 10f64.powf(rng.random_range(-4.0..2.0));
        Self { features, targets, weights, lambda, intercept: seed.is_multiple_of(2) }
    }

    fn line(x: &[f64], targets: &[f64], lambda: f64, intercept: bool) -> Self {
        let (features, weights) = (DMatrix::from_column_slice(x.len(), 1, x), vec![1.0; x.len()]);
        Self { features, targets: targets.to_vec(), weights, lambda, intercept }
    }

    fn risk<'a>(&'a self, loss: &'a dyn ConvexLoss) -> Risk<'a> {
        let Self { targets, weights, lambda, intercept, .. } = self;
        Risk { loss, targets, weights, lambda: *lambda, intercept: *intercept }
    }

    fn gram(&self) -> DMatrix<f64> {
        &self.features * self.features.transpose()
    }

    /// The kernel side's answer with its α turned into w, and the primal side's.
    fn solve(&self, loss: &dyn ConvexLoss, tolerance: f64) -> [Result<Minimum, Error>; 2] {
        let (risk, ctx) = (self.risk(loss), Context::default());
        let kernel = representer::solve(&self.gram(), &risk, tolerance, &ctx).map(|found| {
            let w = self.features.tr_mul(&DVector::from(found.coefficients));
            Minimum { coefficients: w.data.into(), ..found }
        });
        [kernel, primal::solve(&self.features, &risk, tolerance, &ctx)]
    }

    /// Each side's objective is what it claims, and no lower than the other's bound. E is 2λ-strongly
    /// convex in w, so each w is within √(gap/λ) of the true one.
    fn assert_sides_agree(&self, loss: &dyn ConvexLoss, label: &str) {
        let tolerance = 1e-8;
        let label = format!("{label}, lambda {}", self.lambda);
        let sides = self.solve(loss, tolerance).map(|side| side.expect(&label));
        let w = sides.each_ref().map(|side| DVector::from_column_slice(&side.coefficients));
        for (ours, theirs) in [(0, 1), (1, 0)] {
            let scores = (&self.features * &w[ours]).add_scalar(sides[ours].intercept);
            let objective = self.risk(loss).objective(scores.as_slice(), w[ours].norm_squared());
            let (ours, theirs) = (&sides[ours].report, &sides[theirs].report);
            assert!((objective / ours.objective - 1.0).abs() < 1e-8, "{label}");
            assert!(objective * (1.0 + 1e-10) >= theirs.certificate.unwrap().dual, "{label}");
            assert!(ours.gap <= tolerance, "{label}");
        }
        let radius = (tolerance * sides[0].report.objective / self.lambda).sqrt();
        assert!((&w[0] - &w[1]).norm() <= 2.0 * radius, "{label}");
    }
}

#[test]
fn the_sides_agree_for_every_built_in_loss() {
    for loss in
        Loss::ALL.into_iter().chain([Loss::Huber { delta: 0.01 }, Loss::Quantile { tau: 0.9 }])
    {
        for seed in 0..SEEDS {
            Case::random(seed, loss.class_targets())
                .assert_sides_agree(&loss, &format!("{loss:?} {seed}"));
        }
    }
}

#[test]
fn value_and_slope_alone_give_the_built_in_answer() {
    for (loss, seed) in
        Loss::ALL.into_iter().flat_map(|loss| (0..SEEDS / 4).map(move |seed| (loss, seed)))
    {
        let case = Case::random(seed, loss.class_targets());
        let [known, _] = case.solve(&loss, 1e-8).map(Result::unwrap);
        for side in case.solve(&Opaque(loss), 1e-7) {
            let objective =
                side.unwrap_or_else(|cause| panic!("{loss:?} {seed}: {cause}")).report.objective;
            assert!((objective / known.report.objective - 1.0).abs() < 2e-7, "{loss:?} {seed}");
        }
    }
}

#[test]
fn the_sides_agree_for_losses_that_a_user_writes() {
    let log_cosh = OfMiss(|r| r.abs() + (-2.0 * r.abs()).exp().ln_1p(), f64::tanh, true);
    let quartic = OfMiss(|r| r.powi(4), |r| 4.0 * r.powi(3), true);
    let linex = OfMiss(|r| r.exp() - r, |r| r.exp() - 1.0, true);
    let elastic = OfMiss(|r| r.abs() + r * r, |r| r.signum() + 2.0 * r, false);
    for (index, loss) in [log_cosh, quartic, linex, elastic].iter().enumerate() {
        for seed in 0..SEEDS / 4 {
            Case::random(seed, None)
                .assert_sides_agree(loss, &format!("loss {index}, seed {seed}"));
        }
    }
}

#[test]
fn small_problems_have_their_closed_forms() {
    let cases = [
        (Loss::Squared, Case::line(&[1.0, 1.0], &[1.0, 1.0], 1.0, false), 2.0 / 3.0, 0.0),
        (Loss::Hinge, Case::line(&[1.0], &[-1.0], 4.0, false), -0.125, 0.0),
        (Loss::Hinge01, Case::line(&[1.0], &[0.0], 4.0, false), 0.0, 0.0),
        (Loss::Hinge01, Case::line(&[0.0, 1.0], &[0.0, 1.0], 0.25, true), 1.0, 0.0),
        (Loss::Hinge01, Case::line(&[1.0, 2.0], &[0.0, 1.0], 1.0, false), 0.5, 0.0),
        (
            Loss::Quantile { tau: 0.7 },
            Case::line(&[0.0; 4], &[1.0, 2.0, 3.0, 9.0], 1.0, true),
            0.0,
            3.0,
        ),
        (Loss::Logistic, Case::line(&[0.0; 3], &[1.0, 1.0, -1.0], 1.0, true), 0.0, 2f64.ln()),
        (Loss::Huber { delta: 1.0 }, Case::line(&[0.0, 1.0], &[5.0, 5.0], 1.0, true), 0.0, 5.0),
        (Loss::Epsilon { epsilon: 0.0 }, Case::line(&[0.0, 1.0], &[5.0, 5.0], 1.0, true), 0.0, 5.0),
    ];
    for (loss, case, w, b) in cases {
        for side in case.solve(&loss, 1e-10) {
            let side = side.unwrap_or_else(|cause| panic!("{loss:?}: {cause}"));
            assert!((side.coefficients[0] - w).abs() < 1e-5, "{loss:?} {side:?}");
            assert!((side.intercept - b).abs() < 1e-5, "{loss:?} {side:?}");
        }
    }
}

#[test]
fn features_that_are_not_kept_give_the_same_bits() {
    let features = DMatrix::from_fn(9000, 3, |i, j| ((i * (j + 2)) as f64).sin());
    let targets: Vec<f64> = features.row_iter().map(|row| row[0] - row[1] * row[2]).collect();
    let case = Case { features, targets, weights: vec![1.0; 9000], lambda: 0.1, intercept: true };
    let fit = |ctx| primal::solve(&case.features, &case.risk(&Loss::Squared), 1e-6, &ctx);
    assert_eq!(
        fit(Context::default().with_memory(280_000)).unwrap(),
        fit(Context::default()).unwrap()
    );
    assert!(matches!(fit(Context::default().with_memory(1000)), Err(Error::Memory { .. })));
}

#[test]
fn bad_problems_are_refused_by_both_sides() {
    let refused = |case: Case, loss: &dyn ConvexLoss, cause: &str| {
        for side in case.solve(loss, 1e-6) {
            let message = side.unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    };
    let pair = |targets: [f64; 2], lambda| Case::line(&[0.0, 1.0], &targets, lambda, true);
    refused(pair([0.0, 1.0], 0.0), &Loss::Squared, "lambda must be positive");
    refused(pair([0.0, 1.0], 1.0), &Loss::Hinge, "needs -1 or 1");
    refused(pair([0.0, 1.0], 1.0), &Loss::Quantile { tau: 1.0 }, "between 0 and 1");
    refused(pair([-1e200, 1e200], 1.0), &Loss::Squared, "overflows");
    refused(pair([0.0, 1.0], 1.0), &OfMiss(|r| -r * r, |r| -2.0 * r, true), "not convex");
    refused(pair([0.0, 1.0], 1.0), &OfMiss(|r| r * r, |r| r, true), "not its derivative");

    let (case, indefinite) =
        (pair([-1.0, 1.0], 0.1), DMatrix::from_vec(2, 2, vec![1.0, 3.0, 3.0, 1.0]));
    for loss in [Loss::Squared, Loss::Hinge] {
        let outcome = representer::solve(&indefinite, &case.risk(&loss), 1e-6, &Context::default());
        assert!(outcome.unwrap_err().to_string().contains("semidefinite"));
    }
}

#[test]
fn every_method_can_be_cancelled() {
    let ctx = Context::default().with_monitor(Arc::new(AtomicBool::new(true)));
    let case = Case::random(0, Some([-1.0, 1.0]));
    for loss in [&Loss::Logistic as &dyn ConvexLoss, &Loss::Hinge, &Opaque(Loss::Hinge)] {
        let risk = case.risk(loss);
        assert_eq!(representer::solve(&case.gram(), &risk, 1e-6, &ctx), Err(Error::Cancelled));
        assert_eq!(primal::solve(&case.features, &risk, 1e-6, &ctx), Err(Error::Cancelled));
    }
}

#[test]
fn the_descents_agree_at_every_step_and_reach_the_minimum() {
    let ctx = Context::default();
    for seed in 0..4 {
        let random = Case::random(seed, None);
        let case = Case { weights: vec![1.0; random.targets.len()], lambda: 2.0, ..random };
        let (descent, gram) =
            (Descent { step: None, lambda: 2.0, intercept: case.intercept }, case.gram());
        let on_w = descent.primal(&case.features, &case.targets, &ctx).unwrap();
        let on_alpha = descent.kernel(&gram, &case.targets, &ctx).unwrap();
        let mut last = f64::INFINITY;
        for (w, alpha) in on_w.zip(on_alpha).take(300).map(|(a, b)| (a.unwrap(), b.unwrap())) {
            assert!((case.features.tr_mul(&alpha.coefficients) - w.coefficients).norm() < 1e-10);
            assert!((alpha.intercept - w.intercept).abs() < 1e-10);
            last = alpha.objective;
        }
        let [minimum, _] = case.solve(&Loss::Squared, 1e-9).map(Result::unwrap);
        assert!((last / minimum.report.objective - 1.0).abs() < 1e-8);
    }
}

#[test]
fn a_step_that_diverges_is_an_error() {
    let (one, ctx) = (DMatrix::from_element(1, 1, 1.0), Context::default());
    let with_step = |step| Descent { step: Some(step), ..Descent::default() };
    let refusal = with_step(1.0).primal(&one, &[1.0], &ctx).err().unwrap();
    assert!(refusal.to_string().contains("below 1/λmax = 1.0000e0"), "{refusal}");
    assert!(
        with_step(0.99).primal(&one, &[1.0], &ctx).unwrap().take(50).all(|state| state.is_ok())
    );

    // Nothing is wrong with the step here, so only the iterates can show it.
    let states: Vec<_> = with_step(0.1).kernel(&-one, &[1.0], &ctx).unwrap().take(50).collect();
    assert!(matches!(states[..], [Ok(_), Err(Error::Numerical(_))]));
}
