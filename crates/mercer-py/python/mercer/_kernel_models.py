"""The bases of the estimators that take a kernel."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from mercer import _native
from mercer._arrays import Data, Floats, Matrix, borrow, checked_rows, count_rows, dense, from_parts
from mercer._base import Estimator
from mercer._config import Resources
from mercer._kernels import (
    PRECOMPUTED,
    Kernel,
    needs_screening,
    pairwise_kernels,
    parameters_of,
    refuse_indefinite,
    require_symmetric,
    resolve,
)
from mercer._parameters import Finite, Gamma, KernelChoice, NonNegative, estimator


class Training(NamedTuple):
    """What every native fit takes. With no kernel, `x` holds kernel values."""

    kernel: Kernel | None
    x: Matrix
    weights: Floats | None
    resources: Resources


@estimator
class KernelEstimator(Estimator):
    """An estimator whose kernel is a name, a formula, "precomputed" or a function of two sets."""

    kernel: KernelChoice = "rbf"
    gamma: Gamma = "scale"
    degree: NonNegative = 3
    coef0: Finite = 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == PRECOMPUTED
        return tags

    def _training_rows(self, X: Data) -> Data:
        return X if self._takes_anything() else super()._training_rows(X)

    def _query_rows(self, X: Data) -> Data:
        self._require_fitted()
        return X if self._takes_anything() else super()._query_rows(X)

    def _takes_anything(self) -> bool:
        """Whether `X` is for a callable to judge: it may hold strings, graphs or anything else."""
        return callable(self.kernel)

    def _training(self, X: Data, weights: Floats | None, basis: Data = None) -> Training:
        """Fixes the kernel for the training rows `X`, and gives the arguments of a native fit to
        them, or to only those in `basis`."""
        basis, kernel = X if basis is None else basis, None
        self._function = self.kernel if callable(self.kernel) else None
        self._function_rows = basis if callable(self.kernel) else None
        if isinstance(self.kernel, str) and self.kernel != PRECOMPUTED:
            kernel = self._bind(self.kernel, X, weights)
        inputs = self._inputs(basis)
        if kernel is None:
            require_symmetric(inputs)
        return Training(kernel, borrow(inputs), weights, self._resources())

    def _bind(self, kernel: str, X: Data, weights: Floats | None) -> Kernel:
        gamma, degree, coef0 = self._kernel_numbers()
        self._gamma = self._width(gamma, X, weights) if "gamma" in parameters_of(kernel) else 1.0
        if needs_screening(kernel):
            non_negative = _native.is_non_negative(borrow(X), self._resources())
            refuse_indefinite(Kernel(kernel, self._gamma), X.shape[1], non_negative)
        return resolve(kernel, self._gamma, degree, coef0)

    def _kernel_numbers(self) -> tuple[Gamma, float, float]:
        return self.gamma, self.degree, self.coef0

    def _inputs(self, X: Data) -> Data:
        """The rows themselves, or a callable's values."""
        if self._function is None:
            return X
        values = self._call(self._function, X, self._function_rows)
        values = checked_rows(values, "the kernel matrix")
        if values.shape != (shape := (count_rows(X), count_rows(self._function_rows))):
            raise ValueError(f"the kernel must give an array of shape {shape}, not {values.shape}")
        return dense(values)

    def _call(self, function: Callable[..., Any], X: Data, Y: Data) -> Data:
        return function(X, Y)


@estimator
class PairwiseEstimator(KernelEstimator):
    """A callable kernel here takes two rows and `kernel_params`, where an SVM's takes two sets."""

    gamma: Gamma = None
    kernel_params: Annotated[dict[str, Any], dict] | None = None

    def _takes_anything(self) -> bool:
        return False

    def _call(self, function: Callable[..., Any], X: Data, Y: Data) -> Data:
        n_jobs = getattr(self, "n_jobs", None)
        return pairwise_kernels(X, Y, function, n_jobs=n_jobs, **(self.kernel_params or {}))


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
        if y.dtype.kind not in "biufU":
            check_classification_targets(y)
        self.classes_: NDArray[Any] = np.unique(y)
        # That check outlasts a small fit, so numbers get it only if they look like no labels.
        has_fractions = y.dtype.kind == "f" and not all(it.is_integer() for it in self.classes_)
        if has_fractions or 2 * len(self.classes_) > len(y):
            check_classification_targets(y)
        return np.asarray(self.classes_.searchsorted(y))

    def _drop_weightless(self, positions: Data, weights: Floats | None) -> NDArray[np.uintp]:
        """Takes classes with no weight out of `classes_`, as deleting their rows would."""
        if weights is not None:
            is_kept = np.bincount(positions, weights) > 0
            self.classes_ = self.classes_[is_kept]
            positions = np.where(is_kept, np.cumsum(is_kept) - 1, 0)[positions]
        if len(labels := self.classes_.tolist()) < 2:
            found = f"only one class, {labels[0]!r}" if labels else "no class"
            raise ValueError(f"the rows that have weight hold {found}; a classifier needs two")
        return np.asarray(positions, np.uintp)
