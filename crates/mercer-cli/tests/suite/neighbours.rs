//! `--model knn`.

use crate::harness::{Folder, assert_near};

#[test]
fn neighbours_vote_on_labels_and_average_numbers() {
    let folder = Folder::new();
    folder.write("line.csv", "x,kind,size\n0,a,1.5\n1,b,2.5\n1.1,b,6.5\n9,a,100.5\n");
    folder.write("query.csv", "x\n0\n");
    let predict = |options: &str, extras: &str| {
        let model = "--model knn --neighbours 3 --scale none --kernel 'rbf(gamma=1)'";
        folder.ok(&format!("fit line.csv -o m {model} {options}"));
        folder.ok(&format!("predict m query.csv {extras}"))
    };
    let plain = predict("--target kind --drop size", "--proba --scores");
    assert_eq!(plain.column("prediction"), ["b"]);
    assert_near(&[plain.numbers("p_a")[0], plain.numbers("score")[0]], &[1.0 / 3.0; 2], 1e-15);
    assert_eq!(
        predict("--target kind --drop size --kernel-weighted", "").column("prediction"),
        ["a"]
    );

    let mean = predict("--target size --drop kind", "--explain 9");
    assert_near(&mean.numbers("prediction"), &[3.5], 1e-12);
    assert_near(
        &[mean.numbers("row_3")[0], mean.numbers("contribution_3")[0]],
        &[2.0, 6.5 / 3.0],
        1e-12,
    );
    assert!(!mean.stdout.contains("row_4"));
    folder.run("verify m line.csv").fails(2, &["no certificate"]);
}

#[test]
fn a_kernel_that_is_no_distance_function_survives_the_model_file() {
    let folder = Folder::with_penguins();
    folder.ok("fit penguins.csv --target species -o m --model knn --neighbours 1 --kernel 'poly(degree=2)'");
    assert_eq!(folder.ok("evaluate m penguins.csv --json").fact("accuracy"), 1.0);
    let fit = folder.run("fit penguins.csv --target species -o n --model knn --neighbours 345");
    assert!(fit.status != Some(0) && !folder.path("n").exists());
    fit.says("from 1 to 344");
}
