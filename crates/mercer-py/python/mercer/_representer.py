"""Any convex loss through a kernel, solved to a certified tolerance."""

from numbers import Real
from typing import Annotated, Self

from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import Interval, StrOptions

from mercer import _native
from mercer._arrays import Data, Floats, as_vector, row_weights
from mercer._kernel_models import Classifier
from mercer._parameters import (
    NonNegative,
    Positive,
    estimator,
)
from mercer._penalised import Penalised

_LABEL_LOSSES = {"hinge", "hinge01", "squared-hinge", "logistic", "squared"}


@estimator
class RepresenterRegressor(RegressorMixin, Penalised):
    """Minimises Σ weight × loss(y − f(x)) + alpha ‖f‖² over the kernel's functions.

    Parameters
    ----------
    loss : "squared", "huber", "epsilon" or "quantile", default="squared"
    delta : float, default=1.0
        Where the Huber loss turns from a square into a line, in the units of y.
    epsilon : float, default=0.1
        The error that costs nothing under the "epsilon" loss, in the units of y.
    quantile : float, default=0.5
        The quantile that the "quantile" loss estimates.
    alpha : float, default=1.0
    kernel, gamma, degree, coef0
        As for `SVC`, with `coef0=1`.
    fit_intercept : bool, default=True
        Whether f has an unpenalised constant term.
    tol : float, default=1e-6
        The duality gap to accept, as a share of the objective.

    Attributes
    ----------
    support_, support_vectors_, dual_coef_, intercept_ : as for `SVR`
    report_ : Report
    """

    alpha: Positive = 1.0
    loss: Annotated[str, StrOptions({"squared", "huber", "epsilon", "quantile"})] = "squared"
    delta: Positive = 1.0
    epsilon: NonNegative = 0.1
    quantile: Annotated[float, Interval(Real, 0, 1, closed="neither")] = 0.5

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to a number for each row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            training, y = self._training(X, row_weights(sample_weight, X)), as_vector(y)
            settings = {"huber": self.delta, "epsilon": self.epsilon, "quantile": self.quantile}
            setting = settings.get(self.loss, 0.0)
            self._take(_native.fit_representer(training, y, self.loss, setting, self._penalty()))
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted function at each row of `X`."""
        return self._outputs(X)[:, 0]


@estimator
class RepresenterClassifier(Classifier, Penalised):
    """Minimises Σ weight × loss(y, f(x)) + alpha ‖f‖² for each pair of classes, which then vote.

    Parameters
    ----------
    loss : "hinge", "hinge01", "squared-hinge", "logistic" or "squared", default="hinge"
        With "hinge" it is `SVC` at `C=1/(2*alpha)`.
    alpha, kernel, gamma, degree, coef0, fit_intercept, tol
        As for `RepresenterRegressor`.

    Attributes
    ----------
    classes_ : the labels, rising
    support_, support_vectors_ : the positions and rows that the functions are built on
    dual_coef_, intercept_ : a row for each pair of classes, positive for its second class
    report_ : Report
    """

    alpha: Positive = 1.0
    loss: Annotated[str, StrOptions(_LABEL_LOSSES)] = "hinge"

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to a label for each row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            weights = row_weights(sample_weight, X)
            classes = self._drop_weightless(self._encode(y), weights)
            training = self._training(X, weights)
            self._take(_native.fit_representer(training, classes, self.loss, 0.0, self._penalty()))
        return self
