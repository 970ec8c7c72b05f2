"""Explicit feature maps: on landmarks, random, and exact."""

import warnings
from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import _check_feature_names_in

from mercer import _native
from mercer._arrays import Data, borrow
from mercer._base import Estimator
from mercer._kernel_models import PairwiseEstimator
from mercer._kernels import PRECOMPUTED, resolve
from mercer._parameters import (
    Count,
    Finite,
    Gamma,
    Jobs,
    KernelChoice,
    NonNegative,
    Positive,
    Seed,
    Whole,
    draw_seed,
    estimator,
)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Its output is float32 if its input is."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Map(Transformer):
    _model: _native.Map
    _n_features_out: int

    def transform(self, X: Data) -> NDArray[Any]:
        """The features of each row of `X`."""
        X = self._query_rows(X)
        out = np.empty((X.shape[0], self._n_features_out), X.dtype, order="F")
        self._model.transform(borrow(self._inputs(X)), out, self._resources())
        return out

    def _training_rows(self, X: Data) -> Data:
        # These fits read few of the values or none, so the native half would not notice.
        X = super()._training_rows(X)
        _native.require_finite(borrow(X), self._resources())
        self._dtype = X.dtype
        return X

    def _multipliers(self) -> NDArray[Any]:
        self._require_fitted()
        return self._model.matrix()


@estimator
class Nystroem(_Map, PairwiseEstimator):
    """Features whose inner products approximate a kernel, with the parameters and attributes of
    `sklearn.kernel_approximation.Nystroem`. The same `random_state` picks the same landmarks.

    `kernel` may also be a formula. It must be positive semidefinite on the landmarks.
    """

    kernel: KernelChoice = field(default="rbf", kw_only=False)
    degree: NonNegative | None = None  # type: ignore[assignment]
    coef0: Finite | None = None  # type: ignore[assignment]
    n_components: Count = 100
    random_state: Seed = None
    n_jobs: Jobs = None

    def fit(self, X: Data, y: Data = None) -> Self:
        """Draws the landmarks from the rows of `X`."""
        with self._fitting():
            X = self._training_rows(X)
            self._is_precomputed = self.kernel == PRECOMPUTED
            if (self._is_precomputed or callable(self.kernel)) and (given := self._given_numbers()):
                raise ValueError(f"a callable or precomputed kernel takes no {' or '.join(given)}")
            if self._is_precomputed and X.shape[0] != X.shape[1]:
                raise ValueError(f"a precomputed kernel matrix must be square, but is {X.shape}")
            if self.n_components > X.shape[0]:
                message = f"n_components > n_samples, so all {X.shape[0]} rows are the landmarks"
                warnings.warn(message, UserWarning, stacklevel=2)
            drawn = check_random_state(self.random_state).permutation(X.shape[0])
            self.component_indices_ = drawn[: self.n_components].copy()
            self.components_ = X[self.component_indices_]
            self._n_features_out = len(self.component_indices_)
            kernel, landmarks, _, resources = self._training(X, None, self.components_)
            self._model = _native.Map.nystroem(kernel, landmarks, True, resources)
        return self

    @cached_property
    def normalization_(self) -> NDArray[Any]:
        """The inverse square root of the landmarks' kernel matrix."""
        return self._multipliers().astype(self._dtype, copy=False)

    def _given_numbers(self) -> dict[str, Any]:
        numbers = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        return {name: value for name, value in numbers.items() if value is not None}

    def _kernel_numbers(self) -> tuple[Gamma, float, float]:
        given = (self.kernel_params or {}) | self._given_numbers()
        return given.get("gamma"), given.get("degree", 3), given.get("coef0", 1)

    def _inputs(self, X: Data) -> Data:
        return X[:, self.component_indices_] if self._is_precomputed else super()._inputs(X)


@estimator
class RBFSampler(_Map):
    """Random Fourier features of the RBF kernel, with the parameters and attributes of
    `sklearn.kernel_approximation.RBFSampler`.

    Each frequency gives a cosine and a sine, which halves the work and lowers the variance. So
    the same `random_state` gives other features than scikit-learn's.
    """

    gamma: Gamma = 1.0
    n_components: Count = 100
    random_state: Seed = None

    def fit(self, X: Data, y: Data = None) -> Self:
        """Draws the frequencies, for as many features as `X` has."""
        with self._fitting():
            X = self._training_rows(X)
            self._gamma, seed = self._width(self.gamma, X, None), draw_seed(self.random_state)
            self._model = _native.Map.fourier(self._gamma, X.shape[1], self.n_components, seed)
            self._n_features_out = self.n_components
        return self

    @cached_property
    def random_weights_(self) -> NDArray[Any]:
        """The W of √(2/n_components) cos(XW + b). Each frequency is there twice."""
        frequencies = np.repeat(self._multipliers()[:, :-1], 2, axis=0)
        return frequencies[: self._n_features_out].T.astype(self._dtype)

    @cached_property
    def random_offset_(self) -> NDArray[Any]:
        """The b. A sine is the cosine a quarter turn earlier."""
        phases: NDArray[Any] = (self._multipliers()[:, -1:] - [0, np.pi / 2]) % (2 * np.pi)
        return phases.ravel()[: self._n_features_out].astype(self._dtype)


@estimator
class ExactFeatures(_Map):
    """The features whose inner products are exactly a kernel: a linear model on them is the kernel
    model, with a weight for each named feature.

    Parameters
    ----------
    kernel : str, default="poly"
        "poly", or a formula of sums and products of numbers, `linear`, `cosine`, `poly(…)`,
        `all_subsets`, `anova(…)` and `rbf_series(…)`.
    degree, gamma, coef0 : default=2, 1.0, 1.0
        For "poly", which is (gamma x·z + coef0)^degree.
    """

    kernel: Annotated[str, str] = field(default="poly", kw_only=False)
    degree: Whole = 2
    gamma: Positive = 1.0
    coef0: NonNegative = 1.0

    def fit(self, X: Data, y: Data = None) -> Self:
        """Counts the features, for as many columns as `X` has."""
        with self._fitting():
            X = self._training_rows(X)
            kernel = resolve(self.kernel, self.gamma, self.degree, self.coef0)
            self._model = _native.Map.exact(kernel)
            self._n_features_out = self._model.dimension(X.shape[1])
        return self

    def get_feature_names_out(self, input_features: Data = None) -> NDArray[np.object_]:
        """Each feature as a formula in the columns, such as `√2·age·weight`."""
        self._require_fitted()
        columns = list(_check_feature_names_in(self, input_features))
        return np.array(self._model.names(columns), dtype=object)
