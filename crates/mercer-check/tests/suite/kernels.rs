//! Is it a kernel? Verdicts are compared with Gram matrices in plain floats.

use mercer_check::{Indefinite, Inputs, Verdict, check_formula, check_kernel};
use mercer_core::{DMatrix, DVector, Pair, Scalar};
use mercer_formula::Formula;
use mercer_kernels::Kernel;
use proptest::prelude::*;
use proptest::sample::select;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::seeded;

fn gram(kernel: &impl Kernel, points: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(points.len(), points.len(), |i, j| {
        kernel.eval(&points[i], &points[j]).unwrap()
    })
}

/// Recomputes the value that the witness states, to within rounding.
#[track_caller]
fn confirm(kernel: &Formula, witness: &Indefinite) {
    let (gram, c) = (gram(kernel, &witness.points), DVector::from_column_slice(&witness.weights));
    let stated: f64 = witness.value.trim_start_matches('≈').parse().unwrap_or_else(|_| {
        let (top, bottom) = witness.value.split_once('/').unwrap();
        top.parse::<f64>().unwrap() / bottom.parse::<f64>().unwrap()
    });
    let (found, size) = match c.is_empty() {
        true => (gram[(0, 1)] - gram[(1, 0)], gram.amax()),
        false => (c.dot(&(&gram * &c)), c.abs().dot(&(gram.abs() * c.abs()))),
    };
    assert!(c.is_empty() || stated.is_sign_negative(), "{kernel}: {witness}");
    assert!(!((found - stated).abs() > 1e-8 * size + 1e-14), "{kernel}: {witness}, not {found}");
}

#[test]
fn known_formulas_get_their_verdicts() {
    let cases = include_str!("../cases/kernels.txt").lines();
    for case in cases.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [expected, on, text] = case.splitn(3, ' ').collect::<Vec<_>>().try_into().unwrap();
        let formula = text.parse().unwrap();
        let inputs = Inputs { dimension: on.parse().ok(), non_negative: on == "+" };
        let verdict = check_formula(&formula, inputs).unwrap();
        assert_eq!(verdict.name(), expected, "{case}: {verdict}");
        if let Verdict::Refuted(witness) = verdict {
            confirm(&formula, &witness);
            assert!(witness.points.iter().all(|p| inputs.dimension.is_none_or(|d| p.len() == d)));
            assert!(witness.points.iter().flatten().all(|&v| v >= 0.0 || !inputs.non_negative));
        }
    }
}

#[test]
fn the_cubed_distance_is_refuted_by_three_points_in_any_dimension() {
    let formula = "exp(-dist(x, z)^3)".parse().unwrap();
    for dimension in [1, 10, 100_000] {
        let inputs = Inputs { dimension: Some(dimension), ..Inputs::default() };
        let Verdict::Refuted(witness) = check_formula(&formula, inputs).unwrap() else { panic!() };
        assert_eq!((witness.points.len(), witness.points[0].len()), (3, dimension));
        confirm(&formula, &witness);
    }
}

#[test]
fn a_kernel_written_in_rust_is_judged_by_running_it() {
    struct Cauchy(i32);
    impl Kernel for Cauchy {
        fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
            S::one() / (S::one() + pair.sq_dist().powi(self.0) / S::param("scale", 0.1))
        }
    }
    let verdict = |power| check_kernel(&Cauchy(power), Inputs::default()).unwrap();
    let Verdict::Proved(proof) = verdict(1) else { panic!() };
    assert!(proof.rules.last().unwrap().contains("completely monotone"));
    assert_eq!(verdict(2).name(), "refuted");
}

#[test]
fn the_manual_has_formulas_that_parse_and_a_row_for_each_named_kernel() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/formulas.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let examples = manual.split("```").nth(1).unwrap().lines().skip(1);
    assert!(examples.map(Formula::parse).collect::<Result<Vec<_>, _>>().unwrap().len() > 3);
    for name in mercer_formula::kernel_names() {
        assert!(manual.contains(&format!("\n| `{name}")), "{name}");
    }
}

/// Kernels, distances and one-sided functions, joined in ways that keep a kernel and ways that do not.
fn formulas() -> impl Strategy<Value = String> {
    let leaves = [
        "1",
        "2",
        "0.5",
        "dot(x, z)",
        "sqdist(x, z)",
        "dist(x, z)",
        "l1dist(x, z)",
        "cosine",
        "rbf(gamma=1)",
        "(x[1]*z[1])",
        "(x[1] - z[1])",
        "(x[2] + z[2])",
        "abs(x[1] - z[1])",
        "(norm(x) + norm(z))",
        "min(norm(x), norm(z))",
        "max(x[1], z[1])",
    ];
    let forms = [
        "(A + B)",
        "(A + B)",
        "(A - B)",
        "(A*B)",
        "(A*B)",
        "(A/(1 + B))",
        "(1/(2 - A))",
        "exp(A)",
        "exp(-A)",
        "exp(-A)",
        "log(1 + A)",
        "sqrt(A)",
        "(A)^2",
        "(1 + A)^(-0.5)",
        "cos(A)",
        "max(0, 1 - A)",
        "div_or_zero(A, B)",
        "normalize(A)",
        "((1 + A)*exp(-A))",
        "(exp(A) - 1 - B)",
        "(1/(exp(A) + exp(-A)))",
    ];
    composed(leaves.into(), forms.into())
}

/// The `forms`, with formulas in place of their A and B.
fn composed(leaves: Vec<&'static str>, forms: Vec<&'static str>) -> impl Strategy<Value = String> {
    select(leaves).prop_map(String::from).prop_recursive(3, 8, 2, move |inner| {
        (select(forms.clone()), inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

/// What the rules at sight are about, on both sides of each of their conditions.
fn plain_formulas() -> impl Strategy<Value = String> {
    let leaves = "0 2 -0.5 dot(x,z) matern(1.5) poly(2,1,-1) sqdist(x,z) dist(x,z) l1dist(x,z)";
    let forms = "(A+B) (A-B) (A*B) (A/B) (1+A) (-A) (1/A) (1/(1+A)) exp(A) exp(-A) exp(-A) \
                 sqrt(A) normalize(A) (A)^1.5 (A)^2 (A)^3 (A)^-0.5";
    composed(leaves.split(' ').collect(), forms.split(' ').collect())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn what_passes_at_sight_is_proved(text in plain_formulas()) {
        let formula: Formula = text.parse().unwrap();
        if !formula.needs_screening() && !formula.is_named() {
            let verdict = check_formula(&formula, Inputs::default()).unwrap();
            prop_assert_eq!(verdict.name(), "proved", "{}: {}", text, verdict);
        }
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn verdicts_on_random_formulas_agree_with_gram_matrices(text in formulas(), seed: u64) {
        let formula: Formula = text.parse().unwrap();
        let (mut rng, inputs) = (ChaCha8Rng::seed_from_u64(seed), Inputs::default());
        match check_formula(&formula, inputs).unwrap() {
            Verdict::Refuted(witness) => confirm(&formula, &witness),
            Verdict::Unknown(_) => {}
            Verdict::Proved(_) => for scale in [0.03, 0.2, 0.6, 1.5] {
                let mut point = |_| (0..2).map(|_| scale * f64::from(rng.random_range(-4..=4)) / 4.0).collect();
                let gram = gram(&formula, &(0..12).map(&mut point).collect::<Vec<_>>());
                if gram.iter().all(|value| value.abs() < 1e100) {
                    let noise = 1e-7 * (1.0 + gram.amax());
                    prop_assert!((&gram - gram.transpose()).amax() <= noise, "{}", text);
                    prop_assert!(gram.symmetric_eigenvalues().min() >= -noise, "{}", text);
                }
            },
        }
    }
}
