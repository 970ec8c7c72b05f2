"""Arrays on their way to and from the native half."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.utils.validation import _check_sample_weight

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]
# An array, a sparse matrix, a frame or nested lists; or, for a callable kernel, what that takes.
Data: TypeAlias = Any
# A contiguous array, or the width, row starts, columns and values of a CSR matrix.
Matrix: TypeAlias = NDArray[Any] | tuple[int, NDArray[np.uintp], NDArray[np.uint32], NDArray[Any]]

# For `check_array`. The native half finds a value that is not finite, and says where it is.
NUMERIC: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}


def is_plain(X: Data) -> bool:
    """Whether `check_array` would give `X` back as it is."""
    is_matrix = type(X) in (np.ndarray, sp.csr_matrix, sp.csr_array) and X.ndim == 2
    return is_matrix and X.dtype in (np.float64, np.float32) and 0 not in X.shape


def borrow(X: Data) -> Matrix:
    """Checked data as the native half reads it. Its values are copied only if they are strided,
    or sparse and out of order."""
    if not sp.issparse(X):
        is_whole = X.flags.forc and X.flags.aligned
        return np.asarray(X) if is_whole else np.array(X, order="C")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    columns = np.ascontiguousarray(X.indices[: X.nnz])
    columns = columns.view(np.uint32) if columns.itemsize == 4 else columns.astype(np.uint32)
    return X.shape[1], X.indptr.astype(np.uintp), columns, np.ascontiguousarray(X.data[: X.nnz])


def as_vector(values: Data) -> Floats:
    """Numbers in one aligned piece."""
    return np.require(values, np.float64, ["CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def as_columns(y: Data) -> Floats:
    """Targets with a column for each output."""
    return as_vector(y[:, None] if y.ndim == 1 else y)


def row_weights(sample_weight: Data, X: Data) -> Floats | None:
    """Checked weights, if there are any."""
    if sample_weight is None:
        return None
    checked = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    return as_vector(checked)


def csr(*parts: Any, **options: Any) -> Any:
    """A CSR matrix of the class that scikit-learn is configured to return."""
    is_array = get_config().get("sparse_interface") == "sparray"
    return (sp.csr_array if is_array else sp.csr_matrix)(*parts, **options)


def from_parts(shape: tuple[int, int], values: Floats, pattern: tuple[Any, Any] | None) -> Data:
    """The dense or sparse rows that the native half gave in pieces."""
    return values.reshape(shape) if pattern is None else csr((values, *pattern), shape=shape)
