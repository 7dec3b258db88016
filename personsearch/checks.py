"""Checks of the values that users choose, and of what their own functions return."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError


def check_number(
    name: str, value: object, least: float | None = None, most: float = math.inf, infinite: bool = False
) -> float:
    """`value` as a float from `least` to `most`; with no `least`, any positive number."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    is_high_enough = number > 0 if least is None else number >= least
    if is_high_enough and number <= most and (infinite or math.isfinite(number)):
        return number
    if least is None:
        wanted = "above 0"
    elif most == math.inf:
        wanted = f"of at least {least}"
    else:
        wanted = f"from {least} to {most}"
    raise InputError(f"{name} must be a number {wanted}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}: choose from {', '.join(choices)}.")


def check_scores(returned: object, count: int, role: str) -> NDArray[np.float64]:
    """What a user's own learner, distance or fusion rule returned, as `count` finite numbers."""
    try:
        scores = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Your {role} must return numbers, not {type(returned).__name__}.") from error
    if scores.shape != (count,):
        got = "None" if returned is None else f"shape {scores.shape}"
        raise InputError(f"Your {role} must return one number for each of the {count} clips, but returned {got}.")
    if not np.isfinite(scores).all():
        raise InputError(f"Your {role} returned NaN or infinity. Does it divide by zero, or average no examples?")
    return scores
