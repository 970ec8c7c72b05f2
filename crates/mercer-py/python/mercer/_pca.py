"""Kernel principal component analysis."""

from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.linalg import issymmetric
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import KernelCenterer
from sklearn.utils import check_array
from sklearn.utils._param_validation import Interval, StrOptions

from mercer import _native
from mercer._arrays import Data, Floats, Matrix
from mercer._base import COUNT, NON_NEGATIVE, Constraints, Report, Seed, estimator
from mercer._features import Transformer
from mercer._kernels import PRECOMPUTED
from mercer._pairwise import PairwiseEstimator
from mercer._ridge import KernelRidge, coefficients_by_row


@estimator
class KernelPCA(Transformer, PairwiseEstimator):
    """Kernel PCA, with the parameters and attributes of `sklearn.decomposition.KernelPCA`.

    `kernel` may also be a formula. The method is deterministic and follows from the size, so
    `eigen_solver`, `iterated_power`, `max_iter` and `random_state` change nothing.
    """

    n_components: int | None = field(default=None, kw_only=False)
    kernel: str | Callable[..., Any] = "linear"
    alpha: float = 1.0
    fit_inverse_transform: bool = False
    eigen_solver: str = "auto"
    tol: float = 0
    max_iter: int | None = None
    iterated_power: int | str = "auto"
    remove_zero_eig: bool = False
    random_state: Seed = None
    copy_X: bool = True
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[Constraints] = {
        **PairwiseEstimator._parameter_constraints,
        "n_components": [COUNT, None],
        "alpha": [NON_NEGATIVE],
        "fit_inverse_transform": ["boolean"],
        "eigen_solver": [StrOptions({"auto", "dense", "arpack", "randomized"})],
        "tol": [NON_NEGATIVE],
        "max_iter": [COUNT, None],
        "iterated_power": [Interval(Integral, 0, None, closed="left"), StrOptions({"auto"})],
        "remove_zero_eig": ["boolean"],
        "random_state": ["random_state"],
        "copy_X": ["boolean"],
        "n_jobs": [Integral, None],
    }

    _forgotten: ClassVar = (*Transformer._forgotten, "X_transformed_fit_", "dual_coef_")

    def fit(self, X: Data, y: Data = None) -> Self:
        """Finds the directions in feature space along which the rows of `X` vary most."""
        with self._fitting():
            if self.fit_inverse_transform and self.kernel == PRECOMPUTED:
                raise ValueError("Cannot fit_inverse_transform with a precomputed kernel")
            X = self._training_rows(X)
            self.X_fit_ = X.copy() if self.copy_X else X
            self.gamma_ = self._width(self.gamma, X, None)
            self._centerer = KernelCenterer().fit(X) if self._is_lopsided(X) else None
            count = min(self.n_components or X.shape[0], X.shape[0])
            self._model, values = _native.fit_pca(
                self._training(self.X_fit_, None), count, self.tol or None
            )
            if self.remove_zero_eig or self.n_components is None:
                # A matrix that was rounded to float32 has eigenvalues that are only that rounding.
                is_rounded = self.kernel == PRECOMPUTED and X.dtype == np.float32
                floor = 2e-7 * values[0] if is_rounded else 0
                values = [value for value in values if value > floor]
            self.eigenvalues_ = np.array(values, X.dtype)
            self.report_ = Report(**self._model.report())
            self.n_iter_ = self.report_.iterations
            self._eigenvalues, self._n_features_out = np.array(values), len(values)
            self._inverse = self._fit_inverse() if self.fit_inverse_transform else None
        return self

    def fit_transform(self, X: Data, y: Data = None, **params: Any) -> NDArray[Any]:
        """Fits, and gives the scores of the training rows without computing their kernel again."""
        return self.fit(X, **params)._training_scores()

    def transform(self, X: Data) -> NDArray[Any]:
        """The score of each row of `X` on each component."""
        X = self._query_rows(X)
        scores = self._model.outputs(self._matrix(X), self._resources())
        return scores[:, : self._n_features_out].astype(X.dtype, copy=False)

    def inverse_transform(self, X: Data) -> NDArray[Any]:
        """The points that have about these scores. Needs `fit_inverse_transform=True`."""
        self._require_fitted()
        if self._inverse is None:
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        scores = check_array(X, dtype=[np.float64, np.float32])
        return self._inverse.predict(scores).astype(scores.dtype, copy=False)

    @cached_property
    def eigenvectors_(self) -> NDArray[Any]:
        """The unit eigenvectors of the centred kernel matrix; all zero where the eigenvalue is."""
        self._require_fitted()
        return self._scaled_coefficients(np.sqrt(self._eigenvalues))

    def _is_lopsided(self, X: Data) -> bool:
        """The solver reads half of a matrix. One that is symmetric only once it is centred, as
        scikit-learn allows, must be centred first."""
        is_square = self.kernel == PRECOMPUTED and X.shape[0] == X.shape[1]
        return is_square and not sp.issparse(X) and not issymmetric(X)

    def _matrix(self, X: Data) -> Matrix:
        return super()._matrix(np.asarray(self._centerer.transform(X)) if self._centerer else X)

    def _scaled_coefficients(self, scales: Floats) -> NDArray[Any]:
        coefficients = coefficients_by_row(self._model, self.X_fit_.shape[0])[:, : len(scales)]
        return np.asarray(coefficients * scales, self.X_fit_.dtype)

    def _training_scores(self) -> NDArray[Any]:
        return self._scaled_coefficients(self._eigenvalues)

    def _fit_inverse(self) -> KernelRidge:
        """Ridge regression from the scores back to the rows (Bakır, Weston and Schölkopf, 2003)."""
        if sp.issparse(self.X_fit_):
            raise NotImplementedError("fit_inverse_transform needs dense rows")
        self.X_transformed_fit_ = self._training_scores()
        inverse = KernelRidge(
            self.alpha,
            kernel=self.kernel,
            gamma=self.gamma_,
            degree=self.degree,
            coef0=self.coef0,
            kernel_params=self.kernel_params,
        )
        self.dual_coef_ = inverse.fit(self.X_transformed_fit_, self.X_fit_).dual_coef_
        return inverse
