"""What the peers do. A row names its job as an expression over this module and scikit-learn's
estimators, such as `supervised(SVC(C=10))`. A job maps the row's data to a list of attempts."""

import contextlib
import importlib
import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas
from joblib.externals.loky import get_reusable_executor
from scipy.sparse import issparse
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import pairwise, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline

from peers.run import Attempt, Data, Run

Job = Callable[[Data], list[Attempt]]

SKLEARN = "scikit-learn"
MERCER = "mercer.py"
ONEDAL_SVMS = {"SVC", "NuSVC", "SVR", "NuSVR"}
WARM_UP_ROWS = 300
SINGLE_ROWS = 50


def supervised(estimator: Any) -> Job:
    """Stages "fit" and "predict", scored on the test rows, by every peer that has the estimator."""
    name = type(estimator).__name__

    def with_cache(megabytes: int) -> dict[str, Any]:
        params: dict[str, Any] = estimator.get_params(deep=False)
        return params | {"cache_size": megabytes} if "cache_size" in params else params

    def onedal(dtype: type, cache: int, sparse: bool, run: Run) -> None:
        twin = getattr(importlib.import_module("sklearnex.svm"), name)(**with_cache(cache))
        with onedal_must_run():
            fit_and_predict(twin, dtype, sparse, run)

    def with_single_rows(estimator: Any, sparse: bool, run: Run) -> None:
        fit_and_predict(estimator, np.float64, sparse, run)
        query = _convert(run.data.test.x[:SINGLE_ROWS], np.float64, sparse)
        rows = [query[k : k + 1] for k in range(query.shape[0])]
        run.time("one row", lambda: [estimator.predict(row) for row in rows], per=len(rows))

    def mercer(run: Run) -> None:
        with_single_rows(_twin(estimator), issparse(run.data.train.x), run)

    def attempts(data: Data) -> list[Attempt]:
        layouts = _layouts(data.train.x)
        precisions = {"f32": np.float32, "f64": np.float64} if name in ONEDAL_SVMS else {}
        roomy = type(estimator)(**with_cache(4096))
        # The likely winner goes first, since it sets the time that the rest must beat.
        return [
            *(
                Attempt(
                    f"oneDAL {precision}",
                    partial(onedal, dtype, cache, sparse),
                    f"{cache} {sparse}",
                )
                for (precision, dtype), sparse, cache in product(
                    precisions.items(), layouts, [8192, 200]
                )
            ),
            *([Attempt("LIBSVM", one_row)] if (data.folder / "libsvm.model").exists() else []),
            *(Attempt(SKLEARN, partial(with_single_rows, roomy, s)) for s in layouts),
            Attempt(MERCER, mercer),
        ]

    return attempts


def one_row(run: Run) -> None:
    """LIBSVM's library call on mercer's model, with the rows already in its own form."""
    bindings = importlib.import_module("libsvm.svm")
    model = bindings.libsvm.svm_load_model(bytes(run.data.folder / "libsvm.model"))
    rows = _convert(run.data.test.x[:SINGLE_ROWS], np.float64, sparse=False)
    nodes = [bindings.gen_svm_nodearray(row.tolist())[0] for row in rows]
    predict = bindings.libsvm.svm_predict
    run.time("one row", lambda: [predict(model, row) for row in nodes], per=len(nodes))


def three_untuned_fits(estimator: Any) -> Job:
    """Stage "fit": three times the best time of one fit by scikit-learn."""

    def work(run: Run) -> None:
        train = run.data.train
        x = _convert(train.x, np.float64, sparse=False)
        run.time("fit", lambda: estimator.fit(x, train.y), per=1 / 3)

    return only(f"{SKLEARN} × 3", work)


def grid_search(folds: int, within: float) -> Job:
    """Stage "search": the points of `grid.json`, with row i in fold i mod `folds`. The score is
    the number of points whose accuracy is `within` that of mercer, which the file also holds."""

    def work(module: str, dtype: type, run: Run) -> None:
        train, ours = run.data.train, json.loads((run.data.folder / "grid.json").read_text())
        x, y = _convert(train.x, dtype, sparse=False), train.y.astype(np.int64)
        svc = importlib.import_module(module).SVC()
        points = [{"gamma": [gamma], "C": [c]} for gamma, c, _ in ours]
        split = PredefinedSplit(np.arange(len(y)) % folds)
        # Their tracker would warn of the scratch files that it removes after them.
        os.environ["PYTHONWARNINGS"] = "ignore"
        # This starts the workers, which load their libraries.
        GridSearchCV(svc, points[:2], cv=split, n_jobs=2, refit=False).fit(x, y)
        search = GridSearchCV(svc, points, cv=split, n_jobs=2, refit=False)
        theirs = run.time("search", lambda: search.fit(x, y)).cv_results_["mean_test_score"]
        if module == "sklearn.svm":
            run.score("value", np.sum(np.abs(theirs - np.array(ours)[:, 2]) <= within))
        get_reusable_executor().shutdown()

    return lambda _data: [
        Attempt(SKLEARN, partial(work, "sklearn.svm", np.float64)),
        Attempt("oneDAL f32", partial(work, "sklearnex.svm", np.float32), "oneDAL"),
        Attempt("oneDAL f64", partial(work, "sklearnex.svm", np.float64), "oneDAL"),
    ]


def call(
    stage: str, function: Callable[[Any], Any], score: Callable[[Any], float] | None = None
) -> Job:
    """One stage: a function of the training samples. Its `score` must equal mercer's."""

    def work(run: Run) -> None:
        result = run.time(stage, lambda: function(run.data.train.x))
        if score:
            run.score("value", score(result))

    return only(SKLEARN, work)


def substrings(length: int) -> Job:
    """One stage: counting the substrings of texts, which the samples hold as ASCII codes."""

    def work(run: Run) -> None:
        texts = [row.tobytes().decode() for row in run.data.train.x.astype(np.uint8)]
        counter = CountVectorizer(analyzer="char", ngram_range=(length, length))
        run.score("value", run.time("transform", lambda: counter.fit_transform(texts)).nnz)

    return only(SKLEARN, work)


def kernel_matrix(gamma: float) -> Job:
    """One stage: the RBF kernel of the training samples with themselves."""

    def ours(x: Any) -> Any:
        return mercer_package().pairwise_kernels(x, metric="rbf", gamma=gamma)

    theirs = partial(pairwise.rbf_kernel, gamma=gamma)
    return beside(call("matrix", theirs, np.sum), call("matrix", ours, np.sum))


def components(pca: Any) -> Job:
    """One stage: a kernel PCA, scored by the sum of its eigenvalues."""

    def fitting(fit: Callable[[Any], Any]) -> Job:
        return call("fit", fit, lambda fitted: fitted.eigenvalues_.sum())

    return beside(fitting(pca.fit), fitting(lambda x: _twin(pca).fit(x)))


def beside(theirs: Job, ours: Job) -> Job:
    """The peers' job, and one that does the same with mercer's Python package."""
    return lambda data: theirs(data) + [Attempt(MERCER, attempt.work) for attempt in ours(data)]


def on_landmarks(count: int, gamma: float, estimator: Any) -> Job:
    """A linear estimator on the Nyström features of an RBF kernel."""
    steps = make_pipeline(Nystroem(gamma=gamma, n_components=count, random_state=0), estimator)

    def ours(run: Run) -> None:
        shared = {"gamma": gamma, "n_components": count, "tol": 1e-6, "random_state": 0}
        if is_regressor(estimator):
            twin = mercer_package().LandmarkRidge(alpha=estimator.alpha, **shared)
        else:
            twin = mercer_package().LandmarkLogistic(alpha=0.5 / estimator.C, **shared)
        fit_and_predict(twin, np.float64, False, run)

    theirs = partial(fit_and_predict, steps, np.float64, False)
    return beside(only(SKLEARN, theirs), only(MERCER, ours))


def gaussian() -> Job:
    """A Gaussian process that learns its amplitude, its RBF kernel's length and its noise."""

    def likelihood(process: Any, run: Run) -> Any:
        run.time("fit", lambda: process.fit(run.data.train.x, run.data.train.y))
        run.time("predict", lambda: process.predict(run.data.test.x, return_std=True))
        return process.log_marginal_likelihood_value_

    def theirs(run: Run) -> None:
        kernel = kernels.ConstantKernel() * kernels.RBF() + kernels.WhiteKernel()
        process, y = GaussianProcessRegressor(kernel, normalize_y=True), run.data.train.y
        # Its likelihood is that of the standardised targets.
        run.score("likelihood", likelihood(process, run) - len(y) * np.log(y.std()))

    def ours(run: Run) -> None:
        run.score("likelihood", likelihood(mercer_package().GaussianProcess(gamma=0.5), run))

    return beside(only(SKLEARN, theirs), only(MERCER, ours))


def read_csv() -> Job:
    """One stage: pandas reads the file that mercer read."""
    return _read("pandas", lambda path: pandas.read_csv(path)["y"])


def read_libsvm() -> Job:
    """One stage: scikit-learn reads the file that mercer read."""
    return _read(SKLEARN, lambda path: load_svmlight_file(path)[1])


def _read(peer: str, labels: Callable[[str], Any]) -> Job:
    def work(run: Run) -> None:
        run.score("value", run.time("read", lambda: labels(str(run.data.folder / "data"))).sum())

    return only(peer, work)


def polynomial_identity(degree: int, dimension: int) -> Job:
    """SymPy expands the inner product of weighted monomials, less the polynomial kernel."""

    def work(run: Run) -> None:
        sympy = importlib.import_module("sympy")
        x, z = (sympy.symbols(f"{name}:{dimension}") for name in "xz")
        weights = sympy.multinomial_coefficients(dimension + 1, degree)

        def features(point: Any) -> list[Any]:
            return [
                sympy.sqrt(weight) * sympy.prod(map(pow, point, powers))
                for powers, weight in weights.items()
            ]

        def dot(left: Any, right: Any) -> Any:
            return sympy.Add(*(a * b for a, b in zip(left, right, strict=True)))

        def expand() -> Any:
            # Otherwise a repeat would only look its answer up.
            sympy.core.cache.clear_cache()
            return sympy.expand(dot(features(x), features(z)) - (1 + dot(x, z)) ** degree)

        if run.time("prove", expand) != 0:
            raise RuntimeError("the identity does not expand to 0")

    return only("SymPy", work)


def only(peer: str, work: Callable[[Run], None]) -> Job:
    """Any work at all, by one peer."""
    return lambda _data: [Attempt(peer, work)]


def fit_and_predict(
    estimator: Any, dtype: type, sparse: bool, run: Run, warm_up_rows: int = WARM_UP_ROWS
) -> None:
    """Times an estimator on data that is already in the form that it likes."""
    train, test = run.data.train, run.data.test
    x, query = (_convert(split.x, dtype, sparse) for split in (train, test))
    y = train.y.astype(dtype if is_regressor(estimator) else np.int64)
    # So few rows may make the settings infeasible, but load the libraries all the same.
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        clone(estimator).fit(x[:warm_up_rows], y[:warm_up_rows]).predict(query[:warm_up_rows])
    run.time("fit", lambda: estimator.fit(x, y))
    predicted = run.time("predict", lambda: estimator.predict(query))
    if is_regressor(estimator):
        run.score("rmse", root_mean_squared_error(test.y, predicted))
    else:
        run.score("accuracy", np.mean(predicted == test.y))


@contextlib.contextmanager
def onedal_must_run() -> Iterator[None]:
    """Fails unless oneDAL did the work: it can hand a call to scikit-learn without a word."""
    messages: list[str] = []

    def check(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        if "fallback" in messages[-1]:
            raise RuntimeError(messages[-1])
        return False

    logger = logging.getLogger("sklearnex")
    logger.setLevel(logging.INFO)
    logger.addFilter(check)
    yield
    if not any("fit: running accelerated version" in message for message in messages):
        raise RuntimeError("oneDAL did not report a fit")


def mercer_package() -> Any:
    """Imported late, since it is installed only for `--python`."""
    return importlib.import_module("mercer")


def _twin(estimator: Any) -> Any:
    return getattr(mercer_package(), type(estimator).__name__)(**estimator.get_params(deep=False))


def _layouts(x: Any) -> list[bool]:
    """Whether to pass `x` sparse: both ways are tried where either might be quicker."""
    if not issparse(x):
        return [False]
    return [False, True] if x.nnz > 0.01 * x.shape[0] * x.shape[1] else [True]


def _convert(x: Any, dtype: type, sparse: bool) -> Any:
    return (x.toarray() if issparse(x) and not sparse else x).astype(dtype, copy=False)
