//! Input that would take too long ends as unknown or as an error, and names the limit.

use mercer_check::{Inputs, MapSettings, Outcome, check_derivation, check_formula, derive_map};
use mercer_formula::Formula;

/// The report, which must prove nothing, or the error.
fn ending(text: &str) -> String {
    match check_derivation(&format!("scalar a, b, c  vector x : n  matrix P : n, n\n{text}")) {
        Ok(report) => {
            assert_eq!(report.outcome(), Outcome::Unknown, "{report}");
            report.to_string()
        }
        Err(error) => error.message().into(),
    }
}

#[test]
fn blow_ups_in_a_derivation_name_a_limit() {
    let doublings: String =
        (1..60).map(|n| format!("let f{n}(t) = f{0}(t) + f{0}(t + 1)\n", n - 1)).collect();
    for text in [
        "claim it: (a + b + c)^100000 = (c + b + a)^100000 + 0*a".into(),
        format!("claim it: {}a{} = a", "(".repeat(10_000), ")".repeat(10_000)),
        format!("claim it: {}a = a", "-".repeat(10_000)),
        "let f(t) = f(t) + 1  claim it: f(a) = a".into(),
        "let f = g  let g = f  claim it: f = a".into(),
        "let f(t) = sum(i = 1..n, grad(f(t), t))  claim it: f(a) = a".into(),
        format!("let f0(t) = t\n{doublings} claim it: f59(a) = a"),
        "claim it: sum(i = 1..1e15, a*i) = 0".into(),
        "claim it: factorial(1e9) = 1".into(),
        "claim it: 1e999999999 = 1".into(),
        "claim it: P^1000000000 = P".into(),
        "vector v : 1e12  claim it: dot(v, v) = 0".into(),
        "vector v : 40  claim it: dim(features(all_subsets, v)) = 0".into(),
        format!("claim it: a = a{}", " ".repeat(2 << 20)),
    ] {
        let ending = ending(&text);
        assert!(ending.contains("limit"), "{:.80} ends in {ending}", text);
    }
}

#[test]
fn blow_ups_in_a_kernel_name_a_limit() {
    let parse = |text: &str| text.parse::<Formula>();
    let nested = format!("{}linear{}", "(".repeat(10_000), ")".repeat(10_000));
    for text in [&nested, "sum(i = 1..2000000000, dot(x, z))"] {
        assert!(parse(text).unwrap_err().message().contains("limit"));
    }
    let huge = parse("(1 + dot(x, z))^100000").unwrap();
    assert_eq!(check_formula(&huge, Inputs::default()).unwrap().name(), "proved");
    let map = derive_map(&huge, MapSettings { inputs: 3, degree: None, radius: None });
    assert!(map.unwrap_err().to_string().contains("limit"));
}

#[test]
fn a_named_map_too_large_to_write_out_is_refused_with_its_size() {
    let settings = MapSettings { inputs: 60, degree: None, radius: None };
    let error = derive_map(&Formula::parse("all_subsets").unwrap(), settings).unwrap_err();
    assert!(error.to_string().contains(&(1u64 << 60).to_string()), "{error}");
}
