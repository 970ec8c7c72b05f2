"""Ridge regression on more rows than one machine holds, as Dask arrays or frames.

Each partition is summed into an accumulator whose size depends on `n_components` alone, and those
merge as a tree. The tasks run wherever Dask runs them: on the current `Client`, if there is one.
Data that is not Dask's is handled in this process, as by the classes of the same name in `mercer`.
"""

import copy
from typing import Any, ClassVar, Self

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from mercer import _native, _ridge
from mercer._arrays import Data, Floats, borrow
from mercer._kernels import (
    PRECOMPUTED,
    Kernel,
    needs_screening,
    parameters_of,
    refuse_indefinite,
    resolve,
)
from mercer._partitions import Census, Partitions, is_frame, pooled_gamma, whole_rows

__all__ = ["LandmarkRidge", "RandomFeatureRidge"]


class _OnPartitions(_ridge.Ridge):
    gamma: float | str | None

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to one target or several, in up to three passes over `X`: persist it if it is
        costly to make. `y` and `sample_weight` are arrays, or series partitioned as `X` is."""
        if not dask.is_dask_collection(X):
            super().fit(X, y, sample_weight)
            return self
        with self._fitting():
            partitions = Partitions(X, y, sample_weight)
            validate_data(self, _sample_of(X), skip_check_array=True)
            self._is_flat = np.ndim(y) == 1
            self._fit_partitions(partitions, _sample_of(X))
        return self

    def predict(self, X: Data) -> Data:
        """The fitted functions at each row of `X`. For a Dask array or frame they are lazy, and
        partitioned as it is."""
        if not dask.is_dask_collection(X):
            return super().predict(X)
        self._require_fitted()
        X = whole_rows(X)
        validate_data(self, _sample_of(X), reset=False, skip_check_array=True)
        # A copy, since the tasks may run after this estimator has been fitted again.
        model = dask.delayed(copy.copy(self), traverse=False)
        empty = self._shaped(np.empty((0, len(self.intercept_))))
        if is_frame(X):
            return X.map_partitions(_predict_frame, model, empty, meta=_labelled(empty, X._meta))
        chunks = X.chunks[:1] + tuple((width,) for width in empty.shape[1:])
        dropped = [1] if self._is_flat else []
        return X.map_blocks(
            _predict, model, empty.shape, chunks=chunks, drop_axis=dropped, meta=empty
        )

    def _fit_partitions(self, partitions: Partitions, sample: Data) -> None:
        raise NotImplementedError

    def _pooled_width(self, census: list[Census], sample: Data) -> float:
        if self.gamma == "scale":
            return pooled_gamma(census)
        return self._width(self.gamma, sample, None)


class LandmarkRidge(_OnPartitions, _ridge.LandmarkRidge):
    """`mercer.LandmarkRidge` over partitions. The same `random_state` gives the same model.

    The kernel is a name or a formula, and the landmarks are "uniform" or row positions.
    """

    _forgotten: ClassVar = (*_ridge.Ridge._forgotten, "_landmark_positions")

    def _fit_partitions(self, partitions: Partitions, sample: Data) -> None:
        if callable(self.kernel) or self.kernel == PRECOMPUTED:
            raise ValueError("on Dask the kernel must be a name or a formula")
        is_drawn = isinstance(self.landmarks, str)
        if is_drawn and self.landmarks != "uniform":
            raise ValueError("on Dask the landmarks must be 'uniform' or row positions")
        has_width = "gamma" in parameters_of(self.kernel)
        census = partitions.census(with_spread=has_width and self.gamma == "scale")
        self._gamma = self._pooled_width(census, sample) if has_width else 1.0
        if needs_screening(self.kernel):
            non_negative = all(part.non_negative for part in census)
            refuse_indefinite(Kernel(self.kernel, self._gamma), sample.shape[1], non_negative)
        if is_drawn:
            wanted = self._draw_landmarks(sum(part.weighted_rows for part in census))
        else:
            wanted = self._given_landmarks(sum(part.rows for part in census))
        landmarks, self._landmark_positions = partitions.take(
            wanted, census, among_weighted=is_drawn
        )

        self._function, resources = None, self._resources()
        kernel = resolve(self.kernel, self._gamma, self.degree, self.coef0)
        sums = partitions.accumulate(
            _native.Map.nystroem(kernel, borrow(landmarks), False, resources)
        )
        self._take(sums.solve_landmarks(self.alpha, bool(self.fit_intercept), resources))

    def _positions(self) -> NDArray[Any]:
        # A model from partitions knows its vectors only by their place among the landmarks.
        positions, known = super()._positions(), vars(self).get("_landmark_positions")
        return positions if known is None else known[positions]


class RandomFeatureRidge(_OnPartitions, _ridge.RandomFeatureRidge):
    """`mercer.RandomFeatureRidge` over partitions. The same `random_state` gives the same model.

    With a number for `gamma`, a fit is a single pass.
    """

    def _fit_partitions(self, partitions: Partitions, sample: Data) -> None:
        census = partitions.census(with_spread=True) if self.gamma == "scale" else []
        self._solve(partitions.accumulate(self._draw_features(self._pooled_width(census, sample))))


def _sample_of(X: Data) -> Data:
    """Something with the columns of `X`, made without computing it."""
    return X._meta_nonempty if is_frame(X) else np.zeros((1, X.shape[1]))


def _predict(rows: Data, model: _OnPartitions, empty_shape: tuple[int, ...]) -> Floats:
    predicted: Floats = model.predict(rows) if rows.shape[0] else np.empty(empty_shape)
    return predicted


def _predict_frame(frame: Data, model: _OnPartitions, empty: Floats) -> Data:
    return _labelled(_predict(frame, model, empty.shape), frame)


def _labelled(values: Floats, frame: Data) -> Data:
    """`values` as a series or a frame, with the index of `frame`."""
    labelled = type(frame)(values, index=frame.index)
    return labelled[0].rename(None) if values.ndim == 1 else labelled
