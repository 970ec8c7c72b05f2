"""A pytest plug-in that runs scikit-learn's installed tests with our estimators swapped in.

`test_swapped.py` runs it. Each test that does not pass as it stands is listed here, with why.
"""

import inspect
import re

import pytest
from sklearn import decomposition, kernel_approximation, kernel_ridge, svm
from sklearn.metrics import pairwise

import mercer

OURS = {
    svm: ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"],
    kernel_ridge: ["KernelRidge"],
    decomposition: ["KernelPCA"],
    kernel_approximation: ["Nystroem", "RBFSampler"],
    pairwise: ["pairwise_kernels"],
}

# These run with the text of each expected error or warning left unchecked, and must then pass.
WORDING = {
    "test_hasattr_predict_proba",
    "test_negative_sample_weights_mask_all_samples",
    "test_negative_weights_svc_leave_just_one_label",
    "test_nystroem_callable",
    "test_nystroem_precomputed_kernel",
    "test_precomputed_kernel_not_psd",
}

# These must fail. A name with a bracket stands for only the cases that start so.
DIFFERENT = {
    # Private internals.
    "test_tweak_params": "sets _dual_coef_",
    "test_svc_raises_error_internal_representation": "sets _n_support",
    "test_libsvm_convergence_warnings": "counts LIBSVM's steps: two of ours reach the optimum",
    "test_timeout": "counts LIBSVM's steps: one of ours reaches the optimum",
    "test_negative_weight_equal_coeffs[partial-mask-label-2-NuSVR": (
        "needs LIBSVM's steps, which land on the optimum here: ours stop within tol of it"
    ),
    "test_precomputed_kernel_not_psd[randomized": "that solver orders eigenvalues by magnitude",
    # Deprecated options.
    "test_probability_raises_futurewarning": "probability=True is not deprecated here",
    "test_svc_nusvc_probA_probB_deprecated": "there is no probA_ or probB_",
    # The differences in docs/python.md.
    "test_svc_ovr_tie_breaking": "tied votes",
    "test_negative_weights_svc_leave_two_labels[partial-mask-label-1": "negative weights",
    "test_negative_weight_equal_coeffs[partial-mask-label-1": "negative weights",
    "test_svr_errors": "a callable's matrix of the wrong shape is refused by fit already",
    "test_svc_nonfinite_params": "the RBF kernel of huge values is 0 or 1, not an overflow",
    "test_n_iter_libsvm[42-4-NuSVC": "a nu that leaves no margin is an error",
    "test_nystroem_approximation": "indefinite landmarks (sigmoid, additive_chi2) are an error",
}


def pytest_configure():
    for module, names in OURS.items():
        for name in names:
            setattr(module, name, getattr(mercer, name))


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if concerns_us(item)]
    for item in items:
        for name, reason in DIFFERENT.items():
            if item.originalname == name or ("[" in name and item.name.startswith(name)):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.fixture(autouse=True)
def any_wording(request, monkeypatch):
    if request.node.originalname in WORDING:
        raises, warns = pytest.raises, pytest.warns
        monkeypatch.setattr(pytest, "raises", lambda kind, match=None: raises(kind))
        monkeypatch.setattr(pytest, "warns", lambda kind, match=None: warns(kind))


def concerns_us(item):
    """Whether a test names something that was swapped, in its body or its parameters."""
    names = "|".join(name for names in OURS.values() for name in names)
    source = inspect.getsource(item.function)
    return bool(re.search(rf"\b({names})\b", source))
