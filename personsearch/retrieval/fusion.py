"""Score normalisation and the fixed fusion rules (Goldmann et al., section II-E). Higher is better; NaN is missing.

A user's own rule has the same form as these: `rule(face, voice, ...)` on each modality's normalised scores.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from personsearch.checks import check_choice, check_scores
from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats

Rule = Callable[..., Floats]
Weights = Sequence[float] | None

DEVIATIONS = 3  # either side of the mean, within which normalised scores are not clipped
NO_SPREAD = 1e-12  # a deviation, as a share of the mean, that is only rounding
PRODUCT_FLOOR = 1e-3  # the least factor of the product rule
TIE_BREAK = 1e-7  # the unclipped scores' share of the result: it orders ties and moves nothing else


def z_score(scores: Floats) -> Floats:
    """(s - mean) / deviation over the clips that have a score. No spread gives 0.

    >>> from personsearch.retrieval import z_score
    >>> z_score(np.array([1, 3, np.nan])).tolist()
    [-1.0, 1.0, nan]
    """
    scores = np.asarray(scores, dtype=np.float64)
    known = scores[~np.isnan(scores)] if _has_gaps(scores) else scores
    if len(known) == 0:
        return scores
    mean = float(known.sum()) / len(known)
    centred = known - mean
    deviation = math.sqrt(centred @ centred / len(known))
    return (scores - mean) * (1 / deviation if deviation > NO_SPREAD * abs(mean) else 0)


def _has_gaps(scores: Floats) -> bool:
    """Whether any is NaN. A sum tells that quicker than a mask."""
    return math.isnan(scores.sum())


def to_unit_range(z: Floats) -> Floats:
    """Three deviations either side of the mean become 0 to 1, and the rest is clipped."""
    return np.asarray((z * (1 / (2 * DEVIATIONS)) + 0.5).clip(0.0, 1.0))


def three_sigma(scores: Floats) -> Floats:
    """(s - mean) / (3 deviations), shifted and clipped to [0, 1] (Goldmann et al., eq. 6). No spread gives 0.5.

    >>> from personsearch.retrieval import three_sigma
    >>> three_sigma(np.array([1, 3])).round(2).tolist()
    [0.33, 0.67]
    """
    return to_unit_range(z_score(scores))


def _sum(*scores: Floats, weights: Weights = None) -> Floats:
    return reduce(np.add, scores if weights is None else map(np.multiply, scores, weights))


def _product(*scores: Floats, weights: Weights = None) -> Floats:
    """Two negative scores must not make a good one, nor one zero erase the other modality: shift, then floor."""
    shifted = [each - each.min(initial=0) for each in scores]
    factors = [np.maximum(each, PRODUCT_FLOOR) for each in shifted]
    return reduce(np.multiply, factors if weights is None else map(np.power, factors, weights))


def _max(*scores: Floats, weights: Weights = None) -> Floats:
    """A lighter modality is pressed towards the lowest score, so that it is the maximum less often."""
    if weights is None:
        return reduce(np.maximum, scores)
    lowest = min(each.min(initial=np.inf) for each in scores)
    pressed = [lowest + (each - lowest) * weight / max(weights) for each, weight in zip(scores, weights, strict=True)]
    return _max(*pressed)


def _min(*scores: Floats, weights: Weights = None) -> Floats:
    return -_max(*(-one for one in scores), weights=weights)


RULES: dict[str, Rule] = {"sum": _sum, "product": _product, "min": _min, "max": _max}


def fuse(*scores: Floats | str | Rule, rule: str | Rule = "sum", weights: Weights = None) -> Floats:
    """Join any number of arrays of normalised scores by a `rule`, which may also follow them as the last argument.

    `weights` has a positive number for each array, and only their ratios count. They are the factors of a sum and
    the exponents of a product. Where a score is missing, the mean of the clip's others stands in for it; a clip with
    none gets NaN. A function of two arrays joins more than two in turn: rule(rule(first, second), third).

    >>> from personsearch.retrieval import fuse
    >>> face, voice = np.array([0.25, np.nan]), np.array([0.75, 0.5])
    >>> fuse(face, voice, "max").tolist(), fuse(face, voice, weights=[3, 1]).tolist()
    ([0.75, 0.5], [0.75, 1.0])
    """
    last = scores[-1] if scores else None
    if isinstance(last, str) or callable(last):
        scores, rule = scores[:-1], last
    arrays = [np.asarray(each) for each in scores]
    weights = _relative(weights, len(arrays))
    if isinstance(rule, str):
        check_choice("fusion rule", rule, RULES)
        if not any(map(_has_gaps, arrays)):
            return RULES[rule](*arrays, weights=weights)
    elif weights is not None:
        raise InputError("Your own fusion rule takes no weights. Weigh the scores inside it.")

    stacked = np.array(arrays, np.float64)  # (modalities, clips)
    has_any = np.asarray(~np.isnan(stacked).all(axis=0))
    filled = _filled(stacked[:, has_any], weights)
    joined = RULES[rule](*filled, weights=weights) if isinstance(rule, str) else _apply_own(rule, filled)
    fused = np.full(len(has_any), np.nan)
    fused[has_any] = check_scores(joined, int(has_any.sum()), "fusion rule")
    return fused


def _relative(weights: Weights, count: int) -> Weights:
    """The weights of so many arrays, with a mean of 1. None if they are all the same."""
    if not count or (weights is not None and (len(weights) != count or not min(weights) > 0)):
        raise InputError("Fusion needs at least one array of scores, and a positive weight for each or for none.")
    if weights is None or min(weights) == max(weights):
        return None
    return [weight * count / sum(weights) for weight in weights]


def _filled(scores: Floats, weights: Weights) -> Floats:
    """(modalities, clips), with the weighted mean of a clip's other scores in place of one that is missing."""
    shares, present = np.asarray(weights or np.ones(len(scores))), ~np.isnan(scores)
    mean_of_others = shares @ np.where(present, scores, 0) / (shares @ present)
    return np.where(present, scores, mean_of_others)


def _apply_own(rule: Rule, scores: Floats) -> Floats:
    """To all the modalities at once if it takes so many, and otherwise to two at a time."""
    if isinstance(rule, np.ufunc) or (len(scores) > 2 and not _takes(rule, len(scores))):
        if not _takes(rule, 2):
            raise InputError(f"Your fusion rule must take {len(scores)} arrays, one for each modality, or else two.")
        return reduce(rule, scores)
    return rule(*scores)


def _takes(function: Rule, count: int) -> bool:
    """Whether `count` arguments fill the parameters of `function` without reaching one that has a default."""
    try:
        signature = inspect.signature(function)
        bound = signature.bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # compiled code may not say
        return count == 2
    return count == 2 or all(signature.parameters[name].default is signature.empty for name in bound.arguments)


def combine(
    z_scores: list[Floats], normalisation: str, rule: str | Rule, weights: Weights = None
) -> tuple[Floats, Floats]:
    """The final score from each modality's z-scores, and the unclipped score that broke its ties."""
    normalised = [to_unit_range(z) for z in z_scores] if normalisation == "3-sigma" else z_scores
    if len(z_scores) == 1:
        score, unclipped = normalised[0], z_scores[0]
    else:
        score = fuse(*normalised, rule=rule, weights=weights)
        unclipped = fuse(*z_scores, rule=rule if rule in ("min", "max") else "sum", weights=weights)
    return _with_ties_broken(score, unclipped, len(z_scores)), unclipped


def _with_ties_broken(score: Floats, unclipped: Floats, modalities: int) -> Floats:
    """Clipping ties exactly the best clips, so a trace of the unclipped score is mixed in."""
    # No z-score of n values exceeds the root of n, so the result stays within the range of the clipped scores.
    widest_range = 2 * max(modalities, 2) * math.sqrt(len(score))
    trace = unclipped * (TIE_BREAK / widest_range) + TIE_BREAK / 2
    return np.asarray(score * (1 - TIE_BREAK) + trace)
