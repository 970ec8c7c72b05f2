//! What must not change any model's answer. Every fit here is also saved and loaded.

mod case;
mod models;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mercer::prelude::*;
use mercer::{Error, Monitor, Progress, Result};

use self::case::{Answer, Case, Family, Units};
use self::models::Model;

const FAMILIES: [Family; 3] = [Family::Rbf, Family::Laplacian, Family::Linear];
const ROWS: usize = 48;

/// Fails with every fault that `check` finds in any model with any of `families`.
fn battery(families: &[Family], rows: usize, check: impl Fn(&Model, &Case) -> Vec<String>) {
    let mut faults = Vec::new();
    for &family in families {
        let case = Case::new(family, rows);
        for model in Model::all().into_iter().filter(|model| model.takes(family)) {
            let found = check(&model, &case).into_iter();
            faults.extend(found.map(|fault| format!("{}, {family:?}: {fault}", model.name)));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Why `found` is not within the solvers' tolerances of `expected`, if it is not.
fn differs(change: &str, found: Result<Answer>, expected: &DMatrix<f64>) -> Option<String> {
    let errors = match found {
        Ok(Answer { values, .. }) => (values - expected).abs(),
        Err(error) => return Some(format!("{change}: {error}")),
    };
    let is_near = errors.iter().all(|&error| error <= 1e-4);
    (!is_near).then(|| format!("{change} moves the answer by {:.1e}", errors.max()))
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    battery(&[Family::Rbf, Family::Linear], 560, |model, case| {
        let on = |threads| {
            let context = Context::default().with_threads(threads);
            model.fit(&Case { context, ..case.clone() }).unwrap()
        };
        Vec::from_iter((on(1) != on(3)).then(|| "three threads differ from one".into()))
    });
}

#[test]
fn the_same_data_in_another_form_gives_the_same_answer() {
    battery(&FAMILIES, ROWS, |model, case| {
        let same = || case.clone();
        // The folds that calibrate are drawn by position, and repeated targets look free of noise.
        let (has_folds, learns) = (model.name == "calibrated svc", model.name == "learnt gp");
        let mut shuffled = Vec::from_iter((0..ROWS).map(|row| (5 + 11 * row) % ROWS));
        if has_folds {
            // Gathering each class's rows where its first one is leaves every row in its fold.
            let first = |row: usize| case.classes.iter().position(|&it| it == case.classes[row]);
            shuffled.sort_by_key(|&row| (first(row), row));
        }
        // An intercept absorbs a shift of a linear kernel's data, if it is free of any penalty.
        let has_origin =
            ["one-class", "gp", "knn classifier"].iter().any(|it| model.name.contains(it));
        let is_shift_free = case.family != Family::Linear || !has_origin;
        let (x, query) = (case.x.add_scalar(1.7e9), case.query.add_scalar(1.7e9));
        let counts = |row: usize| (row + 1) % 4;
        let weighted =
            Case { weights: (0..ROWS).map(|row| counts(row) as f64).collect(), ..same() };
        let copies = Vec::from_iter((0..ROWS).flat_map(|row| vec![row; counts(row)]));
        let kept = Vec::from_iter((0..ROWS).filter(|&row| counts(row) > 0));
        let drawn = Case { landmarks: Landmarks::pivoted(9), ..weighted.clone() };
        let mut spoilt = drawn.clone();
        (spoilt.x[(3, 0)], spoilt.y[3]) = (1e100, 1e300);

        let changes = [
            ("row order", true, same(), case.select(&shuffled)),
            ("label names", true, same(), Case { names: [2, 0, 1], ..same() }),
            ("sparse storage", true, same(), Case { sparse: true, ..same() }),
            ("a shift", is_shift_free, same(), Case { x, query, ..same() }),
            ("repeating rows", !has_folds && !learns, weighted, case.select(&copies)),
            ("weight 0", true, drawn.select(&kept), spoilt),
        ];
        let changes = changes.into_iter().filter(|change| change.1);
        Vec::from_iter(changes.filter_map(|(change, _, before, after)| {
            differs(change, model.fit(&after), &model.fit(&before).unwrap().values)
        }))
    });
}

#[test]
fn other_units_give_the_same_answer_or_if_extreme_an_error() {
    battery(&[Family::Rbf, Family::Linear], ROWS, |model, case| {
        let (expected, mut faults) = (model.fit(case).unwrap().values, Vec::new());
        for power in [-300, -150, -12, 12, 150, 300] {
            let (size, one) = (10f64.powi(power), case.units);
            let x = size.sqrt();
            for units in
                [Units { x, ..one }, Units { y: size, ..one }, Units { weight: size, ..one }]
            {
                // A weight is a number of observations, which makes probabilities surer.
                let is_surer = model.name == "calibrated svc" && units.weight > 1.0;
                // SMO takes a second to give up on such a kernel.
                let is_smo =
                    ["sv", "one-class", "representer"].iter().any(|it| model.name.contains(it));
                if is_surer || is_smo && case.family == Family::Linear && units.x < 1e-100 {
                    continue;
                }
                match model.fit(&Case { units, ..case.clone() }) {
                    Err(Error::Numerical(_) | Error::Parameter { .. } | Error::NotConverged(_))
                        if power.abs() > 100 => {}
                    found => faults.extend(differs(&format!("{units:?}"), found, &expected)),
                }
            }
        }
        faults
    });
}

#[test]
fn what_rounding_swamps_is_refused() {
    battery(&[Family::Linear], ROWS, |model, case| {
        // Classes that overlap have a best fit with no penalty, and an intercept absorbs a shift.
        let case = Case { classes: (0..ROWS).map(|row| row % 5 % 3).collect(), ..case.clone() };
        let shifted = |by| Case {
            x: case.x.add_scalar(by),
            query: case.query.add_scalar(by),
            ..case.clone()
        };
        let at = |penalty| Case { penalty, ..case.clone() };
        let mut changes = Vec::new();
        if ["ridge", "logistic", "representer c"].iter().any(|it| model.name.starts_with(it)) {
            changes.extend(
                [1e-10, 1e-13, 1e-20, 1e-300].map(|it| (format!("λ = {it:e}"), at(1e-6), at(it))),
            );
        }
        if ["ridge", "logistic", "pca", "representer", "primal"]
            .iter()
            .any(|it| model.name.starts_with(it))
        {
            changes.extend(
                [30.0, 300.0, 1e3, 1e6, 1e7, 1.7e9]
                    .map(|it| (format!("a shift of {it:e}"), case.clone(), shifted(it))),
            );
        }
        let fault = |(change, before, after): (String, Case, Case)| match model.fit(&after) {
            Err(Error::Numerical(_) | Error::NotConverged(_)) => None,
            found => differs(&change, found, &model.fit(&before).unwrap().values),
        };
        changes.into_iter().filter_map(fault).collect()
    });
}

#[test]
fn degenerate_data_gives_a_finite_answer_or_is_refused_by_name() {
    battery(&[Family::Rbf, Family::Linear], ROWS, |model, case| {
        let case = Case { landmarks: Landmarks::uniform(100), ..case.clone() };
        let same = || case.clone();
        let none = |x: &DMatrix<f64>| DMatrix::zeros(x.nrows(), 0);
        let uneven = (0..ROWS).map(|row| [1.0, 1e-200, 100.0][row % 3]).collect();
        let cases = [
            ("no rows", case.select(&[])),
            ("one row", case.select(&[0])),
            ("two equal rows", case.select(&[0, 0])),
            ("two rows", Case { classes: vec![0, 1], ..case.select(&[0, 2]) }),
            (
                "two labels for one point",
                Case { classes: vec![0, 1], y: vec![0.0, 1.0], ..case.select(&[0, 0]) },
            ),
            ("no columns", Case { x: none(&case.x), query: none(&case.query), ..same() }),
            ("only zeros", Case { x: &case.x * 0.0, sparse: true, ..same() }),
            ("only ones", Case { x: case.x.map(|_| 1.0), ..same() }),
            ("a constant target", Case { y: vec![0.7; ROWS], ..same() }),
            ("a target of zeros", Case { y: vec![0.0; ROWS], ..same() }),
            ("uneven weights", Case { weights: uneven, ..same() }),
            ("huge features", Case { x: &case.x * 1e200, query: &case.query * 1e200, ..same() }),
            ("tiny features", Case { x: &case.x * 1e-160, query: &case.query * 1e-160, ..same() }),
            ("a far query", Case { query: &case.query * 1e200, ..same() }),
            ("an empty query", Case { query: DMatrix::zeros(0, 4), ..same() }),
        ];
        let excuses =
            ["no rows", "only one class", "neighbours must", "components must", "no margin"];
        let fault = |(name, case): (&str, Case)| match model.fit(&case) {
            Ok(Answer { values, .. }) if values.iter().all(|value| value.is_finite()) => {
                let is_regressor =
                    ["svr", "nu-svr", "ridge", "gp", "learnt gp", "knn", "representer"]
                        .contains(&model.name.trim_end_matches(" on landmarks"));
                let is_constant = is_regressor && case.y.iter().all(|&y| y == case.y[0]);
                let is_wrong = is_constant && values.column(0).add_scalar(-case.y[0]).amax() > 1e-6;
                is_wrong.then(|| format!("{name} gives {}", values.column(0).transpose()))
            }
            Ok(_) => Some(format!("{name} gives no finite answer")),
            Err(error) if excuses.iter().any(|it| error.to_string().contains(it)) => None,
            Err(Error::Numerical(_)) if case.query.amax() > 1e100 => None,
            Err(error) => Some(format!("{name}: {error}")),
        };
        cases.into_iter().filter_map(fault).collect()
    });
}

#[test]
fn a_tiny_budget_gives_the_same_answer_or_is_refused() {
    battery(&[Family::Rbf], 2 * ROWS, |model, case| {
        let expected = model.fit(case).unwrap().values;
        let within = |bytes| {
            let context = Context::default().with_memory(bytes);
            match model.fit(&Case { context, ..case.clone() }) {
                Err(Error::Memory { .. }) => None,
                found => differs(&format!("a budget of {bytes} bytes"), found, &expected),
            }
        };
        [0, 20_000, 40_000, 80_000].into_iter().filter_map(within).collect()
    });
}

/// Cancels from the time that it has been asked `patience` times.
struct Impatient {
    asked: AtomicUsize,
    patience: usize,
}

impl Monitor for Impatient {
    fn progress(&self, progress: Progress) {
        assert!((0.0..=1.0).contains(&progress.fraction), "{progress:?}");
    }

    fn cancelled(&self) -> bool {
        self.asked.fetch_add(1, Ordering::Relaxed) >= self.patience
    }
}

#[test]
fn cancelling_at_any_point_ends_the_fit() {
    battery(&[Family::Rbf], ROWS, |model, case| {
        let mut faults = Vec::new();
        for patience in (0..).map(|power| (1 << power) - 1) {
            let monitor = Arc::new(Impatient { asked: AtomicUsize::new(0), patience });
            let context = Context::default().with_monitor(monitor.clone());
            let error = model.fit(&Case { context, ..case.clone() }).err();
            if monitor.asked.load(Ordering::Relaxed) <= patience {
                // Nearest neighbours have nothing to fit.
                let is_deaf = patience == 0 && !model.name.starts_with("knn");
                faults.extend(is_deaf.then(|| "the monitor is never asked".into()));
                break;
            } else if error != Some(Error::Cancelled) {
                faults.push(format!("cancelling at check {patience} gives {error:?}"));
            }
        }
        faults
    });
}
