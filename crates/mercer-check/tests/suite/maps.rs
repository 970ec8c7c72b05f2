//! Derived maps, read back as formulas and compared with their kernels in floats.

use mercer_check::{DerivedMap, MapSettings, derive_map};
use mercer_formula::Formula;
use mercer_kernels::Kernel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn derive(text: &str, inputs: usize, degree: Option<u16>) -> mercer_core::Result<DerivedMap> {
    derive_map(&text.parse().unwrap(), MapSettings { inputs, degree, radius: None })
}

/// The largest |K(x, z) − ⟨φ(x), φ(z)⟩| over some points of length `radius`.
fn largest_error(text: &str, map: &DerivedMap, inputs: usize, radius: f64) -> f64 {
    let kernel: Formula = text.parse().unwrap();
    let features: Vec<Formula> = map.features.iter().map(|text| text.parse().unwrap()).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let point = |_| {
        let x: Vec<f64> = (0..inputs).map(|_| rng.random_range(-1.0..1.0)).collect();
        let length = x.iter().map(|v| v * v).sum::<f64>().sqrt();
        x.iter().map(|v| v * radius / length).collect()
    };
    let points: Vec<Vec<f64>> = (0..6).map(point).collect();
    let error = |(x, z): (&Vec<f64>, &Vec<f64>)| {
        let products = features.iter().map(|f| f.eval(x, x).unwrap() * f.eval(z, z).unwrap());
        (kernel.eval(x, z).unwrap() - products.sum::<f64>()).abs()
    };
    let pairs = points.iter().flat_map(|x| points.iter().map(move |z| (x, z)));
    pairs.map(error).max_by(f64::total_cmp).unwrap()
}

#[test]
fn the_quadratic_kernel_gets_its_weights() {
    let features = derive("(1 + dot(x, z))^2", 2, None).unwrap().features;
    let expected = ["1", "sqrt(2)*x[1]", "sqrt(2)*x[2]", "x[1]^2", "sqrt(2)*x[1]*x[2]", "x[2]^2"];
    assert_eq!(features, expected);
}

#[test]
fn finite_maps_are_exact_and_no_longer_than_their_rank() {
    for (text, inputs, count) in [
        ("poly(degree=4, gamma=0.3, coef0=2)", 3, 35),
        ("dot(x, z)^3 + dot(x, z)/3", 2, 6),
        ("all_subsets", 4, 16),
        ("anova(degree=2)*linear", 3, 7),
        ("(x[1] + x[2])*(z[1] + z[2])", 2, 1),
        ("dot(x, x)*dot(z, z) + dot(x, z)^2", 2, 3),
        ("normalize(poly(degree=2))", 2, 6),
        ("cos(x[1] - z[1])", 1, 2),
    ] {
        let map = derive(text, inputs, None).unwrap();
        assert_eq!((map.features.len(), map.truncation), (count, None), "{text}");
        assert!(largest_error(text, &map, inputs, 1.3) < 1e-12, "{text}");
    }
}

#[test]
fn a_truncated_map_keeps_its_bound_and_the_bound_is_near() {
    for (text, degree) in [
        ("rbf(gamma=0.5)", 4),
        ("rbf(gamma=3)", 2),
        ("exp(dot(x, z))", 0),
        ("exp(-(x[1] - z[1])^2/2)", 3),
        ("1/(1 - dot(x, z))", 5),
        ("poly(degree=5)", 3),
        ("rbf(sigma=2)*poly(degree=2)", 3),
    ] {
        let map = derive(text, 2, Some(degree)).unwrap();
        let cut = map.truncation.unwrap();
        let error = largest_error(text, &map, 2, cut.radius);
        assert!(error <= cut.error * (1.0 + 1e-9) && cut.error <= 100.0 * error, "{text}: {error}");
    }
}

#[test]
fn a_function_with_no_map_says_why() {
    let reason = |text| derive(text, 2, None).unwrap_err().to_string();
    assert!(reason("(dot(x, z) - 1)^2").contains("not a kernel"));
    assert!(reason("tanh(dot(x, z))").contains("not a kernel"));
    assert!(reason("laplacian(gamma=1)").contains("power series"));
    assert!(reason("x[3]*z[3]").contains("at least 3"));
}
