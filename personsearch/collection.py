"""The object that users hold. It documents every call, and hands each to the part that does the work."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.checks import check_choice, check_count, check_number
from personsearch.errors import InputError
from personsearch.features import describing, saving
from personsearch.features.catalogue import Catalogue
from personsearch.features.descriptors import Descriptors
from personsearch.features.excerpts import Descriptor, Excerpt
from personsearch.features.queries import Query
from personsearch.identity import Parameters
from personsearch.identity.identifier import Identifier
from personsearch.identity.outside import examples_for
from personsearch.identity.parameters import DEFAULTS
from personsearch.indexing.records import Box
from personsearch.indexing.store.contents import Contents
from personsearch.indexing.store.database import Database
from personsearch.paths import PathLike, resolved
from personsearch.people import Change, People, Question, people_file
from personsearch.people.saved import Saved
from personsearch.progress import Progress, Warn, tell
from personsearch.results import cut, display, export, known, lines
from personsearch.results import everyone as tables
from personsearch.results.report import writing as report
from personsearch.results.report.evidence import MINUTES
from personsearch.results.report.findings import Findings
from personsearch.results.together import companions, meetings
from personsearch.results.turns import speaker_turns
from personsearch.retrieval import PaperFeatures, Settings, Space
from personsearch.search import Search

Asked = int | np.integer[Any] | PathLike | Query


def load(path: PathLike, models: PathLike | None = None, read_only: bool = False) -> "Collection":
    """Open the index at `path`. With `read_only`, nothing can be saved in it.

    `models` is the folder of the neural models. It is needed only to ask with an outside file, after it has moved.

    >>> len(ps.load(collection.path, read_only=True))
    240
    """
    return Collection(Descriptors(Contents.read(Database(resolved(path), read_only).as_index())), models)


@dataclass(frozen=True)
class _Parts:
    catalogue: Catalogue
    identifier: Identifier
    people: People

    @classmethod
    def of(cls, descriptors: Descriptors, parameters: Parameters) -> "_Parts":
        identifier = Identifier(descriptors, parameters)
        return cls(Catalogue(descriptors.contents), identifier, People(Saved(identifier)))


class Collection:
    """The clips of an index as it stood when it was opened. `ps.index`, `ps.load` and `ps.datasets` make one.

    Clip ids count from 0, and times are seconds from the start of a file. A `person` is a name, or a title such as
    "Person 3".

    >>> collection.search(0).page(3).shape[0]
    3
    """

    def __init__(
        self, descriptors: Descriptors, models: PathLike | None = None, parameters: Parameters = DEFAULTS
    ) -> None:
        self._parts = _Parts.of(descriptors, parameters)
        self._models_folder = resolved(models) if models else None
        self.notes: list[str] = []  # what the run that made this collection had to say

    def __len__(self) -> int:
        return len(self.catalogue)

    def __repr__(self) -> str:
        return f"<Collection {self.title!r}: {len(self):,} clips, {self.features} features>"

    def _repr_html_(self) -> str:
        return display.heading(self) + display.sample(self.catalogue)

    # Its parts

    @property
    def catalogue(self) -> Catalogue:
        """What the index holds of each clip and each recording."""
        return self._parts.catalogue

    @property
    def people(self) -> People:
        """Who is who, as you said."""
        return self._parts.people

    @property
    def identifier(self) -> Identifier:
        """Who is who, as the model infers."""
        return self._parts.identifier

    @property
    def descriptors(self) -> Descriptors:
        """The vectors of each set of features."""
        return self.identifier.descriptors

    @property
    def contents(self) -> Contents:
        """The rows of the index, as they were read."""
        return self.catalogue.contents

    # The index and its clips

    @property
    def path(self) -> Path | None:
        """The path of the index file. A collection made from vectors has none until it is saved."""
        return self.contents.database.path

    @property
    def title(self) -> str:
        """What the dashboards call this collection."""
        return self.contents.database.meta("title")

    @property
    def read_only(self) -> bool:
        """Whether the index refuses names, marks and every other change."""
        return self.contents.database.read_only

    @property
    def has_media(self) -> bool:
        """Whether there are recordings behind the clips. A collection made from vectors has none."""
        return self.catalogue.has_media

    @property
    def clips(self) -> pd.DataFrame:
        """By clip id: `file`, `start`, `end`, the labels' `person` and `session`, `has_face` and `has_voice`.

        >>> int(collection.clips["person"].nunique())
        24
        """
        return self.catalogue.clips

    @property
    def labels(self) -> pd.DataFrame:
        """By clip id: `person`, `session` and every further column of the label file, as text.

        >>> list(collection.labels)[:2]
        ['person', 'session']
        """
        return self.catalogue.labels

    @property
    def recordings(self) -> pd.DataFrame:
        """By file: folder, duration in seconds, clips, has_video, has_audio, frame_rate, timecode and path.

        >>> len(collection.recordings)
        240
        """
        return self.catalogue.recordings

    @property
    def labelled(self) -> bool:
        """Whether any clip has a label, as experiments need."""
        return self.catalogue.labelled

    def source(self, clip: int) -> Path:
        """The path of the clip's file.

        >>> collection.source(0).suffix
        '.mp4'
        """
        return self.catalogue.source(clip)

    def poster(self, clip: int) -> bytes:
        """A JPEG of the clip's face, or else of its picture. Empty if it has neither.

        >>> collection.poster(0)[6:10]
        b'JFIF'
        """
        return self.catalogue.poster(clip)

    def box(self, clip: int) -> Box | None:
        """Where the clip's face is: x, y, width and height, as fractions of the picture. None if it has no face.

        >>> all(0 < fraction < 1 for fraction in collection.box(0))
        True
        """
        return self.catalogue.box(clip)

    def preview(self, clip: int, start: float | None = None, end: float | None = None) -> bytes:
        """The clip, or the seconds of its file from `start` to `end`, as an MP4 that browsers play.

        >>> collection.preview(0, end=1.0)[4:8]
        b'ftyp'
        """
        return self.catalogue.preview(clip, start, end)

    def extent(self, clip: int, about: str) -> tuple[float, float]:
        """The seconds from and to which the clip's `face` is seen, or its `voice` heard, within it or beyond.

        >>> start, end = collection.extent(0, "voice")
        """
        return self.catalogue.extent(clip, about)

    def changed(self) -> bool:
        """Whether indexing has changed the file since this collection was opened.

        >>> collection.changed()
        False
        """
        return self.contents.changed()

    def reload(self) -> "Collection":
        """The index as it stands now. Clip ids may differ from this collection's.

        Your own features stay with their clips. A subset keeps those of its clips that were not analysed anew.

        >>> len(collection.reload())
        240
        """
        whole = self._with(self.descriptors.reloaded())
        if not self.contents.origin:
            return whole
        ids = pd.Index(whole.contents.keys).get_indexer(pd.Index(self.contents.keys))
        return whole.subset(ids[ids >= 0])

    # Features

    @property
    def features(self) -> str:
        """The feature set that searches use by default."""
        return self.descriptors.sets[0]

    @property
    def feature_sets(self) -> tuple[str, ...]:
        """The names of all the feature sets that the index has, the default first."""
        return self.descriptors.sets

    def suited(self, settings: Settings, features: str | None = None) -> tuple[str, Settings]:
        """The feature set to use with `settings`, and those of the settings that apply to it.

        It is `features` if given, or else the set that they were tuned for, or else the default.

        >>> collection.suited(ps.Settings())[0]
        'paper'
        """
        return self.descriptors.suited(features, settings)

    def space(self, features: str | None = None, settings: Settings | None = None) -> Space:
        """The clips' vectors under `settings`, as retrieval sees them. `features` is one of `feature_sets`.

        >>> collection.space(settings=ps.Settings(dimensions=20)).face.shape
        (240, 20)
        """
        return self.descriptors.space(*self.descriptors.suited(features, settings or Settings()))

    def vectors(
        self, modality: str, features: str | None = None, settings: Settings | None = None
    ) -> NDArray[np.float32]:
        """A copy of the matrix that a search with these `features` and `settings` uses, with a row for each clip id.

        A row of NaN is a clip that lacks the `modality`.

        >>> collection.vectors("face").shape
        (240, 40)
        """
        modalities = self.space(features, settings).modalities
        check_choice("modality", modality, modalities)
        return np.array(modalities[modality].values, np.float32)

    @property
    def paper(self) -> PaperFeatures:
        """The mean templates and MFCCs, from which the papers' vectors are made."""
        return self.descriptors.paper

    def templates(self) -> list[NDArray[np.uint8]]:
        """For each clip, the grey templates of its best frames, aligned on the pupils: (frames, 40, 30).

        >>> collection.templates()[0].shape[1:]
        (40, 30)
        """
        return self.catalogue.templates()

    def mfccs(self) -> list[NDArray[np.float32]]:
        """For each clip, the MFCCs of its turn's frames of speech, which are 20 ms apart: (frames, 13).

        >>> collection.mfccs()[0].shape[1]
        13
        """
        return self.catalogue.mfccs()

    def excerpt(self, clip: int) -> Excerpt:
        """What a function of `with_features` is handed for this clip, to try one out on.

        >>> collection.excerpt(0).mfcc.shape[1]
        13
        """
        return self.catalogue.excerpt(clip, self._models_folder)

    @classmethod
    def from_vectors(
        cls,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        person: ArrayLike | None = None,
        session: ArrayLike | None = None,
        **others: ArrayLike,
    ) -> "Collection":
        """A collection of your own features: matrices with a row for each clip, and a label of each kind for each.

        A row of NaN is a missing modality, and any further keyword is another modality. It has no pictures or sound:
        for those, see `with_features`.

        >>> ps.Collection.from_vectors(face=np.eye(3), person=["a", "a", "b"])
        <Collection 'Your vectors': 3 clips, custom features>
        """
        matrices = {"face": face, "voice": voice, **others}
        return cls(describing.of_vectors(matrices, {"person": person, "session": session}))

    def with_features(
        self,
        name: str,
        /,
        *,
        reuse: bool = False,
        progress: Progress | None = None,
        **modalities: ArrayLike | Descriptor,
    ) -> "Collection":
        """The same clips, ids, media and names, searched by your own features, which are called `name`.

        modalities: for each, a matrix with a row for each clip id and NaN rows for missing ones, or a function from
            an `Excerpt` (`crops`, `frames`, `sound`...) to a vector or None. With none, `name` is a set that exists.
        reuse: say that your functions are unchanged since they last ran, so that they run on new clips only.
        progress: called with the stage, the clips done and the clips in all.

        A function also describes files that you ask with. Nothing is written until `save`, and this collection stays
        as it is.

        >>> face = collection.vectors("face")
        >>> mine = collection.with_features("mine", face=face, voice=lambda clip: clip.mfcc.std(axis=0))
        >>> mine.features, mine.vectors("voice").shape
        ('mine', (240, 13))
        """
        if not modalities:
            return self._with(self.descriptors.having(self.descriptors.choose(name), {}))
        return self._with(describing.with_own(self.descriptors, name, modalities, self.excerpt, reuse, progress))

    def with_priors(self, **changes: float) -> "Collection":
        """The same collection under other priors of who is who: any fields of `personsearch.identity.Parameters`.

        Nothing is written, and this collection stays as it is.

        >>> cautious = collection.with_priors(strangers=10_000)
        >>> len(cautious.search(0).appearances()) <= len(collection.search(0).appearances())
        True
        """
        for name in changes:
            check_choice("prior", name, vars(self.identifier.parameters))
        return Collection(self.descriptors, self._models_folder, replace(self.identifier.parameters, **changes))

    def subset(self, clips: ArrayLike | Iterable[int]) -> "Collection":
        """These clip ids in this order, or those where a mask is True, with ids from 0 again.

        They keep their media, labels and vectors. Names and marks are those of the whole index, and are saved in it.

        >>> len(collection.subset(collection.clips["person"] == collection.clips["person"][0]))
        10
        """
        return self._with(self.descriptors.subset(self.catalogue.chosen(clips)))

    def save(self, path: PathLike | None = None, overwrite: bool = False) -> None:
        """Write a whole copy to `path`, with names, marks and your own features' matrices. It opens as this one is.

        Without a `path`, your features are added to the collection's own index, whose default features stay as they
        are. A collection that had no file lives in the one that it is saved to. Another index is replaced, with all its
        names, only if you say `overwrite`.

        >>> collection.save("copy.psx")
        """
        saving.save(self.descriptors, resolved(path) if path else None, overwrite)
        if self.path is None and path:
            self._parts = load(path)._parts

    def forget_features(self, name: str) -> "Collection":
        """Erase your saved features `name` from the index, and return the collection as it then opens.

        >>> collection.with_features("mine", face=collection.vectors("face")).save()
        >>> collection.forget_features("mine").feature_sets
        ('paper',)
        """
        saving.forget(self.descriptors, name)
        return self._opened_anew()

    # Searching

    def search(
        self,
        query: Asked | Sequence[Asked] | None = None,
        modality: str | None = None,
        learner: Any = None,
        fusion: Any = None,
        *,
        name: str | None = None,
        start: float | None = None,
        end: float | None = None,
        face: int = 0,
        features: str | None = None,
        settings: Settings | PathLike | None = None,
        **changes: Any,
    ) -> Search:
        """Rank the clips by their likeness to a person, and return the `Search`, which learns from marks.

        query: a clip id, the path of a photo, sound file or video, one of `examples()`, or a list of these.
        modality: `face`, `voice`, one of your own, or `both` for all, which is the default.
        learner, fusion: a name or your own function, as in `ps.Settings`. Left out, the best for the features.
        name: a saved person, whose examples and marks the search takes up.
        start, end: the seconds of a query file to use.
        face: which of its faces, from 0 for the main one.
        features: `paper`, `modern` or the name of your own. Left out, the collection's `features`.
        settings: a `ps.Settings` or its file. Any of its fields can also be given by name. Tuned settings bring
            their own features and modality.

        >>> search = collection.search(0, modality="face", learner="gaussian", dimensions=20)
        >>> search.mark(relevant=[3], irrelevant=[5, 8])
        >>> len(search.page(10))
        10
        """
        chosen = Settings.of(settings)
        if chosen.features:
            features, chosen = self.descriptors.suited(features, chosen)
        modality = modality or chosen.modality or "both"
        changes |= {key: value for key, value in [("learner", learner), ("fusion", fusion)] if value is not None}
        several = isinstance(query, list | tuple | range | np.ndarray | pd.Index | pd.Series)
        asked: list[Any] = list(query) if several else [] if query is None else [query]  # type: ignore[arg-type]
        if (start, end, face) != (None, None, 0) and not any(isinstance(one, str | os.PathLike) for one in asked):
            raise InputError("start, end and face choose a part of a query file, but no query is a file.")
        queries = [self._query(one, start, end, face, features) for one in asked]
        if not queries and name is None:
            raise InputError("Give a query (a clip id or a file) or the name of a saved person.")
        return Search(self, queries, modality, features, chosen.replace(**changes), name)

    def _query(
        self, asked: Asked, start: float | None, end: float | None, face: int, features: str | None
    ) -> int | Query:
        if isinstance(asked, Query):
            return asked
        if not isinstance(asked, str | os.PathLike):
            return self.catalogue.check_id(asked)
        found = self.examples(asked, start, end, features)
        if not 0 <= face < len(found):
            raise InputError(f"There is no face {face} in {Path(asked).name}: it has {len(found)}, counted from 0.")
        return found[face]

    def examples(
        self, path: PathLike, start: float | None = None, end: float | None = None, features: str | None = None
    ) -> list[Query]:
        """A query for each face in a photo or video, the main one first, with the voice that is its own, if any.

        `start` and `end` are seconds. A file without a face gives one query, of the voice that speaks most.

        >>> (example,) = collection.examples(collection.source(0))
        >>> example.has_face, example.has_voice
        (True, True)
        """
        if not self.has_media:
            raise InputError("A collection made from vectors cannot analyse a file. Ask with a clip id.")
        file, features = self.catalogue.located(path), self.descriptors.choose(features)
        return examples_for(self.descriptors, file, start, end, features, self._models_folder)

    def verify(self, enrol: Iterable[int]) -> pd.DataFrame:
        """Accept or reject each clip as the person of the `enrol` clips (Albiol et al.), with both confidences.

        >>> own = collection.clips.index[collection.clips["person"] == collection.clips["person"][0]]
        >>> bool(collection.verify(own[:5])["accepted"][own].any())
        True
        """
        from personsearch.verification import verify

        return verify(self.templates(), self.mfccs(), self.catalogue.check_ids(enrol)).table()

    # People

    def gallery(self, features: str | None = None, everyone: bool = False) -> pd.DataFrame:
        """The people found, without labels, the longest seen first.

        A row has a `clip` to search from, the `count` of their `clips`, the `person` (a name if they are `named`, or
        else "Person 1" and so on), the seconds for which they are `seen` and in which they speak (`heard`), and the
        clips with their most typical `face` and `voice`. `everyone` adds the `hidden`, voices that are only heard
        over others' faces, and saved people who are not found, whose `clip` is missing.

        >>> best = collection.gallery().iloc[0]
        >>> collection.search(int(best["clip"])).query in best["clips"]
        True
        """
        return self.people.gallery(features).table(everyone)

    def timeline(self, features: str | None = None, everyone: bool = False) -> pd.DataFrame:
        """When each person is seen or heard, named or not. `person` and `everyone` are as in `gallery()`.

        The other columns are those of `Search.appearances`: `file`, `start` and `end` in seconds, `seen`, `heard`,
        `score`, `status` and `clip`.

        >>> list(collection.timeline().columns[:6])
        ['file', 'start', 'end', 'person', 'seen', 'heard']
        """
        return self.people.gallery(features).timeline(everyone)

    def pieces(self, person: str) -> pd.DataFrame:
        """A person's face tracks and turns, the least typical first: where to look for a stranger.

        A row has a `clip`, whether it is `about` its `face` or its `voice`, the `file`, `start` and `end` in seconds,
        and the `score`, which is 1 for what you confirmed.

        >>> list(collection.pieces("Person 1"))
        ['clip', 'about', 'file', 'start', 'end', 'score']
        """
        gallery, (number,) = self.people.find(person)
        return tables.pieces(self.catalogue, gallery, number)

    def together(self, person: str, other: str, seen: bool = False, within: float = 0.0) -> pd.DataFrame:
        """When both are there, each seen or heard: `file`, `start` and `end` in seconds, and a `clip` to play.

        With `seen`, both must be on screen. `within` allows so many seconds between them, as in a dialogue.

        >>> list(collection.together("Person 1", "Person 2", within=5))
        ['file', 'start', 'end', 'clip']
        """
        gallery, (first, second) = self.people.find(person, other)
        return tables.together(gallery, first, second, seen, check_number("within", within, least=0))

    def totals(self, everyone: bool = False) -> pd.DataFrame:
        """By `person` and `file`, the seconds `seen` and `heard`. They add up to those of `gallery(everyone=True)`.

        The time heard counts speech and no pause. `everyone` adds the hidden.

        >>> list(collection.totals())
        ['person', 'file', 'seen', 'heard']
        """
        return tables.totals(self.people.gallery(), everyone)

    def companions(self, seen: bool = False, within: float = 0.0) -> pd.DataFrame:
        """Who appears with whom: a `person`, an `other`, their `seconds` together and in how many `recordings`.

        `seen` and `within` are as in `together`, which lists the times of one pair. The hidden are left out.

        >>> list(collection.companions())
        ['person', 'other', 'seconds', 'recordings']
        """
        return companions(meetings(self.people.gallery(), seen, check_number("within", within, least=0)))

    def subtitles(self, progress: Progress | None = None, warn: Warn | None = None) -> pd.DataFrame:
        """The `file`, `start`, `end` and `text` of each line of the subtitles beside the recordings or inside them.

        `warn` is called with what could not be read. Without it, that is a Python warning.

        >>> list(collection.subtitles())
        ['file', 'start', 'end', 'text']
        """
        self._check_has_media()
        return lines.read(self.catalogue, progress, _warning(warn))

    def lines(self, words: str = "", person: str | None = None, subtitles: pd.DataFrame | None = None) -> pd.DataFrame:
        """Who said what: `file`, `start`, `end`, `person` and `text`. The person is missing where nobody is heard.

        words: keep the lines that hold these, whatever their capitals and accents.
        person: keep this person's.
        subtitles: the table of `subtitles()`, or one like it, which saves reading them again.

        >>> list(collection.lines())
        ['file', 'start', 'end', 'person', 'text']
        """
        gallery, numbers = self.people.find(*[] if person is None else [person])
        subtitles = self.subtitles() if subtitles is None else subtitles
        found = lines.with_speakers(lines.containing(subtitles, words), gallery)
        if person is not None:
            found = found[found["person"].isin([gallery.titles[numbers[0]]])]
        return found.reset_index(drop=True)

    @cached_property
    def turns(self) -> pd.DataFrame:
        """The turns of every recording: `file`, `start` and `end` in seconds, and `speaker`.

        Turns may overlap. A speaker is called the same throughout the collection.

        >>> list(collection.turns)
        ['file', 'start', 'end', 'speaker']
        """
        self._check_has_media()
        return speaker_turns(self.contents, self.identifier.identities(self.space()).cast())

    @property
    def names(self) -> list[str]:
        """The names saved in the index, in the order of the alphabet.

        >>> collection.search(0).save("Ada")
        >>> collection.names
        ['Ada']
        """
        return self.people.saved.record.names()

    def rename(self, name: str, new_name: str) -> Change:
        """Give a person, named or not, a name that nobody else has.

        Like every correction, it returns what was done, with any other tracks and turns that moved. If someone lost
        a clear match by it, it warns too.

        >>> change = collection.rename("Person 1", "Ada")
        >>> collection.rename("Ada", "Ada L.")
        Name Ada as Ada L.
        """
        return _told(self.people.rename(name, new_name))

    def remove_name(self, name: str) -> Change:
        """Take the name off a person, who keeps their corrections. Unlike `forget`, it can be undone.

        >>> change = collection.rename("Person 1", "Ada")
        >>> change = collection.remove_name("Ada")
        >>> collection.names
        []
        """
        return self.people.remove_names([name])

    def merge(self, name: str | Sequence[str], into: str) -> Change:
        """Make one person of two or more, with the examples and marks of all. If `into` has no name, another's is kept.

        >>> change = collection.merge("Person 2", into="Person 1")
        >>> "Person 2" in set(collection.gallery()["person"])
        False
        """
        return _told(self.people.merge(_listed(name), into))

    def take_out(
        self,
        person: str,
        clips: Iterable[int] | int,
        about: str | None = None,
        to: str | None = None,
        lookalikes: bool = True,
    ) -> Change:
        """Say that the `face` or `voice` (`about`) in these clips is not the person's.

        Without `about`, whichever of the two the person has there. `to` says whose it is: someone else, a new name,
        or "" for a new person without one. Its `lookalikes` go with it; with False, they are confirmed instead.

        >>> stranger = collection.pieces("Person 1")["clip"][0]
        >>> change = collection.take_out("Person 1", stranger)
        >>> stranger in set(collection.pieces("Person 1")["clip"])
        False
        """
        if about is not None:
            check_choice("value of about", about, ("face", "voice"))
        return _told(self.people.take_out(person, self.catalogue.check_ids(clips), about, to, lookalikes))

    def hide(self, person: str | Sequence[str], hidden: bool = True) -> Change:
        """Leave one or several out of the gallery, the timeline, the questions and the export, or bring them back.

        >>> collection.hide("Person 1")
        Hide Person 1...
        >>> "Person 1" in set(collection.timeline()["person"])
        False
        """
        return _told(self.people.hide(_listed(person), hidden))

    def questions(self, count: int | None = 20) -> list[Question]:
        """The `count` doubts most worth settling, or all. Ask again after each `answer`, which settles others too.

        A question is whether `other` is the same as `person`. If it has no `other`, it is whether the `face` or the
        `voice` (`about`) of its `clip` is the person's.

        >>> len(collection.questions(3))
        3
        """
        return self.people.questions()[: count if count is None else check_count("count", count)]

    def answer(self, question: Question, same: bool) -> Change:
        """Settle one of `questions()`: a yes binds the two, and a no keeps them apart.

        >>> (question,) = collection.questions(1)
        >>> change = collection.answer(question, same=False)
        >>> question in collection.questions()
        False
        """
        if not isinstance(question, Question) or same not in (True, False):
            raise InputError("Give one of questions(), and True or False.")
        if not question.other:
            self.catalogue.check_id(question.clip)
        return _told(self.people.answer(question, same))

    def undo(self) -> str | None:
        """Take back the last change to the people or their marks, and say what it was. None if there is none.

        The index keeps the last 1,000, from whichever page or program, so this works after a restart too.

        >>> change = collection.hide("Person 1")
        >>> collection.undo()
        'Hide Person 1'
        """
        return self.people.undo()

    def redo(self) -> str | None:
        """Do again what `undo` took back last, and say what it was. None if there is none, as after any new change.

        >>> collection.search(0).save("Ada")
        >>> collection.undo() == collection.redo()
        True
        >>> collection.names
        ['Ada']
        """
        return self.people.redo()

    def forget(self, name: str) -> None:
        """Erase the name, with its marks, its examples and its steps to undo. It cannot be undone itself.

        It reaches the copies of the person in the indexes that `ps.index` placed by itself, and says which those are.

        >>> collection.search(0).save("Ada")
        >>> collection.forget("Ada")
        """
        if elsewhere := self.people.forget(name):
            tell(elsewhere)

    # Known people, and what is handed over

    def enrol(self, folder: PathLike, progress: Progress | None = None, warn: Warn | None = None) -> pd.DataFrame:
        """Save the people of a `folder` that has a file or a subfolder for each name, as one step.

        It returns the `totals` of each `person` who is `found`, and a row with a `note` for each who is not. A file
        that cannot be read, or shows several faces, is left out with a message to `warn`, or else a Python warning.

        >>> import pathlib, shutil
        >>> pathlib.Path("known").mkdir()
        >>> example = shutil.copy(collection.source(0), "known/Ada.mp4")
        >>> list(collection.enrol("known"))
        ['person', 'found', 'file', 'seen', 'heard', 'note']
        """
        self._check_has_media()
        return known.enrol(self.people.saved, resolved(folder), self.examples, progress, _warning(warn))

    def save_people(self, path: PathLike, names: str | Sequence[str] | None = None, overwrite: bool = False) -> Path:
        """Write these `names`, or all, to a file for `add_people`, with their examples and corrections.

        It holds their faces and voices, so only its owner can read it. It holds no recording and no path. An earlier
        file of the same people is replaced; one with anybody else in it needs `overwrite`.

        >>> collection.search(0).save("Ada")
        >>> collection.save_people("family.people").name
        'family.people'
        """
        self._check_has_media()
        whole = Saved(self.identifier.whole) if self.contents.origin else self.people.saved
        people = list(map(whole.record.find, self.names if names is None else _listed(names)))
        if not people or not all(person.name for person in people):
            raise InputError("Only people who have a name can be saved to a file. Name them first.")
        people_file.write(whole, list(dict.fromkeys(people)), target := resolved(path), overwrite)
        return target

    def add_people(self, path: PathLike, warn: Warn | None = None) -> pd.DataFrame:
        """Take up the people of a file from `save_people`, as one step, and return what `enrol` does.

        Both indexes must have the same models. Adding a file again adds only what is new in it.

        >>> collection.search(0).save("Ada")
        >>> file = collection.save_people("family.people")
        >>> collection.forget("Ada")
        >>> set(collection.add_people(file)["person"])
        {'Ada'}
        """
        self._check_has_media()
        return known.add_people(self.people.saved, resolved(path), _warning(warn))

    def cut(
        self,
        person: str,
        path: PathLike,
        *,
        margin: float = cut.MARGIN,
        gap: float = cut.GAP,
        captions: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
        warn: Warn | None = None,
    ) -> pd.DataFrame:
        """Write the person's appearances to one MP4 file, and return the `file`, `start` and `end` of each scene in it.

        margin: the seconds of room before and after each appearance.
        gap: appearances that are at most so many seconds apart become one scene.
        captions: show each scene's file and its time in that file.
        overwrite: replace a file that is at `path`.
        warn: called with the recordings that could not be read. Without it, that is a Python warning.

        >>> scenes = collection.cut("Person 1", "cut.mp4", captions=True)
        """
        self._check_has_media()
        gallery, (number,) = self.people.find(person)
        rows = gallery.timeline(everyone=True)
        if (rows := rows[rows["person"] == gallery.titles[number]]).empty:
            raise InputError(f"{gallery.titles[number]} was not found in these recordings, so there is nothing to cut.")
        margin, gap = check_number("margin", margin, least=0), check_number("gap", gap, least=0)
        scenes = cut.scenes(rows, self.recordings["duration"], margin, gap)
        return cut.write(self.catalogue, scenes, resolved(path), captions, overwrite, progress, _warning(warn))

    def report(
        self,
        folder: PathLike,
        *,
        unnamed: bool = False,
        evidence: float = MINUTES,
        progress: Progress | None = None,
        warn: Warn | None = None,
    ) -> Path:
        """Write a report that opens offline in any browser, and return the path of its index.html.

        It shows the named people, and with `unnamed` all others, but never the hidden. `evidence` is the most minutes
        of excerpts in it. An earlier report in the `folder` is replaced. It warns that it holds faces and voices.

        >>> collection.search(0).save("Ada")
        >>> collection.report("report", warn=print).name
        This report holds people’s faces and voices...
        'index.html'
        """
        self._check_has_media()
        minutes, findings = check_number("evidence", evidence, least=0), Findings.of(self.people.saved, unnamed)
        return report.write(self.catalogue, findings, resolved(folder), minutes, progress, _warning(warn))

    def export(self, format: str, threshold: float = 0.5, file: PathLike | None = None) -> str:
        """The appearances of every named person who is not hidden, as text.

        `format` is `csv`, `json`, `vtt`, `otio` or `rttm`, or for one `file`, `eaf` (ELAN) or `textgrid` (Praat).
        `threshold` and `file` are as in `Search.appearances`.

        >>> collection.search(0).save("Ada")
        >>> collection.export("csv").splitlines()[0]
        'name,file,start,end,seen,heard,score,status'
        """
        return export.of(
            self.catalogue, tables.named(self.people.saved), format, threshold, self.catalogue.within(file)
        )

    def erase(self, name: str, confirm: Callable[[str], bool] | None = None) -> "Collection":
        """Erase a saved person wholly, and return the collection as it then is. It cannot be undone.

        The name, examples and marks go, with every track, turn and poster of the person's `appearances()`: here, and
        in the indexes that `ps.index` placed by itself. Indexing the same recordings again does not bring them back.
        It first says what it is about to remove, or hands that to `confirm`, and goes on if that returns True.

        >>> collection.search(0).save("Ada")
        >>> collection.erase("Ada").poster(0)
        b''
        """
        if self.contents.origin or not self.has_media:
            raise InputError("A person can be erased only from a whole index of recordings.")
        self.people.erase(name, confirm or _announce)
        return self._opened_anew()

    def _check_has_media(self) -> None:
        if not self.has_media:
            raise InputError("A collection made from vectors has no recordings.")

    def _with(self, descriptors: Descriptors) -> "Collection":
        return Collection(descriptors, self._models_folder, self.identifier.parameters)

    def _opened_anew(self) -> "Collection":
        return Collection(Descriptors(Contents.read(self.contents.database)), self._models_folder)


def _listed(people: str | Sequence[str]) -> list[str]:
    listed = list(people) if isinstance(people, Iterable) and not isinstance(people, str) else [people]
    if not listed:
        raise InputError("Give at least one person.")
    return listed


def _told(change: Change) -> Change:
    if change.took_clear_matches:
        warnings.warn(f"{change} undo() takes it back.", stacklevel=3)
    return change


def _warning(warn: Warn | None) -> Warn:
    return warn or (lambda message: warnings.warn(message, stacklevel=2))


def _announce(plan: str) -> bool:
    tell(plan)
    return True
