"""The people of a collection, named or not, and the user's corrections to them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pandas as pd

from personsearch import appearances, export
from personsearch.clips import Clips, PathLike
from personsearch.corrections import Corrections, among
from personsearch.errors import InputError
from personsearch.gallery import Gallery, Saved
from personsearch.identity import Presence
from personsearch.identity.observations import PARTS
from personsearch.inference import Inference
from personsearch.mark_record import MarkRecord
from personsearch.people import clean
from personsearch.questions import Question, doubts
from personsearch.retrieval import Settings
from personsearch.retrieval.checks import check_choice, check_count, check_number
from personsearch.together import overlaps
from personsearch.turns import speaker_turns


class Roster(Clips):
    """The part of a `Collection` that is about everyone in it. A `person` is a name, or a label such as "Person 3"."""

    def gallery(self, features: str | None = None, everyone: bool = False) -> pd.DataFrame:
        """The people found, without labels, the longest seen first.

        A row has a `clip` to search from, the `count` of their `clips`, the `person` (a name if they are `named`, or
        else "Person 1" and so on), the seconds for which they are `seen` and in which they speak (`heard`), and the
        clips with their most typical `face` and `voice`. `everyone` adds the `hidden`, and voices that are only heard
        over others' faces.

        >>> best = collection.gallery().iloc[0]
        >>> collection.search(int(best["clip"])).query in best["clips"]
        True
        """
        return self._everyone(features).table(everyone)

    def timeline(self, features: str | None = None, everyone: bool = False) -> pd.DataFrame:
        """When each person is seen or heard, named or not. `person` and `everyone` are as in `gallery()`.

        The other columns are those of `Search.appearances`: `file`, `start` and `end` in seconds, `seen`, `heard`,
        `score`, `status` and `clip`.

        >>> list(collection.timeline().columns[:6])
        ['file', 'start', 'end', 'person', 'seen', 'heard']
        """
        return self._everyone(features).timeline(everyone)

    def pieces(self, person: str) -> pd.DataFrame:
        """A person's face tracks and turns, the least typical first: where to look for a stranger.

        A row has a `clip`, whether it is `about` its `face` or its `voice`, the `file`, `start` and `end` in seconds,
        and the `score`, which is 1 for what you confirmed.

        >>> list(collection.pieces("Person 1"))
        ['clip', 'about', 'file', 'start', 'end', 'score']
        """
        gallery = self._everyone()
        own = gallery.pieces[gallery.pieces["person"] == gallery.number(clean(person))]
        own = own.assign(confirmed=own["score"] == 1).sort_values(["confirmed", "merit"], ignore_index=True)
        times = pd.DataFrame(map(self.extent, own["clip"], own["about"]), columns=["start", "end"])
        own = own.join(times).assign(file=self.clips["file"].array.take(own["clip"].to_numpy()))
        return own[["clip", "about", "file", "start", "end", "score"]]

    def extent(self, clip: int, about: str) -> tuple[float, float]:
        """The seconds from and to which the clip's `face` is seen, or its `voice` heard, within it or beyond.

        >>> start, end = collection.extent(0, "voice")
        """
        check_choice("value of about", about, tuple(PARTS))
        part = (self.contents.tracks if about == "face" else self.contents.turns)[self.check_id(clip)]
        return float(part["start"]), float(part["end"])

    def together(self, person: str, other: str, seen: bool = False, within: float = 0.0) -> pd.DataFrame:
        """When both are there, each seen or heard: `file`, `start` and `end` in seconds, and a `clip` to play.

        With `seen`, both must be on screen. `within` allows so many seconds between them, as in a dialogue.

        >>> list(collection.together("Person 1", "Person 2", within=5))
        ['file', 'start', 'end', 'clip']
        """
        gallery, (one, two) = self._everyone(), self._two(person, other)
        rows = gallery.timeline(everyone=True)
        rows = rows[rows["seen"]] if seen else rows
        first, second = (rows[rows["person"] == gallery.labels[number]] for number in (one, two))
        return overlaps(first, second, check_number("within", within, least=0))

    @cached_property
    def turns(self) -> pd.DataFrame:
        """The stretches of speech by one speaker: `file`, `start` and `end` in seconds, and `speaker`.

        Turns may overlap. A speaker has one label throughout the collection.

        >>> list(collection.turns)
        ['file', 'start', 'end', 'speaker']
        """
        if not self.has_media:
            raise InputError("A collection made from vectors has no recordings.")
        return speaker_turns(self.contents, self.descriptors.identities(self.space()).cast())

    @property
    def names(self) -> list[str]:
        """The names saved in the index, in the order of the alphabet.

        >>> collection.search(0).save("Ada")
        >>> collection.names
        ['Ada']
        """
        return self.people.names()

    def rename(self, name: str, new_name: str) -> None:
        """Give a person, named or not, a name that nobody else has.

        >>> collection.rename("Person 1", "Ada")
        >>> collection.rename("Ada", "Ada L.")
        """
        name, new_name = clean(name), clean(new_name)
        with self._step(f"Name {name} as {new_name}") as corrections:
            gallery = corrections.gallery
            if gallery.labels[number := gallery.number(name)] != new_name:
                if new_name in gallery.people["person"].tolist():
                    raise InputError(f"Someone is already called {new_name!r}. Merge the two if they are one person.")
                self.people.rename(corrections.keep(number), new_name)

    def merge(self, name: str, into: str) -> None:
        """Make one person of two, with the examples and marks of both. If only one has a name, that is kept.

        >>> collection.merge("Person 2", into="Person 1")
        >>> "Person 2" in set(collection.gallery()["person"])
        False
        """
        name, into = clean(name), clean(into)
        if name in self.names and into not in self.names:
            name, into = into, name
        with self._step(f"Merge {name} into {into}") as corrections:
            corrections.merge(*self._two(name, into))

    def take_out(
        self, person: str, clips: Iterable[int] | int, about: str | None = None, to: str | None = None
    ) -> None:
        """Say that the `face` or `voice` (`about`) in these clips is not the person's. Its lookalikes go with it.

        Without `about`, whichever of the two the person has there. `to` says whose it is: someone else, a new name,
        or "" for a new person without one.

        >>> stranger = collection.pieces("Person 1")["clip"][0]
        >>> collection.take_out("Person 1", stranger)
        >>> stranger in set(collection.pieces("Person 1")["clip"])
        False
        """
        if about is not None:
            check_choice("value of about", about, tuple(PARTS))
        person, to, ids = clean(person), None if to is None else to and clean(to), self.check_ids(clips)
        with self._step(f"Take a stranger out of {person}" + f", to {to}" * bool(to)) as corrections:
            number, pieces = corrections.gallery.number(person), corrections.at(ids, about)
            pieces = pieces[among(pieces, corrections.pieces(number))]
            if missing := set(ids) - set(pieces["clip"]):
                raise InputError(f"Clip {min(missing)} has no {about or 'face or voice'} of {person}.")
            if pieces.empty:
                raise InputError("Give at least one clip to take out.")
            if to is None:
                corrections.refuse(number, pieces)
                return
            if to in corrections.gallery.people["person"].tolist():
                corrections.keep(self._two(person, to)[1])
            to = to or self.new_label()
            corrections.start(to)
            corrections.give(to, pieces)

    def new_label(self) -> str:
        """A label that nobody has had, under which a search can be saved without giving its person a name.

        >>> collection.search(0).save(collection.new_label())
        >>> collection.names
        []
        """
        self.people.reserve(label := self._everyone().new_label())
        return label

    def hide(self, person: str, hidden: bool = True) -> None:
        """Leave someone out of the gallery, the timeline, the questions and the export, or bring them back.

        >>> collection.hide("Person 1")
        >>> "Person 1" in set(collection.timeline()["person"])
        False
        """
        with self._step(f"{'Hide' if hidden else 'Show'} {clean(person)}") as corrections:
            before = corrections.gallery
            name = corrections.keep(number := before.number(clean(person)))
            self.people.hide(self.people.find(name), bool(hidden))
            if number >= len(before.saved):  # being saved reaches lookalikes, and nobody else's may vanish with them
                now = Corrections(self, self._everyone())
                gained = now.pieces(now.gallery.labels.index(name))
                now.mark(name, gained[among(gained, before.pieces) & ~among(gained, corrections.pieces(number))], False)

    def questions(self, count: int | None = 20) -> list[Question]:
        """The `count` doubts most worth settling, or all. Ask again after each `answer`, which settles others too.

        A question is whether `other` is the same as `person`. If it has no `other`, it is whether the `face` or the
        `voice` (`about`) of its `clip` is the person's.

        >>> len(collection.questions(3))
        3
        """
        return doubts(self._everyone())[: count if count is None else check_count("count", count)]

    def answer(self, question: Question, same: bool) -> None:
        """Settle one of `questions()`: a yes binds the two, and a no keeps them apart.

        >>> (question,) = collection.questions(1)
        >>> collection.answer(question, same=False)
        >>> question in collection.questions()
        False
        """
        if not isinstance(question, Question) or same not in (True, False):
            raise InputError("Give one of questions(), and True or False.")
        person, other = question.person, question.other
        if other and same:
            self.merge(other, into=person)
            return
        what = (
            f"Tell {other} from {person}"
            if other
            else f"Say that a {question.about} is{' not' * (not same)} {person}’s"
        )
        with self._step(what) as corrections:
            number = corrections.gallery.number(person)
            if other:
                corrections.separate(*self._two(person, other))
            elif same:
                corrections.give(
                    corrections.keep(number), corrections.at([self.check_id(question.clip)], question.about)
                )
            else:
                corrections.refuse(number, corrections.at([self.check_id(question.clip)], question.about))

    def undo(self) -> str | None:
        """Take back the last naming, merge, taking out, hiding or answer, and say what it was. None if there is none.

        The last 100 are kept in the index, so this works after a restart too.

        >>> collection.hide("Person 1")
        >>> collection.undo()
        'Hide Person 1'
        """
        return self.people.journal.undo()

    def forget(self, name: str) -> None:
        """Erase the name, with its marks and examples, from the index. Neither this nor anything before can be undone.

        >>> collection.search(0).save("Ada")
        >>> collection.forget("Ada")
        """
        self.people.forget(name)
        self._kept.clear()

    def export(self, format: str, threshold: float = 0.5, file: PathLike | None = None) -> str:
        """The appearances of every named person who is not hidden, as text: `csv`, `json`, `vtt` or `otio`.

        `threshold` and `file` are as in `Search.appearances`.

        >>> collection.search(0).save("Ada")
        >>> collection.export("csv").splitlines()[0]
        'name,file,start,end,seen,heard,score,status'
        """
        hidden = {name for _, name, hidden in self.people.journal.rows()["people"] if hidden}
        if not (names := [name for name in self.names if name not in hidden]):
            raise InputError("Nobody has been named in this collection yet, or all who have are hidden.")
        allowed = self.contents.files_under(file)[self.contents.file]
        found = {name: appearances.of(self.contents, self._presence(name), threshold, allowed) for name in names}
        return export.write(found, self.recordings, format)

    def _presence(self, name: str, features: str | None = None) -> Presence:
        """As a search for the name has it, without the ranking, which costs twice as much."""
        inference, record = Inference.for_saved(self, name, MarkRecord(()), features, Settings())
        return inference.presence(record, "both")

    def _two(self, person: str, other: str) -> tuple[int, int]:
        one, two = (self._everyone().number(clean(each)) for each in (person, other))
        if one == two:
            raise InputError(f"That takes two people, but both are {clean(person)}.")
        return one, two

    @contextmanager
    def _step(self, what: str) -> Iterator[Corrections]:
        if not self.read_only:
            self._everyone()  # the long part, before the index is locked
        with self.people.journal.step(what):
            yield Corrections(self, self._everyone())

    @cached_property
    def _kept(self) -> dict[str | None, tuple[object, Gallery, dict[Any, Any]]]:
        """By feature set: what the index said of its people, their gallery, and each one's presence by their rows."""
        return {}

    def _everyone(self, features: str | None = None) -> Gallery:
        with self.contents.database.transaction(write=False):
            rows, labels = self.people.journal.rows(), self.people.labels()
        state, gallery, known = self._kept.get(features, (None, None, {}))
        if gallery is None or state != (rows, labels):
            evidence, presences, saved = defaultdict(list), {}, []
            for row in (*rows["queries"], *rows["marks"]):
                evidence[row[0]].append(row[1:])
            for person, name, hidden in rows["people"]:
                key = tuple(evidence[person])
                presences[key] = known.get(key) or self._presence(name, features)
                saved.append(Saved(name, bool(hidden), presences[key]))
            gallery = gallery or Gallery(self.contents, self.descriptors.identities(self.space(features)))
            gallery = gallery.having(saved, labels) if saved or labels or state else gallery
            self._kept[features] = (rows, labels), gallery, presences
        return gallery
