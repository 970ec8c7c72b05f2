"""A pytest plug-in that runs scikit-learn's installed tests with our estimators in place of its own.

Each test that we do not pass as it stands is listed here with the reason. `test_swapped.py` runs it.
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
WORDING = {}

# These must fail. A name with a bracket stands for only the cases that start so.
DIFFERENT = {}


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
