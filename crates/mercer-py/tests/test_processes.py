"""Threads, signals, workers and forks."""

import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_array_equal

import mercer
from mercer._config import resources


def parallel_fit(seed):
    """Large enough to use the thread pool."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1500, 20))
    return mercer.SVC().fit(x, x[:, 0] * x[:, 1] > 0).decision_function(x)


def endless_fit(rng):
    mercer.SVC(C=1e3).fit(rng.normal(size=(300_000, 20)), rng.integers(2, size=300_000))


def endless_small_fit(rng):
    # So few rows are fitted on the calling thread.
    x, kernel = rng.normal(size=(250, 200)), "sum(n = 1..200, periodic(period=n))"
    mercer.GaussianProcess(kernel=kernel).fit(x, x[:, 0])


def endless_ridge(rng):
    mercer.KernelRidge(kernel="rbf").fit(rng.normal(size=(300_000, 20)), rng.normal(size=300_000))


def endless_prediction(rng):
    model = mercer.KernelRidge(kernel="periodic(period=3)")
    model.fit(rng.normal(size=(1000, 20)), rng.normal(size=1000))
    model.predict(np.zeros((20_000_000, 20), np.float32))


@pytest.mark.parametrize("job", [endless_fit, endless_small_fit, endless_ridge, endless_prediction])
def test_ctrl_c_stops_a_job_that_has_released_the_gil(job, rng):
    # The timer is Python code, so it can fire only if the job lets go of the GIL.
    timer = threading.Timer(1.0, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            job(rng)
    finally:
        timer.cancel()
    # Nothing is left running.
    before = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - before < 0.05


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_workers_give_the_same_bits(backend):
    wanted = [parallel_fit(seed) for seed in range(2)]
    found = Parallel(2, backend=backend)(delayed(parallel_fit)(seed) for seed in range(2))
    assert_array_equal(found, wanted)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent_has():
    with mercer.config_context(threads=2):
        wanted = parallel_fit(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_array_equal(pool.apply_async(parallel_fit, [0]).get(60), wanted)


def test_threads_come_from_n_jobs_the_config_or_the_workers_limit(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert resources().threads == 1
    with mercer.config_context(threads=3):
        assert (resources().threads, resources(-1).threads, resources(2).threads) == (3, 3, 2)
    assert mercer.get_config()["threads"] == 0
    with pytest.raises(ValueError, match="threads must be a whole number from 0"):
        mercer.set_config(threads=-1)


def test_contexts_that_overlap_as_in_threads_leave_nothing_behind():
    first, second = mercer.config_context(threads=3), mercer.config_context(memory=1000)
    before = mercer.get_config()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert mercer.get_config() == before | {"memory": 1000}
    assert mercer.get_config() == before
