//! Maps and accumulators in a model file of their own.

use mercer_core::{Context, DMatrix};
use mercer_features::{FeatureMap, RandomFourier};
use mercer_io::Result;
use mercer_io::file::{Stored, from_bytes, to_bytes};
use mercer_kernels::Rbf;
use mercer_models::{Landmarks, Nystroem, RidgeAccumulator};

fn reloaded<T: Stored>(value: &T) -> Result<T> {
    from_bytes("part", &to_bytes("part", value)?)
}

fn rows(first: usize) -> (DMatrix<f64>, Vec<f64>) {
    let x = DMatrix::from_fn(40, 2, |i, j| (((first + i) * (j + 2)) as f64).sin());
    let y = x.row_iter().map(|x| x[0] * x[1]).collect();
    (x, y)
}

fn saved_parts_merge<M: FeatureMap + Stored + Clone + PartialEq>(map: M) -> Result<()> {
    let (empty, query) = (RidgeAccumulator::new(map, 2, 1, &Context::default())?, rows(500).0);
    let (mut one_pass, mut merged) = (empty.clone(), reloaded(&empty)?);
    for (x, y) in [0, 40, 80].map(rows) {
        let mut part = reloaded(&empty)?;
        part.add(&x, &y, None)?;
        merged.merge(&reloaded(&part)?)?;
        one_pass.add(&x, &y, None)?;
    }
    let function = merged.finish_linear(0.1, true)?;
    let scores = function.scores(&query)?;
    assert_eq!(reloaded(&function)?.scores(&query)?, scores);
    assert!((one_pass.finish_linear(0.1, true)?.scores(&query)? - scores).amax() < 1e-12);
    Ok(())
}

#[test]
fn accumulators_that_were_saved_apart_merge_into_one_pass() -> Result<()> {
    let frequencies = DMatrix::from_fn(5, 2, |i, j| ((3 * i + j) as f64).cos());
    saved_parts_merge(RandomFourier::from_parts(frequencies, vec![0.5; 5], 9)?)?;
    saved_parts_merge(Nystroem::new(Rbf::with_gamma(1.0)?, Landmarks::pivoted(9)).fit(&rows(0).0)?)
}
