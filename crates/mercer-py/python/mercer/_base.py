"""What every estimator shares: checking its input, and the life of a fit."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.validation import check_is_fitted, validate_data

from mercer import _native
from mercer._arrays import (
    NUMERIC,
    Data,
    Floats,
    Matrix,
    borrow,
    count_rows,
    dense,
    quick_column,
    quick_rows,
    unmasked,
)
from mercer._config import Resources, resources
from mercer._kernels import default_gamma


@dataclass(frozen=True)
class Report:
    """How a fit ended: an estimator's `report_`."""

    method: str
    converged: bool
    iterations: int
    objective: float
    gap: float
    notes: list[str]


class Estimator(BaseEstimator):
    """Fitted attributes that only restate the model are cached properties, so a fit does not pay
    for them and a pickle does not hold them."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]]
    # What one fit may set and the next might not.
    _forgotten: ClassVar[tuple[str, ...]] = (
        "_is_fitted",
        "_model",
        "feature_names_in_",
        "n_features_in_",
    )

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

    def _validate_params(self) -> None:
        # Defaults need no check, and checking them all would be a third of a small fit.
        cls, rules = type(self), self._parameter_constraints
        given = {
            name: value
            for name, value in vars(self).items()
            if name in rules and value is not getattr(cls, name, ...)
        }
        validate_parameter_constraints(rules, given, cls.__name__)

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
        quick = quick_rows(X)
        if not quick:
            return validate_data(self, unmasked(X, "X"), **NUMERIC)
        self.n_features_in_ = quick.rows.shape[1]
        if quick.names:
            self.feature_names_in_ = np.array(quick.names, object)
        return quick.rows

    def _training_pairs(self, X: Data, y: Data, *, multi_output: bool = False) -> tuple[Data, Data]:
        targets = quick_column(y, "biufU")
        if targets is None:
            targets = dense(validate_data(self, y=unmasked(y, "y"), multi_output=multi_output))
        X = self._training_rows(X)
        if len(targets) != count_rows(X):
            check_consistent_length(X, targets)
        return X, targets

    def _query_rows(self, X: Data) -> Data:
        self._require_fitted()
        quick, names = quick_rows(X), list(vars(self).get("feature_names_in_", ()))
        if quick and (quick.rows.shape[1], quick.names) == (self.n_features_in_, names):
            return quick.rows
        return validate_data(self, unmasked(X, "X"), reset=False, **NUMERIC)

    def _inputs(self, X: Data) -> Data:
        """What the native model reads of checked rows."""
        return X

    def _query(self, X: Data) -> tuple[Matrix, Resources]:
        """The arguments of a native prediction."""
        return borrow(self._inputs(self._query_rows(X))), self._resources()

    def _width(self, gamma: float | str | None, X: Data, weights: Floats | None) -> float:
        """`gamma` as a number."""
        if gamma == "scale":
            return _native.pooled_gamma(borrow(X), weights, self._resources())
        if gamma == "auto":
            return 1 / int(X.shape[1])
        if gamma is None:
            return default_gamma(getattr(self, "kernel", "rbf"), X.shape[1])
        return float(gamma)

    def _take_report(self, fields: dict[str, Any]) -> None:
        self.report_ = Report(**fields)
        for note in self.report_.notes:
            warnings.warn(f"{type(self).__name__}: {note}", UserWarning, stacklevel=2)
