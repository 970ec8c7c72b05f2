//! The options and the output of tuning.

use crate::harness::Folder;

#[test]
fn a_default_fit_prints_what_it_chose_and_its_score_beside_a_constant() {
    let folder = Folder::with_penguins();
    let printed = folder.ok("fit penguins.csv --target species -o m").stdout;
    let line = |start: &str| printed.lines().find(|line| line.starts_with(start)).unwrap();
    assert!(line("tuned").contains("gamma"), "{printed}");
    assert!(line("cross validation").ends_with("(a constant: 0.44186) over 5 folds"), "{printed}");

    let facts = folder.ok("inspect m --json").json();
    assert!(facts["cross_validation"]["score"].as_f64().unwrap() >= 0.98);
    assert_eq!(facts["tuned"]["C"], facts["settings"]["c"]);
    assert!(facts["grid"]["trials"].as_array().unwrap().len() >= 25);

    let facts = folder.ok("fit penguins.csv --target species --no-tune -o m --json").json();
    assert!(facts["tuned"].is_null() && facts["settings"]["c"] == 1.0);
}

/// Hard case 7.
#[test]
fn leaving_one_out_warns_of_a_fold_that_lacks_a_class() {
    let fit = Folder::copy_of("tests/hard-cases")
        .ok("fit 07_rare_class.csv --target y --raw --kernel linear -C 10 --folds loo -o m --json");
    assert_eq!(fit.json()["cross_validation"]["score"], 6.0 / 7.0);
    fit.says("a fold lacks class 3");
}

#[test]
fn folds_that_cannot_be_made_are_refused() {
    let folder = Folder::with_penguins();
    let fit = |more: &str| folder.run(&format!("fit penguins.csv -o m {more}"));
    fit("--target species --folds 1").fails(2, &["--folds", "loo"]);
    fit("--target species --folds 345").fails(1, &["345 rows, not 344"]);
    fit("--target sex --group island --folds 4").fails(1, &["4 groups, not 3"]);
    fit("--model pca --folds 3").fails(2, &["--folds needs a target"]);
    assert!(!folder.path("m").exists());
}

#[test]
fn an_interval_needs_a_regressor_and_enough_held_out_rows() {
    let folder = Folder::with_penguins();
    folder.ok("fit penguins.csv --target body_mass_g --no-tune -o m");
    let rows = folder.ok("predict m penguins.csv --interval 0.9");
    let [lower, middle, upper] = ["lower", "prediction", "upper"].map(|name| rows.numbers(name));
    assert!((0..344).all(|row| lower[row] < middle[row] && middle[row] < upper[row]));
    folder.run("predict m penguins.csv --interval 0.999").fails(1, &["needs 999 held-out rows"]);

    folder.ok("fit penguins.csv --target species --no-tune -o m");
    folder.run("predict m penguins.csv --interval 0.9").fails(2, &["does not apply"]);
}

#[test]
fn a_linear_kernel_is_tuned_on_unscaled_timestamps() {
    let folder = Folder::new();
    let rows = (0..60)
        .map(|i| f64::from(i * 37 % 61) / 8.0)
        .map(|t| format!("{},{}\n", 1.7e9 + t, 2.0 * t));
    folder.write("times.csv", format!("t,y\n{}", String::from_iter(rows)));
    folder.ok("fit times.csv --target y --kernel linear --scale none -o m");
    assert!(folder.ok("evaluate m times.csv --json").fact("rmse") < 1.0);
}
