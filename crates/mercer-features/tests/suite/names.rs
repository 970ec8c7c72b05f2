//! The names of features.

use mercer_features::*;

use crate::Everything;

#[track_caller]
fn check(map: impl FeatureMap, inputs: usize, expected: &str) {
    assert_eq!(map.names(inputs).unwrap().join("; "), expected);
}

#[test]
fn names_show_the_weights() -> Result<()> {
    check(ToyMap, 2, "x1^2; x2^2; √2·x1·x2");
    check(PolynomialMap::homogeneous(4), 2, "x1^4; 2·x1^3·x2; √6·x1^2·x2^2; 2·x1·x2^3; x2^4");
    check(MonomialMap::of_degree(2), 2, "1; x1; x2; x1^2; x1·x2; x2^2");
    check(AllSubsetsMap, 3, "1; x1; x2; x3; x1·x2; x1·x3; x2·x3; x1·x2·x3");
    check(AnovaMap::of_degree(2).scaled(0.25)?, 3, "0.5·x1·x2; 0.5·x1·x3; 0.5·x2·x3");
    check(LinearMap.tensor(PolynomialMap::of_degree(1)), 1, "x1; x1^2");
    check(
        RbfSeriesMap::with_sigma(1.0, 2)?,
        1,
        "exp(-0.5·x1^2); x1·exp(-0.5·x1^2); √(1/2)·x1^2·exp(-0.5·x1^2)",
    );
    assert_eq!(ToyMap.names_from(&["height", "mass"])?[2], "√2·height·mass");
    Ok(())
}

#[test]
fn a_users_map_is_named_from_its_formula() {
    let expected = "sin(π·x1)·cos(x2); -x1·(1 + x2^2)^-1; tanh(x1 - 0.25·x2); \
        min(x1, x2) + max(x1, 0); ln(exp(x1))·powf(sqrt(abs(x2)), 3); 1.94591·x1·x2^-1";
    check(Everything, 2, expected);
}

#[test]
fn the_names_of_wide_random_maps_stay_short() -> Result<()> {
    let fourier = RandomFourier::new(SpectralDensity::rbf(1.0)?, 200, 4, 0)?.names(200)?;
    assert!(fourier[1].starts_with("√(1/2)·sin(") && fourier[1].ends_with(" + …)"), "{fourier:?}");
    assert!(fourier.iter().all(|name| name.len() < 100));
    let sketch = TensorSketch::new(PolynomialMap::of_degree(9), 3, 2, 0)?;
    assert!(LinearMap.concat(&sketch).names(3)?.iter().all(|name| name.len() < 500));
    check(AnyMap::from(sketch), 3, "sketch1; sketch2");
    Ok(())
}
