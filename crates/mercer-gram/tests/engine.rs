//! Every fast path against the plain formula: each level, layout and kernel, at awkward sizes.
#![cfg(test)]

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mercer_core::{Context, DMatrix, Error, Gram, Samples, Term, ToSamples};
use mercer_gram::{
    Basis, Domain, Precomputed, RowCache, Stored, cross_at_level, gram, matrix, plain,
};
use mercer_kernels::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Uses each operation that no named kernel does.
struct Everything;

impl Kernel for Everything {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        let ((x, z), r) = (pair.coordinate(0), S::one() + pair.sq_dist());
        let overlap = pair.sum(|x, z| x.clone().min(z.clone()) - x.max(z).cos());
        (r.clone().ln() - r.clone().powi(-5)) / r.clone()
            + (x * z).abs() * r.clone().powf(r.tanh())
            + overlap
    }
}

/// Tiles cannot run a sum within a sum, so this takes the plain route.
struct Nested;

impl Kernel for Nested {
    fn formula<S: Scalar>(&self, pair: &impl Pair<S>) -> S {
        pair.with_lengths(&[S::one(), pair.dot().cos() + S::constant(2.0)]).sq_dist()
    }
}

fn kernels(width: usize) -> Result<Vec<AnyKernel>> {
    let lengths: Vec<f64> = (0..width).map(|k| 0.5 + (k % 5) as f64).collect();
    let rbf = Rbf::with_gamma(0.3)?;
    let mut kernels = vec![
        AnyKernel::new(&Linear),
        AnyKernel::new(&Cosine),
        AnyKernel::new(&Polynomial::new(5, 0.2, 1.0)?),
        AnyKernel::new(&Sigmoid::new(0.1, 0.5)?),
        AnyKernel::new(&rbf),
        AnyKernel::new(&Laplacian::new(0.2)?),
        AnyKernel::new(&Matern::new(0.5, 2.0)?),
        AnyKernel::new(&Matern::new(2.5, 2.0)?),
        AnyKernel::new(&RationalQuadratic::new(1.3, 0.8)?),
        AnyKernel::new(&rbf.times(Polynomial::of_degree(2).normalized()).plus(Linear.scaled(0.1)?)),
        AnyKernel::new(&rbf.plus(Laplacian::new(0.1)?).plus(Linear).with_length_scales(lengths)?),
    ];
    if width < 100 {
        kernels.extend([
            AnyKernel::new(&Periodic::new(1.7, 3.0)?),
            AnyKernel::new(&Chi2::new(0.4)?),
            AnyKernel::new(&AllSubsets),
            AnyKernel::new(&Anova::of_degree(3)),
            AnyKernel::new(&Everything),
        ]);
    }
    kernels.extend((width == 2).then(|| AnyKernel::new(&Nested)));
    Ok(kernels)
}

/// Numbers in [0, 1) that depend only on their seed.
fn noise(seed: usize) -> f64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / (1u64 << 53) as f64
}

/// Data in one of four layouts. With `fades`, later columns are rarely stored, as words are.
fn data(nrows: usize, width: usize, fades: bool, layout: u8, seed: usize) -> Samples<'static> {
    let value = |row: usize, k: usize| {
        // Every seventh row repeats another, so that some distances cancel to nothing.
        let at = 2 * (seed + (row - usize::from(row % 7 == 6)) * width + k);
        if fades && noise(at) > 2.0 / (k + 1) as f64 {
            0.0
        } else {
            f64::from(noise(at + 1) as f32)
        }
    };
    let dense = DMatrix::from_fn(nrows, width, value);
    let by_rows = dense.transpose().as_slice().to_vec();
    match layout {
        0 => Samples::row_major(nrows, width, by_rows),
        1 => Samples::column_major(nrows, width, dense.as_slice().to_vec()),
        2 => {
            Samples::row_major(nrows, width, by_rows.iter().map(|&v| v as f32).collect::<Vec<_>>())
        }
        _ => {
            let stored = || by_rows.iter().enumerate().filter(|(_, value)| **value != 0.0);
            let starts: Vec<_> = (0..=nrows)
                .map(|row| stored().take_while(|(at, _)| *at < row * width).count())
                .collect();
            let columns: Vec<_> = stored().map(|(at, _)| (at % width) as u32).collect();
            Samples::sparse(
                width,
                starts,
                columns,
                stored().map(|(_, &value)| value).collect::<Vec<_>>(),
            )
        }
    }
    .unwrap()
}

fn values(gram: &dyn Gram) -> DMatrix<f64> {
    let mut values = vec![0.0; gram.nrows() * gram.ncols()];
    gram.fill(&Vec::from_iter(0..gram.nrows()), &mut values).unwrap();
    DMatrix::from_row_slice(gram.nrows(), gram.ncols(), &values)
}

fn weights(nrows: usize, outputs: usize) -> DMatrix<f64> {
    DMatrix::from_fn(
        nrows,
        outputs,
        |i, j| if (i + j) % 5 == 0 { 0.0 } else { noise(i * 9 + j) - 0.5 },
    )
}

#[track_caller]
fn assert_close(found: &DMatrix<f64>, expected: &DMatrix<f64>, tolerance: f64, what: &str) {
    let (error, size) = ((found - expected).amax(), expected.amax());
    assert!(error <= tolerance * size, "{what}: off by {error:e} in values up to {size:e}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn tiles_match_the_plain_formula(
        nrows in prop::sample::select(vec![1, 5, 7, 25, 49]),
        ncols in prop::sample::select(vec![1, 9, 63, 64, 65]),
        width in prop::sample::select(vec![1, 2, 16, 17, 45, 300]),
        (fades, row_layout, column_layout, seed) in (any::<bool>(), 0..5u8, 0..5u8, 0..1000usize),
    ) {
        let (x, z) = (data(nrows, width, fades, row_layout, seed), data(ncols, width, fades, column_layout, seed));
        let (context, weights) = (Context::default(), weights(nrows, 3));
        for kernel in kernels(width).unwrap() {
            let [fast, expected] = [gram(&kernel, &z, &context).unwrap(), plain(&kernel, &z, &z, &context)]
                .map(|gram| DMatrix::from_vec(ncols, 1, gram.diagonal().unwrap()));
            assert_close(&fast, &expected, 1e-13, "the diagonal");
            let expected = values(&*plain(&kernel, &x, &z, &context));
            for (name, level) in mercer_simd::levels() {
                let what = format!("{:?} on {name}", kernel.spelling());
                let fast = cross_at_level(&kernel, &x, &z, level, &context).unwrap();
                assert_close(&values(&*fast), &expected, 1e-12, &what);
                assert_close(&fast.multiply(&weights).unwrap(), &(expected.transpose() * &weights), 1e-11, &what);
                if let Some(draft) = fast.draft() {
                    assert_close(&values(&*draft.gram), &expected, 1e-4, &what);
                }
            }
        }
    }
}

/// Whole multiples of 1/255 up to `levels` of them, as doubles, singles or sparse rows.
fn pixels(nrows: usize, width: usize, levels: u32, layout: u8, seed: usize) -> Samples<'static> {
    let level = |at: usize| match at / width % 5 {
        // The largest sums, and the smallest step.
        0 => f64::from(levels),
        1 if at.is_multiple_of(width) => 1.0,
        _ => (noise(seed + at) * f64::from(levels + 1)).floor(),
    };
    let values = (0..nrows * width).map(|at| level(at) / 255.0);
    match layout {
        0 => Samples::row_major(nrows, width, Vec::from_iter(values)).unwrap(),
        1 => Samples::row_major(nrows, width, Vec::from_iter(values.map(|v| v as f32))).unwrap(),
        _ => Samples::row_major(nrows, width, Vec::from_iter(values)).unwrap().compressed(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn whole_numbers_match_the_plain_formula(
        nrows in prop::sample::select(vec![2, 7, 29]),
        ncols in prop::sample::select(vec![1, 63, 65]),
        width in prop::sample::select(vec![31, 32, 33, 130]),
        // The last two are off the grid of bits, and of bytes.
        (row_levels, column_levels) in prop::sample::select(vec![(1, 1), (255, 255), (255, 3), (1, 2), (255, 256)]),
        (row_layout, column_layout, seed) in (0..3u8, 0..3u8, 0..1000usize),
    ) {
        let x = pixels(nrows, width, row_levels, row_layout, seed);
        let (z, context) = (pixels(ncols, width, column_levels, column_layout, seed + 1), Context::default());
        for kernel in &kernels(width).unwrap()[..10] {
            let expected = values(&*plain(kernel, &x, &z, &context));
            for (name, level) in mercer_simd::levels() {
                let what = format!("{:?} on {name}", kernel.spelling());
                let fast = cross_at_level(kernel, &x, &z, level, &context).unwrap();
                assert_close(&values(&*fast), &expected, 1e-12, &what);
                if let Some(draft) = fast.draft() {
                    assert_close(&values(&*draft.gram), &expected, 1e-4, &what);
                }
            }
        }
    }
}

#[test]
fn whole_numbers_cost_less_unless_one_value_is_off_the_grid() {
    let cost = |x: &Samples<'_>| gram(&Linear, x, &Context::default()).unwrap().cost();
    let (bits, bytes) = (pixels(600, 400, 1, 0, 0), pixels(600, 400, 255, 0, 0));
    let mut blemished = bytes.to_matrix();
    blemished[(599, 399)] += 1e-12;
    assert!(cost(&bits) < cost(&bytes) && cost(&bytes) < cost(&blemished.to_samples().unwrap()));
}

#[test]
fn the_widest_bytes_do_not_overflow() {
    for width in [1 << 15, 40_000] {
        let x = DMatrix::from_fn(3, width, |i, _| [0.0, 1.0, 255.0][i]);
        assert_eq!(matrix(&Linear, &x, &x, &Context::default()).unwrap(), &x * x.transpose());
    }
}

#[test]
fn a_basis_of_whole_numbers_takes_queries_on_and_off_its_grid() {
    let (x, kernel, context) =
        (pixels(70, 40, 255, 0, 0), Rbf::with_gamma(0.3).unwrap(), Context::default());
    let (basis, weights) = (kernel.basis(&x, &Vec::from_iter(0..70)).unwrap(), weights(70, 2));
    for z in [pixels(3, 40, 255, 0, 9), data(3, 40, false, 0, 0), pixels(30, 40, 255, 2, 9)] {
        let found = basis.evaluate(&z, &Term::of_matrix(&weights), 2, &context).unwrap();
        assert_close(
            &found,
            &plain(&kernel, &x, &z, &context).multiply(&weights).unwrap(),
            1e-12,
            "query",
        );
    }
}

#[test]
fn rare_features_go_through_the_inverted_index() {
    let (x, context) = (data(150, 700, true, 3, 0), Context::default());
    for kernel in kernels(700).unwrap() {
        let expected = values(&*plain(&kernel, &x, &x, &context));
        assert_close(&values(&*gram(&kernel, &x, &context).unwrap()), &expected, 1e-12, "wide");
    }
}

#[test]
fn billions_of_columns_cost_only_what_is_stored() {
    let x = Samples::sparse(
        4_000_000_000,
        vec![0, 1, 3],
        vec![7, 7, 3_999_999_999],
        vec![1.0, 2.0, 2.0],
    )
    .unwrap();
    let found =
        matrix(&Rbf::with_gamma(1.0).unwrap().plus(AllSubsets), &x, &x, &Context::default())
            .unwrap();
    assert_close(
        &found,
        &DMatrix::from_row_slice(2, 2, &[3.0, 3.0 + (-5f64).exp(), 3.0 + (-5f64).exp(), 26.0]),
        1e-15,
        "huge",
    );
}

#[test]
fn far_apart_clusters_and_close_pairs_keep_their_digits() {
    for width in [3, 40] {
        let x = DMatrix::from_fn(70, width, |i, k| {
            (i % 2) as f64 * 1.7e9 + noise(i / 4 * width + k) + 1e-5 * (i % 4) as f64
        });
        let (x, context) = (x.to_samples().unwrap(), Context::default());
        let steep = Matern::new(0.5, 1.0).unwrap().plus(Rbf::with_gamma(0.25).unwrap());
        for kernel in [
            AnyKernel::new(&steep),
            AnyKernel::new(&steep.with_length_scales(vec![3.0; width]).unwrap()),
        ] {
            let fast = gram(&kernel, &x, &context).unwrap();
            assert_close(
                &values(&*fast),
                &values(&*plain(&kernel, &x, &x, &context)),
                1e-13,
                "clusters",
            );
            assert!(
                fast.draft()
                    .is_none_or(|draft| (values(&*draft.gram) - values(&*fast)).amax() < 1e-4)
            );
        }
    }
}

#[test]
fn products_agree_whatever_the_threads_budget_or_symmetry() {
    let (x, kernel, weights) =
        (data(2500, 20, false, 0, 0), Rbf::with_gamma(0.4).unwrap(), weights(2500, 2));
    let products = |context: Context| {
        let gram = gram(&kernel, &x, &context).unwrap();
        (gram.multiply(&weights).unwrap(), gram.multiply_symmetric(&weights).unwrap())
    };
    let (full, half) = products(Context::default().with_threads(1));
    assert_close(&half, &full, 1e-12, "symmetric");
    assert_eq!(products(Context::default().with_threads(3).with_memory(1000)), (full, half));
}

#[test]
fn a_query_gets_the_same_bits_alone_and_in_a_batch() {
    for (width, fades, layout) in [(5, false, 0), (40, false, 1), (45, true, 0), (700, true, 3)] {
        let (x, z, context) = (
            data(130, width, fades, layout, 0),
            data(30, width, fades, layout, 77),
            Context::default(),
        );
        let basis = Rbf::with_gamma(0.3).unwrap().basis(&x, &Vec::from_iter(0..130)).unwrap();
        let terms = Term::of_matrix(&weights(130, 3));
        let batch = basis.evaluate(&z, &terms, 3, &context).unwrap();
        assert_eq!(
            basis.evaluate(&z.select(&[17]), &terms, 3, &context).unwrap(),
            batch.rows(17, 1)
        );
    }
}

#[test]
fn the_linear_kernel_condenses_to_its_weight_vectors() {
    let (x, z, context) = (data(90, 30, true, 3, 0), data(20, 30, true, 3, 5), Context::default());
    let (basis, weights) = (Linear.basis(&x, &Vec::from_iter(0..90)).unwrap(), weights(90, 2));
    let (condensed, terms) = basis.condensed(&Term::of_matrix(&weights), 2).unwrap();
    let expected = z.to_matrix() * x.to_matrix().transpose() * weights;
    assert_close(&condensed.evaluate(&z, &terms, 2, &context).unwrap(), &expected, 1e-14, "w");
}

#[test]
fn the_cache_changes_no_bit_even_when_it_is_too_small() {
    let (x, groups) = (data(290, 420, false, 0, 0), [0..20, 20..255, 255..290].map(Vec::from_iter));
    let exact = gram(&Rbf::with_gamma(0.02).unwrap(), &x, &Context::default()).unwrap();
    let run = |cache: &RowCache<'_>| {
        let (pair, weights) = (cache.of_groups(&[0, 2]), weights(55, 1));
        let draft = pair.draft().unwrap().gram;
        let (product, mut block) = (draft.multiply(&weights).unwrap(), [0.0; 9]);
        draft.columns(&[3, 54, 20]).fill_f32(&[0, 1, 41], &mut block).unwrap();
        assert_close(&product, &pair.multiply(&weights).unwrap(), 1e-5, "cached");
        assert!((f64::from(block[7]) - exact.entry(276, 289).unwrap()).abs() < 1e-6);
        (product, block)
    };
    let with_memory =
        |bytes| RowCache::with(&*exact, &groups, &Context::default().with_memory(bytes), run);
    assert_eq!(with_memory(1 << 30), with_memory(2000));
}

#[test]
fn stored_values_match_those_read_one_by_one() {
    let context = Context::default();
    let (rows, columns) = ([4, 0, 4, 199], Vec::from_iter((0..230).map(|at| at * 7 % 200)));
    let [by_rows, by_columns] = [0, 1].map(|layout| data(200, 200, false, layout, 0));
    let [fast, plain] = [&by_rows, &by_columns].map(|it| Precomputed.gram(it, &context).unwrap());
    let [few, most] =
        [&rows[..], &columns].map(|rows| [&fast, &plain].map(|it| it.restrict(rows, &columns)));
    for [fast, plain] in [[&fast, &plain], few.each_ref(), most.each_ref()] {
        let weights = weights(fast.nrows(), 3);
        assert_eq!(values(&**fast), values(&**plain));
        let [fast, plain] = [fast, plain].map(|gram| gram.multiply(&weights).unwrap());
        assert_close(&fast, &plain, 1e-14, "products");
    }

    let kernel = gram(&Cosine, &by_rows, &context).unwrap();
    let copy = Stored::if_quicker(&*kernel, &context).unwrap().unwrap();
    assert_eq!(values(&copy), values(&*kernel));
    assert!(Stored::if_quicker(&*kernel, &context.with_memory(1 << 20)).unwrap().is_none());
}

#[test]
fn only_a_square_linear_matrix_has_features_and_they_give_its_values() {
    let (context, rows) = (Context::default(), [3, 1, 8]);
    for layout in 0..4 {
        let x = data(9, 20, true, layout, 0);
        let whole = gram(&Linear, &x, &context).unwrap();
        let part = whole.restrict(&rows, &rows);
        let features = DMatrix::from_vec(20, 3, part.features(20).unwrap().concat());
        assert_close(&features.tr_mul(&features), &values(&*part), 1e-15, "features");
        assert!(part.features(19).is_none() && whole.columns(&rows).features(20).is_none());
        assert!(gram(&Cosine, &x, &context).unwrap().features(20).is_none());
    }
}

#[test]
fn the_cache_passes_features_on() {
    let (context, groups) = (Context::default(), [0..99, 99..200, 200..300].map(Vec::from_iter));
    let x = data(300, 500, false, 0, 0);
    let whole = gram(&Linear, &x, &context).unwrap();
    RowCache::with(&*whole, &groups, &context, |cache| {
        let (pair, rows) = (cache.of_groups(&[0, 2]), [&groups[0][..], &groups[2]].concat());
        assert_eq!(pair.features(500), Some(whole.restrict(&rows, &rows).features(500).unwrap()));
    });
}

#[test]
fn a_distance_shares_its_products_on_sparse_numbers_and_on_bits() {
    let (context, kernel) = (Context::default(), Rbf::with_gamma(0.3).unwrap());
    let composite = kernel.times(Polynomial::of_degree(2)).plus(Linear);
    let numbers = data(70, 100, true, 0, 0).to_matrix();
    for x in [numbers.map(f64::ceil), numbers] {
        let x = x.to_samples().unwrap();
        let (fast, alone) = (gram(&composite, &x, &context), gram(&kernel, &x, &context));
        let (fast, expected) = (fast.unwrap(), values(&*plain(&composite, &x, &x, &context)));
        assert_close(&values(&*fast), &expected, 1e-13, "a composite");
        assert!(fast.cost() <= alone.unwrap().cost() + 12);
    }
}

#[test]
fn faults_are_errors() {
    let (huge, context) = ([[1e160], [-2e160]], Context::default());
    assert_eq!(
        matrix(&Rbf::with_gamma(1.0).unwrap(), &huge, &huge, &context).unwrap(),
        DMatrix::identity(2, 2)
    );
    assert_eq!(matrix(&Linear, &huge, &huge, &context), Err(Error::kernel_not_finite()));
    let negative = matrix(&Chi2::new(1.0).unwrap(), &huge, &huge, &context).unwrap_err();
    assert!(matches!(negative, Error::Value { row: 1, column: 0, .. }));
    assert!(matrix(&Linear, &[[1.0]], &[[1.0, 2.0]], &context).is_err());
    assert!(matches!(
        matrix(&Linear, &huge, &huge, &context.clone().with_memory(31)),
        Err(Error::Memory { .. })
    ));
    let cancelled = context.with_monitor(Arc::new(AtomicBool::new(true)));
    assert_eq!(matrix(&Linear, &[[1.0]], &[[1.0]], &cancelled), Err(Error::Cancelled));
}
