"""Gaussian process regression."""

from typing import Literal, Self, overload

import numpy as np
from sklearn.base import RegressorMixin

from mercer import _native
from mercer._arrays import Data, Floats, as_vector
from mercer._kernel_models import KernelModel
from mercer._parameters import Flag, NonNegative, Positive, estimator


@estimator
class GaussianProcess(RegressorMixin, KernelModel):
    """y = f(x) + ε, where f has the covariance `amplitude` × kernel and ε the variance `noise`.

    Parameters
    ----------
    kernel, gamma, degree, coef0
        As for `SVC`, with `coef0=1`. The numbers in the kernel are where the search starts.
    amplitude, noise : float, optional
        In squared units of y. By default they maximise the marginal likelihood.
    learn_kernel : bool, default=True
        Whether the positive numbers in the kernel's formula do so too.
    normalize_y : bool, default=True
        Whether f varies about the mean of y, or about 0.
    tol : float, default=1e-6
        The search ends when a step promises to add less than this to the log likelihood.

    Attributes
    ----------
    kernel_ : the formula with the numbers that were learnt; `kernel` itself if it has none
    amplitude_, noise_, log_marginal_likelihood_value_ : float
    support_, support_vectors_, dual_coef_, intercept_ : the mean, as for `SVR`
    report_ : Report
    """

    amplitude: Positive | None = None
    noise: NonNegative | None = None
    learn_kernel: Flag = True
    normalize_y: Flag = True
    tol: Positive = 1e-6

    def fit(self, X: Data, y: Data) -> Self:
        """Fits to a number for each row."""
        with self._fitting():
            X, y = self._training_pairs(X, y)
            learn, normalize = bool(self.learn_kernel), bool(self.normalize_y)
            model, self.amplitude_, self.noise_, formula = _native.fit_gaussian(
                self._training(X, None),
                as_vector(y),
                (self.amplitude, self.noise, learn, normalize, self.tol),
            )
            self._take(model)
            self.kernel_ = formula or self.kernel
            self.log_marginal_likelihood_value_ = -self.report_.objective
        return self

    @overload
    def predict(self, X: Data, return_std: Literal[False] = False) -> Floats: ...

    @overload
    def predict(
        self, X: Data, return_std: Literal[True], *, with_noise: bool = True
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: Data, return_std: bool = False, *, with_noise: bool = True
    ) -> Floats | tuple[Floats, Floats]:
        """The mean at each row of `X`, and if asked the standard deviation: that of a new
        observation, or without the noise that of f itself. It needs a name or a formula as the
        kernel."""
        if not return_std:
            return self._outputs(X)[:, 0]
        mean, of_function, of_observation = self._fitted().beliefs(*self._query(X))
        return mean, np.sqrt(of_observation if with_noise else of_function)
