"""Whether the person is seen, and whether they are heard, in each clip. A ranking orders; this decides.

Evidence is counted in margins: standard deviations of the collection's strangers, beyond the threshold. The voice in
a clip need not belong to its face, so neither is taken for the person's on the other's word alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from personsearch.retrieval.arrays import Floats, Ids, best_first
from personsearch.retrieval.likeness import Likeness, likenesses
from personsearch.retrieval.space import Example, Space

OTHER = {"face": "voice", "voice": "face"}
SURE = 0.5  # the margin from which a clip helps to describe the person
SUPPORT = 1.5  # what the other modality can add or take away
STEEPNESS = 1.5
MOST_WITNESSES = 200


@dataclass(frozen=True)
class Presence:
    """By clip, from 0 to 1 with the decision at 0.5. NaN where there is nothing to compare."""

    seen: Floats
    heard: Floats


def judge(
    space: Space, queries: Sequence[int | Example], relevant: Sequence[int], irrelevant: Sequence[int], modality: str
) -> Presence:
    measures = {name: likeness for name, likeness in likenesses(space).items() if modality in (name, "both")}
    examples = [query for query in queries if isinstance(query, Example)]
    positives = [query for query in queries if not isinstance(query, Example)] + list(relevant)
    known, confirmed = _known(space, measures, examples, positives)
    margins = {name: _margins(likeness, known[name]) for name, likeness in measures.items()}
    for name, likeness in measures.items():
        if OTHER[name] in measures:
            witnesses = _witnesses(space, likeness, margins[name], margins[OTHER[name]], irrelevant)
            known[name] += list(likeness.of(witnesses))
    margins = {name: _margins(likeness, known[name]) for name, likeness in measures.items()}
    scores = dict.fromkeys(OTHER, np.full(len(space), np.nan))
    for name, likeness in measures.items():
        margin = margins[name].copy()
        if OTHER[name] in measures:
            margin += _support(space, name, measures[OTHER[name]], margins[OTHER[name]])
        _heed_negatives(space, likeness, margin, known[name], irrelevant)
        scores[name] = 0.5 + 0.499 * np.tanh(STEEPNESS * margin / 2)
        scores[name][confirmed[name]] = 1.0
        scores[name][list(irrelevant)] = np.nan
    return Presence(scores["face"], scores["voice"])


def _known(
    space: Space, measures: dict[str, Likeness], examples: list[Example], positives: list[int]
) -> tuple[dict[str, list[Floats]], dict[str, list[int]]]:
    """The unit vectors that are surely the person's, and the clips that they come from.

    In an edited recording, a mark vouches for the face or the voice, not both: for what matches the rest, or else
    for the face, which is what the tile shows.
    """
    known = {
        name: [likeness.unit(vector) for example in examples if (vector := example.vector(name)) is not None]
        for name, likeness in measures.items()
    }
    confirmed: dict[str, list[int]] = {name: [] for name in measures}
    for clip in positives:
        units = {
            name: likeness.unit(likeness.vectors.values[clip])
            for name, likeness in measures.items()
            if likeness.vectors.present[clip]
        }
        matching = [
            name
            for name, unit in units.items()
            if known[name] and np.max(np.array(known[name]) @ unit) >= measures[name].threshold
        ]
        for name in list(units) if space.link[clip] == 1 else matching or list(units)[:1]:
            known[name].append(units[name])
            confirmed[name].append(clip)
    return known, confirmed


def _margins(likeness: Likeness, known: list[Floats]) -> Floats:
    """The better of the cosine with the nearest example and, discounted, the cosine with their mean."""
    if not known:
        return np.full(len(likeness.vectors), np.nan)
    units = np.array(known)
    mean = units.mean(axis=0)
    # Averaging removes noise, which brings strangers nearer too: by 1 / |mean|, for the part that all clips share.
    length, strangers = float(np.linalg.norm(mean)), likeness.strangers[0]
    to_mean = likeness.to_nearest(mean[None] / length) - strangers * (1 / length - 1)
    chance = likeness.strangers[1] * np.sqrt(2 * np.log(len(units))) / 2  # of many examples, one is near by luck
    return likeness.margin(np.maximum(to_mean, likeness.to_nearest(units) - chance))


def _witnesses(space: Space, likeness: Likeness, own: Floats, other: Floats, irrelevant: Sequence[int]) -> Ids:
    """Clips that add to the description: matched by the other modality, and borne out by this one.

    With no example in this modality, only the clips that agree with most of the rest are believed. So a voice over
    one cutaway is never taken for the voice of the face.
    """
    weight = np.where((other >= SURE) & likeness.vectors.present, space.link * likeness.vectors.quality, 0)
    weight[list(irrelevant)] = 0
    ids = best_first(weight, min(MOST_WITNESSES, np.count_nonzero(weight)))
    if not len(ids) or not np.isnan(own[ids]).all():
        return ids[own[ids] >= -SUPPORT * np.minimum(1, space.link[ids] / 0.6)]
    units = likeness.of(ids)
    cosines = units @ units.T
    agree = (likeness.margin(cosines) >= -1) & (cosines < 0.9999)  # a turn that two clips share is one witness
    backing = agree @ weight[ids]
    core = np.argmax(backing + weight[ids])
    if backing[core] == 0 or backing[core] + weight[ids[core]] < weight[ids].sum() / 3:
        return ids[space.link[ids] == 1]
    return ids[agree[core] | (np.arange(len(ids)) == core)]


def _support(space: Space, name: str, other: Likeness, other_margins: Floats) -> Floats:
    """What the clip's other modality adds: a face says much about who speaks, a voice little about who is shown."""
    opinion = np.nan_to_num(np.clip(other_margins, -2, 1)) * other.vectors.quality
    trust = space.link if name == "voice" else space.link == 1
    return np.asarray(SUPPORT * trust * np.where(opinion < 0, opinion / 2, opinion))


def _heed_negatives(
    space: Space, likeness: Likeness, margin: Floats, known: list[Floats], irrelevant: Sequence[int]
) -> None:
    """A clip that is more like a rejected one than like any of the person's goes below the threshold."""
    ids = np.array([clip for clip in irrelevant if likeness.vectors.present[clip] and space.link[clip] > 0.5], np.intp)
    hits = np.flatnonzero(margin > -1)
    if len(ids) and len(hits) and known:
        units = likeness.of(hits)
        lead = (units @ np.array(known).T).max(axis=1) - (units @ likeness.of(ids).T).max(axis=1)
        margin[hits] = np.where(lead < 0, np.minimum(margin[hits], lead / likeness.strangers[1]), margin[hits])
