"""What the estimators share: checking input, binding the kernel, and the life of a fit."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar, dataclass_transform

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _num_samples, check_is_fitted, validate_data

from mercer import _native
from mercer._arrays import NUMERIC, Data, Floats, Matrix, borrow, from_parts, is_plain
from mercer._config import Resources, resources
from mercer._kernels import (
    PRECOMPUTED,
    Kernel,
    default_gamma,
    parameters_of,
    refuse_indefinite,
    resolve,
)

Constraints: TypeAlias = dict[str, list[Any]]
Seed: TypeAlias = int | np.random.RandomState | None
T = TypeVar("T")

FINITE = Interval(Real, None, None, closed="neither")
POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")
GAMMA = [NON_NEGATIVE, StrOptions({"scale", "auto"}), None]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: type[T]) -> type[T]:
    """Writes the `__init__` that scikit-learn asks for, which stores each annotated parameter."""
    return dataclass(cls, kw_only=True, repr=False, eq=False, match_args=False)


@dataclass(frozen=True)
class Report:
    """How a fit ended: an estimator's `report_`."""

    method: str
    converged: bool
    iterations: int
    objective: float
    gap: float
    notes: list[str]


class Training(NamedTuple):
    """What every native fit takes. With no kernel, `x` holds kernel values."""

    kernel: Kernel | None
    x: Matrix
    weights: Floats | None
    resources: Resources


class Estimator(BaseEstimator):
    """Fitted attributes that only restate the model are cached properties, so a fit does not pay
    for them and a pickle does not hold them."""

    _parameter_constraints: ClassVar[Constraints]
    # What one fit may set and the next might not.
    _forgotten: ClassVar[tuple[str, ...]] = ("_is_fitted", "_model", "feature_names_in_")

    def __sklearn_is_fitted__(self) -> bool:
        return "_is_fitted" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not self._is_cached(name)}

    def _is_cached(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Forgets any earlier fit, so that one which fails leaves no mixture of the two."""
        if not get_config()["skip_parameter_validation"]:
            self._validate_params()
        self._forget()
        try:
            yield
        except BaseException:
            self._forget()
            raise
        self._is_fitted = True

    def _forget(self) -> None:
        for name in list(vars(self)):
            if name in self._forgotten or self._is_cached(name):
                delattr(self, name)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _resources(self) -> Resources:
        return resources(getattr(self, "n_jobs", None))

    def _training_rows(self, X: Data) -> Data:
        if not is_plain(X):
            return validate_data(self, X, **NUMERIC)
        self.n_features_in_ = X.shape[1]
        return X

    def _training_pairs(self, X: Data, y: Data, *, multi_output: bool = False) -> tuple[Data, Data]:
        is_column = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biufU"
        if is_plain(X) and is_column and len(y) == X.shape[0]:
            return self._training_rows(X), y
        X, y = validate_data(self, X, y, multi_output=multi_output, **NUMERIC)
        return X, y.toarray() if sp.issparse(y) else y

    def _query_rows(self, X: Data) -> Data:
        self._require_fitted()
        is_nameless = "feature_names_in_" not in vars(self)
        if is_nameless and is_plain(X) and X.shape[1] == self.n_features_in_:
            return X
        return validate_data(self, X, reset=False, **NUMERIC)

    def _width(self, gamma: float | str | None, X: Data, weights: Floats | None) -> float:
        """`gamma` as a number."""
        if gamma == "scale":
            return _native.pooled_gamma(borrow(X), weights, self._resources())
        if gamma == "auto":
            return 1 / int(X.shape[1])
        return (
            default_gamma(vars(self).get("kernel"), X.shape[1]) if gamma is None else float(gamma)
        )

    def _take_report(self, fields: dict[str, Any]) -> None:
        self.report_ = Report(**fields)
        for note in self.report_.notes:
            warnings.warn(f"{type(self).__name__}: {note}", UserWarning, stacklevel=2)


@estimator
class KernelEstimator(Estimator):
    """An estimator whose kernel is a name, a formula, "precomputed" or a function of two sets."""

    kernel: str | Callable[..., Any] = "rbf"
    gamma: float | str | None = "scale"
    degree: float = 3
    coef0: float = 1

    _parameter_constraints: ClassVar[Constraints] = {
        "kernel": [str, callable],
        "gamma": GAMMA,
        "degree": [NON_NEGATIVE],
        "coef0": [FINITE],
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == PRECOMPUTED
        return tags

    def _training_rows(self, X: Data) -> Data:
        return X if self._takes_anything() else super()._training_rows(X)

    def _training_pairs(self, X: Data, y: Data, *, multi_output: bool = False) -> tuple[Data, Data]:
        if not self._takes_anything():
            return super()._training_pairs(X, y, multi_output=multi_output)
        y = validate_data(self, y=y, multi_output=multi_output)
        check_consistent_length(X, y)
        return X, y

    def _query_rows(self, X: Data) -> Data:
        self._require_fitted()
        return X if self._takes_anything() else super()._query_rows(X)

    def _takes_anything(self) -> bool:
        """Whether `X` is for a callable to judge: it may hold strings, graphs or anything else."""
        return callable(self.kernel)

    def _bind_kernel(self, X: Data, weights: Floats | None) -> Kernel | None:
        """Fixes the kernel for the training rows `X`."""
        self._function = self.kernel if callable(self.kernel) else None
        self._function_rows = X if callable(self.kernel) else None
        if callable(self.kernel) or self.kernel == PRECOMPUTED:
            return None
        has_width = "gamma" in parameters_of(self.kernel)
        self._gamma = self._width(self.gamma, X, weights) if has_width else 1.0
        refuse_indefinite(self.kernel, self._gamma, X)
        return resolve(self.kernel, self._gamma, self.degree, self.coef0)

    def _training(self, X: Data, weights: Floats | None) -> Training:
        kernel = self._bind_kernel(X, weights)
        return Training(kernel, self._matrix(X), weights, self._resources())

    def _matrix(self, X: Data) -> Matrix:
        """What the native model reads of checked rows: themselves, or a callable's values."""
        if self._function is None:
            return borrow(X)
        values = self._call(self._function, X, self._function_rows)
        values = check_array(values, input_name="the kernel matrix", **NUMERIC)
        if values.shape != (shape := (_num_samples(X), _num_samples(self._function_rows))):
            raise ValueError(f"the kernel must give an array of shape {shape}, not {values.shape}")
        return borrow(values.toarray() if sp.issparse(values) else values)

    def _call(self, function: Callable[..., Any], X: Data, Y: Data) -> Data:
        return function(X, Y)

    def _query(self, X: Data) -> tuple[Matrix, Resources]:
        """The arguments of a native prediction."""
        return self._matrix(self._query_rows(X)), self._resources()


class KernelModel(KernelEstimator):
    """One native model: f(z) = Σ cᵢ k(xᵢ, z) + b for each output."""

    _model: _native.Model

    def _take(self, model: _native.Model) -> None:
        self._model = model
        self._take_report(model.report())

    def _fitted(self) -> _native.Model:
        self._require_fitted()
        return self._model

    def _outputs(self, X: Data) -> Floats:
        return self._fitted().outputs(*self._query(X))

    def _coefficients(self) -> Any:
        """The cᵢ as a sparse array, with a row for each output and a column for each xᵢ."""
        model = self._fitted()
        vectors, outputs, weights = model.terms()
        shape = len(model.intercepts()), len(model.support())
        return sp.csr_array((weights, (outputs, vectors)), shape=shape)

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        """The native model's vectors, in the order of `support_`."""
        return np.argsort(self._positions())

    def _positions(self) -> NDArray[Any]:
        return self._fitted().support()

    @cached_property
    def support_(self) -> NDArray[np.int32]:
        """The positions of the xᵢ among the training rows."""
        positions = self._positions()[self._order]
        return positions.astype(np.int32 if positions.max(initial=0) < 1 << 31 else np.int64)

    @cached_property
    def support_vectors_(self) -> Data:
        """The xᵢ. There are none for a precomputed or callable kernel."""
        vectors = from_parts(*self._fitted().vectors())
        return vectors[self._order] if vectors.shape[0] else vectors

    @cached_property
    def dual_coef_(self) -> Data:
        """The cᵢ, with a row for each output."""
        return self._coefficients().toarray()[:, self._order]

    @cached_property
    def intercept_(self) -> Floats:
        """The b of each output."""
        return self._fitted().intercepts()


class Classifier(ClassifierMixin, KernelModel):
    """A model whose labels may be of any type."""

    def predict(self, X: Data) -> NDArray[Any]:
        """The label of each row of `X`: the one with the top `decision_function`."""
        positions = self._fitted().classes(*self._query(X))
        return self.classes_[positions]

    def decision_function(self, X: Data) -> Floats:
        """A score for each class, or for two classes one score, positive for `classes_[1]`."""
        scores = self._fitted().class_scores(*self._query(X))
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _encode(self, y: Data) -> NDArray[np.intp]:
        """Sets `classes_`, and gives the position there of each label."""
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        self.classes_: NDArray[Any]
        self.classes_, positions = np.unique(y, return_inverse=True)
        return positions

    def _drop_weightless(self, positions: Data, weights: Floats | None) -> NDArray[np.uintp]:
        """Takes classes with no weight out of `classes_`, as deleting their rows would."""
        if weights is not None:
            is_kept = np.bincount(positions, weights) > 0
            self.classes_ = self.classes_[is_kept]
            positions = np.where(is_kept, np.cumsum(is_kept) - 1, 0)[positions]
        if len(self.classes_) < 2:
            found = (
                f"only one class, {self.classes_.tolist()[0]!r}"
                if len(self.classes_)
                else "no class"
            )
            raise ValueError(f"the rows that have weight hold {found}; a classifier needs two")
        return np.asarray(positions, np.uintp)


def draw_seed(random_state: Seed) -> int:
    """A seed for the native half."""
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))
