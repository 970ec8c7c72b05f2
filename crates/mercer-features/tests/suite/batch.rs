//! Transforms of many rows: tiles, threads, limits and errors.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mercer_core::{DMatrix, Samples};
use mercer_features::*;

use crate::Everything;

/// Two whole tiles and part of a third.
const ROWS: usize = 1100;

fn data() -> DMatrix<f64> {
    DMatrix::from_fn(ROWS, 2, |i, k| ((i * i + 7 * k) as f64).sin())
}

#[track_caller]
fn assert_same_bits_as_the_formula(map: impl FeatureMap) {
    let x = data();
    let features = map.transform(&x, &Context::default()).unwrap();
    for (point, features) in x.row_iter().zip(features.row_iter()) {
        assert!(features.iter().eq(&map.eval(&[point[0], point[1]]).unwrap()));
    }
}

#[test]
fn an_exact_map_gives_a_row_the_same_bits_in_any_batch() -> Result<()> {
    assert_same_bits_as_the_formula(Everything);
    assert_same_bits_as_the_formula(PolynomialMap::new(3, 0.3, 2.0)?);
    assert_same_bits_as_the_formula(RbfSeriesMap::with_gamma(0.7, 3)?.normalized());
    Ok(())
}

#[test]
fn fixed_matrices_and_views_are_data_too() -> Result<()> {
    let (x, ctx) = (data(), Context::default());
    let all = ToyMap.transform(&x, &ctx)?;
    assert_eq!(ToyMap.transform(&x.rows(5, 30), &ctx)?, all.rows(5, 30));
    assert_eq!(ToyMap.transform(&x.row(7), &ctx)?, all.rows(7, 1));
    assert_eq!(ToyMap.transform(&x.fixed_view::<3, 2>(1, 0).into_owned(), &ctx)?, all.rows(1, 3));
    Ok(())
}

#[test]
fn threads_do_not_change_a_bit() -> Result<()> {
    let map = RandomFourier::new(SpectralDensity::rbf(1.0)?, 2, 131, 5)?.concat(ToyMap);
    let on = |threads| map.transform(&data(), &Context::default().with_threads(threads));
    assert_eq!(on(1)?, on(3)?);
    Ok(())
}

#[test]
fn a_seed_fixes_a_random_map() -> Result<()> {
    let fourier = |seed| RandomFourier::orthogonal(SpectralDensity::matern(1.5, 1.0)?, 2, 6, seed);
    assert!(fourier(1)? == fourier(1)? && fourier(1)? != fourier(2)?);
    let sketch = |seed| TensorSketch::new(PolynomialMap::of_degree(2), 2, 64, seed);
    assert!(sketch(1)? == sketch(1)? && sketch(1)? != sketch(2)?);
    Ok(())
}

#[test]
fn a_sketch_of_wide_sparse_rows_reads_only_their_entries() -> Result<()> {
    let x = Samples::sparse(100_000, vec![0, 2], vec![3, 99_999], vec![1.0, 2.0])?;
    let sketch = TensorSketch::new(PolynomialMap::homogeneous(2), 100_000, 4096, 0)?;
    assert!((sketch.transform(&x, &Context::default())?.norm_squared() - 25.0).abs() < 1e-13);
    Ok(())
}

#[test]
fn empty_data_and_empty_maps_give_empty_matrices() -> Result<()> {
    let ctx = Context::default();
    assert_eq!(ToyMap.transform(&DMatrix::<f64>::zeros(0, 2), &ctx)?.shape(), (0, 3));
    assert_eq!(AnovaMap::of_degree(3).transform(&data(), &ctx)?.shape(), (ROWS, 0));
    assert_eq!(AllSubsetsMap.transform(&DMatrix::<f64>::zeros(2, 0), &ctx)?.as_slice(), [1.0; 2]);
    Ok(())
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let message = |outcome: Result<DMatrix<f64>>| outcome.unwrap_err().to_string();
    let (ctx, mut x) = (Context::default(), data());
    assert_eq!(
        message(ToyMap.transform(&[[1.0; 3]], &ctx)),
        "the map takes 2 features, but the data has 3"
    );
    assert_eq!(
        message(ToyMap.transform(&x, &ctx.clone().with_memory(1024))),
        "a table of 1100 × 3 features needs 26.0 KiB, but the memory budget is 1.0 KiB"
    );
    assert_eq!(
        message(PolynomialMap::of_degree(1001).transform(&x, &ctx)),
        "degree must be at most 1000, but is 1001"
    );
    // One row's 8 MiB would fit, but not the work on it.
    let tight = ctx.clone().with_memory(16 << 20);
    assert!(message(AllSubsetsMap.transform(&[[1.0; 20]], &tight)).contains("needs 48.0 MiB"));
    x[(700, 1)] = 1e200;
    assert!(message(ToyMap.transform(&x, &ctx)).starts_with("feature 1 of row 700 overflows"));
    for dimension in [7, 8] {
        let sketch = TensorSketch::new(PolynomialMap::of_degree(2), 2, dimension, 0).unwrap();
        assert!(message(sketch.transform(&x, &ctx)).contains("overflows"));
    }
    assert!(PolynomialMap::new(2, 1.0, -1.0).is_err() && RbfSeriesMap::with_sigma(0.0, 2).is_err());
}

#[test]
fn cancelling_and_the_memory_budget_stop_the_work() -> Result<()> {
    let cancelled = Context::default().with_monitor(Arc::new(AtomicBool::new(true)));
    assert_eq!(ToyMap.transform(&data(), &cancelled), Err(Error::Cancelled));
    let map = SubsequenceMap::new(2, 0.5)?;
    assert_eq!(map.features("text", &cancelled), Err(Error::Cancelled));

    // Each text fits the budget, but not all of them.
    let texts: Vec<String> = (100..999).map(|number| number.to_string()).collect();
    let (small, ample) = (Context::default().with_memory(1000), Context::default());
    assert!(matches!(Vocabulary::new(map, &texts, &small), Err(Error::Memory { .. })));
    let vocabulary = Vocabulary::new(map, &texts, &ample)?;
    assert_eq!(vocabulary.names().len(), 100);
    assert!(matches!(vocabulary.transform(&texts, &small), Err(Error::Memory { .. })));
    Ok(())
}
