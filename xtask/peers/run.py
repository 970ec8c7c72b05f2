"""What a job works with: the row's data and a stopwatch."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_matrix

T = TypeVar("T")


@dataclass
class Split:
    """Samples, dense or CSR, and their targets."""

    x: Any
    y: Any


class Data:
    """The very arrays that mercer was given, and the rules that it was timed by."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = json.loads((folder / "manifest.json").read_text())
        self.repeats: dict[str, float] = manifest["repeats"]
        # Seconds after which a peer is cut off, for the stages that have a limit of their own.
        self.limits: dict[str, float] = manifest["limits"]
        self.train = self._split("train", **manifest["train"])
        self.test = self._split("test", **manifest["test"])

    def _split(self, name: str, shape: list[int], sparse: bool) -> Split:
        def read(part: str, dtype: str) -> Any:
            return np.fromfile(self.folder / f"{name}.{part}", dtype=dtype)

        values = read("values", "<f8")
        if sparse:
            parts = (values, read("columns", "<i4"), read("starts", "<i4"))
            return Split(csr_matrix(parts, shape=tuple(shape)), read("y", "<f8"))
        return Split(values.reshape(shape), read("y", "<f8"))


class Run:
    """One attempt at a job. It reports as it goes, since it may be cut off at any moment."""

    def __init__(self, data: Data, judge: Connection) -> None:
        self.data = data
        self._judge = judge

    def time(self, stage: str, work: Callable[[], T], per: float = 1) -> T:
        """Records the best time of `work`, divided by `per`. Quick work is repeated."""
        times: list[float] = []
        while True:
            self._judge.send(("start", stage, per))
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
            self._judge.send(("time", stage, times[-1] / per))
            enough = self.data.repeats["patience" if len(times) < 3 else "seconds"]
            if sum(times) >= enough or len(times) >= self.data.repeats["count"]:
                return result
            del result

    def score(self, kind: str, value: float) -> None:
        """Records the quality of the answer: "accuracy", "rmse", "likelihood" or "value"."""
        self._judge.send(("score", kind, float(value)))


@dataclass
class Attempt:
    """One peer with one choice of settings. A peer's time is that of its best attempt."""

    peer: str
    work: Callable[[Run], None]
    # Once an attempt is cut off, later ones with the same settings are not tried.
    settings: str | None = None
