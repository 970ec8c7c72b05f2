//! What the machine can do at all, on every thread: the limits that other rows are set beside.

use std::hint::black_box;

use mercer::gram::{multiversion, threads};

use crate::Result;
use crate::row::Row;
use crate::run::Run;
use crate::synthetic;

/// Enough independent sums to keep two vector units busy, and few enough to stay in registers.
const SUMS: usize = 96;
const STEPS: usize = 10_000_000;

/// Doubles that no cache holds.
const LARGE: usize = 1 << 27;

pub fn rows() -> Vec<Row> {
    vec![Row::new("machine", synthetic::regression(1, 4), |run, _| measure(run))]
}

fn measure(run: &mut Run<'_>) -> Result<()> {
    let (context, count) = (run.context.clone(), run.context.threads());
    let arithmetic = || threads::map(&context, usize::MAX, 0..count, |_| Ok(multiply_add()));
    run.time("arithmetic", arithmetic)?;
    let operations = (2 * SUMS * STEPS * count) as f64;
    run.note(format!("{:.0} GFLOP/s in f64", operations / run.seconds() / 1e9));

    let (part, gigabytes) = (LARGE.div_ceil(count), 8e-9 * LARGE as f64);
    let values = run.time("fresh", || {
        let mut values = vec![0.0; LARGE];
        let fill = |part: &mut [f64]| {
            part.fill(1.0);
            Ok(())
        };
        threads::for_each(&context, usize::MAX, values.chunks_mut(part), fill).map(|()| values)
    })?;
    run.note(format!("writes fresh memory at {:.1} GB/s", gigabytes / run.seconds()));

    let bits = |part: &[f64]| Ok(part.iter().fold(0, |bits, value| bits ^ value.to_bits()));
    run.time("read", || threads::map(&context, usize::MAX, values.chunks(part), bits))?;
    run.note(format!("reads memory at {:.0} GB/s", gigabytes / run.seconds()));
    Ok(())
}

fn multiply_add() -> [f64; SUMS] {
    let (start, factor, term) = black_box(([1.0; SUMS], 0.5, 0.25));
    multiversion(
        #[inline(always)]
        || {
            let mut sums = start;
            for _ in 0..STEPS {
                sums.iter_mut().for_each(|sum: &mut f64| *sum = sum.mul_add(factor, term));
            }
            sums
        },
    )
}
