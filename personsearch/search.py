"""One search: its queries, the user's marks round by round, and the ranking that follows from them."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch import appearances, export
from personsearch.errors import InputError
from personsearch.identity.judging import Presence, judge, voices_over
from personsearch.queries import Query
from personsearch.retrieval import Example, Ranking, Settings, Space, rank, resolve
from personsearch.retrieval.checks import check_count

if TYPE_CHECKING:
    from personsearch.collection import Collection

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Round:
    relevant: tuple[int, ...] = ()
    irrelevant: tuple[int, ...] = ()
    unmarked: tuple[int, ...] = ()
    stored_before: dict[int, bool | None] = field(default_factory=dict, repr=False, compare=False)

    @property
    def changes(self) -> dict[int, bool | None]:
        groups = [(self.relevant, True), (self.irrelevant, False), (self.unmarked, None)]
        return {clip: mark for clips, mark in groups for clip in clips}


class Search:
    """Made by `Collection.search`. Once it has a name, every mark is saved in the index as it is made."""

    result: Ranking
    _presence: Presence | None

    def __init__(
        self,
        collection: "Collection",
        queries: Sequence[int | Query],
        modality: str,
        features: str | None,
        settings: Settings,
        name: str | None = None,
    ) -> None:
        self.collection, self.queries = collection, list(dict.fromkeys(queries))
        self.modality, self.features, self._chosen = modality, collection.descriptors.choose(features), settings
        self.rounds: list[Round] = []
        self._recalled: dict[int, bool] = {}  # marks from earlier work, which undo leaves alone
        self._person: int | None = None
        if name is not None:
            self._recall(collection.people.find(name))
            if features is None and not self.examples and not self.confirmed:
                self.features = "paper"
                warnings.warn(
                    f"{name} was saved before these models were in use, so this search uses the paper's features. "
                    "Mark a clip of them, and the next search uses the modern ones.",
                    stacklevel=3,
                )
        self._update()
        if not self.result.comparable:
            wanted = "face or voice" if modality == "both" else modality
            warnings.warn(f"The query has no {wanted} to compare, so the ranking means nothing yet.", stacklevel=3)

    def __repr__(self) -> str:
        return f"<Search of {self.collection.title!r}: {self.features} features, {len(self.marks)} marks>"

    @property
    def query(self) -> int | None:
        """The first query that is a clip of the collection."""
        return next(iter(self._query_clips), None)

    @property
    def _query_clips(self) -> list[int]:
        return [query for query in self.queries if isinstance(query, int)]

    @property
    def name(self) -> str | None:
        return None if self._person is None else self.collection.people.name_of(self._person)

    @property
    def space(self) -> Space:
        return self.collection.space(self.features, self._chosen)

    @property
    def settings(self) -> Settings:
        """With the learner and the fusion rule filled in."""
        return resolve(self._chosen, self.space)

    @property
    def examples(self) -> list[int | Example]:
        """The queries as retrieval takes them. Saved ones that other models described are left out."""
        descriptors = self.collection.descriptors
        return [
            query if isinstance(query, int) else descriptors.example(query, self.features, self._chosen)
            for query in self.queries
            if isinstance(query, int)
            or self._person is None
            or self.features != "modern"
            or query.models == descriptors.models
        ]

    @property
    def marks(self) -> dict[int, bool]:
        """Whether each marked clip is relevant, in the order marked."""
        marks, queries = self._after(self.rounds), self._query_clips
        return {clip: mark for clip, mark in marks.items() if mark is not None and clip not in queries}

    @property
    def confirmed(self) -> list[int]:
        """The clips known to be the person: the queries and those marked relevant."""
        return [*self._query_clips, *self._marked()[0]]

    def configure(
        self, modality: str | None = None, features: str | None = None, settings: Settings | None = None, **changes: Any
    ) -> None:
        """Rank again with another modality, feature set or any of the settings. The marks stay."""
        before = self.modality, self.features, self._chosen
        self._chosen, self.features, self.modality = (
            (settings or self._chosen).replace(**changes),
            self.collection.descriptors.choose(features or self.features),
            modality or self.modality,
        )
        try:
            self._update()
        except Exception:
            self.modality, self.features, self._chosen = before
            raise

    def mark(self, relevant: Iterable[int] = (), irrelevant: Iterable[int] = (), unmarked: Iterable[int] = ()) -> None:
        """One round of feedback. A later mark overrides an earlier one."""
        yes, no, cleared = (tuple(self.collection.check_ids(clips)) for clips in (relevant, irrelevant, unmarked))
        if both := set(yes) & set(no):
            raise InputError(f"Clip {min(both)} cannot be both relevant and not relevant.")
        if query := set(no) & set(self._query_clips):
            raise InputError(f"Clip {min(query)} is the query, so it cannot be marked not relevant.")
        round_, result = Round(yes, no, cleared), self.result
        self.rounds.append(round_)
        try:
            self._update()
            if self._person is not None and not self.collection.read_only:
                round_.stored_before.update(self.collection.people.mark(self._person, round_.changes))
        except Exception:
            self.rounds.pop()
            self.result = result
            raise

    def undo(self) -> None:
        """Take back the last round, if there is one."""
        if not self.rounds:
            return
        if self._person is not None and not self.collection.read_only:
            *earlier, last = self.rounds
            # A round from before the search was named has stored nothing of its own to go back to.
            marks = self._after(earlier)
            restored = {clip: marks.get(clip) for clip in last.changes} | last.stored_before
            self.collection.people.mark(self._person, restored)
        self.rounds.pop()
        self._update()

    def save(self, name: str) -> None:
        """Name the person. If the name is known, this search adds to it and takes up its marks."""
        collection = self.collection
        queries = [
            (query, collection.descriptors.of_clip(query, collection.poster(query)))
            if isinstance(query, int)
            else (None, query)
            for query in self.queries
        ]
        with collection.contents.database.transaction():
            person = collection.people.add(name, queries)
            # If the search is this person's already, so are its marks, and another browser may have changed them.
            before = collection.people.mark(person, {} if person == self._person else self.marks)
        self.queries = []
        self._recall(person)
        self._recalled |= {clip: mark for clip, mark in before.items() if mark is not None}  # for undo to go back to
        self._update()

    def ranking(self) -> pd.DataFrame:
        """Every clip, the query too, best first."""
        return self._table(self.result.order)

    def page(
        self, size: int | None = None, folder: PathLike | None = None, file: PathLike | None = None
    ) -> pd.DataFrame:
        """The clips to show next: no query and none that is marked. It changes nothing."""
        allowed = self._within(folder, file)
        allowed[[*self._query_clips, *self.marks]] = False
        settings = self.settings
        ids = self.result.select(
            settings.page if size is None else check_count("size", size), allowed, settings.selection
        )
        reasons = self.result.why(ids)
        return self._table(ids).assign(
            rank=np.arange(1, len(ids) + 1),
            why=[reason for reason, _ in reasons],
            via=pd.array([via for _, via in reasons], dtype="Int64"),
        )

    def appearances(
        self, threshold: float = 0.5, folder: PathLike | None = None, file: PathLike | None = None
    ) -> pd.DataFrame:
        """When the person is seen or heard: file, start, end, seen, heard, score, status and a clip to play.

        Scores run from 0 to 1. A lower `threshold` suggests more; what the user confirmed always stays.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold must be between 0 and 1, not {threshold}.")
        if self._presence is None:
            voices = self._voices_over()
            self._presence = judge(self.space, self.collection.contents.file, *self._evidence(voices), self.modality)
            self._presence.heard[list(voices)] = 1
        return appearances.table(
            self.collection.clips, self._presence, self.confirmed, threshold, self._within(folder, file)
        )

    def export(
        self, format: str, threshold: float = 0.5, folder: PathLike | None = None, file: PathLike | None = None
    ) -> str:
        """The appearances as csv, json, vtt or otio."""
        found = {self.name or "Unnamed": self.appearances(threshold, folder, file)}
        return export.write(found, self.collection.recordings, format)

    def _recall(self, person: int) -> None:
        queries, marks = self.collection.people.recall(person)
        self._person, self.queries = person, list(dict.fromkeys([*queries, *self.queries]))
        own = {clip for round_ in self.rounds for clip in round_.changes}
        self._recalled = {clip: mark for clip, mark in marks.items() if clip not in own}

    def _after(self, rounds: Sequence[Round]) -> dict[int, bool | None]:
        marks: dict[int, bool | None] = {**self._recalled}
        for round_ in rounds:
            marks |= round_.changes
        return marks

    def _marked(self) -> tuple[list[int], list[int]]:
        marks = self.marks
        return [clip for clip in marks if marks[clip]], [clip for clip in marks if not marks[clip]]

    def _update(self) -> None:
        # The paper's features are too weak to overrule a mark, and its learners take both modalities as they come.
        voices = self._voices_over() if self.features == "modern" and self.settings.learner != "none" else {}
        self.result = rank(self.space, *self._evidence(voices), self.modality, self._chosen)
        self._presence = None

    def _voices_over(self) -> dict[int, Example]:
        if self.modality != "both":
            return {}
        return voices_over(self.space, self.collection.contents.file, self.examples, *self._marked())

    def _evidence(self, voices: dict[int, Example]) -> tuple[list[int | Example], list[int], list[int]]:
        """The examples, the relevant clips and the others, with `voices` in the place of their clips."""
        relevant, irrelevant = self._marked()
        return [*self.examples, *voices.values()], [clip for clip in relevant if clip not in voices], irrelevant

    def _within(self, folder: PathLike | None, file: PathLike | None) -> NDArray[np.bool_]:
        contents = self.collection.contents
        return np.asarray((contents.files_under(folder) & contents.files_under(file))[contents.file])

    def _table(self, ids: NDArray[np.intp]) -> pd.DataFrame:
        result, clips = self.result, self.collection.clips.take(ids)
        scores = {
            "score": result.score[ids],
            "face_score": result.face_score[ids],
            "voice_score": result.voice_score[ids],
        }
        return pd.concat([pd.DataFrame(scores, index=clips.index), clips], axis="columns")
