"""What our own linear models in feature space share: a penalty, and perhaps landmarks."""

from typing import Annotated, Any

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.random import sample_without_replacement

from mercer._arrays import Data, Floats, Positions, count_rows
from mercer._kernel_models import KernelModel
from mercer._parameters import Count, Flag, NonNegative, Positive, Seed, draw_seed, estimator


@estimator
class Penalised(KernelModel):
    """Minimises Σ weight × loss + alpha ‖f‖²."""

    alpha: NonNegative = 1.0
    fit_intercept: Flag = True
    tol: Positive = 1e-6

    def _penalty(self) -> tuple[float, bool, float]:
        return self.alpha, bool(self.fit_intercept), self.tol


@estimator
class OnLandmarks(Penalised):
    """Confines f to the span of the kernel functions of some training rows."""

    n_components: Count = 1000
    landmarks: Annotated[Any, StrOptions({"uniform", "pivoted"}), "array-like"] = "uniform"
    random_state: Seed = None

    def _choose_landmarks(self, X: Data, weights: Floats | None) -> list[int] | dict[str, int]:
        if not isinstance(self.landmarks, str):
            positions = self._given_landmarks(count_rows(X))
        elif self.landmarks == "pivoted":
            return {"pivoted": self.n_components, "seed": draw_seed(self.random_state)}
        else:
            rows = np.arange(count_rows(X)) if weights is None else np.flatnonzero(weights)
            positions = rows[self._draw_landmarks(len(rows))]
        return list(positions.tolist())

    def _draw_landmarks(self, count: int) -> Positions:
        """Rising positions among `count` rows. They depend on nothing else but the seed, so rows
        that are spread over a cluster get the same ones."""
        wanted = min(self.n_components, count)
        return np.sort(sample_without_replacement(count, wanted, random_state=self.random_state))

    def _given_landmarks(self, count: int) -> Positions:
        positions = np.asarray(self.landmarks)
        is_list = positions.ndim == 1 and positions.size and positions.dtype.kind in "iu"
        if not is_list or positions.min() < 0 or positions.max() >= count:
            raise ValueError(f"landmarks must be a list of row positions from 0 to {count - 1}")
        return np.unique(positions).astype(np.intp)
