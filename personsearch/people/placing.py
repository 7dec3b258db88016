"""From stored marks to a collection's clip ids, and back.

Marks belong to the whole index. A subset sees those on its own clips, and has the examples that lie outside it as
examples from outside.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.identity.identifier import Identifier
from personsearch.identity.observations import PARTS
from personsearch.indexing.store import erasing, recordings
from personsearch.indexing.store.places import Place, Sought, clips_at, place_of
from personsearch.people.marks import Changes, Said, Verdict
from personsearch.people.record import Mark, Record

Value = TypeVar("Value")
SAME_EXTENT = 0.999  # the fit of a track or a turn with itself, up to rounding


class Placing:
    """Clip ids are the collection's own where a method is public, and those of the whole index elsewhere."""

    def __init__(self, record: Record, identifier: Identifier) -> None:
        self._record, self._identifier = record, identifier
        self._contents, self._whole = identifier.contents, identifier.contents.whole
        self._clips_at: dict[tuple[Place, Sought], list[int]] = {}
        self._as_queries: dict[int, Query] = {}

    def said(self, person: str) -> Said:
        """What the index has of the person with this id."""
        with self._record.database.transaction(write=False):
            marks = self._record.marks(person)
            verdicts = self._verdicts(marks)
            at_places = _by_place(marks)
            examples = [self._example(mark, verdicts, at_places) for mark in marks if mark.is_example]
            kept = {relevant: tuple(self._kept(marks, relevant)) for relevant in (True, False)}
        asked = {fingerprint(example): example for example in examples if example is not None}
        return Said(tuple(asked.values()), self._inside(verdicts), kept[True], kept[False], person)

    def latest_yes(self, person: str) -> dict[int, str]:
        """By clip, the id of the last mark that confirmed it."""
        yeses = (mark for mark in self._record.marks(person) if mark.verdict.relevant)
        return self._inside({clip: mark.id for mark in yeses for clip in self._covered(mark)})

    def clips(self, mark: Mark) -> list[int]:
        return list(self._inside(dict.fromkeys(self._covered(mark))))

    def missing(self, mark: Mark) -> dict[str, bool]:
        """The face and the voice that the mark judged and the index lacks, each with what was said of it."""
        if mark.place is None:
            return {} if mark.is_example else mark.verdict.words
        missing: dict[str, bool] = {}
        for about, relevant in mark.verdict.words.items():
            clips = self._whole.clips[self._clips(mark, about)]
            if about != "clip":
                missing |= {} if (clips[PARTS[about]] >= 0).any() else {about: relevant}
            elif not len(clips):
                # A no means the face that the tile showed. The voice may have been the person's own.
                means_face_alone = not relevant and mark.place.box
                missing |= dict.fromkeys(["face"] if means_face_alone else PARTS, relevant)
        return missing

    def kept_descriptions(self, person: str) -> dict[Mark, Query]:
        """For each of the person's marks that has no clip, the face and the voice that it still stands for."""
        marks, kept = self._record.marks(person), {}
        at_places = _by_place(marks)
        for mark in (mark for mark in marks if mark.is_described and not self._covered(mark)):
            description = self._example(mark, {}, at_places) if mark.is_example else self._record.description(mark)
            if isinstance(description, Query):
                kept[mark] = description if mark.is_example else description.only(self.missing(mark))
        return kept

    def set_verdicts(self, person: str, changes: Changes) -> dict[int, Verdict | None]:
        """Set the verdicts on these clips alone, as others may be marking the person too. Returns what they were."""
        outer = {int(self._contents.ids[clip]): verdict for clip, verdict in changes.items()}
        return self._inside(self._set_verdicts(person, outer))

    def add_examples(self, person: str, examples: Iterable[int | Query]) -> None:
        """Those that the person does not have yet. An earlier no to one of them is taken back."""
        marks = self._record.marks(person)
        known, verdicts = {self._fingerprint_of(mark) for mark in marks if mark.is_example}, self._verdicts(marks)
        for example in map(self._in_whole, examples):
            if isinstance(example, int) and example in verdicts and not verdicts[example].relevant:
                self._set_verdicts(person, {example: None})
            if fingerprint(example) in known:
                continue
            known.add(fingerprint(example))
            if isinstance(example, int):
                description = self._identifier.whole.as_query(example)
                self._record.add(person, Mark(Verdict(True), self._place_of(example), is_example=True), description)
            else:
                self._record.add(person, Mark(Verdict(True), None, is_example=True), example)

    def remove_example(self, person: str, query: Query) -> None:
        """Take out an example that is no clip of the collection."""
        if isinstance(example := self._in_whole(query), int):
            self._set_verdicts(person, {example: Verdict(False)})  # as a no to that clip would in the whole
            return
        marks = self._record.marks(person)
        at_places = _by_place(marks)
        outside = {mark: self._example(mark, {}, at_places) for mark in marks if mark.is_example}
        same = [
            mark for mark, other in outside.items() if other is not None and fingerprint(other) == fingerprint(query)
        ]
        self._record.assign(same, None)

    def _clips(self, mark: Mark, about: str) -> list[int]:
        if mark.place is None:
            return []
        sought: Sought = "example" if mark.is_example else "voice" if about == "voice" else "face"
        if (key := (mark.place, sought)) not in self._clips_at:
            self._clips_at[key] = clips_at(self._whole, *key)
        return self._clips_at[key][: 1 if mark.is_example else None]

    def _covered(self, mark: Mark) -> list[int]:
        return [clip for about in mark.verdict.words for clip in self._clips(mark, about)]

    def _verdicts(self, marks: Iterable[Mark]) -> dict[int, Verdict]:
        verdicts: dict[int, Verdict] = {}
        for mark in (mark for mark in marks if not mark.is_example):
            for about, relevant in mark.verdict.words.items():
                for clip in self._clips(mark, about):
                    word = Verdict.on(about, relevant)
                    verdicts[clip] = verdicts[clip].joined(word) if clip in verdicts else word
        return verdicts

    def _set_verdicts(self, person: str, changes: Changes) -> dict[int, Verdict | None]:
        marks = [mark for mark in self._record.marks(person) if not mark.is_example]
        concerned = [mark for mark in marks if not changes.keys().isdisjoint(self._covered(mark))]
        before = self._verdicts(concerned)
        changed = {clip: verdict for clip, verdict in changes.items() if verdict != before.get(clip)}
        replaced = [mark for mark in concerned if not changed.keys().isdisjoint(self._covered(mark))]
        self._record.assign(replaced, None)
        # A mark from an earlier analysis may cover other clips too. They keep it, unless they are the same place.
        others = [Mark(verdict, self._place_of(clip)) for clip, verdict in self._verdicts(replaced).items()]
        new = [Mark(verdict, self._place_of(clip)) for clip, verdict in changed.items() if verdict and verdict.words]
        for mark in [*(mark for mark in others if changed.keys().isdisjoint(self._covered(mark))), *new]:
            self._record.add(person, mark)
        return {clip: before.get(clip) for clip in changes}

    def _place_of(self, clip: int) -> Place:
        """Only where the mark will last: another process may have taken the clip out of the index by now."""
        database, place = self._record.database, place_of(self._whole, clip)
        if not recordings.is_analysed(database, place.recording, place.start, place.end) or self._was_erased(clip):
            file = self._whole.files["file"].iat[self._whole.file[clip]]
            raise InputError(f"That part of {file} has left the index, so nothing was changed. Load the index again.")
        return place

    def _was_erased(self, clip: int) -> bool:
        """Since this collection was opened, or it would not have the face or the voice."""
        if not (erased := erasing.remembered(self._record.database, self._whole.hash_of(clip))):
            return False
        parts = {"track": self._whole.tracks, "turn": self._whole.turns}
        records = [each[[clip]] for part, each in parts.items() if self._whole.clips[part][clip] >= 0]
        return any(max(map(own.fit, erased)) > SAME_EXTENT for each in records for own in erasing.extents(each))

    def _example(
        self, mark: Mark, verdicts: Mapping[int, Verdict], at_places: Mapping[Place | None, Verdict]
    ) -> int | Query | None:
        """Its clip, or else its description, less what has been rejected of it."""
        for clip in self._covered(mark):
            has_lost_both = max(self._whole.clips[["track", "turn"]][clip].tolist()) < 0
            if has_lost_both and mark.is_described:  # to a new analysis
                break
            if clip in self._inner:
                return self._inner[clip]
            is_rejected = clip in verdicts and not verdicts[clip].relevant
            return None if is_rejected else self._as_query(clip)
        verdict, description = at_places.get(mark.place, Verdict(True)), self._record.description(mark)
        if description is None or not verdict.relevant:
            return None
        return description.only([about for about in PARTS if verdict.words.get(about, True)])

    def _kept(self, marks: Sequence[Mark], relevant: bool) -> Iterable[Query]:
        """The faces and voices with this verdict whose clips have left the index."""
        examples = {mark.place for mark in marks if mark.is_example and mark.is_described} - {None}
        for mark in (mark for mark in marks if mark.is_described and not mark.is_example):
            parts = [about for about, word in self.missing(mark).items() if word == relevant]
            is_example_too = relevant and mark.place in examples
            if parts and not is_example_too and (description := self._record.description(mark)):
                yield description.only(parts)

    def _fingerprint_of(self, example: Mark) -> object:
        found = [*self._covered(example), self._record.description(example)][0]
        return None if found is None else fingerprint(found)

    def _in_whole(self, example: int | Query) -> int | Query:
        if isinstance(example, int):
            return int(self._contents.ids[example])
        if example.key is not None and len(clips := np.flatnonzero(self._whole.keys == example.key)):
            return int(clips[0])
        return example

    def _as_query(self, clip: int) -> Query:
        if clip not in self._as_queries:
            self._as_queries[clip] = replace(self._identifier.whole.as_query(clip), key=int(self._whole.keys[clip]))
        return self._as_queries[clip]

    @cached_property
    def _inner(self) -> Mapping[int, int] | range:
        """The collection's id for each clip of the whole that it has."""
        if self._contents.origin is None:
            return range(len(self._whole.clips))
        return {outer: inner for inner, outer in enumerate(self._contents.ids.tolist())}

    def _inside(self, by_clip: Mapping[int, Value]) -> dict[int, Value]:
        return {self._inner[clip]: value for clip, value in by_clip.items() if clip in self._inner}


def fingerprint(example: int | Query) -> object:
    """The same for one photo that was given twice, and for an example and its copy from the index."""
    return example if isinstance(example, int) else (example.key, *example.blobs)


def _by_place(marks: Iterable[Mark]) -> dict[Place | None, Verdict]:
    verdicts: dict[Place | None, Verdict] = {}
    for mark in (mark for mark in marks if mark.place and not mark.is_example):
        verdicts[mark.place] = verdicts.get(mark.place, Verdict()).joined(mark.verdict)
    return verdicts
