//! The one way that mercer goes parallel.
//!
//! Callers cut their work into items that do not depend on the thread count, so results do not
//! either. `work` is a rough count of multiplications in all: little work stays on this thread.
//!
//! A caller that is already on a rayon thread stays in its own pool. If it waited for another
//! pool, rayon would meanwhile start each of its queued jobs on top of the waiting one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use mercer_core::{Context, Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

/// About 50 µs of vector arithmetic, which is what waking a thread can take.
const WORTH_A_THREAD: usize = 1 << 21;

/// Once the serial steps of a job are this long, waking threads after them costs nothing to speak of.
const PATIENCE: Duration = Duration::from_millis(3);

/// More threads than this are refused.
pub const MAX_THREADS: usize = 1024;

/// Runs `task` on each item. See [`map`].
pub fn for_each<T: Send>(
    context: &Context,
    work: usize,
    items: impl IntoIterator<Item = T>,
    task: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    map(context, work, items, task).map(drop)
}

/// Runs `task` on each item and gives the results in order, or the error of the earliest item that
/// fails. Items start in order, each after a check for cancellation. Calls may nest.
pub fn map<T: Send, R: Send>(
    context: &Context,
    work: usize,
    items: impl IntoIterator<Item = T>,
    task: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let task = |item| context.checkpoint().and_then(|()| task(item));
    let items: Vec<T> = items.into_iter().collect();
    let workers = context.threads().min(items.len());
    if workers <= 1 || work < WORTH_A_THREAD {
        return items.into_iter().map(task).collect();
    }
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    {
        // With a queue, a thread that waits inside one item does not start another and double its memory.
        let (queue, failed) =
            (Mutex::new(items.into_iter().zip(&mut results)), AtomicBool::new(false));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        on_threads(context, workers, &|| {
            while !failed.load(Ordering::Relaxed)
                && let Some((item, result)) = next()
            {
                failed.fetch_or(result.insert(task(item)).is_err(), Ordering::Relaxed);
            }
        })?;
    }
    results.into_iter().flatten().collect()
}

/// Runs `job` on one of the threads that its parallel parts will use, which saves a hand-over for
/// each of those parts. Worth it for a loop of many short parallel steps.
pub fn within<R: Send>(
    context: &Context,
    work: usize,
    job: impl FnOnce() -> Result<R> + Send,
) -> Result<R> {
    if context.threads() == 1 || work < WORTH_A_THREAD || is_in_a_pool() {
        return job();
    }
    let pool = pool(context.threads())?;
    pool.install(|| {
        let done = Arc::new(AtomicBool::new(false));
        let (watched, leader) = (Arc::clone(&done), pool.current_thread_index());
        pool.spawn_broadcast(move |thread| {
            if Some(thread.index()) != leader {
                stand_by(&watched);
            }
        });
        let _release = SetOnDrop(&done);
        job()
    })
}

/// The value in `cell`, which `make` gives if there is none yet.
///
/// [`OnceLock::get_or_init`] can deadlock if `make` goes parallel: a thread that waits for its
/// helpers takes on other jobs, which may ask for the same cell. Here they make the value again.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// Cuts `out`, made of vectors of length `len`, into items of `span` positions. Each has its first
/// position and its part of every vector.
pub fn spans<T>(out: &mut [T], len: usize, span: usize) -> Vec<(usize, Vec<&mut [T]>)> {
    if out.is_empty() {
        return Vec::new();
    }
    let vectors = out.len() / len;
    let mut spans: Vec<_> =
        (0..len).step_by(span).map(|first| (first, Vec::with_capacity(vectors))).collect();
    for vector in out.chunks_mut(len) {
        for ((_, parts), part) in spans.iter_mut().zip(vector.chunks_mut(span)) {
            parts.push(part);
        }
    }
    spans
}

/// Takes work as it appears, without sleeping, until `done` or until none has come for a while.
fn stand_by(done: &AtomicBool) {
    let mut last_work = Instant::now();
    while !done.load(Ordering::Relaxed) && last_work.elapsed() < PATIENCE {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_work = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn on_threads(context: &Context, count: usize, worker: &(dyn Fn() + Sync)) -> Result<()> {
    let run = || {
        rayon::scope(|scope| {
            (1..count).for_each(|_| scope.spawn(|_| worker()));
            worker();
        });
    };
    if is_in_a_pool() {
        run()
    } else {
        pool(context.threads())?.install(run)
    }
    Ok(())
}

fn is_in_a_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// Pools are kept by process as well as by size, since a forked child has none of their threads.
fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    type Key = (u32, usize);
    static POOLS: Mutex<Vec<(Key, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let refuse = |rule| Error::Parameter { name: "threads", rule, value: threads.to_string() };
    if threads > MAX_THREADS {
        return Err(refuse(format!("at most {MAX_THREADS}")));
    }
    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(Arc::clone(pool));
    }
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|i| format!("mercer-{i}"));
    let pool = Arc::new(
        builder
            .build()
            .map_err(|cause| refuse(format!("a number that can be started ({cause})")))?,
    );
    pools.push((key, Arc::clone(&pool)));
    Ok(pool)
}
