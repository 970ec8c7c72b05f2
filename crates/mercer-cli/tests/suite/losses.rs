//! `--model representer`.

use crate::harness::{Folder, assert_near};

const FIT: &str =
    "fit penguins.csv -o m --kernel 'rbf(gamma=0.1)' --model representer --lambda 0.5";

#[test]
fn every_loss_is_fitted_saved_and_verified() {
    let folder = Folder::with_penguins();
    for loss in ["hinge", "hinge01", "squared-hinge", "logistic", "squared"] {
        folder.ok(&format!("{FIT} --target species --class-weight balanced --loss {loss}"));
        assert!(folder.ok("evaluate m penguins.csv --json").fact("accuracy") > 0.98, "{loss}");
        assert_eq!(folder.ok("verify m penguins.csv --json").json()["optimal"], true, "{loss}");
    }
    for loss in ["squared", "huber --delta 100", "epsilon --epsilon 50", "quantile"] {
        folder.ok(&format!("{FIT} --target body_mass_g --loss {loss}"));
        assert!(folder.ok("evaluate m penguins.csv --json").fact("rmse") < 300.0, "{loss}");
        assert_eq!(folder.ok("verify m penguins.csv --json").json()["optimal"], true, "{loss}");
    }
    folder.write("other.csv", folder.read("penguins.csv").replace(",3750,", ",5750,"));
    assert_eq!(folder.run("verify m other.csv --json").json()["optimal"], false);
}

#[test]
fn the_settings_of_a_loss_are_in_the_units_of_the_target() {
    let folder = Folder::new();
    // The same targets at two places, so the best function is a constant.
    let rows = [100.5, 200.5, 300.5, 400.5, 9000.5].map(|y| format!("-1,{y}\n1,{y}\n"));
    folder.write("flat.csv", format!("x,y\n{}", rows.concat()));
    let constant = |loss: &str| {
        folder.ok(&format!(
            "fit flat.csv --target y --kernel linear -o m --model representer --lambda 1 --loss {loss}"
        ));
        folder.ok("predict m flat.csv").numbers("prediction")[0]
    };
    // Huber's minimiser is the mean of the four near targets, pulled by δ/4.
    let found = ["squared", "quantile --quantile 0.7", "huber --delta 400"].map(constant);
    assert_near(&found, &[2000.5, 400.5, 350.5], 1e-3);
}

#[test]
fn hinge01_reports_the_score_of_the_svm_with_c_one_over_lambda() {
    let folder = Folder::with_penguins();
    folder.ok(&format!("{FIT} --target sex --loss hinge01 --tol 1e-9"));
    let scores = folder.ok("predict m penguins.csv --scores").numbers("score");
    folder.ok("fit penguins.csv -o m --kernel 'rbf(gamma=0.1)' --target sex -C 2 --tol 1e-8");
    assert_near(&scores, &folder.ok("predict m penguins.csv --scores").numbers("score"), 1e-5);
}

#[test]
fn an_option_of_another_loss_is_wrong_usage() {
    let folder = Folder::with_penguins();
    let fit = |options: &str| folder.run(&format!("{FIT} --target body_mass_g {options}"));
    fit("--loss huber --epsilon 3").fails(2, &["--epsilon is for --loss epsilon, not huber"]);
    fit("--loss absolute").fails(2, &["squared-hinge"]);
    fit("--loss hinge --task regress").fails(2, &["--task"]);
    assert!(!folder.path("m").exists());
}
