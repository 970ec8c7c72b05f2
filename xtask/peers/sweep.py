"""The sweep's models, as a user of scikit-learn would build them, and in mercer's package."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy.sparse import issparse
from sklearn import svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import pairwise
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.extmath import row_norms
from threadpoolctl import threadpool_limits

from peers.jobs import MERCER, SKLEARN, Job, fit_and_predict, mercer_package
from peers.run import Attempt, Data, Run

COMPONENTS = 10
WARM_UP_ROWS = 40
# Up to this many rows, scikit-learn is tried on one thread too, which is often much quicker.
FEW_ROWS = 2000


def composite(x: Any, z: Any = None, gamma: float = 1.0) -> Any:
    """rbf × poly(degree=2) + γ linear, a whole matrix at a time."""
    products = gamma * pairwise.linear_kernel(x, z)
    return pairwise.rbf_kernel(x, z, gamma) * (products + 1) ** 2 + products


@dataclass
class Kernel:
    """A kernel by its name in scikit-learn, and as mercer's formula."""

    name: str
    gamma: float
    formula: str

    def __call__(self, x: Any, z: Any = None) -> Any:
        return pairwise.PAIRWISE_KERNEL_FUNCTIONS[self.name](x, z, gamma=self.gamma)

    def by_name(self) -> dict[str, Any]:
        return {"kernel": self.name, "gamma": self.gamma, "coef0": 1}

    def for_svm(self) -> dict[str, Any]:
        return self.by_name() if self.name in ("rbf", "poly") else {"kernel": self}


class OnFirstRows(TransformerMixin, BaseEstimator):
    """Nyström features on the first rows. On all of them, a linear model is the kernel model."""

    def __init__(self, kernel: Kernel, count: int | None = None) -> None:
        self.kernel = kernel
        self.count = count

    def fit(self, x: Any, _y: Any = None) -> "OnFirstRows":
        rows = x[: self.count]
        self.map_ = Nystroem(n_components=rows.shape[0], **self.kernel.by_name()).fit(rows)
        return self

    def transform(self, x: Any) -> Any:
        return self.map_.transform(x)


class Neighbours(BaseEstimator):
    """Nearest neighbours in the feature space of `poly` or `composite`, from all the distances."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def fit(self, x: Any, y: Any) -> "Neighbours":
        own = self.kernel.gamma * row_norms(x, squared=True)
        self.norms_ = (own + 1) ** 3 if self.kernel.name == "poly" else (own + 1) ** 2 + own
        # Its own fit checks and keeps the rows, but its search takes no such distance.
        KNeighborsClassifier(algorithm="brute").fit(x, y)
        self.x_, self.y_ = x, y
        return self

    def predict(self, x: Any) -> Any:
        # A query's own norm changes no order.
        nearest = np.argpartition(self.norms_ - 2 * self.kernel(x, self.x_), 5, axis=1)[:, :5]
        return self.y_[nearest].mean(axis=1) > 0.5


def _neighbours(kernel: Kernel) -> Any:
    metric = {"rbf": "euclidean", "laplacian": "manhattan"}.get(kernel.name)
    return KNeighborsClassifier(metric=metric, n_jobs=-1) if metric else Neighbours(kernel)


def _process(kernel: Kernel) -> Any:
    fixed = kernels.PairwiseKernel(kernel.gamma, "fixed", kernel.name)
    covariance = kernels.ConstantKernel() * fixed + kernels.WhiteKernel()
    return GaussianProcessRegressor(covariance, normalize_y=True)


def sweep(model: str, kernel: Kernel, landmarks: int) -> Job:
    """Stages "fit" and "predict" of one case."""
    # Its estimators then take `composite` by name, if they do not check their parameters.
    pairwise.PAIRWISE_KERNEL_FUNCTIONS["composite"] = composite
    pairwise.KERNEL_PARAMS["composite"] = frozenset(["gamma"])

    def linear(estimator: Any, count: int | None = None) -> Any:
        return make_pipeline(OnFirstRows(kernel, count), estimator)

    def attempts(data: Data) -> list[Attempt]:
        given = kernel.for_svm() | {"cache_size": 4096}
        first = {"landmarks": np.arange(min(landmarks, len(data.train.y)))}
        # LIBLINEAR would penalise an intercept, and so solve another problem.
        plain: dict[str, Any] = {"fit_intercept": False}
        # scikit-learn's estimator; the name and settings of ours, where the package has one.
        models: dict[str, tuple[Any, str | None, dict[str, Any]]] = {
            "svc": (svm.SVC(**given), "SVC", {}),
            "nu-svc": (svm.NuSVC(nu=0.3, **given), "NuSVC", {"nu": 0.3}),
            "svr": (svm.SVR(**given), "SVR", {}),
            "nu-svr": (svm.NuSVR(**given), "NuSVR", {}),
            "one-class": (svm.OneClassSVM(nu=0.1, **given), "OneClassSVM", {"nu": 0.1}),
            "ridge": (KernelRidge(**kernel.by_name()), "KernelRidge", {}),
            "logistic": (linear(LogisticRegression()), "KernelLogistic", {"alpha": 0.5}),
            "representer": (
                linear(svm.LinearSVC(**plain)),
                "RepresenterClassifier",
                plain | {"loss": "squared-hinge", "alpha": 0.5},
            ),
            "gp": (_process(kernel), "GaussianProcess", {"learn_kernel": False}),
            "knn": (_neighbours(kernel), None, {}),
            "pca": (
                KernelPCA(COMPONENTS, eigen_solver="arpack", **kernel.by_name()),
                "KernelPCA",
                {"n_components": COMPONENTS},
            ),
            "svc-landmarks": (linear(svm.LinearSVC(loss="hinge", **plain), landmarks), None, {}),
            "svr-landmarks": (linear(svm.LinearSVR(epsilon=0.1, **plain), landmarks), None, {}),
            "ridge-landmarks": (linear(Ridge(), landmarks), "LandmarkRidge", first),
            "logistic-landmarks": (
                linear(LogisticRegression(), landmarks),
                "LandmarkLogistic",
                first | {"alpha": 0.5},
            ),
        }
        theirs, name, settings = models[model]

        def work(estimator: Any, takes_sparse: bool, run: Run) -> None:
            if model == "pca":
                _fit_and_transform(estimator, run)
            else:
                is_sparse = takes_sparse and issparse(data.train.x)
                fit_and_predict(estimator, np.float64, is_sparse, run, WARM_UP_ROWS)

        def by_sklearn(threads: int | None, run: Run) -> None:
            warnings.simplefilter("ignore")
            with threadpool_limits(threads), sklearn.config_context(skip_parameter_validation=True):
                work(theirs, model != "gp", run)

        def by_mercer(run: Run) -> None:
            work(getattr(mercer_package(), str(name))(kernel=kernel.formula, **settings), True, run)

        threads = [1, None] if len(data.train.y) <= FEW_ROWS else [None]
        rivals = [Attempt(SKLEARN, partial(by_sklearn, count)) for count in threads]
        return [*rivals, Attempt(MERCER, by_mercer)] if name else rivals

    return attempts


def _fit_and_transform(pca: Any, run: Run) -> None:
    pca.fit(run.data.train.x[:WARM_UP_ROWS])
    run.time("fit", lambda: pca.fit(run.data.train.x))
    run.time("predict", lambda: pca.transform(run.data.test.x))
    run.score("value", pca.eigenvalues_.sum())
