"""Verdicts on derivations and on kernels: proved, refuted with a witness, or unknown."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from mercer import _native
from mercer._kernels import Kernel

Verdict: TypeAlias = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True, repr=False)
class _Judged:
    """It prints as its `text`, and is true only if it is proved."""

    verdict: Verdict
    text: str

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Claim(_Judged):
    """One claim. `step` is its first refuted relation, or else its first unknown one, counted from
    1. `witness` has the values that refute it, by name."""

    name: str
    step: int | None
    witness: dict[str, str]


@dataclass(frozen=True, repr=False)
class Derivation(_Judged):
    """All the claims of a text, with the worst of their verdicts. Index it by name or position."""

    claims: tuple[Claim, ...]

    def __getitem__(self, key: str | int) -> Claim:
        if isinstance(key, int):
            return self.claims[key]
        return {claim.name: claim for claim in self.claims}[key]

    def __iter__(self) -> Iterator[Claim]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.claims)


@dataclass(frozen=True, repr=False)
class KernelVerdict(_Judged):
    """Whether a formula is positive semidefinite. If it is proved, `rules` are the steps. If it is
    refuted, the `weights` c on the `points` have cᵀKc < 0; with no weights, it is not symmetric."""

    rules: list[str]
    points: list[list[float]]
    weights: list[float]


def check(derivation: str | os.PathLike[str]) -> Derivation:
    """Judges each claim of a derivation: its text, or the `pathlib.Path` of a file.

    Raises `ValueError`, pointing at the spot, if it cannot be read.

    >>> check("scalar a, b  claim slip: (a + b)^2 = a^2 + b^2")["slip"].verdict
    'refuted'
    """
    path = None if isinstance(derivation, str) else os.fspath(derivation)
    text = str(derivation) if path is None else Path(path).read_text(encoding="utf-8-sig")
    verdict, report, claims = _native.check_derivation(text, path)
    return Derivation(verdict, report, tuple(Claim(**fields) for fields in claims))


def check_kernel(
    formula: str, *, dimension: int | None = None, non_negative: bool = False, gamma: float = 1.0
) -> KernelVerdict:
    """Judges whether a formula in `x` and `z` is positive semidefinite.

    Parameters
    ----------
    formula : str
    dimension : int, optional
        Only for points with this many coordinates; by default for every dimension.
    non_negative : bool, default=False
        Only for points with no negative coordinate.
    gamma : float, default=1.0
        Each width that the formula leaves out.

    >>> check_kernel("exp(-dist(x, z)^3)").verdict
    'refuted'
    """
    return KernelVerdict(**_native.check_kernel(Kernel(formula, gamma), dimension, non_negative))
