"""Whether the person is seen, and whether they are heard, in each clip. A ranking orders; this decides.

Evidence is counted in margins: standard deviations of the collection's strangers, beyond the threshold. The voice in
a clip need not belong to its face, so neither is taken for the person's on the other's word alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from personsearch.identity import rivals
from personsearch.identity.cohort import COPY
from personsearch.identity.likeness import Description, Likeness, likenesses
from personsearch.retrieval.arrays import Floats, Ids, Mask, best_first, unit
from personsearch.retrieval.space import Example, Space

OTHER = {"face": "voice", "voice": "face"}
# Someone among many strangers always comes near the threshold, so the best match must pass it by this much.
SURE = {"face": 1.0, "voice": 0.3}
BY_VOICE = 0.9  # more, for turns that are pooled because they sound alike and not because they share a face
LONE_VOICE = 1.5  # for one turn that nothing bears out
NOTHING = -10.0  # the margin where nothing can be compared
CANDIDATES = 8  # best voices whose speakers are looked at
SUPPORT = 2.0  # margins that a sure match in the other modality adds
DOUBT = 0.5  # the share of that which a mismatch takes away
PASSES = 2  # of adding the clips found to the description
MOST_IN_CAST = 500  # clips of a recording that are compared with each other
MOST_WITNESSES = 200
STEEPNESS = 0.75  # of the score, per margin
ANOTHER_FACE, FAINT_VOICE = 0.25, 0.05  # scores
Margins = dict[str, Floats]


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
    given, confirmed = _given(space, measures, examples, positives)
    allowed = np.ones(len(space), bool)
    allowed[list(irrelevant)] = False
    known, margins = given, {name: _margins(description) for name, description in given.items()}
    surplus, found = _first_sighting(space, given, margins, allowed)
    if surplus < 0:  # the nearest face or voice is more likely a lookalike's than the person's
        margins = {name: margin - (np.nanmax(margin, initial=surplus) - surplus) for name, margin in margins.items()}
    elif len(measures) == 2:
        for _ in range(PASSES):
            known = {name: given[name].plus(_witnesses(space, given[name], margins[name], found)) for name in given}
            margins = {name: np.fmax(margins[name], _margins(known[name])) for name in known}
            found = _sure(space, measures, margins) & allowed
        margins = _together(space, measures, margins)
        shown = margins["face"] >= 0
        for clips in _edited(space, recording, shown) if len(known["voice"]) else ():
            cast = rivals.face_groups(measures["face"], clips), shown[clips], space.link[clips]
            margins["voice"][clips] = rivals.speaker_margins(known["voice"], clips, *cast)
    scores = dict.fromkeys(OTHER, np.full(len(space), np.nan))
    for name, margin in margins.items():
        _heed_negatives(space, known[name], margin, irrelevant)
        scores[name] = 0.5 + 0.499 * np.tanh(STEEPNESS * margin)
        scores[name][confirmed[name]] = 1.0
        scores[name][~allowed] = np.nan
    return Presence(scores["face"], scores["voice"])


def voices_over(
    space: Space, recording: Ids, queries: Sequence[int | Example], relevant: Sequence[int], irrelevant: Sequence[int]
) -> dict[int, Example]:
    """The relevant clips in which the person speaks over someone else's face, each as its voice alone.

    Learning from such a face would join two people.
    """
    if space.face is None or space.voice is None:
        return {}
    face, voice = space.modalities["face"], space.modalities["voice"]
    edited = [clip for clip in relevant if space.link[clip] < 1 and face.present[clip] and voice.present[clip]]
    if not edited:
        return {}
    before = judge(space, recording, queries, [clip for clip in relevant if clip not in edited], irrelevant, "both")
    seen = np.nan_to_num(before.seen)
    return {
        clip: Example(voice=voice.values[clip], voice_quality=float(voice.quality[clip]))
        for clip in edited
        if seen[clip] < ANOTHER_FACE and before.heard[clip] > max(seen[clip], FAINT_VOICE)
    }


def _given(
    space: Space, measures: dict[str, Likeness], examples: list[Example], positives: list[int]
) -> tuple[dict[str, Description], dict[str, list[int]]]:
    """What the user has vouched for, and the clips that it comes from.

    In an edited recording, a mark vouches for the face or the voice, not both: for what matches the rest, and for the
    face, which is what the tile shows, if nothing does or no face is known yet.
    """
    given = {name: Description.of_examples(likeness, examples) for name, likeness in measures.items()}
    confirmed: dict[str, list[int]] = {name: [] for name in measures}
    for clip in positives:
        ids = np.array([clip])
        has = [name for name, likeness in measures.items() if likeness.vectors.present[clip]]
        matching = [name for name in has if given[name].nearest(measures[name].of(ids))[0] >= measures[name].threshold]
        if "face" in has and not len(given["face"]):
            matching.append("face")
        for name in has if space.link[clip] == 1 else matching or has[:1]:
            given[name] = given[name].plus(ids)
            confirmed[name].append(clip)
    return given, confirmed


def _margins(description: Description) -> Floats:
    margins, likeness = description.margins(), description.likeness
    return rivals.without_lookalikes(likeness, margins, SURE["face"]) if likeness.name == "face" else margins


def _edited(space: Space, recording: Ids, shown: Mask) -> Iterator[Ids]:
    """The clips of each edited recording that shows the person; of a long one, stretch by stretch."""
    for number in np.unique(recording[shown & (space.link < 1)]):
        every = np.arange(*np.searchsorted(recording, [number, number + 1]))
        yield from (clips for clips in np.array_split(every, -(-len(every) // MOST_IN_CAST)) if shown[clips].any())


def _first_sighting(space: Space, given: dict[str, Description], margins: Margins, allowed: Mask) -> tuple[float, Mask]:
    """By what margin the person is in the collection at all, and the clips that say so.

    One clip can match by luck. So the best are judged together with the other clips of whoever is in them.
    """
    face, voice = (np.where(allowed, margins.get(name, np.nan), np.nan) for name in OTHER)
    sightings = [(NOTHING, np.zeros(len(space), bool))]
    if not np.isnan(face).all():
        faces = given["face"].likeness
        (alike,) = faces.matches(np.nanargmax(face, keepdims=True), (1 + faces.threshold) / 2)
        sightings.append((float(np.nanmean(face[alike])) - SURE["face"], face >= SURE["face"]))
    if sightings[-1][0] < 0 and not np.isnan(voice).all():
        # A good face that is not the person's speaks against the voice that comes with it.
        trust = given["face"].likeness.trust * given["face"].trust.max(initial=0) if "face" in given else 0
        against = np.minimum(np.nan_to_num(face), 0) * trust
        lone = voice - LONE_VOICE + against * (space.link == 1)
        sightings += [(float(np.nanmax(lone)), lone >= 0), *_speakers(space, given, voice, against)]
    return max(sightings, key=lambda sighting: sighting[0])


def _speakers(
    space: Space, given: dict[str, Description], voice: Floats, against: Floats
) -> Iterator[tuple[float, Mask]]:
    """The surplus and the clips of those who speak in the best turns: known by their face, or else by their voice."""
    voices, heard = given["voice"].likeness, ~np.isnan(voice)
    best = best_first(np.where(heard, voice, -np.inf), min(CANDIDATES, int(heard.sum())))
    for by in (description.likeness for description in given.values()):
        faceless = ~given["face"].likeness.vectors.present[best] if "face" in given else True
        clips = best[by.vectors.present[best] & ((by is not voices) | faceless | (space.link[best] < 1))]
        for alike in by.matches(clips, by.threshold + SURE[by.name] * by.deviation) & heard:
            units, weights = voices.of(np.flatnonzero(alike)), (space.link * voices.trust)[alike] + 1e-3
            rest = unit(weights @ units - weights[:, None] * units)  # a cutaway's voice is unlike the rest
            pooled, luck = voices.pool(units, weights * (np.vecdot(units, rest) / voices.threshold).clip(0.05, 1))
            margin = voices.margin(given["voice"].nearest(pooled[None]) - luck)[0]
            doubt = against[alike].mean() if by is not voices else -BY_VOICE
            yield float(margin - SURE["voice"] + doubt), alike


def _sure(space: Space, measures: dict[str, Likeness], margins: Margins) -> Mask:
    """The clips with a clear face of the person, and those that are theirs alone and match all in all."""
    together = _together(space, measures, margins)
    return np.asarray((margins["face"] >= SURE["face"]) | (space.link == 1) & (np.fmax(*together.values()) >= 1))


def _witnesses(space: Space, given: Description, own: Floats, found: Mask) -> Ids:
    """The clips among those found whose face, or voice, can be added to the description.

    With no example in this modality, only those that agree with most of the rest are believed. So a voice over
    one cutaway is never taken for the voice of the face.
    """
    likeness = given.likeness
    weight = np.where(found & likeness.vectors.present, space.link * likeness.trust, 0)
    ids = best_first(weight, min(MOST_WITNESSES, int(np.count_nonzero(weight))))
    if not len(ids) or given.trust.max(initial=0) >= 0.5:
        return np.asarray(ids[own[ids] + _support(space, likeness.name, 1.0)[ids] >= 0])
    units = likeness.of(ids)
    cosines = units @ units.T
    agree = (likeness.margin(cosines) >= -1) & (cosines < COPY)  # a turn that two clips share is one witness
    backing = agree @ weight[ids]
    core = np.argmax(backing + weight[ids])
    if backing[core] == 0 or backing[core] + weight[ids[core]] < weight[ids].sum() / 3:
        return np.asarray(ids[space.link[ids] == 1])
    return np.asarray(ids[agree[core] | (np.arange(len(ids)) == core)])


def _together(space: Space, measures: dict[str, Likeness], margins: Margins) -> Margins:
    """Each modality's margins once the other has had its say. A spoiled face or voice has little of its own."""
    opinions = {name: np.nan_to_num(margin.clip(-2, 1)) * measures[name].trust for name, margin in margins.items()}
    together = {}
    for name, margin in margins.items():
        opinion, trust = opinions[OTHER[name]], measures[name].trust
        lenient = np.where((space.link == 1) & (opinion > 0), np.maximum(margin, margin * trust - 1 + trust), margin)
        together[name] = lenient + _support(space, name, np.where(opinion < 0, DOUBT * opinion, opinion))
    return together


def _support(space: Space, name: str, opinion: Floats | float) -> Floats:
    """The other modality's weight. A face says much of who speaks, a voice little of who is shown."""
    return np.asarray(SUPPORT * opinion * (space.link if name == "voice" else space.link == 1))


def _heed_negatives(space: Space, known: Description, margin: Floats, irrelevant: Sequence[int]) -> None:
    """A clip that is more like a rejected one than like any of the person's goes below the threshold."""
    likeness = known.likeness
    ids = np.array([clip for clip in irrelevant if likeness.vectors.present[clip] and space.link[clip] > 0.5], np.intp)
    hits = np.flatnonzero(margin > -1)
    if len(ids) and len(hits) and len(known):
        units = likeness.of(hits)
        lead = known.nearest(units) - (units @ likeness.of(ids).T).max(axis=1)
        margin[hits] = np.where(lead < 0, np.minimum(margin[hits], lead / likeness.strangers[1]), margin[hits])
