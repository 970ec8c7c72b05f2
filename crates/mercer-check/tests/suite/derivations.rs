//! Derivations whose verdicts are known: the shipped ones, and the cases beside this suite.

use std::fs;
use std::path::Path;

use mercer_check::{Outcome, Report, Verdict, check_derivation};

const REFUTED: &str = include_str!("../cases/refuted.drv");

#[track_caller]
fn assert_all(text: &str, outcome: Outcome) -> Report {
    let report = check_derivation(text).unwrap_or_else(|error| panic!("{error}"));
    let others = report.claims.iter().filter(|claim| claim.outcome() != outcome);
    let others: Vec<_> = others.map(ToString::to_string).collect();
    assert!(others.is_empty(), "these are not {outcome}:\n{}", others.join("\n"));
    report
}

#[test]
fn the_shipped_chains_are_proved_and_the_slips_refuted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/derivations");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(files.len() > 1);
    for file in files {
        let outcome = if file.ends_with("slips.drv") { Outcome::Refuted } else { Outcome::Proved };
        assert_all(&fs::read_to_string(file).unwrap(), outcome);
    }
}

#[test]
fn true_claims_are_proved() {
    assert_all(include_str!("../cases/proved.drv"), Outcome::Proved);
}

#[test]
fn false_claims_are_refuted() {
    assert_all(REFUTED, Outcome::Refuted);
}

#[test]
fn false_claims_are_not_proved_when_no_witness_can_be_found() {
    // A witness is rational, so none meets this hypothesis, and the prover has to stand alone.
    let hidden = |line: &str| match line.split_once(':').filter(|_| line.starts_with("claim")) {
        Some((head, chain)) if head.contains("given") => format!("{head}, root^2 = 2:{chain}\n"),
        Some((head, chain)) => format!("{head} given root^2 = 2:{chain}\n"),
        None => format!("{line}\n"),
    };
    let text: String = REFUTED.lines().map(hidden).collect();
    assert_all(&format!("scalar root\n{text}"), Outcome::Unknown);
}

#[test]
fn claims_with_no_value_somewhere_are_unknown() {
    assert_all(include_str!("../cases/undefined.drv"), Outcome::Unknown);
}

#[test]
fn a_witness_respects_bounds_on_names_that_the_claim_leaves_out() {
    let declared = "vector x : n  scalar c > 1, < n  scalar tiny > 1e-9, < 1e-8";
    assert_all(&format!("{declared} claim it: n > 1"), Outcome::Proved);
    assert_all(&format!("{declared} claim it: n > 2 claim plain: 1 = 2"), Outcome::Refuted);
    assert_all("scalar c > 1, < 0 claim it: 1 = 2", Outcome::Unknown);
}

#[test]
fn a_gradient_that_could_be_partial_or_total_is_not_judged() {
    let declared = "scalar a, b  vector x
        let g(p) = grad(a*p, a)  let h(p, q) = grad(dot(x, p + q), x)  let slope(p, q) = grad(p*q, a)";
    let unclear = "claim partial: g(a) = a  claim total: g(a) = 2*a  claim both: h(x, x) = 2*x";
    assert_all(&format!("{declared} {unclear}"), Outcome::Unknown);
    let clear = "claim apart: g(b) = b  claim operator: slope(a, a^2) = 3*a^2";
    assert_all(&format!("{declared} {clear}"), Outcome::Proved);
}

#[test]
fn a_name_that_the_text_defines_hides_the_languages_own() {
    let text = "scalar pi  let inf = 2  let linear = 4  vector u, v : 2
        claim weight: kernel(pi*dot(x, z), u, v) = pi*dot(u, v)
        claim two_terms: sum(k = 1..inf, 1/2^k) = 3/4
        claim constant: features(1*linear, u) = 2";
    assert_all(text, Outcome::Proved);
}

#[test]
fn each_step_is_judged_on_its_own() {
    let report = check_derivation("scalar a\nclaim chain: a/a\n = 1\n = 2\n = 1 + 1").unwrap();
    let claim = &report.claims[0];
    let steps: Vec<_> = claim.steps.iter().map(|step| (step.line, step.verdict.name())).collect();
    assert_eq!(steps, [(3, "unknown"), (4, "refuted"), (5, "proved")]);
    assert_eq!((claim.failing_step(), report.outcome()), (Some(2), Outcome::Refuted));
}

#[test]
fn a_proof_states_its_scope() {
    for (claim, scope) in [
        ("a + a = 2*a", ""),
        ("dot(x, x) >= 0", "in every dimension"),
        ("x[3]^2 <= dot(x, x)", "in every dimension that has entry 3"),
        ("2/a = 1/a + 1/a", "where a != 0 (elsewhere neither side is defined)"),
        ("grad(2*f(a), a) = 2*grad(f(a), a)", "for smooth functions"),
    ] {
        let report = check_derivation(&format!("scalar a vector x function f claim it: {claim}"));
        assert_eq!(report.unwrap().claims[0].verdict(), Verdict::Proved(scope.into()));
    }
}

#[test]
fn a_size_with_no_name_is_called_after_a_vector() {
    let report = check_derivation("vector v, w claim it: sum(k = 1..dim(w), 1) = 1").unwrap();
    assert!(report.to_string().contains("off by dim(w) - 1"), "{report}");
}

#[test]
fn errors_point_at_the_spot() {
    let declared = "scalar a  vector alpha : n  vector v : p  matrix X : n, p  vector u : 2\n";
    for (text, spot, message) in [
        ("claim it: a + = 1", "=", "expected a number, a name or a bracket"),
        ("claim it: a + b = 1", "b", "`b` is not declared"),
        ("claim it: 2*alpha*X*v = 0", "X", "cannot be multiplied onto a vector of length n"),
        ("claim it: dot(alpha, v) = 0", "v", "but the other is a vector of length n"),
        ("claim it: u[3] = 0", "3", "from 1 to 2"),
        ("claim it: u = a", "= a", "cannot compare a vector of length 2 with a scalar"),
        ("claim it: sum(i = 1..n, v[i]) = 0", "i", "this index runs to n"),
        ("claim it: a! = 1", "!", "factorial(n)"),
        ("claim it: 2a = a + a", "a", "a product needs `*`"),
        ("claim it: a(a + 1) = 0", "a(a + 1)", "a product needs `*`"),
        ("claim it: a == a", "==", "with `=`"),
        ("claim it: a ≥ a", "≥", "`>=`"),
        ("claim it: u^T*u = 0", "T", "`A'`"),
        ("claim it: u*u = 0", "u", "transpose"),
        ("claim it: inv(X) = 0", "inv(X)", "inverse"),
        ("let f(t) = t claim it: f(a, a) = a", "f(a, a)", "`f(t)`"),
        ("let f(t, t) = t claim it: f(1, 2) = 2", "f(1, 2)", "two parameters"),
        ("scalar a", "a", "already defined"),
        ("", "", "no claim"),
    ] {
        let text = format!("{declared}{text}");
        let error = check_derivation(&text).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert_eq!(&text[error.span().start..error.span().end], spot, "{error}");
    }
}
