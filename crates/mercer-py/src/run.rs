//! Running a job without the GIL, so that Ctrl-C stops it and its errors are Python's.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mercer::{Context, Error, Result};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// How often a waiting thread lets Python handle its signals.
const HEARTBEAT: Duration = Duration::from_millis(20);

/// So many multiplications are over too soon to need Ctrl-C, even by the plain route.
pub const BRIEF: usize = 1 << 22;

/// What a main thread has, which is what the limits on nested formulas allow for.
const STACK: usize = 8 << 20;

/// The threads (0 for all) and the bytes that a job may use (0 for the default).
#[derive(Clone, Copy, FromPyObject)]
pub struct Resources(usize, usize);

impl Resources {
    pub fn context(self) -> Context {
        let Self(threads, memory) = self;
        let memory = if memory == 0 { Context::DEFAULT_MEMORY } else { memory };
        Context::default().with_threads(threads).with_memory(memory)
    }

    /// Runs `job` on a thread of its own. Python handles signals only on its main thread, which
    /// must therefore stay free; if a handler raises, the job is cancelled.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        job: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let cancel = Arc::new(AtomicBool::new(false));
        let context = self.context().with_monitor(cancel.clone());
        py.detach(|| {
            thread::scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                worker().spawn_scoped(scope, move || drop(sender.send(job(&context))))?;
                wait(&receiver).inspect_err(|_| cancel.store(true, Ordering::Relaxed))
            })
        })
    }

    /// Like [`run`](Self::run), for a job known to take about `work` multiplications.
    pub fn run_sized<T: Send>(
        self,
        py: Python<'_>,
        work: usize,
        job: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        if work <= BRIEF { run_briefly(py, || job(&self.context())) } else { self.run(py, job) }
    }
}

/// For a job that ends by itself but cannot be cancelled: Ctrl-C leaves it to finish unheard.
pub fn run_abandonable<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    worker().spawn(move || drop(sender.send(job())))?;
    py.detach(move || wait(&receiver))
}

/// For a job that is over before starting a thread would have paid.
pub fn run_briefly<T: Send>(py: Python<'_>, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(job).map_err(exception)
}

/// The Python exception that fits `error`.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Memory { .. } => PyMemoryError::new_err(format!(
            "{}; mercer.set_config(memory=...) raises it",
            message.replace("--landmarks", "landmarks")
        )),
        Error::NotConverged(_) | Error::Cancelled => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// The exception for a pickle that cannot be written or read.
pub fn file_exception(error: mercer::io::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn worker() -> thread::Builder {
    thread::Builder::new().name("mercer".into()).stack_size(STACK)
}

fn wait<T>(result: &Receiver<Result<T>>) -> PyResult<T> {
    loop {
        match result.recv_timeout(HEARTBEAT) {
            Ok(result) => return result.map_err(exception),
            // Once the interpreter is shutting down, it has no signals to handle.
            Err(RecvTimeoutError::Timeout) => {
                Python::try_attach(|py| py.check_signals()).transpose()?;
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the job ended without a result"));
            }
        }
    }
}
