"""The model of identity, applied to the clips of one collection."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from personsearch.features.descriptors import Descriptors
from personsearch.features.queries import Query
from personsearch.identity.encoders import encoders_of, signs
from personsearch.identity.estimation import metric_for_people
from personsearch.identity.kept_cast import kept_cast
from personsearch.identity.model import Identities
from personsearch.identity.observations import faces_and_voices, observe
from personsearch.identity.parameters import DEFAULTS, Parameters
from personsearch.identity.ranking import adaptive_rule
from personsearch.retrieval import Example, Metric, Ranker, Settings, Space, resolve
from personsearch.retrieval.arrays import Ids
from personsearch.retrieval.descriptors import TEMPLATE_SHAPE
from personsearch.retrieval.svm import Solver, solve_with_svc


class Identifier:
    """Says who is in the clips that `descriptors` describe, under the priors in `parameters`."""

    def __init__(self, descriptors: Descriptors, parameters: Parameters = DEFAULTS) -> None:
        self.descriptors, self.contents, self.parameters = descriptors, descriptors.contents, parameters
        self.encoders = encoders_of(descriptors.models)

    @cached_property
    def whole(self) -> "Identifier":
        """That of the whole index, if this is a subset's."""
        return Identifier(self.descriptors.whole, self.parameters) if self.contents.origin else self

    def identities(self, space: Space) -> Identities:
        """Who is in the clips, as far as the vectors of `space` tell."""
        make = self._of_subset if self.contents.origin else self._of_whole
        return space.derived("identities", partial(make, space), version=self.parameters)

    def ranker(
        self,
        space: Space,
        queries: Sequence[int | Example],
        modality: str,
        settings: Settings,
        counterexamples: Sequence[Example] = (),
        solver: Solver = solve_with_svc,
    ) -> Ranker:
        """With the adaptive rule of these people, if the settings call for it."""
        is_adaptive = resolve(settings, space).fusion == "adaptive"
        adaptive = adaptive_rule(self.identities(space), counterexamples) if is_adaptive else None
        return Ranker(space, queries, modality, settings, adaptive, solver)

    def as_query(self, clip: int) -> Query:
        """A clip's descriptors and poster, to keep in case its file leaves the collection."""
        contents = self.contents
        if not self.descriptors.has_media:
            return Query()
        has_modern = bool(self.descriptors.is_current[contents.file[clip]])
        template = contents.row("template", "track", "<f2", clip)
        return Query(
            models=self.descriptors.models if has_modern else "",
            face=contents.row("face", "track", "<f4", clip) if has_modern else None,
            voice=contents.row("voice", "turn", "<f4", clip) if has_modern else None,
            template=None if template is None or np.isnan(template).any() else template.reshape(TEMPLATE_SHAPE),
            mfcc=contents.row("mfcc", "turn", "<f4", clip),
            face_quality=float(self.encoders["face"].reliability(signs("face", contents.tracks[[clip]]))[0]),
            voice_quality=float(self.encoders["voice"].reliability(signs("voice", contents.turns[[clip]]))[0]),
            poster=contents.poster(clip),
            narrowband=float(np.nan_to_num(contents.turns["narrowband"][clip])),
        )

    @property
    def _file(self) -> Ids:
        """By clip, a number for its recording. Vectors that come without media share none."""
        return self.contents.file if self.descriptors.has_media else np.arange(len(self.contents.file))

    def _of_whole(self, space: Space) -> Identities:
        contents = self.contents
        records = contents.clips, contents.tracks, contents.turns
        observations = observe(space, self._file, *records, self.encoders, _metric(space))
        # Nothing of the user's own features is written until `save`, and nothing that other priors gave.
        is_unsaved = self.descriptors.given and contents.database.path and not observations.neural
        if is_unsaved or self.parameters != DEFAULTS:
            return Identities(observations, self.parameters)
        kept = partial(kept_cast, contents, self.descriptors.models, self.encoders, space)
        return Identities(observations, self.parameters, kept)

    def _of_subset(self, space: Space) -> Identities:
        """The model takes each file's clips together and in order, and a subset may have them in any order."""
        contents, order = self.contents, np.argsort(self.contents.ids)
        ordered = Space.of({name: vectors.values[order] for name, vectors in space.modalities.items()}, space.kind)
        ordered.jitter = space.jitter
        records = contents.clips[order], contents.tracks[order], contents.turns[order]
        observations = observe(ordered, self._file[order], *records, self.encoders, _metric(ordered))
        return Identities(observations.part(np.argsort(order), observations.profiles), self.parameters)


def _metric(space: Space) -> Metric | None:
    return metric_for_people(space, faces_and_voices(space))
