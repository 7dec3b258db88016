"""An encoder's record, fitted to tracks or turns whose people are known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from personsearch.errors import InputError
from personsearch.identity.calibration import Calibration
from personsearch.identity.encoders import Encoder
from personsearch.retrieval.arrays import Floats, Ids, Mask

FEWEST_PEOPLE = 5  # who are each in two files or more
FEWEST_PAIRS = 50  # of a kind, to fit anything to that kind
MOST_PIECES = 2000  # so two million pairs
POOR = 0.15  # the product of two unreliabilities from which a pair shows what those add
LARGEST_SHARE = 0.9
AS_GOOD_AS_IT_GETS = 0.75  # the quantile of a sign at which its ramp ends
LEVEL = 0.05  # a ramp that falls by less than this over all the values seen tells nothing, and is left out


@dataclass(frozen=True)
class Labelled:
    """Tracks, or turns, with a row for each in every array."""

    vectors: Floats
    signs: Mapping[str, Floats]
    narrowband: Floats
    person: Ids
    file: Ids
    room: Ids  # equal for those that were recorded in one place


@dataclass(frozen=True)
class _Pairs:
    """Of tracks, or turns, from different files. Every array has a row for each pair."""

    one: Ids
    other: Ids
    cosine: Floats
    same_person: Mask
    same_room: Mask  # or both on a telephone
    same_band: Mask  # both on a telephone, or neither

    @classmethod
    def of(cls, labelled: Labelled) -> "_Pairs":
        rows = np.sort(np.random.default_rng(0).permutation(len(labelled.person))[:MOST_PIECES])
        first, second = np.nonzero(np.triu(labelled.file[rows, None] != labelled.file[rows]))
        cosine = (labelled.vectors[rows] @ labelled.vectors[rows].T)[first, second].astype(float)
        one, other, on_telephone = rows[first], rows[second], labelled.narrowband > 0.5
        same_person = labelled.person[one] == labelled.person[other]
        same_room = (labelled.room[one] == labelled.room[other]) | (on_telephone[one] & on_telephone[other])
        return cls(one, other, cosine, same_person, same_room, on_telephone[one] == on_telephone[other])


def fit(modality: str, labelled: Labelled, known: Calibration) -> Encoder:
    """The record that `labelled` gives. What it shows too seldom, such as a shared room, is taken from `known`."""
    pairs = _Pairs.of(labelled)
    if len(np.unique(labelled.person[pairs.one[pairs.same_person]])) < FEWEST_PEOPLE:
        raise InputError(f"A calibration needs the {modality}s of {FEWEST_PEOPLE} people, each in two files or more.")
    ramps = _ramps(labelled, pairs)
    reliability = Encoder(known, ramps).reliability(labelled.signs)
    return Encoder(_calibration(pairs, reliability, known), ramps)


def _ramps(labelled: Labelled, pairs: _Pairs) -> dict[str, tuple[float, float]]:
    """By least squares: how far one person's pairs lead strangers should be a multiple of their reliabilities.

    Each person has a multiple of their own, and another for pairs from one room, so that a ramp follows what makes one
    recording of somebody worse than the next, and not what makes one person or studio differ from another.
    """
    from scipy.optimize import least_squares

    own = pairs.same_person & pairs.same_band
    one, other, lead = pairs.one[own], pairs.other[own], (pairs.cosine - _among_strangers(pairs))[own]
    kind = 2 * labelled.person[one] + pairs.same_room[own]
    measured = {name: values for name, values in labelled.signs.items() if not np.isnan(values).all()}
    tops = np.array([np.nanquantile(values, AS_GOOD_AS_IT_GETS) for values in measured.values()])
    shortfalls = np.nan_to_num(tops - np.column_stack(list(measured.values()))).clip(min=0)  # (pieces, signs)
    worst = shortfalls.max(axis=0).clip(1e-6)

    def residuals(falls: Floats) -> Floats:
        """`falls` says for each sign how much lower its ramp is at the worst value than at the top."""
        reliability = np.prod((1 - falls * shortfalls / worst).clip(min=0), axis=1)
        expected = reliability[one] * reliability[other]
        multiple = np.bincount(kind, lead * expected) / (np.bincount(kind, expected**2) + 1e-12)
        return np.asarray(lead - multiple[kind] * expected)

    falls = least_squares(residuals, np.full(len(tops), LEVEL), bounds=(0, np.inf)).x
    return {
        name: (float(top - shortfall / fall), float(top))
        for name, top, shortfall, fall in zip(measured, tops, worst, falls, strict=True)
        if fall > LEVEL
    }


def _among_strangers(pairs: _Pairs) -> Floats:
    """For each pair, the cosine that its two sides usually have with strangers, in their own room or elsewhere."""
    count, overall = int(pairs.other.max()) + 1, pairs.cosine[~pairs.same_person].mean()
    expected = np.empty(len(pairs.cosine))
    for kind in (pairs.same_room, ~pairs.same_room):
        strangers = kind & ~pairs.same_person
        side, cosine = np.append(pairs.one[strangers], pairs.other[strangers]), np.tile(pairs.cosine[strangers], 2)
        usual = (np.bincount(side, cosine, count) + overall) / (np.bincount(side, minlength=count) + 1)
        expected[kind] = (usual[pairs.one[kind]] + usual[pairs.other[kind]]) / 2
    return expected


def _calibration(pairs: _Pairs, each_reliability: Floats, known: Calibration) -> Calibration:
    """Plain moments, each taken on the pairs that show that one thing."""
    reliability = each_reliability[pairs.one] * each_reliability[pairs.other]
    unreliability = (1 - each_reliability[pairs.one]) * (1 - each_reliability[pairs.other])
    is_poor, two_people = unreliability >= POOR, ~pairs.same_person
    # An index of one studio has no pairs from two rooms. Then that studio is the standard.
    apart = ~pairs.same_room if _enough(~pairs.same_room & pairs.same_person) else np.ones(len(reliability), bool)

    strangers = pairs.cosine[two_people & apart & ~is_poor]
    mean, deviation = float(strangers.mean()), float(strangers.std())
    excess = pairs.cosine - mean
    own = pairs.same_person & pairs.same_band & apart
    gap = _slope(excess[own], reliability[own])
    gap_deviation = _further_deviation(excess[own] - gap * reliability[own], deviation, reliability[own])
    fitted = replace(known, strangers=mean, deviation=deviation, gap=gap, gap_deviation=gap_deviation)

    if _enough(across_bands := pairs.same_person & ~pairs.same_band):
        kept = _slope(excess[across_bands], gap * reliability[across_bands])
        fitted = replace(fitted, narrowband=float(np.clip(1 - kept, 0, 1)))
    if _enough(neighbours := two_people & ~apart & ~is_poor):
        room = float(np.clip(excess[neighbours].mean() / (1 - mean), 0, LARGEST_SHARE))
        residual = (pairs.cosine[neighbours] - room) / (1 - room) - mean
        fitted = replace(fitted, room=room, room_deviation=_further_deviation(residual, deviation, 1))
    if _enough(poor := two_people & apart & is_poor):
        share = float(np.clip(_slope(excess[poor], (1 - mean) * unreliability[poor]), 0, LARGEST_SHARE))
        residual = excess[poor] - share * (1 - mean) * unreliability[poor]
        further = _further_deviation(residual, deviation, np.sqrt(unreliability[poor]))
        fitted = replace(fitted, unreliable=share, unreliable_deviation=further)
    return fitted


def _enough(pairs: Mask) -> bool:
    return bool(np.count_nonzero(pairs) >= FEWEST_PAIRS)


def _slope(values: Floats, predictor: Floats) -> float:
    """Of the best line through the origin."""
    return float(values @ predictor / (predictor @ predictor + 1e-12))


def _further_deviation(residual: Floats, deviation: float, scale: Floats | float) -> float:
    """What must be added to `deviation`, in proportion to `scale`, to explain the `residual`."""
    return float(np.sqrt(max(np.mean(residual**2) - deviation**2, 0) / np.mean(scale**2)))
