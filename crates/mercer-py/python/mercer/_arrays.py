"""Arrays on their way to and from the native half."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.utils import check_array
from sklearn.utils.validation import _check_sample_weight, _num_samples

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


class Quick(NamedTuple):
    """Rows that needed none of scikit-learn's checks, which outlast a small fit."""

    rows: Data
    # The names of the columns, if they have any.
    names: list[str]


def quick_rows(X: Data) -> Quick | None:
    """What `check_array` would make of a float matrix, or of a pandas frame of NumPy numbers."""
    if type(X) in (np.ndarray, sp.csr_matrix, sp.csr_array):
        is_ready = X.ndim == 2 and X.dtype in (np.float64, np.float32) and 0 not in X.shape
        return Quick(X, []) if is_ready else None
    if not _is_pandas(X, "DataFrame") or 0 in X.shape:
        return None
    dtypes, names = set(X.dtypes.to_numpy()), X.columns.tolist()
    name_types = set(map(type, names))
    has_clear_names = name_types in ({str}, {int}) and len(set(names)) == len(names)
    if not has_clear_names or not all(_is_of_kind(dtype, "biuf") for dtype in dtypes):
        return None
    dtype = np.float32 if np.result_type(*dtypes) == np.float32 else np.float64
    return Quick(X.to_numpy(dtype), names if str in name_types else [])


def quick_column(values: Data, kinds: str) -> NDArray[Any] | None:
    """An array or a pandas series as an array, if it is a vector of one of NumPy's `kinds`."""
    is_known = type(values) is np.ndarray or _is_pandas(values, "Series")
    if not is_known or values.ndim != 1 or not _is_of_kind(values.dtype, kinds):
        return None
    return values if type(values) is np.ndarray else values.to_numpy()


def checked_rows(X: Data, name: str, **options: Any) -> Data:
    """`X` as a float array or CSR matrix."""
    quick = quick_rows(X)
    if quick:
        return quick.rows
    return check_array(unmasked(X, name), input_name=name, **NUMERIC, **options)


def unmasked(values: Data, name: str) -> Data:
    """Refuses a mask, which NumPy's conversions would drop to expose the filler beneath."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        place = np.argwhere(np.ma.getmaskarray(values))[0].tolist()
        raise ValueError(f"{name}{place} is masked; fill in or drop the missing values")
    return values


def count_rows(X: Data) -> int:
    """The length of checked rows, or of whatever a callable kernel takes."""
    return int(X.shape[0] if getattr(X, "shape", None) else _num_samples(X))


def borrow(X: Data) -> Matrix:
    """Checked rows as the native half reads them. Their values are copied only if they are strided
    or unaligned, or sparse and out of order."""
    if not sp.issparse(X):
        is_whole = X.flags.forc and X.flags.aligned
        return np.asarray(X) if is_whole else np.array(X, order="C")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    stored = X.nnz
    columns, values = _narrowed(X.indices[:stored]), _in_one_piece(X.data[:stored])
    return X.shape[1], X.indptr.astype(np.uintp), columns, values


def as_vector(values: Data) -> Floats:
    """Numbers in one aligned piece."""
    return _in_one_piece(np.asarray(values, np.float64))


def as_columns(y: Data) -> Floats:
    """Targets with a column for each output."""
    return as_vector(y[:, None] if y.ndim == 1 else y)


def row_weights(sample_weight: Data, X: Data) -> Floats | None:
    """Checked weights, if there are any."""
    if sample_weight is None:
        return None
    weights = quick_column(unmasked(sample_weight, "sample_weight"), "biuf")
    is_aligned = weights is not None and len(weights) == count_rows(X)
    if weights is None or not (is_aligned and weights.min() >= 0 and 0 < weights.max() < np.inf):
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    return as_vector(weights)


def dense(values: Data) -> Data:
    """`values` with their zeros written out."""
    return values.toarray() if sp.issparse(values) else values


def csr(*parts: Any, **options: Any) -> Any:
    """A CSR matrix of the class that scikit-learn is configured to return."""
    is_array = get_config().get("sparse_interface") == "sparray"
    return (sp.csr_array if is_array else sp.csr_matrix)(*parts, **options)


def from_parts(shape: tuple[int, int], values: Floats, pattern: tuple[Any, Any] | None) -> Data:
    """The dense or sparse rows that the native half gave in pieces."""
    return values.reshape(shape) if pattern is None else csr((values, *pattern), shape=shape)


def _is_pandas(value: Data, name: str) -> bool:
    return type(value) is getattr(sys.modules.get("pandas"), name, None)


def _is_of_kind(dtype: object, kinds: str) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in kinds


def _in_one_piece(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.flags.c_contiguous and values.flags.aligned else values.copy()


def _narrowed(columns: NDArray[Any]) -> NDArray[np.uint32]:
    """SciPy does not check its indices, so one that is out of range must stay out of range."""
    if columns.dtype == np.int32:
        return _in_one_piece(columns).view(np.uint32)
    return np.minimum(columns.astype(np.uint64), np.iinfo(np.uint32).max).astype(np.uint32)
