"""Fits on a cluster of two worker processes, on the loopback address."""

import os
import signal

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster, SchedulerPlugin, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import mercer
import mercer.dask

NAMES = ["LandmarkRidge", "RandomFeatureRidge"]
PARAMS = {"n_components": 150, "alpha": 0.1, "random_state": 0}


def two_workers():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        yield client


client = pytest.fixture(two_workers, scope="module", name="client")
# Dask does not always replace a worker that is killed, so no other test may count on this one's.
expendable = pytest.fixture(two_workers, name="expendable")


@pytest.fixture
def rows(rng):
    return rng.normal(size=(3000, 5)) + np.linspace(0, 2, 3000)[:, None]


def twins(name, **params):
    return (getattr(module, name)(**(PARAMS | params)) for module in (mercer, mercer.dask))


def assert_same(spread, local, queries):
    assert_allclose(spread.predict(queries), local.predict(queries), rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", NAMES)
def test_arrays_give_the_single_machine_model(client, name, rows, targets, queries, rng):
    local, spread = twins(name)
    y, weights = np.c_[targets, rows[:, 0]], rng.integers(3, size=len(rows))
    weights[:700] = 0
    x = da.from_array(rows, chunks=((700, 0, 900, 400, 1000), 2))
    spread.fit(x, da.from_array(y, chunks=(500, 1)), weights)
    assert_same(spread, local.fit(rows, y, weights), queries)
    predicted = spread.predict(x)
    assert predicted.chunks == (x.chunks[0], (2,))
    assert_allclose(predicted.compute(), local.predict(rows), rtol=0, atol=1e-8)
    if name == "LandmarkRidge":
        assert_array_equal(spread.support_, local.support_)
        assert_array_equal(spread.support_vectors_, local.support_vectors_)


@pytest.mark.parametrize("name", NAMES)
def test_frames_give_the_single_machine_model(client, name, rows, targets):
    local, spread = twins(name)
    columns = list("abcde")
    frame = pd.DataFrame(rows, columns=columns).assign(y=targets)
    # The filter leaves Dask without the lengths, and one partition empty.
    frame["is_kept"] = frame.index >= 800
    lazy = dd.from_pandas(frame, npartitions=5)
    kept, lazy = frame[frame["is_kept"]], lazy[lazy["is_kept"]]
    spread.fit(lazy[columns], lazy["y"])
    assert_same(spread, local.fit(kept[columns], kept["y"]), frame[columns])
    predicted = spread.predict(lazy[columns]).compute()
    assert_array_equal(predicted.index, kept.index)
    assert_allclose(predicted, local.predict(kept[columns]), rtol=0, atol=1e-8)
    with pytest.raises(ValueError, match="feature names should match"):
        spread.predict(lazy[columns[::-1]])


def test_the_model_is_the_same_where_one_machine_has_to_iterate(client, rng, queries):
    x = rng.normal(size=(60_000, 5))
    local, spread = twins("LandmarkRidge", n_components=800)
    spread.fit(da.from_array(x, chunks=(5000, -1)), np.sin(x[:, 0]))
    assert_same(spread, local.fit(x, np.sin(x[:, 0])), queries)
    assert local.report_.iterations > 3


def test_sparse_partitions_and_given_landmarks(client, rows, targets, queries):
    local, spread = twins("LandmarkRidge", landmarks=np.arange(0, 3000, 40), kernel="rbf + linear")
    x = da.from_array(rows.round(), chunks=(1000, -1)).map_blocks(sp.csr_array)
    assert_same(spread.fit(x, targets), local.fit(rows.round(), targets), queries)
    assert_allclose(spread.predict(x).compute(), local.predict(rows.round()), rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", NAMES)
def test_a_worker_killed_during_the_fit_changes_nothing(expendable, name, rows, targets, queries):
    class Killer(SchedulerPlugin):
        """Kills the worker that holds the first merged sums, which must then be made again."""

        def __init__(self, pids):
            self.pids = pids

        def transition(self, key, start, finish, *args, worker=None, **kwargs):
            if finish == "memory" and str(key).startswith("_merge") and self.pids:
                os.kill(self.pids[worker], signal.SIGKILL)
                self.pids = None

    expendable.wait_for_workers(2, timeout=60)
    killer = Killer(expendable.run(os.getpid))
    expendable.cluster.scheduler.add_plugin(killer, name=name)
    local, spread = twins(name)
    spread.fit(da.from_array(rows, chunks=(100, -1)), targets)
    assert_same(spread, local.fit(rows, targets), queries)
    assert killer.pids is None


def test_a_bad_value_is_found_by_partition_row_and_column(client, rows, targets):
    rows[1007, 3] = np.inf
    with pytest.raises(ValueError, match="partition 1: row 7, column 3: inf"):
        mercer.dask.LandmarkRidge().fit(da.from_array(rows, chunks=(1000, -1)), targets)
    with pytest.raises(ValueError, match="X has 3000 rows, but y has 2999"):
        mercer.dask.LandmarkRidge().fit(da.from_array(rows), targets[1:])


def test_a_formula_is_judged_on_points_like_those_of_every_partition(client, rows, targets):
    x, model = abs(rows), mercer.dask.LandmarkRidge(kernel="min(x[1], z[1])", landmarks=[0, 1])
    model.fit(da.from_array(x, chunks=(1000, -1)), targets)
    x[-1, 0] = -1
    with pytest.raises(ValueError, match="is not a kernel"):
        model.fit(da.from_array(x, chunks=(1000, -1)), targets)


def test_a_search_spreads_through_joblib(client, rows, labels):
    def search():
        grid = GridSearchCV(mercer.SVC(), {"C": [0.1, 10]}, cv=2, n_jobs=-1)
        return grid.fit(rows[:400], labels[:400]).cv_results_["mean_test_score"]

    with joblib.parallel_config(backend="dask"), get_task_stream(client) as tasks:
        found = search()
    assert tasks.data
    with joblib.parallel_config(backend="sequential"):
        assert_array_equal(found, search())
