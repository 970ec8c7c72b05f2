//! `ridge`, `logistic`, `gp`, `pca` and `--landmarks`.

use std::fmt::Write;
use std::fs::File;

use serde_json::json;

use crate::harness::{Folder, Outcome, assert_near};

/// A folder with `wave.csv`: y is 1000 + 100 sin 3a with noise, and `idle` has no bearing on it.
fn with_wave(rows: usize) -> Folder {
    let (folder, mut table) = (Folder::new(), String::from("a,idle,y,side\n"));
    for row in 1..=rows {
        let [a, idle, noise] =
            [2.0, 3.0, 5.0].map(|k: f64| ((row * row) as f64 * k.sqrt()).fract());
        let y = 1000.0 + 100.0 * (3.0 * a).sin() + 10.0 * (noise - 0.5);
        writeln!(table, "{a},{idle},{y},{}", if a < 0.5 { "left" } else { "right" }).unwrap();
    }
    folder.write("wave.csv", table);
    folder
}

#[test]
fn every_model_learns_the_penguins_exactly_and_on_landmarks() {
    let folder = Folder::with_penguins();
    for model in ["ridge --lambda 1", "logistic --lambda 0.1", "svc -C 1", "nu-svc --nu 0.1"] {
        for landmarks in ["", "--landmarks 40", "--landmarks 40 --landmarks-by pivoted"] {
            let command = format!(
                "fit penguins.csv --target species --kernel 'rbf(gamma=0.1)' --model {model} \
                 {landmarks} --holdout 0.3 -o m --json"
            );
            let facts = folder.ok(&command).json();
            assert!(facts["holdout"]["accuracy"].as_f64().unwrap() > 0.96, "{facts}");
            let method = facts["method"].as_str().unwrap();
            assert_eq!(method.contains("on 40 landmarks"), !landmarks.is_empty(), "{method}");
        }
    }
    folder.run("verify m penguins.csv").fails(2, &["--landmarks"]);
}

#[test]
fn ridge_and_logistic_are_optimal_for_their_own_data_alone() {
    let folder = with_wave(60);
    folder.write("other.csv", folder.read("wave.csv").replacen("\n0.", "\n1.", 5));
    for model in [
        "--target y --model ridge --weight idle",
        "--target side --model ridge --class-weight left=3 --no-intercept",
        "--target side --model logistic --class-weight balanced --holdout 0.2",
    ] {
        folder.ok(&format!("fit wave.csv {model} --lambda 0.1 --no-tune -o m"));
        assert_eq!(folder.ok("verify m wave.csv --json").json()["optimal"], true, "{model}");
        assert_eq!(folder.run("verify m other.csv --json").json()["optimal"], false, "{model}");
    }
}

#[test]
fn logistic_probabilities_are_the_sigmoid_of_the_scores() {
    let folder = with_wave(60);
    folder.ok("fit wave.csv --target side --drop y --model logistic --lambda 1 -o m");
    let outputs = folder.ok("predict m wave.csv --scores --proba");
    let odds = outputs.numbers("score").into_iter().map(|score| 1.0 / (1.0 + (-score).exp()));
    assert_near(&outputs.numbers("p_right"), &Vec::from_iter(odds), 1e-14);
}

#[test]
fn components_are_centred_with_their_eigenvalues_as_sums_of_squares() {
    let folder = with_wave(60);
    let facts = folder.ok("fit wave.csv --model pca --components 3 -o m --json").json();
    let outputs = folder.ok("predict m wave.csv");
    for k in 0..3 {
        let scores = outputs.numbers(&format!("component_{}", k + 1));
        let sums = [1, 2].map(|power| scores.iter().map(|score| score.powi(power)).sum());
        assert_near(&sums, &[0.0, facts["eigenvalues"][k].as_f64().unwrap()], 1e-6);
    }
}

#[test]
fn a_process_answers_in_the_units_of_the_target() {
    let folder = with_wave(150);
    let fit = |more: &str| {
        folder.ok(&format!("fit wave.csv --target y --drop side --model gp {more} -o m --json"))
    };
    let learnt = fit("");
    assert_near(&[learnt.fact("noise")], &[100.0 / 12.0], 2.5);
    let outputs = folder.ok("predict m wave.csv --interval 0.95");
    let (mean, upper) = (outputs.numbers("prediction")[0], outputs.numbers("upper")[0]);
    assert_near(&[(upper - mean) / learnt.fact("noise").sqrt()], &[2.06], 0.1);

    let likelihood = |outcome: &Outcome| outcome.fact("log_marginal_likelihood");
    assert_near(&[likelihood(&fit("--raw --scale standard"))], &[likelihood(&learnt)], 1e-4);
    assert!(likelihood(&fit("--length-scales")) > likelihood(&learnt) + 5.0);
    assert_near(&[fit("--noise 30").fact("noise")], &[30.0], 1e-9);
}

#[test]
fn a_process_moves_no_written_number_unless_asked() {
    let folder = with_wave(60);
    let kernel = |more: &str| {
        let fit = "fit wave.csv --target y --drop side --model gp -o m --json";
        let fit = folder.ok(&format!("{fit} --kernel 'rbf(gamma=0.25) * matern(nu=2.5)' {more}"));
        fit.json()["kernel"].as_str().unwrap().to_owned()
    };
    for more in ["", "--length-scales"] {
        let kernel = kernel(more);
        assert!(kernel.contains("rbf(gamma=0.25)") && !kernel.contains("length=1)"), "{kernel}");
    }
    assert!(!kernel("--learn-kernel").contains("gamma=0.25)"));
}

#[test]
fn a_fit_past_the_budget_names_the_way_out() {
    let folder = with_wave(3000);
    let fit = |more: &str| {
        folder.run(&format!("fit wave.csv --kernel 'rbf(gamma=1)' --memory 1M -o m --json {more}"))
    };
    for model in ["ridge --lambda 1", "logistic --lambda 1", "gp"] {
        let target = if model.starts_with("logistic") { "side" } else { "y" };
        fit(&format!("--target {target} --model {model}")).fails(1, &["--landmarks", "1.0 MiB"]);
    }
    fit("--model pca").fails(1, &["--landmarks"]);
    fit("--target y --model svr -C 1 --landmarks 50").fails(1, &["ridge"]);
    assert!(!folder.path("m").exists());
    let chosen = fit("--target y --landmarks 50");
    chosen.says("chose ridge");
    assert_eq!(chosen.json()["model"], "ridge");
}

/// Two chunks of a table with a counter, gaps, weights, and a rare category and class.
fn with_long_table() -> Folder {
    let (folder, remark) = (Folder::new(), "x".repeat(2600));
    let mut table = String::from("row,a,b,kind,weight,y,class,remark\n");
    for row in 0..2000_u32 {
        let (a, b) = (f64::from(row) / 500.0, (f64::from(row) * 0.618).fract());
        let y = if row % 97 == 5 { String::new() } else { (50.0 + a.sin() + b).to_string() };
        let b = if row % 13 == 0 { "NA".into() } else { b.to_string() };
        let (kind, class) = match row {
            1990 => ("rare", "odd"),
            _ => (["p", "q"][row as usize % 2], if a < 1.0 { "low" } else { "high" }),
        };
        writeln!(table, "{row},{a},{b},{kind},{},{y},{class},{remark}", row % 3).unwrap();
    }
    folder.write("query.csv", "a,b,kind\n0.3,0.5,p\n3.9,,rare\n2,0.1,q\n");
    folder.write("long.csv", table + "Total,,,,,99999,,\n");
    folder
}

#[test]
fn a_streamed_table_gives_the_model_that_memory_gives() {
    let folder = with_long_table();
    let common = "--drop remark --weight weight --model ridge --kernel 'rbf(gamma=0.3)' \
                  --lambda 0.5 --landmarks 20 --seed 3 -o m --json";
    for (task, option, column) in [
        ("--target y --drop class --log-target", "", "prediction"),
        ("--target class --drop y --class-weight balanced", "--scores", "score_odd"),
    ] {
        let predict = || folder.ok(&format!("predict m query.csv {option}")).numbers(column);
        let whole = folder.ok(&format!("fit long.csv {task} {common}")).json();
        let expected = predict();
        let mut command = folder.command(&format!("fit - {task} {common} --memory 2M"));
        let streamed = command.stdin(File::open(folder.path("long.csv")).unwrap()).output();
        let streamed = Outcome::from(streamed.unwrap());
        streamed.says("streamed");
        assert_near(&predict(), &expected, 1e-7);
        for key in ["rows", "columns", "classes"] {
            assert_eq!(streamed.json()[key], whole[key]);
        }
    }
}

#[test]
fn a_streamed_libsvm_file_keeps_its_rare_features_and_scores_a_holdout() {
    let (folder, mut rows) = (Folder::new(), String::new());
    for row in 0..3000 {
        let (a, rare) = (f64::from(row % 101) / 50.0, if row == 2900 { "9:4000" } else { "" });
        writeln!(rows, "{} 1:{a} {}:2 {rare}", a.sin(), 2 + row % 3).unwrap();
    }
    folder.write("rows.svm", rows);
    folder.write("query.svm", "0 1:0.5 3:2\n0 1:1 9:2000\n");
    let fit = |more: &str| {
        let fit = "fit rows.svm --model ridge --kernel 'rbf(gamma=2)' --lambda 0.01 -o m --json";
        folder.ok(&format!("{fit} --landmarks 25 --landmarks-by pivoted --tol 1e-9 {more}"))
    };
    let predict = || folder.ok("predict m query.svm").numbers("prediction");
    let (whole, expected) = (fit(""), predict());
    let streamed = fit("--memory 360K");
    streamed.says("streamed");
    assert_near(&predict(), &expected, 1e-6);
    assert_eq!([&whole, &streamed].map(|it| it.json()["features"].clone()), [json!(5), json!(5)]);

    let facts = fit("--memory 360K --holdout 0.1").json();
    let [rows, held] = [&facts["rows"], &facts["holdout"]["rows"]].map(|n| n.as_u64().unwrap());
    assert!(rows + held == 3000 && (240..360).contains(&held), "{facts}");
    assert!(facts["holdout"]["rmse"].as_f64().unwrap() < 0.02, "{facts}");
}
