"""How an estimator declares a parameter: its type, the values that it may take, and its default."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Annotated, Any, TypeAlias, TypeVar, dataclass_transform, get_args

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

T = TypeVar("T")

# After each type come scikit-learn's constraints, of which a value must meet one.
Finite: TypeAlias = Annotated[float, Interval(Real, None, None, closed="neither")]
Positive: TypeAlias = Annotated[float, Interval(Real, 0, None, closed="neither")]
NonNegative: TypeAlias = Annotated[float, Interval(Real, 0, None, closed="left")]
Whole: TypeAlias = Annotated[int, Interval(Integral, 0, None, closed="left")]
Count: TypeAlias = Annotated[int, Interval(Integral, 1, None, closed="left")]
Flag: TypeAlias = Annotated[bool, "boolean"]
Jobs: TypeAlias = Annotated[int | None, Integral, None]
Seed: TypeAlias = Annotated[int | np.random.RandomState | None, "random_state"]
KernelChoice: TypeAlias = Annotated[str | Callable[..., Any], str, callable]
Gamma: TypeAlias = NonNegative | Annotated[str, StrOptions({"scale", "auto"})] | None


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: type[T]) -> type[T]:
    """Writes the `__init__` and the table of constraints that scikit-learn asks for."""
    made: Any = dataclass(cls, kw_only=True, repr=False, eq=False, match_args=False)
    made._parameter_constraints = {it.name: _constraints(it.type) for it in fields(made)}
    # The constraints would clutter the signature that `help` shows.
    made.__init__.__annotations__ = {}
    return cls


def draw_seed(random_state: Seed) -> int:
    """A seed for the native half. Seeding NumPy with a number would outlast a small fit."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _constraints(annotation: Any) -> list[Any]:
    if annotation is type(None):
        return [None]
    if hasattr(annotation, "__metadata__"):
        return list(annotation.__metadata__)
    return [each for option in get_args(annotation) for each in _constraints(option)]
