"""Kernel logistic regression: exact, and on landmarks."""

from typing import Self

import numpy as np

from mercer import _native
from mercer._arrays import Data, Floats, row_weights
from mercer._kernel_models import Classifier
from mercer._parameters import estimator
from mercer._penalised import OnLandmarks, Penalised


@estimator
class KernelLogistic(Classifier, Penalised):
    """Exact kernel logistic regression. For more than two classes it is the softmax model.

    Parameters
    ----------
    alpha : float, default=1.0
        Minimises −Σ weight × ln P(y | x) + alpha ‖f‖². scikit-learn's `C` is 1/(2 alpha).
    kernel, gamma, degree, coef0
        As for `SVC`, with `coef0=1`.
    fit_intercept : bool, default=True
        Whether f has an unpenalised constant term.
    tol : float, default=1e-6
        The relative error to accept.

    Attributes
    ----------
    classes_ : the labels, rising
    support_, support_vectors_ : the positions and rows that f is built on
    dual_coef_, intercept_ : a row for each class, or one in all for two classes
    report_ : Report
    """

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to a label for each row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            weights = row_weights(sample_weight, X)
            classes = self._drop_weightless(self._encode(y), weights)
            training, landmarks = self._training(X, weights), self._choose_landmarks(X, weights)
            self._take(_native.fit_logistic(training, classes, self._penalty(), landmarks))
        return self

    def predict_proba(self, X: Data) -> Floats:
        """The probability of each class."""
        return self._fitted().probabilities(*self._query(X))

    def predict_log_proba(self, X: Data) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def _choose_landmarks(
        self, X: Data, weights: Floats | None
    ) -> list[int] | dict[str, int] | None:
        return None


@estimator
class LandmarkLogistic(KernelLogistic, OnLandmarks):
    """`KernelLogistic` in the span of some training rows, in time linear in the number of rows.

    It has the parameters and attributes of `KernelLogistic`, and the `n_components`, `landmarks`
    and `random_state` of `LandmarkRidge`.
    """

    _choose_landmarks = OnLandmarks._choose_landmarks
