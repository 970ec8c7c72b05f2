//! `mercer check`, `mercer features`, and the check before a fit.

use serde_json::json;

use crate::harness::{Folder, in_crate};

const PROVED: &str = "scalar a\nclaim twice: a + a = 2*a\n";

#[test]
fn the_commands_in_the_manual_print_what_it_shows() {
    let manual = std::fs::read_to_string(in_crate("docs/checker.md")).unwrap();
    let blocks = |kind| manual.split("```").filter_map(move |block| block.strip_prefix(kind));
    let folder = Folder::new();
    folder.write("example.drv", blocks("drv\n").next().unwrap());
    let sessions = blocks("text\n").flat_map(|block| block.split("$ mercer ").skip(1));
    let sessions = Vec::from_iter(sessions.map(|session| session.split_once('\n').unwrap()));
    assert!(sessions.len() >= 5);
    for (arguments, shown) in sessions {
        assert_eq!(folder.run(arguments).stdout.trim_end(), shown.trim_end());
    }
}

#[test]
fn the_status_is_the_worst_verdict() {
    let folder = Folder::new();
    let unknown = format!("{PROVED}claim pole: a/a = 1\n");
    let refuted = format!("{unknown}claim slip: a\n = a/a*a\n = 2*a\n");
    let saved_on_windows = format!("\u{feff}# A comment\n{PROVED}").replace('\n', "\r\n");
    for (text, status) in [(PROVED, 0), (&saved_on_windows, 0), (&unknown, 3), (&refuted, 1)] {
        folder.write("notes.drv", text);
        assert_eq!(folder.run("check notes.drv").status, Some(status), "{text}");
    }
    assert!(folder.run("check notes.drv").stdout.contains("notes.drv:6:2"));
    let claims = &folder.run("check notes.drv --json").json()["claims"];
    let keys =
        |at: usize| json!(["name", "verdict", "step", "witness"].map(|key| &claims[at][key]));
    assert_eq!(keys(0), json!(["twice", "proved", null, null]));
    assert_eq!(keys(1), json!(["pole", "unknown", 1, null]));
    assert_eq!(keys(2), json!(["slip", "refuted", 2, {"a": 1}]));
}

#[test]
fn input_that_cannot_be_read_has_status_2() {
    let folder = Folder::new();
    folder.write("syntax.drv", "scalar a\nclaim it: a + = 1");
    folder.write("binary.drv", [0xff, 0xfe, 0x00]);
    folder.write("empty.drv", "");
    folder.run("check syntax.drv").fails(2, &["syntax.drv:2:15"]);
    folder.run("check binary.drv").fails(2, &["binary.drv", "UTF-8"]);
    folder.run("check empty.drv").fails(2, &["empty.drv", "no claim"]);
    folder.run("check absent.drv").fails(2, &["absent.drv"]);
    folder.run("check --kernel 'dot(x, y)'").fails(2, &["`y` is not defined"]);
    folder.run("check --kernel 'x[3]*z[3]' --dim 2").fails(2, &["at least 3"]);
}

#[test]
fn a_kernel_gets_its_rules_or_its_witness() {
    let folder = Folder::new();
    let proved = folder.ok("check --kernel 'rbf * poly(degree=3)' --json").json();
    assert!(proved["rules"].to_string().contains("a product of kernels"));
    let refuted = folder.run("check --kernel 'exp(-dist(x, z)^3)' --json");
    assert_eq!((refuted.status, &refuted.json()["verdict"]), (Some(1), &json!("refuted")));
    assert_eq!(refuted.json()["points"], json!([[0.0], [0.5], [1.0]]));
    assert_eq!(refuted.json()["weights"].as_array().unwrap().len(), 3);
    assert_eq!(folder.run("check --kernel 'dot(x, z)/(norm(x)*norm(z))'").status, Some(3));
}

#[test]
fn features_are_exact_or_come_with_a_bound() {
    let folder = Folder::new();
    let exact = folder.ok("features 'dot(x, z)^2' --dim 2 --json").json();
    let features = ["x[1]^2", "sqrt(2)*x[1]*x[2]", "x[2]^2"];
    assert_eq!(exact, json!({"dimension": 3, "inputs": 2, "features": features, "exact": true}));
    let cut = folder.ok("features 'exp(dot(x, z))' --dim 1 --degree 1 --json");
    // e − 2, rounded up.
    assert_eq!((&cut.json()["exact"], cut.fact("error_bound")), (&json!(false), 0.719));
    folder.run("features 'dot(x, z) - 1' --dim 2").fails(1, &["not a kernel"]);
}

#[test]
fn a_fit_refuses_what_is_no_kernel_on_its_data() {
    let folder = Folder::new();
    folder.write("line.csv", "a,y\n0,no\n0.5,no\n2,yes\n3,yes\n");
    folder.write("plane.csv", "a,b,y\n0,1,no\n0.5,0,no\n2,3,yes\n3,1,yes\n");
    let fit = |arguments: &str| folder.run(&format!("fit --target y --raw -o m {arguments}"));

    let wave = "--kernel 'cos(dist(x, z))'";
    fit(&format!("plane.csv {wave}")).fails(1, &["not a kernel", "weights", "--allow-indefinite"]);
    assert!(!folder.path("m").exists());
    fit(&format!("plane.csv {wave} --allow-indefinite"))
        .fails(0, &["note: cos(dist(x, z)) is not"]);
    assert_eq!(fit(&format!("line.csv {wave}")).stderr, "");

    let overlap = "plane.csv --kernel 'sum(k = 1..dim(x), min(x[k], z[k]))'";
    assert_eq!(fit(overlap).stderr, "");
    fit(&format!("{overlap} --scale standard")).fails(1, &["not a kernel"]);
    folder.write("long.csv", format!("a,b,y\n{}", "1,2,no\n3,1,yes\n".repeat(1000)));
    let streamed = "long.csv --model ridge --landmarks 2 --memory 100K";
    fit(&format!("{streamed} --kernel 'dot(x, z)/(norm(x)*norm(z))'"))
        .fails(0, &["streamed", "not proved"]);
    fit("plane.csv --kernel sigmoid").fails(0, &["not positive semidefinite"]);
}
