//! `mercer predict --explain`.

use crate::harness::{Folder, Outcome, assert_near};

const FIT: &str = "fit penguins.csv -o m --kernel 'rbf(gamma=0.1)'";

/// Each row's two contributions, the rest and the intercept, added up.
fn sums(output: &Outcome) -> Vec<f64> {
    let parts =
        ["contribution_1", "contribution_2", "rest", "intercept"].map(|it| output.numbers(it));
    (0..parts[0].len()).map(|row| parts.iter().map(|part| part[row]).sum()).collect()
}

#[test]
fn a_number_is_explained_in_its_own_units_by_every_model() {
    let folder = Folder::with_penguins();
    for model in [
        "svr -C 1",
        "ridge --lambda 1 --landmarks 40",
        "representer --lambda 1",
        "knn --neighbours 3",
        "gp",
    ] {
        folder.ok(&format!("{FIT} --target body_mass_g --holdout 0.8 --model {model}"));
        let output = folder.ok("predict m penguins.csv --explain 2");
        assert_near(&sums(&output), &output.numbers("prediction"), 1e-6);
    }
    folder.ok(&format!("{FIT} --target body_mass_g --log-target -C 1"));
    let output = folder.ok("predict m penguins.csv --explain 2");
    assert_near(
        &Vec::from_iter(sums(&output).into_iter().map(f64::exp)),
        &output.numbers("prediction"),
        1e-6,
    );
}

#[test]
fn a_class_is_explained_by_its_score_or_against_its_runner_up() {
    let folder = Folder::with_penguins();
    folder.ok(&format!("{FIT} --target sex -C 1"));
    let output = folder.ok("predict m penguins.csv --scores --explain 2");
    assert_near(&sums(&output), &output.numbers("score"), 1e-12);

    folder.ok(&format!("{FIT} --target species --model logistic --lambda 1"));
    let output = folder.ok("predict m penguins.csv --scores --explain 2");
    assert_near(&sums(&output)[..10], &output.numbers("score_Adelie")[..10], 1e-12);

    // Rows are numbered as in the file, though half of them were held out.
    folder.ok(&format!("{FIT} --target species -C 1 --holdout 0.5"));
    let output = folder.ok("predict m penguins.csv --keep species --explain 2");
    let [species, predicted, rivals] =
        ["species", "prediction", "versus"].map(|it| output.column(it));
    let (rows, coefficients) = (output.numbers("row_1"), output.numbers("coefficient_1"));
    for (at, sum) in sums(&output).into_iter().enumerate() {
        let side = if coefficients[at] > 0.0 { &predicted } else { &rivals };
        assert!(sum > 0.0 && species[rows[at] as usize] == side[at], "row {at}");
    }
}

#[test]
fn there_are_no_more_terms_than_rows_and_components_have_none() {
    let folder = Folder::new();
    folder.write("pair.csv", "x,y\n-1,no\n1,yes\n");
    folder.write("query.csv", "x\n3\n");
    folder.ok("fit pair.csv --target y --raw --kernel linear -C inf -o m");
    let expected = "prediction,row_1,coefficient_1,kernel_1,contribution_1,\
                    row_2,coefficient_2,kernel_2,contribution_2,rest,intercept\n\
                    yes,0,-0.5,-3.0,1.5,1,0.5,3.0,1.5,0.0,0.0\n";
    assert_eq!(folder.ok("predict m query.csv --explain 1000000000").stdout, expected);
    folder.run("predict m query.csv --explain 0").fails(2, &["--explain"]);
    folder.ok("fit pair.csv --drop y --model pca --components 1 -o m");
    folder.run("predict m query.csv --explain 1").fails(2, &["does not apply to this pca"]);
}
