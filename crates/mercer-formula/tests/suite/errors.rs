use mercer_formula::Formula;
use mercer_formula::syntax::{Derivation, Expr, Statement};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn errors_point_at_the_spot() {
    for (text, spot, message) in [
        ("rbf(gamma=1) + lineer", "lineer", "not defined"),
        ("rbf(gama=1)", "1", "`rbf(gamma=…)` or `rbf(sigma=…)`"),
        ("rbf(gamma=1, sigma=2)", "2", "does not fit"),
        ("2 * rbf(gamma=-1)", "rbf(gamma=-1)", "gamma must be positive"),
        ("rbf", "rbf", "`gamma` is missing"),
        ("poly(degree=2.5)", "poly(degree=2.5)", "whole number"),
        ("matern(nu=dot(x, z))", "matern(nu=dot(x, z))", "`nu` must be a number"),
        ("dot(x, z) ** 2", "**", "`^`"),
        ("exp(x)", "x", "vector"),
        ("x * z", "z", "shapes"),
        ("x[0]", "0", "count from 1"),
        ("dot(x)", "dot(x)", "takes 2 arguments"),
        ("(1 + linear", "", "expected `)`"),
        ("exp(-|x - z|)", "|", "`norm(x)`"),
        ("2(1 + linear)", "(", "a product needs `*`"),
        ("e^dot(x, z)", "e", "`exp(…)`"),
        ("cosh(dot(x, z))", "cosh(dot(x, z))", "tanh"),
        ("exp(-(x - z)^2)", "(x - z)", "`dist(x, z)`"),
        ("sum(k = 0..dim(x) - 1, 1)", "dim(x) - 1", "`dim(x)` on its own"),
        ("1e999 * linear", "1e999", "range"),
        ("linear · 2", "·", "not part of the language"),
        ("length_scales(linear, [1, 0])", "0", "positive"),
        ("sum(i = 1..2000000000, i)", "i", "limit"),
    ] {
        let error = Formula::parse(text).unwrap_err();
        assert!(error.message().contains(message), "{text}: {error}");
        assert_eq!(&text[error.span().start..error.span().end], spot, "{error}");
    }
}

#[test]
fn an_error_shows_its_line() {
    let error = Formula::parse("1 + + * 2").unwrap_err().to_string();
    assert!(error.ends_with("1 | 1 + + * 2\n  |       ^"), "{error}");
}

#[test]
fn nesting_has_a_limit() {
    for (open, close) in
        [("(", ")"), ("-", ""), ("exp(", ")"), ("2^", ""), ("", "'"), ("1+2*(", ")^2")]
    {
        let nested = |depth| format!("{}linear{}", open.repeat(depth), close.repeat(depth));
        assert!(Formula::parse(&nested(62)).is_ok(), "{open}");
        assert!(Formula::parse(&nested(10_000)).unwrap_err().message().contains("limit of 64"));
    }
    assert!(Formula::parse(&["x[1]"; 3000].join(" + ")).is_ok());
}

#[test]
fn whatever_is_within_the_nesting_limit_prints_within_it() {
    for depth in 1..70 {
        let calls = format!("{}rational_quadratic{}", "abs(".repeat(depth), ")".repeat(depth));
        let suffixes =
            (0..depth).fold("linear".into(), |inner, k| format!("({inner}){}", "'".repeat(k)));
        for formula in [calls, suffixes].iter().filter_map(|text| Formula::parse(text).ok()) {
            assert_eq!(Formula::parse(&formula.to_string()), Ok(formula));
        }
    }
}

/// Copies would take memory that grows with the square of the text.
#[test]
fn names_that_are_declared_together_share_one_bound() {
    let statements = Derivation::parse("scalar a, b > 1 + 2").unwrap().statements;
    let [(_, Statement::Declare(_, a)), (_, Statement::Declare(_, b))] = &statements[..] else {
        panic!("{statements:?}")
    };
    assert!(std::sync::Arc::ptr_eq(a, b));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn any_text_is_refused_or_prints_back(
        words in prop::collection::vec(prop::sample::select(&[
            "x", "1", "2.5", "linear", "exp(", "(", ")", "[", "]", "+", "-", "*", "/", "^", "'", ",",
            "é", "\n", "#", "=", "..",
        ][..]), 0..8)
    ) {
        let text = words.concat();
        let _ = (Formula::parse(&text), Derivation::parse(&text));
        if let Ok(expr) = Expr::parse(&text) {
            let printed = expr.to_string();
            prop_assert_eq!(Expr::parse(&printed).unwrap().to_string(), printed);
        }
    }
}
