//! Small inputs that break other kernel software. `../hard-cases/README.md` derives each answer.

use serde_json::json;

use crate::harness::{Folder, Outcome, assert_near};

const SVC: f64 = 5e-3;
const RIDGE: f64 = 1e-7;

/// A model that is fitted to one of the files, with nothing scaled, imputed or tuned.
struct Case {
    folder: Folder,
    fit: Outcome,
}

impl Case {
    /// `arguments` start with the file.
    fn attempt(arguments: &str) -> Self {
        let folder = Folder::copy_of("tests/hard-cases");
        let target = if arguments.contains(".csv") { "--target y" } else { "" };
        let fit = folder.run(&format!("fit {arguments} {target} --raw --json -o model"));
        Self { folder, fit }
    }

    #[track_caller]
    fn fit(arguments: &str) -> Self {
        let case = Self::attempt(arguments);
        assert_eq!(case.fit.status, Some(0), "{}", case.fit.stderr);
        assert_eq!(case.fit.json()["converged"], true);
        case
    }

    #[track_caller]
    fn svc(file: &str, kernel: &str, more: &str) -> Self {
        Self::fit(&format!("{file} --model svc --kernel '{kernel}' {more}"))
    }

    /// Kernel ridge with an RBF kernel and no intercept.
    fn ridge(file: &str, gamma: f64, more: &str) -> Self {
        Self::attempt(&format!(
            "{file} --model ridge --kernel 'rbf({gamma})' --no-intercept {more}"
        ))
    }

    #[track_caller]
    fn is_refused(&self, phrases: &[&str]) {
        self.fit.fails(1, phrases);
        assert!(!self.folder.path("model").exists());
    }

    /// `rows` has a space between rows, and a comma between the features of each.
    #[track_caller]
    fn predict(&self, rows: &str, options: &str) -> Outcome {
        let header = if rows.contains(',') { "x1,x2" } else { "x1" };
        self.folder.write("query.csv", format!("{header}\n{}\n", rows.replace(' ', "\n")));
        self.folder.ok(&format!("predict model query.csv {options}"))
    }

    #[track_caller]
    fn scores(&self, rows: &str) -> Vec<f64> {
        self.predict(rows, "--scores").numbers("score")
    }

    #[track_caller]
    fn values(&self, rows: &str) -> Vec<f64> {
        self.predict(rows, "").numbers("prediction")
    }

    #[track_caller]
    fn predict_sparse(&self, rows: &str) -> Outcome {
        self.folder.write("query.svm", rows);
        self.folder.ok("predict model query.svm --scores")
    }

    #[track_caller]
    fn has_objective(&self, objective: f64) {
        assert_near(&[self.fit.fact("objective")], &[objective], 1e-5 * objective);
    }
}

#[test]
fn case_01_columns_of_very_different_sizes() {
    let case = Case::svc("01_unscaled.csv", "linear", "-C 1");
    assert_near(&case.scores("40000,2 52000,3 65000,4"), &[-1.715585, 0.071025, 1.902447], SVC);
    case.has_objective(11.820449);
}

#[test]
fn case_02_huge_c() {
    let case = Case::svc("02_huge_c.csv", "linear", "-C 1e10");
    assert_near(&case.scores("1 2.5 4"), &[-1.0, 0.0, 1.0], SVC);
    case.has_objective(8e10 / 3.0 + 2.0 / 9.0);
}

#[test]
fn case_03_curvature_below_single_precision() {
    for (kernel, middle) in [("linear", 0.0), ("poly(degree=2)", -0.00005)] {
        let case = Case::svc("03_single_precision.csv", kernel, "-C 100");
        assert_near(&case.scores("3003.5 3003.8 3004.1"), &[-1.0, middle, 1.0], SVC);
        assert_eq!(case.fit.json()["support_vectors"], 2);
    }
}

#[test]
fn case_03_rows_that_differ_in_the_ninth_digit_survive_saving() {
    use mercer::prelude::*;

    let case = Case::svc("03_round_trip.csv", "rbf(gamma=1e5)", "-C 10");
    let loaded = case.folder.ok("predict model 03_round_trip.csv --scores --keep x1");
    assert_near(&loaded.numbers("score"), &[-1.0, 1.0], SVC);

    let x: Vec<_> = loaded.numbers("x1").into_iter().map(|x| [x]).collect();
    let unsaved = Svc::new(Rbf::with_gamma(1e5).unwrap()).c(10.0).fit(&x, &[-1, 1]).unwrap();
    assert_eq!(loaded.numbers("score"), unsaved.scores(&x).unwrap().as_slice());
}

const OFFSET_QUERIES: &str = "1700000001.5 1700000004.5 1700000008";

#[test]
fn case_04_a_large_offset() {
    let case = Case::svc("04_offset.csv", "rbf(gamma=0.25)", "-C 10");
    assert_near(&case.scores(OFFSET_QUERIES), &[-1.590210, 2.515242, -2.063033], SVC);
    let ridge = Case::ridge("04_offset.csv", 0.25, "--lambda 0.1");
    assert_near(&ridge.values(OFFSET_QUERIES), &[-0.97849074, 1.15849719, -1.24927163], RIDGE);

    let (x, kernel) = ([[17e8], [17e8 + 1.0]], mercer::kernels::Rbf::with_gamma(0.25).unwrap());
    let gram = mercer::gram::matrix(&kernel, &x, &x, &Default::default()).unwrap();
    assert_near(&[gram[(0, 1)]], &[0.778800783071], 1e-12);
}

#[test]
fn case_05_equal_rows_with_opposite_labels() {
    let case = Case::svc("05_opposite_duplicates.csv", "rbf(gamma=0.5)", "-C 10");
    assert_near(&case.scores("0,0 1,0 -1,0"), &[0.156340, 1.0, -0.809118], SVC);
    case.has_objective(41.523412);
}

#[test]
fn case_06_no_free_support_vector() {
    let case = Case::svc("06_no_free_sv.csv", "linear", "-C 0.01");
    assert_near(&case.scores("0 1"), &[-0.14, -0.07], 1e-9);
    case.has_objective(0.03755);
}

#[test]
fn case_07_one_class() {
    Case::attempt("07_one_class.csv --model svc").is_refused(&["only one class"]);
}

#[test]
fn case_08_weights() {
    let case = Case::svc("08_weights.csv", "rbf(gamma=0.5)", "-C 1 --weight weight");
    assert_near(&case.scores("0.5 1.5 2.5"), &[-1.116296, -0.640599, 0.525049], SVC);
    assert_eq!(case.folder.ok("inspect model --json").json()["support"], json!([1, 2, 4, 5, 6, 7]));
    let ridge = Case::ridge("08_weights.csv", 0.5, "--lambda 0.1 --weight weight");
    assert_near(&ridge.values("0.5 1.5 2.5"), &[-1.09430083, -0.34251680, 0.29771691], RIDGE);
}

#[test]
fn case_08_a_weight_counts_as_copies_in_scaling_and_gamma() {
    let case = Case::svc("08_weights.csv", "rbf", "--weight weight --scale standard --tol 1e-9");
    let weighted = case.scores("0.5 1.5 2.5");
    case.folder.write("copies.csv", "x1,y\n0,-1\n1,-1\n1,-1\n1,-1\n1.5,1\n2,-1\n3,1\n3,1\n4,1\n");
    case.folder.ok("fit copies.csv --target y --raw --scale standard --tol 1e-9 -o model");
    assert_near(&case.scores("0.5 1.5 2.5"), &weighted, 1e-7);
}

#[test]
fn case_08_a_class_of_weight_zero() {
    let case = Case::svc("08_zero_class.csv", "linear", "-C 10 --weight weight");
    assert_eq!(case.predict("0 5 11", "").column("prediction"), ["2", "2", "3"]);
}

#[test]
fn case_09_a_singular_system_is_solved_or_named() {
    let ridge = |lambda| Case::ridge("09_singular.csv", 1.0, &format!("--lambda {lambda}"));
    assert_near(&ridge("1e-6").values("0.1 1 1.3"), &[2.00000076, 1.05436019, 0.50000356], RIDGE);
    for case in ["1e-15", "0"].map(ridge) {
        match case.fit.status {
            Some(0) => assert_near(&case.values("0.1 1 1.3"), &[2.0, 1.05436283, 0.5], 1e-6),
            _ => case.is_refused(&["singular"]),
        }
    }
}

#[test]
fn case_10_the_intercept_is_unpenalised() {
    let without = Case::ridge("10_intercept.csv", 1.0, "--lambda 0.5");
    assert_near(&without.values("0.5 3 100"), &[917.50495698, 664.89957031, 0.0], RIDGE);
    let with = Case::fit("10_intercept.csv --model ridge --kernel 'rbf(1)' --lambda 0.5");
    assert_near(&with.values("0.5 3 100"), &[1001.65570645, 997.11864891, 999.34480786], RIDGE);
}

#[test]
fn case_11_small_targets() {
    let svr = "11_small_targets.csv --model svr --kernel 'rbf(gamma=0.5)' -C 1";
    let narrow = Case::fit(&format!("{svr} --epsilon 1e-6"));
    assert_near(&narrow.values("2 4.5 6"), &[8.9e-5, -3.92184e-6, -4.9e-5], 5e-7);

    let wide = Case::fit(&format!("{svr} --epsilon 0.1"));
    assert_near(&wide.values("2 4.5 6"), &[2e-5; 3], 1e-12);
    assert_eq!(wide.fit.json()["support_vectors"], 0);
    wide.fit.says("constant");
}

#[test]
fn case_12_overflow() {
    let case = Case::svc("12_overflow.csv", "rbf(gamma=1)", "-C 10");
    assert_near(&case.scores("-1e160 0 1e160"), &[-1.0, 0.0, 1.0], SVC);
    let ridge = Case::ridge("12_overflow.csv", 1.0, "--lambda 1");
    assert_near(&ridge.values("-1e160 0 1e160"), &[-0.5, 0.0, 0.5], RIDGE);
    for model in ["svc", "ridge"] {
        let linear = Case::attempt(&format!("12_overflow.csv --model {model} --kernel linear"));
        linear.is_refused(&["overflow"]);
    }
}

#[test]
fn case_13_bad_values_are_located() {
    let table = Case::svc("05_opposite_duplicates.csv", "linear", "");
    let sparse = Case::svc("15_train.svm", "linear", "");
    for (file, place, cause) in [
        ("13_nan.csv", "line 4, column \"x2\"", "missing"),
        ("13_too_large.csv", "line 4, column \"x2\"", "not a finite number"),
        ("13_empty_cell.csv", "line 4, column \"x2\"", "empty"),
        ("13_short_row.csv", "line 4", "2 cells"),
        ("13_nan.svm", "line 3, column \"2\"", "not a finite number"),
    ] {
        Case::attempt(file).is_refused(&[file, place, cause]);
        let folder = if file.ends_with(".csv") { &table.folder } else { &sparse.folder };
        folder.run(&format!("predict model {file} -o out")).fails(1, &[file, place, cause]);
        assert!(!folder.path("out").exists());
    }
    Case::attempt("13_header_only.csv").is_refused(&["no rows"]);
}

#[test]
fn case_14_an_untidy_libsvm_file() {
    let case = Case::svc("14_untidy.svm", "linear", "-C 10");
    assert_eq!([case.fit.fact("rows"), case.fit.fact("features")], [5.0, 2.0]);
    assert_eq!(case.fit.json()["classes"], json!(["-1", "+1"]));
    let scores = case.predict_sparse("0 1:0\n0 1:3 2:1\n").numbers("score");
    assert_near(&scores, &[-1.0, 2.0], SVC);
}

#[test]
fn case_14_an_index_is_a_name() {
    let unsorted = Case::svc("14_unsorted.svm", "linear", "-C 10");
    unsorted.folder.write("sorted.svm", "-1 1:1 2:1\n-1 1:0.5 2:1\n+1 1:3 2:2\n");
    let scores = |file| unsorted.folder.ok(&format!("predict model {file} --scores")).stdout;
    assert_eq!(scores("14_unsorted.svm"), scores("sorted.svm"));

    let zero = Case::svc("14_index_zero.svm", "linear", "-C 10").folder.ok("inspect model --json");
    assert_eq!(zero.json()["feature_names"], json!(["0", "1", "2"]));
    Case::attempt("14_repeated.svm").is_refused(&["line 2", "repeated"]);
    Case::attempt("14_index_huge.svm").is_refused(&["line 2", "4294967298", "limit"]);
}

#[test]
fn case_15_absent_and_unseen_features() {
    let case = Case::svc("15_train.svm", "rbf(gamma=0.5)", "-C 10");
    let narrow = case.folder.ok("predict model 15_narrow.svm --scores");
    assert_near(&narrow.numbers("score"), &[0.307196], SVC);
    let wide = case.folder.ok("predict model 15_wide.svm --scores");
    assert_near(&wide.numbers("score"), &[0.606531], SVC);
    wide.says("unseen in training");

    let table = Case::svc("05_opposite_duplicates.csv", "linear", "");
    table.folder.run("predict model 02_huge_c.csv").fails(1, &["no column is named \"x2\""]);
}

#[test]
fn case_16_labels_come_back_as_given() {
    for (file, labels) in [
        ("16_fractional.svm", ["0.25", "0.75"]),
        ("16_large.svm", ["3000000001", "3000000002"]),
        ("16_order_a.svm", ["0", "1"]),
        ("16_order_b.svm", ["0", "1"]),
    ] {
        let predicted = Case::svc(file, "linear", "-C 10").predict_sparse("0 1:1\n0 1:4\n");
        assert_near(&predicted.numbers("score"), &[-1.0, 1.0], SVC);
        assert_eq!(predicted.column("prediction"), labels);
    }
}

#[test]
fn case_17_tied_votes_go_to_the_summed_scores_under_any_names() {
    let case = Case::svc("17_vote_tie.csv", "linear", "-C 100");
    let rows = case.folder.read("17_vote_tie.csv");
    for names in [["a", "b", "c"], ["b", "c", "a"], ["c", "a", "b"]] {
        let rename = |rows: String, (class, name)| {
            rows.replace(&format!(",{class}\n"), &format!(",{name}\n"))
        };
        case.folder.write("renamed.csv", (1..).zip(names).fold(rows.clone(), rename));
        case.folder.ok("fit renamed.csv --target y --raw --kernel linear -C 100 -o model");
        let predicted = case.predict("3,3.5", "--scores");
        assert_eq!(predicted.column("prediction"), [names[2]]);
        let [one, two, three] = names.map(|name| predicted.numbers(&format!("score_{name}"))[0]);
        assert!(three > one && one > two, "{}", predicted.stdout);
        assert_eq!([one, two, three].map(f64::round), [1.0; 3]);
    }
}

#[test]
fn case_18_the_label_beside_probabilities_is_their_argmax() {
    let predict = || {
        let case = Case::svc("18_probability.csv", "linear", "-C 10 --probability --seed 7");
        case.predict("0 8 8.25 8.5 12", "--scores --proba")
    };
    let predicted = predict();
    assert_near(&predicted.numbers("score"), &[-8.0, 0.0, 0.25, 0.5, 4.0], SVC);
    let likeliest = predicted.numbers("p_1").into_iter().map(|p| if p > 0.5 { "1" } else { "-1" });
    assert_eq!(predicted.column("prediction"), Vec::from_iter(likeliest));
    assert_eq!(predicted.stdout, predict().stdout);
}

#[test]
fn case_19_landmarks_that_nearly_coincide() {
    use mercer::prelude::*;

    let x = [[0.0, 0.0], [0.0, 0.0], [1.0, 0.0], [1.0, 1e-9], [0.0, 2.0]];
    let (kernel, ctx) = (Rbf::with_gamma(1.0).unwrap(), Context::default());
    let map = Nystroem::new(&kernel, Landmarks::uniform(5)).fit(&x).unwrap();
    let (z, gram) = (map.features(&x, &ctx).unwrap(), mercer::gram::matrix(&kernel, &x, &x, &ctx));
    assert_near((&z * z.transpose()).as_slice(), gram.unwrap().as_slice(), 1e-8);

    // With exact features, ridge on the landmarks is the same function as ridge without them.
    let case = Case::attempt("19_landmarks.csv");
    case.folder.write("in.csv", "x1,x2,y\n0,0,1\n0,0,2\n1,0,3\n1,1e-09,4\n0,2,5\n");
    let [exact, approximate] = ["", "--landmarks 5"].map(|landmarks| {
        let options = "--target y --raw --model ridge --kernel 'rbf(1)' --lambda 0.1";
        case.folder.ok(&format!("fit in.csv {options} {landmarks} -o model"));
        case.values("0,0 0.5,1 1,0")
    });
    assert_near(&approximate, &exact, RIDGE);
}

#[test]
fn case_19_an_indefinite_kernel_has_no_features() {
    let fit = "19_indefinite.csv --model ridge --landmarks 2 --kernel 'tanh(dot(x, z))'";
    Case::attempt(fit).is_refused(&["is not a kernel"]);
    Case::attempt(&format!("{fit} --allow-indefinite")).is_refused(&["not positive semidefinite"]);
}

#[test]
fn case_20_a_constant_column_gets_scale_one() {
    let case = Case::svc("20_constant.csv", "rbf(gamma=0.5)", "-C 1 --scale standard");
    assert_near(&case.scores("0.1,1 0.2,1"), &[-1.0, -0.995012], 1e-3);
}

#[test]
fn case_20_no_variance_gives_gamma_one() {
    let case = Case::svc("20_all_constant.csv", "rbf", "-C 1");
    assert_eq!(case.fit.json()["kernel"], "rbf(gamma=1)");
    assert_near(&case.scores("0.1 0.2 5"), &[1.0; 3], SVC);
}
