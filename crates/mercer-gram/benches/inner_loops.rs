//! The engine's inner loops on one thread, in kernel values per second: `cargo bench -p mercer-gram`.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use mercer_core::tape::Unary;
use mercer_core::{Context, Result, Samples, Term};
use mercer_kernels::{AnyKernel, Rbf};
use mercer_simd::faer::{MatMut, MatRef};
use mercer_simd::tile::{self, Summand};
use mercer_simd::{LANES, Line, level, levels};

const ROWS: usize = 240;
const COLUMNS: usize = 2048;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    exponential(&mut criterion);
    products(&mut criterion);
    combinations(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

fn exponential(criterion: &mut Criterion) {
    let arguments = numbers(COLUMNS);
    let mut group = criterion.benchmark_group("exp");
    group.throughput(Throughput::Elements(COLUMNS as u64));
    let mut values = arguments.clone();
    for (name, level) in levels() {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                values.copy_from_slice(&arguments);
                mercer_simd::apply(level, Unary::Exp, black_box(&mut values));
            });
        });
    }
    group.finish();
}

/// One tile of dot products against a packed panel, beside faer's general product of the same shape.
fn products(criterion: &mut Criterion) {
    const TILE: usize = 4 * tile::ROWS_AT_ONCE;
    let mut group = criterion.benchmark_group("product");
    group.throughput(Throughput::Elements((TILE * LANES) as u64));
    for width in [8, 16, 123, 784] {
        let (rows, columns) = (numbers(TILE * width), numbers(LANES * width));
        let panel = Vec::from_iter(columns.as_chunks().0.iter().copied().map(Line));
        let mut lines = [Line::splat(0.0); TILE];
        group.bench_function(format!("panel/{width}"), |bencher| {
            bencher.iter(|| {
                tile::dense(level(), Summand::Product, &rows, &panel, black_box(&mut lines))
            });
        });
        let mut out = vec![0.0; TILE * LANES];
        group.bench_function(format!("faer/{width}"), |bencher| {
            bencher.iter(|| {
                let out = MatMut::from_column_major_slice_mut(black_box(&mut out), LANES, TILE);
                let columns = MatRef::from_column_major_slice(&columns, LANES, width);
                let rows = MatRef::from_column_major_slice(&rows, width, TILE);
                mercer_simd::product(out, false, columns, rows, 1.0);
            });
        });
    }
    group.finish();
}

/// What a solver's update and a prediction both do: weighted RBF rows, added up and never stored.
fn combinations(criterion: &mut Criterion) -> Result<()> {
    let context = Context::default().with_threads(1);
    let terms = Term::of_vector((0..ROWS).map(|row| (row, 1.0)));
    let mut group = criterion.benchmark_group("rbf");
    group.throughput(Throughput::Elements((ROWS * COLUMNS) as u64));
    let shaped = |width, shape: fn(f64) -> f64| {
        let values = Vec::from_iter(numbers(COLUMNS * width).into_iter().map(shape));
        Samples::row_major(COLUMNS, width, values)
    };
    for (data, x) in [
        ("dense-8", shaped(8, |value| value)?),
        ("dense-784", shaped(784, |value| value)?),
        ("bytes-784", shaped(784, |value| (256.0 * value).floor() / 255.0)?),
        ("sparse-123", shaped(123, |value| (value - 0.88).max(0.0))?),
        ("bits-123", shaped(123, |value| f64::from(value > 0.88))?),
    ] {
        let kernel = AnyKernel::new(&Rbf::with_gamma(1.0 / x.ncols() as f64)?);
        for (name, level) in levels().into_iter().take(2) {
            let exact = mercer_gram::cross_at_level(&kernel, &x, &x, level, &context)?;
            let draft = exact.draft();
            let singles = draft.iter().map(|draft| ("f32", &draft.gram));
            for (precision, gram) in singles.chain([("f64", &exact)]) {
                let mut sums = vec![0.0; COLUMNS];
                group.bench_function(format!("{data}/{name}/{precision}"), |bencher| {
                    bencher.iter(|| gram.combine(&terms, black_box(&mut sums)));
                });
            }
        }
    }
    group.finish();
    Ok(())
}

/// Evenly scattered over [0, 1).
fn numbers(count: usize) -> Vec<f64> {
    (0..count).map(|i| ((i * i) as f64 * 0.618_033_988_749_895).fract()).collect()
}
