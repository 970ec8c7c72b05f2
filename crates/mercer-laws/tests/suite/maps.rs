//! Every shipped map knows its size, and its batch transform computes its formula.

use mercer_features::*;
use mercer_laws::Laws;
use mercer_laws::proptest::prelude::*;
use mercer_laws::strategies::composition;

use crate::{Outcome, seeded};

fn fourier(inputs: usize, dimension: usize) -> Result<RandomFourier> {
    RandomFourier::new(SpectralDensity::rbf(0.5)?, inputs, dimension, 1)
}

fn sketch(degree: u16, inputs: usize, dimension: usize) -> Result<TensorSketch> {
    TensorSketch::new(PolynomialMap::new(degree, 0.5, 2.0)?, inputs, dimension, 1)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn compositions_transform_as_their_formulas_read((map, _) in composition(2, 40), seed: u64) {
        Laws::default().inputs(2).cases(1).seed(seed).map(&map)?;
    }
}

#[test]
fn each_map_transforms_as_its_formula_reads() -> Outcome {
    let maps: [AnyMap; _] = [
        ToyMap.into(),
        MonomialMap::of_degree(3).into(),
        fourier(2, 7)?.into(),
        sketch(0, 2, 3)?.into(),
        sketch(3, 2, 5)?.into(),
        AnyMap::from(ToyMap).tensor(fourier(2, 2)?.into()).into(),
        AnyMap::from(ToyMap).concat(LinearMap.into()).into(),
        AnyMap::from(ToyMap).scaled(3.0)?.into(),
        AnyMap::from(ToyMap).with_length_scales([0.3, 2.5])?.into(),
    ];
    for map in maps {
        Laws::default()
            .inputs(2)
            .cases(3)
            .map(&map)
            .map_err(|cause| format!("{map:?}: {cause}"))?;
    }
    Ok(())
}

#[test]
fn wide_maps_transform_as_their_formulas_read() -> Outcome {
    // More frequencies than one block holds, and sketches of each kind of length that the Fourier
    // transform treats in its own way.
    let once = Laws::default().cases(1).seed(2);
    once.clone().inputs(1).map(&fourier(1, 1001)?)?;
    for dimension in [1, 2, 5, 8, 30, 37, 59] {
        once.clone().inputs(40).map(&sketch(2, 40, dimension)?)?;
    }
    Ok(())
}

#[test]
fn plain_monomials_come_in_order_of_degree() -> Outcome {
    let features = MonomialMap::of_degree(3).eval(&[2.0, 5.0])?;
    assert_eq!(features, [1.0, 2.0, 5.0, 4.0, 10.0, 25.0, 8.0, 20.0, 50.0, 125.0]);
    Ok(())
}

#[test]
fn a_map_too_large_to_hold_is_refused_with_its_size() -> Outcome {
    assert_eq!(AllSubsetsMap.dimension(60)?, 1 << 60);
    let refusal = AllSubsetsMap.transform(&[[1.0; 60]], &Context::default()).unwrap_err();
    let expected = "a table of 1 × 1152921504606846976 features needs 48.0 EiB, \
                    but the memory budget is 4.0 GiB";
    assert_eq!(refusal.to_string(), expected);
    let refusal = AllSubsetsMap.eval(&[1.0; 60]).unwrap_err().to_string();
    assert!(refusal.starts_with("a list of 1152921504606846976 features needs 8.0 EiB"));
    assert!(AllSubsetsMap.names(60).is_err());

    let all = AllSubsetsMap;
    for (dimension, size) in [
        (all.dimension(100), "1.3e30"),
        (all.concat(all).dimension(63), "1.8e19"),
        (all.tensor(all).dimension(40), "1.2e24"),
        (AnovaMap::of_degree(50).dimension(100), "1.0e29"),
        (PolynomialMap::of_degree(100).dimension(100), "9.1e58"),
    ] {
        assert!(dimension.unwrap_err().to_string().contains(&format!("about {size} features")));
    }
    let nothing_times_everything = AnovaMap::of_degree(61).tensor(all);
    assert_eq!(nothing_times_everything.eval(&[1.0; 60])?, []);
    assert!(fourier(1 << 20, 1 << 20).is_err() && sketch(2, 1 << 40, 8).is_err());
    Ok(())
}

#[test]
fn a_random_map_is_rebuilt_from_its_parts_and_bad_parts_are_refused() -> Outcome {
    let map = fourier(3, 5)?;
    let (frequencies, phases, dimension) = map.parts();
    let rebuild =
        |phases: &[f64], d| RandomFourier::from_parts(frequencies.clone(), phases.into(), d);
    assert_eq!(rebuild(phases, dimension)?, map);
    assert!(rebuild(phases, 7).is_err() && rebuild(&phases[1..], 5).is_err());
    assert!(rebuild(&[0.0, f64::NAN, 0.0], 5).is_err() && fourier(3, 0).is_err());

    let map = sketch(2, 3, 5)?;
    let (exact, inputs, dimension, slots) = map.parts();
    let rebuild = |slots: &[Slot]| TensorSketch::from_parts(exact, inputs, dimension, slots.into());
    assert_eq!(rebuild(slots)?, map);
    assert!(rebuild(&slots[1..]).is_err() && sketch(2, 3, 0).is_err());
    assert!(rebuild(&[Slot { bucket: 5, negated: false }; 8]).is_err());
    Ok(())
}

#[test]
fn an_overflow_is_an_error_and_never_a_zero() {
    let overflowing = LinearMap.normalized().transform(&[[1e200, 1e200]], &Context::default());
    assert!(overflowing.unwrap_err().to_string().starts_with("feature 0 of row 0 overflows"));
}
