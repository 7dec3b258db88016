"""One person being looked for: what follows from the examples and the marks so far."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from personsearch import appearances, display, export, mark_record
from personsearch.clips import Clips, PathLike
from personsearch.errors import InputError
from personsearch.identity import Presence
from personsearch.inference import Inference
from personsearch.mark_record import MarkRecord
from personsearch.marks import ABOUT, Changes, Round, Verdict
from personsearch.queries import Query
from personsearch.retrieval import Example, Ranking, Settings, Space, resolve
from personsearch.retrieval.arrays import Ids, Mask
from personsearch.retrieval.checks import check_choice, check_count, check_number


class Search:
    """Made by `Collection.search`. Once it has a name, every mark is saved in the index as it is made.

    >>> search = collection.search(0)
    >>> first, second = search.page(2).index
    >>> search.mark(relevant=[first], irrelevant=[second])
    >>> search
    <Search of 'Synthetic cast': paper features, 2 marks>
    """

    result: Ranking

    def __init__(
        self,
        clips: Clips,
        queries: Sequence[int | Query],
        modality: str,
        features: str | None,
        settings: Settings,
        name: str | None = None,
    ) -> None:
        self._clips, self._record = clips, MarkRecord(tuple(dict.fromkeys(queries)))
        self.collection: Any = clips  # whatever made the search, for those who hold it
        self.modality, self.features, self._chosen = modality, clips.descriptors.choose(features), settings
        self._shown, self._shown_at = tuple[int, ...](), 0.0
        self._presence: Presence | None = None
        if name is not None:
            inference, self._record = Inference.for_saved(clips, name, self._record, features, settings)
            self.features = inference.features
        self._rank()
        if not self.result.comparable:
            wanted = "face or voice" if modality == "both" else modality
            warnings.warn(f"The query has no {wanted} to compare, so the ranking means nothing yet.", stacklevel=3)

    def __repr__(self) -> str:
        return f"<Search of {self._clips.title!r}: {self.features} features, {len(self.marks)} marks>"

    def _repr_html_(self) -> str:
        return display.heading(self) + display.results(self._clips, self._table(self.result.select(display.MOST_TILES)))

    @property
    def queries(self) -> list[int | Query]:
        """The examples, as clip ids or from outside, less those that were marked not relevant."""
        return list(self._record.queries)

    @property
    def asked(self) -> list[int | Query]:
        """Every example that was given or saved, whatever it has been marked since."""
        return list(self._record.asked)

    @property
    def query(self) -> int | None:
        """The first query that is a clip of the collection."""
        return next(iter(self._record.query_clips), None)

    @property
    def name(self) -> str | None:
        """The person's name in the index, if the search has been saved."""
        return None if self._record.person is None else self._clips.people.name_of(self._record.person)

    @property
    def gone(self) -> bool:
        """Whether the person has been forgotten or merged since. Until it is saved again, the search takes no marks."""
        return self._record.person is not None and self.name is None

    @property
    def space(self) -> Space:
        """The vectors that are ranked."""
        return self._clips.space(self.features, self._chosen)

    @property
    def settings(self) -> Settings:
        """With the learner and the fusion rule filled in."""
        return resolve(self._chosen, self.space)

    @property
    def examples(self) -> list[int | Example]:
        """The queries as retrieval takes them. Saved ones that other models described are left out."""
        return self._inference.examples(self._record)

    @property
    def rounds(self) -> list[Round]:
        """Each round's marks, the clips that were shown for it, and when."""
        return list(self._record.rounds)

    @property
    def verdicts(self) -> dict[int, Verdict]:
        """The one record of marks: for each marked clip, what was said of it, of its face and of its voice."""
        return dict(self._record.verdicts)

    @property
    def marks(self) -> dict[int, bool]:
        """Whether each marked clip is relevant, in the order marked. Those that are `waiting` count."""
        queries = set(self._record.query_clips)
        return {clip: verdict.relevant for clip, verdict in self.verdicts.items() if clip not in queries}

    @property
    def confirmed(self) -> list[int]:
        """The clips known to be the person: the queries and those marked relevant."""
        return list(dict.fromkeys([*self._record.query_clips, *self._record.marked(True)]))

    @property
    def waiting(self) -> dict[int, bool]:
        """The marks that `hold` keeps for the next round."""
        return {clip: verdict.relevant for clip, verdict in self._record.waiting.items() if verdict}

    def configure(
        self, modality: str | None = None, features: str | None = None, settings: Settings | None = None, **changes: Any
    ) -> None:
        """Rank again with another modality, feature set or any of the settings. The marks stay.

        >>> collection.search(0).configure(modality="voice", learner="svm", C=3)
        """
        with self._all_or_nothing():
            self._chosen = (settings or self._chosen).replace(**changes)
            self.features = self._clips.descriptors.choose(features or self.features)
            self.modality = modality or self.modality
            self._rank()

    def mark(
        self,
        relevant: Iterable[int] = (),
        irrelevant: Iterable[int | Query] = (),
        unmarked: Iterable[int] = (),
        about: str = "clip",
    ) -> None:
        """One round of feedback on clip ids, with any marks that were waiting. A later mark overrides an earlier one.

        `about` is `clip` for "the person is in it", or `face`, `voice` or `both` for "that is theirs". A query that is
        marked `irrelevant`, by its id or as it stands in `queries`, is taken out of the examples.

        >>> search = collection.search(0)
        >>> search.mark(relevant=[3], irrelevant=[5], about="voice")
        >>> search.marks
        {3: True, 5: False}
        """
        check_choice("value of about", about, ABOUT)
        given: list[Any] = list(irrelevant) if isinstance(irrelevant, Iterable) else self._clips.check_ids(irrelevant)
        dropped = [query for query in given if isinstance(query, Query)]
        if any(query not in self.asked for query in dropped):
            raise InputError("That example is not one of this search's. Take it from `search.queries`.")
        yes, no, cleared = map(
            self._clips.check_ids, (relevant, [one for one in given if one not in dropped], unmarked)
        )
        if both := set(yes) & set(no):
            raise InputError(f"Clip {min(both)} cannot be both relevant and not relevant.")
        said = [(clip, mark, about) for clips, mark in [(yes, True), (no, False)] for clip in clips]
        self.record({**self._changes(said), **dict.fromkeys(cleared)}, dropped)

    def mark_stretch(self, file: PathLike, start: float, end: float, relevant: bool, about: str | None = None) -> None:
        """One round that judges the seconds of `file` from `start` to `end`, such as a row of `appearances()`.

        `about` is `face`, `voice` or `both`; left out, whichever the person was found by there. Of several faces on
        screen or voices at once, it is the one most like the person.

        >>> search = collection.search(0)
        >>> row = search.appearances(0).iloc[-1]
        >>> search.mark_stretch(row["file"], row["start"], row["end"], relevant=False)
        >>> row["file"] in set(search.appearances(0.01)["file"])
        False
        """
        check_number("end", end, least=check_number("start", start, least=0))
        if about is not None:
            check_choice("value of about", about, ABOUT[1:])
        contents, ids, relevant = self._clips.contents, np.flatnonzero(self._within(None, file)), bool(relevant)
        scores = self._inference.presence(self._record, "both").score | self.presence.score
        chosen = {
            name: appearances.within(contents, name, ids, (start, end), score, self.result.score, relevant)
            for name, score in scores.items()
        }
        best = {
            name: scores[name][ids].max() for name, ids in chosen.items() if len(ids) and about in (None, "both", name)
        }
        if not best:
            wanted = about if about in ("face", "voice") else "face or voice"
            raise InputError(f"There is no {wanted} in {file} from {start:g} to {end:g} s.")
        names = [name for name in best if about or best[name] >= min(0.5, max(best.values()))]
        self.record(self._changes((clip, relevant, name) for name in names for clip in chosen[name].tolist()))

    def hold(self, marks: Mapping[int, bool]) -> None:
        """Set the marks that wait for the next round. They count and are saved at once, but do not move the ranking.

        >>> search = collection.search(0)
        >>> search.hold({3: True})
        >>> search.confirmed, len(search.rounds)
        ([0, 3], 0)
        """
        waiting = {self._clips.check_id(clip): Verdict(bool(mark)) for clip, mark in marks.items()}
        self._move_to(replace(self._record, waiting=waiting), waiting.keys() - self._record.waiting.keys())

    def record(self, changes: Changes | Round, dropped: Sequence[Query] = ()) -> None:
        """One round, from the verdicts that it sets, or another search's round. All marking comes down to this."""
        if not isinstance(changes, Round):
            changes = Round(changes, self._shown, tuple(dropped), shown_at=self._shown_at if self._shown else None)
        self._clips.check_ids([*changes.changes, *changes.shown])
        self._move_to(self._record.after(changes), changes.changes)
        self._shown = ()

    def undo(self) -> None:
        """Take back the waiting marks, or else the last round, if there is one.

        >>> search = collection.search(0)
        >>> search.mark(relevant=[3])
        >>> search.undo()
        >>> search.marks
        {}
        """
        self._move_to(self._record.undone())

    def save(self, name: str) -> None:
        """Name the person. If the name is known, this search adds to it and takes up its marks.

        >>> collection.search(0).save("Ada")
        >>> collection.search(name="Ada").query
        0
        """
        self._record = mark_record.save(self._record, self._clips, name)
        self._rank()

    def refresh(self) -> bool:
        """Take up what other searches and pages have saved of this person since. Returns whether there was anything.

        >>> collection.search(0).save("Ada")
        >>> search = collection.search(name="Ada")
        >>> collection.search(name="Ada").mark(relevant=[3])
        >>> search.refresh(), search.marks
        (True, {3: True})
        """
        if self.name is None or self._clips.read_only:
            return False
        old, new = self._record, mark_record.refresh(self._record, self._clips)
        if changed := (new.verdicts, set(new.queries)) != (old.verdicts, set(old.queries)):
            with self._all_or_nothing():
                self._record = new
                self._rank()
        return changed

    def replay(self, modality: str | None = None) -> list[Ranking]:
        """The ranking at the start and after each round, under the present settings and any `modality`.

        >>> search = collection.search(0)
        >>> search.mark(relevant=[3])
        >>> [ranking.positives.tolist() for ranking in search.replay()]
        [[0], [0, 3]]
        """
        modality = modality or self.modality
        return [
            self.result
            if (modality, count) == (self.modality, len(self.rounds))
            else self._inference.ranking(self._record.as_of(count), modality)[0]
            for count in range(len(self.rounds) + 1)
        ]

    def marks_after(self, rounds: int) -> dict[int, bool]:
        """`marks` as they stood after so many rounds. After none, they are those that were saved under the name."""
        record = self._record.as_of(check_count("rounds", rounds, least=0))
        return {clip: verdict.relevant for clip, verdict in record.verdicts.items() if clip not in record.query_clips}

    def ranking(self) -> pd.DataFrame:
        """By clip id, every clip, the query too, best first: `score`, each modality's score and the clip's columns.

        >>> int(collection.search(7).ranking().index[0])
        7
        """
        return self._table(self.result.order)

    def page(
        self, size: int | None = None, folder: PathLike | None = None, file: PathLike | None = None
    ) -> pd.DataFrame:
        """The `size` clips to show next, from one `folder` or `file` if given: no query, and none that a round marked.

        It has the columns of `ranking()`, and `rank`, `why` and `via`. The next round records what was shown.

        >>> collection.search(0).page(3)["rank"].tolist()
        [1, 2, 3]
        """
        allowed = self._within(folder, file)
        allowed[[*self._record.query_clips, *self._record.as_of().verdicts]] = False
        settings = self.settings
        ids = self.result.select(
            settings.page if size is None else check_count("size", size), allowed, settings.selection
        )
        if (shown := tuple(ids.tolist())) != self._shown:
            self._shown, self._shown_at = shown, time.time()
        reasons = self.result.why(ids)
        table = self._table(ids).assign(
            rank=np.arange(1, len(ids) + 1),
            why=[reason for reason, _ in reasons],
            via=pd.array([via for _, via in reasons], dtype="Int64"),
        )
        return display.page(self._clips, table)

    @property
    def presence(self) -> Presence:
        """Its `score` has, for the face and for the voice, the probability by clip that it is the person's."""
        if self._presence is None:
            self._presence = self._inference.presence(self._record, self.modality)
        return self._presence

    def appearances(
        self, threshold: float = 0.5, folder: PathLike | None = None, file: PathLike | None = None
    ) -> pd.DataFrame:
        """When the person is seen or heard: `file`, `start` and `end` in seconds, `seen`, `heard`, `score`, `status`
        and a `clip` to play. `folder` or `file` keeps to a part of the collection.

        `score` is the probability that it is the person, in the row's most doubtful part. A lower `threshold` suggests
        more, and what you confirmed always stays. `attrs["note"]` says why, if the evidence is weak, and
        `attrs["seconds_heard"]` counts the speech without the pauses that the rows bridge.

        >>> set(collection.search(0).appearances(0.999999)["status"])
        {'confirmed'}
        """
        found = appearances.of(self._clips.contents, self.presence, threshold, self._within(folder, file))
        encoders = self._clips.descriptors.encoders.values()
        found.attrs["note"] = appearances.caveat(self.presence, self.features, encoders)
        return found

    def export(
        self, format: str, threshold: float = 0.5, folder: PathLike | None = None, file: PathLike | None = None
    ) -> str:
        """The `appearances` as text: `csv`, `json`, `vtt` or `otio`.

        >>> collection.search(0).export("vtt").splitlines()[0]
        'WEBVTT'
        """
        found = {self.name or "Unnamed": self.appearances(threshold, folder, file)}
        return export.write(found, self._clips.recordings, format)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            vars(self).update(before)
            raise

    def _move_to(self, record: MarkRecord, said: Iterable[int] = ()) -> None:
        """Rank by `record` and store it, or do neither."""
        if not record.queries and not record.marked(True) and (self.queries or self.confirmed):
            raise InputError("That is the query, and the only example, so it cannot be marked not relevant.")
        with self._all_or_nothing():
            old, self._record, self._presence = self._record, record, None
            if record.rounds != old.rounds:
                self._rank()
            self._record = mark_record.store(old, record, self._clips, said)

    def _changes(self, said: Iterable[tuple[int, bool, str]]) -> dict[int, Verdict]:
        """The verdicts that follow from marks, each a clip, yes or no, and what it is about."""
        changes: dict[int, Verdict] = {}
        for clip, relevant, about in said:
            verdict = changes.get(clip) or self._record.verdicts.get(clip, Verdict())
            if not relevant and clip not in changes and (other := {"face": "voice", "voice": "face"}.get(about)):
                # A yes to the whole clip goes with this no, except for the part of it that counted as confirmed.
                score = self.presence.score.get(other)
                verdict = verdict._replace(**{other: True}) if score is not None and score[clip] == 1 else verdict
            changes[clip] = verdict.after(relevant, about)
        return changes

    @property
    def _inference(self) -> Inference:
        return Inference(self._clips, self.features, self._chosen)

    def _rank(self) -> None:
        self.result, judged = self._inference.ranking(self._record.as_of(), self.modality)
        self._presence = None if self._record.waiting or self.settings.learner == "none" else judged

    def _within(self, folder: PathLike | None, file: PathLike | None) -> Mask:
        contents = self._clips.contents
        return np.asarray((contents.files_under(folder) & contents.files_under(file))[contents.file])

    def _table(self, ids: Ids) -> pd.DataFrame:
        result, clips = self.result, self._clips.clips.take(ids)
        modalities = dict.fromkeys(["face", "voice", *self.space.modalities])
        scores = {"score": result.score[ids]} | {
            f"{name}_score": result.modality_score(name)[ids] for name in modalities
        }
        return pd.concat([pd.DataFrame(scores, index=clips.index), clips], axis="columns")
