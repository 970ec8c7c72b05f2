//! k-nearest neighbours.

use mercer_core::{Context, DMatrix, Result, ToSamples};
use mercer_kernels::{AnyKernel, Cosine, Kernel, Laplacian, Linear, Polynomial, Sigmoid};
use mercer_models::Knn;

use crate::least_squares::{assert_near, assert_refused, bands, column, rbf, uniform, wave};

/// The rows of `x` in order of the kernel's distance from `z`, straight from its definition.
fn by_distance(kernel: &AnyKernel, x: &DMatrix<f64>, z: &[f64]) -> Vec<usize> {
    let k = |a: &[f64], b: &[f64]| kernel.eval(a, b).unwrap();
    let distance = |x: &[f64]| k(x, x) + k(z, z) - 2.0 * k(x, z);
    let distances = Vec::from_iter(x.transpose().as_slice().chunks(z.len()).map(distance));
    let mut rows = Vec::from_iter(0..x.nrows());
    rows.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    rows
}

#[test]
fn the_search_finds_what_sorting_every_distance_finds() -> Result<()> {
    let (x, query) = (uniform(230, 3, 1), uniform(37, 3, 2));
    for kernel in [
        AnyKernel::new(&Linear),
        AnyKernel::new(&Cosine),
        AnyKernel::new(&Polynomial::of_degree(3)),
        AnyKernel::new(&Laplacian::new(0.5)?),
        AnyKernel::new(&rbf(0.5).with_length_scales([0.5, 1.0, 4.0])?),
        AnyKernel::new(&rbf(0.5).plus(Linear.pow(2))),
    ] {
        let model = Knn::new(&kernel).neighbours(7).fit(&x, &[0.0; 230])?;
        let found = model.neighbourhood().nearest(&query)?;
        for (z, found) in query.transpose().as_slice().chunks(3).zip(found) {
            let found = Vec::from_iter(found.iter().map(|one| one.index));
            assert_eq!(found, by_distance(&kernel, &x, z)[..7], "{kernel:?}");
        }
    }
    Ok(())
}

/// With no memory for an index, a model looks at every row.
#[test]
fn an_index_finds_what_a_scan_finds() -> Result<()> {
    type Shape = fn(usize, f64) -> f64;
    let shapes: [Shape; 5] = [
        |_, x| x,
        |_, x| (3.0 * x).round() / 10.0,
        |row, x| x + 1e5 * (row % 2) as f64,
        |row, x| if row == 7 { 1e25 * x } else { x },
        |_, x| 1e-100 * x,
    ];
    // A tree of two storeys, a tree of one, and two sieves.
    for (rows, columns) in [(4300, 2), (2100, 1), (1300, 3), (200, 40)] {
        let weights = uniform(rows, 1, 3).map(|w| if w > 0.9 { 1e20 } else { 1.2 + w });
        for (seed, shape) in (0..).zip(shapes) {
            let draw = |rows, seed| {
                uniform(rows, columns, seed).map_with_location(|row, _, x| shape(row, x))
            };
            let (x, query) = (draw(rows, seed), draw(30, seed + 9));
            let (x, query) = (x.to_samples()?, query.to_samples()?);
            let x = if seed == 1 { x.compressed() } else { x };
            for (kernel, k) in
                [(AnyKernel::new(&Linear), 3), (AnyKernel::new(&Laplacian::new(1.0)?), 70)]
            {
                let knn = Knn::new(kernel).neighbours(k);
                let model = knn.fit_weighted(&x, &vec![0.0; rows], weights.as_slice())?;
                let indexed = model.neighbourhood().nearest(&query)?;
                let model = model.with_context(Context::default().with_memory(1));
                let scanned = model.neighbourhood().nearest(&query)?;
                assert_eq!(indexed, scanned, "{rows} × {columns}, shape {seed}, k = {k}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_huge_weight_does_not_hide_nearer_rows() -> Result<()> {
    let (x, y) = (column(&[9.0, 1.0, 2.0, 8.0]), [0.0, 1.0, 3.0, 0.0]);
    let model = Knn::new(Linear).neighbours(2).fit_weighted(&x, &y, &[1e20, 1.0, 1.0, 1.0])?;
    assert_eq!(model.predict(&[[0.0]])?, [2.0]);
    Ok(())
}

#[test]
fn neighbours_are_found_where_the_kernel_underflows_or_cancels() -> Result<()> {
    let (x, y) = (column(&[0.0, 1.0, 2.0]), [10.0, 20.0, 30.0]);
    for weighted in [false, true] {
        let model = Knn::new(rbf(1.0)).neighbours(1).kernel_weighted(weighted).fit(&x, &y)?;
        assert_eq!(model.predict(&[[1e3], [-1e3]])?, [30.0, 10.0]);
    }
    let model = Knn::new(Linear).neighbours(1).fit(&x.add_scalar(1.7e9), &y)?;
    assert_eq!(model.predict(&column(&[0.4, 0.6, 1.6]).add_scalar(1.7e9))?, y);
    Ok(())
}

#[test]
fn a_kernel_weighted_neighbour_counts_as_its_kernel_value() -> Result<()> {
    let (x, knn) = (column(&[0.0, 1.0, 1.1, 9.0]), Knn::new(rbf(1.0)).neighbours(3));
    let says = [0.0f64, -1.0, -1.21].map(f64::exp);
    let nearest = says[0] / says.iter().sum::<f64>();
    let (labels, weighted) = (["a", "b", "b", "a"], knn.clone().kernel_weighted(true));
    assert_eq!(knn.fit_labels(&x, &labels, None)?.predict(&[[0.0]])?, ["b"]);
    let model = weighted.fit_labels(&x, &labels, None)?;
    assert_eq!(model.predict(&[[0.0]])?, ["a"]);
    assert_near(model.probabilities(&[[0.0]])?.as_slice(), &[nearest, 1.0 - nearest], 1e-15);
    assert_near(model.scores(&[[0.0]])?.as_slice(), &[1.0 - 2.0 * nearest], 1e-15);
    assert_near(&weighted.fit(&x, &[1.0, 0.0, 0.0, 7.0])?.predict(&[[0.0]])?, &[nearest], 1e-15);
    Ok(())
}

#[test]
fn a_unanimous_vote_is_exactly_one() -> Result<()> {
    let x = column(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 99.0]);
    let model = Knn::new(Linear).neighbours(7).fit_labels(&x, &[0, 0, 0, 0, 0, 0, 0, 1], None)?;
    assert_eq!(model.probabilities(&[[0.0]])?.as_slice(), [1.0, 0.0]);
    Ok(())
}

#[test]
fn a_tied_vote_goes_to_the_nearer_row_and_a_tied_distance_to_the_earlier() -> Result<()> {
    let (x, query) = (column(&[-1.0, 1.0]), column(&[-0.1, 0.1, 0.0]));
    for [left, right] in [["a", "b"], ["b", "a"]] {
        let model = Knn::new(Linear).neighbours(2).fit_labels(&x, &[left, right], None)?;
        assert_eq!(model.predict(&query)?, [left, right, left]);
        assert_eq!(model.scores(&query)?[0] > 0.0, left == "b");
    }
    Ok(())
}

#[test]
fn an_explanation_adds_up_to_the_prediction() -> Result<()> {
    let ((x, y), query) = (wave(50, 5), uniform(6, 2, 6));
    let knn = Knn::new(rbf(1.0)).kernel_weighted(true);
    let sums =
        |all: Vec<mercer_models::Explanation>| Vec::from_iter(all.iter().map(|it| it.score()));
    let model = knn.fit(&x, &y)?;
    assert_near(&sums(model.explain(&query, 2)?), &model.predict(&query)?, 1e-14);
    let model = knn.fit_labels(&x, &bands(&y, 2), None)?;
    assert_near(&sums(model.explain(&query, 2)?), model.scores(&query)?.as_slice(), 1e-14);
    Ok(())
}

#[test]
fn impossible_searches_are_refused() -> Result<()> {
    let (x, y) = wave(4, 7);
    assert_refused(Knn::new(Linear).fit(&x, &y), "neighbours must be from 1 to 4");
    assert_refused(Knn::new(Linear).neighbours(0).fit(&x, &y), "but is 0");
    assert_refused(Knn::new(Sigmoid::new(1.0, 0.0)?).neighbours(1).fit(&x, &y), "semidefinite");
    let model = Knn::new(Linear).neighbours(1).fit(&x, &y)?;
    assert_refused(model.predict(&[[1.0]]), "features");
    assert_refused(model.predict(&[[1e200, 0.0]]), "overflows");
    assert_eq!(model.predict(&DMatrix::<f64>::zeros(0, 2))?, []);
    Ok(())
}
