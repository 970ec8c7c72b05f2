"""scikit-learn's own checks of an estimator, and its meta-estimators around ours."""

import inspect

import numpy as np
import pytest
from sklearn.base import BaseEstimator, is_classifier, is_outlier_detector
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_param_validation,
    estimator_checks_generator,
)

import mercer

EXPORTS = [getattr(mercer, name) for name in mercer.__all__]
CLASSES = [it for it in EXPORTS if inspect.isclass(it) and issubclass(it, BaseEstimator)]
THEIRS = dict(all_estimators())
TWINS = [cls for cls in CLASSES if cls.__name__ in THEIRS]


def checks():
    """What `check_estimator` runs. Weights equal repeats to 1e-7 only at a tight tolerance."""
    for cls in CLASSES:
        for estimator, check in estimator_checks_generator(cls()):
            name = check.func.__name__
            if "sample_weight_equivalence" in name and hasattr(estimator, "tol"):
                # One pair of classes in that check's data is too uneven for a nu above 0.35.
                estimator = cls(tol=1e-11, **({"nu": 0.3} if cls is mercer.NuSVC else {}))
            yield pytest.param(estimator, check, id=f"{cls.__name__}-{name}")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("estimator", "check"), list(checks()))
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cls", CLASSES)
def test_every_parameter_is_validated(cls):
    check_param_validation(cls.__name__, cls())
    # A fit checks only what is not a default.
    BaseEstimator._validate_params(cls())


@pytest.mark.parametrize("cls", CLASSES)
def test_the_names_of_columns_are_kept_and_compared(cls):
    check_dataframe_column_names_consistency(cls.__name__, cls())


@pytest.mark.parametrize("cls", TWINS)
def test_parameters_and_defaults_are_scikit_learns(cls):
    def described(cls):
        return {it.name: (it.default, it.kind) for it in inspect.signature(cls).parameters.values()}

    assert len(TWINS) == 9
    assert described(cls) == described(THEIRS[cls.__name__])


@pytest.mark.filterwarnings("ignore:n_components > n_samples")
@pytest.mark.parametrize("cls", CLASSES)
def test_a_search_over_a_pipeline_avoids_a_useless_width(cls, rows, targets):
    estimator = cls(kernel="rbf") if cls in (mercer.KernelRidge, mercer.KernelPCA) else cls()
    if hasattr(estimator, "n_components"):
        estimator.set_params(n_components=70, random_state=0)
    if cls is mercer.GaussianProcess:
        estimator.set_params(learn_kernel=False)
    steps = [StandardScaler(), estimator] + [Ridge(0.1)] * hasattr(estimator, "transform")
    y, scoring = (targets > 0 if is_classifier(estimator) else targets), None
    if is_outlier_detector(estimator):
        y, scoring = np.linalg.norm(rows, axis=1) < 2.5, "roc_auc"
    key = f"{cls.__name__.lower()}__gamma"
    useless = 1e-6 if cls is mercer.ExactFeatures else 1e4
    search = GridSearchCV(
        make_pipeline(*steps), {key: [useless, 0.2]}, scoring=scoring, cv=3, error_score="raise"
    )
    assert search.fit(rows, y).best_params_ == {key: 0.2}


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if is_classifier(cls())])
def test_classifiers_can_be_calibrated(cls, rows, labels):
    calibrated = CalibratedClassifierCV(cls(), ensemble=False, cv=3).fit(rows, labels)
    probabilities = calibrated.predict_proba(rows)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.mean(calibrated.classes_[probabilities.argmax(axis=1)] == labels) > 0.55
