//! The SVM solver against Clarabel, an interior-point method that shares nothing with it, and on
//! problems too large for that, against the optimality conditions.

use std::borrow::Cow;

use clarabel::algebra::CscMatrix;
use clarabel::solver::{
    DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus, ZeroConeT,
};
use mercer_core::{Context, DMatrix, DVector, Draft, Ending, Gram, Result};
use mercer_solvers::svm::{Problem, Settings, Solution, Sums, solve};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug)]
enum Machine {
    Classifier,
    NoIntercept,
    Regressor,
    NuClassifier,
    OneClass,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Rbf(f64),
    /// Rank 3, so most blocks are singular.
    Linear,
    Cubic,
}

fn machines() -> impl Strategy<Value = Machine> {
    use Machine::*;
    prop::sample::select(vec![Classifier, NoIntercept, Regressor, NuClassifier, OneClass])
}

fn shapes() -> impl Strategy<Value = Shape> {
    prop::sample::select(vec![Shape::Rbf(0.3), Shape::Rbf(5.0), Shape::Linear, Shape::Cubic])
}

/// Two overlapping clouds with uneven weights, in which every ninth point repeats the one before.
fn pose(
    machine: Machine,
    shape: Shape,
    count: usize,
    c: f64,
    seed: u64,
) -> (DMatrix<f64>, Problem) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let sign = |i: usize| if i < count / 2 { -1.0 } else { 1.0 };
    let x = DMatrix::<f64>::from_fn(3, count, |_, i| 0.4 * sign(i) + rng.random_range(-1.0..1.0));
    let point = |i: usize| x.column(i - usize::from(i % 9 == 8));
    let kernel = DMatrix::from_fn(count, count, |i, j| match shape {
        Shape::Rbf(gamma) => (-gamma * (point(i) - point(j)).norm_squared()).exp(),
        Shape::Linear => point(i).dot(&point(j)),
        Shape::Cubic => (1.0 + point(i).dot(&point(j))).powi(3),
    });
    let bounds = Vec::from_iter((0..count).map(|_| c * rng.random_range(0.5..2.0)));
    let each = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..count).map(value));
    let mut problem = Problem::new(
        each(&sign),
        each(&|i| (sign(i) * bounds[i]).min(0.0)),
        each(&|i| (sign(i) * bounds[i]).max(0.0)),
    );
    match machine {
        Machine::Classifier => {}
        Machine::NoIntercept => problem.sums = Sums::Free,
        Machine::Regressor => {
            let targets = each(&|i| (3.0 * x[(0, i)]).sin() + x[(1, i)]);
            problem = Problem::new(targets, each(&|i| -bounds[i]), bounds.clone());
            problem.epsilon = 0.1;
        }
        Machine::NuClassifier => {
            (problem.targets, problem.sums) = (vec![0.0; count], Sums::FixedEachSideOf(count / 2));
            problem.start = each(&|i| 0.4 * c * sign(i));
        }
        Machine::OneClass => {
            problem = Problem::new(vec![0.0; count], vec![0.0; count], bounds.clone());
            problem.fill_to(0.2 * c * count as f64, &Vec::from_iter(0..count));
        }
    }
    (kernel, problem)
}

fn fixed_sums(problem: &Problem) -> Vec<std::ops::Range<usize>> {
    let count = problem.start.len();
    match problem.sums {
        Sums::Free => Vec::new(),
        Sums::Fixed => std::iter::once(0..count).collect(),
        Sums::FixedEachSideOf(split) => vec![0..split, split..count],
    }
}

fn objective(kernel: &DMatrix<f64>, problem: &Problem, beta: &[f64]) -> f64 {
    let beta = DVector::from_column_slice(beta);
    0.5 * beta.dot(&(kernel * &beta)) - beta.dot(&DVector::from_column_slice(&problem.targets))
        + problem.epsilon * beta.lp_norm(1)
}

/// The optimal β. Clarabel's variables are β and then t ≥ |β|.
fn by_clarabel(kernel: &DMatrix<f64>, problem: &Problem) -> Vec<f64> {
    let count = kernel.nrows();
    let sparse = |matrix: &DMatrix<f64>| {
        let rows = Vec::from_iter(matrix.row_iter().map(|row| Vec::from_iter(row.iter().copied())));
        CscMatrix::from(&rows)
    };
    let curvature = kernel.upper_triangle().resize(2 * count, 2 * count, 0.0);
    let slope = problem.targets.iter().map(|y| -y).chain(vec![problem.epsilon; count]);
    let sums = fixed_sums(problem);
    let mut constraints: Vec<(Vec<(usize, f64)>, f64)> = Vec::new();
    for range in sums.iter().cloned() {
        let sum = problem.start[range.clone()].iter().sum();
        constraints.push((range.map(|i| (i, 1.0)).collect(), sum));
    }
    for i in 0..count {
        constraints.extend([
            (vec![(i, 1.0)], problem.upper[i]),
            (vec![(i, -1.0)], -problem.lower[i]),
            (vec![(i, 1.0), (count + i, -1.0)], 0.0),
            (vec![(i, -1.0), (count + i, -1.0)], 0.0),
            (vec![(count + i, 1.0)], problem.upper[i] - problem.lower[i] + 1.0),
        ]);
    }
    let mut left = DMatrix::zeros(constraints.len(), 2 * count);
    for (row, (entries, _)) in constraints.iter().enumerate() {
        entries.iter().for_each(|&(column, value)| left[(row, column)] = value);
    }
    let mut solver = DefaultSolver::new(
        &sparse(&curvature),
        &Vec::from_iter(slope),
        &sparse(&left),
        &Vec::from_iter(constraints.iter().map(|(_, right)| *right)),
        &[ZeroConeT(sums.len()), NonnegativeConeT(5 * count)],
        DefaultSettings { verbose: false, ..DefaultSettings::default() },
    )
    .unwrap();
    solver.solve();
    assert_eq!(solver.solution.status, SolverStatus::Solved);
    solver.solution.x[..count].to_vec()
}

/// Feasibility, and that no single variable gains more than `tolerance` per unit by moving.
#[track_caller]
fn assert_optimal(kernel: &DMatrix<f64>, problem: &Problem, solution: &Solution, tolerance: f64) {
    let beta = DVector::from_column_slice(&solution.coefficients);
    for range in fixed_sums(problem) {
        let moved: f64 = range.map(|i| beta[i] - problem.start[i]).sum();
        assert!(moved.abs() <= 1e-11 * (1.0 + beta.lp_norm(1)), "a sum moved by {moved}");
    }
    let scores = kernel * &beta;
    for (i, &beta) in beta.iter().enumerate() {
        let group = usize::from(matches!(problem.sums, Sums::FixedEachSideOf(split) if i >= split));
        let error = problem.targets[i] - scores[i] - solution.intercepts[group];
        let kink = |is_outward: bool| if is_outward { problem.epsilon } else { -problem.epsilon };
        assert!((problem.lower[i]..=problem.upper[i]).contains(&beta));
        assert!(beta == problem.upper[i] || error - kink(beta >= 0.0) <= tolerance, "{i} can rise");
        assert!(
            beta == problem.lower[i] || -error - kink(beta <= 0.0) <= tolerance,
            "{i} can fall"
        );
    }
}

/// A matrix that offers `draft`, and claims that it is off by at most `error`.
struct Drafted {
    exact: DMatrix<f64>,
    draft: DMatrix<f64>,
    error: f64,
}

impl Gram for Drafted {
    fn nrows(&self) -> usize {
        self.exact.nrows()
    }

    fn ncols(&self) -> usize {
        self.exact.ncols()
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self.exact[(column, row)])
    }

    fn draft(&self) -> Option<Draft<'_>> {
        Some(Draft { gram: Box::new(self.draft.clone()), error: self.error })
    }
}

/// The matrix XᵀX, which offers the columns of X.
struct Factored(DMatrix<f64>);

impl Gram for Factored {
    fn nrows(&self) -> usize {
        self.0.shape().1
    }

    fn ncols(&self) -> usize {
        self.0.shape().1
    }

    fn entry(&self, row: usize, column: usize) -> Result<f64> {
        Ok(self.0.column(row).dot(&self.0.column(column)))
    }

    fn features(&self, _: usize) -> Option<Vec<Cow<'_, [f64]>>> {
        Some(self.0.as_slice().chunks(self.0.shape().0).map(Cow::from).collect())
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_level_finds_the_optimum_of_an_independent_solver(
        machine in machines(), shape in shapes(), count in 2..45usize, log_c in -2.0..3.0, seed: u64,
    ) {
        let (kernel, problem) = pose(machine, shape, count, 10f64.powf(log_c), seed);
        let expected = objective(&kernel, &problem, &by_clarabel(&kernel, &problem));
        for (_, level) in mercer_simd::levels() {
            let settings = Settings { tolerance: 1e-8, level, ..Settings::default() };
            let solution = solve(&kernel, &problem, &settings, &Context::default()).unwrap();
            assert_optimal(&kernel, &problem, &solution, 2e-8);
            let certificate = solution.report.certificate.unwrap();
            let found = objective(&kernel, &problem, &solution.coefficients);
            for value in [found, -certificate.dual] {
                prop_assert!((value - expected).abs() <= 1e-6 * (1.0 + expected.abs()), "{value} is not {expected}");
            }
            let widths: f64 = problem.upper.iter().zip(&problem.lower).map(|(a, b)| a - b).sum();
            prop_assert!((certificate.primal - certificate.dual).abs() <= 2e-8 * widths);
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    /// These sizes take several rounds, with shrinking, sampled working sets and a draft.
    #[test]
    fn a_draft_does_not_loosen_the_answer(
        machine in machines(), shape in shapes(), count in 257..900usize, log_c in -1.0..2.5,
        tolerance in prop::sample::select(vec![1e-3, 1e-7]), seed: u64,
    ) {
        let (exact, problem) = pose(machine, shape, count, 10f64.powf(log_c), seed);
        let draft = exact.map(|value| f64::from(value as f32));
        let gram = Drafted { error: (&exact - &draft).amax(), exact, draft };
        let settings = Settings { tolerance, ..Settings::default() };
        let solution = solve(&gram, &problem, &settings, &Context::default()).unwrap();
        assert_optimal(&gram.exact, &problem, &solution, 2.0 * tolerance);
    }

    #[test]
    fn a_start_from_the_features_ends_at_the_same_optimum(
        machine in machines(), count in 300..600usize, log_c in -1.0..2.5, seed: u64,
    ) {
        let (kernel, problem) = pose(machine, Shape::Linear, count, 10f64.powf(log_c), seed);
        // Three of its rows span the matrix.
        let corner = kernel.view((0, 0), (3, 3)).cholesky().unwrap().unpack();
        let gram = Factored(corner.solve_lower_triangular(&kernel.rows(0, 3)).unwrap());
        let settings = Settings { tolerance: 1e-5, ..Settings::default() };
        let [fast, plain] = [&gram as &dyn Gram, &kernel]
            .map(|gram| solve(gram, &problem, &settings, &Context::default()).unwrap());
        assert_optimal(&kernel, &problem, &fast, 2e-5);
        let (fast, plain) = (fast.report, plain.report);
        prop_assert!(fast.method.starts_with("Newton") && fast.iterations < 200, "{fast}");
        prop_assert!((fast.objective - plain.objective).abs() <= 1e-5 * (1.0 + plain.objective));
    }
}

#[test]
fn a_draft_that_understates_its_error_is_caught() {
    let (exact, problem) = pose(Machine::Classifier, Shape::Rbf(5.0), 400, 10.0, 0);
    let gram = Drafted { draft: &exact * 1.01, exact, error: 1e-9 };
    let solution = solve(&gram, &problem, &Settings::default(), &Context::default()).unwrap();
    assert_optimal(&gram.exact, &problem, &solution, 1e-3);
}

#[test]
fn a_tiny_budget_gives_the_same_optimum() {
    let (kernel, problem) = pose(Machine::Regressor, Shape::Rbf(5.0), 300, 10.0, 0);
    let context = Context::default().with_memory(1 << 10);
    let solution = solve(&kernel, &problem, &Settings::default(), &context).unwrap();
    assert_optimal(&kernel, &problem, &solution, 1e-3);
}

#[test]
fn a_limit_that_the_caller_set_is_an_ending_and_no_error() {
    let (kernel, problem) = pose(Machine::Classifier, Shape::Rbf(5.0), 100, 10.0, 0);
    let report =
        |settings| solve(&kernel, &problem, &settings, &Context::default()).unwrap().report;
    let stopped = report(Settings { max_iterations: Some(7), ..Settings::default() });
    assert_eq!((stopped.ending, stopped.iterations), (Ending::IterationLimit, 7));
    let late =
        report(Settings { deadline: Some(std::time::Instant::now()), ..Settings::default() });
    assert_eq!(late.ending, Ending::TimeLimit);
}

#[test]
fn a_tolerance_below_rounding_ends_in_an_error() {
    let (kernel, problem) = pose(Machine::Regressor, Shape::Cubic, 200, 10.0, 0);
    let settings = Settings { tolerance: 1e-30, ..Settings::default() };
    let error = solve(&kernel, &problem, &settings, &Context::default()).unwrap_err();
    assert!(error.to_string().contains("did not converge"), "{error}");
}
