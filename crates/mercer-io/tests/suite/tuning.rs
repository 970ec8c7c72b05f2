//! What a fit chooses by cross-validation, and the scores and intervals that come of it.

use mercer_core::Context;
use mercer_formula::Template;
use mercer_io::kinds::{KINDS, Kind, Predicted, Wanted};
use mercer_io::{Data, Fit, FitOptions, FoldCount, Goal, Metrics, Pipeline, Task, Validation};
use mercer_models::selection::{Folds, Split};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A table whose lines are made from three uniform numbers between 0 and 1.
fn table(header: &str, rows: usize, seed: u64, line: impl Fn(usize, [f64; 3]) -> String) -> Data {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let lines = (0..rows).map(|row| line(row, [(); 3].map(|()| rng.random())) + "\n");
    Data::parse(format!("{header}\n{}", String::from_iter(lines))).unwrap()
}

/// It wiggles too fast for the default width.
fn wiggle(rows: usize, seed: u64) -> Data {
    table("x,y", rows, seed, |_, [x, noise, _]| {
        format!("{x:.6},{:.6}", 500.0 * (30.0 * x).sin() + 60.0 * noise)
    })
}

fn stripes(rows: usize, seed: u64) -> Data {
    table("x,y", rows, seed, |_, [x, ..]| format!("{x:.6},{}", (x * 4.0).fract() < 0.5))
}

fn fit(data: &Data, options: &FitOptions) -> Fit {
    Pipeline::fit(data.clone(), options, &Context::default()).unwrap()
}

fn validation(fit: &Fit) -> &Validation {
    fit.pipeline.validation.as_ref().unwrap()
}

fn options(change: impl FnOnce(&mut FitOptions)) -> FitOptions {
    let mut options = FitOptions::target("y");
    change(&mut options);
    options
}

/// The RMSE, or the share of labels that are wrong.
fn loss(model: &Pipeline, data: &Data) -> f64 {
    let rows = model.parser().examples(data.clone()).unwrap();
    let evaluation = model.evaluate_dataset(&rows, &Context::default()).unwrap();
    let (_, score) = evaluation.score();
    if matches!(evaluation.metrics, Metrics::Labels { .. }) { 1.0 - score } else { score }
}

#[test]
fn every_supervised_kind_tunes_and_beats_its_defaults() {
    for &kind in KINDS.iter().filter(|kind| kind.name != "gp") {
        let make = match (kind.goal)(&Default::default()) {
            Goal::Only(Task::Describe) => continue,
            Goal::Only(Task::Classify) => stripes,
            _ => wiggle,
        };
        let (train, test) = (make(if kind.name == "knn" { 40 } else { 80 }, 1), make(300, 2));
        let [tuned, plain] = [false, true].map(|no_tune| {
            fit(&train, &options(|it| (it.model, it.no_tune) = (Some(kind), no_tune)))
        });
        let [ours, theirs] = [&tuned, &plain].map(|fit| loss(&fit.pipeline, &test));
        assert!(ours < 0.85 * theirs, "{}: {ours} against {theirs}", kind.name);
    }
}

#[test]
fn only_what_is_left_open_is_tuned() {
    let data = wiggle(30, 1);
    let axes = |options: FitOptions| {
        let fit = fit(&data, &options);
        for (name, value) in options.settings.given() {
            assert_eq!(fit.pipeline.settings.given()[&name], value);
        }
        validation(&fit).grid.axes.join(", ")
    };
    let with_kernel = |text| {
        options(|it| {
            it.kernel = Some(Template::parse(text).unwrap());
            it.screen = Some(|_, _| Ok(None));
            (it.settings.c, it.settings.epsilon) = (Some(3.0), Some(20.0));
        })
    };
    assert_eq!(axes(options(|_| ())), "gamma, epsilon, C");
    assert_eq!(axes(options(|it| it.settings.c = Some(3.0))), "gamma, epsilon");
    assert_eq!(axes(with_kernel("rbf(gamma=2)")), "");
    assert_eq!(axes(with_kernel("matern(nu=1.5)")), "length");
    assert_eq!(axes(with_kernel("matern(nu=1.5, length=1) + rbf * laplacian")), "gamma 1, gamma 2");
    assert_eq!(axes(options(|it| it.columns.raw = true)), "");
    assert_eq!(axes(options(|it| it.no_tune = true)), "");
}

#[test]
fn a_typed_formula_is_not_fitted_unjudged() {
    let options = options(|it| it.kernel = Template::parse("tanh(dot(x, z))").ok());
    let fit = Pipeline::fit(wiggle(30, 1), &options, &Context::default());
    crate::reading::assert_refused(fit, &["may be no kernel", "FitOptions::screen"]);
}

/// An outlier, gaps and a category of one row each change a model whose preprocessing sees them.
#[test]
fn a_score_is_that_of_whole_pipelines_refitted_to_each_fold() {
    let data = table("a,b,kind,y", 40, 4, |row, [a, b, noise]| {
        let shown = if row % 6 == 0 { String::new() } else { format!("{b:.6}") };
        let (kind, far) = if row == 9 { ("odd", 50.0) } else { (["p", "q"][row % 2], 0.0) };
        format!("{:.6},{shown},{kind},{:.6}", a + far, (3.0 * a + b + 0.2 * noise).exp())
    });
    let (ctx, folds) = (Context::default(), Folds::shuffled(40, 4, 0).unwrap());
    for name in ["svr", "ridge"] {
        let mut options = options(|it| it.model = Kind::named(name).ok());
        (options.folds, options.settings.tol) = (Some(FoldCount::Of(4)), Some(1e-9));
        options.settings.epsilon = (name == "svr").then_some(0.5);
        let (tuned, (kind, rows)) = (fit(&data, &options), options.read(data.clone()).unwrap());
        for trial in validation(&tuned).grid.trials.iter().step_by(7) {
            let [gamma, penalty] = trial.point[..] else { panic!("{trial:?}") };
            options.kernel = Template::parse(&format!("rbf(gamma={gamma})")).ok();
            let settings = &mut options.settings;
            *(if name == "svr" { &mut settings.c } else { &mut settings.lambda }) = Some(penalty);
            let square = |Split { train, test }| {
                let model = Pipeline::train(kind, &rows.select(&train), &options, &ctx).unwrap();
                model.evaluate_dataset(&rows.select(&test), &ctx).unwrap().score().1.powi(2) / 4.0
            };
            let plain = (0..4).map(|fold| square(folds.split(fold))).sum::<f64>().sqrt();
            assert!((trial.score / plain - 1.0).abs() < 1e-6, "{name}: {trial:?} against {plain}");
        }
    }
}

#[test]
fn groups_stop_a_model_from_being_scored_on_what_it_memorised() {
    let data = table("who,a,b,y", 120, 5, |row, [noise, ..]| {
        let who = row / 4;
        let [a, b, label] = ChaCha8Rng::seed_from_u64(who as u64).random::<[f64; 3]>();
        format!("p{who},{:.6},{b:.6},{}", a + 1e-3 * noise, label < 0.5)
    });
    let leaky = fit(&data, &options(|it| it.columns.drop = vec!["who".into()]));
    let grouped = fit(&data, &options(|it| it.columns.group = Some("who".into())));
    let [leaky, grouped] = [&leaky, &grouped].map(|fit| validation(fit).scores.score);
    assert!(leaky > 0.9 && grouped < 0.7, "{leaky} and {grouped}");
}

#[test]
fn intervals_hold_their_level_whether_or_not_the_fit_was_tuned() {
    let skewed = |rows, seed| {
        table("x,y", rows, seed, |_, [x, noise, _]| {
            format!("{x:.6},{:.6}", (2.0 * x).exp() * (0.2 - noise.ln()))
        })
    };
    let test = skewed(1000, 100);
    let truth = Vec::from_iter(test.cells(1).map(|cell| cell.parse::<f64>().unwrap()));
    let ways = [
        options(|it| it.model = Kind::named("ridge").ok()),
        options(|it| it.log_target = true),
        options(|it| it.columns.raw = true),
        options(|it| it.model = Kind::named("knn").ok()),
    ];
    // The promise is an average over training sets. Each has a standard error of 0.055.
    for options in ways {
        let covered = |seed| {
            let saved = fit(&skewed(50, seed), &options).pipeline.to_bytes().unwrap();
            let wanted = Wanted { interval: Some(0.8), ..Wanted::default() };
            let model = Pipeline::from_bytes(&saved).unwrap();
            let ends = model.predict(&test, wanted, &Context::default()).unwrap().interval.unwrap();
            (0..1000).filter(|&row| (ends[(row, 0)]..=ends[(row, 1)]).contains(&truth[row])).count()
        };
        let share = (0..8).map(covered).sum::<usize>() as f64 / 8000.0;
        assert!((0.76..0.87).contains(&share), "{share} with {options:?}");
    }
}

#[test]
fn class_weights_count_in_the_score_so_tuning_does_not_undo_them() {
    let data = table("x,y", 200, 6, |_, [x, chance, _]| format!("{x:.6},{}", chance < 0.3 * x * x));
    let balanced = fit(&data, &options(|it| it.settings.class_weight = "balanced".parse().ok()));
    let scores = &validation(&balanced).scores;
    assert!((scores.baseline - 0.5).abs() < 1e-9 && scores.score > 0.6, "{scores:?}");
    let query = Data::parse("x\n0.05\n0.9").unwrap();
    let outputs = balanced.pipeline.predict(&query, Wanted::default(), &Context::default());
    assert_eq!(outputs.unwrap().predicted, Predicted::Classes(vec![0, 1]));

    let plain = fit(&data, &options(|_| ()));
    assert!(plain.notes.concat().contains("no better than a constant"), "{:?}", plain.notes);
}

#[test]
fn folds_with_nothing_to_learn_from_predict_a_constant() {
    let lonely = table("x,y", 12, 7, |row, [x, ..]| format!("{x:.6},{}", row == 3));
    let fitted = fit(&lonely, &options(|_| ()));
    assert!(fitted.notes[0].contains("a fold lacks class true"), "{:?}", fitted.notes);
    assert_eq!(validation(&fitted).scores.scored_rows, 12);

    let tiny = fit(&stripes(6, 1), &options(|_| ()));
    assert!(tiny.pipeline.validation.is_none() && tiny.notes[0].contains("too few to tune"));
}

#[test]
fn the_model_file_keeps_the_grid_and_does_not_depend_on_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let ctx = Context::default().with_threads(threads);
        Pipeline::fit(wiggle(60, 3), &FitOptions::target("y"), &ctx).unwrap()
    });
    let bytes = one.pipeline.to_bytes().unwrap();
    assert!(bytes == three.pipeline.to_bytes().unwrap());
    let loaded = Pipeline::from_bytes(&bytes).unwrap().validation.unwrap();
    assert_eq!(&loaded, validation(&one));
    let least = loaded.surface().into_iter().min_by(|a, b| a.score.total_cmp(&b.score)).unwrap();
    assert_eq!(least.point, [loaded.grid.best[0], loaded.grid.best[2]]);
}
