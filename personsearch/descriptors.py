"""A collection's feature sets, as the spaces and examples that retrieval works on."""

from functools import cached_property

import numpy as np

from personsearch.errors import InputError
from personsearch.home import cache_folder
from personsearch.identity import Identities
from personsearch.identity.observations import observe, reliabilities
from personsearch.indexing.contents import Contents
from personsearch.indexing.own_vectors import holds_vectors
from personsearch.queries import Query
from personsearch.retrieval import Example, PaperFeatures, Settings, Space


class Descriptors:
    """Read from the index when first needed. `own` is the space of the user's vectors, if they are not stored yet."""

    def __init__(self, contents: Contents, own: Space | None = None) -> None:
        self._contents, self.unsaved = contents, own
        self.models = contents.database.meta("models")
        self._current = (contents.files["models"] == self.models).to_numpy() & bool(self.models)
        if holds_vectors(contents.database):
            self.sets: tuple[str, ...] = ("custom",)
        elif not self._current.any():
            self.sets = ("paper",)
        else:  # the default must reach every file
            self.sets = ("modern", "paper") if self._current.all() else ("paper", "modern")

    def choose(self, features: str | None) -> str:
        """The set meant by `features`: left out or `both`, the best that the collection has."""
        if features is None or features == "both":
            return self.sets[0]
        if features in self.sets:
            return features
        if features == "modern" and self.sets == ("paper",):
            raise InputError("This collection has no modern features. Index it again with features='modern'.")
        raise InputError(f"This collection has no features called {features!r}. It has: {', '.join(self.sets)}.")

    def space(self, features: str | None, settings: Settings) -> Space:
        space = self._space(features, settings)
        space.adaptive = lambda *round_: self.identities(space).fusion(*round_)
        return space

    def identities(self, space: Space) -> Identities:
        """Who is in the clips, as far as the vectors of `space` tell."""
        of = self._contents
        return space.derived(
            "identities", lambda: Identities(observe(space, of.file, of.clips, of.tracks, of.turns, self.models))
        )

    def _space(self, features: str | None, settings: Settings) -> Space:
        match self.choose(features):
            case "paper":
                return self.paper.space(settings)
            case "modern":
                return self._modern
        return self.unsaved or self._own

    def example(self, query: Query, features: str, settings: Settings) -> Example:
        if features == "paper":
            return self.paper.example(query.template, query.mfcc, settings)
        if query.models != self.models:
            raise InputError(
                "The example was described by other models than the collection, so they cannot be compared."
            )
        return Example(query.face, query.voice, query.face_quality, query.voice_quality)

    def of_clip(self, clip: int, poster: bytes) -> Query:
        """A clip's descriptors, to keep in case its file leaves the collection."""
        if self.sets == ("custom",):
            return Query()
        contents, current = self._contents, bool(self._current[self._contents.file[clip]])
        face, voice, template, mfcc = (
            contents.row(name, of, dtype, clip)
            for name, of, dtype in [
                ("face", "track", "<f4"),
                ("voice", "turn", "<f4"),
                ("template", "track", "<f2"),
                ("mfcc", "turn", "<f4"),
            ]
        )
        reliability = reliabilities(contents.tracks[[clip]], contents.turns[[clip]], self.models)
        return Query(
            self.models if current else "",
            face if current else None,
            voice if current else None,
            None if template is None or np.isnan(template).any() else template.reshape(40, 30),
            mfcc,
            float(reliability["face"][0]),
            float(reliability["voice"][0]),
            poster,
        )

    @cached_property
    def paper(self) -> PaperFeatures:
        if "paper" not in self.sets:
            raise InputError("A collection made from vectors has no face templates or MFCCs.")
        count = len(self._contents.clips)
        templates = np.broadcast_to(self._contents.by_clip("template", "track", "<f2"), (count, 1200))
        mfcc = np.broadcast_to(self._contents.by_clip("mfcc", "turn", "<f4"), (count, 13))
        # Eigenfaces are biometric data, so they are kept outside the index only for the synthetic cast.
        path = self._contents.database.path
        kept = path.parent / "eigenfaces" if path and path.is_relative_to(cache_folder()) else None
        return PaperFeatures(templates.astype(np.float32).reshape(count, 40, 30), mfcc, kept)

    @cached_property
    def _modern(self) -> Space:
        contents = self._contents
        face = contents.by_clip("face", "track", "<f4", self._current)
        voice = contents.by_clip("voice", "turn", "<f4", self._current)
        return Space(face, voice, "modern")

    @cached_property
    def _own(self) -> Space:
        face, voice = (self._contents.whole(name, "<f4") for name in ("face", "voice"))
        return Space(face if len(face) else None, voice if len(voice) else None)
