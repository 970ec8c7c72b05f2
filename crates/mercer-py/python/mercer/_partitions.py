"""Training rows that are spread over a cluster, and the passes that a fit makes over them."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp

from mercer import _native
from mercer._arrays import (
    Data,
    Floats,
    Positions,
    as_columns,
    as_vector,
    borrow,
    checked_rows,
    unmasked,
)
from mercer._config import resources

# A task that has not run yet.
Delayed = Any


class Block(NamedTuple):
    """One partition, checked. It may be empty."""

    x: Data
    y: Floats
    weights: Floats


class Census(NamedTuple):
    """What one partition holds, in a few numbers."""

    rows: int
    weighted_rows: int
    weight: float
    non_negative: bool
    # Two rows with the partition's means and variances, if they were asked for and it has weight.
    stand_ins: Floats | None


class Partitions:
    """Aligned partitions of rows, targets and weights. Every task is a pure function of its
    partition, so Dask can run it again if a worker is lost."""

    def __init__(self, X: Data, y: Data, sample_weight: Data) -> None:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        X = whole_rows(X)
        parts = _pieces(X)
        targets = _aligned(y, X, "y")
        weights = [None] * len(parts)
        if sample_weight is not None:
            weights = _aligned(sample_weight, X, "sample_weight")
        self._parts = list(zip(parts, targets, weights, strict=True))

    def census(self, *, with_spread: bool) -> list[Census]:
        """A pass that counts each partition's rows."""
        found = dask.compute(*(self._task(k, _count, with_spread) for k in range(len(self._parts))))
        if not any(part.weighted_rows for part in found):
            raise ValueError("there are no rows to fit, or every weight is zero")
        return list(found)

    def take(
        self, positions: Positions, census: list[Census], *, among_weighted: bool
    ) -> tuple[Data, Positions]:
        """A pass that fetches the rows at rising `positions`, which count all rows or only those
        with weight. It also gives their positions among all rows."""
        starts = np.cumsum([0] + [part.rows for part in census])
        counted = np.cumsum([0] + [part.weighted_rows for part in census])
        counted = counted if among_weighted else starts
        wanted = np.split(positions, np.searchsorted(positions, counted[1:-1]))
        tasks = {
            k: self._task(k, _take, share - counted[k], among_weighted)
            for k, share in enumerate(wanted)
            if len(share)
        }
        (found,) = dask.compute(tasks)
        rows = [rows for rows, _ in found.values()]
        stacked = sp.vstack(rows, format="csr") if sp.issparse(rows[0]) else np.vstack(rows)
        return stacked, np.concatenate([starts[k] + at for k, (_, at) in found.items()])

    def accumulate(self, features: _native.Map) -> _native.Accumulator:
        """A pass that sums each partition and merges the sums in pairs, as a tree."""
        shared = dask.delayed(features, traverse=False)
        level = [self._task(k, _accumulate, shared) for k in range(len(self._parts))]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            odd_one = level[-1:] if len(level) % 2 else []
            level = [dask.delayed(_merge)(first, second) for first, second in pairs] + odd_one
        total: _native.Accumulator = level[0].compute()
        return total

    def _task(self, index: int, work: Callable[..., Any], *arguments: Any) -> Delayed:
        key = f"{work.__name__.strip('_')}-{uuid4().hex}"
        parts = self._parts[index]
        return dask.delayed(_on_block)(work, index, *parts, *arguments, dask_key_name=key)


def is_frame(X: Data) -> bool:
    """Whether a Dask collection is a frame or a series, rather than an array."""
    return not isinstance(X, da.Array)


def whole_rows(X: Data) -> Data:
    """`X` with each row in one partition."""
    if X.ndim != 2:
        raise ValueError(f"X must have 2 dimensions, but has {X.ndim}")
    return X if is_frame(X) else X.rechunk({1: -1})


def pooled_gamma(census: list[Census]) -> float:
    """`gamma="scale"` for all the rows together."""
    rows = np.vstack([part.stand_ins for part in census if part.stand_ins is not None])
    weights = np.repeat([part.weight / 2 for part in census if part.weighted_rows], 2)
    return _native.pooled_gamma(borrow(rows), weights, resources())


def _pieces(collection: Data) -> list[Delayed]:
    # Without optimising, rows and targets that come from one file share the task that reads it.
    tasks = collection.to_delayed(optimize_graph=False)
    return list(tasks if is_frame(collection) else tasks.ravel())


def _aligned(values: Data, X: Data, name: str) -> list[Delayed]:
    """`values` in the partitions of `X`."""
    if not dask.is_dask_collection(values):
        values = da.from_array(np.asarray(unmasked(values, name)), chunks=-1)
    values = whole_rows(values) if values.ndim > 1 else values
    if not is_frame(values) and not np.isnan(values.shape[0]):
        lengths = _lengths(X)
        if sum(lengths) != values.shape[0]:
            raise ValueError(f"X has {sum(lengths)} rows, but {name} has {values.shape[0]}")
        values = values.rechunk({0: lengths})
    if values.npartitions != X.npartitions:
        counts = f"{X.npartitions} partitions, but {name} has {values.npartitions}"
        raise ValueError(f"X has {counts}; partition them alike")
    return _pieces(values)


def _lengths(X: Data) -> tuple[int, ...]:
    """The rows in each partition. It takes a pass if Dask does not know them."""
    if not is_frame(X) and not np.isnan(X.shape[0]):
        return tuple(X.chunks[0])
    return tuple(dask.compute(*(piece.shape[0] for piece in _pieces(X))))


def _on_block(
    work: Callable[..., Any], index: int, x: Data, y: Data, weights: Data, *arguments: Any
) -> Any:
    try:
        x = checked_rows(x, "X", ensure_min_samples=0)
        y = as_columns(np.asarray(unmasked(y, "y")))
        weights = (
            np.ones(x.shape[0])
            if weights is None
            else as_vector(unmasked(weights, "sample_weight"))
        )
        for name, values in [("targets", y), ("weights", weights)]:
            if len(values) != x.shape[0]:
                raise ValueError(f"there are {x.shape[0]} rows but {len(values)} {name}")
        if not np.all(np.isfinite(weights) & (weights >= 0)):
            raise ValueError("a weight is negative or not finite")
        return work(Block(x, y, weights), *arguments)
    except ValueError as error:
        raise ValueError(f"partition {index}: {error}") from error


def _count(block: Block, with_spread: bool) -> Census:
    x, weighted_rows, stand_ins = borrow(block.x), int(np.count_nonzero(block.weights)), None
    if with_spread and weighted_rows:
        stand_ins = _native.stand_ins(x, block.weights, resources())
    weight, non_negative = float(block.weights.sum()), _native.is_non_negative(x, resources())
    return Census(len(block.weights), weighted_rows, weight, non_negative, stand_ins)


def _take(block: Block, positions: Positions, among_weighted: bool) -> tuple[Data, Positions]:
    positions = np.flatnonzero(block.weights)[positions] if among_weighted else positions
    return block.x[positions], positions


def _accumulate(block: Block, features: _native.Map) -> _native.Accumulator:
    return _native.Accumulator.of(features, borrow(block.x), block.y, block.weights, resources())


def _merge(first: _native.Accumulator, second: _native.Accumulator) -> _native.Accumulator:
    return first.merged(second, resources())
