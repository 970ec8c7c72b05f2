"""From `kernel=`, `gamma=` and the rest to a formula, and from a formula to a matrix."""

import math
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercer import _native
from mercer._arrays import Data, borrow, checked_rows, dense
from mercer._config import resources

PRECOMPUTED = "precomputed"

# The share of its largest value by which a matrix may differ from its transpose: float32 arithmetic
# can leave this much.
_ASYMMETRY = 1e-3
_COMPARED_ROWS = 32

_CHI2 = "sum(k = 1..dim(x), div_or_zero((x[k] - z[k])^2, x[k] + z[k]))"

# scikit-learn's names, and the parameters that each reads.
_PARAMETERS: dict[str, tuple[str, ...]] = {
    "additive_chi2": (),
    "chi2": ("gamma",),
    "cosine": (),
    "laplacian": ("gamma",),
    "linear": (),
    "poly": ("gamma", "degree", "coef0"),
    "polynomial": ("gamma", "degree", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}


class Kernel(NamedTuple):
    """A formula, the γ of each width that it leaves open, and whether it refuses negative data."""

    formula: str
    gamma: float = 1.0
    non_negative: bool = False


@lru_cache(maxsize=256)
def needs_screening(kernel: str) -> bool:
    """Whether it is a formula that is not a kernel at sight. scikit-learn's names are taken on
    trust, as they are there."""
    return kernel not in _PARAMETERS and _native.needs_screening(kernel)


@lru_cache(maxsize=256)
def parameters_of(kernel: str) -> tuple[str, ...]:
    """Which of `gamma`, `degree` and `coef0` a name or a formula reads."""
    if kernel in _PARAMETERS:
        return _PARAMETERS[kernel]
    return ("gamma",) if _native.has_open_width(kernel) else ()


def default_gamma(kernel: object, n_features: int) -> float:
    """What scikit-learn means by `gamma=None`."""
    return 1.0 if kernel == "chi2" else 1.0 / n_features


def resolve(kernel: str, gamma: float, degree: float = 3, coef0: float = 1) -> Kernel:
    """A name as scikit-learn means it. Anything else is a formula already.

    The formula language's own names refuse γ = 0 and fractional degrees, and mark some kernels as
    indefinite whatever the data. Those cases are written out, so that the data decides."""
    gamma, degree, coef0 = float(gamma), float(degree), float(coef0)
    power = int(degree) if degree.is_integer() else degree
    match kernel:
        case "poly" | "polynomial" if gamma > 0 and coef0 >= 0 and degree.is_integer():
            return Kernel(f"poly(degree={power}, gamma={gamma}, coef0={coef0})")
        case "poly" | "polynomial":
            return Kernel(f"({gamma} * dot(x, z) + ({coef0}))^{power}")
        case "sigmoid":
            return Kernel(f"tanh({gamma} * dot(x, z) + ({coef0}))")
        case "additive_chi2":
            return Kernel(f"-{_CHI2}", non_negative=True)
        case "rbf" | "laplacian" | "chi2" if gamma == 0:
            return Kernel("1")
    return Kernel(kernel, gamma)


def refuse_indefinite(kernel: Kernel, dimension: int, non_negative: bool) -> None:
    """Fails, with the witness, if a formula is shown to be no kernel on such points."""
    if witness := _witness(kernel, dimension, non_negative):
        raise ValueError(
            f"{kernel.formula} is not a kernel. To fit it anyway, pass its values from "
            f"pairwise_kernels with kernel='precomputed'.\n{witness}"
        )


def require_symmetric(values: Data) -> None:
    """Fails if a square matrix is lopsided beyond rounding, since a solver may read either half.
    Reading every column could outlast the fit, so it compares a spread of rows with theirs."""
    if values.shape[0] != values.shape[1]:
        raise ValueError(f"a precomputed kernel matrix must be square, but is {values.shape}")
    step = -(-values.shape[0] // _COMPARED_ROWS)
    rows, columns = (dense(part) for part in (values[::step], values[:, ::step].T))
    with np.errstate(all="ignore"):
        gaps = abs(rows - columns)
    if gaps.max() > _ASYMMETRY * abs(rows).max():
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        raise ValueError(
            f"the kernel matrix must be symmetric, but has {rows[i, j]} at [{i * step}, {j}] and "
            f"{columns[i, j]} at [{j}, {i * step}]; (K + K.T) / 2 would be"
        )


@lru_cache(maxsize=256)
def _witness(kernel: Kernel, dimension: int, non_negative: bool) -> str | None:
    verdict = _native.check_kernel(kernel, dimension, non_negative)
    return str(verdict["text"]) if verdict["verdict"] == "refuted" else None


def pairwise_kernels(
    X: Data,
    Y: Data = None,
    metric: str | Callable[..., Any] = "linear",
    *,
    filter_params: bool = False,
    n_jobs: int | None = None,
    **kwds: Any,
) -> NDArray[Any]:
    """The kernel of each row of `X` with each row of `Y`, as `sklearn.metrics.pairwise_kernels`.

    Parameters
    ----------
    X, Y : array-like or sparse matrix
        A sample to a row. `Y` is `X` by default.
    metric : str or callable, default="linear"
        One of scikit-learn's names, a formula, "precomputed", or a function of two rows.
    filter_params : bool, default=False
        Whether to drop those of `kwds` that the kernel does not read, instead of refusing them.
    n_jobs : int, optional
        Threads; by default as `mercer.set_config` has it.
    **kwds
        `gamma`, `degree` and `coef0`, or the arguments of a callable.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        It is float32 if both are, but is always computed in float64.
    """
    if not isinstance(metric, str) or metric == PRECOMPUTED:
        # Not at the top, where every import of mercer would pay for it.
        from sklearn.metrics import pairwise_kernels as by_pairs

        values: NDArray[Any] = by_pairs(X, Y, metric, n_jobs=n_jobs, **kwds)
        return values
    known = parameters_of(metric)
    if not filter_params and (unknown := sorted(set(kwds) - set(known))):
        raise TypeError(f"the kernel {metric!r} has no parameter {unknown[0]!r}")
    given = {name: kwds[name] for name in known if kwds.get(name) is not None}
    for name, value in given.items():
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise ValueError(f"{name} must be a finite number, but is {value!r}")

    X = checked_rows(X, "X")
    Y = X if Y is None else checked_rows(Y, "Y")
    if X.shape[1] != Y.shape[1]:
        raise ValueError(f"X has {X.shape[1]} features, but Y has {Y.shape[1]}")
    kernel = resolve(metric, **({"gamma": default_gamma(metric, X.shape[1])} | given))
    out = np.empty((X.shape[0], Y.shape[0]), np.result_type(X.dtype, Y.dtype))
    _native.fill_kernel_matrix(kernel, borrow(X), borrow(Y), out, resources(n_jobs))
    return out
