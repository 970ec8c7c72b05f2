"""The base of the estimators that scikit-learn builds on `pairwise_kernels`."""

from collections.abc import Callable
from typing import Any, ClassVar

from mercer._arrays import Data
from mercer._base import Constraints, KernelEstimator, estimator
from mercer._kernels import pairwise_kernels


@estimator
class PairwiseEstimator(KernelEstimator):
    """A callable kernel here takes two rows and `kernel_params`, where an SVM's takes two sets."""

    gamma: float | str | None = None
    kernel_params: dict[str, Any] | None = None

    _parameter_constraints: ClassVar[Constraints] = {
        **KernelEstimator._parameter_constraints,
        "kernel_params": [dict, None],
    }

    def _takes_anything(self) -> bool:
        return False

    def _call(self, function: Callable[..., Any], X: Data, Y: Data) -> Data:
        n_jobs = getattr(self, "n_jobs", None)
        return pairwise_kernels(X, Y, function, n_jobs=n_jobs, **(self.kernel_params or {}))
