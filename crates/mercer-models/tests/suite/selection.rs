//! Folds, the search and conformal intervals.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use mercer_core::{Context, DMatrix, Error, Report, Result};
use mercer_kernels::{Linear, Rbf};
use mercer_models::input::pick;
use mercer_models::selection::{
    Axis, Conformal, Experiment, Folds, Halving, Metric, Misses, Search, Split, cross_predict,
};
use mercer_models::{KernelRidge, Svc, Svr};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn uniform(nrows: usize, ncols: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    DMatrix::from_fn(nrows, ncols, |_, _| rng.random_range(-1.0..1.0))
}

/// A noisy function of the first two columns.
fn wave(x: &DMatrix<f64>) -> Vec<f64> {
    let noise = uniform(x.nrows(), 1, 99);
    (0..x.nrows()).map(|i| (3.0 * x[(i, 0)]).sin() + x[(i, 1)] + 0.3 * noise[i]).collect()
}

fn counts(folds: &Folds, counted: impl Fn(usize) -> bool) -> Vec<usize> {
    let of_fold = |fold| folds.split(fold).test.into_iter().filter(|&row| counted(row)).count();
    (0..folds.count()).map(of_fold).collect()
}

/// Fits nothing: the miss is a function of the point and the row. It keeps each split that it sees.
struct Landscape<F>(F, Mutex<Vec<Split>>);

impl<F: Fn(&[f64], &Split, usize) -> Result<f64> + Sync> Landscape<F> {
    fn new(miss: F) -> Self {
        Self(miss, Mutex::default())
    }
}

impl<F: Fn(&[f64], &Split, usize) -> Result<f64> + Sync> Experiment for Landscape<F> {
    type Fold = Split;

    fn prepare(&self, split: &Split, _: &Context) -> Result<Split> {
        self.1.lock().unwrap().push(split.clone());
        Ok(split.clone())
    }

    fn misses(&self, folds: &[Split], path: &[Vec<f64>], _: &Context) -> Result<Vec<Vec<Misses>>> {
        let at = |fold: &Split, point: &[f64]| {
            fold.test.iter().map(|&row| self.0(point, fold, row)).collect()
        };
        Ok(folds.iter().map(|fold| path.iter().map(|point| at(fold, point)).collect()).collect())
    }
}

#[test]
fn stratified_folds_spread_every_class_and_follow_the_seed() {
    let labels = Vec::from_iter((0..103).map(|row| [0, 0, 0, 0, 1, 1, 2][row % 7]));
    let folds = Folds::stratified(&labels, 5, 1).unwrap();
    for class in [None, Some(0), Some(1), Some(2)] {
        let sizes = counts(&folds, |row| class.is_none_or(|class| labels[row] == class));
        assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1, "{sizes:?}");
    }
    let renamed = Vec::from_iter(labels.iter().map(|&class| ["z", "a", "m"][class]));
    assert_eq!(folds, Folds::stratified(&renamed, 5, 1).unwrap());
    assert_ne!(folds, Folds::stratified(&labels, 5, 2).unwrap());
    for count in [0, 1, 104] {
        assert!(Folds::stratified(&labels, count, 0).unwrap_err().to_string().contains("folds"));
    }
}

#[test]
fn grouped_folds_keep_groups_whole_and_spread_a_rare_label() {
    let groups = Vec::from_iter((0..200).map(|row| row % 20));
    let is_ill = Vec::from_iter(groups.iter().map(|&group| group < 4));
    for seed in 0..5 {
        let folds = Folds::grouped_and_stratified(&groups, &is_ill, 4, seed).unwrap();
        assert!((0..200).all(|row| folds.of_rows()[row] == folds.of_rows()[row % 20]));
        assert_eq!(counts(&folds, |row| is_ill[row]), [10; 4]);
        assert_eq!(counts(&folds, |_| true), [50; 4]);
    }
    assert!(Folds::grouped(&groups, 21, 0).unwrap_err().to_string().contains("groups, 20"));
}

/// Hard case 7.
#[test]
fn leaving_out_the_only_row_of_a_class_counts_it_wrong_and_warns() {
    let x = DMatrix::from_column_slice(7, 1, &[0.0, 1.0, 2.0, 10.0, 11.0, 12.0, 30.0]);
    let (y, folds) = ([1, 1, 1, 2, 2, 2, 3], Folds::leave_one_out(7).unwrap());
    let predicted = cross_predict(&folds, &Context::default(), |Split { train, test }| {
        let model = Svc::new(Linear).c(10.0).fit(&x.select_rows(train), &pick(&y, train))?;
        model.predict(&x.select_rows(test))
    });
    assert_eq!(predicted.unwrap(), [1, 1, 1, 2, 2, 2, 2]);
    let found = Search::new(folds).fit(&x, &y, |_| Ok(Linear), |k, _| Svc::new(k).c(10.0)).unwrap();
    assert_eq!(found.score, 6.0 / 7.0);
    assert!(found.warning.unwrap().contains("a fold lacks class 3"));
}

/// With 400 columns the kernel is dear, so its matrix is stored and shared.
#[test]
fn every_score_of_a_search_is_that_of_plain_refitting() {
    for columns in [2, 400] {
        let mut x = uniform(60, columns, 3);
        x.columns_mut(2, columns - 2).scale_mut(0.02);
        let (y, weights) = (wave(&x), Vec::from_iter((0..60).map(|row| f64::from(row % 3))));
        let labels = Vec::from_iter(y.iter().map(|y| (1.5 * y).round().clamp(-1.0, 1.0)));
        let folds = Folds::stratified(&labels, 3, 0).unwrap();
        let search = Search::new(folds.clone())
            .weights(&weights)
            .kernel_axis(Axis::given("gamma", [0.3, 3.0]))
            .axis(Axis::given("C", [0.1, 0.7, 30.0]));
        let rbf = |at: &[f64]| Rbf::with_gamma(at[0]);

        type Refit<'a> = &'a (dyn Fn(&[f64], &Known, &DMatrix<f64>) -> Result<Vec<f64>> + Sync);
        type Known = (DMatrix<f64>, Vec<f64>, Vec<f64>);
        let agrees = |found: Result<mercer_models::selection::Tuning>, y: &[f64], refit: Refit| {
            let found = found.unwrap();
            assert_eq!(found.trials.len(), 6);
            let plain = found.trials.iter().map(|trial| {
                let predicted =
                    cross_predict(&folds, &Context::default(), |Split { train, test }| {
                        let known = (x.select_rows(train), pick(y, train), pick(&weights, train));
                        refit(&trial.point, &known, &x.select_rows(test))
                    });
                let misses =
                    y.iter().zip(predicted.unwrap()).map(|(&y, f)| found.metric.miss(y, f));
                let score = found.metric.score(misses.zip(weights.iter().copied()));
                assert!((trial.score - score).abs() < 1e-6, "{trial:?} against {score}");
                found.metric.loss(score)
            });
            let least = plain.fold(f64::INFINITY, f64::min);
            assert!((found.metric.loss(found.best_score) - least).abs() < 1e-6);
        };
        agrees(
            search.fit(&x, &labels, rbf, |k, at| Svc::new(k).c(at[0]).tolerance(1e-8)),
            &labels,
            &|at, (x, y, weights), query| {
                let svc = Svc::new(rbf(at)?).c(at[1]).tolerance(1e-8);
                svc.fit_weighted(x, y, weights)?.predict(query)
            },
        );
        agrees(
            search.fit(&x, &y, rbf, |k, at| Svr::new(k).c(at[0]).tolerance(1e-8)),
            &y,
            &|at, (x, y, weights), query| {
                let svr = Svr::new(rbf(at)?).c(at[1]).tolerance(1e-8);
                svr.fit_weighted(x, y, weights)?.predict(query)
            },
        );
        agrees(
            search.fit(&x, &y, rbf, |k, at| KernelRidge::new(k).lambda(1.0 / at[0])),
            &y,
            &|at, (x, y, weights), query| {
                let ridge = KernelRidge::new(rbf(at)?).lambda(1.0 / at[1]);
                ridge.fit_weighted(x, y, weights)?.predict(query)
            },
        );
    }
}

#[test]
fn the_grid_grows_to_a_best_point_beyond_its_edge() {
    let bowl = Landscape::new(|at, _, _| Ok(1.0 + (at[0] / 16.0).ln().hypot((at[1] * 8.0).ln())));
    let search = Search::new(Folds::shuffled(20, 4, 0).unwrap())
        .kernel_axis(Axis::around("a", 1.0, 2.0, 1))
        .axis(Axis::around("b", 1.0, 2.0, 1));
    let found = search.run(&bowl).unwrap();
    assert_eq!(found.best, [16.0, 0.125]);
    assert!(found.trials.len() < 11 * 11 / 3, "{} trials", found.trials.len());
}

#[test]
fn the_best_of_many_coin_flips_is_not_reported_as_skill() {
    let (mut own, mut fair) = (0.0, 0.0);
    for seed in 0..10 {
        let flips = uniform(100, 50, seed);
        let coins = Landscape::new(|at, _, row| Ok(f64::from(flips[(row, at[0] as usize)] > 0.0)));
        let search = Search::new(Folds::shuffled(100, 5, seed).unwrap()).metric(Metric::Accuracy);
        let found = search.axis(Axis::given("coin", (0..50).map(f64::from))).run(&coins).unwrap();
        (own, fair) = (own + found.best_score / 10.0, fair + found.score / 10.0);
    }
    assert!(own > 0.59 && (fair - 0.5).abs() < 0.04, "{own} and {fair}");
}

#[test]
fn halving_fits_few_points_to_many_rows_and_keeps_a_rare_class() {
    let labels = Vec::from_iter((0..12_000).map(|row| row % 2000 == 7));
    // As with real data, more rows favour a narrower kernel.
    let drifting = Landscape::new(|at, split, _| {
        let ideal = split.train.len() as f64 / 1067.0;
        Ok(1.0 + (at[0] / ideal).ln().hypot(at[1].ln()))
    });
    let search = Search::new(Folds::stratified(&labels, 5, 0).unwrap())
        .kernel_axis(Axis::around("gamma", 1.0, 3.0, 1))
        .axis(Axis::around("C", 1.0, 4.0, 1))
        .metric(Metric::Rmse)
        .halving(Halving { scored_rows: 6000, ..Halving::default() });
    let found = search.labels(&labels).unwrap().run(&drifting).unwrap();
    assert_eq!((&found.best[..], found.fitted_rows), (&[9.0, 1.0][..], 9600));
    let on = |rows: usize| found.trials.iter().filter(|trial| trial.rows == rows).count();
    assert!(on(1066) == 9 && (1..=4).contains(&on(9600)), "{:?}", found.trials);
    assert_eq!(BTreeSet::from_iter(found.held_out.iter().map(|miss| miss.0)).len(), 7200);
    for Split { train, test } in drifting.1.into_inner().unwrap() {
        assert!(train.iter().filter(|&&row| labels[row]).count() >= 3);
        assert!(test.iter().all(|row| train.binary_search(row).is_err()));
    }
}

#[test]
fn with_many_classes_the_grid_is_scored_on_a_few() {
    let labels = Vec::from_iter((0..1000).map(|row| row % 200));
    let flat = Landscape::new(|_, _, _| Ok(0.0));
    let search = Search::new(Folds::stratified(&labels, 5, 0).unwrap()).halving(Halving::default());
    let search = search.axis(Axis::around("C", 1.0, 4.0, 3)).labels(&labels).unwrap();
    let found = search.run(&flat).unwrap();
    let rows = Vec::from_iter(found.trials.iter().map(|trial| trial.rows));
    assert_eq!((rows, found.held_out.len()), ([&[100; 7][..], &[800; 2]].concat(), 1000));
}

#[test]
fn a_point_that_cannot_be_fitted_is_passed_over_unless_all_are() {
    let too_hard = || Error::NotConverged(Box::new(Report::converged("", 0, 0.0, 0.0)));
    let search =
        Search::new(Folds::shuffled(10, 2, 0).unwrap()).axis(Axis::around("C", 1.0, 2.0, 1));
    let cliff =
        Landscape::new(|at, _, _| if at[0] > 4.0 { Err(too_hard()) } else { Ok(1.0 / at[0]) });
    let found = search.run(&cliff).unwrap();
    assert_eq!((found.best, found.failures), (vec![4.0], vec![(vec![8.0], too_hard())]));
    assert_eq!(search.run(&Landscape::new(|_, _, _| Err(too_hard()))), Err(too_hard()));
    assert!(search.run(&Landscape::new(|_, _, _| Ok(f64::NAN))).is_err());

    let cancelled = Context::default().with_monitor(Arc::new(AtomicBool::new(true)));
    assert_eq!(search.context(cancelled).run(&cliff), Err(Error::Cancelled));
}

#[test]
fn a_fit_that_stops_short_is_not_scored() {
    let x = uniform(80, 2, 5);
    let search = Search::new(Folds::shuffled(80, 2, 0).unwrap());
    let svr = |k, at: &[f64]| Svr::new(k).c(at[0]).epsilon(0.0).max_iterations(200);
    let search = search.axis(Axis::given("C", [0.01, 1e4, 1e5]));
    let found = search.fit(&x, &wave(&x), |_| Rbf::with_gamma(1.0), svr).unwrap();
    assert_eq!((found.best, found.failures.len()), (vec![0.01], 2));
}

#[test]
fn a_conformal_interval_covers_a_new_miss_as_often_as_it_says() {
    // Each of 40 misses in turn is the new one, which is every case that exchangeability allows.
    let misses = Vec::from_iter(uniform(40, 1, 8).iter().map(|u| u / (1.0 - u * u)));
    for (level, expected) in [(0.5, 20), (0.91, 37), (0.95, 38)] {
        let covers = |&new: &usize| {
            let others = Conformal::new(&[&misses[..new], &misses[new + 1..]].concat()).unwrap();
            misses[new].abs() <= others.half_width(level).unwrap()
        };
        assert_eq!((0..40).filter(covers).count(), expected);
    }
    let too_few = Conformal::new(&misses).unwrap().half_width(0.99).unwrap_err();
    assert!(too_few.to_string().contains("needs 99 held-out rows"), "{too_few}");
}

#[test]
fn a_baseline_is_the_score_of_the_best_constant() {
    let targets = || [(1.0, 1.0), (2.0, 1.0), (7.0, 2.0)].into_iter();
    assert_eq!(Metric::Accuracy.baseline(targets()), 0.5);
    assert!((Metric::Rmse.baseline(targets()) - 7.6875f64.sqrt()).abs() < 1e-12);
    assert!((Metric::Pinball(0.9).baseline(targets()) - 0.1 * 11.0 / 4.0).abs() < 1e-12);
}
