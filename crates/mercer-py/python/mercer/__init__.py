"""Fast kernel methods as scikit-learn estimators.

>>> from mercer import SVC
>>> SVC(kernel="1 / (1 + sqdist(x, z))").fit([[0], [1], [4], [5]], list("aabb")).predict([[3]])
array(['b'], dtype='<U1')

`mercer.dask` has the estimators that fit on a cluster.
"""

from mercer._base import Report
from mercer._check import Claim, Derivation, KernelVerdict, check, check_kernel
from mercer._config import config_context, get_config, set_config
from mercer._features import ExactFeatures, Nystroem, RBFSampler
from mercer._gaussian import GaussianProcess
from mercer._kernels import pairwise_kernels
from mercer._logistic import KernelLogistic, LandmarkLogistic
from mercer._native import VERSION as __version__
from mercer._pca import KernelPCA
from mercer._representer import RepresenterClassifier, RepresenterRegressor
from mercer._ridge import KernelRidge, LandmarkRidge, RandomFeatureRidge
from mercer._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

__all__ = [
    "SVC",
    "SVR",
    "Claim",
    "Derivation",
    "ExactFeatures",
    "GaussianProcess",
    "KernelLogistic",
    "KernelPCA",
    "KernelRidge",
    "KernelVerdict",
    "LandmarkLogistic",
    "LandmarkRidge",
    "NuSVC",
    "NuSVR",
    "Nystroem",
    "OneClassSVM",
    "RBFSampler",
    "RandomFeatureRidge",
    "Report",
    "RepresenterClassifier",
    "RepresenterRegressor",
    "__version__",
    "check",
    "check_kernel",
    "config_context",
    "get_config",
    "pairwise_kernels",
    "set_config",
]
