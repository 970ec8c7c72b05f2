"""Ridge regression: exact, on landmarks, and on random features."""

from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from mercer import _native
from mercer._arrays import Data, Floats, as_columns, as_vector, borrow, row_weights
from mercer._base import Estimator
from mercer._kernel_models import PairwiseEstimator
from mercer._parameters import (
    Count,
    Flag,
    Gamma,
    KernelChoice,
    NonNegative,
    Positive,
    Seed,
    draw_seed,
    estimator,
)
from mercer._penalised import OnLandmarks

# The relative residual at which an exact solve stops.
EXACT = 1e-9


class Ridge(MultiOutputMixin, RegressorMixin, Estimator):
    """Predictions have as many dimensions as the targets had."""

    def _columns(self, y: Data) -> Floats:
        self._is_flat = y.ndim == 1
        return as_columns(y)

    def _shaped(self, columns: Floats) -> Floats:
        return columns[:, 0] if self._is_flat else columns


@estimator
class KernelRidge(Ridge, PairwiseEstimator):
    """Exact kernel ridge regression, with the parameters and attributes of
    `sklearn.kernel_ridge.KernelRidge`. Like that, it has no intercept.

    `kernel` may also be a formula. The kernel matrix is stored only if that is fastest and fits
    the memory budget; `report_` names the method.
    """

    alpha: NonNegative | Annotated[ArrayLike, "array-like"] = field(default=1, kw_only=False)
    kernel: KernelChoice = "linear"

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to one target or several. Those with the same `alpha` share the work."""
        with self._fitting():
            X, y = self._training_pairs(X, y, multi_output=True)
            y, training = self._columns(y), self._training(X, row_weights(sample_weight, X))
            self._model: list[tuple[Data, _native.Model]] = []
            for alpha, targets in self._targets_by_alpha(y.shape[1]).items():
                model = _native.fit_ridge(training, y[:, targets], (alpha, False, EXACT), None)
                self._take_report(model.report())
                self._model.append((targets, model))
            self._n_targets, self.X_fit_ = y.shape[1], X
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted functions at each row of `X`."""
        query = self._query(X)
        parts = [(targets, model.outputs(*query)) for targets, model in self._model]
        columns = np.empty((len(parts[0][1]), self._n_targets))
        for targets, outputs in parts:
            columns[:, targets] = outputs
        return self._shaped(columns)

    def _targets_by_alpha(self, count: int) -> dict[float, Any]:
        alphas = as_vector(self.alpha).ravel().tolist()
        if len(alphas) == 1:
            return {alphas[0]: slice(None)}
        if len(alphas) != count:
            raise ValueError(f"alpha has {len(alphas)} values for {count} targets")
        return {alpha: np.equal(alphas, alpha) for alpha in dict.fromkeys(alphas)}

    @cached_property
    def dual_coef_(self) -> Floats:
        """The coefficient of each training row."""
        self._require_fitted()
        columns = np.zeros((self.X_fit_.shape[0], self._n_targets))
        for targets, model in self._model:
            columns[:, targets] = coefficients_by_row(model, len(columns))
        return self._shaped(columns)


@estimator
class LandmarkRidge(Ridge, OnLandmarks):
    """Kernel ridge regression in the span of some training rows: the Nyström method, in time linear
    in the number of rows and in memory that does not grow with rows × landmarks.

    Parameters
    ----------
    alpha : float, default=1.0
        Minimises Σ weight × (y − f(x))² + alpha ‖f‖².
    kernel, gamma, degree, coef0
        As for `SVC`, with `coef0=1`.
    n_components : int, default=1000
        How many landmarks; all the rows if there are fewer.
    landmarks : "uniform", "pivoted" or a list of row positions, default="uniform"
        "pivoted" favours rows that the others explain badly: slower, and better on uneven data.
    fit_intercept : bool, default=True
        Whether f has an unpenalised constant term.
    tol : float, default=1e-9
        The error of the fitted values, relative to the targets. 1e-6 saves a third of the steps.
    random_state : int or RandomState, optional
        Draws the landmarks.

    Attributes
    ----------
    support_, support_vectors_ : the landmarks' positions and rows, less any that repeat others
    dual_coef_ : ndarray of shape (n_targets, n_landmarks)
    intercept_ : ndarray of shape (n_targets,)
    report_ : Report
    """

    tol: Positive = EXACT

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to one target or several."""
        with self._fitting():
            X, y = self._training_pairs(X, y, multi_output=True)
            weights = row_weights(sample_weight, X)
            training, landmarks = self._training(X, weights), self._choose_landmarks(X, weights)
            self._take(_native.fit_ridge(training, self._columns(y), self._penalty(), landmarks))
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted functions at each row of `X`."""
        return self._shaped(self._outputs(X))


@estimator
class RandomFeatureRidge(Ridge):
    """Ridge regression on the features of `RBFSampler`, in one pass, and in memory that does not
    grow with the rows.

    Parameters
    ----------
    alpha : float, default=1.0
        Minimises Σ weight × (y − w·φ(x) − b)² + alpha ‖w‖².
    gamma : float, "scale" or "auto", default="scale"
        The γ of the RBF kernel.
    n_components : int, default=1000
        How many features.
    fit_intercept : bool, default=True
        Whether there is a b.
    random_state : int or RandomState, optional
        Draws the features.

    Attributes
    ----------
    coef_ : ndarray of shape (n_targets, n_components)
    intercept_ : ndarray of shape (n_targets,)
    report_ : Report
    """

    alpha: NonNegative = 1.0
    gamma: Gamma = "scale"
    n_components: Count = 1000
    fit_intercept: Flag = True
    random_state: Seed = None

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to one target or several."""
        with self._fitting():
            X, y = self._training_pairs(X, y, multi_output=True)
            weights, y = row_weights(sample_weight, X), self._columns(y)
            features = self._draw_features(self._width(self.gamma, X, weights))
            if X.shape[0] < self.n_components:
                penalty = self.alpha, bool(self.fit_intercept), EXACT
                self._take(
                    *_native.LinearModel.through_rows(
                        features, borrow(X), y, weights, penalty, self._resources()
                    )
                )
            else:
                self._solve(
                    _native.Accumulator.of(features, borrow(X), y, weights, self._resources())
                )
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted functions at each row of `X`."""
        query = self._query(X)
        return self._shaped(self._model.outputs(*query))

    def _draw_features(self, gamma: float) -> _native.Map:
        seed = draw_seed(self.random_state)
        return _native.Map.fourier(gamma, self.n_features_in_, self.n_components, seed)

    def _solve(self, sums: _native.Accumulator) -> None:
        self._take(*sums.solve_fourier(self.alpha, bool(self.fit_intercept), self._resources()))

    def _take(self, model: _native.LinearModel, report: dict[str, Any]) -> None:
        self._model, self.coef_, self.intercept_ = model, model.weights().T, model.intercepts()
        self._take_report(report)


def coefficients_by_row(model: _native.Model, rows: int) -> Floats:
    """The coefficient of each of `rows` training rows, with a column for each output."""
    vectors, outputs, weights = model.terms()
    dense = np.zeros((rows, len(model.intercepts())))
    dense[model.support()[vectors], outputs] = weights
    return dense
