"""Runs a job's attempts one at a time, each in its own process, and cuts off the losers."""

import contextlib
import math
import multiprocessing
import os
import signal
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sklearn.utils import all_estimators

from peers import jobs, sweep
from peers.run import Attempt, Data, Run

# No stage is cut off sooner, so that a peer that fits slowly can still show its prediction.
GRACE_SECONDS = 4.0
LONGEST_SECONDS = 60.0

# What the expression of a job may name.
NAMES: dict[str, Any] = {**vars(sweep), **dict(all_estimators()), **vars(jobs)}


@dataclass
class Result:
    """One peer's best over its attempts. `cut` has the limits that it ran past."""

    times: dict[str, float] = field(default_factory=dict)
    cut: dict[str, float] = field(default_factory=dict)
    score: dict[str, float] | None = None
    failed: bool = False


def race(folder: Path, job: str, python: bool) -> list[dict[str, Any]]:
    """The result of each peer at `job`, and of mercer's own Python package if `python`."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["peers.race", "sklearnex.svm"])
    results: dict[str, Result] = defaultdict(Result)
    losers: set[str] = set()
    data = Data(folder)
    for index, attempt in enumerate(_attempts(job, data)):
        if attempt.settings in losers or (attempt.peer == jobs.MERCER and not python):
            continue
        receiver, sender = processes.Pipe(duplex=False)
        process = processes.Process(target=_work, args=(folder, job, index, sender))
        process.start()
        sender.close()
        best = _best_times(results)
        limits = {} if attempt.peer == jobs.MERCER else data.limits
        finished = False
        try:
            finished = _watch(receiver, results[attempt.peer], best, limits)
        finally:
            if not finished and process.pid:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
        if not finished and attempt.settings:
            losers.add(attempt.settings)
        process.join()
        if finished and process.exitcode != 0:
            print(f"{attempt.peer} ended with status {process.exitcode}", file=sys.stderr)
            results[attempt.peer].failed = True
    return [{"name": peer, **asdict(result)} for peer, result in results.items()]


def _attempts(job: str, data: Data) -> list[Attempt]:
    attempts: list[Attempt] = eval(job, NAMES)(data)
    return attempts


def _work(folder: Path, job: str, index: int, judge: Connection) -> None:
    # In a group of its own, an attempt is cut off together with any workers that it starts.
    os.setpgrp()
    data = Data(folder)
    _attempts(job, data)[index].work(Run(data, judge))


def _best_times(results: dict[str, Result]) -> dict[str, float]:
    best: dict[str, float] = defaultdict(lambda: math.inf)
    for result in results.values():
        for stage, seconds in result.times.items():
            best[stage] = min(best[stage], seconds)
    return best


def _watch(
    attempt: Connection, result: Result, best: dict[str, float], limits: dict[str, float]
) -> bool:
    """Adds an attempt's reports to `result`. False if it must be cut off."""
    stage, limit, per = "set-up", LONGEST_SECONDS, 1.0
    while attempt.poll(limit):
        try:
            event, name, value = attempt.recv()
        except EOFError:
            return True
        stage, limit, per = "set-up", LONGEST_SECONDS, 1.0
        if event == "start":
            stage, per = name, value
            limit = min(limits.get(stage) or max(best[stage] * per, GRACE_SECONDS), LONGEST_SECONDS)
        elif event == "time":
            result.times[name] = min(value, result.times.get(name, math.inf))
        else:
            result.score = {name: value}
    result.cut[stage] = min(limit / per, result.cut.get(stage, math.inf))
    return False
