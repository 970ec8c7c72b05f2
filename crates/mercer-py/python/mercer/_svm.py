"""Support vector machines, laid out as scikit-learn lays out LIBSVM's."""

import warnings
from functools import cached_property
from numbers import Integral, Real
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import OutlierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags, compute_class_weight
from sklearn.utils._param_validation import Hidden, Interval, StrOptions
from sklearn.utils.metaestimators import available_if

from mercer import _native
from mercer._arrays import Data, Floats, as_vector, count_rows, csr, from_parts, row_weights
from mercer._config import Resources
from mercer._kernel_models import Classifier, KernelModel, Training
from mercer._kernels import PRECOMPUTED
from mercer._parameters import (
    Finite,
    Flag,
    NonNegative,
    Positive,
    Seed,
    draw_seed,
    estimator,
)

_Cost: TypeAlias = Annotated[float, Interval(Real, 0, None, closed="right")]
_Share: TypeAlias = Annotated[float, Interval(Real, 0, 1, closed="right")]


@estimator
class _Machine(KernelModel):
    coef0: Finite = 0.0
    tol: Positive = 1e-3
    shrinking: Flag = True
    cache_size: Positive = 200
    verbose: Annotated[bool, "verbose"] = False
    max_iter: Annotated[int, Interval(Integral, -1, None, closed="left")] = -1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.kernel != PRECOMPUTED
        return tags

    @cached_property
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors, by class for a classifier."""
        return np.array([len(self.support_)], np.int32)

    @cached_property
    def dual_coef_(self) -> Data:
        """The coefficients of the support vectors: sparse if the training rows were."""
        dense = self._dual_coefficients()
        return csr(dense) if self._sparse else dense

    @property
    def coef_(self) -> Data:
        """For the linear kernel, the weights of the features, with a row for each output."""
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for kernel='linear'")
        weights = self._sign() * self._coefficients() @ from_parts(*self._fitted().vectors())
        weights = csr(weights) if self._sparse else weights
        (weights.data if self._sparse else weights).flags.writeable = False
        return weights

    def _sign(self) -> float:
        """What turns a native output into scikit-learn's."""
        return 1.0

    def _dual_coefficients(self) -> Floats:
        dense: Floats = self._coefficients().toarray()[:, self._order]
        return dense

    def _resources(self) -> Resources:
        threads, memory = super()._resources()
        return Resources(threads, max(memory, int(min(self.cache_size, 1e12) * 2**20)))

    def _stop(self, tolerance: float | None = None) -> tuple[float, int | None]:
        return tolerance or self.tol, None if self.max_iter < 0 else self.max_iter

    def _training(self, X: Data, weights: Floats | None, basis: Data = None) -> Training:
        if sp.issparse(X) and self.kernel == PRECOMPUTED:
            raise TypeError("Sparse precomputed kernels are not supported: pass X.toarray()")
        self._sparse = sp.issparse(X) and not callable(self.kernel)
        self.shape_fit_ = getattr(X, "shape", None) or (count_rows(X),)
        return super()._training(X, weights, basis)

    def _query_rows(self, X: Data) -> Data:
        X = super()._query_rows(X)
        if not self._sparse and self._function is None and sp.issparse(X):
            name = type(self).__name__
            raise ValueError(f"cannot use sparse input in {name!r} trained on dense data")
        return X

    def _take(self, model: _native.Model) -> None:
        super()._take(model)
        self.n_iter_: Any = self.report_.iterations
        self.fit_status_ = int(not self.report_.converged)
        if self.verbose:
            print(self.report_)
        if self.fit_status_:
            warnings.warn(
                f"the solver stopped at max_iter={self.max_iter} with a violation of "
                f"{self.report_.gap:.2g}; raise max_iter or scale the features",
                ConvergenceWarning,
                stacklevel=3,
            )


@estimator
class _Classifier(Classifier, _Machine):
    coef0: Finite = 0.0
    probability: Flag | Annotated[str, Hidden(StrOptions({"deprecated"}))] = "deprecated"
    class_weight: Annotated[dict[Any, float] | str | None, dict, StrOptions({"balanced"}), None] = (
        None
    )
    decision_function_shape: Annotated[str, StrOptions({"ovr", "ovo"})] = "ovr"
    break_ties: Flag = False
    random_state: Seed = None

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits a function to each pair of classes. Weight k is the same as k copies of a row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            positions, weights = self._encode(y), row_weights(sample_weight, X)
            weights = self._weigh_classes(positions, weights)
            classes = self._drop_weightless(positions, weights)
            self._is_calibrated = self._has_probabilities()
            model, iterations = _native.fit_svc(
                self._training(X, weights),
                classes,
                class_weights=self.class_weight_.tolist(),
                c_or_nu=(getattr(self, "C", None), getattr(self, "nu", None)),
                seed=draw_seed(self.random_state) if self._is_calibrated else None,
                stop=self._stop(),
            )
            self._take(model)
            self.n_iter_ = np.array(iterations, np.int64)
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """The label with the most votes. A tie goes to the top `decision_function`."""
        self._require_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False with decision_function_shape='ovo'")
        return super().predict(X)

    def decision_function(self, X: Data) -> Floats:
        """For two classes a score that is positive for `classes_[1]`. For more, a score for each
        class ("ovr"), or one for each pair that is positive for its first class ("ovo")."""
        self._require_fitted()
        if self.decision_function_shape == "ovo" and len(self.classes_) > 2:
            return -self._outputs(X)
        return super().decision_function(X)

    def _has_probabilities(self) -> bool:
        return self.probability != "deprecated" and bool(self.probability)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Data) -> Floats:
        """The probability of each class, calibrated on five folds. Needs `probability=True`."""
        model = self._fitted()
        if not self._is_calibrated:
            raise NotFittedError("predict_proba needs a model fitted with probability=True")
        return model.probabilities(*self._query(X))

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Data) -> Floats:
        """The logarithm of `predict_proba`."""
        logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms

    @cached_property
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors of each class."""
        return np.bincount(self._own_classes, minlength=len(self.classes_)).astype(np.int32)

    @cached_property
    def intercept_(self) -> Floats:
        """The constant of each pair of classes."""
        return self._sign() * self._fitted().intercepts() + 0.0

    def _weigh_classes(self, positions: Data, weights: Floats | None) -> Floats | None:
        """Sets `class_weight_`, and gives the row weights with 0 for a class of weight 0."""
        if weights is None and not self.class_weight:
            self.class_weight_ = np.ones(len(self.classes_))
            return None
        totals = np.bincount(positions, weights)
        has_weight, factors = totals > 0, np.ones(len(totals))
        if self.class_weight == "balanced":
            factors[has_weight] = totals[has_weight].mean() / totals[has_weight]
        elif self.class_weight:
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=self.classes_
            )
            if not np.all(np.isfinite(factors) & (factors >= 0)):
                raise ValueError(
                    f"class weights must be finite and not negative, but are {factors}"
                )
        self.class_weight_ = factors[has_weight & (factors > 0)]
        if factors.all():
            return weights
        return as_vector((factors > 0)[positions] * (1 if weights is None else weights))

    def _sign(self) -> float:
        return 1.0 if len(self.classes_) == 2 else -1.0

    def _term_classes(self) -> tuple[Data, Data]:
        """For each coefficient, the class of its vector and the other class of its pair."""
        _, pairs, weights = self._fitted().terms()
        first, second = (side[pairs] for side in np.triu_indices(len(self.classes_), 1))
        return np.where(weights > 0, second, first), np.where(weights > 0, first, second)

    @cached_property
    def _own_classes(self) -> NDArray[np.intp]:
        """The class of each of the native model's vectors."""
        classes = np.zeros(len(self._positions()), np.intp)
        classes[self._model.terms()[0]] = self._term_classes()[0]
        return classes

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self._own_classes, kind="stable")

    def _dual_coefficients(self) -> Floats:
        """LIBSVM's layout: for each vector, a row for each class but its own."""
        (vectors, _, weights), (own, other) = self._fitted().terms(), self._term_classes()
        dense = np.zeros((len(self.classes_) - 1, len(self._order)))
        dense[other - (other > own), np.argsort(self._order)[vectors]] = self._sign() * weights
        return dense


@estimator
class SVC(_Classifier):
    """C-support vector classification, with the parameters and attributes of `sklearn.svm.SVC`.

    `kernel` may also be a formula, such as `"rbf + 0.1*linear"`; `gamma` fills the widths that it
    leaves out. `C=float("inf")` is the hard margin. `report_` says how the fit ended.
    """

    C: _Cost = 1.0


@estimator
class NuSVC(_Classifier):
    """ν-support vector classification, with the parameters and attributes of `sklearn.svm.NuSVC`.

    `kernel` may also be a formula, as for `SVC`.
    """

    nu: _Share = 0.5


@estimator
class _Regressor(RegressorMixin, _Machine):
    C: _Cost = 1.0

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fits to a number for each row. Weight k is the same as k copies of a row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            y = as_vector(y)
            model = _native.fit_svr(
                self._training(X, row_weights(sample_weight, X)),
                y,
                c=self.C,
                epsilon=getattr(self, "epsilon", None),
                nu=getattr(self, "nu", None),
                stop=self._stop(self._relative_tolerance(y)),
            )
            self._take(model)
        return self

    def predict(self, X: Data) -> Floats:
        """The fitted function at each row of `X`."""
        return self._outputs(X)[:, 0]

    def _relative_tolerance(self, y: Floats) -> float:
        """The solver's is relative to the spread of `y`, and scikit-learn's is absolute. This is
        the stricter of the two, down to where rounding would keep a fit from meeting it."""
        with np.errstate(all="ignore"):
            spread = max(1.0, float(y.std()))
        return max(self.tol / spread, min(self.tol, 1e-9))


@estimator
class SVR(_Regressor):
    """ε-support vector regression, with the parameters and attributes of `sklearn.svm.SVR`.

    `kernel` may also be a formula, as for `SVC`.
    """

    epsilon: NonNegative = 0.1


@estimator
class NuSVR(_Regressor):
    """ν-support vector regression, with the parameters and attributes of `sklearn.svm.NuSVR`.

    `kernel` may also be a formula, as for `SVC`.
    """

    nu: _Share = 0.5


@estimator
class OneClassSVM(OutlierMixin, _Machine):
    """Novelty detection, with the parameters and attributes of `sklearn.svm.OneClassSVM`.

    `kernel` may also be a formula, as for `SVC`.
    """

    nu: _Share = 0.5

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Finds a function that is positive on all but a share `nu` of the rows."""
        with self._fitting():
            X = self._training_rows(X)
            training = self._training(X, row_weights(sample_weight, X))
            self._take(_native.fit_one_class(training, self.nu, self._stop()))
            self.offset_ = -self._model.intercepts()
        return self

    def decision_function(self, X: Data) -> Floats:
        """Positive for a row that is like the training rows."""
        return self._outputs(X)[:, 0]

    def score_samples(self, X: Data) -> Floats:
        """`decision_function` before `offset_` is taken off."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Data) -> NDArray[np.intp]:
        """1 for a row that is like the training rows, and -1 for an outlier."""
        return np.where(self.decision_function(X) > 0, 1, -1).astype(np.intp, copy=False)
