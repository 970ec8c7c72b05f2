import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def rows(rng):
    return rng.normal(size=(120, 5))


@pytest.fixture
def queries(rng, rows):
    return rng.normal(size=(30, rows.shape[1]))


@pytest.fixture
def targets(rng, rows):
    return np.sin(rows[:, 0]) + rows[:, 1] * rows[:, 2] + 0.1 * rng.normal(size=len(rows))


@pytest.fixture
def labels(targets):
    quartiles = np.quantile(targets, [0.25, 0.5, 0.75])
    return np.array(["low", "fair", "good", "top"])[np.digitize(targets, quartiles)]
