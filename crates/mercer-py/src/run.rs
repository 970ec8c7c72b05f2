//! Running a job without the GIL, so that Ctrl-C stops it and its errors are Python's.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mercer::{Context, Error, Monitor, Result, Samples};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::Borrowed;

/// How often a waiting thread lets Python handle its signals.
const HEARTBEAT: Duration = Duration::from_millis(20);

/// So many multiplications are over too soon to need Ctrl-C, even by the plain route.
pub const BRIEF: usize = 1 << 22;

/// Up to this many narrow rows, a second thread does little for a fit.
const FEW_ROWS: usize = 256;

/// What a main thread has, which is what the limits on nested formulas allow for.
const STACK: usize = 8 << 20;

/// The threads (0 for all) and the bytes that a job may use.
#[derive(Clone, Copy, FromPyObject)]
pub struct Resources(usize, usize);

impl Resources {
    pub fn context(self) -> Context {
        let Self(threads, memory) = self;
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

    /// Like [`run`](Self::run), for a fit to `x`. A small one stays on this thread, since handing it
    /// over can take longer than the fit, and looks for signals itself in case it proves hard.
    pub fn run_fit<T: Send>(
        self,
        py: Python<'_>,
        x: Borrowed<'_>,
        job: impl FnOnce(&Samples<'_>, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        if x.nrows > FEW_ROWS || x.nrows * x.stored > 4 * BRIEF {
            return self.run(py, |context| job(&x.samples()?, context));
        }
        let signals = Arc::new(Signals(Mutex::new(Ok(Instant::now()))));
        let context = self.context().with_threads(1).with_monitor(signals.clone());
        let result = run_briefly(py, || job(&x.samples()?, &context));
        std::mem::replace(&mut *signals.state(), Ok(Instant::now())).and(result)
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

/// When Python last handled its signals, or what a handler then raised.
struct Signals(Mutex<PyResult<Instant>>);

impl Signals {
    fn state(&self) -> MutexGuard<'_, PyResult<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Monitor for Signals {
    fn cancelled(&self) -> bool {
        let mut state = self.state();
        if state.as_ref().is_ok_and(|last| last.elapsed() > HEARTBEAT) {
            *state = handle_signals().map(|()| Instant::now());
        }
        state.is_err()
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
        // Python, like scikit-learn, calls the penalty `alpha`.
        Error::Numerical(_) | Error::Parameter { name: "lambda", .. } => {
            PyValueError::new_err(message.replace("lambda", "alpha"))
        }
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

fn handle_signals() -> PyResult<()> {
    // Once the interpreter is shutting down, it has none to handle.
    Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))
}

fn wait<T>(result: &Receiver<Result<T>>) -> PyResult<T> {
    loop {
        match result.recv_timeout(HEARTBEAT) {
            Ok(result) => return result.map_err(exception),
            Err(RecvTimeoutError::Timeout) => handle_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the job ended without a result"));
            }
        }
    }
}
