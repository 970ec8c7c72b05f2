//! What a computation may use, and who is watching it.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::{Error, Result};

/// Threads, a memory budget and a monitor. Cheap to clone.
///
/// The default is every core, 4 GiB and no monitor. The thread count never changes a result.
#[derive(Clone, Default)]
pub struct Context {
    threads: usize,
    memory: Option<usize>,
    monitor: Option<Arc<dyn Monitor>>,
}

/// Watches a computation and can stop it. Called often, from any thread, so keep it quick.
///
/// An [`AtomicBool`] is a monitor that cancels once it is set.
pub trait Monitor: Send + Sync {
    /// Receives how far the work has come.
    fn progress(&self, _progress: Progress) {}

    /// Returning `true` ends the work with [`Error::Cancelled`].
    fn cancelled(&self) -> bool {
        false
    }
}

/// How far one stage of a computation has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being done, such as "solving".
    pub stage: &'static str,
    /// An estimate of the share done, from 0 to 1.
    pub fraction: f64,
}

impl Context {
    /// The memory budget when none is given. It is the same on every machine, so that the choice
    /// of method is too.
    pub const DEFAULT_MEMORY: usize = (4usize << 20).saturating_mul(1 << 10);

    /// Uses this many threads; 0 means one for each core.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Allows this many bytes beyond the data itself.
    #[must_use]
    pub fn with_memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Sends progress to `monitor` and lets it cancel.
    #[must_use]
    pub fn with_monitor(self, monitor: Arc<dyn Monitor>) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// The same resources with nobody watching: what a fitted model keeps.
    #[must_use]
    pub fn unmonitored(&self) -> Self {
        Self { monitor: None, ..self.clone() }
    }

    /// For a part of a larger job that reports its own progress: cancellable, but silent.
    #[must_use]
    pub fn quiet(&self) -> Self {
        let monitor = self.monitor.clone().map(|inner| Arc::new(Quiet(inner)) as _);
        Self { monitor, ..self.clone() }
    }

    /// The number of threads, at least 1.
    pub fn threads(&self) -> usize {
        // Asking reads the scheduler's and the container's limits, which outlasts a small fit.
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if self.threads == 0 { *CORES } else { self.threads }
    }

    /// The memory budget in bytes.
    pub fn memory(&self) -> usize {
        self.memory.unwrap_or(Self::DEFAULT_MEMORY)
    }

    /// Fails unless `bytes` fit the budget. Call it before allocating.
    pub fn afford(&self, job: impl fmt::Display, bytes: f64) -> Result<()> {
        if bytes <= self.memory() as f64 {
            Ok(())
        } else {
            Err(Error::Memory { job: job.to_string(), needed: bytes, budget: self.memory() })
        }
    }

    /// Fails if the monitor has cancelled. Long loops call it at least every 50 ms.
    pub fn checkpoint(&self) -> Result<()> {
        match &self.monitor {
            Some(monitor) if monitor.cancelled() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Tells the monitor how far `stage` has come, then takes a [`checkpoint`](Self::checkpoint).
    pub fn progress(&self, stage: &'static str, fraction: f64) -> Result<()> {
        if let Some(monitor) = &self.monitor {
            monitor.progress(Progress { stage, fraction: fraction.clamp(0.0, 1.0) });
        }
        self.checkpoint()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("threads", &self.threads())
            .field("memory", &self.memory())
            .field("monitored", &self.monitor.is_some())
            .finish()
    }
}

impl Monitor for AtomicBool {
    fn cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

struct Quiet(Arc<dyn Monitor>);

impl Monitor for Quiet {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}
