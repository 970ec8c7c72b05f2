//! Threads, memory and monitors change how a fit runs, and not its answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mercer_core::{Error, Monitor, Progress};

use super::*;

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (narrow, y) = wave(3000, 1);
    // Rows this wide go through the cache.
    let wide = &narrow * uniform(2, 170, 2) / 8.0;
    for x in [narrow, wide] {
        let fit = |threads| {
            let context = Context::default().with_threads(threads);
            let svc = Svc::new(rbf(2.0)).context(context.clone()).fit(&x, &bands(&y, 3)).unwrap();
            let svr = Svr::new(rbf(2.0)).context(context).fit(&x, &y).unwrap();
            (svc.pair_scores(&x).unwrap(), svr.predict(&x).unwrap())
        };
        assert!(fit(1) == fit(2) && fit(1) == fit(5));
    }
}

#[test]
fn a_cache_that_overflows_still_gives_the_optimum() {
    let (x, y) = classes(1500, 3, 3);
    let x = x * uniform(2, 420, 4) / 12.0;
    let model =
        Svc::new(rbf(2.0)).context(Context::default().with_memory(1 << 20)).fit(&x, &y).unwrap();
    assert_optimal(model.verify(&x, &y, None));
}

/// Cancels once it has had `allowed` reports.
struct Impatient {
    reports: AtomicUsize,
    allowed: usize,
}

impl Monitor for Impatient {
    fn progress(&self, progress: Progress) {
        assert!((0.0..=1.0).contains(&progress.fraction));
        self.reports.fetch_add(1, Ordering::Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.reports.load(Ordering::Relaxed) >= self.allowed
    }
}

#[test]
fn a_fit_reports_progress_and_stops_when_cancelled() {
    let (x, y) = wave(2000, 5);
    let monitor = Arc::new(Impatient { reports: AtomicUsize::new(0), allowed: 3 });
    let svr = Svr::new(rbf(2.0)).context(Context::default().with_monitor(monitor.clone()));
    assert_eq!(svr.fit(&x, &y).unwrap_err(), Error::Cancelled);
    assert_eq!(monitor.reports.load(Ordering::Relaxed), 3);
}
