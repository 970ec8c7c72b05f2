"""Kernel principal component analysis."""

from dataclasses import field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils._param_validation import StrOptions

from mercer import _native
from mercer._arrays import Data, Floats, borrow, checked_rows, dense
from mercer._base import Report
from mercer._features import Transformer
from mercer._kernel_models import PairwiseEstimator
from mercer._kernels import PRECOMPUTED
from mercer._parameters import Count, Flag, Jobs, KernelChoice, NonNegative, Seed, Whole, estimator
from mercer._ridge import KernelRidge, coefficients_by_row


@estimator
class KernelPCA(Transformer, PairwiseEstimator):
    """Kernel PCA, with the parameters and attributes of `sklearn.decomposition.KernelPCA`.

    `kernel` may also be a formula. The method is deterministic and follows from the size, so
    `eigen_solver`, `iterated_power`, `max_iter` and `random_state` change nothing.
    """

    n_components: Count | None = field(default=None, kw_only=False)
    kernel: KernelChoice = "linear"
    alpha: NonNegative = 1.0
    fit_inverse_transform: Flag = False
    eigen_solver: Annotated[str, StrOptions({"auto", "dense", "arpack", "randomized"})] = "auto"
    tol: NonNegative = 0
    max_iter: Count | None = None
    iterated_power: Whole | Annotated[str, StrOptions({"auto"})] = "auto"
    remove_zero_eig: Flag = False
    random_state: Seed = None
    copy_X: Flag = True
    n_jobs: Jobs = None

    _forgotten: ClassVar = (*Transformer._forgotten, "X_transformed_fit_", "dual_coef_")

    def fit(self, X: Data, y: Data = None) -> Self:
        """Finds the directions in feature space along which the rows of `X` vary most."""
        with self._fitting():
            if self.fit_inverse_transform and self.kernel == PRECOMPUTED:
                raise ValueError("Cannot fit_inverse_transform with a precomputed kernel")
            X = self._training_rows(X)
            self.X_fit_ = X.copy() if self.copy_X else X
            self.gamma_ = self._width(self.gamma, X, None)
            self._centerer = _centerer_if_lopsided(X) if self.kernel == PRECOMPUTED else None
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
        scores = self._model.outputs(borrow(self._inputs(X)), self._resources())
        return scores[:, : self._n_features_out].astype(X.dtype, copy=False)

    def inverse_transform(self, X: Data) -> NDArray[Any]:
        """The points that have about these scores. Needs `fit_inverse_transform=True`."""
        self._require_fitted()
        if self._inverse is None:
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        scores = checked_rows(X, "X")
        return self._inverse.predict(scores).astype(scores.dtype, copy=False)

    @cached_property
    def eigenvectors_(self) -> NDArray[Any]:
        """The unit eigenvectors of the centred kernel matrix; all zero where the eigenvalue is."""
        self._require_fitted()
        return self._scaled_coefficients(np.sqrt(self._eigenvalues))

    def _inputs(self, X: Data) -> Data:
        return self._centerer.transform(dense(X)) if self._centerer else super()._inputs(X)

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


def _centerer_if_lopsided(values: Data) -> Any:
    """scikit-learn allows a matrix that is symmetric only once it is centred."""
    # Not at the top, where every import of mercer would pay for them.
    from scipy.linalg import issymmetric
    from sklearn.preprocessing import KernelCenterer

    if sp.issparse(values) or values.shape[0] != values.shape[1] or issymmetric(values):
        return None
    return KernelCenterer().set_output(transform="default").fit(values)
