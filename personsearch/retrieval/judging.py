"""Whether the person is seen, and whether they are heard, in each clip. A ranking orders; this decides.

Evidence is counted in margins: standard deviations of the collection's strangers, beyond the threshold. The voice in
a clip need not belong to its face, so neither is taken for the person's on the other's word alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from personsearch.retrieval import rivals
from personsearch.retrieval.arrays import Floats, Ids, best_first
from personsearch.retrieval.cohort import COPY
from personsearch.retrieval.likeness import Likeness, likenesses
from personsearch.retrieval.space import Example, Space

OTHER = {"face": "voice", "voice": "face"}
SURE = {"face": 1.0, "voice": 0.0}  # the margin from which a clip helps to describe the person; faces have lookalikes
SUPPORT = 2.0  # margins that a sure match in the other modality adds
DOUBT = 0.25  # the share of that which a mismatch takes away
AT_HAND = 1.2  # margins for a voice, in a recording that shows the person
USABLE = 0.5  # quality; spoiled clips resemble each other, whoever is in them
MOST_IN_CAST = 500  # clips of a recording that are compared with each other
MOST_WITNESSES = 200
STEEPNESS = 0.75  # of the score, per margin


@dataclass(frozen=True)
class Presence:
    """By clip, from 0 to 1 with the decision at 0.5. NaN where there is nothing to compare."""

    seen: Floats
    heard: Floats


def judge(
    space: Space,
    recording: Ids,
    queries: Sequence[int | Example],
    relevant: Sequence[int],
    irrelevant: Sequence[int],
    modality: str,
) -> Presence:
    """`recording` numbers each clip's recording, in rising order."""
    measures = {name: likeness for name, likeness in likenesses(space).items() if modality in (name, "both")}
    examples = [query for query in queries if isinstance(query, Example)]
    positives = [query for query in queries if not isinstance(query, Example)] + list(relevant)
    known, confirmed = _known(space, measures, examples, positives)
    margins, casts = _look(space, recording, measures, known)
    if len(measures) == 2:
        for name, likeness in measures.items():
            known[name] += list(likeness.of(_witnesses(space, name, likeness, margins, irrelevant)))
        first, (margins, casts) = margins, _look(space, recording, measures, known)
        margins["face"] = np.fmax(first["face"], margins["face"])
        _weigh_together(space, measures, margins, known["voice"], casts)
    scores = dict.fromkeys(OTHER, np.full(len(space), np.nan))
    for name, likeness in measures.items():
        _heed_negatives(space, likeness, margins[name], known[name], irrelevant)
        scores[name] = 0.5 + 0.499 * np.tanh(STEEPNESS * margins[name])
        scores[name][confirmed[name]] = 1.0
        scores[name][list(irrelevant)] = np.nan
    return Presence(scores["face"], scores["voice"])


def _look(
    space: Space, recording: Ids, measures: dict[str, Likeness], known: dict[str, list[Floats]]
) -> tuple[dict[str, Floats], list[tuple[Ids, Ids]]]:
    """Each modality's margins, and the clips and face groups of the edited recordings that show the person."""
    margins, casts = {name: _margins(likeness, known[name]) for name, likeness in measures.items()}, []
    if "face" not in measures:
        return margins, casts
    if not np.any(margins["face"] >= SURE["face"]):  # then the nearest face is more likely a lookalike than the person
        margins["face"] -= SURE["face"]
    for number in np.unique(recording[(margins["face"] >= 0) & (space.link < 1)]):
        every = np.arange(*np.searchsorted(recording, [number, number + 1]))
        for clips in np.array_split(every, -(-len(every) // MOST_IN_CAST)):
            groups = rivals.face_groups(measures["face"], clips)
            margins["face"][clips] = rivals.without_lookalikes(margins["face"][clips], groups)
            if (margins["face"][clips] >= 0).any():
                casts.append((clips, groups))
    return margins, casts


def _weigh_together(
    space: Space,
    measures: dict[str, Likeness],
    margins: dict[str, Floats],
    voices: list[Floats],
    casts: list[tuple[Ids, Ids]],
) -> None:
    """Let each modality speak for the other, in `margins`."""
    opinions = {
        name: np.nan_to_num(margin.clip(-2, 1)) * measures[name].vectors.quality for name, margin in margins.items()
    }
    for clips, groups in casts if voices else ():
        # Someone who is shown in a recording is likely to speak in it, unless that voice goes with another face.
        others = np.where(margins["face"][clips] < 0, groups, rivals.NOBODY)
        lead = rivals.voice_lead(measures["voice"], clips, np.array(voices), others, space.link[clips])
        plain = margins["voice"][clips]
        margins["voice"][clips] = np.where(np.isfinite(lead), np.minimum(plain + AT_HAND, lead), plain)
    for name in measures:
        opinion = opinions[OTHER[name]]
        margins[name] += _support(space, name, np.where(opinion < 0, DOUBT * opinion, opinion))


def _known(
    space: Space, measures: dict[str, Likeness], examples: list[Example], positives: list[int]
) -> tuple[dict[str, list[Floats]], dict[str, list[int]]]:
    """The unit vectors that are surely the person's, and the clips that they come from.

    In an edited recording, a mark vouches for the face or the voice, not both: for what matches the rest, or else
    for the face, which is what the tile shows.
    """
    found = [
        (name, likeness.unit(vector), example.quality(name))
        for example in examples
        for name, likeness in measures.items()
        if (vector := example.vector(name)) is not None
    ]
    confirmed: dict[str, list[int]] = {name: [] for name in measures}
    for clip in positives:
        units = {
            name: one.unit(one.vectors.values[clip]) for name, one in measures.items() if one.vectors.present[clip]
        }
        matching = {name for name, unit, _ in found if name in units and unit @ units[name] >= measures[name].threshold}
        for name in list(units) if space.link[clip] == 1 else sorted(matching) or list(units)[:1]:
            found.append((name, units[name], float(measures[name].vectors.quality[clip])))
            confirmed[name].append(clip)
    least = min(USABLE, max((quality for _, _, quality in found), default=0))
    return {
        name: [unit for of, unit, quality in found if of == name and quality >= least] for name in measures
    }, confirmed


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


def _witnesses(
    space: Space, name: str, likeness: Likeness, margins: dict[str, Floats], irrelevant: Sequence[int]
) -> Ids:
    """Clips that add to the description: matched by the other modality, and borne out by this one.

    With no example in this modality, only the clips that agree with most of the rest are believed. So a voice over
    one cutaway is never taken for the voice of the face.
    """
    own, other = margins[name], margins[OTHER[name]]
    usable = likeness.vectors.present & (likeness.vectors.quality >= USABLE)
    weight = np.where((other >= SURE[OTHER[name]]) & usable, space.link * likeness.vectors.quality, 0)
    weight[list(irrelevant)] = 0
    ids = best_first(weight, min(MOST_WITNESSES, np.count_nonzero(weight)))
    if not len(ids) or not np.isnan(own[ids]).all():
        return ids[own[ids] + _support(space, name, 1.0)[ids] >= 0]
    units = likeness.of(ids)
    cosines = units @ units.T
    agree = (likeness.margin(cosines) >= -1) & (cosines < COPY)  # a turn that two clips share is one witness
    backing = agree @ weight[ids]
    core = np.argmax(backing + weight[ids])
    if backing[core] == 0 or backing[core] + weight[ids[core]] < weight[ids].sum() / 3:
        return ids[space.link[ids] == 1]
    return ids[agree[core] | (np.arange(len(ids)) == core)]


def _support(space: Space, name: str, opinion: Floats | float) -> Floats:
    """The other modality's weight. A face says much of who speaks, a voice little of who is shown."""
    return np.asarray(SUPPORT * opinion * (space.link if name == "voice" else space.link == 1))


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
