"""The threads and the memory that mercer may use in this process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import NamedTuple

from mercer._native import DEFAULT_MEMORY

# The settings of the process, then those of each open `config_context`. Those of different
# threads may close in any order.
_layers: dict[object, dict[str, int]] = {None: {"threads": 0, "memory": DEFAULT_MEMORY}}


class Resources(NamedTuple):
    """What one native call may use. No threads means one for each core."""

    threads: int
    memory: int


def get_config() -> dict[str, int]:
    """The values of `set_config` that are in force."""
    return {name: value for layer in list(_layers.values()) for name, value in layer.items()}


def set_config(*, threads: int | None = None, memory: int | None = None) -> None:
    """Sets the resources of every later call in this process. Neither changes an exact model.

    Parameters
    ----------
    threads : int, optional
        0, the default, means `OMP_NUM_THREADS` if that is set, as it is in the workers of joblib
        and Dask, and otherwise every core.
    memory : int, optional
        The bytes that a fit may use beyond its data; 4 GiB by default.
    """
    changes = _checked(threads, memory)
    for layer in list(_layers.values()):
        layer.update(changes)


@contextmanager
def config_context(*, threads: int | None = None, memory: int | None = None) -> Iterator[None]:
    """`set_config` for the length of a `with` block."""
    key = object()
    _layers[key] = _checked(threads, memory)
    try:
        yield
    finally:
        del _layers[key]


def resources(n_jobs: int | None = None) -> Resources:
    """The configured resources, with `n_jobs` threads if that is positive."""
    config = get_config()
    threads = int(n_jobs) if n_jobs is not None and n_jobs > 0 else config["threads"]
    inherited = os.environ.get("OMP_NUM_THREADS", "")
    if not threads and inherited.isdecimal():
        threads = min(int(inherited), os.cpu_count() or 1)
    return Resources(threads, config["memory"])


def _checked(threads: int | None, memory: int | None) -> dict[str, int]:
    changes: dict[str, int] = {}
    for name, value, least in [("threads", threads, 0), ("memory", memory, 1)]:
        if value is None:
            continue
        if not isinstance(value, Integral) or not least <= int(value) < 1 << 63:
            raise ValueError(f"{name} must be a whole number from {least}, but is {value!r}")
        changes[name] = int(value)
    return changes
