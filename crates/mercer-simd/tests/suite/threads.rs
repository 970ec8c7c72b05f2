//! What the threads rely on rayon for.

use std::panic::catch_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use mercer_core::{Context, Error, Result};
use mercer_simd::threads;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

fn in_parallel(task: impl Fn(usize) -> Result<usize> + Sync + Send) -> Result<Vec<usize>> {
    let context = Context::default().with_threads(3);
    threads::within(&context, usize::MAX, || threads::map(&context, usize::MAX, 0..8, task))
}

#[test]
fn calls_from_a_users_pool_do_not_pile_up_on_its_stack() {
    let (pool, open) = (ThreadPoolBuilder::new().num_threads(1).build(), AtomicUsize::new(0));
    let call = |_| {
        let below = open.fetch_add(1, Ordering::Relaxed);
        assert_eq!(in_parallel(Ok), Ok(Vec::from_iter(0..8)));
        open.fetch_sub(1, Ordering::Relaxed);
        below
    };
    assert_eq!(pool.unwrap().install(|| (0..200).into_par_iter().map(call).max()), Some(0));
}

#[test]
fn the_making_of_a_shared_value_may_ask_for_it() {
    let cell = OnceLock::new();
    let make = || in_parallel(|_| Ok(*threads::once(&cell, || 7))).unwrap()[0];
    assert_eq!(*threads::once(&cell, make), 7);
}

#[test]
fn a_panic_or_the_earliest_error_reaches_the_caller_and_spoils_nothing() {
    assert!(catch_unwind(|| in_parallel(|item| Ok([1, 2, 3][item]))).is_err());
    let fail = |item: usize| if item < 2 { Ok(item) } else { Err(Error::Data(item.to_string())) };
    assert_eq!(in_parallel(fail), Err(Error::Data("2".into())));
    assert_eq!(in_parallel(|item| Ok(in_parallel(Ok)?[item])), Ok(Vec::from_iter(0..8)));
}
