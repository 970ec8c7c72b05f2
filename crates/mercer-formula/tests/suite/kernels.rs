use mercer_core::Fold;
use mercer_formula::{Formula, Template};
use mercer_kernels::*;

const X: [f64; 3] = [0.5, 1.25, 2.0];
const Z: [f64; 3] = [1.5, 0.25, 0.75];

fn formula(text: &str) -> Formula {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

/// By name and by tape, the text gives the same bits as the kernel.
fn assert_round_trip(kernel: &impl Kernel) {
    let nameless = AnyKernel::from_parts(kernel.tape(), kernel.properties(), None);
    for printed in [Formula::of(kernel).unwrap(), Formula::of(&nameless).unwrap()] {
        assert_eq!(printed.properties(), kernel.properties());
        let reread = formula(&printed.to_string());
        assert_eq!(reread.to_string(), printed.to_string());
        assert_eq!(reread.eval(&X, &Z), kernel.eval(&X, &Z), "{printed}");
    }
}

#[test]
fn every_named_kernel_parses_back() -> Result<()> {
    let rbf = Rbf::with_sigma(2.0)?;
    assert_round_trip(&Linear.plus(Cosine).times(AllSubsets).scaled(1e-7)?);
    assert_round_trip(&Polynomial::new(3, 0.5, -1.0)?.plus(Sigmoid::new(0.1, 0.0)?).pow(2));
    assert_round_trip(&rbf.times(Rbf::with_gamma(0.3)?.plus(Laplacian::new(0.2)?)));
    assert_round_trip(&Matern::new(2.5, 3.0)?.plus(RationalQuadratic::new(2.0, 0.7)?));
    assert_round_trip(&Periodic::new(3.0, 0.9)?.plus(Chi2::new(0.4)?).plus(Anova::of_degree(2)));
    assert_round_trip(&RbfSeries::new(rbf, SeriesForm::Polynomials, 40)?);
    let scaled = Periodic::new(3.0, 0.9)?.plus(Linear).with_length_scales([1.0, 2.0, 3.0])?;
    assert_round_trip(&scaled.normalized().with_length_scales([0.3, 0.7, 1.1])?);
    assert_eq!(formula("rbf(sigma=2)").tape(), rbf.tape());
    Ok(())
}

#[test]
fn a_users_kernel_prints_in_proportion_to_its_tape() {
    struct Recurrence;
    impl Kernel for Recurrence {
        fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
            let nested = pair.sum(|x, _| pair.fold(Fold::Subsets(2), &|_, z| x.clone().min(z)));
            let start = nested.powf(S::constant(2.0)) - pair.coordinate(1).1 * S::constant(-3.0);
            let shared = (0..100).fold(start, |t, _| (t.clone() * t).sin());
            (0..100).fold(shared, |t, _| (S::one() - t).cos())
        }
    }
    assert_round_trip(&Recurrence);
    assert!(Formula::of(&Recurrence).unwrap().to_string().len() < 5000);
}

#[test]
fn formulas_mean_what_they_say() {
    for (text, expected) in [
        ("-2^2 + 2^3^2 + 2^-1", 508.5),
        ("8 / 4 / 2 - 1 - 1", -1.0),
        ("x' * z", 2.5625),
        ("dot(2*x - z/2 + x, x + z)", 3.0 * 5.8125 + 2.5 * 2.5625 - 0.5 * 2.875),
        ("l1dist(x, z) + l1dist(x, -z)", 9.5),
        ("sum(n = 0..3, x[3]^n / factorial(n)) * 3", 19.0),
        ("prod(k = 1..dim(x), max(x[k], z[k])) + dim(z)", 6.75),
        ("with(t=x[1], u=t + 1, t * u)", 0.75),
        ("norm((x - z) / 2)^2", 0.890625),
    ] {
        let value = formula(text).eval(&X, &Z).unwrap();
        assert!((value - expected).abs() < 1e-13, "{text} = {value}");
    }
}

#[test]
fn distances_reach_the_pairs_own_statistic() {
    for text in ["dist(z, x)^2", "norm(x - z)^2", "dot(x - z, x - z)", "(z - x)' * (z - x)"] {
        assert_eq!(formula(text).tape(), formula("sqdist(x, z)").tape(), "{text}");
    }
}

#[test]
fn literals_are_hyperparameters_and_exponents_are_not() {
    let kernel = formula("normalize(matern(1.5) + 0.1*linear^2) / (1 + sqdist(x,z)/4)^0.7");
    let values: Vec<_> = kernel.params().iter().map(|param| param.value).collect();
    assert_eq!(values, [1.0, 0.1, 1.0, 4.0]);
    let moved = kernel.with_params(&[2.0, -3.0, 5.0, 6.0]).unwrap();
    assert_eq!(
        moved.to_string(),
        "normalize(matern(nu=1.5, length=2) + -3 * linear^2) / (5 + sqdist(x, z) / 6)^0.7"
    );
    assert_eq!(moved.tape(), kernel.tape().with_params(&[2.0, -3.0, 5.0, 6.0]).unwrap());
    assert!(kernel.with_params(&[-2.0, 3.0, 5.0, 6.0]).is_err());
}

#[test]
fn open_widths_are_bound_in_order() {
    let template: Template = "rbf * rbf(sigma=1) + chi2() + poly(degree=3)".parse().unwrap();
    let open: Vec<_> = template.open_widths().iter().map(|width| width.kernel).collect();
    assert_eq!(open, ["rbf", "chi2"]);
    assert!(template.properties().non_negative_input);
    assert_eq!(
        template.bind(&[2.0, 3.0]).unwrap().to_string(),
        "rbf(gamma=2) * rbf(sigma=1) + chi2(gamma=3) + poly(degree=3, gamma=1, coef0=1)"
    );
    assert!(template.bind(&[2.0]).is_err() && template.bind(&[2.0, f64::NAN]).is_err());
}

#[test]
fn closure_rules_at_sight_spare_a_formula_the_checker() {
    let needs_screening = |text: &str| text.parse::<Template>().unwrap().needs_screening();
    for text in [
        "sigmoid",
        "rbf * poly(degree=2) + (1 - 0.5)*laplacian(gamma=1/10)",
        "1/(1 + sqdist(x, z)/4)",
        "exp(-norm(x - z)^2/(2*0.5^2))",
        "normalize(length_scales((1 + dot(x, z))^3, [1, 2]))",
    ] {
        assert!(!needs_screening(text), "{text}");
    }
    for text in ["2*sigmoid", "rbf - linear", "rbf(gamma=x[1])", "with(linear=-1, linear)"] {
        assert!(needs_screening(text), "{text}");
    }
}
