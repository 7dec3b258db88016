"""One person being looked for: what follows from the examples and the marks so far."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from personsearch.checks import check_choice, check_count, check_number
from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.identity import Presence, stretches
from personsearch.identity.ranking import ByPresence
from personsearch.paths import PathLike
from personsearch.people import Question, saving
from personsearch.people.evidence import Reading
from personsearch.people.feedback import Feedback, Round
from personsearch.people.marks import ABOUT, Changes, Said, Verdict, Word, changes_from
from personsearch.people.names import clean
from personsearch.people.record import Person
from personsearch.people.saved import Saved
from personsearch.results import appearances, display, export
from personsearch.results.checking import Check
from personsearch.retrieval import Example, Ranking, Settings, Space, resolve
from personsearch.retrieval.arrays import Ids, Mask
from personsearch.retrieval.selection import Selection

if TYPE_CHECKING:
    from personsearch.collection import Collection


class _AmongOthers(NamedTuple):
    """A saved person's presence less what other people own, with what it was worked out from."""

    presence: Presence
    alone: Presence
    revision: str  # of the log of changes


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
        collection: "Collection",
        queries: Sequence[int | Query],
        modality: str,
        features: str | None,
        settings: Settings,
        name: str | None = None,
    ) -> None:
        self.collection = collection
        self._feedback = Feedback(Said(tuple(dict.fromkeys(queries))))
        self.modality = modality
        self.features = collection.descriptors.choose(features)
        self._chosen = settings
        self._shown: tuple[int, ...] = ()  # the last page, until a round records it
        self._shown_at = 0.0
        self.left_out: Mask = np.zeros(len(collection), bool)
        """By clip: set it to keep clips off the pages and out of the scores, as a cross-session experiment does."""
        self._alone: Presence | None = None  # as if nobody else were saved
        self._among_others: _AmongOthers | None = None
        self._unmarkings: tuple[tuple[Feedback, Feedback], ...] = ()  # as it was before each, and after
        self._check: Check | None = None  # the latest
        if name is not None:
            self._feedback = saving.recall(self._saved, self._feedback, collection.people.saved_as(name).id)
        if name is not None and features is None and self._reading.needs_paper_features(self._said):
            warnings.warn(
                f"{name} was saved before these models were in use, so this search uses the paper's features. "
                "Mark a clip of them, and the next search uses the modern ones.",
                stacklevel=3,
            )
            self.features = "paper"
        self._rank()
        if not self.result.comparable:
            wanted = "face or voice" if modality == "both" else modality
            warnings.warn(f"The query has no {wanted} to compare, so the ranking means nothing yet.", stacklevel=3)

    def __repr__(self) -> str:
        return f"<Search of {self.collection.title!r}: {self.features} features, {len(self.marks)} marks>"

    def _repr_html_(self) -> str:
        return display.heading(self) + display.results(
            self.collection.catalogue, self._table(self.result.select(display.MOST_TILES))
        )

    @property
    def queries(self) -> list[int | Query]:
        """The examples, as clip ids or from outside, less those that were marked not relevant."""
        return list(self._said.examples)

    @property
    def asked(self) -> list[int | Query]:
        """Every example that was given or saved, whatever it has been marked since."""
        return list(self._feedback.start.asked)

    @property
    def query(self) -> int | None:
        """The first query that is a clip of the collection."""
        return next(iter(self._said.example_clips), None)

    @property
    def name(self) -> str | None:
        """The person's name in the index, if the search has been saved."""
        person = self._saved.record.with_id(self._said.person) if self._said.person else None
        return person.title if person else None

    @property
    def gone(self) -> bool:
        """Whether the person was forgotten, merged or undone since. Then it takes no marks until it is saved."""
        return self._said.person is not None and self.name is None

    @property
    def space(self) -> Space:
        """The vectors that are ranked."""
        return self.collection.space(self.features, self._chosen)

    @property
    def settings(self) -> Settings:
        """With the learner and the fusion rule filled in."""
        return resolve(self._chosen, self.space)

    @property
    def examples(self) -> list[int | Example]:
        """The queries as retrieval takes them. Saved ones that other models described are left out."""
        return self._reading.examples(self._said)

    @property
    def rounds(self) -> list[Round]:
        """Each round's marks, the clips that were shown for it, and when."""
        return list(self._feedback.rounds)

    @property
    def verdicts(self) -> dict[int, Verdict]:
        """The one record of marks: for each marked clip, what was said of it, of its face and of its voice."""
        return dict(self._said.verdicts)

    @property
    def marks(self) -> dict[int, bool]:
        """Whether each marked clip is relevant, in the order marked. Those that are `waiting` count."""
        queries = set(self._said.example_clips)
        return {clip: verdict.relevant for clip, verdict in self.verdicts.items() if clip not in queries}

    @property
    def confirmed(self) -> list[int]:
        """The clips known to be the person: the queries and those marked relevant."""
        return list(dict.fromkeys([*self._said.example_clips, *self._said.marked(True)]))

    @property
    def waiting(self) -> dict[int, bool]:
        """The marks that `hold` keeps for the next round."""
        return {clip: verdict.relevant for clip, verdict in self._feedback.waiting.items() if verdict}

    def configure(
        self, modality: str | None = None, features: str | None = None, settings: Settings | None = None, **changes: Any
    ) -> None:
        """Rank again with another modality, feature set or any of the settings. The marks stay.

        >>> collection.search(0).configure(modality="voice", learner="svm", C=3)
        """
        with self._all_or_nothing():
            if settings and settings.features:  # tuned ones bring their features and their modality
                features, settings = self.collection.descriptors.suited(features, settings)
            self.features = self.collection.descriptors.choose(features or self.features)
            self.modality = modality or (settings and settings.modality) or self.modality
            chosen = settings or self._chosen
            if chosen.features not in (None, self.features):
                chosen = chosen.moved_to(self.features)
            self._chosen = chosen.replace(**changes)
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
        check_ids = self.collection.catalogue.check_ids
        given: list[Any] = list(irrelevant) if isinstance(irrelevant, Iterable) else check_ids(irrelevant)
        dropped = [query for query in given if isinstance(query, Query)]
        if any(query not in self.asked for query in dropped):
            raise InputError("That example is not one of this search's. Take it from `search.queries`.")
        yes = check_ids(relevant)
        no = check_ids([clip for clip in given if clip not in dropped])
        cleared = check_ids(unmarked)
        if both := set(yes) & set(no):
            raise InputError(f"Clip {min(both)} cannot be both relevant and not relevant.")
        words = [Word(clip, about, True) for clip in yes] + [Word(clip, about, False) for clip in no]
        self.record({**self._changes(words), **dict.fromkeys(cleared)}, dropped)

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
        relevant = bool(relevant)
        contents, in_file = self.collection.contents, np.flatnonzero(self._within(None, file))
        scores = self._reading.presence(self._said).score | self._presence_alone.score
        chosen = {
            name: stretches.within(contents, name, in_file, (start, end), score, self.result.score, relevant)
            for name, score in scores.items()
        }
        judged = [name for name, clips in chosen.items() if len(clips) and about in (None, "both", name)]
        if not judged:
            wanted = about if about in ("face", "voice") else "face or voice"
            raise InputError(f"There is no {wanted} in {file} from {start:g} to {end:g} s.")
        if about is None:  # whatever is likelier the person's than not, or else the likeliest
            best = {name: scores[name][chosen[name]].max() for name in judged}
            judged = [name for name in judged if best[name] >= min(0.5, max(best.values()))]
        self.record(self._changes(Word(clip, name, relevant) for name in judged for clip in chosen[name].tolist()))

    def hold(self, marks: Mapping[int, bool]) -> None:
        """Set the marks that wait for the next round. They count and are saved at once, but do not move the ranking.

        >>> search = collection.search(0)
        >>> search.hold({3: True})
        >>> search.confirmed, len(search.rounds)
        ([0, 3], 0)
        """
        waiting = {self.collection.catalogue.check_id(clip): Verdict(bool(mark)) for clip, mark in marks.items()}
        self._move_to(replace(self._feedback, waiting=waiting), waiting.keys() - self._feedback.waiting.keys())

    def record(self, changes: Changes | Round, dropped: Sequence[Query] = ()) -> None:
        """One round, from the verdicts that it sets, or another search's round. All marking comes down to this."""
        if not isinstance(changes, Round):
            changes = Round(changes, self._shown, tuple(dropped), shown_at=self._shown_at if self._shown else None)
        self.collection.catalogue.check_ids([*changes.changes, *changes.shown])
        self._move_to(self._feedback.after(changes), changes.changes)
        self._shown = ()

    def unmark(self, clip: int) -> None:
        """Take the mark off one clip. That is no round, and other marks go on waiting.

        >>> search = collection.search(0)
        >>> search.mark(relevant=[3, 5])
        >>> search.unmark(3)
        >>> search.marks, len(search.rounds)
        ({5: True}, 1)
        """
        if (clip := self.collection.catalogue.check_id(clip)) in self._said.verdicts:
            before = self._feedback
            self._move_to(before.without(clip))
            self._unmarkings = (*self._unmarkings, (before, self._feedback))

    @property
    def can_undo(self) -> bool:
        """Whether `undo` has anything to take back."""
        return bool(self.rounds or self.waiting) or self._has_just_unmarked

    @property
    def _has_just_unmarked(self) -> bool:
        return bool(self._unmarkings) and self._unmarkings[-1][1] == self._feedback

    def undo(self) -> None:
        """Take back an `unmark` that was the last step, or else the waiting marks, or else the last round.

        >>> search = collection.search(0)
        >>> search.mark(relevant=[3])
        >>> search.undo()
        >>> search.marks
        {}
        """
        if self._has_just_unmarked:
            self._move_to(self._unmarkings[-1][0])
            self._unmarkings = self._unmarkings[:-1]
        else:
            self._move_to(self._feedback.undone())

    def save(self, name: str, apart_from: str | None = None) -> None:
        """Name the person, as a step that `Collection.undo` can take back. If the name is known, this adds to it.

        If the search has found someone who is saved without a name, they take this one. If they have another name, it
        warns, and the first of `Collection.questions` is whether the two are one. `apart_from` says at once that they
        are not.

        >>> collection.search(0).save("Ada")
        >>> collection.search(name="Ada").query
        0
        """
        same = self._already_saved(name)
        with self._all_or_nothing(), saving.step(self._saved, name):
            self._feedback = saving.save(self._saved, self._feedback, name, same)
            if apart_from is not None:
                self.collection.people.answer(Question(apart_from, name), same=False)
                self._feedback = saving.refresh(self._saved, self._feedback)
            self._rank()
        if self._check:
            self._check.keep()
        if same and same.name and apart_from is None:
            warnings.warn(
                f"{self.name} seems to be {same.name}, who is saved already and keeps their appearances for now. "
                "Merge the two, or tell them apart by answering the first of questions().",
                stacklevel=2,
            )
        elif same and same.hidden and self._said.person == same.id:
            warnings.warn(f"{self.name} was hidden as {same.title}, and still is. See hide().", stacklevel=2)

    def detach(self) -> None:
        """Go on without the name. The marks stay in this search, and no more are saved.

        >>> search = collection.search(0)
        >>> search.save("Ada")
        >>> search.detach()
        >>> search.name, collection.names
        (None, ['Ada'])
        """
        self._feedback = replace(self._feedback, start=replace(self._feedback.start, person=None))

    def known_as(self, name: str) -> str | None:
        """The name that this person is saved under already, if it is not `name`. A page asks before it saves."""
        same = self._already_saved(name)
        return same.name if same else None

    def _already_saved(self, name: str) -> Person | None:
        if not self._saved.record.people():
            return None
        return saving.already_saved(self._saved, self._reading.presence(self._said), self.features, clean(name))

    def refresh(self) -> bool:
        """Take up what other searches and pages have saved of this person since. Returns whether there was anything.

        >>> collection.search(0).save("Ada")
        >>> search = collection.search(name="Ada")
        >>> collection.search(name="Ada").mark(relevant=[3])
        >>> search.refresh(), search.marks
        (True, {3: True})
        """
        if self.name is None or self.collection.read_only:
            return False
        new = saving.refresh(self._saved, self._feedback)
        changed = new.said.verdicts != self._said.verdicts or set(new.said.examples) != set(self._said.examples)
        if changed:
            with self._all_or_nothing():
                self._feedback = new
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

        def ranking_after(rounds: int) -> Ranking:
            return self._reading.ranking(self._feedback.as_of(rounds).said, modality)

        earlier = [ranking_after(rounds) for rounds in range(len(self.rounds))]
        latest = self.result if modality == self.modality else ranking_after(len(self.rounds))
        return [*earlier, latest]

    def marks_after(self, rounds: int) -> dict[int, bool]:
        """`marks` as they stood after so many rounds. After none, they are those that were saved under the name."""
        said = self._feedback.as_of(check_count("rounds", rounds, least=0)).said
        examples = set(said.example_clips)
        return {clip: verdict.relevant for clip, verdict in said.verdicts.items() if clip not in examples}

    def ranking(self) -> pd.DataFrame:
        """By clip id, every clip, the query too, best first: `score`, each modality's score and the clip's columns.

        >>> int(collection.search(7).ranking().index[0])
        7
        """
        return self._table(self.result.order)

    def page(
        self,
        size: int | None = None,
        folder: PathLike | None = None,
        file: PathLike | None = None,
        selection: str | Selection | None = None,
    ) -> pd.DataFrame:
        """The `size` clips to show next, from one `folder` or `file` if given: no query, and none that a round marked.

        `selection` stands in for that of the settings, for this page.
        It has the columns of `ranking()`, and `rank`, `why` and `via`. The next round records what was shown.

        >>> collection.search(0).page(3)["rank"].tolist()
        [1, 2, 3]
        """
        allowed = self._within(folder, file) & ~self.left_out
        allowed[[*self._said.example_clips, *self._feedback.as_of().said.verdicts]] = False
        settings = self.settings
        size = settings.page if size is None else check_count("size", size)
        ids = self.result.select(size, allowed, selection or settings.selection)
        shown = tuple(ids.tolist())
        if shown != self._shown:
            self._shown, self._shown_at = shown, time.time()
        reasons = self.result.why(ids)
        table = self._table(ids).assign(
            rank=np.arange(1, len(ids) + 1),
            why=[reason for reason, _ in reasons],
            via=pd.array([via for _, via in reasons], dtype="Int64"),
        )
        return display.page(self.collection.catalogue, table)

    @property
    def presence(self) -> Presence:
        """Its `score` has, for the face and for the voice, the probability by clip that it is the person's.

        Once the search is saved, it is 0 for the tracks and turns that other saved people own.
        """
        alone, person = self._presence_alone, self._said.person
        if person is None:
            return alone
        revision, known = self._saved.record.log.revision, self._among_others
        if known is None or known.alone is not alone or known.revision != revision:
            presence = self._saved.without_others(alone, person, self.features)
            known = self._among_others = _AmongOthers(presence, alone, revision)
        return known.presence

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
        found = appearances.of(self.collection.contents, self.presence, threshold, self._within(folder, file))
        encoders = self.collection.identifier.encoders.values()
        found.attrs["note"] = appearances.caveat(self.presence, self.features, encoders)
        return found

    def check(self, threshold: float = 0.5, seed: int = 0) -> Check:
        """Begin a guided check of how right and how complete the clips found at this `threshold` are.

        It needs no labels: you answer for a sample of clips, which `seed` draws. See `Check`.

        >>> collection.search(0).check().estimate.answers
        0
        """
        self._check = Check(self, threshold, seed)
        return self._check

    def export(
        self, format: str, threshold: float = 0.5, folder: PathLike | None = None, file: PathLike | None = None
    ) -> str:
        """The `appearances` as text: `csv`, `json`, `vtt`, `otio` or `rttm`, and for one `file`, `eaf` or `textgrid`.

        >>> collection.search(0).export("vtt").splitlines()[0]
        'WEBVTT'
        """
        people = {self.name or "Unnamed": self.presence}
        return export.of(self.collection.catalogue, people, format, threshold, self._within(folder, file))

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            vars(self).update(before)
            raise

    def _move_to(self, feedback: Feedback, said_anew: Iterable[int] = ()) -> None:
        """Rank by `feedback` and store it, or do neither."""
        if not feedback.said.examples and not feedback.said.marked(True) and (self.queries or self.confirmed):
            raise InputError("That is the query, and the only example, so it cannot be marked not relevant.")
        with self._all_or_nothing():
            old, self._feedback = self._feedback, feedback
            self._alone = None
            if (feedback.rounds, feedback.start.verdicts) != (old.rounds, old.start.verdicts):
                self._rank()
            self._feedback = saving.store(self._saved, old, feedback, said_anew)

    def _changes(self, words: Iterable[Word]) -> dict[int, Verdict]:
        def is_confirmed(clip: int, about: str) -> bool:
            score = self._presence_alone.score
            return about in score and bool(score[about][clip] == 1)

        return changes_from(words, self._said.verdicts, is_confirmed)

    @property
    def _saved(self) -> Saved:
        return self.collection.people.saved  # which changes when a collection without a file is saved to one

    @property
    def _said(self) -> Said:
        return self._feedback.said

    @property
    def _reading(self) -> Reading:
        return Reading(self.collection.identifier, self.features, self._chosen)

    @property
    def _presence_alone(self) -> Presence:
        if self._alone is None:
            self._alone = self._reading.presence(self._said, self.modality)
        return self._alone

    def _rank(self) -> None:
        self.result = self._reading.ranking(self._feedback.as_of().said, self.modality)
        # The adaptive rule has worked the presence out already, unless it left some marks aside.
        meaning = self.result.meaning
        heeds_every_mark = not self._feedback.waiting and self.settings.learner != "none"
        self._alone = meaning.presence if isinstance(meaning, ByPresence) and heeds_every_mark else None

    def _within(self, folder: PathLike | None, file: PathLike | None) -> Mask:
        return self.collection.catalogue.within(folder) & self.collection.catalogue.within(file)

    def _table(self, ids: Ids) -> pd.DataFrame:
        result, clips = self.result, self.collection.clips.take(ids)
        modalities = dict.fromkeys(["face", "voice", *self.space.modalities])
        scores = {"score": result.score[ids]}
        scores |= {f"{name}_score": result.modality_score(name)[ids] for name in modalities}
        return pd.concat([pd.DataFrame(scores, index=clips.index), clips], axis="columns")
