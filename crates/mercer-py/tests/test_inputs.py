"""Every form of data and kernel gives the same model, and bad input a message."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import validate_data

import mercer
from mercer._arrays import NUMERIC, quick_rows
from test_conventions import CLASSES

TAKE_ANY_KERNEL = [
    cls for cls in CLASSES if hasattr(cls, "kernel") and cls is not mercer.ExactFeatures
]
CAUCHY = "1 / (1 + sqdist(x, z)/4)"


def with_indices(dtype):
    def convert(x):
        matrix = sp.csr_array(x)
        matrix.indices, matrix.indptr = matrix.indices.astype(dtype), matrix.indptr.astype(dtype)
        return matrix

    return convert


def untidy(x):
    """Each value stored as two halves, with the columns falling."""
    tidy = sp.csr_array(x[:, ::-1])
    parts = np.repeat(tidy.data / 2, 2), np.repeat(x.shape[1] - 1 - tidy.indices, 2)
    return sp.csr_array((*parts, 2 * tidy.indptr), shape=x.shape)


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def unaligned_csr(x):
    matrix = sp.csr_array(x)
    matrix.data, matrix.indices = unaligned(matrix.data), unaligned(matrix.indices)
    return matrix


FORMS = {
    "fortran": np.asfortranarray,
    "f32": lambda x: x.astype(np.float32),
    "fortran f32": lambda x: np.asfortranarray(x, np.float32),
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "big-endian": lambda x: x.astype(">f8"),
    "unaligned": unaligned,
    "integers": lambda x: x.astype(int),
    "lists": np.ndarray.tolist,
    "frame": lambda x: pd.DataFrame(x, columns=list("abcde")),
    "nullable frame": lambda x: pd.DataFrame(x).convert_dtypes(),
    "mixed frame": lambda x: pd.DataFrame(x).astype({0: np.int8, 1: np.float32}),
    "sparse frame": lambda x: pd.DataFrame(x).astype(pd.SparseDtype(float, 0)),
    "nothing masked": np.ma.masked_invalid,
    "unaligned csr": unaligned_csr,
    "big-endian indices": with_indices(">i4"),
    "csr32": with_indices(np.int32),
    "csr64": with_indices(np.int64),
    "csr f32": lambda x: sp.csr_matrix(x, dtype=np.float32),
    "csc": sp.csc_array,
    "untidy csr": untidy,
}


def made(cls, **params):
    estimator = cls(**params)
    tight = {"tol": 1e-9, "random_state": 0, "n_components": 20, "learn_kernel": False}
    return estimator.set_params(**{k: v for k, v in tight.items() if hasattr(estimator, k)})


def answers(estimator, x):
    methods = ["decision_function", "transform", "predict"]
    return next(getattr(estimator, name)(x) for name in methods if hasattr(estimator, name))


def cauchy(x, z):
    x, z, is_pair = np.atleast_2d(x), np.atleast_2d(z), np.ndim(x) == 1
    values = 1 / (1 + ((x[:, None] - z[None]) ** 2).sum(axis=2) / 4)
    return values.item() if is_pair else values


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "cls", [mercer.SVR, mercer.KernelRidge, mercer.Nystroem, mercer.RBFSampler]
)
def test_the_form_of_the_data_changes_nothing(cls, form, rows, targets, queries):
    x, z, convert = rows.round(), queries.round(), FORMS[form]
    wanted = answers(made(cls).fit(x, targets), z)
    assert_allclose(answers(made(cls).fit(convert(x), targets), convert(z)), wanted, atol=1e-6)


@pytest.mark.parametrize("form", ["fortran", "f32", "fortran f32", "frame", "csr32"])
def test_data_is_not_copied(form, rng):
    model = mercer.SVR().fit(FORMS[form](rng.normal(size=(20, 5))), rng.normal(size=20))
    x = FORMS[form](rng.normal(size=(200_000, 5)))
    tracemalloc.start()
    model.predict(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * 5 * 200_000


@pytest.mark.parametrize("cls", TAKE_ANY_KERNEL)
def test_a_formula_a_callable_and_a_matrix_agree_and_pickle(cls, rows, targets, queries):
    x, y = rows[:40], (targets[:40] > 0 if is_classifier(cls()) else targets[:40])
    wanted = answers(made(cls, kernel=CAUCHY).fit(x, y), queries)
    for kernel, train, test in [
        (CAUCHY, x, queries),
        (cauchy, x, queries),
        ("precomputed", cauchy(x, x), cauchy(queries, x)),
    ]:
        model = made(cls, kernel=kernel).fit(train, y)
        assert_allclose(answers(model, test), wanted, atol=1e-4)
        assert_array_equal(answers(pickle.loads(pickle.dumps(model)), test), answers(model, test))


@pytest.mark.parametrize("cls", TAKE_ANY_KERNEL)
def test_a_formula_that_is_no_kernel_is_refused(cls, rows, targets):
    with pytest.raises(ValueError, match="is not a kernel"):
        made(cls, kernel="exp(-dist(x, z)^3)").fit(rows, targets > 0)


@pytest.mark.parametrize("cls", TAKE_ANY_KERNEL)
def test_a_lopsided_kernel_matrix_is_refused_but_a_rounded_one_is_not(cls, rows, targets, rng):
    values = cauchy(rows, rows)
    with pytest.raises(ValueError, match="must be symmetric"):
        made(cls, kernel="precomputed").fit(np.tril(values), targets > 0)
    rounded = values * rng.uniform(1 - 1e-7, 1 + 1e-7, values.shape)
    made(cls, kernel="precomputed").fit(rounded, targets > 0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_layout_of_precomputed_queries_changes_no_bit(dtype, rows, targets, rng):
    model = mercer.SVR(kernel="precomputed").fit(cauchy(rows, rows), targets)
    values = cauchy(rng.normal(size=(3000, 5)), rows).astype(dtype)
    assert_array_equal(model.predict(values), model.predict(np.asfortranarray(values)))


def test_a_masked_value_is_refused_with_its_place(rows, targets):
    x, y = np.ma.array(rows), np.ma.array(targets)
    model = mercer.SVR().fit(x, y)
    x[7, 2] = y[9] = np.ma.masked
    for call in [model.predict, mercer.RBFSampler().fit, mercer.pairwise_kernels]:
        with pytest.raises(ValueError, match=r"X\[7, 2\] is masked"):
            call(x)
    with pytest.raises(ValueError, match=r"y\[9\] is masked"):
        model.fit(rows, y)
    with pytest.raises(ValueError, match=r"sample_weight\[9\] is masked"):
        model.fit(rows, targets, abs(y))


@pytest.mark.parametrize("names", [list("abc"), range(3)])
@pytest.mark.parametrize("dtypes", ["ddd", "fff", "fb?", "fqd", "qqq", "eee", "???"])
def test_the_quick_reading_of_a_frame_is_scikit_learns(dtypes, names, rows):
    frame = pd.DataFrame(rows[:, :3], columns=names).astype(dict(zip(names, dtypes, strict=True)))
    quick, plain = quick_rows(frame), mercer.SVC()
    assert_array_equal(quick.rows, validate_data(plain, frame, **NUMERIC), strict=True)
    assert quick.names == list(getattr(plain, "feature_names_in_", []))


@pytest.mark.parametrize("cls", [mercer.Nystroem, mercer.RBFSampler, mercer.ExactFeatures])
def test_float32_features_are_the_rounded_float64_ones(cls, rng):
    x = rng.normal(size=(60_000, 5)).astype(np.float32)
    model = made(cls).fit(x[:100])
    wanted = model.transform(x.astype(float)).astype(np.float32)
    assert_allclose(model.transform(x), wanted, rtol=1e-6, atol=1e-12, strict=True)


def test_a_bad_float32_row_has_its_place_among_all_the_rows():
    x = np.ones((60_000, 2), np.float32)
    model = made(mercer.Nystroem, kernel="chi2").fit(x[:100])
    x[-1, 1] = -1
    with pytest.raises(ValueError, match="row 59999, column 1"):
        model.transform(x)


def test_a_wide_sparse_index_does_not_wrap_around(rows, targets):
    x = with_indices(np.int64)(rows)
    x.indices[-1] += 1 << 32
    with pytest.raises(ValueError, match="row 119.*only 5 columns"):
        mercer.SVR().fit(x, targets)


def test_gamma_fills_the_widths_that_a_formula_leaves_out(rows):
    assert_array_equal(
        mercer.pairwise_kernels(rows, metric="rbf + 2*laplacian * rbf(gamma=1)", gamma=0.25),
        mercer.pairwise_kernels(rows, metric="rbf(0.25) + 2*laplacian(0.25) * rbf(gamma=1)"),
    )


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_labels_from_a_frame_come_back_as_they_were(dtype, rows, labels):
    predicted = mercer.SVC().fit(rows, pd.Series(labels, dtype=dtype)).predict(rows)
    assert list(predicted) == list(mercer.SVC().fit(rows, labels).predict(rows))


def test_a_class_with_no_weight_is_as_if_deleted(rows, labels, queries):
    is_kept = labels != "good"
    weighted = mercer.SVC(tol=1e-9, class_weight="balanced").fit(rows, labels, is_kept)
    deleted = mercer.SVC(tol=1e-9, class_weight="balanced").fit(rows[is_kept], labels[is_kept])
    assert_array_equal(weighted.classes_, deleted.classes_)
    assert_array_equal(weighted.support_, np.flatnonzero(is_kept)[deleted.support_])
    assert_allclose(answers(weighted, queries), answers(deleted, queries), atol=1e-7)


def test_a_pickle_holds_a_checked_model_file_and_nothing_twice(rows, labels):
    model = mercer.SVC(probability=True, random_state=0).fit(rows, labels)
    saved = pickle.dumps(model)
    assert_array_equal(pickle.loads(saved).predict_proba(rows), model.predict_proba(rows))
    assert_array_equal(pickle.loads(saved).dual_coef_, model.dual_coef_)
    assert model.support_vectors_.size
    assert len(pickle.dumps(model)) == len(saved)
    value = model.support_vectors_[0, 0].tobytes()
    with pytest.raises(ValueError, match="checksum"):
        pickle.loads(saved.replace(value, bytes(8)))


def test_a_refit_forgets_the_earlier_one_even_if_it_fails(rows, labels):
    model = mercer.SVC().fit(pd.DataFrame(rows, columns=list("abcde")), labels)
    assert model.support_vectors_.shape[1] == 5
    assert model.fit(rows[:, :2], labels).support_vectors_.shape[1] == 2
    assert not hasattr(model, "feature_names_in_")
    with pytest.raises(ValueError, match="only one class, 'top'"):
        model.fit(rows, ["top"] * len(rows))
    assert not hasattr(model, "n_features_in_")
    with pytest.raises(NotFittedError):
        model.predict(rows)


def test_a_subclass_keeps_its_own_fitted_attributes(rows, labels):
    class Centred(mercer.SVC):
        def fit(self, X, y):
            self.mean_ = X.mean(axis=0)
            return super().fit(X - self.mean_, y)

    assert Centred(C=2).fit(rows, labels).mean_.shape == (5,)


def test_errors_name_the_place_and_the_cause(rows, labels, targets):
    spoilt = rows.copy()
    spoilt[7, 2] = np.nan
    for x in [spoilt, np.asfortranarray(spoilt), sp.csr_array(spoilt), pd.DataFrame(spoilt)]:
        with pytest.raises(ValueError, match="row 7, column 2: NaN"):
            mercer.SVC().fit(x, labels)
    with pytest.raises(ValueError, match=r"(?s)rfb.*\^\^\^"):
        mercer.SVC(kernel="1 + rfb").fit(rows, labels)
    with pytest.raises(ValueError, match="Negative"):
        mercer.SVR().fit(rows, targets, sample_weight=-np.ones(len(rows)))
    with pytest.raises(ValueError, match="overflows"):
        mercer.SVR(kernel="linear").fit(rows * 1e160, targets)
    with pytest.raises(ValueError, match=r"shape \(120, 120\), not \(120, 5\)"):
        mercer.SVR(kernel=lambda x, z: x).fit(rows, targets)
    with pytest.raises(ValueError, match="raise alpha"):
        mercer.KernelRidge(kernel="precomputed").fit(-2 * np.eye(len(rows)), targets)
    with pytest.raises(ZeroDivisionError):
        mercer.SVR(kernel=lambda x, z: 1 / 0).fit(rows, targets)
    with mercer.config_context(memory=1000), pytest.raises(MemoryError, match="set_config"):
        mercer.GaussianProcess().fit(rows, targets)


def test_what_a_fit_has_to_say_is_a_warning(rows, targets):
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        assert mercer.SVR(max_iter=3).fit(rows, targets).fit_status_ == 1
    with pytest.warns(UserWarning, match="no support vectors"):
        mercer.SVR(epsilon=100).fit(rows, targets)
    with pytest.warns(UserWarning, match="number of unique classes"):
        mercer.SVC().fit(rows, np.arange(len(rows)))


def test_the_tolerance_of_a_regression_suits_small_and_large_targets(rows, targets, queries):
    wanted = mercer.SVR(tol=1e-10).fit(rows, targets).predict(queries)
    for unit, error in [(1e-6, 1e-8), (1e3, 1e-2)]:
        model = mercer.SVR(C=unit, epsilon=0.1 * unit).fit(rows, unit * targets)
        assert_allclose(model.predict(queries), unit * wanted, atol=error, rtol=0)


def test_the_package_says_that_it_is_typed():
    assert (Path(mercer.__file__).parent / "py.typed").exists()
