"""scikit-learn's own tests, from its installed package, with our estimators swapped in."""

import os
import re
import subprocess
import sys
from pathlib import Path

MODULES = [
    "sklearn.svm.tests.test_svm",
    "sklearn.svm.tests.test_sparse",
    "sklearn.tests.test_kernel_ridge",
    "sklearn.tests.test_kernel_approximation",
    "sklearn.decomposition.tests.test_kernel_pca",
    "sklearn.metrics.tests.test_pairwise",
]


def test_scikit_learns_own_tests_pass(tmp_path):
    # In a process of its own, since the swap is for good.
    path = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "swap", "-p", "no:cacheprovider", "--pyargs"]
        + MODULES,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 250
