"""Score normalisation and the fixed fusion rules (Goldmann et al., section II-E). Higher is better; NaN is missing.

A user's own rule has the same form as these: `rule(face, voice)` on two arrays of normalised scores.
"""

import math
from collections.abc import Callable

import numpy as np

from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.checks import check_scores

Rule = Callable[[Floats, Floats], Floats]
PRODUCT_FLOOR = 1e-3
TIE_BREAK = 1e-7  # the unclipped scores' share of the result: it orders ties and moves nothing else


def z_score(scores: Floats) -> Floats:
    """(s - mean) / deviation over the clips that have a score. No spread gives 0."""
    scores = known = np.asarray(scores, dtype=np.float64)
    if math.isnan(total := scores.sum()):
        known = scores[~np.isnan(scores)]
        total = known.sum()
    if len(known) == 0:
        return scores
    mean = float(total) / len(known)
    centred = scores - mean
    known = centred if known is scores else known - mean
    deviation = math.sqrt(known @ known / len(known))
    centred *= 1 / deviation if deviation > 1e-12 * abs(mean) else 0
    return centred


def to_unit_range(z: Floats) -> Floats:
    """Three deviations either side of the mean become 0 to 1, and the rest is clipped."""
    return np.asarray((z * (1 / 6) + 0.5).clip(0.0, 1.0))


def three_sigma(scores: Floats) -> Floats:
    """(s - mean) / (3 deviations), shifted and clipped to [0, 1] (Goldmann et al., eq. 6). No spread gives 0.5."""
    return to_unit_range(z_score(scores))


def product(face: Floats, voice: Floats) -> Floats:
    """Two negative scores must not make a good one, nor one zero erase the other modality: shift, then floor."""
    face, voice = (np.maximum(scores - scores.min(initial=0), PRODUCT_FLOOR) for scores in (face, voice))
    return np.asarray(face * voice)


RULES: dict[str, Rule] = {"sum": np.add, "product": product, "min": np.minimum, "max": np.maximum}


def fuse(face: Floats, voice: Floats, rule: str | Rule = "sum") -> Floats:
    """Join normalised scores. Where one is missing the other stands in for it; where both are, the result is NaN."""
    if isinstance(rule, str) and not math.isnan(face.sum() + voice.sum()):
        return RULES[rule](face, voice)
    no_face, no_voice = np.isnan(face), np.isnan(voice)
    face, voice = np.where(no_face, voice, face), np.where(no_voice, face, voice)
    known = ~(no_face & no_voice)
    fused = np.full(face.shape, np.nan)
    joined = (RULES[rule] if isinstance(rule, str) else rule)(face[known], voice[known])
    fused[known] = check_scores(joined, int(known.sum()), "fusion rule")
    return fused


def combine(z_scores: list[Floats], normalisation: str, rule: str | Rule) -> tuple[Floats, Floats]:
    """The final score from the z-scores of one modality or two, and the unclipped score that broke its ties."""
    normalised = [to_unit_range(z) for z in z_scores] if normalisation == "3-sigma" else z_scores
    if len(z_scores) == 1:
        score, unclipped = normalised[0], z_scores[0]
    else:
        score = fuse(normalised[0], normalised[1], rule)
        unclipped = fuse(z_scores[0], z_scores[1], rule if rule in ("min", "max") else "sum")
    # No z-score of n values exceeds the root of n, so the result stays within the range of the clipped scores.
    slope = TIE_BREAK / (4 * math.sqrt(len(score)))
    return score * (1 - TIE_BREAK) + (unclipped * slope + TIE_BREAK / 2), unclipped
