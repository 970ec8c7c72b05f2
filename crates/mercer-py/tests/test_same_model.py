"""The same code gives the same model as scikit-learn, attribute by attribute."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import pairwise
from sklearn.utils import all_estimators

import mercer

THEIRS = dict(all_estimators())
KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"},
    {"kernel": "rbf", "gamma": 0.7},
]


def twins(name, *data, **params):
    return [cls(**params).fit(*data) for cls in (getattr(mercer, name), THEIRS[name])]


def dense(values):
    return values.toarray() if sp.issparse(values) else values


def assert_same_attributes(ours, theirs, atol):
    public = [name for name in vars(theirs) if name.endswith("_") and not name.startswith("_")]
    for name in public:
        mine, wanted = getattr(ours, name), getattr(theirs, name)
        assert sp.issparse(mine) == sp.issparse(wanted), name
        mine, wanted = np.asarray(dense(mine)), np.asarray(dense(wanted))
        assert (mine.shape, mine.dtype.kind) == (wanted.shape, wanted.dtype.kind), name
        if wanted.dtype.kind == "f":
            assert_allclose(mine, wanted, atol=atol, rtol=atol, err_msg=name)
        elif name != "n_iter_":
            assert_array_equal(mine, wanted, err_msg=name)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS[::2])
@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
def test_classifiers(name, kernel, classes, layout, rows, labels, queries):
    y = labels if classes == 4 else labels == "top"
    params = kernel | {"tol": 1e-8, "break_ties": True} | ({"nu": 0.3} if name == "NuSVC" else {})
    ours, theirs = twins(name, layout(rows), y, **params)
    assert_same_attributes(ours, theirs, 1e-3)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_array_equal(ours.predict(queries), theirs.predict(queries))
    for shape in ["ovr", "ovo"]:
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert_allclose(
            ours.decision_function(queries), theirs.decision_function(queries), atol=1e-4
        )


@pytest.mark.parametrize("class_weight", [None, "balanced", {"low": 3}])
def test_linear_weights_of_each_pair(class_weight, rows, labels):
    params = {"kernel": "linear", "tol": 1e-5, "class_weight": class_weight}
    ours, theirs = twins("SVC", rows[:100], labels[:100], **params)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", ["SVR", "NuSVR", "OneClassSVM"])
def test_machines_of_one_function(name, kernel, rows, targets, queries):
    ours, theirs = twins(name, rows, targets, tol=1e-8, **kernel)
    assert_same_attributes(ours, theirs, 1e-3)
    method = "score_samples" if name == "OneClassSVM" else "predict"
    assert_allclose(getattr(ours, method)(queries), getattr(theirs, method)(queries), atol=1e-4)


@pytest.mark.parametrize("alpha", [0.1, [0.1, 3.0, 0.1]])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian", "poly", "cosine"])
def test_kernel_ridge(kernel, alpha, rows, targets, queries, rng):
    y, weights = np.c_[targets, targets**2, rows[:, 0]], rng.uniform(0.5, 2, len(rows))
    ours, theirs = twins("KernelRidge", rows, y, weights, kernel=kernel, alpha=alpha)
    assert_same_attributes(ours, theirs, 1e-6)
    assert_allclose(ours.predict(queries), theirs.predict(queries), atol=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_kernel_pca(kernel, rows, queries):
    ours, theirs = twins(
        "KernelPCA", rows, kernel=kernel, n_components=4, fit_inverse_transform=True
    )
    assert_same_attributes(ours, theirs, 1e-5)
    scores = theirs.transform(queries)
    assert_allclose(ours.transform(queries), scores, atol=1e-5)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-5)


def test_kernel_pca_with_every_component(rows, queries):
    ours, theirs = twins("KernelPCA", rows, kernel="rbf")
    assert_same_attributes(ours, theirs, 1e-8)
    assert_allclose(ours.transform(queries), theirs.transform(queries), atol=1e-8)
    rounded = (rows @ rows.T).astype(np.float32)
    assert mercer.KernelPCA(kernel="precomputed").fit_transform(rounded).shape == rows.shape


def test_an_indefinite_kernel_works_where_the_data_allows(rows, targets, queries):
    params = {"kernel": "sigmoid", "gamma": 0.01, "coef0": 1}
    ours, theirs = twins("KernelPCA", rows, n_components=2, **params)
    assert_allclose(ours.transform(queries), theirs.transform(queries), atol=1e-6)
    ours, theirs = twins("KernelRidge", rows, targets, **params)
    assert_allclose(ours.predict(queries), theirs.predict(queries), atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "laplacian", "chi2", "cosine", "linear"])
def test_nystroem(kernel, rows, queries):
    ours, theirs = twins("Nystroem", abs(rows), kernel=kernel, n_components=4, random_state=3)
    assert_same_attributes(ours, theirs, 1e-7)
    assert_allclose(ours.transform(abs(queries)), theirs.transform(abs(queries)), atol=1e-7)


def test_nystroem_refuses_a_kernel_that_has_no_features():
    with pytest.raises(ValueError, match="not positive semidefinite"):
        mercer.Nystroem("sigmoid", gamma=1, coef0=0, n_components=2).fit([[1], [2]])


@pytest.mark.parametrize("count", [7, 8])
def test_rbf_sampler_follows_scikit_learns_formula(count, rows):
    ours, theirs = twins("RBFSampler", rows, n_components=count, random_state=0)
    assert ours.random_weights_.shape == theirs.random_weights_.shape
    theirs.random_weights_, theirs.random_offset_ = ours.random_weights_, ours.random_offset_
    assert_allclose(ours.transform(rows), theirs.transform(rows), atol=1e-12)


@pytest.mark.parametrize("params", [{}, {"gamma": 0.3, "degree": 2.5, "coef0": 2}, {"coef0": -1}])
@pytest.mark.parametrize("metric", list(pairwise.kernel_metrics()))
def test_pairwise_kernels(metric, params, rows, queries):
    arguments = abs(rows), abs(queries), metric
    assert_allclose(
        mercer.pairwise_kernels(*arguments, filter_params=True, **params),
        pairwise.pairwise_kernels(*arguments, filter_params=True, **params),
        rtol=1e-10,
        atol=1e-12,
    )


def test_landmark_ridge_is_nystroem_then_ridge(rows, targets, queries):
    features = THEIRS["Nystroem"](gamma=0.2, n_components=30, random_state=0).fit(rows)
    theirs = Ridge(0.5).fit(features.transform(rows), targets)
    ours = mercer.LandmarkRidge(alpha=0.5, gamma=0.2, landmarks=features.component_indices_)
    predicted = ours.fit(rows, targets).predict(queries)
    assert_allclose(predicted, theirs.predict(features.transform(queries)), atol=1e-5)
    assert_array_equal(ours.support_vectors_, rows[np.sort(features.component_indices_)])
    values = pairwise.rbf_kernel(queries, ours.support_vectors_, gamma=0.2)
    assert_allclose(values @ ours.dual_coef_[0] + ours.intercept_, predicted)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("count", [50, 500])
def test_random_feature_ridge_is_the_sampler_then_ridge(
    count, intercept, rows, targets, queries, rng
):
    params = {"gamma": 0.2, "n_components": count, "random_state": 1}
    weights = rng.integers(3, size=len(rows))
    features = mercer.RBFSampler(**params).fit(rows)
    theirs = Ridge(0.5, fit_intercept=intercept).fit(features.transform(rows), targets, weights)
    ours = mercer.RandomFeatureRidge(alpha=0.5, fit_intercept=intercept, **params)
    ours.fit(rows, targets, weights)
    assert_allclose(ours.coef_[0], theirs.coef_, atol=1e-9)
    assert_allclose(ours.predict(queries), theirs.predict(features.transform(queries)), atol=1e-9)


@pytest.mark.parametrize("cls", [mercer.KernelLogistic, mercer.LandmarkLogistic])
def test_logistic_is_logistic_regression_on_exact_features(cls, rows, labels, queries):
    features = mercer.ExactFeatures(degree=2, gamma=0.5).fit(rows)
    theirs = LogisticRegression(C=2, tol=1e-10, solver="newton-cholesky")
    theirs.fit(features.transform(rows), labels)
    ours = cls(kernel="poly", degree=2, gamma=0.5, alpha=0.25, tol=1e-9).fit(rows, labels)
    wanted = theirs.predict_proba(features.transform(queries))
    assert_allclose(ours.predict_proba(queries), wanted, atol=1e-6)


def test_gaussian_process(rows, targets, queries):
    ours = mercer.GaussianProcess(kernel="rbf(sigma=1)", normalize_y=False).fit(rows, targets)
    theirs = GaussianProcessRegressor(1.0 * RBF() + WhiteKernel(), alpha=0).fit(rows, targets)
    likelihood = theirs.log_marginal_likelihood_value_
    assert ours.log_marginal_likelihood_value_ == pytest.approx(likelihood, abs=1e-4)
    sigma = float(ours.kernel_.removeprefix("rbf(sigma=").removesuffix(")"))
    assert_allclose([ours.amplitude_, sigma, ours.noise_], np.exp(theirs.kernel_.theta), rtol=1e-2)
    mean, deviation = ours.predict(queries, return_std=True)
    assert_allclose((mean, deviation), theirs.predict(queries, return_std=True), atol=1e-3)
    _, of_function = ours.predict(queries, return_std=True, with_noise=False)
    assert_allclose(deviation**2 - of_function**2, ours.noise_)


def test_the_representer_models_are_the_svms_and_quantiles(rows, targets, labels, queries):
    ours = mercer.RepresenterClassifier(alpha=0.25, tol=1e-10).fit(rows, labels)
    theirs = THEIRS["SVC"](C=2, tol=1e-8).fit(rows, labels)
    assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=1e-3)
    ours = mercer.RepresenterRegressor(loss="epsilon", epsilon=0.3, alpha=0.25, tol=1e-10)
    theirs = THEIRS["SVR"](C=2, epsilon=0.3, tol=1e-8).fit(rows, targets)
    assert_allclose(ours.fit(rows, targets).predict(queries), theirs.predict(queries), atol=1e-3)
    upper = mercer.RepresenterRegressor(loss="quantile", quantile=0.8, alpha=10).fit(rows, targets)
    assert np.mean(targets < upper.predict(rows)) == pytest.approx(0.8, abs=0.04)


def test_exact_features_of_a_formula(rows):
    formula = "poly(degree=2) * cosine + 0.5 * anova(degree=2)"
    features = mercer.ExactFeatures(formula).fit_transform(rows)
    wanted = mercer.pairwise_kernels(rows, metric=formula)
    assert_allclose(features @ features.T, wanted, atol=1e-10)
    names = mercer.ExactFeatures().fit(rows[:, :2]).get_feature_names_out(["a", "b"])
    assert list(names) == ["1", "√2·a", "√2·b", "a^2", "√2·a·b", "b^2"]
    with pytest.raises(ValueError, match="no exact map is known for rbf"):
        mercer.ExactFeatures("rbf").fit(rows)
